"""Where a body will go, step for step, until it first hits something."""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, NamedTuple

from numpy.typing import ArrayLike

from tumble import _core
from tumble.kinematics.ghost_body import GhostBody, solid_colliders
from tumble.kinematics.values import plain
from tumble.physics import Hit
from tumble.physics.arrays import Floats
from tumble.physics.body import AnyBody

_TURN_PER_CAST = 0.01  # rad. A cast cannot turn, so a spinning body takes several in a step.
_MOST_CASTS = 32
_MOST_STEPS = 1_000_000


@dataclass(frozen=True, eq=False)
class Prediction:
    """A row for now and one for each step. With a hit, the last row is the moment of touching."""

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
    """The path that the engine will give a body, up to its first hit. Nothing is changed.

    `velocity` and `position` stand in for the body's own. Other bodies are taken to stay where they
    are; joints, and forces other than gravity and drag, are left out.
    """
    double = GhostBody(body)
    dt, ghost = double.world.fixed_delta_time, double.body
    steps = math.ceil(_core.check_not_negative(seconds, "seconds") / dt - 1e-9)
    if steps > _MOST_STEPS:
        raise ValueError(f"seconds must be at most {_MOST_STEPS * dt:g}, got {seconds!r}")
    double.launch(
        body.position if position is None else position,
        body.velocity if velocity is None else velocity,
    )
    sweep = _Sweep(body, ignore)
    rows, hit = [(0.0, ghost.position, ghost.velocity)], None
    for step in range(steps):
        before, speed = _Pose(ghost.position, ghost.rotation), ghost.velocity
        double.world.step()
        after = _Pose(ghost.position, ghost.rotation)
        share, hit = sweep.first_hit(before, after, abs(ghost.angular_velocity) * dt)
        if share > 0:
            place = before.position.lerp(after.position, share)
            rows.append(((step + share) * dt, place, speed.lerp(ghost.velocity, share)))
        if hit:
            break
    times, positions, velocities = (plain(column) for column in zip(*rows, strict=True))
    return Prediction(times, positions, velocities, hit)


class _Pose(NamedTuple):
    position: Any
    rotation: Any  # A quaternion; in 2D, degrees.

    def toward(self, other: "_Pose", share: float) -> "_Pose":
        if len(self.position) == 2:
            turned = self.rotation + math.remainder(other.rotation - self.rotation, 360) * share
        else:
            turned = self.rotation.slerp(other.rotation, share)
        return _Pose(self.position.lerp(other.position, share), turned)

    def of(self, part: Any) -> "_Pose":
        if len(self.position) == 2:
            offset, turned = part.position.rotated(self.rotation), self.rotation + part.rotation
        else:
            offset, turned = self.rotation * part.position, self.rotation * part.rotation
        return _Pose(self.position + offset, turned)


class _Sweep:
    def __init__(self, body: AnyBody, ignore: Any) -> None:
        world = self._world = body._world
        things = ignore if isinstance(ignore, Iterable) else (ignore,)
        self._ignore = [body, *(world._own_part(thing, "ignore") for thing in things)]
        self._ignored_by = {
            part: [other for one in (body, part) for _, other in world._ignored(one)]
            for part in solid_colliders(body)
        }
        self._masks = {
            part: world.layer_mask(
                *(n for n in range(32) if not world.get_ignore_layer_collision(part.layer, n))
            )
            for part in solid_colliders(body)
        }
        self._is_round = all(
            part.shape._fields == ("radius",) and not any(part.position) for part in self._masks
        )
        self._is_leaving = True  # Until it is clear of what it started on.

    def first_hit(self, start: _Pose, end: _Pose, turn: float) -> tuple[float, Any]:
        """The share of the step that is free, and the hit that ends it."""
        casts = 1 if self._is_round else min(int(turn / _TURN_PER_CAST) + 1, _MOST_CASTS)
        for index in range(casts):
            a, b = start.toward(end, index / casts), start.toward(end, (index + 1) / casts)
            may_leave, self._is_leaving = self._is_leaving, False
            hits = [h for part in self._masks if (h := self._cast(part, a, b, may_leave))]
            if hits:
                share, hit = min(hits, key=lambda found: found[0])
                return (index + share) / casts, hit
        return 1.0, None

    def _cast(self, part: Any, a: _Pose, b: _Pose, may_leave: bool) -> tuple[float, Any] | None:
        origin, rotation = a.of(part)
        way, ignore = b.of(part).position - origin, self._ignore + self._ignored_by[part]
        distance = way.magnitude
        if distance < 1e-12:  # Turning on the spot can still bring it into overlap.
            way = type(way).down
        while hit := self._world.shape_cast(
            *(part.shape, origin, way, distance),
            rotation=rotation,
            layer_mask=self._masks[part],
            ignore=ignore,
        ):
            # A resting body is sunk a hair into its support, which is no hit as it lifts off.
            if not (may_leave and hit.distance == 0 and hit.normal.dot(way) > 0):
                return (min(hit.distance / distance, 1.0) if distance else 0.0), hit
            ignore, self._is_leaving = [*ignore, hit.collider], True
        return None
