"""Level ground that can be edited, with its top at y = 0, so that one test runs in 3D and 2D."""

import numpy as np

import tumble

DEPTH = 16  # Rows of solid tiles, which is also where the core's leaves meet.


def ground_shape(n):
    """It spans x from −48 to 48, in cells of 1 m, once it is at `ground_place`."""
    if n == 3:
        return tumble.HeightField(np.zeros((97, 97)))
    return tumble.Tilemap(np.repeat(np.arange(40)[:, None] < DEPTH, 96, axis=1))


def ground_place(n):
    return (0, 0, 0) if n == 3 else (-48, -DEPTH)


def add_ground(world, **settings):
    n = len(world.gravity)
    return world.add_collider(ground_shape(n), position=ground_place(n), **settings)


def set_level(ground, left, right, height):
    """Gives the ground a whole height from x = left to right, and from z = −4 to 4."""
    if isinstance(ground, tumble.Collider):
        ground.set_heights(48 + left, 44, np.full((9, right - left + 1), height))
    else:
        column = np.arange(40)[:, None] < DEPTH + height
        ground.set_tiles(48 + left, 0, np.repeat(column, right - left, axis=1))


def level_at(world, x):
    n = len(world.gravity)
    return world.raycast((x, 50, 0.25)[:n], (0, -1, 0)[:n]).point.y
