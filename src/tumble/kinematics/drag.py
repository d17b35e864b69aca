"""Motion under drag and a constant acceleration, in closed form."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from tumble.kinematics.values import GRAVITY, Operands, State, length
from tumble.physics.arrays import Floats


def linear_drag(
    k: ArrayLike,
    time: ArrayLike,
    *,
    velocity: ArrayLike = 0,
    acceleration: ArrayLike = 0,
    position: ArrayLike = 0,
) -> State:
    """Returns the state after `time` under a = acceleration − k·v.

    `k` is in 1/s, like a body's `drag`.
    """
    given = Operands(position=position, velocity=velocity, acceleration=acceleration)
    start, u, a = given.values.values()
    rate, t = given.scalar(k, "k"), given.scalar(time, "time")
    moved, v = linear_motion(rate, t, u, a)
    return State(given.scalar_out(t), given.out(start + moved), given.out(v))


def quadratic_drag(
    k: ArrayLike,
    time: ArrayLike,
    *,
    velocity: ArrayLike = 0,
    acceleration: ArrayLike = 0,
    position: ArrayLike = 0,
) -> State:
    """Returns the state after `time` under a = acceleration − k·|v|·v, along a straight line.

    `k` is in 1/m. For air it is ρ·C·A / 2m.
    """
    given = Operands(position=position, velocity=velocity, acceleration=acceleration)
    start, u, a = given.values.values()
    rate, t = given.scalar(k, "k"), given.scalar(time, "time")
    if given.size:
        axis = np.where(length(a) > 0, a, u)
        axis = axis / np.maximum(length(axis), 1e-300)
        along = (u * axis).sum(axis=-1, keepdims=True)
        if (length(u - along * axis) > 1e-9 * length(u)).any():
            raise ValueError(
                "velocity and acceleration must lie on one line: a curved flight has no closed "
                "form. Use Projectile(velocity, quadratic_drag=k)."
            )
        u, a = along, length(a)
    else:
        axis = np.where(np.where(a != 0, a, u) < 0, -1.0, 1.0)
        u, a = u * axis, np.abs(a)
    moved, v = _quadratic_motion(rate, t, u, a)
    return State(given.scalar_out(t), given.out(start + moved * axis), given.out(v * axis))


def terminal_velocity(
    *, drag: ArrayLike = 0, quadratic_drag: ArrayLike = 0, gravity: ArrayLike = GRAVITY
) -> Any:
    """Returns the velocity along gravity at which drag·v + quadratic_drag·v² balances it."""
    given = Operands(gravity=gravity)
    g = given.values["gravity"]
    k, q = given.scalar(drag, "drag"), given.scalar(quadratic_drag, "quadratic_drag")
    if not (k + q).all():
        raise ValueError("drag or quadratic_drag must be more than zero, or a fall never settles")
    magnitude = length(g) if given.size else np.abs(g)
    return given.out(2 * g / np.maximum(k + np.sqrt(k * k + 4 * q * magnitude), 1e-300))


def linear_motion(k: Any, t: Any, u: Floats, a: Floats) -> tuple[Floats, Floats]:
    """Returns displacement and velocity under linear drag k. It stays accurate down to k = 0."""
    x = k * t
    # For small k·t the exact form suffers cancellation, while the series is good to 1e-15.
    is_small = x < 1e-3
    safe = np.where(is_small, 1, x)
    series = 1 / 2 - x * (1 / 6 - x * (1 / 24 - x / 120))
    a_factor = np.where(is_small, series, (safe + np.expm1(-safe)) / (safe * safe))
    u_factor = np.where(is_small, 1 - x * series, -np.expm1(-safe) / safe)
    return (u * u_factor + a * t * a_factor) * t, u * np.exp(-x) + a * t * u_factor


def _quadratic_motion(k: Floats, t: Floats, u: Floats, g: Floats) -> tuple[Floats, Floats]:
    """Returns displacement and velocity along an acceleration g ≥ 0, under quadratic drag k.

    Moving against g, the speed falls to zero as a tangent. Moving with g, it follows a tanh.
    """
    with np.errstate(all="ignore"):  # Cases with k = 0 or g = 0 are replaced below.
        terminal, rate = np.sqrt(g / k), np.sqrt(g * k)
        against, along = np.maximum(-u, 0) / terminal, np.maximum(u, 0) / terminal
        rising = np.minimum(rate * t, np.arctan(against))
        falling = rate * t - rising
        rise = np.log1p(against * np.sin(rising) - 2 * np.sin(rising / 2) ** 2)
        fall = falling + np.log1p((1 - along) * np.expm1(-2 * falling) / 2)
        up = (against - np.tan(rising)) / (1 + against * np.tan(rising))
        down = (along + np.tanh(falling)) / (1 + along * np.tanh(falling))
        moved = np.where(g > 0, fall - rise, np.log1p(k * u * t)) / k
        v = np.where(g > 0, terminal * (down - up), u / (1 + k * u * t))
    return np.where(k > 0, moved, u * t + g * t * t / 2), np.where(k > 0, v, u + g * t)
