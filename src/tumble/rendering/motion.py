"""How bodies move, shown as trails and arrows."""

from collections.abc import Sequence
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from tumble.kinematics.sampling import velocity_of
from tumble.physics.arrays import Floats
from tumble.physics.world import AnyWorld
from tumble.rendering.camera import RenderCamera
from tumble.rendering.frame import DebugLines, RenderFrame, body_keys, row_keys
from tumble.rendering.lines import segments
from tumble.rendering.palette import Rgba

Arrow = Literal["velocity", "force"]
Bodies = NDArray[Any]  # Rows of `BODY`, whose ids are `body_keys`.

BODY = np.dtype(
    [("id", "i8"), ("centre", "f8", 3), ("velocity", "f4", 3), ("force", "f4", 3), ("mass", "f4")]
)
ARROW_COLORS: dict[Arrow, Rgba] = {"velocity": (0, 165, 255, 255), "force": (255, 56, 96, 255)}

_ARROW_LENGTH = 0.2  # Of a long arrow, as a share of the picture's height.
_LONGEST_ARROW = 1.5  # In such lengths. An impact's force would else cross the picture.
_LONG = 0.9  # The share of all arrows that are no longer than a long one.
_STILL = 0.01  # Picture heights. What would move a body less in the whole run is noise.
_TRAIL_STEP = 2.5  # Pixels that a body moves before its trail gets another segment.
_MAX_SEGMENTS = 20_000  # Of all trails. Beyond that the oldest go.


def measure_bodies(world: AnyWorld) -> Bodies:
    """A force is the net force over the last step. A kinematic body has none."""
    bodies = [body for body in world.rigidbodies if body._enabled]
    table, axes = np.zeros(len(bodies), BODY), world._dimensions
    if bodies:
        table["id"] = [body_keys(body.id, axes) for body in bodies]
        table["centre"][:, :axes] = [tuple(body.world_center_of_mass) for body in bodies]
        table["velocity"][:, :axes] = [tuple(velocity_of(body)) for body in bodies]
        table["mass"] = [0 if b.is_kinematic or b.mass == np.inf else b.mass for b in bodies]
        table["force"][:, :axes] = [tuple(body.acceleration) for body in bodies]
        table["force"] *= table["mass"][:, None]
    return table


def estimate_bodies(run: Sequence[Sequence[RenderFrame]], times: Sequence[float]) -> list[Bodies]:
    """For frames that come without their world. A body is at the mean of its colliders."""
    tables = []
    for frames in run:
        owners = np.concatenate([row_keys(frame) for frame in frames])
        positions = np.vstack(
            [rows for f in frames for rows in (f.positions, f.particles.positions)]
        )
        ids, which, counts = np.unique(owners, return_inverse=True, return_counts=True)
        table = np.zeros(len(ids), BODY)
        table["id"] = ids
        np.add.at(table["centre"], which, positions / counts[which, None])
        tables.append(table[ids != 0])
    # A central difference, or a one-sided one where a body was made or destroyed.
    for index, table in enumerate(tables):
        moves, durations = np.zeros((len(table), 3)), np.zeros((len(table), 1))
        for other, sign in ((max(index - 1, 0), -1), (min(index + 1, len(tables) - 1), 1)):
            rows, others = _common_rows(table["id"], tables[other]["id"])
            moves[rows] += sign * (tables[other]["centre"][others] - table["centre"][rows])
            durations[rows] += sign * (times[other] - times[index])
        table["velocity"] = moves / np.where(durations > 0, durations, np.inf)
    return tables


def arrow_unit(
    kind: Arrow, run: Sequence[Bodies], cameras: Sequence[RenderCamera], duration: float
) -> float:
    """The speed or force that a long arrow stands for, all through a run."""
    sizes, time = [], max(duration, 1.0)
    for bodies, camera in zip(run, cameras, strict=True):
        pixels = camera.project(bodies["centre"])[:, :2]
        seen = bodies[((pixels >= 0) & (pixels <= camera.size)).all(axis=1)]
        size = np.linalg.norm(seen[kind].astype(float), axis=1)
        least = _STILL * camera.span / time * (seen["mass"] / time if kind == "force" else 1)
        sizes.append(size[size > least])
    every = np.concatenate(sizes)
    return float(np.quantile(every, _LONG)) if len(every) else np.inf


def arrow_length(camera: RenderCamera) -> float:
    """Of a long arrow, in the world's units."""
    return _ARROW_LENGTH * camera.span * min(camera.size) / camera.size[1]


def arrows(kind: Arrow, bodies: Bodies, unit: float, camera: RenderCamera) -> tuple[Floats, Rgba]:
    vectors = bodies[kind].astype(float) / unit
    vectors /= np.maximum(np.linalg.norm(vectors, axis=1, keepdims=True) / _LONGEST_ARROW, 1)
    tails = bodies["centre"]
    return np.asarray(segments(tails, tails + vectors * arrow_length(camera))), ARROW_COLORS[kind]


class Trails:
    """The paths of bodies' centres over the last `seconds`, which may be infinite."""

    _SEGMENT = np.dtype([("ends", "f8", (2, 3)), ("color", "u1", 4), ("time", "f8")])

    def __init__(self, seconds: float) -> None:
        self._seconds, self._time = seconds, 0.0
        self._segments = np.empty(0, self._SEGMENT)
        self._bodies = np.empty(0, BODY)  # As they were last given.
        self._ends = np.empty((0, 3))  # Where the finished segments of each of those end.

    def advance(
        self, time: float, frames: Sequence[RenderFrame], bodies: Bodies, camera: RenderCamera
    ) -> DebugLines:
        """Takes the next instant of the run, and returns the trails as they are then."""
        rows, before = _common_rows(bodies["id"], self._bodies["id"])
        step = _TRAIL_STEP * camera.span / camera.size[1]
        # A body that has moved much further than its speed allows was teleported.
        speeds = [_lengths(self._bodies["velocity"][before]), _lengths(bodies["velocity"][rows])]
        moves = _lengths(bodies["centre"][rows] - self._bodies["centre"][before])
        has_run = moves < 1.5 * np.maximum(*speeds) * (time - self._time) + 4 * step
        ends = bodies["centre"].copy()
        ends[rows[has_run]] = self._ends[before[has_run]]
        tips = np.zeros(len(bodies), self._SEGMENT)
        tips["ends"], tips["time"] = segments(ends, bodies["centre"]), time
        for frame in frames:
            shown = np.append(frame.visible, np.ones(len(frame.particles.body_ids), bool))
            rows, parts = _common_rows(bodies["id"], row_keys(frame)[shown])
            tips["color"][rows] = np.vstack([frame.colors, frame.particles.colors])[shown][parts]
        is_finished = _lengths(bodies["centre"] - ends) > step
        ends[is_finished] = bodies["centre"][is_finished]
        kept = self._segments[self._segments["time"] > time - self._seconds]
        self._segments = np.concatenate([kept, tips[is_finished]])[-_MAX_SEGMENTS:]
        self._time, self._bodies, self._ends = time, bodies, ends
        drawn = np.concatenate([self._segments, tips[~is_finished]])
        # They fade in the second half of their life.
        drawn["color"][:, 3] = drawn["color"][:, 3] * np.minimum(
            2 * (1 - (time - drawn["time"]) / self._seconds), 1
        )
        return DebugLines(drawn["ends"], drawn["color"])


def _common_rows(ids: NDArray[np.int64], others: NDArray[np.int64]) -> tuple[Any, Any]:
    """Where in each the ids that both have first stand."""
    return np.intersect1d(ids, others, return_indices=True)[1:]


def _lengths(vectors: NDArray[Any]) -> Floats:
    return np.asarray(np.linalg.norm(vectors.astype(float), axis=1))
