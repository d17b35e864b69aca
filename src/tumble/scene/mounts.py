"""An object's colliders. The core places them, and their shapes are scaled here."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, NamedTuple

from tumble.physics import Quaternion, Vector3
from tumble.physics.body import AnyBody
from tumble.physics.collider import AnyCollider
from tumble.physics.shapes import AnyShape
from tumble.scene.frame import Frame
from tumble.scene.planar import engine_pose

if TYPE_CHECKING:
    from tumble.scene.game_object import GameObject
    from tumble.scene.scene import Scene


class Mount(NamedTuple):
    """A collider, and what it was made from before any transform applied."""

    collider: AnyCollider
    shape: AnyShape
    position: Vector3
    rotation: Quaternion
    placed: Frame  # Where it was last put, relative to its body or the world.
    # While its object is inactive or scaled to nothing: whether to enable it afterwards.
    was_enabled: bool | None


def live_mounts(owner: GameObject) -> list[Mount]:
    mounts = []
    for is_2d, key, position, rotation, placed, was_enabled in owner._transform._mounts():
        collider = owner._scene._worlds[is_2d]._colliders[key]
        if shape := owner._shapes.get(collider):
            mounts.append(Mount(collider, shape, position, rotation, Frame(*placed), was_enabled))
    return mounts


def add_collider(
    owner: GameObject,
    body: AnyBody | None,
    shape: AnyShape,
    position: Vector3,
    rotation: Quaternion,
    options: dict[str, Any],
) -> AnyCollider:
    """`body` is the one that carries the object."""
    scene, dimensions = owner._scene, shape._dimensions
    frame = _, _, scale, shear = owner._transform._frame_of_mount(position, rotation, dimensions)
    place, turn = engine_pose(frame, dimensions)
    is_plain = shear is None and scale == Vector3.one
    scaled = shape if is_plain else scene._scaled(shape, scale, shear)
    holder = body or scene._world_for(dimensions)
    collider: AnyCollider = holder.add_collider(scaled, position=place, rotation=turn, **options)
    mount(owner, collider, shape, position, rotation)
    return collider


def mount(
    owner: GameObject,
    collider: AnyCollider,
    shape: AnyShape,
    position: Vector3,
    rotation: Quaternion,
) -> None:
    """Gives the object a collider that already stands at this pose in its space."""
    count = len(owner._shapes)
    if count == 0:
        owner._shapes = {}
    elif count & (count - 1) == 0:  # Drop those that were removed, at each doubling.
        owner._shapes = {old: given for old, given in owner._shapes.items() if not old.is_removed}
        owner._transform._mounts()
    owner._shapes[collider] = shape
    collider._game_object = owner
    owner._transform._mount(collider, position, rotation)
    owner._changed()


def reshape(owner: GameObject, mount: Mount, shape: AnyShape) -> None:
    """Gives a collider another shape, as that is before any transform applies."""
    mount.collider.shape = owner._scene._scaled(shape, mount.placed.scale, mount.placed.shear)
    owner._set_unscaled(mount.collider, shape)


def refit(scene: Scene, refits: list[Any]) -> None:
    for node, is_2d, key, frame, is_rescaled in refits:
        owner, world, placed = scene._objects[node], scene._worlds[is_2d], Frame(*frame)
        collider = world._colliders[key]
        if (shape := owner._shapes.get(collider)) is None:
            continue
        if is_rescaled:
            collider.shape = scene._scaled(shape, placed.scale, placed.shear)
        if collider.rigidbody is not (body := owner._transform._body()):
            if body is not None and body._world is not world:
                raise mixed_dimensions(owner.path, world._dimensions)
            collider._move_to(body, *engine_pose(placed, world._dimensions))


def mixed_dimensions(path: str, dimensions: int, noun: str = "collider") -> ValueError:
    return ValueError(
        f"{path!r}: a {dimensions}D {noun} cannot join a {5 - dimensions}D rigidbody; "
        "give it an object that is not below that body"
    )
