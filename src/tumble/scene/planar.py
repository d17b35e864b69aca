"""3D frames as 2D physics sees them: from along Z."""

import math
from typing import Any

from tumble.physics import Quaternion, Vector2, Vector3, World
from tumble.scene.frame import LEAST_SHEAR, Frame, rotation_matrix
from tumble.scene.values import is_pair


def heading(rotation: Quaternion) -> float:
    """Degrees about Z. It goes by the up axis, so a sprite flipped about Y stays upright."""
    up = rotation * Vector3.up
    return math.degrees(math.atan2(-up.x, up.y))


def tilt(rotation: Quaternion) -> Quaternion:
    """What is left of a rotation after its `heading`."""
    if rotation.x == rotation.y == 0:
        return Quaternion.identity
    return Quaternion.euler(0, 0, -heading(rotation)) * rotation


def flattened(frame: Frame) -> Frame:
    """The frame's shadow on the XY plane: it turns only about Z, and stretches only X and Y."""
    (x, y, _), shear, rest = frame.scale, None, tilt(frame.rotation)
    if frame.shear is not None or rest != Quaternion.identity:
        stretch = (rotation_matrix(rest) @ frame.stretch).round(12)
        (x, xy), (yx, y) = stretch[:2, :2].tolist()
        if max(abs(xy), abs(yx)) > LEAST_SHEAR * max(abs(x), abs(y)):
            shear = (x, xy, 0.0, yx, y, 0.0, 0.0, 0.0, 1.0)
    position = Vector3(frame.position.x, frame.position.y, 0)
    rotation = Quaternion.euler(0, 0, heading(frame.rotation))
    return Frame(position, rotation, Vector3(x, y, 1 if x or y else 0), shear)


def engine_pose(frame: Frame, dimensions: int) -> tuple[Any, Any]:
    """A position and a rotation as a world of these dimensions takes them."""
    if dimensions == 3:
        return frame.position, frame.rotation
    return Vector2(frame.position.x, frame.position.y), heading(frame.rotation)


def scene_pose(position: Any, rotation: Any) -> tuple[Vector3, Quaternion]:
    """The pose of a body or collider of either dimension, in 3D."""
    if isinstance(position, Vector3):
        return position, rotation
    return Vector3(position.x, position.y, 0), Quaternion.euler(0, 0, rotation)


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
