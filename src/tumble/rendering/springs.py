"""Springs as zigzags in 2D, and in 3D as coils, which look like those from any side."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from tumble.physics import Rigidbody, SpringJoint, SpringJoint2D
from tumble.physics.world import AnyWorld
from tumble.rendering.lines import paths, to_3d

MAX_SPRINGS = 100  # More are a cloth or a soft body, which reads better as straight lines.

_TURNS = 6
_LEAD = 0.15  # The share of its length that is straight at each end.
_RADIUS = 0.06  # As a share of its rest length, so that it keeps its width as it stretches.
_SHORTEST_REST = 0.5  # Of its length. A spring that rests at no length needs a width too.
_MATCH = 1e-5  # The rounding of a segment's ends, as a share of their coordinates.


def with_coils(ropes: NDArray[Any], world: AnyWorld, interpolate: bool) -> NDArray[Any]:
    """Replaces those of the segments that join a spring's anchors."""
    springs = [j for j in world._joints.values() if isinstance(j, SpringJoint | SpringJoint2D)]
    if not len(ropes) or not 0 < len(springs) <= MAX_SPRINGS:
        return ropes
    ends = ropes.astype(float)
    rests = np.full(len(ropes), np.nan)
    for spring in (each for each in springs if each.enabled and not each.is_broken):
        anchors = to_3d([_anchor(spring, side, interpolate) for side in "ab"])
        misses = np.minimum(*(abs(ends - way).max(axis=(1, 2)) for way in (anchors, anchors[::-1])))
        rows = np.flatnonzero((misses <= _MATCH * abs(anchors).max()) & np.isnan(rests))
        rests[rows[:1]] = spring.rest_length
    is_spring = ~np.isnan(rests)
    coils = _coils(ends[is_spring], rests[is_spring], world._dimensions)
    return np.concatenate([ropes[~is_spring], coils.astype(ropes.dtype)])


def _anchor(spring: Any, side: str, interpolate: bool) -> tuple[float, ...]:
    body, point = getattr(spring, side), getattr(spring, f"anchor_{side}")
    if body is None or not interpolate:
        return tuple(point)
    local, turn = body.inverse_transform_point(point), body.render_rotation
    turned = turn * local if isinstance(body, Rigidbody) else local.rotated(turn)
    return tuple(body.render_position + turned)


def _coils(ends: NDArray[Any], rests: NDArray[Any], dimensions: int) -> NDArray[Any]:
    spans = ends[:, 1] - ends[:, 0]
    lengths = np.linalg.norm(spans, axis=1, keepdims=True)
    ways = spans / lengths
    first = np.cross(ways, np.where(abs(ways[:, 2:]) < 0.9, (0, 0, 1), (1, 0, 0)))
    first /= np.linalg.norm(first, axis=1, keepdims=True)
    radii = _RADIUS * np.maximum(rests[:, None], _SHORTEST_REST * lengths)
    axes = np.stack([spans, first * radii, np.cross(ways, first) * radii], 1)
    turn = [(1, 0), (-1, 0)] if dimensions == 2 else [(1, 0), (0, 1), (-1, 0), (0, -1)]
    count = _TURNS * len(turn)
    along = _LEAD + (1 - 2 * _LEAD) * (np.arange(count) + 0.5) / count
    points = np.column_stack(
        [np.r_[0, _LEAD, along, 1 - _LEAD, 1], np.pad(turn * _TURNS, ((2, 2), (0, 0)))]
    )
    return paths(ends[:, :1] + points @ axes)
