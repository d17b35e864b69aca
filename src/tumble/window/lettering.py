"""Text on the screen, in a font of the system's, or else raylib's own."""

import os
import string
from pathlib import Path
from typing import Any

from tumble.looks.palette import Rgba
from tumble.text import printable
from tumble.window.display import ffi, rl

_FONTS = (
    "/usr/share/fonts/truetype/dejavu/DejaVuSans.ttf",
    "/usr/share/fonts/dejavu-sans-fonts/DejaVuSans.ttf",
    "/usr/share/fonts/TTF/DejaVuSans.ttf",
    "/usr/share/fonts/truetype/liberation/LiberationSans-Regular.ttf",
    "/usr/share/fonts/truetype/noto/NotoSans-Regular.ttf",
    "/System/Library/Fonts/Supplemental/Arial.ttf",
    os.path.join(os.environ.get("WINDIR", "C:/Windows"), "Fonts", "segoeui.ttf"),
)
_LARGEST = 96  # Pixels. Larger text is stretched.


class Lettering:
    def __init__(self) -> None:
        self._file = next((os.fsencode(path) for path in _FONTS if Path(path).is_file()), None)
        self._fonts: dict[int, tuple[Any, set[str]]] = {}  # By size, with the letters it has.

    def write(self, text: str, x: float, y: float, size: float, color: Rgba) -> None:
        font, data, spacing = self._prepared(text, size)
        shadow = (10, 14, 24, color[3] * 2 // 3)
        for shift, ink in ((max(1, round(size / 20)), shadow), (0, color)):
            rl.DrawTextEx(font, data, (round(x) + shift, round(y) + shift), size, spacing, ink)

    def measure(self, text: str, size: float) -> tuple[float, float]:
        font, data, spacing = self._prepared(text, size)
        extent = rl.MeasureTextEx(font, data, size, spacing)
        return extent.x, max(extent.y, size)

    def _prepared(self, text: str, size: float) -> tuple[Any, bytes, float]:
        text = "\n".join(map(printable, text.split("\n")))
        data = text.encode(errors="replace")
        if self._file is None:
            return rl.GetFontDefault(), data, size / 10
        pixels = min(max(round(size), 6), _LARGEST)
        font, letters = self._fonts.get(pixels) or (None, set(string.printable))
        if font is None or not letters.issuperset(text):
            if font is not None:
                rl.rlDrawRenderBatchActive()  # Text that is waiting still needs the old one.
                rl.UnloadFont(font)
            letters = letters.union(text)
            codes = ffi.new("int[]", sorted(map(ord, letters)))
            font = rl.LoadFontEx(self._file, pixels, codes, len(codes))
            rl.SetTextureFilter(font.texture, rl.TEXTURE_FILTER_BILINEAR)
            self._fonts[pixels] = font, letters
        return font, data, 0
