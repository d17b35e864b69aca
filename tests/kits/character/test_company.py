"""A character among things that move."""

import math

import pytest
from dimensions import DIMENSIONS, DT, ICE, G, material, run
from walking import SKIN, feet, on_floor, walk, walker

import tumble

approx = pytest.approx
THREE = DIMENSIONS["3D"]


def on_platform(dim, x=0, **settings):
    world = dim.world()
    platform = dim.add(world, dim.box(10, 1), 0, -0.5, is_kinematic=True, **settings)
    hero = walker(dim, world, x)
    walk(world, hero, (0,), 1)
    return world, platform, hero


@pytest.mark.parametrize("velocity", [(2, 0), (0, 3), (0, -8), (-30, 30)])
@pytest.mark.parametrize("by_target", [False, True])
def test_it_rides_a_platform(dim, velocity, by_target):
    world, platform, hero = on_platform(dim)
    offset, velocity = hero.position - platform.position, dim.vec(*velocity)
    for _ in range(90):
        if by_target:
            platform.move_position(platform.position + [v * DT for v in velocity])
        else:
            platform.velocity = velocity
        world.step()
        assert hero.is_grounded and math.dist(hero.position - platform.position, offset) < 1e-3
    assert tuple(hero.velocity) == approx(velocity, abs=0.01)
    assert hero.ground.rigidbody is platform


def test_it_turns_with_a_turntable_and_does_not_spiral():
    world, platform, hero = on_platform(THREE, x=3)
    platform.angular_velocity = (0, math.pi, 0)
    run(world, 630)  # Five turns and a quarter.
    assert (hero.position.x, hero.position.z) == approx((0, -3), abs=0.01)
    assert hero.body.rotation.angle(platform.rotation) < 0.1


def test_it_stays_upright_on_a_tilting_platform(dim):
    world, platform, hero = on_platform(dim, x=2)
    platform.angular_velocity = dim.about_z(math.radians(15))
    assert all(walk(world, hero, (0,), 120)[1]) and hero.slope_angle == approx(30, abs=0.3)
    assert hero.collider.bounds.size.y == approx(1.8)


def test_it_jumps_with_the_platforms_speed(dim):
    world, platform, hero = on_platform(dim)
    platform.velocity = dim.vec(4, 0)
    run(world, 5)
    hero.jump(5)
    run(world, 90)
    assert hero.is_grounded and hero.position.x == approx(platform.position.x, abs=0.08)


def test_a_wall_holds_it_back_on_a_platform(dim):
    world, platform, hero = on_platform(dim)
    dim.fix(world, dim.box(1, 2), 2.5, 1.1)
    platform.velocity = dim.vec(2, 0)
    run(world, 120)
    assert hero.position.x == approx(1.6 - SKIN, abs=1e-3) and hero.is_grounded


def test_a_belt_carries_it(dim):
    world = dim.world()
    dim.floor(world, surface_velocity=dim.vec(2, 0))
    hero = walker(dim, world)
    walk(world, hero, (1,), 60)
    assert hero.position.x == approx(3, abs=0.05)


@pytest.mark.parametrize("one_way", [False, True])
@pytest.mark.parametrize("start", [2, 2.03, 2.06, 2.09, 2.12])
def test_a_rising_platform_catches_it(dim, one_way, start):
    world = dim.world()
    lift = dim.add(world, dim.box(4, 0.2), 0, -0.1, vy=4, is_kinematic=True)
    lift.colliders[0].one_way = one_way
    hero = walker(dim, world, feet=start)
    walk(world, hero, (0,), 60)
    assert hero.is_grounded and feet(hero) == approx(4, abs=0.001)


def test_a_moving_wall_shoves_it(dim):
    world, hero = on_floor(dim)
    dim.add(world, dim.box(1, 3), -2, 1.5, vx=3, is_kinematic=True)
    run(world, 120)
    assert hero.position.x == approx(4.9 + SKIN, abs=1e-3) and feet(hero) == approx(0, abs=1e-3)


def test_a_crusher_does_not_force_it_through_the_floor(dim):
    world, hero = on_floor(dim, "mesh")
    press = dim.add(world, dim.box(6, 1), 0, 2.5, vy=-1, is_kinematic=True)
    walk(world, hero, (0,), 115)
    press.velocity = dim.vec(0, 3)
    assert walk(world, hero, (0,), 120)[0][-1] > -0.001


@pytest.mark.parametrize(("mass", "moves"), [(1, True), (40, True), (60, False)])
def test_it_pushes_what_its_force_can_slide(dim, mass, moves):
    world, hero = on_floor(dim)  # 300 N slides 51 kg at a friction of 0.6.
    crate = dim.add(world, dim.box(2, 1), 2, 0.5, mass=mass)
    walk(world, hero, (1,), 240)
    assert crate.velocity.x == approx(1 if moves else 0, abs=0.05)
    assert (crate.position.x > 2.01) == moves
    assert crate.position.x - hero.position.x > 1.39 and feet(hero) == approx(0, abs=1e-3)


@pytest.mark.parametrize("way", [1, -1])
@pytest.mark.parametrize(("width", "height", "mass"), [(1, 1, 2), (1, 1, 20), (0.8, 2, 20)])
def test_a_flat_face_is_pushed_without_tipping_in_either_direction(dim, way, width, height, mass):
    world, hero = on_floor(dim)  # At 0.4 m, a friction of 0.6 tips nothing wider than 0.48 m.
    crate = dim.add(world, dim.box(width, height), 2 * way, height / 2, mass=mass)
    for _ in range(150):
        walk(world, hero, (2 * way,), 1)
        assert crate.position.y == approx(height / 2, abs=0.002)
    assert crate.velocity.x == approx(2 * way, abs=0.1)


def test_it_pushes_at_a_creep(dim):
    world, hero = on_floor(dim)
    crate = dim.add(world, dim.box(2, 1), 1.405, 0.5, mass=10)
    walk(world, hero, (0.08,), 300)
    assert crate.position.x == approx(1.805, abs=0.02)


def test_the_push_is_its_force(dim):
    world, hero = on_floor(dim, push_force=100)
    slippery = material(0, friction_combine=tumble.Combine.MINIMUM)
    crate = dim.add(world, dim.box(2, 1), 1.41, 0.5, mass=200, material=slippery)
    walk(world, hero, (3,), 120)
    assert crate.velocity.x == approx(100 / 200 * 2, rel=0.03)
    hero.push_force = 0
    assert walk(world, hero, (3,), 60) and crate.velocity.x == approx(1, rel=0.03)


def test_it_weighs_on_what_it_stands_on(dim):
    world = dim.world(gravity=-G)
    raft = dim.add(world, dim.box(6, 0.5), 0, -0.25, mass=100, use_gravity=False)
    hero = walker(dim, world, mass=50)
    walk(world, hero, (0,), 1)
    assert raft.velocity.y == approx(-G * DT / 2, rel=0.01)


@pytest.mark.parametrize("mass", [0.5, 50])
def test_it_stands_still_on_a_crate(dim, mass):
    world, hero = on_floor(dim, feet=1.2)
    crate = dim.add(world, dim.cube(), 0, 0.5, mass=mass)
    heights, grounded = walk(world, hero, (0,), 240)
    assert all(grounded[30:]) and heights[-1] == approx(1, abs=0.01)
    assert max(heights[90:]) - min(heights[90:]) < 0.001 and crate.velocity.magnitude < 0.01


def test_bodies_bounce_off_it_and_do_not_move_it(dim):
    world, hero = on_floor(dim)
    start = hero.position
    ball = dim.add(world, dim.ball(0.5), -2, 0.5, vx=6, material=ICE, mass=5)
    hat = dim.add(world, dim.ball(0.2), 0, 2.5)
    walk(world, hero, (0,), 120)
    assert ball.position.x < -0.85 and hat.position.y > 1.9
    assert math.dist(start, hero.position) < 0.01
    walk(world, hero, (3,), 120)
    assert hat.position.y < 0.3


def test_characters_block_each_other(dim):
    world, hero = on_floor(dim)
    other = walker(dim, world, 4)
    other.desired_velocity = dim.vec(-2, 0)
    walk(world, hero, (2,), 180)
    assert (hero.position.x, other.position.x) == approx((1.6, 2.4), abs=0.04)
    assert other.position.x - hero.position.x > 0.8
    assert other.collider in [hit.collider for hit in hero.hits]


@pytest.mark.parametrize("speed", [1, 30, 600])
@pytest.mark.parametrize("by_move", [False, True])
def test_it_fires_a_thin_trigger_once(dim, speed, by_move):
    world, hero = on_floor(dim)
    gate, heard = dim.fix(world, dim.box(0.01, 4, 4), 1.27, 1, is_trigger=True), []
    gate.on_trigger_enter(lambda other: heard.append(("enter", other)))
    gate.on_trigger_exit(lambda other: heard.append(("exit", other)))
    hero.desired_velocity = None if by_move else dim.vec(speed, 0)
    while hero.position.x < 3:
        if by_move:
            hero.move(dim.vec(speed * DT, 0))
        world.step()
    assert heard == [("enter", hero.collider), ("exit", hero.collider)]


def test_a_teleport_fires_nothing_on_the_way(dim):
    world, hero = on_floor(dim)
    dim.fix(world, dim.box(1, 4, 4), 3, 1, is_trigger=True)
    hero.position = dim.vec(6, 0.905)
    walk(world, hero, (0,), 1)
    assert not world.trigger_events() and hero.velocity.magnitude < 1e-3
