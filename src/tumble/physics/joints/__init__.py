"""Joints. The core has one kind; each class here says how it uses its coordinates."""
