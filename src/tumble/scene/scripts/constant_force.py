"""A script that applies the same force and torque in every step."""

from __future__ import annotations

from typing import Any

from numpy.typing import ArrayLike

from tumble.scene.scripts.behaviour import Behaviour
from tumble.scene.values import as_spin, as_vector


class ConstantForce(Behaviour):
    """Applies a force (N) and a torque (N·m) to its object's body in every step.

    `force` and `torque` are in world axes, and the relative ones are in the body's local axes. In
    2D a force may be two numbers, and a torque one.
    """

    force: Any
    relative_force: Any
    torque: Any
    relative_torque: Any

    def __init__(
        self,
        force: ArrayLike = (0, 0, 0),
        relative_force: ArrayLike = (0, 0, 0),
        torque: ArrayLike = (0, 0, 0),
        relative_torque: ArrayLike = (0, 0, 0),
    ) -> None:
        self.force, self.relative_force = force, relative_force
        self.torque, self.relative_torque = torque, relative_torque

    def __setattr__(self, name: str, value: Any) -> None:
        if name in ("force", "relative_force"):
            value = as_vector(value, name)
        elif name in ("torque", "relative_torque"):
            value = as_spin(value, name)
        super().__setattr__(name, value)

    def fixed_update(self) -> None:
        if (body := self.rigidbody) is None:
            return
        size = body._world._dimensions
        body.add_force(self.force[:size])
        body.add_relative_force(self.relative_force[:size])
        body.add_torque(self.torque if size == 3 else self.torque.z)
        body.add_relative_torque(self.relative_torque if size == 3 else self.relative_torque.z)
