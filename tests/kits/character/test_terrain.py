"""A character among things that stay still."""

import math

import pytest
from dimensions import DIMENSIONS, DT, G, run
from walking import SKIN, feet, ledge, on_floor, ramp, walk, walker

import tumble
from tumble import CollisionFlags

approx = pytest.approx
both_kinds = pytest.mark.parametrize("make", ["box", "mesh"])
both_speeds = pytest.mark.parametrize("speed", [0.5, 5])
THREE, TWO = DIMENSIONS["3D"], DIMENSIONS["2D"]


def test_it_walks_level_at_its_speed(dim, ground):
    world, hero = on_floor(dim, ground)
    heights, grounded = walk(world, hero, (3,), 240)
    assert all(grounded) and max(map(abs, heights)) < 1e-4
    assert tuple(hero.velocity) == approx(dim.vec(3, 0), abs=1e-3)
    assert hero.position.x == approx(12, abs=1e-3)
    assert hero.ground.collider is world.colliders[0] and hero.slope_angle == approx(0, abs=0.01)
    assert hero.collision_flags == CollisionFlags.BELOW


def test_it_falls_freely_and_lands(dim):
    world, hero = on_floor(dim, feet=10)
    walk(world, hero, (0,), 59)
    assert feet(hero) == approx(10 - G / 2)
    assert not hero.is_grounded and hero.ground is None and hero.ground_normal.y == 1
    walk(world, hero, (0,), 60)
    assert hero.is_grounded and feet(hero) == approx(0, abs=1e-4) and hero.rise_speed == 0


def test_move_adds_no_gravity_and_tells_what_it_hit(dim):
    world, hero = on_floor(dim, feet=1)
    wall, roof = dim.fix(world, dim.box(1, 20, 20), 3.5), dim.fix(world, dim.box(20, 1), 0, 5.5)
    height = hero.position.y
    assert hero.move(dim.vec(1, 0)) == CollisionFlags.NONE and hero.position.y == height
    assert hero.move(dim.vec(100, 0, 2)) == CollisionFlags.SIDES
    assert tuple(hero.position) == approx(dim.vec(2.6 - SKIN, height, 2), abs=1e-4)
    (hit,) = hero.hits
    assert hit.collider is wall and hit.rigidbody is None and hit.point.x == approx(3)
    assert tuple(hit.normal) == approx(dim.vec(-1, 0), abs=1e-5)
    assert hero.move(dim.vec(0, 100)) == CollisionFlags.ABOVE and hero.hits[0].collider is roof
    assert hero.move(dim.vec(1, -100)) == CollisionFlags.BELOW | CollisionFlags.SIDES


@pytest.mark.parametrize("distance", [5000, 500_000])
def test_far_from_the_origin(dim, distance):
    world = dim.world()
    world.add_collider(dim.flat_mesh(40, 1), position=dim.vec(distance, distance, distance))
    hero = walker(dim, world, distance, distance, z=distance)
    heights, grounded = walk(world, hero, (2,), 300)
    assert hero.position.x - distance == approx(10, abs=0.01)
    assert all(grounded) and max(heights) - min(heights) < 0.001


def push_at(dim, build, make, size, speed):
    world, hero = on_floor(dim, make, radius=0.45, step_offset=0.45)
    build(dim, world, make, size)
    return hero, *walk(world, hero, (speed,), round((3 / speed + 3) / DT))


@both_kinds
@both_speeds
def test_it_climbs_within_its_limits(dim, make, speed):
    hero, heights, grounded = push_at(dim, ledge, make, 0.4, speed)
    assert heights[-1] == approx(0.4, abs=0.001) and all(grounded)
    assert hero.position.x == approx(3 + 3 * speed, abs=0.1)
    hero, heights, grounded = push_at(dim, ramp, make, 40, speed)
    assert heights[-1] > 3 * speed * math.tan(math.radians(40)) and all(grounded)
    assert hero.slope_angle == approx(40, abs=0.01)


@both_kinds
@both_speeds
@pytest.mark.parametrize(("build", "size"), [(ledge, 0.55), (ledge, 0.8), (ramp, 55)])
def test_it_climbs_nothing_beyond_them(dim, make, speed, build, size):
    hero, heights, grounded = push_at(dim, build, make, size, speed)
    assert max(heights) < 0.001 and all(grounded)
    assert CollisionFlags.SIDES in hero.collision_flags


@both_speeds
@pytest.mark.parametrize("radius", [0.15, 0.5])
@pytest.mark.parametrize("limit", [0.05, 0.1, 0.3, 0.6])
@pytest.mark.parametrize("excess", [-0.01, 0.01])
def test_the_step_limit_is_sharp_for_any_radius(dim, speed, radius, limit, excess):
    world, hero = on_floor(dim, radius=radius, step_offset=limit)
    ledge(dim, world, "box", limit + excess, x=0.6)
    walk(world, hero, (speed,), 120)
    assert (hero.position.x > 0.9) == (excess < 0)


@both_kinds
@both_speeds
def test_it_keeps_to_stairs_up_and_down(dim, make, speed):
    world, hero = on_floor(dim)
    for i in range(8):
        ledge(dim, world, make, 0.2 * (i + 1), x=1 + 0.3 * i)
    for way, height in (1, 1.6), (-1, 0):
        heights, grounded = walk(world, hero, (way * speed,), round(4 / speed / DT))
        assert all(grounded) and heights[-1] == approx(height, abs=0.001)


@both_kinds
@pytest.mark.parametrize("degrees", [10, 30, 45])
def test_it_holds_still_on_a_slope_and_keeps_to_it_downhill(dim, make, degrees):
    world, hero = on_floor(dim, x=20, feet=17 * math.tan(math.radians(degrees)) + 0.5)
    ramp(dim, world, make, degrees)
    walk(world, hero, (0,), 60)
    rest = hero.position
    walk(world, hero, (0,), 120)
    assert rest.x == approx(20, abs=1e-6) and math.dist(rest, hero.position) < 1e-6
    assert hero.slope_angle == approx(degrees, abs=0.01)
    assert hero.ground_normal.x == approx(-math.sin(math.radians(degrees)), abs=1e-4)
    assert all(walk(world, hero, (-10,), 120)[1]) and hero.position.x == approx(0, abs=0.01)


@both_kinds
@pytest.mark.parametrize("degrees", [47, 60, 80])
def test_it_slides_off_a_steeper_slope(dim, make, degrees):
    angle = math.radians(degrees)
    world, hero = on_floor(dim, x=3 + 5 / math.tan(angle), feet=4.61 + 0.41 / math.cos(angle))
    ramp(dim, world, make, degrees)
    assert not any(walk(world, hero, (0,), 30)[1])
    assert hero.slope_angle == approx(degrees, abs=0.01)
    walk(world, hero, (0,), 120)
    assert hero.is_grounded and feet(hero) == approx(0, abs=0.001)


@both_kinds
def test_jumping_does_not_get_it_up_a_steep_slope(dim, make):
    world, hero = on_floor(dim)
    ramp(dim, world, make, 55)
    for _ in range(400):
        if hero.is_grounded:
            hero.jump(4)
        assert walk(world, hero, (4,), 1)[0][0] < 16 / (2 * G) + 0.01


@pytest.mark.parametrize("sides", [(-3, 3), (-2, 0.1), (-1, 1)])
@pytest.mark.parametrize("speed", [0, 3])
def test_it_stands_between_two_steep_slopes(dim, sides, speed):
    world = dim.world()
    dim.fix(world, dim.profile([(sides[0], 6), (0, 0), (sides[1], 6)]))
    hero = walker(dim, world, -0.4, 4)
    assert all(walk(world, hero, (speed,), 150)[1][-30:])


def test_a_wall_of_tiles_has_no_ledges(dim):
    world, hero = on_floor(dim, feet=6, radius=0.25, step_offset=0.4)
    for i in range(40):
        dim.fix(world, dim.box(1, 0.2), 0.8, 0.1 + 0.2 * i)
    heights, grounded = walk(world, hero, (3,), 59)
    assert not any(grounded) and heights[-1] == approx(6 - G / 2, abs=0.001)
    assert max(walk(world, hero, (3,), 90)[0][30:]) < 0.001


def test_it_walks_off_an_edge(dim):
    world, hero = on_floor(dim, x=4, feet=3)
    ledge(dim, world, "box", 3)
    heights, grounded = walk(world, hero, (-2,), 120)
    assert not all(grounded) and grounded[-1] and heights[-1] == approx(0, abs=1e-4)
    assert hero.position.x == approx(0, abs=0.05)


def test_a_jump_is_a_parabola(dim):
    world, hero = on_floor(dim)
    hero.jump(5)
    heights, grounded = walk(world, hero, (0,), 90)
    assert max(heights) == approx(25 / (2 * G), abs=0.002)
    assert grounded.index(True) * DT == approx(10 / G, abs=DT)


def test_a_ceiling_ends_a_jump(dim):
    world, hero = on_floor(dim)
    dim.fix(world, dim.box(20, 1), 0, 2.8)
    hero.jump(10)
    walk(world, hero, (1,), 4)  # Three steps take it 0.488 m.
    assert hero.collision_flags == CollisionFlags.ABOVE and hero.rise_speed == 0
    assert feet(hero) == approx(0.5 - 2 * SKIN, abs=1e-4)


def test_it_is_stopped_by_a_lowering_roof(dim):
    world, hero = on_floor(dim)
    dim.fix(world, dim.profile([(10, 1), (0, 2)]))
    heights, grounded = walk(world, hero, (3,), 120)
    assert min(heights) > -1e-4 and all(grounded) and hero.position.x == approx(1.88, abs=0.03)


@pytest.mark.parametrize("degrees", [10, 40, 90, 130])
@both_kinds
def test_it_rests_in_a_corner(degrees, make):
    world, hero = on_floor(THREE, x=-6)
    half = math.radians(degrees / 2)
    for side in (-1, 1):
        turn = tumble.Quaternion.angle_axis(side * degrees / 2, (0, 1, 0))
        if make == "box":
            middle = turn * tumble.Vector3(-5, 2, side * 0.5)
            world.add_collider(tumble.Box((12, 4, 1)), position=middle, rotation=turn)
        else:
            corners = [(0, 0, 0), (-9, 0, 0), (-9, 4, 0), (0, 4, 0)]
            world.add_collider(tumble.Mesh(corners, [(0, 1, 2), (0, 2, 3)]), rotation=turn)
    way = 3 * math.cos(math.radians(5)), 0, 3 * math.sin(math.radians(5))
    assert all(walk(world, hero, way, 240)[1])
    rest = hero.position
    assert math.hypot(rest.x, rest.z) == approx((0.4 + SKIN) / math.sin(half), abs=0.002)
    for _ in range(60):
        world.step()
        assert hero.is_grounded and math.dist(hero.position, rest) < 1e-4
    walk(world, hero, (-3,), 60)
    assert hero.position.x == approx(rest.x - 3, abs=0.001)


def test_it_stands_up_only_where_there_is_room(dim):
    world, hero = on_floor(dim)
    dim.fix(world, dim.box(2, 1), 3, 1.6)
    walk(world, hero, (2,), 90)
    assert hero.position.x < 2
    assert hero.crouch() and hero.is_crouching and hero.height == 0.9
    assert feet(hero) == approx(0, abs=1e-4)
    walk(world, hero, (2,), 1)
    assert hero.velocity.y == approx(0, abs=1e-3)
    walk(world, hero, (2,), 40)
    assert not hero.can_stand and not hero.stand() and hero.height == 0.9
    assert hero.crouch(1) and not hero.crouch(1.2) and hero.height == 1
    with pytest.raises(ValueError, match="no room"):
        hero.height = 1.5
    walk(world, hero, (2,), 60)
    assert hero.stand() and not hero.is_crouching and hero.height == 1.8
    assert feet(hero) == approx(0, abs=1e-4)


def test_it_gets_out_of_an_overlap(dim, kind):
    world, hero = on_floor(dim)
    thing = dim.fix(world, dim.convex(kind, 3), 0.8, 1)
    hero.position = dim.vec(0, 0.7)
    walk(world, hero, (0,), 3)
    assert world.closest_points(thing, hero.collider).distance > 0 and feet(hero) > -1e-3


def test_no_speed_takes_it_through_a_thin_wall(dim):
    world, hero = on_floor(dim)
    dim.fix(world, dim.profile([(5, 0), (5, 5)]))
    for distance in (10, 1000, 1e6):
        hero.position = dim.vec(0, 0.905)
        hero.move(dim.vec(distance, 0))
        assert hero.position.x == approx(4.6 - SKIN, abs=1e-3)


def test_it_passes_what_it_ignores(dim):
    world, hero = on_floor(dim, layer=1)
    walls = [dim.fix(world, dim.box(0.2, 9, 9), x, layer=x) for x in (2, 3, 4, 5)]
    world.ignore_layer_collision(1, 2)
    world.ignore_collision(hero.body, walls[1])
    walls[2].enabled = False
    hero.move(dim.vec(9, 0))
    assert [hit.collider for hit in hero.hits if hit.normal.x < -0.5] == walls[3:]


@both_kinds
def test_one_way_platforms(dim, make):
    world, hero = on_floor(dim)
    shape = dim.box(6, 0.2) if make == "box" else dim.profile([(-3, 0.1), (0, 0.1), (3, 0.1)])
    shelf = dim.fix(world, shape, 4, 1.1, one_way=True)
    assert max(walk(world, hero, (4,), 60)[0]) < 1e-4 and hero.position.x == approx(4)
    assert not hero.drop_through()
    hero.jump(4)  # 0.82 m: too low.
    assert walk(world, hero, (0,), 90)[0][-1] == approx(0, abs=1e-4)
    for _ in range(2):
        hero.jump(6)
        heights, _ = walk(world, hero, (0,), 90)
        assert max(heights) == approx(36 / (2 * G), abs=0.002)
        assert heights[-1] == approx(1.2, abs=1e-4) and hero.ground.collider is shelf
        assert hero.drop_through()
        assert walk(world, hero, (0,), 60)[0][-1] == approx(0, abs=1e-4)


def test_it_can_jump_back_onto_what_it_is_dropping_through():
    world, hero = on_floor(TWO, feet=5)
    TWO.fix(world, TWO.box(6, 0.2), 0, 4.9, one_way=True)
    walk(world, hero, (0,), 2)
    assert hero.drop_through()
    walk(world, hero, (0,), 20)
    hero.jump(6)
    assert walk(world, hero, (0,), 120)[0][-1] == approx(5, abs=1e-4)


def test_in_pixels_with_y_down():
    world = tumble.World2D(gravity=(0, 981), units_per_metre=100)
    world.add_collider(tumble.Rectangle((4000, 100)), position=(0, 650))
    world.add_collider(tumble.Rectangle((2000, 25)), position=(1200, 587.5))
    hero = tumble.CharacterController2D(world, (0, 400))
    sizes = hero.radius, hero.height, hero.step_offset, hero.skin_width, hero.push_force
    assert sizes == approx((50, 200, 30, 0.5, 30000))
    hero.desired_velocity = (300, 0)
    run(world, 100)
    assert tuple(hero.position) == approx((600, 474.5), abs=0.05) and hero.ground_normal.y == -1
    hero.crouch()
    assert hero.position.y == approx(524.5, abs=0.05)
    hero.jump(500)
    world.step()
    assert hero.velocity.y == approx(-500 + 9.81)
