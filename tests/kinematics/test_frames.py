import numpy as np
import pytest
from pytest import approx

import tumble
from tumble import Quaternion, Vector2, Vector3
from tumble.kinematics import Frame, closest_approach


def test_a_point_on_a_wheel_in_2d():
    wheel = Frame((1, 1), 90, velocity=(5, 0), angular_velocity=3, angular_acceleration=4)
    rim = wheel.to_world((2, 0))
    assert isinstance(rim.position, Vector2)
    assert np.array(rim) == approx(
        np.array([(1, 3), (-1, 0), (-8, -18), (-8, 0), (0, -18), (0, 0)])
    )
    assert tuple(wheel.direction_to_world((1, 0))) == approx((0, 1))
    assert tuple(wheel.direction_to_local((1, 0))) == approx((0, -1))


def test_a_walker_in_a_turning_frame_matches_differentiation():
    axis, tilt = Vector3(1, 2, 2) / 3, Quaternion.euler(10, 20, 30)
    x, v, a = Vector3(1, 0, 2), Vector3(0, 1, 1), Vector3(3, 0, -1)

    def place(t):
        turn = Quaternion.angle_axis(np.degrees(2 * t + 1.5 * t * t), axis) * tilt
        return np.array(Vector3(t, t * t, 4) + turn * (x + v * t + a * t * t / 2))

    rates = {"angular_velocity": axis * 2, "angular_acceleration": axis * 3}
    frame = Frame((0, 0, 4), tilt, velocity=(1, 0, 0), acceleration=(0, 2, 0), **rates)
    seen, h = frame.to_world(x, v, a), 1e-4
    assert tuple(seen.velocity) == approx((place(h) - place(-h)) / (2 * h), abs=1e-5)
    assert tuple(seen.acceleration) == approx(
        (place(h) - 2 * place(0) + place(-h)) / h**2, abs=1e-4
    )
    assert np.array(frame.to_local(*seen[:3])[:3]) == approx(np.array([x, v, a]))


def test_points_of_a_body_move_as_in_the_engine():
    world = tumble.World.textbook(fixed_delta_time=0.001)
    body = world.add_rigidbody(tumble.Sphere(1), velocity=(1, 2, 3), angular_velocity=(0, 2, 1))
    body.center_of_mass = (0.5, 0, 0)
    points = np.array([(0, 0, 0), (1, 2, 0)])
    velocities = []
    for _ in range(2):
        world.step()
        velocities.append(
            [body.get_point_velocity(body.position + body.rotation * p) for p in points]
        )
    motion = Frame.of(body).to_world(points)
    assert motion.velocity == approx(np.array(velocities[1]), abs=1e-5)
    assert motion.acceleration == approx(np.diff(velocities, axis=0)[0] / 0.001, abs=0.03)


def test_closest_approach():
    time, offset, velocity = closest_approach((0, 0), (1, 0), (10, 3), (-1, 0))
    assert (time, *offset, *velocity) == (5, 0, 3, -2, 0)
    parting_and_abreast = closest_approach((0, 0), (1, 0), (10, 3), [(2, 0), (1, 0)])
    assert parting_and_abreast.time.tolist() == [0, 0]


def test_bad_input():
    with pytest.raises(ValueError, match="rotation"):
        Frame(rotation=(0, 90, 0))
    with pytest.raises(ValueError, match="velocity must have 3"):
        Frame().to_world((0, 0, 0), (1, 0))
