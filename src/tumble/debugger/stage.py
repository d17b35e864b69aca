"""Lighting and cameras. viser has only a perspective camera, so 2D uses a narrow field of view."""

import math
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from tumble.debugger.canvas import depth
from tumble.debugger.server import viser
from tumble.physics.arrays import Floats
from tumble.rendering.camera import FIELD_OF_VIEW
from tumble.rendering.frame import RenderFrame

_FOV_2D = math.radians(4)
_SKY = (17, 21, 31), (62, 74, 102)  # The colours at the top and the bottom.
_BACKDROP_COLOR = 40, 45, 58  # The background of a 2D world.
_DEFAULT_DIRECTION = np.array((0.39, 0.41, 0.83))  # From the target to the eye.


def aim_camera(
    camera: Any,
    picture: RenderFrame,
    centre: ArrayLike,
    size: ArrayLike,
    aspect: float = 1.3,
    direction: ArrayLike = _DEFAULT_DIRECTION,
) -> None:
    """Points a client's camera, or a server's `initial_camera`, at a box as from `framed`.

    `aspect` is width over height.
    """
    target, extent = np.asarray(centre, float), np.asarray(size, float)
    up = -1.0 if picture.is_y_down else 1.0
    if picture.dimensions == 2:
        span, fov, direction = 1.15 * max(extent[1], extent[0] / aspect), _FOV_2D, (0, 0, up)
    else:
        span, fov = 0.95 * math.hypot(*extent) * max(1, 1 / aspect), math.radians(FIELD_OF_VIEW)
    distance = span / (2 * math.tan(fov / 2))
    eye = target + np.asarray(direction) / np.linalg.norm(direction) * distance
    camera.fov, camera.near, camera.far = fov, distance / 100, distance * 200
    if isinstance(camera, viser.CameraHandle):
        camera.max_orbit_distance = distance * 100
        camera.position, camera.look_at, camera.up_direction = eye, target, (0, up, 0)
    else:
        camera.position, camera.look_at, camera.up = eye, target, (0, up, 0)


def light(scene: viser.SceneApi, picture: RenderFrame) -> None:
    """Sets up shaded lighting in 3D and flat lighting in 2D.

    Shadows are off, because viser's end 20 m from the camera.
    """
    is_2d = picture.dimensions == 2
    scene.set_up_direction("-y" if picture.is_y_down else "+y")
    scene.configure_environment_map(None)
    scene.configure_default_lights(False, False)
    if not is_2d:
        sky = np.linspace(*_SKY, 128)[:, None].repeat(2, axis=1)
        scene.set_background_image(sky.round().astype(np.uint8), "png")
    scene.add_light_ambient("/light/all", intensity=math.pi if is_2d else 1.1)
    for name, place, intensity in (("sun", (4, 10, 6), 2.2), ("fill", (-8, 3, -3), 0.7)):
        scene.add_light_directional(
            f"/light/{name}", intensity=intensity, position=place, visible=not is_2d
        )


class Panning:
    """Pans the camera on a drag in 2D. An unhandled drag would orbit it and tilt the plane."""

    def __init__(self) -> None:
        self._starts: dict[int, tuple[Floats, Floats]] = {}  # The pointer and the eye, by client.

    def add_backdrop(
        self, scene: viser.SceneApi, picture: RenderFrame, centre: Floats, size: Floats
    ) -> None:
        """Adds a background mesh that catches the drags which begin on empty space."""
        corners = np.array([(-1, -1, 0), (1, -1, 0), (1, 1, 0), (-1, 1, 0)]) * 1000 * max(size)
        scene.add_mesh_simple(
            *("/backdrop", corners, np.array([(0, 1, 2), (0, 2, 3)])),
            color=_BACKDROP_COLOR,
            side="double",
            position=(centre[0], centre[1], depth(picture, -50)),
        ).on_drag(self.pan)

    async def pan(self, event: Any) -> None:
        camera, key = event.client.camera, event.client_id
        if event.phase == "start" or key not in self._starts:
            self._starts[key] = np.array(event.start_screen_pos), camera.position
        start, eye = self._starts.pop(key) if event.phase == "end" else self._starts[key]
        span = 2 * abs(eye[2]) * math.tan(camera.fov / 2)
        across = (start - event.end_screen_pos) * (camera.aspect, -np.sign(eye[2])) * span
        camera.position = eye + np.append(across, 0)
