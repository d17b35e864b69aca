"""What the kits cost beside a pyramid, and how time and memory grow with the number of bodies.

./run python benchmarks/costs.py
"""

import resource
import sys
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from statistics import fmean

import scenes

import tumble


def step_times(world: tumble.World, steps: int) -> list[float]:
    times = []
    for _ in range(steps):
        world.step()
        times.append(world.stats.step_ms)
    return times


def best_mean(build: Callable[[], tumble.World]) -> float:
    """Milliseconds: the mean over 300 steps of each step's best time in three runs."""
    return fmean(map(min, *(step_times(build(), 300) for _ in range(3))))


def peak_kilobytes() -> float:
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / (
        1024 if sys.platform == "darwin" else 1
    )


def growth(count: int) -> str:
    before = peak_kilobytes()
    world = scenes.stacks(count)
    awake = fmean(step_times(world, 60)[10:]) * 1000 / count
    memory = (peak_kilobytes() - before) / count
    world.allow_sleep = True
    asleep = fmean(step_times(world, 150)[-50:]) * 1000
    return f"| {count:,} | {awake:.2f} | {memory:.1f} | {asleep:.1f} |"


def main() -> None:
    print("| Bodies | µs per awake body | kB per body | µs per step, all asleep |")
    print("| --- | --- | --- | --- |")
    for count in (4_000, 10_000, 40_000, 100_000):
        with ProcessPoolExecutor(1) as fresh:  # A process only knows its highest use of memory.
            print(fresh.submit(growth, count).result(), flush=True)

    print("\n| Scene | ms per step | Against the pyramid |\n| --- | --- | --- |")
    times = {s.__name__: best_mean(s) for s in (scenes.pyramid, scenes.cars, scenes.characters)}
    for name, time in times.items():
        print(f"| {name} | {time:.2f} | {time / times['pyramid']:.2f} |")


if __name__ == "__main__":
    main()
