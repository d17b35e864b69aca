"""What a snapshot and a restore of a 4,000-body pile cost, beside one of its steps.

./run python benchmarks/snapshots.py
"""

import itertools
import pickle
import sys
from collections.abc import Callable
from statistics import median
from time import perf_counter

import tumble

ROUNDS = 60
CUBE = tumble.Box((1, 1, 1))


def pile() -> tumble.World:
    """4,000 cubes, balls and capsules that have fallen into a walled pit."""
    world = tumble.World(fixed_delta_time=1 / 60, threads=1, allow_sleep=False)
    world.add_collider(tumble.Box((40, 1, 40)), position=(0, -0.5, 0))
    for size, (x, z) in zip(
        [(1, 40, 28), (1, 40, 28), (28, 40, 1), (28, 40, 1)],
        [(-13, 0), (13, 0), (0, -13), (0, 13)],
        strict=True,
    ):
        world.add_collider(tumble.Box(size), position=(x, 20, z))
    shapes = itertools.cycle([CUBE, tumble.Sphere(0.5), tumble.Capsule(0.3, 1)])
    for i, (y, x, z) in enumerate(itertools.product(range(10), range(20), range(20))):
        place = 1.2 * x - 11.5 + i % 7 / 40, 1.2 * y + 1, 1.2 * z - 11.5 + i % 11 / 60
        world.add_rigidbody(next(shapes), position=place)
    world.advance(4)
    return world


def milliseconds(work: Callable[[], object]) -> float:
    start = perf_counter()
    work()
    return 1000 * (perf_counter() - start)


def leave_alone(world: tumble.World) -> None:
    pass


def edit(world: tumble.World) -> None:
    """Changes the Python side of 100 bodies, and replaces 10."""
    bodies = world.rigidbodies
    for body in bodies[:100]:
        body.name, body.material = "edited", tumble.PhysicsMaterial(friction=0.5)
    for body in bodies[-10:]:
        place = body.position
        world.remove(body)
        world.add_rigidbody(CUBE, position=place)


def round_trips(world: tumble.World, change: Callable[[tumble.World], None]) -> list[float]:
    """The median step, snapshot and restore of a game that keeps its last eight snapshots."""
    kept = [world.snapshot() for _ in range(8)]
    rows = []
    for _ in range(ROUNDS):
        change(world)
        world.step()
        step = milliseconds(world.step)  # The first after a restore or an edit does more.
        del kept[0]
        save = milliseconds(lambda: kept.append(world.snapshot()))
        change(world)
        world.step()
        rows.append((step, save, milliseconds(lambda: world.restore(kept[-1]))))
    return [median(column) for column in zip(*rows, strict=True)]


def main() -> int:
    world, ratios = pile(), []
    print("| Between them | Step, ms | Snapshot, ms | Restore, ms | Both, in steps |")
    print("| --- | --- | --- | --- | --- |")
    for label, change in (("Steps", leave_alone), ("Steps and 120 edits", edit)):
        step, save, restore = round_trips(world, change)
        ratios.append((save + restore) / step)
        print(f"| {label} | {step:.2f} | {save:.2f} | {restore:.2f} | {ratios[-1]:.2f} |")

    data = pickle.dumps(world)
    print(
        f"\nA snapshot takes {world.snapshot().nbytes / 1e6:.1f} MB; "
        f"a pickle {len(data) / 1e6:.1f} MB."
    )
    print("\n| Call | ms |\n| --- | --- |")
    for label, work in {
        "world.state_hash()": world.state_hash,
        "world.copy()": world.copy,
        "pickle.dumps(world)": lambda: pickle.dumps(world),
        "pickle.loads(data)": lambda: pickle.loads(data),
    }.items():
        print(f"| `{label}` | {min(milliseconds(work) for _ in range(3)):.1f} |")
    return ratios[0] >= 1


if __name__ == "__main__":
    sys.exit(main())
