"""The base of a batch's views, which present some objects in some worlds as validated arrays."""

from __future__ import annotations

import copy
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from tumble._core import Quantity
from tumble.physics import arrays
from tumble.physics.arrays import LARGEST_COORDINATE, Floats
from tumble.physics.group import row_shape

if TYPE_CHECKING:
    from tumble.batch.worlds import WorldBatch

Flags = NDArray[np.bool_]
Indices = NDArray[np.int64]

# The kinds of value that a row can hold, which decide its shape in 2D and in 3D.
NUMBER, VECTOR, ROTATION, ANGULAR = None, Quantity.POSITION, Quantity.ROTATION, Quantity.SPIN


class Range(NamedTuple):
    """The values that an argument may take. `text` describes them in an error message."""

    low: float
    high: float
    text: str
    or_infinite: bool = False


COORDINATE = Range(-LARGEST_COORDINATE, LARGEST_COORDINATE, "finite (within ±1e12)")
MAGNITUDE = Range(0, LARGEST_COORDINATE, "finite and not negative")
FINITE = Range(-1e30, 1e30, "finite (within ±1e30)")
NOT_NEGATIVE = Range(0, 1e30, "finite and not negative")
FRACTION = Range(0, 1, "from 0 to 1")


def checked(
    value: ArrayLike, name: str, shape: tuple[int, ...], allowed: Range = COORDINATE
) -> Floats:
    """Validates an argument and broadcasts it to `shape`, which is (worlds, n, ...).

    If there is only one object, its axis may be left out.
    """
    array = arrays.numbers(value, name)
    given, row = array.shape, shape[2:]
    if shape[1] == 1 and given == (shape[0], *row):
        array = array[:, None]
    leading = array.ndim - len(row)
    sizes = zip(array.shape[:leading], shape[2 - leading : 2], strict=True)
    if (
        not 0 <= leading <= 2
        or array.shape[leading:] != row
        or any(a not in (1, b) for a, b in sizes)
    ):
        raise ValueError(f"{name} must have shape {shape}, {shape[1:]} or {row}, got {given}")
    if array.size and not (array.min() >= allowed.low and array.max() <= allowed.high):
        is_good = (array >= allowed.low) & (array <= allowed.high)
        is_good |= allowed.or_infinite & (array == np.inf)
        for where in np.argwhere(~is_good)[:1].tolist():
            place = f" at {tuple(where)}" if where else ""
            raise ValueError(f"{name} must be {allowed.text}, got {array[tuple(where)]}{place}")
    return array if array.shape == shape else np.ascontiguousarray(np.broadcast_to(array, shape))


def chosen_by(mask: ArrayLike, count: int) -> Indices:
    """Returns the indices of the worlds that a boolean mask or a list of indices selects."""
    given = np.asarray(mask)
    if given.dtype == bool:
        if given.shape != (count,):
            raise ValueError(f"mask must have shape ({count},), got {given.shape}")
        return np.flatnonzero(given)
    if given.ndim > 1 or (given.size and given.dtype.kind not in "iu"):
        raise TypeError(f"mask must be booleans, or the indices of worlds, got {mask!r:.120}")
    if (outside := given[(given < -count) | (given >= count)]).size:
        raise IndexError(f"mask names world {outside[0]}, but there are {count}")
    indices = given.reshape(-1).astype(np.int64) % max(count, 1)
    if len(np.unique(indices)) < len(indices):
        raise ValueError("mask names a world twice; if it is meant as 0s and 1s, make it booleans")
    return indices


def members(ids: Sequence[int], details: Sequence[int] | int = 0) -> Indices:
    """Packs objects for the core as pairs: an id, and a joint coordinate or a force mode."""
    pairs = np.empty((len(ids), 2), np.int64)
    pairs[:, 0], pairs[:, 1] = ids, details
    return pairs.reshape(-1)


class Rows:
    """A view whose arrays have a row for each world and object.

    The arrays are read-only copies. Assign to the attribute to change the worlds.
    """

    __slots__ = ("_batch", "_chosen", "_ids", "_members")

    def __init__(self, batch: WorldBatch, ids: Sequence[int], details: Sequence[int] | int = 0):
        self._batch, self._ids, self._members = batch, ids, members(ids, details)
        self._chosen: Indices | None = None

    def where(self, mask: ArrayLike) -> Self:
        """Returns a view of the same objects in some of the worlds, chosen by mask or index."""
        view, chosen = copy.copy(self), chosen_by(mask, self.shape[0])
        view._chosen = chosen if self._chosen is None else self._chosen[chosen]
        return view

    @property
    def shape(self) -> tuple[int, int]:
        """The leading dimensions of its arrays: (worlds, n)."""
        return len(self._batch if self._chosen is None else self._chosen), len(self._ids)

    def _read(self, field: str, row: tuple[int, ...] = (), of: Indices | None = None) -> Floats:
        of = self._members if of is None else of
        out = np.empty((self.shape[0], len(of) // 2, *row))
        self._batch._native.read(field, self._chosen, of, out)
        return out

    def _write(self, field: str, rows: Floats, of: Indices | None = None) -> None:
        self._batch._native.write(field, self._chosen, self._members if of is None else of, rows)

    def _row(self, kind: Quantity | None) -> tuple[int, ...]:
        return () if kind is None else row_shape(self._batch._dimensions, kind)

    def _checked(
        self, value: ArrayLike, name: str, kind: Quantity | None = None, allowed: Range = COORDINATE
    ) -> Floats:
        rows = checked(value, name, (*self.shape, *self._row(kind)), allowed)
        if kind is ROTATION and rows.ndim == 3:
            arrays.require_nonzero_rows(rows.reshape(-1, 4), name)
        return rows

    def __repr__(self) -> str:
        return f"<{type(self).__name__} of {self.shape[1]} in {self.shape[0]} worlds>"


class Column:
    """A descriptor for one of the core's arrays. It is read-only if `allowed` is None."""

    def __init__(
        self,
        field: str,
        kind: Quantity | None,
        allowed: Range | None,
        doc: str,
        dtype: type = float,
    ) -> None:
        self._field, self._kind, self._allowed, self._dtype = field, kind, allowed, dtype
        self.__doc__ = doc

    def __set_name__(self, owner: type, name: str) -> None:
        self._name = name

    def __get__(self, rows: Rows, kind: object = None) -> NDArray[Any]:
        if rows is None:
            return self
        values = rows._read(self._field, rows._row(self._kind))
        return arrays.read_only(values.astype(self._dtype, copy=False))

    def __set__(self, rows: Rows, value: ArrayLike) -> None:
        if self._allowed is None:
            raise AttributeError(f"{self._name} cannot be set")
        rows._write(self._field, rows._checked(value, self._name, self._kind, self._allowed))
