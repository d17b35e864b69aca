"""Walking characters."""
