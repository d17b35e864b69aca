"""Reads the core's timing probe in one world, on behalf of a `Profiler`."""

from __future__ import annotations

import functools
from collections.abc import Callable
from time import perf_counter
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tumble import _core
from tumble.physics.observers import Observer
from tumble.physics.world import AnyWorld
from tumble.profiling.figures import STAGES, Cost, Timeline
from tumble.scene.finding import label

_COST_RECORD = np.dtype([("id", np.uint64), ("ms", np.float64, 3)])
_MEMORY_INTERVAL = 32  # Steps between memory counts, since each one visits every collider.


@functools.cache
def clock_shift() -> float:
    """Returns the offset in ms that converts the core's clock to that of `perf_counter`."""
    samples = [(perf_counter(), _core.clock_ms(), perf_counter()) for _ in range(16)]
    before, core, after = min(samples, key=lambda sample: sample[2] - sample[0])
    return 500 * (before + after) - core


class StepTimings:
    """Accumulates one step's timings, from one world or from both of a scene's."""

    def __init__(self) -> None:
        self.step_ms = self.waiting_ms = 0.0
        self.stages = dict.fromkeys(STAGES, 0.0)
        self.workers: dict[int, float] = {}
        self.timeline = Timeline([], [])

    def add(self, stage: str, began: float, ended: float) -> None:
        self.stages[stage] += ended - began
        self.timeline.spans.append((STAGES[stage], began, ended))


class WorldMonitor(Observer):
    """Observes one world, and calls `stepped` after each of its steps."""

    def __init__(self, world: AnyWorld, stepped: Callable[[WorldMonitor], None]) -> None:
        self.world = world
        self._stepped = stepped
        self._probe = _core.Probe(world)
        self._last_began = self._probe.last_step()[0]
        self._final: dict[bool, NDArray[Any]] | None = None
        self.reset()
        world._observers.add(self)

    def reset(self) -> None:
        # Profilers of one world share its probe, so each subtracts the totals that it started with.
        self._start = {meshes: self._cost_records(meshes) for meshes in (False, True)}
        self._steps = 0
        if self._final is None:
            self.counts, self.memory = self._probe.counts(), self._probe.memory()

    def close(self) -> None:
        self.world._observers.remove(self)
        self._final = {meshes: self._cost_records(meshes) for meshes in (False, True)}
        self._probe.close()

    def after_step(self, subject: Any) -> None:
        self._stepped(self)

    def read(self, timings: StepTimings) -> bool:
        """Adds the timings of the last step. Returns False if it was rejected before it began."""
        began, laps, threads = self._probe.last_step()
        if began == self._last_began:
            return False
        self._last_began, clocks = began, self.world._observers
        timings.step_ms += 1000 * (clocks.ended - clocks.began)
        name = f"{type(self.world).__name__}.step"
        timings.timeline.spans.append((name, 1000 * clocks.began, 1000 * clocks.ended))
        for stage, ended in laps:
            timings.add(stage, began + clock_shift(), ended + clock_shift())
            began = ended
        if clocks.callbacks_began > clocks.began:
            timings.add("callbacks", 1000 * clocks.callbacks_began, 1000 * clocks.ended)
        for number, (working, waiting, spans) in enumerate(threads):
            timings.waiting_ms += waiting
            if number:
                timings.workers[number] = timings.workers.get(number, 0) + working
                timings.timeline.workers.append((number, spans))
        self.counts = self._probe.counts()
        # The core's tables grow during the first steps, so those are all counted.
        if self._steps % _MEMORY_INTERVAL == 0 or self._steps < 4:
            self.memory = self._probe.memory()
        self._steps += 1
        return True

    def costliest(self, count: int, meshes: bool, steps: int) -> list[Cost]:
        now, start = self._cost_records(meshes), self._start[meshes]
        ms, shared = now["ms"].copy(), min(len(now), len(start))
        is_same = now["id"][:shared] == start["id"][:shared]
        ms[:shared][is_same] -= start["ms"][:shared][is_same]
        ms = ms.clip(min=0) / max(steps, 1)
        total = ms.sum(axis=1)
        owners: dict[int, Any] = self.world._colliders if meshes else self.world._bodies
        costs: list[Cost] = []
        for index in np.argsort(-total, kind="stable"):
            if len(costs) == count or total[index] == 0:
                break
            if (subject := owners.get(int(now["id"][index]))) is not None:
                costs.append(Cost(subject, str(label(subject)), *ms[index].tolist()))
        return costs

    def _cost_records(self, meshes: bool) -> NDArray[Any]:
        if self._final is not None:
            return self._final[meshes]
        return np.frombuffer(self._probe.costs(meshes), _COST_RECORD)
