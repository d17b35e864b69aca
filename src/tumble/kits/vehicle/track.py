"""Rails: a smooth line through given points."""

from math import ceil
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from tumble import _core
from tumble.physics import Vector3, arrays

Points = NDArray[np.float64]

_SPACING = 0.5  # m: a chord this long is 1 mm from a curve of 30 m radius.
_MOST_SAMPLES = 200_000


class Track:
    """It is a loop if its last point is its first.

    With `is_smooth` it goes straight from point to point, as they are those of another track.
    """

    def __init__(self, through: ArrayLike, *, is_smooth: bool = False) -> None:
        knots = np.asarray(arrays.table(through, "track", 3), float)
        if not (np.abs(knots) <= 1e9).all():
            raise ValueError("track must have finite points, within 1e9 m of the origin")
        if len(knots) > 1:
            knots = knots[np.append(True, _lengths(np.diff(knots, axis=0))[:, 0] > 1e-6)]
        if len(knots) < 2:
            raise ValueError("track needs at least two different points")
        self.is_loop = len(knots) > 3 and bool(np.abs(knots[0] - knots[-1]).max() <= 1e-6)
        self.points = knots if is_smooth or len(knots) == 2 else _sampled(knots, self.is_loop)
        self.points.flags.writeable = False
        self._distances = np.append(0, np.cumsum(_lengths(np.diff(self.points, axis=0))))
        self.length = float(self._distances[-1])
        self.rail = _core.Rail(self.points.tolist(), self.is_loop)

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "rail"}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        self.points.flags.writeable = False
        self.rail = _core.Rail(self.points.tolist(), self.is_loop)

    def point_at(self, distance: float) -> Vector3:
        distance = distance % self.length if self.is_loop else distance
        return Vector3(*(np.interp(distance, self._distances, axis) for axis in self.points.T))

    def distance_to(self, point: Vector3) -> float:
        """How far along it the nearest place to `point` is."""
        chords, offsets = np.diff(self.points, axis=0), np.asarray(point) - self.points[:-1]
        shares = np.clip((offsets * chords).sum(axis=1) / (chords * chords).sum(axis=1), 0, 1)
        i = np.argmin(_lengths(offsets - chords * shares[:, None]))
        return float(self._distances[i] + shares[i] * np.diff(self._distances)[i])


def _lengths(vectors: Points) -> Points:
    return np.sqrt((vectors * vectors).sum(axis=1, keepdims=True))  # type: ignore[no-any-return]


def _sampled(knots: Points, is_loop: bool) -> Points:
    """Cubic pieces that follow a circle through even points, and leave a long straight straight."""
    chords = np.diff(knots, axis=0)
    lengths = _lengths(chords)
    ways = chords / lengths
    corners = (np.roll(ways, 1, axis=0) * ways).sum(axis=1)[0 if is_loop else 1 :]
    if corners.min() < -0.99:
        place = knots[np.argmin(corners) + (not is_loop)]
        raise ValueError(f"track turns back on itself at {tuple(place.tolist())}")
    tangents = np.roll(chords, 1, axis=0) + chords
    tangents = np.vstack([tangents, tangents[0]])
    if not is_loop:
        for end, inner in ((0, 1), (-1, -2)):  # An end's is its neighbour's, mirrored.
            tangents[end] = 2 * (tangents[inner] * ways[end]).sum() * ways[end] - tangents[inner]
    tangents /= _lengths(tangents)
    spacing = max(_SPACING, float(lengths.sum()) / _MOST_SAMPLES)
    pieces = []
    for i, (length,) in enumerate(lengths):
        count = ceil(length / spacing)
        t = np.arange(count)[:, None] / count
        u = 1 - t
        cosine = max(((tangents[i] + tangents[i + 1]) * ways[i]).sum() / 2, 0)
        handle = 2 * length / (3 * (1 + cosine))  # That of a circular arc.
        a, b = knots[i] + tangents[i] * handle, knots[i + 1] - tangents[i + 1] * handle
        pieces.append(u * u * (u * knots[i] + 3 * t * a) + t * t * (3 * u * b + t * knots[i + 1]))
    return np.vstack([*pieces, knots[-1]])
