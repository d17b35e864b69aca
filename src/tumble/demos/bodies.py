"""Demos of rigid bodies, friction and bounce."""

import math

import numpy as np

from tumble.demos.props import add_body, add_floor, add_static, color
from tumble.demos.registry import demo
from tumble.physics import (
    Box,
    Capsule,
    Combine,
    ConvexHull,
    Cylinder,
    Mesh,
    PhysicsMaterial,
    Quaternion,
    Sphere,
    Vector3,
)
from tumble.scene import Scene


@demo(eye=(7, 5.5, 12.5), target=(0.5, 3, -1))
def pyramid(scene: Scene) -> None:
    """A heavy ball is thrown through a pyramid of crates."""
    add_floor(scene)
    crate, rows = Box((1, 1, 1)), 7
    for row in range(rows):
        for i in range(rows - row):
            position = (1.05 * (i - (rows - row - 1) / 2), row + 0.5, 0)
            add_body(scene, f"Crate {row + 1}.{i + 1}", crate, position, color=color(row), mass=10)
    rough = PhysicsMaterial(rolling_friction=0.3)
    add_body(scene, "Ball", Sphere(1), (-9, 1, 9), material=rough, mass=250, velocity=(8, 7, -8))


@demo(eye=(0, 7.5, 10), target=(0, 0, 1), seconds=11)
def dominoes(scene: Scene) -> None:
    """A spiral of dominoes topples from one push."""
    add_floor(scene)
    tile, angle = Box((0.7, 1.4, 0.18)), 0.0
    for i in range(44):
        radius = 5 - 0.28 * angle
        position = (radius * math.cos(angle), 0.7, radius * math.sin(angle))
        rotation = Quaternion.euler(0, -math.degrees(angle), 0)
        name, angular_velocity = f"Domino {i + 1}", (3 if i == 0 else 0, 0, 0)
        add_body(
            scene,
            name,
            tile,
            position,
            rotation=rotation,
            color=color(i // 2),
            angular_velocity=angular_velocity,
        )
        angle += 0.75 / radius


@demo(eye=(0, 3.5, 11), target=(0, 2.4, 0))
def bounce(scene: Scene) -> None:
    """Six balls, of bounciness 0 to 1, are dropped side by side."""
    add_floor(scene)
    for i in range(6):
        rubber = PhysicsMaterial(bounciness=i / 5, bounce_combine=Combine.MAXIMUM)
        name, position = f"Bounciness {i / 5:.1f}", (1.8 * i - 4.5, 5, 0)
        add_body(scene, name, Sphere(0.6), position, color=color(i), material=rubber)


@demo(eye=(8, 7, 13), target=(0, 1, 1), seconds=4)
def friction(scene: Scene) -> None:
    """On a 25° ramp, the blocks with friction under tan 25° = 0.47 slide."""
    add_floor(scene)
    tilt = Quaternion.euler(25, 0, 0)
    ramp = add_static(scene, "Ramp", Box((10, 0.4, 10)), (0, 1.9, 0), rotation=tilt)
    for i, coefficient in enumerate((0.1, 0.2, 0.3, 0.4, 0.5)):
        surface = PhysicsMaterial(friction=coefficient, friction_combine=Combine.MINIMUM)
        position = ramp.transform.transform_point(Vector3(1.8 * i - 3.6, 0.5, -4))
        name, block = f"Friction {coefficient}", Box((1.2, 0.6, 1.2))
        add_body(scene, name, block, position, rotation=tilt, color=color(i), material=surface)


@demo(eye=(0, 11, 13), target=(0, 1.5, 0), seconds=6)
def shapes(scene: Scene) -> None:
    """Every kind of shape rains into a bowl made of triangles."""
    add_floor(scene)
    add_static(scene, "Bowl", _bowl(radius=6, depth=2.5), (0, 0.05, 0))
    gem = ConvexHull(0.7 * np.vstack([np.eye(3), -np.eye(3)]))
    kinds = Sphere(0.5), Box((0.9, 0.9, 0.9)), Capsule(0.35, 1.4), Cylinder(0.5, 0.7), gem
    for i in range(120):
        shape, angle = kinds[i % len(kinds)], 2.4 * i  # The golden angle keeps neighbours apart.
        position = (3 * math.cos(angle), 4 + 0.35 * i, 3 * math.sin(angle))
        name, rotation = f"{type(shape).__name__} {i // 5 + 1}", Quaternion.euler(37 * i, 53 * i, 0)
        add_body(scene, name, shape, position, rotation=rotation, color=color(i), drag=0.6)


def _bowl(radius: float, depth: float, rings: int = 8, sides: int = 32) -> Mesh:
    r, angle = np.meshgrid(np.linspace(0, 1, rings + 1), np.linspace(0, math.tau, sides + 1))
    points = np.stack([radius * r * np.cos(angle), depth * r**3, radius * r * np.sin(angle)], -1)
    index = np.arange(r.size).reshape(r.shape)
    a, b, c, d = index[:-1, :-1], index[1:, :-1], index[1:, 1:], index[:-1, 1:]
    return Mesh(points.reshape(-1, 3), np.stack([a, b, c, a, c, d], -1).reshape(-1, 3))
