"""Characters in worlds whose up is not +Y, and on planets."""

import math
import pickle

import numpy as np
import pytest
from dimensions import DT, G, run
from turning import Turned, direction_of, some_turn
from walking import SKIN, on_floor, walk, walker

import tumble
from tumble import CharacterController, GroundCheck, Quaternion, Vector3

approx = pytest.approx


def obstacle_course(dim, turn, seed):
    """Walks over a step, a ramp and a belt, under a roof, and into a crate."""
    chance, stage = np.random.default_rng(seed), Turned(dim, turn)
    stage.floor()
    stage.fix(dim.box(1, chance.uniform(0.1, 0.55), 9), 2, 0)
    stage.fix(dim.box(3, 1, 9), 5, -0.45, chance.uniform(10, 30))
    stage.fix(dim.box(1, 0.1, 9), 8, 0, surface_velocity=dim.vec(1, 0))
    stage.fix(dim.box(1, 1, 9), 14.03, 1.8)
    crate = stage.add(dim.box(1, 1, 6), 16.5, 0.5, mass=20)
    hero = stage.walker(0)
    hero.desired_velocity = stage.vec(3, 7, chance.uniform(-0.1, 0.1))
    jump_at, log = chance.integers(20, 120), []
    for step in range(340):
        if step == jump_at:
            hero.jump(4)
        if stage.back(hero.position).x > 12.02:
            hero.stand() if stage.back(hero.position).x > 13.52 else hero.crouch()
        stage.world.step()
        readings = hero.is_grounded, hero.height, hero.slope_angle / 90
        facing = direction_of(hero.body, dim.vec(0, 1))
        places = (stage.back(v) for v in (hero.position, crate.position, facing))
        log.append([*readings, *np.concatenate(list(places))])
    assert stage.back(crate.position).x > 16.7 and not hero.is_crouching
    return np.array(log)


@pytest.mark.parametrize("seed", range(4))
def test_a_turned_course_is_walked_the_same(dim, seed):
    level, turned = (obstacle_course(dim, turn, seed) for turn in (None, some_turn(dim, seed)))
    assert np.abs(level - turned)[:280].max() < SKIN / 50  # What a move is exact to.
    assert np.abs(level - turned).max() < 0.01  # The crate rocks, and is solved in floats.


@pytest.mark.parametrize("seed", range(3))
def test_a_turned_platform_is_ridden_the_same(dim, seed):
    def ride(turn):
        stage = Turned(dim, turn)
        platform = stage.add(dim.box(12, 1), 0, -0.5, vx=3, vy=1, is_kinematic=True)
        if dim.n == 3:
            platform.angular_velocity = stage.vec(0, 0.5)
        hero = stage.walker(2)
        walk(stage.world, hero, (0,), 40)
        hero.jump(4)
        run(stage.world, 80)
        assert hero.is_grounded and stage.back(hero.position).x > 6
        return stage.back(hero.body.transform_point(dim.vec(0, 1)))

    assert math.dist(ride(None), ride(some_turn(dim, seed))) < 1e-4


@pytest.mark.parametrize("seed", range(1, 5))
def test_rounding_makes_no_jump_of_a_level_move_and_no_push_of_a_fall(dim, seed):
    stage = Turned(dim, some_turn(dim, seed))
    stage.floor()
    crate, hero = stage.add(dim.cube(), -0.905, 0.5), stage.walker(0)
    walk(stage.world, hero, (0,), 60)
    assert crate.is_sleeping
    for i in range(20):
        hero.move(stage.vec(0.01 * i, 0))
        assert hero.is_grounded


def test_it_stands_along_z_from_the_start():
    world = tumble.World(gravity=(0, 0, -G))
    hero = CharacterController(world, (0, 0, 1))
    assert hero.up is None and tuple(hero.ground_normal) == (0, 0, 1)
    assert tuple(hero.collider.bounds.size) == approx((1, 1, 2))
    assert tuple(hero.body.rotation * Vector3.forward) == approx((0, 1, 0))


def test_it_follows_a_gravity_that_is_set_later(dim):
    stage = Turned(dim, some_turn(dim, 0), gravity=dim.vec(0, -G))
    stage.floor()
    hero = stage.walker(0, 1)
    stage.world.gravity = stage.vec(0, -G)
    walk(stage.world, hero, (0,), 60)
    assert hero.is_grounded and stage.back(hero.position).y == approx(0.905, abs=1e-4)
    assert abs(stage.back(hero.collider.bounds.size).y) == approx(1.8)


@pytest.mark.parametrize("sideways", [0.1, -3, G])
@pytest.mark.parametrize("down", [-G, G])
def test_a_sideways_pull_leaves_a_y_up_world_as_it_is(dim, sideways, down):
    if down > 0 and dim.n == 3:
        down = -2 * G  # Only a 2D world can be laid out as a screen.
    world = dim.world()
    world.gravity = dim.vec(sideways, down)
    hero = walker(dim, world, feet=-0.905)
    walk(world, hero, (1,), 60)
    assert (
        tuple(hero.position) == approx(dim.vec(1, down / 2)) and dim.angle(hero.body.rotation) == 0
    )


@pytest.mark.parametrize(
    ("world_gravity", "own", "scale", "falls"), [(-G, None, 1, G), (0, None, 1, 0), (0, 4, 2, 8)]
)
def test_it_falls_along_its_own_up(dim, world_gravity, own, scale, falls):
    world = dim.world(gravity=world_gravity)
    hero = walker(dim, world, feet=-0.905, up=dim.vec(-3, 4), gravity=own, gravity_scale=scale)
    walk(world, hero, (0,), 60)
    assert tuple(hero.up) == approx(dim.vec(-0.6, 0.8))
    assert tuple(hero.position) == approx(dim.vec(0.3 * falls, -0.4 * falls), abs=1e-9)


def test_it_weighs_along_its_own_up(dim):
    stage = Turned(dim, some_turn(dim, 1), gravity=dim.vec(0, 0))
    raft = stage.add(dim.box(6, 0.5), 0, -0.25, mass=100)
    walk(stage.world, stage.walker(0, up=stage.vec(0, 1), gravity=4, mass=50), (0,), 1)
    assert tuple(raft.velocity) == approx(tuple(stage.vec(0, -2 * DT)), abs=1e-6)


@pytest.mark.parametrize("world_gravity", [0, -G])
def test_it_walks_and_jumps_right_round_a_planet(dim, world_gravity):
    world, radius, speed = dim.world(gravity=world_gravity), 8, 6
    dim.fix(world, dim.ball(radius))
    hero = walker(dim, world, feet=radius, gravity=None if world_gravity else G)
    orbit, heights, airborne = radius + 0.905, [], 0
    for step in range(round(math.tau * orbit / speed / DT)):
        hero.up = hero.position
        hero.desired_velocity = direction_of(hero.body, dim.vec(speed, 0))
        if step == 250:
            hero.jump(3)
        world.step()
        heights.append(hero.position.magnitude - orbit)
        airborne += not hero.is_grounded
    # Going round lightens it by v² / r.
    lightened = G - speed**2 / orbit / 2
    assert min(heights) > -1e-3 and max(heights) == approx(3**2 / 2 / lightened, rel=0.2)
    assert airborne < 60 and math.dist(hero.position, dim.vec(0, orbit)) < 0.4


def test_setting_up_turns_its_object_about_the_capsule(dim):
    scene = tumble.Scene(gravity=(0, 0, 0))
    thing = scene.create("Hero")
    add = thing.add_character_controller if dim.n == 3 else thing.add_character_controller2d
    hero = add(center=(0, 1, 0))
    hero.up = dim.vec(5, 0)
    scene.step()
    assert tuple(hero.position) == approx(dim.vec(0, 1)) and hero.velocity.magnitude < 1e-9
    assert tuple(thing.transform.position) == approx((-1, 1, 0))
    assert tuple(thing.transform.up) == approx((1, 0, 0)) and hero.collider.bounds.size.x == approx(
        2
    )
    hero.up = None
    assert thing.transform.position.magnitude < 1e-9 and hero.collider.bounds.size.y == approx(2)
    thing.transform.rotation = turn = Quaternion.euler(0, 0, 90)
    hero.up = dim.vec(-1, 0)  # The script has turned it already.
    assert thing.transform.rotation.angle(turn) < 1e-6


@pytest.mark.parametrize(
    ("rotation", "center", "scale"),
    [((0, 0, 0), (0, 0, 1), (1, 1, 1.5)), ((90, 0, 0), (0, 1, 0), (1, 1.5, 1))],
)
def test_an_object_keeps_its_rotation_in_a_z_up_scene(rotation, center, scale, tmp_path):
    scene, turn = tumble.Scene(gravity=(0, 0, -G)), Quaternion.euler(*rotation)
    scene.create("Floor", position=(0, 0, -0.5)).add_collider(tumble.Box((50, 50, 1)))
    thing = scene.create("Hero", position=(0, 0, 1), rotation=turn, scale=scale)
    hero = thing.add_character_controller(center=center)
    hero.desired_velocity = (0, 0, 0)
    assert (hero.radius, hero.height) == approx((0.5, 3))
    hero.crouch()
    scene.instantiate(thing, position=(5, 0, 1)).name = "Twin"
    tumble.save(scene, tmp_path / "a.tumble.json")
    scene = tumble.load(tmp_path / "a.tumble.json")
    run(scene, 50)
    for each in map(scene.find, ("Hero", "Twin")):
        assert each.transform.position.z == approx(SKIN, abs=1e-4)
        assert each.transform.rotation.angle(turn) < 1e-6 and each.character_controller.stand()
        assert tuple(each.character_controller.collider.bounds.size) == approx((1, 1, 3))


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("is_told", [False, True])
def test_a_ground_check_looks_down(dim, seed, is_told):
    stage = Turned(dim, some_turn(dim, seed), **{"gravity": dim.vec(0, -G)} if is_told else {})
    stage.fix(dim.box(9, 2), 0, 0, 30)
    body = stage.add(dim.ball(0.5), 0, 1.5 / math.cos(math.radians(30)))
    check = GroundCheck(body, up=stage.vec(0, 2) if is_told else None)
    for each in (check, pickle.loads(pickle.dumps(check))):
        assert each.is_grounded and each.slope_angle == approx(30, abs=0.01)


@pytest.mark.parametrize("bad", [(0, 0), (math.nan, 1), (math.inf, 1)])
def test_a_bad_up_changes_nothing(dim, bad):
    world, hero = on_floor(dim)
    for make in (
        lambda: setattr(hero, "up", dim.vec(*bad)),
        lambda: walker(dim, world, up=dim.vec(*bad)),
        lambda: GroundCheck(hero.body, up=dim.vec(*bad)),
    ):
        with pytest.raises(ValueError, match="up must"):
            make()
    assert hero.up is None and world.rigidbodies == (hero.body,)


@pytest.mark.parametrize("name", ["up", "gravity", "knock_threshold", "knock_velocity"])
def test_the_hash_tells_its_settings_apart(dim, name):
    world, hero = on_floor(dim)
    before = world.state_hash()
    setattr(hero, name, dim.vec(0, 1) if name in ("up", "knock_velocity") else 2)
    assert world.state_hash() != before
