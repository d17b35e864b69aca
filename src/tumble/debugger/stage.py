"""Sets up the lighting of a viser scene, and describes a camera for `client/camera.js`."""

import math
from typing import Any

import numpy as np

from tumble.debugger.server import viser
from tumble.rendering.camera import RenderCamera
from tumble.rendering.lines import upright_axes

# Degrees. viser has only a perspective camera, so 2D is seen from afar through a narrow lens.
_FIELD_OF_VIEW_2D = 4.0
_SMALLEST_SPAN = 0.01  # m from the top of the view to its bottom, when zoomed in fully.


def view_of(camera: RenderCamera, units_per_metre: float) -> dict[str, Any]:
    """Returns the argument of `tumble.aim`. The page shows at least all that the camera sees."""
    right, up, _ = camera.axes
    fov = _FIELD_OF_VIEW_2D if camera.is_2d else camera.field_of_view
    spans_away = 0.5 / math.tan(math.radians(fov) / 2)
    # A view with Y down is a mirror image, which a perspective camera gets by looking from behind.
    eye = camera.target + np.cross(right, up) * camera.span * spans_away
    return {
        "eye": eye.tolist(),
        "target": camera.target.tolist(),
        "up": up.tolist() if camera.is_2d else camera.up,
        "fov": fov,
        "aspect": camera.size[0] / camera.size[1],
        "closest": _SMALLEST_SPAN * units_per_metre * spans_away,
        "isFlat": camera.is_2d,
        "metre": units_per_metre,
    }


def light(scene: viser.SceneApi, camera: RenderCamera) -> None:
    """Sets up lighting from the sky of that camera in 3D, and flat lighting in 2D.

    Shadows are off, because viser's end 20 m from the camera.
    """
    is_2d, along = camera.is_2d, upright_axes(camera.up)
    scene.configure_environment_map(None)
    scene.configure_default_lights(False, False)
    scene.add_light_ambient("/light/all", intensity=math.pi if is_2d else 1.1)
    for name, place, intensity in (("sun", (4, 10, 6), 2.2), ("fill", (-8, 3, -3), 0.7)):
        scene.add_light_directional(
            f"/light/{name}", intensity=intensity, position=tuple(place @ along), visible=not is_2d
        )
