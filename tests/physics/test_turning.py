"""Bodies that turn while they touch. tests/families draws many more."""

import itertools
import math

import numpy as np
import pytest
from dimensions import DIMENSIONS, DT, ICE, G, material, run
from joint_maker import play
from pytest import approx

import tumble

SPACE = DIMENSIONS["3D"]


@pytest.mark.parametrize("step", [0.02, 0.001])
def test_free_spin_keeps_its_energy_at_any_step(step):
    world = SPACE.world(0, fixed_delta_time=step)
    box = world.add_rigidbody(tumble.Box((0.2, 0.5, 0.9)), angular_velocity=(0.1, 4, 0.1))
    energy = box.kinetic_energy
    run(world, 10_000)
    assert box.kinetic_energy == approx(energy, rel=5e-4)


@pytest.mark.parametrize("tilt", [20, 50, 80])
def test_a_spun_coin_never_gains_energy(tilt):
    world = SPACE.world()
    SPACE.floor(world)
    height = 0.1 * math.sin(math.radians(tilt)) + 0.01
    coin = SPACE.add(
        world,
        tumble.Cylinder(0.1, 0.006),
        0,
        height,
        rotation=SPACE.rotation(tilt),
        angular_velocity=(0, 12, 0),
    )
    start = coin.kinetic_energy + G * height
    for _ in range(600):
        world.step()
        assert coin.kinetic_energy + G * coin.position.y < 1.01 * start


def test_a_spinning_box_is_braked_as_a_square_under_even_pressure():
    world = SPACE.world()
    SPACE.floor(world, material=material(0.2))
    box = SPACE.add(
        world, SPACE.box(1, 0.5), 0, 0.25, angular_velocity=(0, 5, 0), material=material(0.2)
    )
    run(world, 30)
    mean_arm = (math.sqrt(2) + math.asinh(1)) / 6
    assert 5 - box.angular_velocity.y == approx(0.2 * G * mean_arm * 6 * 0.5, rel=0.05)


def test_a_spinning_disc_is_braked_as_under_even_pressure():
    world = SPACE.world()
    SPACE.floor(world, material=material(0.2))
    disc = SPACE.add(
        world, tumble.Cylinder(0.5, 0.2), 0, 0.1, angular_velocity=(0, 5, 0), material=material(0.2)
    )
    run(world, 30)
    assert 5 - disc.angular_velocity.y == approx(0.2 * G * (4 / 3) / 0.5 * 0.5, rel=0.02)


def test_sliding_and_twisting_stop_together():
    """As Farkas and others found for a disc (2003): each takes from the other's friction."""
    world = SPACE.world(allow_sleep=False)
    SPACE.floor(world)
    box = SPACE.add(world, SPACE.box(1, 0.1), 0, 0.05, 2, angular_velocity=(0, 3, 0))
    while box.velocity.magnitude > 0.2:
        world.step()
    assert box.angular_velocity.y > 0.2
    assert world.time > 1.05 * 1.8 / (0.6 * G)


@pytest.mark.parametrize("hertz", [30, 60])
def test_a_die_stays_on_a_driven_turntable(hertz):
    world, spin = SPACE.world(fixed_delta_time=1 / hertz), (0, 4.7, 0)
    table = SPACE.add(world, tumble.Cylinder(0.16, 0.02), 0, -0.01, mass=2, angular_velocity=spin)
    world.add_joint(tumble.HingeJoint(table, None, axis=(0, 1, 0), motor=tumble.Motor(4.7, 5)))
    die = SPACE.add(world, SPACE.cube(0.016), 0.12, 0.008, mass=0.005, angular_velocity=spin)
    die.velocity = (0, 0, -4.7 * 0.12)
    world.advance(10)
    assert table.inverse_transform_point(die.position) == approx((0.12, 0.018, 0), abs=0.004)


def test_two_belts_that_run_opposite_ways_turn_a_box_on_the_spot():
    world = SPACE.world()
    for side in (-1, 1):
        world.add_collider(
            tumble.Box((9, 1, 2)), position=(0, -0.5, side), surface_velocity=(0.5 * side, 0, 0)
        )
    box = SPACE.add(world, SPACE.box(0.8, 0.2), 0, 0.1)
    run(world, 60)
    assert box.angular_velocity.y > 0.5
    assert math.hypot(box.position.x, box.position.z) < 0.03


@pytest.mark.parametrize("out", [0.6, 0.8])
def test_a_ball_slides_off_the_tip_of_a_turning_arm(dim, out):
    """Along the arm, x = x₀ cosh θ + d sinh θ, with d the ball's distance from the arm's middle."""
    world, rate, d = dim.world(0), 15, 0.15
    arm = dim.add(world, dim.box(2, 0.1, 0.3), is_kinematic=True, material=ICE)
    arm.angular_velocity = dim.about_z(rate)
    ball = dim.add(world, dim.ball(0.1), out, d, material=ICE)
    run(world, round(2 / rate / DT))
    outward = math.sqrt(1 - out**2 + d**2)
    assert ball.velocity.magnitude == approx(rate * math.hypot(1, outward - d), rel=0.08)


@pytest.mark.parametrize("rate", [5, 60, 150])
def test_free_spin_keeps_its_angular_momentum(rate):
    world = SPACE.world(0)
    spin = tumble.Vector3(0.6, 0.5, 0.62) * rate
    box = world.add_rigidbody(tumble.Box((0.2, 0.03, 0.1)), angular_velocity=spin)
    momentum = box.angular_momentum
    for _ in range(600):
        world.step()
        assert (box.angular_momentum - momentum).magnitude < 0.005 * momentum.magnitude


def test_a_box_whose_mass_is_off_centre_slides_straight():
    world = SPACE.world()
    SPACE.floor(world)
    box = SPACE.add(world, SPACE.box(1, 0.2), 0, 0.1)
    box.center_of_mass = (0, 0, 0.3)
    world.advance(0.2)
    box.velocity = (3, 0, 0)
    world.advance(1)
    assert box.position.x == approx(3**2 / (2 * 0.6 * G), rel=0.01)
    assert abs((box.rotation * tumble.Vector3(1, 0, 0)).z) < 0.01


@pytest.mark.parametrize("rate", [8, 12, 20, 40, 80])
def test_a_ball_does_not_sink_into_the_faceted_wall_of_a_turning_drum(dim, rate):
    world, sides = dim.world(), 48
    ring = [(0.25 * math.cos(a), 0.25 * math.sin(a)) for a in np.arange(sides) * math.tau / sides]
    if dim.n == 2:
        wall = tumble.Chain(ring, loop=True)
    else:
        quads = [(i, (i + 1) % sides, (i + 1) % sides + sides, i + sides) for i in range(sides)]
        faces = [face for a, b, c, d in quads for face in ((a, c, b), (a, d, c))]
        wall = tumble.Mesh([(*p, z) for z in (-5, 5) for p in ring], faces)
    drum = world.add_rigidbody(wall, is_kinematic=True)
    ball = dim.add(world, dim.ball(0.015), 0, -0.234)
    for _ in range(200):
        drum.angular_velocity = dim.about_z(min(rate, 40 * world.time))
        world.step()
        assert math.hypot(ball.position.x, ball.position.y) < 0.235 + 0.0015


@pytest.mark.parametrize("across", [3, 5, 8])
def test_any_heap_in_a_coasting_box_keeps_its_angular_momentum(dim, across):
    world = dim.world(0, fixed_delta_time=1 / 30)
    across *= 4 - dim.n
    half, spin = 0.13 * across + 0.1, 1.5
    box = world.add_rigidbody(None, mass=across**dim.n, angular_velocity=dim.about_z(spin))
    for axis, side in itertools.product(np.eye(dim.n), (-1, 1)):
        size = 0.2 * axis + (2 * half + 0.4) * (1 - axis)
        box.add_collider(dim.box(*size), position=side * (half + 0.1) * axis)
    places = 0.25 * (np.array(list(np.ndindex(*[across] * dim.n))) - (across - 1) / 2)
    places += np.random.default_rng(1).uniform(-0.01, 0.01, places.shape)
    balls = [
        world.add_rigidbody(dim.ball(0.1), position=p, velocity=dim.vec(-spin * p[1], spin * p[0]))
        for p in places
    ]

    def momentum():
        return sum(
            b.mass * (b.position.x * b.velocity.y - b.position.y * b.velocity.x)
            + dim.inertia(b) * dim.z_of(b.angular_velocity)
            for b in [box, *balls]
        )

    before = momentum()
    world.advance(6)
    assert momentum() == approx(before, rel=0.005)
    assert max(np.abs(box.inverse_transform_point(b.position)).max() for b in balls) < half - 0.08


def roly_poly(dim, world):
    dim.floor(world)
    toy = dim.add(world, dim.ball(0.05), 0, 0.05, rotation=dim.rotation(10))
    toy.center_of_mass = dim.vec(0, -0.015)
    return toy


def plank_on_a_log(dim, world):
    dim.fix(world, dim.ball(0.5))
    x, y = -0.52 * math.sin(math.radians(10)), 0.52 * math.cos(math.radians(10))
    along = 0.5 * math.radians(10) / 0.52  # It has rolled there from the top.
    return dim.add(world, dim.box(1, 0.04), x + along * y, y - along * x, rotation=dim.rotation(10))


def hook_on_an_edge(dim, world):
    dim.fix(world, dim.box(0.1, 0.1), 0, -0.05 * 2**0.5, rotation=dim.rotation(45))
    hook = dim.add(world, None, rotation=dim.rotation(10))
    hook.add_collider(dim.box(0.2, 0.02, 0.05), position=dim.vec(0, 0.01))
    hook.center_of_mass = dim.vec(0, -0.3)
    return hook


@pytest.mark.parametrize("make", [roly_poly, plank_on_a_log, hook_on_an_edge])
@pytest.mark.parametrize("hertz", [30, 120])
def test_what_rocks_keeps_its_swing(dim, make, hertz):
    world = dim.world(fixed_delta_time=1 / hertz)
    body = make(dim, world)
    tilts = np.abs(play(world, 15, lambda: dim.angle(body.rotation)))
    assert tilts.max() < 10.1 and tilts[-3 * hertz :].max() > 9.5


@pytest.mark.parametrize(("speed", "spin"), [(2, 10), (2, 30), (0.5, 30)])
def test_a_spinning_disc_slides_as_far_as_even_pressure_lets_it(speed, spin):
    radius, step = 0.15, 1e-3
    places = (
        radius * np.sqrt(np.arange(0.5, 40)[:, None] / 40) * np.exp(2j * np.pi * np.arange(60) / 60)
    )
    v, w, distance = speed, spin, 0
    while v > 0.005 or w > 0.03:
        slips = v + 1j * w * places
        friction = -0.6 * G * step * slips / np.abs(slips)
        v += friction.mean().real
        w += (places.conj() * friction).mean().imag / (radius**2 / 2)
        distance += v * step
        if v < 0 or w < 0:
            break
    world = SPACE.world()
    SPACE.floor(world)
    disc = SPACE.add(
        world, tumble.Cylinder(radius, 0.02), 0, 0.01, speed, angular_velocity=(0, spin, 0)
    )
    world.advance(2)
    assert disc.position.x == approx(distance, rel=0.08)


@pytest.mark.parametrize(("offset", "spin"), [(0.03, 10), (0.08, 4)])
def test_a_wheel_whose_mass_is_off_centre_keeps_its_energy(dim, offset, spin):
    world = dim.world()
    dim.floor(world, size=400, material=material(1))
    wheel = dim.add(world, dim.ball(0.3), 0, 0.3, material=material(1))
    wheel.center_of_mass = dim.vec(0, offset)
    wheel.angular_velocity, wheel.velocity = dim.about_z(-spin), dim.vec(spin * (0.3 + offset), 0)
    start = wheel.kinetic_energy + G * 2 * offset
    energies = play(
        world, 20, lambda: wheel.kinetic_energy + G * (wheel.world_center_of_mass.y - 0.3 + offset)
    )
    assert energies == approx(start, rel=0.02)


@pytest.mark.parametrize(("sides", "slope"), [(8, 8), (12, 4), (16, 3)])
def test_a_prism_rolls_down_a_slope_at_the_speed_of_a_rimless_wheel(dim, sides, slope):
    radius, half, slope = 0.3, math.pi / sides, math.radians(slope)
    world = dim.world()
    world.gravity = dim.vec(9.81 * math.sin(slope), -9.81 * math.cos(slope))
    world.add_collider(dim.box(100, 1, 100), position=dim.vec(0, -0.5))
    angles = (2 * np.arange(sides) + 1) * half
    ring = radius * np.c_[np.sin(angles), np.cos(angles)]
    ends = [(*corner, z) for corner in ring for z in (-0.6, 0.6)]
    shape = tumble.Polygon(ring) if dim.n == 2 else tumble.ConvexHull(ends)
    prism = dim.add(world, shape, 0, radius * math.cos(half), angular_drag=0)
    prism.velocity, prism.angular_velocity = dim.vec(1, 0), dim.about_z(-1 / radius)
    world.advance(6)
    start = prism.position.x
    world.advance(6)

    # Each landing keeps the angular momentum about the new corner, and each swing the energy.
    inertia = 1 + (1 + 2 * math.cos(half) ** 2) / 6  # About a corner, in m r².
    kept = (inertia - 1 + math.cos(2 * half)) / inertia
    tilts = slope + np.linspace(-half, half, 1000)
    gains = 2 * 9.81 / (radius * inertia) * (np.cos(tilts[0]) - np.cos(tilts))
    rates = np.sqrt(gains[-1] * kept**2 / (1 - kept**2) + gains)
    speed = radius * math.sin(half) / half / np.mean(1 / rates)
    assert (prism.position.x - start) / 6 == pytest.approx(speed, rel=0.025)


@pytest.mark.parametrize("degrees", [1, 0.1, 0.02])
def test_a_box_that_is_barely_past_tipping_falls_on_time(dim, degrees):
    """The lean grows as cosh(t √(3 g / 4 l)), with l from its edge to its centre."""
    world, arm, lean = dim.world(), math.hypot(0.3, 1), math.radians(degrees)
    dim.floor(world)
    turn = dim.rotation(-math.degrees(math.atan(0.3)) - degrees)
    box = dim.add(world, dim.box(0.6, 2), arm * math.sin(lean), arm * math.cos(lean), rotation=turn)
    while box.position.x < arm * math.sin(0.3) and world.time < 5:
        world.step()
    assert world.time == approx(math.acosh(0.3 / lean) / math.sqrt(0.75 * 9.81 / arm), rel=0.03)


@pytest.mark.parametrize("sides", [32, 120])
@pytest.mark.parametrize("speed", [2, 10])
def test_a_wheel_of_many_sides_rolls_on_the_floor_and_not_in_it(dim, sides, speed):
    world = dim.world()
    dim.floor(world)
    turns = np.arange(sides) * math.tau / sides
    rim = [dim.vec(0.4 * math.cos(a), 0.4 * math.sin(a), z) for a in turns for z in (-0.2, 0.2)]
    spin = dim.about_z(-speed / 0.4)
    wheel = dim.add(world, dim.hull(np.unique(rim, axis=0)), 0, 0.4, speed, angular_velocity=spin)
    for _ in range(100):
        world.step()
        assert wheel.position.y > 0.4 * math.cos(math.pi / sides) - 0.001
