"""Line segments, shaped (n, 2, 3), for many things at once."""

import math
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

Points = NDArray[np.floating[Any]]


def rotation_axes(poses: Points) -> Points:
    """Where each of the poses (n, 7) turns X, Y and Z to, as the rows of (n, 3, 3)."""
    x, y, z, w = poses[:, 3:].T
    halves = (
        *(0.5 - y * y - z * z, x * y + z * w, x * z - y * w),
        *(x * y - z * w, 0.5 - x * x - z * z, y * z + x * w),
        *(x * z + y * w, y * z - x * w, 0.5 - x * x - y * y),
    )
    return np.asarray(2 * np.stack(halves, -1).reshape(-1, 3, 3))


def upright_axes(up: ArrayLike) -> NDArray[np.float64]:
    """X, Y and Z as rows, after the shortest turn that takes Y to the unit vector `up`."""
    x, y, z = np.asarray(up, float)
    turn = np.array((z, 0, -x, 1 + y)) if x or z or y > 0 else np.array((1.0, 0, 0, 0))
    return np.asarray(rotation_axes(np.r_[0, 0, 0, turn / math.hypot(*turn)][None])[0], float)


def transform_points(poses: Points, points: ArrayLike) -> Points:
    """Local points (m, 3) or (n, m, 3) under each of the poses (n, 7), as (n, m, 3)."""
    return np.asarray(np.asarray(points, poses.dtype) @ rotation_axes(poses) + poses[:, None, :3])


def segments(starts: ArrayLike, ends: ArrayLike) -> Points:
    return np.stack(np.broadcast_arrays(starts, ends), -2).reshape(-1, 2, 3)


def paths(points: Points) -> Points:
    """Through the points of each row of (..., m, 3)."""
    return segments(points[..., :-1, :], points[..., 1:, :])


def crosses(points: Points, size: float, dimensions: int) -> Points:
    arms = np.eye(3)[:dimensions] * size
    return segments(points[:, None] - arms, points[:, None] + arms)


def arrows(starts: Points, vectors: Points, head: float) -> Points:
    """The barbs are at most `head` long, and lie in the plane z = 0 if the arrow does."""
    lengths = np.linalg.norm(vectors, axis=1, keepdims=True)
    shown = lengths[:, 0] > 1e-3 * head
    starts, vectors, lengths = starts[shown], vectors[shown], lengths[shown]
    ways, tips = vectors / lengths, starts + vectors
    sides = np.cross(ways, np.where(abs(ways[:, 2:]) < 0.9, (0, 0, 1), (1, 0, 0)))
    barbs = [tips - (ways + sides * k) * np.minimum(head, 0.3 * lengths) for k in (-0.4, 0.4)]
    return segments(tips, np.array([starts, *barbs]))


def boxes(lows: Points, highs: Points, dimensions: int) -> Points:
    corners = np.arange(2**dimensions)
    pairs = [(c, c | 1 << k) for c in corners for k in range(dimensions) if not c >> k & 1]
    is_high = np.array(pairs)[..., None] >> np.arange(3) & 1
    return np.where(is_high, highs[:, None, None], lows[:, None, None]).reshape(-1, 2, 3)


def arcs(lows: ArrayLike, highs: ArrayLike, first: int, second: int, count: int = 24) -> Points:
    """Points (n, count + 1, 3) of radius 1, by angles in radians from one axis towards another."""
    angles = np.linspace(np.atleast_1d(lows), np.atleast_1d(highs), count + 1, axis=-1)
    points = np.zeros((*angles.shape, 3))
    points[..., first], points[..., second] = np.cos(angles), np.sin(angles)
    return points


def ring(first: int, second: int) -> Points:
    return np.asarray(arcs(0, math.tau, first, second)[0])


def to_3d(points: Any) -> Points:
    """Points of either dimension, as rows of three."""
    rows = np.atleast_2d(np.array(points, float))
    return rows if rows.shape[1] == 3 else np.pad(rows, ((0, 0), (0, 1)))
