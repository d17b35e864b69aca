"""Panda3D's own conventions: Z up, heading, pitch and roll, and the real part first."""

import math

import pytest
from panda3d.core import NodePath, Quat, QuatD, Vec3
from pytest import approx

import tumble
from tumble import Quaternion
from tumble.adapters import panda3d as adapters


@pytest.mark.parametrize("identity", [Quat(), QuatD(), Quat.ident_quat(), NodePath("a").get_quat()])
def test_the_identity_is_no_half_turn(identity):
    assert tuple(identity) == (1, 0, 0, 0)
    assert tumble.World().add_rigidbody(rotation=identity).rotation == Quaternion.identity


def test_a_quat_means_the_same_wherever_a_rotation_goes():
    quat, world = Quat(), tumble.World()
    quat.set_hpr((20, 30, 40))
    body, group = world.add_rigidbody(), world.add_rigidbodies(None, [(0, 0, 0)] * 2)
    body.rotation, group.rotations = quat, [quat, quat]
    rotations = [
        body.rotation,
        group[1].rotation,
        world.add_rigidbodies(None, [(0, 0, 0)] * 2, rotation=quat)[1].rotation,
        world.add_collider(tumble.Sphere(1), rotation=quat).rotation,
        tumble.Scene().create(rotation=quat).transform.rotation,
        Quaternion.identity.slerp(quat, 1),
    ]
    for rotation in rotations:
        assert tuple(rotation * (1, 2, 3)) == approx(tuple(quat.xform((1, 2, 3))), abs=1e-5)


@pytest.mark.parametrize(
    ("hpr", "before", "after"),
    [
        ((90, 0, 0), (0, 1, 0), (-1, 0, 0)),  # To the left.
        ((0, 90, 0), (0, 1, 0), (0, 0, 1)),  # Nose up.
        ((0, 0, 90), (0, 0, 1), (1, 0, 0)),  # Over to the right.
    ],
)
def test_each_angle_turns_as_panda3d_says(hpr, before, after):
    assert tuple(adapters.rotation_from_hpr(hpr) * before) == approx(after, abs=1e-6)


def test_rotations_go_to_a_node_and_back():
    rotation, node = Quaternion.euler(10, 50, -70), NodePath("node")
    for convert, apply in [
        (adapters.hpr_from_rotation, node.set_hpr),
        (adapters.quat_from_rotation, node.set_quat),
    ]:
        node.clear_transform()
        apply(convert(rotation))
        turned = node.get_mat().xform_vec((1, 2, 3))
        assert tuple(turned) == approx(tuple(rotation * (1, 2, 3)), abs=1e-5)
        assert adapters.rotation_from_hpr(node.get_hpr()).angle(rotation) < 1e-3


@pytest.mark.parametrize(
    ("axis", "angle"), [(Vec3.up(), 0), (Vec3.right(), 1), (Vec3.forward(), 2)]
)
def test_a_motor_about_an_axis_raises_that_angle(game, axis, angle):
    node = game.node()
    motor = tumble.Motor(speed=math.radians(30), max_force=1e6)
    game.world.add_joint(tumble.HingeJoint(game.body(node), axis=axis, motor=motor))
    game.run(1.02)
    assert tuple(node.get_hpr()) == approx([30 * (i == angle) for i in range(3)], abs=0.2)


def test_any_path_to_a_node_will_do(game):
    node = game.node()
    node.name = "crate"
    body = game.body(node)
    assert body.name == "crate" and game.adapter.rigidbody_of(node.get_child(0)) is body
    game.root.find("crate").remove_node()
    game.frame()
    assert body.is_removed


def test_the_world_can_have_the_space_of_any_node(game):
    ship = game.node(None, (100, 0, 0), (0, 90, 0))
    game.use(None, root=ship)
    crate = game.node(position=(0, 0, 5), parent=ship)
    game.body(crate)
    game.run(1.02)
    assert tuple(crate.get_pos()) == approx((0, 0, 5 - 9.81 / 2), abs=1e-3)


def test_a_world_that_falls_sideways_is_pointed_out(game):
    with pytest.warns(tumble.PhysicsWarning, match=r"gravity=\(0, 0, -9.81\)"):
        game.use(tumble.World())


def test_a_loaded_level_with_many_geoms_is_ground_to_stand_on(game):
    level = game.node(None, scale=0.25)
    game.app.loader.load_model("models/environment").reparent_to(level)
    collider = game.collider(level)
    low, high = level.get_tight_bounds()
    assert tuple(collider.bounds.size) == approx(tuple(high - low), rel=1e-5)
    hit = game.adapter.raycast((0, 0, 1), (0, 0, -1))
    assert hit.node is level and hit.normal.z > 0.9
