"""The table that the core's rasteriser draws, and lines, dots and arrows as rows of it."""

import enum
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from tumble.physics.arrays import Floats
from tumble.rendering.camera import RenderCamera

Instances = NDArray[Any]

# `raster::Instance`. A placement is a mesh's three axes and then its origin, in camera space.
INSTANCE = np.dtype(
    [
        ("placement", "f8", (4, 3)),
        ("color", "f4", 4),
        ("outline", "f4"),
        ("mesh", "u4"),
        ("group", "u4"),
        ("style", "u4"),
    ]
)
_LINE_BIAS = 0.004  # The share of its depth by which a line wins over the surface that it is on.


class Style(enum.IntEnum):
    """The bits of `raster::Style`."""

    LIT = 1
    CHEQUERED = 2
    CASTS_SHADOW = 4
    BLENDED = 8
    ON_TOP = 16


class Billboard(enum.IntEnum):
    """The first meshes of every picture. Each lies in z = 0."""

    BAR = 0  # From x = 0 to 1, and 1 wide.
    ARROWHEAD = 1  # The same, but it narrows to a point.
    DOT = 2  # 1 across.


def camera_axes(camera: RenderCamera) -> Floats:
    """Takes rows of world vectors to camera space: x right, y down and z ahead.

    Its unit is the camera's span, so that a watch and a planet are drawn with the same numbers.
    """
    return np.asarray(camera.axes.T * (1, -1, -1) / camera.span)


def to_camera(camera: RenderCamera, points: NDArray[Any]) -> Floats:
    return np.asarray((points - camera.eye) @ camera_axes(camera))


class Billboards:
    """Collects flat marks that face the camera. Widths are in pixels, and colours are RGBA bytes.

    A later mark covers an earlier one. In 2D, `layer` is the depth at which bodies can cover it.
    """

    def __init__(self, camera: RenderCamera) -> None:
        self._camera = camera
        self.instances: list[Instances] = []

    def lines(
        self,
        segments: NDArray[Any],
        colors: ArrayLike,
        width: float,
        layer: float = 0,
    ) -> None:
        if len(segments):
            ends = self._placed(segments, layer)
            self._add(Billboard.BAR, ends[:, 0], ends[:, 1], colors, width, False)

    def dots(self, points: NDArray[Any], colors: ArrayLike, width: float) -> None:
        if len(points):
            centres = self._placed(points, 0)
            ends = centres + self._pixel(centres[:, 2:]) * (width, 0, 0)
            self._add(Billboard.DOT, centres, ends, colors, width, False)

    def arrows(self, segments: NDArray[Any], color: ArrayLike, width: float) -> None:
        """Nothing hides them. Those that would be too short to show a direction are left out."""
        pixels = self._camera.project(segments)
        lengths = np.linalg.norm(pixels[:, 1, :2] - pixels[:, 0, :2], axis=1)
        is_shown = (lengths > 1.5 * width) & (pixels[..., 2].min(axis=1) >= 0)
        starts, tips = self._placed(segments[is_shown], 0).swapaxes(0, 1)
        head = np.minimum(4 * width / lengths[is_shown, None], 0.7)
        necks = tips + (starts - tips) * head
        self._add(Billboard.BAR, starts, necks, color, width, True)
        head_width = 0.9 * head * lengths[is_shown, None]
        self._add(Billboard.ARROWHEAD, necks, tips, color, head_width, True)

    def _placed(self, points: NDArray[Any], layer: float) -> Floats:
        placed = to_camera(self._camera, points)
        if self._camera.is_2d:
            placed[..., 2] = layer
        elif self._camera.is_orthographic:
            placed[..., 2] -= _LINE_BIAS
        else:
            placed *= 1 - _LINE_BIAS
        return placed

    def _pixel(self, depths: Floats) -> Floats:
        """A pixel's size at these depths."""
        camera = self._camera
        if camera.is_orthographic:
            return np.full_like(depths, 1 / camera.size[1])
        # What passes the eye has the width of what is a tenth of the way to the target.
        return np.maximum(depths * camera.span / camera.distance, 0.1) / camera.size[1]

    def _add(
        self,
        mesh: Billboard,
        starts: Floats,
        ends: Floats,
        colors: ArrayLike,
        width: float | Floats,
        on_top: bool,
    ) -> None:
        along = ends - starts
        is_square_on = self._camera.is_orthographic or mesh == Billboard.DOT
        across = np.cross(along, (0, 0, 1) if is_square_on else starts)
        across /= np.maximum(np.linalg.norm(across, axis=1, keepdims=True), 1e-300)
        rows = np.zeros(len(starts), INSTANCE)
        rows["placement"][:, 0] = along
        rows["placement"][:, 1] = across * width * self._pixel(np.minimum(starts, ends)[:, 2:])
        rows["placement"][:, 3] = starts
        rows["color"] = np.divide(colors, 255)
        rows["mesh"] = mesh
        rows["style"] = Style.BLENDED | on_top * Style.ON_TOP
        self.instances.append(rows)
