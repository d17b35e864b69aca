"""Jacobians, mass matrices, inverse dynamics and inverse kinematics, against mechanics."""

import math
from dataclasses import replace

import numpy as np
import pytest
from arms import LENGTH, MASS, ROTOR, every_joint, gear, planar_arm
from dimensions import G, run

import tumble
from tumble import Quaternion


def test_a_two_link_arm_has_the_textbooks_terms(dim):
    arm = planar_arm(dim, dim.world())
    arm.joint_positions, arm.joint_velocities = (a, b), (u, v) = (0.4, 1.1), (-1.5, 2.5)
    own = dim.inertia(arm.links[0]) + MASS * LENGTH**2 / 4  # About a link's joint.
    cross = MASS * LENGTH**2 / 2
    shared = own + cross * math.cos(b)
    mass = np.array([[2 * shared + MASS * LENGTH**2, shared], [shared, own]])
    turning = cross * math.sin(b) * np.array([-v * v - 2 * u * v, u * u])
    outer = math.cos(a + b) / 2
    weight = MASS * G * LENGTH * np.array([1.5 * math.cos(a) + outer, outer])
    assert arm.mass_matrix() == pytest.approx(mass)
    assert arm.inverse_dynamics((3, -2)) == pytest.approx(mass @ (3, -2) + turning + weight)

    x, y = LENGTH * np.array([np.cos([a, a + b]), np.sin([a, a + b])])
    jacobian = arm.jacobian("link 1", dim.vec(LENGTH / 2, 0))
    assert jacobian[[0, 1, -1]] == pytest.approx(
        np.array([[-y.sum(), -y[1]], [x.sum(), x[1]], [1, 1]])
    )


def moving_tree(is_free, passive=None):
    world = tumble.World(allow_sleep=False)
    robot = every_joint(world, is_free, passive=passive)
    rng = np.random.default_rng(2)
    robot.joint_positions, robot.joint_velocities = rng.uniform(-0.8, 0.8, (2, 9))
    if is_free:
        robot.base_velocity, robot.base_angular_velocity = rng.uniform(-1, 1, (2, 3))
    return world, robot


def velocities_of(robot):
    base = [robot.base_velocity, robot.base_angular_velocity] * robot.has_free_base
    return np.concatenate([*base, robot.joint_velocities])


@pytest.mark.parametrize("is_free", [False, True])
def test_jacobians_and_the_mass_matrix_give_the_links_velocities_and_energy(is_free):
    _, robot = moving_tree(is_free)
    velocities, point = velocities_of(robot), (0.1, -0.2, 0.3)
    for link in robot.links:
        motion = *link.get_point_velocity(link.transform_point(point)), *link.angular_velocity
        assert robot.jacobian(link, point) @ velocities == pytest.approx(motion, abs=1e-12)
    energy = sum(link.kinetic_energy for link in robot.links)
    assert velocities @ robot.mass_matrix() @ velocities / 2 == pytest.approx(energy)


@pytest.mark.parametrize("passive", [None, ROTOR, replace(ROTOR, rest=0)])
@pytest.mark.parametrize("is_free", [False, True])
def test_the_solver_gives_the_accelerations_that_the_equations_of_motion_do(is_free, passive):
    world, robot = moving_tree(is_free, passive)
    robot.joint_forces = forces = np.linspace(-2, 2, 9)
    before, applied = velocities_of(robot), np.concatenate([np.zeros(6 * is_free), forces])
    expected = np.linalg.solve(robot.mass_matrix(), applied - robot.inverse_dynamics())
    assert robot.inverse_dynamics(expected) == pytest.approx(applied, abs=1e-9)
    world.step(1e-3)
    # The accelerations change by a little within the millisecond.
    assert (velocities_of(robot) - before) / 1e-3 == pytest.approx(expected, abs=0.06)


def test_a_tree_with_armatures_keeps_its_energy():
    world, robot = moving_tree(True, tumble.Passive(armature=0.4))
    world.gravity = 0, 0, 0

    def energy():
        return velocities_of(robot) @ robot.mass_matrix() @ velocities_of(robot) / 2

    start = energy()
    run(world, 50)
    assert energy() == pytest.approx(start, rel=5e-3)


@pytest.mark.parametrize("swing", [0, 90, 170])
def test_a_ball_joints_passive_forces_are_the_same_in_every_pose(swing):
    def ball(**passive):
        world = tumble.World.textbook(gravity=(0, 0, 0))
        body = world.add_rigidbody(tumble.Sphere(0.5), mass=1)  # 0.1 kg·m²
        joint = world.add_joint(tumble.BallJoint(body, passive=tumble.Passive(**passive)))
        (robot := tumble.Articulation([joint])).joint_positions = 0.1, math.radians(swing), 0
        return world, body, robot

    world, body, _ = ball(armature=0.1, damping=0.2)
    body.angular_velocity = spin = np.array([0.2, -0.1, 0.1])
    run(world, 50)
    assert body.angular_velocity == pytest.approx(spin / math.e, abs=2e-4)
    world, body, robot = ball(stiffness=0.1 * (math.pi / 2) ** 2)
    run(world, 50)  # A quarter of its period.
    assert robot.joint_positions == pytest.approx([0, 0, 0], abs=1e-3)


def test_an_arm_floats_on_its_inverse_dynamics(dim):
    world = dim.world()
    arm = planar_arm(dim, world, 3)
    arm.joint_positions = pose = 0.3, -0.9, 0.5
    arm.joint_forces = arm.inverse_dynamics()
    run(world, 30)
    assert arm.joint_positions == pytest.approx(pose, abs=1e-4)


def test_inverse_kinematics_finds_the_elbow_that_the_limits_allow(dim):
    arm = planar_arm(dim, dim.world())
    arm.joints[1].limits = -170, 0
    tip = dim.vec(LENGTH / 2, 0)
    found = arm.inverse_kinematics("link 1", dim.vec(0, LENGTH), point=tip)
    assert np.cos(found - np.radians([150, -120])) == pytest.approx([1, 1], abs=1e-10)
    assert not arm.joint_positions.any()


def test_inverse_kinematics_stretches_towards_what_is_out_of_reach(dim):
    arm = planar_arm(dim, dim.world())
    found = arm.inverse_kinematics("link 1", dim.vec(3, 3), point=dim.vec(LENGTH / 2, 0))
    assert found == pytest.approx([math.pi / 4, 0], abs=0.02)


def test_inverse_kinematics_keeps_a_coupling_and_meets_a_rotation(dim):
    world = dim.world()
    arm = planar_arm(dim, world)
    world.add_joint(gear(dim, arm.joints[1], arm.joints[0], -2))
    assert arm.inverse_kinematics("link 1", None, dim.rotation(90)) == pytest.approx(
        np.radians([30, 60])
    )


@pytest.mark.parametrize("seed", range(5))
def test_inverse_kinematics_reaches_a_pose_that_the_joints_can_take(seed):
    robot = every_joint(tumble.World(), True)
    robot.joints[2].swing_limit = 60
    hand, goal = robot.links[3], np.random.default_rng(seed).uniform(-0.7, 0.7, 9)
    position, rotation = robot.link_pose(hand, goal)
    robot.joint_positions = robot.inverse_kinematics(hand, position, rotation)
    assert hand.position == pytest.approx(position, abs=1e-6)
    assert Quaternion.angle(hand.rotation, rotation) < 1e-4
    assert robot.joints[2].swing_angle <= 60 + 1e-9
    assert not robot.joint_positions[5:].round(9).any()  # Other branches stay.


def test_a_link_must_be_its_own(dim):
    world = dim.world()
    arm, other = planar_arm(dim, world), dim.add(world, dim.ball(1))
    with pytest.raises(ValueError, match="one of the articulation's"):
        arm.jacobian(other)
    with pytest.raises(ValueError, match="no link 'hand'"):
        arm.inverse_kinematics("hand", dim.vec(0, 0))
