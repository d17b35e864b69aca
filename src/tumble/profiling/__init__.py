"""Where a run's time and memory go."""

from tumble.profiling.profiler import Profiler

__all__ = ["Profiler"]
