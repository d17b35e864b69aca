"""`scene.camera`, without a window."""

import json
import math

import pytest
from scripting import script

import tumble
from tumble import Behaviour, Circle, Interpolation, Quaternion, Scene, Sphere

approx = pytest.approx


def first_person(scene):
    player = scene.create("Player", position=(1, 2, 3), rotation=Quaternion.euler(0, 90, 0))
    player.add_collider(Sphere(0.5))
    player.add_rigidbody(use_gravity=False, interpolation=Interpolation.INTERPOLATE)
    scene.camera.transform.parent = scene.create("Head", position=(0, 1, 0), parent=player)
    scene.camera.transform.local_position = (0, 0, 0)
    scene.camera.transform.local_rotation = Quaternion.identity
    return player


def test_it_is_made_on_first_use_and_only_once():
    scene = Scene()
    scene.input.move_mouse((1, 2))
    scene.destroy(scene.create())
    scene.run_frame(0.1)
    assert scene.input.mouse_ray == ((0, 0, 0), (0, 0, -1)) and not scene.objects
    assert scene.camera is scene.camera and scene.objects == (scene.find("Main Camera"),)
    assert (scene.camera.position, scene.camera.forward) == ((0, 1, 10), (0, 0, -1))


def test_perspective_follows_the_pinhole_model():
    scene = Scene()
    scene.input.screen_size = 400, 200
    camera = scene.camera
    camera.position, camera.field_of_view = (1, 2, 3), 90
    camera.look_at(scene.create(position=(9, 2, 3)))  # Along +X, so +Z is to the right.
    assert camera.world_to_screen_point((5, 4, 7)) == approx((300, 50, 4))
    assert camera.world_to_screen_point((-3, 2, 3)).z == approx(-4)
    assert camera.world_to_screen_point((1, 9, 3)) == approx((200, 100, 0))
    origin, direction = camera.screen_point_to_ray((300, 50))
    assert origin == (1, 2, 3) and direction == approx((2 / 3, 1 / 3, 2 / 3))


def test_orthographic_rays_are_parallel():
    scene = Scene()
    scene.input.screen_size = 400, 200
    camera = scene.camera
    camera.orthographic, camera.orthographic_size = True, 2
    origin, direction = camera.screen_point_to_ray((400, 0))
    assert origin == approx((4, 3, 10)) and direction == (0, 0, -1)
    assert camera.world_to_screen_point((4, 3, -90)) == approx((400, 0, 100))


@pytest.mark.parametrize(("fall", "metre"), [(-1, 1), (1, 100)])
def test_a_2d_view_is_orthographic_in_the_worlds_units_and_its_way_up(fall, metre):
    scene = Scene(gravity=(0, fall), units_per_metre=metre)
    camera = scene.camera
    hero = scene.create(position=(7, 8), rotation=Quaternion.euler(0, 180, 0))
    hero.add_collider(Circle(1))
    camera.look_at(hero)
    camera.transform.parent = hero
    hero.transform.rotation = 0  # Facing the other way turns the camera about Y.
    assert camera.orthographic and camera.orthographic_size == 5 * metre
    corner = 7 + 5 * metre, 8 - 5 * metre * fall, 0
    origin, direction = camera.screen_point_to_ray((1000, 0))
    assert origin == approx(corner) and direction == approx((0, 0, -1))
    assert camera.world_to_screen_point(corner[:2])[:2] == approx((1000, 0), abs=1e-9)


def test_it_follows_its_parents_interpolated_pose():
    scene = Scene()
    first_person(scene).rigidbody.velocity = (1, 0, 0)
    scene.run_frame(0.05)  # Two steps and a half, shown one step late.
    assert scene.camera.position == approx((1.03, 3, 3))
    assert scene.camera.forward == approx((-1, 0, 0))


def test_the_mouse_ray_follows_it_at_once_unless_a_test_gives_one():
    scene = Scene()
    keys, camera = scene.input, scene.camera
    keys.move_mouse((640, 0))
    assert keys.mouse_ray[1] == approx((0, 0.5, -math.sqrt(0.75)))
    keys.mouse_ray = given = tumble.Vector3.one, tumble.Vector3.up
    assert keys.mouse_ray == given
    keys.cursor_locked = True
    camera.forward = (1, 0, 0)
    assert keys.mouse_ray[1] == approx((1, 0, 0)) and keys.mouse_position == (640, 360)
    keys.press("escape")
    assert not keys.cursor_locked and keys.mouse_position == (640, 0)


@pytest.mark.parametrize("how", ["at once", "from a script", "after a delay", "inactive"])
def test_it_outlives_its_player(how):
    scene = Scene()
    player, camera = first_person(scene), scene.camera
    camera.field_of_view = 75
    player.active = how != "inactive"
    if how == "from a script":
        player.add_behaviour(script(update=lambda self: scene.destroy(player)))
    else:
        scene.destroy(player, 0.02 * (how == "after a delay"))
    scene.run_frame(0.1)
    assert scene.camera is camera and scene.objects == (camera.game_object,)
    assert camera.position == approx((1, 3, 3)) and camera.forward == approx((-1, 0, 0))
    assert camera.field_of_view == 75


def test_copies_and_other_things_come_and_go_without_moving_it():
    scene = Scene()
    player, camera = first_person(scene), scene.camera
    copy = scene.instantiate(player)
    assert scene.camera is camera
    for thing in copy, copy, player.colliders[0]:
        scene.destroy(thing)
    assert camera.game_object.path == "Player/Head/Main Camera" and len(scene.objects) == 3


def test_snapshots_take_it_back():
    scene = Scene()
    without = scene.snapshot()
    player, camera = first_person(scene), scene.camera
    with_it = scene.snapshot()
    scene.destroy(player)
    scene.destroy(camera.game_object)
    assert scene.camera is not camera and scene.camera.position == (0, 1, 10)
    scene.restore(with_it)
    assert scene.camera is camera and camera.transform.root is player.transform
    scene.restore(without)
    assert scene.input.mouse_ray == ((0, 0, 0), (0, 0, -1)) and not scene.objects


@pytest.mark.parametrize("is_active", [True, False])
def test_a_file_keeps_it_beside_a_users_script_of_the_same_name(tmp_path, is_active):
    class Camera(Behaviour):
        pass

    scene, path = Scene(), tmp_path / "level.tumble.json"
    player = first_person(scene)
    player.add_behaviour(Camera).main = scene.camera
    player.active = is_active
    scene.camera.field_of_view, scene.camera.near_clip_plane = 75, 0.5
    tumble.save(scene, path)
    copy = tumble.load(path, scripts={"Camera": Camera})
    held = copy.find("Player").get_behaviour(Camera).main
    copy.destroy(copy.find("Player"))
    assert not copy.warnings and copy.camera is held and len(copy.objects) == 1
    assert (held.field_of_view, held.near_clip_plane) == (75, 0.5)
    assert held.position == approx((1, 3, 3))


@pytest.mark.parametrize("name", ["field_of_view", "position", "fov"])
def test_a_bad_field_in_a_file_is_named(tmp_path, name):
    node = {"name": "Eye", "scripts": [{"name": "tumble.Camera", "fields": {name: 500}}]}
    path = tmp_path / "bad.tumble.json"
    path.write_text(json.dumps({"tumble": 1, "nodes": [node]}))
    if name == "field_of_view":
        with pytest.raises(tumble.FormatError, match=name):
            tumble.load(path)
    else:
        assert f"{name!r} was not set" in tumble.load(path).warnings[0]


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("field_of_view", 180),
        ("field_of_view", math.nan),
        ("orthographic", "yes"),
        ("orthographic_size", 0),
        ("near_clip_plane", -1),
        ("position", (1, math.inf, 0)),
    ],
)
def test_a_bad_setting_is_named_and_changes_nothing(name, value):
    camera = Scene().camera
    before = getattr(camera, name)
    with pytest.raises((TypeError, ValueError), match=name):
        setattr(camera, name, value)
    assert getattr(camera, name) == before


def test_names_that_would_do_nothing_are_refused():
    with pytest.raises(AttributeError, match="write field_of_view"):
        Scene().camera.fieldOfView = 70
    with pytest.raises(AttributeError, match=r"transform\.parent"):
        Scene().camera.parent = None
