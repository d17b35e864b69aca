"""Adding colliders and rows of bodies to a world, and taking things out of it."""

from __future__ import annotations

from collections.abc import Iterable
from contextlib import nullcontext
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike

from tumble._core import Constraints, Quantity
from tumble.physics import arrays
from tumble.physics.body import AnyBody, BodyBase
from tumble.physics.collider import AnyCollider, ColliderBase, checked_name
from tumble.physics.effectors import check_effector
from tumble.physics.group import BodyGroup, row_shape
from tumble.physics.joints.base import AnyJoint, Joint
from tumble.physics.layers import Layer
from tumble.physics.lock import locked
from tumble.physics.material import PhysicsMaterial, checked_material
from tumble.physics.objects import Wrapper
from tumble.physics.shapes import AnyShape
from tumble.physics.soft.body import SoftBody

if TYPE_CHECKING:
    from tumble.physics.world import AnyWorld

_VECTOR_KEYWORDS = {
    "rotation": Quantity.ROTATION,
    "velocity": Quantity.VELOCITY,
    "angular_velocity": Quantity.SPIN,
}


@locked
def add_collider(
    world: AnyWorld,
    body: AnyBody | None,
    shape: AnyShape,
    position: ArrayLike | None,
    rotation: ArrayLike | None,
    material: PhysicsMaterial | None,
    is_trigger: bool,
    layer: Layer,
    name: str | None,
    surface: dict[str, Any],
) -> Any:
    material, name = checked_material(material), checked_name(name)
    if type(layer) is not int:
        layer = world._layer_names.index(layer)
    settings = {**surface, "is_trigger": is_trigger, "layer": layer}
    if (effector := settings.pop("effector", None)) is not None:
        check_effector(effector, world._dimensions, is_trigger)
    is_dynamic = body is not None and not body._is_kinematic
    geometry = world._geometry_of(shape, is_dynamic, body.name if body else None)
    given = position, rotation, name, shape, material
    collider = world._collider_type(world, body, geometry, material._surface, given, settings)
    collider._adopt(world)
    world._colliders[collider.id] = collider
    if effector is not None:
        collider.effector = effector
    return collider


_NO_KITS = nullcontext()


def add_rigidbodies(
    world: AnyWorld, shape: Any, positions: ArrayLike, keywords: dict[str, Any]
) -> list[AnyBody]:
    places = arrays.table(positions, "positions", world._dimensions).tolist()
    shared: dict[str, Any] = {}
    each: dict[str, list[Any]] = {"position": places}
    for keyword, value in {"shape": shape, **keywords}.items():
        if keyword in _VECTOR_KEYWORDS and value is not None:
            size = (len(places), *row_shape(world._dimensions, _VECTOR_KEYWORDS[keyword]))
            each[keyword] = arrays.rows(value, keyword, size).tolist()
        elif isinstance(value, str | Constraints) or not np.iterable(value):
            shared[keyword] = value
        else:
            each[keyword] = value.tolist() if isinstance(value, np.ndarray) else list(value)
            if len(each[keyword]) != len(places):
                raise ValueError(
                    f"{keyword} must be one value or {len(places)}, got {len(each[keyword])}"
                )
    bodies: list[Any] = []
    try:
        for row in zip(*each.values(), strict=True):
            bodies.append(world.add_rigidbody(**shared, **dict(zip(each, row, strict=True))))
    except BaseException as error:
        error.add_note(f"While adding body {len(bodies)} of {len(places)}; none was added.")
        for body in reversed(bodies):
            world.remove(body)
        raise
    return bodies


def remove(world: AnyWorld, thing: Any) -> None:
    world._require_idle()
    if isinstance(thing, BodyGroup):
        for member in [world._own(body, "the group") for body in thing]:
            if not member.is_removed:
                remove(world, member)
    elif isinstance(thing, SoftBody):
        world._own(thing, "what is removed", (SoftBody,))._remove()
    elif isinstance(thing, Wrapper) and thing._table == "_kits":
        world._own(thing._body, "what is removed")  # type: ignore[attr-defined]
        thing._remove()  # type: ignore[attr-defined]
    else:
        world._own(thing, "what is removed", (BodyBase, ColliderBase, Joint))._require_alive()
        if isinstance(thing, Joint):
            _remove_joint(world, thing)
        elif isinstance(thing, BodyBase):
            _remove_body(world, thing)
        else:
            _remove_parts(world, thing, thing.rigidbody, [thing])


def _remove_joint(world: AnyWorld, joint: AnyJoint) -> None:
    for gear in joint._require_native().gear_ids():
        _remove_joint(world, world._joints[gear])
    joint._before_removal()
    joint._require_native().remove()
    del world._joints[joint.id]


def _remove_body(world: AnyWorld, body: AnyBody) -> None:
    if body._game_object is not None:
        body._game_object._body_leaving(body)
    for joint in reversed(body.joints) if world._joints else ():
        if not joint.is_removed:
            _remove_joint(world, joint)
    body._before_removal()
    _remove_parts(world, body, body, body.colliders)
    del world._bodies[body.id]


def _remove_parts(
    world: AnyWorld, thing: Any, body: AnyBody | None, colliders: Iterable[AnyCollider]
) -> None:
    """Removes a body or a collider from the core, and with it these colliders."""
    for collider in colliders:
        collider._before_removal()
    with world._dropping_kits(body) if world._kits else _NO_KITS:
        thing._remove()
    for collider in colliders:
        world._just_removed[collider.id] = world._colliders.pop(collider.id)
