"""Converts a description to a scene (`building`) and back (`describing`), for every file format."""
