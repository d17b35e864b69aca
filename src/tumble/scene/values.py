"""Checks on the poses that the scene layer keeps for itself, with the engine's own rules."""

import math

from numpy.typing import ArrayLike

from tumble import _core
from tumble.physics import Quaternion, Vector3, arrays


def as_vector(value: ArrayLike, name: str) -> Vector3:
    vector: Vector3 = _core.check_point(value, name, 3)
    return vector


def as_rotation(value: ArrayLike, name: str) -> Quaternion:
    numbers = arrays.numbers(value, name)
    if numbers.shape != (4,) or not 1e-150 < math.hypot(*numbers) < 1e150:
        raise ValueError(
            f"{name} must be a quaternion of 4 finite numbers (x, y, z, w), not all zero, such as "
            f"Quaternion.euler(x, y, z), got {value!r}"
        )
    return Quaternion(*numbers).normalized
