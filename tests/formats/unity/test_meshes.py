"""Unity mirrors a model in X, and Tumble mirrors Unity in Z."""

import base64
import json
import struct
import sys
from pathlib import Path

import numpy as np
import pytest
from fbx_maker import CORNERS, FACES, MODELS, fbx
from unity_maker import BUILT_IN, ref, run, warned

import tumble

# Ids that Unity gives to any model's root object and transform, and to meshes of these names.
ROOT, ROOT_TRANSFORM = 919132149155446097, -8679921383154817045
CUBE, DEFAULT = -5495902117074765545, -2432090755550338912


def shape_of(project, mesh, **fields):
    project.thing("It", MeshCollider={"m_Mesh": mesh, **fields})
    return project.load().find("It").colliders[0].shape


def volume(mesh):
    """Positive if the triangles face outwards."""
    return np.linalg.det(np.asarray(mesh.vertices)[mesh.triangles]).sum() / 6


def box_of(mesh):
    return pytest.approx((*mesh.vertices.min(axis=0), *mesh.vertices.max(axis=0)), abs=1e-3)


def obj(group=""):
    lines = [f"v {x} {y} {z}" for x, y, z in CORNERS] + [group]
    return "\n".join(lines + [f"f {a - 4}/1 {b - 4}//1 \\\n{c - 4} # face" for a, b, c in FACES])


@pytest.mark.parametrize(
    ("file_id", "half", "content"),
    [
        (10202, (0.5, 0.5, 0.5), 1),
        (10206, (0.5, 1, 0.5), np.pi / 2),
        (10207, (0.5, 0.5, 0.5), np.pi / 6),
        (10208, (0.5, 1, 0.5), np.pi / 6 + np.pi / 4),
        (10209, (5, 0, 5), 0),
        (10210, (0.5, 0.5, 0), 0),
    ],
)
def test_built_in_meshes(project, file_id, half, content):
    mesh = shape_of(project, ref(file_id, BUILT_IN))
    assert (*np.negative(half), *half) == box_of(mesh)
    assert volume(mesh) == pytest.approx(content, rel=0.05)


def test_a_convex_mesh_rests_on_the_plane(project):
    project.thing("Floor", MeshCollider={"m_Mesh": ref(10209, BUILT_IN)})
    hull = {"m_Mesh": ref(10206, BUILT_IN), "m_Convex": 1}
    project.thing("Drum", (0.3, 1.5, 0.2), Rigidbody={}, MeshCollider=hull)
    scene = run(project.load(), 2)
    assert scene.find("Drum").transform.position == pytest.approx((0.3, 1, -0.2), abs=0.02)
    assert not scene.warnings


def stored_mesh(form=0, index_format=0):
    """Positions are in the second stream, which starts at a multiple of 16 bytes."""
    channels = [
        {"stream": 1, "offset": 0, "format": form, "dimension": 4},
        {"stream": 0, "offset": 0, "format": 2, "dimension": 1},
    ]
    points = np.pad(CORNERS, ((0, 0), (0, 1))).astype(("<f4", "<f2")[form])
    data = {
        "m_VertexCount": 4,
        "m_Channels": channels,
        "_typelessdata": "00" * 16 + points.tobytes().hex(),
    }
    width = 4 if index_format else 2
    return {
        "m_SubMeshes": [{"firstByte": n * width, "indexCount": 6} for n in (0, 6)],
        "m_IndexFormat": index_format,
        "m_IndexBuffer": np.array(FACES, f"<u{width}").tobytes().hex(),
        "m_VertexData": data,
    }


def packed(numbers):
    numbers = np.ravel(numbers).tolist()
    data = sum(number << 2 * i for i, number in enumerate(numbers)).to_bytes(3, "little")
    return {"m_NumItems": 12, "m_BitSize": 2, "m_Start": 0, "m_Range": 3, "m_Data": data.hex()}


COMPRESSED = {
    "m_SubMeshes": [{"firstByte": 0, "indexCount": 12}],
    "m_CompressedMesh": {"m_Vertices": packed(CORNERS), "m_Triangles": packed(FACES)},
}


@pytest.mark.parametrize("fields", [stored_mesh(), stored_mesh(1, 1), COMPRESSED])
def test_text_mesh_assets(project, fields):
    mesh = shape_of(project, project.single("Rock.asset", "Mesh", **fields))
    assert ((0, 0, -3, 1, 2, 0), volume(mesh)) == (box_of(mesh), pytest.approx(1))


def test_a_damaged_mesh_is_an_error(project):
    fields = stored_mesh() | {"m_IndexBuffer": "0900" * 12}
    with pytest.raises(tumble.FormatError, match=r"Rock.asset: line 3: .*vertex"):
        shape_of(project, project.single("Rock.asset", "Mesh", **fields))


def gltf(uri=None):
    data = struct.pack("<36f", *np.array(CORNERS)[FACES].ravel())
    uri = uri or f"data:;base64,{base64.b64encode(data).decode()}"
    content = {
        "asset": {"version": "2.0"},
        "nodes": [{"mesh": 0, "name": "Rock"}],
        "meshes": [{"name": "Cube", "primitives": [{"attributes": {"POSITION": 0}}]}],
        "accessors": [{"bufferView": 0, "componentType": 5126, "count": 12, "type": "VEC3"}],
        "bufferViews": [{"buffer": 0, "byteLength": 144}],
        "buffers": [{"uri": uri, "byteLength": 144}],
    }
    return json.dumps(content)


OLD_TABLE = "ModelImporter:\n  fileIDToRecycleName:\n    4300002: Cube\n    4300000: Other\n"
NEW_TABLE = "ModelImporter:\n  internalIDToNameTable:\n  - first:\n      43: 77\n    second: Cube\n"


@pytest.mark.parametrize(
    ("name", "content", "meta", "file_id", "size"),
    [
        ("a.obj", obj(), "", DEFAULT, 1),
        ("a.OBJ", "v 0 0 0\nv 9 0 0\nv 0 9 0\nf 1 2 3\n" + obj("g Cube"), "", CUBE, 1),
        ("a.obj", obj(), "ModelImporter:\n  meshes:\n    globalScale: 2\n", 4300000, 2),
        ("a.gltf", gltf(), "", 12345, 1),
        ("a.fbx", fbx("Other", "Cube"), "", CUBE, 1),
        ("a.fbx", fbx("Other", "Cube"), OLD_TABLE, 4300002, 1),
        ("a.fbx", fbx("Other", "Cube"), NEW_TABLE + "  meshes:\n    useFileScale: 0\n", 77, 100),
    ],
    ids=range(7),
)
def test_meshes_from_models(project, name, content, meta, file_id, size):
    mesh = shape_of(project, ref(file_id, project.asset(name, content, meta)))
    assert (-size, 0, -3 * size, 0, 2 * size, 0) == box_of(mesh)
    assert volume(mesh) == pytest.approx(size**3)


def test_concave_faces_keep_their_area(project):
    text = "v 0 0 0\nv 2 0 0\nv 2 0 1\nv 1 0 1\nv 1 0 2\nv 0 0 2\nf 3 4 5 6 1 2\nf 3 4 5 1\n"
    mesh = shape_of(project, ref(DEFAULT, project.asset("L.obj", text)))
    a, b, c = mesh.vertices[mesh.triangles.T]
    assert np.cross(b - a, c - a)[:, 1].sum() / 2 == pytest.approx(-3 - 1)
    assert (np.cross(b - a, c - a)[:, 1] <= 0).all()


GENERATE = "ModelImporter:\n  meshes:\n    addColliders: 1\n"


def test_a_model_is_a_prefab_with_generated_colliders(project):
    guid = project.asset("House.fbx", fbx("Wall", "Door"), GENERATE)
    instance = project.instance(guid, [(ROOT_TRANSFORM, "m_LocalPosition.y", 4)])
    owner = project.stand_in("GameObject", instance, ROOT, guid)
    project.add("Rigidbody", m_GameObject=ref(owner), m_IsKinematic=1)
    scene = project.load()
    door = scene.find("House/Door")
    assert door.transform.position == pytest.approx((-2, 4, 0))
    assert door.colliders[0].rigidbody is scene.find("House").rigidbody is not None
    assert not scene.warnings


def test_a_lone_part_is_the_root_and_z_up_is_righted(project):
    project.instance(project.asset("Rock.fbx", fbx("Cube", up=2), GENERATE))
    (rock,) = project.load().objects
    assert rock.colliders[0].bounds.max.y == pytest.approx(3, abs=0.02)


@pytest.mark.parametrize(
    ("name", "content", "advice"),
    [
        ("a.fbx", "version https://git-lfs.github.com/spec/v1\n", "git lfs pull"),
        ("a.fbx", fbx("Cube").partition("a: ")[0], "cut short"),
        ("a.obj", "v 0 0 0\nf 1 2 3\n", "line 2"),
        ("a.blend", "BLENDER", "export it"),
        ("a.gltf", gltf("../../secret.bin"), "outside"),
    ],
    ids=range(5),
)
def test_a_model_that_cannot_be_read_costs_only_its_collider(project, name, content, advice):
    mesh = {"m_Mesh": ref(CUBE, project.asset(name, content))}
    project.thing("It", MeshCollider=mesh, BoxCollider={})
    scene = project.load()
    assert (len(scene.world.colliders), warned(scene, name, advice)) == (1, 1)
    assert warned(scene, "'It'", "MeshCollider", name) == 1


def test_without_the_extra_fbx_says_how_to_get_it(project, monkeypatch):
    monkeypatch.setitem(sys.modules, "ufbx", None)
    project.instance(project.asset("a.fbx", fbx("Cube")))
    assert warned(project.load(), ".[fbx]") == 1


@pytest.mark.skipif(not MODELS.is_dir(), reason="assimp-testmodels is not installed")
@pytest.mark.parametrize(
    ("name", "triangles"),
    [
        ("OBJ/box.obj", 12),
        ("OBJ/WusonOBJ.obj", 3732),
        ("FBX/box.fbx", 12),
        ("FBX/maxPbrMaterial_metalRough.fbx", 12),
        ("FBX/phong_cube.fbx", 12),
        ("glTF2/BoxTextured-glTF-Binary/BoxTextured.glb", 12),
    ],
)
def test_real_models(project, name, triangles):
    project.instance(project.asset(Path(name).name, (MODELS / name).read_bytes(), GENERATE))
    scene = project.load()
    meshes = [collider.shape for collider in scene.world.colliders]
    assert (sum(len(mesh.triangles) for mesh in meshes), scene.warnings) == (triangles, [])
    assert all(volume(mesh) > 0 for mesh in meshes)


def test_colliders_with_no_size_left_do_not_stop_the_scene(project):
    flat = {"m_Size": {"x": 1, "y": 0, "z": 0}}
    quad = {"m_Mesh": ref(10210, BUILT_IN)}
    project.thing(
        "It", scale=(1, 0, 0.001), BoxCollider=flat, BoxCollider2D=flat, MeshCollider=quad
    )
    scene = project.load()
    assert (len(scene.find("It").colliders), warned(scene, "MeshCollider", "scale")) == (2, 1)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "gbk"])
def test_an_objs_comments_may_be_in_any_code_page(project, encoding):
    text = f"{obj()}\n# 创建的文件\n".replace("\n", "\r\n")
    project.instance(project.asset("a.obj", text.encode(encoding), GENERATE))
    scene = project.load()
    assert (len(scene.world.colliders[0].shape.triangles), scene.warnings) == (len(FACES), [])


@pytest.mark.parametrize("encoding", ["utf-16", "utf-16-be"])
def test_an_obj_in_utf_16_is_reported(project, encoding):
    project.instance(project.asset("a.obj", obj().encode(encoding), GENERATE))
    assert warned(project.load(), "a.obj", "UTF-8") == 1
