"""Where objects are, relative to their parents and to the world.

Invariant: each transform holds its frame relative to its carrier, the nearest transform at or
above it that has a rigidbody (or the world). A step moves only bodies, so it leaves all of these
true and costs no Python time; a world pose is the carrier's body's, read when asked for.
"""

from __future__ import annotations

import contextlib
import math
from collections.abc import Iterator
from typing import TYPE_CHECKING

from numpy.typing import ArrayLike

from tumble.physics import Quaternion, Rigidbody, Vector3
from tumble.scene.frame import ORIGIN, Frame
from tumble.scene.values import as_rotation, as_vector

if TYPE_CHECKING:
    from tumble.scene.game_object import GameObject


class Transform:
    """An object's position, rotation and scale. Writing one moves all that is below it.

    A write teleports a dynamic body, and carries a kinematic one there in the next step.
    """

    def __init__(self, game_object: GameObject, parent: Transform | None, local: Frame) -> None:
        self._game_object = game_object
        self._parent = parent
        self._children: dict[Transform, None] = {}
        self._local = local  # Its pose goes stale while a body moves: use `_current_local`.
        self._carrier: Transform | None = None
        self._offset = ORIGIN
        self._heading: tuple[float, Frame] | None = None  # When a kinematic body was sent where.
        self._place()
        if parent is not None:
            parent._children[self] = None

    def __repr__(self) -> str:
        return f"<Transform of {self._game_object.path!r}>"

    @property
    def game_object(self) -> GameObject:
        return self._game_object

    @property
    def children(self) -> tuple[Transform, ...]:
        return tuple(self._children)

    @property
    def parent(self) -> Transform | None:
        """Setting it keeps the pose and scale in the world."""
        return self._parent

    @parent.setter
    def parent(self, parent: Transform | GameObject | None) -> None:
        self.set_parent(parent)

    @property
    def position(self) -> Vector3:
        return self._frame().position

    @position.setter
    def position(self, value: ArrayLike) -> None:
        self.local_position = self._above().local_point(as_vector(value, "position"))

    @property
    def rotation(self) -> Quaternion:
        return self._frame().rotation

    @rotation.setter
    def rotation(self, value: ArrayLike) -> None:
        self.local_rotation = self._above().local_rotation(as_rotation(value, "rotation"))

    @property
    def lossy_scale(self) -> Vector3:
        """The scale in the world, leaving out any shear."""
        return self._offset.scale

    @property
    def local_position(self) -> Vector3:
        return self._current_local().position

    @local_position.setter
    def local_position(self, value: ArrayLike) -> None:
        self._move(self._current_local()._replace(position=as_vector(value, "local_position")))

    @property
    def local_rotation(self) -> Quaternion:
        return self._current_local().rotation

    @local_rotation.setter
    def local_rotation(self, value: ArrayLike) -> None:
        self._move(self._current_local()._replace(rotation=as_rotation(value, "local_rotation")))

    @property
    def local_scale(self) -> Vector3:
        """Negative mirrors. Zero on all three axes switches the colliders off."""
        return self._local.scale

    @local_scale.setter
    def local_scale(self, value: ArrayLike) -> None:
        self._move(self._current_local()._replace(scale=as_vector(value, "local_scale")))

    @property
    def right(self) -> Vector3:
        return self.rotation * Vector3(1, 0, 0)

    @property
    def up(self) -> Vector3:
        return self.rotation * Vector3(0, 1, 0)

    @property
    def forward(self) -> Vector3:
        return self.rotation * Vector3(0, 0, -1)

    def transform_point(self, point: ArrayLike) -> Vector3:
        """From this object's space to the world's."""
        return self._frame().point(as_vector(point, "point"))

    def inverse_transform_point(self, point: ArrayLike) -> Vector3:
        """From the world's space to this object's."""
        return self._frame().local_point(as_vector(point, "point"))

    def set_parent(
        self, parent: Transform | GameObject | None, world_position_stays: bool = True
    ) -> None:
        """Move under another object. Colliders here and below join the nearest rigidbody above."""
        new = self._game_object.scene._as_parent(parent)
        if new is not None and self in new._lineage():
            raise ValueError(f"parent {new._game_object.path!r} is this object, or lies below it")
        local = self._current_local()
        if world_position_stays:
            frame, above = self._frame(), ORIGIN if new is None else new._frame()
            position = above.local_point(frame.position)
            rotation = above.local_rotation(frame.rotation)
            inherited = above.child(position, rotation, ORIGIN.scale).scale
            scale = (s / i if i else s for s, i in zip(frame.scale, inherited, strict=True))
            local = Frame(position, rotation, Vector3(*scale))
        self._rearrange(new, local)

    def _lineage(self) -> Iterator[Transform]:
        """This transform and its ancestors, nearest first."""
        transform: Transform | None = self
        while transform is not None:
            yield transform
            transform = transform._parent

    def _subtree(self) -> list[Transform]:
        """Parents first."""
        found = [self]
        for transform in found:
            found += transform._children
        return found

    def _body(self) -> Rigidbody | None:
        """The body that carries this transform."""
        return None if self._carrier is None else self._carrier._game_object.rigidbody

    def _frame(self) -> Frame:
        carrier, body, offset = self._carrier, self._body(), self._offset
        if carrier is None or body is None:
            return offset
        position, rotation = body.position, body.rotation
        if carrier._heading and carrier._heading[0] == self._game_object.scene.world.time:
            position, rotation, *_ = carrier._heading[1]
        if carrier is not self:
            position, rotation = position + rotation * offset.position, rotation * offset.rotation
        return Frame(position, rotation, offset.scale, offset.shear)

    def _above(self) -> Frame:
        return ORIGIN if self._parent is None else self._parent._frame()

    def _current_local(self) -> Frame:
        if self._carrier is not self:
            return self._local
        above, frame = self._above(), self._frame()
        position, rotation = above.local_point(frame.position), above.local_rotation(frame.rotation)
        return Frame(position, rotation, self._local.scale)

    def _move(self, local: Frame) -> None:
        self._rearrange(self._parent, local)

    def _rearrange(self, parent: Transform | None, local: Frame) -> None:
        """Change this transform and bring along all below it, or change nothing."""
        subtree = self._subtree()
        for transform in subtree:
            transform._local = transform._current_local()
        before = self._parent, self._local
        try:
            self._apply(parent, local, subtree)
        except ValueError:  # A shape cannot take its new scale, say.
            with contextlib.suppress(ValueError):  # Then the caller made the change, and undoes it.
                self._apply(*before, subtree)
            raise

    def _apply(self, parent: Transform | None, local: Frame, subtree: list[Transform]) -> None:
        if parent is not self._parent:
            if self._parent is not None:
                del self._parent._children[self]
            if parent is not None:
                parent._children[self] = None
        self._parent, self._local = parent, local
        for transform in subtree:
            transform._place()
            transform._game_object._place_colliders()

    def _place(self) -> None:
        """Restore the invariant from the local frame, given that it holds for the parent."""
        parent, body, local = self._parent, self._game_object.rigidbody, self._local[:3]
        if body is None:
            self._carrier = None if parent is None else parent._carrier
            self._offset = (ORIGIN if parent is None else parent._offset).child(*local)
            return
        frame = self._above().child(*local)
        self._carrier, self._offset = self, ORIGIN._replace(scale=frame.scale, shear=frame.shear)
        # Only what changed is written: rounding must not wake a body or stop a kinematic one.
        now = self._frame()
        has_moved = math.dist(frame.position, now.position) > 1e-12 + 1e-14 * now.position.magnitude
        has_turned = frame.rotation.angle(now.rotation) > 1e-10
        if body.is_kinematic:
            if has_moved:
                body.move_position(frame.position)
            if has_turned:
                body.move_rotation(frame.rotation)
            if has_moved or has_turned:
                self._heading = self._game_object.scene.world.time, frame
        else:
            self._heading = None
            if has_moved:
                body.position = frame.position
            if has_turned:
                body.rotation = frame.rotation
