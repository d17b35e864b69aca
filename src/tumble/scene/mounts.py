"""Keeps an object's colliders where its transform says, on the nearest body above."""

from __future__ import annotations

import itertools
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from tumble.physics import Quaternion, Vector3
from tumble.physics.collider import AnyCollider
from tumble.physics.shapes import AnyShape
from tumble.scene.frame import ORIGIN, Frame
from tumble.scene.planar import engine_pose, flattened

if TYPE_CHECKING:
    from tumble.scene.game_object import GameObject
    from tumble.scene.transform import Transform


@dataclass(slots=True)
class Mount:
    """A collider, and what it was made from before any transform applied."""

    collider: AnyCollider
    shape: AnyShape
    position: Vector3
    rotation: Quaternion
    placed: Frame  # Where it was last put, relative to its body or the world.
    # While its object is inactive or scaled to nothing: whether to enable it afterwards.
    was_enabled: bool | None = None


def mount(
    owner: GameObject,
    shape: AnyShape,
    position: Vector3,
    rotation: Quaternion,
    options: dict[str, Any],
) -> Mount:
    frame, body = _frame(owner, shape, position, rotation), owner._transform._body()
    place, turn = engine_pose(frame, shape._dimensions)
    collider = (body or owner._scene._world_for(shape._dimensions)).add_collider(
        owner._scene._scaled(shape, frame.scale, frame.shear),
        position=place,
        rotation=turn,
        **options,
    )
    collider._game_object = owner
    item = Mount(collider, shape, position, rotation, frame)
    owner._mounts.append(item)
    switch(owner, item)
    return item


def live_mounts(owner: GameObject) -> list[Mount]:
    return [item for item in owner._mounts if not item.collider.is_removed]


def place_colliders(owner: GameObject) -> None:
    """Follow a change to the object's transform or one above it."""
    body = owner._transform._body()
    for item in live_mounts(owner):
        collider, old = item.collider, item.placed
        new = _frame(owner, item.shape, item.position, item.rotation)
        if (new.scale, new.shear) != (old.scale, old.shear):
            collider.shape = owner._scene._scaled(item.shape, new.scale, new.shear)
            item.placed = old._replace(scale=new.scale, shear=new.shear)
            switch(owner, item)
        pose = engine_pose(new, item.shape._dimensions)
        if collider.rigidbody is not body:
            if body is not None and body._world is not collider._world:
                raise mixed_dimensions(owner.path, item.shape._dimensions)
            collider._move_to(body, *pose)
            switch(owner, item)
        elif (new.position, new.rotation) != (old.position, old.rotation):
            collider.position, collider.rotation = pose
            if body is None:
                owner._scene._loop.checks.static_moved(collider)
        item.placed = new


def switch(owner: GameObject, item: Mount) -> None:
    """Take a collider out while its object is inactive or has no size, and put it back after."""
    # An inactive body takes its colliders out itself, and so keeps its mass and inertia.
    carrier = owner._transform._carrier
    is_live = owner._is_live if carrier is None else _is_active_below(owner._transform, carrier)
    is_off = not (is_live and any(item.placed.scale))
    if is_off and item.was_enabled is None:
        item.was_enabled, item.collider.enabled = item.collider.enabled, False
    elif not is_off and item.was_enabled is not None:
        item.collider.enabled, item.was_enabled = item.was_enabled, None


def _is_active_below(transform: Transform, carrier: Transform) -> bool:
    between = itertools.takewhile(lambda t: t is not carrier, transform._lineage())
    return all(t._game_object._is_active for t in between)


def mixed_dimensions(path: str, dimensions: int) -> ValueError:
    return ValueError(
        f"{path!r}: a {dimensions}D collider cannot join a {5 - dimensions}D rigidbody; "
        "give it an object that is not below that body"
    )


def _frame(owner: GameObject, shape: AnyShape, position: Vector3, rotation: Quaternion) -> Frame:
    frame = owner._transform._offset.child(position, rotation, ORIGIN.scale)
    return frame if shape._dimensions == 3 else flattened(frame)
