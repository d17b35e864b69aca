import copy
import pickle

import numpy as np
import pytest
from dimensions import DT, G, run
from soft_scenes import jelly, sheet, taut_sheet

import tumble
from tumble import Phase


def listen(thing, kind="collision"):
    log = []
    for phase in ("enter", "stay", "exit"):
        getattr(thing, f"on_{kind}_{phase}")(lambda news, phase=phase: log.append((phase, news)))
    return log


def phases(log):
    return [phase for phase, _ in log if phase != "stay"]


def resting(dim):
    world = dim.world()
    floor, block = dim.floor(world), jelly(dim, world, y=0.52, mass=3, name="Jelly")
    return world, floor, block


def test_both_sides_hear_of_a_landing_and_of_leaving(dim):
    world = dim.world(air_density=0)
    floor, block = dim.floor(world), jelly(dim, world, y=0.7, damping=0.05)
    of_floor, of_block = listen(floor), listen(block)
    run(world, 60)
    (_, landing), (_, felt) = of_block[0], of_floor[0]
    assert (landing.this_collider, landing.collider, landing.soft_body) == (block, floor, None)
    assert (felt.collider, felt.soft_body, felt.rigidbody) == (block, block, None)
    fall = 0.2 - block.thickness / 2
    assert landing.relative_velocity.y == pytest.approx(np.sqrt(2 * G * fall), abs=1.01 * G * DT)
    assert felt.impulse == -landing.impulse
    assert landing.contacts[0].normal.y == pytest.approx(1)
    assert tuple(landing.contacts[0].point) == pytest.approx(dim.vec(0, 0), abs=0.02)
    block.positions = block.positions + dim.vec(0, 5)
    world.step()
    assert phases(of_block) == ["enter", "exit"] * (len(phases(of_block)) // 2)
    assert [phase for phase, _ in of_floor] == [phase for phase, _ in of_block]


@pytest.mark.parametrize("floor_kind", ["static", "kinematic", "soft"])
def test_the_impulses_add_up_to_the_change_of_momentum(dim, floor_kind):
    world = dim.world(air_density=0, allow_sleep=False)
    if floor_kind == "soft":
        jelly(dim, world, y=-1, size=2, mass=50).pin(None)
    elif floor_kind == "static":
        dim.floor(world)
    else:
        dim.add(world, dim.box(4, 1), y=-0.5, is_kinematic=True)
    block = jelly(dim, world, 0.1, 0.8, mass=3)
    log = listen(block)
    run(world, 40)
    total = sum(collision.impulse.y for _, collision in log)
    assert total == pytest.approx(3 * (block.velocity.y + G * world.time), rel=2e-3)


def test_a_ball_feels_the_net_that_stops_it(dim):
    world = dim.world(gravity=0, air_density=0)
    net = taut_sheet(dim, world, (-1, 0), (1, 0))
    ball = dim.add(world, dim.ball(0.2), y=1, vy=-6, mass=2)
    log = listen(ball)
    run(world, 90)
    assert (log[0][0], log[-1][0], log[0][1].soft_body) == ("enter", "exit", net)
    assert log[0][1].relative_velocity.y == pytest.approx(6, rel=0.02)
    total = sum(collision.impulse.y for _, collision in log)
    assert total == pytest.approx(2 * (ball.velocity.y + 6), rel=1e-3)


def test_a_sleeper_keeps_its_trigger_stay_but_has_no_collision_stay(dim):
    world, floor, block = resting(dim)
    zone = dim.fix(world, dim.cube(0.2), y=0.5, is_trigger=True)  # Wholly inside it.
    run(world, 240)
    assert block.is_sleeping
    touches, of_zone, of_block = listen(block), listen(zone, "trigger"), listen(block, "trigger")
    world.step()
    assert (touches, of_zone, of_block) == ([], [("stay", block)], [("stay", zone)])
    assert (world.trigger_events(stay=False), world.collision_events()) == ([], [])
    assert block.is_touching(floor) and floor.is_touching(block) and block.is_touching(zone)
    assert [c.collider for c in block.get_contacts()] == [floor] == list(block.touching)
    assert floor.get_contacts()[0].impulse.y == pytest.approx(-3 * G * DT, rel=0.02)


def test_a_falling_sheet_passes_through_a_trigger(dim):
    world = dim.world(air_density=0)
    zone = dim.fix(world, dim.cube(0.3), 0.1, -1, is_trigger=True)
    cloth, log = sheet(dim, world, (-1, 0), (1, 0), count=3), listen(zone, "trigger")
    run(world, 60)
    assert [entry for entry in log if entry[0] != "stay"] == [("enter", cloth), ("exit", cloth)]


ENDINGS = {
    "remove it": lambda world, floor, block: world.remove(block),
    "remove the other": lambda world, floor, block: world.remove(floor),
    "remove both": lambda world, floor, block: (world.remove(block), world.remove(floor)),
    "disable it": lambda world, floor, block: setattr(block, "enabled", False),
    "disable the other": lambda world, floor, block: setattr(floor, "enabled", False),
    "ignore": lambda world, floor, block: world.ignore_collision(floor, block),
    "layers": lambda world, floor, block: world.ignore_layer_collision(0, 0),
}


@pytest.mark.parametrize("ending", ENDINGS)
@pytest.mark.parametrize("other", ["floor", "trigger", "older", "newer"])
def test_every_enter_gets_one_exit(dim, other, ending):
    world, floor, block = resting(dim)
    kind = "trigger" if other == "trigger" else "collision"
    if other == "trigger":
        floor = dim.fix(world, dim.cube(), y=1, is_trigger=True)
    elif other != "floor":
        floor = jelly(dim, world, y=1.29, size=0.5, mass=0.2, damping=0.1)
        floor, block = (block, floor) if other == "older" else (floor, block)
    run(world, 300)
    assert block.is_sleeping and block.is_touching(floor)
    logs = listen(block, kind), listen(floor, kind)
    ENDINGS[ending](world, floor, block)
    assert logs == ([], [])
    run(world, 3)
    for log, named in zip(logs, (floor, block), strict=True):
        assert [p for p, news in log if getattr(news, "collider", news) is named] == ["exit"]


@pytest.mark.parametrize("way", ["restore", "copy", "deepcopy", "pickle"])
def test_an_exit_that_is_owed_is_kept_by_copies(dim, way):
    world, _, block = resting(dim)
    run(world, 60)
    world.remove(block)
    if way == "restore":
        snapshot = world.snapshot()
        run(world, 3)
        world.restore(snapshot)
    elif way == "pickle":
        world = pickle.loads(pickle.dumps(world))
    else:
        world = getattr(copy, way)(world)
    world.step()
    (event,) = world.collision_events()
    assert (event.phase, event.this_collider.name) == (Phase.EXIT, "Jelly")
    assert event.this_collider.is_removed


def test_callback_layers_mute_only_the_collider(dim):
    world, floor, block = resting(dim)
    floor.callback_layers = 0
    of_floor, of_block = listen(floor), listen(block)
    run(world, 20)
    assert of_block and not of_floor


def test_a_tear_tells_what_and_where(dim):
    world = dim.world()
    rope = world.add_rope(np.linspace(dim.vec(0, 0), dim.vec(0, -1), 5), pinned=0, tear_strain=0.05)
    rope.pin(-1, dim.add(world, dim.ball(0.05), y=-1, mass=5000))
    tears = []
    rope.on_tear(tears.append)
    while not len(rope.torn):
        assert not tears and not world.tear_events() and world.time < 1
        world.step()
    (tear,), (polled,) = tears, world.tear_events()
    assert isinstance(tear, tumble.TearEvent) and tear.soft_body is polled.soft_body is rope
    (segment,) = tear.elements
    assert [segment] == rope.torn.tolist() == polled.elements.tolist()
    assert tear.points[0] == pytest.approx(rope.positions[segment : segment + 2].mean(axis=0))
    rope.tear_strain = np.inf
    world.step()
    assert len(tears) == 1 and not world.tear_events()


def test_a_tiny_world_that_steps_briefly_still_calls_back(dim):
    world = dim.world(gravity=0)
    rope = world.add_rope([dim.vec(0, 0), dim.vec(1, 0)])
    zone = dim.fix(world, dim.cube(), is_trigger=True)
    run(world, 100)
    log = listen(rope, "trigger")
    run(world, 50)
    assert log == [("stay", zone)] * 50


def test_a_handler_may_remove_its_own_body(dim):
    world, floor, block = resting(dim)
    log = listen(floor)
    block.on_collision_enter(lambda _: world.remove(block))
    run(world, 30)
    assert phases(log) == ["enter", "exit"] and not world.soft_bodies
    with pytest.raises(tumble.RemovedError):
        block.on_tear(print)


def test_off_stops_a_handler(dim):
    world, _, block = resting(dim)
    log = []
    block.off(block.on_collision_enter(log.append))
    run(world, 30)
    assert block.touching and not log
