"""The medium that a projectile flies through: gravity, drag and wind."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from tumble import _core
from tumble.kinematics.drag import linear_motion
from tumble.kinematics.numerical import solve
from tumble.kinematics.values import gravity_vector, length, norm, vector
from tumble.physics.arrays import Floats


@dataclass(frozen=True, eq=False)
class Medium:
    """a = gravity − drag·v − quadratic_drag·|v − wind|·(v − wind), as for a body in a world."""

    gravity: Floats
    drag: float
    quadratic_drag: float
    wind: Floats

    @classmethod
    def checked(
        cls,
        size: int,
        gravity: ArrayLike | None,
        drag: float,
        quadratic_drag: float,
        wind: ArrayLike | None,
    ) -> Self:
        medium = cls(
            gravity_vector(gravity, size),
            _core.check_not_negative(drag, "drag"),
            _core.check_not_negative(quadratic_drag, "quadratic_drag"),
            vector(wind, "wind", size),
        )
        if medium.wind.any() and not medium.quadratic_drag:
            raise ValueError("wind acts only through quadratic_drag, which is zero")
        return medium

    @property
    def is_vacuum(self) -> bool:
        return not (self.drag or self.quadratic_drag)

    @property
    def up(self) -> Floats:
        """The unit vector against gravity, or +Y if there is no gravity."""
        g = norm(self.gravity)
        return -self.gravity / g if g else np.eye(len(self.gravity))[1]

    def acceleration(self, v: Floats) -> Floats:
        air = v - self.wind
        return self.gravity - self.drag * v - self.quadratic_drag * length(air) * air

    def path(self, velocity: Floats, times: Floats) -> tuple[Floats, Floats]:
        """Returns the displacements and velocities of one flight at many times."""
        if not self.quadratic_drag:
            return linear_motion(self.drag, times[..., None], velocity, self.gravity)
        return solve(lambda t, x, v: self.acceleration(v), times, 0 * velocity, velocity)

    def end_points(self, velocities: Floats, times: Floats) -> Floats:
        """Returns the displacements of many flights, each at its own time."""
        span = times[..., None]
        if not self.quadratic_drag:
            return linear_motion(self.drag, span, velocities, self.gravity)[0]
        # Each flight's duration is scaled to 1, so that all can share the integrator's steps.
        return solve(
            lambda t, x, v: self.acceleration(v / span) * (span * span),
            np.array(1.0),
            0 * velocities,
            velocities * span,
            1e-8,
        )[0]
