"""Checks on the poses that the scene layer keeps for itself, with the engine's own rules.

Transforms are always 3D, but take 2D's two numbers for a vector and degrees for a rotation.
"""

from numbers import Real
from typing import Any

from tumble import _core
from tumble.physics import Vector3

as_vector, as_rotation = _core.as_vector, _core.as_rotation


def as_spin(value: Any, name: str) -> Vector3:
    """A torque or a rate of turning. One number is about Z."""
    if isinstance(value, Real):
        return Vector3(0, 0, _core.check_finite(value, name))
    vector: Vector3 = _core.check_point(value, name, 3)
    return vector


def is_pair(value: Any) -> bool:
    try:
        return len(value) == 2
    except TypeError:
        return False
