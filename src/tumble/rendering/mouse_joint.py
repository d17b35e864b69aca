"""Pulling a body about on a spring, as the mouse does."""

import math
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from tumble.physics import Axis, ConfigurableJoint, Drive, SoftBody, TargetJoint2D
from tumble.physics.body import AnyBody
from tumble.rendering.soft_pull import SoftPull
from tumble.scene.shown_world import metre

_RATE = math.tau * 3  # rad/s of the spring, which is critically damped.
_STRONGEST = 500  # m/s², which cannot force a body through a wall.
_STEADYING = 5  # 1/s of angular drag, so that a held body does not swing for ever.


def can_be_pulled(body: AnyBody | SoftBody | None) -> bool:
    if isinstance(body, SoftBody):
        return True
    return body is not None and not body.is_kinematic and body.mass < math.inf


class MouseJoint:
    def __init__(self) -> None:
        self._joint: Any = None
        self._end = ""  # The joint's name for the point that it pulls to.
        self._own_drag = 0.0
        self._soft: SoftPull | None = None  # In the joint's place, for a soft body.

    @property
    def picked(self) -> AnyBody | SoftBody | None:
        if self._soft:
            return None if self._soft.body.is_removed else self._soft.body
        return None if self._joint is None or self._joint.is_removed else self._joint.a

    @property
    def tether(self) -> tuple[Any, ...]:
        """The point that is held, and where it is pulled to; or nothing."""
        if self.picked is None:
            return ()
        if self._soft:
            return self._soft.anchor, self._soft.target
        return self._joint.anchor, getattr(self._joint, self._end)

    def hold(self, body: Any, point: ArrayLike) -> None:
        self.drop()
        if isinstance(body, SoftBody):
            self._soft = SoftPull(body, point)
            return
        name, mass, world = "Mouse", body.mass, body._world
        spring: dict[str, Any] = {
            "stiffness": mass * _RATE**2,
            "damping": 2 * mass * _RATE,
            "max_force": mass * _STRONGEST * metre(world),
        }
        joint: Any
        if world._dimensions == 2:
            joint, self._end = TargetJoint2D(body, point, name=name, **spring), "target"
        else:
            axes: dict[str, Any] = dict.fromkeys("xyz", Axis(drive=Drive(**spring)))
            axes |= {f"angular_{axis}": Axis.FREE for axis in "xyz"}
            joint = ConfigurableJoint(body, None, point, name=name, **axes)
            self._end = "connected_anchor"
        self._joint = world.add_joint(joint)
        self._own_drag, body.angular_drag = body.angular_drag, max(body.angular_drag, _STEADYING)

    def pull_to(self, point: ArrayLike) -> None:
        if self._soft:
            self._soft.target = np.array(point, float)
        elif self.picked is not None:
            setattr(self._joint, self._end, point)

    def drop(self) -> None:
        if self._soft:
            self._soft.release()
            self._soft = None
        joint, self._joint = self._joint, None
        if joint is not None and not joint.a.is_removed:
            joint.a.angular_drag = self._own_drag
            if not joint.is_removed:
                joint.a._world.remove(joint)
