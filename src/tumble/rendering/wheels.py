"""Vehicles' wheels as solids. They are no colliders, so a picture of those would lack them."""

from typing import Any

import numpy as np

from tumble.physics import Cylinder, Quaternion
from tumble.physics.world import AnyWorld
from tumble.rendering.frame import NO_WHEELS, Wheels
from tumble.rendering.lines import Points, transform_points
from tumble.rendering.meshes import outline
from tumble.rendering.palette import is_shown

RUBBER = (43, 46, 53, 255)
_AXLE = Quaternion.euler(0, 0, 90)  # A cylinder's is along Y, and a wheel's along X.

UNIT_WHEEL = Cylinder(1, 1)
_UNIT_RIM = outline(UNIT_WHEEL).reshape(-1, 3)


def bodies_with_kits(world: AnyWorld) -> list[Any]:
    """The active ones that have a vehicle or a character."""
    bodies = dict.fromkeys(kit._body for kit in list(world._kits.values()))
    return [body for body in bodies if body._enabled]


def wheels_of(world: AnyWorld, interpolate: bool, assets: bool) -> Wheels:
    """Leaves out those of an object that is not shown."""
    rows = []
    for body in bodies_with_kits(world):
        if body._vehicle and is_shown(body.game_object, assets):
            for wheel in body._vehicle._members:
                position, rotation = wheel._world_pose(interpolate)
                rows.append((*position, *(rotation * _AXLE), wheel.radius, wheel.width))
    if not rows:
        return NO_WHEELS
    table = np.array(rows, np.float32)
    return Wheels(table[:, :7], table[:, 7:])


def wheel_scales(wheels: Wheels) -> Points:
    """The scales (n, 3) that turn `UNIT_WHEEL` into each wheel."""
    return wheels.sizes[:, [0, 1, 0]]


def rims(wheels: Wheels) -> Points:
    """The wheels' outlines, as segments. They have spokes, so that their turning shows."""
    points = _UNIT_RIM * wheel_scales(wheels)[:, None]
    return transform_points(wheels.poses, points).reshape(-1, 2, 3)
