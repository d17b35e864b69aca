"""Kinematic bodies that go along with the body above them in the hierarchy."""

from __future__ import annotations

from typing import TYPE_CHECKING

from tumble.physics import Quaternion, Vector3
from tumble.physics.body import AnyBody
from tumble.scene.characters import controller_of
from tumble.scene.frame import Frame
from tumble.scene.planar import engine_pose, is_near, tilt

if TYPE_CHECKING:
    from tumble.scene.transform import Transform

Pose = tuple[Vector3, Quaternion]


class Riders:
    """A rider is moved by as much as its carrier was, on top of any motion of its own."""

    def __init__(self) -> None:
        # For each rider, where its carrier stood when the rider was last put in place.
        self.seats: dict[Transform, Pose] = {}
        self.apart: dict[tuple[AnyBody, AnyBody], None] = {}  # Pairs that we keep from colliding.

    def review(self, transform: Transform) -> None:
        """Follow a change to its place, its parent or its body."""
        if carrier := _carrier_of(transform):
            self.seats[transform] = carrier._frame()[:2]
        else:
            self.seats.pop(transform, None)

    def before_step(self) -> None:
        """Keep each from shoving what carries it, which would carry it further, without end."""
        self.follow()
        pairs: dict[tuple[AnyBody, AnyBody], None] = {}
        for rider in self.seats:
            body, above = rider._game_object.rigidbody, rider
            while carrier := _carrier_of(above):
                other, above = carrier._game_object.rigidbody, carrier
                if other._world is body._world and not other.is_kinematic:
                    pairs[body, other] = None
        for a, b in (*self.apart, *pairs):
            if not (a.is_removed or b.is_removed) and ((a, b) in pairs) != ((a, b) in self.apart):
                a._world._ignore_pair(a, b, (a, b) in pairs, True)
        self.apart = pairs

    def follow(self) -> None:
        for rider in sorted(self.seats, key=lambda t: sum(1 for _ in t._lineage())):
            carrier = _carrier_of(rider)
            if carrier is None:
                del self.seats[rider]
                continue
            old, new = self.seats[rider], carrier._frame()[:2]
            if not is_near(old, new):
                self.seats[rider] = new
                _put(rider, _carried(rider._frame(), old, new))

    def shown(self, rider: Transform, below: Transform) -> Frame | None:
        """The frame of a transform on a rider, if what carries that is shown smoothed."""
        carrier = _carrier_of(rider)
        if carrier is None:
            return None
        old, new = self.seats[rider], carrier._frame(is_shown=True)[:2]
        return None if old == new else _carried(below._frame(), old, new)


def _carrier_of(transform: Transform) -> Transform | None:
    """That of the body which this one's rides on, if it does."""
    owner, parent = transform._game_object, transform._parent
    body = owner._rigidbody
    if parent is None or body is None or body.is_removed or not body.is_kinematic:
        return None
    if transform._is_independent or controller_of(body):  # A character walks by its own moves.
        return None
    above = parent._body()
    return None if above is None or above.is_removed else parent._carrier


def _carried(frame: Frame, old: Pose, new: Pose) -> Frame:
    turn = new[1] * old[1].inverse
    position = new[0] + turn * (frame.position - old[0])
    return frame._replace(position=position, rotation=(turn * frame.rotation).normalized)


def _put(rider: Transform, frame: Frame) -> None:
    body = rider._game_object.rigidbody
    dimensions = body._world._dimensions
    pose = engine_pose(frame, dimensions)
    if rider._heading and rider._heading[0] == body._world.time:  # On its way: change the goal.
        rider._send(body, *pose)
    else:
        body.position, body.rotation = pose
    if dimensions == 2:
        depth, rest = Vector3(0, 0, frame.position.z), tilt(frame.rotation)
        if not is_near(rider._offset[:2], (depth, rest)):
            rider._offset = rider._offset._replace(position=depth, rotation=rest)
            for below in rider._subtree()[1:]:
                if below._carrier is rider:
                    below._place()
