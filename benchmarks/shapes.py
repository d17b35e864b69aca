"""What each shape costs, as a multiple of the first in its table: python benchmarks/shapes.py

Bodies of one shape, about 1 m across, fall into a heap with sleep off. Times are the processor's,
on one thread: the best of three runs for each step, summed.
"""

import itertools
import time

import numpy as np

import tumble

STEPS, REPEATS = 150, 3


def on_a_ball(count):
    """Points spread evenly, so that each is a corner of their hull."""
    heights = np.linspace(-1, 1, count + 2)[1:-1]
    angles, radii = np.arange(count) * np.pi * (3 - 5**0.5), np.sqrt(1 - heights**2)
    return np.stack([radii * np.cos(angles), heights, radii * np.sin(angles)], axis=1) / 2


def regular_polygon(count):
    angles = np.arange(count) * 2 * np.pi / count
    return tumble.Polygon(np.stack([np.cos(angles), np.sin(angles)], axis=1) / 2)


def field(spacing):
    side = round(60 / spacing) + 1
    return tumble.HeightField(np.zeros((side, side)), spacing)


def mesh(spacing):
    flat = field(spacing)
    return tumble.Mesh(flat.vertices, flat.triangles)


def heap(shape, ground=None, layers=6):
    """10 by 10 columns in a bin; or with a ground, one layer of them on it."""
    world, rng = tumble.World(threads=1, allow_sleep=False), np.random.default_rng(0)
    world.add_collider(ground or tumble.Plane())
    for side in range(4 * (ground is None)):
        turn = tumble.Quaternion.euler(90, 90 * side, 0)
        world.add_collider(tumble.Plane(), position=turn * tumble.Vector3(0, -7, 0), rotation=turn)
    cells = np.array(list(itertools.product(range(10), range(layers), range(10))))
    places = (cells - (4.5, -0.6, 4.5)) * 1.3 + rng.uniform(-0.1, 0.1, cells.shape)
    world.add_rigidbodies(shape, places, angular_velocity=rng.uniform(-3, 3, cells.shape))
    return world


def heap_2d(shape):
    world, rng = tumble.World2D(threads=1, allow_sleep=False), np.random.default_rng(0)
    world.add_collider(tumble.Chain([(-66, 20), (-66, 0), (66, 0), (66, 20)]))
    cells = np.array(list(itertools.product(range(100), range(6))))
    places = (cells - (49.5, -0.6)) * 1.3 + rng.uniform(-0.1, 0.1, cells.shape)
    world.add_rigidbodies(shape, places, angular_velocity=rng.uniform(-3, 3, len(cells)))
    return world


def on_ground(ground):
    return heap(tumble.Box((0.8, 0.8, 0.8)), ground, layers=1)


def step_times(world):
    marks = [time.thread_time()]
    for _ in range(STEPS):
        world.step()
        marks.append(time.thread_time())
    assert min(body.position.y for body in world.rigidbodies) > 0, "a body fell through"
    return np.diff(marks)


def table(title, build, shapes):
    # The shapes take turns, so that a busy moment of the machine spoils no one of them alone.
    runs = [[step_times(build(shape)) for shape in shapes.values()] for _ in range(REPEATS)]
    costs = np.min(runs, axis=0).sum(axis=1)
    print(f"\n| {title} | Cost |\n| --- | --- |")
    for name, cost in zip(shapes, costs, strict=True):
        print(f"| {name} | {cost / costs[0]:.1f} |")


def main():
    solids = {
        "`Sphere`": tumble.Sphere(0.5),
        "`Capsule`": tumble.Capsule(0.3, 1),
        "`Box`": tumble.Box((0.8, 0.8, 0.8)),
        "`Cylinder`": tumble.Cylinder(0.4, 0.8),
        **{f"`ConvexHull` of {n} corners": tumble.ConvexHull(on_a_ball(n)) for n in (12, 48, 192)},
    }
    flats = {
        "`Circle`": tumble.Circle(0.5),
        "`Capsule2D`": tumble.Capsule2D(0.3, 1),
        "`Rectangle`": tumble.Rectangle((0.8, 0.8)),
        **{f"`Polygon` of {n} corners": regular_polygon(n) for n in (6, 24)},
    }
    grounds = {
        "`Plane`": tumble.Plane(),
        "`Box`": tumble.Box((60, 0.02, 60)),
        **{f"`HeightField` with {size} m cells": field(size) for size in (2, 0.25)},
        **{f"`Mesh` with {size} m cells": mesh(size) for size in (2, 0.25)},
    }
    table("A heap of 600, in 3D", heap, solids)
    table("A heap of 600, in 2D", heap_2d, flats)
    table("The ground under 100 boxes", on_ground, grounds)


if __name__ == "__main__":
    main()
