"""Time, drawing between steps, and bodies that are moved by hand."""

import math

import pytest
from dimensions import DT, ICE, G, run
from pytest import approx

from tumble import BallJoint, Interpolation, Sphere, World


def test_defaults(dim):
    world = dim.World()
    assert (world.gravity, world.fixed_delta_time, world.substeps) == (dim.vec(0, -G), 0.02, 4)
    assert dim.add(world, dim.cube()).angular_drag == 0.05
    lesson = dim.World.textbook()
    assert (lesson.allow_sleep, lesson.bounce_threshold) == (False, 0)
    assert dim.add(lesson, dim.cube()).angular_drag == 0


def test_a_step_can_have_its_own_length(dim):
    world = dim.world()
    body = dim.add(world, None)
    world.step(0.1)
    world.step()
    assert (world.time, body.velocity.y) == approx((0.1 + DT, -G * (0.1 + DT)))


def test_a_stack_stands_under_uneven_steps(dim):
    world = dim.world(allow_sleep=False)
    dim.floor(world)
    top = [dim.add(world, dim.cube(), 0, y + 0.5) for y in range(4)][-1]
    for dt in (1 / 30, 1 / 240, 1 / 60, 1 / 1000, 1 / 50, 1e-6) * 200:
        world.step(dt)
    assert top.position == approx(dim.vec(0, 3.5), abs=0.02)


def test_a_chain_hangs_still_under_uneven_steps():
    world, link = World(allow_sleep=False), None
    for y in range(5):
        above, link = link, world.add_rigidbody(Sphere(0.25), position=(0, -y, 0))
        world.add_joint(BallJoint(link, above, anchor=(0, 0.5 - y, 0)))
    for dt in (1 / 60, 1e-6) * 400:
        world.step(dt)
    assert link.position == approx((0, -4, 0), abs=0.01)


@pytest.mark.parametrize("rate", [24, 60, 144])
def test_the_frame_rate_does_not_change_the_result(dim, rate):
    framed, stepped = dim.world(), dim.world()
    a, b = dim.add(framed, dim.cube()), dim.add(stepped, dim.cube())
    assert sum(framed.advance(1 / rate) for _ in range(2 * rate)) == 120
    run(stepped, 120)
    assert a.position == b.position


@pytest.mark.parametrize(
    ("mode", "steps"),
    [(Interpolation.NONE, 2), (Interpolation.INTERPOLATE, 1.25), (Interpolation.EXTRAPOLATE, 2.25)],
)
@pytest.mark.parametrize("is_kinematic", [False, True])
def test_drawing_between_steps(dim, mode, steps, is_kinematic):
    world = dim.world(0)
    body = dim.add(world, dim.cube(), vx=6, interpolation=mode, is_kinematic=is_kinematic)
    body.angular_velocity = dim.about_z(3)
    assert world.advance(2.25 * DT) == 2
    assert body.render_position == approx(dim.vec(6 * steps * DT, 0))
    assert dim.angle(body.render_rotation) == approx(math.degrees(3 * steps * DT), rel=1e-5)


def test_a_teleport_is_not_interpolated(dim):
    world = dim.world(0)
    body = dim.add(world, dim.cube(), vx=6, interpolation=Interpolation.INTERPOLATE)
    world.advance(1.5 * DT)
    body.position = dim.vec(50, 0)
    assert (body.render_position, body.velocity) == (dim.vec(50, 0), dim.vec(6, 0))


@pytest.mark.parametrize("substeps", [1, 4])
@pytest.mark.parametrize("by_velocity", [False, True])
def test_a_platform_carries_its_load(dim, substeps, by_velocity):
    world = dim.world(substeps=substeps)
    platform = dim.add(world, dim.box(10, 1), 0, -0.5, is_kinematic=True)
    cube = dim.add(world, dim.cube(), 0, 0.5)
    run(world, 60)
    assert cube.is_sleeping
    for step in range(1, 121):
        if by_velocity:
            platform.velocity = dim.vec(1, 0)
        else:
            platform.move_position(dim.vec(step * DT, -0.5))
        world.step()
    assert cube.velocity.x == approx(1, abs=0.02)
    assert cube.position.x == approx(1.915, abs=0.04)


@pytest.mark.parametrize("speed", [0.01, -0.01, 2, -2])
def test_a_lift_keeps_its_load_at_any_speed(dim, speed):
    world = dim.world()
    lift = dim.add(world, dim.box(4, 1), 0, -0.5, is_kinematic=True)
    cube = dim.add(world, dim.cube(), 0, 0.5)
    run(world, 60)
    for _ in range(240):
        lift.move_position(lift.position + dim.vec(0, speed * DT))
        world.step()
    assert cube.position == approx(dim.vec(0, 0.5 + 4 * speed), abs=0.005)


def test_a_moved_body_arrives_and_stops(dim):
    world = dim.world()
    body = dim.add(world, dim.cube(), is_kinematic=True)
    body.move_position(dim.vec(1, 2))
    body.move_rotation(dim.rotation(30))
    assert body.position == dim.vec(0, 0)
    world.step()
    assert body.velocity == approx(dim.vec(1 / DT, 2 / DT))
    run(world, 3)
    assert (body.position, body.velocity) == (dim.vec(1, 2), dim.vec(0, 0))
    assert dim.angle(body.rotation) == approx(30)


def test_a_kinematic_body_pushes_any_mass(dim):
    world = dim.world(0)
    ram = dim.add(world, dim.cube(), is_kinematic=True, material=ICE)
    load = dim.add(world, dim.cube(), 1.5, mass=1e6)
    for step in range(1, 61):
        ram.move_position(dim.vec(2 * step * DT, 0))
        world.step()
    assert ram.position == dim.vec(2, 0)
    assert load.velocity.x == approx(2, rel=0.02)


def test_a_turning_paddle_pushes_at_its_own_speed(dim):
    world = dim.world(0)
    paddle = dim.add(world, dim.box(6, 0.2), is_kinematic=True, material=ICE)
    ball = dim.add(world, dim.ball(0.2), 2, 0.3, material=ICE)
    for step in (1, 2):
        paddle.move_rotation(dim.rotation(math.degrees(step * DT)))
        world.step()
    assert ball.velocity.y == approx(2, rel=0.02)


def test_a_wall_stops_a_dynamic_body_that_is_moved(dim):
    world = dim.world(0)
    dim.fix(world, dim.box(0.1, 9, 9), 2.05)
    body = dim.add(world, dim.cube())
    for _ in range(60):
        body.move_position(body.position + dim.vec(0.05, 0))
        world.step()
    assert body.position == approx(dim.vec(1.5, 0), abs=0.005)


@pytest.mark.parametrize("stride", [0.1, 0.5, 3, 30])
@pytest.mark.parametrize("size", [0.05, 1])
def test_no_shove_gets_a_body_through_a_thin_wall(dim, kind, size, stride):
    world = dim.world(0)
    dim.fix(world, dim.profile([(2, -10), (2, 10)]))
    body = dim.add(world, dim.convex(kind, size))
    for _ in range(120):
        body.move_position(dim.vec(body.position.x + stride, 0))
        world.step()
        assert body.position.x < 2


def test_switching_between_kinematic_and_dynamic(dim):
    world = dim.world()
    dim.floor(world)
    body = dim.add(world, dim.cube(), 0, 3)
    run(world, 10)
    body.is_kinematic, held = True, body.position
    body.add_force(dim.vec(0, 100))
    run(world, 60)
    assert body.position == held
    body.is_kinematic = False
    run(world, 90)
    assert body.position == approx(dim.vec(0, 0.5), abs=0.005)
