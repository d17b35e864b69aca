"""Gives an object's colliders the sizes or the vertices that an animation plays."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np

from tumble.physics import Mesh
from tumble.scene import description as d
from tumble.scene.conversion.values import to_engine
from tumble.scene.implicit_shapes import Sizes, as_hull, implicit_shape, keeps_its_type
from tumble.scene.mounts import Mount, live_mounts, reshape

if TYPE_CHECKING:
    from tumble.scene.game_object import GameObject

SPECK = d.Sphere(1e-3)  # Stands for a shape that has shrunk to nothing.
_LEAST = 1e-5  # m. A lesser size counts as 0; a spline may also overshoot below it.


def sizes_now(part: dict[str, Any], now: dict[str, Any]) -> Sizes:
    sizes = dict(part["sizes"])
    for name in sizes:
        if (value := now.get(f"{part['track']}/{name}")) is not None:
            numbers = [float(x) if x >= _LEAST else 0.0 for x in value]
            sizes[name] = numbers if len(numbers) > 1 else numbers[0]
    return sizes


def is_one_sided(sizes: Sizes) -> bool:
    return not sizes.get("doubleSided", True)


def play_shapes(owner: GameObject, parts: list[dict[str, Any]], now: dict[str, Any]) -> None:
    """Each part has a `collider` and a `track`, and one of these:

    - `sizes`, of an implicit shape. The names of their tracks are below `track`.
    - `triangles`, between the track's vertices, or None for their hull.
    """
    mounts = {mount.collider: mount for mount in live_mounts(owner)}
    for part in parts:
        if (mount := mounts.get(part["collider"])) is None:
            continue
        shape: d.Shape | None
        if "sizes" in part:
            shape = implicit_shape(sizes := sizes_now(part, now))
            if "doubleSided" in sizes and mount.collider.one_sided != is_one_sided(sizes):
                mount.collider.one_sided = is_one_sided(sizes)
        else:
            points, triangles = np.reshape(now[part["track"]], (-1, 3)), part["triangles"]
            if isinstance(mount.shape, Mesh) and np.array_equal(mount.shape.vertices, points):
                continue
            shape = d.ConvexHull(points) if triangles is None else d.Mesh(points, triangles)
        try:
            _set(owner, mount, shape or SPECK)
        except ValueError:  # It has no volume or no area left.
            _set(owner, mount, SPECK)


def _set(owner: GameObject, mount: Mount, shape: d.Shape) -> None:
    built = to_engine(shape if keeps_its_type(shape, mount.placed) else as_hull(shape))
    if built != mount.shape:  # What does not change leaves bodies asleep.
        reshape(owner, mount, built)
