"""The results that a profiler returns. Durations are in milliseconds."""

from dataclasses import dataclass, field
from itertools import zip_longest
from typing import Any, NamedTuple

STAGES = {
    "broad_phase": "Broad phase",
    "narrow_phase": "Mid and narrow phase",
    "soft_bodies": "Soft bodies",
    "solver": "Solver",
    "continuous": "Continuous",
    "events": "Triggers, events, sleep",
    "callbacks": "Callbacks",
    "scripts": "Scripts",
}
COUNTS = "bodies", "awake_bodies", "colliders", "pairs", "contacts", "joints"
MEMORY = "bodies", "contacts", "broad_phase", "solver", "shapes"


class Timeline(NamedTuple):
    """The time spans within one step or frame, in milliseconds on the `perf_counter` clock."""

    spans: list[tuple[str, float, float]]  # The name, start and end, on the stepping thread.
    # Each worker's number, and its spans on the core's clock, packed as pairs of doubles.
    workers: list[tuple[int, bytes]]


@dataclass(frozen=True, slots=True)
class StepProfile:
    """The measurements of one step, or the mean of many."""

    time: float  # s. The world's time after the step.
    step_ms: float  # Timed around the whole step, not summed from the stages.
    stages: dict[str, float]  # Has every key of `STAGES`.
    threads: tuple[float, ...]  # Each thread's busy time, the stepping thread first.
    update_ms: float  # The time in a scene's frames since the previous step, excluding steps.
    counts: dict[str, int]
    memory: dict[str, int]  # Bytes.
    _timeline: Timeline | None = field(default=None, repr=False, compare=False)

    @property
    def other_ms(self) -> float:
        """The time outside all stages, spent on calling into the core and returning."""
        return self.step_ms - sum(self.stages.values())


@dataclass(frozen=True, slots=True)
class Cost:
    """The mean milliseconds per step spent on one body or mesh, summed over all threads."""

    subject: Any  # The body, or the mesh's collider.
    name: str
    contacts_ms: float  # Measured.
    solver_ms: float  # Estimated. 0 for a mesh.
    continuous_ms: float  # Measured. 0 for a mesh.

    @property
    def ms(self) -> float:
        return self.contacts_ms + self.solver_ms + self.continuous_ms


class Totals:
    """Sums over all steps, including those that the history has dropped."""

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
