"""A character that something heavy runs into."""

import copy
import math
import pickle

import numpy as np
import pytest
from dimensions import DIMENSIONS, DT, ICE, G, material, run
from turning import Turned, some_turn

import tumble
from tumble import Combine, Constraints, Vehicle

approx = pytest.approx
THREE = DIMENSIONS["3D"]
SLICK = material(0, friction_combine=Combine.MINIMUM)
MASS = 70
FRICTION = 0.6 * G  # The deceleration of a skid. m/s²


def street(dim, turn=None, walks=True, **settings):
    stage = Turned(dim, turn)
    stage.floor()
    hero = stage.walker(0, **settings)
    hero.desired_velocity = dim.vec(0, 0) if walks else None
    return stage, hero


def sled(stage, mass, speed, gap=1, **settings):
    """A block that slides without friction, and whose front is `gap` from a character at x = 0."""
    settings = {"material": SLICK, "constraints": Constraints.FREEZE_ROTATION} | settings
    return stage.add(stage.dim.box(2, 1.2), -1.4 - gap, 0.6, vx=speed, mass=mass, **settings)


def depth_in(hero, *colliders):
    world = hero.body._world
    return max(-world.closest_points(hero.collider, other).distance for other in colliders)


def until_knocked(world, hero):
    for _ in range(300):
        world.step()
        if any(hero.knock_velocity):
            return
    raise AssertionError("it was never knocked")


@pytest.mark.parametrize("walks", [False, True])
@pytest.mark.parametrize("seed", range(8))
def test_a_blow_shares_out_momentum_and_friction_stops_both(dim, seed, walks):
    chance = np.random.default_rng(seed)
    mass, speed = math.exp(chance.uniform(4, 6.3)), chance.uniform(2, 9)
    stage, hero = street(dim, some_turn(dim, seed) if seed % 2 else None, walks)
    block = sled(stage, mass, speed, chance.uniform(0.5, 1))
    until_knocked(stage.world, hero)
    stage.world.step()
    shared, slowing = mass * speed / (mass + MASS), FRICTION * MASS / (mass + MASS)
    for velocity in (block.velocity, hero.knock_velocity):
        assert tuple(stage.back(velocity)) == approx(dim.vec(shared - slowing * DT, 0), abs=0.03)
    for _ in range(round(shared / slowing / DT) + 30):
        stage.world.step()
        assert depth_in(hero, *block.colliders) < 0.01 and hero.is_grounded
    assert stage.back(hero.position).x == approx(shared**2 / (2 * slowing), rel=0.02, abs=0.03)
    assert not any(hero.knock_velocity) and hero.body.is_kinematic


@pytest.mark.parametrize(("mass", "speed"), [(30, 80), (2000, 60), (1e5, 0.5), (math.inf, 5)])
@pytest.mark.parametrize("gap", [2, 2.3, 2.6])
def test_any_heavy_body_carries_on(dim, mass, speed, gap):
    stage, hero = street(dim)
    ball = stage.add(dim.ball(0.15), -0.55 - gap * min(speed, 1), 1, vx=speed, mass=mass)
    ball.use_gravity = False
    until_knocked(stage.world, hero)
    stage.world.step()
    assert ball.velocity.x == approx(speed / (1 + MASS / mass), rel=0.01)
    assert hero.position.x - ball.position.x > 0.54


def test_a_bouncy_blow_is_elastic(dim):
    stage, hero = street(dim, mass=100)
    bouncy = material(0, 1, friction_combine=Combine.MINIMUM, bounce_combine=Combine.MAXIMUM)
    block = sled(stage, 300, 4, material=bouncy)
    until_knocked(stage.world, hero)
    assert (block.velocity.x, hero.knock_velocity.x) == approx((2, 6), abs=0.05)


@pytest.mark.parametrize(
    ("mass", "speed", "threshold"), [(0.4, 30, 1), (10, 6, 1), (100, 3, 5), (5000, 20, math.inf)]
)
def test_it_stands_firm_up_to_its_threshold(dim, mass, speed, threshold):
    stage, hero = street(dim, knock_threshold=threshold)
    block = sled(stage, mass, speed)
    run(stage.world, 60)
    assert abs(hero.position.x) < 0.006 and abs(block.velocity.x) < 0.01


def test_the_ground_takes_what_falls_on_its_head(dim):
    stage, hero = street(dim)
    safe = stage.add(dim.cube(), 0, 4, mass=500)
    run(stage.world, 60)
    assert tuple(hero.position) == approx(dim.vec(0, 0.905), abs=1e-3) and safe.position.y > 2.29


@pytest.mark.parametrize("own", [-3, 3])
@pytest.mark.parametrize("way", ["desired_velocity", "simple_move", "move"])
def test_its_own_walk_has_momentum(dim, own, way):
    stage, hero = street(dim, walks=False)
    block = sled(stage, 140, 9, gap=2)
    hero.desired_velocity = dim.vec(own, 0) if way == "desired_velocity" else None
    after = 0
    while after < 2:
        if way != "desired_velocity":
            hero.move(dim.vec(own * DT, -0.01)) if way == "move" else hero.simple_move(
                dim.vec(own, 0)
            )
        stage.world.step()
        after += any(hero.knock_velocity)
    shared = (140 * 9 + MASS * own) / 210
    # A walk that the block has cut short has lost its momentum to the feet.
    assert shared - 0.1 < block.velocity.x < max(shared, 6) + 0.1


@pytest.mark.parametrize("mass", [300, 30_000])
@pytest.mark.parametrize("wall", [0.405, 0.5, 3])
def test_a_wall_behind_it_stops_both(dim, mass, wall):
    stage, hero = street(dim)
    behind = stage.fix(dim.box(0.1, 8, 8), wall + 0.05, 0)
    block = sled(stage, mass, 15)
    for _ in range(60):
        stage.world.step()
        assert depth_in(hero, behind) < 1e-4 and depth_in(hero, *block.colliders) < 0.02
    assert hero.position.x == approx(wall - 0.405, abs=0.01) and abs(block.velocity.x) < 0.05
    assert not any(hero.knock_velocity)


@pytest.mark.parametrize("line", ["hh", "hhhh", "ch", "hc", "hch"])
@pytest.mark.parametrize("gap", [0.01, 0.4])
def test_a_blow_passes_through_crates_and_characters(dim, line, gap):
    stage = Turned(dim)
    stage.floor()
    for i, kind in enumerate(line):
        x = i * (0.8 + gap)
        stage.walker(x) if kind == "h" else stage.add(
            dim.box(0.8, 1.6), x, 0.8, mass=10, material=SLICK
        )
    block = sled(stage, 1000, 15, gap=0.3)
    run(stage.world, 12)
    total = 1000 + MASS * line.count("h") + 10 * line.count("c")
    most_lost = line.count("h") * MASS * FRICTION * 12 * DT / total
    assert -most_lost - 0.1 < block.velocity.x - 15_000 / total < 0.1


def test_a_lasting_push_moves_it_once_it_is_twice_its_weight(dim):
    stage, hero = street(dim)
    block = sled(stage, 1000, 0, gap=0)
    for force, steps in ((1200, 30), (3000, 65)):
        assert hero.position.x == approx(0, abs=1e-3)
        for _ in range(steps):
            block.add_force(dim.vec(force, 0))
            stage.world.step()
    assert block.velocity.x == approx((3000 - MASS * FRICTION) / 1070 * 64 * DT, rel=0.03)


@pytest.mark.parametrize("walks", [False, True])
def test_a_script_throws_it_on_a_parabola(dim, walks):
    stage, hero = street(dim, some_turn(dim, 2), walks)
    stage.world.step()
    hero.knock_velocity = stage.vec(3, 5)
    path = []
    for _ in range(150):
        stage.world.step()
        path.append(stage.back(hero.position))
    flight = 3 * 2 * 5 / G
    assert max(p.y for p in path) - 0.905 == approx(5**2 / (2 * G), abs=0.01)
    assert flight - 0.06 < path[-1].x < flight + 3**2 / (2 * FRICTION) + 0.06
    assert hero.is_grounded and not any(hero.knock_velocity) and path[-1] == path[-2]


@pytest.mark.parametrize(("friction", "grip"), [(0.3, 0.3), (1, 1), (0, 0.1)])
def test_it_skids_as_far_as_the_ground_lets_it(dim, friction, grip):
    stage = Turned(dim)
    stage.floor(material=material(friction))
    hero = stage.walker(0)
    hero.knock_velocity = dim.vec(3, 0)
    run(stage.world, 200)
    assert hero.position.x == approx(3**2 / (2 * grip * G), abs=0.005)


@pytest.mark.parametrize("gravity", [0, -G])
def test_it_comes_to_rest_in_a_game_seen_from_above(dim, gravity):
    stage = Turned(dim, gravity=dim.vec(0, gravity))
    hero = stage.walker(0, -0.905)
    hero.knock_velocity = dim.vec(3, 4)
    run(stage.world, 60)
    assert tuple(hero.position / (5 / (2 * FRICTION))) == approx(dim.vec(3, 4), abs=0.01)


def test_it_comes_to_rest_on_its_platform(dim):
    stage = Turned(dim)
    deck = stage.add(dim.box(40, 1), 0, -0.5, vx=10, is_kinematic=True)
    hero = stage.walker(0)
    cargo = stage.add(dim.cube(), -1.2, 0.5, vx=10, mass=500, material=ICE)
    hero.desired_velocity = dim.vec(0, 0)
    run(stage.world, 30)
    start = hero.position.x - deck.position.x
    assert not any(hero.knock_velocity) and cargo.velocity.x == approx(10)
    hero.knock_velocity = dim.vec(13, 0)
    run(stage.world, 60)
    assert hero.position.x - deck.position.x - start == approx(3**2 / (2 * FRICTION), abs=0.01)
    assert not any(hero.knock_velocity) and hero.velocity.x == approx(10)


@pytest.mark.parametrize("gap", np.linspace(1, 1.16, 6))
def test_a_script_hears_of_the_blow_once(dim, gap):
    stage, hero = street(dim)
    block, heard = sled(stage, 210, 10, gap), []
    for phase in ("enter", "stay", "exit"):
        getattr(hero.body, f"on_collision_{phase}")(lambda c, phase=phase: heard.append((phase, c)))
    run(stage.world, 30)
    block.velocity = dim.vec(0, 0)
    run(stage.world, 120)
    phases, blow = [phase for phase, _ in heard], heard[0][1]
    assert phases == ["enter", *["stay"] * (len(phases) - 2), "exit"] and len(phases) > 20
    assert blow.rigidbody is block and blow.relative_velocity.x == approx(10, abs=0.01)
    assert tuple(blow.impulse) == approx(dim.vec(MASS * 7.5, 0), abs=5)


def test_a_near_miss_leaves_it_alone():
    def path(has_traffic):
        stage, hero = street(THREE)
        hero.desired_velocity = (1, 0, 0)
        if has_traffic:
            stage.add(THREE.cube(), -5, 0.5, 0.92, vx=30, mass=1000, material=SLICK)
        run(stage.world, 30)
        return hero.position

    assert path(True) == path(False)


def run_over(seed, turn=None):
    """A car at full throttle, which brakes once it has hit someone."""
    chance, stage = np.random.default_rng(seed), Turned(THREE, turn)
    stage.floor()
    car = Vehicle.car(stage.world, rotation=stage.turn, trailer=seed % 2 == 1)
    hero = stage.walker(chance.uniform(-0.6, 0.6), z=-chance.uniform(5, 20))
    hero.desired_velocity = (0, 0, 0) if seed % 3 else None
    car.throttle = 1
    while not any(hero.knock_velocity):
        before = car.speed
        stage.world.step()
    car.throttle = 0
    run(stage.world, 3)
    mass = sum(body.mass for body in car.bodies)
    assert car.speed == approx(before * mass / (mass + MASS), abs=0.15)
    car.brake = 1
    for _ in range(200):
        stage.world.step()
        assert depth_in(hero, *car.body.colliders) < 0.01
    assert hero.is_grounded and not any(hero.knock_velocity)
    return stage.back(hero.position)


@pytest.mark.parametrize("seed", range(4))
def test_a_car_carries_on_in_any_world(seed):
    assert math.dist(run_over(seed), run_over(seed, some_turn(THREE, seed))) < 0.05


@pytest.mark.parametrize("wall", [0.5, 0.7, 1.5, 3.6])
@pytest.mark.parametrize("speed", [8, 24])
def test_a_car_pins_it_against_a_wall(wall, speed):
    stage, hero = street(THREE)
    behind = stage.world.add_collider(tumble.Box((9, 9, 1)), position=(0, 0, -wall - 0.5))
    car = Vehicle.car(stage.world, (0, 0, 5))
    car.body.velocity, car.throttle = (0, 0, -speed), 1
    for _ in range(90):
        stage.world.step()
        assert depth_in(hero, behind, *car.body.colliders) < 0.01 and car.speed > -1
    assert abs(car.speed) < 0.05 and hero.position.z == approx(0.4 - wall, abs=0.01)


def test_a_knock_goes_on_in_every_copy(dim, tmp_path):
    stage, hero = street(dim, some_turn(dim, 0), walks=False)
    world = stage.world
    sled(stage, 100, 8)
    until_knocked(world, hero)
    hero.knock_velocity += stage.vec(0, 3)
    run(world, 3)
    data, batch = bytes(world.snapshot()), tumble.WorldBatch(world, 2)
    tumble.save(world, tmp_path / "a.tumble.json")
    scene = tumble.load(tmp_path / "a.tumble.json")
    exact = [world.copy(), copy.deepcopy(world), pickle.loads(pickle.dumps(world))]
    near = [tumble.Snapshot.from_bytes(data, exact=False).to_world()]
    near.append(scene.world if dim.n == 3 else scene.world2d)
    for each in (world, batch, *exact, *near):
        run(each, 50)
    assert {each.state_hash() for each in (*exact, batch.world(1))} == {world.state_hash()}
    for each in near:
        assert math.dist(each.rigidbodies[0].position, hero.position) < 0.05


def test_it_drops_when_what_pinned_it_in_the_air_has_gone(dim):
    stage, hero = street(dim, walks=False)
    stage.fix(dim.box(1, 8, 8), 1, 0)
    hero.knock_velocity = dim.vec(0, 3)
    run(stage.world, 12)
    rails = Constraints.FREEZE_ROTATION | Constraints.FREEZE_POSITION_Y
    ram = stage.add(dim.cube(), -1, 1.4, vx=5, mass=500, constraints=rails)
    for _ in range(60):
        ram.add_force(dim.vec(20_000, 0))
        stage.world.step()
    assert hero.position.y > 1.1
    stage.world.remove(ram)
    run(stage.world, 60)
    assert hero.is_grounded


def test_a_knock_leaves_its_body_as_it_was(dim):
    stage, hero = street(dim, interpolation=tumble.Interpolation.INTERPOLATE)
    hero.body.add_collider(dim.ball(0.2), position=dim.vec(0, 1.2))
    balloon = stage.add(dim.ball(0.1), 0, 3, mass=0.01, gravity_scale=-1)
    rope = tumble.DistanceJoint if dim.n == 3 else tumble.DistanceJoint2D
    stage.world.add_joint(rope(balloon, hero.body))
    names = *tumble._core.BODY_SETTINGS, "mass", "velocity"
    before = [getattr(hero.body, name) for name in names]
    sled(stage, 100, 5)
    until_knocked(stage.world, hero)
    run(stage.world, 10)
    assert [getattr(hero.body, name) for name in names] == before and hero.position.x > 0.3


def test_a_teleport_ends_a_knock(dim):
    stage, hero = street(dim)
    hero.knock_velocity = dim.vec(5, 5)
    stage.world.step()
    hero.position = dim.vec(9, 0.905)
    run(stage.world, 5)
    assert hero.position.x == 9 and not any(hero.knock_velocity)


@pytest.mark.parametrize("count", [2, 3, 4])
def test_a_row_of_characters_stops_under_a_push_that_their_friction_holds(dim, count):
    stage = Turned(dim)
    stage.floor()
    row = [stage.walker(0.8 * i) for i in range(count)]
    block = sled(stage, 300, 2, gap=0)
    for _ in range(200):
        block.add_force(dim.vec(0.6 * count * MASS * FRICTION, 0))
        stage.world.step()
    assert row[-1].position.x > 0.8 * count - 0.5 and abs(block.velocity.x) < 1e-3
    assert not any(any(hero.knock_velocity) for hero in row)


@pytest.mark.parametrize("slope", [48, 52, 58])
@pytest.mark.parametrize("speed", [3, 4, 5, 6])
def test_it_keeps_its_footing_at_the_foot_of_a_steep_slope(dim, slope, speed):
    stage, hero = street(dim, walks=False)
    stage.fix(dim.box(12, 1, 30), 1.2, -0.5, slope)
    ball = stage.add(dim.ball(0.6), -1.1, 0.6, vx=speed, mass=180)
    until_knocked(stage.world, hero)
    run(stage.world, 150)
    ball.velocity = dim.vec(-2, 0)
    run(stage.world, 60)
    assert not any(hero.knock_velocity)
    assert hero.is_grounded and hero.position.y == approx(0.905, abs=0.003)


@pytest.mark.parametrize("radius", [0.3, 0.33, 0.36])
def test_it_keeps_its_footing_between_a_low_ball_and_a_wall(dim, radius):
    stage, hero = street(dim, walks=False)
    stage.fix(dim.box(1, 8, 8), 1.5, 0)
    stage.add(dim.ball(radius), -1, radius, vx=6, mass=2000, material=SLICK)
    run(stage.world, 90)
    assert hero.position.x == approx(0.6, abs=0.01) and not any(hero.knock_velocity)
    assert hero.is_grounded and hero.position.y == approx(0.905, abs=0.003)


@pytest.mark.parametrize("way", ["desired_velocity", "simple_move"])
@pytest.mark.parametrize("speed", [5, 6, 7, 8])
def test_it_rests_once_it_is_wedged_between_a_car_and_a_steep_slope(way, speed):
    stage, hero = street(THREE, walks=way == "desired_velocity")
    stage.fix(THREE.box(12, 1, 30), 1.5, -0.5, 52)
    car = Vehicle.car(stage.world, (-3, 0, -0.4), rotation=tumble.Quaternion.euler(0, -88, 0))
    car.body.velocity = (speed, 0, 0)
    for step in range(300):
        car.brake = float(step > 20)
        if way == "simple_move":
            hero.simple_move((0, 0, 0))
        stage.world.step()
    assert hero.position.x > 0.2 and not any(hero.knock_velocity)


@pytest.mark.parametrize("aside", [0.5, 1, 2])
def test_a_walk_that_a_squeeze_stops_is_no_knock_the_other_way(aside):
    stage, hero = street(THREE)
    stage.fix(THREE.box(1, 8, 30), 1.5, 0)
    rails = Constraints.FREEZE_ROTATION | Constraints.FREEZE_POSITION_Z
    press = stage.add(THREE.box(2, 1.2, 30), -1.6, 0.6, vx=3, mass=2000, constraints=rails)
    hero.desired_velocity = (0, 0, aside)
    for _ in range(120):
        press.add_force((30_000, 0, 0))
        stage.world.step()
    assert hero.position.x == approx(0.6, abs=0.01) and not any(hero.knock_velocity)
