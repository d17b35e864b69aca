"""Colliders: shapes placed in a world or on a body."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, Generic, NamedTuple, TypeAlias

from numpy.typing import ArrayLike

from tumble import _core
from tumble._core import A, B, C, R, V
from tumble.errors import RemovedError
from tumble.physics import events, pickling
from tumble.physics.effectors import Effector, check_effector
from tumble.physics.layers import Layer
from tumble.physics.ledger import Fields
from tumble.physics.material import PhysicsMaterial, checked_material
from tumble.physics.shapes import AnyShape

if TYPE_CHECKING:
    from tumble.physics.body import AnyBody
    from tumble.physics.world import AnyWorld


class Bounds(NamedTuple, Generic[V]):
    """A box along the world's axes."""

    min: V
    max: V

    @property
    def center(self) -> V:
        return self.min + self.extents  # type: ignore[operator, no-any-return]

    @property
    def size(self) -> V:
        return self.max - self.min  # type: ignore[operator, no-any-return]

    @property
    def extents(self) -> V:
        """Half the size."""
        return self.size / 2  # type: ignore[operator, return-value]


def checked_name(name: str | None) -> str | None:
    if name is not None and not isinstance(name, str):
        raise TypeError(f"name must be a str, got {name!r}")
    return name


class ColliderBase(_core.Collider[V, R, A, B, C]):
    """What colliders of both dimensions share."""

    __slots__ = (
        *("_body", "_effector", "_handlers", "_material", "_name", "_shape", "_world"),
        *("__weakref__", "_game_object", "user_data"),
    )
    _world: AnyWorld
    _body: AnyBody | None
    _shape: AnyShape
    _material: PhysicsMaterial
    _effector: Effector | None
    _name: str | None
    _handlers: events.Handlers | None
    _game_object: Any
    user_data: Any
    _kept = Fields(
        "_body", "_shape", "_material", "_effector", "_name", "_game_object", fixed=("_world",)
    )

    def _edited(self) -> None:
        """Call after a change to any of `_kept`."""
        self._world._ledger.note(self.id)

    def _adopt(
        self,
        world: AnyWorld,
        body: AnyBody | None,
        shape: AnyShape,
        material: PhysicsMaterial,
        name: str | None,
    ) -> None:
        self._world, self._body, self._shape = world, body, shape
        self._material, self._name = material, name
        self._effector = self._handlers = self._game_object = self.user_data = None

    def _move_to(
        self, body: AnyBody | None, position: ArrayLike | None, rotation: ArrayLike | None
    ) -> None:
        """Hands it to another body, or makes it static. What it touched gets an Exit."""
        self._world._geometry_of(self._shape, bool(body and not body.is_kinematic), self.name)
        self._attach(body, position, rotation)
        if self._body is not None:
            self._body._colliders = tuple(c for c in self._body._colliders if c is not self)
            self._body._edited()
        if body is not None:
            body._colliders += (self,)
            body._edited()
        self._body = body
        self._edited()
        self._handlers_changed()

    def _require_alive(self) -> None:
        if self.is_removed:
            raise RemovedError("this collider was removed from its world")

    @property
    def name(self) -> str:
        """Its body's name, until it is given one."""
        if self._name is not None:
            return self._name
        return self._body.name if self._body else f"{type(self._shape).__name__} {self.id}"

    @name.setter
    def name(self, name: str | None) -> None:
        self._name = checked_name(name)
        self._edited()

    @property
    def rigidbody(self) -> B | None:
        """None if it is static. A removed collider still tells whose it was."""
        return self._body  # type: ignore[return-value]

    @property
    def game_object(self) -> Any:
        """The GameObject that owns it, or else its body; None outside a scene."""
        return self._game_object or (self._body and self._body._game_object)

    @property
    def shape(self) -> Any:
        self._require_alive()
        return self._shape

    @shape.setter
    def shape(self, shape: AnyShape) -> None:
        is_dynamic = self._body is not None and not self._body.is_kinematic
        geometry = self._world._geometry_of(shape, is_dynamic, self.name)
        hero: Any = self._body and self._body._character
        is_heros = hero and hero._collider is self and not hero.is_removed
        if is_heros and not isinstance(shape, hero._capsule_type):
            raise ValueError(f"shape must be a capsule, as {self.name!r} is a character: {shape!r}")
        self._set_shape(geometry)
        self._shape = shape
        self._edited()

    @property
    def material(self) -> PhysicsMaterial:
        self._require_alive()
        return self._material

    @material.setter
    def material(self, material: PhysicsMaterial | None) -> None:
        material = checked_material(material)
        self._set_material(material._surface)
        self._material = material
        self._edited()

    @property
    def layer(self) -> int:
        """0 to 31. It can be set by name."""
        return self._layer

    @layer.setter
    def layer(self, layer: Layer) -> None:
        self._layer = self._world.layer_names.index(layer)

    @property
    def effector(self) -> Effector | None:
        """What it does, as a trigger, to the dynamic bodies in it."""
        self._require_alive()
        return self._effector

    @effector.setter
    def effector(self, effector: Effector | None) -> None:
        check_effector(effector, self._world._dimensions, self.is_trigger)
        self._set_effector(**effector._native() if effector else {"kind": -1})
        self._effector = effector
        self._edited()

    @property
    def bounds(self) -> Bounds[V]:
        """The smallest box around it, in the world."""
        return Bounds(*self._bounds)

    on_collision_enter = events.COLLISION_ENTER
    on_collision_stay = events.COLLISION_STAY
    on_collision_exit = events.COLLISION_EXIT
    on_trigger_enter = events.TRIGGER_ENTER
    on_trigger_stay = events.TRIGGER_STAY
    on_trigger_exit = events.TRIGGER_EXIT

    def off(self, handler: events.Handler) -> None:
        """Stops calling a handler."""
        events.remove_handler(self, handler)

    def _handlers_changed(self) -> None:
        if not self.is_removed:
            of_body = self._body._handlers if self._body else None
            self._listen(events.listening_bits(self._handlers) | events.listening_bits(of_body))
            if self._handlers is not None or of_body is not None:
                self._edited()  # Callbacks outlast a restore, which then has to come here again.

    __reduce__ = pickling.reduce

    def __repr__(self) -> str:
        state = ", removed" if self.is_removed else ""
        return f"<{type(self).__name__} {self.name!r}: {self._shape!r}{state}>"


AnyCollider: TypeAlias = ColliderBase[Any, Any, Any, Any, Any]
