"""Seeing, steering, profiling and recording a run. Only the modules that draw need viser."""
