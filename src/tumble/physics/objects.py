"""What the Python objects of a world have in common.

The core owns the state. An object here is a handle to one of its records, with the user's
`user_data` and callbacks, which a restore leaves unchanged.
"""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, ClassVar

from tumble import _core

if TYPE_CHECKING:
    from tumble.physics.soft.body import SoftBody

# Version 1 pickles of removed objects list these, which the core now works out. They also call
# a vehicle's members `_wheels`.
_DERIVED = {"_colliders", "_joints", "_character", "_vehicle", "_gears"}
_DERIVED |= {"_couplings", "_front_axle", "_animal", "_made"}


def is_world_object(thing: object) -> bool:
    """Whether it is a body, a collider, a joint, a character, a vehicle or a soft body.

    Each of their classes has `_table`, the attribute of the world that lists its kind by id;
    `_definition`, what the core holds of it as the user gave it; and `_links`, the names of its
    attributes that refer to other such objects, and that do not change once it is made.
    """
    return hasattr(type(thing), "_table")


def as_soft_body(thing: Any) -> SoftBody | None:
    """The thing if it is a soft body, which stands as its own collider in hits and events."""
    return thing if getattr(thing, "_table", None) == "_soft_bodies" else None


def native_of(thing: Any) -> Any:
    """Its handle. None for a joint that was never added."""
    return thing._native if isinstance(thing, Wrapper) else thing


def remember_definition(thing: Any) -> None:
    """Call before it is removed, so that it still tells its name afterwards."""
    for name in thing._definition[:1]:
        getattr(thing, name)  # The handle remembers the definition that it last read.
    thing._world._removed[thing.id] = thing


def set_state(thing: Any, state: tuple[None, dict[str, Any]]) -> None:
    for name, value in state[1].items():
        if name not in _DERIVED:
            setattr(thing, "_members" if name == "_wheels" else name, value)


class Wrapper:
    """A joint, a kit or a soft body. A body or a collider is its own handle instead."""

    _native_type: ClassVar[Any]
    _table: ClassVar[str]
    _definition: ClassVar[tuple[str, ...]] = ()
    _links: ClassVar[tuple[str, ...]]
    _members: tuple[Any, ...] = ()  # Its parts that have no id, as a vehicle's wheels are.
    _native: Any
    _world: Any

    def _set_members(self, members: tuple[Any, ...]) -> None:
        """Makes these its members."""

    def _handlers_changed(self) -> None:
        """Tells the core which events its callbacks wait for."""

    def _before_removal(self) -> None:
        remember_definition(self)

    __setstate__ = set_state


def engine_class(kind: type) -> type:
    """The class of ours that a user's subclass is built on."""
    return next(base for base in kind.__mro__ if base.__module__.startswith("tumble."))


def handle_for(world: Any, kind: Any, slot: int, key: int, like: Any = None) -> tuple[Any, bool]:
    """The world's object for this slot and id, and whether it is new and has yet to be filled.

    A new one remembers the definition of the handle `like`.
    """
    thing = world._find(key)
    is_alike = thing is not None and engine_class(type(thing)) is engine_class(kind)
    if is_alike and _core.slot_of(native_of(thing)) == slot:
        return thing, False
    if not issubclass(kind, Wrapper):
        thing = _core.handle(kind, world, slot, key, like)
        thing._adopt(world)
    else:
        thing = object.__new__(kind)
        thing._world, thing._native = world, _core.handle(kind._native_type, world, slot, key, like)
    return thing, True
