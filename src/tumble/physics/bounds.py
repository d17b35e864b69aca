"""Axis-aligned boxes."""

from __future__ import annotations

from math import inf
from typing import Any, Generic, NamedTuple

from numpy.typing import ArrayLike

from tumble import _core
from tumble._core import V


class Bounds(NamedTuple, Generic[V]):
    """A box along the world's axes."""

    min: V
    max: V

    @property
    def center(self) -> V:
        return _corners(self)[0] + self.extents  # type: ignore[no-any-return]

    @property
    def size(self) -> V:
        low, high = _corners(self)
        return high - low  # type: ignore[no-any-return]

    @property
    def extents(self) -> V:
        """Half the size."""
        return self.size / 2  # type: ignore[operator, return-value]

    def contains(self, point: ArrayLike) -> bool:
        """Whether the point is inside it or on it."""
        return self.sqr_distance(point) == 0

    def intersects(self, other: Bounds[V]) -> bool:
        """Whether the two overlap or touch."""
        (low, high), (other_low, other_high) = _corners(self), _corners(other)
        return bool(min(high.min(other_high) - low.max(other_low)) >= 0)

    def closest_point(self, point: ArrayLike) -> V:
        """A point inside it is its own closest."""
        low, high = _corners(self)
        return low.max(high.min(_core.check_point(point, "point", len(low))))  # type: ignore[no-any-return]

    def sqr_distance(self, point: ArrayLike) -> float:
        closest: Any = self.closest_point(point)
        return float((closest - point).sqr_magnitude)

    def encapsulate(self, other: ArrayLike | Bounds[V]) -> Bounds[V]:
        """The smallest box that holds this one, and a point or another box."""
        low, high = _corners(self)
        other_low, other_high = other if isinstance(other, Bounds) else (other, other)
        return Bounds(low.min(other_low), high.max(other_high))

    def expand(self, amount: float) -> Bounds[V]:
        """A box about the same centre, whose size is larger by this much on each axis."""
        low, high = _corners(self)
        half = type(low).one * (_core.check_finite(amount, "amount") / 2)
        return Bounds(low - half, high + half)

    def intersect_ray(self, origin: ArrayLike, direction: ArrayLike) -> float | None:
        """The distance at which a ray enters it: 0 from inside, and None for a miss."""
        low, high = _corners(self)
        start = _core.check_point(origin, "origin", len(low))
        way = _core.check_point(direction, "direction", len(low)).normalized
        enters, leaves = 0.0, inf
        for first, last, at, speed in zip(low, high, start, way, strict=True):
            if speed:
                near, far = sorted(((first - at) / speed, (last - at) / speed))
                enters, leaves = max(enters, near), min(leaves, far)
            elif not first <= at <= last:
                return None
        return enters if enters <= leaves else None


def _corners(bounds: Bounds[Any]) -> tuple[Any, Any]:
    """As vectors, whatever sequences it was made from. A plane's are endless."""
    if not isinstance(bounds, Bounds):
        raise TypeError(f"other must be a Bounds, got {bounds!r}")
    kind = _core.Vector3 if len(bounds.min) == 3 else _core.Vector2
    return kind(*bounds.min), kind(*bounds.max)
