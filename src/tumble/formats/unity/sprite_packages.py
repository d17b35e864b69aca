"""The sprites of Unity's PSD and Aseprite packages, whose .meta files have their own layout."""

import io
import warnings
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tumble.extras import missing_extra
from tumble.formats.unity.items import Item
from tumble.formats.unity.text import Unreadable

MAX_PIXELS = 1 << 26
TOO_LARGE = f"it has over {MAX_PIXELS:,} pixels"
DAMAGED = "the picture is damaged, or of a kind that Tumble does not read"

Alpha = NDArray[np.float32]  # From 0 to 1, and from the bottom row up.

_ASEPRITE_LISTS = "spriteSheet", "animatedSprite", "tileSet"  # By import mode.
_MOST_READ = 64 * MAX_PIXELS  # Of all layers together, each with the canvas.


class Package:
    """An importer's lists have had several names, and those of its other modes may be stale."""

    def __init__(self, importer: Item, item: Callable[[Any], Item]) -> None:
        self._importer, self._item = importer, item
        self._is_aseprite = importer.get("asepriteImporterSettings") is not None
        self._is_rig = importer.flag("characterMode")

    def sheet(self) -> list[Item]:
        """The sprites, if its Sprite Mode is Multiple."""
        names = ["multiSprite", "sprite"]
        if self._is_aseprite:
            mode = "asepriteImporterSettings.fileImportMode"
            names.insert(0, self._importer.choice(mode, _ASEPRITE_LISTS, 1))
        elif self._importer.flag("mosaicLayers"):
            names = ["layeredSprite", "rigSprite" if self._is_rig else "mosaicSprite"]
        return self._first_list(*(f"{name}ImportData" for name in names))

    def single(self) -> Item:
        sprites = self._first_list("singleSpriteImportData", "spriteImportData")
        return sprites[0] if sprites else self._item({})

    def outlines(self, sprite: Item) -> list[Any]:
        """A sprite's Custom Physics Shape."""
        paths = (self._item(x).entries("outline") for x in sprite.entries("spritePhysicsOutline"))
        return [path for path in paths if len(path) > 2]

    def alpha(self, data: bytes, is_sheet: bool) -> Alpha:
        """That of the texture which Unity makes: the layers side by side, or else flattened."""
        if self._is_aseprite:
            raise Unreadable(
                "an Aseprite file's pixels are not read; give the sprite a Custom Physics Shape, "
                "or save it as PNG"
            )
        try:
            from psd_tools import PSDImage
        except ImportError as error:
            raise Unreadable(missing_extra("tracing a sprite", "unity", error)) from None
        try:
            with warnings.catch_warnings(action="ignore"):  # Of odd metadata.
                canvas = _Canvas(PSDImage.open(io.BytesIO(data)), self._importer)
                if is_sheet and self._importer.flag("mosaicLayers"):
                    return self._mosaic(canvas)
                return canvas.alpha(canvas.document)
        except Unreadable:
            raise
        except Exception:  # The library's parser raises whatever a damaged file leads it to.
            raise Unreadable(DAMAGED) from None

    def _first_list(self, *names: str) -> list[Item]:
        return list(map(self._item, next(filter(None, map(self._importer.entries, names)), [])))

    def _mosaic(self, canvas: "_Canvas") -> Alpha:
        """Each layer is trimmed to what it covers, and lies where the .meta file says."""
        layers = list(canvas.document.descendants())
        by_id, by_name = {x.layer_id: x for x in layers}, {x.name: x for x in layers}
        margin, pieces = self._importer.integer("spriteSizeExpand"), []
        older = "rigPSDLayers" if self._is_rig else "mosaicPSDLayers"
        for entry in self._first_list("psdLayers", older):
            x, y = (max(int(n), 0) for n in entry.pair("mosaicPosition"))
            number = entry.integer("layerID", -1)
            layer = (
                by_id[number]
                if number in by_id and number != -1
                else by_name.get(entry.text("name"))
            )
            if layer is None or not entry.flag("isImported", bool(x or y)):
                continue
            alpha = canvas.alpha(layer)
            rows, columns = (np.flatnonzero(alpha.any(axis=axis)) for axis in (1, 0))
            if len(rows):
                piece = alpha[rows[0] : rows[-1] + 1, columns[0] : columns[-1] + 1].copy()
                pieces.append((x + margin, y + margin, piece))
                if sum(piece.size for _, _, piece in pieces) > MAX_PIXELS:
                    raise Unreadable(TOO_LARGE)
        width = max((x + piece.shape[1] + margin for x, _, piece in pieces), default=0)
        height = max((y + piece.shape[0] + margin for _, y, piece in pieces), default=0)
        if width * height > MAX_PIXELS:
            raise Unreadable(TOO_LARGE)
        mosaic = np.zeros((height, width), np.float32)
        for x, y, piece in pieces:
            mosaic[y : y + piece.shape[0], x : x + piece.shape[1]] = piece
        return mosaic


class _Canvas:
    def __init__(self, document: Any, importer: Item) -> None:
        self.document, self._read = document, 0
        self._has_hidden = importer.flag("importHiddenLayers")

    def _count(self, pixels: int) -> None:
        self._read += pixels
        if pixels > MAX_PIXELS or self._read > _MOST_READ:
            raise Unreadable(TOO_LARGE)

    def alpha(self, top: Any) -> Alpha:
        """That of a layer, or of a group's layers over each other, within the canvas."""
        width, height = self.document.size
        self._count(width * height)
        layers = [x for x in (top.descendants() if top.is_group() else [top]) if not x.is_group()]
        if top is self.document and not layers:
            return _alpha_of(top.topil(apply_icc=False))[::-1]
        clear = np.ones((height, width), np.float32)
        for layer in layers:
            left, upper = max(layer.left, 0), max(layer.top, 0)
            right, lower = min(layer.right, width), min(layer.bottom, height)
            if left >= right or upper >= lower or not (self._has_hidden or layer.is_visible()):
                continue
            self._count(layer.width * layer.height)
            if (image := layer.topil(apply_icc=False)) is not None:
                x, y = left - layer.left, upper - layer.top
                own = _alpha_of(image.crop((x, y, x + right - left, y + lower - upper)))
                clear[upper:lower, left:right] *= 1 - own
        return (1 - clear)[::-1]


def _alpha_of(image: Any) -> Alpha:
    return np.asarray(image.convert("RGBA").getchannel("A"), np.float32) / np.float32(255)
