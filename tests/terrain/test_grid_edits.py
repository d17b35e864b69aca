"""What an edit to the ground does to the things on it."""

import numpy as np
import pytest
from dimensions import DIMENSIONS, DT, ICE, G, material, run
from grounds import DEPTH, add_ground, ground_place, ground_shape, level_at, set_level

import tumble

approx = pytest.approx


def walker(dim, world, x):
    kind = tumble.CharacterController if dim.n == 3 else tumble.CharacterController2D
    hero = kind(world, dim.vec(x, 1.01))
    hero.desired_velocity = dim.vec(0, 0)
    return hero


@pytest.mark.parametrize("is_kinematic", [False, True])
def test_digging_drops_what_lies_there_and_nothing_else(dim, is_kinematic):
    world = dim.world()
    if is_kinematic:
        holder = world.add_rigidbody(ground_shape(dim.n), is_kinematic=True)
        holder.position, ground = ground_place(dim.n), holder.colliders[0]
    else:
        ground = add_ground(world)
    crate, beside, far = (dim.add(world, dim.cube(), x, 0.5) for x in (0, 4, 30))
    run(world, 60)
    assert crate.is_sleeping
    places = beside.position, far.position
    set_level(ground, -2, 2, -3)
    assert level_at(world, 1) == approx(-3) and not crate.is_sleeping
    run(world, 30)
    assert crate.velocity.y == approx(-G * 30 * DT, rel=1e-4)
    for _ in range(90):
        world.step()
        assert beside.is_sleeping and far.is_sleeping and beside.is_touching(ground)
        assert all(
            crate in (e.rigidbody, e.this_collider.rigidbody) for e in world.collision_events()
        )
    assert crate.position.y == approx(-2.5, abs=1e-3) and (beside.position, far.position) == places


def test_an_edit_that_changes_no_surface_wakes_nothing(dim):
    world = dim.world()
    ground, crate = add_ground(world), dim.add(world, dim.cube(), 0, 0.5)
    run(world, 60)
    set_level(ground, -5, 5, 0)
    if dim.n == 2:
        ground.set_tile(48, DEPTH - 1, 9)
    world.step()
    assert crate.is_sleeping


@pytest.mark.parametrize("rise", [1, 5])
def test_rising_ground_lifts_a_body_without_throwing_it(dim, kind, rise):
    world = dim.world()
    ground, body = add_ground(world), dim.add(world, dim.convex(kind, 0.5), 0.3, 0.25)
    run(world, 60)
    set_level(ground, -2, 2, rise)
    for _ in range(30):
        world.step()
        assert tuple(body.position) == approx(dim.vec(0.3, rise + 0.25), abs=2e-3)


def test_a_stack_and_a_character_on_it_are_lifted_whole(dim):
    world = dim.world()
    ground = add_ground(world)
    stack = [dim.add(world, dim.cube(), 0, 0.5 + i, mass=50) for i in range(4)]
    hero = walker(dim, world, 0)
    hero.position = dim.vec(0, 5.01)
    run(world, 60)
    set_level(ground, -2, 2, 2)
    run(world, 30)
    assert [body.position.y for body in stack] == approx([2.5, 3.5, 4.5, 5.5], abs=5e-3)
    assert hero.is_grounded and hero.position.y == approx(7, abs=0.02)


def test_a_load_is_not_lifted_into_a_roof(dim):
    world = dim.world()
    ground = add_ground(world)
    dim.fix(world, dim.box(10, 4), 0, 4.2)
    bottom, top = (dim.add(world, dim.cube(), 0, y) for y in (0.5, 1.5))
    run(world, 30)
    set_level(ground, -2, 2, 1)
    assert (bottom.position.y, top.position.y) == approx((1.5, 1.5), abs=2e-3)


def test_jointed_bodies_are_lifted_together_unless_they_are_anchored(dim):
    world = dim.world()
    ground = add_ground(world)
    a, b, post = (dim.add(world, dim.cube(), x, 0.5) for x in (0, 5, 20))
    fixed = tumble.FixedJoint if dim.n == 3 else tumble.FixedJoint2D
    world.add_joint(fixed(a, b))
    world.add_joint(fixed(post, None))
    run(world, 5)
    set_level(ground, -2, 2, 3)
    set_level(ground, 18, 22, 3)
    assert [body.position.y for body in (a, b, post)] == approx([3.5, 3.5, 0.5], abs=2e-3)


def test_what_is_in_the_air_underground_or_filtered_out_is_not_lifted(dim):
    world = dim.world(gravity=0)
    ground = add_ground(world)
    bodies = [dim.add(world, dim.cube(0.5), x, y) for x, y in ((0, 3), (0, -0.5), (1, 0.25))]
    world.ignore_collision(bodies[2], ground)
    set_level(ground, -2, 2, 2)
    assert [body.position.y for body in bodies] == [3, -0.5, 0.25]


def test_a_ball_is_lifted_onto_a_slope():
    world = tumble.World()
    ground, ball = add_ground(world), world.add_rigidbody(tumble.Sphere(0.5), position=(0, 0.5, 0))
    ground.set_heights(44, 44, np.tile(4 + 0.75 * np.arange(-4, 5), (9, 1)))
    assert ball.position.y == approx(4 + 0.5 / 0.8, abs=1e-3)  # The slope's cosine is 0.8.


def test_a_character_is_lifted_and_dropped(dim):
    world = dim.world()
    ground, hero = add_ground(world), walker(dim, world, 0)
    for level in (3, -2):
        run(world, 10)
        set_level(ground, -2, 2, level)
        run(world, 90)
        assert hero.is_grounded and tuple(hero.position) == approx(dim.vec(0, level + 1), abs=0.01)


@pytest.mark.parametrize("level", [-1, 0.2, 3])
def test_a_parked_car_follows_the_ground_and_another_sleeps_on(level):
    world = tumble.World()
    ground = add_ground(world)
    car, other = (tumble.Vehicle.car(world, (x, 0, 0)) for x in (0, 20))
    car.handbrake = other.handbrake = 1
    world.advance(4)
    assert car.body.is_sleeping
    height = car.body.position.y
    set_level(ground, -3, 3, level)
    for _ in range(200):
        world.step()
        assert other.body.is_sleeping and car.body.position.y < height + max(level, 0) + 0.02
    assert car.body.position.y == approx(height + level, abs=0.01)


@pytest.mark.parametrize(
    ("old", "start", "end"),
    [
        ([], (2.5, 1.4), (2.5, 2.4)),
        ([], (1.7, 1.4), (1.6, 1.4)),  # The new tile only clips it.
        ([(0, 1)], (1.7, 1.4), (1.6, 1.4)),
        ([(2, 2)], (2.6, 1.4), (3.4, 1.4)),  # A roof.
        ([(2, 2), (3, 1)], (2.6, 1.4), (1.6, 1.4)),
        ([(2, 2), (1, 1), (3, 1)], (2.5, 1.4), (2.5, 3.4)),  # It is walled in.
    ],
)
@pytest.mark.parametrize("up", [1, -1])
def test_a_crate_leaves_a_new_tile_by_an_open_way(old, start, end, up):
    world = tumble.World2D(gravity=(0, -G * up))
    level = world.add_collider(tumble.Tilemap(np.zeros((5, 5)), (1, up)))
    level.set_tiles(0, 0, [[1] * 5])
    for cell in old:
        level.set_tile(*cell, 1)
    crate = world.add_rigidbody(tumble.Rectangle((0.8, 0.8)), position=(start[0], start[1] * up))
    world.advance(1)
    level.set_tile(2, 1, 1)
    world.advance(1)
    assert tuple(crate.position) == approx((end[0], end[1] * up), abs=0.01)


def test_a_trigger_map_reports_its_edits_to_a_sleeping_body():
    world = tumble.World2D()
    add_ground(world)
    zone = world.add_collider(tumble.Tilemap(np.zeros((4, 4))), is_trigger=True)
    crate = world.add_rigidbody(tumble.Rectangle((0.5, 0.5)), position=(1.5, 0.25))
    for tile, phase in ((1, tumble.Phase.ENTER), (0, tumble.Phase.EXIT)):
        world.advance(1)
        zone.set_tile(1, 0, tile)
        world.step()
        assert phase in [event.phase for event in world.trigger_events()]
        assert crate.is_sleeping and crate.position.y == approx(0.25, abs=1e-3)


def test_a_dynamic_map_loses_the_mass_of_its_tiles():
    world = tumble.World2D()
    add_ground(world)
    block = world.add_rigidbody(tumble.Tilemap(np.ones((3, 4)), 0.5), density=8)
    world.advance(1)
    block.colliders[0].set_tiles(0, 0, [[0] * 4])
    world.advance(2)
    assert block.mass == approx(16) and block.position.y == approx(-0.5, abs=1e-3)


def patched_ground(world, **settings):
    """In 2D, holes under the surface cut it into many pieces. In 3D every cell is two."""
    ground = add_ground(world, **settings)
    set_level(ground, -20, 7, -2)
    set_level(ground, -20, 7, 0)
    if isinstance(ground, tumble.Collider2D):
        ground.set_tiles(0, DEPTH - 2, [np.arange(96) % 2])
    return ground


@pytest.mark.parametrize("speed", [1, 8, -40])
def test_a_body_slides_over_seams_while_the_ground_is_edited(dim, kind, speed):
    world = dim.world()
    ground = patched_ground(world, material=ICE)
    body = dim.add(world, dim.convex(kind), -1.5 * speed / 2, 0.5, speed, material=ICE)
    for step in range(90):
        set_level(ground, 44, 46, -(step % 3))
        world.step()
        assert tuple(body.velocity) == approx(dim.vec(speed, 0), abs=0.01)
        assert body.position.y == approx(0.5, abs=1e-3)


def test_a_box_slides_down_a_wall_of_tiles_that_it_is_pressed_against():
    world = tumble.World2D(gravity=(-5, -G))
    tiles = np.ones((60, 3))
    tiles[::2, 1] = 0
    world.add_collider(tumble.Tilemap(tiles), material=ICE)
    box = world.add_rigidbody(tumble.Rectangle((0.8, 0.8)), position=(3.4, 55), material=ICE)
    run(world, 150)
    assert tuple(box.velocity) == approx((0, -G * 3), abs=0.01)


def test_a_ball_rolls_down_an_edited_slope_as_on_a_plane():
    world = tumble.World.textbook(gravity=(0, -G, 0), fixed_delta_time=DT)
    ground = add_ground(world, material=material(1))
    for x in range(0, 97, 7):
        columns = np.arange(x, min(x + 7, 97)) - 48
        ground.set_heights(x, 0, np.tile(-0.75 * columns, (97, 1)))
    ball = world.add_rigidbody(tumble.Sphere(0.4), position=(0, 0.5, 0.3), material=material(1))
    for step in range(1, 181):
        world.step()
        speed = 5 / 7 * G * 0.6 * step * DT
        assert tuple(ball.velocity) == approx((0.8 * speed, -0.6 * speed, 0), abs=0.03)


def test_a_character_walks_over_seams(dim):
    world = dim.world()
    patched_ground(world)
    hero = walker(dim, world, -20)
    run(world, 5)
    hero.desired_velocity = dim.vec(12, 0)
    for _ in range(150):
        world.step()
        assert hero.is_grounded and tuple(hero.velocity) == approx(dim.vec(12, 0), abs=0.01)


def test_a_car_drives_over_seams_as_on_a_plane():
    worlds = tumble.World(), tumble.World()
    patched_ground(worlds[0])
    worlds[1].add_collider(tumble.Plane())
    cars = [tumble.Vehicle.car(world, (0, 0, 20)) for world in worlds]
    for world, car in zip(worlds, cars, strict=True):
        car.throttle, car.steer = 1, 0.05
        world.advance(4)
    assert tuple(cars[0].body.position) == approx(tuple(cars[1].body.position), abs=1e-3)


@pytest.mark.parametrize("seed", range(3))
def test_nothing_is_lost_in_ground_that_changes_at_every_step(dim, seed):
    rng, world = np.random.default_rng(seed), dim.world()
    ground = add_ground(world)
    kinds = rng.choice(dim.convex_kinds, 12)
    bodies = [dim.add(world, dim.convex(k, 0.7), i - 6, 1) for i, k in enumerate(kinds)]
    for _ in range(120):
        left = int(rng.integers(-8, 6))
        set_level(ground, left, left + int(rng.integers(1, 4)), int(rng.integers(-2, 3)))
        world.step()
        for body in bodies:
            assert ground.raycast(body.position, dim.vec(0, -1)), "It is under the surface."


@pytest.mark.parametrize("seed", range(6))
def test_nothing_stays_in_blocks_that_are_placed_at_random(seed):
    rng, dim = np.random.default_rng(seed), DIMENSIONS["2D"]
    world = dim.world()
    ground = add_ground(world)
    kinds = rng.choice(dim.convex_kinds, 8)
    things = [dim.add(world, dim.convex(k, 0.7), 2 * i - 8, 1) for i, k in enumerate(kinds)]
    things.append(tumble.CharacterController2D(world, (1, 1), radius=0.4, height=1.8))
    for _ in range(300):
        things[-1].desired_velocity = (rng.uniform(-5, 5), 0)
        ground.set_tile(
            *rng.integers((40, DEPTH - 2), (56, DEPTH + 4)).tolist(), rng.random() < 0.5
        )
        run(world, 2)
        assert not any(ground.get_tile(*ground.world_to_cell(thing.position)) for thing in things)
