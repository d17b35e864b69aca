"""Runs kept as files, and played again. Only `page` and `player` need viser."""
