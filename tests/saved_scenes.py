"""Scenes that use everything that can be saved, and ways to compare two runs."""

import math

import numpy as np

import tumble as t

TETRA = [(0, 0, 0), (1, 0, 0), (0, 1, 0), (0, 0, 1)]
RAMP = t.Mesh([(-2, 0, -2), (-2, 0, 2), (2, 1, 2), (2, 1, -2)], [(0, 1, 2), (0, 2, 3)])


class Pusher(t.Behaviour):
    def __init__(self, strength, target):
        self.strength, self.target = strength, target

    def fixed_update(self):
        self.target.add_force(self.strength * self.transform.right)


def thing(scene, name, shape, body=None, **options):
    made = scene.create(name, **options)
    made.add_collider(shape)
    if body is not None:
        made.add_rigidbody(**body)
    return made


def solids(scene):
    world = scene.world
    world.layer_names[3] = "Ghosts"
    world.ignore_layer_collision(3, 3)
    thing(scene, "Floor", t.Plane(), color="gray", tag="Ground")
    thing(scene, "Ramp", RAMP, position=(0, 0, -6), scale=(1, 2, -1))
    thing(scene, "Hills", t.HeightField([(0, 0.2, 0), (0.3, 0, 0.1)], (2, 3)), position=(9, 0, 0))
    icy = t.PhysicsMaterial(0.1, 0.05, 0.3, 0.01, t.Combine.MINIMUM, t.Combine.MAXIMUM)
    shapes = t.Sphere(0.4), t.Box((1, 0.5, 0.7)), t.Capsule(0.3, 1.2), t.Cylinder(0.4, 0.6)
    for i, shape in enumerate((*shapes, t.ConvexHull(TETRA))):
        body = {"mass": 1 + i, "velocity": (1, 0, 0.3), "angular_velocity": (0, 1, 2), "drag": 0.1}
        pose = {"position": (0, 1, 3 * i - 6), "rotation": t.Quaternion.euler(10 * i, 20, 5)}
        thing(scene, f"Shape {i}", shape, body | {"material": icy}, scale=(1, 1.5, 1), **pose)
    turn = t.Quaternion.euler(0, 33, 12)
    rig = scene.create("Rig", position=(-6, 0.3, 0.1), rotation=turn, scale=(-1.1, 1.1, 1.1))
    truck = scene.create("Truck", parent=rig, position=(0.1, 2, 0), rotation=turn)
    thing(scene, "Cab", t.Box((1, 1, 1)), parent=truck, position=(1, 0.3, 0), scale=(1, 2, 1))
    truck.add_collider(t.Sphere(0.3), position=(-1, 0, 0.1))
    truck.add_rigidbody(density=300, angular_velocity=(1, 0, 0.5), velocity=(0, 1, 1))
    for x in (20, 20.3):
        thing(scene, "Ghost", t.Sphere(0.5), {}, position=(x, 1, 0), layer="Ghosts")
    a, b = (thing(scene, "Twin", t.Sphere(0.5), {}, position=(x, 1, 9)) for x in (20, 20.3))
    world.ignore_collision(a.rigidbody, b.colliders[0])
    belt = world.add_collider(t.Box((4, 1, 2)), position=(30, 0, 0), surface_velocity=(1, 0, 0))
    belt.one_way = True
    crate = world.add_rigidbody(t.Box((1, 1, 1)), position=(30, 1.2, 0), name="Crate")
    crate.add_collider(t.Sphere(0.2), position=(0, 0.7, 0), material=icy)
    crate.center_of_mass, crate.inertia_tensor = (0.1, 0, 0), (1, 2, math.inf)
    pool = t.BuoyancyEffector(flow=(0.2, 0, 0))
    world.add_collider(t.Box((4, 4, 4)), position=(40, 2, 0), is_trigger=True, effector=pool)
    frozen = t.Constraints.FREEZE_ROTATION_X | t.Constraints.FREEZE_POSITION_Z
    world.add_rigidbody(t.Sphere(0.5), position=(40, 3, 0), density=500, constraints=frozen)
    rocket = thing(scene, "Rocket", t.Sphere(0.5), {"use_gravity": False}, position=(50, 3, 0))
    rocket.add_behaviour(t.ConstantForce(relative_force=(0, 2, 0), torque=(0, 0, 0.1)))


def joints(world):
    def pair(i):
        x, turn = 5 * i, t.Quaternion.euler(10, 20 * i, 0)
        add, box = world.add_rigidbody, t.Box((0.5, 0.4, 0.3))
        a = add(box, position=(x + 1, 9, 20), rotation=turn, angular_velocity=(1, 2, 0))
        return a, add(box, position=(x, 9, 20), is_kinematic=i % 2 == 0, rotation=turn.inverse)

    add = world.add_joint
    add(t.FixedJoint(*pair(0), break_force=1e6))
    add(t.HingeJoint(*pair(2), (10, 9, 20), (0, 0.2, 1), (-30, 45), name="Door"))
    add(t.SliderJoint(*pair(4), axis=(1, 1, 0), limits=(-1, 1), motor=t.Motor(0.5, 30)))
    add(t.DistanceJoint(*pair(6)))
    add(t.SpringJoint(*pair(8), rest_length=0.5, stiffness=40, damping=1))
    add(t.BallJoint(*pair(10), (50, 9, 20), (1, 0, 0), 25, (-10, 20)))
    soft = t.Axis((-0.2, 0.2), limit_spring=t.Spring(200, 5))
    driven = t.Axis(drive=t.Drive(30, 5, 1))
    add(t.ConfigurableJoint(*pair(12), y=soft, angular_z=driven))
    add(t.HingeJoint(pair(14)[0], None, (70, 9, 20), (0, 0, 1), friction=2))


def machines(world):
    a, b, c, d = (world.add_rigidbody(t.Sphere(0.4), position=(i, 9, 30)) for i in range(4))
    driver = world.add_joint(t.HingeJoint(a, motor=t.Motor(2, 5)))
    world.add_joint(t.GearJoint(driver, world.add_joint(t.HingeJoint(b)), 2))
    world.add_joint(t.PulleyJoint(c, d, None, None, (2, 12, 30), (3, 12, 30), 1.5))


def flats(scene):
    world = scene.world2d
    world.gravity = (0.5, -5)
    thing(scene, "Ground", t.Chain([(-50, 1), (0, 0), (90, 1)]))
    world.add_collider(t.Rectangle((4, 0.2)), position=(3, 1), rotation=30, one_way=True)
    wind = t.AreaEffector((1, 0), mode=t.ForceMode.ACCELERATION)
    world.add_collider(t.Circle(4), is_trigger=True, effector=wind)
    world.add_collider(t.Circle(4), is_trigger=True, effector=t.PointEffector(-2))
    notched = t.Polygon([(0, 0), (1, 0), (1, 1), (0.5, 0.4), (0, 1)])
    for i, shape in enumerate((t.Circle(0.5), t.Rectangle((1, 2)), t.Capsule2D(0.3, 1), notched)):
        pose = {"position": (2 * i, 3, 1), "rotation": 33.3 * i, "scale": (1.2, 1)}
        thing(scene, f"Flat {i}", shape, {"angular_velocity": 1.0}, **pose)
    bodies = [
        world.add_rigidbody(t.Rectangle((1, 0.3)), position=(20 + 2 * i, 5), rotation=400 + i)
        for i in range(12)
    ]
    kinds = t.FixedJoint2D, t.SliderJoint2D, t.DistanceJoint2D, t.SpringJoint2D, t.WheelJoint2D
    for i, kind in enumerate((*kinds, t.RelativeJoint2D, t.FrictionJoint2D)):
        world.add_joint(kind(bodies[i], bodies[i + 1]))
    world.add_joint(t.TargetJoint2D(bodies[0], target=(20, 6), max_force=40))
    hinges = [world.add_joint(t.HingeJoint2D(b, motor=t.Motor(1, 2))) for b in bodies[8:10]]
    world.add_joint(t.GearJoint2D(*hinges, -3))
    world.add_joint(t.PulleyJoint2D(*bodies[10:], None, None, (40, 9), (42, 9)))


def everything():
    scene = t.Scene(gravity=(0, -9, 0.1), fixed_delta_time=1 / 60, substeps=5)
    solids(scene)
    joints(scene.world)
    machines(scene.world)
    flats(scene)
    thing(scene, "Spare", t.Sphere(1), {"mass": 3}, active=False, hidden=True)
    scene.find("Cab").add_behaviour(Pusher(2.5, scene.find("Shape 0").rigidbody))
    scene.find("Floor").user_data = {"score": [1, 2.5], "über": None}
    scene.input.bind_button("Dash", ["x", "left shift"])
    return scene


def states(scene, steps=0):
    """Every body's pose and velocities, in the order of creation, after so many steps."""
    for _ in range(steps):
        scene.step()
    bodies = [*scene.world.rigidbodies, *scene.world2d.rigidbodies]
    names = "position", "rotation", "velocity", "angular_velocity"
    return np.hstack([[], *(np.ravel(getattr(b, name)) for b in bodies for name in names)])
