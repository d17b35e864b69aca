"""What the demos are made of."""

from typing import Any

from tumble.demos.registry import Point
from tumble.physics import Box, PhysicsMaterial, Quaternion, Shape
from tumble.scene import GameObject, Scene

COLORS = ("#e4572e", "#f39237", "#f6c945", "#76b041", "#17a5a3", "#3a86d4", "#8f63c9")
STONE = "#8d96a3"
STEEL = "#dfe5ec"


def color(index: int) -> str:
    return COLORS[index % len(COLORS)]


def add_static(
    scene: Scene,
    name: str,
    shape: Shape,
    position: Point,
    *,
    rotation: Quaternion = Quaternion.identity,
    color: str | None = STONE,
    material: PhysicsMaterial | None = None,
) -> GameObject:
    game_object = scene.create(name, position=position, rotation=rotation, color=color)
    game_object.add_collider(shape, material=material)
    return game_object


def add_body(
    scene: Scene,
    name: str,
    shape: Shape,
    position: Point,
    *,
    rotation: Quaternion = Quaternion.identity,
    color: str = STEEL,
    material: PhysicsMaterial | None = None,
    **options: Any,
) -> GameObject:
    game_object = add_static(
        scene, name, shape, position, rotation=rotation, color=color, material=material
    )
    game_object.add_rigidbody(**options)
    return game_object


def add_floor(scene: Scene) -> None:
    """Its top is at y = 0. Having no colour, it is drawn chequered."""
    add_static(scene, "Floor", Box((200, 1, 200)), (0, -0.5, 0), color=None)
