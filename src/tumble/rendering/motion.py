"""How bodies move, and the arrows that show it."""

from collections.abc import Sequence
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from tumble.kinematics.sampling import velocity_of
from tumble.physics.arrays import Floats
from tumble.physics.world import AnyWorld
from tumble.rendering.camera import RenderCamera
from tumble.rendering.frame import RenderFrame, body_keys, row_keys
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


def measure_bodies(world: AnyWorld) -> Bodies:
    """A force is the net force over the last step. A kinematic or a soft body has none."""
    bodies = [body for body in world.rigidbodies if body._enabled]
    table, axes = np.zeros(len(bodies), BODY), world._dimensions
    if bodies:
        table["id"] = [body_keys(body.id, axes) for body in bodies]
        table["centre"][:, :axes] = [tuple(body.world_center_of_mass) for body in bodies]
        table["velocity"][:, :axes] = [tuple(velocity_of(body)) for body in bodies]
        table["mass"] = [0 if b.is_kinematic or b.mass == np.inf else b.mass for b in bodies]
        table["force"][:, :axes] = [tuple(body.acceleration) for body in bodies]
        table["force"] *= table["mass"][:, None]
    soft = [body for body in world.soft_bodies if body.enabled]
    more = np.zeros(len(soft), BODY)
    for row, body in zip(more, soft, strict=True):
        row["id"] = body_keys(body.id, axes)
        row["centre"][:axes], row["velocity"][:axes] = body.center_of_mass, body.velocity
    return np.concatenate([table, more]) if soft else table


def locate_bodies(frames: Sequence[RenderFrame]) -> Bodies:
    """For frames that come without their world. A body is at its colliders' or vertices' mean."""
    owners = np.concatenate([row_keys(frame) for frame in frames])
    positions = np.vstack([rows for frame in frames for rows in _row_positions(frame)])
    ids, which, counts = np.unique(owners, return_inverse=True, return_counts=True)
    table = np.zeros(len(ids), BODY)
    table["id"] = ids
    np.add.at(table["centre"], which, positions / counts[which, None])
    return np.asarray(table[ids != 0])


def _row_positions(frame: RenderFrame) -> list[NDArray[Any]]:
    """In the order of `row_keys`."""
    soft = [body.positions.mean(axis=0, dtype=float) for body in frame.soft_bodies]
    return [frame.positions, frame.particles.positions, *soft]


def estimate_bodies(run: Sequence[Sequence[RenderFrame]], times: Sequence[float]) -> list[Bodies]:
    """As `locate_bodies`, with velocities."""
    tables = list(map(locate_bodies, run))
    # A central difference, or a one-sided one where a body was made or destroyed.
    for index, table in enumerate(tables):
        moves, durations = np.zeros((len(table), 3)), np.zeros((len(table), 1))
        for other, sign in ((max(index - 1, 0), -1), (min(index + 1, len(tables) - 1), 1)):
            rows, others = common_rows(table["id"], tables[other]["id"])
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


def common_rows(ids: NDArray[np.int64], others: NDArray[np.int64]) -> tuple[Any, Any]:
    """Where in each the ids that both have first stand."""
    return np.intersect1d(ids, others, return_indices=True)[1:]
