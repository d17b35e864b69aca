"""Makes a description give back its scene to the last bit, and no more verbose than that needs.

A pose that has been through a transform depends on how it got there. Where the described
transforms would give other last bits, the pose or the shape is spelt out.
"""

import functools
import math
from collections.abc import Callable
from typing import Any

from tumble._core import rounded_angle
from tumble.physics import Quaternion, Vector3
from tumble.physics.collider import AnyCollider
from tumble.physics.shapes import AnyShape
from tumble.scene import description as d
from tumble.scene.conversion.values import described
from tumble.scene.frame import ORIGIN, Frame
from tumble.scene.game_object import GameObject
from tumble.scene.mounts import Mount, live_mounts
from tumble.scene.planar import engine_pose, flattened, is_near, scene_pose, tilt
from tumble.scene.scene import Scene
from tumble.scene.transform import Transform
from tumble.scene.values import as_rotation


def local_frame(transform: Transform) -> Frame:
    """As the user wrote it, unless a body has moved on from there."""
    given, body = transform._local, transform.game_object.rigidbody
    if body is None or body.is_removed:
        return given
    now = transform._current_local()
    return given if is_near(given[:2], now[:2]) else now


def mount_pose(owner: GameObject, mount: Mount) -> tuple[Vector3, Quaternion]:
    """In its object's space. The collider itself may have been moved since it was added."""
    collider, offset = mount.collider, owner.transform._offset
    now = collider.position, collider.rotation
    if is_near(now, engine_pose(mount.placed, mount.shape._dimensions)):
        return mount.position, mount.rotation
    position, rotation = scene_pose(*now)
    if mount.shape._dimensions == 2:
        position += (0, 0, offset.point(mount.position).z)
        rotation *= tilt(offset.rotation)
    return offset.local_point(position), offset.local_rotation(rotation)


def pose_of(collider: AnyCollider) -> tuple[d.Vector, d.Rotation]:
    turn = collider.rotation
    return tuple(collider.position), _angle_given(turn) if isinstance(turn, float) else tuple(turn)


@functools.lru_cache(1024)
def _angle_given(read: float) -> float:
    """A 2D collider keeps a sine and cosine, so its angle reads rounded: find what was set."""
    shortest = [round(read, digits) + 0.0 for digits in range(13)]
    near = (read + k * math.ulp(read) for k in (0, 1, -1, 2, -2))
    return next((angle for angle in (*shortest, *near) if rounded_angle(angle) == read), read)


def spell_out_rounding(
    scene: Scene,
    item_of: Callable[[object], Any],
    describe_shape: Callable[[AnyShape, str], d.Shape | str],
) -> None:
    """Follows the steps by which `Transform` and `mount` will place the described objects."""
    # For each object still to do: its parent's frame, in the world or on the body that carries it.
    waiting = [(top, ORIGIN, False) for top in scene.objects if top.transform.parent is None]
    for thing, above, is_carried in waiting:
        node = item_of(thing)
        local = (
            Vector3(*node.position),
            as_rotation(node.rotation, "rotation"),
            Vector3(*node.scale),
        )
        frame = above.child(*local)
        body: Any = thing.rigidbody
        if node.body is not None:
            pose, built = (
                (body.position, body.rotation),
                engine_pose(frame, body._world._dimensions),
            )
            # Under another body, the last bits also depend on which of the two is made first.
            if is_carried or pose != built:
                node.body.exact = d.Pose(*map(described, pose))
            frame, is_carried = thing.transform._offset, True
        for mount, item in zip(live_mounts(thing), node.colliders, strict=True):
            placed = frame.child(Vector3(*item.position), Quaternion(*item.rotation), ORIGIN.scale)
            collider, dimensions = mount.collider, mount.shape._dimensions
            placed = placed if dimensions == 3 else flattened(placed)
            if collider.shape != scene._scaled(mount.shape, placed.scale, placed.shear):
                item.shape, item.is_scaled = describe_shape(collider.shape, collider.name), False
            position, rotation = engine_pose(placed, dimensions)
            pose = collider.position, collider.rotation
            if pose != (position, rotation if dimensions == 3 else rounded_angle(rotation)):
                item.exact = d.Pose(*pose_of(collider))
        waiting += ((child.game_object, frame, is_carried) for child in thing.transform.children)
