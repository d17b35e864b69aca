"""Queries, filters and switches on bodies, colliders and joints, as Unity has them."""

import math
import pickle

import pytest
from dimensions import run
from pytest import approx

import tumble
from tumble import Bounds, Quaternion, Vector2, Vector3, mathf


def vector(dim, x=0, y=0):
    return Vector3(x, y, 0) if dim.n == 3 else Vector2(x, y)


def test_a_cast_meets_each_collider_in_order(dim):
    world = dim.world(0)
    walls = [dim.fix(world, dim.cube(), x) for x in (9, 3, 6)]
    hits = world.shape_cast_all(dim.ball(0.25), vector(dim), vector(dim, 1), 7)
    assert [hit.collider for hit in hits] == walls[1:]
    assert [hit.distance for hit in hits] == approx([2.25, 5.25], abs=1e-3)


def test_a_sweep_passes_its_floor_and_what_it_ignores(dim):
    world = dim.world()
    floor = dim.floor(world)
    body = dim.add(world, dim.cube(), 0, 0.5)
    ghost, excluded, wall = (dim.fix(world, dim.cube(), x, 0.5) for x in (2, 4, 6))
    world.ignore_collision(body, ghost)
    excluded.layer, body.exclude_layers = 3, 1 << 3
    run(world, 30)
    hit = body.sweep_test(vector(dim, 10))
    assert (hit.collider, hit.distance) == (wall, approx(5, abs=2e-3))
    assert body.sweep_test(vector(dim, 1), 4.9) is None
    assert body.sweep_test(vector(dim, 0, -1)).collider is floor


def test_a_collider_answers_for_itself_alone(dim):
    world = dim.world(0)
    near, far = (dim.fix(world, dim.cube(), x) for x in (3, 6))
    assert far.raycast(vector(dim), vector(dim, 1)).distance == approx(5.5)
    assert far.raycast(vector(dim), vector(dim, 1), 5) is None
    assert far.closest_point(vector(dim, 0, 3)) == approx(vector(dim, 5.5, 0.5))
    assert far.closest_point(vector(dim, 6.1)) == vector(dim, 6.1)
    overlap = world.closest_points(near, far, position_b=vector(dim, 3.8))
    assert (overlap.distance, *overlap.normal) == approx((-0.2, *vector(dim, 1)))
    assert world.closest_points(near, far).distance == approx(2)


def test_a_sleeping_body_tells_what_it_touches(dim):
    world = dim.world()
    floor, zone = dim.floor(world), dim.fix(world, dim.cube(), is_trigger=True)
    lower, upper = (dim.add(world, dim.cube(), 0, y) for y in (0.5, 1.5))
    run(world, 120)
    assert lower.is_sleeping
    below, above = lower.get_contacts()
    assert (below.collider, above.rigidbody) == (floor, upper)
    assert (below.contacts[0].normal.y, above.contacts[0].normal.y) == approx((1, -1))
    assert lower.is_touching(zone) and floor.is_touching(lower) and not upper.is_touching(floor)


@pytest.mark.parametrize("owner", ["body", "collider", "floor"])
def test_layer_overrides_win_over_the_world(dim, owner):
    world = dim.world()
    floor, body = dim.floor(world), dim.add(world, dim.cube(), 0, 0.5)
    part = {"body": body, "collider": body.colliders[0], "floor": floor}[owner]
    world.ignore_layer_collision(0, 0)
    run(world, 1)
    part.include_layers = 1
    run(world, 120)
    assert body.position.y == approx(0.5, abs=0.01)
    part.exclude_layers = ~0
    assert world.why(body, floor).code == "layers-never-collide"
    assert tumble.kinematics.predict(body, 1).hit is None
    run(world, 60)
    assert body.position.y < -3


def test_a_disabled_joint_holds_nothing_until_it_is_enabled(dim, tmp_path):
    world = dim.world()
    body = dim.add(world, dim.cube())
    kind = tumble.FixedJoint if dim.n == 3 else tumble.FixedJoint2D
    joint = world.add_joint(kind(body, None))
    run(world, 120)
    joint.enabled = False
    tumble.save(world, tmp_path / "a.tumble.json")
    loaded = tumble.load(tmp_path / "a.tumble.json")
    copies = [pickle.loads(pickle.dumps(world)), loaded.world if dim.n == 3 else loaded.world2d]
    for each in (world, *copies):
        run(each, 10)
        assert not each.joints[0].enabled
        assert each.rigidbodies[0].position.y == approx(
            each.gravity.y * (10 * each.fixed_delta_time) ** 2 / 2, rel=0.01
        )
    joint.enabled = True
    run(world, 120)
    assert body.position.magnitude < 1e-3


def test_the_bodies_of_a_disabled_joint_collide(dim):
    world = dim.world(0)
    a, b = (dim.add(world, dim.cube(), x) for x in (0, 0.9))
    joint = world.add_joint((tumble.FixedJoint if dim.n == 3 else tumble.FixedJoint2D)(a, b))
    run(world, 60)
    joint.enabled = False
    run(world, 60)
    assert b.position.x - a.position.x > 0.99


def test_vectors_turn_and_stretch(dim):
    right, up = vector(dim, 2), vector(dim, 0, 4)
    half = math.sqrt(0.5)
    axis = (Vector3.back,) * (dim.n == 3)
    assert (right.signed_angle(up, *axis), up.signed_angle(right, *axis)) == approx((90, -90))
    assert right.slerp(up, 0.5) == approx(vector(dim, half, half) * 3)
    assert right.slerp(-right, 0.5).dot(right) == approx(0)
    assert right.rotate_towards(up, math.pi / 4, 1) == approx(vector(dim, half, half) * 3)
    assert right.rotate_towards(up, 9) == approx(vector(dim, 0, 2))
    assert right.lerp_unclamped(up, 2) == vector(dim, -2, 8)
    assert (right.max(up), right.min(up), right.replace(y=4)) == (
        right + up,
        vector(dim),
        right + up,
    )


def test_rotations_are_blended_the_short_way():
    a, b = Quaternion.euler(0, 350, 0), Quaternion.euler(0, 30, 0)
    assert a.lerp(b, 0.5).euler_angles.y == approx(10)
    assert a.slerp_unclamped(b, 2).euler_angles.y == approx(70)


@pytest.mark.parametrize("rate", [30, 144])
def test_smooth_damp_is_a_critically_damped_spring(rate):
    value = velocity = 0
    for _ in range(rate):
        value, velocity = mathf.smooth_damp(value, 10, velocity, 1, 1 / rate)
    assert value == approx(10 * (1 - 3 * math.exp(-2)), abs=0.02)
    assert velocity == approx(40 * math.exp(-2), abs=0.02)
    assert mathf.smooth_damp(0, 1, 500, 1, 0.1) == (1, 0)
    assert mathf.smooth_damp_angle(350, 10, 0, 1, 0.1)[0] > 350


@pytest.mark.parametrize(
    ("name", "arguments", "expected"),
    [
        ("clamp", (5, 1, 3), 3),
        ("clamp01", (-2,), 0),
        ("sign", (0,), 1),
        ("approximately", (1, 1 + 1e-7), True),
        ("lerp", (2, 4, 3), 4),
        ("lerp_unclamped", (2, 4, 3), 8),
        ("inverse_lerp", (4, 2, 2.5), 0.75),
        ("smooth_step", (0, 32, 0.25), 5),
        ("move_towards", (5, 0, 2), 3),
        ("repeat", (-1, 3), 2),
        ("ping_pong", (4, 3), 2),
        ("delta_angle", (1080, 90), 90),
        ("delta_angle", (0, -180), 180),
        ("lerp_angle", (350, 30, 0.5), 370),
        ("move_towards_angle", (10, 300, 20), -10),
    ],
)
def test_mathf(name, arguments, expected):
    assert getattr(mathf, name)(*arguments) == expected


def test_bounds(dim):
    one = type(vector(dim)).one
    box = Bounds(-one, one)
    assert box.contains(one) and not box.contains(vector(dim, 1.1))
    assert box.intersects(Bounds(one, one * 2)) and not box.intersects(Bounds(one * 2, one * 3))
    assert (box.closest_point(vector(dim, 4, 5)), box.sqr_distance(vector(dim, 4, 5))) == (
        vector(dim, 1, 1),
        25,
    )
    assert box.encapsulate(one * 3) == (-one, one * 3)
    assert box.expand(2) == (-one * 2, one * 2)
    assert box.intersect_ray(vector(dim, -5), vector(dim, 2)) == 4
    assert box.intersect_ray(vector(dim, -5, 2), vector(dim, 2)) is None


@pytest.mark.parametrize("is_teleported", [False, True])
def test_an_open_hinge_lifts_its_body_off_the_floor(dim, is_teleported):
    world = dim.world()
    dim.floor(world)
    plank, anchor = dim.add(world, dim.box(1, 0.1), 0.5, 2), vector(dim, 0, 2)
    if dim.n == 3:
        joint = world.add_joint(tumble.HingeJoint(plank, None, anchor, (0, 0, 1)))
    else:
        joint = world.add_joint(tumble.HingeJoint2D(plank, None, anchor))
    if is_teleported:
        plank.position = vector(dim, 0.5, 0.05)
    else:
        joint.enabled = False
        run(world, 120)
        assert plank.position.y == approx(0.05, abs=0.005)
        joint.enabled = True
    run(world, 60)
    assert plank.transform_point(vector(dim, -0.5)) == approx(anchor, abs=1e-3)
