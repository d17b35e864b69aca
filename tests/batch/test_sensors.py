"""A batch's force sensors, inertial measurement units and cameras, and copies of a batch."""

import copy
import math
import pickle

import numpy as np
import pytest
from arms import LENGTH, MASS, planar_arm
from dimensions import DT, G

import tumble
from tumble import Drive, Quaternion


def stepped(world, steps, count=2):
    batch = tumble.WorldBatch(world, count)
    for _ in range(steps):
        batch.step()
    return batch


def test_a_joint_reports_the_weight_that_it_holds(dim):
    world = dim.world()
    arm = planar_arm(dim, world, limits=(0, 0))
    joints = stepped(world, 5).joints(arm.joints)
    assert joints.reaction_forces[1, :, 1] == pytest.approx([2 * MASS * G, MASS * G], rel=1e-4)
    torques = [dim.z_of(torque) for torque in joints.reaction_torques[1]]
    assert torques == pytest.approx(MASS * G * LENGTH * np.array([2, 0.5]), rel=1e-4)


def test_an_imu_reads_up_at_rest_even_asleep_and_nothing_in_free_fall(dim):
    world = dim.world()
    dim.floor(world)
    crate = dim.add(world, dim.cube(), 0, 0.5, rotation=dim.rotation(90))
    stone = dim.add(world, dim.ball(0.1), 5, 100)
    for steps in (10, 90):
        batch = stepped(world, steps)
        assert batch.imu(crate).acceleration[1, :2] == pytest.approx((G, 0), abs=0.01)
        assert batch.imu(stone).acceleration[1, :2] == pytest.approx((0, 0), abs=1e-3)
    upright = batch.imu(crate, rotation=dim.rotation(-90))
    assert upright.acceleration[0, :2] == pytest.approx((0, G), abs=0.01)


def test_an_imu_on_a_turning_body_feels_its_place(dim):
    world = dim.world(gravity=0)
    wheel = dim.add(world, dim.ball(1), angular_velocity=dim.about_z(3))
    batch = stepped(world, 7)
    batch.group(wheel).add_torques(dim.about_z(5), tumble.ForceMode.ACCELERATION)
    batch.step()
    imu, rate = batch.imu(wheel, dim.vec(2, 0)), 3 + 5 * DT
    assert imu.acceleration[0, :2] == pytest.approx((-2 * rate**2, 2 * 5), rel=1e-4)
    assert dim.z_of(imu.angular_velocity[0]) == pytest.approx(rate)


def test_posing_is_no_acceleration(dim):
    world = dim.world(gravity=0)
    arm = planar_arm(dim, world)
    batch = stepped(world, 1)
    batch.articulation(arm).joint_velocities = 5
    assert abs(batch.imu(arm.links[1]).acceleration).max() < 1e-3


def test_a_camera_gives_depths_colours_and_ids_upright():
    scene = tumble.Scene()
    wall = scene.create("Wall", position=(0, 0, -5.5), color="#ff0000")
    wall.add_collider(tumble.Box((100, 100, 1)))
    box = scene.create("Box", position=(1, 1, -2.5), color="#0000ff")
    box.add_collider(tumble.Box((2, 2, 1)))
    drone = scene.world.add_rigidbody(tumble.Sphere(0.1))
    batch = tumble.WorldBatch(scene.world, 2)
    batch.group(drone).where(1).rotations = Quaternion.euler(0, 180, 0)
    images = batch.images((6, 4), relative_to=drone, field_of_view=90, max_distance=20)
    is_box = np.zeros((4, 6), bool)
    is_box[:2, 3:5] = True  # The upper right quarter, as far as 45° to the right.
    assert images.depth[0] == pytest.approx(np.where(is_box, 2, 5))
    assert np.array_equal(images.collider_id[0] == box.colliders[0].id, is_box)
    assert np.array_equal(images.color[0].argmax(axis=-1), 2 * is_box)
    assert np.isinf(images.depth[1]).all() and (images.collider_id[1] == -1).all()
    assert len(np.unique(images.color[1].reshape(-1, 3), axis=0)) == 1
    near = batch.images((6, 4), (0, 0, 1), field_of_view=90, max_distance=5.9, ignore=[drone])
    assert set(near.depth.flat) == {3, math.inf}


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ({"size": 64}, "width, height"),
        ({"size": (4096, 4096)}, "pixels"),
        ({"field_of_view": 180}, "180"),
    ],
)
def test_a_bad_camera_is_refused(arguments, words):
    with pytest.raises(ValueError, match=words):
        tumble.WorldBatch(tumble.World(), 4).images(**{"size": (8, 8)} | arguments)


@pytest.mark.parametrize("duplicate", [copy.deepcopy, lambda x: pickle.loads(pickle.dumps(x))])
def test_a_copy_of_a_batch_goes_on_alike_with_its_views_and_its_overrides(dim, duplicate):
    world = dim.world()
    floor, crate = dim.floor(world), dim.add(world, dim.cube(), 5, 0.5, 3)
    arm = planar_arm(dim, world, drive=Drive(0, 30, 2))
    batch = tumble.WorldBatch(world, 3, threads=1)
    views = batch.group(crate), batch.colliders(floor), batch.articulation(arm).where([2, 0])
    views[0].where(1).masses, views[1].where(2).friction = 7, 0.125
    views[2].joint_targets = [(0.5, 0), (0, 0.5)]
    views[0].where(0).add_forces(dim.vec(1e20, 0))
    with pytest.warns(tumble.PhysicsWarning):
        batch.step()
    twin, (crates, floors, arms), twin_crate = duplicate((batch, views, crate))
    for _ in range(20):
        batch.step()
        twin.step()
    for k in range(3):
        assert twin.world(k).state_hash() == batch.world(k).state_hash()
    assert twin.has_runaway.tolist() == [True, False, False] and twin.threads == 1
    assert np.array_equal(arms.joint_positions, views[2].joint_positions)
    twin.reset()
    assert twin.group(twin_crate).masses[:, 0].tolist() == [1, 7, 1]
    assert floors.friction[2, 0] == 0.125 and crates.positions[1, 0, 0] == 5
    assert batch.times.min() > 0


def test_sensors_ride_on_an_object_that_is_fixed_to_a_body():
    scene = tumble.Scene()
    scene.world.add_collider(tumble.Plane())
    mast = scene.create(position=(0, 1, 0))
    mast.add_collider(tumble.Box((0.5, 2, 0.5)))
    mast.add_rigidbody()
    head = scene.create(parent=mast)
    head.transform.position, head.transform.rotation = (1, 3, 0), Quaternion.euler(-90, 0, 0)
    batch = stepped(scene.world, 100)
    assert batch.imu(head).acceleration[1] == pytest.approx((0, 0, G), abs=0.01)
    depth = batch.images((1, 1), (0, 0, -0.5), relative_to=head).depth
    assert depth[1, 0, 0] == pytest.approx(2.5, abs=2e-3)
