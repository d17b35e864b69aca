"""Mass, centre of mass and inertia, and how a free body spins."""

import math

import numpy as np
import pytest
from dimensions import DIMENSIONS, run
from pytest import approx

import tumble
from tumble import Constraints, ForceMode, Quaternion

THREE = DIMENSIONS["3D"]


def matrix(rotation):
    return np.array([rotation * tumble.Vector3(*axis) for axis in np.eye(3)]).T


def tensor(body):
    axes = matrix(body.inertia_tensor_rotation)
    return axes @ np.diag(body.inertia_tensor) @ axes.T


def capsule_moments(r, length):
    rod, ends = math.pi * r**2 * length, 4 / 3 * math.pi * r**3
    across = rod * (r**2 / 4 + length**2 / 12)
    across += ends * (0.4 * r**2 + length**2 / 4 + 3 * length * r / 8)
    return rod + ends, np.array([across, rod * r**2 / 2 + ends * 0.4 * r**2, across]) / (rod + ends)


@pytest.mark.parametrize(
    ("shape", "volume", "moments_per_kg"),
    [
        (tumble.Sphere(2), 32 / 3 * math.pi, [1.6] * 3),
        (tumble.Box((1, 2, 3)), 6, [13 / 12, 10 / 12, 5 / 12]),
        (tumble.Cylinder(1, 4), 4 * math.pi, [19 / 12, 1 / 2, 19 / 12]),
        (tumble.Capsule(0.5, 3), *capsule_moments(0.5, 2)),
        (tumble.ConvexHull(THREE.corners() * (1, 2, 3) + 50), 6, [13 / 12, 10 / 12, 5 / 12]),
        (tumble.ConvexHull(np.vstack([np.eye(3), -np.eye(3)])), 4 / 3, [0.2] * 3),
    ],
    ids=["sphere", "box", "cylinder", "capsule", "hull far from its origin", "octahedron"],
)
def test_solids(shape, volume, moments_per_kg):
    body = tumble.World().add_rigidbody(shape, density=500)
    assert shape.volume == approx(volume)
    assert body.mass == approx(500 * volume)
    assert tensor(body) / body.mass == approx(np.diag(moments_per_kg), abs=1e-6)


def test_a_tetrahedron_has_products_of_inertia():
    body = tumble.World().add_rigidbody(tumble.ConvexHull([(0, 0, 0), *np.eye(3)]), density=6)
    assert body.mass == approx(1)
    assert body.center_of_mass == approx((0.25, 0.25, 0.25))
    assert tensor(body) == approx((np.ones((3, 3)) + 5 * np.eye(3)) / 80, abs=1e-7)


def test_a_turned_part_turns_its_inertia():
    body, turn = tumble.World().add_rigidbody(mass=12), Quaternion.euler(20, 30, 40)
    body.add_collider(tumble.Box((1, 2, 3)), rotation=turn)
    assert tensor(body) == approx(matrix(turn) @ np.diag([13, 10, 5]) @ matrix(turn).T, abs=1e-5)


def test_a_compound_obeys_the_parallel_axis_theorem(dim):
    body = dim.add(dim.world(), dim.cube(), density=3)
    part = body.add_collider(dim.box(2, 1, 1), position=dim.vec(3, 0))
    assert body.mass == approx(9)
    assert body.center_of_mass == approx(dim.vec(2, 0))
    assert dim.inertia(body) == approx(3 / 6 + 3 * 2**2 + 6 * 5 / 12 + 6 * 1**2)
    part.enabled = False
    assert (body.mass, dim.inertia(body)) == approx((3, 0.5))


def test_a_new_part_keeps_a_mass_and_a_trigger_weighs_nothing(dim):
    body = dim.add(dim.world(), dim.cube(), mass=5)
    body.add_collider(dim.cube(), position=dim.vec(2, 0))
    body.add_collider(dim.cube(9), position=dim.vec(0, 9), is_trigger=True)
    assert body.mass == 5
    assert body.center_of_mass == approx(dim.vec(1, 0))


def test_mass_scales_inertia(dim):
    body = dim.add(dim.world(), dim.ball(2))
    assert body.mass == 1
    body.mass = 10
    assert dim.inertia(body) == approx(dim.ball_inertia * 40)


def test_a_body_turns_about_a_centre_set_by_hand(dim):
    world = dim.world(0)
    body = dim.add(world, dim.cube())
    body.center_of_mass = dim.vec(1, 0)
    body.angular_velocity = dim.about_z(math.pi)
    run(world, 60)
    assert body.position == approx(dim.vec(2, 0), abs=1e-4)
    body.reset_center_of_mass()
    assert body.center_of_mass == approx(dim.vec(0, 0))


def test_inertia_set_by_hand_outlasts_other_changes():
    body = tumble.World().add_rigidbody(tumble.Sphere(1))
    body.inertia_tensor = (2, 4, math.inf)
    body.mass = 7
    body.add_torque((4, 4, 4), ForceMode.IMPULSE)
    assert body.angular_velocity == approx((2, 1, 0))
    body.reset_inertia_tensor()
    assert body.inertia_tensor == approx((2.8, 2.8, 2.8))


def test_a_relative_torque_follows_the_body():
    body = tumble.World().add_rigidbody(tumble.Sphere(1), rotation=THREE.rotation(90))
    body.add_relative_torque((2, 0, 0), ForceMode.VELOCITY_CHANGE)
    assert body.angular_velocity == approx((0, 2, 0), abs=1e-9)


def test_a_symmetric_top_precesses_at_l_over_i():
    world = THREE.world(0)
    top = world.add_rigidbody(tumble.Cylinder(1, 0.2), angular_velocity=(2, 6, 0))
    momentum, across = top.angular_momentum, (3 + 0.2**2) / 12
    run(world, 120)
    swept = Quaternion.angle_axis(math.degrees(2 * momentum.magnitude / across), momentum)
    assert top.rotation * tumble.Vector3.up == approx(swept * tumble.Vector3.up, abs=0.01)


@pytest.mark.parametrize(("axis", "flips"), [(0, False), (1, True), (2, False)])
def test_only_spin_about_the_middle_axis_flips(axis, flips):
    world = THREE.world(0)
    spin = np.eye(3)[axis] * 10 + 0.05
    book = world.add_rigidbody(tumble.Box((0.2, 1, 2)), angular_velocity=spin)
    momentum, energy, least = book.angular_momentum, book.kinetic_energy, 1
    for _ in range(600):
        world.step()
        least = min(least, matrix(book.rotation)[axis, axis])
    assert least < -0.95 if flips else least > 0.95
    assert (book.angular_momentum - momentum).magnitude < 0.01 * momentum.magnitude
    assert book.kinetic_energy == approx(energy, rel=1e-3)


def test_a_fast_thin_rod_gains_no_energy():
    world = THREE.world(0)
    rod = world.add_rigidbody(tumble.Box((0.02, 2, 0.03)), angular_velocity=(30, 200, 10))
    energy = rod.kinetic_energy
    run(world, 600)
    assert rod.kinetic_energy == approx(energy, rel=0.01)


def test_frozen_rotation_is_about_the_bodys_own_axes():
    world = THREE.world(0)
    frozen = Constraints.FREEZE_ROTATION_X | Constraints.FREEZE_ROTATION_Z
    body = world.add_rigidbody(tumble.Box((1, 2, 3)), rotation=THREE.rotation(90))
    body.constraints = frozen
    for _ in range(60):
        body.add_torque((1, 1, 1))
        world.step()
    assert body.angular_velocity == approx((12 / 10, 0, 0), abs=1e-4)
