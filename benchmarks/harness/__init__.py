"""Runs the same scenes through Tumble and its peers. `compare.py` is the command."""
