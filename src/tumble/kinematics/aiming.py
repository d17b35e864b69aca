"""Ballistic aiming: finds the launch velocities of a given speed that hit a target.

For every flight time there is one launch velocity that meets the target. The solutions are the
flight times at which that velocity has the requested speed.
"""

import math
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from tumble import _core
from tumble.kinematics.ghost_body import GhostBody
from tumble.kinematics.medium import Medium
from tumble.kinematics.numerical import root
from tumble.kinematics.values import UnreachableError, length, norm, vector, vectors
from tumble.physics.arrays import Floats
from tumble.physics.body import AnyBody, BodyBase

EndPoints = Callable[[Floats, Floats], Floats]  # Maps launch velocities and times to displacements.


class Shot(NamedTuple):
    velocity: Any
    time: float  # s until it meets the target.
    point: Any  # Where it meets the target.
    elevation: float  # In degrees, like `bearing`, as `Projectile.from_barrel` takes them.
    bearing: float | None


class Arcs(NamedTuple):
    """The quickest and the slowest shot. They are equal if there is only one solution."""

    low: Shot
    high: Shot


def aim(
    origin: ArrayLike | AnyBody,
    target: ArrayLike,
    speed: float,
    *,
    target_velocity: ArrayLike | None = None,
    gravity: ArrayLike | None = None,
    drag: float = 0,
    quadratic_drag: float = 0,
    wind: ArrayLike | None = None,
    max_time: float | None = None,
) -> Arcs:
    """Returns the low and the high arc to a target, or raises UnreachableError.

    From a point, the shots are exact for a `Projectile` with the same keywords. From a body, they
    are exact for that body as its world steps it, with its own gravity and drag. Obstacles are
    ignored.
    """
    speed = _core.check_size(speed, "speed")
    longest = math.inf if max_time is None else _core.check_size(max_time, "max_time")
    ghost = None
    if isinstance(origin, BodyBase):
        if gravity is not None or wind is not None or drag or quadratic_drag:
            raise TypeError("a body has its own gravity, drag and wind: leave those keywords out")
        ghost = GhostBody(origin)
        start, medium = np.array(origin.position), ghost.medium()
    else:
        start = vector(origin, "origin")
        medium = Medium.checked(len(start), gravity, drag, quadratic_drag, wind)
    offset = vector(target, "target", len(start)) - start
    drift = vector(target_velocity, "target_velocity", len(start))
    if not offset.any():
        raise ValueError("target must not be at the origin of the shot")

    if medium.is_vacuum and not ghost:
        shots = _in_vacuum(offset, drift, speed, medium.gravity)
    else:
        soonest, latest = _time_bounds(offset, drift, speed, medium)
        longest = latest if max_time is None else longest
        # The engine's velocities are float32, which limits the precision of the solution.
        end_points, precision = (ghost.end_points, 1e-6) if ghost else (medium.end_points, 1e-9)
        search = _Search(end_points, medium, offset, drift, speed, precision)
        shots = search.shots(soonest, longest)
    shots = [(t, v) for t, v in shots if t <= longest]
    if not shots:
        is_cut_short = max_time or not medium.gravity.any() or drift.any() or medium.wind.any()
        limit = f" within {longest:.3g} s" if longest < math.inf and is_cut_short else ""
        raise UnreachableError(
            f"the target, {norm(offset):.4g} m away, is out of reach at {speed:g} m/s{limit}"
        )
    low, high = (_shot(v, t, start + offset + drift * t) for t, v in (shots[0], shots[-1]))
    return Arcs(low, high)


def _shot(velocity: Floats, time: float, point: Floats) -> Shot:
    x, y, *z = velocity.tolist()
    elevation = math.degrees(math.atan2(y, math.hypot(x, *z) if z else x))
    bearing = math.degrees(math.atan2(x, -z[0])) if z else None
    return Shot(vectors(velocity), float(time), vectors(point), elevation, bearing)


def _in_vacuum(d: Floats, w: Floats, speed: float, g: Floats) -> list[tuple[float, Floats]]:
    """Solves |d + w·t − g·t²/2| = speed·t, a quartic in t. The target is at d with velocity w."""
    roots = np.roots([g @ g / 4, -w @ g, w @ w - d @ g - speed * speed, 2 * d @ w, d @ d])
    # At maximum range, rounding can make the double root complex, so try all the real parts.
    shots = [(t, d / t + w - g * t / 2) for t in np.sort(roots.real) if t > 0]
    return [(t, v) for t, v in shots if abs(norm(v) - speed) <= 1e-8 * speed]


def _time_bounds(
    offset: Floats, drift: Floats, speed: float, medium: Medium
) -> tuple[float, float]:
    """Returns a time before the quickest shot and a time after the slowest, in seconds."""
    distance, g = norm(offset), norm(medium.gravity)
    closing = speed + norm(drift) + norm(medium.wind)
    final = math.sqrt(closing * closing + 2 * g * distance)
    soonest = distance / (closing + final)
    if not g:
        return soonest, 100 * distance / speed
    k, q = medium.drag, medium.quadratic_drag
    inverse_terminal = (k + math.sqrt(k * k + 4 * q * g)) / (2 * g)  # s/m
    rise = min(
        speed / k if k else math.inf,
        math.log1p(q * speed * speed / g) / (2 * q) if q else speed * speed / (2 * g),
    )
    drop, sinking = (max(-float(v @ medium.up), 0) for v in (offset, drift))
    upward = speed + sinking + abs(float(medium.wind @ medium.up))
    in_vacuum = (upward + math.sqrt(upward * upward + 2 * g * drop)) / g
    return soonest, 1.1 * in_vacuum + 2 * (rise + drop + sinking * in_vacuum) * inverse_terminal


class _Search:
    """Finds the flight times at which the required launch speed equals the given one."""

    def __init__(
        self,
        end_points: EndPoints,
        medium: Medium,
        offset: Floats,
        drift: Floats,
        speed: float,
        precision: float,
    ) -> None:
        self._end_points, self._offset, self._drift = end_points, offset, drift
        self._speed, self._precision = speed, precision
        self._damping = medium.drag + medium.quadratic_drag * 2 * speed  # 1/s, at twice the speed.
        # The launch velocities found so far, by flight time. They also seed later solves.
        self._solved: dict[float, Floats] = {}

    def shots(self, soonest: float, latest: float) -> list[tuple[float, Floats]]:
        if soonest >= latest:
            return []
        found = []
        for a, b in self._brackets(np.geomspace(soonest, latest, 24), 10):
            t = root(self._excess, a, b, 3 * self._precision)
            has_speed = abs(self._excess(t)) <= 100 * self._precision
            # A body with a frozen axis can miss even with the solved velocity, so check the hit.
            miss = self._end_points(self._solved[t], np.array(t)) - (self._offset + self._drift * t)
            if has_speed and norm(miss) <= 100 * self._precision * self._speed * t:
                found.append((t, self._solved[t]))
        return sorted(found, key=lambda shot: shot[0])

    def _brackets(self, times: Floats, depth: int) -> Iterator[tuple[float, float]]:
        """Yields intervals of flight time that each contain a solution."""
        self._solve(times)
        excess = np.array([self._excess(t) for t in times])
        for i in np.flatnonzero((excess[:-1] < 0) != (excess[1:] < 0)).tolist():
            yield times[i], times[i + 1]
        # Near maximum range both solutions can lie in a dip between two samples, so refine dips.
        for i in range(len(times)):
            near = slice(max(i - 1, 0), i + 2)
            if 0 <= excess[i] == excess[near].min() and 2 * excess[i] < excess[near].max():
                if depth and excess[i] > 3 * self._precision:
                    closer = np.linspace(times[near][0], times[near][-1], 9)
                    yield from self._brackets(closer, depth - 1)
                else:
                    yield times[i], times[i]

    def _excess(self, time: float) -> float:
        """Returns the relative amount by which this flight time's launch speed is too high."""
        self._solve(np.array([time]))
        return norm(self._solved[time]) / self._speed - 1

    def _solve(self, times: Floats) -> None:
        """Runs Newton's method for all the times at once, halving any step that misses by more."""
        times = np.array([t for t in times if t not in self._solved])
        if not times.size:
            return
        goals, size = self._offset + self._drift * times[:, None], len(self._offset)
        known = sorted(self._solved)
        if known:
            guesses = np.array([self._solved[t] for t in known])
            best = np.stack([np.interp(times, known, column) for column in guesses.T], axis=-1)
        else:
            best = goals / times[:, None]
        delta = self._speed * math.sqrt(self._precision)
        deltas = np.vstack([np.zeros(size), delta * np.eye(size)])
        step, best_miss = np.zeros_like(best), np.full(len(times), np.inf)
        miss_tolerance = self._precision * self._speed / (1 / times + self._damping)
        active = np.arange(len(times))
        for _ in range(30):
            trial = best[active] + step[active]
            end_points = self._bounded_end_points(trial[:, None] + deltas, times[active, None])
            miss = goals[active] - end_points[:, 0]
            jacobian = np.swapaxes(end_points[:, 1:] - end_points[:, :1], 1, 2) / delta
            newton = (np.linalg.pinv(jacobian, 1e-9) @ miss[..., None])[..., 0]
            better = length(miss)[:, 0] < best_miss[active]
            step[active] = np.where(better[:, None], newton, step[active] / 2)
            best[active[better]], best_miss[active[better]] = trial[better], length(miss)[better, 0]
            # A speed that is far from the requested one need only be known roughly.
            speed_error = np.abs(length(best[active])[:, 0] - self._speed)
            step_tolerance = np.maximum(speed_error / 100, self._precision * self._speed / 10)
            moving = length(step[active])[:, 0] > step_tolerance
            active = active[(best_miss[active] > miss_tolerance[active]) & moving]
            if not active.size:
                break
        self._solved.update(zip(times.tolist(), best, strict=True))

    def _bounded_end_points(self, velocities: Floats, times: Floats) -> Floats:
        """Returns displacements, extrapolated linearly above twice the requested speed.

        With drag, the speed that a flight time needs can grow exponentially.
        """
        kept = velocities / np.maximum(length(velocities) / (2 * self._speed), 1)
        return self._end_points(kept, times) + (velocities - kept) / (
            1 / times[..., None] + self._damping
        )
