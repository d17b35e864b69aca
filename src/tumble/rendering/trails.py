"""The paths of bodies through every step of a run, with the corners of their bounces."""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from tumble.physics.arrays import Floats
from tumble.rendering.camera import RenderCamera
from tumble.rendering.frame import DebugLines, RenderFrame, row_keys
from tumble.rendering.lines import segments
from tumble.rendering.motion import Bodies, common_rows

MAX_POINTS = 2_000_000  # Steps times bodies that a film keeps for its trails, in about 100 MB.

_STEP_COST = 10  # Points that take as much memory as a step without any.
_STRIDE = 2.5  # Pixels that a body moves before its trail gets another segment.
_LEAST_CORNER = 0.5  # Pixels by which a corner must stand off the straight way to be drawn.
_MAX_SEGMENTS = 20_000  # Of all trails. Beyond that the oldest go.
_SEGMENT = np.dtype([("ends", "f8", (2, 3)), ("color", "u1", 4), ("time", "f8"), ("id", "i8")])


class Sample(NamedTuple):
    """Where the bodies are at one time."""

    time: float  # s
    ids: NDArray[np.int64]
    centres: Floats
    # A world's are the same. Those of frames are of the steps before and after this time.
    velocities_before: NDArray[Any]
    velocities_after: NDArray[Any]

    @classmethod
    def of(cls, time: float, bodies: Bodies) -> "Sample":
        velocities = bodies["velocity"].copy()
        return cls(time, bodies["id"].copy(), bodies["centre"].copy(), velocities, velocities)


class StepLog:
    """A sample of each step. Whenever it is full, it keeps every second one from then on."""

    def __init__(self) -> None:
        self.samples: list[Sample] = []
        self._steps, self._every, self._points = -1, 1, 0

    def count_step(self) -> bool:
        """Returns whether this one is to be added."""
        self._steps += 1
        return self._steps % self._every == 0

    def add(self, time: float, bodies: Bodies) -> None:
        self.samples.append(Sample.of(time, bodies))
        self._points += len(bodies) + _STEP_COST
        if self._points > MAX_POINTS:
            self.samples, self._every = self.samples[::2], 2 * self._every
            self._points = sum(len(sample.ids) + _STEP_COST for sample in self.samples)

    def estimate_velocities(self) -> None:
        """For frames, which hold none. A difference across a bounce would blur its corner."""
        self.samples = [
            sample._replace(velocities_after=sample.velocities_after.copy())
            for sample in self.samples
        ]
        for first, second in zip(self.samples, self.samples[1:], strict=False):
            rows, later = common_rows(first.ids, second.ids)
            moves = second.centres[later] - first.centres[rows]
            velocities = moves / ((second.time - first.time) or np.inf)
            first.velocities_after[rows] = second.velocities_before[later] = velocities


class Trails:
    """The paths of bodies' centres over the last `seconds`, which may be infinite."""

    def __init__(self, seconds: float, steps: Sequence[Sample]) -> None:
        self._seconds, self._steps = seconds, list(reversed(steps))
        self._segments = np.empty(0, _SEGMENT)
        self._frames: Sequence[RenderFrame] = ()  # Of the last instant.
        nowhere = np.empty((0, 3))
        self._last = Sample(-1.0, np.empty(0, np.int64), nowhere, nowhere, nowhere)
        self._ends = nowhere  # Where the finished segments of each of its bodies end.

    def advance(
        self, time: float, frames: Sequence[RenderFrame], bodies: Bodies, camera: RenderCamera
    ) -> DebugLines:
        """Takes the next instant of the run, and returns the trails as they are then."""
        pixel = camera.span / camera.size[1]
        new = [part for step in self._until(time, bodies) for part in self._extend(step, pixel)]
        tips = _segments(self._last.ids, self._ends, self._last.centres, time)
        new_segments = np.concatenate([*new, tips])
        for frame in (*self._frames, *frames):  # A body may have been removed between the two.
            _paint(new_segments, frame)
        self._frames = frames
        drawn = np.concatenate([self._segments, new_segments])
        drawn = drawn[drawn["time"] > time - self._seconds][-_MAX_SEGMENTS - len(tips) :]
        self._segments = drawn[: len(drawn) - len(tips)]
        # They fade in the second half of their life.
        colors = drawn["color"].copy()
        colors[:, 3] = colors[:, 3] * np.minimum(2 - 2 * (time - drawn["time"]) / self._seconds, 1)
        return DebugLines(drawn["ends"], colors)

    def _until(self, time: float, bodies: Bodies) -> Iterator[Sample]:
        while self._steps and self._steps[-1].time <= time:
            yield self._steps.pop()
        if self._last.time < time:
            yield Sample.of(time, bodies)

    def _extend(self, now: Sample, pixel: float) -> list[NDArray[Any]]:
        """Returns the segments that this step finishes."""
        last, seconds = self._last, now.time - self._last.time
        rows, before = common_rows(now.ids, last.ids)
        starts, moves = last.centres[before], now.centres[rows] - last.centres[before]
        coming, going = last.velocities_before[before], now.velocities_after[rows]
        # A body that has moved much further than its speed allows was teleported.
        reach = 1.5 * np.maximum(_lengths(coming), _lengths(going)) * seconds
        has_run = _lengths(moves) < reach + 4 * _STRIDE * pixel
        ends = now.centres.copy()
        ends[rows[has_run]] = self._ends[before[has_run]]

        corners, depths = _corners(moves, coming, going, seconds)
        has_corner = has_run & (depths > _LEAST_CORNER * pixel)
        turned, corners = rows[has_corner], (starts + corners)[has_corner]
        to_corners = _segments(now.ids[turned], ends[turned], corners, now.time)
        ends[turned] = corners

        done = _lengths(now.centres - ends) > _STRIDE * pixel
        strides = _segments(now.ids[done], ends[done], now.centres[done], now.time)
        ends[done] = now.centres[done]
        self._last, self._ends = now, ends
        return [to_corners, strides]


def _corners(moves: Floats, coming: Floats, going: Floats, seconds: float) -> tuple[Floats, Floats]:
    """Where each move changed from one velocity to the other, and how far off its way that is.

    The time t of the change is the least-squares answer to u·t + v·(Δt − t) = move.
    """
    changes = (coming - going).astype(float)
    squares = (changes * changes).sum(axis=1)
    times = ((moves - going * seconds) * changes).sum(axis=1) / np.where(squares, squares, np.inf)
    shares = np.clip(times / (seconds or np.inf), 0, 1)
    corners = coming * (shares * seconds)[:, None]
    # A bounce at the very start or end of a step has its corner there.
    depths = np.sqrt(squares) * seconds * np.maximum(shares * (1 - shares), 0.1)
    return np.where(shares[:, None] < 1, corners, moves), depths


def _segments(ids: NDArray[np.int64], starts: Floats, ends: Floats, time: float) -> NDArray[Any]:
    table = np.zeros(len(ids), _SEGMENT)
    table["id"], table["ends"], table["time"] = ids, segments(starts, ends), time
    return table


def _paint(table: NDArray[Any], frame: RenderFrame) -> None:
    """Gives each segment the colour of its body's first collider that shows."""
    soft_colors = np.array([body.color for body in frame.soft_bodies], np.uint8).reshape(-1, 4)
    are_soft_shown = np.array([body.visible for body in frame.soft_bodies], bool)
    shown = np.r_[frame.visible, np.ones(len(frame.particles.body_ids), bool), are_soft_shown]
    keys, firsts = np.unique(row_keys(frame)[shown], return_index=True)
    colors = np.vstack([frame.colors, frame.particles.colors, soft_colors])[shown][firsts]
    is_there = np.isin(table["id"], keys)
    table["color"][is_there] = colors[np.searchsorted(keys, table["id"][is_there])]


def _lengths(vectors: NDArray[Any]) -> Floats:
    return np.asarray(np.linalg.norm(vectors.astype(float), axis=1))
