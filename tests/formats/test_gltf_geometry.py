"""Accessors, primitives and shapes, from bytes to the description."""

import numpy as np
import pytest
from gltf_maker import CUBE, QUAD, QUARTER_TURN_Z

from tumble.scene import description as d


def shape_of(gltf, name="Thing"):
    (node,) = (node for node in gltf.describe().nodes if node.name == name)
    (collider,) = node.colliders
    return collider.shape


def corners(mesh):
    return mesh.vertices[mesh.triangles].tolist()


def test_interleaved_positions_skip_their_stride(gltf):
    rows = np.hstack([np.full((4, 1), 9), QUAD, np.full((4, 2), 9)]).astype("float32")
    view = gltf.view(rows.tobytes(), byteStride=24)
    accessor = {"bufferView": view, "byteOffset": 4, "componentType": 5126, "count": 4}
    gltf.node(mesh=gltf.mesh(gltf.add("accessors", accessor | {"type": "VEC3"})))
    assert np.array_equal(shape_of(gltf).vertices, QUAD)


@pytest.mark.parametrize("has_view", [True, False])
def test_sparse_values_replace_the_stored_ones_or_zeros(gltf, has_view):
    sparse = {
        "count": 2,
        "indices": {"bufferView": gltf.view(bytes([1, 3])), "componentType": 5121},
        "values": {"bufferView": gltf.view(np.float32([[1, 2, 3], [4, 5, 6]]).tobytes())},
    }
    positions = gltf.accessor(QUAD, sparse=sparse)
    if not has_view:
        del gltf.json["accessors"][positions]["bufferView"]
    gltf.node(mesh=gltf.mesh(positions))
    first, third = (QUAD[0], QUAD[2]) if has_view else ((0, 0, 0), (0, 0, 0))
    assert np.array_equal(shape_of(gltf).vertices, [first, (1, 2, 3), third, (4, 5, 6)])


@pytest.mark.parametrize("dtype", ["int8", "uint8", "int16", "uint16"])
@pytest.mark.parametrize("normalized", [True, False])
def test_quantised_positions(gltf, dtype, normalized):
    low, high = np.iinfo(dtype).min, np.iinfo(dtype).max
    positions = gltf.accessor(
        [(low, 0, 0), (high, 0, 0), (0, high, 0)], dtype, normalized=normalized
    )
    gltf.node(mesh=gltf.mesh(positions, None))
    if normalized:
        low, high = (-1 if low else 0), 1
    assert corners(shape_of(gltf)) == [[[low, 0, 0], [high, 0, 0], [0, high, 0]]]


@pytest.mark.parametrize("indices", [None, range(6)])
@pytest.mark.parametrize(
    ("mode", "expected"),
    [
        (4, [[0, 1, 2], [3, 4, 5]]),
        (5, [[0, 1, 2], [1, 3, 2], [2, 3, 4], [3, 5, 4]]),
        (6, [[0, 1, 2], [0, 2, 3], [0, 3, 4], [0, 4, 5]]),
    ],
)
def test_lists_strips_and_fans(gltf, mode, expected, indices):
    gltf.node(mesh=gltf.mesh(CUBE[:6], indices, mode=mode))
    assert shape_of(gltf).triangles.tolist() == expected


def test_a_mesh_of_lines_is_reported(gltf):
    gltf.node("Wire", mesh=gltf.mesh(mode=1))
    description = gltf.describe()
    assert description.nodes[0].colliders == []
    assert "'Wire'" in description.warnings[0]


def test_primitives_are_merged_and_instances_share_a_shape(gltf):
    mesh = gltf.mesh(CUBE[:3], None)
    second = {"attributes": {"POSITION": gltf.accessor(CUBE[3:6])}}
    gltf.json["meshes"][mesh]["primitives"].append(second)
    gltf.node(mesh=mesh)
    gltf.node(mesh=mesh)
    a, b = (node.colliders[0].shape for node in gltf.describe().nodes)
    assert a is b
    assert np.array_equal(corners(a), [CUBE[:3], CUBE[3:6]])


def test_only_a_file_without_physics_collides_with_what_it_shows(gltf):
    gltf.node(mesh=gltf.mesh())
    assert isinstance(shape_of(gltf), d.Mesh)
    gltf.floor()
    assert gltf.describe().nodes[0].colliders == []


def test_morph_weights_of_the_node_beat_those_of_the_mesh(gltf):
    mesh = gltf.mesh(targets=[{"POSITION": gltf.accessor([(0, 2, 0)] * 4)}])
    gltf.json["meshes"][mesh]["weights"] = [0.5]
    gltf.node("Plain", mesh=mesh)
    gltf.node("Own", mesh=mesh, weights=[2])
    assert set(shape_of(gltf, "Plain").vertices[:, 1]) == {1}
    assert set(shape_of(gltf, "Own").vertices[:, 1]) == {4}


def test_a_skin_places_vertices_by_its_joints_alone(gltf):
    bones = [gltf.node("Low", translation=[0, 2, 0]), gltf.node("High", translation=[0, 6, 0])]
    bind = np.eye(4)
    bind[3, 1] = -1  # Column-major: both were bound at y = 1.
    skin = {"joints": bones, "inverseBindMatrices": gltf.accessor([bind.ravel()] * 2)}
    mesh = gltf.mesh()
    gltf.json["meshes"][mesh]["primitives"][0]["attributes"] |= {
        "JOINTS_0": gltf.accessor([(0, 1, 0, 0)] * 4, "uint8"),
        "WEIGHTS_0": gltf.accessor([(0.75, 0.25, 0, 0)] * 4),
    }
    gltf.node(mesh=mesh, skin=gltf.add("skins", skin), translation=[0, 10, 0])
    assert shape_of(gltf).vertices[:, 1] + 10 == pytest.approx([0.75 * 1 + 0.25 * 5] * 4)


def test_a_geometry_node_brings_its_children_but_not_its_own_transform(gltf):
    child = gltf.node("Child", mesh=gltf.mesh(), translation=[0, 3, 0])
    gltf.node(children=[child], translation=[0, 50, 0], collider={"geometry": {"node": 1}})
    assert set(shape_of(gltf).vertices[:, 1]) == {3}


def test_a_geometry_node_below_the_collider_stays_where_it_is(gltf):
    child = gltf.node("Child", mesh=gltf.mesh(), translation=[0, 3, 0])
    gltf.node(children=[child], collider={"geometry": {"node": child}})
    assert set(shape_of(gltf).vertices[:, 1]) == {3}


def test_a_hull_takes_only_the_vertices_that_are_drawn(gltf):
    mesh = gltf.mesh([*CUBE, (9, 9, 9)], [0, 1, 2, 3, 4, 5, 5, 6, 7])
    gltf.node(collider={"geometry": {"mesh": mesh, "convexHull": True}})
    assert np.array_equal(shape_of(gltf).points, CUBE)


@pytest.mark.parametrize(
    ("kind", "sizes", "expected"),
    [
        ("sphere", {}, d.Sphere(0.5)),
        ("box", {}, d.Box((1.0, 1.0, 1.0))),
        ("box", {"size": [1, 0, 1]}, d.Box((1.0, 1e-4, 1.0))),
        ("capsule", {}, d.Capsule(0.25, 1.0)),
        ("capsule", {"height": 2, "radiusTop": 1, "radiusBottom": 1}, d.Capsule(1.0, 4.0)),
        ("cylinder", {}, d.Cylinder(0.25, 0.5)),
        ("plane", {}, d.Plane()),
    ],
)
def test_implicit_shapes_and_their_defaults(gltf, kind, sizes, expected):
    gltf.node(collider=gltf.solid(kind, **sizes))
    assert repr(shape_of(gltf)) == repr(expected)


@pytest.mark.parametrize(("top", "bottom", "height"), [(0.2, 1, 2), (1, 0, 3), (2, 0.1, 0.5)])
def test_a_tapered_capsule_is_the_hull_of_its_two_spheres(gltf, top, bottom, height):
    gltf.node(collider=gltf.solid("capsule", radiusTop=top, radiusBottom=bottom, height=height))
    points = shape_of(gltf).points
    directions = np.random.default_rng(0).normal(size=(200, 3))
    directions /= np.linalg.norm(directions, axis=1, keepdims=True)
    rise = directions[:, 1] * height / 2
    error = np.maximum(top + rise, bottom - rise) - (directions @ points.T).max(axis=1)
    assert len(points) <= 255
    assert 0 <= error.min() <= error.max() < 0.03 * max(top, bottom)


def test_a_cone_has_one_tip(gltf):
    gltf.node(collider=gltf.solid("cylinder", radiusTop=0, radiusBottom=2, height=3))
    points = shape_of(gltf).points
    assert points[points[:, 1] > 0].tolist() == [[0, 1.5, 0]]
    assert np.hypot(*points[points[:, 1] == -1.5][:, ::2].T) == pytest.approx(2)


def test_a_plane_with_a_size_is_a_rectangle(gltf):
    gltf.node(collider=gltf.solid("plane", sizeX=4, sizeZ=6))
    assert np.ptp(shape_of(gltf).vertices, axis=0).tolist() == [4, 0, 6]


@pytest.mark.parametrize(
    ("kind", "scale", "expected"),
    [
        ("sphere", [-2, 2, 2], d.Sphere),
        ("sphere", [1, 2, 1], d.ConvexHull),
        ("capsule", [1, 2, 1], d.ConvexHull),
        ("cylinder", [2, 5, -2], d.Cylinder),
        ("cylinder", [1, 1, 2], d.ConvexHull),
        ("box", [1, -2, 3], d.Box),
    ],
)
def test_a_shape_that_its_scale_would_distort_becomes_a_hull(gltf, kind, scale, expected):
    gltf.node(collider=gltf.solid(kind), scale=scale)
    assert type(shape_of(gltf)) is expected


@pytest.mark.parametrize(
    ("rotation", "expected"), [(QUARTER_TURN_Z, d.Box), ([0, 0, 0.6, 0.8], d.ConvexHull)]
)
def test_a_box_becomes_a_hull_only_if_it_is_sheared(gltf, rotation, expected):
    gltf.node(
        "Parent", scale=[3, 1, 1], children=[gltf.node(collider=gltf.solid(), rotation=rotation)]
    )
    assert type(shape_of(gltf)) is expected
