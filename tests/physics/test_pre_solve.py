"""A pre-solve handler vetoes a contact or changes its surface."""

import math

import pytest
from dimensions import DT, ICE, G, run
from pytest import approx

import tumble


def setting(**values):
    def handler(contact):
        for name, value in values.items():
            setattr(contact, name, value)

    return handler


@pytest.mark.parametrize("speed", [0, 5, 60, 900])
@pytest.mark.parametrize("floor", ["box", "mesh"])
def test_a_vetoed_floor_is_fallen_through_without_events(dim, speed, floor):
    world = dim.world()
    dim.floor(world, floor, size=10).on_pre_solve(setting(enabled=False))
    ball = dim.add(world, dim.ball(0.2), 0.3, 1, vy=-speed)
    ball.on_collision_enter(pytest.fail)
    run(world, 60)
    assert ball.position.y == approx(1 - speed - G / 2, rel=1e-4)


def test_a_ricochet_is_asked_about_too(dim):
    world = dim.world(0)
    elastic = tumble.PhysicsMaterial(friction=0, bounciness=1)
    dim.fix(world, dim.box(0.1, 9, 9), 1.05, material=elastic)
    dim.fix(world, dim.box(0.1, 9, 9), -1, material=elastic).on_pre_solve(setting(enabled=False))
    ball = dim.add(world, dim.ball(0.05), vx=300, material=elastic)
    world.step()
    assert ball.position.x == approx(0.95 - (300 * DT - 0.95), abs=0.02)


def test_the_normal_makes_a_one_way_platform(dim):
    def only_from_above(contact):
        contact.enabled = contact.normal.y < -0.5 and contact.relative_velocity.y < 0.1

    world = dim.world()
    dim.fix(world, dim.box(4, 0.2), 0, 1.9).on_pre_solve(only_from_above)
    ball = dim.add(world, dim.ball(0.2), vy=8)
    run(world, 180)
    assert ball.position.y == approx(2.2, abs=0.002)


@pytest.mark.parametrize("friction", [0, 0.2, 1])
@pytest.mark.parametrize("floor", ["box", "mesh"])
def test_friction_sets_the_deceleration(dim, friction, floor):
    world = dim.world()
    dim.floor(world, floor)
    crate = dim.add(world, dim.box(1, 0.2), 0, 0.1, vx=12)
    crate.on_pre_solve(setting(friction=friction))
    run(world, 30)
    assert crate.velocity.x == approx(12 - friction * G / 2, abs=0.03)


@pytest.mark.parametrize("speed", [4, 40, 400])
@pytest.mark.parametrize("bounciness", [0, 0.5, 1])
def test_bounciness_sets_the_rebound(dim, speed, bounciness):
    world = dim.world(0)
    dim.floor(world, material=tumble.PhysicsMaterial(bounciness=0.4))
    ball = dim.add(world, dim.ball(0.1), 0, 0.52, vy=-speed)
    ball.on_pre_solve(setting(bounciness=bounciness))
    run(world, 20)
    assert ball.velocity.y == approx(speed * bounciness, abs=0.002 * speed)


@pytest.mark.parametrize("is_floors", [True, False])
def test_a_surface_velocity_is_the_receivers(dim, is_floors):
    world = dim.world()
    floor, crate = dim.floor(world), dim.add(world, dim.cube(), 0, 0.5)
    (floor if is_floors else crate).on_pre_solve(setting(surface_velocity=dim.vec(1.5, 0)))
    run(world, 60)
    assert crate.velocity.x == approx(1.5 if is_floors else -1.5, abs=0.01)


def test_a_change_lasts_for_one_step_and_only_pairs_that_ask_are_asked(dim):
    world, asked = dim.world(allow_sleep=False), []
    floor = dim.floor(world)
    crate, _ = (dim.add(world, dim.cube(), x, 0.5) for x in (0, 5))
    run(world, 30)

    @crate.on_pre_solve
    def look(contact):
        asked.append((contact.collider, contact.friction, contact.normal.y, crate.position.y))
        contact.friction = 0.1

    run(world, 5)
    assert asked == [(floor, approx(0.6), approx(1), approx(0.5, abs=0.002))] * 5
    crate.off(look)
    run(world, 5)
    assert len(asked) == 5


def test_a_ball_that_asks_still_follows_a_loop(dim):
    def lap(asks):
        world = dim.world(0)
        turns = [math.tau * (i + 0.5) / 256 for i in range(257)]
        ring = dim.profile([(2 * math.sin(a), -2 * math.cos(a)) for a in turns])
        world.add_collider(ring, material=ICE)
        ball = dim.add(world, dim.ball(0.1), 0, 0.1 - 2 * math.cos(math.pi / 256), 10, material=ICE)
        if asks:
            ball.on_pre_solve(lambda contact: None)
        run(world, 60)
        return ball.velocity.magnitude

    assert lap(True) == approx(lap(False), rel=1e-3)


def test_results_are_the_same_on_any_number_of_threads_and_after_a_restore(dim):
    def pile(threads):
        world, order = dim.world(threads=threads), []
        dim.floor(world)
        for i in range(300):
            body = dim.add(world, dim.cube(), i % 30 * 1.01 + i // 30 * 0.1, 0.6 + i // 30 * 1.1)
            body.on_pre_solve(lambda contact: order.append(contact.collider.id))
            if i % 3 == 0:
                body.on_pre_solve(setting(friction=0.1, bounciness=0.5))
        run(world, 20)
        saved = world.snapshot()
        run(world, 10)
        first = world.state_hash()
        world.restore(saved)
        run(world, 10)
        assert world.state_hash() == first
        return first, order

    assert pile(1) == pile(3)


def test_an_edit_is_refused_and_an_error_is_raised_after_a_whole_step(dim):
    world = dim.world()
    dim.floor(world)
    crate = dim.add(world, dim.cube(), 0, 0.5)
    edits = [
        lambda: world.remove(crate),
        lambda: crate.add_force(dim.vec(0, 1)),
        lambda: dim.add(world, dim.cube()),
        world.snapshot,
        world.step,
    ]
    crate.on_pre_solve(lambda contact: edits.pop()())
    for steps in range(1, 6):
        with pytest.raises(tumble.TumbleError, match="pre-solve handler"):
            world.step()
        assert world.time == approx(steps * DT)
    assert world.rigidbodies == (crate,) and crate.position.y == approx(0.5, abs=0.002)


def test_a_script_is_asked(dim):
    class Ghost(tumble.Behaviour):
        def on_pre_solve(self, contact):
            contact.enabled = not contact.game_object.compare_tag("Veil")
            self.height = self.transform.position.y

    scene = tumble.Scene()
    scene.create("Floor", position=(0, -0.5, 0)).add_collider(dim.box(9, 1))
    scene.create("Veil", position=(0, 2, 0), tag="Veil").add_collider(dim.box(9, 1))
    ball = scene.create("Ball", position=(0, 4, 0))
    ball.add_collider(dim.ball(0.5)), ball.add_rigidbody()
    ghost = ball.add_behaviour(Ghost)
    for _ in range(100):
        scene.step()
    assert (ghost.height, ball.transform.position.y) == approx((0.5, 0.5), abs=0.002)
