"""Demos of cloth, ropes and soft solids."""

import math
from typing import Any

import numpy as np

from tumble.demos.props import STEEL, STONE, WOOD, add_bar, add_body, add_floor, add_static, color
from tumble.demos.registry import demo
from tumble.physics import (
    Box,
    Capsule2D,
    Chain,
    Circle,
    Cylinder,
    HingeJoint,
    Interpolation,
    PhysicsMaterial,
    Quaternion,
    Rectangle,
    Sphere,
    Vector3,
    cloth_grid,
)
from tumble.scene import Behaviour, Scene

_HEMP = "#d9b77c"
_SMOOTH = Interpolation.INTERPOLATE  # As soft bodies are drawn, so that their pins keep up.


class Gusts(Behaviour):
    """A wind along X that swells and veers, by sines whose periods share no multiple."""

    def fixed_update(self) -> None:
        t = self.time.fixed_time
        speed = 7.5 + 1.2 * math.sin(1.3 * t)
        veer = 2 * math.sin(13 * t) + 0.8 * math.sin(2.3 * t)
        self.scene.world.wind = speed, 0.6 * math.sin(5.1 * t), veer


@demo(eye=(1.6, 2.7, 4.4), target=(1.1, 3.35, 0), seconds=6)
def flag(scene: Scene) -> None:
    """A flag and a pennant fly in a gusty wind."""
    add_floor(scene)
    add_static(scene, "Pole", Cylinder(0.04, 4.6), (-0.06, 2.3, 0), color=STEEL)
    add_static(scene, "Finial", Sphere(0.08), (-0.06, 4.65, 0), color=color(2))
    vertices, triangles = cloth_grid((0, 0, 0), (2.1, 0, 0), (0, -1.4, 0), 28, 19)
    banner = scene.create("Flag", position=(0, 3.9, 0), color=color(0))
    banner.add_cloth(vertices, triangles, mass=0.4, bend_stiffness=4e-3, pinned=vertices[:, 0] == 0)
    vertices, triangles = cloth_grid((0, 0.2, 0), (2.6, 0, 0), (0, -0.4, 0), 27, 3)
    vertices[:, 1] *= 1 - vertices[:, 0] / 3
    pennant = scene.create("Pennant", position=(0, 4.3, 0), color=color(2))
    pennant.add_cloth(vertices, triangles, mass=0.06, pinned=vertices[:, 0] == 0)
    scene.create("Wind").add_behaviour(Gusts)


class Stroll(Behaviour):
    """Walks a character round a circle, faster and faster, and then stops it."""

    radius = 1.3  # m

    def start(self) -> None:
        self.angle = 0.0  # Degrees round the circle.

    def fixed_update(self) -> None:
        speed = float(
            np.interp(self.time.fixed_time, (0.3, 1, 2, 3, 5.7, 6.2), (0, 1.6, 1.6, 3.6, 3.6, 0))
        )
        self.angle += math.degrees(speed / self.radius) * self.time.delta_time
        heading = Quaternion.euler(0, self.angle, 0)
        self.transform.rotation = heading
        self.game_object.character_controller.desired_velocity = heading * Vector3(0, 0, -speed)


@demo(eye=(0, 2.7, 5.3), target=(0, 0.8, 0), seconds=8)
def cape(scene: Scene) -> None:
    """A character walks, runs and stops, and its cape streams out behind it and settles."""
    add_floor(scene)
    hero = scene.create("Hero", position=(Stroll.radius, 0.76, 0), color=color(5))
    hero.add_character_controller(radius=0.22, height=1.5, interpolation=_SMOOTH)
    hero.add_behaviour(Stroll)
    head = scene.create("Head", position=(0, 0.9, 0), parent=hero, color=_HEMP)
    head.add_collider(Sphere(0.17))
    # A part of a cone, which flares from a collar round the back of the neck.
    grid, triangles = cloth_grid((-1, 0), (2, 0), (0, 1), 17, 17)
    angle, drop = math.radians(85) * grid[:, 0], grid[:, 1]
    radius = np.interp(drop, (0, 0.125, 1), (0.17, 0.26, 0.5))
    vertices = np.stack([radius * np.sin(angle), -1.25 * drop, radius * np.cos(angle)], axis=1)
    cloak = scene.create("Cape", position=(0, 0.72, 0), parent=hero, color=color(0))
    cloak.add_cloth(
        vertices, triangles, mass=0.6, bend_stiffness=5e-4, self_collision=True, pinned=drop == 0
    )


@demo(eye=(0.5, 2.7, 6.6), target=(0, 1.3, 0), seconds=8)
def trampoline(scene: Scene) -> None:
    """A crate of 30 kg bounces on a trampoline of 1 kg, and comes to rest on it."""
    add_floor(scene)
    radius, height, sides = 1.5, 0.9, 24
    turns = np.linspace(0, math.tau, sides + 1)
    rim = np.stack([np.cos(turns), 0 * turns, np.sin(turns)], axis=1) * (radius + 0.06)
    rim[:, 1] = height
    for i in range(sides):
        add_bar(scene, f"Rim {i + 1}", rim[i], rim[i + 1], 0.06, color(2))
        if i % 4 == 0:
            add_bar(scene, f"Leg {i // 4 + 1}", rim[i], rim[i] * (1, 0, 1), 0.04, STEEL)
    square, triangles = cloth_grid((-1, 0, -1), (2, 0, 0), (0, 0, 2), 17, 17)
    # Each square ring of the grid becomes a circle.
    ring = abs(square).max(axis=1, keepdims=True)
    disc = radius * ring * square / np.maximum(np.linalg.norm(square, axis=1, keepdims=True), 1e-9)
    mat = scene.create("Mat", position=(0, height, 0), color=color(5))
    mat.add_cloth(
        disc, triangles, mass=1, pinned=ring[:, 0] == 1, stretch_stiffness=8000, damping=0.01
    )
    crate = Box((0.6, 0.6, 0.6))
    add_body(
        scene,
        "Crate",
        crate,
        (0, 3, 0),
        rotation=Quaternion.euler(0, 30, 0),
        color=WOOD,
        mass=30,
        interpolation=_SMOOTH,
    )


@demo(eye=(0.8, 2.5, 6.4), target=(-0.4, 1.3, 0), seconds=6)
def net(scene: Scene) -> None:
    """A ball is lobbed into a slack net, which catches it."""
    add_floor(scene)
    half, height, cells, strap = 1.4, 1.6, 12, 0.04
    corners = [(half * x, height, half * z) for x, z in ((-1, -1), (1, -1), (1, 1), (-1, 1))]
    for i, (x, y, z) in enumerate(corners):
        add_bar(scene, f"Post {i + 1}", (x, 0, z), (x, y, z), 0.05, WOOD)
        add_bar(scene, f"Rail {i + 1}", corners[i - 1], corners[i], 0.05, WOOD)
    # A grid whose cells are straps and holes by turns.
    middles = np.linspace(0.07 - half, half - 0.07, cells + 1)
    lines = (middles[:, None] + (-strap / 2, strap / 2)).ravel()
    count = len(lines)
    grid, triangles = cloth_grid((0, 0), (count - 1, 0), (0, count - 1), count, count)
    numbers = grid.round().astype(int)
    is_hole = (numbers[triangles].min(axis=1) % 2 == 1).all(axis=1)
    x, z = lines[numbers.T]
    sag = 0.35 * (1 - (x / lines[-1]) ** 2) * (1 - (z / lines[-1]) ** 2)
    is_edge = ((numbers == 0) | (numbers == count - 1)).any(axis=1)
    scene.create("Net", position=(0, height, 0), color="#1f6f5c").add_cloth(
        np.stack([x, -sag, z], axis=1),
        triangles[~is_hole],
        mass=1.5,
        pinned=is_edge,
        stretch_stiffness=1500,
        damping=0.12,
    )
    throw: dict[str, Any] = {"mass": 8, "velocity": (2.6, 6.8, 0), "interpolation": _SMOOTH}
    add_body(scene, "Ball", Sphere(0.3), (-3.1, 0.3, 0), color=color(0), **throw)


@demo(eye=(2.2, 2.6, 6.7), target=(0, 2, 0), seconds=6)
def pulley(scene: Scene) -> None:
    """A rope turns a pulley wheel by friction alone, as 12 kg hauls up 10 kg."""
    add_floor(scene)
    radius, hub, thickness = 0.45, 3.5, 0.05
    add_static(scene, "Post", Box((0.2, hub + 0.2, 0.2)), (0, hub / 2 + 0.1, -0.55), color=WOOD)
    add_bar(scene, "Arm", (0, hub, -0.5), (0, hub, -0.16), 0.05, STONE)
    upright, grip = Quaternion.euler(90, 0, 0), PhysicsMaterial(friction=0.8)
    wheel = scene.create("Wheel", position=(0, hub, 0), color=color(4))
    wheel.add_collider(Cylinder(radius, 0.2), rotation=upright, material=grip)
    wheel.add_rigidbody(mass=4, interpolation=_SMOOTH)
    for i in range(3):
        spoke = scene.create(f"Spoke {i + 1}", parent=wheel, color=STEEL)
        spoke.add_collider(Box((0.8, 0.05, 0.22)), rotation=Quaternion.euler(0, 0, 60 * i))
    scene.world.add_joint(HingeJoint(wheel.rigidbody, axis=(0, 0, 1)))
    # Up from the light weight, over the top, and down to the heavy one.
    reach = radius + thickness / 2
    quarter = math.pi / 2 * reach
    along = np.linspace(-quarter - 2.9, quarter + 0.8, 52)
    angle, hanging = along.clip(-quarter, quarter) / reach, np.maximum(abs(along) - quarter, 0)
    points = np.stack([reach * np.sin(angle), reach * np.cos(angle) - hanging, 0 * along], axis=1)
    rope = scene.create("Rope", position=(0, hub, 0), color=_HEMP).add_rope(
        points, mass=0.6, thickness=thickness, material=grip, stretch_stiffness=1e4, damping=0.04
    )
    for end, mass, paint in (0, 10, color(2)), (-1, 12, color(0)):
        side = 0.2 * mass ** (1 / 3)
        middle = rope.positions[end] - (0, side / 2, 0)
        options: dict[str, Any] = {"color": paint, "mass": mass, "interpolation": _SMOOTH}
        weight = add_body(scene, f"{mass} kg", Box((side, side, side)), middle.tolist(), **options)
        rope.pin(end, weight.rigidbody)


@demo(target=(0, 3.2), span=7.5, seconds=5)
def jelly_2d(scene: Scene) -> None:
    """In 2D, jellies squeeze between pegs and pile up in a bowl."""
    x = np.linspace(-4.5, 4.5, 31)
    add_static(scene, "Bowl", Chain(np.stack([x, 4 * (x / 4.5) ** 4], -1)), (0, 0), color=STEEL)
    slick = PhysicsMaterial(friction=0.05)
    for i in range(3):
        add_static(scene, f"Peg {i + 1}", Circle(0.3), (2.1 * (i - 1), 4.2), material=slick)
    kinds = Rectangle((1.1, 1.1)), Circle(0.65), Capsule2D(0.38, 1.8), Rectangle((1.8, 0.6))
    for i in range(10):
        position = 1.9 * (i % 3 - 1) + 0.5 * math.cos(2 * i), 5.9 + 0.8 * i
        jelly = scene.create(f"Jelly {i + 1}", position=position, rotation=40 * i, color=color(i))
        jelly.add_soft_body(
            kinds[i % 4],
            density=100,
            resolution=8,
            stretch_stiffness=1.2e4,
            poisson_ratio=0.4,
            material=slick,
            drag=1,
        )
