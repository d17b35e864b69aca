"""Ragdolls: their build, their three modes, and the changes between them."""

import math
from dataclasses import replace

import numpy as np
import pytest
from dimensions import DIMENSIONS
from joint_maker import gap_meter, play
from pytest import approx

import tumble
from tumble import BallJoint, Bone, Quaternion, Ragdoll, Vector3

dim = DIMENSIONS["3D"]
euler = Quaternion.euler

KICK = {
    "spine": euler(-15, 10, 0),
    "head": euler(10, 40, 0),
    "left_upper_arm": euler(0, 0, -90),
    "right_upper_arm": euler(90, 0, 0),
    "right_forearm": euler(80, 0, 0),
    "right_hand": euler(0, 30, 30),
    "left_thigh": euler(85, 0, 0),
    "left_foot": euler(-30, 0, 0),
    "right_shin": euler(-90, 0, 0),
}


def ground(**settings):
    world = tumble.World(**settings)
    dim.floor(world)
    return world


def dog():
    """Each bone's own Y lies along it, as in an animator's rig; children come first."""
    bones = [
        Bone("tail", "hips", (0, 0.6, 0.4), (0, 0.7, 0.7), 0.02),
        Bone("head", "chest", (0, 0.65, -0.4), (0, 0.8, -0.7), 0.08),
        Bone("chest", "hips", (0, 0.6, 0), (0, 0.6, -0.4), 0.13, swing_limit=20),
        Bone("hips", None, (0, 0.6, 0.4), (0, 0.6, 0), 0.12),
    ]
    for parent, z in (("chest", -0.3), ("hips", 0.3)):
        for side, x in (("left", -0.12), ("right", 0.12)):
            leg, knee = f"{parent} {side} leg", (x, 0.3, z)
            bones.append(Bone(leg, parent, (x, 0.55, z), knee, 0.04, swing_limit=60))
            hinge = {"hinge_axis": (1, 0, 0), "limits": (-120, 10)}
            bones.append(Bone(f"lower {leg}", leg, knee, (x, 0, z), 0.03, **hinge))
    lying = Quaternion.from_to_rotation
    return [replace(x, rotation=lying((0, 1, 0), np.subtract(x.end, x.start))) for x in bones]


def error(doll, pose):
    """The worst joint's, in degrees."""
    now = list(doll.local_pose.items())[1:]
    return max(turn.angle(pose.get(name, Quaternion.identity)) for name, turn in now)


def positions(doll):
    return np.array([bone.position for bone in doll.pose.values()])


def test_a_humanoid_has_its_height_mass_and_place():
    world = ground()
    doll = Ragdoll.humanoid(world, (1, 2, 3), height=1.5, mass=50, name="Ada")
    bounds = [collider.bounds for collider in world.colliders[1:]]
    assert (min(x.min.y for x in bounds), max(x.max.y for x in bounds)) == approx((2, 3.5))
    assert doll.mass == approx(50) and doll.bodies["head"].mass == approx(50 * 0.081)
    center = sum((x.world_center_of_mass * x.mass for x in doll.bodies.values()), Vector3()) / 50
    assert tuple(center) == approx((1, 2 + 0.56 * 1.5, 3), abs=0.03)
    assert doll.joints == world.joints and len(doll.joints) == len(doll.bodies) - 1
    assert repr(doll) == "<Ragdoll 'Ada' of 16 bones, limp>"


@pytest.mark.parametrize("build", [Ragdoll.humanoid, lambda w, **k: Ragdoll(w, dog(), **k)])
def test_its_rest_pose_is_free_of_stress(build):
    world = dim.world(0)
    doll = build(world, position=(1, 2, 3), rotation=euler(20, 50, 70))
    start = positions(doll)
    play(world, 1)
    assert positions(doll) == approx(start, abs=1e-4)


@pytest.mark.parametrize(
    ("bone", "forwards", "backwards"),
    [("left_shin", 0, -140), ("right_forearm", 145, 0), ("left_thigh", 112, -28)],
)
def test_limbs_bend_as_a_persons_do(bone, forwards, backwards):
    for sign, stop in ((1, forwards), (-1, backwards)):
        world = dim.world(0)
        doll = Ragdoll.humanoid(world)
        world.ignore_layer_collision(0, 0)
        joint = next(x for x in doll.joints if x.a is doll.bodies[bone])
        joint.b.is_kinematic = True
        doll.drive_to({bone: euler(sign * 80 + stop / 2, 0, 0)}, max_torque=30)
        play(world, 2)
        _, y, z = joint.a.rotation * Vector3(0, -1, 0)
        assert math.degrees(math.atan2(-z, -y)) == approx(stop, abs=4)


@pytest.mark.parametrize(("height", "mass"), [(1.8, 70), (0.9, 12), (4, 800)])
def test_a_limp_one_falls_within_its_limits_and_sleeps(height, mass):
    world = ground()
    doll = Ragdoll.humanoid(world, (0, 1, 0), height, mass, rotation=euler(20, 0, 10))
    assert play(world, 8, gap_meter(doll.joints)).max() < 0.01
    assert doll.is_sleeping and positions(doll)[:, 1].max() < 0.3 * height
    for joint in doll.joints:
        is_ball = isinstance(joint, BallJoint)
        low, high = joint.twist_limits if is_ball else joint.limits
        assert low - 1 < (joint.twist_angle if is_ball else joint.angle) < high + 1


@pytest.mark.parametrize("mode", ["DISCRETE", "CONTINUOUS"])
def test_joints_hold_at_the_moment_of_landing(mode):
    for height in (0.5, 0.8, 1, 1.3, 2, 3):
        world = ground()
        doll = Ragdoll.humanoid(world, (0, height, 0), rotation=euler(20, 0, 10))
        for body in doll.bodies.values():
            body.collision_detection = tumble.CollisionDetection[mode]
        assert play(world, 2, gap_meter(doll.joints)).max() < 0.01


@pytest.fixture(scope="module")
def heap():
    """A hundred, dropped from up to 19 m, and their widest gap after each step."""
    world, random = ground(), np.random.default_rng(4)
    for i in range(100):
        place = (i % 2 * 1.9, 0.6 + i // 4 * 0.75, i // 2 % 2 * 1.9)
        turn = euler(90, random.uniform(0, 360), 0)
        Ragdoll.humanoid(world, place - turn * Vector3(0, 0.9, 0), rotation=turn)
    gap, gaps = gap_meter(world.joints), []
    while world.stats.awake_bodies and world.time < 20:
        world.step()
        gaps.append(gap())
    return world, gaps


def test_a_heap_holds_together_and_sleeps(heap):
    world, gaps = heap
    assert world.stats.awake_bodies == 0
    assert max(gaps) < 0.01
    assert 0.8 < max(body.position.y for body in world.rigidbodies) < 4


def test_a_tangle_that_starts_overlapping_does_not_explode():
    world, random = ground(), np.random.default_rng(4)
    for i in range(12):
        place = (i % 2 * 0.5, 0.6 + i // 4 * 0.75, i // 2 % 2 * 0.5)
        turn = euler(90, random.uniform(0, 360), 0)
        Ragdoll.humanoid(world, place - turn * Vector3(0, 0.9, 0), rotation=turn)
    bodies = world.rigidbodies
    fall = sum(9.81 * body.mass * body.position.y for body in bodies)
    assert play(world, 1.2, lambda: sum(body.kinetic_energy for body in bodies)).max() < fall


@pytest.mark.parametrize("hertz", [30, 50, 240])
@pytest.mark.parametrize("pose", [KICK, {}])
def test_a_powered_one_held_at_the_pelvis_reaches_its_pose(pose, hertz):
    world = ground(fixed_delta_time=1 / hertz)
    doll = Ragdoll.humanoid(world, (0, 1, 0), rotation=euler(0, 70, 0 if pose else 90))
    doll.bodies["pelvis"].is_kinematic = True
    play(world, 1)
    doll.drive_to(pose)
    play(world, 2)
    assert doll.mode == "powered" and error(doll, pose) < 5
    doll.go_limp()
    play(world, 2)
    assert error(doll, pose) > 45 and doll.bodies["pelvis"].is_kinematic


@pytest.mark.parametrize("weakness", [{"strength": 0.002}, {"max_torque": 1}])
def test_a_weak_one_sags(weakness):
    world = ground()
    doll = Ragdoll.humanoid(world, (0, 1, 0))
    doll.bodies["pelvis"].is_kinematic = True
    doll.drive_to(KICK, **weakness)
    play(world, 3)
    assert doll.local_pose["left_thigh"].angle(KICK["left_thigh"]) > 30


def test_a_powered_one_stands():
    world = ground()
    doll = Ragdoll.humanoid(world)
    doll.drive_to({})
    play(world, 5)
    assert doll.bodies["head"].position.y > 1.5 and doll.is_sleeping


def test_a_pose_that_was_read_can_be_given_to_another():
    world = ground()
    model, copy = (
        Ragdoll.humanoid(world, (5, 1, 0), rotation=euler(0, 90, 0)),
        Ragdoll.humanoid(world, (0, 1, 0)),
    )
    model.follow(KICK, blend=0)
    copy.bodies["pelvis"].is_kinematic = True
    world.step()
    copy.drive_to(model.pose)
    play(world, 2)
    assert error(model, KICK) < 0.1 and error(copy, KICK) < 5
    copy.follow(model.pose, blend=0)
    world.step()
    assert positions(copy) == approx(positions(model), abs=1e-5)


def test_four_legs_stand_take_a_pose_and_fall():
    world = ground()
    doll = Ragdoll(world, dog(), mass=30)
    rest, gap = doll.local_pose, gap_meter(doll.joints)
    assert doll.pose["tail"].rotation * Vector3.up == approx(Vector3(0, 1, 3).normalized)
    doll.drive_to({})
    play(world, 2)
    assert error(doll, rest) < 5 and doll.pose["hips"].position.y == approx(0.6, abs=0.02)
    bent = ("tail", "head", "lower hips left leg")
    pose = rest | {name: rest[name] * euler(-35, 0, 0) for name in bent}
    doll.bodies["hips"].is_kinematic = True  # On three legs it would be on the point of tipping.
    doll.drive_to(pose)
    play(world, 2)
    assert error(doll, pose) < 5
    doll.bodies["hips"].is_kinematic = False
    doll.go_limp()
    doll.bodies["chest"].add_force((30, 0, 0), tumble.ForceMode.IMPULSE)
    assert play(world, 6, gap).max() < 0.01
    assert doll.is_sleeping and doll.pose["hips"].position.y < 0.3


def walk(doll, time):
    swing = 25 * math.sin(5 * time)
    pose = {"left_thigh": euler(swing + 5, 0, 0), "right_thigh": euler(5 - swing, 0, 0)}
    doll.follow(pose, (0, 1, -1.5 * time))
    return pose


def test_a_kinematic_one_follows_an_animation_and_pushes_things():
    world = ground()
    doll, box = Ragdoll.humanoid(world), world.add_rigidbody(dim.cube(), position=(0, 0.5, -2))
    for _ in range(100):
        pose = walk(doll, world.time + 0.02)
        world.step()
    assert error(doll, pose) < 0.1 and doll.mode == "kinematic"
    assert tuple(doll.pose["pelvis"].position) == approx((0, 1, -3), abs=1e-5)
    assert gap_meter(doll.joints)() < 1e-5 and box.position.z < -3.4


@pytest.mark.parametrize("release", [Ragdoll.go_limp, lambda doll: doll.drive_to(doll.pose)])
def test_one_that_is_let_go_keeps_moving(release):
    world = dim.world(0)
    doll = Ragdoll.humanoid(world)
    for _ in range(60):
        walk(doll, world.time)
        world.step()
    momentum = sum((x.velocity * x.mass for x in doll.bodies.values()), Vector3())
    start = positions(doll)
    release(doll)
    world.step()
    assert momentum.z == approx(-1.5 * 70, rel=0.1)
    assert sum((x.momentum for x in doll.bodies.values()), Vector3()).distance(momentum) < 0.1
    assert np.linalg.norm(positions(doll) - start, axis=1).max() < 3.5 / 60


def test_an_animation_takes_over_a_fallen_one_without_a_jump():
    world = ground()
    doll = Ragdoll.humanoid(world, rotation=euler(30, 0, 0))
    play(world, 3)
    track, gap = [positions(doll)], gap_meter(doll.joints)
    for _ in range(55):
        doll.follow({"pelvis": Quaternion.identity}, (0, 0.9, 0), blend=1)
        world.step()
        track.append(positions(doll))
        assert gap() < 0.005
    moves = np.linalg.norm(np.diff(track, axis=0), axis=2).max(axis=1)
    assert moves[0] < 0.005 and moves.max() < 0.12
    assert track[-1] == approx(positions(Ragdoll.humanoid(world)), abs=1e-5)


def test_a_limb_that_is_lost_stays_lost():
    world = ground()
    doll = Ragdoll.humanoid(world, (0, 1, 0))
    world.remove(doll.bodies["left_forearm"])
    for _ in range(100):
        doll.follow(KICK)
        world.step()
    assert doll.bodies["left_hand"].position.y < 0.2 and "left_forearm" not in doll.pose
    doll.drive_to(KICK)
    doll.remove()
    assert world.rigidbodies == world.joints == () and doll.is_removed
    with pytest.raises(tumble.RemovedError):
        doll.go_limp()


@pytest.mark.parametrize(
    ("change", "text"),
    [
        ({"name": "head"}, "two called 'head'"),
        ({"parent": "hip"}, "'hip', is not among"),
        ({"parent": None}, "exactly one"),
        ({"parent": "tail"}, "loop"),
        ({"end": (0, 0.6, 0.4)}, "bone 'tail': start and end"),
        ({"radius": -1}, "bone 'tail': radius"),
        ({"mass": math.inf}, "bone 'tail': mass"),
        ({"twist_limits": (5, -5)}, "bone 'tail': twist_limits"),
        ({"limits": (0, 5)}, "bone 'tail': limits need a hinge_axis"),
        ({"hinge_axis": (0, 0, 0)}, "bone 'tail': hinge_axis"),
    ],
)
def test_a_bad_skeleton_is_named_and_leaves_nothing(change, text):
    world, (tail, *others) = tumble.World(), dog()
    with pytest.raises(ValueError, match=text):
        Ragdoll(world, [replace(tail, **change), *others])
    assert world.rigidbodies == world.joints == ()


@pytest.mark.parametrize("method", [Ragdoll.drive_to, Ragdoll.follow])
@pytest.mark.parametrize("pose", [{"nose": euler()}, {"right_foot": (0, 0, 0, 0)}, [euler()]])
def test_a_bad_pose_changes_nothing(method, pose):
    doll = Ragdoll.humanoid(tumble.World())
    with pytest.raises((TypeError, ValueError), match="pose"):
        method(doll, pose)
    assert doll.mode == "limp" and not any(joint.drive for joint in doll.joints)


@pytest.mark.parametrize("height", [0.5, 1.8, 4])
@pytest.mark.parametrize("drop", [0, 0.3])
def test_a_limp_humanoid_falls_without_a_push(height, drop):
    world = tumble.World()
    world.add_collider(tumble.Plane())
    doll = tumble.Ragdoll.humanoid(world, (0, drop, 0), height=height)
    world.advance(4)
    assert doll.pose["head"].position.y < height / 3
