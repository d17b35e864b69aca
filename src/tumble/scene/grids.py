"""Links a collider's height field or tile map to the unscaled one that its object was given."""

from __future__ import annotations

from typing import TYPE_CHECKING

from tumble.physics import Vector3
from tumble.physics.collider import AnyCollider
from tumble.scene.mounts import Mount, live_mounts

if TYPE_CHECKING:
    from tumble.scene.game_object import GameObject


def mounted_grid(owner: GameObject, collider: AnyCollider) -> tuple[Mount, Vector3] | None:
    """The collider's mount, and the scale that makes its shape from the mount's.

    None if no scale does, because the collider was handed another shape since.
    """
    mount = next((item for item in live_mounts(owner) if item.collider is collider), None)
    if mount is None:
        return None
    shape, frame = collider.shape, mount.placed
    if shape is mount.shape or (shape == mount.shape and not any(frame.scale)):
        return mount, Vector3.one
    # Scaling costs by the grid's size, so an edit leaves a note that saves it.
    is_noted = shape._unscaled == mount.shape
    if is_noted or shape == owner.scene._scaled(mount.shape, frame.scale, frame.shear):
        return mount, frame.scale
    return None
