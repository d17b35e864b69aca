"""Ropes, cloth and soft solids."""
