"""Normal and friction force, from the impulses of a step's collisions."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from tumble.physics import Phase
from tumble.physics.arrays import Floats
from tumble.physics.body import AnyBody


class ContactForces:
    """Sleeping bodies send no events, so they keep the forces under which they fell asleep."""

    def __init__(self, bodies: Sequence[AnyBody]) -> None:
        self._bodies = bodies
        self._rows = {body: row for row, body in enumerate(bodies)}
        self._pairs: dict[frozenset[Any], tuple[Any, Any, Floats]] = {}
        self._sleepers: dict[AnyBody, Any] = {}  # Those whose forces are known, and where they lie.
        self._awake: set[AnyBody] = set()

    def measure(self, world: Any, dt: float, is_next_step: bool) -> Floats:
        """Normal and friction force on each body, shaped (2, bodies, components)."""
        pairs = {key: pair for key, pair in self._pairs.items() if all(map(_is_resting, key))}
        for event in world.collision_events():
            a, b = event.this_collider.rigidbody, event.rigidbody
            key = frozenset((event.this_collider, event.collider))
            if event.phase is Phase.EXIT:
                pairs.pop(key, None)
            elif a in self._rows or b in self._rows:
                impulse = event.impulse
                push = _normal_part(impulse, {contact.normal for contact in event.contacts})
                pairs[key] = a, b, np.array([tuple(push), tuple(impulse - push)]) / dt
        forces = np.zeros((2, len(self._bodies), len(world.gravity)))
        for a, b, felt in pairs.values():
            for body, sign in ((a, 1), (b, -1)):
                if body in self._rows:
                    forces[:, self._rows[body]] += sign * felt
        sleepers, awake = {}, set()
        for row, body in enumerate(self._bodies):
            if body.is_removed or body.is_kinematic or not body.is_sleeping:
                awake.add(body)
            elif self._sleepers.get(body) == body.position or (
                is_next_step and body in self._awake
            ):
                sleepers[body] = body.position
            else:
                forces[:, row] = np.nan  # It fell asleep unseen.
        self._pairs, self._sleepers, self._awake = pairs, sleepers, awake
        return forces


def _is_resting(collider: Any) -> bool:
    body = collider.rigidbody
    return not collider.is_removed and (body is None or body.is_kinematic or body.is_sleeping)


def _normal_part(impulse: Any, normals: set[Any]) -> Any:
    """As much of an impulse as pushes along these normals can explain; friction is the rest."""
    pushes, rest = dict.fromkeys(sorted(normals, key=tuple), 0.0), impulse
    for _ in range(1 if len(pushes) < 2 else 50):
        for normal, push in pushes.items():
            pushes[normal] = max(push + rest.dot(normal), 0.0)
            rest -= normal * (pushes[normal] - push)
    return impulse - rest
