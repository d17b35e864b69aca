"""Each world of a batch matches the same world stepped alone, bit for bit, under every write."""

from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pytest
from dimensions import material

import tumble
from tumble import Axis, Drive, ForceMode, Motor, WorldBatch
from tumble.physics.joints.joints3d import twist_and_swing

COUNT = 11  # More than a bundle's lanes, and no multiple of them.


def kind(dim, name):
    return getattr(tumble, name + ("2D" if dim.n == 2 else ""))


def playground(dim):
    """Contacts that bounce, roll and sleep, a bullet, a zone, joints, gears and a character."""
    s = SimpleNamespace(world=dim.world())
    world, about = s.world, {"axis": (0, 0, 1)} if dim.n == 3 else {}
    s.floor = dim.floor(world)
    s.free = [dim.add(world, dim.cube(), 0, 0.5 + k) for k in range(3)]
    s.free.append(dim.add(world, dim.ball(0.3), 3, 2, material=material(0.5, 0.7)))
    s.free.append(dim.add(world, dim.ball(0.05), -6, 1.5, vx=90, mass=0.05))
    s.platform = dim.add(world, dim.box(2, 0.2), 8, 1, is_kinematic=True)
    dim.add(world, dim.cube(0.5), 8, 1.35, mass=30)
    dim.add(world, dim.cube(0.5), -20, 0.25)  # Left alone, so it sleeps.
    dim.fix(world, dim.cube(2), 3, 1, is_trigger=True)

    def hinge(x, **settings):
        wheel = dim.add(world, dim.box(1, 0.2), x, 5)
        joint = kind(dim, "HingeJoint")(wheel, None, dim.vec(x - 0.3, 5), **about, **settings)
        return world.add_joint(joint)

    s.driven = [
        hinge(12, drive=Drive(0, 50, 2)),
        hinge(14, drive=Drive(0, 50, 2), limits=(-40, 40)),
    ]
    s.motors = [hinge(16, motor=Motor(0, 20))]
    s.weak = hinge(18, break_force=30)
    world.add_joint(kind(dim, "GearJoint")(s.motors[0], hinge(20), 2))
    rider = dim.add(world, dim.cube(0.3), 12, 7)
    slider = kind(dim, "SliderJoint")(
        rider, s.driven[0].a, drive=Drive(0, 80, 5), motor=Motor(0, 1)
    )
    s.slider = world.add_joint(slider)
    s.driven.append(slider), s.motors.append(slider)
    s.hero = kind(dim, "CharacterController")(world, dim.vec(-3, 1.1))
    return s


def assert_same(batch, scenes, original):
    bodies = batch.group(original.world.rigidbodies)
    for name in ("positions", "rotations", "velocities", "angular_velocities"):
        alone = [getattr(s.world.group(s.world.rigidbodies), name) for s in scenes]
        assert getattr(bodies, name).tobytes() == np.array(alone).tobytes(), name
    assert bodies.is_sleeping.tolist() == [
        [body.is_sleeping for body in s.world.rigidbodies] for s in scenes
    ]
    assert batch.times.tolist() == [s.world.time for s in scenes]


def assert_same_hashes(batch, scenes):
    hashes = [s.world.state_hash() for s in scenes]
    assert [batch.world(i).state_hash() for i in range(len(scenes))] == hashes
    assert len(set(hashes)) > len(scenes) // 2


def each(things, act):
    """Applies act(thing, value) to the things of a lone scene."""
    return lambda s, rows: [act(x, row) for x, row in zip(things(s), rows.tolist(), strict=True)]


def setter(name):
    return lambda thing, value: setattr(thing, name, value)


def writes(dim, rng):
    """For each kind of write: its view, its rows, the write in a batch, and the same one alone."""
    vector, spin = (dim.n,), (3,) if dim.n == 3 else ()
    turn = (4,) if dim.n == 3 else ()

    def free(s):
        return s.free

    def bodies(batch, s):
        return batch.group(s.free)

    def noise(row, size=1, about=0):
        return lambda shape: about + size * rng.uniform(-1, 1, shape + row)

    def method(name, *more):
        return lambda thing, value: getattr(thing, name)(value, *more)

    for name, rows in {
        "positions": noise(vector, 2, np.array(dim.vec(0, 3))),
        "rotations": noise(turn, 400),
        "velocities": noise(vector, 5),
        "angular_velocities": noise(spin, 5),
    }.items():
        yield bodies, rows, setter(name), lambda s, x, n=name: setattr(s.world.group(s.free), n, x)
    yield bodies, noise((), 1, 1.5), setter("masses"), each(free, setter("mass"))
    for mode in ForceMode:
        for name in ("force", "torque", "relative_force", "relative_torque"):
            rows = noise(vector if "force" in name else spin, 0.1)
            yield (
                bodies,
                rows,
                method(f"add_{name}s", mode),
                each(free, method(f"add_{name}", mode)),
            )
        yield (
            bodies,
            noise((2, dim.n), 0.05),
            lambda view, x, m=mode: view.add_forces_at_positions(x[:, :, 0], x[:, :, 1], m),
            each(free, lambda body, x, m=mode: body.add_force_at_position(*x, m)),
        )
    for name, rows in {
        "move_position": noise(vector, 0.1, np.array(dim.vec(8, 1))),
        "move_rotation": noise(turn, 0.05, np.array((0, 0, 0, 1) if turn else 0)),
    }.items():
        alone = each(lambda s: [s.platform], method(name))
        yield lambda batch, s: batch.group(s.platform), rows, method(name + "s"), alone

    def surfaces(s):
        return [s.floor, s.free[3].colliders[0]]

    def changed(collider, **changes):
        kept = {name: getattr(collider.material, name) for name in collider.material._fields}
        collider.material = tumble.PhysicsMaterial(**kept | changes)

    def rough(x):
        return material(x, x / 2, rolling_friction=x / 9, bounce_combine=tumble.Combine.MAXIMUM)

    for write, alone in [
        (setter("friction"), lambda c, x: changed(c, static_friction=x, dynamic_friction=x)),
        (setter("bounciness"), lambda c, x: changed(c, bounciness=x)),
        (
            lambda view, x: setattr(view, "materials", np.vectorize(rough, [object])(x)),
            lambda c, x: setattr(c, "material", rough(x)),
        ),
    ]:
        rows = noise((), 0.4, 0.5)
        yield lambda batch, s: batch.colliders(surfaces(s)), rows, write, each(surfaces, alone)

    yield (
        lambda batch, s: batch.joints(s.driven),
        lambda shape: noise(())(shape) * (400, 60, 0.5),
        setter("targets"),
        each(lambda s: s.driven, lambda j, x: setattr(j, "drive", replace(j.drive, target=x))),
    )
    yield (
        lambda batch, s: batch.joints(s.motors),
        lambda shape: noise((), 2)(shape).round(),
        setter("motor_speeds"),
        each(lambda s: s.motors, lambda j, x: setattr(j, "motor", replace(j.motor, speed=x))),
    )
    yield (
        lambda batch, s: batch.joints([s.weak, s.slider]),
        noise((), 40),
        method("add_torques"),
        lambda s, x: (s.weak.add_torque(x[0]), s.slider.add_force(x[1])),
    )
    for rows, write, alone in [
        (noise(vector, 3), setter("desired_velocities"), setter("desired_velocity")),
        (noise(vector, 1, np.array(dim.vec(-3, 2.1))), setter("positions"), setter("position")),
        (noise(vector), method("move"), method("move")),
        (noise((), 1, 3), method("jump"), method("jump")),
    ]:
        yield (
            lambda batch, s: batch.characters(s.hero),
            rows,
            write,
            each(lambda s: [s.hero], alone),
        )


@pytest.mark.parametrize("threads", [1, 3])
def test_every_kind_of_write(dim, threads):
    original, *scenes = (playground(dim) for _ in range(COUNT + 1))
    batch, rng = WorldBatch(original.world, COUNT, threads=threads), np.random.default_rng(threads)
    kinds = list(writes(dim, rng))
    for index in [*rng.permutation(len(kinds)), *rng.permutation(len(kinds))]:
        view_of, rows_for, write, write_alone = kinds[index]
        chosen = rng.permutation(COUNT)[: rng.integers(1, COUNT + 1)]
        view = view_of(batch, original).where(chosen)
        rows = rows_for(view.shape)
        write(view, rows)
        for world, own in zip(chosen, rows, strict=True):
            write_alone(scenes[world], own)
        assert_same(batch, scenes, original)
        for _ in range(2):
            batch.step()
            for s in scenes:
                s.world.step()
        assert_same(batch, scenes, original)
    assert_same_hashes(batch, scenes)
    broken = batch.joints(original.weak).is_broken[:, 0].tolist()
    assert broken == [s.weak.is_broken for s in scenes] and any(broken)
    assert batch.group(original.world.rigidbodies).is_sleeping.any()
    joints = batch.joints(original.driven)
    assert joints.speeds.tolist() == [[joint.speed for joint in s.driven] for s in scenes]
    assert joints.angles.tolist() == [
        [s.driven[0].angle, s.driven[1].angle, s.slider.offset] for s in scenes
    ]
    hero = batch.characters(original.hero)
    for plural, name in [
        ("positions", "position"),
        ("velocities", "velocity"),
        ("is_grounded", "is_grounded"),
        ("collision_flags", "collision_flags"),
    ]:
        assert np.array_equal(getattr(hero, plural)[:, 0], [getattr(s.hero, name) for s in scenes])


def test_resets_masked_steps_and_other_step_lengths(dim):
    original, *scenes = (playground(dim) for _ in range(COUNT + 1))
    batch, rng = WorldBatch(original.world, COUNT), np.random.default_rng(0)
    for step in range(60):
        if step % 7 == 3:
            batch.reset(mask := rng.random(COUNT) < 0.3)
            scenes = [playground(dim) if new else s for s, new in zip(scenes, mask, strict=True)]
        dt, mask = rng.choice([0.01, 1 / 60, 0.03]), rng.random(COUNT) < 0.8
        batch.step(dt, mask=mask)
        for index in np.flatnonzero(mask):
            scenes[index].world.step(dt)
        assert_same(batch, scenes, original)
    assert_same_hashes(batch, scenes)


def test_a_world_that_is_taken_out_carries_on_the_same(dim):
    s = playground(dim)
    for _ in range(20):
        s.world.step()
    batch = WorldBatch(s.world, 3)
    batch.joints(s.driven).targets = [[0, 0, 0], [30, -20, 0.25], [0, 0, 0]]
    batch.joints(s.motors).motor_speeds = [[0, 0], [2, 0.5], [0, 0]]
    batch.colliders(s.floor).friction = [0.6, 0.1, 0.6]
    batch.step()
    taken = batch.world(1)
    joints = {joint.id: joint for joint in taken.joints}
    assert [joints[j.id].drive.target for j in s.driven] == pytest.approx([30, -20, 0.25])
    assert [joints[j.id].motor.speed for j in s.motors] == [2, 0.5]
    assert taken.colliders[0].material == material(0.1)
    for joint in taken.joints:  # Designs each anew, from what Python knows of it.
        joint.break_torque = joint.break_torque
    for _ in range(20):
        batch.step(), taken.step()
    assert taken.state_hash() == batch.world(1).state_hash() != batch.world(0).state_hash()


def convoy():
    world = tumble.World()
    world.add_collider(tumble.Plane())
    car, trailer = (tumble.Vehicle.car(world, (0, 0, z)) for z in (0, 6))
    hitch = car.tow(trailer, (0, 0.6, 3))
    hitch.break_force = 4e4
    others = tumble.Vehicle.tank(world, (20, 0, 0)), tumble.Vehicle.carriage(world, (40, 0, 0))
    return SimpleNamespace(world=world, vehicles=[car, *others], trailer=trailer, hitch=hitch)


def test_vehicles():
    original, *scenes = (convoy() for _ in range(6))
    batch, rng = WorldBatch(original.world, 5), np.random.default_rng(0)
    vehicles = batch.vehicles(original.vehicles)
    batch.group(original.trailer.body).where(2).velocities = (0, 5, 30)  # Tears the hitch.
    scenes[2].trailer.body.velocity = (0, 5, 30)
    controls = {"throttle": (-1, 1), "steer": (-1, 1), "brake": (0, 0.2), "gear": (0, 2)}
    for name, (low, high) in [
        *(controls | {"handbrake": (0, 0.1), "clutch": (0, 0.3)}).items()
    ] * 2:
        rows = rng.uniform(low, high, (5, 3)).astype(int if name == "gear" else float)
        setattr(vehicles, name, rows)
        assert np.array_equal(getattr(vehicles, name), rows)
        for s, own in zip(scenes, rows, strict=True):
            each(lambda s: s.vehicles, setter(name))(s, own)
        for _ in range(8):
            batch.step()
            for s in scenes:
                s.world.step()
        assert_same(batch, scenes, original)
    assert_same_hashes(batch, scenes)
    assert batch.joints(original.hitch).is_broken[:, 0].tolist() == [0, 0, 1, 0, 0]
    assert (batch.vehicles(original.trailer).brake[:, 0] > 0).tolist() == [1, 1, 0, 1, 1]
    for name in ("speed", "rpm", "gear"):
        alone = [[getattr(vehicle, name) for vehicle in s.vehicles] for s in scenes]
        assert getattr(vehicles, name).tolist() == alone


def puppet():
    world = tumble.World()
    world.add_collider(tumble.Plane())
    doll = tumble.Ragdoll.humanoid(world)
    doll.drive_to({})
    arm = world.add_rigidbody(tumble.Box((1, 0.2, 0.2)), position=(5, 3, 0))
    axes = {"y": Axis((-1, 1), drive=Drive(0, 90, 9)), "angular_z": Axis(drive=Drive(0, 9, 1))}
    robot = world.add_joint(tumble.ConfigurableJoint(arm, **axes))
    return SimpleNamespace(world=world, joints=[*doll.joints, robot], robot=robot)


def aim(joint, rng):
    """Gives a lone joint a random target, and returns that as a batch takes it."""
    if isinstance(joint, tumble.HingeJoint):
        joint.drive = replace(joint.drive, target=rng.uniform(-30, 30))
        return [joint.drive.target]
    if isinstance(joint, tumble.BallJoint):
        joint.target_rotation = tumble.Quaternion.euler(*rng.uniform(-20, 20, 3))
        frame = joint._settings["frame_on_b"]
        return twist_and_swing(frame.inverse * joint.target_rotation * frame)
    joint.y = replace(joint.y, drive=Drive(rng.uniform(-1, 1), 90, 9))
    joint.angular_z = replace(joint.angular_z, drive=Drive(rng.uniform(-90, 90), 9, 1))
    return joint.y.drive.target, joint.angular_z.drive.target


def test_ragdolls_and_configurable_joints():
    original, *scenes = (puppet() for _ in range(6))
    batch, rng = WorldBatch(original.world, 5), np.random.default_rng(0)
    joints = batch.joints(original.joints)
    assert joints.freedoms[-2:] == ((original.robot, "y"), (original.robot, "angular_z"))
    for _ in range(3):
        joints.targets = [[x for joint in s.joints for x in aim(joint, rng)] for s in scenes]
        for _ in range(15):
            batch.step()
            for s in scenes:
                s.world.step()
        assert_same(batch, scenes, original)
    assert_same_hashes(batch, scenes)
    alone = [(s.robot.offset.y, s.robot.angles.z) for s in scenes]
    assert joints.angles[:, -2:].tolist() == [list(row) for row in alone]
    *taken, robot = batch.world(3).joints
    assert robot.y.drive.target == pytest.approx(scenes[3].robot.y.drive.target)
    for joint, twin in zip(taken, scenes[3].joints, strict=False):
        if isinstance(joint, tumble.BallJoint):
            assert tuple(joint.target_rotation) == pytest.approx(twin.target_rotation, abs=1e-6)


def test_worlds_too_large_to_share_a_solver(dim):
    def pile():
        world = dim.world()
        dim.floor(world)
        places = [dim.vec(1.1 * (k % 60) - 30, 0.5 + k // 60) for k in range(300)]
        return SimpleNamespace(world=world, bodies=world.add_rigidbodies(dim.cube(), places))

    original, *scenes = (pile() for _ in range(4))
    batch = WorldBatch(original.world, 3, threads=2)
    pushes = np.random.default_rng(0).uniform(-1, 1, (3, 300, dim.n))
    batch.group(original.bodies).velocities = pushes
    for s, own in zip(scenes, pushes, strict=True):
        s.bodies.velocities = own
    for _ in range(10):
        batch.step()
        for s in scenes:
            s.world.step()
    assert_same(batch, scenes, original)


def test_each_world_steps_by_the_step_length_that_it_was_reset_to(dim):
    world = dim.world()
    dim.add(world, dim.cube())
    world.fixed_delta_time = 0.02
    batch = WorldBatch(world, 3)
    world.fixed_delta_time = 0.01
    batch.reset([1], to=world)
    batch.step()
    batch.step(mask=[1, 2])
    assert batch.times.tolist() == [0.02, 0.02, 0.04]
    batch.reset()
    batch.step()
    assert batch.times.tolist() == [0.02] * 3
