"""The key in a film's corner, which says how large its squares are and what its arrows mean."""

import math

import numpy as np

from tumble.rendering.camera import RenderCamera
from tumble.rendering.image_files import library
from tumble.rendering.motion import ARROW_COLORS, arrow_length
from tumble.rendering.pictures import Shot
from tumble.rendering.software import Pixels, pen_width, square_size

_LABELS = {"velocity": "velocity, {:g} m/s", "force": "net force, {:g} N"}
_TEXT, _ROW, _INSET = 13, 19, 12  # Pixels, at 360 rows.
_SMALLEST = 150  # Pixels. A picture with a shorter side has no room for the size of its squares.


def with_legend(picture: Pixels, shot: Shot, camera: RenderCamera, has_squares: bool) -> Pixels:
    """Each bar is as long as an arrow of its value that lies across the middle of the view."""
    units = {kind: unit for kind, unit in shot.arrow_units.items() if unit < math.inf}
    has_squares = has_squares and min(camera.size) >= _SMALLEST
    if not units and not has_squares:
        return picture
    modules = (library(f"PIL.Image{name}", "pictures", "A key") for name in ("", "Draw", "Font"))
    image_module, draw_module, font_module = modules
    image = image_module.fromarray(picture)
    pen, draw = pen_width(camera), draw_module.Draw(image)
    font, ink = font_module.load_default(_TEXT * pen), shot.renderer.ink(camera)
    longest = arrow_length(camera) / camera.span * camera.size[1]
    for row, (kind, unit) in enumerate(units.items()):
        in_metres = unit / shot.units_per_metre
        value = _rounded_down(in_metres)
        x, y = _INSET * pen, (_INSET + _ROW * (row + 0.3)) * pen
        end = x + longest * value / in_metres
        draw.line((x, y, end, y), ARROW_COLORS[kind][:3], round(3 * pen))
        draw.text((end + 6 * pen, y), _LABELS[kind].format(value), ink, font, "lm")
    if has_squares:
        side = square_size(camera, shot.units_per_metre) / shot.units_per_metre
        place = _INSET * pen, (_INSET + _ROW * (len(units) + 0.3)) * pen
        draw.text(place, f"squares, {side:g} m", ink, font, "lm")
    return np.array(image)


def _rounded_down(value: float) -> float:
    """To 1, 2 or 5 times a power of ten."""
    power = 10.0 ** math.floor(math.log10(value))
    return max((k * power for k in (2, 5) if k * power <= value), default=power)
