"""The frame loop, which decides when each script callback runs.

Invariant: between two rounds of callbacks, every running script has started and all deferred
destruction is done. What a fixed step sees therefore does not depend on where frames begin.
"""

from __future__ import annotations

import gc
import math
import time
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from operator import length_hint
from time import perf_counter
from types import GeneratorType
from typing import TYPE_CHECKING, Any

from tumble import _core
from tumble.errors import TumbleError
from tumble.extras import IN_BROWSER
from tumble.physics.observers import Observers
from tumble.scene.clock import Time
from tumble.scene.drawing import Drawing
from tumble.scene.input import Input
from tumble.scene.scripts import progress as stages
from tumble.scene.scripts.behaviour import CONTROLLER_HIT, RESTORED_FIELDS, UPDATES, Script
from tumble.scene.scripts.frame_moves import FrameMoves
from tumble.scene.scripts.runtime_checks import CALLS, FRAMES, SLOW_CALLBACK, STEPS, RuntimeChecks
from tumble.scene.scripts.tasks import Tasks

if TYPE_CHECKING:
    from tumble.scene.scene import Scene

thread_time = perf_counter if IN_BROWSER else time.thread_time  # A browser has no processor clock.

# s. How long a value of `thread_time` is reused. It is a system call, and too slow to make for
# every callback.
_CPU_TIME_INTERVAL = 0.0005


def _count_full_collections() -> int:
    return int(gc.get_stats()[-1]["collections"])


class Loop:
    """Runs a scene's frames and steps.

    `with loop:` defers destruction and the errors of scripts until the outermost block ends.
    """

    def __init__(self, scene: Scene) -> None:
        self._scene = scene
        self.time = Time(scene.world)
        # When `thread_time` was last called, and what it returned.
        self._cpu_time_read_at, self._cpu_time = -math.inf, 0.0
        self._full_collections = 0  # The garbage collector's, by that time.
        self.checks = RuntimeChecks(self)
        self.input = Input(self.checks.edge_read)
        self.drawing = Drawing(self.time)
        self.tasks = Tasks(self)
        self.frame_moves = FrameMoves(self.time)
        self.observers = Observers()
        self.callback: str | None = None  # The name of the callback that is running.
        self._current: list[Script | None] = [None]  # A list, so that the core can set it quickly.
        self.doomed: deque[object] = deque()  # What is destroyed after this round of callbacks.
        self.progress = stages.Progress()
        self.unfinished: stages.Unfinished | None = None  # Of a game that was saved in a callback.
        self.scripts: dict[Script, None] = {}
        self._updates: dict[str, dict[Script, None]] = {
            name: {} for name in (*UPDATES, CONTROLLER_HIT, RESTORED_FIELDS)
        }
        self._unstarted: deque[Script] = deque()
        self._errors: list[Exception] = []
        self._depth = 0
        self._step_length = scene.world.fixed_delta_time

    @property
    def script(self) -> Script | None:
        """The script whose callback is running."""
        return self._current[0]

    def __enter__(self) -> None:
        self._depth += 1

    def __exit__(self, kind: object, *_: object) -> None:
        if self._depth > 1:
            self._depth -= 1
            return
        try:
            if kind is None and (self.doomed or self.tasks.ready):
                self._flush_deferred(may_start=False)
        finally:
            self._depth, errors, self._errors = 0, self._errors, []
        if errors and kind is None:
            for other in errors[1:10]:
                errors[0].add_note(f"Another callback raised {other!r}")
            raise errors[0]

    def add(self, *added: Script) -> None:
        if not self.scripts:
            self._scene._hierarchy.watch_edits()
        with self:
            for script in added:
                self.scripts[script] = None
                for name, scripts in self._updates.items():
                    if hasattr(script.behaviour, name):
                        scripts[script] = None
                self.review(script)

    def remove(self, script: Script, is_silent: bool = False) -> None:
        if script.is_removed:
            return
        script.is_removed = True
        self.scripts.pop(script, None)
        for scripts in self._updates.values():
            scripts.pop(script, None)
        self.review(script)
        if not is_silent:
            self.send(script, "on_destroy")
        for task in list(script.tasks):
            task.cancel()
        self.checks.slow.pop(script, None)

    def review(self, script: Script) -> None:
        """Updates a script after it is enabled or disabled, or its object's activity changes."""
        is_active = not script.is_removed and script.transform._is_live
        if not is_active and script.tasks:
            for task in [task for task in script.tasks if task._routines]:
                task.cancel()
        was_running, script.is_running = script.is_running, is_active and script.behaviour.enabled
        script.changed()
        if script.is_running != was_running:
            if script.is_running and not script.has_started:
                self._unstarted.append(script)
            if hasattr(script.behaviour, name := "on_disable" if was_running else "on_enable"):
                with self:
                    self.send(script, name)

    def send(self, script: Script, name: str, *arguments: object) -> None:
        method = getattr(script.behaviour, name, None)
        if callable(method):
            self.call(script, name, method, *arguments)

    def call(
        self,
        script: Script | None,
        name: str,
        function: Callable[..., object],
        *arguments: object,
        source: Any = None,
    ) -> None:
        """Runs user code. An exception is deferred, so that the other callbacks still run."""
        outer = self.callback, self._current[0], self.progress.call
        self.callback, self._current[0] = name, script
        self.progress.call = script, name, arguments, outer[2]
        try:
            start = self._start_timing()
            result = function(*arguments)
            if perf_counter() - start > SLOW_CALLBACK or script in self.checks.slow:
                self._check_duration(source or function, start)
            if isinstance(result, GeneratorType):
                self.tasks.start(result, script)
        except Exception as error:
            self._errors.append(error)
        finally:
            self.callback, self._current[0], self.progress.call = outer

    def _start_timing(self) -> float:
        now = perf_counter()
        if now - self._cpu_time_read_at > _CPU_TIME_INTERVAL:
            self._cpu_time_read_at, self._cpu_time = now, thread_time()
            self._full_collections = _count_full_collections()
        return now

    def _check_duration(self, source: Any, start: float) -> None:
        # Use CPU time, since a busy machine or a breakpoint is not the script's fault.
        seconds = min(perf_counter() - start, thread_time() - self._cpu_time)
        has_collected = _count_full_collections() > self._full_collections
        self.checks.callback_timed(source, start, seconds, has_collected)

    def callback_seconds(self) -> float:
        """The time that the running callback stands for; outside any, one fixed step."""
        return self.time.delta_time if self.callback else self.time.fixed_delta_time

    def step(self) -> None:
        self._begin_call()
        self._run_observed(self._step_without_frame)

    def run_frame(self, elapsed: float) -> int:
        elapsed = _core.check_not_negative(elapsed, "elapsed")
        self._begin_call()
        if self.observers.members:
            return self.observers.around_frame(self._scene, lambda: self._frame(elapsed))
        return self._frame(elapsed)

    def _run_observed(self, step: Callable[[], None]) -> None:
        if self.observers.members:
            self.observers.around_step(self._scene, step)
        else:
            step()

    def _step_without_frame(self) -> None:
        self.frame_moves.clear()
        try:
            with self:
                self._step(CALLS)
        finally:
            self.progress.reset()

    def _frame(self, elapsed: float) -> int:
        self.checks.watch.tick(FRAMES)
        try:
            return self._frame_rounds(elapsed)
        finally:
            self.frame_moves.is_updating = False
            self.checks.watch.use_clock(CALLS)
            self.progress.reset()

    def _frame_rounds(self, elapsed: float) -> int:
        with self:
            self.time._begin_frame(elapsed)
            self._scene._hierarchy.begin_frame()
            self.input._begin_frame(is_paused=self.time.time_scale == 0)
            self.drawing._expire()
            self.progress.stage, self.progress.is_in_frame = stages.FRAME, True
            return self._finish_frame(stages.FRAME)

    def _finish_frame(self, stage: int) -> int:
        """Goes on from a stage that has begun."""
        world, time, steps = self._scene.world, self.time, 0
        if stage == stages.FRAME:
            self._flush_deferred()
            world._unspent_time += time._delta
        if stage < stages.UPDATE:
            # A sum of frame times can fall a rounding error short of a whole step.
            while time.time_scale and world._unspent_time >= world.fixed_delta_time * (1 - 1e-9):
                world._unspent_time = max(world._unspent_time - world.fixed_delta_time, 0)
                self._run_observed(lambda: self._step(FRAMES))
                steps += 1
            for other in self._scene._worlds[1:]:
                other._unspent_time = world._unspent_time
            self._scene._hierarchy.interpolate(True)
            self.frame_moves.begin_updates()
            self._call_all("update")
        if stage < stages.LATE_UPDATE:
            self.tasks.after_update()
            self._flush_deferred()
            self._call_all("late_update")
        return steps

    def _begin_call(self) -> None:
        if self._depth or any(world._callbacks.is_delivering for world in self._scene._worlds):
            raise TumbleError("a scene cannot be stepped from one of its own callbacks")
        if self.unfinished is not None:
            stages.finish(self, self.unfinished)
        self.checks.watch.tick(CALLS)
        self.share_step_length()

    def share_step_length(self) -> None:
        """Copies `fixed_delta_time` from whichever world had it changed to the other."""
        for world in self._scene._worlds:
            if world.fixed_delta_time != self._step_length:
                self._step_length = world.fixed_delta_time
                for other in self._scene._worlds:
                    other.fixed_delta_time = self._step_length

    def _step(self, outer_clock: int, stage: int = stages.STEP) -> None:
        """Only a loaded game starts at a later stage."""
        time, hierarchy, progress = self.time, self._scene._hierarchy, self.progress
        progress.stage = stage
        hierarchy.interpolate(False)
        self.checks.watch.tick(STEPS)
        time._in_step = True
        time._steps += 1
        self.input._begin_step()
        try:
            self.drawing._expire()
            if progress.owed:
                stages.make_owed_calls(self)
            if stage == stages.STEP:
                self._flush_deferred()
                self._call_all("fixed_update")
            if stage < stages.EVENTS_3D:
                self.share_step_length()
                hierarchy.before_step()
            stepped = self._scene._worlds.copy()
            for world in stepped:
                try:
                    if progress.begins(stages.EVENTS_3D + (world._dimensions == 2)):
                        world.step()
                except Exception as error:  # From a handler on a body or collider.
                    self._errors.append(error)
            if len(stepped) < len(self._scene._worlds):  # A callback has made the 2D world.
                self._scene.world2d._time = self._scene.world.time
            if progress.begins(stages.HITS):
                hierarchy.after_step()
                owners = dict.fromkeys(s.game_object for s in self._updates[CONTROLLER_HIT])
                progress.remaining = remaining = iter(list(owners))
                for owner in remaining:
                    character = owner.character_controller
                    if character and character.desired_velocity is not None:
                        owner._character_moved()
            if stage < stages.TIMERS:
                self._flush_deferred()
                progress.stage = stages.TIMERS
                self.tasks.take_due()
            self.tasks.fire_due()
            self._flush_deferred()
            self.checks.after_step()
        finally:
            time._in_step = False
            self.checks.watch.use_clock(outer_clock)
            self.input._end_step()

    def _call_all(self, name: str, scripts: Iterable[Script] | None = None) -> None:
        """Calls one update method on every running script that has it, or on these."""
        remaining = iter(list(self._updates[name] if scripts is None else scripts))
        self.progress.stage, self.progress.remaining = stages.ROUNDS[name], remaining
        self.callback = name
        try:
            while length_hint(remaining):
                self._call_some(remaining, name)
        finally:
            self.callback = self._current[0] = None
        self._flush_deferred()

    def _call_some(self, remaining: Iterator[Script], name: str) -> None:
        """Calls scripts for so short a time that only the last can have been slow."""
        start, self._current[0] = self._start_timing(), None
        try:
            seconds = 0 if self.checks.slow else _CPU_TIME_INTERVAL
            result = _core.call_scripts(remaining, name, self._current, seconds)
            script = self.script
            if script and (perf_counter() - start > SLOW_CALLBACK or script in self.checks.slow):
                self._check_duration(getattr(script.behaviour, name, None), start)
            if isinstance(result, GeneratorType):
                self.tasks.start(result, script)
        except Exception as error:
            # A script may use the name for something else, or set its method to None.
            is_own = error.__traceback__ is not None and error.__traceback__.tb_next is not None
            if is_own or callable(getattr(self.script and self.script.behaviour, name, None)):
                self._errors.append(error)

    def _flush_deferred(self, may_start: bool = True) -> None:
        """Runs deferred destruction, ready coroutines and `start` calls until none is left."""
        while True:
            if self.doomed:
                self.progress.destroyed = self.doomed.popleft()
                self._scene._destroy_now(self.progress.destroyed)
                self.progress.destroyed = None
            elif self.tasks.ready:
                self.tasks.resume(self.tasks.ready.pop(0))
            elif self._unstarted and may_start:
                script = self._unstarted.popleft()
                if script.is_running and not script.has_started:
                    script.has_started = True
                    script.changed()
                    self.send(script, "start")
            else:
                return
