"""A camera, and how far shadows and haze reach from it."""

import math
from typing import NamedTuple

from tumble.rendering import RenderCamera
from tumble.rendering.camera import ORTHOGRAPHIC_DEPTH

_LINE_LIFT = 0.0025  # The share of its distance by which a line is brought nearer.


class View(NamedTuple):
    camera: RenderCamera
    # Whether it is `scene.camera`, which may stand inside its player and look to the horizon.
    is_in_scene: bool = False

    @property
    def shadow_span(self) -> float:
        """How much of the world about the target needs shadows."""
        camera = self.camera
        if not self.is_in_scene:
            return camera.span
        return max(0.9 * camera.distance, camera.span * camera.is_orthographic)

    @property
    def haze(self) -> float:
        """The distance in metres at which things have faded most of the way into the sky."""
        return max(6 * self.camera.distance, 600 if self.is_in_scene else 70)

    @property
    def line_bias(self) -> float:
        """What a line's z loses in clip space, so that it wins over the surface that it lies on."""
        camera = self.camera
        return 2 * _LINE_LIFT * (1 / ORTHOGRAPHIC_DEPTH if camera.is_orthographic else camera.near)


def paper_square(span: float) -> float:
    """The side of a square of the 2D paper in a view that is `span` high, both in metres."""
    return 5.0 ** math.ceil(math.log(span / 40, 5))
