"""Demos of joints and ragdolls."""

import itertools
import math

from tumble.demos.props import STEEL, STONE, add_body, add_floor, add_static, color
from tumble.demos.registry import Point, demo
from tumble.kits import Ragdoll
from tumble.physics import (
    BallJoint,
    Box,
    Capsule,
    Combine,
    Cylinder,
    HingeJoint,
    Motor,
    PhysicsMaterial,
    Quaternion,
    SliderJoint,
    Sphere,
    Vector3,
)
from tumble.scene import GameObject, Scene

_WOOD = "#b98a54"
_SLICK = PhysicsMaterial(friction=0, friction_combine=Combine.MINIMUM)


def _add_part(
    owner: GameObject, name: str, size: Point, position: Vector3, rotation: Quaternion, paint: str
) -> None:
    part = owner.scene.create(name, position=position, rotation=rotation, parent=owner, color=paint)
    part.add_collider(Box(size))


@demo(eye=(3.5, 7, 8), target=(0, 0.8, 0), seconds=7)
def revolving_door(scene: Scene) -> None:
    """A walker pushes a revolving door round, and comes out on the other side."""
    add_floor(scene)
    for side, x in (("Left", -4), ("Right", 4)):
        add_static(scene, f"{side} wall", Box((4.6, 2.4, 0.3)), (x, 1.2, 0))
    door = add_body(scene, "Door", Cylinder(0.08, 2.3), (0, 1.2, 0), mass=80)
    for i in range(4):
        rotation = Quaternion.euler(0, 90 * i, 0)
        middle = rotation * Vector3(0.8, 0, 0)
        _add_part(door, f"Wing {i + 1}", (1.5, 2.2, 0.06), middle, rotation, color(3 + i))
    walker = add_body(
        scene,
        "Walker",
        Capsule(0.25, 1.75),
        (0.7, 0.9, 4),
        color=color(0),
        material=_SLICK,
        mass=70,
    )
    scene.world.add_joint(HingeJoint(door.rigidbody, friction=15))
    legs = Motor(speed=1.2, max_force=300)
    scene.world.add_joint(SliderJoint(walker.rigidbody, None, None, (0, 0, -1), (0, 8), legs))


@demo(eye=(3, 5.5, 14), target=(0, 3.8, 0), seconds=9)
def water_wheel(scene: Scene) -> None:
    """Balls pour from a chute into a wheel's buckets, and their weight turns it."""
    add_floor(scene)
    hub = (0, 2.8, 0)
    upright = Quaternion.euler(90, 0, 0)
    add_static(scene, "Post", Box((0.4, 3, 0.3)), (0, 1.5, -0.9))
    wheel = scene.create("Wheel", position=hub, color=_WOOD)
    wheel.add_collider(Cylinder(1.3, 1), rotation=upright)
    wheel.add_collider(Cylinder(2.2, 0.1), position=(0, 0, -0.55), rotation=upright)
    for i in range(10):
        rotation = Quaternion.euler(0, 0, 36 * i)
        paddle, lip = rotation * Vector3(1.7, 0, 0), rotation * Vector3(2.15, 0.15, 0)
        _add_part(wheel, f"Paddle {i + 1}", (0.9, 0.08, 1), paddle, rotation, STEEL)
        _add_part(wheel, f"Lip {i + 1}", (0.08, 0.38, 1), lip, rotation, STEEL)
    body = wheel.add_rigidbody(mass=60, angular_drag=1)
    scene.world.add_joint(HingeJoint(body, None, hub, (0, 0, 1), friction=5))

    slope, mouth = Quaternion.euler(0, 0, -8), Vector3(0.4, 5.5, 0)
    for name, z in (("Near rail", 0.16), ("Far rail", -0.16)):
        add_static(
            scene, name, Box((14, 0.1, 0.06)), mouth + slope * Vector3(-7, 0, z), rotation=slope
        )
    for i in range(26):
        position = mouth + slope * Vector3(-0.3 - 0.52 * i, 0.23, 0)
        add_body(scene, f"Ball {i + 1}", Sphere(0.22), position, color=color(5), mass=4, drag=0.5)


@demo(eye=(4, 6, 12), target=(0, 2.2, 0), seconds=6)
def rope_bridge(scene: Scene) -> None:
    """Crates land on a bridge of light planks, which sags and holds."""
    add_floor(scene)
    count, span, dip, top = 16, 9.0, 0.7, 3.0
    for name, x in (("Left cliff", -span / 2 - 1.6), ("Right cliff", span / 2 + 1.6)):
        add_static(scene, name, Box((3, top, 4)), (x, top / 2, 0), color=STONE)
    along = (i / count - 0.5 for i in range(count + 1))
    knots = [Vector3(span * s, top - dip * (1 - 4 * s * s), 0) for s in along]
    planks = []
    for i, (left, right) in enumerate(itertools.pairwise(knots)):
        middle = (left + right) / 2
        rotation = Quaternion.from_to_rotation(Vector3.right, right - left)
        name, shape = f"Plank {i + 1}", Box((0.48, 0.1, 2))
        plank = add_body(
            scene, name, shape, middle, rotation=rotation, color=_WOOD, mass=5, drag=0.5
        )
        planks.append(plank.rigidbody)
    for knot, a, b in zip(knots, [*planks, planks[-1]], [None, *planks[:-1], None], strict=True):
        for z in (-0.95, 0.95):
            scene.world.add_joint(BallJoint(a, b, knot + Vector3(0, 0, z)))
    for i, x in enumerate((-1.5, 0.2, 1.7)):
        position = (x, 3.6 + 0.8 * i, 0)
        add_body(
            scene, f"Crate {i + 1}", Box((0.9, 0.7, 0.9)), position, color=color(2 * i), mass=40
        )


@demo(eye=(1.5, 3.5, 10), target=(0, 2.2, 0), seconds=8)
def newtons_cradle(scene: Scene) -> None:
    """One ball strikes a row of four, and one ball leaves it."""
    add_floor(scene)
    scene.world.bounce_threshold = 0.05
    radius, length, top = 0.35, 3.0, 4.0
    add_static(scene, "Beam", Box((8.2, 0.16, 0.3)), (0, top + 0.15, 0))
    for name, x in (("Left post", -4.0), ("Right post", 4.0)):
        add_static(scene, name, Box((0.2, top + 0.1, 0.2)), (x, top / 2, 0))
    steel = PhysicsMaterial(friction=0, bounciness=1)
    for i in range(5):
        pivot = Vector3((i - 2) * (2 * radius + 0.002), top, 0)
        lift = Quaternion.euler(0, 0, -35 if i == 0 else 0)
        position = pivot + lift * Vector3(0, -length, 0)
        ball = scene.create(f"Ball {i + 1}", position=position, rotation=lift, color=color(i))
        ball.add_collider(Sphere(radius), material=steel)
        body = ball.add_rigidbody(mass=5, angular_drag=0)
        mass_properties = body.center_of_mass, body.inertia_tensor
        ball.add_collider(Cylinder(0.025, length), position=(0, length / 2, 0))
        body.center_of_mass, body.inertia_tensor = mass_properties  # The string weighs nothing.
        scene.world.add_joint(HingeJoint(body, None, pivot, (0, 0, 1)))


@demo(eye=(7, 5.5, 10.5), target=(0, 2, 1.5), seconds=8)
def ragdolls(scene: Scene) -> None:
    """Four ragdolls are shoved down a flight of stairs."""
    add_floor(scene)
    steps, rise, tread = 12, 0.28, 0.34
    for i in range(steps):
        height, depth = rise * (steps - i), tread + 2 * (i == 0)
        position = (0, height / 2, tread * (i + 1) - depth / 2 - 2)
        add_static(scene, f"Step {steps - i}", Box((6, height, depth)), position)
    for i in range(4):
        doll = Ragdoll.humanoid(
            scene.world,
            (1.3 * i - 1.95, rise * steps, -1.9),
            rotation=Quaternion.euler(0, 180 + 70 * i, 0),
            material=PhysicsMaterial(friction=0.2),
            name=f"Doll {i + 1}",
        )
        for body in doll.bodies.values():
            height = body.world_center_of_mass.y - rise * steps
            body.velocity = (0, 0, 1.5 + (0.8 + 0.3 * math.sin(i)) * height)
