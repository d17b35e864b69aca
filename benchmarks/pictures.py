"""How long a frame of a film takes to draw and to write, against the time for which it plays.

./run python benchmarks/pictures.py

A hundred bodies fall in a heap on a floor, in a picture of 640 by 360. Times are processor time on
all threads, and each is the least of a few rounds.
"""

import tempfile
from collections.abc import Callable
from pathlib import Path
from time import process_time

import tumble

STEPS, ROUNDS = 150, 3


def heap() -> tumble.World:
    world = tumble.World(threads=1)
    world.add_collider(tumble.Box((100, 1, 100)), position=(0, -0.5, 0))
    shapes = tumble.Box((1, 1, 1)), tumble.Sphere(0.5), tumble.Capsule(0.3, 1.2)
    for i in range(100):
        place = 1.3 * (i % 5) + 0.2 * (i // 25), 1 + 1.4 * (i // 25), 1.3 * (i // 5 % 5)
        world.add_rigidbody(shapes[i % 3], position=place)
    return world


def heap_2d() -> tumble.World2D:
    world = tumble.World2D(threads=1)
    world.add_collider(tumble.Rectangle((100, 1)), position=(0, -0.5))
    shapes = tumble.Rectangle((1, 1)), tumble.Circle(0.5), tumble.Capsule2D(0.3, 1.2)
    for i in range(100):
        place = 1.3 * (i % 14) + 0.2 * (i // 14), 1 + 1.4 * (i // 14)
        world.add_rigidbody(shapes[i % 3], position=place)
    return world


def least_time(work: Callable[[], object]) -> float:
    times = []
    for _ in range(ROUNDS):
        began = process_time()
        work()
        times.append(process_time() - began)
    return min(times)


def measure(world: tumble.World | tumble.World2D, folder: Path, **options: object) -> str:
    with tumble.film(world, **options) as film:
        for _ in range(STEPS):
            world.step()
    plays = STEPS * world.fixed_delta_time / (len(film) - 1)
    jobs = (
        lambda: sum(1 for _ in film),
        lambda: film.save(folder / "run.gif"),
        lambda: film.save(folder / "run.mp4"),
    )
    times = [least_time(job) / len(film) for job in jobs]
    times.append(least_time(lambda: tumble.render(world)))
    return " | ".join(f"{1000 * time:.0f} ms ({time / plays:.1f})" for time in times)


def main() -> None:
    print("| Scene | A frame | In a GIF | In an MP4 | One `render` |")
    print("| --- " * 5 + "|")
    with tempfile.TemporaryDirectory() as name:
        folder, marks = Path(name), {"trails": True, "arrows": "velocity"}
        print(f"| 3D | {measure(heap(), folder)} |")
        print(f"| 3D, with trails and arrows | {measure(heap(), folder, **marks)} |")
        print(f"| 2D | {measure(heap_2d(), folder)} |")


if __name__ == "__main__":
    main()
