"""Timers and coroutines.

A wait in seconds ends after a fixed step and not in a frame, so its effect on the physics is the
same at any frame rate.

Invariant: a task that is not done is in exactly one place: a queue, the waiting list of another
task, or `running`. Any callback may take or restore a snapshot or be interrupted, so a task leaves
its queue only as it starts to run.
"""

from __future__ import annotations

import heapq
import itertools
from collections import deque
from collections.abc import Callable, Generator
from dataclasses import dataclass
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
        self._yielded_in = -1  # The frame in which it last began to wait for the next.
        self._is_done = owner is not None and owner.is_removed
        if owner is not None:
            owner.tasks[self] = None
            owner.changed()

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
            self._owner.changed()
        self._tasks.ready += self._waiting
        self._waiting = []


@dataclass(slots=True, eq=False)
class Run:
    """A coroutine between two yields. A snapshot taken then shares this, and learns its end."""

    task: Task
    wait: Any = None  # What it then waited for: a time, a task, a condition, or None for a frame.


class Tasks:
    def __init__(self, loop: Loop) -> None:
        self._loop = loop
        self._timed: list[tuple[float, int, Task]] = []  # A min-heap by due time.
        self._order = itertools.count()
        self._due: deque[tuple[float, int, Task]] = deque()  # Taken from the heap, and yet to run.
        self._next_frame: dict[Task, None] = {}
        self._conditions: dict[Task, Callable[[], object]] = {}
        self.running: list[Run] = []  # Innermost last.
        self.ready: list[Task] = []  # Coroutines whose awaited task has ended.
        # While a saved game is loaded: gives the task that already stands for a function, if any.
        self.substitute: Callable[[Callable[[], object]], Task | None] | None = None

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
        if self.substitute is not None and (existing := self.substitute(function)) is not None:
            return existing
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
            if self._loop.script is owner and (self._loop.callback or "").endswith("_exit"):
                task = Task(
                    self, owner
                )  # Its deactivation caused the Exit, and would have ended this.
                task.cancel()
                return task
            raise TumbleError(
                f"{owner.game_object.path!r} is not active, so it cannot run a coroutine; "
                "use scene.start_coroutine"
            )
        task = Task(self, owner)
        task._routines.append(routine)
        with self._loop:
            self.resume(task)
        return task

    def queue(self, when: float, task: Task, is_due: bool) -> None:
        """Adds a saved game's timer. One that is due fires in the step that it has to finish."""
        if is_due:
            self._due.append((when, next(self._order), task))
        else:
            self._wake_at(when, task)

    def take_due(self) -> None:
        now = self._loop.time.time + _TIME_TOLERANCE
        while self._timed and self._timed[0][0] <= now:
            self._due.append(heapq.heappop(self._timed))

    def fire_due(self) -> None:
        for _ in range(len(self._due)):  # A restore may empty it, or fill it again.
            if self._due:
                self._fire(*self._due.popleft())
        self._check_conditions()

    def after_update(self) -> None:
        frame = self._loop.time._frames
        for task in list(self._next_frame):
            if task in self._next_frame and task._yielded_in < frame:
                del self._next_frame[task]
                self.resume(task)
        self._check_conditions()

    def resume(self, task: Task) -> None:
        if not task._is_done:
            routine = task._routines[-1]
            self._loop.call(task._owner, "coroutine", self._advance, task, source=routine)

    def pending(self) -> list[Task]:
        """Every task that may yet run."""
        tasks = [entry[2] for entry in (*self._timed, *self._due)]
        tasks += (*self._next_frame, *self._conditions, *self.ready)
        tasks += (run.task for run in self.running)
        for task in tasks:
            tasks += task._waiting
        return tasks

    def after_restore(self, running: list[Run]) -> None:
        """Restores the invariant. `running` are the coroutines from within which it was called."""
        recorded, self.running = self.running, running
        for run in recorded:
            self._suspend(run)
        for task in (run.task for run in running):  # Each is queued anew when it yields.
            self._timed = [entry for entry in self._timed if entry[2] is not task]
            heapq.heapify(self._timed)
            self._due = deque(entry for entry in self._due if entry[2] is not task)
            self._next_frame.pop(task, None)
            self._conditions.pop(task, None)
            for queue in (self.ready, *(other._waiting for other in self.pending())):
                queue[:] = (other for other in queue if other is not task)

    def _fire(self, when: float, _: int, task: Task) -> None:
        function = task._function
        if function is None:
            return self.resume(task)
        if task._repeat is None:
            task.cancel()
        else:
            self._wake_at(when + task._repeat, task)
        self._loop.call(task._owner, "timer", function)

    def _check_conditions(self) -> None:
        for task, condition in list(self._conditions.items()):
            if task._is_done:
                self._conditions.pop(task, None)
            elif task in self._conditions:
                self._loop.call(task._owner, "coroutine", self._check, task, condition)

    def _check(self, task: Task, condition: Callable[[], object]) -> None:
        try:
            is_met = bool(condition())
        except Exception:
            task.cancel()
            raise
        if is_met and task in self._conditions:
            del self._conditions[task]
            self._advance(task)

    def _advance(self, task: Task) -> None:
        run = Run(task)
        self.running.append(run)
        try:
            while task._routines:
                routine = task._routines[-1]
                try:
                    wait = next(routine)
                except StopIteration:
                    task._routines = [other for other in task._routines if other is not routine]
                    continue
                if task._is_done:
                    return
                if isinstance(wait, Generator):
                    task._routines.append(wait)
                elif not (isinstance(wait, Task) and wait._is_done):
                    run.wait = self._checked_wait(wait)
                    self._suspend(run)
                    return
        except BaseException:
            task.cancel()
            raise
        finally:
            self.running.pop()
        task.cancel()

    def _checked_wait(self, wait: Any) -> Any:
        if isinstance(wait, Real):
            return self._loop.time.time + _core.check_not_negative(
                float(wait), "what a coroutine yields"
            )
        if wait is None or isinstance(wait, Task) or callable(wait):
            return wait
        raise TypeError(
            f"a coroutine yields nothing, seconds, a generator, a task or a condition, got {wait!r}"
        )

    def _suspend(self, run: Run) -> None:
        task, wait = run.task, run.wait
        if wait is None:
            task._yielded_in = self._loop.time._frames
            self._next_frame[task] = None
        elif isinstance(wait, Task):
            (self.ready if wait._is_done else wait._waiting).append(task)
        elif callable(wait):
            self._conditions[task] = wait
        else:
            self._wake_at(wait, task)

    def _wake_at(self, when: float, task: Task) -> None:
        heapq.heappush(self._timed, (when, next(self._order), task))
