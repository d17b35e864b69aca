"""One run of one engine: python -m harness.soft.worker THREADS JOB OUTPUT"""

import os
import pickle
import sys
import time
from pathlib import Path
from typing import Any


def simulate(engine: str, scene: Any, threads: int, settings: dict[str, Any]) -> dict[str, Any]:
    """Each step's milliseconds, of the processor and of the clock, and all vertices after it."""
    import numpy as np

    from harness.soft.engines import WORLDS

    world = WORLDS[engine](scene, threads, **settings)
    cpu, wall, frames = [], [], []
    for _ in range(scene.steps):
        cpu_start, wall_start = time.process_time(), time.perf_counter()
        world.step()
        wall.append(1e3 * (time.perf_counter() - wall_start))
        cpu.append(1e3 * (time.process_time() - cpu_start))
        frames.append(np.concatenate(world.positions(), dtype="f4"))
    return {"cpu": np.array(cpu), "wall": np.array(wall), "frames": np.array(frames)}


if __name__ == "__main__":
    threads, job, output = sys.argv[1:]
    if hasattr(os, "sched_setaffinity"):  # Before any import can start a thread.
        os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[: int(threads)])
    engine, scene, settings = pickle.loads(Path(job).read_bytes())
    Path(output).write_bytes(pickle.dumps(simulate(engine, scene, int(threads), settings)))
