"""Tumble's own format, `.tumble.json`, which is a description written as JSON."""
