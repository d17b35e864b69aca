"""Where two runs that should be the same first differ."""

from __future__ import annotations

import itertools
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any

from tumble import _core
from tumble.physics.snapshot import Snapshot
from tumble.physics.world import AnyWorld, WorldBase

_TABLES = {
    "body": "_bodies",
    "collider": "_colliders",
    "joint": "_joints",
    "soft body": "_soft_bodies",
}
_MOST_SHOWN = 12  # Numbers. A soft body has several for each vertex.

Run = AnyWorld | Iterable[AnyWorld | Snapshot | bytes]


@dataclass(frozen=True)
class Difference:
    """The first thing that differs. Bodies are compared first, oldest first."""

    step: int  # How many states of each run came before this one.
    time: float  # In the first run. s
    subject: Any  # The first run's body, collider, joint or soft body; None for the world.
    name: str  # The subject's.
    quantity: str  # Such as "body.velocity".
    a: tuple[float, ...]  # Its numbers in each run; none in a run that lacks it.
    b: tuple[float, ...]

    def __str__(self) -> str:
        first, part = 0, ""
        if max(len(self.a), len(self.b)) > _MOST_SHOWN:
            pairs = enumerate(zip(self.a, self.b, strict=False))
            first = next((i for i, (one, other) in pairs if one != other), 0)
            part = f", from number {first} on"
        shown = (numbers[first : first + _MOST_SHOWN] for numbers in (self.a, self.b))
        a, b = (", ".join(map(repr, numbers)) or "missing" for numbers in shown)
        where = f"At step {self.step} ({self.time:g} s), {self.name}"
        return f"{where} differs in {self.quantity}{part}: ({a}) against ({b})"


def first_difference(a: Run, b: Run, steps: int | None = None) -> Difference | None:
    """Compares two runs state by state; None if they agree until one of them ends.

    A run is a list or a generator of worlds, snapshots, or snapshots' bytes. It can also be one
    world, which is compared as it is and then stepped `steps` times, or until it differs.
    """
    if a is b:
        raise ValueError("a and b are the same run: compare it with a copy")
    count = None if steps is None else _core.check_whole(steps, "steps", 0, 2**62) + 1
    if count is None and isinstance(a, WorldBase) and isinstance(b, WorldBase):
        count = 1
    # A world goes second, so that it takes no step after the other run has ended.
    order = -1 if isinstance(a, WorldBase) and not isinstance(b, WorldBase) else 1
    pairs = zip(*[_states(a, "a"), _states(b, "b")][::order], strict=False)
    for step, pair in enumerate(itertools.islice(pairs, count)):
        if pair[0] is pair[1] and isinstance(pair[0], WorldBase):
            raise ValueError("both runs give the same world: let them give its snapshots")
        if pair[0].state_hash() != pair[1].state_hash():
            return _described(step, *pair[::order])
    return None


def _states(run: Any, name: str) -> Iterator[AnyWorld | Snapshot]:
    while isinstance(run, WorldBase):
        yield run
        run.step()
    for state in run if isinstance(run, Iterable) and not isinstance(run, bytes) else [run]:
        if not isinstance(state, WorldBase | Snapshot | bytes):
            raise TypeError(f"{name} must be a world, or give worlds or snapshots, got {state!r}")
        yield Snapshot.from_bytes(state) if isinstance(state, bytes) else state


def _described(step: int, *states: AnyWorld | Snapshot) -> Difference:
    captured = [s._states[0] if isinstance(s, Snapshot) else s._capture() for s in states]
    tables: list[dict[tuple[str, int, str], list[float]]] = [{}, {}]
    things: dict[tuple[str, int], Any] = {}
    for state, table in zip(captured[::-1], tables[::-1], strict=True):
        places = {0: ("world", 0)}  # Ids differ after a rollback, so things are paired by age.
        for kind, name in _TABLES.items():
            for age, (key, thing) in enumerate(state.objects[name].items()):
                places[key], things[kind, age] = (kind, age), thing
        for key, quantity, numbers in state.native.fields():
            table.setdefault((*places[key], quantity), []).extend(numbers)
    first, second = tables
    rows = sorted(first | second, key=lambda row: (row[0], row[1]))  # "body" sorts first.
    row = next(row for row in rows if first.get(row) != second.get(row))
    subject = things.get(row[:2])
    name = "the world" if subject is None else subject.name
    a, b = (tuple(table.get(row, ())) for table in tables)
    return Difference(step, captured[0].native.time, subject, name, row[2], a, b)
