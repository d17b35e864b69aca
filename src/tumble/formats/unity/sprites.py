"""A sprite's physics shape: the one in its picture's .meta file, or else one traced round it."""

import functools
import io
import warnings
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tumble.errors import FormatError, TumbleError
from tumble.extras import missing_extra
from tumble.formats.unity.asset_ids import hashed_id, recorded_ids
from tumble.formats.unity.items import Item
from tumble.formats.unity.prefabs import Assets, Scope
from tumble.formats.unity.sprite_packages import DAMAGED, MAX_PIXELS, TOO_LARGE, Package
from tumble.formats.unity.text import Document, Ref, Unreadable
from tumble.scene.description import Points

_FORMATS = "PNG", "JPEG", "GIF", "BMP", "TGA", "TIFF", "PSD"  # Those that Unity imports, too.
_SHEET, _POLYGON = 2, 3  # Sprite modes.
_WHOLE_PICTURE = 21300000  # The id of a picture's only sprite.
# By alignment. The one after these takes the saved pivot.
_PIVOTS = (0.5, 0.5), (0, 1), (0.5, 1), (1, 1), (0, 0.5), (1, 0.5), (0, 0), (0.5, 0), (1, 0)
_SOLID = 200  # The alpha that a pixel must exceed, as in Unity's Custom Physics Shape editor.
_MARGIN = 2  # Pixels. Unity's outlines stand off so far, within the sprite's rectangle.
_TOLERANCE = 1.5  # Pixels. It gives about as many corners as Unity saves.


class Library:
    """Reads each picture and each sprite once."""

    def __init__(self, assets: Assets) -> None:
        self._assets = assets
        self._sheet = functools.cache(functools.partial(_Sheet, assets))
        self.outlines = functools.cache(self._outlines)

    def _outlines(self, sprite: Ref) -> list[Points] | str:
        """A sprite's paths in units, about its pivot; or why they are not known."""
        project = self._assets.project
        path = project.path_of(sprite.guid) if sprite.guid else None
        if path is None:
            return "their sprite is not in the project"
        try:
            if path.suffix.lower() == ".asset":
                return _saved_outlines(self._assets.scope(sprite.guid, "sprite"), sprite.file_id)
            return self._sheet(path).outlines(sprite.file_id)
        except FormatError as error:
            return f"{project.label(path)}: {str(error).removeprefix(f'{path}: ')}"


def _saved_outlines(scope: Scope | None, file_id: int) -> list[Points]:
    sprite = scope.by_id.get(file_id) if scope else None
    if sprite is None or not sprite.entries("m_PhysicsShape"):
        raise Unreadable("it has no physics shape")
    return [sprite.outline(path, "m_PhysicsShape") for path in sprite.entries("m_PhysicsShape")]


class _Sheet:
    """A picture, and the sprites that its import settings cut from it."""

    def __init__(self, assets: Assets, path: Path) -> None:
        self._project, self._path, self._scope = assets.project, path, Scope({}, assets)
        importer, self._package = self._item(assets.project.import_settings(path)), None
        if settings := importer.get("textureImporterSettings"):
            importer, self._package = self._item(settings), Package(importer, self._item)
        self._importer = importer
        if importer.get("spriteMode") is None:
            raise Unreadable("its importer is not one that Tumble reads; save it as PNG")
        self._sprites: dict[int, Item] = {}
        self._is_sheet = importer.integer("spriteMode") == _SHEET
        if self._is_sheet and self._package:
            for sprite in self._package.sheet():
                self._sprites[hashed_id("Sprite", sprite.text("spriteID"))] = sprite
        elif self._is_sheet:
            recorded, table = recorded_ids(importer.fields), importer.get("spriteSheet")
            table = table.get("nameFileIdTable") if isinstance(table, dict) else None
            for number, entry in enumerate(importer.entries("spriteSheet.sprites")):
                sprite = self._item(entry)
                name = sprite.text("name")
                ids: list[Any] = [sprite.text("internalID"), *recorded.get(("Sprite", name), ())]
                ids += [table.get(name)] if isinstance(table, dict) else []
                ids = [int(i) for i in ids if str(i).removeprefix("-").isdecimal() and int(i)]
                for file_id in ids or (hashed_id("Sprite", name), _WHOLE_PICTURE + 2 * number):
                    self._sprites.setdefault(file_id, sprite)

    def outlines(self, file_id: int) -> list[Points]:
        importer = self._importer
        if self._is_sheet:
            if (sprite := self._sprites.get(file_id)) is None:
                raise Unreadable("their sprite is no longer in it")
            keys = "x", "y", "width", "height"
            rect = sprite.numbers(sprite.get("rect"), "rect", keys, (0, 0, 0, 0))
            pivot, saved = sprite.pair("pivot", (0.5, 0.5)), sprite.entries("physicsShape")
        else:
            sprite, rect = importer, None
            pivot = importer.pair("spritePivot", (0.5, 0.5))
            saved = importer.entries("spriteSheet.physicsShape")
            if importer.integer("spriteMode") == _POLYGON:
                saved = saved or importer.entries("spriteSheet.outline")
        if package := self._package:
            saved = package.outlines(sprite if self._is_sheet else package.single())
        alignment = sprite.integer("alignment")
        shift = 0.5 - np.array(_PIVOTS[alignment] if 0 <= alignment < len(_PIVOTS) else pivot)
        if rect is None and (shift.any() or not saved):
            rect = [0, 0, *self._solid().shape[::-1]]
        # Both kinds of path are in pixels, from the middle of the sprite.
        paths = [sprite.outline(path, "physicsShape") for path in saved] or self._traced(rect or [])
        shift *= rect[2:] if rect else 0
        pixels_per_unit = max(importer.number("spritePixelsToUnits", 100), 0.001)
        return [(path + shift) / pixels_per_unit for path in paths]

    def _traced(self, rect: list[float]) -> list[Points]:
        x, y, width, height = (max(round(number), 0) for number in rect)
        solid = self._solid()[y : y + height, x : x + width]
        if not solid.any():
            return []
        for _ in range(_MARGIN):
            padded = np.pad(solid, 1)
            solid = padded[:-2] | padded[1:-1] | padded[2:]
            solid = solid[:, :-2] | solid[:, 1:-1] | solid[:, 2:]
        if solid.all():
            rows, columns = solid.shape
            paths = [np.array([(0, 0), (columns, 0), (columns, rows), (0, rows)], float)]
        else:
            try:
                from tumble.physics.tracing import trace

                paths = trace(solid, _TOLERANCE, convex=False)
            except TumbleError:
                raise Unreadable(missing_extra("tracing a sprite", "unity")) from None
            except ValueError:
                raise Unreadable("it is too ragged to trace; give it a physics shape") from None
        return [path - (width / 2, height / 2) for path in paths]

    def _solid(self) -> NDArray[np.bool_]:
        if isinstance(self._pixels, str):
            raise Unreadable(self._pixels)
        return self._pixels

    @functools.cached_property
    def _pixels(self) -> NDArray[np.bool_] | str:
        """Which pixels are solid, from the bottom row up; or why that is not known."""
        if self._package:
            try:
                opacity = self._package.alpha(self._project.read(self._path), self._is_sheet)
            except Unreadable as error:
                return str(error)
            return (opacity * 255).round() > _SOLID
        try:
            from PIL import Image
        except ImportError as error:
            return missing_extra("tracing a sprite", "unity", error)
        data, usage = self._project.read(self._path), self._importer.integer("alphaUsage", 1)
        try:
            with warnings.catch_warnings(action="ignore"):  # Of sizes and of odd metadata.
                image = Image.open(io.BytesIO(data), formats=_FORMATS)
                if image.width * image.height > MAX_PIXELS:
                    return TOO_LARGE
                # Alpha Source is none, the picture's own, or its brightness.
                alpha = image.convert("L") if usage == 2 else image.convert("RGBA").getchannel("A")
        except Image.DecompressionBombError:
            return TOO_LARGE
        except (OSError, ValueError, SyntaxError, EOFError):
            return DAMAGED
        return (np.asarray(alpha)[::-1] > _SOLID) | (usage == 0)

    def _item(self, fields: Any) -> Item:
        fields = fields if isinstance(fields, dict) else {}
        meta = self._path.with_name(f"{self._path.name}.meta")
        return Item(Document(meta, 1, "TextureImporter", 0, fields), self._scope)
