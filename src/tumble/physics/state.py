"""Taking a world back to an earlier moment."""

from __future__ import annotations

import os
from collections.abc import Iterator
from typing import Any, ClassVar, Protocol, Self, TypeAlias

from tumble import _core
from tumble._core import A, B, C, R, V
from tumble.physics.contents import Contents
from tumble.physics.ledger import Fields, Table, compared, rewind
from tumble.physics.snapshot import Moment, Origin, Snapshot
from tumble.physics.turns import exclusive
from tumble.physics.twins import Twins

LAYER_NAMES = Fields("_names")
_GENERATIONS = 64  # How far back a copy of a copy knows its ancestors.


class Keeper(Protocol):
    """The scene that a world belongs to, which has to go back with it."""

    @property
    def worlds(self) -> list[Any]: ...
    def records(self) -> Table: ...
    def rewind(self, records: Table, restored: list[Any]) -> None: ...
    def restore_alone(self, moment: Moment, world: Any) -> None: ...
    def is_relay(self, handler: object) -> bool: ...


class Stateful(Contents[V, R, A, B, C]):
    _kept: ClassVar[Fields] = Fields(
        *("_just_removed", "_removed_before", "_ignored", "_ragdolls"),
        *("_default_angular_drag", "_knows_scale"),
    )
    _knows_scale = False  # Whether a 2D world was told its units.
    _keeper: Keeper | None = None

    def __init__(self) -> None:
        super().__init__()
        self._origin = Origin(os.urandom(16).hex(), 0, {})
        self._spares = _core.Spares()

    def snapshot(self) -> Snapshot:
        """All its state as it is now, for `restore`. In a scene, that of the whole scene."""
        if self._keeper is None:
            return Snapshot._of(self._moment())
        others = (world._moment() for world in self._keeper.worlds if world is not self)
        return Snapshot._of(self._moment(), *others, scene=self._keeper.records())

    def restore(self, snapshot: Snapshot | bytes) -> None:
        """Goes back, or forward, to one of its snapshots. All that follows repeats bit for bit.

        What was removed since works again, and what was added since is removed. Callbacks and
        `user_data` stay as they are, and no callback runs.
        """
        if isinstance(snapshot, bytes | bytearray | memoryview):
            snapshot = Snapshot.from_bytes(snapshot)
        if not isinstance(snapshot, Snapshot):
            raise TypeError(f"snapshot must be a Snapshot or its bytes, got {snapshot!r}")
        moments = snapshot._moments
        if moments[0].world is self:
            for moment in moments:
                moment.world._return_to(moment)
            if self._keeper is not None and snapshot._scene is not None:
                self._keeper.rewind(snapshot._scene, [moment.world for moment in moments])
        elif not self._has_lived(moments[0]):
            raise ValueError(
                f"snapshot belongs to another world: {snapshot!r}; "
                "snapshot.to_world() makes a new world of it"
            )
        elif self._keeper is None:
            self._return_to_twin(moments[0])
        else:
            self._keeper.restore_alone(moments[0], self)

    def _has_lived(self, moment: Moment) -> bool:
        """Whether it is this world's, or from before this world was copied from another."""
        name, number, _ = moment.origin
        is_past = name == self._origin.world or number <= self._origin.ancestors.get(name, -1)
        return is_past and moment.world._dimensions == self._dimensions

    def state_hash(self) -> int:
        """64 bits that sum up its state: equal for equal runs, on any machine.

        Names, ids, callbacks and `user_data` are not in it.
        """
        return _core.state_hash(self)

    def _holders(self) -> Iterator[tuple[Any, Fields]]:
        """What has state of its own, besides bodies, colliders and joints."""
        yield self, self._kept
        yield self._layer_names, LAYER_NAMES
        for thing in self._kits() if self._ledger.kits else ():
            yield thing, thing._kept

    def _kits(self) -> list[Any]:
        """Characters, vehicles and wheels."""
        kits = [kit for kit in self._ledger.kits.values() if not kit.is_removed]
        return [thing for kit in kits for thing in (kit, *getattr(kit, "_wheels", ()))]

    def _update_ledger(self) -> None:
        self._ledger.update(self._bodies, self._colliders, self._joints)
        self._ledger.others = compared(self._holders(), self._ledger.others)

    @exclusive
    def _moment(self) -> Moment:
        self._update_ledger()
        world, number, ancestors = self._origin
        self._origin = Origin(world, number + 1, ancestors)
        native = _core.Saved(self, self._spares)
        return Moment(self, self._origin, native, tuple(self._ledger.parts), self._ledger.others)

    @exclusive
    def _return_to(self, moment: Moment) -> None:
        self._update_ledger()
        ledger = self._ledger
        moment.native.restore(self)
        self._mailbox.due.clear()  # They tell of a future that is undone.
        registers: tuple[dict[int, Any], ...] = self._bodies, self._colliders, self._joints
        changes = []
        for living, now, then in zip(registers, ledger.parts, moment.parts, strict=True):
            changed, later = rewind(now, then)
            if later or len(now) != len(then):
                living.clear()
                living.update({key: record.thing for key, record in then.items()})
            ledger.removed.update({part.id: part for part in later})
            changes.append(changed)
        for thing in rewind(ledger.others, moment.others)[1]:
            if hasattr(thing, "_leave_vehicle"):
                thing._leave_vehicle()
        ledger.parts, ledger.others = list(moment.parts), moment.others
        for parts, kind in zip(changes, (self._body_type, self._collider_type), strict=False):
            for part in parts:
                if type(part) is not kind:  # A scene's first script changes the classes.
                    part.__class__ = kind
        for collider in changes[1]:  # The core now listens for the callbacks of that time.
            collider._handlers_changed()

    @exclusive
    def _return_to_twin(self, moment: Moment) -> None:
        """To a moment whose records are of another world's objects."""
        self._return_to(Twins(moment, self).moment())

    @classmethod
    def _empty(cls) -> Self:
        """Without running the constructor of a user's subclass."""
        world = cls.__new__(cls)
        Stateful.__init__(world)
        return world

    @classmethod
    def _born_of(cls, moment: Moment) -> Self:
        world, (parent, number, ancestors) = cls._empty(), moment.origin
        line = [*ancestors.items(), (parent, number)][-_GENERATIONS:]
        world._origin = world._origin._replace(ancestors=dict(line))
        world._return_to_twin(moment)
        return world


AnyStateful: TypeAlias = Stateful[Any, Any, Any, Any, Any]
