"""Adding things to a world, and taking them out."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any, ClassVar, Protocol, TypeVar

import numpy as np
from numpy.typing import ArrayLike

from tumble import _core
from tumble._core import A, B, C, CollisionDetection, Constraints, Interpolation, Quantity, R, V
from tumble.physics import arrays
from tumble.physics.body import AnyBody, BodyBase
from tumble.physics.collider import AnyCollider, ColliderBase, checked_name
from tumble.physics.effectors import check_effector
from tumble.physics.group import BodyGroup, row_shape
from tumble.physics.joints.base import AnyJoint, Joint
from tumble.physics.layers import Layer
from tumble.physics.material import PhysicsMaterial, checked_material
from tumble.physics.queries import Queries
from tumble.physics.shapes import AnyShape
from tumble.physics.turns import exclusive

J = TypeVar("J", bound=AnyJoint)

SURFACE_KEYWORDS = ("surface_velocity", "one_way", "effector")
_VECTOR_KEYWORDS = {
    "rotation": Quantity.ROTATION,
    "velocity": Quantity.VELOCITY,
    "angular_velocity": Quantity.SPIN,
}


class HasBody(Protocol):
    """A character or a vehicle."""

    @property
    def body(self) -> Any: ...


class Contents(Queries[V, R, A, B, C]):
    _body_type: ClassVar[Any]
    _collider_type: ClassVar[Any]
    _default_angular_drag = 0.05

    def add_collider(
        self,
        shape: AnyShape,
        *,
        position: ArrayLike | None = None,
        rotation: ArrayLike | None = None,
        material: PhysicsMaterial | None = None,
        is_trigger: bool = False,
        layer: Layer = 0,
        name: str | None = None,
        **surface: Any,
    ) -> C:
        """Adds something that stays where it is.

        `surface` may set `surface_velocity`, `one_way` and, on a trigger, `effector`.
        """
        return self._add_collider(
            None, shape, position, rotation, material, is_trigger, layer, name, surface
        )

    @exclusive
    def _add_collider(
        self,
        body: AnyBody | None,
        shape: AnyShape,
        position: ArrayLike | None,
        rotation: ArrayLike | None,
        material: PhysicsMaterial | None,
        is_trigger: bool,
        layer: Layer,
        name: str | None,
        surface: dict[str, Any],
    ) -> C:
        material, name = checked_material(material), checked_name(name)
        if surface:
            self._check_surface(surface, is_trigger)
        is_dynamic = body is not None and not body.is_kinematic
        geometry = self._geometry_of(shape, is_dynamic, body.name if body else None)
        layer = self._layer_names.index(layer)
        collider = self._collider_type(
            self, body, geometry, position, rotation, material._surface, is_trigger, layer
        )
        collider._adopt(self, body, shape, material, name)
        self._colliders[collider.id] = collider
        for keyword, value in surface.items():
            setattr(collider, keyword, value)
        if body is not None:
            body._colliders += (collider,)
            body._edited()
            if body._handlers:
                collider._handlers_changed()
        return collider  # type: ignore[no-any-return]

    def _check_surface(self, surface: dict[str, Any], is_trigger: bool) -> None:
        for keyword, value in surface.items():
            if keyword == "surface_velocity":
                _core.check_point(value, keyword, self._dimensions)
            elif keyword == "one_way":
                _core.check_flag(value, keyword)
            elif keyword == "effector":
                check_effector(value, self._dimensions, is_trigger)
            else:
                raise TypeError(f"got an unexpected keyword argument {keyword!r}")

    def add_rigidbody(
        self,
        shape: AnyShape | None = None,
        *,
        position: ArrayLike | None = None,
        rotation: ArrayLike | None = None,
        velocity: ArrayLike | None = None,
        angular_velocity: ArrayLike | None = None,
        mass: float | None = None,
        density: float | None = None,
        material: PhysicsMaterial | None = None,
        is_trigger: bool = False,
        layer: Layer = 0,
        name: str | None = None,
        drag: float = 0,
        angular_drag: float | None = None,
        drag_coefficient: float = 0,
        drag_area: float | None = None,
        use_gravity: bool = True,
        gravity_scale: float = 1,
        is_kinematic: bool = False,
        constraints: Constraints = Constraints.NONE,
        interpolation: Interpolation = Interpolation.NONE,
        collision_detection: CollisionDetection = CollisionDetection.CONTINUOUS,
    ) -> B:
        """Adds a body; without a shape, a particle that collides with nothing.

        It weighs 1 kg unless `mass` or `density` is given. `angular_drag` is 0.05, or 0 in a
        textbook world. Every keyword is also a property of the body.
        """
        # Scenes are made of thousands of these calls, so the usual case calls as little as it can.
        if type(material) is not PhysicsMaterial:
            material = checked_material(material)
        if name is not None:
            checked_name(name)
        if type(layer) is not int:
            layer = self._layer_names.index(layer)
        geometry = None if shape is None else self._geometry_of(shape, not is_kinematic, name)
        if angular_drag is None:
            angular_drag = self._default_angular_drag
        # fmt: off
        settings = (
            position, rotation, velocity, angular_velocity, mass, density, is_trigger, layer,
            drag, angular_drag, drag_coefficient, drag_area, use_gravity, gravity_scale,
            is_kinematic, constraints, interpolation, collision_detection,
        )
        # fmt: on
        turns = self._turns
        try:  # As `exclusive` does.
            if not turns.lock.acquire(False):
                turns.wait()
            body, key, collider, collider_key = _core.add_body(
                self, self._body_type, self._collider_type, geometry, material._surface, settings
            )
            body._world, body._name, body._colliders, body._joints = self, name, (), ()
            body._material, body._layer, body._is_trigger = material, layer, is_trigger
            body._handlers = body._character = body._vehicle = body._game_object = None
            body.user_data = None
            self._bodies[key] = body
            if collider is not None:
                collider._adopt(self, body, shape, material, None)
                self._colliders[collider_key], body._colliders = collider, (collider,)
        finally:
            try:  # noqa: SIM105
                turns.lock.release()
            except RuntimeError:
                pass
        return body  # type: ignore[no-any-return]

    def add_rigidbodies(
        self, shape: AnyShape | Iterable[AnyShape] | None, positions: ArrayLike, **keywords: Any
    ) -> BodyGroup[B]:
        """Adds a body at each position: all of them, or none if a value is bad.

        The shape and each keyword of `add_rigidbody` is one value for all, or one for each.
        """
        places = arrays.table(positions, "positions", self._dimensions).tolist()
        shared: dict[str, Any] = {}
        each: dict[str, list[Any]] = {"position": places}
        for keyword, value in {"shape": shape, **keywords}.items():
            if keyword in _VECTOR_KEYWORDS and value is not None:
                size = (len(places), *row_shape(self._dimensions, _VECTOR_KEYWORDS[keyword]))
                each[keyword] = arrays.rows(value, keyword, size).tolist()
            elif isinstance(value, str | Constraints) or not np.iterable(value):
                shared[keyword] = value
            else:
                each[keyword] = value.tolist() if isinstance(value, np.ndarray) else list(value)
                if len(each[keyword]) != len(places):
                    raise ValueError(
                        f"{keyword} must be one value or {len(places)}, got {len(each[keyword])}"
                    )
        bodies: list[B] = []
        try:
            for row in zip(*each.values(), strict=True):
                bodies.append(self.add_rigidbody(**shared, **dict(zip(each, row, strict=True))))
        except BaseException as error:
            error.add_note(f"While adding body {len(bodies)} of {len(places)}; none was added.")
            for body in reversed(bodies):
                self.remove(body)
            raise
        return BodyGroup(self, bodies)  # type: ignore[arg-type]

    @exclusive
    def add_joint(self, joint: J) -> J:
        """Makes a joint act, and returns it."""
        self._own(joint, "joint", (Joint,))._require_alive()
        if joint._native is not None:
            raise ValueError(f"joint is already in the world: {joint!r}")
        joint._native = joint._create()
        self._joints[joint.id] = joint
        for body in filter(None, (joint.a, joint.b)):
            body._joints += (joint,)
            body._edited()
        return joint

    def _remove_joint(self, joint: AnyJoint) -> None:
        joint._require_alive()
        for gear in joint._gears:
            if not gear.is_removed:
                self._remove_joint(gear)
        joint._added().remove()
        del self._joints[joint.id]
        self._ledger.note_removed(joint)
        for body in filter(None, (joint.a, joint.b)):
            body._joints = tuple(other for other in body._joints if other is not joint)
            body._edited()

    def group(self, bodies: Iterable[B]) -> BodyGroup[B]:
        """These bodies, as arrays."""
        members = [self._own(body, "bodies", (BodyBase,)) for body in bodies]
        for body in members:
            body._require_alive()
        return BodyGroup(self, members)  # type: ignore[arg-type]

    @exclusive
    def remove(self, thing: object) -> None:
        """Removes a collider, a joint, a body with both, a character, or the rest of a group.

        A vehicle takes with it the bodies that its preset made; a body that it was given stays.
        """
        body = getattr(thing, "body", None)
        if isinstance(body, BodyBase) and body._vehicle is thing:
            self._own(body, "what is removed")._vehicle._remove()
            return
        if isinstance(body, BodyBase) and body._character is thing:
            thing = body
        if isinstance(thing, BodyGroup):
            for member in [self._own(body, "the group") for body in thing]:
                if not member.is_removed:
                    self.remove(member)
            return
        native = self._own(thing, "what is removed", (BodyBase, ColliderBase, Joint))
        if isinstance(thing, Joint):
            self._remove_joint(thing)
            return
        if isinstance(thing, BodyBase) and thing._game_object is not None:
            thing._game_object._body_leaving(thing)
        while isinstance(thing, BodyBase) and thing._joints:
            self._remove_joint(thing._joints[-1])
        native._remove()
        if isinstance(thing, BodyBase):
            del self._bodies[thing.id]
            self._ledger.note_removed(thing)
            self._forget_ignored(thing)
            for collider in thing._colliders:
                self._forget(collider)
        elif isinstance(thing, ColliderBase):
            self._forget(thing)
            if thing._body is not None:
                thing._body._colliders = tuple(c for c in thing._body._colliders if c is not thing)
                thing._body._edited()

    def _forget(self, collider: AnyCollider) -> None:
        self._just_removed[collider.id] = collider
        del self._colliders[collider.id]
        self._ledger.note_removed(collider)
        self._forget_ignored(collider)

    def _forget_ignored(self, thing: object) -> None:
        for other in self._ignored.pop(thing, ()):
            del self._ignored[other][thing]

    @exclusive
    def ignore_collision(self, a: B | C | HasBody, b: B | C | HasBody, ignore: bool = True) -> None:
        """Lets two bodies or colliders pass through each other, with no events; or undoes that.

        A character or a vehicle stands for its body.
        """
        first, second = self._own_part(a, "a"), self._own_part(b, "b")
        if first is second:
            raise ValueError(f"a and b are the same: {a!r}")
        self._ignore_pair(first, second, _core.check_flag(ignore, "ignore"))
        for one, other in ((first, second), (second, first)):
            partners = self._ignored.setdefault(one, {})
            partners.setdefault(other) if ignore else partners.pop(other, None)

    def ignore_layer_collision(self, a: Layer, b: Layer, ignore: bool = True) -> None:
        """Lets all of two layers pass through each other, with no events; or undoes that."""
        index = self._layer_names.index
        self._ignore_layers(index(a), index(b), _core.check_flag(ignore, "ignore"))

    def get_ignore_layer_collision(self, a: Layer, b: Layer) -> bool:
        """Whether the two layers pass through each other."""
        return self._are_layers_ignored(self._layer_names.index(a), self._layer_names.index(b))
