"""The formulas against hand-worked cases, and against integration."""

import itertools
import math
import subprocess
import sys

import numpy as np
import pytest
from pytest import approx

import tumble
from tumble import Vector2, Vector3
from tumble import kinematics as kin

NAMES = ("displacement", "initial_velocity", "final_velocity", "acceleration", "time")


def test_kinematics_loads_on_first_use():
    script = (
        "import sys, tumble; assert 'tumble.kinematics' not in sys.modules;"
        "tumble.kinematics.aim; assert 'matplotlib' not in sys.modules"
    )
    subprocess.run([sys.executable, "-c", script], check=True)


@pytest.mark.parametrize("known", list(itertools.combinations(range(5), 3)))
@pytest.mark.parametrize(
    "motion",
    [
        (21, 4, 10, 2, 3),
        (-15, 10, -20, -10, 3),
        ((6, -15), (2, 10), (2, -20), (0, -10), 3),
        ((4, 2, 0), (1, 2, 0), (3, 0, 0), (1, -1, 0), 2),
        ([21, 15], [4, 20], [10, 10], [2, -10], [3, 1]),
    ],
)
def test_any_three_give_the_rest(known, motion):
    found = kin.constant_acceleration(**{NAMES[i]: motion[i] for i in known})
    assert any(all(np.allclose(a, b) for a, b in zip(m, motion, strict=True)) for m in found)


def test_a_thrown_ball_passes_a_height_twice_its_apex_once_and_above_it_never():
    throw = {"initial_velocity": 20, "acceleration": -10}
    up, down = kin.constant_acceleration(displacement=15, **throw)
    assert (up.time, up.final_velocity, down.time, down.final_velocity) == approx((1, 10, 3, -10))
    assert [m.time for m in kin.constant_acceleration(displacement=20, **throw)] == [2]
    with pytest.raises(kin.UnreachableError, match="displacement=25"):
        kin.constant_acceleration(displacement=25, **throw)
    first, second = kin.constant_acceleration(displacement=[15, 25, -25], **throw)
    assert first.time == approx([1, math.nan, 5], nan_ok=True)
    assert second.time == approx([3, math.nan, math.nan], nan_ok=True)


def test_vectors_share_one_time():
    (m,) = kin.constant_acceleration(initial_velocity=0, acceleration=(0, -10), time=[1, 2, 3])
    assert m.displacement.tolist() == [[0, -5], [0, -20], [0, -45]]
    with pytest.raises(kin.UnreachableError):
        kin.constant_acceleration(displacement=(1, 2), initial_velocity=(1, 1), acceleration=0)


def test_a_tiny_acceleration_does_not_cancel():
    (m,) = kin.constant_acceleration(displacement=1, initial_velocity=1000, acceleration=1e-12)
    assert m.time == approx(1e-3, rel=1e-12)


def test_angles_are_degrees_and_rates_radians_as_in_the_engine():
    (m,) = kin.constant_angular_acceleration(angle=90, initial_velocity=0, acceleration=math.pi)
    assert (m.time, m.final_velocity) == approx((1, math.pi))
    world = tumble.World.textbook()
    wheel = world.add_rigidbody(tumble.Sphere(1))
    for _ in range(50):
        wheel.add_torque((0, 0, math.pi), tumble.ForceMode.ACCELERATION)
        world.step()
    assert wheel.rotation.euler_angles.z == approx(m.angle, abs=0.01)


@pytest.mark.parametrize("k", [0, 1e-9, 2e-4, 0.3, 4])
@pytest.mark.parametrize("u, a", [(30, -9.81), (-1, -9.81), (-60, -9.81), (-5, 0), (0, 2), (0, 0)])
def test_drag_agrees_with_integration(k, u, a):
    times = [0, 0.05, 0.5, 4]
    for formula, law in (
        (kin.linear_drag, lambda t, x, v: a - k * v),
        (kin.quadratic_drag, lambda t, x, v: a - k * v * abs(v)),
    ):
        exact = formula(k, times, velocity=u, acceleration=a, position=2)
        stepped = kin.integrate(law, times, velocity=u, position=2)
        assert exact.position == approx(stepped.position, rel=1e-7, abs=1e-7)
        assert exact.velocity == approx(stepped.velocity, rel=1e-7, abs=1e-7)


def test_drag_on_vectors():
    state = kin.quadratic_drag(0.1, 2, velocity=(3, 4))
    assert isinstance(state.velocity, Vector2)
    assert tuple(state.velocity) == approx((1.5, 2))
    assert state.position.magnitude == approx(10 * math.log(2))
    state = kin.linear_drag(0.5, 200, velocity=(3, 0, 0), acceleration=(0, -10, 0))
    assert (state.position.x, *state.velocity) == approx((6, 0, -20, 0))


def test_terminal_velocity_is_where_a_body_settles():
    assert kin.terminal_velocity(drag=[0.5, 2]) == approx([19.62, 4.905])
    assert kin.terminal_velocity(drag=1, quadratic_drag=1, gravity=(0, -6)) == Vector2(0, -2)
    assert kin.quadratic_drag(0.1, 1e6, acceleration=10).velocity == approx(10)
    world = tumble.World()
    diver = world.add_rigidbody(mass=2, drag_coefficient=1, drag_area=0.5)
    world.advance(10)
    assert -diver.velocity.y == approx(kin.terminal_velocity(quadratic_drag=1.225 / 8), rel=1e-4)


def test_integration_of_a_spring_an_orbit_and_a_switch():
    times = np.array([7, 0, 2.5])
    assert kin.integrate(lambda t, x, v: -4 * x, times, position=1).position == approx(
        np.cos(2 * times), abs=1e-8
    )
    orbit = kin.integrate(
        lambda t, x, v: -x / x.magnitude**3, math.pi, position=(1, 0, 0), velocity=(0, 0, 1)
    )
    assert orbit.position.distance(Vector3.left) < 1e-8
    rocket = kin.integrate(lambda t, x, v: 2 if t < 1 else 0, 3)
    assert (rocket.position, rocket.velocity) == approx((5, 2))


@pytest.mark.parametrize("law", [lambda t, x, v: v * v, lambda t, x, v: math.nan])
def test_integration_says_where_it_blew_up(law):
    with pytest.raises(tumble.TumbleError, match="cannot integrate past"):
        kin.integrate(law, 2, velocity=1, tolerance=1e-6)


def test_slopes():
    result = kin.slope([0, 45, 60, 90], 1, 0.5, gravity=10, mass=2)
    assert result.holds.tolist() == [True, True, False, False]
    assert result.acceleration == approx([0, 0, 5 * math.sqrt(3) - 2.5, 10])
    assert result.friction_force == approx([0, 10 * math.sqrt(2), 5, 0])
    assert result.critical_angle == approx(45)
    assert kin.slope(0, 0.5, velocity=[1, -1], gravity=10).acceleration == approx([-5, 5])


@pytest.mark.parametrize(
    "call, error, words",
    [
        (lambda: kin.constant_acceleration(time=1), TypeError, "exactly three"),
        (
            lambda: kin.constant_acceleration(initial_velocity=1, final_velocity=1, acceleration=0),
            ValueError,
            "every time fits",
        ),
        (
            lambda: kin.constant_acceleration(displacement=1, acceleration=1, time=0),
            ValueError,
            "time must be more than zero",
        ),
        (lambda: kin.linear_drag(-1, 1), ValueError, "k must"),
        (lambda: kin.linear_drag(1, math.nan), ValueError, "time must"),
        (lambda: kin.linear_drag(1, "soon"), TypeError, "time must"),
        (lambda: kin.linear_drag([1, 2], [1, 2, 3]), ValueError, "shapes"),
        (
            lambda: kin.linear_drag(1, 1, velocity=(1, 0), acceleration=9),
            ValueError,
            "acceleration",
        ),
        (
            lambda: kin.quadratic_drag(1, 1, velocity=(1, 0), acceleration=(0, 1)),
            ValueError,
            "Projectile",
        ),
        (lambda: kin.terminal_velocity(), ValueError, "never settles"),
        (lambda: kin.integrate(lambda t, x, v: 1, 1, position=(0, 0)), ValueError, "shape"),
        (lambda: kin.slope(100, 1), ValueError, "angle"),
    ],
)
def test_bad_input_names_its_cause(call, error, words):
    with pytest.raises(error, match=words):
        call()
