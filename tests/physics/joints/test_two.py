"""The joints that only 2D has."""

import math

import pytest
from dimensions import DIMENSIONS, G
from joint_maker import join, play, wheel
from pytest import approx

from tumble import Motor

dim = DIMENSIONS["2D"]


def car(**settings):
    world = dim.world()
    dim.floor(world)
    chassis = dim.add(world, dim.box(3, 0.4), 0, 1, mass=100)
    wheels = [dim.add(world, dim.ball(0.4), x, 0.4, mass=5) for x in (-1, 1)]
    return world, chassis, [join(dim, world, "Wheel", x, chassis, **settings) for x in wheels]


@pytest.mark.parametrize(
    ("settings", "travel"),
    [
        ({}, G / (2 * math.tau) ** 2),
        ({"stiffness": 5000}, 50 * G / 5000),
        ({"stiffness": 500, "limits": (-0.1, 0.15)}, 0.15),
    ],
)
def test_a_suspension_sinks_by_its_load(settings, travel):
    world, chassis, joints = car(**settings)
    play(world, 3)
    assert [joint.offset for joint in joints] == approx([travel] * 2, abs=0.003)
    assert chassis.is_sleeping


def test_wheels_drive_and_brake_a_car():
    world, chassis, joints = car(motor=Motor(-10, 40))
    play(world, 4)
    assert (chassis.velocity.x, joints[0].speed) == approx((4, -10), rel=0.01)
    assert joints[0].angle == approx(-math.degrees(chassis.position.x / 0.4), rel=0.02)
    for joint in joints:
        joint.motor, joint.friction = None, 23
    play(world, 2)
    slowing = 2 * 23 / 0.4 / (100 + 2 * 5 * 1.5)
    assert chassis.velocity.x == approx(4 - 2 * slowing, rel=0.02)


def test_a_target_is_reached_without_overshoot(pace):
    world = dim.world(0, **pace)
    body = dim.add(world, dim.cube(), mass=30)
    joint = join(dim, world, "Target", body)
    play(world, 1)
    joint.target = (3, 4)
    assert play(world, 1, lambda: body.position.x).max() < 3.02
    assert tuple(body.position) == approx((3, 4), abs=0.005)


def test_a_targets_cap_is_the_same_in_every_direction():
    world = dim.world(0)
    body = dim.add(world, dim.cube(), mass=2)
    join(dim, world, "Target", body, None, (30, 40), max_force=10)
    play(world, 1)
    assert tuple(body.velocity) == approx((3, 4), rel=0.01)


def test_a_body_hangs_from_the_point_that_is_held():
    world = dim.world()
    body = dim.add(world, dim.cube(), angular_drag=3)
    joint = join(dim, world, "Target", body, (0.5, 0), (0, 5), stiffness=100)
    play(world, 8)
    assert tuple(joint.anchor) == approx((0, 5 - G / 100), abs=0.005)
    assert body.rotation % 360 == approx(90, abs=3)


def test_a_relative_joint_holds_its_pose_and_takes_a_new_one():
    world = dim.world()
    base = dim.add(world, dim.cube(), rotation=90, is_kinematic=True)
    body = dim.add(world, dim.cube(), 2, rotation=-120)
    joint = join(dim, world, "Relative", body, base)
    play(world, 1)
    assert (*body.position, body.rotation) == approx((2, 0, -120), abs=0.01)
    joint.linear_offset, joint.angular_offset = (3, 0), 45
    play(world, 1)
    assert (*body.position, body.rotation) == approx((0, 3, 135), abs=0.05)


def test_a_relative_joint_closes_its_share_of_the_error_in_each_step():
    world = dim.world(0)
    body = wheel(dim, world)
    join(dim, world, "Relative", body, linear_offset=(1, 0), correction_scale=0.05)
    errors = play(world, 0.5, lambda: 1 - body.position.x)
    assert 1 - errors[1:] / errors[:-1] == approx(0.05, rel=0.05)


def test_a_relative_joint_is_capped(pace):
    world = dim.world(0, **pace)
    body = wheel(dim, world)
    offsets = {"linear_offset": (30, 40), "angular_offset": 720}
    join(dim, world, "Relative", body, **offsets, max_force=5, max_torque=2)
    play(world, 1)
    assert (*body.velocity, body.angular_velocity) == approx((3, 4, 2), rel=0.01)


def test_friction_slows_a_body_along_its_line(pace):
    world = dim.world(0, **pace)
    body = wheel(dim, world, vx=6, vy=8, spin=3)
    join(dim, world, "Friction", body, max_force=5, max_torque=2)
    play(world, 1)
    assert (*body.velocity, body.angular_velocity) == approx((3, 4, 1), rel=0.01)
    play(world, 2)
    assert tuple(body.position) == approx((6, 8), rel=0.02) and body.is_sleeping
