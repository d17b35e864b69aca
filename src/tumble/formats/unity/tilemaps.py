"""The outlines of a tile map's solid cells."""

from typing import Any

import numpy as np

from tumble.formats.unity.context import Context
from tumble.formats.unity.hierarchy import SceneObject
from tumble.formats.unity.items import Item
from tumble.physics.polygons import tile_outlines
from tumble.scene.description import Points

KINDS = "Tilemap", "Grid"
_MAX_CELLS = 100_000_000
_NONE, _SPRITE = 0, 1  # A tile's collider type. The third is the whole cell.


def outlines(context: Context, obj: SceneObject) -> list[Points]:
    tilemap, above = obj.first("Tilemap"), obj
    while above.parent and not above.first("Grid"):
        above = above.parent
    if tilemap is None:
        return []
    grid = above.first("Grid")
    if grid and (grid.integer("m_CellLayout") or grid.integer("m_CellSwizzle")):
        context.report(obj, "only rectangular XY tile maps collide; use a CompositeCollider2D")
        return []
    kinds = [_collider_type(tilemap, entry) for entry in tilemap.entries("m_TileAssetArray")]
    cells = []
    for tile in tilemap.entries("m_Tiles"):
        if not isinstance(tile, dict):
            raise tilemap.error("m_Tiles", "a tile is damaged")
        index = int(tilemap.numbers(tile.get("second"), "m_Tiles", ["m_TileIndex"], (0,))[0])
        kind = kinds[index] if 0 <= index < len(kinds) else _SPRITE
        if kind == _SPRITE:
            context.report(obj, "tiles that take their sprite's outline collide as whole cells")
        if kind != _NONE:
            cells.append(tilemap.numbers(tile.get("first"), "m_Tiles", "xy", (0, 0)))
    if not cells:
        return []
    pitch = np.array(grid.pair("m_CellSize", (1, 1)) + grid.pair("m_CellGap") if grid else (1, 1))
    shift = np.array(tilemap.pair("m_TileAnchor", (0.5, 0.5))) - 0.5
    # Runs of empty rows and columns shrink to one, so that a stray far tile costs nothing.
    lines = [np.unique([column, column + 1]) for column in np.array(cells).T]
    if len(lines[0]) * len(lines[1]) > _MAX_CELLS:
        raise tilemap.error("m_Tiles", f"the tiles are spread over more than {_MAX_CELLS:,} cells")
    x, y = (np.searchsorted(at, c) for at, c in zip(lines, np.array(cells).T, strict=True))
    solid = np.zeros((len(lines[1]), len(lines[0])), dtype=bool)
    solid[y, x] = True
    loops = (np.array(loop).T for loop in tile_outlines(solid))
    return [(np.column_stack([lines[0][x], lines[1][y]]) + shift) * pitch for x, y in loops]


def _collider_type(tilemap: Item, entry: Any) -> int:
    tile = tilemap.scope.follow(entry.get("m_Data"), "tile") if isinstance(entry, dict) else None
    if tile is None:
        return _SPRITE
    keys = "m_ColliderType", "m_DefaultColliderType", "m_TileColliderType"  # Tile, rule, animated.
    return next((tile.integer(key) for key in keys if tile.get(key) is not None), _SPRITE)
