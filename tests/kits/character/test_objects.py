"""Making, setting and removing characters; on GameObjects; and the ground check of a body."""

import gc
import math

import pytest
from dimensions import DT, run
from walking import SKIN, feet, ledge, on_floor, ramp, walk, walker

import tumble
from tumble import CharacterController, Constraints, GroundCheck

approx = pytest.approx
BAD = [
    ("radius", -1),
    ("height", 0.1),
    ("step_offset", -1),
    ("slope_limit", 91),
    ("slope_limit", math.nan),
    ("skin_width", 0),
    ("push_force", -1),
    ("mass", math.nan),
    ("gravity_scale", math.inf),
    ("layer", 32),
]


def test_defaults():
    hero = CharacterController(tumble.World(), (1, 2, 3))
    assert (hero.radius, hero.height, hero.step_offset, hero.slope_limit) == (0.5, 2, 0.3, 45)
    assert hero.skin_width == SKIN and hero.desired_velocity is None and not hero.is_grounded
    assert hero.position == hero.body.position == (1, 2, 3)
    assert hero.body.colliders == (hero.collider,)
    with pytest.raises(TypeError, match="must be a World,"):
        CharacterController(tumble.World2D(), (0, 0))


@pytest.mark.parametrize(("name", "value"), BAD)
def test_a_bad_setting_changes_nothing(dim, name, value):
    world, hero = on_floor(dim)
    before = getattr(hero, name)
    with pytest.raises(ValueError, match=name):
        setattr(hero, name, value)
    with pytest.raises(ValueError, match=name):
        walker(dim, world, **{name: value})
    assert getattr(hero, name) == before and world.rigidbodies == (hero.body,)


def test_bad_moves_are_refused(dim):
    _, hero = on_floor(dim)
    start, bad = hero.position, dim.vec(math.nan, 0)
    for name, call in {
        "displacement": lambda: hero.move(bad),
        "velocity": lambda: hero.simple_move(bad),
        "desired_velocity": lambda: setattr(hero, "desired_velocity", bad),
        "position": lambda: setattr(hero, "position", bad),
        "speed": lambda: hero.jump(-1),
        "height": lambda: hero.crouch(5),
        "is_kinematic": lambda: setattr(hero.body, "is_kinematic", False),
    }.items():
        with pytest.raises(ValueError, match=name):
            call()
    assert hero.position == start and hero.desired_velocity is None and not hero.is_crouching


@pytest.mark.parametrize("part", [lambda h: h, lambda h: h.body, lambda h: h.collider])
def test_removal(dim, part):
    world, hero = on_floor(dim, name="Ann")
    walk(world, hero, (1,), 2)
    world.remove(part(hero))
    other = walker(dim, world)
    world.step()
    assert hero.is_removed and "'Ann' removed" in repr(hero) and not other.is_removed
    for use in (lambda: hero.move(dim.vec(1, 0)), lambda: hero.position, hero.crouch):
        with pytest.raises(tumble.RemovedError):
            use()


def test_it_falls_when_its_ground_is_removed(dim):
    world, hero = on_floor(dim)
    world.remove(world.colliders[0])
    assert hero.ground is None and hero.hits == ()
    assert not any(walk(world, hero, (0,), 30)[1]) and feet(hero) < -1


def test_the_step_walks_it_just_as_simple_move_does(dim):
    (world, hero), (other_world, other) = on_floor(dim), on_floor(dim)
    for each in (world, other_world):
        ramp(dim, each, "mesh", 20)
    hero.desired_velocity = dim.vec(4, 99)
    body = hero.body
    del hero
    gc.collect()
    for _ in range(90):
        assert other.simple_move(dim.vec(4, 0))
        world.step()
    assert body.position == other.position


def test_it_is_drawn_between_steps(dim):
    world, hero = on_floor(dim, interpolation=tumble.Interpolation.INTERPOLATE)
    hero.desired_velocity = dim.vec(6, 0)
    world.advance(3.5 * DT)
    assert hero.body.render_position.x == approx(2.5 * 6 * DT)


def in_scene(dim, y=1.005, scale=(1, 1, 1), **options):
    scene = tumble.Scene()
    scene.create("Floor", position=(0, -0.5, 0)).add_collider(dim.box(100, 1))
    thing = scene.create("Hero", position=(0, y, 0), scale=scale)
    add = thing.add_character_controller if dim.n == 3 else thing.add_character_controller2d
    return scene, thing, add(**options)


def play(scene, steps):
    for _ in range(steps):
        scene.step()


def test_it_moves_its_object_whose_scripts_hear_triggers(dim):
    class Player(tumble.Behaviour):
        def fixed_update(self):
            self.game_object.character_controller.simple_move(dim.vec(5, 0))

        def on_trigger_enter(self, other):
            heard.append(other.name)

    (scene, thing, hero), heard = in_scene(dim), []
    scene.create("Coin", position=(3, 1, 0)).add_collider(dim.ball(0.1), is_trigger=True)
    thing.add_behaviour(Player)
    play(scene, 50)
    assert tuple(thing.transform.position) == approx((5, 1.005, 0)) and heard == ["Coin"]
    assert hero.game_object is thing and thing.colliders == (hero.collider,)
    assert hero.ground.game_object is scene.find("Floor") and not tumble.doctor(scene)


@pytest.mark.parametrize("by_step", [False, True])
def test_its_scripts_hear_what_it_hits(dim, by_step):
    class Breaker(tumble.Behaviour):
        def fixed_update(self):
            if not by_step:
                hero.move(dim.vec(0.1, 0))

        def on_controller_collider_hit(self, hit):
            if hit.normal.x < -0.9:
                broken.append(hit.game_object.name)
                scene.destroy(hit.game_object)

    (scene, thing, hero), broken = in_scene(dim), []
    hero.desired_velocity = dim.vec(5, 0) if by_step else None
    for x in (2, 4):
        wall = scene.create(f"Wall {x}", position=(x, 1, 0)).add_collider(dim.box(0.1, 4, 4))
    assert "character is still blocked" in str(hero.body._world.why(thing, wall))
    thing.add_behaviour(Breaker)
    play(scene, 60)
    assert broken == ["Wall 2", "Wall 4"] and hero.position.x > 5


def test_its_transform_teleports_and_turns_it_but_never_tilts_it(dim):
    scene, thing, hero = in_scene(dim)
    thing.transform.position = (9, 1.005, 0)
    thing.transform.rotation = turn = tumble.Quaternion.euler(0, 180, 30)
    hero.move(dim.vec(1, 0))
    scene.step()
    assert hero.position.x == approx(10) and hero.velocity.x == approx(50)
    assert thing.transform.rotation.angle(turn) < 0.01 and hero.collider.bounds.size.y == approx(2)


def test_an_origin_at_the_feet_stays_there(dim):
    scene, thing, hero = in_scene(dim, y=3, scale=(2, 2, 2), center=(0, 1, 0))
    assert (hero.radius, hero.height, hero.position.y) == (1, 4, 5)
    hero.desired_velocity = dim.vec(0, 0)
    play(scene, 60)
    hero.crouch()
    thing.transform.local_scale = (-2, 2, 2)
    play(scene, 2)
    assert hero.height == 2 and thing.transform.position.y == approx(SKIN, abs=1e-4)
    assert hero.stand() and hero.position.y == approx(2 + SKIN, abs=1e-4)


def test_copying_pausing_and_destroying_its_object(dim):
    scene, thing, hero = in_scene(dim, slope_limit=30)
    hero.desired_velocity = dim.vec(1, 0)
    hero.crouch()
    twin = scene.instantiate(thing, position=(5, 0.505, 0)).character_controller
    thing.active = False
    play(scene, 50)
    assert (hero.position.x, twin.position.x, twin.slope_limit) == approx((0, 6, 30))
    assert twin.height == 1 and twin.stand() and twin.height == 2
    scene.destroy(thing)
    owner = twin.game_object
    scene.destroy(twin)
    scene.step()
    assert hero.is_removed and owner.character_controller is None and owner.colliders == ()


def test_a_bad_option_leaves_the_object_as_it_was():
    thing = tumble.Scene().create("Hero")
    with pytest.raises(ValueError, match="slope_limit"):
        thing.add_character_controller(slope_limit=-1)
    with pytest.raises(TypeError, match="position"):
        thing.add_character_controller(position=(0, 0, 0))
    assert thing.rigidbody is None and thing.colliders == ()


def test_a_ground_check_follows_a_jump(dim, kind, ground):
    world = dim.world()
    floor = dim.floor(world, ground)
    body = dim.add(world, dim.convex(kind), 0, 1, constraints=Constraints.FREEZE_ROTATION)
    check = GroundCheck(body)
    assert not check.is_grounded and check.ground is None
    run(world, 90)
    assert body.is_sleeping and check.is_grounded and check.ground.collider is floor
    assert check.slope_angle == approx(0, abs=0.01)
    body.velocity = dim.vec(0, 4)
    world.step()
    assert not check.is_grounded


@pytest.mark.parametrize("make", ["box", "mesh"])
@pytest.mark.parametrize("degrees", [20, 45, 55])
def test_a_ground_check_measures_the_slope(dim, make, degrees):
    world, angle = dim.world(), math.radians(degrees)
    ramp(dim, world, make, degrees, x=0)
    for x in (3, 3.1, 3.2, 3.3, 3.4, 3.5):
        body = dim.add(world, dim.ball(0.5), x, x * math.tan(angle) + 0.5 / math.cos(angle))
        check = GroundCheck(body)
        assert check.slope_angle == approx(degrees, abs=0.01)
        assert check.is_grounded == (degrees <= 45)
        world.remove(body)


@pytest.mark.parametrize("make", ["box", "mesh"])
def test_walls_triggers_and_platforms_that_it_is_inside_are_no_ground(dim, make):
    world = dim.world()
    dim.floor(world, make)
    ledge(dim, world, make, 9, x=0.398)
    dim.fix(world, dim.cube(), 0, 2.6, is_trigger=True)
    dim.fix(world, dim.cube(), 0, 2.8, one_way=True)
    body = dim.add(world, dim.capsule(0.4, 1.8), 0, 4)
    check = GroundCheck(body)
    assert check.ground is None
    body.position = dim.vec(0, 0.9)
    assert check.is_grounded
