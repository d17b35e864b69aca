"""Records of what a scene's objects hold in their own attributes, for its snapshots.

A record is one object's values at one time, and a table is records by identity. Neither changes
once it is made, so snapshots share them.
"""

from __future__ import annotations

from collections import deque
from collections.abc import Iterable
from operator import attrgetter
from typing import Any, NamedTuple


def _detached(value: Any) -> Any:
    kind = type(value)
    # A dict's values are all of one kind.
    if kind is dict and type(next(iter(value.values()), None)) in (dict, list):
        return {key: item.copy() for key, item in value.items()}
    return value.copy() if kind is dict or kind is list or kind is deque else value


class Fields:
    """The attributes of a class that a restore puts back."""

    def __init__(self, *names: str, fixed: tuple[str, ...] = ()) -> None:
        self.names = names
        self.fixed = fixed  # The engine's others, which never change.
        self.read = attrgetter(*names, "__class__")  # So a single name gives a tuple too.


class Record(NamedTuple):
    thing: Any
    fields: Fields
    values: tuple[Any, ...]

    def apply(self) -> None:
        for name, value in zip(self.fields.names, self.values, strict=False):
            setattr(self.thing, name, _detached(value))


Table = dict[int, Record]


def compared(things: Iterable[tuple[Any, Fields]], last: Table) -> Table:
    """Their records now, by identity; those of `last` where nothing has changed."""
    table, is_same = {}, True
    for thing, fields in things:
        values, record = fields.read(thing), last.get(id(thing))
        if record is None or record.values != values:
            record, is_same = Record(thing, fields, tuple(map(_detached, values))), False
        table[id(thing)] = record
    return last if is_same and len(table) == len(last) else table


def rewind(now: Table, then: Table) -> tuple[list[Any], list[Any]]:
    """Gives things their old values. Returns those that changed, and those that came later."""
    if now is then:
        return [], []
    current = now.get
    changed = [record for key, record in then.items() if current(key) is not record]
    for record in changed:
        record.apply()
    return [record.thing for record in changed], [now[key].thing for key in now.keys() - then]
