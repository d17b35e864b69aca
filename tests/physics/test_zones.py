"""One-way platforms, conveyors, force zones and water, in both dimensions."""

import itertools
import math

import numpy as np
import pytest
from dimensions import ICE, G, material, run
from turning import Turned, some_turn

from tumble import (
    AreaEffector,
    Box,
    BuoyancyEffector,
    Constraints,
    ForceMode,
    HingeJoint,
    HingeJoint2D,
    Phase,
    PointEffector,
    Quaternion,
    Rectangle,
)


def platform(dim, world, made_of):
    """With its top at y = 1."""
    if made_of == "mesh":
        return dim.fix(world, dim.flat_mesh(4, 1), 0, 1, one_way=True)
    return dim.fix(world, dim.box(4, 0.2), 0, 0.9, one_way=True)


@pytest.mark.parametrize("made_of", ["box", "mesh"])
@pytest.mark.parametrize("shape", ["box", "ball"])
@pytest.mark.parametrize("speed", [5.2, 9, 40, 200])
def test_a_body_rises_through_a_platform_and_lands_on_it(dim, made_of, shape, speed):
    world = dim.world()
    platform(dim, world, made_of)
    body = dim.add(world, dim.convex(shape, 0.5), 0.1, 0, 0, speed)
    while body.velocity.y > 0:
        world.step()
        assert body.velocity.y == pytest.approx(speed - G * world.time, abs=0.05)
        assert not world.collision_events()
    world.advance(speed / G + 1)
    assert body.position.y == pytest.approx(1.25, abs=0.01)


@pytest.mark.parametrize("made_of", ["box", "mesh"])
def test_a_jump_that_falls_short_is_not_lifted_on_top(dim, made_of):
    world = dim.world()
    platform(dim, world, made_of)
    body = dim.add(world, dim.cube(0.5), 0, 0, 0, math.sqrt(2 * G * 1.18))
    world.advance(2)
    assert body.position.y < -3


def landing_height(stage):
    """Of a ball that is thrown up at a platform whose top is at 1 m."""
    ball = stage.add(stage.dim.ball(0.25), 0.1, 0, vy=7)
    stage.world.advance(2)
    return stage.back(ball.position).y


@pytest.mark.parametrize("rounding", [-1e-15, 0, 1e-15])
@pytest.mark.parametrize("sign", [-1, 1])
def test_an_unrotated_platform_faces_the_worlds_up(dim, sign, rounding):
    """Up is ±Z, or ±X in 2D."""
    turn = Quaternion.euler(90 * sign, 0, 0) if dim.n == 3 else -90 * sign
    gravity = (0, rounding, -G * sign) if dim.n == 3 else (-G * sign, rounding)
    stage = Turned(dim, turn, gravity=gravity)
    slab = Box((4, 4, 0.2)) if dim.n == 3 else Rectangle((0.2, 4))
    stage.world.add_collider(slab, position=stage.vec(0, 0.9), one_way=True)
    assert landing_height(stage) == pytest.approx(1.25, abs=0.01)


@pytest.mark.parametrize("seed", [0, 2, 3])
def test_a_platform_that_is_turned_with_its_world_keeps_its_top(dim, seed):
    stage = Turned(dim, some_turn(dim, seed))
    stage.fix(dim.flat_mesh(4, 1), 0, 1, one_way=True)
    assert landing_height(stage) == pytest.approx(1.25, abs=0.01)


def test_a_platform_lets_a_body_in_from_the_side(dim):
    world = dim.world(0)
    platform(dim, world, "box")
    body = dim.add(world, dim.cube(0.5), -4, 1, 4)
    world.advance(2)
    assert body.position == pytest.approx(dim.vec(4, 1), abs=1e-3)


@pytest.mark.parametrize("made_of", ["box", "mesh"])
@pytest.mark.parametrize("size", [0.05, 0.5])
def test_dropping_through_passes_one_platform_and_lands_on_the_next(dim, made_of, size):
    world = dim.world()
    platform(dim, world, made_of)
    dim.fix(world, dim.box(4, 0.2), 0, -2.1, one_way=True)
    body = dim.add(world, dim.cube(size), 0, 1 + size / 2)
    world.advance(1)
    assert body.is_sleeping
    assert body.drop_through()
    world.step()
    assert [event.phase for event in world.collision_events()] == [Phase.EXIT]
    world.advance(2)
    assert body.position.y == pytest.approx(-2 + size / 2, abs=0.01)


@pytest.mark.parametrize("shape", ["cube", "ball"])
@pytest.mark.parametrize("speed", [1, 8, 20])
def test_a_running_body_drops_through_flush_tiles_and_lands_on_the_next_row(dim, shape, speed):
    for start in np.arange(5) / 10:
        world = dim.world()
        for x, y in itertools.product(np.arange(-2, 60) / 2, (-0.1, -1.1)):
            dim.fix(world, dim.box(0.5, 0.2), x, y, one_way=True)
        solid = dim.cube(0.4) if shape == "cube" else dim.ball(0.2)
        body = dim.add(world, solid, start, 0.2, constraints=Constraints.FREEZE_ROTATION)
        for step in range(50):
            body.velocity = dim.vec(speed, body.velocity.y)
            assert step != 10 or body.drop_through()
            world.step()
        assert body.position.y == pytest.approx(-0.8, abs=0.002)


def test_there_is_no_dropping_through_solid_ground(dim):
    world = dim.world()
    dim.floor(world)
    body = dim.add(world, dim.cube(), 0, 0.5)
    world.advance(0.2)
    assert not body.drop_through()


def test_a_conveyor_speeds_its_load_up_by_friction(dim):
    world = dim.world()
    belt = dim.floor(world, surface_velocity=dim.vec(2, 0), material=material(0.5))
    load = dim.add(world, dim.box(1, 0.2), 0, 0.1, material=material(0.5))
    world.advance(0.2)
    assert load.velocity.x == pytest.approx(0.5 * G * 0.2, rel=0.03)
    world.advance(1)
    assert load.velocity == pytest.approx(dim.vec(2, 0), abs=1e-3)
    belt.surface_velocity = dim.vec(0, 0)
    world.advance(2)
    assert load.is_sleeping
    belt.surface_velocity = dim.vec(-1, 0)
    world.advance(1)
    assert load.velocity.x == pytest.approx(-1, abs=1e-3)


def pool(dim, world, **settings):
    """With its surface at y = 0."""
    water = BuoyancyEffector(1000, **settings)
    return dim.fix(world, dim.cube(40), 0, -20, is_trigger=True, effector=water)


@pytest.mark.parametrize("share", [0.25, 0.5, 0.75])
@pytest.mark.parametrize("size", [0.1, 1])
def test_a_raft_floats_as_deep_as_its_density_says(dim, share, size):
    world = dim.world(allow_sleep=False)
    pool(dim, world)
    raft = dim.add(world, dim.box(3 * size, size), 0, size, density=1000 * share)
    world.advance(25)
    assert raft.position.y == pytest.approx(size * (0.5 - share), abs=0.005 * size)


def test_every_shape_of_half_the_density_floats_half_under(dim):
    for kind in dim.convex_kinds:
        world = dim.world(allow_sleep=False)
        pool(dim, world)
        body = dim.add(world, dim.convex(kind), 0, 1, density=500, rotation=dim.rotation(20))
        world.advance(25)
        assert body.position.y == pytest.approx(0, abs=0.005), kind


def test_under_water_the_lift_is_the_weight_displaced(dim):
    for kind in dim.convex_kinds:
        world = dim.world()
        pool(dim, world, drag=0, angular_drag=0)
        body = dim.add(world, dim.convex(kind), 0, -10, density=4000, rotation=dim.rotation(30))
        run(world, 30)
        assert body.velocity.y == pytest.approx(-0.75 * G * 0.5, rel=1e-3), kind


def test_a_raft_rights_itself_drifts_with_the_flow_and_falls_when_the_water_goes(dim):
    world = dim.world()
    water = pool(dim, world, flow=dim.vec(0.5, 0))
    raft = dim.add(world, dim.box(3, 0.5), density=500, rotation=dim.rotation(25))
    world.advance(15)
    assert dim.angle(raft.rotation) == pytest.approx(0, abs=0.5)
    assert raft.velocity.x == pytest.approx(0.5, abs=0.01)
    water.effector = BuoyancyEffector(1000)
    world.advance(15)
    assert raft.is_sleeping
    world.remove(water)
    run(world, 30)
    assert raft.velocity.y == pytest.approx(-G * 0.5, rel=1e-3)


@pytest.mark.parametrize(("mode", "rate"), [(ForceMode.FORCE, 2.5), (ForceMode.ACCELERATION, 10)])
def test_an_area_pushes_a_compound_once_along_its_own_axes(dim, mode, rate):
    world = dim.world(0)
    wind = AreaEffector(dim.vec(10, 0), mode=mode)
    dim.fix(world, dim.cube(50), is_trigger=True, effector=wind, rotation=dim.rotation(90))
    inside, outside = (dim.add(world, dim.cube(), x, mass=4) for x in (0, 100))
    inside.add_collider(dim.ball(0.5), position=dim.vec(1, 0))
    run(world, 60)
    assert inside.velocity == pytest.approx(dim.vec(0, rate), abs=1e-3)
    assert outside.velocity.magnitude == 0


def test_a_zone_that_appears_wakes_what_sleeps_in_it(dim):
    world = dim.world()
    dim.floor(world, material=ICE)
    puck = dim.add(world, dim.cube(), 0, 0.5, material=ICE)
    world.advance(1)
    dim.fix(world, dim.cube(50), is_trigger=True, effector=AreaEffector(dim.vec(2, 0)))
    run(world, 60)
    assert puck.velocity.x == pytest.approx(2, abs=0.01)


def test_an_inverse_square_pull_holds_a_circular_orbit(dim):
    world, radius, pull = dim.world(0), 5, 80
    sun = PointEffector(-pull, falloff="inverse_squared", mode=ForceMode.ACCELERATION)
    dim.fix(world, dim.ball(20), is_trigger=True, effector=sun)
    planet = dim.add(world, dim.ball(0.1), radius, 0, 0, math.sqrt(pull / radius))
    distances = [(world.step(), planet.position.magnitude)[1] for _ in range(1500)]
    assert np.allclose(distances, radius, rtol=0.02)


def test_a_bad_effector_is_refused_and_adds_nothing(dim):
    world = dim.world()
    with pytest.raises(ValueError, match="needs a trigger"):
        dim.fix(world, dim.cube(), effector=BuoyancyEffector())
    with pytest.raises(ValueError, match=r"effector\.force"):
        dim.fix(world, dim.cube(), is_trigger=True, effector=AreaEffector((1,) * (5 - dim.n)))
    with pytest.raises(ValueError, match="density"):
        BuoyancyEffector(-1)
    with pytest.raises(ValueError, match="falloff"):
        PointEffector(1, falloff="cubic")
    assert not world.colliders


@pytest.mark.parametrize(
    ("x", "y", "share"), [(5, -2, 0.5), (0, -4, 0.5), (5, 0, 0.25), (5, -4, 0.25)]
)
def test_water_ends_where_its_zone_ends(dim, kind, x, y, share):
    world = dim.world()
    dim.fix(world, dim.box(10, 4), 0, -2, is_trigger=True, effector=BuoyancyEffector())
    body = dim.add(world, dim.convex(kind), x, y, density=1000)
    world.step()
    assert body.velocity.y / world.fixed_delta_time == pytest.approx(-G * (1 - share), rel=1e-3)


def test_two_flush_waters_lift_as_one(dim):
    world = dim.world()
    for x in (-2, 2):
        dim.fix(world, dim.box(4, 4), x, -2, is_trigger=True, effector=BuoyancyEffector())
    raft = dim.add(world, dim.box(2, 0.5), 0.3, 0, density=500)
    run(world, 60)
    assert abs(raft.position.y) < 1e-3 and abs(dim.angle(raft.rotation)) < 0.01


def test_a_stream_turns_a_wheel_until_its_wet_paddles_keep_pace(dim):
    world = dim.world()
    stream = BuoyancyEffector(flow=dim.vec(1, 0), drag=20, angular_drag=0)
    dim.fix(world, dim.box(20, 2), 0, -1, is_trigger=True, effector=stream)
    wheel = dim.add(world, None, 0, 1.6, density=3000)
    for degrees in range(0, 180, 15):
        wheel.add_collider(dim.box(4, 0.05, 1), rotation=dim.rotation(degrees))
    hinge = HingeJoint(wheel, None, axis=(0, 0, 1)) if dim.n == 3 else HingeJoint2D(wheel, None)
    world.add_joint(hinge)
    run(world, 1800)
    assert dim.z_of(wheel.angular_velocity) == pytest.approx(1 / 1.8, rel=0.1)


@pytest.mark.parametrize("density", [None, 100, 600])
def test_a_stream_turns_a_wheel_however_light(dim, density):
    world = dim.world()
    dim.fix(
        world,
        dim.box(20, 4),
        0,
        -2,
        is_trigger=True,
        effector=BuoyancyEffector(flow=dim.vec(1.5, 0)),
    )
    wheel = dim.add(world, None, 0, 0.6, density=density)
    for degrees in range(0, 180, 45):
        wheel.add_collider(dim.box(2, 0.05, 0.5), rotation=dim.rotation(degrees))
    hinge = HingeJoint(wheel, None, axis=(0, 0, 1)) if dim.n == 3 else HingeJoint2D(wheel, None)
    world.add_joint(hinge)
    run(world, 600)
    start = hinge.angle
    run(world, 600)
    # The wet parts of its paddles are 0.6 to 1 m out, and only the lowest move along the stream.
    assert math.radians(hinge.angle - start) / 10 == pytest.approx(1.5, rel=0.15)


@pytest.mark.parametrize("places", [(-4, 4.7), (-4.5, 4.5, 0), (0, 0, 0, 0)])
def test_waters_that_overlap_lift_as_one(dim, places):
    world = dim.world()
    for x in places:
        dim.fix(world, dim.box(10, 4), x, -2, is_trigger=True, effector=BuoyancyEffector())
    raft = dim.add(world, dim.box(2, 0.3), density=500)
    run(world, 120)
    assert raft.position == pytest.approx(dim.vec(0, 0), abs=1e-3)
    assert dim.angle(raft.rotation) == pytest.approx(0, abs=0.05)


def test_a_light_ball_rises_as_fast_at_any_step(dim):
    speeds = []
    for hertz in (30, 50, 90, 1000):
        world = dim.world(fixed_delta_time=1 / hertz)
        dim.fix(world, dim.box(10, 20), 0, -10, is_trigger=True, effector=BuoyancyEffector())
        ball = dim.add(world, dim.ball(0.3), 0, -15, density=100)
        world.advance(2)
        speeds.append(ball.velocity.y)
    assert speeds == pytest.approx([speeds[-1]] * 4, rel=0.01)


def test_a_slow_stream_carries_a_raft(dim):
    world = dim.world()
    stream = BuoyancyEffector(flow=dim.vec(0.02, 0))
    dim.fix(world, dim.box(20, 4), 0, -2, is_trigger=True, effector=stream)
    raft = dim.add(world, dim.box(2, 0.2), vx=0.02, density=500)
    run(world, 600)
    assert raft.position.x == pytest.approx(0.2, rel=0.01)


@pytest.mark.parametrize("density", [30, 300, 900])
@pytest.mark.parametrize("is_round", [True, False])
def test_all_that_floats_soon_drifts_with_the_stream(dim, density, is_round):
    world = dim.world()
    stream = BuoyancyEffector(flow=dim.vec(1.5, 0))
    dim.fix(world, dim.box(40, 4, 10), 0, -2, is_trigger=True, effector=stream)
    shape = dim.ball(0.2) if is_round else dim.box(0.8, 0.4, 0.8)
    body = dim.add(world, shape, 0, 0.2 - density / 2500, density=density)
    world.advance(4)
    assert body.velocity.x == pytest.approx(1.5, rel=0.01)
    assert dim.z_of(body.angular_velocity) == pytest.approx(0, abs=0.02)


def test_a_heap_of_light_balls_floats_without_leaping(dim):
    """So many are swept, and their lift is found once a step."""
    world = dim.world()
    pool(dim, world)
    across = 14 if dim.n == 3 else 500
    places = itertools.product(range(across), range(3), range(across if dim.n == 3 else 1))
    balls = [
        world.add_rigidbody(
            dim.ball(0.02), position=dim.vec(*0.04 * np.array(place) + (-10, 0.02, 0)), density=10
        )
        for place in places
    ]
    group = world.group(balls)
    for _ in range(60):
        world.step()
        assert group.positions[:, 1].min() > -0.02 and group.positions[:, 1].max() < 0.11


@pytest.mark.parametrize("density", [3, 80])
def test_a_ball_that_is_let_go_under_water_pops_out_only_a_little(dim, density):
    """It rises at about a bubble's speed, √(2 g · diameter), and so to about its own height."""
    world = dim.world()
    pool(dim, world)
    ball = dim.add(world, dim.ball(0.15), 0, -1, density=density)
    heights = []
    for _ in range(120):
        world.step()
        heights.append(ball.position.y)
    assert 0.15 < max(heights) < 0.15 + 2 * 0.3


def test_a_light_raft_with_drag_of_its_own_floats_as_deep_as_any(dim):
    world = dim.world(allow_sleep=False)
    pool(dim, world)
    raft = dim.add(world, dim.box(1, 0.1), density=100, drag=10)
    world.advance(5)
    assert raft.position.y == pytest.approx(0.04, abs=1e-4)


def test_a_light_ball_goes_where_it_is_moved_under_water(dim):
    world = dim.world()
    pool(dim, world)
    ball = dim.add(world, dim.ball(0.2), 0, -1, density=3)
    unmoved = dim.add(world, dim.ball(0.2), -1, -1, density=3)
    ball.move_position(dim.vec(0.1, -1))
    world.step()
    height = unmoved.position.y if dim.n == 3 else -1  # In 3D it keeps its own motion.
    assert ball.position == pytest.approx(dim.vec(0.1, height), abs=1e-4)
    assert ball.velocity.x == pytest.approx(0, abs=1e-4)


def test_a_slow_stream_carries_a_loaded_raft_too(dim):
    world = dim.world()
    stream = BuoyancyEffector(flow=dim.vec(0.03, 0))
    dim.fix(world, dim.box(60, 10), 0, -5, is_trigger=True, effector=stream)
    raft = dim.add(world, dim.box(2, 0.2), density=100)
    dim.add(world, dim.cube(0.4), 0, 0.3, mass=80)
    world.advance(60)
    assert raft.velocity.x == pytest.approx(0.03, rel=0.1)


def test_an_effector_on_contact_pushes_a_body_only_while_it_touches(dim):
    """3 N on 1 kg over the 6 m to the floor's end gives √(2·3·6) = 6 m/s."""
    world, wind = dim.world(), AreaEffector(dim.vec(3, 0), on_contact=True)
    dim.floor(world, size=12, material=ICE, effector=wind)
    ball = dim.add(world, dim.ball(0.1), y=0.1, material=ICE)
    run(world, 180)
    assert ball.position.y < -2
    assert ball.velocity.x == pytest.approx(6, abs=0.1)
    with pytest.raises(ValueError, match="needs a solid collider"):
        dim.fix(world, dim.ball(1), is_trigger=True, effector=wind)
