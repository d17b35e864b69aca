"""Text on the screen, in the DejaVu Sans that comes with matplotlib."""

import os
import string
from pathlib import Path
from typing import Any

from tumble.errors import TumbleError
from tumble.extras import missing_extra
from tumble.rendering.palette import Rgba
from tumble.text import printable
from tumble.window.display import ffi, rl

try:
    import matplotlib
except ImportError as error:
    raise TumbleError(missing_extra("the window", "window", error)) from None

# raylib's own font is a small bitmap with only Latin letters.
_FONT = os.fsencode(Path(matplotlib.get_data_path(), "fonts", "ttf", "DejaVuSans.ttf"))
_LARGEST = 96  # Pixels. Larger text is stretched.


class Lettering:
    def __init__(self) -> None:
        self._fonts: dict[int, tuple[Any, set[str]]] = {}  # By size, with the letters it has.

    def write(self, text: str, x: float, y: float, size: float, color: Rgba) -> None:
        font, data = self._prepared(text, size)
        shadow = (10, 14, 24, color[3] * 2 // 3)
        for shift, ink in ((max(1, round(size / 20)), shadow), (0, color)):
            rl.DrawTextEx(font, data, (round(x) + shift, round(y) + shift), size, 0, ink)

    def measure(self, text: str, size: float) -> tuple[float, float]:
        font, data = self._prepared(text, size)
        extent = rl.MeasureTextEx(font, data, size, 0)
        return extent.x, max(extent.y, size)

    def _prepared(self, text: str, size: float) -> tuple[Any, bytes]:
        text = "\n".join(map(printable, text.split("\n")))
        data = text.encode(errors="replace")
        pixels = min(max(round(size), 6), _LARGEST)
        font, letters = self._fonts.get(pixels) or (None, set(string.printable))
        if font is None or not letters.issuperset(text):
            if font is not None:
                rl.rlDrawRenderBatchActive()  # Text that is waiting still needs the old one.
                rl.UnloadFont(font)
            letters = letters.union(text)
            codes = ffi.new("int[]", sorted(map(ord, letters)))
            font = rl.LoadFontEx(_FONT, pixels, codes, len(codes))
            rl.SetTextureFilter(font.texture, rl.TEXTURE_FILTER_BILINEAR)
            self._fonts[pixels] = font, letters
        return font, data
