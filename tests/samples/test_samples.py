"""Files that the first release wrote still open, and mean what they did.

The samples are never written again: a new version of a format gets a new sample beside them. Those
of .tumble.json, pickles and recordings lie with the tests of their formats. `version-1.json` holds
what the worlds read when they were stored.
"""

import json
from pathlib import Path

import numpy as np
import pytest

import tumble

HERE = Path(__file__).parent
READINGS = json.loads((HERE / "version-1.json").read_text(encoding="utf-8"))


def check(world, sample, tolerance):
    expected = READINGS[sample]
    bodies = {body.name: body for body in world.rigidbodies}
    assert sorted(bodies) == sorted(expected["bodies"])
    for name, numbers in expected["bodies"].items():
        body = bodies[name]
        read = np.hstack([body.mass, body.position, body.velocity, body.angular_velocity])
        assert read == pytest.approx(numbers, rel=tolerance, abs=tolerance), name
    assert sorted(type(joint).__name__ for joint in world.joints) == expected["joints"]
    assert sorted(type(each.shape).__name__ for each in world.colliders) == expected["shapes"]
    assert tuple(world.gravity) == pytest.approx(expected["gravity"])


@pytest.mark.parametrize("sample", ["version-1-2D.snapshot", "version-1-3D.snapshot"])
def test_snapshot_bytes(sample):
    """Their fingerprint and caches were blanked, as a later core cannot use them."""
    snapshot = tumble.Snapshot.from_bytes((HERE / sample).read_bytes())
    world = snapshot.to_world()
    assert not snapshot.is_exact and world.time == pytest.approx(READINGS[sample]["time"])
    check(world, sample, 0)
    (lift,) = (body for body in world.rigidbodies if body.name == "lift")
    world.step()
    assert lift.position.y == 0.25 + 57 / 64  # A move that was waiting when it was stored.


def test_a_gltf_export():
    """Its height field comes back as a mesh, since glTF has no such shape."""
    scene = tumble.load(HERE / "version-1.glb")
    assert scene.warnings == []
    check(scene.world, "version-1.glb", 1e-5)
