"""One function over many parameters, on threads, processes or a Dask cluster."""

from tumble.batch.sweeping.outcomes import FailedCase, SweepInterrupted
from tumble.batch.sweeping.running import sweep

__all__ = ["FailedCase", "SweepInterrupted", "sweep"]
