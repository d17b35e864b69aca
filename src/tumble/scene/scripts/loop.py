"""The frame loop: who is called, and when.

Invariant: between two rounds of callbacks every running script has started and all that was to be
destroyed is gone. Frames therefore decide nothing about the order of what fixed steps see.
"""

from __future__ import annotations

from collections import deque
from collections.abc import Callable
from time import perf_counter, thread_time
from types import GeneratorType
from typing import TYPE_CHECKING, Any

from tumble import _core
from tumble.errors import TumbleError
from tumble.physics.observers import Observers
from tumble.scene.clock import Time
from tumble.scene.drawing import Drawing
from tumble.scene.input import Input
from tumble.scene.riders import Riders
from tumble.scene.scripts.behaviour import CONTROLLER_HIT, UPDATES, Script
from tumble.scene.scripts.runtime_checks import SLOW, RuntimeChecks
from tumble.scene.scripts.tasks import Tasks

if TYPE_CHECKING:
    from tumble.scene.scene import Scene

_READING_LASTS = 0.0005  # s. `thread_time` is a system call, too slow to make for every callback.


class Loop:
    """`with loop:` holds back destruction and scripts' errors until the outermost block ends."""

    def __init__(self, scene: Scene) -> None:
        self._scene = scene
        self.time = Time(scene.world)
        self._read_at = self._used = 0.0  # The last `thread_time`: when, and what it said.
        self.checks = RuntimeChecks(self)
        self.input = Input(self.checks.edge_read)
        self.drawing = Drawing(self.time)
        self.tasks = Tasks(self)
        self.riders = Riders()
        self.observers = Observers()
        self.callback: str | None = None  # The name of the one that is running.
        self.script: Script | None = None  # And whose it is.
        self.turns = 0  # Calls of `run_frame` and `step`.
        self.smooth_at: float | None = None  # The world's time, while transforms are smoothed.
        self.doomed: deque[Callable[[], None]] = deque()
        self.scripts: dict[Script, None] = {}
        self._updates: dict[str, dict[Script, None]] = {
            name: {} for name in (*UPDATES, CONTROLLER_HIT)
        }
        self._unstarted: deque[Script] = deque()
        self._errors: list[Exception] = []
        self._depth = 0
        self._step_length = scene.world.fixed_delta_time

    def __enter__(self) -> None:
        self._depth += 1

    def __exit__(self, kind: object, *_: object) -> None:
        if self._depth > 1:
            self._depth -= 1
            return
        try:
            if kind is None:
                self._settle(may_start=False)
        finally:
            self._depth, errors, self._errors = 0, self._errors, []
        if errors and kind is None:
            for other in errors[1:10]:
                errors[0].add_note(f"Another callback raised {other!r}")
            raise errors[0]

    def add(self, script: Script) -> None:
        self.scripts[script] = None
        for name, scripts in self._updates.items():
            if hasattr(script.behaviour, name):
                scripts[script] = None
        self.review(script)

    def remove(self, script: Script) -> None:
        if script.is_removed:
            return
        script.is_removed = True
        for scripts in (self.scripts, *self._updates.values()):
            scripts.pop(script, None)
        self.review(script)
        self.send(script, "on_destroy")
        for task in list(script.tasks):
            task.cancel()
        self.checks.slow.pop(script, None)

    def review(self, script: Script) -> None:
        """Follow a change to whether a script is enabled, or its object active."""
        is_active = script.game_object.active_in_hierarchy and not script.is_removed
        if not is_active:
            for task in [task for task in script.tasks if task._routines]:
                task.cancel()
        if script.is_running != (is_active and script.behaviour.enabled):
            script.is_running = not script.is_running
            if script.is_running and not script.has_started:
                self._unstarted.append(script)
            with self:
                self.send(script, "on_enable" if script.is_running else "on_disable")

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
        """Run a user's code. One that raises costs none of the others their turn."""
        outer, self.callback, self.script = (self.callback, self.script), name, script
        try:
            start = perf_counter()
            if start - self._read_at > _READING_LASTS:
                self._read_at, self._used = start, thread_time()
            used = self._used
            result = function(*arguments)
            seconds = perf_counter() - start
            if seconds > SLOW or script in self.checks.slow:
                # Processor time, as a busy machine or a breakpoint is not the script's fault.
                self.checks.timed(source or function, min(seconds, thread_time() - used))
            if isinstance(result, GeneratorType):
                self.tasks.start(result, script)
        except Exception as error:
            self._errors.append(error)
        finally:
            self.callback, self.script = outer

    def step(self) -> None:
        self._begin_turn()
        self._observed(self._lone_step)

    def run_frame(self, elapsed: float) -> int:
        elapsed = _core.check_not_negative(elapsed, "elapsed")
        self._begin_turn()
        if self.observers.members:
            return self.observers.around_frame(self._scene, lambda: self._frame(elapsed))
        return self._frame(elapsed)

    def _observed(self, step: Callable[[], None]) -> None:
        if self.observers.members:
            self.observers.around_step(self._scene, step)
        else:
            step()

    def _lone_step(self) -> None:
        with self:
            self._step()

    def _frame(self, elapsed: float) -> int:
        world, time, steps = self._scene.world, self.time, 0
        with self:
            time._begin_frame(elapsed)
            self.input._begin_frame(is_paused=time.time_scale == 0)
            self.drawing._expire()
            waiting = self.tasks.take_frame()
            self._settle()
            world._unspent_time += time._delta
            # Sums of frame times fall a rounding error short of whole steps.
            while time.time_scale and world._unspent_time >= world.fixed_delta_time * (1 - 1e-9):
                world._unspent_time = max(world._unspent_time - world.fixed_delta_time, 0)
                self._observed(self._step)
                steps += 1
            for other in self._scene._worlds[1:]:
                other._unspent_time = world._unspent_time
            self.smooth_at = world.time
            self._round("update")
            for task in waiting:
                self.tasks.resume(task)
            self._settle()
            self._round("late_update")
        return steps

    def _begin_turn(self) -> None:
        if self._depth or any(world._callbacks.is_delivering for world in self._scene._worlds):
            raise TumbleError("a scene cannot be stepped from one of its own callbacks")
        self.turns += 1
        self.share_step_length()

    def share_step_length(self) -> None:
        """Give both worlds the step of whichever had it changed."""
        for world in self._scene._worlds:
            if world.fixed_delta_time != self._step_length:
                self._step_length = world.fixed_delta_time
                for other in self._scene._worlds:
                    other.fixed_delta_time = self._step_length

    def _step(self) -> None:
        time = self.time
        self.smooth_at, time._in_step = None, True
        time._steps += 1
        self.input._begin_step()
        try:
            self.drawing._expire()
            self._settle()
            self._round("fixed_update")
            self.share_step_length()
            if self.riders.seats or self.riders.apart:
                self.riders.before_step()
            for world in self._scene._worlds:
                try:
                    world.step()
                except Exception as error:  # From a handler on a body or collider.
                    self._errors.append(error)
            if self.riders.seats:
                self.riders.follow()
            for owner in dict.fromkeys(s.game_object for s in self._updates[CONTROLLER_HIT]):
                character = owner.character_controller
                if character and character.desired_velocity is not None:
                    owner._character_moved()
            self._settle()
            self.tasks.after_step()
            self._settle()
            self.checks.after_step()
        finally:
            time._in_step = False
            self.input._end_step()

    def _round(self, name: str) -> None:
        for script in list(self._updates[name]):
            if script.is_running and script.has_started:
                self.send(script, name)
        self._settle()

    def _settle(self, may_start: bool = True) -> None:
        while True:
            if self.doomed:
                self.doomed.popleft()()
            elif self.tasks.ready:
                self.tasks.resume(self.tasks.ready.pop(0))
            elif self._unstarted and may_start:
                script = self._unstarted.popleft()
                if script.is_running and not script.has_started:
                    script.has_started = True
                    self.send(script, "start")
            else:
                return
