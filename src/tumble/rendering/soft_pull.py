"""Pulling a soft body about, as the mouse does."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from tumble.physics import ForceMode
from tumble.physics.arrays import Floats
from tumble.physics.observers import Observer
from tumble.physics.soft.body import SoftBody
from tumble.scene.shown_world import metre

# The share of its mass that is held. A spring on one light vertex, as stiff as a step allows, could
# not lift the rest, and a pin would drag it through walls.
_HANDFUL = 0.2
_RATE = 30  # rad/s of the spring,
_RATE_IN_STEPS = 0.6  # but no more radians in a step than this, or it would be unstable.
_DAMPING_RATIO = 0.7
_STRONGEST = 200  # m/s²


class SoftPull(Observer):
    """A spring on the vertices round a point, which acts in each step until `release`."""

    def __init__(self, body: SoftBody, point: ArrayLike) -> None:
        self.body, self.target = body, np.array(point, float)
        nearest = np.linalg.norm(body.positions - self.target, axis=1).argmin()
        rest, masses = body.rest_positions, body.masses
        order = np.argsort(np.linalg.norm(rest - rest[nearest], axis=1), kind="stable")
        shares = (np.cumsum(masses[order]) - masses[order]) / (_HANDFUL * masses.sum())
        self._vertices, self._weights = order[shares < 1], 1 - shares[shares < 1, None]
        self._masses = masses[self._vertices, None] * self._weights
        self._offset = self.target - self._mean(body.positions)
        body._world._observers.add(self)

    @property
    def anchor(self) -> Floats:
        """Where the point that was taken hold of is now."""
        return np.asarray(self._mean(self.body.positions) + self._offset)

    def before_step(self, subject: Any) -> None:
        body = self.body
        if body.is_removed or not body.enabled:
            return
        rate = min(_RATE, _RATE_IN_STEPS / subject.fixed_delta_time)
        pull = rate**2 * (self.target - self.anchor)
        pull -= 2 * _DAMPING_RATIO * rate * self._mean(body.velocities)
        pull /= max(float(np.linalg.norm(pull)) / (_STRONGEST * metre(subject)), 1)
        body.add_force(pull * self._weights, ForceMode.ACCELERATION, vertices=self._vertices)

    def release(self) -> None:
        self.body._world._observers.remove(self)

    def _mean(self, rows: Floats) -> Floats:
        return np.asarray((rows[self._vertices] * self._masses).sum(axis=0) / self._masses.sum())
