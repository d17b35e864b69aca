"""Cuts large grids into chunks, so that an edit to one has only its own chunks drawn anew."""

from __future__ import annotations

import itertools
from collections.abc import Iterable
from typing import NamedTuple

from tumble.physics import HeightField
from tumble.physics.grid import Grid, Window
from tumble.physics.shapes import AnyShape
from tumble.rendering.meshes import TerrainChunk, TileChunk, terrain_normals, tile_outline

_SIDE = 64  # Cells. A larger chunk takes longer to upload, and a smaller one more draw calls.


class Chunk(NamedTuple):
    shape: AnyShape
    offset: tuple[float, float, float]  # Of its origin, in the whole shape's frame.


class _CutGrid(NamedTuple):
    grid: Grid
    chunks: dict[tuple[int, int], Chunk | None]  # By column and row. None holds no tiles.


class Chunker:
    """Remembers each collider's chunks from one call to the next."""

    def __init__(self) -> None:
        self._known: dict[int, _CutGrid] = {}

    def cut(self, shapes: Iterable[tuple[int, AnyShape]]) -> list[tuple[int, Chunk]]:
        """Takes colliders' ids and shapes, and gives each chunk with its collider's place there.

        Any other shape is its own one chunk, and so is a small height field.
        """
        before, self._known = self._known, {}
        found: list[tuple[int, Chunk]] = []
        for row, (key, shape) in enumerate(shapes):
            if not isinstance(shape, Grid) or _is_small(shape):
                found.append((row, Chunk(shape, (0, 0, 0))))
                continue
            cut = self._known[key] = _cut(shape, before.get(key))
            found += ((row, chunk) for chunk in cut.chunks.values() if chunk)
        return found


def _is_small(grid: Grid) -> bool:
    return isinstance(grid, HeightField) and max(grid._whole) <= _SIDE + 1


def _cut(grid: Grid, before: _CutGrid | None) -> _CutGrid:
    if before is None or not grid._has_layout_of(before.grid):
        chunks, changes = {}, [grid._whole]
    else:
        chunks, changes = dict(before.chunks), grid._differences(before.grid)
    is_field = isinstance(grid, HeightField)
    cells = Window(0, 0, grid._whole.columns - is_field, grid._whole.rows - is_field)
    stale: set[tuple[int, ...]] = set()
    for change in changes:
        # A chunk's normals or outline also depend on the values next to its own.
        x, y, columns, rows = _grown(change).clipped(cells)
        spans = (
            range(at // _SIDE, (at + n - 1) // _SIDE + 1) for at, n in ((x, columns), (y, rows))
        )
        stale.update(itertools.product(*spans))
    for column, row in sorted(stale):
        side = _SIDE + is_field
        window = Window(column * _SIDE, row * _SIDE, side, side).clipped(grid._whole)
        chunks[column, row] = (_terrain_chunk if is_field else _tile_chunk)(grid, window)
    return _CutGrid(grid, chunks)


def _grown(window: Window) -> Window:
    return Window(window.x - 1, window.y - 1, window.columns + 2, window.rows + 2)


def _terrain_chunk(field: Grid, window: Window) -> Chunk | None:
    around = _grown(window).clipped(field._whole)
    heights, own = field._read(around), window.slices_in(around)
    shape = TerrainChunk(heights[own], field._step)
    shape._set(normals=terrain_normals(heights, field._step)[own])
    x = window.x + (window.columns - field._whole.columns) / 2
    z = window.y + (window.rows - field._whole.rows) / 2
    return Chunk(shape, (x * field._step.x, 0, z * field._step.y))


def _tile_chunk(tilemap: Grid, window: Window) -> Chunk | None:
    tiles = tilemap._read(_grown(window))
    if not tiles[1:-1, 1:-1].any():
        return None
    shape = TileChunk(tiles[1:-1, 1:-1], tilemap._step)
    shape._set(outline=tile_outline(tiles, tilemap._step))
    return Chunk(shape, (window.x * tilemap._step.x, window.y * tilemap._step.y, 0))
