"""Height fields and tile maps, edited at random, against plain arrays and simpler shapes."""

import math

import numpy as np
import pytest

import tumble
from tumble import HeightField, Tilemap

approx = pytest.approx


def patches(rng, rows, columns, count=25):
    for _ in range(count):
        y, x = rng.integers(rows), rng.integers(columns)
        yield (
            x,
            y,
            (rng.integers(1, min(rows - y, 20) + 1), rng.integers(1, min(columns - x, 20) + 1)),
        )


@pytest.mark.parametrize("size", [(2, 2), (5, 9), (6, 3), (34, 21), (2, 70)])
def test_an_edited_field_is_the_mesh_of_its_heights(size):
    rng = np.random.default_rng(size)
    heights, spacing = rng.uniform(-1, 1, size), (0.7, 1.3)
    world, plain = tumble.World(), tumble.World()
    land = world.add_collider(first := HeightField(heights, spacing))
    original = heights.copy()
    for x, z, (rows, columns) in patches(rng, *size):
        heights[z : z + rows, x : x + columns] = patch = rng.uniform(-3, 3, (rows, columns))
        land.set_heights(x, z, patch)
        assert np.array_equal(land.get_heights(x, z, columns, rows), patch)
    assert np.array_equal(land.shape.heights, heights) and np.array_equal(first.heights, original)
    fresh = HeightField(heights, spacing)
    assert land.shape == fresh != first and hash(land.shape) == hash(fresh)
    mesh = plain.add_collider(tumble.Mesh(fresh.vertices, fresh.triangles))
    assert land.bounds == mesh.bounds and world.state_hash() == plain.state_hash()
    origins = rng.uniform(-1, 1, (200, 3)) * tuple(mesh.bounds.size) / 2 + (0, 4, 0)
    ways = rng.uniform(-1, 1, (200, 3)) - (0, 1, 0)
    for ask in (
        lambda w: w.raycast_batch(origins, ways),
        lambda w: w.shape_cast_batch(tumble.Box((0.5, 0.2, 1)), origins, ways),
        lambda w: w.closest_point_batch(origins, 100),
    ):
        ours, theirs = ask(world), ask(plain)
        assert ours.hit.any() and ours.distance == approx(theirs.distance, abs=1e-12)
    ours, theirs = (w.raycast_batch(origins, ways) for w in (world, plain))
    assert np.array_equal(ours.triangle, theirs.triangle)


@pytest.mark.parametrize("simd", ["sse2", "avx2", "avx512"])
@pytest.mark.parametrize("threads", [1, 3])
def test_a_batch_of_rays_is_its_single_rays_bit_for_bit(simd, threads, monkeypatch):
    """Fields of several depths overlap, so the rays of one packet are in different ones."""
    monkeypatch.setenv("TUMBLE_SIMD", simd)
    rng, world = np.random.default_rng(1), tumble.World(threads=threads)
    for size in ((2, 2), (3, 300), (38, 70)):
        land = world.add_collider(HeightField(rng.uniform(-1, 1, size), (0.5, 1)))
        for x, z, patch in patches(rng, *size, 5):
            land.set_heights(x, z, rng.uniform(-2, 2, patch))
    cliff = np.zeros((6, 6))
    cliff[:, 3:] = 1e10  # Its face's triangles are too narrow to be hit.
    tilt = tumble.Quaternion.euler(10, 30, 0)
    world.add_collider(HeightField(cliff), position=(9, 2, 9))
    world.add_rigidbody(is_kinematic=True, rotation=tilt).add_collider(land.shape)
    origins = rng.uniform((-20, 0, -20), (20, 6, 20), (900, 3))
    ways = rng.normal(size=(900, 3)) * (1, 0.3, 1)
    origins[:300], ways[:300] = origins[:300].round(), (0, -1, 0)  # Onto shared edges.
    batch = world.raycast_batch(origins, ways, 30)
    assert 300 < batch.hit.sum() < 800
    for i, ray in enumerate(zip(origins, ways, strict=True)):
        hit = world.raycast(*ray, 30)
        assert batch.hit[i] == (hit is not None)
        if hit:
            assert (hit.distance, *hit.normal) == (batch.distance[i], *batch.normal[i])
            assert (hit.collider.id, hit.triangle) == (batch.collider_id[i], batch.triangle[i])


@pytest.mark.parametrize("tile_size", [(1, 1), (0.5, -2), (-0.3, 0.7)])
@pytest.mark.parametrize("size", [(1, 1), (16, 16), (17, 40)])
def test_an_edited_map_is_a_rectangle_for_each_tile(size, tile_size):
    rng = np.random.default_rng(size)
    tiles = np.zeros(size, int)
    world, plain = tumble.World2D(), tumble.World2D()
    level = world.add_collider(Tilemap(tiles, tile_size))
    for x, y, (rows, columns) in patches(rng, *size):
        patch = rng.integers(1, 256, (rows, columns)) * (rng.random((rows, columns)) < rng.random())
        tiles[y : y + rows, x : x + columns] = patch
        level.set_tiles(x, y, patch)
    tiles[0, 0] = 7
    level.set_tile(0, 0, 7)
    assert np.array_equal(level.shape.tiles, tiles) and level.shape == Tilemap(tiles, tile_size)
    assert np.array_equal(
        level.get_tiles(-1, -2, size[1] + 2, size[0] + 4), np.pad(tiles, [[2], [1]])
    )
    centres = (np.argwhere(tiles)[:, ::-1] + 0.5) * tile_size
    block = tumble.Rectangle(np.abs(tile_size))
    for centre in centres:
        plain.add_collider(block, position=centre)
    points = rng.uniform(-1, np.add(size[::-1], 1), (300, 2)) * tile_size
    ways = rng.normal(size=(300, 2))
    is_inside = np.array([level.get_tile(*level.world_to_cell(point)) > 0 for point in points])
    gaps = world.closest_point_batch(points, 100).distance
    assert gaps == approx(plain.closest_point_batch(points, 100).distance, abs=1e-9)
    assert np.array_equal(gaps == 0, is_inside)
    ours, theirs = world.raycast_batch(points, ways), plain.raycast_batch(points, ways)
    assert ours.distance[~is_inside] == approx(theirs.distance[~is_inside], abs=1e-9)
    assert ours.normal[~is_inside] == approx(theirs.normal[~is_inside])
    assert not ours.hit[is_inside].any()

    body = world.add_rigidbody(level.shape, density=1)
    area, mean = abs(math.prod(tile_size)), centres.mean(axis=0)
    spread = np.square(centres - mean).sum() + len(centres) * np.square(tile_size).sum() / 12
    assert body.mass == approx(area * len(centres)) == level.shape.area
    assert tuple(body.center_of_mass) == approx(mean) and body.inertia_tensor == approx(
        area * spread
    )


def test_rays_do_not_see_the_seams_between_tiles():
    world = tumble.World2D()
    world.add_collider(Tilemap(np.ones((20, 40))))
    for way in ((0, -1), (1, -1), (-1, -1)):
        hit = world.raycast((16 - 2 * way[0], 22), way)
        assert tuple(hit.point) == approx((16, 20)) and tuple(hit.normal) == (0, 1)
        assert world.raycast((16, 16), way) is None  # It starts inside.
    assert tuple(world.raycast((-2, 18), (1, -1)).normal) == (-1, 0)


def test_an_empty_map_touches_nothing_until_it_is_built_on():
    world = tumble.World2D()
    level = world.add_collider(Tilemap(np.zeros((4, 4))), position=(1, 2))
    ball = world.add_rigidbody(tumble.Circle(0.25), position=(2.5, 5))
    assert tuple(level.bounds.center) == (1, 2) and tuple(level.bounds.size) == (0, 0)
    assert tuple(level.closest_point((9, 9))) == (9, 9) and level.raycast((2, 9), (0, -1)) is None
    nearest = world.closest_points(level, ball.colliders[0])
    assert nearest.distance == math.inf and np.isfinite(nearest.point_b).all()
    world.advance(0.2)
    level.set_tile(1, 0, True)
    world.advance(2)
    assert ball.position.y == approx(3.25, abs=1e-3)


def test_cells_and_points_follow_the_collider_and_its_body(dim):
    world = dim.world()
    body = dim.add(world, None, 3, 4, rotation=dim.rotation(60), is_kinematic=True)
    shape = HeightField(np.eye(5), (2, 3)) if dim.n == 3 else Tilemap(np.eye(5), (2, 3))
    grid = body.add_collider(shape, position=dim.vec(0, 0), rotation=dim.rotation(30))
    # A quarter turn takes (x, y) to (−y, x). Cell (3, 3) is at (2, 1, 3), or in 2D at (7, 10.5).
    expected = (3 - 1, 4 + 2, 3) if dim.n == 3 else (3 - 10.5, 4 + 7)
    assert tuple(grid.cell_center(3, 3)) == approx(expected)
    grid.position = dim.vec(1, 2, 3)
    for cell in ((0, 0), (4, 1), (2, 4)):
        for shift in (-0.9, 0.9):
            assert grid.world_to_cell(grid.cell_center(*cell) + dim.vec(0, shift, shift)) == cell


def test_bad_edits_name_their_cause_and_change_nothing():
    solid, flat = tumble.World(), tumble.World2D()
    land = solid.add_collider(field := HeightField(np.zeros((3, 4))))
    level = flat.add_collider(tiles := Tilemap(np.ones((3, 4))))
    for text, call in [
        ("x must be from 0 to 3 .* 3 to 4", lambda: land.set_heights(3, 0, [[1, 1]])),
        ("z must be from 0 to 2 .* -1", lambda: land.set_heights(0, -1, [[1]])),
        ("z must be from 0 to 2", lambda: land.get_heights(0, 1, 1, 3)),
        ("x must be from 0 to 3", lambda: land.cell_center(4, 0)),
        ("heights must be finite", lambda: land.set_heights(0, 0, [[1, math.nan]])),
        ("heights must be a grid", lambda: land.set_heights(0, 0, [1, 2])),
        ("x must be", lambda: land.set_heights(0.5, 0, [[1]])),
        ("rows must be", lambda: level.get_tiles(0, 0, 2**20, 2**20)),
        ("y must be from 0 to 2", lambda: level.set_tile(0, 3, 0)),
        ("tile must be", lambda: level.set_tile(0, 0, 256)),
        ("tiles must be whole", lambda: level.set_tiles(0, 0, [[0, 0.5]])),
        ("point must", lambda: level.world_to_cell((0, math.inf))),
        ("tile_size", lambda: Tilemap([[1]], 0)),
        ("tiles must be a grid", lambda: Tilemap([[]])),
        ("must be a HeightField", lambda: solid.add_collider(tumble.Plane()).cell_center(0, 0)),
        ("must be a Tilemap", lambda: flat.add_collider(tumble.Circle(1)).set_tile(0, 0, 1)),
    ]:
        with pytest.raises((ValueError, TypeError), match=text):
            call()
    assert land.shape is field and level.shape is tiles
    flat.remove(level)
    with pytest.raises(tumble.RemovedError):
        level.set_tile(0, 0, 0)
