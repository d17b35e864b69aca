"""The profiler, which observes a world or a scene and keeps a profile of each step."""

import os
from collections import deque
from typing import Any, Self

from tumble import _core
from tumble.physics.observers import Observer
from tumble.physics.world import AnyWorld, WorldBase
from tumble.profiling import report, trace
from tumble.profiling.figures import COUNTS, MEMORY, STAGES, Cost, StepProfile, Totals
from tumble.profiling.monitor import StepTimings, WorldMonitor
from tumble.scene import Scene


class Profiler:
    """Measures every step of a world or scene from now until `close`, or the end of a `with`.

    Print it for a report. It keeps the last `history` steps individually, while the means and costs
    cover all steps.
    """

    def __init__(self, subject: Scene | AnyWorld, history: int = 1000) -> None:
        if not isinstance(subject, Scene | WorldBase):
            raise TypeError(f"subject must be a Scene, a World or a World2D, got {subject!r}")
        self._steps: deque[StepProfile] = deque(
            maxlen=_core.check_whole(history, "history", 1, 10**8)
        )
        self._totals = Totals()
        self._observer = _StepObserver(subject, self)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        """Stops measuring. The results so far can still be read."""
        self._observer.close()

    def reset(self) -> None:
        """Forgets the steps so far, such as those in which a scene settled."""
        self._steps.clear()
        self._totals = Totals()
        for monitor in self._observer.monitors:
            monitor.reset()

    @property
    def step_count(self) -> int:
        return self._totals.steps

    @property
    def steps(self) -> tuple[StepProfile, ...]:
        """The profiles of the last `history` steps, oldest first."""
        return tuple(self._steps)

    @property
    def last(self) -> StepProfile:
        """The last step. Before the first, its durations are 0."""
        try:
            return self._steps[-1]
        except IndexError:
            return self._observer.profile(StepTimings(), 0.0)

    @property
    def mean(self) -> StepProfile:
        """The mean durations of all steps, with the last one's time, counts and memory."""
        return self._totals.mean(self.last)

    @property
    def slowest(self) -> StepProfile:
        return self._totals.slowest or self.last

    def costliest_bodies(self, count: int = 10) -> list[Cost]:
        """Returns the costliest bodies that still exist, in descending order."""
        return self._costliest(count, meshes=False)

    def costliest_meshes(self, count: int = 10) -> list[Cost]:
        """Returns the costliest meshes, height fields, chains and concave polygons."""
        return self._costliest(count, meshes=True)

    def save_trace(self, path: str | os.PathLike[str]) -> None:
        """Writes `steps` as a Chrome trace, for Perfetto or chrome://tracing."""
        trace.save(self.steps, path)

    def __str__(self) -> str:
        costs = self.costliest_bodies(), self.costliest_meshes()
        return report.as_text(self.step_count, self.mean, self.slowest, *costs)

    def __repr__(self) -> str:
        return f"<Profiler of {self.step_count:,} steps, {self.mean.step_ms:.3f} ms each>"

    def _summary(self) -> dict[str, Any]:
        """Returns the report as plain data, which --json prints."""
        mean, slowest = self.mean, self.slowest
        parts = "name", "ms", "contacts_ms", "solver_ms", "continuous_ms"
        return {
            "steps": self.step_count,
            "step_ms": mean.step_ms,
            "slowest_ms": slowest.step_ms,
            "slowest_time": slowest.time,
            "stages": mean.stages,
            "other_ms": mean.other_ms,
            "update_ms": mean.update_ms,
            "threads": list(mean.threads),
            "counts": mean.counts,
            "memory": mean.memory,
            "bodies": [{part: getattr(c, part) for part in parts} for c in self.costliest_bodies()],
            "meshes": [{"name": c.name, "ms": c.ms} for c in self.costliest_meshes()],
        }

    def _costliest(self, count: int, meshes: bool) -> list[Cost]:
        count = _core.check_whole(count, "count", 0, 10**9)
        monitors = self._observer.monitors
        costs = [cost for m in monitors for cost in m.costliest(count, meshes, self.step_count)]
        return sorted(costs, key=lambda cost: -cost.ms)[:count]

    def _add(self, step: StepProfile) -> None:
        self._steps.append(step)
        self._totals.add(step)


class _StepObserver(Observer):
    """Combines the steps of a scene's worlds, and the time around them, into one profile.

    The time spent in other observers is subtracted, so a pause in the debugger is not a slow step.
    """

    def __init__(self, subject: Scene | AnyWorld, profiler: Profiler) -> None:
        self._subject, self._profiler = subject, profiler
        self._worlds = subject._worlds if isinstance(subject, Scene) else [subject]
        self.monitors: list[WorldMonitor] = []
        self._is_open = True
        self._timings: StepTimings | None = None  # Set only during a scene's step.
        # s. The `Observers.seconds` of the worlds when a step began, and of the scene when a frame
        # did.
        self._in_worlds = self._in_steps = 0.0
        self._update_ms = 0.0
        self._frames: list[tuple[str, float, float]] = []
        self._add_monitors()
        if isinstance(subject, Scene):
            subject._observers.add(self)

    def close(self) -> None:
        if self._is_open:
            self._is_open = False
            self._subject._observers.remove(self)
            for monitor in self.monitors:
                monitor.close()

    def before_frame(self, subject: Any) -> None:
        self._in_steps = subject._observers.seconds

    def after_frame(self, subject: Any) -> None:
        clocks = subject._observers
        self._update_ms += 1000 * (clocks.ended - clocks.began - clocks.seconds + self._in_steps)
        if len(self._frames) < 100:  # A paused game runs any number of frames with no step.
            self._frames.append(("Frame", 1000 * clocks.began, 1000 * clocks.ended))

    def before_step(self, subject: Any) -> None:
        self._add_monitors()
        self._timings, self._in_worlds = StepTimings(), self._seconds_in_worlds()

    def after_step(self, subject: Any) -> None:
        timings, self._timings = self._timings, None
        if timings is None:
            return
        began, ended = 1000 * subject._observers.began, 1000 * subject._observers.ended
        scripts = ended - began - 1000 * (self._seconds_in_worlds() - self._in_worlds)
        timings.stages["scripts"] = scripts
        timings.step_ms += scripts
        first, last = self.monitors[0].world._observers, self.monitors[-1].world._observers
        timings.timeline.spans.append(("Scene.step", began, ended))
        if began <= 1000 * first.began <= 1000 * last.ended <= ended:
            timings.timeline.spans.append((STAGES["scripts"], began, 1000 * first.began))
            timings.timeline.spans.append((STAGES["scripts"], 1000 * last.ended, ended))
        self._finish(timings)

    def profile(self, timings: StepTimings, update_ms: float) -> StepProfile:
        counts = map(sum, zip(*(monitor.counts for monitor in self.monitors), strict=True))
        memory = map(sum, zip(*(monitor.memory for monitor in self.monitors), strict=True))
        return StepProfile(
            self._worlds[0].time,
            timings.step_ms,
            timings.stages,
            (timings.step_ms - timings.waiting_ms, *timings.workers.values()),
            update_ms,
            dict(zip(COUNTS, counts, strict=True)),
            dict(zip(MEMORY, memory, strict=True)),
            timings.timeline,
        )

    def _add_monitors(self) -> None:
        """Adds a monitor for each new world. A scene creates its 2D world only when needed."""
        for world in self._worlds[len(self.monitors) :]:
            self.monitors.append(WorldMonitor(world, self._world_stepped))

    def _seconds_in_worlds(self) -> float:
        return sum(monitor.world._observers.seconds for monitor in self.monitors)

    def _world_stepped(self, monitor: WorldMonitor) -> None:
        timings = self._timings or StepTimings()
        if monitor.read(timings) and self._timings is None:
            self._finish(timings)

    def _finish(self, timings: StepTimings) -> None:
        timings.timeline.spans.extend(self._frames)
        self._profiler._add(self.profile(timings, self._update_ms))
        self._update_ms, self._frames = 0.0, []
