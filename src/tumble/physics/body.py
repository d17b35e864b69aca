"""Rigid bodies. Motion, mass and forces are native; this adds colliders, names and callbacks."""

from __future__ import annotations

from math import inf
from typing import TYPE_CHECKING, Any, TypeAlias

from numpy.typing import ArrayLike

from tumble import _core
from tumble._core import A, B, C, R, V
from tumble.physics import events, objects, pickling, touching
from tumble.physics.collider import checked_name
from tumble.physics.hits import Hit
from tumble.physics.layers import Layer
from tumble.physics.material import PhysicsMaterial, checked_material
from tumble.physics.shapes import AnyShape

if TYPE_CHECKING:
    from tumble.physics.joints.base import AnyJoint
    from tumble.physics.world import AnyWorld


class BodyBase(_core.Body[V, R, A, B, C]):
    """What bodies of both dimensions share."""

    __slots__ = ("__weakref__", "_game_object", "_handlers", "_world", "user_data")
    _table = "_bodies"
    # The last three are what a new collider gets unless told otherwise.
    _definition = "_name", "_material", "_layer", "_is_trigger"
    _links = ()
    _world: AnyWorld
    _handlers: events.Handlers | None
    _game_object: Any
    user_data: Any

    def _adopt(self, world: AnyWorld) -> None:
        self._world = world
        self._handlers = self._game_object = self.user_data = None

    @property
    def _character(self) -> Any:
        """The controller that moves it, or None."""
        return self._world._kits.get(_core.Character.id_on(self)) if self._world._kits else None

    @property
    def _vehicle(self) -> Any:
        """The one whose wheels it has, or None."""
        return self._world._kits.get(_core.Vehicle.id_on(self)) if self._world._kits else None

    @property
    def _first_collider(self) -> Any:
        return next(iter(self._world._objects(lambda: self._collider_ids(1))), None)

    @property
    def name(self) -> str:
        return f"Body {self.id}" if self._name is None else self._name

    @name.setter
    def name(self, name: str | None) -> None:
        self._name = checked_name(name)

    @property
    def game_object(self) -> Any:
        """The GameObject that owns it, or None."""
        return self._game_object

    @property
    def colliders(self) -> tuple[C, ...]:
        return self._world._objects(self._collider_ids)

    @property
    def joints(self) -> tuple[AnyJoint, ...]:
        return self._world._objects(self._joint_ids)

    def add_collider(
        self,
        shape: AnyShape,
        *,
        position: ArrayLike | None = None,
        rotation: ArrayLike | None = None,
        material: PhysicsMaterial | None = None,
        is_trigger: bool | None = None,
        layer: Layer | None = None,
        name: str | None = None,
        **surface: Any,
    ) -> C:
        """Adds a part, placed in the body's frame. A mass stays as it is; a density adds to it.

        `material`, `is_trigger` and `layer` default to the body's. `surface` takes the further
        keywords of `world.add_collider`.
        """
        return self._world._add_part(  # type: ignore[no-any-return]
            self,
            shape,
            position,
            rotation,
            self._material if material is None else material,
            self._is_trigger if is_trigger is None else is_trigger,
            self._layer if layer is None else layer,
            name,
            surface,
        )

    @property
    def is_kinematic(self) -> bool:
        """A kinematic body goes where it is told, and nothing pushes it."""
        return self._is_kinematic

    @is_kinematic.setter
    def is_kinematic(self, value: bool) -> None:
        if not _core.check_flag(value, "is_kinematic"):
            if self._character:
                raise ValueError(f"is_kinematic must stay True: {self.name!r} is a character")
            for collider in self._world._objects(self._collider_ids):
                self._world._geometry_of(collider._shape, True, self.name)
        self._is_kinematic = value
        if self._game_object is not None:
            self._game_object._kinematic_changed()

    @property
    def shape(self) -> Any:
        """Its first collider's shape; None for a particle."""
        first = self._first_collider
        return None if first is None else first.shape

    @shape.setter
    def shape(self, shape: AnyShape) -> None:
        if first := self._first_collider:
            first.shape = shape
        else:
            self.add_collider(shape)

    @property
    def material(self) -> PhysicsMaterial:
        """Setting it sets every collider's."""
        first = self._first_collider
        return self._material if first is None else first.material  # type: ignore[no-any-return]

    @material.setter
    def material(self, material: PhysicsMaterial | None) -> None:
        self._set_on_all("material", checked_material(material))

    @property
    def layer(self) -> int:
        """Setting it, by number or by name, sets every collider's."""
        first = self._first_collider
        return self._layer if first is None else first.layer  # type: ignore[no-any-return]

    @layer.setter
    def layer(self, layer: Layer) -> None:
        self._set_on_all("layer", self._world.layer_names.index(layer))

    @property
    def is_trigger(self) -> bool:
        """Setting it sets every collider's."""
        first = self._first_collider
        return self._is_trigger if first is None else first.is_trigger  # type: ignore[no-any-return]

    @is_trigger.setter
    def is_trigger(self, value: bool) -> None:
        self._set_on_all("is_trigger", _core.check_flag(value, "is_trigger"))

    def _set_on_all(self, name: str, value: object) -> None:
        self._require_alive()
        setattr(self, f"_{name}", value)
        for collider in self.colliders:
            setattr(collider, name, value)

    def sweep_test(self, direction: ArrayLike, max_distance: float = inf) -> Hit[V, B, C] | None:
        """The first collider that it would meet if it moved that way."""
        return next(iter(self.sweep_test_all(direction, max_distance)), None)

    def sweep_test_all(self, direction: ArrayLike, max_distance: float = inf) -> list[Hit[V, B, C]]:
        """Each collider that it would meet if it moved that way, nearest first."""
        return touching.sweep(self, direction, max_distance)

    def get_contacts(self) -> list[events.Collision[V, B, C]]:
        """Its collisions as the last step left them, also while it sleeps."""
        return touching.collisions(self)

    def is_touching(self, other: object) -> bool:
        """Whether the last step left it touching or overlapping a body or a collider."""
        return touching.is_touching(self, other)

    on_collision_enter = events.COLLISION_ENTER
    on_collision_stay = events.COLLISION_STAY
    on_collision_exit = events.COLLISION_EXIT
    on_trigger_enter = events.TRIGGER_ENTER
    on_trigger_stay = events.TRIGGER_STAY
    on_trigger_exit = events.TRIGGER_EXIT
    on_pre_solve = events.PRE_SOLVE

    def off(self, handler: events.Handler) -> None:
        """Stops calling a handler."""
        events.remove_handler(self, handler)

    def _handlers_changed(self) -> None:
        if not self.is_removed:
            self._listen(events.listening_bits(self._handlers))

    def _before_removal(self) -> None:
        objects.remember_definition(self)

    __reduce__ = pickling.reduce
    __deepcopy__ = pickling.deep_copy
    __setstate__ = objects.set_state

    def __repr__(self) -> str:
        state = "removed" if self.is_removed else f"at {self.position:.4g}"
        return f"<{type(self).__name__} {self.name!r} {state}>"


AnyBody: TypeAlias = BodyBase[Any, Any, Any, Any, Any]
