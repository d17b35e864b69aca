"""The part of a world that knows its Python objects, and checks what is handed to it."""

from __future__ import annotations

from collections.abc import Hashable, Mapping, Sequence
from typing import Any, ClassVar

from tumble import _core
from tumble._core import A, B, C, R, V
from tumble.physics.advice import advise
from tumble.physics.body import AnyBody, BodyBase
from tumble.physics.collider import AnyCollider, ColliderBase
from tumble.physics.events import Mailbox
from tumble.physics.joints.base import AnyJoint
from tumble.physics.layers import Layer, LayerNames
from tumble.physics.ledger import Ledger
from tumble.physics.observers import Observers
from tumble.physics.shapes import AnyShape
from tumble.physics.turns import Turns


class Registry(_core.World[V, R, A, B, C]):
    _dimensions: ClassVar[int]

    def __init__(self) -> None:
        super().__init__(self._dimensions)
        self._bodies: dict[int, AnyBody] = {}
        self._colliders: dict[int, AnyCollider] = {}
        self._joints: dict[int, AnyJoint] = {}
        # Events still name a removed collider during the step after its removal.
        self._just_removed: dict[int, AnyCollider] = {}
        self._removed_before: dict[int, AnyCollider] = {}
        self._layer_names = LayerNames({0: "Default"})
        # Who ignores whom, both ways round. The core keeps these too, but cannot list them.
        self._ignored: dict[Any, dict[Any, None]] = {}
        # The mode of each ragdoll that is not limp, and its handover; by the id of its root.
        self._ragdolls: dict[int, Any] = {}
        self._ledger = Ledger()
        self._mailbox = Mailbox()
        self._turns = Turns()
        self._advised: set[Hashable] = set()
        self._original: object = self  # Differs in a frozen copy.

    @property
    def rigidbodies(self) -> tuple[B, ...]:
        """Oldest first."""
        return tuple(self._bodies.values())  # type: ignore[arg-type]

    @property
    def colliders(self) -> tuple[C, ...]:
        """Static ones and those on bodies, oldest first."""
        return tuple(self._colliders.values())  # type: ignore[arg-type]

    @property
    def joints(self) -> tuple[AnyJoint, ...]:
        """Oldest first."""
        return tuple(self._joints.values())

    @property
    def layer_names(self) -> LayerNames:
        """A mapping from layer number to name. A list or a dict can be assigned to it."""
        return self._layer_names

    @layer_names.setter
    def layer_names(self, names: Mapping[int, str] | Sequence[str]) -> None:
        self._layer_names._names = LayerNames(names)._names  # A scene's worlds share one.

    def layer_mask(self, *layers: Layer) -> int:
        """The mask that lets a query see these layers."""
        return sum({1 << self._layer_names.index(layer) for layer in layers})

    @property
    def _observers(self) -> Observers:
        return self._turns.observers

    def _collider(self, key: int) -> AnyCollider:
        return self._colliders.get(key) or self._just_removed.get(key) or self._removed_before[key]

    def _advise(self, cause: Hashable, message: str) -> None:
        if cause not in self._advised:
            advise(message)
            self._advised.add(cause)

    def _geometry_of(
        self, shape: AnyShape, is_dynamic: bool = False, owner: str | None = None
    ) -> _core.Geometry:
        if not isinstance(shape, AnyShape) or shape._dimensions != self._dimensions:
            example = "Sphere(0.5)" if self._dimensions == 3 else "Circle(0.5)"
            raise TypeError(
                f"shape must be a {self._dimensions}D shape such as {example}, got {shape!r}"
            )
        if is_dynamic and shape._is_hollow:
            self._advise(
                ("hollow", hash(shape)),
                f"{owner or 'A body'} is dynamic, so its {type(shape).__name__} collides as its "
                "convex hull. Make the body kinematic, or build it from convex colliders.",
            )
        return shape._geometry

    def _own_part(self, thing: Any, name: str) -> Any:
        """As `_own`, but a character, a vehicle or the like stands for its body."""
        is_part = isinstance(thing, BodyBase | ColliderBase)
        body = None if is_part else getattr(thing, "body", None)
        return self._own(body if isinstance(body, BodyBase) else thing, name)

    def _own(
        self, thing: Any, name: str, kinds: tuple[type, ...] = (BodyBase, ColliderBase)
    ) -> Any:
        """Checks that `thing` is one of this world's; it may have been removed."""
        if not isinstance(thing, kinds):
            wanted = " or ".join(k.__name__.removesuffix("Base").lower() for k in kinds)
            raise TypeError(f"{name} must be a {wanted}, got {thing!r}")
        if getattr(thing, "_world", None) is not self._original:
            raise ValueError(f"{name} belongs to another world: {thing!r}")
        return thing
