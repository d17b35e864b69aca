"""The Python half of a world's state: what its objects hold in their own attributes.

A record is one object's values at one time, and a table is records by key. Neither changes once it
is made, so snapshots share them: one costs Python time only for what changed since the last.

Bodies, colliders and joints come in thousands, so whatever changes one says so, through
`Ledger.note`. All other objects are compared with their last records.
"""

from __future__ import annotations

import itertools
from collections import deque
from collections.abc import Iterable, Mapping
from operator import attrgetter
from typing import Any, NamedTuple
from weakref import WeakValueDictionary


def _detached(value: Any) -> Any:
    kind = type(value)
    if kind is dict:
        return {key: _detached(item) for key, item in value.items()}
    return value.copy() if kind is list or kind is deque else value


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


class Ledger:
    """One world's latest tables."""

    def __init__(self) -> None:
        self.parts: list[Table] = [{}, {}, {}]  # Bodies, colliders and joints by id, oldest first.
        self.others: Table = {}
        # By id, for as long as anything holds them: a snapshot from bytes may bring them back.
        self.removed: WeakValueDictionary[int, Any] = WeakValueDictionary()
        self.kits: WeakValueDictionary[int, Any] = WeakValueDictionary()  # Removed ones too.
        self._edited: tuple[set[int], ...] = set(), set(), set()

    def note(self, key: int) -> None:
        """Call when the part with this id changes or is removed. New parts are found anyway."""
        for table, edited in zip(self.parts, self._edited, strict=True):
            if key in table:
                edited.add(key)

    def note_removed(self, part: Any) -> None:
        self.note(part.id)
        self.removed[part.id] = part

    def update(self, *living: Mapping[int, Any]) -> None:
        """Brings `parts` up to date with the world's bodies, colliders and joints."""
        for i, (parts, edited) in enumerate(zip(living, self._edited, strict=True)):
            table = self.parts[i]
            if not edited and len(table) == len(parts):
                continue
            new = list(itertools.filterfalse(table.__contains__, parts))
            table = self.parts[i] = table.copy()
            for key in (*edited, *new):
                if (part := parts.get(key)) is None:
                    del table[key]
                else:
                    table[key] = Record(part, part._kept, part._kept.read(part))
            edited.clear()
