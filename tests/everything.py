"""A world that uses all of the engine, and a script of what is done to it at each step.

Only exact arithmetic goes in, so that no library's sines or random numbers are in the result.
Run as a program, it prints the state hashes that test_pinned_hash.py and .ci/other-builds compare.
"""

import itertools
import json
from types import SimpleNamespace

import numpy as np
from dimensions import DIMENSIONS

import tumble
from tumble import Axis, CollisionDetection, Drive, Motor

STEPS = 90


def joint_class(dim, name):
    return getattr(tumble, f"{name}Joint" + "2D" * (dim.n == 2))


def hinge(dim, a, b=None, **settings):
    axis = {"axis": (0, 0, 1)} if dim.n == 3 else {}
    return a._world.add_joint(joint_class(dim, "Hinge")(a, b, **axis, **settings))


def build(dim, threads=1, crowd=False):
    """With `crowd`, there are enough bodies for a step to use its threads."""
    world = dim.world(threads=threads, wind=dim.vec(1, 0), layer_names={0: "Default", 3: "Ghost"})
    world.ignore_layer_collision("Ghost", "Ghost")
    dim.floor(world, "mesh", 240)
    parts = SimpleNamespace(dim=dim, world=world)
    _add_pile(parts, {2: (40, 12), 3: (10, 5, 10)}[dim.n] if crowd else (3, 3, 1)[: dim.n])
    _add_oddities(parts)
    _add_joints(parts)
    _add_kits(parts)
    return parts


def _add_pile(parts, counts):
    dim = parts.dim
    corners = np.array([(-4, -4, -3), (4, -3, -4), (1, 4, 0), (-3, -4, 4), (4, -4, 3)]) / 8
    hull = tumble.ConvexHull(corners) if dim.n == 3 else tumble.Polygon(corners[:3, :2])
    kinds = [dim.convex(kind) for kind in dim.convex_kinds if kind != "hull"]
    shapes = itertools.cycle([*kinds, hull])
    rubber = tumble.PhysicsMaterial(bounciness=0.5, rolling_friction=0.125)
    materials = itertools.cycle([None, rubber, tumble.PhysicsMaterial(0.75, 0.25)])
    parts.pile = [
        parts.world.add_rigidbody(
            next(shapes),
            position=[1.125 * x - 5 + i % 7 / 64, 1.25 * y + 1, *(1.125 * k - 5 for k in z)],
            material=next(materials),
        )
        for i, (x, y, *z) in enumerate(itertools.product(*map(range, counts)))
    ]


def _add_oddities(parts):
    dim, world = parts.dim, parts.world
    ball, cube = dim.ball(0.25), dim.cube(1)
    parts.sleeper = dim.add(world, cube, 45, 0.5, name="sleeper")
    compound = dim.add(world, cube, 48, 2, density=4, angular_velocity=dim.about_z(2))
    compound.add_collider(dim.box(2, 0.25), position=dim.vec(0.5, 0.75), rotation=dim.rotation(20))
    lopsided = dim.add(world, cube, 52, 1, rotation=dim.rotation(40), drag=0.5)
    lopsided.center_of_mass = dim.vec(0.25, 0)
    dim.add(world, ball, 55, 20, drag_coefficient=1, interpolation=tumble.Interpolation.INTERPOLATE)
    dim.add(world, cube, 57, 2, 1, constraints=tumble.Constraints.FREEZE_ROTATION, layer="Ghost")
    dim.add(world, cube, 57, 0.5, layer="Ghost")
    world.ignore_collision(dim.add(world, cube, 60, 0.5), dim.add(world, cube, 60.25, 2))
    dim.add(world, None, 62, 50, gravity_scale=0.5)
    for y, mode in enumerate(CollisionDetection.__members__.values()):
        dim.add(world, dim.ball(0.125), -8, 1 + y / 2, 200, collision_detection=mode)
    dim.fix(world, dim.box(0.125, 20, 20), 43, 10)
    parts.lift = dim.add(world, dim.box(3, 0.5), 66, 0.25, is_kinematic=True, name="lift")
    dim.add(world, cube, 66, 1)
    dim.fix(world, dim.box(4, 0.5), 72, 0.25, surface_velocity=dim.vec(1, 0))
    dim.add(world, cube, 71, 1)
    dim.fix(world, dim.box(2, 0.25), 77, 2, one_way=True)
    dim.add(world, ball, 77, 0.5, 0, 7)
    effectors = [
        tumble.BuoyancyEffector(20),
        tumble.AreaEffector(dim.vec(0, 12)),
        tumble.PointEffector(-30, falloff="inverse_linear"),
    ]
    for i, effector in enumerate(effectors):
        dim.fix(world, dim.cube(4), 82 + 5 * i, 2, is_trigger=True, effector=effector)
        dim.add(world, dim.cube(0.5), 82.5 + 5 * i, 4.5, rotation=dim.rotation(10))
    if dim.n == 3:
        hills = tumble.HeightField(np.arange(25).reshape(5, 5) % 3 / 4, 1)
        world.add_collider(tumble.Plane(), position=(0, -5, 0))
    else:
        hills = tumble.Polygon([(-2, 0), (2, 0), (2, 1), (0, 0.25), (-2, 1)])
    dim.fix(world, hills, 100, 0)
    dim.add(world, ball, 100.75, 2)


def _add_joints(parts):
    dim, world = parts.dim, parts.world
    places = itertools.count(-14, -3)

    def new(**settings):
        return dim.add(world, dim.box(1, 0.5), next(places), 6, **settings)

    def join(kind, a, *arguments, **settings):
        return world.add_joint(joint_class(dim, kind)(a, *arguments, **settings))

    link = None
    for i in range(6):
        body = dim.add(world, dim.ball(0.25), -10 - i, 16, mass=50 if i == 5 else 1)
        join("Ball" if dim.n == 3 else "Hinge", body, link, anchor=dim.vec(-9.5 - i, 16))
        link = body
    parts.motor = hinge(dim, new(), motor=Motor(20, 50))
    join("Gear", parts.motor, hinge(dim, new(), friction=0.125), 2)
    hinge(dim, door := new(), anchor=door.position + dim.vec(1, 0), limits=(-30, 30))
    join("Slider", new(), axis=dim.vec(1, 1), limits=(-1, 1), drive=Drive(0.5, 10, 1))
    join("Distance", bob := new(), anchor_b=bob.position + dim.vec(1, 1), limits=(0, 2))
    join("Spring", bob := new(), anchor_b=bob.position + dim.vec(0, 1), stiffness=40, damping=1)
    a, b = new(), new(mass=2)
    join("Pulley", a, b, None, None, a.position + dim.vec(0, 4), b.position + dim.vec(0, 4))
    parts.weak = join("Fixed", new(), break_force=100, name="weak")
    if dim.n == 3:
        join("Configurable", new(), y=Axis((-1, 0)), angular_z=Axis(motor=Motor(1, 5)))
    else:
        for name in ("Wheel", "Target", "Relative", "Friction"):
            join(name, new())


def _add_kits(parts):
    dim, world = parts.dim, parts.world
    walker = tumble.CharacterController if dim.n == 3 else tumble.CharacterController2D
    parts.hero = walker(world, dim.vec(-70, 1.125), slope_limit=40, name="hero")
    parts.hero.desired_velocity = dim.vec(3, 0)
    dim.fix(world, dim.box(1, 0.25, 4), -68.5, 0.125)
    dim.add(world, dim.cube(1), -66.5, 0.5)
    if dim.n == 3:
        parts.doll = tumble.Ragdoll.humanoid(world, (0, 0.25, 20))
        parts.car = tumble.Vehicle.car(world, (10, 0, 40), trailer=True)
        rails = [(50, 0, 90), (50, 0, 60), (55, 0, 30)]
        others = (
            tumble.Vehicle.tank(world, (25, 0, 40)),
            tumble.Vehicle.carriage(world, (35, 0, 40)),
            tumble.Vehicle.train(world, track=rails, wagons=1),
        )
        for vehicle in (parts.car, *others):
            vehicle.throttle, vehicle.steer = 1, 0.25


def act(parts):
    """What happens before the next step. It depends on nothing but the world."""
    dim, world = parts.dim, parts.world
    now = round(world.time / world.fixed_delta_time)
    parts.lift.move_position(dim.vec(66, 0.25 + now / 64))
    parts.pile[now % len(parts.pile)].add_force(dim.vec(8, 0))
    if now % 20 == 5:
        dim.add(world, dim.ball(0.375), -4, 9, 0, -20, name="spawned")
    if now % 20 == 17:
        world.remove(world.rigidbodies[-1])
    if now == 30:
        parts.weak.a.add_force(dim.vec(500, 0))
        parts.hero.crouch()
    if now == 50:
        parts.motor.motor = Motor(-5, 50)
        parts.hero.jump(3)
    if now == 70:
        parts.sleeper.add_explosion_force(400, dim.vec(44, 0))
        parts.hero.stand()
    if dim.n == 3 and now == 20:
        parts.doll.drive_to({"head": tumble.Quaternion.euler(20, 10, 5)})
    if dim.n == 3 and 45 <= now < 65:
        parts.doll.follow({}, (0, 1, 20))
    if dim.n == 3 and now == 65:
        parts.doll.go_limp()
        parts.car.max_steer_angle = 25


def run(parts, steps):
    for _ in range(steps):
        act(parts)
        parts.world.step()


def final_hash(dim, threads=1):
    parts = build(dim, threads, crowd=True)
    run(parts, STEPS)
    return f"{parts.world.state_hash():016x}"


if __name__ == "__main__":
    print(json.dumps({name: final_hash(dim, 2) for name, dim in DIMENSIONS.items()}, indent=2))
