"""Helpers that add the demos' floors, static colliders and bodies."""

from collections.abc import Sequence
from typing import Any

from tumble.physics import Box, Capsule, PhysicsMaterial, Quaternion, Vector3
from tumble.physics.shapes import AnyShape
from tumble.rendering.palette import COLORS
from tumble.scene import GameObject, Scene

STONE = "#8d96a3"
STEEL = "#dfe5ec"
WOOD = "#b9834f"


def color(index: int) -> str:
    return COLORS[index % len(COLORS)]


def add_static(
    scene: Scene,
    name: str,
    shape: AnyShape,
    position: Sequence[float],
    *,
    rotation: Quaternion | float = Quaternion.identity,
    color: str | None = STONE,
    material: PhysicsMaterial | None = None,
) -> GameObject:
    game_object = scene.create(name, position=position, rotation=rotation, color=color)
    game_object.add_collider(shape, material=material)
    return game_object


def add_bar(scene: Scene, name: str, start: Any, end: Any, radius: float, color: str) -> None:
    """Adds a static capsule from one point to another."""
    start, end = Vector3(*start), Vector3(*end)
    shape = Capsule(radius, start.distance(end) + 2 * radius)
    rotation = Quaternion.from_to_rotation(Vector3.up, end - start)
    add_static(scene, name, shape, tuple((start + end) / 2), rotation=rotation, color=color)


def add_body(
    scene: Scene,
    name: str,
    shape: AnyShape,
    position: Sequence[float],
    *,
    rotation: Quaternion | float = Quaternion.identity,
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
    """Adds a floor whose top is at y = 0. It has no colour, so it is drawn chequered."""
    add_static(scene, "Floor", Box((200, 1, 200)), (0, -0.5, 0), color=None)
