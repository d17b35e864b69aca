"""Vectors and quaternions."""

import math
import pickle

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pytest import approx

from tumble import Quaternion, Vector2, Vector3

ANGLES = st.floats(-360, 360) | st.sampled_from([0, 90, -90, 180])
ROTATIONS = st.builds(Quaternion.euler, ANGLES, ANGLES, ANGLES)
VECTORS = st.builds(Vector3, *[st.integers(-9, 9)] * 3).filter(lambda v: v.magnitude > 0)


@pytest.mark.parametrize("value", [Vector2(1, 2), Vector3(1, 2, 3), Quaternion(1, 2, 3, 4)])
def test_they_are_immutable_sequences(value):
    numbers = (1, 2, 3, 4)[: len(value)]
    assert tuple(value) == numbers == value[:] and value[-1] == len(value)
    assert np.array(value).tolist() == list(numbers)
    assert pickle.loads(pickle.dumps(value)) == value == numbers
    assert hash(value) == hash(numbers)
    with pytest.raises(AttributeError):
        value.x = 0
    with pytest.raises(IndexError):
        value[4]


def test_arithmetic():
    v = Vector3(3, 0, 4)
    assert ((v + (1, 1, 1)) * 2, (1, 1, 1) - v, -v / 2) == ((8, 2, 10), (-2, 1, -3), (-1.5, 0, -2))  # noqa: RUF005
    assert (v.magnitude, v.dot((1, 2, 3))) == (5, 15)
    assert v.normalized == approx((0.6, 0, 0.8))
    assert Vector3.zero.normalized == (0, 0, 0)
    assert Vector3.right.cross(Vector3.up) == -Vector3.forward == (0, 0, 1)
    assert v.reflect((1, 0, 0)) == (-3, 0, 4)
    assert v.project_on_plane((2, 0, 0)) == (0, 0, 4)
    assert v.move_towards((3, 10, 4), 2) == approx((3, 2, 4))
    assert v.clamp_magnitude(2.5) == approx((1.5, 0, 2))
    assert Vector2(1, 0).angle((1, 1)) == approx(45)


def turn_about(axis, degrees):
    i, j = (axis + 1) % 3, (axis + 2) % 3
    matrix, angle = np.eye(3), math.radians(degrees)
    matrix[i, i] = matrix[j, j] = math.cos(angle)
    matrix[j, i], matrix[i, j] = math.sin(angle), -math.sin(angle)
    return matrix


@given(ANGLES, ANGLES, ANGLES, VECTORS)
def test_euler_angles_turn_about_z_then_x_then_y(x, y, z, v):
    expected = turn_about(1, y) @ turn_about(0, x) @ turn_about(2, z) @ v
    assert Quaternion.euler(x, y, z) * v == approx(expected, abs=1e-9)


@given(ROTATIONS)
def test_a_rotation_survives_its_other_forms(q):
    assert Quaternion.euler(*q.euler_angles).angle(q) < 1e-3
    assert Quaternion.angle_axis(*q.to_angle_axis()).angle(q) < 1e-3
    assert Quaternion.look_rotation(q * Vector3.forward, q * Vector3.up).angle(q) < 1e-3


@given(ROTATIONS, ROTATIONS, VECTORS)
def test_products_inverses_and_slerp(a, b, v):
    assert (a * b) * v == approx(a * (b * v), abs=1e-9)
    assert a.inverse * (a * v) == approx(v, abs=1e-9)
    assert a.angle(a.slerp(b, 0.25)) == approx(a.angle(b) / 4, abs=1e-3)


@given(VECTORS, VECTORS)
def test_from_to_rotation(a, b):
    for target in (b, a, -a):
        turned = Quaternion.from_to_rotation(a, target) * a.normalized
        assert turned == approx(target.normalized, abs=1e-7)
