"""Queries against soft bodies, and the filters between them and other things."""

import numpy as np
import pytest
from dimensions import run
from soft_scenes import jelly, sheet, taut_sheet

import tumble
from tumble.profiling import Profiler


def test_a_ray_tells_the_body_the_facet_and_the_vertex(dim):
    world = dim.world()
    floor, cloth = dim.floor(world), sheet(dim, world, (-1, 2), (1, 2), thickness=0.02)
    skin = 0.01 if cloth.kind == "rope" else 0
    for side in (1, -1):
        hit = world.raycast(dim.vec(0.3, 2 + side, 0.45), dim.vec(0, -side))
        assert hit.soft_body is hit.collider is cloth and hit.rigidbody is hit.game_object is None
        assert hit.distance == pytest.approx(1 - skin)
        assert tuple(hit.normal) == pytest.approx(dim.vec(0, side))
        assert tuple(hit.point) == pytest.approx(dim.vec(0.3, 2 + side * skin, 0.45))
        assert cloth.positions[hit.vertex] == pytest.approx(dim.vec(0.25, 2, 0.5))
        assert hit.vertex in cloth.elements[hit.triangle]
    cloth.tear(hit.triangle)
    hit = world.raycast(dim.vec(0.3, 3, 0.45), dim.vec(0, -1))
    assert (hit.collider, hit.soft_body, hit.vertex) == (floor, None, None)


def test_a_ray_meets_a_rope_at_its_thickness(dim):
    world = dim.world()
    world.add_rope([dim.vec(0, 0), dim.vec(1, 0), dim.vec(2, 0)], thickness=0.2)
    assert world.raycast(dim.vec(-1, 0.06), dim.vec(1, 0)).distance == pytest.approx(1 - 0.08)
    assert world.raycast(dim.vec(-1, 0.11), dim.vec(1, 0)) is None
    assert world.raycast(dim.vec(0.5, 0), dim.vec(1, 0)) is None


def test_a_soft_cube_answers_as_a_rigid_one(dim):
    soft, rigid = dim.world(), dim.world()
    place = {"position": dim.vec(0.2, 0.1, -0.1), "rotation": dim.rotation(25)}
    block = soft.add_soft_body(dim.cube(), resolution=3, **place)
    rigid.add_collider(dim.cube(), **place)
    rng = np.random.default_rng(0)
    starts = rng.uniform(-1.2, 1.2, (150, dim.n))
    ways = rng.uniform(-0.6, 0.6, starts.shape) - starts
    for ask, tolerance in (
        (lambda world: world.raycast_batch(starts, ways), 1e-6),
        (lambda world: world.raycast_batch(starts, ways, 0.4), 1e-6),
        (lambda world: world.closest_point_batch(starts), 1e-6),
        (lambda world: world.shape_cast_batch(dim.ball(0.1), starts, ways), 1e-4),
        (lambda world: world.shape_cast_batch(dim.cube(0.2), starts, ways), 1e-4),
    ):
        found, expected = ask(soft), ask(rigid)
        assert found.hit.sum() > 10 and set(found.collider_id[found.hit]) == {block.id}
        assert found.distance == pytest.approx(expected.distance, abs=tolerance)
    for start, way in zip(starts, ways, strict=True):
        small = dim.ball(0.15)
        assert len(soft.overlap(small, start)) == len(rigid.overlap(small, start))
        if hit := soft.raycast(start, way):
            assert hit.normal.dot(rigid.raycast(start, way).normal) == pytest.approx(1)
            assert hit.vertex in block.surface[hit.triangle]


def test_no_ray_slips_between_facets(dim):
    world = dim.world()
    cloth = sheet(dim, world, (-1, 0.3), (1, 1.1))
    targets = np.concatenate([cloth.positions, cloth.positions[cloth.elements[:, :2]].mean(axis=1)])
    eye = np.array(dim.vec(0.1, 7, 0.3))
    assert world.raycast_batch(eye, targets - eye).hit.all()


def test_all_hits_come_in_order_and_filters_apply(dim):
    world = dim.world()
    floor, low = dim.floor(world), jelly(dim, world, y=1, layer=3)
    shelf, high = dim.fix(world, dim.box(1, 0.1), y=2), sheet(dim, world, (-1, 3), (1, 3))
    ray = dim.vec(0.1, 5, 0.2), dim.vec(0, -1)

    def met(**which):
        return [hit.collider for hit in world.raycast_all(*ray, **which)]

    assert met() == [high, shelf, low, floor]
    assert [hit.collider for hit in world.shape_cast_all(dim.ball(0.1), *ray)] == met()
    assert world.overlap(dim.cube(9), dim.vec(0, 0)) == [floor, low, shelf, high]
    assert met(ignore=[high, shelf]) == [low, floor]
    assert met(layer_mask=world.layer_mask(3)) == [low]
    assert met(soft_bodies=False) == [shelf, floor]
    assert world.linecast(ray[0], dim.vec(0.1, 0, 0.2)).soft_body is high
    assert world.linecast(ray[0], dim.vec(0.1, 3.5, 0.2)) is None
    high.enabled = False
    assert met() == [shelf, low, floor]


def test_queries_follow_steps_edits_and_restores(dim):
    world = dim.world(air_density=0)
    block = jelly(dim, world)
    ray = dim.vec(0.1, 5, 0.2), dim.vec(0, -1)
    snapshot, future = world.snapshot(), world.submit(world.raycast, *ray)
    assert world.raycast(*ray).distance == pytest.approx(4.5)
    run(world, 30)
    assert world.raycast(*ray).distance == pytest.approx(4.5 - block.center_of_mass.y, abs=1e-4)
    block.positions = block.rest_positions + dim.vec(0, 2)
    assert world.raycast(*ray).distance == pytest.approx(2.5)
    world.restore(snapshot)
    assert world.raycast(*ray).distance == pytest.approx(4.5)
    world.remove(block)
    assert world.raycast(*ray) is None
    assert (future.result().soft_body, future.result().distance) == (block, pytest.approx(4.5))


def test_a_batch_of_worlds_casts_rays_at_them(dim):
    world = dim.world()
    block = jelly(dim, world)
    hits = tumble.WorldBatch(world, 2).raycast([dim.vec(0.1, 5, 0.2)], [dim.vec(0, -1)])
    assert hits.distance == pytest.approx(4.5) and (hits.collider_id == block.id).all()


def test_sweeps_and_predictions_pass_through_them(dim):
    world = dim.world()
    floor, ball = dim.floor(world), dim.add(world, dim.ball(0.1), y=3)
    jelly(dim, world, y=1)
    assert ball.sweep_test(dim.vec(0, -1)).collider is floor


@pytest.mark.parametrize("other", ["body", "collider", "soft body"])
@pytest.mark.parametrize("order", [1, -1])
def test_an_ignored_thing_falls_through(dim, other, order):
    world = dim.world()
    net = taut_sheet(dim, world, (-1, 0), (1, 0), count=5)
    if other == "soft body":
        load = part = jelly(dim, world, y=0.3, size=0.4)
    else:
        load = dim.add(world, dim.cube(0.4), y=0.3)
        part = load if other == "body" else load.colliders[0]
    pair = (net, part)[::order]
    world.ignore_collision(*pair)
    assert world.why(*pair).code == "ignored"
    world.ignore_collision(*pair, False)
    assert world.why(*pair).code == "apart"
    run(world, 180)
    assert world.why(*pair).code == "touching"
    world.ignore_collision(*pair)
    run(world, 60)
    assert load.velocity.y < -8
    world.remove(net)
    tumble._core.validate(world)


def test_an_ignored_pair_survives_bytes(dim):
    world = dim.world()
    world.ignore_collision(dim.floor(world), jelly(dim, world))
    other = tumble.Snapshot.from_bytes(bytes(world.snapshot())).to_world()
    assert other.why(other.soft_bodies[0], other.colliders[0]).code == "ignored"


def test_why_names_the_filter(dim):
    world = dim.world()
    floor, block = dim.floor(world), jelly(dim, world, y=3, layer=2, name="Jelly")
    zone = dim.fix(world, dim.cube(), is_trigger=True)
    assert (world.why(block, zone).code, world.why(block, block).code) == ("trigger", "same-body")
    block.exclude_layers = 1
    assert "Jelly has the layer of" in str(world.why(floor, block))
    block.exclude_layers = 0
    world.ignore_layer_collision(0, 2)
    assert world.why(floor, block).code == "layers-never-collide"
    block.include_layers = 1
    assert world.why(floor, block).code == "apart"
    block.enabled = False
    assert world.why(floor, block).code == "disabled"


def test_stats_and_the_profiler_count_them(dim):
    world = dim.world()
    dim.add(world, dim.ball(1), 9)
    world.step()
    assert (world.stats.soft_bodies, world.stats.soft_bodies_ms) == (0, 0)
    jelly(dim, world), jelly(dim, world, 3, enabled=False)
    with Profiler(world) as profiler:
        world.step()
    stats = world.stats
    assert (stats.soft_bodies, stats.awake_soft_bodies) == (2, 1)
    assert 0 < stats.soft_bodies_ms < stats.step_ms
    assert profiler.last.stages["soft_bodies"] == pytest.approx(stats.soft_bodies_ms, abs=1e-3)
