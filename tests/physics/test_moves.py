"""`move_position` and `move_rotation` on dynamic bodies."""

import math

import pytest
from pytest import approx

import tumble
from tumble import Constraints, Quaternion, Vector3

DT, G = 0.02, 9.81
SHAPES = [tumble.Box((1, 1, 1)), tumble.Sphere(0.5), tumble.Capsule(0.4, 1)]


def on_floor(shape=SHAPES[0], **options):
    world = tumble.World()
    world.add_collider(tumble.Plane())
    body = world.add_rigidbody(shape, position=(0, 0.5, 0), **options)
    world.advance(0.2)
    return world, body


def walk(world, body, velocity, steps):
    for _ in range(steps):
        body.move_position(body.position + Vector3(*velocity) * DT)
        world.step()


@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize("speed", [0.05, 3, 12])
def test_friction_and_drag_leave_a_move_alone(shape, speed):
    world, body = on_floor(shape, drag=2)
    walk(world, body, (speed, 0, 0), 50)
    assert body.position == approx((speed, 0.5, 0), abs=2e-3)
    assert body.velocity.magnitude < 0.01
    assert body.rotation.angle(Quaternion.identity) < 0.5


def test_a_walking_body_jumps_along_a_parabola():
    world, body = on_floor()
    body.velocity = (0, 5, 0)
    walk(world, body, (3, 0, 0), 25)
    assert body.position == approx((1.5, 0.5 + 5 * 0.5 - G * 0.5**2 / 2, 0), abs=5e-3)
    assert body.velocity == approx((0, 5 - G * 0.5, 0), abs=1e-3)


@pytest.mark.parametrize("own", [-2, 2])
def test_friction_still_stops_its_own_motion(own):
    world, body = on_floor(constraints=Constraints.FREEZE_ROTATION)
    body.velocity = (own, 0, 0)
    walk(world, body, (3, 0, 0), 50)
    assert body.position.x == approx(3 + own * abs(own) / (2 * 0.6 * G), abs=0.01)


@pytest.mark.parametrize("speed", [1, 8, 100])
def test_a_wall_stops_it_without_recoil_and_does_not_hold_it_up(speed):
    world = tumble.World()
    world.add_collider(tumble.Box((0.05, 99, 99)), position=(0.535, 0, 0))
    body = world.add_rigidbody(SHAPES[0], constraints=Constraints.FREEZE_ROTATION)
    walk(world, body, (speed, 0, 2), 5)
    z, fall = body.position.z, body.velocity.y
    walk(world, body, (speed, 0, 2), 25)
    assert body.position.x == approx(0.01, abs=0.006)
    assert body.position.z - z == approx(1, abs=0.05)
    assert body.velocity.x == approx(0, abs=0.02)
    assert body.velocity.y - fall == approx(-G * 0.5, abs=0.05)


def test_it_climbs_a_ramp_and_stops_without_a_hop():
    world = tumble.World()
    tilt = Quaternion.euler(0, 0, 20)
    world.add_collider(tumble.Plane(), rotation=tilt)
    body = world.add_rigidbody(
        SHAPES[1], position=tilt * Vector3(0, 0.5, 0), constraints=Constraints.FREEZE_ROTATION
    )
    world.advance(0.2)
    walk(world, body, (3, 0, 0), 50)
    assert (tilt.inverse * body.position).x == approx(3 * math.cos(math.radians(20)), abs=0.02)
    assert body.velocity.magnitude < 0.01


def test_it_pushes_a_crate_and_carries_a_load():
    world, body = on_floor(mass=80, constraints=Constraints.FREEZE_ROTATION)
    crate = world.add_rigidbody(SHAPES[0], position=(1.5, 0.5, 0))
    load = world.add_rigidbody(tumble.Box((0.5, 0.2, 0.5)), position=(0, 1.1, 0))
    walk(world, body, (1, 0, 0), 100)
    assert crate.position.x - body.position.x == approx(1, abs=0.02)
    assert body.position.x == approx(2, abs=0.05)
    assert load.position.x == approx(body.position.x - 1 / (2 * 0.6 * G), abs=0.03)


@pytest.mark.parametrize("constraints", [Constraints.NONE, Constraints.FREEZE_ROTATION])
@pytest.mark.parametrize("shape", SHAPES)
def test_it_is_turned_on_a_floor_by_all_that_was_asked(shape, constraints):
    world, body = on_floor(shape, constraints=constraints)
    for _ in range(45):
        body.move_rotation(body.rotation * Quaternion.euler(0, 1, 0))
        walk(world, body, (1, 0, 0), 1)
    assert body.rotation.angle(Quaternion.euler(0, 45, 0)) < 0.2
    assert body.position == approx((0.9, 0.5, 0), abs=0.01)
    assert body.angular_velocity.magnitude < 1e-3


@pytest.mark.parametrize("constraints", [Constraints.NONE, Constraints.FREEZE_ROTATION])
def test_a_turned_body_falls_as_any_other(dim, constraints):
    world = dim.world()
    free, turned = (dim.add(world, dim.cube(), x, constraints=constraints) for x in (0, 5))
    for degrees in range(1, 31):
        turned.move_rotation(Quaternion.euler(0, 0, degrees) if dim.n == 3 else degrees)
        world.step()
    assert (turned.rotation.euler_angles.z if dim.n == 3 else turned.rotation) == approx(
        30, abs=0.01
    )
    assert turned.position.y == approx(free.position.y)


def test_setting_the_rotation_keeps_the_interpolation_and_the_move(dim):
    world = dim.world(0)
    body = dim.add(
        world, dim.ball(0.5), is_kinematic=True, interpolation=tumble.Interpolation.INTERPOLATE
    )
    turn = Quaternion.euler(0, 0, 10) if dim.n == 3 else 10
    body.move_position(body.position.replace(x=1))
    body.rotation = turn
    world.advance(1.5 * world.fixed_delta_time)
    body.rotation = turn
    assert (body.position.x, body.render_position.x) == approx((1, 0.5))


@pytest.mark.parametrize("speed", [4, 12, 30])
def test_a_fast_move_crosses_a_mesh_and_slides_along_a_wall(speed):
    world = tumble.World()
    corners = [(-99, 0, -99), (-99, 0, 99), (99, 0, 99), (99, 0, -99)]
    world.add_collider(tumble.Mesh(corners, [(0, 1, 2), (0, 2, 3)]))
    world.add_collider(tumble.Box((1, 9, 199)), position=(3, 0, 0))
    body = world.add_rigidbody(
        SHAPES[2], position=(0, 0.5, 0), constraints=Constraints.FREEZE_ROTATION
    )
    walk(world, body, (speed, 0, speed), 50)
    assert body.position == approx((2.1, 0.5, speed), abs=0.02)
    assert body.velocity.magnitude < 0.02
    body.velocity = (0, 5, 0)
    walk(world, body, (speed, 0, 0), 25)
    assert body.position.y == approx(0.5 + 5 * 0.5 - G * 0.5**2 / 2, abs=0.01)


@pytest.mark.parametrize("holder", ["rope", "slider"])
def test_a_joint_stops_it_without_recoil(holder):
    world, body = on_floor(SHAPES[2], constraints=Constraints.FREEZE_ROTATION)
    if holder == "rope":
        joint = tumble.DistanceJoint(body, None, anchor_b=(-1, 0.5, 0), limits=(0, 3))
    else:
        body.position = (0, 3, 0)  # No floor's friction hides a recoil.
        joint = tumble.SliderJoint(body, None, axis=(1, 0, 0), limits=(-2, 2))
    world.add_joint(joint)
    walk(world, body, (3, 0, 0), 60)
    world.advance(1)
    assert body.position.x == approx(2, abs=0.03)
