"""Ursina's own conventions: left-handed axes, its angles, origins, meshes, colliders and clock."""

import inspect
import math
import re

import numpy as np
import pytest
import ursina
from pytest import approx
from ursina import Entity, Vec3, application
from ursina.prefabs import first_person_controller

import tumble
from tumble.adapters.ursina import (
    FirstPersonController,
    euler_from_rotation,
    mesh_from_model,
    rotation_from_euler,
)


@pytest.fixture
def entity(game):
    def make(**keywords):
        game._made.append(Entity(**keywords))
        return game._made[-1]

    return make


def volume(mesh):
    return np.linalg.det(mesh.vertices[mesh.triangles]).sum() / 6


@pytest.mark.parametrize("angles", [(30, 0, 0), (0, 30, 0), (0, 0, 30), (20, -130, 70)])
def test_angles_mean_what_they_do_on_an_entity(game, entity, angles):
    thing, rotation = entity(model="cube", rotation=angles), rotation_from_euler(angles)
    for own in (rotation, game.body(thing).rotation):
        assert tuple(own * (0, 0, 1)) == approx(tuple(thing.forward), abs=1e-6)
        assert tuple(own * (0, 1, 0)) == approx(tuple(thing.up), abs=1e-6)
    assert tuple(euler_from_rotation(rotation)) == approx(angles, abs=1e-3)
    game.run(0.1)
    assert tuple(thing.rotation) == approx(angles, abs=1e-3)
    assert game.world.add_rigidbody(rotation=thing.quaternion).rotation.angle(rotation) < 1e-3


@pytest.mark.parametrize(
    ("axis", "angles"), [((1, 0, 0), (30, 0, 0)), ((0, 1, 0), (0, 30, 0)), ((0, 0, 1), (0, 0, -30))]
)
def test_a_spin_turns_an_entity_as_the_manual_says(game, entity, axis, angles):
    thing = entity(model="cube")
    game.body(thing, angular_velocity=Vec3(*axis) * math.radians(30), angular_drag=0)
    game.run(1.02)
    assert tuple(thing.rotation) == approx(angles, abs=0.01)


def test_a_push_on_the_right_side_turns_an_entity_to_the_left(game, entity):
    thing = entity(model="cube", rotation_y=40)
    body = game.body(thing, use_gravity=False)
    body.add_force_at_position(thing.forward * 0.1, thing.right / 2, tumble.ForceMode.IMPULSE)
    game.run(0.5)
    assert thing.rotation_y < 35
    thing.position = body.position + body.velocity  # Tumble's vectors go back into Ursina.
    assert tuple(thing.position) == approx(body.position + body.velocity)


def test_the_origin_moves_the_collider(game, entity):
    post = entity(model="cube", origin=(0.5, -0.5, 0), scale=(1, 4, 1), position=(3, 0, 0))
    bounds = game.collider(post).bounds
    assert tuple(bounds.center) == approx((2.5, 2, 0)) and tuple(bounds.size) == approx((1, 4, 1))


@pytest.mark.parametrize("name", ["cube", "sphere", "icosphere", "diamond"])
def test_built_in_solids_are_not_inside_out(app, name):
    mesh = mesh_from_model(name)
    assert volume(mesh) == approx(tumble.ConvexHull(mesh.vertices).volume, rel=0.01)


@pytest.mark.parametrize(("name", "normal"), [("plane", (0, 1, 0)), ("quad", (0, 0, -1))])
def test_built_in_sheets_face_the_way_that_they_are_drawn(game, entity, name, normal):
    game.collider(entity(model=name, scale=4))
    hit = game.adapter.raycast(Vec3(*normal) * 5, Vec3(*normal) * -1)
    assert hit.distance == approx(5) and tuple(hit.normal) == approx(normal)


@pytest.mark.parametrize(
    "keywords",
    [
        {"triangles": [(0, 1, 2, 3)]},
        {"triangles": [0, 1, 2, 2, 3, 0]},
        {"mode": "ngon"},
        {"mode": "tristrip", "triangles": [0, 1, 3, 2]},
    ],
    ids=str,
)
def test_a_mesh_is_solid_where_ursina_draws_it(game, entity, keywords):
    square = ursina.Mesh([(-1, -1, 0), (1, -1, 0), (1, 1, 0), (-1, 1, 0)], **keywords)
    assert len(mesh_from_model(square).triangles) == 2
    thing = entity(model=square)
    game.collider(thing)
    assert game.screenshot()[150, 205].all() and game.adapter.pick((0.01, 0)).entity is thing


def test_an_entitys_own_collider_gives_the_shape(game, entity):
    wall = game.collider(entity(collider="box", scale=(4, 2, 1), rotation_y=90))
    assert tuple(wall.bounds.size) == approx((1, 2, 4), abs=1e-5)
    tree = entity(model="sphere", scale=2, x=9)
    tree.collider = ursina.BoxCollider(tree, center=(0, 1, 0), size=(0.5, 2, 0.5))
    bounds = game.collider(tree).bounds
    assert tuple(bounds.center) == approx((9, 2, 0)) and tuple(bounds.size) == approx((1, 4, 1))
    assert game.body(entity(model="cube", collider="sphere", scale=3)).shape == tumble.Sphere(1.5)
    pill = game.body(entity(model="cube", collider="capsule", scale=(1, 2, 1)))
    assert pill.shape == tumble.Capsule(0.5, 2)


def test_the_children_of_an_entity_with_a_model_are_no_part_of_it(game, entity):
    crate = entity(model="cube")
    entity(model="quad", parent=crate, y=3)
    assert game.body(crate).shape == tumble.Box((1, 1, 1))


def test_it_obeys_the_pause_and_the_time_scale(game, monkeypatch):
    monkeypatch.setattr(application, "time_scale", 0.5)
    game.run(1)
    monkeypatch.setattr(application, "paused", True)
    game.run(1)
    assert game.world.time == approx(0.5)


def test_update_sees_the_pose_that_will_be_drawn(game, entity):
    thing, seen = entity(model="cube"), []
    game.body(thing)
    thing.update = lambda: seen.append(thing.y)
    game.run(0.2)
    assert seen[-1] == thing.y < 0


def test_clearing_the_scene_clears_the_world(game, entity):
    game.floor()
    game.body(entity(model="cube", y=3))
    ursina.scene.clear()
    game.frame()
    assert game.world.colliders == ()


def test_a_missing_model_is_named(app):
    with pytest.raises(ValueError, match="no model named 'nothing'"):
        mesh_from_model("nothing")


@pytest.fixture
def player(game):
    def make(kind=FirstPersonController, **keywords):
        game._made.append(kind(game.adapter, **keywords))
        return game._made[-1]

    return make


@pytest.mark.parametrize("gravity", [1, 0.25, 0, True, False])
def test_a_players_gravity_is_a_factor(game, player, gravity):
    given, changed = player(y=50, gravity=gravity), player(x=5, y=50)
    changed.gravity = gravity
    game.run(1)
    for each in given, changed:
        assert each.gravity == gravity
        assert each.character.rise_speed == approx(-9.81 * gravity, rel=0.03)


def test_without_gravity_a_player_stops_falling_and_can_climb(game, player):
    game.floor()
    falling, climbing = player(y=50), player(x=5)
    game.run(0.5)
    falling.gravity = climbing.gravity = 0
    game.run(0.1)
    y, start = falling.y, climbing.y
    for _ in range(30):
        climbing.y += 0.02
        game.frame()
    game.run(0.5)
    assert falling.y == approx(y) and climbing.y - start == approx(0.6, abs=0.01)


def test_a_players_height_pivot_and_landing_are_as_in_ursina(game, player):
    class Counting(FirstPersonController):
        landings = 0

        def land(self):
            self.landings += 1

    game.floor()
    hero = player(Counting, y=0.5)
    assert (hero.height, hero.jump_height, hero.speed, hero.gravity) == (2, 2, 5, 1)
    game.run(1)
    hero.height = 1
    hero.camera_pivot.y -= 0.25
    game.run(0.2)
    assert hero.y == approx(0, abs=0.01) and hero.camera_pivot.y == approx(1 - 0.15 - 0.25)
    assert hero.landings == 1


def test_a_disabled_player_lends_the_camera(game, player):
    hero = player(x=3, gravity=0)
    hero.enabled = False
    assert ursina.camera.parent is ursina.scene and ursina.camera.x == approx(3)
    ursina.camera.x = 20
    hero.enabled = True
    assert ursina.camera.parent is hero.camera_pivot and ursina.camera.x == approx(0)


def test_each_member_of_ursinas_controller_is_there_or_refused_by_name(game, player):
    own = first_person_controller.FirstPersonController
    names = {*re.findall(r"self\.([a-z]\w*) = ", inspect.getsource(own)), *vars(own)}
    hero, refused = player(), set()
    for name in (name for name in names if not name.startswith("_")):
        try:
            getattr(hero, name)
        except AttributeError as error:
            assert f"has no {name}: " in str(error)
            refused.add(name)
    assert {"jump_up_duration", "ignore_list"} <= refused
    for name in (*refused, "grounded"):
        with pytest.raises(AttributeError, match=name):
            setattr(hero, name, 1)
        with pytest.raises(TypeError, match=name):
            player(**{name: 1})
    assert len(game.world.rigidbodies) == 1
