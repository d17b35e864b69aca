"""Reads and edits a collider's height field or tile map, and finds its cells in the world.

All state is in the collider's shape. On a scaled GameObject that is a scaled form of the shape
that was given. Cells and heights are then those of the given one, and an edit changes both.
"""

from __future__ import annotations

import cmath
import math
from typing import TYPE_CHECKING, Any, NamedTuple

from numpy.typing import ArrayLike, NDArray

from tumble import _core
from tumble._core import Vector2, Vector3
from tumble.physics import arrays
from tumble.physics.collider import AnyCollider
from tumble.physics.grid import Grid, Window
from tumble.physics.lock import locked
from tumble.physics.shapes import HeightField
from tumble.physics.shapes2d import Tilemap, checked_tiles

if TYPE_CHECKING:
    from tumble.physics.world import AnyWorld

_FARTHEST_CELL = 2**62
_MOST_VALUES = 2**28  # That a grid can hold.


class _Shapes(NamedTuple):
    given: Grid
    scaled: Grid  # The collider's own.
    scale: Vector3
    owner: Any  # The GameObject that keeps the given shape, or None.


@locked
def _shapes_of(world: AnyWorld, collider: AnyCollider) -> _Shapes:
    shape, owner = collider.shape, collider._game_object
    kind = HeightField if world._dimensions == 3 else Tilemap
    if not isinstance(shape, kind):
        raise TypeError(f"the shape of {collider.name!r} must be a {kind.__name__}, got {shape!r}")
    if mounted := owner and owner._mounted_grid(collider):
        mount, scale = mounted
        return _Shapes(mount.shape, shape, scale, owner)
    return _Shapes(shape, shape, Vector3.one, None)


def _cell(collider: AnyCollider, x: int, y: int) -> tuple[int, int]:
    name = "z" if collider._world._dimensions == 3 else "y"
    low, high = -_FARTHEST_CELL, _FARTHEST_CELL
    return _core.check_whole(x, "x", low, high), _core.check_whole(y, name, low, high)


def _require_inside(grid: Grid, window: Window) -> None:
    name = "z" if isinstance(grid, HeightField) else "y"
    for axis, first, count, size in zip(
        ("x", name), window[:2], window[2:], grid._whole[2:], strict=True
    ):
        if first < 0 or first + count > size:
            span = f"{first} to {first + count - 1}" if count > 1 else first
            kind = type(grid).__name__
            raise ValueError(f"{axis} must be from 0 to {size - 1} in this {kind}, got {span}")


def read(collider: AnyCollider, x: int, y: int, columns: int, rows: int) -> NDArray[Any]:
    grid = _shapes_of(collider._world, collider).given
    columns = _core.check_whole(columns, "columns", 0, _MOST_VALUES)
    rows = _core.check_whole(rows, "rows", 0, _MOST_VALUES // max(columns, 1))
    window = Window(*_cell(collider, x, y), columns, rows)
    if isinstance(grid, HeightField):
        _require_inside(grid, window)
    return grid._read(window)


def set_heights(collider: AnyCollider, x: int, z: int, heights: ArrayLike) -> None:
    values = arrays.require_finite(arrays.numbers(heights, "heights"), "heights")
    if values.ndim != 2:
        raise ValueError(f"heights must be a grid of rows and columns, got shape {values.shape}")
    _write(collider._world, collider, *_cell(collider, x, z), values)


def set_tiles(collider: AnyCollider, x: int, y: int, tiles: ArrayLike) -> None:
    _write(collider._world, collider, *_cell(collider, x, y), checked_tiles(tiles))


@locked
def _write(world: AnyWorld, collider: AnyCollider, x: int, y: int, values: NDArray[Any]) -> None:
    given, scaled, scale, owner = _shapes_of(world, collider)
    rows, columns = values.shape
    _require_inside(given, Window(x, y, columns, rows))
    if scale == Vector3.one:
        given = scaled = scaled._edited(x, y, values)
    else:
        given = given._edited(x, y, values)
        if isinstance(given, HeightField):
            x, y, _, _ = _mirrored(given, Window(x, y, columns, rows), scale)
            values = arrays.require_finite(scaled_heights(values, scale), "the scaled heights")
        scaled = scaled._edited(x, y, values, unscaled=given)
    collider._edit_grid(scaled._geometry, scaled)
    if owner is not None:
        owner._set_unscaled(collider, given)


def scaled_heights(heights: arrays.Floats, scale: Vector3) -> arrays.Floats:
    """A height field's spacing is positive, so a mirror reverses its rows or its columns."""
    return heights[:: -1 if scale.z < 0 else 1, :: -1 if scale.x < 0 else 1] * scale.y


def _mirrored(field: Grid, window: Window, scale: Vector3) -> Window:
    """Where `scaled_heights` takes a window. It is its own inverse."""
    x, z, columns, rows = window
    if scale.x < 0:
        x = field._whole.columns - columns - x
    if scale.z < 0:
        z = field._whole.rows - rows - z
    return Window(x, z, columns, rows)


def nearest_sample(collider: AnyCollider, point: ArrayLike) -> tuple[int, int]:
    _, field, scale, _ = _shapes_of(collider._world, collider)
    local = collider.rotation.inverse * _from_collider(collider, point)
    x = math.floor(local.x / field._step.x + field._whole.columns / 2)
    z = math.floor(local.z / field._step.y + field._whole.rows / 2)
    return _mirrored(field, Window(x, z, 1, 1), scale)[:2]


def sample_point(collider: AnyCollider, x: int, z: int) -> Vector3:
    _, field, scale, _ = _shapes_of(collider._world, collider)
    sample = Window(*_cell(collider, x, z), 1, 1)
    _require_inside(field, sample)
    sample = _mirrored(field, sample, scale)
    local = Vector3(
        (sample.x - (field._whole.columns - 1) / 2) * field._step.x,
        field._read(sample).item(),
        (sample.y - (field._whole.rows - 1) / 2) * field._step.y,
    )
    return _in_world(collider, collider.rotation * local)  # type: ignore[no-any-return]


def tile_at(collider: AnyCollider, point: ArrayLike) -> tuple[int, int]:
    width, height = _shapes_of(collider._world, collider).scaled._step
    local = _turned(_from_collider(collider, point), -collider.rotation)
    return math.floor(local.x / width), math.floor(local.y / height)


def tile_center(collider: AnyCollider, x: int, y: int) -> Vector2:
    width, height = _shapes_of(collider._world, collider).scaled._step
    x, y = _cell(collider, x, y)
    local = Vector2((x + 0.5) * width, (y + 0.5) * height)
    return _in_world(collider, _turned(local, collider.rotation))  # type: ignore[no-any-return]


def _turned(vector: Vector2, degrees: float) -> Vector2:
    turned = complex(*vector) * cmath.rect(1, math.radians(degrees))
    return Vector2(turned.real, turned.imag)


def _from_collider(collider: AnyCollider, point: ArrayLike) -> Any:
    """The offset from the collider to a point of the world, along the axes of its body."""
    place = _core.check_point(point, "point", collider._world._dimensions)
    body = collider.rigidbody
    return (body.inverse_transform_point(place) if body else place) - collider.position


def _in_world(collider: AnyCollider, offset: Any) -> Any:
    """The inverse of `_from_collider`."""
    body, place = collider.rigidbody, collider.position + offset
    return body.transform_point(place) if body else place
