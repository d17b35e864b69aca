"""The colour of a collider."""

import functools

from tumble.physics import BuoyancyEffector
from tumble.physics.collider import AnyCollider
from tumble.scene.colors import rgba

Rgba = tuple[int, int, int, int]

GROUND = (84, 96, 116, 255)  # What is static and has no colour. In 3D it is chequered.
COLORS = ("#e4572e", "#f39237", "#f6c945", "#76b041", "#17a5a3", "#3a86d4", "#8f63c9")
_KINEMATIC = (190, 198, 210, 255)
_TRIGGER = (110, 230, 150, 56)
_WATER = (70, 150, 240, 110)

parsed = functools.lru_cache(1024)(rgba)


def color_of(collider: AnyCollider) -> Rgba:
    """That of its object or the nearest one above; or else one that tells what kind it is."""
    transform = collider.game_object and collider.game_object.transform
    while transform is not None:
        if transform.game_object.color is not None:
            return parsed(transform.game_object.color)
        transform = transform.parent
    if collider.is_trigger:
        return _WATER if isinstance(collider.effector, BuoyancyEffector) else _TRIGGER
    body = collider.rigidbody
    if body is None:
        return GROUND
    return _KINEMATIC if body.is_kinematic else parsed(COLORS[hash((body.id,)) % len(COLORS)])
