"""The cart-pole task, with the dimensions of Barto, Sutton and Anderson (1983)."""

from typing import Any

import numpy as np
from gymnasium import spaces
from numpy.typing import NDArray

from tumble.gym.task import Task, View
from tumble.physics import HingeJoint2D, Rectangle, SliderJoint2D, World2D
from tumble.physics.arrays import Floats

_FORCE = 10.0  # N
_POLE_LENGTH = 1.0  # m
_MAX_X, _MAX_ANGLE = 2.4, np.radians(12)  # m, rad
_START_NOISE = 0.05  # Each observation starts within this much of zero.


class CartPole(Task):
    """Action 0 pushes the cart left and 1 right. Each step gives a reward of 1.

    The observations are the cart's position and velocity, and the pole's angle to the right and its
    angular velocity. The episode ends when the pole falls or the cart leaves the track.
    """

    def __init__(self) -> None:
        self._high = np.array([2 * _MAX_X, 20, np.pi, 20], np.float32)
        self.observation_space = spaces.Box(-self._high, self._high)
        self.action_space = spaces.Discrete(2)

    def build(self) -> World2D:
        world = World2D.textbook(gravity=(0, -9.8))
        self.cart = world.add_rigidbody(Rectangle((0.5, 0.25)), mass=1, name="Cart")
        self.pole = world.add_rigidbody(
            Rectangle((0.06, _POLE_LENGTH)), position=(0, _POLE_LENGTH / 2), mass=0.1, name="Pole"
        )
        self.rail = world.add_joint(SliderJoint2D(self.cart))
        self.hinge = world.add_joint(HingeJoint2D(self.pole, self.cart, (0, 0)))
        return world

    def start(self) -> None:
        self._bodies = self.batch.group([self.cart, self.pole])
        self._motor = self.batch.joints(self.rail)

    def reset(self, mask: NDArray[np.bool_], rng: np.random.Generator) -> None:
        x, speed, angle, rate = rng.uniform(-_START_NOISE, _START_NOISE, (4, mask.sum()))
        across, up, zero = np.sin(angle) * _POLE_LENGTH / 2, np.cos(angle) * _POLE_LENGTH / 2, 0 * x
        bodies = self._bodies.where(mask)
        bodies.positions = np.transpose([[x, x + across], [zero, up]])
        bodies.rotations = np.transpose([zero, -np.degrees(angle)])
        bodies.velocities = np.transpose([[speed, speed + rate * up], [zero, -rate * across]])
        bodies.angular_velocities = np.transpose([zero, -rate])

    def act(self, actions: NDArray[np.int64]) -> None:
        self._motor.add_torques(_FORCE * (2 * actions - 1))

    def observe(self) -> Floats:
        bodies = self._bodies
        cart = bodies.positions[:, 0, 0], bodies.velocities[:, 0, 0]
        pole = -np.radians(bodies.rotations[:, 1]), -bodies.angular_velocities[:, 1]
        return np.column_stack([*cart, *pole]).clip(-self._high, self._high)

    def score(self, observations: Floats, actions: Any) -> tuple[float, NDArray[np.bool_]]:
        return 1, (abs(observations[:, 0]) > _MAX_X) | (abs(observations[:, 2]) > _MAX_ANGLE)

    def view(self, world: World2D, index: int) -> View:
        world.add_collider(Rectangle((2 * _MAX_X + 0.5, 0.06)), position=(0, -0.155))
        return View((0, 0.6), 3.7)
