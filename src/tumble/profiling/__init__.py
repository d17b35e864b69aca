"""Measures where a simulation spends its time and memory."""

from tumble.profiling.profiler import Profiler

__all__ = ["Profiler"]
