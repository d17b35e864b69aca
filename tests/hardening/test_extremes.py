"""Crowds, huge forces and extreme sizes work, or are refused by the limit's name."""

import math
import warnings

import numpy as np
import pytest
from dimensions import DT, G, run
from pytest import approx

import tumble


def test_ten_thousand_bodies_at_one_point_are_refused_until_they_are_spread(dim):
    world = dim.world()
    faller = dim.add(world, dim.ball(0.5), -50, 0)
    crowd = world.add_rigidbodies(dim.cube(), [dim.vec(7, 3)] * 10_000)
    before = world.state_hash()
    for _ in range(2):
        with pytest.raises(tumble.TumbleError, match=r"1320032 pairs .* near \(7, 3"):
            world.step()
    assert world.state_hash() == before
    crowd.positions = [dim.vec(2 * (i % 100), 2 * (i // 100)) for i in range(10_000)]
    world.step()
    assert world.stats.contacts == 0 and faller.velocity.y == approx(-G * DT)


def test_a_crowd_whose_layer_ignores_itself_is_no_crowd(dim):
    world = dim.world()
    world.ignore_layer_collision(1, 1)
    sparks = world.add_rigidbodies(dim.ball(0.1), [dim.vec(0, 0)] * 2000, layer=1)
    world.step()
    assert sparks.velocities[:, 1] == approx(-G * DT)


def test_a_hundred_bodies_at_one_point_part(dim, kind):
    """Overlap is undone at 3 m/s, so at worst they form a row whose ends move at 50 times that."""
    world = dim.world(gravity=0)
    crowd = world.add_rigidbodies(dim.convex(kind), [dim.vec(0, 0)] * 100)
    for _ in range(600):
        world.step()
        assert np.abs(crowd.velocities).max() < 150
    places = crowd.positions
    distances = np.linalg.norm(places[:, None] - places, axis=2) + np.eye(100)
    assert distances.min() > (0.59 if kind == "capsule" else 0.98)


@pytest.mark.parametrize("force", [1e6, 1e9, 1e12, 1e20, 1e30])
@pytest.mark.parametrize("way", [(1, 0), (0, -1), (0, 1)])
@pytest.mark.parametrize("how", ["add_force", "add_torque", "off_centre"])
def test_an_enormous_force_poisons_no_other_body(dim, force, way, how):
    def outcome(size):
        world = dim.world()
        dim.floor(world)
        victim = dim.add(world, dim.cube(), 20, 0.5, name="Victim")
        bystanders = world.group([dim.add(world, dim.cube(), -20, 0.5 + i) for i in range(3)])
        with warnings.catch_warnings(record=True) as advice:
            warnings.simplefilter("always")
            for _ in range(5):
                push = np.multiply(dim.vec(*way), size)
                if how == "add_torque":
                    victim.add_torque(dim.about_z(size))
                elif how == "add_force":
                    victim.add_force(push)
                else:
                    victim.add_force_at_position(push, victim.position + dim.vec(0.3, 0.3))
                world.step()
        assert np.isfinite([*victim.position, *victim.velocity]).all()
        return bystanders.positions, [str(item.message) for item in advice]

    places, advice = outcome(force)
    assert places == approx(outcome(0)[0], abs=1e-6)
    assert all("Victim passed 1e9" in text for text in advice)
    assert advice or force <= 1e12 or (how, way) == ("add_force", (0, -1))


def test_a_body_stops_at_the_edge_of_what_can_be_stored(dim):
    world = dim.world()
    body = dim.add(world, dim.cube(), 0, -1e12 + 1, name="Diver")
    with pytest.warns(tumble.PhysicsWarning, match="Diver.*1e12 m"):
        run(world, 50)
    assert body.position.y >= -1e12
    opened = tumble.Snapshot.from_bytes(bytes(world.snapshot()), exact=False).to_world()
    assert opened.rigidbodies[0].position == body.position


def test_a_flat_body_drops_its_whole_turns_at_the_edge_of_what_can_be_stored():
    world = tumble.World2D.textbook()
    wheel = world.add_rigidbody(tumble.Circle(1), rotation=1e12, angular_velocity=1)
    run(world, 50)
    assert wheel.rotation == approx(1e12 % 360 + 57.296, abs=0.05)


def test_a_runaway_takes_its_neighbours_nowhere(dim):
    world = dim.world()
    dim.floor(world)
    stack = [dim.add(world, dim.cube(), 0, 0.5 + i, name=f"crate {i}") for i in range(3)]
    pin = tumble.FixedJoint if dim.n == 3 else tumble.FixedJoint2D
    world.add_joint(pin(stack[1], stack[2]))
    run(world, 10)
    stack[1].mass = 1e-15
    stack[1].add_force(dim.vec(1e30, -1e30))
    with pytest.warns(tumble.PhysicsWarning, match="passed 1e9") as advice:
        world.step()
    assert any("crate 1" in str(item.message) for item in advice)
    stack[1].mass = 1
    run(world, 60)
    for height, body in enumerate(stack):
        assert body.position == approx(dim.vec(0, 0.5 + height), abs=0.02)


@pytest.mark.parametrize("size", [1e-3, 1e4])
def test_bodies_from_1_mm_to_10_km_land_and_rest(dim, kind, size):
    """Each falls a tenth of its size onto a floor of 100 km."""
    world = dim.world()
    dim.fix(world, dim.box(1e5, 2e4, 1e5), 0, -1e4)
    body = dim.add(world, dim.convex(kind, size), 0, 0)
    rest = -body.colliders[0].bounds.min.y
    body.position = dim.vec(0, rest + size / 10)
    run(world, 120 + round(math.sqrt(size / 5 / G) / DT))
    assert body.position.y == approx(rest, abs=size / 10 if size < 1 else 0.01)
    assert body.is_sleeping


def test_sizes_beyond_the_limits_are_refused_by_name(dim):
    for size in (1e-7, 1e10):
        with pytest.raises(ValueError, match="from 1e-6 to 1e9"):
            dim.ball(size)


@pytest.mark.filterwarnings("ignore::tumble.PhysicsWarning")
@pytest.mark.parametrize("start", [0, 1e12 - 1])
def test_a_character_stays_within_what_can_be_stored(dim, start):
    world = dim.world()
    kind = tumble.CharacterController if dim.n == 3 else tumble.CharacterController2D
    hero = kind(world, dim.vec(start, 3), skin_width=0.005 if start else 1e9)
    for x in (-1, 0, 1):
        dim.add(world, dim.convex("capsule"), x, 1, angular_velocity=dim.about_z(3))
    for _ in range(50):
        hero.simple_move(dim.vec(5, 0))
        world.step()
    assert hero.position.magnitude <= 1e12


@pytest.mark.filterwarnings("ignore::tumble.PhysicsWarning")
def test_a_target_lets_no_kinematic_body_run_away(dim):
    world = dim.world()
    spun = dim.add(world, dim.cube(), is_kinematic=True, angular_velocity=dim.about_z(1e30))
    flung = dim.add(world, dim.cube(), 5, 0, 1e30, 0, is_kinematic=True)
    facing = spun.rotation
    spun.move_position(dim.vec(0, 1)), flung.move_rotation(facing)
    world.step()
    assert (spun.position, spun.rotation, flung.position) == (dim.vec(0, 1), facing, dim.vec(5, 0))
