"""Constant acceleration: any three of the five quantities give the other two."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from tumble.kinematics.values import Operands, UnreachableError, norm
from tumble.physics.arrays import Floats

_RATES = ("initial_velocity", "final_velocity", "acceleration")


class Motion(NamedTuple):
    displacement: Any  # m
    initial_velocity: Any  # m/s
    final_velocity: Any
    acceleration: Any  # m/s²
    time: Any  # s


class AngularMotion(NamedTuple):
    angle: Any  # degrees
    initial_velocity: Any  # rad/s
    final_velocity: Any
    acceleration: Any  # rad/s²
    time: Any  # s


def constant_acceleration(
    *,
    displacement: ArrayLike | None = None,
    initial_velocity: ArrayLike | None = None,
    final_velocity: ArrayLike | None = None,
    acceleration: ArrayLike | None = None,
    time: ArrayLike | None = None,
) -> tuple[Motion, ...]:
    """Returns every motion that fits the three given quantities: one or two, the earlier first.

    Negative times are left out, and UnreachableError is raised if no solution remains. With arrays,
    a case that lacks a root gives NaN instead.
    """
    rates = (initial_velocity, final_velocity, acceleration)
    return tuple(Motion(*row) for row in _solve("displacement", displacement, 1, rates, time))


def constant_angular_acceleration(
    *,
    angle: ArrayLike | None = None,
    initial_velocity: ArrayLike | None = None,
    final_velocity: ArrayLike | None = None,
    acceleration: ArrayLike | None = None,
    time: ArrayLike | None = None,
) -> tuple[AngularMotion, ...]:
    """`constant_acceleration` about a fixed axis: `angle` in degrees, the rates in radians."""
    rates = (initial_velocity, final_velocity, acceleration)
    return tuple(AngularMotion(*row) for row in _solve("angle", angle, np.pi / 180, rates, time))


def quadratic_roots(a: Any, b: Any, c: Any) -> Floats:
    """Returns the non-negative roots of a·t² + b·t + c in two ascending rows, padded with NaN."""
    with np.errstate(all="ignore"):
        discriminant = b * b - 4 * a * c
        # A discriminant that is within rounding error of zero means a double root.
        discriminant = np.where(np.abs(discriminant) <= 1e-14 * b * b, 0, discriminant)
        q = -(b + np.copysign(np.sqrt(discriminant), b)) / 2  # This form avoids cancellation.
        roots = np.stack([q / a, np.where(discriminant == 0, np.nan, c / q)])
    return np.sort(np.where(np.isfinite(roots) & (roots >= 0), roots + 0.0, np.nan), axis=0)


def _solve(
    name: str,
    distance: ArrayLike | None,
    unit: float,
    rates: tuple[ArrayLike | None, ...],
    time: ArrayLike | None,
) -> list[tuple[Any, ...]]:
    names = (name, *_RATES)
    given = {n: x for n, x in zip(names, (distance, *rates), strict=True) if x is not None}
    count = len(given) + (time is not None)
    if count != 3:
        raise TypeError(f"give exactly three of {', '.join(names)} and time, got {count}")
    operands = Operands(**given)
    s, u, v, a = (operands.values.get(n) for n in names)
    s = None if s is None else s * unit
    if time is None:
        times = _times(operands, s, u, v, a)
    else:
        times = [operands.scalar(time, "time")]
        if (s is not None or a is None) and not times[0].all():
            raise ValueError("time must be more than zero to find a velocity or an acceleration")
    found = []
    for t in times:
        moved, *rest = _complete(s, u, v, a, t)
        values = [
            operands.values.get(n, x) for n, x in zip(names, (moved / unit, *rest), strict=True)
        ]
        found.append((*map(operands.out, values), operands.scalar_out(t)))
    return found


def _complete(s: Any, u: Any, v: Any, a: Any, t: Floats) -> tuple[Floats, ...]:
    """Returns (s, u, v, a), given the time and any two of them."""
    if a is None:
        u = 2 * s / t - v if u is None else u
        v = 2 * s / t - u if v is None else v
        a = (v - u) / t
    elif u is None:
        u = s / t - a * t / 2 if v is None else v - a * t
    return u * t + a * t * t / 2, u, u + a * t, a


def _times(operands: Operands, s: Any, u: Any, v: Any, a: Any) -> list[Floats]:
    if s is None:
        terms = 0, a, u - v
    elif a is None:
        terms = 0, (u + v) / 2, -s
    else:
        terms = (a / 2, u, -s) if v is None else (-a / 2, v, -s)
    equation = np.array(np.broadcast_arrays(*terms))
    roots = quadratic_roots(*equation)
    if a is None:
        roots[roots == 0] = np.nan  # No finite acceleration changes a velocity in no time.
    if operands.size:
        rows = np.moveaxis(equation.reshape(3, -1, operands.size), 1, 0)
        candidates = np.moveaxis(roots.reshape(2, -1, operands.size), 1, 0)
        shared = [_common_roots(*pair) for pair in zip(rows, candidates, strict=True)]
        roots = np.transpose(shared).reshape(2, *operands.shape[:-1], 1)
    times = [root for root in roots if not np.isnan(root).all()]
    if len(operands.shape) > bool(operands.size):
        return times or [roots[0]]
    if not times:
        given = ", ".join(f"{name}={x.tolist()}" for name, x in operands.values.items())
        if not equation.any():
            raise ValueError(f"every time fits {given}: give time in place of one of them")
        raise UnreachableError(f"no motion that runs forward in time has {given}")
    return times


def _common_roots(equation: Floats, candidates: Floats) -> list[float]:
    """Returns the two times at which every component's equation holds, padded with NaN."""
    times: list[float] = []
    for t in np.sort(candidates[~np.isnan(candidates)]):
        terms = equation * np.array([[t * t], [t], [1]])
        fits = norm(terms.sum(axis=0)) <= 1e-9 * np.abs(terms).sum()
        if fits and not (times and t - times[-1] <= 1e-6 * t):
            times.append(t)
    return [*times, np.nan, np.nan][:2]
