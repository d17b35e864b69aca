"""Pictures of a 3D world, traced with its own ray casts."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from tumble.physics import World
from tumble.physics.world import AnyWorld
from tumble.rendering.camera import FIELD_OF_VIEW
from tumble.rendering.palette import GROUND, color_of
from tumble.rendering.wheels import RUBBER, discs

Array = NDArray[np.float64]

_SUN = np.array([-0.35, 0.8, 0.49])  # Towards it.
_HORIZON, _ZENITH = np.array([44.0, 54, 74]), np.array([14.0, 18, 32])
_TILE = 2.0  # m
_HAZE = 45.0  # m at which things have faded most of the way into the sky.


class Picture(NamedTuple):
    colors: Array  # (rows, columns, 3), from 0 to 255.
    light: Array  # (rows, columns), from 0 to 1 on things that have a colour, and else below 0.


class Camera:
    def __init__(self, world: AnyWorld, eye: ArrayLike, target: ArrayLike) -> None:
        self._world = world
        self._eye = np.asarray(eye, float)
        self._forward = _unit(np.asarray(target, float) - self._eye)
        is_level = np.hypot(*self._forward[::2]) > 1e-9
        self._right = _unit(np.cross(self._forward, (0, 1, 0) if is_level else (0, 0, -1)))
        self._up = np.cross(self._right, self._forward)
        self._colors: dict[int, tuple[int, ...]] = {}

    def picture(self, columns: int, rows: int, aspect: float) -> Picture:
        """`aspect` is the picture's width over its height."""
        half = math.tan(math.radians(FIELD_OF_VIEW) / 2)
        across = np.linspace(-1, 1, columns)[None, :, None] * half * aspect * self._right
        down = np.linspace(1, -1, rows)[:, None, None] * half * self._up
        rays = _unit(self._forward + across + down).reshape(-1, 3)
        sky = _HORIZON + (_ZENITH - _HORIZON) * np.clip(4 * rays[:, 1:2], 0, 1)
        colors, light = sky.copy(), np.full(len(rays), -1.0)
        eyes, reach = np.broadcast_to(self._eye, rays.shape), np.full(len(rays), np.inf)
        worlds = [self._world, *_wheels_of(self._world)]
        for world in worlds:
            hits = world.raycast_batch(eyes, rays, reach)
            if not (hit := hits.hit).any():
                continue
            points, reach[hit] = hits.point[hit], hits.distance[hit]
            shade = _light(worlds, points, hits.normal[hit])
            paint, is_ground = np.array(RUBBER[:3], float), np.zeros(len(points), bool)
            if world is self._world:
                paint, is_ground = self._paint(hits.collider_id[hit], points)
            haze = np.exp(-((reach[hit, None] / _HAZE) ** 2))
            colors[hit] = sky[hit] + haze * (paint * shade[:, None] - sky[hit])
            light[hit] = np.where(is_ground, -0.5, shade)
        return Picture(colors.reshape(rows, columns, 3), light.reshape(rows, columns))

    def _paint(self, ids: NDArray[np.int64], points: Array) -> tuple[Array, NDArray[np.bool_]]:
        seen, which = np.unique(ids, return_inverse=True)
        if not self._colors.keys() >= set(seen.tolist()):
            self._colors = {c.id: color_of(c)[:3] for c in self._world.colliders}
        paint = np.array([self._colors[i] for i in seen.tolist()], float)[which]
        is_ground = (paint == GROUND[:3]).all(axis=1)
        is_dark = np.floor(points[:, ::2] / _TILE).sum(axis=1) % 2 == 1
        paint[is_ground & is_dark] *= 0.86
        return paint, is_ground


def _wheels_of(world: AnyWorld) -> list[AnyWorld]:
    """A world of its wheels alone, if it has any, as rays meet only colliders."""
    if not (found := list(discs(world))):
        return []
    wheels = World(threads=1)
    for shape, position, rotation in found:
        wheels.add_collider(shape, position=position, rotation=rotation)
    return [wheels]


def _light(worlds: list[AnyWorld], points: Array, normals: Array) -> Array:
    starts, towards = points + 0.01 * normals, np.broadcast_to(_SUN, points.shape)
    is_lit = ~np.any([world.raycast_batch(starts, towards).hit for world in worlds], axis=0)
    sun = is_lit * np.maximum(normals @ _SUN, 0)
    return np.asarray(np.minimum(0.46 + 0.1 * normals[:, 1] + 0.62 * sun, 1.0))


def _unit(vectors: NDArray[np.floating]) -> Array:
    return np.asarray(vectors / np.linalg.norm(vectors, axis=-1, keepdims=True), float)
