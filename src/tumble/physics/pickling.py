"""How `pickle` and `copy.deepcopy` treat the things in a world.

The world goes whole, and a thing in it as a reference to its twin there. Pickles name this module's
public functions, so these keep their names and arguments for good.
"""

from __future__ import annotations

from types import FunctionType
from typing import Any

from tumble import _core
from tumble.physics.advice import advise

_PARTS = _core.Body, _core.Collider


def open_world(kind: type, data: bytes) -> Any:
    from tumble.physics.snapshot import Snapshot  # It imports this module.

    return Snapshot.from_bytes(data)._world_of_class(kind)


def open_snapshot(data: bytes) -> Any:
    from tumble.physics.snapshot import Snapshot

    return Snapshot.from_bytes(data)


def find(world: Any, key: int) -> Any:
    """What has or had this id; None if nothing holds it any more."""
    for things in (world._bodies, world._colliders, world._joints, world._ledger.kits):
        if key in things:
            return things[key]
    return world._ledger.removed.get(key)


def find_wheel(vehicle: Any, index: int) -> Any:
    return vehicle._wheels[index]


def removed(world: Any, kind: type, slot: int, key: int) -> Any:
    thing, is_new = blank(world, kind, slot, key)
    if is_new:
        world._ledger.removed[key] = thing
    return thing


def loose(kind: type) -> Any:
    return object.__new__(kind)


def native_of(thing: Any) -> Any:
    """None for a wheel, and for a joint that was never added."""
    return thing if isinstance(thing, _PARTS) else getattr(thing, "_native", None)


def blank(world: Any, kind: Any, slot: int, key: int) -> tuple[Any, bool]:
    """The world's object for this slot and id, and whether it is new and has yet to be filled."""
    thing = find(world, key)
    if thing is not None and thing._kept is kind._kept and _core.slot_of(native_of(thing)) == slot:
        return thing, False
    if issubclass(kind, _PARTS):
        own = world._body_type if issubclass(kind, _core.Body) else world._collider_type
        thing = _core.handle(own, world, slot, key)
        thing._world = world
        thing._handlers = thing._game_object = thing.user_data = None
        return thing, True
    thing = object.__new__(kind)
    thing._native = _core.handle(kind._native_type, world, slot, key)
    if kind._native_type is not _core.Joint:
        world._ledger.kits[key] = thing
    return thing, True


def reduce(thing: Any) -> tuple[Any, ...]:
    """The `__reduce__` of all that a world can hold."""
    native, vehicle = native_of(thing), vars_of(thing).get("_vehicle")
    if native is not None and not native.is_removed:
        return find, (thing._world, native.id)
    if native is None and vehicle is not None and not vehicle.is_removed:
        return find_wheel, (vehicle, thing._index)
    names = {*thing._kept.names, *thing._kept.fixed} - {"_native", "_game_object"}
    values = {name: getattr(thing, name) for name in sorted(names) if hasattr(thing, name)}
    if native is None:
        return loose, (type(thing),), (None, vars(thing) | values)
    if not isinstance(thing, _PARTS):
        values |= dict.fromkeys(vars(thing).keys() & {"user_data", "_handlers"})
    kind = type(thing)
    if isinstance(thing, _PARTS):  # A scene's subclasses have no name to be found by.
        plain = type(values["_world"])
        kind = plain._body_type if isinstance(thing, _core.Body) else plain._collider_type
    place = thing._world, kind, _core.slot_of(native), native.id
    return removed, place, (None, values | belongings(thing, True))


def vars_of(thing: Any) -> dict[str, Any]:
    return {} if isinstance(thing, _PARTS) else vars(thing)


def belongings(thing: Any, is_for_pickle: bool) -> dict[str, Any]:
    """What the user has hung on it: `user_data`, callbacks, and the attributes of a subclass."""
    engines = {*thing._kept.names, *thing._kept.fixed, "_handlers", "user_data"}
    found = {name: value for name, value in vars_of(thing).items() if name not in engines}
    if thing.user_data is not None:
        found["user_data"] = thing.user_data
    if not isinstance(thing, _PARTS) and not type(thing).__module__.startswith("tumble."):
        found["__class__"] = type(thing)
    handlers = {
        number: tuple(handler for handler in some if _goes_along(handler, thing, is_for_pickle))
        for number, some in (getattr(thing, "_handlers", None) or {}).items()
    }
    if any(handlers.values()):
        found["_handlers"] = {number: some for number, some in handlers.items() if some}
    return found


def _goes_along(handler: Any, thing: Any, is_for_pickle: bool) -> bool:
    keeper = thing._world._keeper
    if keeper is not None and keeper.is_relay(handler):
        return False
    if is_for_pickle and isinstance(handler, FunctionType) and "<" in handler.__qualname__:
        advise(
            f"The callback {handler.__qualname__} of {thing.name!r} is left out of the pickle, "
            "which can only hold methods and a module's own functions."
        )
        return False
    return True
