"""A body's double, alone in a world like its own.

The engine itself steps the double, so its flight cannot drift from the real one's.
"""

import math
from typing import Any

import numpy as np

from tumble.kinematics.medium import Medium
from tumble.kinematics.values import norm
from tumble.physics.arrays import Floats
from tumble.physics.body import AnyBody, BodyBase

_WORLD_SETTINGS = (
    "gravity",
    "fixed_delta_time",
    "substeps",
    "wind",
    "air_density",
    "units_per_metre",
)
_BODY_SETTINGS = (
    *("mass", "center_of_mass", "inertia_tensor", "inertia_tensor_rotation", "constraints"),
    *("drag", "angular_drag", "drag_coefficient", "drag_area", "max_angular_velocity"),
    *("use_gravity", "gravity_scale"),
)


def checked_body(body: Any, name: str = "body") -> AnyBody:
    if not isinstance(body, BodyBase):
        raise TypeError(f"{name} must be a rigidbody, got {body!r}")
    body._require_alive()
    return body


def gravity_on(body: AnyBody) -> Any:
    is_pulled = body.use_gravity and not body.is_kinematic and body.mass < math.inf
    return body._world.gravity * (body.gravity_scale if is_pulled else 0)


def solid_colliders(body: AnyBody) -> list[Any]:
    return [c for c in body.colliders if c.enabled and not c.is_trigger]


class Double:
    def __init__(self, original: AnyBody) -> None:
        self._original = checked_body(original)
        home: Any = original._world
        settings = {name: getattr(home, name) for name in _WORLD_SETTINGS if hasattr(home, name)}
        self.world = type(home)(**settings, threads=1, allow_sleep=False)
        self.world._advised |= home._advised  # The user has heard these already.
        self.body = self.world.add_rigidbody(is_kinematic=original.is_kinematic)
        for part in solid_colliders(original):
            self.body.add_collider(part.shape, position=part.position, rotation=part.rotation)
        for name in _BODY_SETTINGS:
            if len(home.gravity) == 3 or name != "inertia_tensor_rotation":
                setattr(self.body, name, getattr(original, name))

    def launch(self, position: Any, velocity: Any) -> None:
        body, original = self.body, self._original
        body.position, body.rotation = position, original.rotation
        body.velocity, body.angular_velocity = velocity, original.angular_velocity

    def ends(self, velocities: Floats, times: Floats) -> Floats:
        """Displacements of many flights, each at its own time; a line joins two steps."""
        start, step = self._original.position, self.world.step
        steps = np.broadcast_to(times / self.world.fixed_delta_time, velocities.shape[:-1])
        ends = np.empty_like(velocities)
        for index in np.ndindex(steps.shape):
            self.launch(start, velocities[index].tolist())
            whole, share = divmod(float(steps[index]), 1)
            for _ in range(int(whole)):
                step()
            before = self.body.position
            step()
            ends[index] = before.lerp(self.body.position, share) - start
        return ends

    def medium(self) -> Medium:
        """Roughly what it flies through: the air's drag is sampled in one direction."""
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
