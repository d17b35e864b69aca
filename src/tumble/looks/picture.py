"""A world at one instant, as plain data. 2D worlds lie in the plane z = 0."""

from __future__ import annotations

import enum
import functools
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from tumble import _core
from tumble.physics import Chain, HeightField, Mesh, Polygon
from tumble.physics.shapes import AnyShape, solid_hull
from tumble.physics.world import AnyWorld
from tumble.scene.shown_world import is_y_down, metre


class Standing(enum.IntEnum):
    STATIC = 0
    KINEMATIC = 1
    AWAKE = 2
    ASLEEP = 3
    TRIGGER = 4


class Part(NamedTuple):
    """A collider that takes part: it is enabled, and so is its body."""

    id: int
    body_id: int  # 0 if it is static.
    name: str  # When it was first seen.
    shape: AnyShape  # What collides: on a dynamic body, the hull of a mesh or a chain.
    layer: int


class Picture(NamedTuple):
    """The arrays have a row for each part. Nothing in it changes, or refers to the world."""

    time: float  # s
    dimensions: int
    metre: float  # In the world's units.
    is_y_down: bool
    parts: tuple[Part, ...]  # The very same tuple as in the last picture, if none has changed.
    poses: NDArray[np.float32]  # (n, 7): the position, then the rotation as x, y, z, w.
    standings: NDArray[np.uint8]  # (n,), of Standing.
    islands: NDArray[np.uint64] | None = None  # (n,): the oldest body's id, or 0 if not dynamic.

    def emptied(self) -> Picture:
        """For a scene's 2D world, at a moment before it had one."""
        return self._replace(
            parts=(), poses=self.poses[:0], standings=self.standings[:0], islands=None
        )


class Photographer:
    """Takes pictures of one world, without changing it. No other thread may be editing it."""

    def __init__(self, world: AnyWorld) -> None:
        self.world = world
        self._digest = 0
        self._parts: tuple[Part, ...] = ()
        self._digests = np.empty(0, np.uint64)
        # Each part, and its given shape: a digest holds that one's address, so it must live.
        self._known: NDArray[np.object_] = np.empty((0, 2), object)

    def take(self, *, islands: bool = False) -> Picture:
        world = self.world
        poses, standings, digest, keys = _core.inspect_colliders(world, self._digest)
        if keys is not None:
            self._meet(keys)
            self._digest = digest
        return Picture(
            *(world.time, world._dimensions, metre(world), is_y_down(world)),
            *(self._parts, poses, standings),
            _core.inspect_islands(world) if islands else None,
        )

    def _meet(self, keys: NDArray[np.uint64]) -> None:
        """Only new colliders cost Python's time, since some games spawn one at every step."""
        digests, known = keys[:, 0].copy(), np.empty((len(keys), 2), object)
        is_new = np.ones(len(keys), bool)
        if len(self._digests):
            order = np.argsort(self._digests)
            rows = order[np.searchsorted(self._digests, digests, sorter=order) % len(order)]
            known, is_new = self._known[rows], self._digests[rows] != digests
        for row in np.flatnonzero(is_new):
            _, key, body_id, layer, is_hull = keys[row].tolist()
            collider = self.world._colliders[key]
            shape = _solid(collider._shape) if is_hull else collider._shape
            known[row, 0] = Part(key, body_id, collider.name, shape, layer)
            known[row, 1] = collider._shape
        self._digests, self._known, self._parts = digests, known, tuple(known[:, 0].tolist())


@functools.lru_cache(256)
def _solid(shape: AnyShape) -> AnyShape:
    if isinstance(shape, Mesh | HeightField):
        return solid_hull(shape.vertices)
    return Polygon(shape._geometry.solid_outline) if isinstance(shape, Chain) else shape
