"""How much of a world to show."""

import math
from typing import Any

import numpy as np

from tumble.physics import Plane
from tumble.physics.arrays import Floats
from tumble.physics.world import AnyWorld
from tumble.scene.shown_world import metre

FIELD_OF_VIEW = math.radians(36)  # From the top of the picture to its bottom.
_BACKDROP = 6  # A static thing this many times as large as all that moves is not framed.
_LEAST = 4.0  # m across, so that a single ball has some room.


def framed(world: AnyWorld) -> tuple[Floats, Floats]:
    """The centre and size, in 3D, of a box round what is worth seeing."""
    colliders = [c for c in world.colliders if c.enabled]
    least = _LEAST * metre(world)
    moving = [tuple(map(tuple, c.bounds)) for c in colliders if c.rigidbody is not None]
    moving += [(tuple(b.position),) * 2 for b in world.rigidbodies if not b.colliders]
    reach = max(np.ptp(moving, axis=(0, 1)).max(), least) if moving else math.inf
    points: list[Any] = [point for box in moving for point in box]
    middle = np.mean(points, axis=0) if points else np.zeros(world._dimensions)
    for collider in (c for c in colliders if c.rigidbody is None):
        low, high = map(tuple, collider.bounds)
        if isinstance(collider.shape, Plane):
            up = np.array(collider.rotation * (0, 1, 0))
            points.append(middle - up * (up @ (middle - tuple(collider.position))))
        elif max(collider.bounds.size) < _BACKDROP * reach:
            points += [low, high]
        else:
            points.append(np.clip(middle, low, high))
    spots = np.array(points or [middle])
    padding = (0, 3 - world._dimensions)
    centre, size = (spots.min(axis=0) + spots.max(axis=0)) / 2, np.ptp(spots, axis=0)
    return np.pad(centre, padding), np.pad(np.maximum(size, least), padding)
