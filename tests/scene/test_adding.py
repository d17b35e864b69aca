"""Prefabs from files and other scenes, and levels that are added to a running scene."""

import json
import math

import numpy as np
import pytest
import saved_scenes
from gltf_maker import KHR, Maker
from joint_maker import join
from pytest import approx
from unity_maker import File, Project, ref

import tumble
from tumble import Behaviour, Quaternion, Scene, load_additive, load_prefab

both_ways = pytest.mark.parametrize("way", ["file", "scene"])
HEARD = []


class Lamp(Behaviour):
    def on_enable(self):
        HEARD.append(("on_enable", self.game_object.name))

    def start(self):
        HEARD.append(("start", self.game_object.name))

    def on_destroy(self):
        HEARD.append(("on_destroy", self.game_object.name))


SCRIPTS = {"Lamp": Lamp, "Pusher": saved_scenes.Pusher}


@pytest.fixture
def source(way, tmp_path):
    """Turns a scene or an object into what the test is to load."""

    def convert(subject):
        HEARD.clear()
        if way == "scene":
            return subject
        tumble.save(subject, tmp_path / "made.tumble.json")
        return tmp_path / "made.tumble.json"

    return convert


def run(scene, steps):
    for _ in range(steps):
        scene.step()


def thing(scene, name, shape, body=None, **options):
    return saved_scenes.thing(scene, name, shape, body, **options)


def lamp(dim, scene=None):
    """A bob on a level rod of 1 m, hinged to the world at its root, which is at (0, 3)."""
    scene = scene or Scene()
    root = scene.create("Lamp", position=(0, 3, 0), tag="Light")
    bob = thing(scene, "Bob", dim.ball(0.1), {"mass": 2}, parent=root, position=(1, 0, 0))
    hinge = join(dim, bob.rigidbody._world, "Hinge", bob.rigidbody, None, dim.vec(0, 3))
    script = root.add_behaviour(Lamp)
    script.bob, script.parts = bob.rigidbody, [hinge, bob.transform, bob.colliders[0]]
    bob.user_data = {"owner": script}
    return root


def census(scene):
    worlds = [(w.rigidbodies, w.colliders, w.joints, w.state_hash()) for w in scene._worlds]
    return scene.objects, worlds, dict(scene.world.layer_names), list(scene.warnings)


@both_ways
def test_a_prefab_does_nothing_and_its_copies_work(dim, source):
    scene = Scene()
    prefab = load_prefab(scene, source(lamp(dim)), scripts=SCRIPTS)
    run(scene, 5)
    assert (prefab.name, prefab.active_in_hierarchy, HEARD, scene.warnings) == (
        "Lamp",
        False,
        [],
        [],
    )
    copies = [scene.instantiate(prefab, (x, 5, 0), name=f"at {x}") for x in (10, 20)]
    run(scene, 20)
    assert [(event, f"at {x}") for event in ("on_enable", "start") for x in (10, 20)] == HEARD
    for copy in copies:
        script, bob = copy.get_behaviour(Lamp), copy.transform.find("Bob").game_object
        assert script.bob is bob.rigidbody and bob.user_data == {"owner": script}
        assert script.parts == [*bob.rigidbody.joints, bob.transform, *bob.colliders]
        assert bob.transform.position.distance(copy.transform.position) == approx(1, abs=1e-4)
        assert bob.transform.position.y < 4.5
    assert prefab.transform.find("Bob").position == (1, 3, 0)
    HEARD.clear()
    scene.destroy(prefab)
    assert HEARD == [] and scene.find_all_with_tag("Light") == copies


def test_an_object_of_another_scene_is_instantiated_as_one_of_its_own_is(dim):
    home, scene = Scene(), Scene()
    original = lamp(dim, home)
    original.transform.find("Bob").game_object.rigidbody.velocity = dim.vec(0, 4)
    original.get_behaviour(Lamp).extra = extra = object()
    pose = (4, 5, 0), Quaternion.euler(0, 0, 30)
    own = home.instantiate(original, *pose)
    HEARD.clear()
    copy = scene.instantiate(original, *pose)
    assert HEARD == [("on_enable", "Lamp(Clone)")] and copy.get_behaviour(Lamp).extra is extra
    assert [x.path for x in scene.objects] == ["Lamp(Clone)", "Lamp(Clone)/Bob"]
    run(home, 30)
    run(scene, 30)
    assert copy.get_behaviour(Lamp).bob.position == approx(own.get_behaviour(Lamp).bob.position)
    shelf = scene.create(position=(100, 0, 0))
    hidden = scene.instantiate(original, parent=shelf, active=False)
    assert hidden.transform.position == (100, 3, 0) and not hidden.active


@both_ways
def test_a_level_runs_as_it_does_alone_and_one_destroy_unloads_it(source):
    level = saved_scenes.everything()
    scene = Scene(gravity=(0, -9, 0.1), fixed_delta_time=1 / 60, substeps=5)
    scene.world2d.gravity = (0.5, -5)
    top = load_additive(scene, source(level), scripts=SCRIPTS)
    assert [text.split(": ", 1)[1] for text in scene.warnings] == [
        "its keys for the button 'Dash' were not bound"
    ]
    assert saved_scenes.states(scene, 20) == approx(saved_scenes.states(level, 20), abs=1e-6)
    scene.destroy(top)
    assert scene.objects == () and not any(w.colliders or w.rigidbodies for w in scene._worlds)


@both_ways
@pytest.mark.parametrize("flat", [False, True])
def test_a_moved_level_runs_as_the_moved_image_of_the_original(source, flat):
    turn, shift = Quaternion.euler(0, 0, 170) if flat else Quaternion.euler(20, 170, 40), (7, 3, 0)
    level = Scene()
    if flat:
        saved_scenes.flats(level)
        held = level.world2d.add_rigidbody(tumble.Circle(0.2), position=(60, 9), rotation=20)
        level.world2d.add_joint(
            tumble.RelativeJoint2D(held, linear_offset=(61, 9), angular_offset=50)
        )
    else:
        saved_scenes.joints(level.world)
        saved_scenes.machines(level.world)
    world, n = level._worlds[-1], 3 - flat

    def turned(vector):
        return turn * (*vector, 0)[:3]

    scene = Scene(gravity=turned(world.gravity))
    load_additive(scene, source(level), shift, turn)
    run(level, 15)
    run(scene, 15)
    for old, new in zip(world.rigidbodies, scene._worlds[-1].rigidbodies, strict=True):
        assert new.position == approx((turned(old.position) + shift)[:n], abs=2e-3)
        if flat:
            assert math.remainder(new.rotation - old.rotation - 170, 360) == approx(0, abs=0.2)
        else:
            assert new.rotation.angle(turn * old.rotation) < 0.2


def test_a_level_under_a_parent_stands_there_unscaled(dim):
    scene = Scene()
    parent = scene.create(position=(5, 0, 0), rotation=90, scale=(2, 2, 2))
    top = load_additive(scene, lamp(dim).scene, parent=parent)
    (hinge,) = scene.find("Scene/Lamp/Bob").rigidbody.joints
    run(scene, 20)
    assert top.transform.parent is parent.transform and top.transform.lossy_scale == approx(
        (1,) * 3
    )
    assert hinge.anchor == approx(dim.vec(2, 0), abs=1e-4)


@both_ways
def test_vehicles_and_characters_come_along(source):
    level = Scene()
    level.world.add_collider(tumble.Plane())
    level.create("Car").adopt_rigidbody(tumble.Vehicle.car(level.world, (20, 0, 0)).body)
    level.find("Car").vehicle.throttle = 1
    tumble.Vehicle.train(level.world, track=[(0, 0.5, 50), (0, 0.5, -200)], wagons=1).throttle = 1
    walker = level.create("Walker", position=(-20, 1, 0)).add_character_controller()
    walker.desired_velocity = (0, 0, -1)
    scene, turn = Scene(), Quaternion.euler(0, 90, 0)
    given = source(level)
    top = load_additive(scene, given, (0, 0, 300), turn)
    run(level, 50)
    run(scene, 50)
    for old, new in zip(level.world.rigidbodies, scene.world.rigidbodies, strict=True):
        assert new.position == approx(turn * old.position + (0, 0, 300), abs=0.01)
    car = scene.instantiate(load_prefab(scene, source(level.find("Car"))), (0, 1, 0))
    man = scene.instantiate(level.find("Walker"), (9, 1, 0))
    run(scene, 50)
    assert car.vehicle.speed > 1 and man.character_controller.position.z == approx(-1, abs=0.05)
    scene.destroy(top)
    assert len(scene.world._kits) == 3


@both_ways
def test_the_scene_keeps_its_settings_and_says_what_differs(dim, source):
    level = lamp(dim, Scene(gravity=(0, -1, 0), fixed_delta_time=0.01)).scene
    level.camera.field_of_view = 30
    scene, given = Scene(), source(level)
    run(scene, 3)
    for _ in range(2):
        load_additive(scene, given, scripts=SCRIPTS)
    assert (scene.world.gravity.y, scene.time.fixed_delta_time) == (-9.81, 0.02)
    assert scene.time.time == approx(0.06) and scene.camera.field_of_view == 60
    said = [sum(word in text for text in scene.warnings) for word in ("gravity", "delta", "camera")]
    assert said == [1, 1, 1] and len(scene.warnings) == 3


@both_ways
def test_layers_are_matched_by_name(dim, source):
    level = Scene(layer_names={0: "Default", 3: "Player", 4: "Ghosts", 6: "Loot"})
    level._world_for(dim.n).ignore_layer_collision("Ghosts", "Player")
    level._world_for(dim.n).ignore_layer_collision("Player", "Default")
    for name in ("Player", "Ghosts", "Loot"):
        thing(level, name, dim.cube(), layer=name)
    level.find("Loot").colliders[0].exclude_layers = 1 << 3 | 1 << 4
    scene = Scene(layer_names={0: "Default", 4: "Water", 8: "Player"})
    load_additive(scene, source(level))
    world = scene._world_for(dim.n)
    assert [scene.find(name).layer for name in ("Player", "Ghosts", "Loot")] == [8, 31, 6]
    assert dict(world.layer_names) == {
        0: "Default",
        4: "Water",
        8: "Player",
        6: "Loot",
        31: "Ghosts",
    }
    assert scene.find("Loot").colliders[0].exclude_layers == 1 << 8 | 1 << 31
    ignored = [
        (a, b) for a in range(32) for b in range(a) if world.get_ignore_layer_collision(a, b)
    ]
    assert ignored == [(31, 8)]
    assert sum("'Default' and 'Player' collide here" in text for text in scene.warnings) == 1


def test_a_layer_without_room_becomes_layer_0():
    level = Scene(layer_names={5: "Loot"})
    thing(level, "Coin", tumble.Sphere(1), layer=5)
    scene = Scene(layer_names=[f"L{i}" for i in range(32)])
    load_additive(scene, level)
    assert scene.find("Coin").layer == 0 and "no layer is free for 'Loot'" in scene.warnings[0]


@pytest.mark.parametrize("named", [3, 32])
def test_gltf_filters_leave_the_scenes_layers_alone(tmp_path, named):
    gltf = Maker(tmp_path)
    debris = {"collisionSystems": ["debris"], "notCollideWithSystems": ["debris"]}
    filtered = {"collisionFilter": gltf.add("collisionFilters", debris, KHR)}
    for name in "AB":
        gltf.node(name, motion={}, collider=gltf.solid() | filtered)
    scene = Scene(layer_names=[f"L{i}" for i in range(named)], fixed_delta_time=0.01)
    own = [thing(scene, "Own", tumble.Sphere(1), {}, layer=1) for _ in range(2)]
    levels = [load_additive(scene, gltf.write()) for _ in range(2)]
    (a, b), (other, _) = ([child.game_object for child in x.transform.children] for x in levels)

    def collide(one, two):
        scene.step()
        return one.rigidbody.is_touching(two.rigidbody)

    assert collide(*own) and collide(a, own[0]) and not collide(a, b)
    assert list(scene.world.layer_names.values())[:named] == [f"L{i}" for i in range(named)]
    if named == 3:
        assert a.layer == other.layer == 31 and scene.warnings == []
    else:
        assert "ignored pairs" in scene.warnings[0]


@pytest.mark.parametrize("load", [load_additive, load_prefab])
@pytest.mark.parametrize("fault", ["joint", "field", "setter"])
def test_a_bad_file_leaves_the_scene_as_it_was(dim, tmp_path, load, fault):
    class Picky(Lamp):
        bob = property(None, lambda self, value: float(value))

    path, level = tmp_path / "bad.tumble.json", lamp(dim).scene
    level.world.layer_names[4] = "New"
    thing(level, "Wall", dim.cube(), layer=4)
    tumble.save(level, path)
    plain = json.loads(path.read_text())
    if fault == "joint":
        plain["joints"][0]["limits"] = [5, -5]
    elif fault == "field":
        plain["nodes"][0]["scripts"][0]["fields"]["bob"] = {"$ref": "nothing"}
    path.write_text(json.dumps(plain, indent=1))
    scene, twin = Scene(), Scene()
    for each in (scene, twin):
        lamp(dim, each)
        thing(each, "Sleeper", dim.cube(), {}).rigidbody.sleep()
        run(each, 3)
    before = census(scene)
    HEARD.clear()
    with pytest.raises(tumble.FormatError, match=r"bad\.tumble\.json: line"):
        load(scene, path, scripts={"Lamp": Picky if fault == "setter" else Lamp})
    assert census(scene) == before and HEARD == []
    assert np.array_equal(saved_scenes.states(scene, 20), saved_scenes.states(twin, 20))


def test_bad_arguments_leave_nothing(dim):
    scene, level = Scene(), lamp(dim).scene
    for error, arguments, keywords in (
        (TypeError, ("level.glb", scene), {}),
        (TypeError, (scene, level.find("Bob")), {}),
        (FileNotFoundError, (scene, "missing.glb"), {}),
        (ValueError, (scene, level, (0, math.nan, 0)), {}),
        (ValueError, (scene, level), {"parent": level.find("Bob")}),
        (ValueError, (scene, level), {"decompose": True}),
    ):
        with pytest.raises(error):
            load_additive(*arguments, **keywords)
    if dim.n == 2:
        with pytest.raises(ValueError, match="about Z"):
            load_additive(scene, level, None, Quaternion.euler(0, 180, 0))
    assert scene.objects == () and not any(world.rigidbodies for world in scene._worlds)


@both_ways
def test_it_is_safe_in_a_callback_and_a_snapshot_undoes_it(dim, source):
    level = lamp(dim).scene
    level.world.layer_names[4] = "New"
    level._world_for(dim.n).ignore_layer_collision(4, 4)
    given, scene, added = source(level), Scene(), []

    class Door(Behaviour):
        def on_collision_enter(self, collision):
            added.append(load_additive(scene, given, (9, 0, 0), scripts=SCRIPTS))

    thing(scene, "Floor", dim.cube()).add_behaviour(Door)
    thing(scene, "Ball", dim.ball(0.5), {}, position=(0, 1.1, 0)).add_behaviour(Door)
    saved, before = scene.snapshot(), census(scene)
    run(scene, 30)
    assert HEARD == [("on_enable", "Lamp")] * 2 + [("start", "Lamp")] * 2
    later, after = scene.snapshot(), census(scene)
    scene.restore(saved)
    assert census(scene) == before and added[0].is_destroyed
    scene.restore(later)
    assert census(scene) == after and scene.find("Bob").active_in_hierarchy


def test_a_prefab_wakes_nothing_and_a_level_keeps_its_sleepers(dim):
    scene, level = Scene(), Scene()
    thing(level, "Wall", dim.cube())
    thing(level, "Hanging", dim.cube(), {}, position=(0, 9, 0)).rigidbody.sleep()
    sleeper = thing(scene, "Sleeper", dim.cube(), {}).rigidbody
    scene.step()
    sleeper.sleep()
    load_prefab(scene, level)
    top = load_additive(scene, level, (50, 0, 0))
    run(scene, 3)
    assert sleeper.is_sleeping and top.transform.find("Hanging").position == (50, 9, 0)


def test_a_scenes_unbound_scripts_are_bound_on_the_way(dim, tmp_path):
    tumble.save(lamp(dim), tmp_path / "lamp.tumble.json")
    scene = Scene()
    prefab = load_prefab(scene, tumble.load(tmp_path / "lamp.tumble.json"), scripts=SCRIPTS)
    assert prefab.get_behaviour(Lamp).bob is scene.find("Prefabs/Lamp/Bob").rigidbody
    load_prefab(scene, tmp_path / "lamp.tumble.json")
    assert "script 'Lamp'" in scene.warnings[0] and len(prefab.transform.parent.children) == 2


def test_a_saved_object_lets_go_of_what_is_outside(dim, tmp_path):
    root = lamp(dim)
    home, bob = root.scene, root.get_behaviour(Lamp).bob
    beam = thing(home, "Beam", dim.cube(), {}, position=(1, 5, 0), rotation=40, scale=(2, 2, 2))
    root.transform.parent = beam
    home.destroy(bob.joints[0])
    root.get_behaviour(Lamp).parts = beam
    join(dim, bob._world, "Fixed", bob, beam.rigidbody)
    before = census(home)
    HEARD.clear()
    with pytest.warns(tumble.PhysicsWarning):
        notes = tumble.save(root, tmp_path / "lamp.tumble.json")
    assert len(notes) == 2 and "holds on to the world" in notes[0] and "'parts'" in notes[1]
    assert census(home) == before and HEARD == []
    scene = tumble.load(tmp_path / "lamp.tumble.json")
    run(scene, 20)
    assert [x.path for x in scene.objects] == ["Lamp", "Lamp/Bob"]
    held = scene.find("Bob").transform
    assert held.position == approx((1, 3, 0), abs=1e-4) and held.lossy_scale == approx((1, 1, 1))
    assert held.rotation.angle(Quaternion.identity) < 0.01


def test_a_glb_prefab_has_its_one_body_as_its_root(tmp_path):
    home = Scene()
    door = thing(home, "Door", tumble.Box((1, 2, 0.1)), {"mass": 9}, position=(0.5, 1, 0))
    home.world.add_joint(tumble.HingeJoint(door.rigidbody, None, (0, 1, 0), (0, 1, 0)))
    tumble.save(door, tmp_path / "door.glb")
    scene = Scene()
    copy = scene.instantiate(load_prefab(scene, tmp_path / "door.glb"), (10.5, 1, 0))
    run(scene, 10)
    assert copy.rigidbody.mass == 9 and copy.rigidbody.joints[0].anchor == approx(
        (10, 1, 0), abs=1e-4
    )


def test_a_unity_prefab_shares_the_prefabs_that_its_scripts_name(tmp_path):
    class Gun(Behaviour):
        def start(self):
            self.shot = self.scene.instantiate(self.bullet, self.transform.position)

    project, bullet, gun = Project(tmp_path), File(), File()
    key = bullet.thing("Bullet", Rigidbody={}, SphereCollider={})
    fields = {"bullet": ref(key, project.asset("Bullet.prefab", bullet))}
    gun.thing(
        "Gun", MonoBehaviour={"m_Script": ref(11500000, project.asset("Gun.cs", ""))} | fields
    )
    project.asset("Gun.prefab", gun)
    scene = Scene()
    prefab = load_prefab(scene, tmp_path / "Assets" / "Gun.prefab", scripts={"Gun": Gun})
    copy = scene.instantiate(prefab, (3, 0, 0))
    run(scene, 2)
    shot = copy.get_behaviour(Gun).shot
    assert copy.transform.children == () and shot.rigidbody.velocity.y < 0 and scene.warnings == []
