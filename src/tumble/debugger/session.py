"""Pausing, pacing and rewinding a run. It knows nothing of pages.

Invariant: only the thread that holds `_lock` touches the worlds, and only between steps. That is
the program's own thread at the end of a step, or a stand-in while the program takes none. All
others `post` what they want done.
"""

from __future__ import annotations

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
from tumble.debugger.history import History, Moment
from tumble.debugger.queries import QueryLog
from tumble.looks.grip import Grip, can_be_pulled
from tumble.looks.picture import Photographer, Picture
from tumble.looks.strokes import Points
from tumble.physics.observers import Observer
from tumble.physics.world import AnyWorld
from tumble.scene import Scene
from tumble.scene.drawing import Line

GRACE = 3.0  # s after the last page has gone until a pause ends, so that one can be reloaded.
_FRAME = 1 / 30  # s
_THRIFT = 40  # A running program waits this many times as long as a frame took, before the next.
_COLLIDERS_A_STEP = 1000  # Pictured at full speed. A larger world is pictured every few steps.
_IDLE = 0.25  # s without a step, after which the stand-in serves the page.


class Display(Protocol):
    def show(self) -> None: ...
    def complain(self, error: Exception) -> None: ...


class Session(Observer):
    def __init__(self, subject: Scene | AnyWorld, seconds: float, budget: float) -> None:
        self.subject = subject
        self.scene = subject if isinstance(subject, Scene) else None
        self.worlds = subject._worlds if isinstance(subject, Scene) else [subject]
        self.history = History(self.worlds[0], self.scene, seconds, budget)
        self.queries, self.grip = QueryLog(), Grip()
        self.lines: list[tuple[Line, float]] = []  # Each with the time until which it lasts.
        self.wants_islands = False
        self.is_paused = self.is_closed = self.is_idle = False
        self.is_driven = False  # By `run`, so there is no program to keep waiting.
        self.speed = math.inf  # The most simulated seconds in a real one.
        self.viewers = 0
        self.steps = 0
        self._display: Display | None = None
        self._photographers: list[Photographer] = []
        self._commands: deque[Callable[[], object]] = deque()
        self._lock, self._wake = threading.RLock(), threading.Event()
        self._depth = 0  # Steps and frames that have begun and not ended.
        self._steps_granted = 0
        self._unrecorded = 0  # Steps since the history's last moment.
        self._impacts: list[list[Points]] = []  # In those steps, by world.
        self._latecomers: list[Observer] = []
        self._held: tuple[Any, Any] | None = None  # A body, and the point in its frame.
        self._deserted_at = math.inf
        self._last_seen = self._next_frame = self._due = self._began_at = 0.0

    def start(self, display: Display) -> None:
        self._display = display
        with self.worlds[0]._lock.mutex:
            self._record()
            self.subject._observers.add(self)
        self._last_seen = perf_counter()
        self._stand_in = threading.Thread(
            target=self._serve_idle, name="tumble-debugger", daemon=True
        )
        self._stand_in.start()

    def close(self) -> None:
        self.is_closed = True
        self._wake.set()
        self._stand_in.join()
        # In the order that a step takes them: a world's own step holds its lock, a scene's none.
        with self._lock if self.scene else self.worlds[0]._lock.mutex, self._lock:
            self.subject._observers.remove(self)
            self.viewers = 0
            self._let_go()
            self.queries.listen([])
            self.history.clear()

    def post(self, command: Callable[[], object]) -> None:
        """From any thread. Commands run in order, between two steps."""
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
                # Frames are paced and not steps, so that the scene's own time scale holds.
                with self._lock:
                    self._attend(world.fixed_delta_time)
        finally:
            self.is_driven, self.speed = False, math.inf

    # Commands.

    def pause(self) -> None:
        self.is_paused, self._steps_granted = True, 0
        self.grip.drop()

    def resume(self) -> None:
        self.history.commit()
        self.is_paused = False

    def step(self) -> None:
        """In the past it moves along what was recorded."""
        if self.history.back:
            self.history.look_back(self.history.back - 1)
        elif self.is_paused:
            self._steps_granted += 1
        else:
            self.pause()

    def look_back(self, moments: int) -> None:
        self.pause()
        self.history.look_back(moments)

    def grab(self, body: Any, point: ArrayLike) -> None:
        if can_be_pulled(body):
            self._held = body, body.inverse_transform_point(point)

    def drag(self, point: ArrayLike) -> None:
        """Pulls on a spring; in a pause, where no force acts, it carries the body there."""
        if self._held is None or self._held[0].is_removed:
            return
        self.history.commit()
        body, local = self._held
        if self.is_paused:
            body.position = np.add(body.position, point) - body.transform_point(local)
            return
        if self.grip.picked is None:
            self.grip.hold(body, body.transform_point(local))
        self.grip.pull_to(point)

    def release(self) -> None:
        self._held = None
        self.grip.drop()

    def count_viewers(self, count: int) -> None:
        """From the server's thread."""
        if self.viewers and not count:
            self.post(self.release)
            self._deserted_at = perf_counter()
        elif count:
            self._deserted_at = math.inf
        self.viewers = count

    # What the display reads.

    @property
    def has_commands(self) -> bool:
        return bool(self._commands)

    def pictures(self) -> list[Picture]:
        """Of the worlds as they stand."""
        self._photographers += map(Photographer, self.worlds[len(self._photographers) :])
        return [each.take(islands=self.wants_islands) for each in self._photographers]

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
                while self._latecomers:
                    self._latecomers.pop().after_step(subject)
                self.steps += 1
                self._note_step()
                is_paced_by_frame = self.is_driven and self.scene is not None
                self._attend(0 if is_paced_by_frame else self.worlds[0].time - self._began_at)
                if self.lines:
                    now = self.worlds[0].time
                    self.lines = [entry for entry in self.lines if entry[1] > now]
            finally:
                self.after_frame(subject)

    def _pause_before_step(self) -> None:
        """The step has already counted its observers, so it tells none that the page adds now."""
        observers = self.subject._observers
        counted = observers.members
        self._attend(0)
        self._latecomers = [member for member in observers.members if member not in counted]
        for member in self._latecomers:
            member.before_step(self.subject)

    def _was_built_since(self) -> bool:
        """If so, going back to when the debugger was attached would unbuild it."""
        then = [p.parts for moment in self.history.moments for p in moment.pictures]
        return then != [picture.parts for picture in self.pictures()]

    def _note_step(self) -> None:
        self._unrecorded += 1
        self._impacts += ([] for _ in self.worlds[len(self._impacts) :])
        colliders = 0
        for world, found in zip(self.worlds, self._impacts, strict=True):
            found.append(_core.inspect_impacts(world))
            colliders += len(world._colliders)
        has_time = self.is_paused or self.speed < math.inf
        if has_time or self._unrecorded >= colliders // _COLLIDERS_A_STEP:
            self._record()

    def _record(self, may_save: bool = True) -> None:
        impacts = [np.concatenate(found) for found in self._impacts]
        steps, self._unrecorded, self._impacts = max(self._unrecorded, 1), 0, []
        moment = Moment(self.pictures(), impacts, self.queries.take(), self.current_lines(), steps)
        # A snapshot would bring the mouse's spring back, with no hand to let go of it.
        self.history.add(moment, may_save and self.grip.picked is None)

    def _attend(self, simulated: float) -> None:
        """Serves the page, for as long as the pause or the slow motion lasts."""
        now = perf_counter()
        wait = simulated / (max(self.speed, 1) if self.is_paused else self.speed)
        if wait:  # The time that the step took counts, but time lost long ago is not made up.
            self._due = max(self._due + wait, now - _FRAME)
        while True:
            self._wake.clear()
            has_events = self._obey()
            now = perf_counter()
            self._let_go_if_deserted()
            is_held = self.is_paused and not self._steps_granted
            is_early = now < self._due and self.speed < math.inf
            if self.viewers and (now >= self._next_frame or (is_held and has_events)):
                self._show(_THRIFT if not (is_held or is_early) else 1)
            if not (is_held or is_early):
                return
            self._wake.wait(_FRAME * 3 if is_held else min(self._due - perf_counter(), _FRAME))

    def _obey(self) -> bool:
        has_events = bool(self._commands)
        if has_events and self._unrecorded:  # To look back, the newest moment must be the present.
            self._record(may_save=False)  # The next step's forces may have been added.
        while self._commands:
            self._guarded(self._commands.popleft())
        return has_events

    def _show(self, thrift: float) -> None:
        assert self._display is not None
        start = perf_counter()
        self._guarded(self._display.show)
        self._next_frame = start + min(max(thrift * (perf_counter() - start), _FRAME), 1)

    def _guarded(self, work: Callable[[], object]) -> None:
        """What goes wrong in the debugger is the page's to tell, and never stops the program."""
        assert self._display is not None
        self.queries.is_muted = True
        try:
            work()
        except Exception as error:
            self._display.complain(error)
        finally:
            self.queries.is_muted = False

    def _let_go_if_deserted(self) -> None:
        if self.is_closed or (perf_counter() > self._deserted_at + GRACE and not self.is_driven):
            self._let_go()

    def _let_go(self) -> None:
        """Leaves the run as it would have been, had nobody been looking."""
        self.release()
        self.history.look_back(0)
        self.is_paused, self.speed, self._deserted_at = False, math.inf, math.inf

    # The stand-in's thread.

    def _serve_idle(self) -> None:
        while not self.is_closed:
            sleep(0.05)
            if self._depth or perf_counter() - self._last_seen < _IDLE:
                continue
            with contextlib.ExitStack() as held:
                for lock in (self._lock, *(world._lock.mutex for world in self.worlds)):
                    if not lock.acquire(False):
                        break
                    held.callback(lock.release)
                else:
                    self._stand_in_once()

    def _stand_in_once(self) -> None:
        if self._depth:
            return
        self.is_idle = True
        has_events = self._obey()
        self._let_go_if_deserted()
        if self.viewers and (has_events or perf_counter() >= self._next_frame):
            self._show(_THRIFT)
