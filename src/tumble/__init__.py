"""Tumble: a 3D and 2D game physics engine."""
