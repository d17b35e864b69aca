"""Timers and coroutines.

A wait in seconds ends after a fixed step and not in a frame, so its effect on the physics is the
same at any frame rate.
"""

from __future__ import annotations

import heapq
import itertools
from collections.abc import Callable, Generator
from numbers import Real
from typing import TYPE_CHECKING, Any

from tumble import _core
from tumble.errors import TumbleError
from tumble.scene.scripts.behaviour import Script

if TYPE_CHECKING:
    from tumble.scene.scripts.loop import Loop

Routine = Generator[Any, None, object]

_TIME_TOLERANCE = 1e-9  # s. A sum of steps can fall a rounding error short of a round time.


class Task:
    """A timer or a coroutine. A coroutine can wait for one by yielding it."""

    def __init__(self, tasks: Tasks, owner: Script | None) -> None:
        self._tasks, self._owner = tasks, owner
        self._function: Callable[[], object] | None = None
        self._repeat: float | None = None
        self._routines: list[Routine] = []  # A stack of nested coroutines, innermost last.
        self._waiting: list[Task] = []
        self._is_done = owner is not None and owner.is_removed
        if owner is not None:
            owner.tasks[self] = None

    def __repr__(self) -> str:
        return f"<Task, {'done' if self._is_done else 'waiting'}>"

    @property
    def is_done(self) -> bool:
        """Whether it has finished, failed or been cancelled."""
        return self._is_done

    def cancel(self) -> None:
        """Stops it for good. Cancelling twice does no harm."""
        self._is_done, self._function, self._routines = True, None, []
        if self._owner is not None:
            self._owner.tasks.pop(self, None)
        self._tasks.ready += self._waiting
        self._waiting = []


class Tasks:
    def __init__(self, loop: Loop) -> None:
        self._loop = loop
        self._timed: list[tuple[float, int, Task]] = []  # A min-heap by due time.
        self._order = itertools.count()
        self._next_frame: list[Task] = []
        self.ready: list[Task] = []  # Coroutines whose awaited task has ended.

    def invoke(
        self,
        function: Callable[[], object],
        delay: float,
        repeat: float | None = None,
        owner: Script | None = None,
    ) -> Task:
        if not callable(function):
            raise TypeError(f"function must be callable (pass it without ()), got {function!r}")
        delay = _core.check_not_negative(delay, "delay")
        repeat = None if repeat is None else _core.check_size(repeat, "repeat")
        task = Task(self, owner)
        task._function, task._repeat = function, repeat
        self._wake_at(self._loop.time.time + delay, task)
        return task

    def start(self, routine: Routine, owner: Script | None = None) -> Task:
        if not isinstance(routine, Generator):
            raise TypeError(
                f"routine must be a generator: call a function that yields, got {routine!r}"
            )
        if owner is not None and not owner.game_object.active_in_hierarchy:
            raise TumbleError(
                f"{owner.game_object.path!r} is not active, so it cannot run a coroutine; "
                "use scene.start_coroutine"
            )
        task = Task(self, owner)
        task._routines.append(routine)
        with self._loop:
            self.resume(task)
        return task

    def after_step(self) -> None:
        now, due = self._loop.time.time + _TIME_TOLERANCE, []
        while self._timed and self._timed[0][0] <= now:
            due.append(heapq.heappop(self._timed))
        for when, _, task in due:
            if task._function is None or task._is_done:
                self.resume(task)
                continue
            self._loop.call(task._owner, "timer", task._function)
            if task._repeat is None:
                task.cancel()
            else:
                self._wake_at(when + task._repeat, task)

    def take_frame(self) -> list[Task]:
        """Removes and returns the coroutines that wait for the frame that is about to begin."""
        due, self._next_frame = self._next_frame, []
        return due

    def resume(self, task: Task) -> None:
        if not task._is_done:
            routine = task._routines[-1]
            self._loop.call(task._owner, "coroutine", self._advance, task, source=routine)

    def _advance(self, task: Task) -> None:
        try:
            while task._routines:
                routines = task._routines
                try:
                    wait = next(routines[-1])
                except StopIteration:
                    routines.pop()
                    continue
                if isinstance(wait, Generator):
                    routines.append(wait)
                elif not (isinstance(wait, Task) and wait._is_done):
                    self._suspend(task, wait)
                    return
        except BaseException:
            task.cancel()
            raise
        task.cancel()

    def _suspend(self, task: Task, wait: Any) -> None:
        if wait is None:
            self._next_frame.append(task)
        elif isinstance(wait, Task):
            wait._waiting.append(task)
        elif isinstance(wait, Real):
            seconds = _core.check_not_negative(float(wait), "what a coroutine yields")
            self._wake_at(self._loop.time.time + seconds, task)
        else:
            raise TypeError(
                f"a coroutine yields nothing, seconds, a generator or a task, got {wait!r}"
            )

    def _wake_at(self, when: float, task: Task) -> None:
        heapq.heappush(self._timed, (when, next(self._order), task))
