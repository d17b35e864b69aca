"""Fast bodies."""

import math
import random

import numpy as np
import pytest
from dimensions import DT, ICE, RUBBER, material, run
from pytest import approx

import tumble
from tumble import CollisionDetection as Detection

SWEPT = [mode for mode in Detection if mode is not Detection.DISCRETE]


def wall(dim, world, sort, **settings):
    """With its near face at x = 0."""
    if sort == "mesh":
        return dim.fix(world, dim.profile([(0, -10), (0, 10)]), **settings)
    if sort == "back of mesh":
        return dim.fix(world, dim.profile([(0, 10), (0, -10)]), **settings)
    if sort == "kinematic":
        return dim.add(world, dim.box(0.02, 20, 20), 0.01, is_kinematic=True, **settings)
    return dim.fix(world, dim.box(0.02, 20, 20), 0.01, **settings)


WALLS = ["mesh", "back of mesh", "box", "kinematic"]


@pytest.mark.parametrize("mode", SWEPT)
@pytest.mark.parametrize("sort", WALLS)
@pytest.mark.parametrize("start", [-5, -6, -7])
def test_a_fast_bounce_loses_no_time(dim, mode, sort, start):
    world = dim.world(0)
    wall(dim, world, sort, material=RUBBER)
    ball = dim.add(world, dim.ball(0.1), start, vx=200, material=RUBBER, collision_detection=mode)
    for _ in range(10):
        world.step()
        assert ball.position.x < -0.05
    assert ball.velocity.x == approx(-200, abs=2)
    assert ball.position.x == approx(-0.2 - start - 200 * 10 * DT, abs=0.01)


def test_a_discrete_body_passes_through(dim):
    world = dim.world(0)
    wall(dim, world, "box")
    ball = dim.add(world, dim.ball(0.1), -5, vx=200, collision_detection=Detection.DISCRETE)
    run(world, 5)
    assert ball.velocity.x == 200


@pytest.mark.parametrize("sort", WALLS)
@pytest.mark.parametrize("mode", SWEPT)
def test_no_spinning_bullet_gets_through(dim, kind, sort, mode):
    world, rng = dim.world(), random.Random(1)
    wall(dim, world, sort)
    world.ignore_layer_collision(1, 1)
    bullets = []
    for _ in range(40):
        shape = dim.convex(kind, rng.choice([0.01, 0.1, 0.5]))
        spin = [rng.uniform(-50, 50) for _ in range(3)]
        bullet = dim.add(world, shape, rng.uniform(-3, -1), rng.uniform(-2, 2), layer=1)
        bullet.velocity = dim.vec(10 ** rng.uniform(1, 3), rng.uniform(-3, 3))
        bullet.angular_velocity = spin if dim.n == 3 else spin[0]
        bullet.collision_detection = mode
        bullets.append(bullet)
    for _ in range(20):
        world.step()
        assert all(b.position.x < 0 for b in bullets if max(map(abs, b.position)) < 9)


@pytest.mark.parametrize("mode", [Detection.CONTINUOUS_DYNAMIC, Detection.CONTINUOUS_SPECULATIVE])
def test_two_bullets_swap_velocities(dim, mode):
    world = dim.world(0)
    settings = {"material": RUBBER, "collision_detection": mode}
    a, b = (dim.add(world, dim.ball(0.1), 5 * s, vx=-200 * s, **settings) for s in (-1, 1))
    run(world, 10)
    assert (a.velocity.x, b.velocity.x) == approx((-200, 200), abs=2)
    assert b.position.x == approx(200 * 10 * DT - 4.8, abs=0.01)


@pytest.mark.parametrize(("delay", "meet"), [(0, True), (1, False)])
def test_crossing_bullets_meet_only_if_they_are_there_at_once(dim, delay, meet):
    world = dim.world(0)
    settings = {"material": RUBBER, "collision_detection": Detection.CONTINUOUS_DYNAMIC}
    a = dim.add(world, dim.ball(0.1), -5, 0, vx=200, **settings)
    dim.add(world, dim.ball(0.1), 0, -5 - delay, vy=200, **settings)
    run(world, 4)
    assert a.velocity == approx(dim.vec(0, 200) if meet else dim.vec(200, 0), abs=2)


@pytest.mark.parametrize("mode", [Detection.CONTINUOUS_DYNAMIC, Detection.CONTINUOUS_SPECULATIVE])
@pytest.mark.parametrize("is_asleep", [False, True])
def test_a_bullet_shares_its_momentum_with_a_thin_plate(dim, mode, is_asleep):
    world = dim.world(0)
    plate = dim.add(world, dim.box(0.02, 1, 1), mass=0.99)
    if is_asleep:
        plate.sleep()
    bullet = dim.add(world, dim.ball(0.01), -7, vx=300, mass=0.01, collision_detection=mode)
    run(world, 5)
    assert (bullet.velocity.x, plate.velocity.x) == approx((3, 3), abs=0.05)


@pytest.mark.parametrize("mode", SWEPT)
@pytest.mark.parametrize("speed", [3, 300])
def test_a_fast_impact_has_the_friction_of_a_slow_one(dim, mode, speed):
    world, surface = dim.world(0), material(0.1, 0.5)
    dim.floor(world, material=surface)
    ball = dim.add(world, dim.ball(0.1), 0, 1, speed, -speed, material=surface)
    ball.collision_detection = mode
    run(world, 30)
    assert ball.velocity / speed == approx(dim.vec(1 - 0.1 * 1.5, 0.5), abs=0.01)


@pytest.mark.parametrize("mode", SWEPT)
def test_a_bullet_is_not_stopped_by_what_it_passes(dim, mode):
    world = dim.world(0)
    dim.fix(world, dim.cube())
    ball = dim.add(world, dim.ball(0.1), -5, 0.63, vx=200, collision_detection=mode)
    run(world, 4)
    assert ball.velocity == approx(dim.vec(200, 0))


def test_many_bounces_within_one_step(dim):
    world = dim.world(0)
    for x in (-0.65, 0.65):
        dim.fix(world, dim.box(0.1, 4, 4), x, material=RUBBER)
    ball = dim.add(world, dim.ball(0.1), vx=4.25 / DT, material=RUBBER)
    for x in (0.25, 0.5, 0.25, 0, -0.25):
        world.step()
        assert ball.position.x == approx(x, abs=0.01)


@pytest.mark.parametrize("mode", SWEPT)
@pytest.mark.parametrize("surface", [ICE, RUBBER, material()], ids=["ice", "rubber", "wood"])
@pytest.mark.parametrize("degrees", [2, 10, 40])
def test_a_ball_never_escapes_through_a_wedge(dim, mode, surface, degrees):
    world, slope = dim.world(0), math.tan(math.radians(degrees / 2))
    dim.fix(world, dim.profile([(-40, -40 * slope), (0, 0), (-40, 40 * slope)]), material=surface)
    ball = dim.add(world, dim.ball(0.1), -20, 0.05, vx=500, material=surface)
    ball.collision_detection, energy = mode, ball.kinetic_energy
    for _ in range(60):
        world.step()
        x, y, *_ = ball.position
        assert x < -39 or abs(y) < -x * slope
        assert ball.kinetic_energy < 1.01 * energy


@pytest.mark.parametrize("mode", SWEPT)
@pytest.mark.parametrize("is_kinematic", [True, False])
def test_a_fast_spinning_bat_hits_a_ball(dim, mode, is_kinematic):
    world = dim.world(0)
    bat = dim.add(
        world, dim.box(2, 0.05, 0.05), mass=1e4, material=RUBBER, is_kinematic=is_kinematic
    )
    bat.angular_velocity = dim.about_z(60)  # 57° a step.
    ball = dim.add(world, dim.ball(0.04), 0, 0.8, mass=0.1, material=RUBBER)
    bat.collision_detection = ball.collision_detection = mode
    run(world, 3)
    assert ball.velocity.magnitude == approx(2 * 60 * 0.8, rel=0.05)


def test_a_fast_kinematic_wall_sweeps_up_everything(dim):
    world = dim.world(0)
    sheet = dim.add(world, dim.box(0.02, 20, 20), is_kinematic=True)
    balls = [dim.add(world, dim.ball(0.05), 1 + 0.1 * i, 0.2 * i - 4) for i in range(40)]
    sheet.move_position(dim.vec(6, 0))
    world.step()
    assert min(ball.position.x for ball in balls) > 6


@pytest.mark.parametrize("bounciness", [0, 0.5])
@pytest.mark.parametrize("tilt", [0, 3, 12])
def test_a_kinematic_press_does_not_blow_up_the_heap_that_it_crushes(dim, bounciness, tilt):
    world, surface = dim.world(), material(0.6, bounciness)
    dim.floor(world, material=surface)
    cells = np.array(list(np.ndindex(*{2: (100, 3), 3: (10, 3, 10)}[dim.n])))
    places = (cells - (cells.max(axis=0) / 2) * dim.vec(1, 0, 1)) * dim.vec(0.505, 0.5, 0.505)
    heap = world.add_rigidbodies(dim.cube(0.5), places + dim.vec(0, 0.25), material=surface)
    dim.add(
        world,
        dim.box(3, 1),
        0,
        2.4,
        vy=-2,
        rotation=dim.rotation(tilt),
        is_kinematic=True,
        material=surface,
    )
    for _ in range(60):
        world.step()
        speeds = np.linalg.norm(heap.velocities, axis=1)
        assert speeds.max() < 10 * (1 + 4 * 2) and heap.positions[:, 1].min() > 0
    assert np.sqrt(np.mean(speeds**2)) < 1 + 4 * 2


def test_a_slow_kinematic_bat_adds_twice_its_speed_to_a_fast_ball(dim):
    world = dim.world(0)
    dim.add(world, dim.box(0.2, 2, 2), vx=2, is_kinematic=True, material=RUBBER)
    ball = dim.add(world, dim.ball(0.5), 2, vx=-20, material=RUBBER)
    run(world, 10)
    assert ball.velocity.x == approx(24, rel=1e-3)


@pytest.mark.parametrize("start", np.linspace(2, 4, 20))
def test_a_thrown_knife_rebounds_in_its_own_plane(start):
    world, steel = tumble.World(gravity=(0, 0, 0)), material(0.4, 0.5)
    world.add_collider(tumble.Box((1, 18, 18)), position=(0.5, 0, 0), material=steel)
    knife = world.add_rigidbody(
        tumble.Box((0.3, 0.03, 0.01)),
        position=(-start, 0, 0),
        velocity=(25, 0, 0),
        angular_velocity=(0, 0, 40),
        material=steel,
    )
    world.advance(0.5)
    assert knife.velocity.x < 0 and abs(knife.velocity.z) < 0.1
