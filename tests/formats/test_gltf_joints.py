"""Joints from files hold what the extension says, measured without the joints' own readings."""

import math
from pathlib import Path

import numpy as np
import pytest
from gltf_maker import KHR, describe, run
from pytest import approx

import tumble
from tumble import Quaternion, Vector3

DATA = Path(__file__).resolve().parents[3] / "shared" / "data" / "gltf"
JOINTED = [
    path
    for path in sorted(DATA.rglob("*.gl*"))
    if path.parent.name not in ("error", "warning")
    and any(key in path.read_bytes() for key in (b'"connectedNode"', b'"nodeA"'))
]
AXES = Vector3(1, 0, 0), Vector3(0, 1, 0), Vector3(0, 0, 1)
PIN = {"linearAxes": [0, 1, 2], "min": 0, "max": 0}
RIGID = {"angularAxes": [0, 1, 2], "min": 0, "max": 0}


def tracker(scene, end):
    """A function that gives an attachment's position and rotation now."""
    position, rotation = Vector3(*end.position), Quaternion(*end.rotation)
    if end.body is None:
        return lambda: (position, rotation)
    body = scene.objects[end.body].rigidbody
    point, turn = body.inverse_transform_point(position), body.rotation.inverse * rotation
    return lambda: (body.transform_point(point), body.rotation * turn)


def excess(limit, a, b):
    """How far frame b is outside a limit on frame a, in centimetres or degrees."""
    offset, turn, axes = a[1].inverse * (b[0] - a[0]), a[1].inverse * b[1], limit.axes
    if limit.kind == "linear":
        value = offset[axes[0]] if len(axes) == 1 else math.hypot(*(offset[i] for i in axes))
    elif len(axes) == 1:
        angle, about = turn.to_angle_axis()
        value = math.remainder(angle, 360) * about[axes[0]]
    elif len(axes) == 2:
        value = AXES[3 - sum(axes)].angle(turn * AXES[3 - sum(axes)])
    else:
        value = turn.angle(Quaternion.identity)
    return max(limit.lower - value, value - limit.upper) * (100 if limit.kind == "linear" else 1)


@pytest.mark.skipif(not DATA.is_dir(), reason=f"the sample scenes are not in {DATA}")
class TestRealFiles:
    @pytest.mark.parametrize("path", JOINTED, ids=lambda path: path.name)
    def test_every_hard_limit_holds(self, path):
        scene, joints = tumble.load(path), describe(path).joints
        assert len(scene.world.joints) == len(joints) > 0
        assert [text for text in scene.warnings if "joint" in text] == []
        ends = [(tracker(scene, joint.a), tracker(scene, joint.b)) for joint in joints]
        # The robot's own motors knock its small parts about for as long as it runs.
        tolerance = 5 if path.stem == "Robot_skinned" else 1
        run(scene, 1)
        for _ in range(100):
            run(scene, 0.04)
            for joint, (a, b) in zip(joints, ends, strict=True):
                for limit in joint.limits:
                    assert limit.stiffness < math.inf or excess(limit, a(), b()) < tolerance

    def test_a_drive_nears_its_speed(self):
        scene = run(tumble.load(DATA / "khronos/tests/RigidBodies_Joint_09.gltf"), 5)
        (joint,) = scene.world.joints
        spin = (joint.a or joint.b).angular_velocity.magnitude
        assert spin == approx(math.pi / 2 * (1 - math.exp(-5)), rel=0.005)


@pytest.fixture(params=[1, -1], ids=["body is connected", "world is connected"])
def sign(request):
    """Of the body's motion, when the connected node's is positive."""
    return request.param


def jointed(gltf, sign, *limits, drives=(), anchor=(0, 0, 0), **motion):
    """A weightless body, joined to the world."""
    settings = {"limits": list(limits), "drives": list(drives)}
    joint = {"joint": gltf.add("physicsJoints", {k: v for k, v in settings.items() if v}, KHR)}
    connected = gltf.node(translation=list(anchor))
    owner = gltf.node("Link", translation=list(anchor), joint=joint | {"connectedNode": connected})
    motion = {"gravityFactor": 0, "inertiaDiagonal": [1, 1, 1], **motion}
    gltf.node("Body", motion=motion, children=[connected if sign > 0 else owner])
    scene = tumble.load(gltf.write())
    return scene, scene.find("Body").rigidbody


@pytest.mark.parametrize("axis", range(3))
def test_one_axis_is_signed(gltf, sign, axis):
    limits = [{key: [axis], "min": -0.2, "max": 0.7} for key in ("linearAxes", "angularAxes")]
    push = list(AXES[axis] * 3 * sign)
    scene, body = jointed(gltf, sign, *limits, linearVelocity=push, angularVelocity=push)
    run(scene, 1)
    assert body.position.distance(AXES[axis] * 0.7 * sign) < 0.005
    assert body.rotation.angle(Quaternion.angle_axis(math.degrees(0.7) * sign, AXES[axis])) < 0.5
    assert scene.warnings == [] and scene.world.joints[0].name == "Link"


@pytest.mark.parametrize("axis", range(3))
def test_two_axes_make_a_tube_and_a_cone(gltf, sign, axis):
    others = [i for i in range(3) if i != axis]
    limits = {"linearAxes": others, "max": 0.3}, {"angularAxes": others, "max": 0.5}
    scene, body = jointed(gltf, sign, *limits, linearVelocity=[1, 1, 1], angularVelocity=[1, 1, 1])
    track = []
    for _ in range(50):
        scene.step()
        offset = body.position if sign > 0 else body.inverse_transform_point((0, 0, 0))
        tilt = math.radians(AXES[axis].angle(body.rotation * AXES[axis]))
        track.append((math.hypot(*(offset[i] for i in others)), tilt))
    assert np.max(track, axis=0) == approx((0.3, 0.5), abs=0.005)
    assert body.position.magnitude > 0.8


def test_a_soft_limit_is_a_spring(gltf, sign):
    limit = {"linearAxes": [0, 1, 2], "max": 1, "stiffness": 200, "damping": 40}
    scene, body = jointed(gltf, sign, limit, RIGID, mass=2, gravityFactor=1)
    run(scene, 3)
    assert body.position.y == approx(-1 - 2 * 9.81 / 200, abs=0.005)


def test_a_limit_of_no_stiffness_holds_nothing(gltf):
    scene, body = jointed(gltf, 1, PIN | {"stiffness": 0}, linearVelocity=[1, 0, 0])
    run(scene, 1)
    assert body.position.x == approx(1, abs=1e-4)


@pytest.mark.parametrize(("mode", "inertia"), [("acceleration", 1), ("force", 1 + 3 * 2**2)])
def test_a_drive_scales_with_inertia_only_in_acceleration_mode(gltf, sign, mode, inertia):
    drive = {"type": "angular", "mode": mode, "axis": 1, "velocityTarget": 1, "damping": 2}
    hinge = {"angularAxes": [0, 2], "min": 0, "max": 0}
    scene, body = jointed(gltf, sign, PIN, hinge, drives=[drive], anchor=(2, 0, 0), mass=3)
    run(scene, 1)
    assert body.angular_velocity.y == approx(sign * (1 - math.exp(-2 / inertia)), rel=0.01)


def test_a_drive_has_a_target_and_a_cap(gltf, sign):
    drive = {"type": "linear", "mode": "force", "axis": 2, "positionTarget": 3, "maxForce": 1}
    scene, body = jointed(gltf, sign, RIGID, drives=[drive | {"stiffness": 50, "damping": 90}])
    run(scene, 1)
    assert body.velocity.z == approx(sign, rel=0.01)
    run(scene, 15)
    assert body.position.z == approx(3 * sign, abs=0.01)


@pytest.mark.parametrize(
    ("limits", "text"),
    [
        ([{"angularAxes": [0, 1], "min": 0.1, "max": 1}], "minimum"),
        ([{"angularAxes": [0, 1, 2], "max": 1}], "separately"),
        ([{"angularAxes": [0, 1], "max": 1}, {"angularAxes": [1, 2], "max": 1}], "two cones"),
        ([{"linearAxes": [0, 1], "max": 1}, {"linearAxes": [1, 2], "max": 1}], "distances"),
        ([{"linearAxes": [0], "max": 1}, {"linearAxes": [0], "min": 2}], "disagree"),
    ],
)
def test_what_a_joint_cannot_hold_is_named(gltf, limits, text):
    (warning,) = jointed(gltf, 1, *limits)[0].warnings
    assert warning.startswith("joint 'Link': ") and text in warning
