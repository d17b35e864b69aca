"""The profiler: follows a world or a scene, and keeps a profile of each step."""

from __future__ import annotations

import os
from collections import deque
from typing import Any, Self

from tumble import _core
from tumble.physics.observers import Observer
from tumble.physics.world import AnyWorld, WorldBase
from tumble.profiling import report, trace
from tumble.profiling.figures import COUNTS, MEMORY, STAGES, Cost, StepProfile, Totals
from tumble.profiling.gauge import Gauge, Tally
from tumble.scene import Scene


class Profiler:
    """Measures every step of a world or scene from now until `close`, or the end of a `with`.

    Print it for a report. It keeps the last `history` steps one by one; means and costs cover all.
    """

    def __init__(self, subject: Scene | AnyWorld, history: int = 1000) -> None:
        if not isinstance(subject, Scene | WorldBase):
            raise TypeError(f"subject must be a Scene, a World or a World2D, got {subject!r}")
        self._steps: deque[StepProfile] = deque(
            maxlen=_core.check_whole(history, "history", 1, 10**8)
        )
        self._totals = Totals()
        self._follower = _Follower(subject, self)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        """Stop measuring. What was measured can still be read."""
        self._follower.close()

    def reset(self) -> None:
        """Forget the steps so far, such as those in which a scene settled."""
        self._steps.clear()
        self._totals = Totals()
        for gauge in self._follower.gauges:
            gauge.reset()

    @property
    def step_count(self) -> int:
        return self._totals.steps

    @property
    def steps(self) -> tuple[StepProfile, ...]:
        """The last `history` of them, oldest first."""
        return tuple(self._steps)

    @property
    def last(self) -> StepProfile:
        """The last step. Before the first, its durations are 0."""
        try:
            return self._steps[-1]
        except IndexError:
            return self._follower.profile(Tally(), 0.0)

    @property
    def mean(self) -> StepProfile:
        """The mean durations of all steps, with the last one's time, counts and memory."""
        return self._totals.mean(self.last)

    @property
    def slowest(self) -> StepProfile:
        return self._totals.slowest or self.last

    def costliest_bodies(self, count: int = 10) -> list[Cost]:
        """Of the bodies that still exist, the costliest first."""
        return self._costliest(count, meshes=False)

    def costliest_meshes(self, count: int = 10) -> list[Cost]:
        """The same of colliders made of pieces: meshes, height fields, chains, concave polygons."""
        return self._costliest(count, meshes=True)

    def save_trace(self, path: str | os.PathLike[str]) -> None:
        """Write `steps` as a Chrome trace, for Perfetto or chrome://tracing."""
        trace.save(self.steps, path)

    def __str__(self) -> str:
        return report.as_text(self._summary())

    def __repr__(self) -> str:
        return f"<Profiler of {self.step_count:,} steps, {self.mean.step_ms:.3f} ms each>"

    def _summary(self) -> report.Summary:
        costs = self.costliest_bodies(), self.costliest_meshes()
        return report.summarize(self.step_count, self.mean, self.slowest, *costs)

    def _costliest(self, count: int, meshes: bool) -> list[Cost]:
        count = _core.check_whole(count, "count", 0, 10**9)
        gauges = self._follower.gauges
        costs = [cost for g in gauges for cost in g.costliest(count, meshes, self.step_count)]
        return sorted(costs, key=lambda cost: -cost.ms)[:count]

    def _add(self, step: StepProfile) -> None:
        self._steps.append(step)
        self._totals.add(step)


class _Follower(Observer):
    """Joins the steps of a scene's worlds and the time between them into one profile.

    Other observers' time is taken out, so a debugger's pause is not a slow step.
    """

    def __init__(self, subject: Scene | AnyWorld, profiler: Profiler) -> None:
        self._subject, self._profiler = subject, profiler
        self._worlds = subject._worlds if isinstance(subject, Scene) else [subject]
        self.gauges: list[Gauge] = []
        self._is_open = True
        self._tally: Tally | None = None  # During a scene's step.
        self._in_worlds = self._in_steps = 0.0  # s, by the `seconds` of their observers.
        self._update_ms = 0.0
        self._frames: list[tuple[str, float, float]] = []
        self._fit_gauges()
        if isinstance(subject, Scene):
            subject._observers.add(self)

    def close(self) -> None:
        if self._is_open:
            self._is_open = False
            self._subject._observers.remove(self)
            for gauge in self.gauges:
                gauge.close()

    def before_frame(self, subject: Any) -> None:
        self._in_steps = subject._observers.seconds

    def after_frame(self, subject: Any) -> None:
        clocks = subject._observers
        self._update_ms += 1000 * (clocks.ended - clocks.began - clocks.seconds + self._in_steps)
        if len(self._frames) < 100:  # A paused game has frames without end, and no step.
            self._frames.append(("Frame", 1000 * clocks.began, 1000 * clocks.ended))

    def before_step(self, subject: Any) -> None:
        self._fit_gauges()
        self._tally, self._in_worlds = Tally(), self._seconds_in_worlds()

    def after_step(self, subject: Any) -> None:
        tally, self._tally = self._tally, None
        if tally is None:
            return
        began, ended = 1000 * subject._observers.began, 1000 * subject._observers.ended
        scripts = ended - began - 1000 * (self._seconds_in_worlds() - self._in_worlds)
        tally.stages["scripts"] = scripts
        tally.step_ms += scripts
        first, last = self.gauges[0].world._observers, self.gauges[-1].world._observers
        tally.timeline.spans.append(("Scene.step", began, ended))
        if began <= 1000 * first.began <= 1000 * last.ended <= ended:
            tally.timeline.spans.append((STAGES["scripts"], began, 1000 * first.began))
            tally.timeline.spans.append((STAGES["scripts"], 1000 * last.ended, ended))
        self._finish(tally)

    def profile(self, tally: Tally, update_ms: float) -> StepProfile:
        counts = map(sum, zip(*(gauge.counts for gauge in self.gauges), strict=True))
        memory = map(sum, zip(*(gauge.memory for gauge in self.gauges), strict=True))
        return StepProfile(
            self._worlds[0].time,
            tally.step_ms,
            tally.stages,
            (tally.step_ms - tally.waiting_ms, *tally.workers.values()),
            update_ms,
            dict(zip(COUNTS, counts, strict=True)),
            dict(zip(MEMORY, memory, strict=True)),
            tally.timeline,
        )

    def _fit_gauges(self) -> None:
        """A scene gets its 2D world when it first needs one."""
        for world in self._worlds[len(self.gauges) :]:
            self.gauges.append(Gauge(world, self._world_stepped))

    def _seconds_in_worlds(self) -> float:
        return sum(gauge.world._observers.seconds for gauge in self.gauges)

    def _world_stepped(self, gauge: Gauge) -> None:
        tally = self._tally or Tally()
        if gauge.read(tally) and self._tally is None:
            self._finish(tally)

    def _finish(self, tally: Tally) -> None:
        tally.timeline.spans.extend(self._frames)
        self._profiler._add(self.profile(tally, self._update_ms))
        self._update_ms, self._frames = 0.0, []
