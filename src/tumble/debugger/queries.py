"""The queries that a program makes, as lines. Worlds pay only while one is listened to."""

from __future__ import annotations

import functools
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from tumble.looks.framing import metre
from tumble.looks.marks import Strokes
from tumble.looks.strokes import Points, lifted, placed, segments
from tumble.looks.surfaces import outline
from tumble.physics import Quaternion
from tumble.physics.shapes import AnyShape
from tumble.physics.world import AnyWorld

HIT, MISS = "#ff4d5e", "#5cf08a"
MOST = 500  # Queries that are kept of one step, and rows of one batch.
_FAR = 100.0  # m of an endless miss that are drawn.
_NORMAL = 0.2  # m


class QueryLog:
    def __init__(self) -> None:
        self.is_muted = False  # For the debugger's own queries.
        self._worlds: list[AnyWorld] = []
        self._found: list[list[Strokes]] = []

    def listen(self, worlds: list[AnyWorld]) -> None:
        """To these worlds, and no others."""
        for world in self._worlds:
            if world not in worlds:
                world._query_hook = None
        self._worlds = list(worlds)
        for world in worlds:
            world._query_hook = self._note

    @property
    def strokes(self) -> list[Strokes]:
        """Of the queries since the last `take`."""
        every = [strokes for some in self._found for strokes in some]
        kinds = ([s.segments for s in every if s.color == color] for color in (HIT, MISS))
        return [
            Strokes(np.concatenate(some, dtype=np.float32), color)
            for some, color in zip(kinds, (HIT, MISS), strict=True)
            if some
        ]

    def take(self) -> list[Strokes]:
        strokes, self._found = self.strokes if self._found else [], []
        return strokes

    def _note(self, world: AnyWorld, query: str, *answer_and_arguments: Any) -> None:
        if len(self._found) < MOST and not self.is_muted:
            self._found.append(list(_SKETCHES[query](world, *answer_and_arguments)))


def _ends(world: AnyWorld, starts: Points, directions: Any, distances: Any) -> Points:
    ways = lifted(directions)[:MOST]
    lengths = np.atleast_1d(np.array(distances, float))[:MOST, None]
    lengths = np.where(np.isfinite(lengths), lengths, _FAR * metre(world))
    return np.asarray(starts + ways / np.linalg.norm(ways, axis=1, keepdims=True) * lengths)


def _struck(world: AnyWorld, points: Any, normals: Any) -> Strokes:
    starts = lifted(points)
    return Strokes(segments(starts, starts + lifted(normals) * _NORMAL * metre(world)), HIT)


_outline = functools.lru_cache(64)(outline)


def _shape(shape: AnyShape, position: Points, rotation: Any, is_hit: bool) -> Strokes:
    if shape._dimensions == 2:
        rotation = Quaternion.angle_axis(rotation or 0, (0, 0, 1))
    turn = np.array((0, 0, 0, 1) if rotation is None else rotation, float)
    pose = np.hstack([position[0], turn / np.linalg.norm(turn)])[None]
    edges = placed(pose, _outline(shape).reshape(-1, 3)).reshape(-1, 2, 3)
    return Strokes(edges, HIT if is_hit else MISS)


# Each sketch takes the world and the answer, and then the query's own arguments.
def _ray(
    world: AnyWorld, hit: Any, origin: Any, direction: Any, max_distance: float
) -> Iterator[Strokes]:
    start = lifted(origin)
    end = _ends(world, start, direction, hit.distance if hit else max_distance)
    yield Strokes(segments(start, end), HIT if hit else MISS)
    if hit:
        yield _struck(world, hit.point, hit.normal)


def _line(world: AnyWorld, hit: Any, start: Any, end: Any) -> Iterator[Strokes]:
    yield Strokes(segments(lifted(start), lifted(hit.point if hit else end)), HIT if hit else MISS)
    if hit:
        yield _struck(world, hit.point, hit.normal)


def _whole_ray(world: AnyWorld, hits: Any, *args: Any) -> Iterator[Strokes]:
    yield from _ray(world, hits[-1] if hits else None, *args)
    yield from (_struck(world, hit.point, hit.normal) for hit in hits[:-1])


def _cast(
    world: AnyWorld, hit: Any, shape: AnyShape, rotation: Any, *args: Any
) -> Iterator[Strokes]:
    path, *rest = _ray(world, hit, *args)
    yield from (path, *rest, _shape(shape, path.segments[:, 1], rotation, hit is not None))


def _overlap(
    world: AnyWorld, found: Any, shape: AnyShape, position: Any, rotation: Any
) -> Iterator[Strokes]:
    yield _shape(shape, lifted(position), rotation, bool(found))


def _closest(world: AnyWorld, hit: Any, point: Any) -> Iterator[Strokes]:
    if hit:
        yield from _line(world, hit, point, None)


def _closest_pair(world: AnyWorld, gap: Any) -> Iterator[Strokes]:
    yield Strokes(segments(lifted(gap.point_a), lifted(gap.point_b)), HIT)


def _batch(
    world: AnyWorld, hits: Any, starts: Any, ways: Any, max_distance: Any
) -> Iterator[Strokes]:
    starts, is_hit = lifted(starts[:MOST]), hits.hit[:MOST]
    if ways is None:
        ends = np.where(is_hit[:, None], lifted(hits.point[:MOST]), starts)
    else:
        ends = _ends(world, starts, ways[:MOST], np.minimum(hits.distance, max_distance))
    yield Strokes(segments(starts[is_hit], ends[is_hit]), HIT)
    yield Strokes(segments(starts[~is_hit], ends[~is_hit]), MISS)


_SKETCHES: dict[str, Callable[..., Iterator[Strokes]]] = {
    "raycast": _ray,
    "linecast": _line,
    "raycast_all": _whole_ray,
    "shape_cast": _cast,
    "overlap": _overlap,
    "closest_point": _closest,
    "closest_points": _closest_pair,
    "batch": _batch,
}
