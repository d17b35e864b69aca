"""Derives normal and friction forces from the impulses in a step's collision events."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from tumble.physics import Phase
from tumble.physics.arrays import Floats
from tumble.physics.body import AnyBody


class ContactForces:
    """Sleeping bodies send no events, so they keep the forces that they had on falling asleep."""

    def __init__(self, bodies: Sequence[AnyBody]) -> None:
        self._bodies = bodies
        self._rows = {body: row for row, body in enumerate(bodies)}
        self._pairs: dict[frozenset[Any], tuple[Any, Any, Floats]] = {}
        # The positions of the sleeping bodies whose forces are known.
        self._sleepers: dict[AnyBody, Any] = {}
        self._awake: set[AnyBody] = set()

    def measure(self, world: Any, dt: float, is_next_step: bool) -> Floats:
        """Returns the normal and friction force (N) on each body, shaped (2, bodies, axes)."""
        pairs = {key: pair for key, pair in self._pairs.items() if all(map(_is_resting, key))}
        for event in world.collision_events():
            a, b = event.this_collider.rigidbody, event.rigidbody
            key = frozenset((event.this_collider, event.collider))
            if event.phase is Phase.EXIT:
                pairs.pop(key, None)
            elif a in self._rows or b in self._rows:
                impulse = event.impulse
                normal = _normal_part(impulse, {contact.normal for contact in event.contacts})
                pairs[key] = a, b, np.array([tuple(normal), tuple(impulse - normal)]) / dt
        forces = np.zeros((2, len(self._bodies), len(world.gravity)))
        for a, b, force in pairs.values():
            for body, sign in ((a, 1), (b, -1)):
                if body in self._rows:
                    forces[:, self._rows[body]] += sign * force
        sleepers, awake = {}, set()
        for row, body in enumerate(self._bodies):
            if body.is_removed or body.is_kinematic or not body.is_sleeping:
                awake.add(body)
            elif self._sleepers.get(body) == body.position or (
                is_next_step and body in self._awake
            ):
                sleepers[body] = body.position
            else:
                forces[:, row] = np.nan  # It fell asleep between two samples.
        self._pairs, self._sleepers, self._awake = pairs, sleepers, awake
        return forces


def _is_resting(collider: Any) -> bool:
    body = collider.rigidbody
    return not collider.is_removed and (body is None or body.is_kinematic or body.is_sleeping)


def _normal_part(impulse: Any, normals: set[Any]) -> Any:
    """Returns the part of an impulse that acts along these normals. The rest is friction.

    This is a non-negative least-squares fit, solved by projected Gauss-Seidel.
    """
    magnitudes, residual = dict.fromkeys(sorted(normals, key=tuple), 0.0), impulse
    for _ in range(1 if len(magnitudes) < 2 else 50):
        for normal, magnitude in magnitudes.items():
            magnitudes[normal] = max(magnitude + residual.dot(normal), 0.0)
            residual -= normal * (magnitudes[normal] - magnitude)
    return impulse - residual
