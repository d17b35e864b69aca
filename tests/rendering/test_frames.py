"""A world as plain data."""

import math

import numpy as np
import pytest
from dimensions import run
from pytest import approx

import tumble
from tumble.rendering.extractor import FrameExtractor
from tumble.rendering.frame import ColliderState
from tumble.rendering.lines import transform_points


def test_each_collider_has_its_standing_and_a_disabled_one_is_left_out(dim):
    world = dim.world()
    dim.floor(world, name="floor")
    dim.add(world, dim.cube(), 0, 0.5, name="resting")
    dim.add(world, dim.cube(), 3, 500, name="falling")
    dim.add(world, dim.cube(), 6, 5, is_kinematic=True, name="lift", layer=3)
    dim.fix(world, dim.cube(), 9, 5, is_trigger=True, name="zone")
    dim.fix(world, dim.cube(), 12, 5).enabled = False
    run(world, 60)
    picture = FrameExtractor(world).extract()
    assert [
        (p.name, ColliderState(s).name)
        for p, s in zip(picture.colliders, picture.states, strict=True)
    ] == [
        *(("floor", "STATIC"), ("resting", "ASLEEP"), ("falling", "AWAKE")),
        *(("lift", "KINEMATIC"), ("zone", "TRIGGER")),
    ]
    assert [part.layer for part in picture.colliders] == [0, 0, 0, 3, 0]
    assert (picture.time, picture.dimensions) == (approx(1), dim.n)


@pytest.mark.parametrize("degrees", [0, 30, 90, 135, 180, -100, -179.999])
def test_a_pose_is_in_the_world_also_straight_after_an_edit(dim, degrees):
    world = dim.world()
    body = world.add_rigidbody()
    body.add_collider(dim.cube(), position=dim.vec(2, 0))
    body.position, body.rotation = dim.vec(5, 7), dim.rotation(degrees)
    tip = transform_points(FrameExtractor(world).extract().poses, [(1, 0, 0)])[0, 0]
    angle = math.radians(degrees)
    assert tip == approx((5 + 3 * math.cos(angle), 7 + 3 * math.sin(angle), 0), abs=1e-5)


def test_the_parts_are_shared_until_one_changes(dim):
    world = dim.world()
    extractor = FrameExtractor(world)
    assert extractor.extract().poses.shape == (0, 7)
    first, second = (dim.add(world, dim.cube(), x) for x in (0, 5))
    parts = extractor.extract().colliders
    world.step()
    assert extractor.extract().colliders is parts
    second.shape = dim.ball(2)
    assert [part.shape for part in extractor.extract().colliders] == [dim.cube(), dim.ball(2)]
    world.remove(first)
    third = dim.add(world, dim.cube(3), -9)
    assert {part.body_id for part in extractor.extract().colliders} == {second.id, third.id}
    assert [part.shape for part in parts] == [dim.cube()] * 2


# A chain's hull is thickened by a thousandth of its radius, so that a straight one has an inside.
SKIN = 0.01


def test_a_hollow_shape_on_a_dynamic_body_is_shown_as_its_hull(dim):
    world = dim.world()
    valley = dim.profile([(-1, 1), (0, 0), (1, 1)], 2)
    body = world.add_rigidbody(valley, is_kinematic=True)
    extractor = FrameExtractor(world)
    assert extractor.extract().colliders[0].shape is valley
    with pytest.warns(tumble.PhysicsWarning):
        body.is_kinematic = False
    hull = extractor.extract().colliders[0].shape
    assert (hull.volume / 2 if dim.n == 3 else hull.area) == approx(1, rel=SKIN)


def test_islands_join_what_touches_but_not_through_the_ground(dim):
    world = dim.world()
    dim.floor(world)
    left, _, right = (dim.add(world, dim.cube(), *at) for at in ((0, 0.5), (0, 1.5), (5, 0.5)))
    for steps in (2, 100):  # Awake, and asleep.
        run(world, steps)
        islands = FrameExtractor(world).extract(islands=True).islands
        assert np.array_equal(islands, [0, left.id, left.id, right.id])


def drawn_as(points):
    world = tumble.World2D()
    with pytest.warns(tumble.PhysicsWarning, match="hull"):
        world.add_rigidbody(tumble.Chain(points))
    return FrameExtractor(world).extract().colliders[0].shape


@pytest.mark.parametrize(("size", "shift"), [(1, 0), (0.001, 0), (1000, 0), (1, 5000)])
def test_a_dynamic_chain_is_drawn_as_its_hull(size, shift):
    cup = np.array([(0, 2), (0, 0), (1, 0), (1, 1), (2, 0), (3, 0), (3, 2), (0, 2)]) * size + shift
    hull = drawn_as(cup)
    points = (np.array(hull.points) - shift) / size
    assert [*points.min(axis=0), *points.max(axis=0)] == approx([0, 0, 3, 2], abs=SKIN)
    assert hull.area == approx(6 * size**2, rel=SKIN)


def test_a_round_chain_of_many_points_keeps_its_area():
    angles = np.linspace(0, math.tau, 2000)
    ring = drawn_as(np.column_stack([np.cos(angles), np.sin(angles)]))
    assert ring.area == approx(math.pi, rel=SKIN)


def test_a_straight_chain_is_drawn_as_a_thin_strip():
    points = np.array(drawn_as([(0, 0), (1, 1), (3, 3)]).points)
    assert points[:, 0] == approx(points[:, 1], abs=SKIN)
    assert (points.min(), points.max()) == approx((0, 3), abs=SKIN)
