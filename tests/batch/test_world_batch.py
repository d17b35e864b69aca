"""What a batch offers, against mechanics; and what it refuses."""

import math
import threading

import numpy as np
import pytest
from dimensions import DT, G, material, run
from joint_maker import join

import tumble
from tumble import ForceMode, PhysicsWarning, WorldBatch

approx = pytest.approx


def crate(dim, count=4):
    world = dim.world()
    floor, body = dim.floor(world), dim.add(world, dim.cube(), 0, 0.5, name="Crate")
    return WorldBatch(world, count), floor, body


def test_each_world_slides_as_far_as_its_own_friction_allows(dim):
    batch, floor, body = crate(dim)
    friction = np.array([0.2, 0.3, 0.4, 0.5])
    batch.colliders([floor, body.colliders[0]]).friction = friction[:, None]
    batch.group(body).velocities = dim.vec(3, 0)
    run(batch, 120)
    assert batch.group(body).positions[:, 0, 0] == approx(3**2 / (2 * friction * G), rel=0.02)
    assert body.position.x == 0 and body._world.time == 0


def test_the_floor_carries_each_worlds_own_weight(dim):
    batch, floor, body = crate(dim)
    batch.group(body).masses = masses = np.array([1.0, 2, 5, 10])
    batch.group(body).where(3).positions = dim.vec(0, 50)
    run(batch, 20)
    contacts = batch.contacts([body, floor])
    assert contacts.touching.tolist() == [[True, True]] * 3 + [[False, False]]
    weights = np.outer(masses * (1, 1, 1, 0), (1, -1)) * G
    assert contacts.impulse[..., 1] / DT == approx(weights, rel=1e-3)
    assert contacts.normal[0] == approx(np.array([dim.vec(0, 1), dim.vec(0, -1)]), abs=1e-5)
    assert contacts.point[:3] == approx(0, abs=0.01) and not contacts.normal[3].any()
    assert not batch.contacts(body, against=[]).touching.any()
    assert batch.contacts(floor, against=body).touching[:, 0].tolist() == [1, 1, 1, 0]


def test_a_trigger_counts_only_where_it_is_named(dim):
    world = dim.world(gravity=0)
    zone, body = dim.fix(world, dim.cube(2), is_trigger=True), dim.add(world, dim.ball(0.5))
    batch = WorldBatch(world, 2)
    batch.group(body).positions = [dim.vec(0, 0), dim.vec(9, 0)]
    batch.step()
    assert batch.contacts([zone, body]).touching.tolist() == [[True, False], [False, False]]
    assert batch.contacts(body, against=zone).touching.tolist() == [[True], [False]]


def test_a_joints_torque_turns_its_bodies_opposite_ways(dim):
    world = dim.world(gravity=0)
    a, b = dim.add(world, dim.ball(1), mass=1), dim.add(world, dim.ball(1), mass=3)
    joint = join(dim, world, "Hinge", a, b, dim.vec(0, 0))
    batch, torques = WorldBatch(world, 3), np.array([-2.0, 0, 5])
    batch.joints(joint).add_torques(torques)
    run(batch, 2)  # It lasts for one step.
    spins = batch.group([a, b]).angular_velocities.reshape(3, 2, -1)[..., -1]
    assert spins == approx(np.outer(torques, (1, -1 / 3)) * DT / dim.ball_inertia, rel=1e-5)
    assert batch.joints(joint).speeds[:, 0] == approx(spins[:, 0] - spins[:, 1], rel=1e-5)


def test_a_ball_joint_takes_a_torque_and_a_target_for_each_freedom():
    world = tumble.World.textbook(gravity=(0, 0, 0))
    ball = world.add_rigidbody(tumble.Sphere(1))
    joint = world.add_joint(tumble.BallJoint(ball, axis=(1, 0, 0), drive=tumble.Drive(0, 40, 8)))
    batch = WorldBatch(world, 3)
    joints = batch.joints(joint)
    joints.targets = 20 * np.eye(3)
    for _ in range(100):
        joints.add_torques(10 * np.eye(3))
        batch.step()
    assert joints.angles == approx((20 + math.degrees(10 / 40)) * np.eye(3), abs=0.1)


def test_rays_are_shared_or_each_worlds_own(dim):
    batch, floor, body = crate(dim)
    heights = np.array([1.0, 2, 3, 4])
    batch.group(body).positions = np.outer(heights, dim.vec(0, 1))
    down = dim.vec(0, -3)
    hits = batch.raycast([dim.vec(0, 10), dim.vec(5, 10)], down, max_distance=[7, 20])
    assert hits.distance == approx(np.transpose([[math.inf, math.inf, 6.5, 5.5], [10] * 4]))
    assert hits.collider_id[[0, 3]].tolist() == [[-1, floor.id], [body.colliders[0].id, floor.id]]
    assert hits.hit.sum() == 6 and hits.normal[3] == approx(np.array([dim.vec(0, 1)] * 2))
    own = batch.raycast(np.outer(heights + 5, dim.vec(0, 1))[:, None], down, ignore=body)
    assert own.distance[:, 0] == approx(heights + 5)

    batch.group(body).rotations = [dim.rotation(angle) for angle in (0, 60, -60, 180)]
    sensed = batch.raycast(dim.vec(0, 0), down, relative_to=body)
    assert sensed.distance[:, 0] == approx([1, 4, 6, math.inf])
    assert sensed.point[1, 0] == approx(dim.vec(2 * math.sqrt(3), 0), abs=1e-9)


def test_a_reset_touches_only_its_worlds_and_keeps_masses_and_materials(dim):
    batch, floor, body = crate(dim)
    bodies, ice = batch.group(body), material(0.1, 0.25, friction_priority=2)
    bodies.masses, bodies.velocities = [1, 2, 3, 4], dim.vec(0, 9)
    batch.colliders(floor).where(1).materials = ice
    run(batch, 10)
    before = bodies.positions
    batch.reset(np.array([False, True, False, True]))
    assert (bodies.positions[::2] == before[::2]).all() and (
        bodies.positions[1::2, 0, 1] == 0.5
    ).all()
    assert batch.times == approx([10 * DT, 0, 10 * DT, 0])
    assert bodies.masses[:, 0].tolist() == [1, 2, 3, 4]
    assert batch.colliders(floor).materials[:2, 0].tolist() == [floor.material, ice]


def test_a_reset_to_a_given_world(dim):
    batch, floor, body = crate(dim)
    world = body._world
    body.velocity, floor.shape = dim.vec(0, 5), dim.box(90, 10)
    run(world, 5)
    batch.reset([-4], to=world)
    batch.reset(1, to=batch.world(0))
    batch.reset(3, to=world.snapshot())
    batch.step(), world.step()
    assert [batch.world(i).state_hash() == world.state_hash() for i in range(4)] == [1, 1, 0, 1]
    assert batch.world(1).colliders[0].shape == floor.shape != batch.world(2).colliders[0].shape
    dim.add(world, dim.cube())
    with pytest.raises(ValueError, match="same objects"):
        batch.reset(to=world)
    assert batch.times.all()


def test_random_states_follow_their_seed_and_spread(dim):
    batch, _, body = crate(dim, 300)
    bodies, drawn = batch.group(body), []
    for seed in (1, 1, 2):
        batch.reset()
        bodies.where(np.arange(300) > 0).randomize(seed, position=dim.vec(2, 0), velocity=0.5)
        drawn.append(np.hstack([bodies.positions[:, 0] - body.position, bodies.velocities[:, 0]]))
    assert (drawn[0] == drawn[1]).all() and (drawn[0] != drawn[2]).any() and not drawn[0][0].any()
    spread = np.array([*dim.vec(2, 0), *[0.5] * dim.n])
    assert drawn[0].max(0) == approx(spread, rel=0.05) and drawn[0].min(0) == approx(
        -spread, rel=0.05
    )


def test_bodies_that_are_randomized_together_keep_their_joint_closed(dim):
    world = dim.world(gravity=0)
    a, b = dim.add(world, dim.cube()), dim.add(world, dim.cube(), 2, 0)
    b.center_of_mass = dim.vec(0.3, 0.2)
    joint = join(dim, world, "Hinge", a, b, dim.vec(1, 0))
    batch = WorldBatch(world, 5)
    batch.group([a, b]).randomize(0, position=3, rotation=90, angular_velocity=2, together=True)
    assert batch.joints(joint).angles == approx(0, abs=1e-9)
    for index in range(5):
        first, second = batch.world(index).rigidbodies
        anchor = first.transform_point(dim.vec(1, 0))
        assert (anchor - first.position).x < 1 - 1e-4
        assert tuple(second.transform_point(dim.vec(-1, 0))) == approx(anchor)
        assert tuple(second.get_point_velocity(anchor)) == approx(first.get_point_velocity(anchor))


def test_a_runaway_and_a_broken_joint_are_seen_and_stay_in_their_worlds(dim):
    world = dim.world()
    dim.floor(world)
    a, b = dim.add(world, dim.cube(), 0, 0.5, name="Rocket"), dim.add(world, dim.cube(), 1.5, 0.6)
    joint = join(dim, world, "Hinge", a, b, dim.vec(0.7, 0.5), break_force=500)
    batch = WorldBatch(world, 8)
    batch.group(a).where(2).add_forces(dim.vec(1e30, -1e30), ForceMode.IMPULSE)
    batch.group(a).where(5).velocities = dim.vec(-100, 0)
    with pytest.warns(PhysicsWarning, match="of world 2 passed 1e9") as caught:
        run(batch, 20)
    assert "Rocket" in str(caught[0].message) and caught[0].filename.endswith("dimensions.py")
    run(world, 20)
    assert np.flatnonzero(batch.has_runaway).tolist() == [2]
    assert set(np.flatnonzero(batch.joints(joint).is_broken)) - {2} == {5}
    assert {batch.world(i).state_hash() for i in (0, 1, 3, 4, 6, 7)} == {world.state_hash()}
    assert np.isfinite(batch.group([a, b]).positions).all() and batch.world(5).joints[0].is_broken
    batch.reset([2, 5])
    batch.step()
    assert not batch.has_runaway.any() and not batch.joints(joint).is_broken.any()


def test_callbacks_and_scripts_are_reported_by_name():
    class Spinner(tumble.Behaviour):
        def on_collision_enter(self, collision):
            raise AssertionError

    def landed(collision):
        raise AssertionError

    scene = tumble.Scene()
    scene.create("Floor").add_collider(tumble.Plane())
    top = scene.create("Top", position=(0, 0.5, 0))
    top.add_collider(tumble.Sphere(0.5)), top.add_rigidbody(), top.add_behaviour(Spinner())
    top.rigidbody.on_collision_enter(landed)
    expected = r"batch: landed \(on_collision_enter of 'Top'\), Spinner \(on 'Top'\)\. "
    with pytest.warns(PhysicsWarning, match=expected):
        batch = WorldBatch(scene.world, 2)
    run(batch, 3)
    assert batch.contacts(top.rigidbody).touching.all()
    assert batch.world(0).rigidbodies[0].name == "Top"


def test_later_edits_of_the_world_do_not_reach_the_batch(dim):
    batch, floor, body = crate(dim)
    world = body._world
    world.remove(floor), world.remove(body)
    late = dim.add(world, dim.cube(), name="Late")
    run(batch, 10)
    assert batch.contacts(body, floor).touching.all()
    with pytest.raises(ValueError, match=r"Late.* was not in the world when the batch was made"):
        batch.group(late)


def test_bad_values_are_named_and_change_nothing(dim):
    world = dim.world()
    floor, body = dim.floor(world), dim.add(world, dim.cube(), 0, 0.5)
    joint, stranger = (
        join(dim, world, "Hinge", body, None, dim.vec(0, 0)),
        dim.add(dim.world(), dim.cube()),
    )
    batch = WorldBatch(world, 3)
    bodies, joints, surface = batch.group(body), batch.joints(joint), batch.colliders(floor)
    up, nan = dim.vec(0, 1), dim.vec(0, math.nan)
    for error, text, act in [
        (ValueError, "count", lambda: WorldBatch(world, 0)),
        (TypeError, "world must", lambda: WorldBatch(tumble.Scene(), 2)),
        (ValueError, "threads", lambda: WorldBatch(world, 2, threads=0)),
        (ValueError, "dt", lambda: batch.step(-1)),
        (ValueError, r"nan at \(2, 0, 1\)", lambda: setattr(bodies, "positions", [up, up, nan])),
        (ValueError, r"shape \(3, 1", lambda: setattr(bodies, "velocities", [up] * 2)),
        (ValueError, "forces must have shape", lambda: bodies.add_forces(1)),
        (TypeError, "forces", lambda: bodies.add_forces("up")),
        (TypeError, "mode", lambda: bodies.add_forces(up, 2)),
        (ValueError, "masses must be positive", lambda: setattr(bodies, "masses", [2, 2, 0])),
        (ValueError, "velocity must", lambda: bodies.randomize(0, position=1, velocity=-1)),
        (ValueError, "read-only", lambda: bodies.positions.fill(0)),
        (AttributeError, "is_sleeping", lambda: setattr(bodies, "is_sleeping", True)),
        (AttributeError, "position", lambda: setattr(bodies, "position", up)),
        (ValueError, "bounciness", lambda: setattr(surface, "bounciness", 2)),
        (TypeError, "PhysicsMaterial", lambda: setattr(surface, "materials", 0.5)),
        (ValueError, "targets need a drive", lambda: setattr(joints, "targets", 0)),
        (ValueError, "motor_speeds need a motor", lambda: setattr(joints, "motor_speeds", 0)),
        (ValueError, "torque", lambda: joint.add_torque(math.nan)),
        (ValueError, r"mask must have shape \(3,\)", lambda: batch.reset([True])),
        (ValueError, "make it booleans", lambda: batch.reset([0, 1, 1])),
        (TypeError, "mask", lambda: batch.reset([0.5])),
        (TypeError, "to must be", lambda: batch.reset(to=body)),
        (IndexError, "world 3", lambda: bodies.where(3)),
        (IndexError, "index", lambda: batch.world(3)),
        (ValueError, "the world that the batch copied", lambda: batch.group(stranger)),
        (ValueError, "twice", lambda: batch.group([body, body])),
        (TypeError, "must be bodies", lambda: batch.group(floor)),
        (TypeError, "must be vehicles", lambda: batch.vehicles(body)),
        (ValueError, "directions", lambda: batch.raycast(up, dim.vec(0, 0))),
        (ValueError, "origins", lambda: batch.raycast(np.ones((2, 5, dim.n)), up)),
        (ValueError, "max_distance", lambda: batch.raycast(up, up, -1)),
    ]:  # fmt: skip
        with pytest.raises(error, match=text):
            act()
    assert {batch.world(i).state_hash() for i in range(3)} == {world.state_hash()}


def test_nothing_at_all_is_fine(dim):
    batch, _, body = crate(dim)
    nowhere = batch.group(body).where([])
    nowhere.positions = dim.vec(1, 1)
    nowhere.randomize(0, rotation=5)
    batch.step(mask=[]), batch.reset(np.zeros(4, bool))
    assert nowhere.positions.shape == (0, 1, dim.n) and batch.group([]).masses.shape == (4, 0)
    assert batch.raycast(np.empty((0, dim.n)), dim.vec(0, 1)).hit.shape == (4, 0)
    empty = WorldBatch(dim.world(), 2)
    empty.step()
    assert empty.world(1).time == DT and empty.joints([]).angles.shape == (2, 0)


def test_threads_take_turns_at_one_batch(dim):
    batch, _, body = crate(dim, 64)
    bodies = batch.group(body)
    workers = [threading.Thread(target=run, args=(batch, 40)) for _ in range(2)]
    for worker in workers:
        worker.start()
    while any(worker.is_alive() for worker in workers):
        assert len(np.unique(bodies.positions, axis=0)) == len(set(batch.times)) == 1
    run(body._world, 80)
    assert batch.world(63).state_hash() == body._world.state_hash()


def test_kinematic_moves_relative_torques_and_walking_differ_by_world():
    world, quarter = tumble.World(), tumble.Quaternion.euler(0, 90, 0)
    world.add_collider(tumble.Plane())
    lift = world.add_rigidbody(tumble.Sphere(1), position=(10, 5, 0), is_kinematic=True)
    top = world.add_rigidbody(
        tumble.Sphere(1), position=(20, 5, 0), rotation=quarter, mass=2.5, angular_drag=0
    )
    hero = tumble.CharacterController(world, (0, 1.05, 0))
    batch = tumble.WorldBatch(world, 2)
    lifts, tops, heroes = batch.group([lift]), batch.group([top]), batch.characters([hero])
    goals, turns = [[(10, 6, 0)], [(11, 5, 0)]], [[(0, 0, 0, 1)], [tuple(quarter)]]
    lifts.move_positions(goals)
    lifts.move_rotations(turns)
    tops.add_relative_torques([[(1, 0, 0)], [(3, 0, 0)]], tumble.ForceMode.IMPULSE)
    heroes.desired_velocities = [[(1, 0, 0)], [(-2, 0, 0)]]
    batch.step()
    assert lifts.positions == approx(np.array(goals), abs=1e-5)
    assert lifts.rotations == approx(np.array(turns), abs=1e-4)
    # Its inertia is 2/5·m·r² = 1, and its own X is the world's −Z.
    assert tops.angular_velocities[:, 0] == approx(np.array([(0, 0, -1), (0, 0, -3)]), abs=1e-4)
    assert heroes.positions[:, 0, 0] == approx(np.array([1, -2]) * world.fixed_delta_time)


def test_a_flat_batch_has_no_vehicles():
    with pytest.raises(TypeError, match="only in 3D"):
        tumble.WorldBatch(tumble.World2D(), 2).vehicles([])
