"""Tumble's own format, `.tumble.json`: a description, written out."""
