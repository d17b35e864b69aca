"""One trial of one engine: python -m harness.worker TRIAL ENGINE THREADS SCALE OUTPUT"""

import json
import os
import sys
from importlib import import_module
from pathlib import Path
from typing import Any


def measure(trial: str, engine: str, threads: int, scale: float) -> dict[str, Any]:
    from harness.catalogue import TRIALS
    from harness.timing import Setup

    adapter = import_module(f"harness.adapters.{engine}").World
    measured = TRIALS[trial].run(Setup(adapter, TRIALS[trial].dim, threads, scale))
    return {
        "figures": {name: float(value) for name, value in measured.figures.items()},
        "checks": [(name, float(value), most) for name, value, most in measured.checks],
        "steps_ms": [round(time, 5) for time in measured.steps_ms],
    }


if __name__ == "__main__":
    trial, engine, threads, scale, output = sys.argv[1:]
    if hasattr(os, "sched_setaffinity"):  # Before any import can start a thread.
        os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[: int(threads)])
    Path(output).write_text(json.dumps(measure(trial, engine, int(threads), float(scale))))
