"""Copies a world's state whole, for snapshots, restores and copies.

The core copies its records. Here are only the tables of the Python objects that stand for them, so
that a restore brings back the same objects.
"""

from __future__ import annotations

import weakref
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any, NamedTuple

from tumble import _core
from tumble.physics.objects import handle_for, is_world_object, native_of

if TYPE_CHECKING:
    from tumble.physics.world import AnyWorld

LIVING = "_bodies", "_colliders", "_joints", "_kits", "_soft_bodies"
_DEPARTED = "_just_removed", "_removed_before", "_soft_just_removed", "_soft_removed_before"


class Origin(NamedTuple):
    """The id of a snapshot's world, and the snapshot's sequence number in it."""

    world: str
    number: int
    # The worlds that it was copied from, each with the number of the snapshot that made the copy.
    ancestors: Mapping[str, int]


@dataclass(frozen=True, slots=True, weakref_slot=True)
class WorldState:
    world: AnyWorld
    origin: Origin
    native: _core.SavedState
    objects: dict[str, dict[int, Any]]  # By the name of the world's table, and then by id.
    members: dict[int, tuple[Any, ...]]  # By the id of their kit.
    layer_names: dict[int, str]
    ragdolls: dict[int, Any]

    def __post_init__(self) -> None:
        _live_states[id(self)] = self


_live_states: weakref.WeakValueDictionary[int, WorldState] = weakref.WeakValueDictionary()


def revivable(world: AnyWorld) -> list[Any]:
    """The removed objects that a snapshot which still exists could bring back to the world."""
    if not world._removed:
        return []
    states = (reference() for reference in _live_states.valuerefs())
    tables = {
        id(state.objects[name]): state.objects[name]
        for state in states
        if state is not None and world._accepts(state)
        for name in LIVING
    }
    return [
        thing
        for key, thing in list(world._removed.items())
        if world._living(key) is None and any(key in table for table in tables.values())
    ]


def _shared_tables(world: AnyWorld) -> dict[str, dict[int, Any]]:
    """The tables that have not changed since the last capture or restore, and so can be shared.

    New ids go to a table's end, so it is unchanged if its length and its last id are.
    """

    def summary(table: dict[int, Any]) -> tuple[int, int]:
        return len(table), next(reversed(table), 0)

    last = world._last_state() if world._last_state else None
    if last is None:
        return {}
    tables = last.objects
    return {
        name: tables[name]
        for name in LIVING
        if summary(tables[name]) == summary(getattr(world, name))
    }


def capture(world: AnyWorld) -> WorldState:
    name, number, ancestors = world._origin
    world._origin = Origin(name, number + 1, ancestors)
    native = _core.SavedState(world, world._spare_states)
    world._lineages.add(f"{native.lineage:x}")
    shared = _shared_tables(world)
    state = WorldState(
        world,
        world._origin,
        native,
        {name: shared.get(name) or getattr(world, name).copy() for name in (*LIVING, *_DEPARTED)},
        {key: kit._members for key, kit in world._kits.items()},
        world._layer_names._names.copy(),
        world._ragdolls.copy(),
    )
    world._last_state = weakref.ref(state)
    return state


def restore(world: AnyWorld, state: WorldState) -> None:
    world._require_idle()
    if state.world is not world:
        state = _Remapper(state, world).remapped()
    shared = _shared_tables(world)
    changed = {
        name: then
        for name, then in state.objects.items()
        if shared.get(name) is not then and getattr(world, name) != then
    }
    revived: list[Any] = []
    for name in filter(changed.__contains__, LIVING):
        now, then = getattr(world, name), changed[name]
        for key in now.keys() - then.keys():
            now[key]._before_removal()
            if name in ("_bodies", "_colliders", "_soft_bodies") and now[key]._handlers:
                now[key]._listen(0)  # The core's listeners are no part of its state.
        revived += (then[key] for key in then.keys() - now.keys())
    for key, kit in world._kits.items():
        if kit._members != state.members.get(key, kit._members):
            kit._set_members(())

    state.native.restore(world)
    for name, then in changed.items():
        setattr(world, name, then.copy())
    world._last_state = weakref.ref(state)
    world._restores += 1
    for key, kit in world._kits.items():
        kit._set_members(state.members[key])
    for thing in revived:
        thing._handlers_changed()
    world._layer_names._names = state.layer_names.copy()
    world._ragdolls = state.ragdolls.copy()
    world._callbacks.due.clear()  # Those queued before the restore are for undone steps.


class _Remapper:
    """Finds, or makes, the objects of `world` that have the slots and ids of another world's."""

    def __init__(self, state: WorldState, world: AnyWorld) -> None:
        self._state, self._world = state, world
        self._counterparts: dict[int, Any] = {}  # By the original's identity.

    def remapped(self) -> WorldState:
        old = self._state
        objects = {
            name: {key: self._counterpart(thing) for key, thing in table.items()}
            for name, table in old.objects.items()
        }
        for collider in (gone for name in _DEPARTED for gone in objects[name].values()):
            self._world._removed.update(
                {part.id: part for part in (collider, collider._body) if part}
            )
        members = {}
        for key, originals in old.members.items():
            own = objects["_kits"][key]._members[: len(originals)]
            members[key] = own + tuple(member._counterpart() for member in originals[len(own) :])
        return replace(old, world=self._world, objects=objects, members=members)

    def _counterpart(self, original: Any) -> Any:
        if isinstance(original, tuple):
            return tuple(map(self._counterpart, original))
        if not is_world_object(original):
            return original
        if (known := self._counterparts.get(id(original))) is not None:
            return known
        handle = native_of(original)
        place = _core.slot_of(handle), handle.id
        thing, is_new = handle_for(self._world, type(original), *place, handle)
        self._counterparts[id(original)] = thing
        if not is_new:
            return thing
        if handle is not original:  # It may have attributes of the user's.
            unshared = "_handlers", "_members", "_game_object"
            own = {name: value for name, value in vars(original).items() if name not in unshared}
            vars(thing).update(own | vars(thing))
        for name in original._links:
            setattr(thing, name, self._counterpart(getattr(original, name)))
        thing.user_data = original.user_data
        return thing
