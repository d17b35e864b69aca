"""Snapshots: a world as it was at one time."""

import sys
from collections.abc import Callable
from typing import Any, ClassVar, Protocol, Self

from tumble import _core
from tumble.extras import require
from tumble.physics.world_state import WorldState


class Codec(Protocol):
    """Turns a state into bytes and back. That takes descriptions, which are built on worlds."""

    def write(self, state: WorldState) -> bytes: ...
    def read(self, data: bytes, exact: bool) -> tuple[WorldState, bool]: ...


class Snapshot:
    """All that decides a world's future, made by `world.snapshot()`. It never changes."""

    __slots__ = ("__weakref__", "_is_exact", "_scene", "_states")
    _codec: ClassVar[Callable[[], Codec]]  # Set by the package, which knows both sides.
    _states: tuple[WorldState, ...]  # Its own world's; then that of the scene's other world.
    _scene: object | None
    _is_exact: bool

    def __init__(self) -> None:
        raise TypeError("a Snapshot is made by world.snapshot() or Snapshot.from_bytes(data)")

    @classmethod
    def _of(cls, *states: WorldState, scene: object | None = None, is_exact: bool = True) -> Self:
        snapshot = cls.__new__(cls)
        snapshot._states, snapshot._scene, snapshot._is_exact = states, scene, is_exact
        return snapshot

    @property
    def time(self) -> float:
        """The world's, in seconds."""
        return self._states[0].native.time

    @property
    def nbytes(self) -> int:
        """About how much memory it takes, without the shapes, which it shares with the world."""
        tables = [table for state in self._states for table in state.objects.values()]
        native = sum(state.native.nbytes for state in self._states)
        return native + sum(map(sys.getsizeof, (*tables, self._scene)))

    def state_hash(self) -> int:
        """What `world.state_hash()` was."""
        return self._states[0].native.hash()

    @property
    def is_exact(self) -> bool:
        """False if it was read without the solver's caches, so that later bits may differ."""
        return self._is_exact

    def to_world(self) -> Any:
        """A new World or World2D in this state."""
        return self._world_of_class(type(self._states[0].world))

    def _world_of_class(self, kind: Any) -> Any:
        world = kind._from_state(self._states[0])
        world.threads = None
        return world

    def to_bytes(self) -> bytes:
        """For a file or a network. Of a scene they hold the one world, without GameObjects."""
        require("turning a world into bytes", "msgspec")
        return Snapshot._codec().write(self._states[0])

    __bytes__ = to_bytes

    @classmethod
    def from_bytes(cls, data: bytes | bytearray | memoryview, *, exact: bool = True) -> Self:
        """Raises `FormatError` if they are damaged. Opening them runs no code of theirs.

        The solver's caches are used if this build wrote them, unless `exact` is False.
        """
        if not isinstance(data, bytes | bytearray | memoryview):
            raise TypeError(f"data must be bytes, got {data!r}")
        require("reading a world from bytes", "msgspec")
        state, is_exact = Snapshot._codec().read(bytes(data), _core.check_flag(exact, "exact"))
        return cls._of(state, is_exact=is_exact)

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self).from_bytes, (self.to_bytes(),)

    def __copy__(self) -> Self:
        return self

    def __deepcopy__(self, memo: Any) -> Self:
        return self

    def __repr__(self) -> str:
        return (
            f"<Snapshot at {self.time:.4g} s, of {len(self._states[0].objects['_bodies'])} bodies>"
        )
