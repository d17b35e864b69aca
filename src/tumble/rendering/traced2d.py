"""Pictures of a 2D world, made by asking it what is at each pixel."""

import numpy as np

from tumble.physics.world import AnyWorld
from tumble.rendering.palette import GROUND, color_of
from tumble.rendering.traced3d import Picture
from tumble.scene.shown_world import is_y_down

_TOP, _BOTTOM = np.array([14.0, 18, 32]), np.array([38.0, 48, 69])
_RIM = 0.62  # The brightness of a body's edge, which tells it from its neighbours.


class FlatCamera:
    def __init__(self, world: AnyWorld, target: tuple[float, ...], span: float) -> None:
        """`span` is how much of the world is seen from top to bottom."""
        self._world, self._target, self._span = world, target, span

    def picture(self, columns: int, rows: int, aspect: float) -> Picture:
        up = -1 if is_y_down(self._world) else 1
        grid = np.meshgrid(np.linspace(-aspect, aspect, columns), np.linspace(up, -up, rows))
        points = np.stack(grid, -1).reshape(-1, 2) * self._span / 2 + self._target
        reach = 0.5 * self._span / (rows - 1)  # So that a chain, which has no width, is seen.
        solid, any_kind = (
            self._world.closest_point_batch(points, reach, triggers=triggers).collider_id
            for triggers in (False, True)
        )
        ids = np.where(solid >= 0, solid, any_kind).reshape(rows, columns)
        known = {c.id: color_of(c) for c in self._world.colliders} | {-1: (0, 0, 0, 0)}
        seen, which = np.unique(ids, return_inverse=True)
        paint = np.array([known[i] for i in seen.tolist()], float)[which.reshape(ids.shape)]
        is_solid = (solid >= 0).reshape(ids.shape)
        is_thing = is_solid & (paint != GROUND).any(axis=2)
        is_rim = (ids != np.roll(ids, -1, 0)) | (ids != np.roll(ids, -1, 1))
        shade = np.where(is_thing & is_rim, _RIM, 1.0)
        sky = np.linspace(_TOP, _BOTTOM, rows)[:, None]
        colors = sky + paint[..., 3:] / 255 * (paint[..., :3] * shade[..., None] - sky)
        # As text, the ground and triggers are two kinds of dots.
        light = np.select([is_thing, is_solid, ids >= 0], [shade, -0.5, -0.1], -1)
        return Picture(colors, light)
