"""Records a program's spatial queries as lines. A world pays for that only while it is logged."""

import functools
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from tumble.physics import Quaternion
from tumble.physics.shapes import AnyShape
from tumble.physics.world import AnyWorld
from tumble.rendering.debug_draw import ColoredLines
from tumble.rendering.lines import Points, segments, to_3d, transform_points
from tumble.rendering.meshes import outline
from tumble.scene.shown_world import metre

HIT, MISS = "#ff4d5e", "#5cf08a"
MAX_QUERIES = 500  # The most queries that are kept per step, and rows per batch query.
_MISS_LENGTH = 100.0  # m. The length drawn for an unbounded ray that misses.
_NORMAL_LENGTH = 0.2  # m. The length drawn for a hit's normal.


class QueryLog:
    def __init__(self) -> None:
        self.is_muted = False  # Set while the debugger makes queries of its own.
        self._worlds: list[AnyWorld] = []
        self._found: list[list[ColoredLines]] = []

    def listen(self, worlds: list[AnyWorld]) -> None:
        """Logs the queries of these worlds, and stops logging all others."""
        for world in self._worlds:
            if world not in worlds:
                world._query_hook = None
        self._worlds = list(worlds)
        for world in worlds:
            world._query_hook = self._record

    @property
    def strokes(self) -> list[ColoredLines]:
        """The lines of the queries since the last `take`."""
        every = [strokes for some in self._found for strokes in some]
        kinds = ([s.segments for s in every if s.color == color] for color in (HIT, MISS))
        return [
            ColoredLines(np.concatenate(some, dtype=np.float32), color)
            for some, color in zip(kinds, (HIT, MISS), strict=True)
            if some
        ]

    def take(self) -> list[ColoredLines]:
        strokes, self._found = self.strokes if self._found else [], []
        return strokes

    def _record(self, world: AnyWorld, query: str, *result_and_arguments: Any) -> None:
        if len(self._found) < MAX_QUERIES and not self.is_muted:
            self._found.append(list(_DRAW_QUERY[query](world, *result_and_arguments)))


def _ends(world: AnyWorld, starts: Points, directions: Any, distances: Any) -> Points:
    vectors = to_3d(directions)[:MAX_QUERIES]
    lengths = np.atleast_1d(np.array(distances, float))[:MAX_QUERIES, None]
    lengths = np.where(np.isfinite(lengths), lengths, _MISS_LENGTH * metre(world))
    return np.asarray(starts + vectors / np.linalg.norm(vectors, axis=1, keepdims=True) * lengths)


def _hit_normals(world: AnyWorld, points: Any, normals: Any) -> ColoredLines:
    starts = to_3d(points)
    return ColoredLines(
        segments(starts, starts + to_3d(normals) * _NORMAL_LENGTH * metre(world)), HIT
    )


_outline = functools.lru_cache(64)(outline)


def _shape(shape: AnyShape, position: Points, rotation: Any, is_hit: bool) -> ColoredLines:
    if shape._dimensions == 2:
        rotation = Quaternion.angle_axis(rotation or 0, (0, 0, 1))
    quaternion = np.array((0, 0, 0, 1) if rotation is None else rotation, float)
    pose = np.hstack([position[0], quaternion / np.linalg.norm(quaternion)])[None]
    edges = transform_points(pose, _outline(shape).reshape(-1, 3)).reshape(-1, 2, 3)
    return ColoredLines(edges, HIT if is_hit else MISS)


# Each function below takes the world, the query's result, and then the query's own arguments.
def _ray(
    world: AnyWorld, hit: Any, origin: Any, direction: Any, max_distance: float
) -> Iterator[ColoredLines]:
    start = to_3d(origin)
    end = _ends(world, start, direction, hit.distance if hit else max_distance)
    yield ColoredLines(segments(start, end), HIT if hit else MISS)
    if hit:
        yield _hit_normals(world, hit.point, hit.normal)


def _line(world: AnyWorld, hit: Any, start: Any, end: Any) -> Iterator[ColoredLines]:
    yield ColoredLines(
        segments(to_3d(start), to_3d(hit.point if hit else end)), HIT if hit else MISS
    )
    if hit:
        yield _hit_normals(world, hit.point, hit.normal)


def _ray_all(world: AnyWorld, hits: Any, *args: Any) -> Iterator[ColoredLines]:
    yield from _ray(world, hits[-1] if hits else None, *args)
    yield from (_hit_normals(world, hit.point, hit.normal) for hit in hits[:-1])


def _cast(
    world: AnyWorld, hit: Any, shape: AnyShape, rotation: Any, *args: Any
) -> Iterator[ColoredLines]:
    path, *rest = _ray(world, hit, *args)
    yield from (path, *rest, _shape(shape, path.segments[:, 1], rotation, hit is not None))


def _overlap(
    world: AnyWorld, found: Any, shape: AnyShape, position: Any, rotation: Any
) -> Iterator[ColoredLines]:
    yield _shape(shape, to_3d(position), rotation, bool(found))


def _closest(world: AnyWorld, hit: Any, point: Any) -> Iterator[ColoredLines]:
    if hit:
        yield from _line(world, hit, point, None)


def _closest_pair(world: AnyWorld, closest: Any) -> Iterator[ColoredLines]:
    yield ColoredLines(segments(to_3d(closest.point_a), to_3d(closest.point_b)), HIT)


def _batch(
    world: AnyWorld, hits: Any, starts: Any, directions: Any, max_distance: Any
) -> Iterator[ColoredLines]:
    starts, is_hit = to_3d(starts[:MAX_QUERIES]), hits.hit[:MAX_QUERIES]
    if directions is None:
        ends = np.where(is_hit[:, None], to_3d(hits.point[:MAX_QUERIES]), starts)
    else:
        ends = _ends(
            world, starts, directions[:MAX_QUERIES], np.minimum(hits.distance, max_distance)
        )
    yield ColoredLines(segments(starts[is_hit], ends[is_hit]), HIT)
    yield ColoredLines(segments(starts[~is_hit], ends[~is_hit]), MISS)


_DRAW_QUERY: dict[str, Callable[..., Iterator[ColoredLines]]] = {
    "raycast": _ray,
    "linecast": _line,
    "raycast_all": _ray_all,
    "shape_cast": _cast,
    "overlap": _overlap,
    "closest_point": _closest,
    "closest_points": _closest_pair,
    "batch": _batch,
}
