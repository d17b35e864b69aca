"""The view through `scene.camera`, as it stands at one instant."""

import math

import numpy as np
from numpy.typing import ArrayLike

from tumble.physics.arrays import Floats
from tumble.physics.world import AnyWorld
from tumble.scene.camera import Camera
from tumble.window.cameras import View, view_matrix

_LEAST_FOCUS = 20.0  # m ahead. A walker then has sharp shadows from just behind to 50 m away.
_LEAST_HAZE = 600.0  # m. It hides the edge of a Plane, and little else.
_ORTHOGRAPHIC_DEPTH = 200  # How deep an orthographic view is, in distances to its focus.
_LINE_LIFT = 0.0025  # The share of its distance by which a line is brought nearer.


class SceneView(View):
    culls_back_faces = True  # A first-person camera is inside its player's collider.

    def __init__(self, camera: Camera, world: AnyWorld, size: tuple[int, int]) -> None:
        self._camera, self._is_flat, self.size = camera, world._dimensions == 2, size
        self._lens = lens = camera._projection()
        height = 2 * lens.half_height * lens.is_orthographic
        # Shadows have a fixed number of texels, so they cover more only when all is far away.
        gap = 0 if self._is_flat else _gap(world, self.eye)
        self._focus = max(1.4 * gap, height, _LEAST_FOCUS)
        self.span = height if self._is_flat else max(0.9 * self._focus, height)
        self.target = self.eye + np.array(lens.forward) * (0 if self._is_flat else self._focus)
        if lens.is_orthographic:
            self.line_bias = 0.0, 2 * _LINE_LIFT / _ORTHOGRAPHIC_DEPTH
        else:
            self.line_bias = 0.0, 2 * _LINE_LIFT * camera.near_clip_plane

    @property
    def eye(self) -> Floats:
        return np.array(self._lens.eye)

    @property
    def haze(self) -> float:
        return max(6 * self._focus, _LEAST_HAZE)

    @property
    def axes(self) -> Floats:
        return np.array((self._lens.right, self._lens.up, -self._lens.forward))

    @property
    def matrix(self) -> Floats:
        zoom, near = 1 / self._lens.half_height, self._camera.near_clip_plane
        lens = np.diag((zoom * self.size[1] / self.size[0], zoom, 0, 1))
        if not self._lens.is_orthographic:
            lens[2:, 2:] = (-1, -2 * near), (-1, 0)  # It has no far plane.
        elif not self._is_flat:
            depth = _ORTHOGRAPHIC_DEPTH * self._focus
            lens[2, 2:] = -2 / depth, -1 - 2 * near / depth
        return lens @ view_matrix(self.axes, self.eye)

    def ray(self, pixel: ArrayLike) -> tuple[Floats, Floats]:
        origin, direction = self._camera.screen_point_to_ray(pixel)
        return np.array(origin), np.array(direction)


def _gap(world: AnyWorld, eye: Floats) -> float:
    """The distance to the nearest collider. The debugger, which draws queries, is not told."""
    hit = world._hit(world._closest_point, eye, math.inf, world._filter())
    return 0.0 if hit is None else hit.distance
