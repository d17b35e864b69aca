"""Animations move bodies and colliders, and gravity volumes pull on bodies."""

import json
import math

import pytest
from gltf_maker import KHR, OMI, QUARTER_TURN_Y, run
from pytest import approx

import tumble


def animate(gltf, node, values, times=(0, 2), path="translation", **sampler):
    sampler |= {"input": gltf.accessor(times), "output": gltf.accessor(values)}
    channel = {"sampler": 0, "target": {"node": node, "path": path}}
    gltf.add("animations", {"channels": [channel], "samplers": [sampler]})
    return channel


def place(scene, name="Thing"):
    return tuple(scene.find(name).transform.position)


@pytest.mark.parametrize("motion", [None, {}, {"isKinematic": True, "linearVelocity": [9, 0, 0]}])
def test_an_animated_lift_raises_its_load_and_stops_at_the_end(gltf, motion):
    """Its first key is not where its node is, and it gets there without a blow."""
    physics = {"collider": gltf.solid(size=[4, 1, 4])} | (
        {} if motion is None else {"motion": motion}
    )
    animate(gltf, gltf.node(translation=[0, -3, 0], **physics), [(0, 0, 0), (0, 1, 0)])
    gltf.node("Load", translation=[0, 1, 0], motion={}, collider=gltf.solid())
    scene = run(tumble.load(gltf.write()), 1)
    assert place(scene) == approx((0, 0.5, 0), abs=1e-5)
    assert place(scene, "Load") == approx((0, 1.5, 0), abs=0.02)
    assert place(run(scene, 3), "Load") == approx((0, 2, 0), abs=0.02)
    assert scene.warnings == [] and scene.find("Load").rigidbody.is_sleeping


@pytest.mark.parametrize(
    ("interpolation", "values", "x"),
    [
        ("STEP", [1, 3], 1),
        ("LINEAR", [1, 3], 1.4),
        ("CUBICSPLINE", [0, 0, 0, 12, 8, 0], 0.4**3),  # t³ has the slope 12 at t = 2.
    ],
)
def test_interpolation(gltf, interpolation, values, x):
    keys = [(value, 0, 0) for value in values]
    animate(gltf, gltf.node(collider=gltf.solid()), keys, interpolation=interpolation)
    assert place(run(tumble.load(gltf.write()), 0.4))[0] == approx(x, abs=1e-5)


def test_a_clip_that_ends_as_it_begins_repeats_and_carries_only_what_is_not_dynamic(gltf):
    arm = gltf.node("Arm", translation=[2, 0, 0], collider=gltf.solid())
    free = gltf.node("Free", translation=[0, 0, 9], motion={"gravityFactor": 0})
    thirds = [(0, math.sin(k * math.pi / 3), 0, math.cos(k * math.pi / 3)) for k in range(4)]
    animate(gltf, gltf.node(children=[arm, free]), thirds, (0, 0.4, 0.8, 1.2), "rotation")
    scene = run(tumble.load(gltf.write()), 1.5)
    assert place(scene, "Arm") == approx((0, 0, -2), abs=1e-4)
    assert place(scene, "Free") == approx((0, 0, 9))


def test_scale_through_a_pointer(gltf):
    channel = animate(gltf, gltf.node(collider=gltf.solid()), [(1, 1, 1), (3, 1, 1)])
    pointer = {"KHR_animation_pointer": {"pointer": "/nodes/0/scale"}}
    channel["target"] = {"path": "pointer", "extensions": pointer}
    (collider,) = run(tumble.load(gltf.write()), 1).world.colliders
    assert tuple(collider.bounds.size) == approx((2, 1, 1))


@pytest.mark.parametrize("way", ["file", "snapshot", "added"])
def test_a_copy_goes_on_playing(gltf, tmp_path, way):
    animate(gltf, gltf.node(collider=gltf.solid()), [(0, 0, 0), (2, 0, 0)])
    scene = run(tumble.load(gltf.write()), 0.5)
    if way == "file":
        assert tumble.save(scene, tmp_path / "a.tumble.json") == []
        scene = tumble.load(tmp_path / "a.tumble.json")
    elif way == "snapshot":
        snapshot = scene.snapshot()
        run(scene, 1).restore(snapshot)
    else:
        tumble.load_additive(scene := tumble.Scene(), gltf.write(), (0, 0, 0))
        run(scene, 0.5)
    assert place(run(scene, 0.5)) == approx((1, 0, 0))


def test_clips_that_a_behaviour_graph_would_start_are_not_played(gltf):
    gltf.json["extensionsUsed"] = ["KHR_interactivity"]
    animate(gltf, gltf.node(collider=gltf.solid()), [(0, 0, 0), (2, 0, 0)])
    scene = run(tumble.load(gltf.write()), 1)
    assert place(scene) == (0, 0, 0) and "KHR_interactivity" in scene.warnings[0]


def test_without_physics_only_a_marked_body_is_animated(gltf):
    for name in ("Lift-kinematic", "Flag"):
        animate(gltf, gltf.node(name, mesh=gltf.mesh()), [(0, 0, 0), (2, 0, 0)])
    scene = run(tumble.load(gltf.write()), 1)
    assert [place(scene, name)[0] for name in ("Lift-kinematic", "Flag")] == approx([1, 0])
    (warning,) = scene.warnings
    assert "'Flag'" in warning and "-kinematic" in warning


def test_what_is_not_played_is_named_and_what_is_only_looks_is_never_read(gltf):
    door = gltf.node("Door", collider=gltf.solid())
    for x in (2, -2):
        animate(gltf, door, [(0, 0, 0), (x, 0, 0)])
    pointer = {"pointer": f"/nodes/0/extensions/{KHR}/collider/geometry/shape"}  # It is read-only.
    animate(gltf, door, [0, 1])["target"] = {"extensions": {"KHR_animation_pointer": pointer}}
    animate(gltf, gltf.node("Bird", mesh=gltf.mesh()), [0])["sampler"] = 7
    scene = run(tumble.load(gltf.write()), 1)
    assert place(scene, "Door")[0] == approx(1)
    for warning, word in zip(scene.warnings, ("geometry/shape", "'Door'"), strict=True):
        assert word in warning


@pytest.mark.parametrize(("times", "field"), [((1, 0), "input"), ((0, 1, 2), "output")])
def test_a_bad_sampler_is_named(gltf, times, field):
    animate(gltf, gltf.node(collider=gltf.solid()), [(0, 0, 0), (2, 0, 0)], times)
    with pytest.raises(tumble.FormatError, match=rf"animations\[0\].samplers\[0\].{field}"):
        tumble.load(gltf.write())


def volume(gltf, kind, gravity, details=None, node=None, **more):
    """A compound trigger of two parts, which both hold the origin's surroundings."""
    trigger = {"shape": gltf.shape("sphere", "OMI_physics_shape", radius=50)}
    parts = [gltf.node(extensions={OMI: {"trigger": trigger}}) for _ in range(2)]
    field = {"type": kind, "gravity": gravity, kind: details or {}, **more}
    extensions = {OMI: {"trigger": {"nodes": parts}}, "OMI_physics_gravity": field}
    gltf.node("Field", children=parts, extensions=extensions, **node or {})


def acceleration(gltf, at, **motion):
    shape = gltf.shape("sphere", "OMI_physics_shape", radius=0.1)
    body = {"motion": {"type": "dynamic", "mass": 7, **motion}, "collider": {"shape": shape}}
    gltf.node("Probe", translation=list(at), extensions={OMI: body})
    scene = tumble.load(gltf.write())
    assert scene.warnings == []
    tumble.save(scene, gltf.folder / "a.tumble.json")
    scene = run(tumble.load(gltf.folder / "a.tumble.json"), 0.02)
    probe = scene.find("Probe").rigidbody
    probe.position, probe.velocity = at, (0, 0, 0)
    scene.step()
    return tuple(probe.velocity / 0.02)


def test_the_worlds_gravity(gltf):
    gltf.json["extensions"] = {"OMI_physics_gravity": {"gravity": 5, "direction": [0.6, 0, 0.8]}}
    assert acceleration(gltf, (0, 0, 0)) == approx((3, 0, 4))


@pytest.mark.parametrize(
    ("kind", "details", "expected"),
    [
        ("directional", {"direction": [0, 0, 1]}, (10, 0, 0)),
        ("point", {}, (-6, -8, 0)),
        ("point", {"unitDistance": 2.5}, (-1.5, -2, 0)),
        ("disc", {"radius": 6}, (0, -10, 0)),
        ("torus", {"radius": 6}, (6, -8, 0)),
        ("line", {"points": [0, 9, -9, 0, 0, -9, 0, 0, 9], "unitDistance": 2}, (0, -2.5, 0)),
        ("shaped", {"shape": 0}, (-10, 0, 0)),
    ],
)
def test_each_kind_of_volume(gltf, kind, details, expected):
    """The probe is at (3, 4, 0) from the volume, whose own Z is the world's X."""
    gltf.shape("box", "OMI_physics_shape", size=[1, 20, 1])
    pose = {"translation": [1, 1, 1], "rotation": QUARTER_TURN_Y}
    volume(gltf, kind, 10, details, pose, stop=True)
    assert acceleration(gltf, (4, 5, 1)) == approx(expected, abs=1e-3)


@pytest.mark.parametrize(
    ("middle", "expected"),
    [({}, (7, -9.81, 0)), ({"replace": True}, (6, -9.81, 0)), ({"stop": True}, (3, 0, 0))],
)
def test_volumes_combine_by_priority_and_scale_with_the_gravity_factor(gltf, middle, expected):
    for gravity, priority, more in ((2, 0, middle), (4, -5, {}), (1, 5, {})):
        volume(gltf, "directional", gravity, {"direction": [1, 0, 0]}, priority=priority, **more)
    half = [part / 2 for part in expected]
    assert acceleration(gltf, (0, 0, 0), gravityFactor=0.5) == approx(half, abs=1e-3)


def test_a_volume_ends_with_its_trigger(gltf):
    volume(gltf, "point", 10, stop=True)
    assert acceleration(gltf, (60, 0, 0)) == approx((0, -9.81, 0), abs=1e-3)


@pytest.mark.parametrize("field", ["gravityFactor", "mass"])
def test_a_bodys_field_is_played_and_it_stays_dynamic(gltf, field):
    gltf.node(motion={}, collider=gltf.solid())
    gltf.play(f"/nodes/0/extensions/{KHR}/motion/{field}", [1, 3])
    scene = run(tumble.load(gltf.write()), 1)
    (body,) = scene.world.rigidbodies
    if field == "mass":
        assert (body.mass, body.velocity.y) == approx((2, -9.81), rel=1e-4)
    else:  # The mean of 1.02, 1.04 and so on up to 2.
        assert body.velocity.y == approx(-9.81 * 1.51, rel=1e-4)
    assert scene.warnings == []


@pytest.mark.parametrize(
    ("field", "name"),
    [
        ("staticFriction", "static_friction"),
        ("dynamicFriction", "dynamic_friction"),
        ("restitution", "bounciness"),
    ],
)
def test_a_materials_field_is_played_on_the_colliders_that_have_it(gltf, field, name):
    for _ in range(2):
        gltf.add("physicsMaterials", {field: 0.125}, KHR)
    for number in (0, 1, 1):
        gltf.node(collider=gltf.solid() | {"physicsMaterial": number})
    gltf.play(f"/extensions/{KHR}/physicsMaterials/1/{field}", [0, 1])
    scene = run(tumble.load(gltf.write()), 1)
    assert [getattr(x.material, name) for x in scene.world.colliders] == approx([0.125, 0.5, 0.5])
    assert scene.warnings == [] and not scene.world.rigidbodies


MOTION = f"/nodes/0/extensions/{KHR}/motion"


def test_a_bodys_balance_is_played_in_its_nodes_space(gltf):
    gltf.node(motion={"mass": 1}, collider=gltf.solid(), scale=[-2, 1, 1])
    gltf.play(f"{MOTION}/centerOfMass", [(0, 0, 0), (1, 1, 0)])
    gltf.play(f"{MOTION}/inertiaDiagonal", [(1, 1, 0), (3, 5, 0)])
    gltf.play(f"{MOTION}/inertiaOrientation", [(0, 0, 0, 1), QUARTER_TURN_Y])
    gltf.play(f"{MOTION}/mass", [1, 9])
    scene = run(tumble.load(gltf.write()), 1)
    (body,) = scene.world.rigidbodies
    assert tuple(body.center_of_mass) == approx((-1, 0.5, 0)) and scene.warnings == []
    assert tuple(body.inertia_tensor) == approx((2, 3, math.inf))
    assert body.inertia_tensor_rotation.angle(tumble.Quaternion.euler(0, -45, 0)) < 0.01


@pytest.mark.parametrize(("family", "way"), [(KHR, (0, 0, -1)), (OMI, (1, 0, 0))])
@pytest.mark.parametrize("name", ["linearVelocity", "angularVelocity"])
def test_a_bodys_velocity_is_played_in_its_familys_axes(gltf, family, way, name):
    motion = {"type": "kinematic"} if family == OMI else {"isKinematic": True}
    gltf.node(rotation=QUARTER_TURN_Y, extensions={family: {"motion": motion}})
    gltf.play(f"/nodes/0/extensions/{family}/motion/{name}", [(0, 0, 0), (2, 0, 0)])
    (body,) = run(tumble.load(gltf.write()), 1).world.rigidbodies
    velocity = body.velocity if name == "linearVelocity" else body.angular_velocity
    assert tuple(velocity) == approx(way, abs=1e-5)


def test_a_body_that_stops_being_kinematic_is_thrown_by_its_animation(gltf):
    gltf.node(motion={"isKinematic": True}, collider=gltf.solid())
    gltf.play("/nodes/0/translation", [(0, 0, 0), (6, 0, 0)])
    gltf.play(f"{MOTION}/isKinematic", [1, 0], (0, 1.01), "uint8", interpolation="STEP")
    scene = run(tumble.load(gltf.write()), 2)
    assert place(scene) == approx((6, -9.81 / 2, 0), abs=0.01) and scene.warnings == []


def test_a_volumes_gravity_is_played(gltf):
    volume(gltf, "directional", 1, replace=True, stop=True)
    gltf.node(motion={}, collider=gltf.solid())
    pointer = f"/nodes/{len(gltf.json['nodes']) - 2}/extensions/OMI_physics_gravity"
    gltf.play(f"{pointer}/gravity", [1, 5])
    gltf.play(f"{pointer}/directional/direction", [(1, 0, 0), (1, 0, 0)])
    scene = run(tumble.load(gltf.write()), 0.98)
    (body,) = scene.world.rigidbodies
    before = body.velocity
    scene.step()
    assert tuple((body.velocity - before) / 0.02) == approx((3, 0, 0), abs=1e-3)


def test_a_gravity_lines_points_are_played(gltf):
    volume(gltf, "line", 4, {"points": [-9, 9, 0, 9, 9, 0]}, stop=True)
    gltf.node(motion={"gravityFactor": 0}, collider=gltf.solid())
    ends = [-9, 3, 0, 9, 3, 0, -9, 3, 8, 9, 3, 8]
    gltf.play("/nodes/2/extensions/OMI_physics_gravity/line/points", ends)
    scene = run(tumble.load(gltf.write()), 0.98)
    (body,) = scene.world.rigidbodies
    body.gravity_scale, body.position = 1, (0, 0, 0)
    body.wake_up()
    scene.step()
    assert tuple(body.velocity / 0.02) == approx((0, 2.4, 3.2), abs=1e-3) and scene.warnings == []


def test_the_shape_that_a_volume_pulls_to_is_played(gltf):
    gltf.shape("box", "OMI_physics_shape", size=[2, 2, 2])
    volume(gltf, "shaped", 5, {"shape": 0})
    gltf.play("/extensions/OMI_physics_shape/shapes/0/box/size", [(2, 2, 2), (2, 14, 2)])
    field = run(tumble.load(gltf.write()), 1).find("Field").behaviours[1]
    assert tuple(field.at(tumble.Vector3(4, 8, 0))) == approx((-3, -4, 0))


def test_the_worlds_gravity_is_played_and_wakes_what_sleeps(gltf):
    gltf.json["extensions"] = {"OMI_physics_gravity": {"gravity": 0, "direction": [0, 0, 2]}}
    gltf.node(motion={}, collider=gltf.solid())
    gltf.play("/extensions/OMI_physics_gravity/gravity", [0, 3], (0, 2.01), interpolation="STEP")
    scene = run(tumble.load(gltf.write()), 2)
    (body,) = scene.world.rigidbodies
    assert body.is_sleeping and scene.warnings == []
    assert tuple(run(scene, 1) and body.velocity) == approx((0, 0, 3), abs=1e-4)
    assert scene.find("Gravity").behaviours[0].elapsed == approx(2.01)


def test_a_restored_scene_forgets_what_was_played_since(gltf):
    """The first volume acts for both, before the second's animation has had its turn."""
    for _ in range(2):
        volume(gltf, "directional", 1)
    gltf.node(motion={}, collider=gltf.solid())
    gltf.play("/nodes/5/extensions/OMI_physics_gravity/gravity", [0, 20])
    scene = run(tumble.load(gltf.write()), 0.1)
    snapshot = scene.snapshot()
    first = run(scene, 1).world.state_hash()
    scene.restore(snapshot)
    assert run(scene, 1).world.state_hash() == first


def test_a_material_is_played_in_a_file_that_tumble_wrote(gltf, tmp_path):
    scene = tumble.Scene()
    scene.create("Mat").add_collider(
        tumble.Box((1, 1, 1)), material=tumble.PhysicsMaterial(bounciness=0.1)
    )
    tumble.save(scene, tmp_path / "own.gltf")
    own = json.loads((tmp_path / "own.gltf").read_text())
    gltf.json |= {key: own[key] for key in ("asset", "extensions", "extras") if key in own}
    gltf.json["nodes"] = [{k: v for k, v in node.items() if k != "mesh"} for node in own["nodes"]]
    gltf.play(f"/extensions/{KHR}/physicsMaterials/0/restitution", [0, 1])
    (collider,) = run(tumble.load(gltf.write()), 1).world.colliders
    assert collider.material.bounciness == approx(0.5)


def test_values_past_the_engines_range_do_not_stop_a_run(gltf):
    gltf.node(motion={}, collider=gltf.solid())
    gltf.play(f"{MOTION}/mass", [1e-20, 1e-20])
    assert run(tumble.load(gltf.write()), 0.1).world.rigidbodies[0].mass == approx(
        1e-15, rel=1e-6, abs=0
    )
    gltf.play(f"{MOTION}/centerOfMass", [(0, 0, 0), (1e17, 0, 0)])
    with pytest.raises(tumble.FormatError, match="center_of_mass has a value of over"):
        tumble.load(gltf.write())
