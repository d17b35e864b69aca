"""Validates and converts the arguments and results of the kinematics functions."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from tumble.errors import TumbleError
from tumble.physics import Vector2, Vector3, arrays
from tumble.physics.arrays import Floats, read_only

GRAVITY = 9.81  # m/s², as in a default world.


class UnreachableError(TumbleError, ValueError):
    """No motion does what was asked."""


class State(NamedTuple):
    """A position and a velocity, at one time or at an array of times."""

    time: Any
    position: Any
    velocity: Any


def finite(value: ArrayLike, name: str) -> Floats:
    return arrays.require_finite(arrays.numbers(value, name), name).copy()


def not_negative(value: ArrayLike, name: str) -> Floats:
    array = finite(value, name)
    if (array < 0).any():
        raise ValueError(f"{name} must be zero or more, got {array.min():g}")
    return array


def vector(value: ArrayLike | None, name: str, size: int | None = None) -> Floats:
    """Validates one vector. If `size` is given, None means the zero vector."""
    if value is None and size:
        return np.zeros(size)
    array = finite(value, name)  # type: ignore[arg-type]
    if array.shape not in ([(size,)] if size else [(2,), (3,)]):
        raise ValueError(f"{name} must have {size or '2 or 3'} components, got {value!r:.120}")
    return array


def gravity_vector(gravity: ArrayLike | None, size: int) -> Floats:
    return -GRAVITY * np.eye(size)[1] if gravity is None else vector(gravity, "gravity", size)


def length(vectors: Floats) -> Floats:
    """Returns lengths with the last axis kept, so that they broadcast against the vectors."""
    squares: Floats = (vectors * vectors).sum(axis=-1, keepdims=True)
    return np.sqrt(squares)


def norm(one: Floats) -> float:
    return float(length(one)[0])


def plain(array: Any) -> Any:
    """Returns a Python number for a scalar, and otherwise a read-only array."""
    array = np.array(array)
    return array.item() if array.ndim == 0 else read_only(array)


def vectors(array: Floats) -> Any:
    """Returns a Vector2 or Vector3, or a read-only array with a vector in each row."""
    if array.ndim > 1:
        return plain(array)
    return (Vector2 if len(array) == 2 else Vector3)(*(array + 0.0).tolist())


class Operands:
    """Arguments that are either all vectors, or all numbers and arrays of separate cases.

    A Vector2, a Vector3 or a tuple of two or three numbers is a vector. If any argument is a
    vector, then 0 means the zero vector and an array holds a vector in each row.
    """

    def __init__(self, **given: ArrayLike) -> None:
        self.values = {name: finite(value, name) for name, value in given.items()}
        sizes = [
            len(self.values[name])
            for name, value in given.items()
            if isinstance(value, tuple | Vector2 | Vector3)
            and self.values[name].shape in ((2,), (3,))
        ]
        self.size = sizes[0] if sizes else 0  # The number of components, or 0 without vectors.
        for name, value in self.values.items():
            if self.size and value.ndim == 0 and value == 0:
                self.values[name] = np.zeros(self.size)
            elif self.size and value.shape[-1:] != (self.size,):
                raise ValueError(
                    f"{name} must be a vector of {self.size} components like the others, "
                    f"got {given[name]!r:.120}"
                )
        self.shape = common_shape(**self.values)

    def scalar(self, value: ArrayLike, name: str) -> Floats:
        """Adds a quantity that is never negative and has no direction, such as a time."""
        array = not_negative(value, name)
        self.values[name] = array[..., None] if self.size else array
        self.shape = common_shape(**self.values)
        return self.values[name]

    def out(self, array: Floats) -> Any:
        array = np.broadcast_to(array, self.shape)
        return vectors(array) if self.size else plain(array)

    def scalar_out(self, array: Floats) -> Any:
        array = np.broadcast_to(array, self.shape)
        return plain(array[..., 0] if self.size else array)


def common_shape(**given: Floats) -> tuple[int, ...]:
    try:
        return np.broadcast_shapes(*(value.shape for value in given.values()))
    except ValueError:
        shapes = ", ".join(f"{name} {value.shape}" for name, value in given.items())
        raise ValueError(f"the shapes do not fit together: {shapes}") from None
