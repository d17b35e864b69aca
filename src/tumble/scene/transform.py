"""Where objects are, relative to their parents and to the world.

Invariant: each transform holds its frame relative to its carrier, the nearest transform at or
above it that has a rigidbody (or the world). A step moves only bodies, so it leaves all of these
true and costs no Python time; a world pose is the carrier's body's, read when asked for.
Under a 2D body, the carrier's own frame holds the depth and tilt that the body cannot.
"""

from __future__ import annotations

import math
from collections.abc import Iterator, Sized
from typing import TYPE_CHECKING, Any, Literal

from numpy.typing import ArrayLike

from tumble.physics import Constraints, Interpolation, Quaternion, Vector3
from tumble.physics.body import AnyBody
from tumble.scene.bodies import fit_body, loose_dimensions
from tumble.scene.characters import controller_of
from tumble.scene.frame import ORIGIN, Frame
from tumble.scene.mounts import place_colliders
from tumble.scene.planar import engine_pose, scene_pose, tilt
from tumble.scene.values import as_rotation, as_vector
from tumble.unity_names import refusing

if TYPE_CHECKING:
    from tumble.scene.game_object import GameObject

Space = Literal["self", "world"]


@refusing(
    has_changed="compare its pose with one that you kept",
    hierarchy_capacity="a hierarchy grows as needed",
    local_to_world_matrix="use transform_point",
    world_to_local_matrix="use inverse_transform_point",
    scale="set local_scale",
    name="set game_object.name",
    tag="set game_object.tag",
)
class Transform:
    """An object's position, rotation and scale. Writing one moves all that is below it.

    A write teleports a dynamic body or a character, and carries a kinematic body there in a step.
    Between steps, the pose of a body that has `interpolation` is read smoothed.
    """

    def __init__(self, game_object: GameObject, parent: Transform | None, local: Frame) -> None:
        self._game_object = game_object
        self._parent = parent
        self._children: dict[Transform, None] = {}
        self._local = local  # Its pose goes stale while a body moves: use `_current_local`.
        self._carrier: Transform | None = None
        self._offset = ORIGIN
        # When a kinematic body was sent where.
        self._heading: tuple[float, Vector3, Quaternion] | None = None
        self._steered_at = -2  # The step after which a frame last wrote its kinematic body's pose.
        self._is_independent = False  # Whether its body, if kinematic, ignores the one above.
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
    def child_count(self) -> int:
        return len(self._children)

    @property
    def root(self) -> Transform:
        """The topmost above it, or itself."""
        *_, top = self._lineage()
        return top

    @property
    def parent(self) -> Transform | None:
        """Setting it keeps the pose and scale in the world."""
        return self._parent

    @parent.setter
    def parent(self, parent: Transform | GameObject | None) -> None:
        self.set_parent(parent)

    @property
    def position(self) -> Vector3:
        return self._frame(is_shown=True).position

    @position.setter
    def position(self, value: ArrayLike) -> None:
        point = as_vector(value, "position", self._frame().position.z)
        self.local_position = self._above(self._carrier is not self).local_point(point)

    @property
    def rotation(self) -> Quaternion:
        return self._frame(is_shown=True).rotation

    @rotation.setter
    def rotation(self, value: ArrayLike) -> None:
        above = self._above(self._carrier is not self)
        self.local_rotation = above.local_rotation(as_rotation(value, "rotation"))

    @property
    def euler_angles(self) -> Vector3:
        """The rotation, as degrees about X, Y and Z."""
        return self.rotation.euler_angles

    @euler_angles.setter
    def euler_angles(self, value: ArrayLike) -> None:
        self.rotation = Quaternion.euler(*as_vector(value, "euler_angles"))

    @property
    def lossy_scale(self) -> Vector3:
        """The scale in the world, leaving out any shear."""
        return self._offset.scale

    @property
    def local_position(self) -> Vector3:
        return self._current_local(is_shown=True).position

    @local_position.setter
    def local_position(self, value: ArrayLike) -> None:
        local = self._current_local()
        self._move(local._replace(position=as_vector(value, "local_position", local.position.z)))

    @property
    def local_rotation(self) -> Quaternion:
        return self._current_local(is_shown=True).rotation

    @local_rotation.setter
    def local_rotation(self, value: ArrayLike) -> None:
        self._move(self._current_local()._replace(rotation=as_rotation(value, "local_rotation")))

    @property
    def local_euler_angles(self) -> Vector3:
        return self.local_rotation.euler_angles

    @local_euler_angles.setter
    def local_euler_angles(self, value: ArrayLike) -> None:
        self.local_rotation = Quaternion.euler(*as_vector(value, "local_euler_angles"))

    @property
    def local_scale(self) -> Vector3:
        """Negative mirrors. Zero on all three axes switches the colliders off."""
        return self._local.scale

    @local_scale.setter
    def local_scale(self, value: ArrayLike) -> None:
        scale = as_vector(value, "local_scale", self._local.scale.z)
        self._move(self._current_local()._replace(scale=scale))
        self._game_object._scene._revision += 1

    @property
    def right(self) -> Vector3:
        return self.rotation * Vector3(1, 0, 0)

    @right.setter
    def right(self, value: ArrayLike) -> None:
        if any(way := as_vector(value, "right")):
            self.rotation = _turn_in_plane(Vector3.right, way)

    @property
    def up(self) -> Vector3:
        return self.rotation * Vector3(0, 1, 0)

    @up.setter
    def up(self, value: ArrayLike) -> None:
        if any(way := as_vector(value, "up")):
            self.rotation = _turn_in_plane(Vector3.up, way)

    @property
    def forward(self) -> Vector3:
        return self.rotation * Vector3(0, 0, -1)

    @forward.setter
    def forward(self, value: ArrayLike) -> None:
        if any(way := as_vector(value, "forward")):
            self.rotation = Quaternion.look_rotation(way)

    def transform_point(self, point: ArrayLike) -> Vector3:
        """From this object's space to the world's."""
        return self._frame(is_shown=True).point(as_vector(point, "point"))

    def inverse_transform_point(self, point: ArrayLike) -> Vector3:
        """From the world's space to this object's."""
        return self._frame(is_shown=True).local_point(as_vector(point, "point"))

    def transform_direction(self, direction: ArrayLike) -> Vector3:
        """From this object's axes to the world's, at the same length."""
        return self.rotation * as_vector(direction, "direction")

    def inverse_transform_direction(self, direction: ArrayLike) -> Vector3:
        """From the world's axes to its own. Scale plays no part."""
        return self.rotation.inverse * as_vector(direction, "direction")

    def transform_vector(self, vector: ArrayLike) -> Vector3:
        """From this object's axes to the world's, with its scale."""
        frame = self._frame(is_shown=True)
        return frame.rotation * frame.stretched(as_vector(vector, "vector"))

    def inverse_transform_vector(self, vector: ArrayLike) -> Vector3:
        """From the world's axes to its own, with its scale."""
        frame = self._frame(is_shown=True)._replace(position=Vector3.zero)
        return frame.local_point(as_vector(vector, "vector"))

    def set_position_and_rotation(self, position: ArrayLike, rotation: ArrayLike) -> None:
        """Both at once, in the world."""
        point = as_vector(position, "position", self._frame().position.z)
        self._move_in_world(point, as_rotation(rotation, "rotation"), self._carrier is not self)

    def rotate_around(self, point: ArrayLike, axis: ArrayLike, degrees: float) -> None:
        """Orbit a line through a point in the world, turning with it."""
        frame, turn = self._frame(), Quaternion.angle_axis(degrees, axis)
        pivot = as_vector(point, "point", frame.position.z)
        self._move_in_world(
            pivot + turn * (frame.position - pivot), (turn * frame.rotation).normalized
        )

    def translate(self, offset: ArrayLike, space: Space = "self") -> None:
        """Move by so many metres along its own axes, or the world's."""
        frame, move = self._frame(), as_vector(offset, "offset")
        move = frame.rotation * move if _is_own(space) else move
        self.local_position = self._above().local_point(frame.position + move)

    def rotate(self, angles: ArrayLike, space: Space = "self") -> None:
        """Turn by Euler angles, a quaternion, or degrees about Z, in its axes or the world's."""
        is_euler = isinstance(angles, Sized) and len(angles) == 3
        turn = (
            Quaternion.euler(*as_vector(angles, "angles"))
            if is_euler
            else as_rotation(angles, "angles")
        )
        now = self._frame().rotation
        turned = now * turn if _is_own(space) else turn * now
        self.local_rotation = self._above().local_rotation(turned)

    def look_at(
        self, target: ArrayLike | Transform | GameObject, up: ArrayLike = (0, 1, 0)
    ) -> None:
        """Point `forward` at a place or an object. Nothing changes if that is where this one is."""
        place = getattr(target, "transform", target)
        point = place.position if isinstance(place, Transform) else as_vector(place, "target")
        if (way := point - self.position).magnitude > 1e-12:
            self.rotation = Quaternion.look_rotation(way, up)

    def set_parent(
        self, parent: Transform | GameObject | None, world_position_stays: bool = True
    ) -> None:
        """Move under another object. Colliders here and below join the nearest rigidbody above."""
        new = self._game_object.scene._as_parent(parent)
        if new is not None and self in new._lineage():
            raise ValueError(f"parent {new._game_object.path!r} is this object, or lies below it")
        local = local_under(new, self._frame()) if world_position_stays else self._current_local()
        if new is not None and len(dimensions := loose_dimensions(self)) == 1:
            fit_body(new, dimensions.pop(), self._game_object.path)
        self._rearrange(new, local, self._game_object._rigidbody)
        self._game_object._review_activity()

    def find(self, path: str) -> Transform | None:
        """The child with this name, active or not, or the descendant at a path like "Arm/Hand"."""
        if not isinstance(path, str):
            raise TypeError(f"path must be a str, got {path!r}")
        stack = [(child, path) for child in reversed(self._children)]
        while stack:
            transform, rest = stack.pop()
            name = transform._game_object.name
            if rest == name:
                return transform
            if rest.startswith(f"{name}/"):
                stack += ((child, rest[len(name) + 1 :]) for child in reversed(transform._children))
        return None

    def is_child_of(self, parent: Transform | GameObject) -> bool:
        """Whether it is that transform, or lies anywhere below it."""
        return self._game_object.scene._as_parent(parent) in set(self._lineage())

    def detach_children(self) -> None:
        """Make each child a root, where it stands."""
        for child in self.children:
            child.set_parent(None)

    def _move_in_world(
        self, position: Vector3, rotation: Quaternion, is_shown: bool = False
    ) -> None:
        above = self._above(is_shown)
        self._move(
            Frame(above.local_point(position), above.local_rotation(rotation), self._local.scale)
        )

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

    def _body(self) -> AnyBody | None:
        """The body that carries this transform."""
        return None if self._carrier is None else self._carrier._game_object._rigidbody

    def _frame(self, is_shown: bool = False) -> Frame:
        """In the world: as the physics has it, or as it is shown between steps."""
        self._game_object._require_alive()
        carrier, body, offset = self._carrier, self._body(), self._offset
        if carrier is None or body is None:
            return offset
        riders = self._game_object._scene._loop.riders
        if is_shown and carrier in riders.seats and (shown := riders.shown(carrier, self)):
            return shown
        position, rotation = carrier._body_pose(body, is_shown)
        if carrier is not self or body._world._dimensions == 2:
            position, rotation = position + rotation * offset.position, rotation * offset.rotation
        return Frame(position, rotation, offset.scale, offset.shear)

    def _body_pose(self, body: AnyBody, is_shown: bool) -> tuple[Vector3, Quaternion]:
        if self._heading and self._heading[0] == body._world.time:
            return self._heading[1:]
        if is_shown and body.interpolation is not Interpolation.NONE and self._game_object._is_live:
            scene = self._game_object._scene
            # A script that adds to the pose in every frame must not read one that lags.
            is_steered = self._steered_at >= scene.time._steps_before_frame
            if scene._loop.smooth_at == scene.world.time and not is_steered:
                return scene_pose(body.render_position, body.render_rotation)
        return scene_pose(body.position, body.rotation)

    def _above(self, is_shown: bool = False) -> Frame:
        return ORIGIN if self._parent is None else self._parent._frame(is_shown)

    def _current_local(self, is_shown: bool = False) -> Frame:
        self._game_object._require_alive()
        if self._carrier is not self:
            return self._local
        above, frame = self._above(is_shown), self._frame(is_shown)
        position, rotation = above.local_point(frame.position), above.local_rotation(frame.rotation)
        return Frame(position, rotation, self._local.scale)

    def _move(self, local: Frame) -> None:
        self._rearrange(self._parent, local, self._game_object._rigidbody)

    def _rearrange(self, parent: Transform | None, local: Frame, body: AnyBody | None) -> None:
        """Change this transform and bring along all below it, or change nothing."""
        subtree = self._subtree()
        for transform in subtree:
            transform._local = transform._current_local()
        before = self._parent, self._local, self._game_object._rigidbody
        try:
            self._apply(parent, local, body, subtree)
        except ValueError:  # A shape cannot take its new scale, or a plane join a dynamic body.
            self._apply(*before, subtree)
            raise

    def _change_body(self, body: AnyBody | None) -> None:
        """Give the object a body that stands where it does, or none; or change nothing."""
        self._rearrange(self._parent, self._current_local(), body)
        self._game_object._scene._revision += 1

    def _apply(
        self, parent: Transform | None, local: Frame, body: AnyBody | None, subtree: list[Transform]
    ) -> None:
        if parent is not self._parent:
            if self._parent is not None:
                del self._parent._children[self]
            if parent is not None:
                parent._children[self] = None
        if body is not self._game_object._rigidbody:
            self._game_object._rigidbody, self._heading = body, None
        self._parent, self._local = parent, local
        for transform in subtree:
            transform._place()
            place_colliders(transform._game_object)

    def _place(self) -> None:
        """Restore the invariant from the local frame, given that it holds for the parent."""
        parent, body, local = self._parent, self._game_object._rigidbody, self._local[:3]
        if body is None:
            self._carrier = None if parent is None else parent._carrier
            self._offset = (ORIGIN if parent is None else parent._offset).child(*local)
            return
        frame = self._above().child(*local)
        self._carrier, self._offset = self, ORIGIN._replace(scale=frame.scale, shear=frame.shear)
        if body._world._dimensions == 2:
            depth, rest = Vector3(0, 0, frame.position.z), tilt(frame.rotation)
            self._offset = self._offset._replace(position=depth, rotation=rest)
        self._send(body, *engine_pose(frame, body._world._dimensions))
        self._game_object._scene._loop.riders.review(self)

    def _send(self, body: AnyBody, position: Any, rotation: Any) -> None:
        """Only what changed is written: rounding must not wake a body or stop a kinematic one."""
        (place, turn), (here, facing) = scene_pose(position, rotation), self._body_pose(body, False)
        has_moved = math.dist(place, here) > 1e-12 + 1e-14 * here.magnitude
        has_turned = turn.angle(facing) > 1e-10
        if not (has_moved or has_turned):
            return
        loop, is_live = self._game_object._scene._loop, self._game_object._is_live
        if character := controller_of(body):  # It walks by its own moves, so this is a teleport.
            body.rotation = rotation
            if has_moved:
                character.position += position - body.position
            return
        if body.is_kinematic and is_live:
            if has_moved:
                body.move_position(position)
            if has_turned:
                body.move_rotation(rotation)
            self._heading = body._world.time, place, turn
            if not loop.time._in_step:
                self._steered_at = loop.time._steps
            return
        self._heading = None
        if has_moved:
            body.position = position
        if has_turned:
            body.rotation = rotation
        # Turning a body that physics cannot turn is how a character faces its way.
        if is_live and (has_moved or not body.constraints & Constraints.FREEZE_ROTATION):
            loop.checks.teleported(body)

    def _arrive(self) -> None:
        """Put a kinematic body where it was sent, as no step will carry an inactive one."""
        body, heading, self._heading = self._game_object._rigidbody, self._heading, None
        if body is not None and heading and heading[0] == body._world.time:
            frame = Frame(*heading[1:], ORIGIN.scale)
            body.position, body.rotation = engine_pose(frame, body._world._dimensions)


def local_under(parent: Transform | None, frame: Frame) -> Frame:
    """The local frame that gives this pose and scale in the world."""
    above = ORIGIN if parent is None else parent._frame()
    position, rotation = above.local_point(frame.position), above.local_rotation(frame.rotation)
    inherited = above.child(position, rotation, ORIGIN.scale).scale
    scale = (s / i if i else s for s, i in zip(frame.scale, inherited, strict=True))
    return Frame(position, rotation, Vector3(*scale))


def _turn_in_plane(axis: Vector3, way: Vector3) -> Quaternion:
    """The shortest turn. Within the XY plane it is about Z, so that a half turn flips no sprite."""
    if way.z == 0:
        return Quaternion.euler(0, 0, axis.signed_angle(way, Vector3.back))
    return Quaternion.from_to_rotation(axis, way)


def _is_own(space: Space) -> bool:
    if space not in ("self", "world"):
        raise ValueError(f"space must be 'self' or 'world', got {space!r}")
    return space == "self"
