"""Newton's laws, gravity and drag, for bodies that touch nothing."""

import math

import numpy as np
import pytest
from dimensions import DT, ICE, G, run
from pytest import approx
from turning import Turned, some_turn

from tumble import Box, Constraints, ForceMode, HingeJoint, HingeJoint2D, World

# What 10 units in each mode do to the velocity of 4 kg in one step.
GAINS = {
    ForceMode.FORCE: 2.5 * DT,
    ForceMode.ACCELERATION: 10 * DT,
    ForceMode.IMPULSE: 2.5,
    ForceMode.VELOCITY_CHANGE: 10,
}


def test_10_newtons_on_4_kilograms(dim):
    world = dim.world(0)
    body = dim.add(world, dim.cube(), mass=4)
    for _ in range(120):
        body.add_force(dim.vec(10, 0))
        world.step()
    assert body.acceleration == approx(dim.vec(2.5, 0), abs=1e-3)
    assert body.velocity == approx(dim.vec(5, 0), abs=1e-3)
    assert body.position.x == approx(2.5 * 2**2 / 2, rel=0.005)


def test_20_newton_seconds_on_4_kilograms_show_at_once(dim):
    body = dim.add(dim.world(0), dim.cube(), mass=4)
    body.add_force(dim.vec(20, 0), ForceMode.IMPULSE)
    assert body.velocity == approx(dim.vec(5, 0))
    assert body.momentum == approx(dim.vec(20, 0))
    assert body.kinetic_energy == approx(50)


@pytest.mark.parametrize("substeps", [1, 4])
@pytest.mark.parametrize("mode", ForceMode)
def test_a_force_acts_for_one_step(dim, mode, substeps):
    world = dim.world(0, substeps=substeps)
    body = dim.add(world, dim.cube(), mass=4)
    body.add_force(dim.vec(4, 0), mode)
    body.add_force(dim.vec(6, 0), mode)
    run(world, 3)
    assert body.velocity == approx(dim.vec(GAINS[mode], 0), rel=1e-5)


@pytest.mark.parametrize("mode", ForceMode)
def test_a_torque_acts_for_one_step(dim, mode):
    world = dim.world(0)
    body = dim.add(world, dim.cube(), mass=24)  # m a² / 6 = 4
    body.add_torque(dim.about_z(10), mode)
    run(world, 3)
    assert dim.z_of(body.angular_velocity) == approx(GAINS[mode], rel=1e-5)
    assert body.velocity.magnitude == 0


@pytest.mark.parametrize("mode", ForceMode)
def test_a_force_off_the_centre_also_turns(dim, mode):
    world = dim.world(0)
    body = dim.add(world, dim.cube(), 3, 2, mass=4)
    body.add_force_at_position(dim.vec(0, 10), dim.vec(3.5, 2), mode)
    world.step()
    assert body.velocity == approx(dim.vec(0, GAINS[mode]), rel=1e-5)
    assert dim.z_of(body.angular_velocity) == approx(GAINS[mode] * 0.5 * 6, rel=1e-5)


def test_a_relative_force_follows_the_body(dim):
    body = dim.add(dim.world(0), dim.cube(), rotation=dim.rotation(90))
    body.add_relative_force(dim.vec(2, 0), ForceMode.IMPULSE)
    assert body.velocity == approx(dim.vec(0, 2), abs=1e-9)


def test_point_velocity(dim):
    body = dim.add(dim.world(0), dim.cube(), 1, 1, vx=3, angular_velocity=dim.about_z(2))
    assert body.get_point_velocity(dim.vec(2, 1)) == approx(dim.vec(3, 2))


@pytest.mark.parametrize(("x", "radius", "speed"), [(3, 10, 7.5), (3, 0, 10), (11, 10, 0)])
def test_an_explosion_fades_with_distance_to_the_surface(dim, x, radius, speed):
    body = dim.add(dim.world(0), dim.ball(0.5), x)
    body.add_explosion_force(10, dim.vec(0, 0), radius, mode=ForceMode.IMPULSE)
    assert body.velocity == approx(dim.vec(speed, 0), abs=1e-6)


def test_an_explosion_can_lift(dim):
    body = dim.add(dim.world(0), dim.ball(0.5), 3)
    body.add_explosion_force(10, dim.vec(0, 0), 0, 4, ForceMode.IMPULSE)
    assert body.velocity == approx(dim.vec(6, 8), abs=1e-6)


@pytest.mark.parametrize("seed", [0, 1, 2, None])
def test_an_explosion_lifts_along_the_worlds_up(dim, seed):
    stage = Turned(dim, dim.rotation(180) if seed is None else some_turn(dim, seed))
    body = stage.add(dim.ball(0.5), 3, 0)
    body.add_explosion_force(10, dim.vec(0, 0), 0, 4, ForceMode.IMPULSE)
    assert tuple(stage.back(body.velocity)) == approx(dim.vec(6, 8), abs=1e-5)


def test_a_body_circles_a_point_without_turning(dim):
    world = dim.world(0)
    radius, rate = 2, math.pi / 2
    body = dim.add(world, dim.cube(), radius, vy=radius * rate, mass=3)
    for _ in range(240):
        body.add_force(body.position * (-3 * rate**2))
        world.step()
        assert body.position.magnitude == approx(radius, rel=0.02)
    assert body.position == approx(dim.vec(radius, 0), abs=0.05)
    assert dim.angle(body.rotation) == 0


def test_a_spring_made_of_forces_keeps_its_amplitude(dim):
    world, heights, angles = dim.world(), [], []
    body = dim.add(world, dim.cube(), 0, 1, mass=6, rotation=dim.rotation(30))
    for _ in range(1200):
        body.add_force(dim.vec(0, 6 * G - 200 * body.position.y))
        body.add_torque(dim.about_z(-30 * math.radians(dim.angle(body.rotation))))
        world.step()
        heights.append(body.position.y)
        angles.append(dim.angle(body.rotation))
    assert (max(heights[-100:]), max(angles[-100:])) == approx((1, 30), rel=0.01)


def test_a_spring_made_of_forces_gains_no_energy_through_a_contact(dim):
    world, places = dim.world(allow_sleep=False), []
    dim.floor(world, material=ICE)
    body = dim.add(world, dim.cube(), 1, 0.5, mass=2, material=ICE)
    for _ in range(1200):
        body.add_force(dim.vec(-150 * body.position.x, 0))
        world.step()
        places.append(body.position.x)
    assert max(places[-100:]) == approx(1, rel=0.02)


def test_a_varying_force_leaves_the_fall_alone(dim):
    world = dim.world()
    body = dim.add(world, None)
    for step in range(120):
        body.add_force(dim.vec(math.sin(step), 0))
        world.step()
    assert body.position.y == approx(-2 * G, rel=1e-5)


def test_a_body_hovers_on_a_force_equal_to_its_weight(dim):
    world = dim.world()
    body = dim.add(world, dim.cube(), mass=3)
    for _ in range(300):
        body.add_force(dim.vec(0, 3 * G))
        world.step()
    assert body.position.y == approx(0, abs=1e-3)


@pytest.mark.parametrize(
    ("settings", "share"),
    [
        ({}, 1),
        ({"mass": 1000}, 1),
        ({"gravity_scale": -0.5}, -0.5),
        ({"use_gravity": False}, 0),
        ({"is_kinematic": True}, 0),
        ({"mass": math.inf}, 0),
        ({"constraints": Constraints.FREEZE_POSITION_Y}, 0),
    ],
)
def test_free_fall(dim, settings, share):
    world = dim.world()
    body = dim.add(world, dim.ball(0.5), **settings)
    run(world, 120)
    assert body.velocity.y == approx(-2 * G * share, rel=1e-4)
    assert body.position.y == approx(-2 * G * share, rel=1e-4)


def test_a_particle_flies_a_parabola_through_everything(dim):
    world = dim.world()
    dim.floor(world)
    particle = dim.add(world, None, 0, 1, vx=3, mass=2)
    run(world, 60)
    assert particle.position == approx(dim.vec(3, 1 - G / 2), abs=0.025)
    assert particle.colliders == ()


@pytest.mark.parametrize("drag", [0.1, 2, 30, 100])
def test_drag_takes_its_share_once_a_step(dim, drag):
    world = dim.world(0, allow_sleep=False)
    spin = dim.about_z(4)
    body = dim.add(world, dim.cube(), vx=10, angular_velocity=spin, drag=drag, angular_drag=drag)
    run(world, 10)
    kept = max(0, 1 - drag * DT) ** 10
    assert body.velocity.x == approx(10 * kept, rel=1e-4, abs=1e-6)
    assert dim.z_of(body.angular_velocity) == approx(4 * kept, rel=1e-4, abs=1e-6)


@pytest.mark.parametrize("drag", [1, 5, 40])
def test_a_dragged_fall_settles_as_in_unity(dim, drag):
    world = dim.world()
    body = dim.add(world, dim.cube(), drag=drag)
    run(world, 900)
    before = body.position.y
    world.step()
    assert body.velocity.y == approx(-G * (1 / drag - DT), rel=1e-3)
    assert (body.position.y - before) / DT == approx(body.velocity.y, rel=0.02)


@pytest.mark.parametrize(("mass", "area"), [(80, 0.7), (0.001, 0.05)])
def test_terminal_speed_in_air(dim, mass, area):
    world = dim.world()
    body = dim.add(world, dim.ball(0.3), mass=mass, drag_coefficient=1.1, drag_area=area)
    terminal = math.sqrt(2 * mass * G / (1.225 * 1.1 * area))
    run(world, 120)
    assert -body.velocity.y == approx(terminal * math.tanh(2 * G / terminal), rel=0.005)
    run(world, 1500)
    before = body.position.y
    world.step()
    assert -body.velocity.y == approx(terminal, rel=1e-3)
    assert (before - body.position.y) / DT == approx(terminal, rel=0.02)


def test_drag_area_comes_from_the_outline(dim):
    world = dim.world(air_density=2)
    slab = dim.add(world, dim.box(2, 0.1, 1), drag_coefficient=1)
    run(world, 300)
    assert -slab.velocity.y == approx(math.sqrt(2 * G / (2 * 1 * 2)), rel=1e-3)


def test_wind_carries_only_what_feels_the_air(dim):
    world = dim.world(0, wind=dim.vec(10, 0))
    leaf = dim.add(world, dim.ball(0.1), mass=0.1, drag_coefficient=1, drag_area=0.1)
    stone = dim.add(world, dim.ball(0.1), 0, 5)
    run(world, 120)
    k = 1.225 * 0.1 / (2 * 0.1)
    assert leaf.velocity.x == approx(10 - 10 / (1 + k * 10 * 2), rel=1e-3)
    assert stone.velocity.x == 0


@pytest.mark.parametrize("drag", [1, 20, 100])
def test_drag_does_not_change_weight_on_the_ground(dim, drag):
    world = dim.world(allow_sleep=False)
    dim.floor(world)
    body = dim.add(world, dim.cube(), 0, 0.5, drag=drag)
    run(world, 120)
    assert body.position == approx(dim.vec(0, 0.5), abs=0.005)
    assert body.velocity.magnitude < 1e-3


def test_spin_is_capped(dim):
    world = dim.world(0)
    body = dim.add(world, dim.ball(0.5), angular_velocity=dim.about_z(50))
    body.max_angular_velocity = 7
    world.step()
    assert dim.z_of(body.angular_velocity) == approx(7)
    assert dim.angle(body.rotation) == approx(math.degrees(7 * DT), rel=1e-3)


@pytest.mark.parametrize("axis", [0, 1])
def test_a_frozen_axis_ignores_forces_and_blows(dim, axis):
    world = dim.world(0)
    frozen = (Constraints.FREEZE_POSITION_X, Constraints.FREEZE_POSITION_Y)[axis]
    body = dim.add(world, dim.ball(0.5), constraints=frozen)
    dim.add(world, dim.ball(0.5), -2, -2, vx=20, vy=20, mass=10)
    body.add_force(dim.vec(1, 1), ForceMode.IMPULSE)
    for _ in range(30):
        body.add_force(dim.vec(5, 5))
        world.step()
    assert body.position[axis] == 0
    assert body.position[1 - axis] > 2


def test_a_body_with_frozen_rotation_balances_on_its_corner(dim):
    world = dim.world()
    dim.floor(world)
    tilted = {"rotation": dim.rotation(20), "constraints": Constraints.FREEZE_ROTATION}
    body = dim.add(world, dim.cube(), 0, 2, **tilted)
    body.add_torque(dim.about_z(5), ForceMode.VELOCITY_CHANGE)
    run(world, 120)
    assert dim.angle(body.rotation) == approx(20)
    assert body.position.y == approx(np.sin(np.radians(65)) / math.sqrt(2), abs=0.005)


@pytest.mark.parametrize("stiffness", [100, 570])
def test_a_scripted_spring_that_starts_stretched_swings_no_wider(dim, stiffness):
    world, places = dim.world(0, allow_sleep=False), []
    ball = dim.add(world, dim.ball(0.1), 0.05)
    for _ in range(6000):
        ball.add_force(ball.position * -stiffness)
        world.step()
        places.append(abs(ball.position.x))
    assert max(places) == approx(max(places[:300]), rel=1e-3)
    assert max(places) == approx(0.05, rel=stiffness * DT**2 / 3)  # Of the second order in ω dt.


def test_a_scripted_spring_on_a_joint_keeps_its_energy(dim):
    world, angles = dim.world(0, allow_sleep=False), []
    door = dim.add(world, dim.box(1, 0.1), 0.5, 0, 0, 1, mass=3, angular_velocity=dim.about_z(2))
    anchor = dim.vec(0, 0)
    hinge = world.add_joint(
        HingeJoint(door, None, anchor, (0, 0, 1))
        if dim.n == 3
        else HingeJoint2D(door, None, anchor)
    )
    for _ in range(1200):
        angles.append(math.radians(hinge.angle))
        hinge.add_torque(-30 * angles[-1])
        world.step()
    assert max(angles[-120:]) == approx(2 * math.sqrt(1.0025 / 30), rel=0.01)


@pytest.mark.parametrize("preload", [0.6, 0.9, 1.4])
def test_a_scripted_spring_that_holds_a_weight_swings_as_wide_as_it_starts(dim, preload):
    world, heights = dim.world(allow_sleep=False), []
    body = dim.add(world, dim.cube())
    for _ in range(600):
        body.add_force(dim.vec(0, preload * G - 40 * body.position.y))
        world.step()
        heights.append(body.position.y)
    assert np.ptp(heights) == approx(2 * abs(preload - 1) * G / 40, rel=0.005)


@pytest.mark.parametrize("held", [0, 1])
def test_a_ripple_in_a_thrust_moves_neither_what_falls_nor_what_hovers(dim, held):
    world = dim.world(allow_sleep=False)
    body = dim.add(world, dim.cube())
    for step in range(120):
        body.add_force(dim.vec(0, held * G + 1e-3 * math.sin(step)))
        world.step()
    assert body.position.y == approx((held - 1) * G * 2, abs=5e-4)


def test_a_scripted_spring_on_a_rolling_wheel_does_not_die_down(dim):
    world, places = dim.world(allow_sleep=False), []
    dim.floor(world)
    wheel = dim.add(world, dim.ball(0.2), 0.02, 0.2, mass=2)
    for _ in range(2400):
        wheel.add_force(dim.vec(-200 * wheel.position.x, 0))
        world.step()
        places.append(wheel.position.x)
    assert max(places[-100:]) == approx(0.02, rel=0.02)


def test_a_crate_that_hangs_by_a_corner_on_a_scripted_spring_keeps_its_energy():
    world = World.textbook()
    crate, energies = world.add_rigidbody(Box((0.6, 0.4, 0.3)), mass=5), []
    for _ in range(5000):
        corner = crate.transform_point((0.3, 0.2, 0.15))
        stored = 25 * corner.magnitude**2 + 5 * G * crate.position.y + (5 * G) ** 2 / 100
        energies.append(crate.kinetic_energy + stored)
        crate.add_force_at_position(corner * -50, corner)
        world.step()
    assert np.mean(energies[-1000:]) == approx(np.mean(energies[:1000]), rel=0.05)
