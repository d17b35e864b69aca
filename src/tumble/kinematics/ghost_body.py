"""A ghost body: a copy of a body, alone in a new world with the same settings.

The engine itself steps the ghost, so its flight cannot drift from that of the real body.
"""

import math
from typing import Any

import numpy as np

from tumble._core import WORLD_SETTINGS
from tumble.kinematics.medium import Medium
from tumble.kinematics.values import norm
from tumble.physics.arrays import Floats
from tumble.physics.body import AnyBody, BodyBase
from tumble.physics.touching import solid_colliders


def checked_body(body: Any, name: str = "body") -> AnyBody:
    if not isinstance(body, BodyBase):
        raise TypeError(f"{name} must be a rigidbody, got {body!r}")
    body._require_alive()
    return body


def gravity_on(body: AnyBody) -> Any:
    has_gravity = body.use_gravity and not body.is_kinematic and body.mass < math.inf
    return body._world.gravity * (body.gravity_scale if has_gravity else 0)


class GhostBody:
    def __init__(self, original: AnyBody) -> None:
        self._original = checked_body(original)
        source: Any = original._world
        self.world = source._empty()
        for name in (*WORLD_SETTINGS, "_units_per_metre", "_has_units"):
            setattr(self.world, name, getattr(source, name))
        self.world.allow_sleep = False
        self.world._warned |= source._warned  # Do not repeat warnings that were already given.
        self.body = self.world.add_rigidbody(is_kinematic=original.is_kinematic)
        for part in solid_colliders(original):
            self.body.add_collider(part.shape, position=part.position, rotation=part.rotation)
        self.body._copy_settings(original)
        # Copy the mass properties, since triggers and disabled colliders may have contributed.
        self.body.mass, self.body.center_of_mass = original.mass, original.center_of_mass
        self.body.inertia_tensor = original.inertia_tensor
        if source._dimensions == 3:
            self.body.inertia_tensor_rotation = original.inertia_tensor_rotation

    def launch(self, position: Any, velocity: Any) -> None:
        body, original = self.body, self._original
        body.position, body.rotation = position, original.rotation
        body.velocity, body.angular_velocity = velocity, original.angular_velocity

    def end_points(self, velocities: Floats, times: Floats) -> Floats:
        """Returns the displacement of each flight at its own time, interpolated between steps."""
        start, step = self._original.position, self.world.step
        steps = np.broadcast_to(times / self.world.fixed_delta_time, velocities.shape[:-1])
        end_points = np.empty_like(velocities)
        for index in np.ndindex(steps.shape):
            self.launch(start, velocities[index].tolist())
            whole, fraction = divmod(float(steps[index]), 1)
            for _ in range(int(whole)):
                step()
            before = self.body.position
            step()
            end_points[index] = before.lerp(self.body.position, fraction) - start
        return end_points

    def medium(self) -> Medium:
        """Approximates the ghost's medium. Air drag is measured in only one direction."""
        body, world = self.body, self.world
        gravity, wind = np.array(gravity_on(body)), np.array(world.wind)
        air = 0.0
        if body.drag_coefficient:
            drag, use_gravity = body.drag, body.use_gravity
            body.drag, body.use_gravity = 0, False
            gust = np.full(len(wind), 10.0)
            self.launch(body.position, wind + gust)
            before = norm(np.array(body.velocity) - wind)
            world.step()
            after = norm(np.array(body.velocity) - wind)
            if before and after:
                air = max(1 / after - 1 / before, 0) / world.fixed_delta_time
            body.drag, body.use_gravity = drag, use_gravity
        return Medium(gravity, body.drag, air, wind)
