"""Soft bodies go whole through every way of copying and storing."""

import copy
import json
import pickle
import random
import struct
from pathlib import Path

import jsonschema
import numpy as np
import pytest
from dimensions import run
from hardening import test_snapshots as forging
from hardening.exercise import exercise

import tumble
from tumble.formats import snapshots
from tumble.formats.gltf.baking import Baker

SCHEMA = json.loads((Path(__file__).parents[2] / "docs" / "tumble.schema.json").read_text())
ARRAYS = "positions", "velocities", "rest_positions", "elements", "torn", "pinned"


def fill(dim, world):
    """A lamp on a rope, a torn sheet and a jelly that lands, made between rigid things."""
    dim.floor(world)
    world.remove(dim.add(world, dim.ball(0.1)))
    points = np.linspace(dim.vec(0, 3), dim.vec(1, 3), 6)
    rope = world.add_rope(points, mass=0.2, pinned=[0], name="Rope", tear_strain=2, layer=3)
    lamp = dim.add(world, dim.ball(0.1), 1, 3, name="Lamp")
    rope.pin(-1, lamp)
    world.ignore_collision(rope, lamp)
    grid = tumble.cloth_grid(dim.vec(3, 2), dim.vec(1, 0), dim.vec(0, -0.6, 0.6), 4, 3)
    sheet = world.add_cloth(*grid, pinned=[0, 3], damping=0.05, self_collision=True, name="Sheet")
    sheet.tear([7])
    slippery = tumble.PhysicsMaterial(friction=0.2, friction_combine=tumble.Combine.MINIMUM)
    jelly = world.add_soft_body(
        dim.ball(0.3), position=dim.vec(-2, 0.4), resolution=3, material=slippery, name="Jelly"
    )
    jelly.poisson_ratio, jelly.user_data = 0.4, {"flavour": "lime"}
    return world


def busy(dim):
    world = fill(dim, dim.world())
    run(world, 15)
    world.soft_bodies[2].add_force(dim.vec(30, 0))
    return world


def view(world):
    names = *tumble._core.SOFT_BODY_SETTINGS, "name", "kind", "material", "is_sleeping"
    return [
        {name: getattr(body, name) for name in names}
        | {name: getattr(body, name).tolist() for name in ARRAYS}
        for body in world.soft_bodies
    ]


def assert_same_future(world, other, steps=20):
    assert view(other) == view(world)
    assert tumble.first_difference(world, other, steps) is None


def loaded(subject, folder, **options):
    path = folder / "soft.tumble.json"
    assert tumble.save(subject, path, **options) == []
    jsonschema.validate(json.loads(path.read_text()), SCHEMA)
    return tumble.load(path)


def world_of(dim, scene):
    return scene.world if dim.n == 3 else scene.world2d


WAYS = {
    "copy": lambda world: world.copy(),
    "deepcopy": copy.deepcopy,
    "pickle": lambda world: pickle.loads(pickle.dumps(world)),
    "bytes": lambda world: tumble.Snapshot.from_bytes(bytes(world.snapshot())).to_world(),
}


@pytest.mark.parametrize("way", WAYS)
def test_a_copy_goes_on_bit_for_bit(dim, way):
    world = busy(dim)
    other = WAYS[way](world)
    assert [body.id for body in other.soft_bodies] == [body.id for body in world.soft_bodies]
    assert other.soft_bodies[2].user_data == (None if way == "bytes" else {"flavour": "lime"})
    assert_same_future(world, other)


def test_a_saved_game_goes_on_bit_for_bit(dim, tmp_path):
    world = busy(dim)
    other = world_of(dim, loaded(world, tmp_path, running=True))
    assert [body.id for body in other.soft_bodies] == [body.id for body in world.soft_bodies]
    assert other.soft_bodies[2].user_data == {"flavour": "lime"}
    assert_same_future(world, other)


def test_a_new_level_goes_on_bit_for_bit(dim, tmp_path):
    world = fill(dim, dim.world())
    assert_same_future(world, world_of(dim, loaded(world, tmp_path)))


def test_a_level_keeps_them_as_they_stand(dim, tmp_path):
    world = busy(dim)
    other = world_of(dim, loaded(world, tmp_path))
    assert view(other) == view(world)
    run(other, 30)
    lamp = other.rigidbodies[0]
    assert lamp.position.distance(other.soft_bodies[0].positions[-1]) < 0.005  # It is still tied.


def test_the_portable_part_keeps_the_state_and_the_waiting_forces(dim):
    world = busy(dim)
    world.advance(0.004)
    snapshot = tumble.Snapshot.from_bytes(bytes(world.snapshot()), exact=False)
    other = snapshot.to_world()
    assert not snapshot.is_exact and other.state_hash() == world.state_hash()
    assert view(other) == view(world)
    for one, twin in zip(world.soft_bodies, other.soft_bodies, strict=True):
        assert (twin.render_positions == one.render_positions).all()
        assert [part.id for part in twin.touching] == [part.id for part in one.touching]
    other.step()
    assert other.soft_bodies[2].velocity.x > 0.4  # 30 N on 1 kg for 1/60 s, less friction.


@pytest.mark.parametrize("way", ["columns", "level"])
def test_a_sleeper_sleeps_on_until_its_floor_goes(dim, way, tmp_path):
    world = dim.world()
    dim.floor(world)
    world.add_soft_body(dim.cube(0.4), position=dim.vec(0, 0.21), resolution=2)
    run(world, 300)
    if way == "level":
        other = world_of(dim, loaded(world, tmp_path))
    else:
        other = tumble.Snapshot.from_bytes(bytes(world.snapshot()), exact=False).to_world()
    run(other, 2)
    assert other.soft_bodies[0].is_sleeping and view(other) == view(world)
    other.remove(other.colliders[0])
    run(other, 2)
    assert other.soft_bodies[0].velocity.y < -0.2


@pytest.mark.parametrize("as_bytes", [False, True])
def test_a_restore_undoes_edits_additions_and_removals(dim, as_bytes):
    world = busy(dim)
    rope, sheet, jelly = world.soft_bodies
    snapshot, before = world.snapshot(), world.copy()
    world.remove(rope)
    sheet.unpin()
    jelly.mass, jelly.name = 5, "Other"
    later = world.add_rope([dim.vec(0, 9), dim.vec(1, 9)])
    run(world, 3)
    world.restore(bytes(snapshot) if as_bytes else snapshot)
    assert world.soft_bodies == (rope, sheet, jelly) and later.is_removed
    assert_same_future(world, before)


@pytest.mark.parametrize("way", ["deepcopy", "pickle"])
def test_a_soft_body_comes_out_as_its_copy_even_if_removed(dim, way):
    world = busy(dim)
    rope, _, jelly = world.soft_bodies
    world.remove(jelly)
    other, other_rope, other_jelly = WAYS[way]((world, rope, jelly))
    assert other_rope is other.soft_bodies[0]
    assert other_jelly.is_removed and other_jelly.name == "Jelly"
    assert other_jelly.user_data == {"flavour": "lime"}


@pytest.mark.parametrize("name", tumble._core.SOFT_BODY_SETTINGS)
def test_each_setting_is_hashed_and_saved(name, tmp_path):
    world = tumble.World2D()
    if name == "poisson_ratio":
        body = world.add_soft_body(tumble.Rectangle((1, 1)), resolution=1)
    else:
        body = world.add_rope([(0, 0), (1, 0), (0, 1)], loop=True)
    before, old = world.state_hash(), getattr(body, name)
    new = not old if isinstance(old, bool) else 5 if isinstance(old, int) else 0.125
    setattr(body, name, new)
    assert world.state_hash() != before
    assert view(loaded(world, tmp_path).world2d) == view(world)


def test_first_difference_names_the_soft_body_briefly(dim):
    world = busy(dim)
    other = world.copy()
    positions = other.soft_bodies[1].positions.copy()
    positions[5, 1] += 1e-9
    other.soft_bodies[1].positions = positions
    found = tumble.first_difference(world, other)
    assert (found.subject, found.quantity) == (world.soft_bodies[1], "soft_body.positions")
    assert f"from number {5 * dim.n + 1} on" in str(found) and len(str(found)) < 700


def test_the_hash_tells_which_body_holds_a_pin(dim):
    world = dim.world()
    holders = [dim.add(world, None, is_kinematic=True) for _ in range(2)]
    rope = world.add_rope([dim.vec(0, 0), dim.vec(1, 0)])
    hashes = set()
    for holder in (None, *holders):
        rope.pin(0, holder)
        hashes.add(world.state_hash())
    assert len(hashes) == 3


def test_gltf_names_what_it_leaves_out(dim, tmp_path):
    with pytest.warns(tumble.PhysicsWarning, match="soft solids"):
        notes = tumble.save(busy(dim), tmp_path / "soft.glb")
    assert "not saved: ropes, cloth and soft solids (on 'Rope' and 2 more)" in notes


def test_baking_names_what_it_leaves_out():
    scene = tumble.Scene()
    baker = Baker(scene)
    scene.create("Rope").add_rope([(0, 0, 0), (1, 0, 0)])
    for _ in range(2):
        scene.step()
        baker.record()
    assert baker.lost.texts() == ["not saved: ropes, cloth and soft solids (on 'Rope')"]


ROPE = {"kind": "rope", "vertices": [[0, 0, 0], [1, 0, 0]], "elements": [[0, 1]]}


def written(folder, **level):
    path = folder / "level.tumble.json"
    path.write_text(json.dumps({"tumble": 1, **level}))
    return path


def test_a_file_needs_only_the_mesh_which_takes_its_nodes_frame(tmp_path):
    rope = ROPE | {"pins": [{"vertices": [0]}]}
    node = {"name": "Rope", "position": [0, 5, 0], "scale": [2, 2, 2], "soft_body": rope}
    body = tumble.load(written(tmp_path, nodes=[node])).find("Rope").soft_body
    assert body.positions.tolist() == [[0, 5, 0], [2, 5, 0]] and body.pinned.tolist() == [0]
    like = tumble.World().add_rope(body.positions)
    for name in tumble._core.SOFT_BODY_SETTINGS:
        assert getattr(body, name) == getattr(like, name), name


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"elements": [[0, 2]]}, "below 2"),
        ({"elements": [[0, 1, 1]]}, "elements must have shape"),
        ({"vertices": [[0, 0, 0], [0, 0, 0]]}, "no length"),
        ({"vertices": [[0], [1]]}, "vertices must have shape"),
        ({"positions": [[0, 0], [1, 0]]}, "positions must have shape"),
        ({"velocities": [[0, 0, 0]] * 3}, "velocities must have shape"),
        ({"torn": [1]}, "below 1"),
        ({"torn": [10**30]}, "torn|elements"),
        ({"pins": [{"vertices": [2]}]}, "below 2"),
        ({"pins": [{"vertices": [0], "body": "Nobody"}]}, "Nobody"),
        ({"pins": [{"vertices": [0], "body": "Flat"}]}, "not a 3D body"),
        ({"pins": [{"vertices": [0], "anchors": [[0, 0]]}]}, "anchors must have shape"),
        ({"poisson_ratio": 0.1}, "a rope has no poisson_ratio"),
        ({"mass": -1}, "mass"),
    ],
)
def test_a_bad_file_is_refused_with_its_place_and_cause(change, cause, tmp_path):
    path = written(tmp_path, soft_bodies=[ROPE | change], bodies=[{"id": "Flat", "is_2d": True}])
    with pytest.raises(tumble.FormatError, match=rf"soft_bodies\[0\].*({cause})"):
        tumble.load(path)
    with pytest.raises(tumble.FormatError, match=cause):
        tumble.load_additive(tumble.Scene(), path, (1, 2, 3))


@pytest.mark.filterwarnings("ignore::tumble.PhysicsWarning", "ignore:nanobind")
@pytest.mark.parametrize("part", ["caches", "columns", "description"])
def test_forged_bytes_open_as_a_sound_world_or_are_refused(dim, part):
    message = forging.decoded(busy(dim).snapshot())
    opened = 0
    for seed in range(40):
        data = forging.forged(message, part, random.Random(seed))
        try:
            world = tumble.Snapshot.from_bytes(data, exact=part == "caches").to_world()
        except tumble.FormatError:
            continue
        opened += 1
        exercise(world)
        assert all(np.isfinite(body.positions).all() for body in world.soft_bodies)
    assert 0 < opened < 40


def test_caches_with_a_pin_on_no_vertex_are_refused(dim):
    world = dim.world()
    rope = world.add_rope([dim.vec(0, 0), dim.vec(1, 0)])
    rope.pin(1, at=dim.vec(123.456, 0))
    stored = snapshots.unpack(bytes(world.snapshot()))
    pin = struct.pack("<IId", 1, 0, 123.456)
    assert stored.caches.count(pin) == 1
    stored.caches = stored.caches.replace(pin, struct.pack("<IId", 2, 0, 123.456))
    with pytest.raises(tumble.FormatError, match="soft bodies"):
        tumble.Snapshot.from_bytes(snapshots.pack(stored))
