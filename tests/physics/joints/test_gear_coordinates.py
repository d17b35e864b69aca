"""A gear with limits, which acts on a sum of two joints; and a drive's top speed."""

import math
import pickle

import pytest
from dimensions import run

import tumble
from tumble import Drive, Passive

FREE = -math.inf, math.inf


def carts(dim, **settings):
    """Two of 1 kg on rails. The gear's length is L = x₁ + 2 x₂, whose mass is 1 / (1 + 2²)."""
    world, suffix = dim.world(gravity=0), "2D" * (dim.n == 2)
    bodies = [world.add_rigidbody(position=dim.vec(0, y), mass=1) for y in (0, 5)]
    rails = [world.add_joint(getattr(tumble, f"SliderJoint{suffix}")(body)) for body in bodies]
    return (
        world,
        rails,
        world.add_joint(getattr(tumble, f"GearJoint{suffix}")(*rails, 2, **settings)),
    )


def test_a_gears_spring_swings_at_its_frequency(dim):
    world, rails, gear = carts(
        dim, limits=FREE, passive=Passive(stiffness=math.pi**2 / 5, rest=0.5)
    )
    run(world, 30)
    world = pickle.loads(pickle.dumps(world))
    *rails, gear = world.joints
    run(world, 30)  # Half a period.
    assert [gear.angle, *(x.offset for x in rails)] == pytest.approx([1, 0.2, 0.4], abs=1e-3)


def test_a_gear_is_free_within_its_limits_and_stops_at_them(dim):
    world, rails, gear = carts(dim, limits=(-1, 0.5))
    rails[0].a.velocity = dim.vec(1, 0)
    run(world, 24)
    assert (gear.angle, gear.speed, rails[1].speed) == pytest.approx((0.4, 1, 0), abs=1e-5)
    run(world, 24)
    assert [gear.angle, *(x.speed for x in rails)] == pytest.approx([0.5, 0.8, -0.4], abs=1e-3)


def test_a_gear_shares_out_a_force_and_breaks_under_its_own(dim):
    world, rails, gear = carts(dim, limits=FREE)
    gear.add_torque(60)
    world.step()
    assert [x.speed for x in rails] == pytest.approx([1, 2], abs=1e-4)
    gear.friction, gear.break_torque = 3, 3.1
    run(world, 10)
    assert gear.speed == pytest.approx(5 - 5 * 3 / 6, abs=1e-3) and not gear.is_broken
    gear.break_torque = 2.9
    world.step()
    assert gear.is_broken


def test_a_locked_gear_takes_no_drive(dim):
    with pytest.raises(ValueError, match="give limits"):
        carts(dim, drive=Drive(stiffness=1))


def lift(dim, drive):
    world = dim.world(gravity=-10)
    slider = tumble.SliderJoint if dim.n == 3 else tumble.SliderJoint2D
    rail = slider(world.add_rigidbody(mass=2), axis=dim.vec(0, 1), drive=drive)
    return world, tumble.Articulation([world.add_joint(rail)])


@pytest.mark.parametrize("cap", [30, math.inf])
@pytest.mark.parametrize("way", [1, -1])
def test_a_drive_carries_its_load_at_its_top_speed_and_then_holds_it(dim, way, cap):
    world, robot = lift(dim, Drive(way, 2000, 10, cap, max_speed=0.5))
    run(world, 60)
    assert robot.joint_velocities == pytest.approx([0.5 * way], abs=2e-3)
    assert robot.drive_forces == pytest.approx([20], abs=0.2)
    run(world, 300)
    assert robot.joint_positions == pytest.approx([way - 20 / 2000], abs=1e-3)


def test_a_top_speed_brakes_with_no_more_than_the_drives_cap(dim):
    world, robot = lift(dim, Drive(-100, 2000, 10, 15, max_speed=0.5))
    robot.joint_velocities = -0.5
    run(world, 60)
    assert robot.joint_velocities == pytest.approx([-0.5 - (20 - 15) / 2], abs=0.01)
