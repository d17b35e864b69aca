"""The colours of colliders, joints and wheels."""

import functools
from collections.abc import Mapping
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from tumble.kits import CharacterController, CharacterController2D, Ragdoll, Vehicle
from tumble.physics import BuoyancyEffector
from tumble.physics.body import AnyBody, BodyBase
from tumble.physics.collider import AnyCollider, ColliderBase
from tumble.physics.soft.body import SoftBody
from tumble.rendering.frame import ColliderState, RenderFrame
from tumble.scene import GameObject
from tumble.scene.colors import Color, checked_color, rgba

Rgba = tuple[int, int, int, int]
Colors = Mapping[Any, Color]  # By collider, body, soft body or kit.
Kit: TypeAlias = CharacterController | CharacterController2D | Vehicle | Ragdoll

GROUND = (84, 96, 116, 255)  # What is static and has no colour. In 3D it is chequered.
COLORS = ("#e4572e", "#f39237", "#f6c945", "#76b041", "#17a5a3", "#3a86d4", "#8f63c9")
_KINEMATIC = (190, 198, 210, 255)
_TRIGGER = (110, 230, 150, 56)
_WATER = (70, 150, 240, 110)
_BY_STATE: dict[int, Rgba] = {
    ColliderState.STATIC: GROUND,
    ColliderState.KINEMATIC: _KINEMATIC,
    ColliderState.TRIGGER: _TRIGGER,
}
JOINT = (246, 201, 69, 255)
ROPE = (216, 207, 184, 255)
RIM = (190, 198, 210, 255)  # Of a wheel that is drawn as lines.
_DEEPEST_SHADE = 0.2  # The largest share of its brightness that `shaded` takes from a colour.
# The `brightness` below which a darker edge would not show, so that it gets a lighter one.
DARK = 90

parsed = functools.lru_cache(1024)(rgba)


def is_shown(owner: GameObject | None, assets: bool) -> bool:
    """Whether an object's parts are drawn. `assets` tells whether models and sprites are."""
    return owner is None or not (owner._is_replaced if assets else owner.hidden)


def checked_colors(colors: Colors | None) -> Colors:
    """The very same mapping, so that what is added during a run can be given a colour too."""
    if colors is None:
        return {}
    if not isinstance(colors, Mapping):
        raise TypeError(f"colors must be a dict from bodies or colliders, got {colors!r}")
    for thing, color in colors.items():
        if not isinstance(thing, BodyBase | ColliderBase | SoftBody | Kit):
            raise TypeError(
                "a key of colors must be a body, a collider, a character, a vehicle, a ragdoll "
                f"or a soft body, got {thing!r}"
            )
        checked_color(color)
    return colors


def bodies_of(thing: AnyBody | Kit) -> list[AnyBody]:
    """The main one first. A kit that has been removed has none."""
    if isinstance(thing, BodyBase):
        return [thing]
    if thing.is_removed:
        return []
    if isinstance(thing, Ragdoll):
        return list(thing.bodies.values())
    return list(thing.bodies) if isinstance(thing, Vehicle) else [thing.body]


def by_body(colors: Colors) -> Colors:
    """With the bodies of its kits. A body's own colour wins, and so does a trailer's own."""
    kits = [(bodies_of(key), color) for key, color in colors.items() if isinstance(key, Kit)]
    kits.sort(key=lambda kit: -len(kit[0]))
    return {body: color for bodies, color in kits for body in bodies} | dict(colors)


def color_of(thing: AnyCollider | AnyBody | SoftBody, given: Colors | None = None) -> Rgba:
    """The one given for it or its body, that of the nearest object that has one, or its kind's."""
    body = thing.rigidbody if isinstance(thing, ColliderBase) else thing
    if given and (color := given.get(thing, given.get(body))) is not None:
        return parsed(checked_color(color))
    transform = thing.game_object and thing.game_object.transform
    while transform is not None:
        if transform.game_object.color is not None:
            return parsed(transform.game_object.color)
        transform = transform.parent
    if isinstance(thing, ColliderBase) and thing.is_trigger:
        return _WATER if isinstance(thing.effector, BuoyancyEffector) else _TRIGGER
    if body is None:
        return GROUND
    is_kinematic = isinstance(body, BodyBase) and body.is_kinematic
    return default_color(ColliderState.KINEMATIC if is_kinematic else ColliderState.AWAKE, body.id)


def brightness(colors: NDArray[Any]) -> NDArray[np.float64]:
    """The mean of the luma and the largest channel, as pure blue looks lighter than its luma."""
    channels = colors[..., :3]
    return np.asarray((channels @ (0.3, 0.6, 0.1) + channels.max(axis=-1)) / 2)


def _scrambled(number: int) -> int:
    """One round of xxHash, as in a 64-bit Python's `hash((number,))`.

    Recordings rely on these values, and Python's own differ in a browser.
    """
    mask, seed = (1 << 64) - 1, 2870177450012600261
    mixed = (seed + number * 14029467366897019727) & mask
    mixed = ((mixed << 31 | mixed >> 33) * 11400714785074694791 + (1 ^ seed ^ 3527539)) & mask
    return mixed - (mixed >> 63 << 64)


def default_color(state: int, body_id: int) -> Rgba:
    """Of a collider in this `ColliderState` whose object has no colour."""
    return _BY_STATE.get(state) or parsed(COLORS[_scrambled(body_id) % len(COLORS)])


def shaded(frame: RenderFrame) -> NDArray[np.uint8]:
    """The frame's colours, with each body a little darker by a share of its own.

    That tells apart touching things of one colour. The result stays the same while the frame's
    `colliders` and `colors` do.
    """
    # A body's colliders are one thing, and each static collider is another.
    ids = np.array([c.body_id or c.id for c in frame.colliders], np.uint64)
    # Multiples of the golden ratio stay far apart for things that were made one after another.
    shares = (ids * np.uint64(0x9E3779B97F4A7C15) >> np.uint64(56)) / 255
    shares[(frame.colors == GROUND).all(axis=1)] = 0
    colors = frame.colors.copy()
    colors[:, :3] = np.round(colors[:, :3] * (1 - _DEEPEST_SHADE * shares[:, None]))
    return colors
