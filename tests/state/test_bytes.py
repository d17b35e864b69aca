"""Snapshots as bytes: whole in any version, exact in this one, and refused if damaged."""

import hashlib
import pickle
import random
import struct
from pathlib import Path

import everything
import msgspec
import numpy as np
import pytest
from dimensions import DIMENSIONS, run
from views import things_in, trace, view

import tumble
from tumble import Snapshot
from tumble.formats import snapshots

SAMPLES = Path(__file__).parent / "samples"


def in_full_swing(dim):
    parts = everything.build(dim)
    everything.run(parts, 57)
    everything.act(parts)  # So that there are forces, targets and an Exit still to come.
    return parts


def altered(data, **changes):
    return snapshots.pack(msgspec.structs.replace(snapshots.unpack(data), **changes))


def from_another_version(data):
    return altered(data, fingerprint="another", caches=bytes(len(snapshots.unpack(data).caches)))


def test_bytes_take_their_own_world_back_with_its_objects(dim):
    parts = in_full_swing(dim)
    world, things = parts.world, things_in(parts.world)
    data = world.snapshot().to_bytes()
    expected = trace(world, 20, lambda: everything.act(parts))
    for given in (data, bytearray(data), pickle.loads(pickle.dumps(Snapshot.from_bytes(data)))):
        for body in world.rigidbodies[::2]:
            world.remove(body)
        world.restore(given)
        assert things_in(world) == things
        assert trace(world, 20, lambda: everything.act(parts)) == expected
    assert Snapshot.from_bytes(data).is_exact


def test_another_versions_snapshot_opens_whole(dim):
    parts = in_full_swing(dim)
    world = parts.world
    opened = Snapshot.from_bytes(from_another_version(bytes(world.snapshot())))
    twin = opened.to_world()
    assert not opened.is_exact
    assert view(twin) == view(world)
    assert twin.state_hash() == world.state_hash()
    assert parts.weak.is_broken and abs(parts.motor.angle) > 360 and parts.sleeper.is_sleeping

    def begun_and_ended(world):
        found = *world.collision_events(stay=False), *world.trigger_events(stay=False)
        return {(e.phase, e.this_collider.id, e.collider.id) for e in found}

    run(world, 1), run(twin, 1)
    touching = len(world.collision_events())
    assert len(begun_and_ended(world) ^ begun_and_ended(twin)) <= touching / 10
    places = [w.group(w.rigidbodies).positions for w in (world, twin)]
    assert np.abs(places[0] - places[1]).max() < 0.01


def test_sleepers_from_another_version_still_wake_when_their_floor_goes(dim):
    world = dim.world()
    floor = dim.floor(world)
    stack = [dim.add(world, dim.cube(), 0, 0.5 + i) for i in range(3)]
    run(world, 60)
    world.restore(from_another_version(bytes(world.snapshot())))
    run(world, 5)
    assert all(body.is_sleeping for body in stack) and world.collision_events() == []
    world.restore(from_another_version(bytes(world.snapshot())))
    world.remove(floor)
    world.step()
    assert [e.collider for e in world.collision_events() if e.phase is tumble.Phase.EXIT] == [floor]
    assert all(body.velocity[1] < 0 for body in stack)


@pytest.mark.parametrize("name", DIMENSIONS)
def test_the_kept_pickle_of_version_1_opens(name):
    """It holds a world with some of its things, and what they read when it was written."""
    parts, readings = pickle.loads((SAMPLES / f"version-1-{name}.pickle").read_bytes())
    world = parts["world"]
    assert world.time == pytest.approx(57 / 60)
    assert [(b.name, b.position, b.velocity) for b in world.rigidbodies] == readings["bodies"]
    assert parts["motor"].angle == pytest.approx(readings["angle"]) and parts["weak"].is_broken
    assert parts["hero"].is_crouching and parts["sleeper"].is_sleeping
    if name == "3D":
        assert [wheel.rpm for wheel in parts["car"].wheels] == readings["rpm"]
        assert parts["doll"].mode == "kinematic"
    world.step()
    assert parts["lift"].position[1] == 0.25 + 57 / 64


def test_damage_is_refused_and_changes_nothing(dim):
    world = in_full_swing(dim).world
    data, rng = world.snapshot().to_bytes(), random.Random(0)
    world.step()
    before = view(world)
    damaged = [b"", data[:20], data[:-1], data + b"\0", pickle.dumps(1)]
    for at in (*range(24), *rng.sample(range(len(data)), 100)):
        damaged.append(data[:at] + bytes([data[at] ^ 1 << at % 8]) + data[at + 1 :])
    for given in damaged:
        with pytest.raises(tumble.FormatError, match=r"damaged|not a Tumble snapshot"):
            world.restore(given)
    with pytest.raises(ValueError, match="another world"):
        world.restore(bytes(dim.world().snapshot()))
    assert view(world) == before


def signed(content):
    return content + hashlib.sha256(content).digest()


def test_a_later_format_is_named():
    with pytest.raises(tumble.FormatError, match=r"version 2.*upgrade"):
        Snapshot.from_bytes(signed(snapshots.MARK + b"\2\0\0\0"))


def test_a_body_cannot_be_forged_to_ignore_itself(dim):
    world = dim.world()
    a, b = (dim.add(world, dim.cube(), x) for x in (0, 3))
    world.ignore_collision(a, b)
    data = bytes(world.snapshot())
    caches, both_ways = snapshots.unpack(data).caches, struct.pack("<4Q", a.id, b.id, b.id, a.id)
    forged = caches.replace(both_ways, struct.pack("<4Q", a.id, a.id, b.id, a.id))
    with pytest.raises(tumble.FormatError, match="ignored pairs"):
        Snapshot.from_bytes(altered(data, caches=forged))


def test_caches_are_held_to_the_ranges_of_the_portable_part(dim):
    parts = in_full_swing(dim)
    data, slope = bytes(parts.world.snapshot()), struct.pack("<d", parts.hero._native.min_ground_up)
    forged = snapshots.unpack(data).caches.replace(slope, struct.pack("<d", 2))
    with pytest.raises(tumble.FormatError, match="min_ground_up is out of range"):
        Snapshot.from_bytes(altered(data, caches=forged))


@pytest.mark.parametrize("exact", [True, False])
def test_a_collider_that_is_owed_an_exit_cannot_be_forgotten(dim, exact):
    world = dim.world()
    floor, _ = dim.floor(world), dim.add(world, dim.cube(), 0, 0.5)
    world.step()
    world.remove(floor)
    stored = snapshots.unpack(bytes(world.snapshot()))
    stored.portable.departed[0].awaits_exit = False
    with pytest.raises(tumble.FormatError, match="events"):
        Snapshot.from_bytes(snapshots.pack(stored), exact=exact)


def test_a_name_that_cannot_be_stored_is_shown(dim):
    world = dim.world()
    world.add_rigidbody(name="half \ud800")
    with pytest.raises(ValueError, match=r"the name 'half .*not Unicode"):
        bytes(world.snapshot())


def test_a_relative_joint_follows_the_length_of_a_step():
    world = tumble.World2D(gravity=(0, 0))
    body = world.add_rigidbody(tumble.Circle(0.5))
    world.add_joint(tumble.RelativeJoint2D(body, linear_offset=(1, 0), correction_scale=0.05))
    world.fixed_delta_time = 0.005
    assert (
        Snapshot.from_bytes(bytes(world.snapshot()), exact=False).state_hash() == world.state_hash()
    )
    world.step()
    assert body.position.x == pytest.approx(0.05, rel=0.05)


def test_a_scene_takes_bytes_only_while_its_objects_are_the_same(dim):
    scene = tumble.Scene()
    crate = scene.create("Crate", position=(0, 5, 0))
    crate.add_collider(dim.cube())
    world = crate.add_rigidbody()._world
    data = world.snapshot().to_bytes()
    scene.step()
    scene.restore(data)
    assert crate.transform.position == (0, 5, 0) and crate.rigidbody.game_object is crate
    scene.create("Wall").add_collider(dim.cube())
    with pytest.raises(ValueError, match="hold no GameObjects"):
        world.restore(data)


def test_bytes_with_a_random_id_keep_it_when_they_are_written_again(dim):
    # The first release named a world so, and its pickles accept snapshots by that name.
    data = altered(dim.world().snapshot().to_bytes(), world="5eed" * 8, number=3)
    again = snapshots.unpack(tumble.Snapshot.from_bytes(data).to_bytes())
    assert (again.world, again.number) == ("5eed" * 8, 3)
