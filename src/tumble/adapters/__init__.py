"""Tumble under other renderers. Each module is named for its framework, and needs that extra."""
