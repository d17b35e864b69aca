"""The process's memory over a million steps, each of which adds a body and removes another.

Linux only. It exits with 1 if memory grew by over 1 MB after the first tenth.
"""

import resource
import sys
from collections import deque
from pathlib import Path
from typing import Any

import tumble

STEPS = 1_000_000


def resident_mb() -> float:
    return int(Path("/proc/self/statm").read_text().split()[1]) * resource.getpagesize() / 1e6


def churn(dimensions: int) -> list[float]:
    """Memory after each tenth of the steps."""
    flat = dimensions == 2
    world: Any = tumble.World2D() if flat else tumble.World()
    box: Any = tumble.Rectangle if flat else tumble.Box
    pin: Any = tumble.HingeJoint2D if flat else tumble.BallJoint
    world.add_collider(box((40, 1, 40)[:dimensions]), position=(0, -0.5, 0)[:dimensions])
    living: deque[Any] = deque()
    sizes = []
    for step in range(1, STEPS + 1):
        shape = box((0.5 + step % 5 / 10,) * dimensions)
        living.append(world.add_rigidbody(shape, position=(step % 8, 0.4, 0)[:dimensions]))
        living[-1].on_collision_enter(lambda _: None)
        if step % 50 == 0:
            world.add_joint(pin(living[-1], living[-2]))
        if len(living) > 8:
            world.remove(living.popleft())
        world.step()
        if step % (STEPS // 10) == 0:
            sizes.append(resident_mb())
    return sizes


if __name__ == "__main__":
    runs = {dimensions: churn(dimensions) for dimensions in (3, 2)}
    for dimensions, sizes in runs.items():
        print(f"{dimensions}D, MB after each tenth:", *(f"{size:.1f}" for size in sizes))
    sys.exit(any(max(sizes) > sizes[0] + 1 for sizes in runs.values()))
