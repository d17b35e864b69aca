"""The walker task: walk on four legs, in 3D."""

import numpy as np
from gymnasium import spaces
from numpy.typing import NDArray

from tumble.batch import quaternion_arrays
from tumble.gym.task import Task, View
from tumble.physics import Box, Capsule, Drive, HingeJoint, PhysicsMaterial, Plane, Sphere, World
from tumble.physics.arrays import Floats

_BONE, _RADIUS = 0.3, 0.05  # m
# Front left, front right, rear left, rear right.
_HIPS = [(x, z) for z in (-0.4, 0.4) for x in (-0.3, 0.3)]
_MAX_TARGET = 45.0  # Degrees. The joint target for an action of 1.
_DRIVE = Drive(stiffness=250, damping=8, max_force=60)


class Walker(Task):
    """The actions, from −1 to 1, are the targets of each leg's hip and knee, forwards positive.

    The observations are the torso's height, up and forward directions, velocity and angular
    velocity; the joints' angles and speeds; and which feet touch the ground. The reward is the
    speed along −Z, less a small cost for effort. The episode ends when the torso touches the ground
    or rolls over.
    """

    steps_per_action = 2

    def __init__(self) -> None:
        self.observation_space = spaces.Box(-100, 100, (33,))
        self.action_space = spaces.Box(-1, 1, (8,))

    def build(self) -> World:
        world, material = World(allow_sleep=False), PhysicsMaterial(friction=1)
        self.ground = world.add_collider(Plane(), material=material, name="Ground")
        top = 2 * _BONE + _RADIUS
        self.torso = world.add_rigidbody(
            Box((0.5, 0.2, 1)), position=(0, top, 0), mass=10, name="Torso"
        )
        self.torso.add_collider(Sphere(0.13), position=(0, 0.14, -0.54))
        self.shins = []
        for x, z in _HIPS:
            parent = self.torso
            for y in (top, top - _BONE):
                bone = world.add_rigidbody(
                    Capsule(_RADIUS, _BONE + 2 * _RADIUS),
                    position=(x, y - _BONE / 2, z),
                    mass=1.2,
                    material=material,
                )
                world.add_joint(
                    HingeJoint(bone, parent, (x, y, z), (1, 0, 0), (-70, 70), drive=_DRIVE)
                )
                parent = bone
            self.shins.append(parent)
        self._parts, self._hinges = world.rigidbodies, world.joints
        return world

    def start(self) -> None:
        self._torso, self._joints = self.batch.group(self.torso), self.batch.joints(self._hinges)
        self._all = self.batch.group(self._parts)

    def reset(self, mask: NDArray[np.bool_], rng: np.random.Generator) -> None:
        self._all.where(mask).randomize(
            rng, rotation=(0, 5, 0), velocity=0.1, angular_velocity=0.1, together=True
        )

    def act(self, actions: Floats) -> None:
        self._joints.targets = _MAX_TARGET * actions

    def observe(self) -> Floats:
        torso, joints = self._torso, self._joints
        axes = quaternion_arrays.rotated(torso.rotations, np.array([[(0.0, 1, 0), (0, 0, -1)]]))
        motion = torso.velocities[:, 0], torso.angular_velocities[:, 0]
        feet = self.batch.contacts(self.shins, self.ground).touching
        height, joint_angles = torso.positions[..., 1], np.radians(joints.angles)
        columns = [height, axes[:, 0], axes[:, 1], *motion, joint_angles, joints.speeds, feet]
        return np.hstack(columns).clip(-100, 100)

    def score(self, observations: Floats, actions: Floats) -> tuple[Floats, NDArray[np.bool_]]:
        uprightness, speed = observations[:, 2], -observations[:, 9]
        has_fallen = self.batch.contacts(self.torso, self.ground).touching[:, 0]
        return speed - 0.05 * np.square(actions).mean(axis=1), has_fallen | (uprightness < 0.3)

    def view(self, world: World, index: int) -> View:
        x, _, z = world.rigidbodies[0].position
        return View((x, 0.4, z), 2.2, (1, 0.4, -0.5))
