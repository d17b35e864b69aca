"""Numerical methods for motion with no closed form: adaptive integration and root finding."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from tumble import _core
from tumble.errors import TumbleError
from tumble.kinematics.values import Operands, State, not_negative, plain, vectors
from tumble.physics import arrays
from tumble.physics.arrays import Floats

Acceleration = Callable[[float, Floats, Floats], Floats]

# The Butcher tableau of the Dormand–Prince 5(4) pair. The last row gives the step itself.
_STAGES = [
    np.array(row)
    for row in (
        (1 / 5,),
        (3 / 40, 9 / 40),
        (44 / 45, -56 / 15, 32 / 9),
        (19372 / 6561, -25360 / 2187, 64448 / 6561, -212 / 729),
        (9017 / 3168, -355 / 33, 46732 / 5247, 49 / 176, -5103 / 18656),
        (35 / 384, 0, 500 / 1113, 125 / 192, -2187 / 6784, 11 / 84),
    )
]
_NODES = (1 / 5, 3 / 10, 4 / 5, 8 / 9, 1, 1)
_ERROR = np.array([71 / 57600, 0, -71 / 16695, 71 / 1920, -17253 / 339200, 22 / 525, -1 / 40])
_MAX_STEPS = 100_000  # Per interval between requested times. It takes a few seconds.


def integrate(
    acceleration: Callable[[float, Any, Any], ArrayLike],
    time: ArrayLike,
    *,
    position: ArrayLike = 0,
    velocity: ArrayLike = 0,
    tolerance: float = 1e-10,
) -> State:
    """Returns the state after `time` under `acceleration(t, position, velocity)`, from t = 0.

    An array of times gives a row for each. `tolerance` bounds each step's relative error.
    """
    if not callable(acceleration):
        raise TypeError(f"acceleration must be a function of (t, x, v), got {acceleration!r}")
    if not 1e-14 <= _core.check_finite(tolerance, "tolerance") < 1:
        raise ValueError(f"tolerance must be from 1e-14 up to 1, got {tolerance!r}")
    given, times = Operands(position=position, velocity=velocity), not_negative(time, "time")

    def checked(t: float, x: Floats, v: Floats) -> Floats:
        result = arrays.numbers(
            acceleration(t, given.out(x), given.out(v)), "acceleration's result"
        )
        is_shared = result.ndim == 0 and not (given.size and result)
        if not (is_shared or result.shape in (x.shape, x.shape[-1:])):
            raise ValueError(
                f"acceleration must return shape {x.shape}, like position and velocity, "
                f"got {result.shape}"
            )
        return result

    start, u = np.broadcast_arrays(*given.values.values())
    x, v = solve(checked, times, start, u, tolerance)
    out = vectors if given.size else plain
    return State(plain(times), out(x), out(v))


def solve(
    acceleration: Acceleration, times: Floats, x: Floats, v: Floats, tolerance: float = 1e-10
) -> tuple[Floats, Floats]:
    """Integrates x'' = acceleration. Returns x and v, each shaped `times.shape + x.shape`."""
    shape = (2, *x.shape)
    y, slopes = np.stack([x, v]).ravel(), np.empty((7, 2 * x.size))
    found = np.empty((times.size, *shape))

    def derive(stage: int, t: float, state: Floats) -> None:
        now, slope = state.reshape(shape), slopes[stage].reshape(shape)
        slope[0], slope[1] = now[1], acceleration(t, now[0], now[1])

    t, h = 0.0, float(times.max(initial=0)) / 100
    derive(0, t, y)
    for index in np.argsort(times, axis=None):
        end, steps = float(times.flat[index]), 0
        while t < end:
            steps += 1
            if steps > _MAX_STEPS or t + h == t or not np.isfinite(slopes[0]).all():
                raise TumbleError(
                    f"cannot integrate past t = {t:.6g}: the acceleration is not finite there, or "
                    "changes too fast for the time asked"
                )
            step, error = min(h, end - t), np.inf
            for stage, (row, node) in enumerate(zip(_STAGES, _NODES, strict=True), 1):
                trial = y + step * (row @ slopes[:stage])
                derive(stage, t + node * step, trial)
                # On overflow or NaN, shorten the step.
                if not np.abs(slopes[stage]).max(initial=0) < 1e60:
                    break
            else:
                errors = np.abs(_ERROR @ slopes) / (1e-3 + np.maximum(np.abs(y), np.abs(trial)))
                error = step * float(errors.max(initial=0)) / tolerance
            if error <= 1:
                t, y, slopes[0] = (end if step == end - t else t + step), trial, slopes[6]
            if error > 1 or step == h:
                h = step * min(max(0.9 * (error + 1e-10) ** -0.2, 0.2), 5)
        found[index] = y.reshape(shape)
    return found[:, 0].reshape(times.shape + x.shape), found[:, 1].reshape(times.shape + x.shape)


def root(f: Callable[[float], float], a: float, b: float, tolerance: float = 0) -> float:
    """Finds where |f| ≤ `tolerance` by the Illinois method. f(a) and f(b) must differ in sign."""
    fa, fb = f(a), f(b)
    if abs(fa) <= tolerance:
        return a
    for _ in range(100):
        if abs(fb) <= tolerance or abs(b - a) <= 1e-12 * abs(b) or fa == fb:
            break
        c = b - fb * (b - a) / (fb - fa)
        fc = f(c)
        a, fa = (b, fb) if fc * fb < 0 else (a, fa / 2)
        b, fb = c, fc
    return b
