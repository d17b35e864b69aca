"""What a profiler hands out. Durations are in milliseconds."""

from __future__ import annotations

from dataclasses import dataclass, field
from itertools import zip_longest
from typing import Any, NamedTuple

STAGES = {
    "broad_phase": "Broad phase",
    "narrow_phase": "Mid and narrow phase",
    "solver": "Solver",
    "continuous": "Continuous",
    "events": "Triggers, events, sleep",
    "callbacks": "Callbacks",
    "scripts": "Scripts",
}
COUNTS = "bodies", "awake_bodies", "colliders", "pairs", "contacts", "joints"
MEMORY = "bodies", "contacts", "broad_phase", "solver", "shapes"


class Timeline(NamedTuple):
    """When the parts of one step or frame ran, in milliseconds by `perf_counter`."""

    spans: list[tuple[str, float, float]]  # On the stepping thread.
    # Each is a worker's number, and its spans by the core's clock as pairs of doubles.
    workers: list[tuple[int, bytes]]


@dataclass(frozen=True, slots=True)
class StepProfile:
    """One step, or the mean of many."""

    time: float  # s. The world's, after the step.
    step_ms: float  # By a clock of its own, around the whole step.
    stages: dict[str, float]  # Has every key of `STAGES`.
    threads: tuple[float, ...]  # How long each was busy, the stepping thread first.
    update_ms: float  # A scene's frames since the step before, without their steps.
    counts: dict[str, int]
    memory: dict[str, int]  # Bytes.
    _timeline: Timeline | None = field(default=None, repr=False, compare=False)

    @property
    def other_ms(self) -> float:
        """What no stage accounts for: getting into the core and out again."""
        return self.step_ms - sum(self.stages.values())


@dataclass(frozen=True, slots=True)
class Cost:
    """The mean milliseconds a step that one body or mesh has cost, on all threads together."""

    subject: Any  # The body, or the mesh's collider.
    name: str
    contacts_ms: float  # Measured.
    solver_ms: float  # Estimated. 0 for a mesh.
    continuous_ms: float  # Measured. 0 for a mesh.

    @property
    def ms(self) -> float:
        return self.contacts_ms + self.solver_ms + self.continuous_ms


class Totals:
    """Sums over all steps, also those that the history has let go."""

    def __init__(self) -> None:
        self.steps = 0
        self.slowest: StepProfile | None = None
        self._step_ms = self._update_ms = 0.0
        self._stages = dict.fromkeys(STAGES, 0.0)
        self._threads: list[float] = []

    def add(self, step: StepProfile) -> None:
        self.steps += 1
        self._step_ms += step.step_ms
        self._update_ms += step.update_ms
        for name, ms in step.stages.items():
            self._stages[name] += ms
        self._threads = [a + b for a, b in zip_longest(self._threads, step.threads, fillvalue=0.0)]
        if self.slowest is None or step.step_ms > self.slowest.step_ms:
            self.slowest = step

    def mean(self, last: StepProfile) -> StepProfile:
        n = max(self.steps, 1)
        stages = {name: ms / n for name, ms in self._stages.items()}
        threads = tuple(ms / n for ms in self._threads)
        step_ms, update_ms = self._step_ms / n, self._update_ms / n
        return StepProfile(last.time, step_ms, stages, threads, update_ms, last.counts, last.memory)
