"""Parameter sweeps: runs one function over many cases on threads, processes or a Dask cluster."""

from tumble.batch.sweeping.outcomes import FailedCase, SweepInterrupted
from tumble.batch.sweeping.running import sweep

__all__ = ["FailedCase", "SweepInterrupted", "sweep"]
