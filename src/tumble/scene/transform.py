"""Where objects are, relative to their parents and to the world. The core holds the hierarchy."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from typing import TYPE_CHECKING, Any

from numpy.typing import ArrayLike

from tumble import _core
from tumble.physics import Quaternion, Vector3
from tumble.physics.body import AnyBody
from tumble.scene.bodies import fit_body_to_subtree
from tumble.scene.frame import Frame
from tumble.scene.mounts import refit
from tumble.scene.soft_bodies import before_write
from tumble.scene.values import as_vector
from tumble.unity_names import refusing

if TYPE_CHECKING:
    from tumble.scene.game_object import GameObject


@refusing(
    has_changed="compare its pose with one that you kept",
    hierarchy_capacity="a hierarchy grows as needed",
    local_to_world_matrix="use transform_point",
    world_to_local_matrix="use inverse_transform_point",
    scale="set local_scale",
    name="set game_object.name",
    tag="set game_object.tag",
)
class Transform(_core.Transform):
    """An object's position, rotation and scale. Writing one moves all that is below it.

    A write teleports a dynamic body or a character, and carries a kinematic body there in a step.
    Between steps, the pose of a body that has `interpolation` is read smoothed.
    """

    _game_object: GameObject
    _last_parent: Transform | None = None  # Once it is destroyed, for its path.

    def __repr__(self) -> str:
        return f"<Transform of {self._game_object.path!r}>"

    @property
    def game_object(self) -> GameObject:
        return self._game_object

    @property
    def children(self) -> tuple[Transform, ...]:
        return () if self._game_object._is_destroyed else tuple(self._others(self._child_ids()))

    @property
    def child_count(self) -> int:
        return len(self.children)

    @property
    def root(self) -> Transform:
        """The topmost above it, or itself."""
        *_, top = self._lineage()
        return top

    @property
    def parent(self) -> Transform | None:
        """Setting it keeps the pose and scale in the world."""
        if self._game_object._is_destroyed:
            return self._last_parent
        above = self._game_object._scene._objects.get(self._parent_id)
        return None if above is None else above._transform

    @parent.setter
    def parent(self, parent: Transform | GameObject | None) -> None:
        self.set_parent(parent)

    @property
    def euler_angles(self) -> Vector3:
        """The rotation, as degrees about X, Y and Z."""
        return self.rotation.euler_angles

    @euler_angles.setter
    def euler_angles(self, value: ArrayLike) -> None:
        self.rotation = Quaternion.euler(*as_vector(value, "euler_angles"))

    @property
    def local_euler_angles(self) -> Vector3:
        return self.local_rotation.euler_angles

    @local_euler_angles.setter
    def local_euler_angles(self, value: ArrayLike) -> None:
        self.local_rotation = Quaternion.euler(*as_vector(value, "local_euler_angles"))

    @property
    def local_scale(self) -> Vector3:
        """Negative mirrors. Zero on all three axes switches the colliders off."""
        return self._local_scale

    @local_scale.setter
    def local_scale(self, value: ArrayLike) -> None:
        self._local_scale = value
        self._game_object._scene._revision += 1

    @property
    def right(self) -> Vector3:
        return self.rotation * Vector3.right

    @right.setter
    def right(self, value: ArrayLike) -> None:
        if any(way := as_vector(value, "right")):
            self.rotation = _turn_in_plane(Vector3.right, way)

    @property
    def up(self) -> Vector3:
        return self.rotation * Vector3.up

    @up.setter
    def up(self, value: ArrayLike) -> None:
        if any(way := as_vector(value, "up")):
            self.rotation = _turn_in_plane(Vector3.up, way)

    @property
    def forward(self) -> Vector3:
        return self.rotation * Vector3.forward

    @forward.setter
    def forward(self, value: ArrayLike) -> None:
        if any(way := as_vector(value, "forward")):
            self.rotation = Quaternion.look_rotation(way)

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
        self._set_pose(position, rotation, True)

    def rotate_around(self, point: ArrayLike, axis: ArrayLike, degrees: float) -> None:
        """Orbit a line through a point in the world, turning with it."""
        frame, turn = self._frame(), Quaternion.angle_axis(degrees, axis)
        pivot = as_vector(point, "point", frame.position.z)
        self._set_pose(pivot + turn * (frame.position - pivot), turn * frame.rotation, False)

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
        owner = self._game_object
        new = owner._scene._as_parent(parent)
        if new is not None:
            if self._contains(new):
                raise ValueError(
                    f"parent {new._game_object.path!r} is this object, or lies below it"
                )
            fit_body_to_subtree(new, self)
        self._set_parent(new, bool(world_position_stays))
        owner._scene._names.update(owner)
        owner._appearance_changed()  # It may take its colour from the new parent.
        owner.active = self._is_active

    def find(self, path: str) -> Transform | None:
        """The child with this name, active or not, or the descendant at a path like "Arm/Hand"."""
        if not isinstance(path, str):
            raise TypeError(f"path must be a str, got {path!r}")
        stack = [(child, path) for child in reversed(self.children)]
        while stack:
            transform, rest = stack.pop()
            name = transform._game_object.name
            if rest == name:
                return transform
            if rest.startswith(f"{name}/"):
                stack += ((child, rest[len(name) + 1 :]) for child in reversed(transform.children))
        return None

    def is_child_of(self, parent: Transform | GameObject) -> bool:
        """Whether it is that transform, or lies anywhere below it."""
        above = self._game_object._scene._as_parent(parent)
        return above is not None and above._contains(self)

    def detach_children(self) -> None:
        """Make each child a root, where it stands."""
        for child in self.children:
            child.set_parent(None)

    def _require_alive(self) -> None:
        self._game_object._require_alive()

    def _others(self, ids: Iterable[int]) -> list[Transform]:
        objects = self._game_object._scene._objects
        return [objects[key]._transform for key in ids if key in objects]

    def _lineage(self) -> Iterator[Transform]:
        """This transform and its ancestors, nearest first."""
        transform: Transform | None = self
        while transform is not None:
            yield transform
            transform = transform.parent

    def _subtree(self) -> list[Transform]:
        """Parents first."""
        return self._others(self._subtree_ids())

    def _body(self) -> AnyBody | None:
        """The body that carries it, which is the nearest at or above it."""
        is_2d, key = self._body_key()
        return self._game_object._scene._worlds[is_2d]._bodies.get(key)

    def _frame(self, is_shown: bool = False) -> Frame:
        """In the world: as the physics has it, or as it is shown between steps."""
        return Frame(*self._world_frame(is_shown))

    @property
    def _offset(self) -> Frame:
        """Relative to the body that carries it, or else to the world."""
        return Frame(*self._offset_frame())

    def _current_local(self) -> Frame:
        return Frame(*self._local_frame(True))

    def _before_write(self, ids: list[int]) -> Callable[[], None]:
        """The core calls this with the objects at or below it that have had a soft body."""
        return before_write(transform._game_object for transform in self._others(ids))

    def _refit(self, refits: list[Any]) -> None:
        """The core calls this for the colliders that need another shape or another body."""
        refit(self._game_object._scene, refits)


def _turn_in_plane(axis: Vector3, way: Vector3) -> Quaternion:
    """The shortest turn. Within the XY plane it is about Z, so that a half turn flips no sprite."""
    if way.z == 0:
        return Quaternion.euler(0, 0, axis.signed_angle(way, Vector3.back))
    return Quaternion.from_to_rotation(axis, way)
