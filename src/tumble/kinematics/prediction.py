"""Predicts a body's path, step by step, until its first hit."""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, NamedTuple

from numpy.typing import ArrayLike

from tumble import _core
from tumble.kinematics.ghost_body import GhostBody
from tumble.kinematics.values import plain
from tumble.physics import Hit
from tumble.physics.arrays import Floats
from tumble.physics.body import AnyBody
from tumble.physics.touching import solid_colliders

# rad. A shape cast only translates, so a rotating body needs several in each step.
_ANGLE_PER_CAST = 0.01
_MAX_CASTS = 32
_MAX_STEPS = 1_000_000


@dataclass(frozen=True, eq=False)
class Prediction:
    """A path with a row for now and one per step. With a hit, it ends at the time of impact."""

    time: Floats  # s from now.
    position: Floats
    velocity: Floats
    hit: Hit[Any, Any, Any] | None

    def __repr__(self) -> str:
        return f"<Prediction of {self.time[-1]:.4g} s, with {self.hit or 'no hit'}>"


def predict(
    body: AnyBody,
    seconds: float = 5,
    *,
    velocity: ArrayLike | None = None,
    position: ArrayLike | None = None,
    ignore: Any = (),
) -> Prediction:
    """Returns the path that the engine will give a body, up to its first hit. Nothing is changed.

    `velocity` and `position` replace the body's own. Other bodies are assumed to stay where they
    are. Joints, and forces other than gravity and drag, are ignored.
    """
    ghost = GhostBody(body)
    dt, copy = ghost.world.fixed_delta_time, ghost.body
    steps = math.ceil(_core.check_not_negative(seconds, "seconds") / dt - 1e-9)
    if steps > _MAX_STEPS:
        raise ValueError(f"seconds must be at most {_MAX_STEPS * dt:g}, got {seconds!r}")
    ghost.launch(
        body.position if position is None else position,
        body.velocity if velocity is None else velocity,
    )
    sweep = _Sweep(body, ignore)
    rows, hit = [(0.0, copy.position, copy.velocity)], None
    for step in range(steps):
        before, velocity_before = _Pose(copy.position, copy.rotation), copy.velocity
        ghost.world.step()
        after = _Pose(copy.position, copy.rotation)
        fraction, hit = sweep.first_hit(before, after, abs(copy.angular_velocity) * dt)
        if fraction > 0:
            point = before.position.lerp(after.position, fraction)
            rows.append(
                ((step + fraction) * dt, point, velocity_before.lerp(copy.velocity, fraction))
            )
        if hit:
            break
    times, positions, velocities = (plain(column) for column in zip(*rows, strict=True))
    return Prediction(times, positions, velocities, hit)


class _Pose(NamedTuple):
    position: Any
    rotation: Any  # A quaternion; in 2D, degrees.

    def lerp(self, other: "_Pose", fraction: float) -> "_Pose":
        if len(self.position) == 2:
            rotation = (
                self.rotation + math.remainder(other.rotation - self.rotation, 360) * fraction
            )
        else:
            rotation = self.rotation.slerp(other.rotation, fraction)
        return _Pose(self.position.lerp(other.position, fraction), rotation)

    def child_pose(self, part: Any) -> "_Pose":
        if len(self.position) == 2:
            offset, rotation = part.position.rotated(self.rotation), self.rotation + part.rotation
        else:
            offset, rotation = self.rotation * part.position, self.rotation * part.rotation
        return _Pose(self.position + offset, rotation)


class _Sweep:
    """Casts a body's solid colliders through its world, with its collision filters."""

    def __init__(self, body: AnyBody, ignore: Any) -> None:
        world = self._world = body._world
        items = ignore if isinstance(ignore, Iterable) else (ignore,)
        self._ignore = [body, *(world._own_part(item, "ignore") for item in items)]
        self._parts = solid_colliders(body)
        self._is_round = all(
            part.shape._fields == ("radius",) and not any(part.position) for part in self._parts
        )
        self._is_leaving = True  # True until it is clear of the colliders that it started on.

    def first_hit(self, start: _Pose, end: _Pose, angle: float) -> tuple[float, Any]:
        """Returns the fraction of the step before the first hit, and that hit or None."""
        casts = 1 if self._is_round else min(int(angle / _ANGLE_PER_CAST) + 1, _MAX_CASTS)
        for index in range(casts):
            a, b = start.lerp(end, index / casts), start.lerp(end, (index + 1) / casts)
            may_leave, self._is_leaving = self._is_leaving, False
            hits = [h for part in self._parts if (h := self._cast(part, a, b, may_leave))]
            if hits:
                fraction, hit = min(hits, key=lambda found: found[0])
                return (index + fraction) / casts, hit
        return 1.0, None

    def _cast(self, part: Any, a: _Pose, b: _Pose, may_leave: bool) -> tuple[float, Any] | None:
        origin, rotation = a.child_pose(part)
        delta, ignore = b.child_pose(part).position - origin, self._ignore
        distance = delta.magnitude
        if distance < 1e-12:  # Rotating in place can still cause an overlap.
            delta = type(delta).down
        while hit := self._world.shape_cast(
            part.shape,
            origin,
            delta,
            distance,
            rotation=rotation,
            ignore=ignore,
            soft_bodies=False,
        ):
            if self._world._may_meet(part, hit.collider):
                # A resting body penetrates its support slightly. That is no hit if it moves away.
                if not (may_leave and hit.distance == 0 and hit.normal.dot(delta) > 0):
                    return (min(hit.distance / distance, 1.0) if distance else 0.0), hit
                self._is_leaving = True
            ignore = [*ignore, hit.collider]
        return None
