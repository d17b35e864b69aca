import json
import subprocess
import sys

import numpy as np
import pytest
from fbx_maker import MODELS, fbx

import tumble

# ufbx's own answer, with none of our options. It is not safe in this process.
IN_THE_WORLD = """
import json, os, sys, ufbx
scene = ufbx.load_file(sys.argv[1])
meshes = [(list(n.mesh.vertices), n.geometry_to_world) for n in scene.nodes if n.mesh]
print(json.dumps([scene.settings.unit_meters, *meshes]), flush=True)
os._exit(0)
"""


def load(tmp_path, text):
    path = tmp_path / "Level 1.FBX"
    path.write_text(text)
    return tumble.load(path)


@pytest.mark.parametrize(("up", "top"), [(1, 2), (2, 3)])
def test_centimetres_become_metres_with_y_up(tmp_path, up, top):
    (collider,) = load(tmp_path, fbx("Rock", up=up)).world.colliders
    assert collider.rigidbody is None
    assert (collider.bounds.min.x, collider.bounds.max.y) == pytest.approx((1, top), abs=0.02)


def test_names_mark_bodies_and_their_colliders(tmp_path):
    scene = load(tmp_path, fbx("Cart_rigid", "UCX_Cart_01", "Zone_trigger", "Tree_nocol"))
    (hull,) = scene.find("Cart_rigid").rigidbody.colliders
    assert isinstance(hull.shape, tumble.ConvexHull)
    assert hull.bounds.min.x == pytest.approx(2, abs=0.02)
    assert [c.name for c in scene.world.colliders if c.is_trigger] == ["Zone_trigger"]
    assert len(scene.world.colliders) == 2


@pytest.mark.parametrize("text", ["", "hello", fbx("Rock").partition("a: ")[0]])
def test_a_damaged_file_is_a_format_error(tmp_path, text):
    with pytest.raises(tumble.FormatError, match=r"Level 1\.FBX"):
        load(tmp_path, text)


@pytest.mark.skipif(not MODELS.is_dir(), reason="assimp-testmodels is not installed")
@pytest.mark.parametrize(
    "name", ["cubes_with_mirroring_and_pivot", "maxPbrMaterial_metalRough", "phong_cube", "spider"]
)
def test_real_files_fill_the_space_that_ufbx_says(name):
    path = MODELS / "FBX" / f"{name}.fbx"
    output = subprocess.check_output([sys.executable, "-c", IN_THE_WORLD, path])
    unit, *meshes = json.loads(output)
    points = np.vstack([np.dot(v, matrix[:3]) + matrix[3] for v, matrix in meshes]) * unit
    ours = np.array(
        [
            c.position + c.rotation * vertex
            for c in tumble.load(path).world.colliders
            for vertex in c.shape.vertices
        ]
    )
    for end in (np.min, np.max):
        assert end(ours, axis=0) == pytest.approx(end(points, axis=0), rel=1e-4, abs=1e-5)
