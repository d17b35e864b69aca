"""Edited ground in snapshots, copies, files, scenes and pictures."""

import copy
import pickle
from pathlib import Path
from unittest import mock

import numpy as np
import pytest
from dimensions import run
from grounds import add_ground, ground_place, ground_shape, level_at, set_level

import tumble
from tumble.rendering.chunks import Chunker
from tumble.rendering.extractor import FrameExtractor
from tumble.rendering.meshes import outline, surface
from tumble.window.batches import Batches

approx = pytest.approx


def world_in(scene, n):
    return scene.world if n == 3 else scene.world2d


def reloaded(subject, folder):
    assert tumble.save(subject, folder / "level.tumble.json") == []
    return tumble.load(folder / "level.tumble.json")


def test_every_copy_holds_its_own_time_and_can_be_edited(dim, tmp_path):
    world = dim.world()
    ground = add_ground(world)
    set_level(ground, -2, 2, -1)
    snapshot = world.snapshot()
    copies = [world.copy(), copy.deepcopy(world), pickle.loads(pickle.dumps(world))]
    copies.append(world_in(reloaded(world, tmp_path), dim.n))
    set_level(ground, -2, 2, -2)
    copies += [snapshot.to_world(), tumble.Snapshot.from_bytes(snapshot.to_bytes()).to_world()]
    for other in copies:
        assert level_at(other, 0) == approx(-1)
        set_level(other.colliders[0], -2, 2, 3)
        assert level_at(other, 0) == approx(3) and level_at(world, 0) == approx(-2)
    world.restore(snapshot)
    set_level(ground, 10, 12, 1)
    assert (level_at(world, 0), level_at(world, 11)) == approx((-1, 1))


def test_a_run_with_edits_repeats_bit_for_bit(dim):
    def play(world, steps, asks=False):
        for step in steps:
            set_level(world.colliders[0], step % 7 - 4, step % 7 - 2, step % 3 - 1)
            if asks:
                level_at(world, 0)
            world.step()
        return world.state_hash()

    world = dim.world()
    add_ground(world)
    for i in range(8):
        dim.add(world, dim.cube(0.6), i - 4, 1)
    play(world, range(20))
    snapshot = world.snapshot()
    expected = play(world, range(20, 60))
    world.restore(snapshot)
    for other in (world, tumble.Snapshot.from_bytes(snapshot.to_bytes()).to_world()):
        assert play(other, range(20, 60), asks=True) == expected


def test_the_hash_sees_which_tiles_are_where():
    worlds = tumble.World2D(), tumble.World2D()
    for x, world in enumerate(worlds):
        add_ground(world).set_tile(x, 0, 0)
    assert worlds[0].state_hash() != worlds[1].state_hash()


def test_an_edit_shares_all_but_a_few_nodes(dim):
    ground = add_ground(dim.world())
    before = ground.shape
    set_level(ground, 0, 1, -1)
    changed = sum(w.columns * w.rows for w in ground.shape._differences(before))
    assert 0 < changed < 1400 and not {"heights", "tiles"} & vars(ground.shape).keys()


def ground_object(n, scale):
    scene = tumble.Scene()
    thing = scene.create("Ground", scale=scale)
    return scene, thing, thing.add_collider(ground_shape(n), position=ground_place(n))


@pytest.mark.parametrize("scale", [(1, 1, 1), (2, 0.3, 1.5), (-2, 3, -1)])
def test_a_scaled_object_keeps_its_edits(dim, scale, tmp_path):
    scene, thing, ground = ground_object(dim.n, scale)
    world, (sx, sy, _) = world_in(scene, dim.n), scale
    snapshot = world.snapshot()
    set_level(ground, 4, 8, -2)
    set_level(ground, 10, 14, 1)
    assert (level_at(world, 6 * sx), level_at(world, -6 * sx)) == approx((-2 * sy, 0))
    if dim.n == 3:
        assert ground.get_heights(54, 48, 1, 1) == -2
        assert tuple(ground.cell_center(54, 47)) == approx(np.multiply((6, -2, -1), scale))
    else:
        assert tuple(ground.cell_center(54, 13)) == approx((6.5 * sx, -2.5 * sy))
    assert ground.world_to_cell(ground.cell_center(54, 13)) == (54, 13)
    assert scene.instantiate(thing, position=(0, -99, 0)).colliders[0].shape == ground.shape

    loaded = reloaded(scene, tmp_path)
    for each in (scene, loaded):
        own = each.find("Ground")
        set_level(own.colliders[0], 20, 24, -3)
        own.transform.local_scale = (1, 2, 1)
        assert [level_at(world_in(each, dim.n), x) for x in (6, 12, 22)] == approx([-4, 2, -6])

    world.restore(snapshot)
    set_level(ground, 10, 14, 2)
    thing.transform.local_scale = (1, 4, 1)
    assert [level_at(world, x) for x in (6, 12, 22)] == approx([0, 8, 0])


def test_edits_to_a_scaled_object_do_not_scale_it_again(dim):
    _, _, ground = ground_object(dim.n, (2, 2, 2))
    for level in (1, 2, 3):
        set_level(ground, 0, 2, level)
        assert not {"heights", "tiles"} & vars(ground.shape._unscaled).keys()


def test_a_scene_takes_back_bytes_only_of_the_same_ground(dim):
    scene, _, ground = ground_object(dim.n, (1, 2, 1))
    world = world_in(scene, dim.n)
    set_level(ground, 0, 4, -1)
    stored = tumble.Snapshot.from_bytes(world.snapshot().to_bytes())
    world.restore(stored)
    set_level(ground, 10, 14, -1)
    assert level_at(world, 12) == approx(-2)
    with pytest.raises(ValueError, match="changed since"):
        world.restore(stored)


def test_objects_are_lifted_with_their_bodies(dim):
    scene, _, ground = ground_object(dim.n, (1, 0.5, 1))
    crate = scene.create("Crate", position=(0, 0.5, 0))
    crate.add_collider(dim.cube())
    crate.add_rigidbody()
    run(scene, 5)
    set_level(ground, -2, 2, 4)
    run(scene, 5)
    assert crate.transform.position.y == approx(2.5, abs=2e-3)


@pytest.mark.parametrize("tiles", [[[0]], [[1, 0], [1, 1]]])
def test_gltf_takes_the_looks_of_a_map(tiles, tmp_path):
    world = tumble.World2D()
    world.add_collider(tumble.Tilemap(tiles))
    with pytest.warns(tumble.PhysicsWarning):
        assert any("2D" in note for note in tumble.save(world, tmp_path / "level.glb"))


def test_chunks_draw_the_whole_and_an_edit_replaces_only_its_own(dim):
    rng, world, chunker = np.random.default_rng(0), dim.world(), Chunker()
    values = rng.random((140, 200))
    shape = (
        tumble.HeightField(values, (1, 2)) if dim.n == 3 else tumble.Tilemap(values > 0.3, (1, -2))
    )
    ground = world.add_collider(shape)
    before = chunker.cut([(1, shape)])
    (ground.set_heights if dim.n == 3 else ground.set_tiles)(62, 20, [[0, 0, 3], [0, 3, 0]])
    after = chunker.cut([(1, ground.shape)])
    assert len(after) == 12 and len(set(after) - set(before)) == 2

    def measures(pieces):
        """The area, its moments, the sum of the corners' normals, and a map's perimeter."""
        sums = np.zeros(8)
        for piece, offset in pieces:
            vertices, normals, triangles = surface(piece)
            a, b, c = (vertices + offset)[triangles].swapaxes(0, 1)
            areas = np.cross(b - a, c - a)[:, 4 - dim.n] / 2
            length = abs(np.diff(outline(piece), axis=1)).sum() if dim.n == 2 else 0
            shading = normals[triangles].sum(axis=(0, 1)) * (dim.n == 3)
            sums += (areas.sum(), *(areas @ (a + b + c)), *shading, length)
        return sums

    whole = measures([(ground.shape, (0, 0, 0))])
    assert measures(chunk for _, chunk in after) == approx(whole)
    assert whole[0] == approx(139 * 199 * 2 if dim.n == 3 else ground.shape.area)


def test_the_window_places_the_edited_chunks(dim):
    world = dim.world()
    ground, batches, extractor = add_ground(world), Batches(), FrameExtractor(world)
    ground.rotation = dim.rotation(90)
    batches.of(extractor.extract())
    set_level(ground, 30, 34, 7)
    points = np.vstack(
        [
            surface(kind.shape).vertices @ matrix[:3, :3].T + matrix[:3, 3]
            for kind, matrices in batches.of(extractor.extract())
            for matrix in matrices
        ]
    )[:, : dim.n]
    assert points.min(axis=0) == approx(tuple(ground.bounds.min), abs=1e-4)
    assert points.max(axis=0) == approx(tuple(ground.bounds.max), abs=1e-4)


def test_a_recording_stores_edits_and_not_the_whole_ground_again(dim, tmp_path):
    world, path = dim.world(), tmp_path / "dig.tumble-rec"
    values = np.ones((200, 200))
    ground = world.add_collider((tumble.HeightField if dim.n == 3 else tumble.Tilemap)(values))
    shapes = [ground.shape]
    with tumble.record(world, path):
        for step in range(20):
            (ground.set_heights if dim.n == 3 else ground.set_tiles)(9 * step, 30, [[0, 2]])
            shapes.append(ground.shape)
            world.step()
    recording = tumble.Recording(path)
    seen = [recording._world_frames(i)[0].colliders[0].shape for i in range(len(recording))]
    assert seen[-20:] == shapes[-20:] and path.stat().st_size < 1.2 * values.nbytes


def test_the_debugger_sends_only_the_edited_chunks_and_places_them(dim):
    canvas = pytest.importorskip("tumble.debugger.canvas")
    world, page = dim.world(), mock.Mock()
    ground, camera, view = add_ground(world), FrameExtractor(world), canvas.Canvas(page)
    ground.rotation = dim.rotation(180)
    view.draw(camera.extract())
    page.reset_mock()
    set_level(ground, 35, 39, 7)
    view.draw(camera.extract())
    calls = page.add_batched_meshes_simple.call_args_list
    ((_, vertices, _), keywords), *others = (c for c in calls if "wireframe" not in c.kwargs)
    top = vertices[vertices[:, 1].argmax()] * (-1, -1, 1) + keywords["batched_positions"][0]
    expected = (-37, -7) if dim.n == 3 else (-48 - 85, -16 - 23)
    assert not others and top[1] == approx(expected[1]) and abs(top[0] - expected[0]) < 2.01


def test_a_kept_recording_of_edits_still_opens():
    recording = tumble.Recording(Path(__file__).with_name("edits.tumble-rec"))
    heights, tiles = np.zeros((12, 12)), np.ones((2, 60))
    heights[2, 1], tiles[1, 3] = 0.5, 9
    shapes = [world.colliders[0].shape for world in recording._world_frames(len(recording) - 1)]
    assert shapes == [tumble.HeightField(heights, 2), tumble.Tilemap(tiles, (1, -2))]
