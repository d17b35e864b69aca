"""Checked arrays going in, and read-only arrays coming out."""

from typing import Any, TypeVar

import numpy as np
from numpy.typing import ArrayLike, NDArray

Floats = NDArray[np.float64]
T = TypeVar("T", bound=NDArray[Any])

LARGEST_COORDINATE = 1e12


def numbers(value: ArrayLike, name: str) -> Floats:
    try:
        array = np.asarray(value)
    except ValueError:
        raise ValueError(f"{name} must have rows of equal length") from None
    if array.dtype.kind not in "fiub":
        raise TypeError(f"{name} must be an array of numbers, got {value!r:.120}")
    return np.asarray(array, dtype=np.float64, order="C")


def require_finite(array: Floats, name: str, largest: float = LARGEST_COORDINATE) -> Floats:
    if array.size and not (array.min() >= -largest and array.max() <= largest):
        where = tuple(np.argwhere(~(np.abs(np.atleast_1d(array)) <= largest))[0].tolist())
        found = np.atleast_1d(array)[where]
        raise ValueError(f"{name} must be finite (within ±{largest:g}), got {found} at {where}")
    return array


def table(value: ArrayLike, name: str, columns: int) -> Floats:
    """Any number of finite rows."""
    array = numbers(value, name)
    if array.size == 0:
        return array.reshape(0, columns)
    if array.ndim != 2 or array.shape[1] != columns:
        raise ValueError(f"{name} must have shape (n, {columns}), got {array.shape}")
    return require_finite(array, name)


def rows(
    value: ArrayLike, name: str, shape: tuple[int, ...], largest: float = LARGEST_COORDINATE
) -> Floats:
    """Finite rows of exactly this shape; a single row stands for all of them."""
    if shape[1:] == (4,):
        value = _real_part_last(value)
    array = numbers(value, name)
    if array.shape not in (shape, shape[1:]) and (array.size or shape[0]):
        raise ValueError(f"{name} must have shape {shape} or {shape[1:]}, got {array.shape}")
    if not shape[0]:
        return np.empty(shape)
    return np.ascontiguousarray(np.broadcast_to(require_finite(array, name, largest), shape))


def _real_part_last(value: Any) -> Any:
    """Panda3D's quaternions, which Ursina uses too, begin with the real part."""

    def reordered(row: Any) -> Any:
        return (row[1], row[2], row[3], row[0]) if hasattr(type(row), "get_k") else row

    return list(map(reordered, value)) if isinstance(value, list | tuple) else reordered(value)


def require_nonzero_rows(array: Floats, name: str) -> None:
    zero = np.flatnonzero(np.einsum("ij,ij->i", array, array) < 1e-200)
    if zero.size:
        raise ValueError(f"{name} must not be zero, as row {zero[0]} is")


def read_only(array: T) -> T:
    array.flags.writeable = False
    return array
