"""What height fields and tile maps share: rows of values, which the core keeps in a quadtree."""

from collections.abc import Callable
from typing import Any, ClassVar, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from tumble import _core
from tumble._core import Geometry, Vector2
from tumble.physics.immutable import Immutable


class Window(NamedTuple):
    """A rectangle of a grid's values. In a height field, y counts along Z."""

    x: int
    y: int
    columns: int
    rows: int

    def clipped(self, other: "Window") -> "Window":
        x, y = max(self.x, other.x), max(self.y, other.y)
        right = min(self.x + self.columns, other.x + other.columns)
        top = min(self.y + self.rows, other.y + other.rows)
        return Window(x, y, max(right - x, 0), max(top - y, 0))

    def slices_in(self, outer: "Window") -> tuple[slice, slice]:
        """Where it is in an array that holds `outer`."""
        x, y = self.x - outer.x, self.y - outer.y
        return slice(y, y + self.rows), slice(x, x + self.columns)


class Grid(Immutable):
    """An edit gives a new grid that shares all else with this one.

    Edits, hashes and comparisons cost by what changed. Only the public arrays cost by the size of
    the grid, so they are made when they are first read.
    """

    _dtype: ClassVar[type]
    _read_native: ClassVar[Callable[..., None]]
    _edit_native: ClassVar[Callable[..., Geometry]]
    _geometry: Geometry
    _whole: Window
    _step: Vector2  # From one column to the next, and from one row to the next.
    _unscaled: "Grid | None" = None  # A grid that this one is known to be a scaled form of.

    def _read(self, window: Window) -> NDArray[Any]:
        """A new array. It holds 0 where the window is outside the grid."""
        inside = window.clipped(self._whole)
        values: NDArray[Any] = np.empty((inside.rows, inside.columns), self._dtype)
        if values.size:
            type(self)._read_native(self._geometry, inside.x, inside.y, values)
        if inside == window:
            return values
        padded: NDArray[Any] = np.zeros((window.rows, window.columns), self._dtype)
        if values.size:
            padded[inside.slices_in(window)] = values
        return padded

    def _edited(self, x: int, y: int, values: NDArray[Any], unscaled: "Grid | None" = None) -> Self:
        values = np.ascontiguousarray(values, self._dtype)
        geometry = type(self)._edit_native(self._geometry, x, y, values)
        edited = object.__new__(type(self))
        edited._set(_geometry=geometry, _whole=self._whole, _step=self._step, _unscaled=unscaled)
        return edited

    def _has_layout_of(self, other: object) -> bool:
        is_alike = isinstance(other, Grid) and other._dtype is self._dtype
        return is_alike and (other._whole, other._step) == (self._whole, self._step)  # type: ignore[attr-defined]

    def _differences(self, other: "Grid") -> list[Window]:
        """Small windows that hold all that differs from a grid of the same layout."""
        return list(map(Window._make, _core.grid_differences(self._geometry, other._geometry)))

    def __eq__(self, other: object) -> bool:
        if type(other) is not type(self) or hash(other) != hash(self):
            return False
        return self._has_layout_of(other) and not self._differences(other)

    def __hash__(self) -> int:
        return hash((self._whole, self._step, _core.grid_digest(self._geometry)))

    def __repr__(self) -> str:
        values, step = self._fields
        return f"{type(self).__name__}({values}=<{self._whole.rows} rows>, {step}={self._step!r})"
