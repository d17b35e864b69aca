"""Carries what is fixed in the world, such as a joint's anchor, along with objects that move."""

from typing import Any, Self

from tumble.physics import Quaternion, Vector2, Vector3
from tumble.physics.joints.base import AnyJoint
from tumble.scene.frame import ORIGIN, Frame
from tumble.scene.planar import heading, scene_pose
from tumble.scene.values import as_vector


class Move:
    """The rigid motion from one frame to another. It takes values of either dimension."""

    def __init__(self, start: Frame, end: Frame) -> None:
        self._start, self._end = (Frame(*frame[:2], ORIGIN.scale) for frame in (start, end))
        self.turn = end.rotation * start.rotation.inverse

    @classmethod
    def out_of(cls, body: Any) -> Self:
        """Takes a body's own coordinates to the world's."""
        return cls(ORIGIN, Frame(*scene_pose(body.position, body.rotation), ORIGIN.scale))

    def point(self, point: Any) -> Any:
        moved = self._end.point(self._start.local_point(as_vector(point, "point")))
        return _like(point, moved)

    def vector(self, vector: Any) -> Any:
        return _like(vector, self.turn * as_vector(vector, "vector"))

    def rotation(self, rotation: Any) -> Any:
        if isinstance(rotation, Quaternion):
            return self.turn * rotation
        return rotation + heading(self.turn)


def _like(given: Any, vector: Vector3) -> Any:
    return vector if len(given) == 3 else Vector2(vector.x, vector.y)


def carried_end(joint: AnyJoint, side: str, move: Move, body: Any = None) -> dict[str, Any]:
    """The settings that move a joint's end "a" or "b", which is on `body` or else on the world."""
    settings, changes = joint._settings, {}
    is_relative = side == "b" and "linear_offset" in settings
    for name in (f"point_on_{side}", *["linear_offset"] * is_relative):
        point = move.point(body.transform_point(settings[name]) if body else settings[name])
        changes[name] = body.inverse_transform_point(point) if body else point
    for name in (f"frame_on_{side}", *["angular_offset", "angle_at_start"] * is_relative):
        if body and isinstance(settings[name], Quaternion):
            changes[name] = body.rotation.inverse * move.turn * body.rotation * settings[name]
        else:
            changes[name] = move.rotation(settings[name])
    return changes


def carried_pulleys(joint: AnyJoint, move: Move) -> dict[str, Any]:
    settings = joint._settings
    return {name: move.point(settings[name]) for name in settings.keys() & {"pulley_a", "pulley_b"}}
