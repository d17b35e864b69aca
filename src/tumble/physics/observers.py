"""The one way in which tools (debugger, recorder, profiler) follow a world or a scene as it runs.

Observers belong to the running object and not to its state: a copy or a pickle has none.
"""

from __future__ import annotations

from collections.abc import Callable
from time import perf_counter
from typing import Any, TypeVar

T = TypeVar("T")


class Observer:
    """Override what you need. Each method runs on the stepping thread, and gets what is observed.

    A scene's step holds `fixed_update`, the steps of its worlds, and its timers. A frame, which
    only scenes have, holds the steps that are due, `update` and `late_update`. Every `before` that
    returns gets its `after`, also when the step raises, unless the observer was removed meanwhile.
    """

    def before_step(self, subject: Any) -> None: ...
    def after_step(self, subject: Any) -> None: ...
    def before_frame(self, subject: Any) -> None: ...
    def after_frame(self, subject: Any) -> None: ...


class Observers:
    """Those of one world or scene: `world._observers`, `scene._observers`."""

    def __init__(self) -> None:
        self.members: tuple[Observer, ...] = ()
        self.are_due = False  # Whether the next step has to go through `around`.
        # By `perf_counter`: the last step or frame without its observers, and its callbacks' start.
        self.began = self.ended = self.callbacks_began = 0.0
        self.seconds = 0.0  # All steps so far, with their observers.

    def __reduce__(self) -> tuple[type[Observers], tuple[()]]:
        return Observers, ()

    def add(self, observer: Observer) -> None:
        if observer not in self.members:
            self.members += (observer,)
            self.are_due = True

    def remove(self, observer: Observer) -> None:
        self.members = tuple(member for member in self.members if member is not observer)
        self.are_due = bool(self.members)

    def around_step(self, subject: Any, step: Callable[..., None], *arguments: Any) -> None:
        """Runs `step` between the observers, with `are_due` false so that it may call itself."""

        def bare_step() -> None:
            self.are_due = False
            try:
                step(*arguments)
            finally:
                self.are_due = bool(self.members)

        entered = perf_counter()
        try:
            self._around(subject, "before_step", "after_step", self.members, bare_step)
        finally:
            self.seconds += perf_counter() - entered

    def around_frame(self, subject: Any, frame: Callable[[], T]) -> T:
        return self._around(subject, "before_frame", "after_frame", self.members, frame)

    def _around(
        self,
        subject: Any,
        before: str,
        after: str,
        members: tuple[Observer, ...],
        work: Callable[[], T],
    ) -> T:
        if not members:
            began = perf_counter()
            try:
                return work()
            finally:
                self.began, self.ended = began, perf_counter()
        first = members[0]
        if first in self.members:
            getattr(first, before)(subject)
        try:
            return self._around(subject, before, after, members[1:], work)
        finally:
            if first in self.members:
                getattr(first, after)(subject)
