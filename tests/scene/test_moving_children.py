"""Colliders and kinematic bodies that their parents move push and carry what they meet."""

import math

import pytest
from dimensions import ICE
from pytest import approx

import tumble


def thing(scene, shape, position, parent=None, material=None, **body):
    made = scene.create(position=(*position, 0), parent=parent)
    made.add_collider(shape, material=material)
    if body:
        made.add_rigidbody(**body)
    return made


def ram(dim, speed, jointed=False, **body):
    """A paddle that is a child collider, and a crate on its way, without gravity."""
    scene = tumble.Scene(gravity=(0, 0, 0), units_per_metre=1)
    base = thing(scene, dim.cube(), (0, -3), **body)
    paddle = thing(scene, dim.box(0.1, 1, 1), (0, 3), base)
    crate = thing(scene, dim.cube(0.5), (0.5, 0), mass=2)
    if jointed:
        tail = thing(scene, dim.cube(0.5), (1.5, 0), mass=2)
        joint = tumble.FixedJoint if dim.n == 3 else tumble.FixedJoint2D
        crate.rigidbody._world.add_joint(joint(crate.rigidbody, tail.rigidbody))
    scene.step()
    world, deepest = crate.rigidbody._world, 0
    for _ in range(round(1 / speed / 0.02)):
        paddle.transform.translate((speed * 0.02, 0, 0))
        scene.step()
        gap = world.closest_points(paddle.colliders[0], crate.colliders[0]).distance
        deepest = max(deepest, -gap)
    return base, crate, deepest


@pytest.mark.parametrize("speed", [0.2, 2, 10])
@pytest.mark.parametrize("jointed", [False, True])
def test_a_paddle_gives_a_crate_its_speed_and_does_not_sink_in(dim, speed, jointed):
    _, crate, deepest = ram(dim, speed, jointed, is_kinematic=True)
    assert crate.rigidbody.velocity.x == approx(
        speed, rel=0.02, abs=0.01
    )  # Soft contacts give a little.
    assert deepest < 0.005


def test_the_push_has_its_reaction(dim):
    upright = tumble.Constraints.FREEZE_ROTATION
    base, crate, _ = ram(dim, 2, mass=6, constraints=upright)
    assert crate.rigidbody.velocity.x == approx(1.5, rel=0.02)
    assert base.rigidbody.velocity.x == approx(-0.5, rel=0.02)


def test_a_tray_lifts_and_carries_its_load(dim):
    scene = tumble.Scene(units_per_metre=1)
    base = thing(scene, dim.cube(), (0, -3), is_kinematic=True)
    tray = thing(scene, dim.box(4, 0.2), (0, 2.9), base)
    crate = thing(scene, dim.cube(0.5), (0, 0.25), mass=1)
    for _ in range(100):
        tray.transform.translate((0.01, 0.01, 0))
        scene.step()
    assert crate.transform.position.y == approx(1.25, abs=0.005)
    assert crate.rigidbody.velocity[:2] == approx((0.5, 0.5), abs=0.02)


def test_a_collider_that_is_shifted_into_the_floor_launches_nothing(dim):
    scene = tumble.Scene(units_per_metre=1)
    thing(scene, dim.box(20, 1), (0, -0.5))
    player = scene.create(position=(0, 0.5, 0))
    legs = thing(scene, dim.cube(), (0, 0), player)
    player.add_rigidbody()
    scene.step()
    legs.transform.local_position = (0, -0.3, 0)
    heights = [scene.step() or player.transform.position.y for _ in range(50)]
    assert max(heights) < 0.82 and heights[-1] == approx(0.8, abs=0.005)


def test_a_new_collider_is_placed_without_sweeping(dim):
    scene = tumble.Scene(gravity=(0, 0, 0), units_per_metre=1)
    base = thing(scene, dim.cube(), (0, -3), is_kinematic=True)
    crate = thing(scene, dim.cube(0.5), (0.4, 0), mass=1)
    scene.step()
    thing(scene, dim.box(0.1, 1, 1), (0, 3), base).transform.translate((2, 0, 0))
    scene.step()
    assert crate.rigidbody.velocity.magnitude == 0


@pytest.mark.parametrize("is_kinematic", [True, False])
def test_a_kinematic_child_carries_what_rests_on_it(dim, is_kinematic):
    scene = tumble.Scene(units_per_metre=1)
    thing(scene, dim.box(50, 1), (0, -0.5), material=ICE)
    cart = thing(scene, dim.cube(), (0, 0.5), None, ICE, is_kinematic=is_kinematic)
    deck = thing(scene, dim.box(3, 0.2), (0, 1), cart, is_kinematic=True)
    crate = thing(scene, dim.cube(0.5), (0, 1.85), mass=1)
    cart.rigidbody.velocity = dim.vec(1, 0)
    for _ in range(100):
        scene.step()
    assert crate.rigidbody.velocity.x == approx(1, abs=0.01)
    assert tuple(deck.transform.local_position) == approx((0, 1, 0), abs=1e-9)
    assert deck.rigidbody.velocity.magnitude == 0


@pytest.mark.parametrize("degrees", [6, 18, 30])  # In a step.
@pytest.mark.parametrize(("reach", "is_hit"), [(1.0, True), (1.7, False)])
def test_a_fast_blade_hits_what_is_within_its_reach(dim, degrees, reach, is_hit):
    for angle in range(60, 90, 3):
        scene = tumble.Scene(gravity=(0, 0, 0), units_per_metre=1)
        base = thing(scene, dim.ball(0.1), (0, 0), is_kinematic=True)
        hand = scene.create(parent=base)
        thing(scene, dim.box(1.4, 0.02, 0.1), (0.8, 0), hand)
        ball = thing(scene, dim.ball(0.12), tumble.Vector2(reach, 0).rotated(angle), mass=1)
        scene.step()
        for _ in range(120 // degrees):
            hand.transform.rotate(degrees)
            scene.step()
        blade_speed = math.radians(degrees) / 0.02 * reach
        speed = ball.rigidbody.velocity.magnitude
        # A bead that slides freely from 1 m along a turning rod leaves its end the fastest.
        fastest = math.sqrt(2 * (1.5 + 0.12) ** 2 - 1) * blade_speed
        assert blade_speed < speed < fastest if is_hit else speed == 0


def walker(scene, dim, parent=None):
    hero = scene.create(position=(0, 1.01, 0), parent=parent)
    add = hero.add_character_controller if dim.n == 3 else hero.add_character_controller2d
    return hero, add()


def test_a_character_is_not_blocked_by_what_it_holds(dim):
    scene = tumble.Scene(units_per_metre=1)
    thing(scene, dim.box(50, 1), (0, -0.5))
    hero, controller = walker(scene, dim)
    held = thing(scene, dim.cube(0.5), (1, 0.3), hero, is_kinematic=True)
    for _ in range(100):
        controller.simple_move(dim.vec(3, 0))
        hero.transform.rotate((0, 0.5 if dim.n == 3 else 0, 0))
        scene.step()
        assert tuple(held.transform.local_position) == approx((1, 0.3, 0), abs=1e-9)
    assert hero.transform.position.x == approx(6, abs=1e-6)


def test_a_character_moves_once_with_a_platform_that_is_its_parent(dim):
    scene = tumble.Scene(units_per_metre=1)
    platform = scene.create()
    platform.add_collider(dim.box(3, 1), position=(0, -0.5, 0))
    platform.add_rigidbody(is_kinematic=True)
    hero, controller = walker(scene, dim, platform)
    controller.desired_velocity = dim.vec(0, 0)
    for step in range(110):
        platform.transform.translate((0.02 * (step >= 10), 0, 0))
        scene.step()
    assert hero.transform.position.x == approx(2, abs=0.001)


def test_a_disabled_character_goes_along_as_a_passenger(dim):
    scene = tumble.Scene(gravity=(0, 0, 0), units_per_metre=1)
    cart = thing(scene, dim.cube(), (0, 0), velocity=dim.vec(2, 0))
    hero, controller = walker(scene, dim)
    controller.enabled = False
    hero.transform.parent = cart
    for _ in range(50):
        scene.step()
    assert tuple(hero.transform.position) == approx((2, 1.01, 0), abs=1e-5)
    hero.transform.translate((0, 3, 0))
    controller.enabled = True
    for _ in range(10):
        scene.step()
    assert tuple(hero.transform.position) == approx((2, 4.01, 0), abs=1e-5)


@pytest.mark.parametrize("is_pooled", [False, True])
def test_a_kinematic_body_that_has_just_appeared_is_placed_without_sweeping(dim, is_pooled):
    scene = tumble.Scene(gravity=(0, 0, 0), units_per_metre=1)
    template = thing(scene, dim.cube(), (0, 0), is_kinematic=True)
    template.active = False
    crate = thing(scene, dim.cube(), (5, 0), mass=1)
    scene.step()
    template.active = is_pooled
    new = template if is_pooled else scene.instantiate(template, active=True)
    new.transform.position = (10, 0, 0)
    scene.step()
    assert crate.rigidbody.velocity.magnitude == 0
    new.transform.translate((0.1, 0, 0))
    scene.step()
    assert new.rigidbody.velocity.x == approx(5)


def test_a_character_stays_on_ground_that_is_lowered(dim):
    scene = tumble.Scene(units_per_metre=1)
    floor = thing(scene, dim.box(9, 1), (0, -0.5)).colliders[0]
    _, controller = walker(scene, dim)
    controller.desired_velocity = dim.vec(0, 0)
    for step in range(50):
        floor.position = dim.vec(0, -0.5 - 0.02 * max(step - 10, 0))
        scene.step()
        assert controller.is_grounded or step < 10
