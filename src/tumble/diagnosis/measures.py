"""Measures colliders and finds their neighbours, in 2D or 3D."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from tumble.physics import Box, Rectangle
from tumble.physics.filter_explanation import is_dynamic, is_in_play, obstacle
from tumble.physics.soft.body import SoftBody
from tumble.physics.world import AnyWorld


def solids(world: AnyWorld) -> list[Any]:
    return [c for c in world.colliders if is_in_play(c) and not c.is_trigger]


def soft_bodies(world: AnyWorld) -> list[SoftBody]:
    return [body for body in world.soft_bodies if body.enabled]


def thickness(collider: Any) -> float:
    """Returns a collider's smallest width along its local axes, in its world's units."""
    shape = collider.shape
    if hasattr(shape, "radius"):
        return float(min(2 * shape.radius, getattr(shape, "height", np.inf)))
    if hasattr(shape, "size"):
        return float(min(shape.size))
    if hasattr(shape, "tile_size"):
        return float(min(map(abs, shape.tile_size)))
    points = getattr(shape, "vertices", getattr(shape, "points", None))
    return np.inf if points is None else float(np.ptp(points, axis=0).min())


def neighbours(world: AnyWorld, collider: Any, margin: float) -> Iterator[tuple[Any, Any]]:
    """Yields the solid colliders within `margin` that it can hit, with their closest points."""
    bounds = collider.bounds
    box = (Box if world._dimensions == 3 else Rectangle)(np.add(bounds.size, 2 * margin + 1e-3))
    for other in world.overlap(box, bounds.center, layer_mask=2**32 - 1, soft_bodies=False):
        if obstacle(world, collider, other) is None:
            nearest = world.closest_points(collider, other)
            if nearest.distance <= margin:
                yield other, nearest


def dynamic_solids(world: AnyWorld) -> list[Any]:
    return [collider for collider in solids(world) if is_dynamic(collider)]
