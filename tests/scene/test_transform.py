import math

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tumble import Box, ConvexHull, Quaternion, Scene, Sphere

approx = pytest.approx
QUARTER_TURN = Quaternion.euler(0, 90, 0)


def triples(elements):
    return st.tuples(elements, elements, elements)


levels = st.tuples(
    triples(st.integers(-5, 5)),
    triples(st.sampled_from([0, 20, 90, 135])),
    triples(st.sampled_from([1, -1, 0.5, 2, -3])),
)


@settings(derandomize=True, deadline=None, database=None)
@given(st.lists(levels, min_size=1, max_size=4), st.integers(0, 4))
def test_nested_transforms_place_points_and_hulls_as_their_product_does(chain, body_at):
    scene, leaf = Scene(), None
    for i, (position, angles, scale) in enumerate(chain):
        rotation = Quaternion.euler(*angles)
        leaf = scene.create(position=position, rotation=rotation, scale=scale, parent=leaf)
        if i == body_at:
            leaf.add_rigidbody()
    corners = points = np.vstack([np.eye(3), np.zeros(3)])
    for position, angles, scale in reversed(chain):
        points = [np.add(position, Quaternion.euler(*angles) * (p * scale)) for p in points]
    near = 1e-4 * (1 + np.abs(points).max())
    for corner, point in zip(corners, points, strict=True):
        assert tuple(leaf.transform.transform_point(corner)) == approx(point, abs=near)
    assert tuple(leaf.transform.inverse_transform_point(points[0])) == approx((1, 0, 0), abs=0.01)
    low, high = leaf.add_collider(ConvexHull(corners)).bounds
    assert (*low, *high) == approx((*np.min(points, 0), *np.max(points, 0)), abs=near)


def test_a_mirror_above_a_turned_child_is_no_shear():
    scene = Scene()
    mirror = scene.create(scale=(-2, 2, 2))
    child = scene.create(parent=mirror, rotation=Quaternion.euler(0, 30, 0)).transform
    assert tuple(child.lossy_scale) == (-2, 2, 2)
    assert tuple(child.forward) == approx((0.5, 0, -math.sqrt(0.75)))


def test_setting_a_world_pose_finds_the_local_one():
    scene = Scene()
    parent = scene.create(position=(1, 0, 0), rotation=QUARTER_TURN, scale=(2, 2, 2))
    child = scene.create(parent=parent).transform
    child.position, child.rotation = (5, 0, 0), Quaternion.identity
    assert tuple(child.local_position) == approx((0, 0, 2), abs=1e-6)
    assert tuple(child.local_rotation) == approx(tuple(Quaternion.euler(0, -90, 0)))


def test_a_new_parent_keeps_the_world_pose_unless_told_not_to():
    scene = Scene()
    parent = scene.create("Parent", position=(1, 0, 0), rotation=QUARTER_TURN, scale=(2, 4, 8))
    child = scene.create("Child", position=(3, 2, 1)).transform
    child.parent = parent
    assert (*child.position, *child.lossy_scale) == approx((3, 2, 1, 1, 1, 1), abs=1e-5)
    assert (parent.transform.children, child.game_object.path) == ((child,), "Parent/Child")
    local = child.local_position
    child.set_parent(None, world_position_stays=False)
    assert (child.position, parent.transform.children) == (local, ())


def test_children_follow_a_body_as_it_falls():
    scene = Scene()
    crate = scene.create(parent=scene.create(position=(0, 10, 0)))
    label = scene.create(position=(0, 1, 0), parent=crate)
    body = crate.add_rigidbody()
    for _ in range(50):
        scene.step()
    assert body.position.y < 6
    assert label.transform.position.y == approx(body.position.y + 1)
    assert crate.transform.local_position.y == approx(body.position.y - 10)


def test_moving_a_parent_teleports_bodies_from_where_they_are_now():
    scene = Scene(gravity=(0, 0, 0))
    parent = scene.create()
    body = scene.create(parent=parent).add_rigidbody(velocity=(1, 0, 0))
    wall = scene.create(position=(0, 5, 0), parent=parent).add_collider(Box((1, 1, 1)))
    for _ in range(50):
        scene.step()
    parent.transform.position = (0, 0, 7)
    assert (*body.position, *body.velocity) == approx((1, 0, 7, 1, 0, 0), abs=1e-5)
    assert tuple(wall.position) == (0, 5, 7)


def test_writing_a_kinematic_transform_carries_its_load():
    scene = Scene()
    platform, crate = scene.create(position=(0, -0.5, 0)), scene.create(position=(0, 0.5, 0))
    platform.add_collider(Box((10, 1, 10)))
    platform.add_rigidbody(is_kinematic=True)
    crate.add_collider(Box((1, 1, 1)))
    crate.add_rigidbody()
    for _ in range(50):
        platform.transform.position += (0.01, 0, 0)
        platform.transform.position += (0.01, 0, 0)
        scene.step()
    assert platform.rigidbody.position.x == approx(1, abs=1e-4)
    assert crate.rigidbody.velocity.x == approx(1, abs=0.02)


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("position", (0, math.nan, 0)),
        ("local_position", (1, 2, 3, 4)),
        ("rotation", (0, 0, 0, 0)),
        ("local_scale", (math.inf, 1, 1)),
        ("parent", "Floor"),
    ],
)
def test_a_bad_value_is_named_and_changes_nothing(name, value):
    transform = Scene().create(position=(1, 2, 3)).transform
    before = getattr(transform, name)
    with pytest.raises((ValueError, TypeError), match=name):
        setattr(transform, name, value)
    assert getattr(transform, name) == before


def test_a_scale_that_one_shape_cannot_take_changes_none():
    scene = Scene()
    parent = scene.create()
    small = parent.add_collider(Sphere(1))
    scene.create(parent=parent, position=(1, 0, 0)).add_collider(Sphere(1e3))
    with pytest.raises(ValueError, match="radius"):
        parent.transform.local_scale = (1e7, 1e7, 1e7)
    assert (small.shape.radius, tuple(parent.transform.local_scale)) == (1, (1, 1, 1))


def test_a_parent_cannot_be_below_its_child_or_in_another_scene():
    scene = Scene()
    top = scene.create()
    with pytest.raises(ValueError, match="below"):
        top.transform.parent = scene.create(parent=top)
    with pytest.raises(ValueError, match="another scene"):
        Scene().create(parent=top)


def test_translate_rotate_and_look_at_under_a_scaled_and_turned_parent():
    scene = Scene()
    parent = scene.create(scale=(2, 2, 2), rotation=Quaternion.euler(0, 90, 0))
    child = scene.create(parent=parent).transform
    child.translate((0, 0, -3))  # Forward, which the parent has turned to −X.
    child.translate((0, 1, 0), space="world")
    assert (*child.position, *child.local_position) == approx((-3, 1, 0, 0, 0.5, -1.5))
    child.rotate((90, 0, 0))
    assert tuple(child.forward) == approx((0, 1, 0))
    child.rotate((90, 0, 0), space="world")
    assert tuple(child.forward) == approx((0, 0, 1))
    child.look_at(scene.create(position=(0, 1, 4)))
    assert (*child.forward, *child.up) == approx((0.6, 0, 0.8, 0, 1, 0))
    with pytest.raises(ValueError, match="space"):
        child.translate((1, 0, 0), "local")


def test_directions_turn_with_an_object_and_keep_their_length():
    thing = Scene().create(position=(5, 6, 7), rotation=QUARTER_TURN, scale=(2, 3, 4))
    assert thing.transform.transform_direction((2, 0, 0)) == approx((0, 0, -2))
    assert thing.transform.inverse_transform_direction((0, 0, -2)) == approx((2, 0, 0))
