"""What the profiler and the recorder cost, and whether the profiler's stages add up to the step.

Equal worlds take their steps in turn, so a busy machine slows them alike. Each figure is a median
over the steps, timed by the caller.
"""

import statistics
import tempfile
from pathlib import Path
from time import perf_counter

import tumble

STEPS = 320


def stacks(dimensions, threads):
    """4,000 awake boxes, ten high."""
    if dimensions == 3:
        world = tumble.World(threads=threads, allow_sleep=False)
        world.add_collider(tumble.Plane())
        box = tumble.Box((1, 1, 1))
        places = [(2 * x, y + 0.5, 2 * z) for x in range(20) for z in range(20) for y in range(10)]
    else:
        world = tumble.World2D(threads=threads, allow_sleep=False)
        world.add_collider(tumble.Chain([(-10, 0), (810, 0)]))
        box = tumble.Rectangle((1, 1))
        places = [(2 * x, y + 0.5) for x in range(400) for y in range(10)]
    world.add_rigidbodies(box, places)
    return world


def timed(world):
    began = perf_counter()
    world.step()
    return 1000 * (perf_counter() - began)


def compare(dimensions, threads, folder):
    names = "plain", "detached", "profiled", "recorded"
    worlds = {name: stacks(dimensions, threads) for name in names}
    tumble.Profiler(worlds["detached"]).close()
    tumble.record(worlds["detached"]).close()
    times = {name: [] for name in names}
    with (
        tumble.Profiler(worlds["profiled"]) as profiler,
        tumble.record(worlds["recorded"], folder / "run.tumble-rec") as recorder,
    ):
        for _ in range(STEPS):
            for name, world in worlds.items():
                times[name].append(timed(world))

    def blocks(ms):  # Of 32 steps, so that work done only in some steps counts.
        return [sum(ms[at : at + 32]) for at in range(0, STEPS, 32)]

    def ratio(ms, others):
        return statistics.median(a / b for a, b in zip(ms, others, strict=True))

    plain = blocks(times["plain"])
    costs = (f"{name} {ratio(blocks(times[name]), plain) - 1:+.1%}" for name in names[1:])
    stages = [sum(step.stages.values()) for step in profiler.steps]
    print(
        f"{dimensions}D, threads {threads}: {statistics.median(times['plain']):.2f} ms a step; "
        f"{', '.join(costs)}; stages {ratio(stages, times['profiled']):.1%} of the step; "
        f"{recorder.path.stat().st_size / STEPS / 1000:.0f} kB a frame"
    )


def main():
    with tempfile.TemporaryDirectory() as folder:
        for dimensions in (3, 2):
            for threads in (1, 2):
                compare(dimensions, threads, Path(folder))


if __name__ == "__main__":
    main()
