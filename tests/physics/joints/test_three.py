"""Ball and configurable joints, and what else only 3D has."""

import math

import numpy as np
import pytest
from dimensions import DIMENSIONS, G
from hypothesis import given, settings
from hypothesis import strategies as st
from joint_maker import gap_meter, play, wheel
from pytest import approx

from tumble import (
    Axis,
    BallJoint,
    Box,
    ConfigurableJoint,
    Drive,
    HingeJoint,
    Motor,
    Quaternion,
    Spring,
    Vector3,
)

dim = DIMENSIONS["3D"]
X, Y, Z = Vector3(1, 0, 0), Vector3(0, 1, 0), Vector3(0, 0, 1)
ANGULAR = ("angular_x", "angular_y", "angular_z")
turns = st.tuples(*[st.integers(-180, 180)] * 3).map(lambda angles: Quaternion.euler(*angles))


def joined(kind, **settings):
    world = dim.world(0)
    body = wheel(dim, world)
    return world, body, world.add_joint(kind(body, **settings))


def twisted(world, body, torque, seconds=3):
    body.angular_drag = 4
    play(world, seconds, lambda: body.add_torque(torque))


@settings(max_examples=20)
@given(turns, turns, turns)
def test_a_hinge_holds_in_any_frame(turn, first, second):
    world, axis = dim.world(0), turn * X
    a = world.add_rigidbody(Box((1, 0.5, 0.3)), position=turn * Y, rotation=first)
    b = world.add_rigidbody(Box((1, 1, 2)), rotation=second, mass=3, angular_velocity=(1, 2, 0))
    hinge = world.add_joint(HingeJoint(a, b, (0, 0.2, 0), axis, (0, 200), Motor(3, 20)))
    assert tuple(hinge.axis) == approx(tuple(axis), abs=1e-6)
    assert play(world, 2.5, gap_meter([hinge])).max() < 0.005
    expected = second.inverse * Quaternion.angle_axis(200, axis) * first
    assert (b.rotation.inverse * a.rotation).angle(expected) < 1


def test_a_conical_pendulum_keeps_its_height():
    world = dim.world()
    bob = dim.add(world, None, 1, -2)
    bob.velocity = (0, 0, math.sqrt(G / 2))
    world.add_joint(BallJoint(bob, None, (0, 0, 0)))
    bob.inertia_tensor = (1e-3,) * 3
    bob.angular_velocity = (0, -math.sqrt(G / 2), 0)
    assert play(world, 3, lambda: bob.position.y) == approx(-2, abs=0.01)


@pytest.mark.parametrize("limit", [0, 0.2, 5, 40, 120, 170])
@pytest.mark.parametrize("about", [X, -Z, Vector3(0.6, 0, 0.8)])
def test_a_cone_stops_a_swing(limit, about):
    world, body, ball = joined(BallJoint, swing_limit=limit)
    twisted(world, body, about * 8)
    assert ball.swing_angle == approx(limit, abs=0.5)
    assert Y.angle(body.rotation * Y) == approx(limit, abs=0.5)


@pytest.mark.parametrize("sizes", [(20, 70), (100, 10), (0, 45)])
def test_an_ellipse_stops_each_swing_at_its_own_angle(sizes):
    for about, size in zip((X, Z), sizes, strict=True):
        world, body, _ = joined(BallJoint, swing_limit=sizes, swing_axis=X)
        twisted(world, body, about * 8)
        assert body.rotation.angle(Quaternion.angle_axis(size, about)) < 0.5


@pytest.mark.parametrize("heading", range(0, 360, 50))
def test_a_swing_never_leaves_its_ellipse(heading):
    world, body, _ = joined(BallJoint, swing_limit=(25, 70), swing_axis=X)
    body.angular_velocity = Quaternion.euler(0, heading, 0) * Vector3(8, 3, 0)
    energy = body.kinetic_energy

    def reach():
        angle, about = Quaternion.from_to_rotation(Y, body.rotation * Y).to_angle_axis()
        return math.hypot(angle * about.x / 25, angle * about.z / 70)

    assert play(world, 2, reach).max() == approx(1, abs=0.02)
    assert body.kinetic_energy < energy


@pytest.mark.parametrize(("torque", "stop"), [(5, 50), (-5, -20)])
def test_twist_limits_hold_at_any_swing(torque, stop):
    world, body, ball = joined(BallJoint, twist_limits=(-20, 50))
    body.rotation, body.angular_drag = Quaternion.euler(60, 0, 0), 4
    play(world, 2, lambda: body.add_relative_torque(Y * torque))
    assert ball.twist_angle == approx(stop, abs=0.5)


@pytest.mark.parametrize("upper", [180, 250])
def test_a_twist_limit_past_half_a_turn(upper):
    world, body, ball = joined(BallJoint, twist_limits=(-20, upper))
    twisted(world, body, Y * 20)
    assert ball.twist_angle == approx(upper, abs=0.5)


def test_a_soft_cone_gives_by_its_stiffness():
    world, body, ball = joined(BallJoint, swing_limit=30, limit_spring=Spring(50, 10))
    play(world, 3, lambda: body.add_torque(X * 10))
    assert ball.swing_angle == approx(30 + math.degrees(0.2), abs=0.3)


@settings(max_examples=25)
@given(turns, turns)
def test_a_ball_is_driven_to_its_target_rotation(base, target):
    world = dim.world(0)
    a, b = wheel(dim, world), wheel(dim, world, rotation=base, is_kinematic=True)
    drive = Drive(stiffness=400, damping=40)
    world.add_joint(BallJoint(a, b, axis=(1, 2, 3), drive=drive, target_rotation=target))
    play(world, 3)
    assert a.rotation.angle(base * target * base.inverse) < 1


def test_a_drive_takes_the_short_way_across_half_a_turn():
    drive, near = Drive(stiffness=400, damping=40), Quaternion.euler(0, 170, 0)
    world, body, ball = joined(BallJoint, drive=drive, target_rotation=near)
    play(world, 2)
    ball.target_rotation = Quaternion.euler(0, -170, 0)
    assert play(world, 2, lambda: body.rotation.angle(near)).max() == approx(20, abs=1)


@pytest.mark.parametrize("about", [X, Y, Z])
def test_a_balls_friction_is_a_torque(about):
    world, body, _ = joined(BallJoint, friction=2)
    body.angular_velocity = about * 2
    play(world, 0.5)
    assert tuple(body.angular_velocity) == approx(tuple(about), abs=0.01)


@pytest.mark.parametrize("index", range(6))
def test_each_axis_can_be_the_only_free_one(index):
    name, turn = ("x", "y", "z", *ANGULAR)[index], Quaternion.euler(20, 50, -70)
    limit, along = (2, 250)[index > 2], turn * (X, Y, Z)[index % 3]
    world, body, joint = joined(
        ConfigurableJoint, rotation=turn, **{name: Axis((-1, limit), Motor(3, 50))}
    )
    body.velocity, body.angular_velocity = (1, 2, 3), (3, 2, 1)
    play(world, 2.5)
    assert [*joint.offset, *joint.angles] == approx(limit * np.eye(6)[index], abs=0.01, rel=0.01)
    if index < 3:
        assert body.position.distance(along * limit) < 0.01
    else:
        assert body.rotation.angle(Quaternion.angle_axis(limit, along)) < 1


@pytest.mark.parametrize("index", range(3))
def test_three_limited_angles_each_stop_at_their_own(index):
    sizes = 15, 60, 35
    axes = {name: Axis((-5, size)) for name, size in zip(ANGULAR, sizes, strict=True)}
    world, body, _ = joined(ConfigurableJoint, **axes)
    twisted(world, body, (X, Y, Z)[index] * 5)
    assert body.rotation.angle(Quaternion.angle_axis(sizes[index], (X, Y, Z)[index])) < 0.5


def test_six_drives_reach_a_pose():
    targets = dict(zip(("x", "y", "z", *ANGULAR), (1, -2, 0.5, 30, -40, 20), strict=True))
    axes = {name: Axis(drive=Drive(target, 400, 40)) for name, target in targets.items()}
    world, _, joint = joined(ConfigurableJoint, **axes)
    play(world, 2)
    assert [*joint.offset, *joint.angles] == approx(list(targets.values()), rel=0.01)


def test_a_distance_can_count_only_some_axes():
    free = dict.fromkeys("xyz", Axis.FREE)
    world, body, _ = joined(ConfigurableJoint, **free, distance=Axis((0, 1)), distance_axes="xz")
    body.velocity = (3, 5, 4)
    play(world, 1)
    assert tuple(body.position) == approx((0.6, 5, 0.8), abs=0.005)


def test_frames_that_start_apart_are_brought_together():
    turn = Quaternion.euler(30, 60, 0)
    world, body, _ = joined(ConfigurableJoint, connected_anchor=(1, 2, 0), connected_rotation=turn)
    play(world, 1)
    assert body.position.distance((1, 2, 0)) < 1e-3 and body.rotation.angle(turn) < 0.1


def test_with_the_world_as_a_the_axes_turn_with_the_body():
    world = dim.world(0)
    rod = wheel(dim, world, spin=math.pi / 2)
    slide = Axis(drive=Drive(1, 1e4, 200))
    joint = world.add_joint(ConfigurableJoint(None, rod, x=slide, angular_z=Axis.FREE))
    play(world, 1)
    assert tuple(rod.inverse_transform_point((0, 0, 0))) == approx((1, 0, 0), abs=0.01)
    assert tuple(joint.offset) == approx((1, 0, 0), abs=0.01)
    assert joint.angles.z < -20 and joint.name.startswith("the world to")


def test_a_free_axis_is_unlocked_while_it_runs():
    world = dim.world()
    body = wheel(dim, world)
    joint = world.add_joint(ConfigurableJoint(body))
    play(world, 1)
    joint.y = Axis((-1, 0))
    play(world, 1)
    assert body.position.y == approx(-1, abs=0.005)


@pytest.mark.parametrize(
    ("kind", "name", "value"),
    [
        (HingeJoint, "axis", (0, 0, 0)),
        (BallJoint, "swing_limit", -1),
        (BallJoint, "swing_limit", 181),
        (BallJoint, "swing_limit", (1, 2, 3)),
        (BallJoint, "swing_axis", (0, 2, 0)),
        (BallJoint, "twist_limits", (10, -10)),
        (BallJoint, "target_rotation", (0, 0, 0, 0)),
        (ConfigurableJoint, "x", "free"),
        (ConfigurableJoint, "distance_axes", "xx"),
        (ConfigurableJoint, "distance", Axis((-2, -1))),
    ],
)
def test_a_bad_setting_is_named(kind, name, value):
    _, body, joint = joined(kind)
    before = getattr(joint, name)
    with pytest.raises((TypeError, ValueError), match=name):
        kind(body, **{name: value})
    with pytest.raises((TypeError, ValueError), match=name):
        setattr(joint, name, value)
    assert getattr(joint, name) == before
