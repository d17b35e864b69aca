"""A block on a slope, with Coulomb friction."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from tumble.kinematics.values import GRAVITY, common_shape, finite, not_negative, plain


class Slope(NamedTuple):
    holds: Any  # Whether it is at rest and stays so.
    acceleration: Any  # m/s², down the slope.
    normal_force: Any  # N.
    friction_force: Any  # N, up the slope.
    critical_angle: Any  # The steepest slope on which it would hold, in degrees.


def slope(
    angle: ArrayLike,
    static_friction: ArrayLike,
    dynamic_friction: ArrayLike | None = None,
    *,
    velocity: ArrayLike = 0,
    mass: ArrayLike = 1,
    gravity: ArrayLike = GRAVITY,
) -> Slope:
    """Finds whether a block holds or slides at `angle` degrees. `velocity` is positive downhill."""
    if dynamic_friction is None:
        dynamic_friction = static_friction
    given = {
        "angle": not_negative(angle, "angle"),
        "static_friction": not_negative(static_friction, "static_friction"),
        "dynamic_friction": not_negative(dynamic_friction, "dynamic_friction"),
        "velocity": finite(velocity, "velocity"),
        "mass": not_negative(mass, "mass"),
        "gravity": not_negative(gravity, "gravity"),
    }
    common_shape(**given)
    degrees, static, dynamic, v, m, g = np.broadcast_arrays(*given.values())
    if (degrees > 90).any():
        raise ValueError(f"angle must be from 0 to 90 degrees, got {degrees.max():g}")
    downhill, normal = g * np.sin(np.radians(degrees)), g * np.cos(np.radians(degrees))
    static = np.maximum(static, dynamic)  # Static friction is never less than dynamic.
    holds = (v == 0) & (downhill <= static * normal * (1 + 1e-12))
    friction = np.where(holds, downhill, np.where(v < 0, -dynamic, dynamic) * normal)
    critical = np.degrees(np.arctan(static))
    return Slope(*map(plain, (holds, downhill - friction, m * normal, m * friction, critical)))
