"""Friction and bounce."""

import math

import pytest
from dimensions import DIMENSIONS, DT, ICE, RUBBER, G, material, run
from pytest import approx

import tumble
from tumble import Combine, PhysicsMaterial

THREE = DIMENSIONS["3D"]


def on_slope(dim, degrees, shape, height, surface, ground="box"):
    """Gravity is tilted instead of the floor, so downhill is +x."""
    world = dim.world()
    world.gravity = dim.vec(G * sin(degrees), -G * cos(degrees))
    dim.floor(world, ground, material=surface)
    return world, dim.add(world, shape, 0, height / 2, material=surface)


def sin(degrees):
    return math.sin(math.radians(degrees))


def cos(degrees):
    return math.cos(math.radians(degrees))


def acceleration(world, body):
    run(world, 30)
    before = body.velocity.x
    run(world, 60)
    return body.velocity.x - before


@pytest.mark.parametrize(("static", "dynamic"), [(0.2, 0.1), (0.6, 0.4), (1.0, 0.3), (0.5, 0.5)])
def test_a_slab_holds_up_to_the_angle_of_friction(dim, ground, static, dynamic):
    surface, limit = PhysicsMaterial(static, dynamic), math.degrees(math.atan(static))
    world, slab = on_slope(dim, limit - 0.5, dim.box(1, 0.2), 0.2, surface, ground)
    world.allow_sleep = False
    run(world, 300)
    assert abs(slab.position.x) < 0.002

    steep = limit + 0.5
    world, slab = on_slope(dim, steep, dim.box(1, 0.2), 0.2, surface, ground)
    assert acceleration(world, slab) == approx(G * (sin(steep) - dynamic * cos(steep)), rel=0.02)


def test_a_slab_on_a_turned_ramp(dim):
    world, surface, turn = dim.world(), PhysicsMaterial(0.5, 0.3), dim.rotation(-35)
    dim.fix(world, dim.box(100, 1), rotation=turn, material=surface)
    x, y = 0.6 * sin(35), 0.6 * cos(35)
    slab = dim.add(world, dim.box(1, 0.2), x, y, rotation=turn, material=surface)
    assert acceleration(world, slab) / cos(35) == approx(G * (sin(35) - 0.3 * cos(35)), rel=0.01)


@pytest.mark.parametrize("heading", [0, 20, 45, 70])
def test_sliding_is_the_same_in_every_direction(heading):
    world = THREE.world()
    THREE.floor(world, material=material(0.5))
    way = tumble.Vector3(cos(heading), 0, sin(heading))
    slab = THREE.add(world, THREE.box(1, 0.2), 0, 0.1, material=material(0.5))
    slab.velocity = way * 5
    run(world, 120)
    assert slab.position.dot(way) == approx(25 / G, abs=0.08)
    assert abs(slab.position.cross(way).y) < 0.01
    assert 2 * math.degrees(math.acos(min(abs(slab.rotation.w), 1))) < 1


@pytest.mark.parametrize("speed", [5, -5])
def test_a_slab_stops_after_v_squared_over_2_mu_g(dim, ground, speed):
    world = dim.world()
    dim.floor(world, ground, 20, material=material(0.5))
    slab = dim.add(world, dim.box(1, 0.2), 0, 0.1, vx=speed, material=material(0.5))
    run(world, 120)
    assert slab.position == approx(dim.vec(speed * 5 / G, 0.1), abs=0.03)
    assert abs(dim.angle(slab.rotation)) < 1


def test_a_ball_rolls_down_a_slope(dim, ground):
    world, ball = on_slope(dim, 20, dim.ball(0.5), 1, material(), ground)
    assert acceleration(world, ball) == approx(G * sin(20) / (1 + dim.ball_inertia), rel=0.01)
    assert dim.z_of(ball.angular_velocity) == approx(-ball.velocity.x / 0.5, rel=0.01)


@pytest.mark.parametrize("floor", THREE.ground_kinds)
def test_a_cylinder_rolls_down_a_slope(floor):
    world, wheel = on_slope(THREE, 20, tumble.Cylinder(0.5, 1), 1, material(), floor)
    wheel.rotation = tumble.Quaternion.euler(90, 0, 0)
    assert acceleration(world, wheel) == approx(G * sin(20) / 1.5, rel=0.01)
    assert (wheel.position.y, wheel.position.z) == approx((0.5, 0), abs=0.005)


def test_a_skidding_ball_ends_up_rolling(dim):
    world = dim.world()
    dim.floor(world)
    ball = dim.add(world, dim.ball(0.1), 0, 0.1, vx=7)
    run(world, 120)
    assert ball.velocity.x == approx(7 / (1 + dim.ball_inertia), rel=0.01)


def test_rolling_friction_slows_a_ball(dim):
    world, ball = on_slope(dim, 0, dim.ball(0.5), 1, material(rolling_friction=0.1))
    ball.velocity, ball.angular_velocity = dim.vec(3, 0), dim.about_z(-6)
    assert acceleration(world, ball) == approx(-0.1 * G / (1 + dim.ball_inertia), rel=0.02)
    run(world, 300)
    assert ball.is_sleeping


def test_friction_stops_a_spinning_slab():
    world, slab = on_slope(THREE, 0, THREE.box(1, 0.2), 0.2, material())
    slab.angular_velocity = (0, 5, 0)
    run(world, 60)
    assert slab.angular_velocity.magnitude < 0.01


def test_a_conveyor_brings_a_crate_up_to_speed(dim):
    world = dim.world()
    belt = dim.floor(world)
    crate = dim.add(world, dim.cube(), 0, 0.5)
    run(world, 60)
    belt.surface_velocity = dim.vec(2, 0)
    run(world, 10)
    assert crate.velocity.x == approx(0.6 * G * 10 * DT, rel=0.03)
    run(world, 60)
    assert crate.velocity.x == approx(2, rel=1e-3)


@pytest.mark.parametrize("swap", [False, True])
@pytest.mark.parametrize(
    ("mode", "other_mode", "priority", "combined"),
    [
        (Combine.AVERAGE, Combine.AVERAGE, 0, 0.5),
        (Combine.GEOMETRIC_MEAN, Combine.AVERAGE, 0, 0.4),
        (Combine.MINIMUM, Combine.GEOMETRIC_MEAN, 0, 0.2),
        (Combine.MULTIPLY, Combine.MINIMUM, 0, 0.16),
        (Combine.MAXIMUM, Combine.MULTIPLY, 0, 0.8),
        (Combine.AVERAGE, Combine.MAXIMUM, 1, 0.5),
    ],
)
def test_combine_modes(dim, mode, other_mode, priority, combined, swap):
    first = PhysicsMaterial(0.2, 0.2, 0.2, 0, mode, mode, priority, priority)
    second = PhysicsMaterial(0.8, 0.8, 0.8, 0, other_mode, other_mode)
    below, above = (second, first) if swap else (first, second)
    world = dim.world()
    dim.floor(world, material=below)
    slab = dim.add(world, dim.box(1, 0.2), 0, 0.1, vx=15, material=above)
    ball = dim.add(world, dim.ball(0.5), -5, 1, vy=-10, material=above, use_gravity=False)
    assert acceleration(world, slab) == approx(-combined * G, rel=0.01)
    assert ball.velocity.y == approx(10 * combined, rel=0.01)


def peaks(world, body, steps):
    found = []
    for _ in range(steps):
        was_rising = body.velocity.y > 0
        world.step()
        if was_rising and body.velocity.y <= 0:
            found.append(body.position.y)
    return found


@pytest.mark.parametrize("substeps", [1, 4])
@pytest.mark.parametrize("radius", [0.5, 0.02])
def test_a_perfect_bounce_keeps_its_height(dim, ground, radius, substeps):
    world = dim.world(substeps=substeps)
    dim.floor(world, ground, material=material(0.6, 1))
    ball = dim.add(world, dim.ball(radius), 0, 5 + radius, material=material(0.6, 1))
    heights = [peak - radius for peak in peaks(world, ball, 1300)]
    assert len(heights) == 10
    assert min(heights) > 4.75 and max(heights) < 5.1


def test_each_bounce_is_e_squared_as_high(dim):
    world = dim.world()
    dim.floor(world, material=material(0.6, 0.7))
    ball = dim.add(world, dim.ball(0.5), 0, 5.5, material=material(0.6, 0.7))
    heights = [peak - 0.5 for peak in peaks(world, ball, 600)]
    assert heights[:3] == approx([5 * 0.49, 5 * 0.49**2, 5 * 0.49**3], rel=0.02)
    assert ball.is_sleeping


@pytest.mark.parametrize(("speed", "after"), [(0.9, 0), (1.1, 1.1)])
def test_slow_impacts_do_not_bounce(dim, speed, after):
    world = dim.world(0)
    dim.floor(world, material=RUBBER)
    ball = dim.add(world, dim.ball(0.5), 0, 0.6, vy=-speed, material=RUBBER)
    run(world, 20)
    assert ball.velocity.y == approx(after, abs=0.01)


@pytest.mark.parametrize("bounciness", [0, 0.5, 1])
def test_a_head_on_collision(dim, kind, other_kind, bounciness):
    world, surface = dim.world(0), material(0, bounciness)
    light = dim.add(world, dim.convex(kind), 0, -1.5, vy=4, mass=1, material=surface)
    heavy = dim.add(world, dim.convex(other_kind), 0, 0, vy=-1, mass=3, material=surface)
    run(world, 15)
    shared = (4 - 3) / 4
    assert light.momentum + heavy.momentum == approx(dim.vec(0, 1), abs=1e-4)
    assert light.velocity.y == approx(shared - bounciness * 5 * 3 / 4, abs=0.02)
    assert heavy.velocity.y == approx(shared + bounciness * 5 / 4, abs=0.02)


@pytest.mark.parametrize("surface", [material(), ICE, RUBBER, material(0.6, 1)], ids=range(4))
def test_a_glancing_collision_keeps_momentum_and_makes_no_energy(dim, kind, other_kind, surface):
    world = dim.world(0)
    a = dim.add(world, dim.convex(kind), -2, 0.3, vx=6, mass=2, material=surface)
    b = dim.add(world, dim.convex(other_kind), rotation=dim.rotation(25), material=surface)
    run(world, 40)
    about_origin = sum(
        dim.z_of(c.angular_momentum) + c.position.x * c.momentum.y - c.position.y * c.momentum.x
        for c in (a, b)
    )
    assert b.velocity.x > 1
    assert a.momentum + b.momentum == approx(dim.vec(12, 0), abs=1e-3)
    assert about_origin == approx(-0.3 * 12, rel=0.03)
    assert a.kinetic_energy + b.kinetic_energy < 36 * 1.01
    if surface is RUBBER:
        assert a.kinetic_energy + b.kinetic_energy == approx(36, rel=0.02)


def test_newtons_cradle(dim):
    world = dim.world(0)
    balls = [dim.add(world, dim.ball(0.5), x, material=RUBBER) for x in (-2, 0, 1, 2, 3)]
    balls[0].velocity = dim.vec(3, 0)
    run(world, 40)
    assert [ball.velocity.x for ball in balls] == approx([0, 0, 0, 0, 3], abs=0.02)
