"""How `pickle` and `copy.deepcopy` treat the things in a world.

The world goes whole, and a thing in it as a reference to its counterpart there. Pickles name
this module's public functions, so these keep their names and arguments for good.
"""

import copy
from types import FunctionType
from typing import Any

from tumble import _core
from tumble.physics.objects import engine_class, handle_for, native_of
from tumble.physics.snapshot import Snapshot
from tumble.physics.warning import warn

_INTERNAL = (
    "_world",
    "_native",
    "_handlers",
    "user_data",
    "_members",
    "_vehicle",
    "_index",
    "_given",
    "_game_object",
)


def open_snapshot(data: bytes) -> Any:
    return Snapshot.from_bytes(data)


def open_world(kind: type, data: bytes) -> Any:
    return Snapshot.from_bytes(data)._world_of_class(kind)


def find(world: Any, key: int) -> Any:
    return world._find(key)


def find_wheel(vehicle: Any, index: int) -> Any:
    return vehicle._members[index]


def removed(world: Any, kind: type, slot: int, key: int) -> Any:
    thing, is_new = handle_for(world, kind, slot, key)
    if is_new:
        world._removed[key] = thing
    return thing


def loose(kind: type) -> Any:
    return object.__new__(kind)


def reduce(thing: Any, is_for_pickle: bool = True) -> tuple[Any, ...]:
    """The `__reduce__` of every object of a world."""
    handle = native_of(thing)
    if handle is None:
        return loose, (type(thing),), (None, vars(thing))
    if not handle.is_removed:
        return find, (thing._world, handle.id)
    values = {name: getattr(thing, name) for name in (*thing._links, *thing._definition)}
    if members := getattr(thing, "_members", ()):
        values["_members"] = members
    place = thing._world, type(thing), _core.slot_of(handle), handle.id
    return removed, place, (None, {"user_data": None} | values | user_state(thing, is_for_pickle))


def deep_copy(thing: Any, memo: dict[int, Any]) -> Any:
    """Their `__deepcopy__`. Unlike a pickle, it keeps a removed object's lambdas."""
    function, arguments, *states = reduce(thing, is_for_pickle=False)
    other = memo[id(thing)] = function(*copy.deepcopy(arguments, memo))
    for state in states:
        other.__setstate__(copy.deepcopy(state, memo))
    return other


def user_state(thing: Any, is_for_pickle: bool) -> dict[str, Any]:
    """What the user has added to it: `user_data`, callbacks, and the attributes of a subclass."""
    ours = {*getattr(thing, "_links", ()), *_INTERNAL}
    found = {k: value for k, value in getattr(thing, "__dict__", {}).items() if k not in ours}
    if thing.user_data is not None:
        found["user_data"] = thing.user_data
    if type(thing) is not engine_class(type(thing)):
        found["__class__"] = type(thing)
    handlers = {
        number: tuple(handler for handler in some if _is_copied(handler, thing, is_for_pickle))
        for number, some in (getattr(thing, "_handlers", None) or {}).items()
    }
    if any(handlers.values()):
        found["_handlers"] = {number: some for number, some in handlers.items() if some}
    return found


def _is_copied(handler: Any, thing: Any, is_for_pickle: bool) -> bool:
    scene_state = thing._world._scene_state
    if scene_state is not None and scene_state.is_dispatcher(handler):
        return False
    if is_for_pickle and isinstance(handler, FunctionType) and "<" in handler.__qualname__:
        warn(
            f"The callback {handler.__qualname__} of {thing.name!r} is left out of the pickle, "
            "which can only hold methods and a module's own functions."
        )
        return False
    return True
