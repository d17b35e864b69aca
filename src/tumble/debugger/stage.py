"""The light and the camera. viser's camera has perspective, so 2D is seen through a long lens."""

from __future__ import annotations

import math
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from tumble.debugger.server import viser
from tumble.looks.framing import FIELD_OF_VIEW
from tumble.looks.picture import Picture
from tumble.physics.arrays import Floats

_LONG_LENS = math.radians(4)
_USUAL_WAY = np.array((0.39, 0.41, 0.83))  # From the target to the eye.


class Viewpoint(NamedTuple):
    eye: Floats
    target: Floats
    up: tuple[float, float, float]
    field_of_view: float  # rad

    def give_to(self, camera: Any) -> None:
        """To a client's camera, or to a server's `initial_camera`."""
        distance = math.dist(self.eye, self.target)
        camera.fov, camera.near, camera.far = self.field_of_view, distance / 100, distance * 200
        if isinstance(camera, viser.CameraHandle):
            camera.max_orbit_distance = distance * 100
            camera.position, camera.look_at, camera.up_direction = self.eye, self.target, self.up
        else:
            camera.position, camera.look_at, camera.up = self.eye, self.target, self.up


def viewpoint(
    picture: Picture,
    centre: ArrayLike,
    size: ArrayLike,
    aspect: float = 1.3,
    way: ArrayLike = _USUAL_WAY,
) -> Viewpoint:
    """One that takes in a box, such as `framed` gives. `aspect` is width over height."""
    target, extent = np.asarray(centre, float), np.asarray(size, float)
    up = -1.0 if picture.is_y_down else 1.0
    if picture.dimensions == 2:
        span, lens, way = 1.15 * max(extent[1], extent[0] / aspect), _LONG_LENS, (0, 0, up)
    else:
        span, lens = 0.95 * math.hypot(*extent) * max(1, 1 / aspect), FIELD_OF_VIEW
    offset = np.asarray(way) / np.linalg.norm(way) * span / (2 * math.tan(lens / 2))
    return Viewpoint(target + offset, target, (0, up, 0), lens)


def light(scene: viser.SceneApi, picture: Picture) -> None:
    """Shaded in 3D, flat in 2D."""
    is_flat = picture.dimensions == 2
    scene.set_up_direction("-y" if picture.is_y_down else "+y")
    scene.configure_environment_map(None)
    scene.configure_default_lights(False, False)
    scene.add_light_ambient("/light/all", intensity=math.pi if is_flat else 1.1)
    for name, place, intensity in (("sun", (4, 10, 6), 2.2), ("fill", (-8, 3, -3), 0.7)):
        scene.add_light_directional(
            f"/light/{name}", intensity=intensity, position=place, visible=not is_flat
        )
