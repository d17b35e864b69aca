"""What an edit to a height field or a tile map costs, by its size: python benchmarks/terrain.py"""

import statistics
import time

import numpy as np

import tumble

FRAMES = 300
SLEEPERS = 50
CRATER = np.minimum(np.hypot(*(np.indices((9, 9)) - 4)) / 4 - 1, 0)


def terrain(columns, rows):
    """Returns the world, and an edit that digs a crater of 9 by 9 samples."""
    world = tumble.World(threads=1)
    z, x = np.indices((rows, columns))
    land = world.add_collider(tumble.HeightField(0.1 * np.sin(x / 9) * np.cos(z / 7)))
    for i in range(SLEEPERS):
        world.add_rigidbody(tumble.Box((1, 1, 1)), position=(2 * i - SLEEPERS, 0.7, rows / 2 - 3))

    def dig(rng):
        x, z = rng.integers((columns - 9, rows - 16)).tolist()
        land.set_heights(x, z, land.get_heights(x, z, 9, 9) + CRATER)

    return world, dig


def tile_map(columns, rows):
    """Returns the world, and an edit that breaks or places one block."""
    world = tumble.World2D(threads=1)
    level = world.add_collider(tumble.Tilemap(np.ones((rows, columns), bool)))
    for i in range(SLEEPERS):
        world.add_rigidbody(tumble.Rectangle((1, 1)), position=(2 * i + 1, rows + 0.5))

    def mine(rng):
        x, y = rng.integers((columns, rows - 2)).tolist()
        level.set_tile(x, y, not level.get_tile(x, y))

    return world, mine


def row(name, make, columns, rows):
    """The median times of an edit and of the step after it."""
    (world, edit), rng = make(columns, rows), np.random.default_rng(0)
    world.advance(3)
    edits, steps = [], []
    for _ in range(FRAMES):
        start = time.perf_counter()
        edit(rng)
        middle = time.perf_counter()
        world.step()
        edits.append(middle - start)
        steps.append(time.perf_counter() - middle)
    edit_time, step_time = (1e6 * statistics.median(times) for times in (edits, steps))
    return f"| {name} | {columns} × {rows} | {edit_time:.0f} | {step_time:.1f} |"


if __name__ == "__main__":
    print("| Edit | Map | Edit, µs | Next step, µs |\n| --- | --- | --- | --- |")
    for side in (129, 513, 1025, 2049):
        print(row("A crater of 9 × 9", terrain, side, side))
    for size in ((125, 25), (1000, 200), (4000, 800)):
        print(row("One tile", tile_map, *size))
