"""The lander task: land a rocket on a pad, in 2D."""

import numpy as np
from gymnasium import spaces
from numpy.typing import NDArray

from tumble.gym.task import Task, View
from tumble.physics import Polygon, Rectangle, World2D
from tumble.physics.arrays import Floats

_GRAVITY = 1.62  # m/s², the Moon's.
_MASS = 1000.0  # kg
_THRUST, _TORQUE = 2.5 * _MASS * _GRAVITY, 1200.0  # N, N·m
_FOOT_DEPTH = 1.0  # m from the craft's origin down to its feet.
_PAD = 2.5  # m from the pad's centre to each edge.
_MAX_X, _MAX_Y = 11.0, 16.0  # m
_CRASH_SPEED = 2.0  # m/s. A faster touchdown is a crash.
_HILLS = [(-14, 3), (-10, 1.2), (-7.5, 2), (-5, 0.4), (-_PAD - 0.5, -0.5)]
_HILLS += [(_PAD + 0.5, -0.5), (5.5, 1.3), (8, 0.7), (11, 2.6), (14, 1.8)]


class Lander(Task):
    """The actions, from −1 to 1, are the main engine (off up to 0) and the torque to the left.

    The observations are the position and velocity relative to the pad, the angle to the left, the
    angular velocity, and whether each leg touches. Approaching the pad slowly and upright is
    rewarded, and fuel costs a little. Coming to rest on the pad gives 100. Crashing, touching down
    elsewhere or leaving the area costs 100.
    """

    steps_per_action = 2

    def __init__(self) -> None:
        high = np.array([20, 20, 30, 30, np.pi, 30, 1, 1], np.float32)
        self._low, self._high = np.append(-high[:6], high[6:] * 0), high
        self.observation_space = spaces.Box(self._low, high)
        self.action_space = spaces.Box(-1, 1, (2,))

    def build(self) -> World2D:
        world = World2D(gravity=(0, -_GRAVITY), allow_sleep=False)
        self.hills = world.add_collider(Polygon([(-14, -4), (14, -4), *_HILLS[::-1]]), name="Hills")
        world.add_collider(Rectangle((2 * _PAD, 0.5)), position=(0, -0.25), name="Pad")
        hull = [(-0.7, -0.45), (0.7, -0.45), (0.7, 0.3), (0.3, 0.8), (-0.3, 0.8), (-0.7, 0.3)]
        self.craft = world.add_rigidbody(Polygon(hull), position=(0, 11), mass=_MASS, name="Lander")
        leg = np.array([(0.5, -0.4), (1, -_FOOT_DEPTH), (1.2, -_FOOT_DEPTH), (0.7, -0.25)])
        self.legs = [self.craft.add_collider(Polygon(leg * (side, 1))) for side in (-1, 1)]
        return world

    def start(self) -> None:
        self._craft = self.batch.group(self.craft)
        self._worth, self._speed, self._burn = np.zeros((3, len(self.batch)))

    def reset(self, mask: NDArray[np.bool_], rng: np.random.Generator) -> None:
        self._craft.where(mask).randomize(
            rng, position=(5, 1), rotation=15, velocity=1, angular_velocity=0.2
        )
        potential, speed = self._potential(self.observe())
        self._worth[mask], self._speed[mask], self._burn[mask] = potential[mask], speed[mask], 0

    def act(self, actions: Floats) -> None:
        self._burn = actions[:, 0].clip(0)
        self._craft.add_relative_forces(np.outer(self._burn, (0, _THRUST)))
        self._craft.add_torques(_TORQUE * actions[:, 1])

    def observe(self) -> Floats:
        craft = self._craft
        angle = np.radians((craft.rotations + 180) % 360 - 180)
        position = craft.positions[:, 0] - (0, _FOOT_DEPTH)
        legs = self.batch.contacts(self.legs).touching
        columns = [position, craft.velocities[:, 0], angle, craft.angular_velocities, legs]
        return np.hstack(columns).clip(self._low, self._high)

    def _potential(self, observations: Floats) -> tuple[Floats, Floats]:
        """Returns each state's reward-shaping potential, and its speed."""
        x, y, vx, vy, angle = observations.T[:5]
        speed = np.hypot(vx, vy)
        return -5 * np.hypot(x, y) - 5 * speed - 20 * abs(angle), speed

    def score(self, observations: Floats, actions: Floats) -> tuple[Floats, NDArray[np.bool_]]:
        x, y, _, _, _, angular_speed, left, right = observations.T
        potential, speed = self._potential(observations)
        is_lost = (
            (abs(x) > _MAX_X) | (y > _MAX_Y) | ((left + right > 0) & (self._speed > _CRASH_SPEED))
        )
        is_lost |= self.batch.contacts(self.craft.colliders[0]).touching[:, 0]
        is_lost |= self.batch.contacts(self.craft, self.hills).touching[:, 0]
        has_landed = (left * right > 0) & (speed < 0.05) & (abs(angular_speed) < 0.05) & ~is_lost
        fuel = 0.1 * actions[:, 0].clip(0) + 0.02 * abs(actions[:, 1])
        rewards = potential - self._worth - fuel + 100 * has_landed - 100 * is_lost
        self._worth, self._speed = potential, speed
        return rewards, has_landed | is_lost

    def view(self, world: World2D, index: int) -> View:
        craft = world.rigidbodies[0]
        world.add_rigidbody(Rectangle((2 * _PAD, 0.2)), position=(0, -0.1), is_kinematic=True)
        if (burn := self._burn[index]) > 0.05:
            flame = Polygon([(-0.25, -0.45), (0, -0.6 - 1.4 * burn), (0.25, -0.45)])
            world.add_rigidbody(flame, position=craft.position, rotation=craft.rotation)
        return View((0, 6.5), 17)
