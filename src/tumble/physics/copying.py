"""Copies and pickles of whole worlds."""

from __future__ import annotations

import copy
from typing import Any, Self

from tumble._core import A, B, C, R, V
from tumble.physics import pickling
from tumble.physics.snapshot import Snapshot
from tumble.physics.state import Stateful
from tumble.physics.turns import exclusive

# What a scene hangs on its worlds.
_OF_SCENES = "_keeper", "_watch", "_body_type", "_collider_type"


class Copyable(Stateful[V, R, A, B, C]):
    def copy(self) -> Self:
        """An independent world that goes on exactly as this one would, with the same ids.

        It shares shapes and `user_data`, and has no callbacks and no GameObjects.
        `copy.deepcopy((world, ball))` copies the first two as well, and gives the ball's twin.
        """
        twin = self._born_of(self._moment())
        twin.threads, twin._advised = self.threads, set(self._advised)
        vars(twin).update(self._own_attributes())
        return twin

    __copy__ = copy

    def __deepcopy__(self, memo: dict[int, Any]) -> Self:
        twin = memo[id(self)] = self.copy()
        twin.__setstate__(copy.deepcopy(self._belongings(False), memo))
        return twin

    @exclusive
    def __reduce__(self) -> tuple[Any, ...]:
        data = Snapshot._of(self._moment()).to_bytes()
        return pickling.open_world, (type(self), data), self._belongings(True)

    def _own_attributes(self) -> dict[str, Any]:
        """Those that the user, or a subclass, has set."""
        engines = {*vars(self._empty()), *self._kept.names, *_OF_SCENES}
        return {name: value for name, value in vars(self).items() if name not in engines}

    @exclusive
    def _belongings(self, is_for_pickle: bool) -> dict[str, Any]:
        things = [
            *(*self._bodies.values(), *self._colliders.values(), *self._joints.values()),
            *self._kits(),
        ]
        owned = [(thing, pickling.belongings(thing, is_for_pickle)) for thing in things]
        return {
            "threads": self.threads,
            "attributes": self._own_attributes(),
            "things": [pair for pair in owned if pair[1]],
            "departed": list(self._just_removed.values()),  # Their callbacks are owed an Exit.
        }

    def __setstate__(self, belongings: dict[str, Any]) -> None:
        self.threads = belongings["threads"]
        vars(self).update(belongings["attributes"])
        for thing, values in belongings["things"]:
            for name, value in values.items():
                setattr(thing, name, value)
            if "_handlers" in values:
                thing._handlers_changed()
