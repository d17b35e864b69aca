"""Which way to shoot.

For every flight time, one launch velocity meets the target. The shots are the times at which that
velocity has the speed asked for.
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

Ends = Callable[[Floats, Floats], Floats]  # Launch velocities and times to displacements.


class Shot(NamedTuple):
    velocity: Any
    time: float  # s until it meets the target.
    point: Any  # Where it does.
    elevation: float  # These two are in degrees, as `Projectile.from_barrel` takes them.
    bearing: float | None


class Arcs(NamedTuple):
    """The quickest shot and the slowest. They are the same where there is only one."""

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
    """The low and the high arc to a target, or UnreachableError. Obstacles are not looked for.

    From a point, the shots are exact for a `Projectile` with these keywords. From a body, they are
    exact for that body as its world steps it, with its own gravity and drag.
    """
    speed = _core.check_size(speed, "speed")
    longest = math.inf if max_time is None else _core.check_size(max_time, "max_time")
    double = None
    if isinstance(origin, BodyBase):
        if gravity is not None or wind is not None or drag or quadratic_drag:
            raise TypeError("a body has its own gravity, drag and wind: leave those keywords out")
        double = GhostBody(origin)
        start, medium = np.array(origin.position), double.medium()
    else:
        start = vector(origin, "origin")
        medium = Medium.checked(len(start), gravity, drag, quadratic_drag, wind)
    offset = vector(target, "target", len(start)) - start
    drift = vector(target_velocity, "target_velocity", len(start))
    if not offset.any():
        raise ValueError("target must not be at the origin of the shot")

    if medium.is_vacuum and not double:
        shots = _in_vacuum(offset, drift, speed, medium.gravity)
    else:
        soonest, latest = _window(offset, drift, speed, medium)
        longest = latest if max_time is None else longest
        # The engine's velocities are float32, which bounds how well they can be solved for.
        ends, precision = (double.ends, 1e-6) if double else (medium.ends, 1e-9)
        search = _Search(ends, medium, offset, drift, speed, precision)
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
    """|d + w·t − g·t²/2| = speed·t, which is a quartic in t."""
    roots = np.roots([g @ g / 4, -w @ g, w @ w - d @ g - speed * speed, 2 * d @ w, d @ d])
    # Rounding can make the double root at the edge of reach complex, so real parts are tried.
    shots = [(t, d / t + w - g * t / 2) for t in np.sort(roots.real) if t > 0]
    return [(t, v) for t, v in shots if abs(norm(v) - speed) <= 1e-8 * speed]


def _window(offset: Floats, drift: Floats, speed: float, medium: Medium) -> tuple[float, float]:
    """Times before the quickest shot and after the slowest."""
    distance, g = norm(offset), norm(medium.gravity)
    closing = speed + norm(drift) + norm(medium.wind)
    final = math.sqrt(closing * closing + 2 * g * distance)
    soonest = distance / (closing + final)
    if not g:
        return soonest, 100 * distance / speed
    k, q = medium.drag, medium.quadratic_drag
    slowness = (k + math.sqrt(k * k + 4 * q * g)) / (2 * g)  # 1 / terminal speed.
    rise = min(
        speed / k if k else math.inf,
        math.log1p(q * speed * speed / g) / (2 * q) if q else speed * speed / (2 * g),
    )
    drop, sinking = (max(-float(v @ medium.up), 0) for v in (offset, drift))
    upward = speed + sinking + abs(float(medium.wind @ medium.up))
    in_vacuum = (upward + math.sqrt(upward * upward + 2 * g * drop)) / g
    return soonest, 1.1 * in_vacuum + 2 * (rise + drop + sinking * in_vacuum) * slowness


class _Search:
    def __init__(
        self,
        ends: Ends,
        medium: Medium,
        offset: Floats,
        drift: Floats,
        speed: float,
        precision: float,
    ) -> None:
        self._ends, self._offset, self._drift = ends, offset, drift
        self._speed, self._precision = speed, precision
        self._damping = medium.drag + medium.quadratic_drag * 2 * speed  # 1/s, at twice the speed.
        self._solved: dict[float, Floats] = {}  # Launch velocities by time; also the next guesses.

    def shots(self, soonest: float, latest: float) -> list[tuple[float, Floats]]:
        if soonest >= latest:
            return []
        found = []
        for a, b in self._brackets(np.geomspace(soonest, latest, 24), 10):
            t = root(self._excess, a, b, 3 * self._precision)
            is_our_speed = abs(self._excess(t)) <= 100 * self._precision
            # Along a frozen axis no launch helps, and the solved velocity still misses.
            goal, end = self._offset + self._drift * t, self._ends(self._solved[t], np.array(t))
            if is_our_speed and norm(end - goal) <= 100 * self._precision * self._speed * t:
                found.append((t, self._solved[t]))
        return sorted(found, key=lambda shot: shot[0])

    def _brackets(self, times: Floats, depth: int) -> Iterator[tuple[float, float]]:
        self._solve(times)
        excess = np.array([self._excess(t) for t in times])
        for i in np.flatnonzero((excess[:-1] < 0) != (excess[1:] < 0)).tolist():
            yield times[i], times[i + 1]
        # Near the edge of reach both shots hide in a dip between samples.
        for i in range(len(times)):
            near = slice(max(i - 1, 0), i + 2)
            if 0 <= excess[i] == excess[near].min() and 2 * excess[i] < excess[near].max():
                if depth and excess[i] > 3 * self._precision:
                    closer = np.linspace(times[near][0], times[near][-1], 9)
                    yield from self._brackets(closer, depth - 1)
                else:
                    yield times[i], times[i]

    def _excess(self, time: float) -> float:
        """The share by which the launch speed for this flight time is too great."""
        self._solve(np.array([time]))
        return norm(self._solved[time]) / self._speed - 1

    def _solve(self, times: Floats) -> None:
        """Newton's method on all the times at once, halving each step that makes a miss worse."""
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
        nudge = self._speed * math.sqrt(self._precision)
        nudges = np.vstack([np.zeros(size), nudge * np.eye(size)])
        step, least = np.zeros_like(best), np.full(len(times), np.inf)
        enough = self._precision * self._speed / (1 / times + self._damping)
        active = np.arange(len(times))
        for _ in range(30):
            trial = best[active] + step[active]
            ends = self._bounded_ends(trial[:, None] + nudges, times[active, None])
            miss = goals[active] - ends[:, 0]
            slopes = np.swapaxes(ends[:, 1:] - ends[:, :1], 1, 2) / nudge
            newton = (np.linalg.pinv(slopes, 1e-9) @ miss[..., None])[..., 0]
            better = length(miss)[:, 0] < least[active]
            step[active] = np.where(better[:, None], newton, step[active] / 2)
            best[active[better]], least[active[better]] = trial[better], length(miss)[better, 0]
            # A speed that is far from ours need only be known roughly.
            off = np.abs(length(best[active])[:, 0] - self._speed)
            fine = np.maximum(off / 100, self._precision * self._speed / 10)
            moving = length(step[active])[:, 0] > fine
            active = active[(least[active] > enough[active]) & moving]
            if not active.size:
                break
        self._solved.update(zip(times.tolist(), best, strict=True))

    def _bounded_ends(self, velocities: Floats, times: Floats) -> Floats:
        """The speed needed can grow exponentially: past twice ours, reach is taken as linear."""
        kept = velocities / np.maximum(length(velocities) / (2 * self._speed), 1)
        return self._ends(kept, times) + (velocities - kept) / (
            1 / times[..., None] + self._damping
        )
