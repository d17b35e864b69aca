import math

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pytest import approx

import tumble
from tumble import Vector2, Vector3
from tumble.kinematics import Projectile, UnreachableError, aim, integrate, quadratic_drag

G = 9.81
MEDIA = [{}, {"drag": 0.3}, {"quadratic_drag": 0.02}, {"drag": 0.1, "quadratic_drag": 0.01}]


def test_a_level_shot():
    assert tuple(Projectile((800, 0)).at(0.5).position) == approx((400, -1.22625))


def test_the_textbook_flight():
    shot = Projectile.from_barrel(20, elevation=30, position=(0, 0))
    assert shot.apex.position.y == approx(100 / (2 * G))
    assert shot.flight_time() == approx(20 / G)
    assert shot.range() == approx(400 * math.sin(math.radians(60)) / G)
    assert tuple(shot.impact().velocity) == approx((10 * math.sqrt(3), -10))
    assert Projectile((3, -10), (0, 15), gravity=(0, -10)).range() == approx(3)
    assert Projectile((3, 4, 10), gravity=(0, 0, -10)).range(-15) == approx(15)


def test_a_barrel_fires_from_its_muzzle():
    east = Projectile.from_barrel(10, length=2, elevation=30, bearing=90, position=(0, 1, 0)).at(0)
    assert tuple(east.position) == approx((math.sqrt(3), 2, 0))
    assert Projectile.from_barrel(10).at(0).velocity == Vector3.forward * 10
    slanted = Projectile.from_barrel(7, length=7, direction_cosines=(2 / 7, 3 / 7, 6 / 7)).at(0)
    assert tuple(slanted.position) == tuple(slanted.velocity) == approx((2, 3, 6))


@pytest.mark.parametrize("medium", MEDIA)
def test_apex_and_impact_lie_on_the_integrated_path(medium):
    k, q = medium.get("drag", 0), medium.get("quadratic_drag", 0)
    shot = Projectile((20, 30, -5), (0, 2, 0), **medium)
    path = integrate(
        lambda t, x, v: Vector3(0, -G, 0) - v * (k + q * v.magnitude),
        [shot.apex.time, shot.flight_time(1)],
        position=(0, 2, 0),
        velocity=(20, 30, -5),
    )
    assert (path.velocity[0, 1], path.position[1, 1]) == approx((0, 1), abs=1e-6)
    assert shot.range(1) == approx(math.hypot(*path.position[1, ::2]))


def test_a_vertical_shot_in_air_matches_the_closed_form_and_drifts_with_the_wind():
    exact = quadratic_drag(0.02, [1, 5], velocity=40, acceleration=-G).position
    assert Projectile((0, 40), quadratic_drag=0.02).at([1, 5]).position[:, 1] == approx(exact)
    carried = Projectile((3, 40), quadratic_drag=0.02, wind=(3, 0)).at([1, 5]).position
    assert carried == approx(np.column_stack([[3, 15], exact]))


def test_the_two_arcs_of_the_textbook():
    low, high = aim((0, 0), (400 * math.sin(math.radians(60)) / G, 0), 20)
    assert (low.elevation, high.elevation) == approx((30, 60))
    assert [s.elevation for s in aim((0, 0), (400 / G, 0), 20)] == approx([45, 45], abs=1e-4)
    with pytest.raises(UnreachableError, match="out of reach at 20 m/s"):
        aim((0, 0), (400.01 / G, 0), 20)
    low, high = aim((0, 0), (0, 15), 20, gravity=(0, -10))
    assert (low.time, high.time) == approx((1, 3))


@pytest.mark.parametrize("medium", [*MEDIA, {"quadratic_drag": 0.01, "wind": (-4, 0, 6)}])
@settings(derandomize=True, max_examples=5, deadline=None)
@given(st.floats(-20, 85), st.floats(-180, 180), st.floats(0.3, 5), st.floats(-5, 5))
def test_any_point_of_a_flight_can_be_aimed_at(medium, elevation, bearing, time, run):
    drift, origin = Vector3(run, 0, 1), (1, 2, 3)

    def reached(elevation, bearing, time):
        shot = Projectile.from_barrel(
            30, elevation=elevation, bearing=bearing, position=origin, **medium
        )
        return shot.at(time).position - drift * time

    target = reached(elevation, bearing, time)
    low, high = aim(origin, target, 30, target_velocity=drift, **medium)
    assert low.time - 1e-3 <= time <= high.time + 1e-3
    for shot in (low, high):
        assert reached(shot.elevation, shot.bearing, shot.time).distance(target) < 1e-4


@pytest.mark.parametrize("medium", MEDIA[1:3])
def test_the_edge_of_reach_under_drag(medium):
    ranges = [
        Projectile.from_barrel(30, elevation=e, position=(0, 0), **medium).range()
        for e in range(31, 42)
    ]
    assert 0 < np.argmax(ranges) < 10
    low, high = aim((0, 0), (max(ranges) - 0.001, 0), 30, **medium)
    assert 0 < high.elevation - low.elevation < 2
    with pytest.raises(UnreachableError):
        aim((0, 0), (max(ranges) + 0.02, 0), 30, **medium)


def test_a_feather_reaches_a_target_only_in_a_brief_window():
    landing = Projectile((6, 8), quadratic_drag=4).impact(-4)
    low, high = aim((0, 0), landing.position, 10, quadratic_drag=4)
    assert tuple(high.velocity) == approx((6, 8), abs=1e-4)
    assert low.elevation < 0


def test_a_body_cannot_be_aimed_off_its_frozen_axis():
    body = tumble.World().add_rigidbody(constraints=tumble.Constraints.FREEZE_POSITION_Z)
    with pytest.raises(UnreachableError):
        aim(body, (10, 0, 1), 20)


def test_without_gravity_there_is_one_shot_or_the_target_escapes():
    low, high = aim((0, 0), (8, 0), 5, target_velocity=(0, 3), gravity=(0, 0))
    assert low == high
    assert low.point.distance(Vector2(8, 6)) < 1e-9
    with pytest.raises(UnreachableError):
        aim((0, 0), (8, 0), 5, target_velocity=(6, 0), gravity=(0, 0))
    assert aim((0, 0), (5, 0), 10, gravity=(0, 0), drag=1).low.time == approx(math.log(2))


@pytest.mark.parametrize(
    "settings",
    [
        {},
        {"drag": 0.3},
        {"drag_coefficient": 1},
        {"constraints": tumble.Constraints.FREEZE_POSITION_Z},
    ],
)
@pytest.mark.parametrize("arc", [0, 1])
def test_a_body_aimed_as_itself_meets_a_moving_target(settings, arc):
    world = tumble.World(wind=(1, 0, 2))
    body = world.add_rigidbody(tumble.Box((0.1, 0.2, 0.1)), position=(0, 1, 0), **settings)
    shot = aim(body, (15, 3, 0), 25, target_velocity=(1, 0, 0))[arc]
    assert shot.velocity.magnitude == approx(25, rel=1e-4)
    body.velocity = shot.velocity
    steps, share = divmod(shot.time / 0.02, 1)
    world.advance(steps * 0.02)
    before = body.position
    world.step()
    assert before.lerp(body.position, share).distance((15 + shot.time, 3, 0)) < 1e-3


@pytest.mark.parametrize(
    "call, error, words",
    [
        (lambda: Projectile((1, 1)).impact(5), UnreachableError, "apex is at"),
        (lambda: Projectile((1, 1), gravity=(0, 0)).apex, UnreachableError, "no apex"),
        (lambda: Projectile((1, 1), (0, 0, 0)), ValueError, "position must have 2"),
        (lambda: Projectile((1, 1), wind=(1, 0)), ValueError, "wind"),
        (lambda: Projectile.from_barrel(1, direction_cosines=(1, 1, 0)), ValueError, "add up to 1"),
        (lambda: Projectile.from_barrel(1, bearing=5, position=(0, 0)), TypeError, "no bearing"),
        (lambda: aim((0, 0), (1, 0), 0), ValueError, "speed"),
        (lambda: aim((0, 0), (30, 0), 20, max_time=1), UnreachableError, "within 1 s"),
        (lambda: aim(tumble.World().add_rigidbody(), (1, 0, 0), 9, drag=1), TypeError, "its own"),
    ],
)
def test_what_cannot_be_done_is_said(call, error, words):
    with pytest.raises(error, match=words):
        call()
