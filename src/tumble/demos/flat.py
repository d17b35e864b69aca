"""Demos in 2D."""

import math

import numpy as np

from tumble.demos.props import STEEL, add_body, add_static, color
from tumble.demos.registry import demo
from tumble.physics import (
    BuoyancyEffector,
    Capsule2D,
    Chain,
    Circle,
    HingeJoint2D,
    Motor,
    PhysicsMaterial,
    Polygon,
    Rectangle,
    WheelJoint2D,
)
from tumble.scene import Scene


def _add_ground(scene: Scene, name: str, left: float, right: float, top: float = 0) -> None:
    size, middle = (right - left, top + 20), ((left + right) / 2, top / 2 - 10)
    add_static(scene, name, Rectangle(size), middle, color=None)


@demo(target=(0, 4.6), span=12)
def pyramid_2d(scene: Scene) -> None:
    """In 2D, a heavy disc is thrown through a pyramid of crates."""
    _add_ground(scene, "Floor", -100, 100)
    crate, rows = Rectangle((1, 1)), 8
    for row in range(rows):
        for i in range(rows - row):
            position = (1.05 * (i - (rows - row - 1) / 2), row + 0.5)
            add_body(scene, f"Crate {row + 1}.{i + 1}", crate, position, color=color(row), mass=10)
    rough = PhysicsMaterial(rolling_friction=0.3)
    add_body(scene, "Ball", Circle(1), (-10, 1), material=rough, mass=250, velocity=(9, 9))


@demo(target=(0, 5), span=12, seconds=7)
def shapes_2d(scene: Scene) -> None:
    """In 2D, every kind of shape rains on a paddle that turns in a bowl."""
    x = np.linspace(-9, 9, 37)
    add_static(scene, "Bowl", Chain(np.stack([x, 9 * (x / 9) ** 4], -1)), (0, 0), color=STEEL)
    paddle = add_body(scene, "Paddle", Rectangle((5, 0.4)), (0, 5), mass=20).rigidbody
    scene.world2d.add_joint(HingeJoint2D(paddle, motor=Motor(1.5, 2000)))
    star = Polygon(
        [
            (r * math.sin(math.tau * i / 10), r * math.cos(math.tau * i / 10))
            for i, r in enumerate((0.75, 0.36) * 5)
        ]
    )
    kinds = Circle(0.5), Rectangle((0.9, 0.9)), Capsule2D(0.33, 1.4), star
    for i in range(56):
        shape, position = kinds[i % 4], (1.7 * (i % 5 - 2) + 0.3 * math.sin(i), 8 + 0.4 * i)
        name = f"{type(shape).__name__} {i // 4 + 1}"
        add_body(scene, name, shape, position, rotation=37 * i, color=color(i), drag=0.8)


@demo(target=(0, 1), span=12, seconds=6)
def bridge_2d(scene: Scene) -> None:
    """In 2D, a car on sprung wheels drives over a bridge of hinged planks."""
    world, planks = scene.world2d, 10
    _add_ground(scene, "Left bank", -100, -5)
    _add_ground(scene, "Right bank", 5, 100)
    add_static(scene, "Buffer", Rectangle((0.6, 1.6)), (10.3, 0.8))
    previous = None
    for i in range(planks):
        name, x = f"Plank {i + 1}", i - 4.5
        plank = add_body(scene, name, Capsule2D(0.12, 0.96), (x, -0.12), rotation=90, mass=8)
        plank.color = color(1 + i % 2)
        world.add_joint(HingeJoint2D(plank.rigidbody, previous, (x - 0.5, -0.12)))
        previous = plank.rigidbody
    world.add_joint(HingeJoint2D(plank.rigidbody, None, (5, -0.12)))
    side = [(-1.5, -0.3), (1.5, -0.3), (1.5, 0.2), (0.7, 0.35), (0.2, 0.95), (-1.2, 0.95)]
    car = add_body(scene, "Car", Polygon(side), (-9, 1.1), color=color(0), mass=60).rigidbody
    for name, x in ("Rear wheel", -10), ("Front wheel", -8):
        tyre = PhysicsMaterial(friction=1)
        wheel = add_body(scene, name, Circle(0.5), (x, 0.5), material=tyre, mass=8).rigidbody
        world.add_joint(WheelJoint2D(wheel, car, motor=Motor(-7, 100)))


@demo(target=(0, 0.5), span=10, seconds=7)
def water_2d(scene: Scene) -> None:
    """In 2D, boards of 0.1 to 1.3 times the density of water fall into a pool."""
    _add_ground(scene, "Left bank", -100, -8, 0.6)
    _add_ground(scene, "Right bank", 8, 100, 0.6)
    _add_ground(scene, "Bed", -8, 8, -3.5)
    pool = scene.create("Water", position=(0, -1.75))
    water = BuoyancyEffector(1000, drag=5)
    pool.add_collider(Rectangle((16, 3.5)), is_trigger=True, effector=water)
    for i in range(7):
        density, position = 100 + 200 * i, (2.2 * i - 6.6, 0.8 + 0.4 * i)
        name, board = f"Density {density}", Rectangle((1.7, 1))
        add_body(scene, name, board, position, color=color(i), density=density)
