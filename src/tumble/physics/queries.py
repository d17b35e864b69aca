"""The arguments of queries, and the worker that runs those which were submitted."""

from __future__ import annotations

import copy
import functools
import os
from collections.abc import Callable
from typing import TYPE_CHECKING, Any, TypedDict, TypeVar

import numpy as np
from numpy.typing import ArrayLike

from tumble.extras import IN_BROWSER
from tumble.physics import arrays
from tumble.physics.arrays import Floats

if TYPE_CHECKING:
    from concurrent.futures import Future, ThreadPoolExecutor

T = TypeVar("T")

NAMES = (
    *(
        "raycast",
        "linecast",
        "raycast_all",
        "shape_cast",
        "shape_cast_all",
        "overlap",
        "closest_point",
    ),
    *("closest_points", "raycast_batch", "shape_cast_batch", "closest_point_batch"),
)


class Filter(TypedDict, total=False):
    """The keywords that every query takes."""

    layer_mask: int | None  # From `world.layer_mask`; every layer by default.
    triggers: bool  # Whether triggers count; False by default.
    soft_bodies: bool  # Whether soft bodies count; True by default.
    ignore: Any  # Bodies of any kind, colliders, characters and vehicles to pass over, or one.


@functools.cache
def _worker(process: int) -> ThreadPoolExecutor:
    """One for each process: a forked child has none of its parent's threads."""
    from concurrent.futures import ThreadPoolExecutor

    return ThreadPoolExecutor(1, "tumble-query")


def submit(query: Callable[[], T]) -> Future[T]:
    """Hands a query to the worker. A browser has no threads, so there it runs at once."""
    if not IN_BROWSER:
        return _worker(os.getpid()).submit(query)
    from concurrent.futures import Future

    future = Future[T]()
    try:
        future.set_result(query())
    except Exception as error:
        future.set_exception(error)
    return future


def detached(value: Any) -> Any:
    """A copy that later changes to the caller's arrays and lists do not reach."""
    if isinstance(value, list | tuple):
        return [detached(item) for item in value]
    return copy.copy(value) if isinstance(value, np.ndarray) else value


def checked_rays(
    dimensions: int, origins: ArrayLike, directions: ArrayLike
) -> tuple[Floats, Floats]:
    starts, ways = arrays.numbers(origins, "origins"), arrays.numbers(directions, "directions")
    counts = (len(a) for a in (starts, ways) if a.ndim == 2 or a.size == 0)
    shape = (next(counts, 1), dimensions)
    starts, ways = arrays.rows(starts, "origins", shape), arrays.rows(ways, "directions", shape)
    arrays.require_nonzero_rows(ways, "directions")
    return starts, ways
