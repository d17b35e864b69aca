"""Ragdolls as GameObjects."""

import copy
import json
import pickle

import pytest
from joint_maker import gap_meter
from pytest import approx

import tumble
from tumble import Behaviour, Bone, Quaternion, Ragdoll, Scene, Vector3

WAVE = {"right_upper_arm": Quaternion.euler(0, 0, 100), "right_forearm": Quaternion.euler(70, 0, 0)}
TURN = Quaternion.euler(0, 90, 0)


def guard(position=(0, 0, 0), **options):
    scene = Scene()
    scene.create("Floor").add_collider(tumble.Plane())
    root = scene.create("Guard")
    root.adopt_ragdoll(Ragdoll.humanoid(scene.world, position, **options))
    return scene, root, root.ragdoll


def run(scene, steps, each=lambda: None):
    for _ in range(steps):
        each()
        scene.step()


def reloaded(scene, folder):
    assert tumble.save(scene, folder / "a.tumble.json") == []
    return tumble.load(folder / "a.tumble.json")


def test_limbs_are_objects_that_are_hit_hear_and_follow_their_bodies():
    scene, root, doll = guard((2, 0, 0), rotation=TURN)
    assert (
        root.transform.position == approx((2, 0, 0)) and root.transform.rotation.angle(TURN) < 1e-6
    )
    head = scene.world.raycast((2, 5, 0), (0, -1, 0)).game_object
    assert (
        head.path == "Guard/head" and head.ragdoll is doll and scene.find("Floor").ragdoll is None
    )

    class Hurt(Behaviour):
        def on_collision_enter(self, collision):
            heard.append(collision.game_object.name)

    heard = []
    head.add_behaviour(Hurt)
    doll.bodies["chest"].velocity = (0, 0, 8)
    run(scene, 150)
    assert "Floor" in heard and head.transform.position == doll.pose["head"].position


def test_adoption_changes_no_bit_of_the_run():
    scene, _, doll = guard((0, 1, 0), rotation=Quaternion.euler(30, 10, 5))
    world = tumble.World()
    world.add_collider(tumble.Plane())
    bare = Ragdoll.humanoid(world, (0, 1, 0), rotation=Quaternion.euler(30, 10, 5))
    run(scene, 40, world.step)
    assert doll.pose == bare.pose


def test_moving_the_root_places_the_doll_and_turns_its_rest_pose():
    scene, root, doll = guard()
    before = doll.pose
    root.transform.set_position_and_rotation((5, 1, 0), TURN)
    for _ in range(2):
        for name, bone in doll.pose.items():
            assert bone.position == approx(TURN * before[name].position + (5, 1, 0))
        run(scene, 30, lambda: doll.follow({}))
    root.transform.position = (6, 1, 0)
    run(scene, 2, lambda: doll.follow({}))
    assert doll.pose["head"].position == approx(TURN * before["head"].position + (6, 1, 0))


@pytest.mark.parametrize("way", ["template", "other scene", "file", "level"])
def test_a_copy_has_its_mode_and_muscles(way, tmp_path):
    scene, root, doll = guard()
    doll.bodies["pelvis"].is_kinematic = True
    doll.drive_to({})
    root.user_data, doll.user_data = [doll], [root]
    host = scene if way == "template" else Scene()
    if way == "level":
        made = (
            tumble.load_additive(host, scene, (9, 0, 0), TURN).transform.find("Guard").game_object
        )
    elif way == "file":
        tumble.save(root, tmp_path / "a.tumble.json")
        made = host.instantiate(
            tumble.load_prefab(host, tmp_path / "a.tumble.json"), (9, 0, 0), TURN
        )
    else:
        made = host.instantiate(root, (9, 0, 0), TURN)
    twin = made.ragdoll
    assert twin is not doll and (made.user_data, twin.user_data) == ([twin], [made])
    assert twin.mode == "powered" and twin.mass == approx(70) and len(twin.joints) == 15
    twin.drive_to(WAVE)
    run(host, 60)
    assert all(twin.local_pose[name].angle(turn) < 3 for name, turn in WAVE.items())
    assert doll.local_pose["right_forearm"].angle(Quaternion.identity) < 1
    run(host, 30, lambda: twin.follow({}))
    assert twin.pose["pelvis"].rotation.angle(TURN) < 1e-4 and doll.mode == "powered"
    assert gap_meter(twin.joints)() < 1e-6


@pytest.mark.parametrize("mode", ["limp", "powered", "kinematic"])
def test_a_loaded_doll_goes_on_as_the_saved_one(mode, tmp_path):
    scene, _, doll = guard((0, 9, 0), rotation=TURN)
    if mode == "powered":
        doll.drive_to(WAVE, 0.5)
    elif mode == "kinematic":
        run(scene, 5, lambda: doll.follow(WAVE, (1, 9, 0)))
    other = reloaded(scene, tmp_path)
    twin = other.find("Guard").ragdoll
    assert twin.mode == mode and other.find("Guard/head").ragdoll is twin
    for each, one in ((scene, doll), (other, twin)):
        run(each, 5, lambda one=one: mode == "kinematic" and one.follow(WAVE, (1, 9, 0)))
        one.drive_to({"head": Quaternion.euler(20, 0, 0)})
        run(each, 10)
    for name, bone in doll.pose.items():
        assert twin.pose[name].position == approx(bone.position, abs=1e-6)


def test_a_blend_goes_on_where_the_copy_stands():
    scene, root, doll = guard()
    run(scene, 3, lambda: doll.follow({}, (0, 2, 0)))
    twins = [scene.instantiate(root, (9, 0, 0), TURN).ragdoll]
    host = Scene()
    tumble.load_additive(host, root.scene, (9, 0, 0), TURN)
    twins.append(host.find("Guard").ragdoll)
    doll.follow({}, (0, 2, 0))
    for twin in twins:
        twin.follow({}, (9, 2, 0))
    run(scene, 1, host.step)
    for twin in twins:
        assert twin.pose["head"].position == approx(TURN * doll.pose["head"].position + (9, 0, 0))


def test_a_doll_that_has_lost_a_limb_is_copied_and_saved(tmp_path):
    scene, root, _ = guard()
    scene.destroy(scene.find("Guard/right_forearm"))
    for made in (reloaded(scene, tmp_path).find("Guard"), scene.instantiate(root, (5, 0, 0))):
        twin = made.ragdoll
        twin.drive_to(WAVE)
        run(made.scene, 5, lambda twin=twin: twin.follow(WAVE))
        assert len(twin.pose) == 15 and len(twin.joints) == 13
        assert twin.bodies["head"].is_kinematic and not twin.bodies["right_hand"].is_kinematic
    assert scene.instantiate(scene.find("Guard/head")).ragdoll is None


def test_active_destroy_and_snapshots():
    scene = Scene()
    root, doll = scene.create("Guard"), Ragdoll.humanoid(scene.world)
    loose = scene.snapshot()
    root.adopt_ragdoll(doll)
    doll.drive_to(WAVE)
    root.active, pose = False, doll.pose
    run(scene, 5)
    assert doll.pose == pose and scene.world.raycast((0, 5, 0), (0, -1, 0)) is None
    root.active = True
    saved = scene.snapshot()
    run(scene, 10)
    pose = doll.pose
    for target in (doll, root):
        scene.destroy(target)
        assert doll.is_removed and root.ragdoll is None and scene.world._ragdolls == {}
        assert scene.objects == (() if target is root else (root,))
        scene.restore(saved)
        run(scene, 10)
        assert root.ragdoll is doll and doll.mode == "powered" and doll.pose == pose
    scene.restore(loose)
    assert root.ragdoll is None and doll.bodies["head"].game_object is None


@pytest.mark.parametrize("clone", [copy.deepcopy, lambda x: pickle.loads(pickle.dumps(x))])
def test_it_is_still_copied_with_its_world(clone):
    scene, _, doll = guard()
    world, twin = clone((scene.world, doll))
    twin.follow(WAVE)
    world.step()
    assert (twin.mode, doll.mode) == ("kinematic", "limp")


def test_any_skeleton_even_of_one_bone(tmp_path):
    scene = Scene()
    bone = Bone("log", None, (1, 2, 3), (1, 2, 4), rotation=Quaternion.euler(90, 0, 0))
    root = scene.create("Log")
    root.adopt_ragdoll(Ragdoll(scene.world, [bone], (5, 0, 0), rotation=TURN))
    assert root.transform.position == approx((5, 0, 0))
    for made in (reloaded(scene, tmp_path).find("Log"), scene.instantiate(root)):
        run(made.scene, 2, lambda made=made: made.ragdoll.follow({}, blend=0))
        assert made.ragdoll.pose["log"].rotation.angle(TURN * bone.rotation) < 1e-4


def test_what_cannot_be_adopted_changes_nothing():
    scene, root, doll = guard()
    free, spare = Ragdoll.humanoid(scene.world, (3, 0, 0)), scene.create()
    big = scene.create(scale=(2, 2, 2))
    objects = scene.objects
    for owner, given, text in (
        (spare, "doll", "must be a Ragdoll"),
        (spare, Ragdoll.humanoid(tumble.World()), "not this scene's"),
        (spare, doll, "already belongs to 'Guard/pelvis'"),
        (root, free, "already has a ragdoll"),
        (scene.find("head"), free, "already has a rigidbody"),
        (big, free, "scaled"),
    ):
        with pytest.raises((TypeError, ValueError), match=text):
            owner.adopt_ragdoll(given)
    assert scene.objects == objects and spare.transform.position == (0, 0, 0)


@pytest.mark.parametrize(
    ("field", "value", "text"),
    [
        ("name", "pelvis", "two limbs"),
        ("parent", "head", "not an earlier limb"),
        ("parent", None, "not an earlier limb"),
        ("body", "Guard/head", "does not join"),
        ("rotation", [0, 0, 0, 0], "rotation"),
    ],
)
def test_a_bad_limb_in_a_file_is_named(field, value, text, tmp_path):
    path = tmp_path / "a.tumble.json"
    tumble.save(guard()[0], path)
    plain = json.loads(path.read_text())
    plain["ragdolls"][0]["limbs"][1][field] = value
    path.write_text(json.dumps(plain))
    with pytest.raises(tumble.FormatError, match=rf"ragdolls\[0\]: .*{text}"):
        tumble.load(path)


@pytest.mark.parametrize("up", [(0, 0, 1), (0, 1, 0), (1, 0, 0)])
def test_the_humanoid_stands_along_the_worlds_up(up):
    world = tumble.World(gravity=Vector3(*up) * -9.81)
    assert Ragdoll.humanoid(world).pose["head"].position == approx(Vector3(*up) * 0.845 * 1.8)
    given = Ragdoll.humanoid(world, rotation=Quaternion.identity)
    assert given.pose["head"].position == approx((0, 0.845 * 1.8, 0))
