"""Picking a body with the mouse, and pulling it about on a spring."""

import math
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from tumble.looks.framing import metre
from tumble.physics import Axis, Circle, ConfigurableJoint, Drive, TargetJoint2D
from tumble.physics.arrays import Floats
from tumble.physics.body import AnyBody
from tumble.physics.world import AnyWorld
from tumble.window.cameras import Camera

_RATE = math.tau * 3  # rad/s of the spring, which is critically damped.
_STRONGEST = 500  # m/s², which cannot force a body through a wall.
_STEADYING = 5  # 1/s of angular drag, so that a held body does not swing for ever.
_REACH = 3  # Pixels by which a click may miss in 2D.


class Hand:
    def __init__(self, world: AnyWorld, camera: Camera) -> None:
        self._world, self._camera = world, camera
        self._joint: Any = None
        self._end = "target" if world._dimensions == 2 else "connected_anchor"
        self._depth = 0.0  # From the eye, along the line of sight.
        self._own_drag = 0.0

    @property
    def picked(self) -> AnyBody | None:
        return None if self._joint is None or self._joint.is_removed else self._joint.a

    @property
    def tether(self) -> tuple[Any, ...]:
        """The point that is held, and where it is pulled to; or nothing."""
        return () if self.picked is None else (self._joint.anchor, getattr(self._joint, self._end))

    def grab(self, pixel: ArrayLike) -> None:
        self.drop()
        origin, direction = self._camera.ray(pixel)
        body, point = self._under(origin, direction)
        if body is None:
            return
        name, mass = "Mouse", body.mass
        spring: dict[str, Any] = {
            "stiffness": mass * _RATE**2,
            "damping": 2 * mass * _RATE,
            "max_force": mass * _STRONGEST * metre(self._world),
        }
        joint: Any
        if self._world._dimensions == 2:
            joint = TargetJoint2D(body, point, name=name, **spring)
        else:
            self._depth = float((point - origin) @ self._camera.axes[2])
            axes: dict[str, Any] = dict.fromkeys("xyz", Axis(drive=Drive(**spring)))
            axes |= {f"angular_{axis}": Axis.FREE for axis in "xyz"}
            joint = ConfigurableJoint(body, None, point, name=name, **axes)
        self._joint = self._world.add_joint(joint)
        self._own_drag, body.angular_drag = body.angular_drag, max(body.angular_drag, _STEADYING)

    def move(self, pixel: ArrayLike) -> None:
        if self.picked is None:
            return
        origin, direction = self._camera.ray(pixel)
        point = origin + direction * (self._depth / (direction @ self._camera.axes[2]))
        setattr(self._joint, self._end, point[: self._world._dimensions])

    def drop(self) -> None:
        joint, self._joint = self._joint, None
        if joint is not None and not joint.a.is_removed:
            joint.a.angular_drag = self._own_drag
            if not joint.is_removed:
                self._world.remove(joint)

    def _under(self, origin: Floats, direction: Floats) -> tuple[Any, Floats]:
        """The body there that can be pulled, if any. A hidden wall is not in the way."""
        if self._world._dimensions == 2:
            tip = Circle(_REACH * self._camera.span / self._camera.size[1])
            found = [(c, origin[:2]) for c in reversed(self._world.overlap(tip, origin[:2]))]
        else:
            hits = self._world.raycast_all(origin, direction)
            found = [(hit.collider, np.array(hit.point)) for hit in hits]
        for collider, point in found:
            body, owner = collider.rigidbody, collider.game_object
            if body is not None and not body.is_kinematic and body.mass < math.inf:
                return body, point
            if self._world._dimensions == 3 and not (owner and owner.hidden):
                break
        return None, origin
