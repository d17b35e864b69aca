"""Each kind of joint moves as mechanics says."""

import itertools
import math

import numpy as np
import pytest
from dimensions import G
from joint_maker import gap_meter, join, period, play, wheel
from pytest import approx

from tumble import Motor


@pytest.mark.parametrize("name", ["Hinge", "Distance"])
def test_a_pendulums_period(dim, pace, name):
    world, length, swing = dim.world(**pace), 1.5, math.radians(10)
    bob = dim.add(world, dim.ball(0.3), length * math.sin(swing), -length * math.cos(swing))
    ends = [dim.vec(0, 0)] if name == "Hinge" else [None, dim.vec(0, 0)]
    join(dim, world, name, bob, None, *ends)
    inertia = length**2 + (dim.inertia(bob) if name == "Hinge" else 0)
    expected = math.tau * math.sqrt(inertia / (G * length)) * (1 + swing**2 / 16)
    assert period(world, 10, lambda: bob.position.x) == approx(expected, rel=0.01)


def test_a_pendulum_keeps_its_swing(dim):
    world = dim.world()
    bob = dim.add(world, dim.ball(0.1), 1, -1)
    join(dim, world, "Hinge", bob, None, dim.vec(0, 0))
    heights = play(world, 10, lambda: bob.position.y)
    assert -1.03 < heights[-150:].max() <= heights.max() < -0.995


def test_a_springs_period_and_amplitude(dim, pace):
    world = dim.world(0, **pace)
    a, b = dim.add(world, None, 2.3, mass=2), dim.add(world, None, mass=6)
    spring = join(dim, world, "Spring", a, b, rest_length=2, stiffness=30)
    expected = math.tau * math.sqrt(1.5 / 30)
    assert period(world, 6, lambda: spring.distance - 2) == approx(expected, rel=0.01)
    assert play(world, 2, lambda: spring.distance).max() == approx(2.3, abs=0.006)


def test_a_damped_spring_decays_and_sags_by_its_load(dim, pace):
    world = dim.world(allow_sleep=False, **pace)
    body = dim.add(world, None, 0, -1, mass=2)
    spring = join(dim, world, "Spring", body, None, None, dim.vec(0, 0), stiffness=50, damping=2)
    sag, decay = 2 * G / 50, 2 / (2 * 2)
    half_period = math.pi / math.sqrt(50 / 2 - decay**2)
    lowest = play(world, 15, lambda: spring.distance).max()
    assert lowest == approx(1 + sag * (1 + math.exp(-decay * half_period)), rel=0.01)
    assert spring.distance == approx(1 + sag, rel=0.002)


def test_a_spring_too_stiff_for_the_step_is_stable(dim):
    world = dim.world()
    body = dim.add(world, None, 0, -1.5)
    spring = join(dim, world, "Spring", body, None, None, dim.vec(0, 0), 1, 1e12)
    assert abs(play(world, 1, lambda: spring.distance)[5:] - 1).max() < 1e-3


def test_a_spring_stops_at_its_limits(dim):
    world = dim.world(0)
    body = dim.add(world, None, 1, vx=5)
    spring = join(dim, world, "Spring", body, None, None, dim.vec(0, 0), limits=(0.9, 1.2))
    lengths = play(world, 2, lambda: spring.distance)
    assert (lengths.min(), lengths.max()) == approx((0.9, 1.2), abs=0.003)


def test_fixed_bodies_move_as_one(dim):
    world = dim.world(0)
    a, b = dim.add(world, dim.cube(), -1, vy=2), dim.add(world, dim.cube(), 1)
    join(dim, world, "Fixed", a, b)
    play(world, 1)
    spin = -2 / (2 + 2 * dim.inertia(a))
    assert [dim.z_of(x.angular_velocity) for x in (a, b)] == approx([spin, spin], rel=0.01)
    assert tuple(a.momentum + b.momentum) == approx(dim.vec(0, 2), abs=1e-4)
    assert tuple(a.inverse_transform_point(b.position)) == approx(dim.vec(2, 0), abs=2e-3)


def test_a_slider_runs_down_its_slope_without_turning(dim, pace):
    world = dim.world(**pace)
    body = dim.add(world, dim.cube())
    slider = join(dim, world, "Slider", body, None, dim.vec(0.5, 0), dim.vec(4, -3))
    play(world, 1)
    assert slider.speed == approx(0.6 * G, rel=0.005)
    assert tuple(body.position) == approx(
        dim.vec(0.8 * slider.offset, -0.6 * slider.offset), abs=5e-3
    )
    assert dim.angle(body.rotation) == approx(0, abs=0.5)


def test_a_bead_is_flung_along_a_spinning_rod(dim):
    world = dim.world(0)
    rod = wheel(dim, world, spin=2, is_kinematic=True)
    slider = join(dim, world, "Slider", wheel(dim, world, 1, spin=2, vy=2), rod)
    play(world, 1)
    assert 1 + slider.offset == approx(math.cosh(2), rel=0.02)


def test_a_rod_pushes_and_a_rope_only_pulls(dim):
    world = dim.world()
    propped, tied = dim.add(world, None, 0, 1), dim.add(world, None, 0, 1)
    join(dim, world, "Distance", propped, None, None, dim.vec(0, 0))
    rope = join(dim, world, "Distance", tied, None, None, dim.vec(0, 0), (0, 2))
    play(world, 0.5)
    assert tied.velocity.y == approx(-G / 2, rel=1e-4)
    assert play(world, 1, lambda: rope.distance).max() < 2.005
    assert (propped.position.y, tied.position.y) == approx((1, -2), abs=0.003)


def test_a_winch_lifts_at_its_speed(dim):
    world = dim.world()
    load = dim.add(world, None, 0, -5, mass=10)
    winch = join(
        dim, world, "Distance", load, None, None, dim.vec(0, 0), (2, 5), motor=Motor(-1, 500)
    )
    play(world, 1)
    assert load.velocity.y == approx(1, rel=1e-3)
    play(world, 3)
    assert winch.distance == approx(2, abs=0.005)


def atwood(dim, world, ratio=1):
    a, b = dim.add(world, None, -1, -10, mass=3), dim.add(world, None, 1, -10, mass=2)
    return a, b, join(dim, world, "Pulley", a, b, None, None, dim.vec(-1, 0), dim.vec(1, 0), ratio)


@pytest.mark.parametrize("ratio", [1, 2])
def test_two_weights_over_a_pulley(dim, pace, ratio):
    world = dim.world(**pace)
    a, b, pulley = atwood(dim, world, ratio)
    play(world, 1)
    fall = G * (3 - 2 / ratio) / (3 + 2 / ratio**2)
    assert (a.velocity.y, b.velocity.y) == approx((-fall, fall / ratio), rel=0.01)
    assert pulley.reaction_force.y == approx(3 * (G - fall), rel=0.01)


def test_a_new_ratio_never_leaves_a_pulley_a_negative_length(dim):
    _, b, pulley = atwood(dim, dim.world())
    b.position += dim.vec(0, -1000)
    pulley.ratio = 0.01
    assert pulley.length == 0


def test_a_pulleys_rope_goes_slack(dim):
    world = dim.world(0)
    a, b, _ = atwood(dim, world)
    a.velocity = dim.vec(0, 2)
    play(world, 1)
    assert (a.position.y, b.position.y) == approx((-8, -10), abs=1e-4)


@pytest.mark.parametrize("ratio", [3, -0.5])
def test_a_gear_keeps_its_ratio_and_shares_the_torque(dim, pace, ratio):
    world = dim.world(0, **pace)
    first = join(dim, world, "Hinge", wheel(dim, world), motor=Motor(1e3, 6))
    second = join(dim, world, "Hinge", wheel(dim, world, 1, inertia=2))
    gear = join(dim, world, "Gear", first, second, ratio)
    play(world, 3)
    spin_up = 6 / (1 + 2 / ratio**2)
    assert (first.speed, second.speed) == approx((3 * spin_up, -3 * spin_up / ratio), rel=0.01)
    assert first.angle + ratio * second.angle == approx(0, abs=1)
    assert dim.z_of(gear.reaction_torque) == approx(spin_up - 6, rel=0.01)


@pytest.mark.parametrize("is_kinematic", [False, True])
def test_a_gear_on_a_moving_carrier(dim, is_kinematic):
    world = dim.world(0)
    carrier = wheel(dim, world, inertia=5, spin=1, mass=5, is_kinematic=is_kinematic)
    wheels = wheel(dim, world, -1, spin=9), wheel(dim, world, 1)
    first, second = (join(dim, world, "Hinge", x, carrier) for x in wheels)
    join(dim, world, "Gear", first, second, 2)
    assert abs(play(world, 3, lambda: first.angle + 2 * second.angle)).max() < 0.5
    assert first.speed == approx(-2 * second.speed, rel=1e-3) and first.speed > 3
    if not is_kinematic:
        bodies = world.rigidbodies
        orbit = sum(x.position.x * x.momentum.y - x.position.y * x.momentum.x for x in bodies)
        assert orbit + sum(dim.z_of(x.angular_momentum) for x in bodies) == approx(14, rel=0.01)


def test_a_gear_train_takes_a_new_ratio_without_a_jump(dim):
    world = dim.world(0)
    hinges = [join(dim, world, "Hinge", wheel(dim, world, x)) for x in range(3)]
    hinges[0].motor = Motor(12)
    first = join(dim, world, "Gear", hinges[0], hinges[1], 2)
    join(dim, world, "Gear", hinges[1], hinges[2], 3)
    play(world, 2)
    assert [hinge.speed for hinge in hinges] == approx([12, -6, 2], rel=0.01)
    first.ratio = 4
    assert abs(np.diff(play(world, 1, lambda: hinges[1].angle))).max() < 6
    assert [hinge.speed for hinge in hinges] == approx([12, -3, 1], rel=0.01)


def test_a_hinge_counts_several_turns_in_one_step(dim):
    world = dim.world(0, fixed_delta_time=0.1, substeps=16)
    hinge = join(dim, world, "Hinge", wheel(dim, world, spin=80))
    play(world, 1)
    assert hinge.angle == approx(math.degrees(80), rel=0.01)


def test_a_blow_on_a_light_link_opens_no_joint_and_keeps_momentum(dim):
    world = dim.world(gravity=0)
    links = [dim.add(world, dim.ball(0.1), i / 3, mass=8 if i % 2 else 1) for i in range(7)]
    joints = [
        join(dim, world, "Hinge", a, b, (a.position + b.position) / 2)
        for a, b in itertools.pairwise(links)
    ]
    links[2].velocity, gap = dim.vec(20, 0), gap_meter(joints)
    assert play(world, 1, gap).max() < 0.01
    assert sum(link.mass * link.position.x for link in links) == approx(28 + 20 * 1, rel=1e-4)


def test_a_light_chain_swings_a_heavy_load(dim):
    world, above, joints = dim.world(), None, []
    for i in range(21):
        link = dim.add(world, dim.ball(0.1), 0.5 * i + 0.25, mass=100 if i == 20 else 1)
        joints.append(join(dim, world, "Hinge", link, above, dim.vec(0.5 * i, 0)))
        above = link
    meters = [gap_meter([joint]) for joint in joints]
    assert play(world, 4, lambda: sum(gap() for gap in meters)).max() < 0.1 * 10
