"""Animations change the sizes of shapes, and deform meshes."""

import math

import numpy as np
import pytest
from gltf_maker import CUBE, OMI, QUAD, QUARTER_TURN_Z, run
from pytest import approx

import tumble

SHAPES = "/extensions/KHR_implicit_shapes/shapes"


def size(scene, name="Thing"):
    return tuple(scene.find(name).colliders[0].bounds.size)


def height(scene, x=0):
    return scene.world.raycast((x, 50, 0), (0, -1, 0)).point.y


@pytest.mark.parametrize(
    ("kind", "field", "values", "expected"),
    [
        ("box", "size", [(1, 1, 1), (3, 5, 1)], (2, 3, 1)),
        ("sphere", "radius", [1, 2], (3, 3, 3)),
        ("capsule", "height", [1, 3], (0.5, 2.5, 0.5)),
        ("capsule", "radiusTop", [0.25, 0.75], (1, 1.25, 1)),
        ("cylinder", "height", [1, 3], (0.5, 2, 0.5)),
        ("cylinder", "radiusBottom", [0, 2], (2, 0.5, 2)),
        ("plane", "sizeX", [2, 6], (4, 0, 2000)),
    ],
)
def test_a_size_is_played_on_each_collider_of_the_shape(gltf, kind, field, values, expected):
    solid = gltf.solid(kind)
    gltf.node(collider=solid)
    gltf.node("Zone", trigger=solid, scale=[2, 2, 2])
    gltf.node("Other", collider=gltf.solid())
    gltf.play(f"{SHAPES}/0/{kind}/{field}", values)
    scene = run(tumble.load(gltf.write()), 1)
    assert size(scene) == approx(expected, abs=1e-4) and size(scene, "Other") == approx((1, 1, 1))
    assert size(scene, "Zone") == approx([2 * x for x in expected], abs=1e-4)
    assert scene.warnings == [] and not scene.world.rigidbodies


@pytest.mark.parametrize(
    ("given", "field", "expected"),
    [
        ({"radius": 0.25, "height": 4}, "radius", (3, 4, 3)),  # Its height includes the ends.
        ({"radiusTop": 0.5, "radiusBottom": 0.5}, "height", (1, 2.5, 1)),
    ],
)
def test_omis_capsules(gltf, given, field, expected):
    shape = gltf.shape("capsule", "OMI_physics_shape", **given)
    gltf.node(extensions={OMI: {"collider": {"shape": shape}}})
    gltf.play(f"/extensions/OMI_physics_shape/shapes/0/capsule/{field}", [1, 2])
    assert size(run(tumble.load(gltf.write()), 1)) == approx(expected)


def test_a_ball_that_grows_rises_gains_mass_and_then_sleeps(gltf):
    gltf.node(translation=[0, 0.5, 0], motion={}, collider=gltf.solid("sphere"))
    gltf.floor()
    gltf.play(f"{SHAPES}/0/sphere/radius", [0.5, 1])
    (body,) = run(tumble.load(gltf.write()), 4).world.rigidbodies
    assert body.position.y == approx(1, abs=0.01) and body.is_sleeping
    assert body.mass == approx(1000 * 4 / 3 * math.pi)
    assert body.inertia_tensor.x == approx(0.4 * body.mass)


def test_a_sleeper_falls_when_its_ledge_shrinks_to_nothing(gltf):
    gltf.node("Ledge", collider=gltf.solid())
    gltf.node(translation=[0.2, 1, 0], motion={}, collider=gltf.solid(size=[0.2, 1, 0.2]))
    gltf.play(f"{SHAPES}/0/box/size", [(1, 1, 1), (0, 0, 0)], (0, 2.01), interpolation="STEP")
    scene = run(tumble.load(gltf.write()), 2)
    (body,) = scene.world.rigidbodies
    assert body.is_sleeping
    assert run(scene, 1) and body.velocity.y == approx(-9.81, rel=0.03)


def test_a_plane_becomes_double_sided(gltf):
    gltf.node(collider=gltf.solid("plane"))
    gltf.play(f"{SHAPES}/0/plane/doubleSided", [0, 1], (0, 1), "uint8", interpolation="STEP")
    scene = tumble.load(gltf.write())
    (collider,) = scene.world.colliders
    assert [run(scene, 0.6) and collider.one_sided for _ in range(2)] == [True, False]


@pytest.mark.parametrize("is_resized", [False, True])
def test_a_sphere_that_an_animation_stretches_is_an_ellipsoid(gltf, is_resized):
    gltf.node("Parent", children=[gltf.node(collider=gltf.solid("sphere", radius=1))])
    gltf.play("/nodes/1/scale", [(1, 1, 1), (5, 1, 1)])
    if is_resized:
        gltf.play(f"{SHAPES}/0/sphere/radius", [0.5, 1.5])
    assert size(run(tumble.load(gltf.write()), 1)) == approx((6, 2, 2))


def test_a_size_out_of_all_range_is_refused_and_one_of_another_type_is_named(gltf):
    gltf.node(collider=gltf.solid("sphere"))
    gltf.play(f"{SHAPES}/0/capsule/height", [1, 2])
    assert "capsule/height" in tumble.load(gltf.write()).warnings[0]
    gltf.play(f"{SHAPES}/0/sphere/radius", [1, 1e15])
    with pytest.raises(tumble.FormatError, match=r"'Thing'.*radius has a value of over"):
        tumble.load(gltf.write())


def morphing(gltf, points=QUAD, count=1, **more):
    """A mesh whose target k raises it by k + 1."""
    lifts = [gltf.accessor([(0, k + 1, 0)] * len(points)) for k in range(count)]
    return gltf.mesh(points, targets=[{"POSITION": lift} for lift in lifts], **more)


@pytest.mark.parametrize("kind", ["size", "weights"])
@pytest.mark.parametrize("way", ["file", "snapshot", "added", "instantiated"])
def test_a_copy_goes_on_playing(gltf, tmp_path, way, kind):
    if kind == "size":
        gltf.node(collider=gltf.solid(), scale=[2, 2, 2])
        gltf.play(f"{SHAPES}/0/box/size", [(1, 0, 1), (1, 2, 1)])
    else:
        gltf.node(mesh=morphing(gltf), collider={"geometry": {"node": 0}}, scale=[2, 2, 2])
        gltf.play("/nodes/0/weights", [0, 1])
    scene = run(tumble.load(gltf.write()), 0.5)
    if way == "file":
        assert tumble.save(scene, tmp_path / "a.tumble.json") == []
        scene = tumble.load(tmp_path / "a.tumble.json")
    elif way == "snapshot":
        snapshot = scene.snapshot()
        run(scene, 1).restore(snapshot)
    elif way == "added":
        tumble.load_additive(scene := tumble.Scene(), gltf.write(), (0, 0, 0))
        run(scene, 0.5)
    else:
        first = scene.find("Thing")
        scene.instantiate(first)
        scene.destroy(first)
    assert height(scene) == approx(0.5) and height(run(scene, 0.5)) == approx(1)


@pytest.mark.parametrize(
    ("path", "values", "sampler", "expected"),
    [
        ("weights", [0, 0, 0, 0, 1, 0, 0, 0.5], {}, 0.75),
        ("weights", [0, 1, 0, 0, 1, 0, 0, 0], {"interpolation": "STEP"}, 2),
        ("weights/2", [0, 1], {}, 0.75 + 1),
        ("weights/2", [0, 0, 0, 12, 8, 0], {"interpolation": "CUBICSPLINE"}, 3 * 0.5**3 + 1),
    ],
)
def test_morph_weights(gltf, path, values, sampler, expected):
    """The mesh's node is not even in the scene."""
    gltf.node("Source", mesh=morphing(gltf, count=4), weights=[1, 0, 0, 0])
    gltf.json["scenes"] = [{"nodes": [gltf.node(collider={"geometry": {"node": 0}})]}]
    gltf.play(f"/nodes/0/{path}", values, **sampler)
    scene = run(tumble.load(gltf.write()), 0.5)
    assert height(scene) == approx(expected, abs=1e-5) and scene.warnings == []


def test_a_morphing_floor_raises_its_load(gltf):
    gltf.node("Floor", mesh=morphing(gltf), collider={"geometry": {"node": 0}})
    gltf.node(translation=[0, 0.5, 0], motion={}, collider=gltf.solid())
    gltf.play("/nodes/0/weights", [0, 1])
    (body,) = run(tumble.load(gltf.write()), 4).world.rigidbodies
    assert body.position.y == approx(1.5, abs=0.01) and body.is_sleeping


def test_a_hull_follows_a_part_that_moves(gltf):
    cube = gltf.mesh(CUBE, [0, 1, 2, 3, 4, 5, 5, 6, 7])
    geometry = {"node": 1, "convexHull": True}
    gltf.node(mesh=cube, children=[gltf.node("Part", mesh=cube)], collider={"geometry": geometry})
    gltf.play("/nodes/0/translation", [(0, 0, 0), (4, 0, 0)])
    scene = run(tumble.load(gltf.write()), 1)
    assert size(scene) == approx((3, 1, 1)) and scene.warnings == []
    assert isinstance(scene.world.colliders[0].shape, tumble.ConvexHull)


def flap(gltf, name="Thing", **physics):
    """A quad whose edge at x = 1 follows a bone, below an arm that turns a quarter about Z."""
    joints = gltf.accessor([(int(x > 0), 0, 0, 0) for x, _, _ in QUAD], "uint8")
    mesh = gltf.mesh()
    gltf.json["meshes"][mesh]["primitives"][0]["attributes"] |= {
        "JOINTS_0": joints,
        "WEIGHTS_0": gltf.accessor([(1, 0, 0, 0)] * 4),
    }
    gltf.node(name, mesh=mesh, skin=0, **physics)
    gltf.add("skins", {"joints": [gltf.node("Base"), bone := gltf.node("Bone")]})
    return gltf.node("Arm", children=[bone])


@pytest.mark.parametrize("marked", [False, True])
def test_a_skin_follows_its_bones(gltf, marked):
    arm = flap(gltf, "Flap-kinematic") if marked else flap(gltf, collider={"geometry": {"node": 0}})
    gltf.play(f"/nodes/{arm}/rotation", [(0, 0, 0, 1), QUARTER_TURN_Z])
    scene = run(tumble.load(gltf.write()), 0.82)
    angle = math.pi / 2 * 0.41
    assert height(scene) == approx(math.sin(angle) / (1 + math.cos(angle)), abs=1e-3)
    assert scene.warnings == []


def test_without_physics_an_unmarked_skin_is_named(gltf):
    gltf.play(f"/nodes/{flap(gltf)}/rotation", [(0, 0, 0, 1), QUARTER_TURN_Z])
    scene = run(tumble.load(gltf.write()), 1)
    assert height(scene) == approx(0) and "-kinematic" in scene.warnings[0]


def test_too_many_poses_are_named_and_not_made(gltf):
    arm = flap(gltf, collider={"geometry": {"node": 0}})
    gltf.play(f"/nodes/{arm}/rotation", [(0, 0, 0, 1), QUARTER_TURN_Z], (0, 1e12))
    scene = run(tumble.load(gltf.write()), 0.1)
    assert "4,000,000 vertices" in scene.warnings[0]
    assert np.ptp(scene.world.colliders[0].shape.vertices[:, 1]) == 0
