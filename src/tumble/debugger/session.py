"""Pauses, paces and rewinds a run, independently of the page that shows it.

Invariant: only the thread that holds `_lock` touches the worlds, and only between steps. That is
the program's own thread at the end of a step, or the idle thread while the program takes no steps.
All other threads `post` commands.
"""

import contextlib
import math
import threading
from collections import deque
from collections.abc import Callable
from time import perf_counter, sleep
from typing import Any, Protocol

import numpy as np
from numpy.typing import ArrayLike

from tumble import _core
from tumble.debugger.carrying import carried
from tumble.debugger.history import History, HistoryEntry
from tumble.debugger.queries import QueryLog
from tumble.errors import RemovedError
from tumble.physics.observers import Observer
from tumble.physics.soft.body import SoftBody
from tumble.physics.world import AnyWorld
from tumble.rendering.extractor import FrameExtractor
from tumble.rendering.frame import RenderFrame
from tumble.rendering.lines import Points
from tumble.rendering.mouse_joint import MouseJoint, can_be_pulled
from tumble.scene import Scene
from tumble.scene.drawing import Line

GRACE = 3.0  # s. A pause ends this long after the last viewer leaves, which allows for a reload.
_FRAME = 1 / 30  # s
# While running, the interval between redraws is this many times the cost of one.
_REDRAW_COST_RATIO = 40
# At full speed, the history records about this many colliders per step, so a larger world is
# recorded only every few steps.
_COLLIDERS_PER_STEP = 1000
_IDLE_TIME = 0.25  # s without a step, after which the idle thread serves the page.


class Display(Protocol):
    def show(self) -> None: ...
    def show_error(self, error: Exception) -> None: ...
    def clear_error(self) -> None: ...


def _parts(frame: RenderFrame) -> object:
    return frame.colliders, [body.id for body in frame.soft_bodies]


class Session(Observer):
    def __init__(self, subject: Scene | AnyWorld, seconds: float, budget: float) -> None:
        self.subject = subject
        self.scene = subject if isinstance(subject, Scene) else None
        self.worlds = subject._worlds if isinstance(subject, Scene) else [subject]
        self.history = History(self.worlds[0], self.scene, seconds, budget)
        self.queries, self.mouse_joint = QueryLog(), MouseJoint()
        self.lines: list[tuple[Line, float]] = []  # Each with the time until which it lasts.
        self.wants_islands = False
        self.is_paused = self.is_closed = self.is_idle = False
        self.is_driven = False  # `run` is stepping, so no program is kept waiting by a pause.
        self.speed = math.inf  # The limit on simulated seconds per real second.
        self.viewers = 0
        self.steps = 0
        self._extractors: list[FrameExtractor] = []
        self._commands: deque[Callable[[], object]] = deque()
        self._lock, self._wake = threading.RLock(), threading.Event()
        self._depth = 0  # Steps and frames that have begun and not ended.
        self._steps_granted = 0
        # The pause is at the start of a step, so the program may have added that step's forces.
        self._has_forces = False
        self._unrecorded = 0  # Steps since the history's last entry.
        self._impacts: list[list[Points]] = []  # The impacts in those steps, by world.
        self._late_observers: list[Observer] = []
        # The dragged body, and the grab point in its frame.
        self._held: tuple[Any, Any] | None = None
        self._unviewed_at = math.inf
        self._last_seen = self._next_frame = self._due = self._began_at = 0.0

    def start(self, display: Display) -> None:
        self._display = display
        with self.worlds[0]._lock.mutex:
            self._record()
            self.subject._observers.add(self)
        self._last_seen = perf_counter()
        self._idle_thread = threading.Thread(
            target=self._serve_idle, name="tumble-debugger", daemon=True
        )
        self._idle_thread.start()

    def close(self) -> None:
        self.is_closed = True
        self._wake.set()
        self._idle_thread.join()
        # Take the locks in the same order as a step. A world's step already holds the world lock
        # when it takes `_lock`, while a scene's step holds none.
        with self._lock if self.scene else self.worlds[0]._lock.mutex, self._lock:
            self.subject._observers.remove(self)
            self.viewers = 0
            self._restore_run()
            self.queries.listen([])
            self.history.clear()

    def post(self, command: Callable[[], object]) -> None:
        """Queues a command from any thread. Commands run in order, between two steps."""
        self._commands.append(command)
        self._wake.set()

    def await_viewer(self, seconds: float) -> None:
        end = perf_counter() + seconds
        while not self.viewers and perf_counter() < end:
            sleep(0.02)

    def run(self, seconds: float) -> None:
        self.is_driven, self.speed = True, min(self.speed, 1)
        world, end = self.worlds[0], self.worlds[0].time + seconds
        try:
            while not self.is_closed and world.time < end - 1e-6 * world.fixed_delta_time:
                if self.scene is None:
                    world.step()
                    continue
                self.scene.run_frame(world.fixed_delta_time)
                # Pace frames rather than steps, so that the scene's time scale still applies.
                with self._lock:
                    self._serve(world.fixed_delta_time)
        finally:
            self.is_driven, self.speed = False, math.inf

    # Commands.

    def pause(self) -> None:
        self.is_paused, self._steps_granted = True, 0
        self.mouse_joint.drop()

    def resume(self) -> None:
        self.history.commit()
        self.is_paused = False

    def step(self) -> None:
        """Advances by one step. While rewound, it moves to the next recorded entry instead."""
        if self.history.back:
            self.history.look_back(self.history.back - 1)
        elif self.is_paused:
            self._steps_granted += 1
        else:
            self.pause()

    def look_back(self, back: int) -> None:
        self.pause()
        self.history.look_back(back)

    def edit(self, change: Callable[[], object]) -> None:
        """Makes a change to what is shown, which becomes the present. `change` may be called twice.

        The history's newest entry gets the change too, so that coming back to it keeps the change.
        """
        history = self.history
        change()
        if history.restored:
            self._has_forces = False
        history.commit()

        def amend() -> None:
            history.amend(self.frames(), may_save=self.mouse_joint.picked is None)

        def change_and_amend() -> None:
            with contextlib.suppress(RemovedError):  # It was made after that entry.
                change()
                amend()

        # The program adds its forces again when it goes on, so no snapshot may hold them.
        if not self._has_forces:
            amend()
        elif history.entries and history.at(0).saved:
            history.at_newest(change_and_amend)
        else:
            history.amend(self.frames(), may_save=False)

    def grab(self, body: Any, point: ArrayLike) -> None:
        if isinstance(body, SoftBody):
            if not self.is_paused:  # Only a force can move a part of it.
                self.mouse_joint.hold(body, point)
        elif can_be_pulled(body):
            self._held = body, body.inverse_transform_point(point)

    def drag(self, point: ArrayLike) -> None:
        """Pulls the body with a mouse joint. While paused no force acts, so it carries it."""
        if self._held is None or self._held[0].is_removed:
            self.mouse_joint.pull_to(point)  # It may hold a soft body.
            return
        body, local = self._held
        if self.is_paused:
            position = carried(body, np.subtract(point, body.transform_point(local)))
            if position is not None:
                self.edit(lambda: setattr(body, "position", position))
            return
        if self.mouse_joint.picked is None:
            self.mouse_joint.hold(body, body.transform_point(local))
        self.mouse_joint.pull_to(point)

    def release(self) -> None:
        self._held = None
        self.mouse_joint.drop()

    def count_viewers(self, count: int) -> None:
        """Sets the number of connected clients. The server's thread calls this."""
        if self.viewers and not count:
            self.post(self.release)
            self._unviewed_at = perf_counter()
        elif count:
            self._unviewed_at = math.inf
        self.viewers = count

    # What the display reads.

    @property
    def has_commands(self) -> bool:
        return bool(self._commands)

    def frames(self) -> list[RenderFrame]:
        """Returns a frame of each world in its current state."""
        self._extractors += (
            FrameExtractor(world, interpolate=False)
            for world in self.worlds[len(self._extractors) :]
        )
        return [each.extract(islands=self.wants_islands) for each in self._extractors]

    def current_lines(self) -> tuple[Line, ...]:
        own = tuple(line for line, _ in self.lines)
        return own + self.scene.draw.lines if self.scene else own

    # The program's thread.

    def before_frame(self, subject: Any) -> None:
        with self._lock:
            self._depth += 1

    def after_frame(self, subject: Any) -> None:
        self._last_seen = perf_counter()
        self._depth -= 1

    def before_step(self, subject: Any) -> None:
        with self._lock:
            self._depth += 1
            self.is_idle = False
            try:
                if self.steps == 0 and self._was_built_since():
                    self.history.clear()
                if self.is_paused:
                    self._pause_before_step()
            except BaseException:  # Such as Ctrl-C in a pause; `after_step` will not come.
                self._depth -= 1
                raise
            self._steps_granted = max(self._steps_granted - 1, 0)
            self._began_at = self.worlds[0].time

    def after_step(self, subject: Any) -> None:
        with self._lock:
            try:
                while self._late_observers:
                    self._late_observers.pop().after_step(subject)
                self.steps += 1
                self._record_step()
                is_paced_by_frame = self.is_driven and self.scene is not None
                self._serve(0 if is_paced_by_frame else self.worlds[0].time - self._began_at)
                if self.lines:
                    now = self.worlds[0].time
                    self.lines = [entry for entry in self.lines if entry[1] > now]
            finally:
                self.after_frame(subject)

    def _pause_before_step(self) -> None:
        """Pauses, then notifies any observers that the page added during the pause.

        The step has already read its list of observers, so it would not call them itself.
        """
        observers = self.subject._observers
        counted = observers.members
        self._has_forces = True
        try:
            self._serve(0)
        finally:
            self._has_forces = False
        self._late_observers = [member for member in observers.members if member not in counted]
        for member in self._late_observers:
            member.before_step(self.subject)

    def _was_built_since(self) -> bool:
        """Whether its parts changed since attaching. Rewinding that far would undo the setup."""
        then = [_parts(frame) for entry in self.history.entries for frame in entry.frames]
        return then != [_parts(frame) for frame in self.frames()]

    def _record_step(self) -> None:
        self._unrecorded += 1
        self._impacts += ([] for _ in self.worlds[len(self._impacts) :])
        for world, found in zip(self.worlds, self._impacts, strict=True):
            found.append(_core.inspect_impacts(world))
        colliders = sum(len(world._colliders) for world in self.worlds)
        has_time = self.is_paused or self.speed < math.inf
        if has_time or self._unrecorded >= colliders // _COLLIDERS_PER_STEP:
            self._record()

    def _record(self, may_save: bool = True) -> None:
        impacts = [np.concatenate(found) for found in self._impacts]
        steps, self._unrecorded, self._impacts = max(self._unrecorded, 1), 0, []
        entry = HistoryEntry(
            self.frames(), impacts, self.queries.take(), self.current_lines(), steps
        )
        # Take no snapshot during a drag: it would restore a mouse joint that nothing releases.
        self.history.add(entry, may_save and self.mouse_joint.picked is None)

    def _serve(self, simulated: float) -> None:
        """Runs commands and redraws, for as long as the pause or the slow motion lasts."""
        now = perf_counter()
        wait = simulated / (max(self.speed, 1) if self.is_paused else self.speed)
        if wait:  # The step's own duration counts, but a long delay is not caught up.
            self._due = max(self._due + wait, now - _FRAME)
        while True:
            self._wake.clear()
            ran_commands = self._run_commands()
            now = perf_counter()
            self._restore_run_if_unviewed()
            is_held = self.is_paused and not self._steps_granted
            is_early = now < self._due and self.speed < math.inf
            if self.viewers and (now >= self._next_frame or (is_held and ran_commands)):
                self._show(_REDRAW_COST_RATIO if not (is_held or is_early) else 1)
            if not (is_held or is_early):
                return
            self._wake.wait(_FRAME * 3 if is_held else min(self._due - perf_counter(), _FRAME))

    def _run_commands(self) -> bool:
        """Runs the queued commands. Returns whether there were any."""
        ran_commands = bool(self._commands)
        if ran_commands and self._unrecorded:  # Rewinding needs an entry for the present.
            self._record(may_save=False)  # The next step's forces may already be added.
        while self._commands:
            self._display.clear_error()
            self._guarded(self._commands.popleft())
        return ran_commands

    def _show(self, cost_ratio: float) -> None:
        start = perf_counter()
        self._guarded(self._display.show)
        self._next_frame = start + min(max(cost_ratio * (perf_counter() - start), _FRAME), 1)

    def _guarded(self, work: Callable[[], object]) -> None:
        """Runs debugger code. Its errors are shown on the page, and never stop the program."""
        self.queries.is_muted = True
        try:
            work()
        except Exception as error:
            self._display.show_error(error)
        finally:
            self.queries.is_muted = False

    def _restore_run_if_unviewed(self) -> None:
        if self.is_closed or (perf_counter() > self._unviewed_at + GRACE and not self.is_driven):
            self._restore_run()

    def _restore_run(self) -> None:
        """Returns the run to the present and to full speed, as if no debugger were attached."""
        self.release()
        self.history.look_back(0)
        self.is_paused, self.speed, self._unviewed_at = False, math.inf, math.inf

    # The idle thread.

    def _serve_idle(self) -> None:
        while not self.is_closed:
            sleep(0.05)
            if self._depth or perf_counter() - self._last_seen < _IDLE_TIME:
                continue
            with contextlib.ExitStack() as held:
                for lock in (self._lock, *(world._lock.mutex for world in self.worlds)):
                    if not lock.acquire(False):
                        break
                    held.callback(lock.release)
                else:
                    self._serve_idle_once()

    def _serve_idle_once(self) -> None:
        if self._depth:
            return
        self.is_idle = True
        ran_commands = self._run_commands()
        self._restore_run_if_unviewed()
        if self.viewers and (ran_commands or perf_counter() >= self._next_frame):
            self._show(_REDRAW_COST_RATIO)
