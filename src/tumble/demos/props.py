"""Helpers that add the demos' floors, static colliders and bodies."""

from collections.abc import Sequence
from typing import Any

from tumble.physics import Box, PhysicsMaterial, Quaternion
from tumble.physics.shapes import AnyShape
from tumble.rendering.palette import COLORS
from tumble.scene import GameObject, Scene

STONE = "#8d96a3"
STEEL = "#dfe5ec"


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
