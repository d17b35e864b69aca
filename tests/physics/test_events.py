"""Collision and trigger events."""

import itertools
import random

import pytest
from dimensions import DT, RUBBER, G, run
from pytest import approx

from tumble import Phase, TumbleError


def listen(owner, what, phases=("enter", "exit")):
    """A list that gains the phase's name at each event."""
    log = []
    for phase in phases:
        getattr(owner, f"on_{what}_{phase}")(lambda _, phase=phase: log.append(phase))
    return log


ROLES = list(itertools.product(["static", "kinematic", "dynamic"], [False, True]))


@pytest.mark.parametrize(
    ("a", "b"), list(itertools.combinations_with_replacement(ROLES, 2)), ids=str
)
def test_unitys_table(dim, a, b):
    world, colliders = dim.world(0), []
    for x, (role, is_trigger) in ((0, a), (0.999, b)):
        if role == "static":
            colliders.append(dim.fix(world, dim.cube(), x, is_trigger=is_trigger))
        else:
            settings = {"is_trigger": is_trigger, "is_kinematic": role == "kinematic"}
            colliders.append(dim.add(world, dim.cube(), x, **settings).colliders[0])
    logs = [(listen(c, "collision"), listen(c, "trigger")) for c in colliders]
    world.step()
    roles, has_trigger = {a[0], b[0]}, a[1] or b[1]
    collides, triggers = "dynamic" in roles and not has_trigger, has_trigger and roles != {"static"}
    assert logs == [(["enter"] * collides, ["enter"] * triggers)] * 2
    assert (len(world.collision_events()), len(world.trigger_events())) == (collides, triggers)


@pytest.mark.parametrize("speed", [5, 200])
def test_a_collision_as_each_side_feels_it(dim, speed):
    world = dim.world(0)
    floor = dim.floor(world, material=RUBBER)
    ball = dim.add(world, dim.ball(0.5), 2, 1.53, vy=-speed, mass=3, material=RUBBER)
    of_ball, of_floor = [], []
    ball.on_collision_enter(of_ball.append)
    floor.on_collision_enter(of_floor.append)
    log = listen(ball, "collision", ("enter", "stay", "exit"))
    run(world, 30)
    assert log == ["enter", "exit"]
    for (hit,), sign in ((of_ball, 1), (of_floor, -1)):
        (contact,) = hit.contacts
        assert hit.relative_velocity == approx(dim.vec(0, sign * speed), rel=1e-4)
        assert hit.impulse == approx(dim.vec(0, sign * 6 * speed), rel=1e-3)
        assert contact.normal == approx(dim.vec(0, sign))
        assert contact.point == approx(dim.vec(2, 0), abs=0.005)
    assert (of_ball[0].collider, of_ball[0].rigidbody) == (floor, None)
    assert (of_floor[0].this_collider, of_floor[0].rigidbody) == (floor, ball)


def test_the_point_of_a_glancing_bounce_is_where_it_struck(dim):
    world = dim.world(0)
    dim.floor(world, material=RUBBER)
    ball, hits = dim.add(world, dim.ball(0.5), 0, 1.01, 10, -5, material=RUBBER), []
    ball.on_collision_enter(hits.append)
    run(world, 20)
    assert hits[0].contacts[0].point == approx(dim.vec(1.02, 0), abs=0.03)


def test_a_resting_body_stays_with_its_weight_until_it_sleeps(dim, kind, ground):
    world = dim.world()
    dim.floor(world, ground)
    body = dim.add(world, dim.convex(kind), 0, 0.8, mass=2)
    log = listen(body, "collision", ("enter", "stay", "exit"))
    run(world, 35)
    (stay,) = world.collision_events()
    assert (stay.phase, stay.this_collider.rigidbody) == (Phase.STAY, body)
    assert stay.impulse == approx(dim.vec(0, 2 * G * DT), abs=0.005)
    run(world, 90)
    assert log == ["enter"] + ["stay"] * (len(log) - 1)
    assert world.collision_events() == []


def test_a_near_miss_is_no_collision(dim):
    world = dim.world(0)
    dim.fix(world, dim.cube())
    ball = dim.add(world, dim.ball(0.5), -3, 1.005, vx=10)
    log = listen(ball, "collision")
    run(world, 40)
    assert (log, ball.velocity) == ([], dim.vec(10, 0))


def test_a_trigger_follows_the_true_overlap(dim, kind, other_kind):
    world = dim.world(0)
    zone = dim.fix(world, dim.convex(kind), is_trigger=True)
    body = dim.add(world, dim.convex(other_kind), 0, -1.51, vy=3)
    log = listen(zone, "trigger", ("enter", "stay", "exit"))
    for _ in range(60):
        world.step()
        assert (log[-1:] in (["enter"], ["stay"])) == (abs(body.position.y) < 1)
    assert log == ["enter"] + ["stay"] * 39 + ["exit"]
    assert body.velocity == dim.vec(0, 3)


@pytest.mark.parametrize("goes", ["cube", "zone"])
def test_vanishing_inside_a_trigger(dim, goes):
    world = dim.world(0)
    zone, cube = dim.fix(world, dim.cube(4), is_trigger=True), dim.add(world, dim.cube(), name="C")
    log, left = listen(zone, "trigger"), []
    zone.on_trigger_exit(lambda other: left.append((other.name, other.rigidbody)))
    run(world, 5)
    for enabled in (False, True):
        cube.colliders[0].enabled = enabled
        run(world, 2)
    assert log == ["enter", "exit", "enter"]
    world.remove(cube if goes == "cube" else zone)
    run(world, 3)
    assert log == ["enter", "exit"] * 2
    assert left == [("C", cube)] * 2


def test_removal_inside_callbacks(dim):
    world = dim.world()
    floor = dim.floor(world)
    a, b, c = (dim.add(world, dim.cube(), x, 0.6) for x in (0, 3, 6))
    logs = [listen(owner, "collision") for owner in (a, b, c, floor)]
    a.on_collision_enter(lambda _: world.remove(a))
    a.on_collision_exit(lambda _: world.remove(b))
    run(world, 60)
    assert world.rigidbodies == (c,)
    assert logs[:3] == [["enter", "exit"], ["enter", "exit"], ["enter"]]
    assert logs[3] == ["enter"] * 3 + ["exit"] * 2
    assert c.position.y == approx(0.5, abs=0.02)


def test_a_handler_that_raises_costs_no_other_event(dim):
    world = dim.world()
    floor = dim.floor(world)
    cubes = [dim.add(world, dim.cube(), x, 0.5) for x in (0, 3, 6)]
    for cube in cubes[:2]:
        cube.on_collision_enter(lambda _: 1 / 0)
    log = listen(floor, "collision")
    with pytest.raises(ZeroDivisionError):
        world.step()
    assert log == ["enter"] * 3
    run(world, 60)
    assert log == ["enter"] * 3 and all(cube.is_sleeping for cube in cubes)


def test_a_handler_cannot_step_its_world(dim):
    world = dim.world()
    dim.floor(world)
    dim.add(world, dim.cube(), 0, 0.5).on_collision_enter(lambda _: world.step())
    with pytest.raises(TumbleError, match="callback"):
        world.step()
    world.step()
    assert world.time == approx(2 * DT)


def test_triggers_come_first_and_off_stops_a_handler(dim):
    world, log = dim.world(), []
    dim.floor(world)
    cube = dim.add(world, dim.cube(), 0, 0.5)
    dim.fix(world, dim.cube(3), is_trigger=True)
    touching = cube.on_collision_stay(lambda _: log.append("collision"))
    cube.on_trigger_stay(lambda _: log.append("trigger"))
    run(world, 2)
    cube.off(touching)
    world.step()
    assert log == ["trigger", "collision", "trigger"]


def test_a_body_hears_its_later_colliders_and_a_collider_only_itself(dim):
    world = dim.world()
    dim.floor(world)
    body = dim.add(world, dim.cube(), 0, 0.5)
    of_body, of_part = listen(body, "collision"), listen(body.colliders[0], "collision")
    body.add_collider(dim.cube(), position=dim.vec(2, 0))
    run(world, 5)
    assert (of_body, of_part) == (["enter"] * 2, ["enter"])


@pytest.mark.parametrize("speed", [20, 300, 5000])
@pytest.mark.parametrize("mover", ["body", "kinematic body", "trigger"])
def test_a_fast_body_enters_and_exits_a_thin_trigger(dim, kind, speed, mover):
    world = dim.world(0)
    sheet = dim.box(0.01, 4, 4)
    if mover == "trigger":
        gate = dim.add(world, sheet, -3.1, vx=speed, is_trigger=True, is_kinematic=True)
        dim.add(world, dim.convex(kind, 0.1))
    else:
        gate = dim.fix(world, sheet, is_trigger=True)
        dim.add(world, dim.convex(kind, 0.1), -3.1, vx=speed, is_kinematic=mover != "body")
    log = listen(gate, "trigger")
    run(world, 20)
    assert log == ["enter", "exit"]


def test_a_trigger_behind_a_wall_is_not_crossed_but_one_before_it_is_twice(dim):
    world = dim.world(0)
    before, behind = (dim.fix(world, dim.box(0.01, 4, 4), x, is_trigger=True) for x in (-4, 1))
    dim.fix(world, dim.box(0.1, 4, 4), material=RUBBER)
    dim.add(world, dim.ball(0.05), -5.5, vx=200, material=RUBBER)
    logs = listen(before, "trigger"), listen(behind, "trigger")
    run(world, 10)
    assert logs == (["enter", "exit"] * 2, [])


def test_no_python_runs_for_bodies_that_nobody_listens_to(dim, monkeypatch):
    world = dim.world()
    dim.floor(world)
    dim.add(world, dim.cube(), 0, 1)
    monkeypatch.setattr(
        world, "_dispatch_events", lambda: pytest.fail("events were handed to Python")
    )
    run(world, 60)


def meddle(dim, world, rng):
    """Makes one change of any kind."""
    place = dim.vec(rng.uniform(-2, 2), rng.uniform(0, 3), rng.uniform(-1, 1))
    shape = dim.convex(rng.choice(dim.convex_kinds), rng.uniform(0.3, 1.5))
    if len(world.rigidbodies) < 12 or len(world.colliders) < 12:
        world.add_rigidbody(shape, position=place, material=rng.choice([None, RUBBER]))
        return
    body, collider = rng.choice(world.rigidbodies), rng.choice(world.colliders[1:])
    if body.position.magnitude > 50:  # From afar, a move would throw others farther still.
        body.position = place
    rng.choice(
        [
            lambda: world.remove(rng.choice([body, collider])),
            lambda: world.add_collider(shape, position=place, is_trigger=rng.random() < 0.7),
            lambda: body.add_collider(shape, position=dim.vec(0.5, 0)),
            lambda: setattr(collider, "enabled", not collider.enabled),
            lambda: setattr(collider, "is_trigger", not collider.is_trigger),
            lambda: setattr(collider, "layer", rng.randrange(2)),
            lambda: setattr(collider, "shape", shape),
            lambda: setattr(body, "is_kinematic", not body.is_kinematic),
            lambda: setattr(body, "position", place),
            lambda: setattr(body, "velocity", (place - body.position) * 40),
            lambda: body.move_position(place),
            lambda: body.sleep(),
            lambda: world.ignore_layer_collision(0, 1, rng.random() < 0.5),
            lambda: world.ignore_collision(body, collider, rng.random() < 0.5),
        ]
    )()


def history(dim, seed):
    world, rng, steps = dim.world(), random.Random(seed), []
    dim.floor(world)
    for step in range(402):
        if step < 400:
            for _ in range(rng.randrange(3)):
                meddle(dim, world, rng)
        else:
            world.remove(world.group(world.rigidbodies))
        world.step()
        events = world.trigger_events() + world.collision_events()
        steps.append(
            [(type(e), *sorted([e.this_collider.id, e.collider.id]), e.phase) for e in events]
        )
    return steps


@pytest.mark.parametrize("seed", range(12))
def test_every_enter_gets_one_exit_whatever_is_done(dim, seed):
    steps, touching = history(dim, seed), set()
    for *pair, phase in itertools.chain(*steps):
        assert (tuple(pair) in touching) == (phase is not Phase.ENTER)
        if phase is not Phase.STAY:
            touching ^= {tuple(pair)}
    assert not touching and sum(map(len, steps)) > 100
    assert steps == history(dim, seed)
