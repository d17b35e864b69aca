"""Internal edges: curved tracks, seams and one-way tiles. tests/families draws many more."""

import itertools
import math

import numpy as np
import pytest
from dimensions import DIMENSIONS, DT, ICE, G, run
from pytest import approx

import tumble


def bend(radius, facets, degrees):
    """From a level run-up at the origin, curving upwards."""
    turns = np.radians(np.linspace(0, degrees, facets + 1))
    return [(-10, 0), *zip(radius * np.sin(turns), radius * (1 - np.cos(turns)), strict=True)]


@pytest.mark.parametrize("speed", [3, 12, 40])
def test_a_ball_loses_only_what_the_corners_of_a_bend_take(dim, speed):
    world = dim.world(0)
    dim.fix(world, dim.profile(bend(4, 60, 180)), material=ICE)
    ball = dim.add(world, dim.ball(0.15), -3, 0.15, speed, material=ICE)
    run(world, round(17 / speed / DT))
    assert ball.velocity.x < 0
    assert ball.velocity.magnitude == approx(speed * math.cos(math.radians(3)) ** 60, rel=0.03)


def test_a_track_reports_one_touch_and_all_its_impulse(dim):
    world = dim.world(0)
    dim.fix(world, dim.profile(bend(4, 60, 180)), material=ICE)
    ball = dim.add(world, dim.ball(0.15), -3, 0.15, 20, material=ICE, mass=3)
    impulse, phases = np.zeros(dim.n), []
    for _ in range(30):
        world.step()
        (collision,) = world.collision_events()
        impulse += collision.impulse
        phases.append(collision.phase.name)
        for point in collision.contacts:
            assert (point.point - ball.position).magnitude < 0.15 + 20 * DT
    assert phases == ["ENTER"] + ["STAY"] * 29
    assert impulse == approx(3 * (np.array(ball.velocity) - dim.vec(20, 0)), abs=0.01)


def test_a_low_step_on_a_track_is_still_hit(dim):
    world = dim.world()
    for x, top in ((-5, 0), (5, 0), (15, 0.015)):
        dim.fix(world, dim.box(10, 1), x, top - 0.5, material=ICE)
    box = dim.add(world, dim.box(1, 0.1), -5, 0.05, 20, material=ICE)
    run(world, 40)
    assert box.velocity.x == approx(20)
    run(world, 10)
    assert box.velocity.x < 10


@pytest.mark.parametrize("x", [0, 0.1])
def test_a_body_inside_a_seam_leaves_by_the_top(dim, kind, x):
    world = dim.world()
    for side in (-1, 1):
        dim.fix(world, dim.box(3, 2), 1.5 * side, -1)
    body = dim.add(world, dim.convex(kind, 0.6), x, -0.2)
    run(world, 30)
    assert body.position.y > 0.15 and abs(body.position.x - x) < 0.1


@pytest.mark.parametrize("start", np.linspace(0, 0.9, 7))
def test_a_short_jump_passes_through_one_way_tiles(dim, start):
    world = dim.world()
    for x in range(-2, 8):
        dim.fix(world, dim.box(1, 0.25), x, 1.875, one_way=True, material=ICE)
    frozen = tumble.Constraints.FREEZE_ROTATION
    hero = dim.add(
        world, dim.capsule(0.3, 1), start, 0.5, 4, math.sqrt(2 * G * 1.93), constraints=frozen
    )
    feet = tumble.GroundCheck(hero)
    for _ in range(70):
        world.step()
        assert not feet.is_grounded
    assert hero.velocity.x == approx(4)


def test_what_rises_through_a_one_way_platform_is_grounded_only_once_it_lands(dim):
    world = dim.world()
    dim.fix(world, dim.box(4, 0.2), 0, 1, one_way=True)
    hero = dim.add(world, dim.cube(0.5), vy=6)
    feet = tumble.GroundCheck(hero)
    while hero.velocity.y > 0:
        assert not feet.is_grounded
        world.step()
    run(world, 60)
    assert feet.is_grounded


@pytest.mark.parametrize("speed", [4, 15, 50])
def test_a_box_on_a_floor_slides_round_a_wall_of_blocks(speed):
    world, corner = tumble.World(), math.radians(4)
    world.add_collider(tumble.Plane(), material=ICE)
    for degrees in range(0, 360, 4):
        turn = tumble.Quaternion.euler(0, degrees, 0)
        block = tumble.Box((8 * math.tan(corner / 2), 1, 0.3))
        world.add_collider(block, position=turn * (0, 0.5, 4.15), rotation=turn, material=ICE)
    box = world.add_rigidbody(
        tumble.Box((0.25, 0.2, 0.2)), position=(0, 0.1, 3.9), velocity=(speed, 0, 0), material=ICE
    )
    world.advance(12 / speed)
    assert box.velocity.magnitude > 0.97 * speed * math.exp(-3 * corner / 2)


def test_a_ball_inside_the_corner_of_four_tiles_rises_straight():
    world = tumble.World()
    for x, z in itertools.product((-1, 1), repeat=2):
        world.add_collider(tumble.Box((2, 1, 2)), position=(x, -0.5, z))
    ball = world.add_rigidbody(tumble.Sphere(0.25), position=(0.1, 0.05, 0.04))
    world.advance(1)
    assert ball.position == approx((0.1, 0.25, 0.04), abs=0.002)


@pytest.mark.parametrize("facets", [20, 45, 180])
@pytest.mark.parametrize("speed", [2, 6])
def test_a_golf_ball_rounds_a_tight_wall_of_blocks(dim, facets, speed):
    world, corner = dim.world(0), math.pi / facets
    for turn in np.arange(facets + 1) * corner:
        block, rotation = (
            dim.box(1.28 * math.tan(corner / 2), 0.04, 0.1),
            dim.rotation(math.degrees(turn)),
        )
        dim.fix(
            world,
            block,
            0.62 * math.sin(turn),
            -0.62 * math.cos(turn),
            rotation=rotation,
            material=ICE,
        )
    ball = dim.add(world, dim.ball(0.0213), -0.3, -0.5786, speed, material=ICE)
    world.advance(3 / speed)
    assert -ball.velocity.x == approx(speed * math.cos(corner) ** facets, rel=0.01)


def test_a_row_of_any_length_rounds_a_bend_as_one_ball_does(dim):
    """The longer rows are too many to have their contacts found in strides."""
    for count in (1, 30, 33, 34, 60):
        world = dim.world(0)
        dim.fix(world, dim.profile([(-40, 0), *bend(8, 60, 120)]), material=ICE)
        balls = [
            dim.add(world, dim.ball(0.2), -1 - 0.4 * i, 0.2, 20, material=ICE) for i in range(count)
        ]
        world.advance(2.5)
        speed = np.mean([ball.velocity.magnitude for ball in balls])
        assert speed == approx(20 * math.cos(math.radians(2)) ** 60, rel=0.01), count


@pytest.mark.parametrize("y", [-0.05, -0.15, -0.25])
def test_a_crate_whose_centre_is_inside_tiles_comes_up(dim, y):
    world = dim.world()
    for x, z in itertools.product((-0.5, 0.5), (-0.5, 0.5)[: dim.n - 1]):
        world.add_collider(dim.cube(), position=dim.vec(x, -0.5, z))
    crate = world.add_rigidbody(dim.cube(0.4), position=dim.vec(0.03, y, 0.01))
    world.advance(1)
    assert crate.position.y == approx(0.2, abs=0.005)


@pytest.mark.parametrize(("rate", "speed"), [(60, 5), (120, 8), (240, 18)])
def test_a_crate_stays_down_on_a_gentle_crest(dim, rate, speed):
    def height(x):
        return 0.5 * math.cos(x * math.tau / 30)

    world = dim.world(fixed_delta_time=1 / rate)
    dim.fix(world, dim.profile([(x, height(x)) for x in np.arange(-5, 80, 0.25)]), material=ICE)
    crate = dim.add(world, dim.box(0.8, 0.4), 0, 0.7, speed, material=ICE)
    while crate.position.x < 70:
        world.step()
        assert crate.position.y - height(crate.position.x) < 0.206


@pytest.mark.parametrize("rate", [30, 50, 240])
def test_a_long_box_crosses_a_half_pipe_without_catching(dim, rate):
    world, turns = dim.world(fixed_delta_time=1 / rate), np.radians(np.arange(-90, 91, 2))
    dim.fix(world, dim.profile(np.c_[2 * np.sin(turns), -2 * np.cos(turns)]), material=ICE)
    inside = math.sqrt((2 * math.cos(math.radians(1))) ** 2 - 0.4**2) - 0.15
    start = inside * np.array([-math.sin(math.pi / 3), -0.5])
    box = dim.add(world, dim.box(0.8, 0.3), *start, rotation=dim.rotation(-60), material=ICE)
    while box.position.x < 0 or box.velocity.x > 0:
        world.step()
    # Each of 60 corners takes δ² of the kinetic energy, which is at most that of the drop.
    assert start[1] - box.position.y < 60 * math.radians(2) ** 2 * inside / 2


@pytest.mark.parametrize("hertz", [30, 60, 120])
@pytest.mark.parametrize(("radius", "ball", "facets"), [(3, 0.25, 48), (1, 0.03, 64), (5, 0.5, 96)])
def test_a_ball_crosses_a_half_pipe_as_high_as_its_corners_let_it(dim, hertz, radius, ball, facets):
    corner = math.pi / facets
    turns = np.linspace(-math.pi / 2, math.pi / 2, facets + 1)
    world = dim.world(fixed_delta_time=1 / hertz)
    dim.fix(world, dim.profile(radius * np.c_[np.sin(turns), -np.cos(turns)]), material=ICE)
    inside = radius * math.cos(corner / 2) - ball
    start = turns[facets // 8] + corner / 2
    body = dim.add(
        world, dim.ball(ball), inside * math.sin(start), -inside * math.cos(start), material=ICE
    )
    level = first = body.position.y  # The height that its energy would reach.
    for y in -inside / math.cos(corner / 2) * np.cos(turns[turns > start]):
        if y < level:
            level = y + (level - y) * math.cos(corner) ** 2
    while body.position.x < 0 or body.velocity.y > 0 or body.position.y < (first - inside) / 2:
        highest = body.position.y
        world.step()
    assert max(highest, body.position.y) == approx(level, abs=0.005 * (first + inside))


@pytest.mark.parametrize("degrees", [0.5, 1, 2])
def test_a_ball_slides_off_a_dome_without_hopping(dim, degrees):
    world, turns = dim.world(), np.radians(np.arange(-4, 90 / degrees) * degrees)
    dim.fix(world, dim.profile(2 * np.c_[np.sin(turns), np.cos(turns)]), material=ICE)
    ball = dim.add(world, dim.ball(0.1), 0, 2.1, 1, material=ICE)
    run(world, 72)
    assert ball.velocity.magnitude**2 == approx(1 + 2 * G * (2.1 - ball.position.y), abs=0.2)


def test_a_ball_deep_in_the_crease_of_two_slabs_leaves_by_their_tops(dim):
    world = dim.world(0)
    for side in (-1, 1):
        tilt = math.radians(8)
        x, y = (
            0.45 * math.cos(tilt) + 0.1 * math.sin(tilt),
            0.45 * math.sin(tilt) - 0.1 * math.cos(tilt),
        )
        dim.fix(world, dim.box(1, 0.2), side * x, y, rotation=dim.rotation(8 * side))
    ball = dim.add(world, dim.ball(0.05), 0, 0.01)
    run(world, 120)
    assert abs(ball.position.x) < 0.05
    assert ball.position.y == approx(
        0.05 / math.cos(tilt) + abs(ball.position.x) * math.tan(tilt), abs=0.002
    )


@pytest.mark.parametrize("hertz", [30, 60, 120])
@pytest.mark.parametrize("x", [0, 0.03, 0.19])
def test_thin_legs_that_start_deep_in_a_tiled_floor_come_out(dim, hertz, x):
    world = dim.world(fixed_delta_time=1 / hertz)
    for along in (-0.5, 0.5):
        for across in (-0.5, 0.5)[: dim.n - 1]:
            world.add_collider(dim.cube(1), position=dim.vec(along, -0.5, across))
    stool = dim.add(world, dim.box(0.6, 0.05), x, 0.2)
    for along, across in ((0.2, 0), (-0.2, 0.17), (-0.2, -0.17))[: dim.n]:
        stool.add_collider(dim.box(0.04, 0.5), position=dim.vec(along, -0.25, across))
    world.advance(3)
    assert stool.position.y == approx(0.5, abs=0.002) and stool.is_sleeping


@pytest.mark.parametrize("make", [tumble.Cylinder, tumble.Capsule])
def test_a_long_roller_loses_as_much_in_a_half_pipe_at_any_step(make):
    dim, turns = DIMENSIONS["3D"], np.radians(np.arange(-90, 91, 2))
    kept = []
    for hertz in (30, 600):
        world = dim.world(fixed_delta_time=1 / hertz)
        dim.fix(
            world, dim.profile(list(zip(3 * np.sin(turns), 3 - 3 * np.cos(turns), strict=True)))
        )
        x, y = 2.949 * math.sin(math.radians(50)), 3 - 2.949 * math.cos(math.radians(50))
        roller = dim.add(world, make(0.05, 2), x, y, rotation=tumble.Quaternion.euler(90, 0, 0))
        world.advance(6)
        kept.append((roller.position.y - 0.05 + roller.kinetic_energy / G) / (y - 0.05))
    assert kept[0] == approx(kept[1], abs=0.01)


@pytest.mark.parametrize("form", ["ball", "box"])
@pytest.mark.parametrize("depth", [0.025, 0.3])
def test_a_body_inside_two_floors_that_overlap_comes_up(dim, form, depth):
    world = dim.world()
    for top in (0, -0.01):
        dim.fix(world, dim.box(50, 4), 0, top - 2)
    body = dim.add(world, dim.convex(form), 0, 0.5 - depth)
    world.advance(2)
    assert body.position.y == pytest.approx(0.5, abs=0.003)


def test_a_ball_rolls_straight_down_a_narrow_face_of_a_roof():
    sides, rows = 32, 20
    angles = math.tau * (np.arange(sides) + 0.5) / sides
    vertices = [
        (r * math.cos(a), -0.3 * r, r * math.sin(a))
        for r in np.linspace(0.01, 4, rows)
        for a in angles
    ]
    here = np.arange((rows - 1) * sides)
    beside = here - here % sides + (here + 1) % sides
    quads = np.stack([here, beside, beside + sides, here, beside + sides, here + sides], axis=1)
    world = tumble.World()
    world.add_collider(tumble.Mesh(vertices, quads.reshape(-1, 3)))
    ball = world.add_rigidbody(tumble.Sphere(0.15), position=(0.3, 0.067, 0))
    world.advance(1.7)
    assert ball.position.x > 2.5
    assert ball.position.z == pytest.approx(0, abs=0.002)
