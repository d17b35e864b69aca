"""The flight of a point mass under gravity, with or without drag."""

import math
from collections.abc import Callable
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from tumble import _core
from tumble.kinematics.medium import Medium
from tumble.kinematics.numerical import root
from tumble.kinematics.uniform import quadratic_roots
from tumble.kinematics.values import (
    State,
    UnreachableError,
    norm,
    not_negative,
    plain,
    vector,
    vectors,
)
from tumble.physics.arrays import Floats


class Projectile:
    """A point mass in flight. The length of `velocity` makes it 2D or 3D.

    `drag` (1/s) and `quadratic_drag` (1/m) are the k of a = −k·v and a = −k·v². The second uses the
    velocity relative to `wind`. Heights are measured from the origin, against gravity.
    """

    def __init__(
        self,
        velocity: ArrayLike,
        position: ArrayLike | None = None,
        *,
        gravity: ArrayLike | None = None,
        drag: float = 0,
        quadratic_drag: float = 0,
        wind: ArrayLike | None = None,
    ) -> None:
        self._velocity = vector(velocity, "velocity")
        self._start = vector(position, "position", len(self._velocity))
        self._medium = Medium.checked(len(self._velocity), gravity, drag, quadratic_drag, wind)

    @classmethod
    def from_barrel(
        cls,
        speed: float,
        *,
        length: float = 0,
        elevation: float | None = None,
        bearing: float | None = None,
        direction_cosines: ArrayLike | None = None,
        position: ArrayLike | None = None,
        **medium: Any,
    ) -> Self:
        """A shot from the muzzle of a barrel that pivots at `position`.

        `elevation` is in degrees above the level, and `bearing` in degrees clockwise from forward
        (−Z) as seen from above. With a 2D `position` there is no bearing, and elevation 0 is +X.
        The other keywords are those of `Projectile`.
        """
        speed = _core.check_not_negative(speed, "speed")
        length = _core.check_not_negative(length, "length")
        pivot = None if position is None else vector(position, "position")
        if direction_cosines is None:
            unit = _direction(elevation, bearing, 3 if pivot is None else len(pivot))
        elif elevation is not None or bearing is not None:
            raise TypeError("give direction_cosines, or elevation and bearing, not both")
        else:
            unit = vector(
                direction_cosines, "direction_cosines", None if pivot is None else len(pivot)
            )
            if abs(unit @ unit - 1) > 0.02:  # Allows cosines that were rounded to two places.
                raise ValueError(
                    f"the squares of direction_cosines must add up to 1, got {unit @ unit:.4g}"
                )
            unit /= norm(unit)
        return cls(speed * unit, length * unit + (0 if pivot is None else pivot), **medium)

    def at(self, time: ArrayLike) -> State:
        """Returns its position and velocity after `time`. An array of times gives a row each."""
        times = not_negative(time, "time")
        moved, velocity = self._medium.path(self._velocity, times)
        return State(plain(times), vectors(self._start + moved), vectors(velocity))

    @property
    def apex(self) -> State:
        """The state at its highest point. That is the start if it never climbs."""
        medium = self._medium
        climb, g = float(self._velocity @ medium.up), norm(medium.gravity)
        if climb <= 0:
            return self.at(0)
        if not g:
            raise UnreachableError("without gravity it climbs for ever, and has no apex")
        if medium.is_vacuum:
            return self.at(climb / g)
        return self.at(self._when(lambda s: medium.up @ s.velocity, 0, "stops climbing"))

    def impact(self, height: float = 0) -> State:
        """Returns the state in which it comes down on level ground at `height`."""
        height, medium = _core.check_finite(height, "height"), self._medium
        up, g = medium.up, norm(medium.gravity)
        if not g and self._velocity @ up >= 0:
            raise UnreachableError("without gravity it never comes down")
        apex = self.apex
        top = float(up @ apex.position)
        if top < height - 1e-12 * abs(height):
            raise UnreachableError(f"it never reaches height {height:g}: its apex is at {top:.6g}")
        if top <= height:
            return apex
        if medium.is_vacuum:
            fall = quadratic_roots(-g / 2, min(self._velocity @ up, 0), top - height)[0]
            return self.at(apex.time + fall)
        event = f"comes down to height {height:g}"
        return self.at(self._when(lambda s: up @ s.position - height, apex.time, event))

    def flight_time(self, height: float = 0) -> float:
        """Returns the seconds until `impact`."""
        return float(self.impact(height).time)

    def range(self, height: float = 0) -> float:
        """Returns the horizontal distance from its start to `impact`."""
        moved, up = np.array(self.impact(height).position) - self._start, self._medium.up
        return norm(moved - (moved @ up) * up)

    def _when(self, measure: Callable[[State], Any], after: float, event: str) -> float:
        """Returns the time at which `measure`, which is positive at `after`, falls to zero."""

        def value(t: float) -> float:
            return float(measure(self.at(t)))

        # The cost of integrating grows with the flight time, while that of a closed form does not.
        longest = 4096 if self._medium.quadratic_drag else 1e9
        span = 1.0
        while value(after + span) > 0:
            if span >= longest:
                raise UnreachableError(f"it never {event} within {longest:g} s")
            after, span = after + span, span * 2
        return root(value, after, after + span)

    def __repr__(self) -> str:
        return f"<Projectile from {vectors(self._start):.4g} at {vectors(self._velocity):.4g} m/s>"


def _direction(elevation: float | None, bearing: float | None, size: int) -> Floats:
    pitch = math.radians(_core.check_finite(0 if elevation is None else elevation, "elevation"))
    if size == 2:
        if bearing is not None:
            raise TypeError("a 2D barrel has no bearing: an elevation past 90 points it left")
        return np.array([math.cos(pitch), math.sin(pitch)])
    yaw = math.radians(_core.check_finite(0 if bearing is None else bearing, "bearing"))
    horizontal = math.cos(pitch)
    return np.array([horizontal * math.sin(yaw), math.sin(pitch), -horizontal * math.cos(yaw)])
