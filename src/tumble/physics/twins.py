"""Carries a moment from one world to another. A thing's twin there has the same slot and id."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from tumble import _core
from tumble.physics.body import BodyBase
from tumble.physics.collider import ColliderBase
from tumble.physics.ledger import Record, Table
from tumble.physics.pickling import blank, native_of
from tumble.physics.snapshot import Moment

if TYPE_CHECKING:
    from tumble.physics.state import AnyStateful

_PLAIN = {type(None), bool, int, float, str}


class Twins:
    """Uses the objects that `world` has or had, and makes the rest."""

    def __init__(self, moment: Moment, world: AnyStateful) -> None:
        self._moment, self._world = moment, world
        self._twins: dict[int, Any] = {
            id(moment.world): world,
            id(moment.world._layer_names): world._layer_names,
        }
        self._new: list[Any] = []

    def moment(self) -> Moment:
        """To be restored at once: until then the new objects are empty."""
        old = self._moment
        for record in old.others.values():
            if wheels := dict(zip(record.fields.names, record.values, strict=False)).get("_wheels"):
                fitted = getattr(self._value(record.thing), "_wheels", ())
                self._twins.update(zip(map(id, wheels), fitted, strict=False))
        parts = tuple({key: self._record(r) for key, r in table.items()} for table in old.parts)
        others: Table = {id(r.thing): r for r in map(self._record, old.others.values())}
        recorded = {id(r.thing) for table in (*old.parts, old.others) for r in table.values()}
        for thing in self._new:  # It grows on the way.
            self._fill(thing, id(thing) in recorded)
        return Moment(self._world, old.origin, old.native, parts, others)

    def _record(self, record: Record) -> Record:
        twin, names = self._value(record.thing), record.fields.names
        values = [v if type(v) in _PLAIN else self._value(v) for v in record.values]
        if names[-1] == "_game_object":
            values[-2] = getattr(twin, "_game_object", None)
        return Record(twin, record.fields, tuple(values))

    def _value(self, value: Any) -> Any:
        kind = type(value)
        if kind is tuple:
            return tuple(map(self._value, value))
        if kind is dict:
            return {self._value(key): self._value(item) for key, item in value.items()}
        twin = self._twins.get(id(value))
        if twin is None and hasattr(kind, "_kept"):
            twin = self._twins[id(value)] = self._twin(value)
        return value if twin is None else twin

    def _twin(self, thing: Any) -> Any:
        native, kind = native_of(thing), type(thing)
        if native is None:
            twin = object.__new__(kind)
        else:
            twin, is_new = blank(self._world, kind, _core.slot_of(native), native.id)
            if not is_new:
                return twin
        self._new.append(thing)
        return twin

    def _fill(self, thing: Any, is_recorded: bool) -> None:
        twin, fields = self._twins[id(thing)], thing._kept
        if not isinstance(thing, BodyBase | ColliderBase):
            vars(twin).update(vars(thing) | vars(twin))
            if "_handlers" in vars(twin):
                twin._handlers = None
            for name in vars(thing).keys() & set(fields.fixed) - {"_native"}:
                setattr(twin, name, self._value(getattr(thing, name)))
        twin.user_data = thing.user_data
        for name in () if is_recorded else fields.names:
            if name != "_game_object":
                setattr(twin, name, self._value(getattr(thing, name)))
