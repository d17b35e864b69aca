"""Stores a pickle of each kind of thing that Tumble can pickle, with what it read at that time.

    PYTHONPATH=tests python tests/samples/write_pickles.py tests/samples/version-2.pickles.tar.xz

Run it with the release whose pickles are to be kept, and give each release an archive of its own.
An archive holds NAME.pickle and NAME.json for each sample.
"""

import enum
import io
import json
import pickle
import sys
import tarfile
import warnings

import numpy as np
from dimensions import DIMENSIONS
from pickle_samples import PUBLIC, PUBLIC_CLASSES, Arena, Hero, Spinner, mark, read

import tumble as t
from tumble import gym, kinematics

MOTOR, SPRING, DRIVE = t.Motor(2, 50), t.Spring(300, 4), t.Drive(0.25, 10, 1, 80, 0.5)
AXIS = t.Axis((-1, 2), MOTOR, DRIVE, 0.125, SPRING)
RUBBER = t.PhysicsMaterial(0.9, 0.8, 0.5, 0.125, t.Combine.MAXIMUM, t.Combine.MULTIPLY, 1, 2)
SUSPENSION = t.Suspension(0.25, 30000, 3000, 0.4, 500)
TYRE = t.Tyre(1.25, (0.1, 0.4, 0.9), (0.2, 0.7, 0.8), 0.02)
ENGINE = t.Engine(((1000, 100), (5000, 220), (7000, 150)), 1000, 0.25, 0.125, True)
GEARBOX = t.Gearbox((3, 2, 1), 2.5, 4, False, 0.8, 0.4, 0.25, 500, 0.85)
CORNERS = [(0, 0, 0), (1, 0, 0), (0, 1, 0), (0, 0, 1)]


def run(world, steps):
    for _ in range(steps):
        world.step()


def caught(function, *arguments):
    try:
        function(*arguments)
    except Exception as error:
        return error
    raise AssertionError(f"{function} raised nothing")


def values():
    yield "vectors", [t.Vector2(1, 2), t.Vector3(1, 2, 3), t.Quaternion.euler(10, 20, 30)]
    enums = [kind for kind in PUBLIC_CLASSES if issubclass(kind, enum.Enum)]
    yield "enums", [list(kind.__members__.values()) for kind in enums]
    frozen = t.Constraints.FREEZE_POSITION_X | t.Constraints.FREEZE_ROTATION_Z
    yield "combined flags", [frozen, t.CollisionFlags.SIDES | t.CollisionFlags.BELOW]
    solids = [t.Sphere(0.5), t.Box((1, 2, 3)), t.Capsule(0.25, 2), t.Cylinder(0.5, 3), t.Plane()]
    solids += [t.ConvexHull(CORNERS, 16), t.Mesh(CORNERS, [(0, 2, 1), (0, 1, 3)])]
    yield "shapes 3D", [*solids, t.HeightField([(0, 1, 0), (2, 0, 1)], (2, 3))]
    notched = [(-2, 0), (2, 0), (2, 1), (0, 0.25), (-2, 1)]
    flats = [t.Circle(0.5), t.Rectangle((1, 2)), t.Capsule2D(0.25, 2)]
    yield "shapes 2D", [*flats, t.Polygon(notched), t.Chain(notched, loop=True)]
    yield "tile map", t.Tilemap([(0, 1, 7), (1, 1, 0)], (2, -3))
    yield "material", RUBBER
    yield "effectors", [effector for dim in DIMENSIONS.values() for effector in effectors(dim)]
    yield "surface effector", t.SurfaceEffector(2, force_scale=0.5, use_contact_force=True)
    yield "joint settings", [MOTOR, SPRING, DRIVE, AXIS, t.Axis.FREE, t.Axis.LOCKED]
    yield "bounce", t.Bounce(0.5, 0.25)
    yield "vehicle settings", [SUSPENSION, TYRE, ENGINE, GEARBOX]
    yield "bones", bones()
    yield "behaviours", [t.Behaviour(), t.ConstantForce((1, 2, 3), (4, 5, 6), (7, 8, 9), (1, 0, 1))]
    # A class or a function is stored by name, as in a task's registration or a sweep's parameters.
    yield "classes and functions", [value for value in PUBLIC.values() if callable(value)]


def effectors(dim):
    return [
        t.AreaEffector(dim.vec(1, 12), mode=t.ForceMode.ACCELERATION, drag=1, angular_drag=2),
        t.PointEffector(-30, falloff="inverse_linear", drag=0.5, angular_drag=0.25),
        t.BuoyancyEffector(20, surface_level=1, flow=dim.vec(1, 0), drag=3, angular_drag=4),
    ]


def bones():
    arm = {"hinge_axis": (0, 0, 1), "limits": (-10, 90), "mass": 2}
    head = {"swing_limit": 30, "twist_limits": (-5, 5), "shape": t.Sphere(0.125)}
    return [
        t.Bone("trunk", None, (0, 1, 0), (0, 1.5, 0), 0.125),
        t.Bone("arm", "trunk", (0.25, 1.5, 0), (0.75, 1.5, 0), 0.0625, **arm),
        t.Bone("head", "trunk", (0, 1.625, 0), (0, 1.875, 0), **head),
    ]


def errors():
    plain = t.TumbleError, t.RemovedError, t.FormatError, t.PhysicsWarning
    yield "errors", [kind(f"a {kind.__name__}") for kind in plain]
    yield "unreachable", caught(kinematics.aim, (0, 0, 0), (1000, 0, 0), 1)
    # Made by hand, as a real one's traceback would name the folders of this machine.
    failed = t.FailedCase(1, {"mass": -1}, ValueError("mass must be positive"), "Traceback: ...")
    yield "sweep outcomes", [failed, t.SweepInterrupted("stopped after 1 case", [2.5, failed])]


def calculations():
    k, air = kinematics, {"drag": 0.125, "quadratic_drag": 0.01}
    yield (
        "motions",
        [
            k.constant_acceleration(initial_velocity=1, acceleration=2, time=3),
            k.constant_angular_acceleration(initial_velocity=1, acceleration=2, time=3),
            k.linear_drag(0.5, [1, 2], velocity=3),
            k.slope(30, 0.5, 0.25),
            k.aim((0, 0, 0), (10, 1, 2), 20),
            k.closest_approach((0, 0), (1, 0), (5, 1), (-1, 0)),
        ],
    )
    shots = [k.Projectile((3, 4)), k.Projectile((3, 4), drag=0.5)]
    shots.append(k.Projectile((3, 4, 5), (0, 1, 0), wind=(1, 0, 0), **air))
    yield "projectiles", shots
    yield "projectiles that were asked", shots  # Reading them has filled their caches.
    spin = {"angular_velocity": (0, 1, 2), "angular_acceleration": (3, 0, 1)}
    yield "frame 3D", k.Frame((1, 2, 3), t.Quaternion.euler(0, 90, 0), velocity=(1, 0, 0), **spin)
    yield "frame 2D", k.Frame((1, 2), 30, velocity=(1, 0), acceleration=(0, 1), angular_velocity=2)
    yield "point motion", k.Frame(**spin).to_world((1, 0, 0), (0, 1, 0))


def bodies(dim):
    world = dim.world(threads=1, wind=dim.vec(1, 0), layer_names={0: "Default", 3: "Ghost"})
    world.ignore_layer_collision(3, 3)
    world.level = "an attribute of the user's"
    floor = dim.fix(world, dim.box(40, 1, 40), 0, -0.5, name="floor", material=RUBBER)
    crate = dim.add(world, dim.cube(1), 0, 0.5, mass=3, name="crate", drag=0.25)
    lid = crate.add_collider(dim.box(0.5, 0.25, 0.5), position=dim.vec(0, 0.625), name="lid")
    ball = dim.add(world, dim.ball(0.25), 3, 4, 1, 0, name="ball", layer="Ghost")
    zones = [
        dim.fix(world, dim.cube(2), 8 + 4 * i, 1, is_trigger=True, effector=effector)
        for i, effector in enumerate(effectors(dim))
    ]
    dim.add(world, dim.cube(0.5), 8, 1, name="visitor")
    crate.user_data, lid.user_data, floor.user_data = {"friend": ball}, [1, 2], "ground"
    crate.on_collision_exit(mark)
    before = world.copy()
    world.step()
    things = {"floor": floor, "crate": crate, "lid": lid, "ball": ball, "world": world}
    yield "world", things
    yield "body alone", crate
    yield "collider alone", floor
    yield "layer names", world.layer_names
    yield "stats", world.stats
    yield "bounds", lid.bounds
    yield "group", [world, world.group([crate, ball])]
    yield "snapshot", world.snapshot()
    yield "world with its snapshot", [world, world.snapshot()]
    events = [world.collision_events(), world.trigger_events()]
    assert all(events)
    yield "events", events
    yield "contact points", events[0][0].contacts
    yield "reasons", [world.why(crate, floor), world.why(ball, floor)]
    yield "difference", t.first_difference(before, world)
    yield "ground check", t.GroundCheck(crate, 30, 0.125)
    yield "hit", world.raycast(dim.vec(0, 5), dim.vec(0, -1))
    yield "hits", world.raycast_batch([dim.vec(0, 5), dim.vec(99, 5)], dim.vec(0, -1))
    yield "closest points", world.closest_points(lid, floor)
    yield "predictions", [kinematics.predict(ball, 2), kinematics.predict(ball, 0.1)]
    yield "trace", kinematics.Trace([crate, ball], names={ball: "shot"}).run(0.1)

    felt = []
    crate.on_collision_stay(felt.append)
    floor.on_collision_stay(felt.append)
    world.step()
    crate.off(felt.append)
    floor.off(felt.append)
    yield "collision from both sides", felt
    yield "hit on a mesh", hit_on_a_mesh(dim)

    world.remove(lid)
    yield "removed collider of a live body", things
    (shell,) = crate.colliders
    for thing in (crate, floor, zones[0]):
        world.remove(thing)
    things = {"shell": shell, "zone": zones[0]} | things
    yield "just removed", things  # Their Exit events are still to come.
    world.step()
    yield "exit events", [world.collision_events(), world.trigger_events()]
    run(world, 2)
    yield "removed", things
    yield "removed body alone", crate


def hit_on_a_mesh(dim):
    world = dim.world(threads=1)
    dim.floor(world, "mesh")
    return world.raycast(dim.vec(0.25, 5), dim.vec(0, -1))


def new_joints(dim, world):
    """One of each class but the gear, with settings that are not the defaults."""

    def new(kind, *arguments, has_b=True, **settings):
        x = 4 * len(world.rigidbodies)
        ends = [dim.add(world, dim.cube(1), x + 2 * i, 5) for i in range(1 + has_b)]
        joint_class = getattr(t, f"{kind}Joint" + "2D" * (dim.n == 2))
        return joint_class(*ends, *arguments, name=kind, break_force=1e6, **settings)

    powered = {"motor": MOTOR, "drive": DRIVE, "friction": 0.125, "limit_spring": SPRING}
    joints = [
        new("Fixed", enable_collision=True, break_torque=1e5),
        new("Hinge", limits=(-30, 40), **powered),
        new("Hinge", has_b=False),
        new("Slider", axis=dim.vec(1, 0), limits=(-1, 2), **powered),
        new("Distance", limits=(1, 3), **powered),
        new("Spring", rest_length=1.5, stiffness=40, damping=2, limits=(0.5, 4)),
        new("Pulley", None, None, dim.vec(40, 9), dim.vec(48, 9), 2),
    ]
    if dim.n == 3:
        ball = {"swing_limit": 30, "twist_limits": (-10, 20), "limit_spring": SPRING}
        return [
            *joints,
            new("Ball", friction=0.125, drive=t.Drive(0, 10, 1), **ball),
            new("Configurable", y=AXIS, angular_x=t.Axis.FREE, angular_z=t.Axis(motor=MOTOR)),
        ]
    return [
        *joints,
        new("Wheel", limits=(-1, 1), motor=MOTOR, stiffness=50, damping=3, friction=0.125),
        new("Target", has_b=False, target=(60, 6), stiffness=20, damping=2, max_force=90),
        new("Relative", linear_offset=(1, 1), angular_offset=10, max_force=70, max_torque=60),
        new("Friction", max_force=3, max_torque=4),
    ]


def joints(dim):
    world = dim.world(threads=1)
    made = new_joints(dim, world)
    yield "joints never added", {"world": world, "joints": made}
    for joint in made:
        world.add_joint(joint)
    gear = (t.GearJoint if dim.n == 3 else t.GearJoint2D)(made[1], made[2], 2, name="Gear")
    yield "gear never added", {"world": world, "joints": [gear]}
    made.append(world.add_joint(gear))
    made[0].note = "an attribute of the user's"
    run(world, 3)
    things = {"world": world, "joints": made}
    yield "joints", things
    made[0].break_force = 0.001
    made[0].a.add_force(dim.vec(500, 0))
    world.step()
    assert made[0].is_broken
    yield "broken joint", things
    world.remove(made[3].a)
    yield "joint of a removed body", things
    for joint in reversed(world.joints):
        world.remove(joint)
    world.step()
    yield "removed joints", things


def characters(dim):
    world = dim.world(threads=1)
    dim.floor(world, "box")
    dim.fix(world, dim.box(1, 4, 4), 1.25, 2, name="wall")
    kind = t.CharacterController if dim.n == 3 else t.CharacterController2D
    hero = kind(world, dim.vec(0, 1.125), 0.375, 2, 0.25, 40, mass=80, push_force=200, name="hero")
    hero.desired_velocity = dim.vec(3, 0)
    run(world, 20)
    hero.crouch()
    world.step()
    assert hero.hits and hero.is_grounded
    things = {"world": world, "hero": hero, "body": hero.body}
    yield "character", things
    yield "character hits", [hero.ground, *hero.hits]
    world.remove(hero)
    world.step()
    yield "removed character", things


def new_wheels():
    settings = {"suspension": SUSPENSION, "tyre": TYRE, "width": 0.2, "mass": 15, "drive": 1}
    return [
        t.Wheel((x, -0.25, z), 0.4, steers=z > 0, name=f"wheel {x} {z}", **settings)
        for x in (-1, 1)
        for z in (-1.5, 1.5)
    ]


def vehicles():
    yield "wheels never added", new_wheels()
    presets = {
        "car with a trailer": lambda world: t.Vehicle.car(world, trailer=True),
        "tank": t.Vehicle.tank,
        "carriage": t.Vehicle.carriage,
        "train": lambda world: t.Vehicle.train(world, track=[(0, 0, 50), (0, 0, -50)], wagons=1),
        "vehicle of the user's": lambda world: t.Vehicle(
            world.add_rigidbody(t.Box((2, 0.5, 4)), position=(0, 0.75, 0), mass=900),
            new_wheels(),
            engine=ENGINE,
            gearbox=GEARBOX,
            name="buggy",
        ),
    }
    for name, make in presets.items():
        world = t.World(threads=1)
        world.add_collider(t.Plane())
        vehicle = make(world)
        vehicle.throttle, vehicle.steer = 1, 0.25
        run(world, 10)
        things = {"world": world, "vehicle": vehicle, "wheels": vehicle.wheels}
        things |= {"trailers": vehicle.trailers, "hitches": vehicle.hitches}
        things["trailers' wheels"] = [trailer.wheels for trailer in vehicle.trailers]
        yield name, things
        if name == "car with a trailer":
            yield "wheel alone", vehicle.wheels[1]
        world.remove(vehicle)
        world.step()
        yield f"removed {name}", things
        for trailer in things["trailers"]:
            if not trailer.is_removed:
                world.remove(trailer)
                yield f"removed {name}, trailer too", things


def articulations():
    world = t.World(threads=1)
    base, link = (world.add_rigidbody(t.Sphere(0.25), position=(x, 1, 0)) for x in (0, 1))
    hinge = t.HingeJoint(link, base, drive=DRIVE, passive=t.Passive(0.5, 0.25, 2, 10), name="elbow")
    arm = t.Articulation([world.add_joint(hinge)], "arm")
    arm.joint_targets, arm.joint_forces = 0.5, 2
    run(world, 3)
    yield "articulation", {"arm": arm, "passive": hinge.passive}


def ragdolls():
    world = t.World(threads=1)
    world.add_collider(t.Plane())
    yield "humanoid", t.Ragdoll.humanoid(t.World(threads=1), height=1.5, mass=50)
    doll = t.Ragdoll(world, bones(), (0, 0.5, 0), name="doll")
    things = {"world": world, "doll": doll}
    run(world, 3)
    yield "limp ragdoll", things
    yield "bone transforms", doll.pose
    doll.drive_to({"head": t.Quaternion.euler(20, 10, 5)}, 2, 30)
    world.step()
    yield "driven ragdoll", things
    doll.follow({}, (0, 1, 0), blend=0.5)
    world.step()
    yield "blending ragdoll", things
    doll.remove()
    world.step()
    yield "removed ragdoll", things


def subclasses():
    arena, spinner = Arena(), Spinner()
    arena.add_collider(t.Plane())
    ball = arena.add_rigidbody(t.Sphere(0.5), position=(5, 1, 0), name="ball")
    ball.on_collision_enter(arena.hear)
    ball.on_collision_enter(mark)
    hero = Hero(arena, (0, 1.125, 0))
    hero.health, spinner.speed = 3, 2.5
    yield "subclasses", {"world": arena, "ball": ball, "hero": hero, "spinner": spinner}


def scenes():
    scene = t.Scene(threads=1)
    crate, gone = scene.create("Crate", position=(0, 2, 0)), scene.create("Gone")
    disc = scene.create("Disc")
    parts = [crate.add_collider(t.Box((1, 1, 1))), crate.add_rigidbody(mass=2)]
    flat = [disc.add_collider(t.Circle(1)), disc.add_rigidbody2d()]
    destroyed = [gone.add_collider(t.Sphere(1)), gone.add_rigidbody()]
    scene.destroy(gone)
    scene.time.time_scale = 0.5
    scene.draw.line((0, 0, 0), (1, 2, 3), "red", duration=5)
    scene.draw.text("Score", (10, 20), "blue", 30, duration=5)
    scene.run_frame(0.1)
    yield "scene's worlds", [scene.world, scene.world2d, parts, flat]
    yield "scene's destroyed parts", destroyed
    yield "scene's snapshot", scene.snapshot()
    yield "scene's time", scene.time
    yield "scene's drawing", scene.draw


def tools():
    world = t.World(threads=1)
    world.add_collider(t.Mesh([(-9, 0, -9), (0, 0, 9), (9, 0, -9)], [(0, 1, 2)]), name="ground")
    ball = world.add_rigidbody(t.Sphere(0.5), position=(0, 0.5, 0), name="ball")
    hinge = world.add_joint(t.HingeJoint(world.add_rigidbody(t.Sphere(1), position=(0, 5, 0))))
    batch = t.WorldBatch(world, 2, threads=1)
    batch.step()
    yield "batch contacts", batch.contacts(ball)
    yield "batch freedoms", batch.joints(hinge).freedoms
    with t.record(world) as recorder, t.Profiler(world) as profiler:
        run(world, 3)
    yield "recorded frame", recorder.read()[-1]
    yield "step profiles", [profiler.last, profiler.mean]
    yield "costs", [profiler.costliest_bodies(), profiler.costliest_meshes()]
    world.add_rigidbody(t.Sphere(1), position=(0, 0.25, 0), mass=1e7, name="anvil")
    yield "findings", [*t.doctor(world), t.Finding("code", "Ball", "Wrong.", "Mend.", "game.py:7")]


def tasks():
    made = [gym.CartPole(), gym.Lander(), gym.Walker()]
    yield "tasks", made
    yield "built tasks", [(task.build(), task) for task in made]
    yield "view", gym.View(np.array([1.0, 2, 3]), 4, (1, 0, 0))


def learning():
    yield "legged tasks", [gym.Quadruped(), gym.Humanoid()]
    env, envs = gym.Env(gym.CartPole, threads=1), gym.VectorEnv(gym.CartPole, 2, threads=1)
    env.reset(seed=1)
    envs.reset(seed=[1, 2])
    envs.step([0, 1])
    yield "environments", [env, envs]


def soft_bodies(dim):
    world = dim.world()
    dim.floor(world)
    rope = world.add_rope(np.linspace(dim.vec(0, 2), dim.vec(1, 2), 5), pinned=[0], name="Rope")
    rope.pin(3, dim.add(world, dim.ball(0.1), 0.75, 2))
    rope.tear([3])
    grid = t.cloth_grid(dim.vec(2, 2), dim.vec(1, 0), dim.vec(0, -1, 1), 3, 2)
    sheet = world.add_cloth(*grid, pinned=[0, 2], material=RUBBER, tear_strain=0.5)
    jelly = world.add_soft_body(dim.cube(0.4), position=dim.vec(-2, 0.21), resolution=1)
    jelly.user_data = "lime"
    gone = world.add_rope([dim.vec(0, 5), dim.vec(1, 5)], name="Gone")
    world.remove(gone)
    run(world, 5)
    yield "soft bodies", {"world": world, "bodies": [rope, sheet, jelly, gone]}
    sheet.velocities = np.outer(np.arange(6), dim.vec(0, -20))
    world.step()
    (tear,) = world.tear_events()
    yield "tear", tear


def samples():
    for group in (
        values,
        errors,
        calculations,
        vehicles,
        ragdolls,
        articulations,
        subclasses,
        scenes,
        tools,
        tasks,
        learning,
    ):
        yield from group()
    for label, dim in DIMENSIONS.items():
        for group in (bodies, joints, characters, soft_bodies):
            yield from ((f"{name} {label}", value) for name, value in group(dim))


def reading_of(name, value, data):
    # A scene's things come back without their GameObjects, and a snapshot without user_data.
    reading = read(pickle.loads(data) if "scene's" in name or "snapshot" in name else value, [])
    if name.startswith("just removed"):
        # A copied world's events hold stand-ins for what was removed since its last step, and not
        # the twins. That is no promise, so the events are not read.
        dict(reading["mapping"])["world"]["calls"] = []
    return reading


def write(path, names=()):
    """Writes all samples, or only those with these names."""
    with tarfile.open(path, "x:xz") as archive:  # Never over an archive that is there.
        for name, value in samples():
            if names and name not in names:
                continue
            data = pickle.dumps(value)
            reading = reading_of(name, value, data)
            for ending, content in (("pickle", data), ("json", json.dumps(reading).encode())):
                entry = tarfile.TarInfo(f"{name}.{ending}")
                entry.size = len(content)
                archive.addfile(entry, io.BytesIO(content))


if __name__ == "__main__":
    warnings.simplefilter("ignore", t.PhysicsWarning)
    write(sys.argv[1], sys.argv[2:])
