"""A world at one moment."""

from __future__ import annotations

import sys
from collections.abc import Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, NamedTuple, Self

from tumble import _core
from tumble.physics import pickling
from tumble.physics.ledger import Table

if TYPE_CHECKING:
    from tumble.physics.state import AnyStateful


class Origin(NamedTuple):
    """Which world a snapshot is of, and the how manieth."""

    world: str
    number: int
    # The worlds that it was copied from, each with the number of the snapshot that made the copy.
    ancestors: Mapping[str, int]


@dataclass(frozen=True, slots=True)
class Moment:
    """One world's state, with the objects that its records are of."""

    world: AnyStateful
    origin: Origin
    native: _core.Saved
    parts: tuple[Table, ...]
    others: Table


class Snapshot:
    """All that decides a world's future, made by `world.snapshot()`. It never changes."""

    __slots__ = ("__weakref__", "_is_exact", "_moments", "_scene")
    _moments: tuple[Moment, ...]  # Its own world's; then that of the scene's other world.
    _scene: Table | None
    _is_exact: bool

    def __init__(self) -> None:
        raise TypeError("a Snapshot is made by world.snapshot() or Snapshot.from_bytes(data)")

    @classmethod
    def _of(cls, *moments: Moment, scene: Table | None = None) -> Self:
        snapshot = cls.__new__(cls)
        snapshot._moments, snapshot._scene, snapshot._is_exact = moments, scene, True
        return snapshot

    @property
    def time(self) -> float:
        """The world's, in seconds."""
        return self._moments[0].native.time

    @property
    def nbytes(self) -> int:
        """About how much memory it takes, without the shapes, which it shares with the world."""
        tables = [t for moment in self._moments for t in (*moment.parts, moment.others)]
        native = sum(moment.native.nbytes for moment in self._moments)
        return native + sum(map(sys.getsizeof, (*tables, self._scene)))

    def state_hash(self) -> int:
        """What `world.state_hash()` was."""
        return self._moments[0].native.hash()

    @property
    def is_exact(self) -> bool:
        """False if it was read without the solver's caches, so that later bits may differ."""
        return self._is_exact

    def to_world(self) -> Any:
        """A new World or World2D in this state."""
        return self._world_of_class(type(self._moments[0].world))

    def _world_of_class(self, kind: Any) -> Any:
        world = kind._born_of(self._moments[0])
        world.threads = None
        return world

    def to_bytes(self) -> bytes:
        """For a file or a network. Of a scene they hold the one world, without GameObjects."""
        from tumble.formats import snapshots  # Descriptions are built on worlds.

        return snapshots.write(self._moments[0])

    __bytes__ = to_bytes

    @classmethod
    def from_bytes(cls, data: bytes | bytearray | memoryview, *, exact: bool = True) -> Self:
        """Raises `FormatError` if they are damaged. Opening them runs no code of theirs.

        The solver's caches are used if this build wrote them, unless `exact` is False.
        """
        from tumble.formats import snapshots

        if not isinstance(data, bytes | bytearray | memoryview):
            raise TypeError(f"data must be bytes, got {data!r}")
        moment, is_exact = snapshots.read(bytes(data), _core.check_flag(exact, "exact"))
        snapshot = cls._of(moment)
        snapshot._is_exact = is_exact
        return snapshot

    def __reduce__(self) -> tuple[Any, ...]:
        return pickling.open_snapshot, (self.to_bytes(),)

    def __copy__(self) -> Self:
        return self

    def __deepcopy__(self, memo: Any) -> Self:
        return self

    def __repr__(self) -> str:
        return f"<Snapshot at {self.time:.4g} s, of {len(self._moments[0].parts[0])} bodies>"
