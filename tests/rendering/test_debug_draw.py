"""The lines that show contacts, joints, queries and the like lie where mechanics puts them."""

import math
import pickle

import numpy as np
import pytest
from dimensions import DT, G, run
from pytest import approx

import tumble
from tumble import _core
from tumble.debugger.queries import HIT, MISS, QueryLog
from tumble.demos import DEMOS
from tumble.rendering import debug_draw

LIMIT = debug_draw._YELLOW


def points(strokes, color=None):
    chosen = [s.segments.reshape(-1, 3) for s in strokes if color in (None, s.color)]
    return np.concatenate(chosen)


def has(cloud, *point):
    return np.linalg.norm(cloud - np.pad(point, (0, 3 - len(point))), axis=1).min() < 2e-3


def test_the_impulses_under_a_box_carry_its_weight(dim):
    world = dim.world()
    dim.floor(world)
    dim.add(world, dim.cube(), 3, 0.5, mass=4)
    run(world, 20)
    rows = _core.inspect_contacts(world)
    assert rows[:, 6] @ rows[:, 4] == approx(4 * G * DT, rel=1e-3)
    assert abs(rows[:, :2] - (3, 0)) == approx(np.tile((0.5, 0), (2 ** (dim.n - 1), 1)), abs=5e-3)
    assert points(debug_draw.contacts(world, 0.1))[:, 1].max() == approx(0.3, abs=5e-3)


def test_velocities_start_at_the_centre_of_mass_and_bounds_enclose(dim):
    world = dim.world(gravity=0)
    body = world.add_rigidbody(velocity=dim.vec(0, 20))
    body.add_collider(dim.cube(), position=dim.vec(2, 0))
    arrow = points(debug_draw.velocities(world, 0.1))
    assert has(arrow, 2, 0) and has(arrow, 2, 20 * debug_draw.LOOK_AHEAD)
    assert points(debug_draw.centres(world, 0.1)).mean(axis=0) == approx((2, 0, 0))
    world.step()
    box, (low, high) = points(debug_draw.bounds(world, 0.1))[:, : dim.n], body.colliders[0].bounds
    assert len(box) == 2 * (12 if dim.n == 3 else 4)
    assert (box.min(axis=0) <= tuple(low)).all() and (box.max(axis=0) >= tuple(high)).all()


def test_bounds_follow_what_was_added_or_moved_since_the_last_step(dim):
    world = dim.world(gravity=0)
    body = dim.add(world, dim.cube(), x=3)
    dim.fix(world, dim.cube(), x=-3)

    def extent():
        x = points(debug_draw.bounds(world, 0.1))[:, 0]
        return x.min(), x.max()

    assert extent() == approx((-3.5, 3.5))
    world.raycast(dim.vec(0, 5), dim.vec(0, -1))
    assert extent() == approx((-3.5, 3.5))
    world.step()
    body.position = dim.vec(10, 0)
    assert extent()[1] == approx(10.5)


@pytest.mark.parametrize("push", [1, -1])
def test_a_hinge_at_its_limit_points_at_the_end_of_its_arc(dim, push):
    world = dim.world(gravity=0)
    body = dim.add(world, dim.cube(), 1, 0)
    hinge = tumble.HingeJoint2D if dim.n == 2 else tumble.HingeJoint
    axis = {"axis": (0, 0, 1)} if dim.n == 3 else {}
    world.add_joint(hinge(body, None, dim.vec(0, 0), limits=(-20, 70), **axis))
    for _ in range(90):
        body.add_torque(dim.about_z(3 * push))
        world.step()
    strokes = list(debug_draw.joints(world, 0.1))
    needle, arc = points(strokes, debug_draw._WHITE)[1], points(strokes, LIMIT)
    assert has(arc[[1, -2]], *needle / 1.2)
    assert math.degrees(math.acos(arc[1] @ arc[-2] / 0.15**2)) == approx(90, abs=0.01)


def test_a_slider_shows_its_stops(dim):
    world = dim.world()
    body = dim.add(world, dim.cube(), 0, 5)
    slider = tumble.SliderJoint2D if dim.n == 2 else tumble.SliderJoint
    world.add_joint(slider(body, None, axis=dim.vec(0, 1), limits=(-1, 2)))
    stops = points(debug_draw.joints(world, 0.1), LIMIT)
    assert has(stops, 0, 4) and has(stops, 0, 7)


def test_an_impact_is_where_a_bullet_met_the_wall(dim):
    world = dim.world(gravity=0)
    dim.fix(world, dim.box(0.2, 10, 10), 5.1, 0)
    dim.add(world, dim.ball(0.05), 0, 1, vx=600)
    world.step()
    (row,) = _core.inspect_impacts(world)
    assert row[:3] == approx((5, 1, 0), abs=0.02) and np.linalg.norm(row[6:9]) == approx(600)
    drawn = points(debug_draw.impacts(row[None], 0.1, dim.n))
    assert drawn[:, 0].min() == approx(4.6, abs=0.02)  # The arrow comes from the bullet's side.


def test_a_standing_car_has_its_weight_on_its_wheels():
    world = tumble.World()
    world.add_collider(tumble.Plane())
    car = tumble.Vehicle.car(world, position=(0, 1, 0))
    run(world, 150)
    strokes = list(debug_draw.wheels(world, 0.1))
    assert points(strokes, debug_draw._GREEN)[:, 1].min() == approx(0, abs=0.02)
    lift = sum(s.segments[..., 1].max() for s in strokes if s.color == debug_draw._RED)
    assert lift == approx(10 * car.wheels[0].radius, rel=0.02)


def test_a_character_shows_its_ground(dim):
    world = dim.world()
    dim.floor(world)
    kind = tumble.CharacterController2D if dim.n == 2 else tumble.CharacterController
    hero = kind(world, position=dim.vec(2, 1.5))
    hero.desired_velocity = dim.vec(0, 0)
    run(world, 60)
    drawn = points(debug_draw.characters(world, 0.1), debug_draw._GREEN)
    assert has(drawn, 2, 0) and has(drawn, 2, hero.height / 2)


@pytest.mark.parametrize("name", DEMOS)
def test_every_mark_of_every_demo_is_finite(name):
    scene = DEMOS[name].scene()
    run(scene, 3)
    kinds = (
        debug_draw.contacts,
        debug_draw.velocities,
        debug_draw.centres,
        debug_draw.bounds,
        debug_draw.joints,
    )
    for world in scene._worlds:
        for kind in (*kinds, debug_draw.wheels, debug_draw.characters):
            for strokes in kind(world, 0.1):
                assert strokes.segments.shape[1:] == (2, 3) and np.isfinite(strokes.segments).all()


def test_queries_are_drawn_to_where_they_end(dim):
    world, log, down = dim.world(), QueryLog(), dim.vec(0, -2)
    floor = dim.floor(world)
    log.listen([world])
    assert world.raycast(dim.vec(1, 5), down).collider is floor
    world.raycast(origin=dim.vec(2, 5), direction=down, max_distance=3)
    world.linecast(dim.vec(3, 5), dim.vec(3, 4))
    world.raycast_all(dim.vec(4, 5), down)
    world.shape_cast(dim.cube(), dim.vec(6, 5), down, rotation=dim.rotation(45))
    world.overlap(dim.box(2, 2, 0.001), dim.vec(9, 5))
    world.closest_point(dim.vec(12, 5))
    world.raycast_batch([dim.vec(13, 5), dim.vec(14, 5)], down, [9, 1])
    world.closest_point_batch([dim.vec(15, 5)])
    assert len(world.raycast_batch(np.empty((0, dim.n)), down)) == 0
    strokes = log.take()
    hits, misses = points(strokes, HIT), points(strokes, MISS)
    assert all(has(hits, x, 0) for x in (1, 4, 12, 13, 15)) and has(hits, 6, math.sqrt(0.5))
    assert all(has(misses, *end) for end in ((2, 2), (3, 4), (10, 6), (14, 4)))
    assert world.submit(world.raycast, dim.vec(1, 5), down).result().distance == approx(5)
    assert "raycast" not in vars(pickle.loads(pickle.dumps(world))) | vars(world.copy())
    log.listen([])
    world.raycast(dim.vec(1, 5), down)
    assert log.take() == [] and not hasattr(type(world).raycast, "__wrapped__")
