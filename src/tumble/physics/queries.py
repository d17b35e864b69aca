"""What lies where. Every query sees all changes so far, and releases the GIL while it runs."""

from __future__ import annotations

import copy
import functools
import os
from collections.abc import Callable, Iterable
from math import inf
from typing import TYPE_CHECKING, Any, ParamSpec, TypedDict, TypeVar, Unpack

import numpy as np
from numpy.typing import ArrayLike

from tumble._core import A, B, C, R, V
from tumble.physics import arrays
from tumble.physics.arrays import Floats, read_only
from tumble.physics.collider import ColliderBase
from tumble.physics.hits import ClosestPoints, Hit, Hits, make_hit
from tumble.physics.registry import Registry
from tumble.physics.shapes import AnyShape
from tumble.physics.turns import exclusive

if TYPE_CHECKING:
    from concurrent.futures import Future, ThreadPoolExecutor

P = ParamSpec("P")
T = TypeVar("T")


class Filter(TypedDict, total=False):
    """The keywords that every query takes."""

    layer_mask: int | None  # From `world.layer_mask`; every layer by default.
    triggers: bool  # Whether triggers count; False by default.
    ignore: Any  # Bodies, colliders, characters and vehicles to pass over, or one of them.


@functools.cache
def _worker(process: int) -> ThreadPoolExecutor:
    """One for each process: a forked child has none of its parent's threads."""
    from concurrent.futures import ThreadPoolExecutor

    return ThreadPoolExecutor(1, "tumble-query")


def _detached(value: Any) -> Any:
    """A copy that later changes to the caller's arrays and lists do not reach."""
    if isinstance(value, list | tuple):
        return [_detached(item) for item in value]
    return copy.copy(value) if isinstance(value, np.ndarray) else value


class Queries(Registry[V, R, A, B, C]):
    def _filter(
        self, layer_mask: int | None = None, triggers: bool = False, ignore: Any = ()
    ) -> tuple[int | None, bool, list[int]]:
        things = ignore if isinstance(ignore, Iterable) else (ignore,)
        return layer_mask, triggers, [self._own_part(thing, "ignore").id for thing in things]

    def _hit(self, query: Callable[..., Any], *args: Any) -> Hit[V, B, C] | None:
        found = query(*args)
        try:
            return None if found is None else make_hit(self._colliders, found)
        except KeyError:  # Another thread is adding it, or has just removed it.
            return self._hit_in_turn(query, *args)

    @exclusive
    def _hit_in_turn(self, query: Callable[..., Any], *args: Any) -> Hit[V, B, C] | None:
        found = query(*args)
        return None if found is None else make_hit(self._colliders, found)

    def raycast(
        self,
        origin: ArrayLike,
        direction: ArrayLike,
        max_distance: float = inf,
        **which: Unpack[Filter],
    ) -> Hit[V, B, C] | None:
        """The first collider along a ray. A ray does not hit what it starts inside."""
        chosen = self._filter(**which) if which else None
        found = self._raycast(origin, direction, max_distance, chosen)
        if found is None:
            return None
        hit: Hit[V, B, Any] = Hit()  # `_hit`, written out: this is the query that games make most.
        key, hit.distance, hit._piece, hit._vectors = found
        try:
            hit.collider = self._colliders[key]
            return hit
        except KeyError:
            return self._hit_in_turn(self._raycast, origin, direction, max_distance, chosen)

    def linecast(
        self, start: ArrayLike, end: ArrayLike, **which: Unpack[Filter]
    ) -> Hit[V, B, C] | None:
        """The first collider between two points."""
        return self._hit(self._linecast, start, end, self._filter(**which))

    @exclusive
    def raycast_all(
        self,
        origin: ArrayLike,
        direction: ArrayLike,
        max_distance: float = inf,
        **which: Unpack[Filter],
    ) -> list[Hit[V, B, C]]:
        """Where the ray enters each collider, nearest first."""
        found = self._raycast_all(origin, direction, max_distance, self._filter(**which))
        return [make_hit(self._colliders, hit) for hit in found]

    def shape_cast(
        self,
        shape: AnyShape,
        origin: ArrayLike,
        direction: ArrayLike,
        max_distance: float = inf,
        *,
        rotation: ArrayLike | None = None,
        **which: Unpack[Filter],
    ) -> Hit[V, B, C] | None:
        """The first collider in a moving shape's way.

        From an overlap it gives distance 0 and the normal that leads out. What the shape only
        touches is no hit, unless it moves into it.
        """
        geometry, chosen = self._geometry_of(shape), self._filter(**which)
        return self._hit(
            self._shape_cast, geometry, rotation, origin, direction, max_distance, chosen
        )

    @exclusive
    def overlap(
        self,
        shape: AnyShape,
        position: ArrayLike,
        *,
        rotation: ArrayLike | None = None,
        **which: Unpack[Filter],
    ) -> list[C]:
        """The colliders that a shape there would touch or overlap, oldest first."""
        found = self._overlap(self._geometry_of(shape), position, rotation, self._filter(**which))
        return [self._collider(key) for key in found]  # type: ignore[misc]

    def closest_point(
        self, point: ArrayLike, max_distance: float = inf, **which: Unpack[Filter]
    ) -> Hit[V, B, C] | None:
        """The nearest point of any collider. Inside a solid it is `point` itself, at distance 0."""
        return self._hit(self._closest_point, point, max_distance, self._filter(**which))

    def closest_points(self, collider_a: C, collider_b: C) -> ClosestPoints[V]:
        """Where two colliders come nearest to each other, or overlap most."""
        self._own(collider_a, "collider_a", (ColliderBase,))
        self._own(collider_b, "collider_b", (ColliderBase,))
        if collider_a is collider_b:
            raise ValueError(f"collider_a and collider_b are the same: {collider_a!r}")
        return ClosestPoints(*self._closest_points(collider_a, collider_b))

    def raycast_batch(
        self,
        origins: ArrayLike,
        directions: ArrayLike,
        max_distance: ArrayLike = inf,
        **which: Unpack[Filter],
    ) -> Hits:
        """Many rays, over the world's threads. Each argument is one value, or one for each."""
        return self._run_batch(which, *self._rays(origins, directions), max_distance)

    def shape_cast_batch(
        self,
        shape: AnyShape,
        origins: ArrayLike,
        directions: ArrayLike,
        max_distance: ArrayLike = inf,
        *,
        rotation: ArrayLike | None = None,
        **which: Unpack[Filter],
    ) -> Hits:
        """`shape_cast` for many paths."""
        starts, ways = self._rays(origins, directions)
        return self._run_batch(
            which, starts, ways, max_distance, self._geometry_of(shape), rotation
        )

    def closest_point_batch(
        self, points: ArrayLike, max_distance: ArrayLike = inf, **which: Unpack[Filter]
    ) -> Hits:
        """`closest_point` for many points."""
        starts = arrays.table(points, "points", self._dimensions)
        return self._run_batch(which, starts, None, max_distance)

    def _rays(self, origins: ArrayLike, directions: ArrayLike) -> tuple[Floats, Floats]:
        starts, ways = arrays.numbers(origins, "origins"), arrays.numbers(directions, "directions")
        counts = (len(a) for a in (starts, ways) if a.ndim == 2 or a.size == 0)
        shape = (next(counts, 1), self._dimensions)
        starts, ways = arrays.rows(starts, "origins", shape), arrays.rows(ways, "directions", shape)
        arrays.require_nonzero_rows(ways, "directions")
        return starts, ways

    def _run_batch(
        self,
        which: Filter,
        starts: Floats,
        ways: Floats | None,
        max_distance: ArrayLike,
        geometry: Any = None,
        rotation: ArrayLike | None = None,
    ) -> Hits:
        count = len(starts)
        limits = arrays.numbers(max_distance, "max_distance")
        if limits.shape not in ((), (count,)) or not (limits >= 0).all():
            raise ValueError(
                f"max_distance must be zero or more, once or {count} times, got {limits}"
            )
        ids, pieces = np.empty(count, np.int64), np.empty(count, np.int32)
        distance, point, normal = np.empty(count), np.empty_like(starts), np.empty_like(starts)
        self._batch(
            self._filter(**which),
            *(geometry, rotation, starts, ways, limits.reshape(-1)),
            *(ids, distance, point, normal, pieces),
        )
        columns: tuple[Any, ...] = (ids >= 0, distance, point, normal, ids, pieces)
        return Hits(*map(read_only, columns))

    @exclusive
    def submit(self, query: Callable[P, T], /, *args: P.args, **kwargs: P.kwargs) -> Future[T]:
        """Runs one of this world's queries on a worker, against the world as it is now.

        The world can be changed and stepped meanwhile. Errors are raised by the future's `result`.
        """
        name = getattr(query, "__name__", "_")
        is_query = name in vars(Queries) and not name.startswith("_") and name != "submit"
        if not is_query or getattr(query, "__self__", None) is not self:
            raise TypeError(
                f"query must be a query of this world, such as world.raycast_batch, got {query!r}"
            )
        frozen: Queries[V, R, A, B, C] = Queries.__new__(type(self))
        Registry.__init__(frozen)
        frozen._freeze(self)
        frozen._colliders, frozen._original = self._colliders.copy(), self
        keywords = {key: _detached(value) for key, value in kwargs.items()}
        return _worker(os.getpid()).submit(getattr(frozen, name), *_detached(args), **keywords)
