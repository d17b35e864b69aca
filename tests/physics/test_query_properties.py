"""Every query against brute force, on random shapes."""

import numpy as np
import pytest
from dimensions import DIMENSIONS, run
from hypothesis import assume, given, settings
from hypothesis import strategies as st
from pytest import approx
from solids import Solid, separation, unit

import tumble

THREE = DIMENSIONS["3D"]
CLOSE = 1e-3  # m, on shapes about 1 m across.


def randomly(examples):
    generators = st.integers(0, 2**32).map(np.random.default_rng)
    return lambda test: settings(max_examples=examples)(given(rng=generators)(test))


@randomly(15)
def test_rays_among_solids(dim, rng):
    world = dim.world()
    solids = [Solid(dim, kind, rng) for kind in dim.convex_kinds * 2]
    colliders = [solid.add_to(world) for solid in solids]
    origins = rng.uniform(-4, 4, (4, dim.n))
    ways = unit(rng.uniform(-2, 2, origins.shape) - origins)
    batch = world.raycast_batch(origins, ways)
    for origin, way, batched in zip(origins, ways, batch.distance, strict=True):
        expected = {c: s.ray(origin, way) for c, s in zip(colliders, solids, strict=True)}
        hits = world.raycast_all(origin, way)
        entered = {collider: far for collider, far in expected.items() if far < np.inf}
        assert {hit.collider: hit.distance for hit in hits} == approx(entered, abs=1e-5)
        assert [hit.distance for hit in hits] == sorted(hit.distance for hit in hits)
        assert batched == approx(min(expected.values()), abs=1e-5)
        for first in (world.raycast(origin, way), world.linecast(origin, origin + 20 * way)):
            assert (first.distance if first else np.inf) == approx(batched)
        for hit in hits:
            solid = solids[colliders.index(hit.collider)]
            assert solid.height(hit.normal) == approx(hit.normal.dot(hit.point), abs=1e-5)


@randomly(20)
def test_closest_points_and_overlap(dim, kind, other_kind, rng):
    """Points on both, as far apart as the solids are along some direction, prove the distance."""
    world, a, b = dim.world(), Solid(dim, kind, rng, 1.5), Solid(dim, other_kind, rng, 1.5)
    first = a.add_to(world)
    overlaps = world.overlap(b.shape, b.position, rotation=b.rotation) == [first]
    found = world.closest_points(first, b.add_to(world))
    assert (a.outside(found.point_a), b.outside(found.point_b)) == approx((0, 0), abs=CLOSE)
    assert found.point_b - found.point_a == approx(found.normal * found.distance, abs=CLOSE)
    assert separation(a, b, found.normal) == approx(found.distance, abs=CLOSE)
    assert separation(a, b, unit(rng.normal(size=(2000, dim.n)))).max() < found.distance + CLOSE
    assert overlaps == (found.distance <= 0)


@randomly(30)
def test_closest_point(dim, kind, rng):
    world, solid, point = dim.world(), Solid(dim, kind, rng, 0.5), rng.uniform(-1.5, 1.5, dim.n)
    solid.add_to(world)
    hit = world.closest_point(point)
    if solid.outside(point) < 0:
        assert (hit.distance, hit.point) == (0, tuple(point))
    else:
        assert solid.outside(hit.point) == approx(0, abs=CLOSE)
        assert hit.point + hit.normal * hit.distance == approx(point, abs=CLOSE)
        assert solid.height(hit.normal) == approx(hit.normal.dot(hit.point), abs=CLOSE)


@randomly(12)
def test_shape_cast(dim, kind, other_kind, rng):
    """A point on both, in a plane between them that the motion crosses, proves a first touch."""
    world, still, moving = dim.world(), Solid(dim, kind, rng, 1), Solid(dim, other_kind, rng)
    start = unit(rng.normal(size=dim.n)) * 7
    way, target = unit(rng.uniform(-1, 1, dim.n) - start), still.add_to(world)
    hit = world.shape_cast(moving.shape, start, way, rotation=moving.rotation)
    if hit:
        moving.position = start + way * hit.distance
        assert separation(still, moving, hit.normal) == approx(0, abs=CLOSE)
        assert (still.outside(hit.point), moving.outside(hit.point)) == approx((0, 0), abs=CLOSE)
        assert hit.normal.dot(way) < 0
    else:
        probe = moving.add_to(world)
        for distance in np.linspace(2, 12, 100):
            probe.position = start + way * distance
            assert world.closest_points(target, probe).distance > -2 * CLOSE


@randomly(10)
def test_the_trees_lose_nothing_as_the_world_changes(dim, rng):
    """Each collider alone in a world of its own gives the same answers."""
    world = dim.world(0)
    for kind in dim.convex_kinds * 8:
        solid = Solid(dim, kind, rng, 8)
        if rng.random() < 0.3:
            solid.add_to(world)
            continue
        body = world.add_rigidbody(solid.shape, position=solid.position, rotation=solid.rotation)
        body.velocity = rng.normal(size=dim.n) * 9
        for _ in range(rng.integers(3)):
            body.add_collider(solid.shape, position=rng.normal(size=dim.n))
    for _ in range(5):
        run(world, 4)
        world.remove(world.colliders[rng.integers(len(world.colliders))])
        world.rigidbodies[rng.integers(len(world.rigidbodies))].position = rng.normal(size=dim.n)
    origins, ways = rng.uniform(-9, 9, (2, 300, dim.n))
    shape = dim.capsule(0.3, 1)

    def answers(world):
        return [
            world.raycast_batch(origins, ways).distance,
            world.closest_point_batch(origins[:30]).distance,
            world.shape_cast_batch(shape, origins[:30], ways[:30]).distance,
        ]

    each, overlapping = [], []
    for collider in world.colliders:
        alone, body = dim.world(), collider.rigidbody
        pose = {"position": body.position, "rotation": body.rotation} if body else {}
        alone.add_rigidbody(**pose).add_collider(
            collider.shape, position=collider.position, rotation=collider.rotation
        )
        each.append(answers(alone))
        overlapping += [collider] * len(alone.overlap(dim.cube(8), origins[0]))
    for found, parts in zip(answers(world), zip(*each, strict=True), strict=True):
        assert found == approx(np.min(parts, axis=0), abs=1e-5)
    assert world.overlap(dim.cube(8), origins[0]) == overlapping


def rough_ground(rng, is_mesh):
    shape = tumble.HeightField(rng.uniform(-1, 1, (7, 6)), rng.uniform(0.5, 1.5, 2))
    if is_mesh:
        shape = tumble.Mesh(shape.vertices + rng.normal(size=(42, 3)) / 4, shape.triangles)
    world, turn = THREE.world(), tumble.Quaternion.euler(*rng.uniform(-30, 30, 3))
    world.add_collider(shape, rotation=turn)
    return world, np.array([turn * vertex for vertex in shape.vertices])[shape.triangles]


@pytest.mark.parametrize("is_mesh", [False, True])
@randomly(15)
def test_rays_at_triangles(is_mesh, rng):
    world, corners = rough_ground(rng, is_mesh)
    edges = corners[:, 1:] - corners[:, :1]
    normals = unit(np.cross(edges[:, 0], edges[:, 1]))
    for origin, way in zip(
        rng.uniform(-3, 3, (20, 3)), unit(rng.normal(size=(20, 3))), strict=True
    ):
        system = np.stack([edges[:, 0], edges[:, 1], np.tile(-way, (len(edges), 1))], axis=-1)
        u, v, far = np.linalg.solve(system, (origin - corners[:, 0])[..., None])[..., 0].T
        far[(u < 0) | (v < 0) | (u + v > 1) | (far < 0) | (normals @ way > 0)] = np.inf
        hit = world.raycast(origin, way)
        assert (hit.distance if hit else np.inf) == approx(far.min(), abs=1e-5)
        if hit:
            assert hit.triangle == far.argmin()
            assert hit.normal == approx(normals[hit.triangle], abs=1e-5)


@pytest.mark.parametrize("is_mesh", [False, True])
@pytest.mark.parametrize("shape", THREE.convex_kinds)
@randomly(8)
def test_shapes_against_triangles(is_mesh, shape, rng):
    """Against a close grid of points on the triangles."""
    (world, corners), solid = rough_ground(rng, is_mesh), Solid(THREE, shape, rng, 1)
    weights = np.array([(i, j, 16 - i - j) for i in range(17) for j in range(17 - i)]) / 16
    samples, spacing = (weights @ corners).reshape(-1, 3), 0.15
    start = solid.position + np.array([0, 6, 0])
    nearest = np.linalg.norm(samples - start, axis=1).min()
    assert nearest - spacing < world.closest_point(start).distance < nearest + 1e-5

    hit = world.shape_cast(solid.shape, start, (0, -1, 0), rotation=solid.rotation)
    assume(hit)
    for distance in np.linspace(0, hit.distance, 4):
        solid.position = start - (0, distance, 0)
        assert solid.outside(samples).min() > -CLOSE
    assert solid.outside(hit.point) == approx(0, abs=CLOSE)
    assert np.linalg.norm(weights @ corners[hit.triangle] - hit.point, axis=1).min() < spacing
    for lift, overlaps in ((0.01, False), (-0.01, True)):
        place = solid.position + np.array([0, lift, 0])
        assert bool(world.overlap(solid.shape, place, rotation=solid.rotation)) == overlaps
    assert world.closest_points(world.colliders[0], solid.add_to(world)).distance == approx(
        0, abs=CLOSE
    )


@pytest.mark.parametrize("shape", THREE.convex_kinds)
@randomly(10)
def test_a_tilted_plane(shape, rng):
    world, solid = THREE.world(), Solid(THREE, shape, rng)
    turn = tumble.Quaternion.euler(*rng.uniform(-40, 40, 3))
    plane, up = world.add_collider(tumble.Plane(), rotation=turn), turn * (0, 1, 0)
    gap, above = -solid.height(-up), up.dot(solid.position)
    cast = world.shape_cast(solid.shape, solid.position, (0, -1, 0), rotation=solid.rotation)
    ray = world.raycast(solid.position, (0, -1, 0))
    assert cast.distance == approx(max(gap, 0) / up.y, abs=CLOSE)
    assert ray is None if above < 0 else ray.distance == approx(above / up.y)
    assert world.closest_point(solid.position).distance == approx(max(above, 0))
    assert bool(world.overlap(solid.shape, solid.position, rotation=solid.rotation)) == (gap < 0)
    collider = solid.add_to(world)
    for pair in ((plane, collider), (collider, plane)):
        assert world.closest_points(*pair).distance == approx(gap, abs=1e-6)
