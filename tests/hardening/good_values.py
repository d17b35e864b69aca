"""A value that an argument of a given name will usually take."""

import enum
import math

import numpy as np
from hardening.members import REQUIRED, parameters

import tumble as t
from tumble.physics.body import BodyBase

MAKERS = {}
IN_SCENES = "Scene", "GameObject", "Transform", "ConstantForce", "Camera"


def named(names):
    def register(maker):
        MAKERS.update(dict.fromkeys(names.split(), maker))
        return maker

    return register


def made_by(*kinds):
    return lambda v: v.make(v.rng.choice(kinds))


def one_of(*values):
    return lambda v: v.rng.choice(values)


def between(low, high):
    return lambda v: v.rng.uniform(low, high)


class Values:
    """For one call. `owner` is the object that is called, or the class that is made."""

    def __init__(self, driver, owner, call=""):
        self.driver, self.rng, self.dim, self.owner = driver, driver.rng, driver.dim, owner
        self.kind = (owner if isinstance(owner, type) else type(owner)).__name__
        self.call = call
        is_spatial = self.kind in IN_SCENES and not call.startswith("add_")
        self.n = 3 if is_spatial or self.kind in ("Vector3", "Quaternion") else self.dim.n
        self.rows = len(owner) if isinstance(owner, t.BodyGroup) else self.rng.randrange(1, 4)

    def arguments(self, function):
        """Those by position, and those by keyword."""
        listed = parameters(function)
        share = min(0.4, 2.5 / max(len(listed), 1))
        return (
            [self.good(name, default) for name, default, is_named in listed if not is_named],
            {
                name: self.good(name, default)
                for name, default, is_named in listed
                if is_named and (default is REQUIRED or self.rng.random() < share)
            },
        )

    def make(self, kind):
        by_position, by_keyword = Values(self.driver, kind).arguments(kind)
        try:
            return kind(*by_position, **by_keyword)
        except (ValueError, TypeError, t.RemovedError):
            return None

    def good(self, name, like=None):
        """Without a maker of that name, a value of the same sort as `like`."""
        for key in (f"{self.kind}.{name}", f"{self.call}.{name}", name):
            if key in MAKERS:
                return MAKERS[key](self)
        if isinstance(like, bool):
            return self.rng.random() < 0.5
        if isinstance(like, enum.Flag):
            return type(like)(self.rng.randrange(64))
        if isinstance(like, enum.Enum):
            return self.rng.choice(list(type(like)))
        if isinstance(like, int | float) and 0 < like < math.inf:
            return like * self.rng.uniform(0.5, 1)
        if like is None or like is REQUIRED or isinstance(like, int | float):
            return self.rng.uniform(0.1, 1)
        return like

    def each(self, maker):
        """A row for each body of a group; one row stands for all in a batch."""
        if self.kind.startswith("Batch"):
            return maker(self)
        return np.array([maker(self) for _ in range(self.rows)])

    def some(self, *kinds):
        return self.driver.some(kinds)


@named("direction axis swing_axis displacement desired_velocity wind surface_velocity flow offset")
@named("linear_offset center_of_mass relative_force up normal onto other forward angles")
@named("from_direction to_direction euler_angles hinge_axis")
def vector(v, size=1):
    return tuple(v.rng.uniform(-size, size) for _ in range(v.n))


@named("position origin start end point target anchor anchor_a anchor_b pulley_a pulley_b")
@named("connected_anchor local_position pixel")
def place(v):
    x, y, *z = vector(v, 2)
    return x, y + 2.25, *z


@named("velocity force gravity")
def strong(v):
    return vector(v, v.rng.choice((1, 1, 10, 100)))


@named("angular_velocity torque relative_torque")
def spin(v):
    return vector(v, 5) if v.n == 3 else v.rng.uniform(-5, 5)


@named("rotation local_rotation target_rotation connected_rotation inertia_tensor_rotation")
@named("Quaternion.other Quaternion.target")
def rotation(v):
    return t.Quaternion.euler(*vector(v, 180)) if v.n == 3 else v.rng.uniform(-400, 400)


@named("size scale local_scale")
def size(v):
    return tuple(v.rng.uniform(0.3, 1.5) for _ in range(v.n))


@named("points vertices")
def outline(v):
    angles = np.linspace(0, 2 * math.pi, 7)[:-1]
    reach = [v.rng.uniform(0.3, 1) for _ in angles]
    return np.transpose([np.cos(angles) * reach, np.sin(angles) * reach, [0.4, -0.4] * 3][: v.n])


def shape_kinds(n):
    if n == 2:
        return t.Circle, t.Rectangle, t.Capsule2D, t.Polygon, t.Chain, t.Tilemap
    return t.Sphere, t.Box, t.Capsule, t.Cylinder, t.ConvexHull, t.Mesh, t.HeightField, t.Plane


@named("shape")
def shape(v):
    if v.rng.random() < 0.5:
        return v.dim.convex(v.rng.choice(v.dim.convex_kinds))
    return v.make(v.rng.choice(shape_kinds(v.dim.n)))


def joint_kinds(n):
    named_so = [getattr(t, name) for name in t.__all__ if "Joint" in name[1:]]
    return [kind for kind in named_so if kind._dimensions == n]


def hinge(v):
    return v.some(t.HingeJoint, t.HingeJoint2D)


def body(v):
    return v.some(BodyBase)


def collider(v):
    return v.some(t.Collider, t.Collider2D)


def part(v):
    return v.rng.choice((body, body, collider))(v)


def soft_body(v):
    return v.some(t.SoftBody)


def filtered(v):
    return soft_body(v) if v.rng.random() < 0.2 else part(v)


@named("SoftBody.positions")
def vertex_places(v):
    is_there = v.owner is not t.SoftBody and not v.owner.is_removed
    return v.owner.rest_positions + vector(v) if is_there else outline(v)


@named("thing")
def removable(v):
    kits = t.CharacterController, t.CharacterController2D, t.Vehicle, t.BodyGroup
    return v.rng.choice((part(v), part(v), v.some(t.Joint), v.some(*kits), soft_body(v)))


def several(maker):
    return lambda v: list(dict.fromkeys(maker(v) for _ in range(v.rng.randrange(1, 4))))


def each(maker):
    return lambda v: v.each(maker)


def of_kind(*kinds):
    return lambda v: v.some(*kinds)


def in_batch(*kinds):
    """The batch knows only what its world held when it was made."""
    return lambda v: v.driver.some(kinds, v.driver.batched[id(v.owner)])


@named("bones")
def bones(v):
    return [
        t.Bone("root", None, (0, 0, 0), (0, 0.5, 0)),
        t.Bone("head", "root", (0, 0.5, 0), (0, 1, 0), hinge_axis=v.rng.choice((None, (1, 0, 0)))),
    ]


@named("wheels")
def wheels(v):
    return [t.Wheel((x, -0.3, z), drive=1) for x in (-1, 1) for z in (-1, 1)[v.rng.randrange(2) :]]


@named("elapsed")
def few_steps(v):
    return v.rng.uniform(0, 3) * v.driver.world.fixed_delta_time


@named("routine")
def routine(v):
    react = v.driver.react
    return (react() for _ in range(3))


for names, maker in {
    "a body trailer.body": body,
    "b": lambda v: body(v) if v.rng.random() < 0.7 else None,
    "ignore_collision.a ignore_collision.b why.a why.b ignore is_touching.other": filtered,
    "part": part,
    "soft_body.body": in_batch(t.SoftBody),
    "SoftBody.vertices SoftBody.elements pinned": one_of(0, [0, -1], [1], []),
    "SoftBody.velocities SoftBody.force": strong,
    "SoftBody.to": body,
    "pin.at": place,
    "resolution": one_of(1, 2),
    "thickness": between(0.01, 0.1),
    "SoftBody.damping poisson_ratio tear_strain": between(0.01, 0.4),
    "loop self_collision soft_bodies": one_of(True, False),
    "collider_a collider_b": collider,
    "hinge_a hinge_b": hinge,
    "bodies": several(body),
    "world": lambda v: v.driver.world,
    "joint": lambda v: v.make(v.rng.choice(joint_kinds(v.n))),
    "trailer": of_kind(t.Vehicle),
    "parent original destroy.target": of_kind(t.GameObject),
    "Transform.parent": of_kind(t.Transform),
    "images.size": one_of((4, 3)),
    "imu.body WorldBatch.bodies objects against relative_to": in_batch(BodyBase),
    "WorldBatch.colliders": in_batch(t.Collider, t.Collider2D),
    "joints": in_batch(t.HingeJoint, t.HingeJoint2D, t.BallJoint, t.SliderJoint2D),
    "characters": in_batch(t.CharacterController, t.CharacterController2D),
    "vehicles": in_batch(t.Vehicle),
    "to": lambda v: v.driver.world,
    "mask": lambda v: [
        v.rng.random() < 0.5 for _ in range(len(getattr(v.owner, "_batch", v.owner)))
    ],
    "handler function": lambda v: v.driver.react,
    "behaviour": lambda v: v.driver.script(),
    "kind": lambda v: v.driver.script,
    "positions origins closest_point_batch.points": each(place),
    "directions velocities forces displacements desired_velocities": each(vector),
    "rotations": each(rotation),
    "angular_velocities torques": each(spin),
    "inertia_tensor": lambda v: size(v) if v.n == 3 else 0.5,
    "triangles": one_of([(0, 1, 2), (2, 3, 4), (4, 5, 0)], [(0, 2, 4)]),
    "heights": lambda v: [vector(v) for _ in range(3)],
    "tiles": one_of(["##.", ".##"], [[1]]),
    "Tilemap.tiles": one_of([[1, 1, 0], [0, 2, 1]], [[1, 1], [1, 1]], [[0, 0], [0, 0]]),
    "set_heights.heights": lambda v: [[v.rng.uniform(-1, 3)]],
    "set_tiles.tiles": one_of([[0]], [[1]]),
    "Collider.x Collider.z Collider2D.x Collider2D.y tile columns rows": one_of(0, 1),
    "limits twist_limits": one_of(None, (0, 0), (-0.5, 1), (0, 40), (-math.inf, 1)),
    "swing_limit": one_of(None, 30, (10, 80)),
    "distance_axes": one_of("x", "xz", "xyz"),
    "material materials": made_by(t.PhysicsMaterial),
    "effector": made_by(t.AreaEffector, t.PointEffector, t.BuoyancyEffector),
    "motor": made_by(t.Motor),
    "drive": made_by(t.Drive),
    "passive": made_by(t.Passive),
    "Articulation.joints": lambda v: [hinge(v)],
    "articulation": lambda v: next(iter(v.driver.world.articulations), None),
    "link": lambda v: v.rng.choice(v.owner._tree.links).name,
    "link.name": lambda v: v.rng.choice(v.owner.links).name,
    "joint_positions joint_velocities joint_targets joint_target_velocities": between(-1, 1),
    "joint_forces accelerations Articulation.start": between(-9, 9),
    "drive_stiffness drive_damping max_forces": between(0, 9),
    "joint_armature joint_damping joint_friction": between(0, 1),
    "base_position": place,
    "base_rotation": rotation,
    "base_velocity": vector,
    "base_angular_velocity": spin,
    "restarts": one_of(0, 1),
    "limit_spring swing_limit_spring": made_by(t.Spring),
    "limit_bounce swing_limit_bounce": made_by(t.Bounce),
    "x y z angular_x angular_y angular_z ConfigurableJoint.distance total_angle": made_by(t.Axis),
    "engine": made_by(t.Engine),
    "gearbox": made_by(t.Gearbox),
    "suspension": made_by(t.Suspension),
    "tyre": made_by(t.Tyre),
    "doll": of_kind(t.Ragdoll),
    "Tyre.forward": one_of((0.1, 0.5, 0.8)),
    "car.drive": one_of("front", "rear", "all"),
    "cast": one_of("ray", "sphere", "cylinder"),
    "falloff": one_of("constant", "inverse_linear", "inverse_squared"),
    "track": one_of([(0, 0, 30), (0, 0, 0), (4, 0, -30)]),
    "pose": lambda v: {"head": rotation(v)},
    "name tag": one_of("Ann", "Bo", "Ann/Bo", ""),
    "key": one_of("space", "a", "gamepad a", "gamepad 2 left stick up"),
    "stick": one_of("gamepad left stick", "gamepad 2 right stick"),
    "trigger": one_of("gamepad left trigger", "gamepad 2 right trigger"),
    "move_stick.position": one_of((0, 0), (0.5, -1)),
    "Input.number": one_of(1, 2),
    "color": one_of("red", "#123456"),
    "space": one_of("self", "world"),
    "model sprite Transform.up": one_of(None),
    "layer index seed gear friction_priority bounce_priority": one_of(0, 1),
    "ignore_layer_collision.a ignore_layer_collision.b": one_of(0, 1),
    "get_ignore_layer_collision.a get_ignore_layer_collision.b": one_of(0, 1),
    "layer_mask": one_of(1, 3, None),
    "layer_names": one_of(["Default", "Ghost"], {1: "Wall"}),
    "count axles WorldBatch.threads": one_of(2, 3),
    "threads wagons": one_of(1, 2),
    "substeps max_vertices": one_of(4, 5, 8),
    "dt fixed_delta_time": between(0.005, 0.03),
    "CharacterController.gravity CharacterController2D.gravity spring_gravity": one_of(None, 4),
    "knock_velocity": strong,
    "radius": between(0.2, 0.5),
    "height": between(1.1, 2),
    "break_force break_torque": one_of(5, 300, math.inf),
    "max_distance": one_of(2, 50, math.inf),
    "is_trigger is_kinematic one_way one_sided triggers enable_collision car.trailer": one_of(
        True, False
    ),
    "ignore_collision.ignore ignore_layer_collision.ignore": one_of(True, False),
    "constraints": lambda v: t.Constraints(v.rng.randrange(64)),
    "HingeJoint.torque HingeJoint2D.torque SliderJoint.force SliderJoint2D.force": between(-9, 9),
    "add_explosion_force.force PointEffector.force Drive.target Wheel.drive": between(0, 9),
    "BatchJoints.torques euler.x euler.y euler.z": between(-9, 9),
    "randomize.rotation randomize.position randomize.velocity": between(0, 1),
}.items():
    named(names)(maker)
