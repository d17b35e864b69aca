"""3D frames as 2D physics sees them: from along Z."""

import math
from typing import Any

from tumble import _core
from tumble.physics import Quaternion, Vector2, Vector3, World
from tumble.scene.frame import Frame
from tumble.scene.values import is_pair

heading, tilt = _core.heading, _core.tilt


def flattened(frame: Frame) -> Frame:
    """The frame's shadow on the XY plane: it turns only about Z, and stretches only X and Y."""
    return Frame(*_core.frame_flattened(frame))


def engine_pose(frame: tuple[Any, ...], dimensions: int) -> tuple[Any, Any]:
    """A frame's position and rotation, as a world of these dimensions takes them."""
    if dimensions == 3:
        return frame[0], frame[1]
    return Vector2(frame[0].x, frame[0].y), heading(frame[1])


def scene_pose(position: Any, rotation: Any) -> tuple[Vector3, Quaternion]:
    """The pose of a body or collider of either dimension, in 3D."""
    if isinstance(position, Vector3):
        return position, rotation
    return Vector3(position.x, position.y, 0), _core.as_rotation(rotation, "rotation")


def is_near(one: tuple[Any, ...], other: tuple[Any, ...]) -> bool:
    """Whether two poses, of either dimension, differ by no more than rounding."""
    (a, turn_a), (b, turn_b) = scene_pose(*one), scene_pose(*other)
    return math.dist(a, b) <= 1e-11 * max(1, a.magnitude) and turn_a.angle(turn_b) < 1e-9


def solid_world(settings: dict[str, Any]) -> tuple[World, dict[str, Any]]:
    """The 3D world for a scene's keywords, and those keywords as its 2D world takes them."""
    vectors = {n: settings[n] for n in ("gravity", "wind") if settings.get(n) is not None}
    solid: dict[str, Any] = settings | {name: (*v, 0) for name, v in vectors.items() if is_pair(v)}
    solid.pop("units_per_metre", None)
    world = World(**solid)
    return world, settings | {name: getattr(world, name)[:2] for name in vectors}
