"""Makes a description reproduce its scene bit for bit, with as little extra data as possible.

The rounding of a pose depends on the transforms that produced it. Where the described transforms
would round differently, the exact pose or the scaled shape is stored as well.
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
    """The local frame as the user set it, unless the object's body has since moved.

    A kinematic body counts as being where a write has sent it, or where its parent will take it.
    """
    given, body = Frame(*transform._local_frame(False)), transform.game_object.rigidbody
    if body is None or body.is_removed:
        return given
    current = Frame(*transform._settled_frame(True))
    return given if is_near(given[:2], current[:2]) else current


def mount_pose(owner: GameObject, mount: Mount) -> tuple[Vector3, Quaternion]:
    """A collider's pose in its object's space, allowing for any move since it was added."""
    collider, offset = mount.collider, owner.transform._offset
    current = collider.position, collider.rotation
    if is_near(current, engine_pose(mount.placed, mount.shape._dimensions)):
        return mount.position, mount.rotation
    position, rotation = scene_pose(*current)
    if mount.shape._dimensions == 2:
        position += (0, 0, offset.point(mount.position).z)
        rotation *= tilt(offset.rotation)
    return offset.local_point(position), offset.local_rotation(rotation)


def pose_of(collider: AnyCollider) -> tuple[d.Vector, d.Rotation]:
    rotation = collider.rotation
    return tuple(collider.position), _angle_given(rotation) if isinstance(
        rotation, float
    ) else tuple(rotation)


@functools.lru_cache(1024)
def _angle_given(read: float) -> float:
    """Finds a short angle, in degrees, that reads back as `read`.

    A 2D collider stores a sine and a cosine, so the angle read from it is not the one that was set.
    """
    shortest = [round(read, digits) + 0.0 for digits in range(13)]
    neighbours = (read + k * math.ulp(read) for k in (0, 1, -1, 2, -2))
    return next((angle for angle in (*shortest, *neighbours) if rounded_angle(angle) == read), read)


def store_exact_poses(
    scene: Scene,
    item_of: Callable[[object], Any],
    describe_shape: Callable[[AnyShape, str], d.Shape | str],
    tops: list[GameObject] | None = None,
) -> None:
    """Stores the exact pose or shape wherever rebuilding the scene would round differently.

    It repeats the arithmetic by which `Transform` and `mount` will place the described objects.
    `tops` are those that are described as roots, if they are not the scene's own.
    """
    # A queue of objects. Each has its parent's frame, which is relative to the body above it if
    # there is one and to the world otherwise.
    tops = tops or [top for top in scene.objects if top.transform.parent is None]
    queue = [(top, ORIGIN, False) for top in tops]
    for thing, parent_frame, is_under_body in queue:
        node = item_of(thing)
        rotation = as_rotation(node.rotation, "rotation")
        frame = parent_frame.child(Vector3(*node.position), rotation, Vector3(*node.scale))
        body: Any = thing.rigidbody
        if node.body is not None:
            pose, dimensions = (body.position, body.rotation), body._world._dimensions
            # A kinematic body may not have reached its node's pose, which is the one that is saved.
            is_there = not body.is_kinematic or is_near(
                pose, engine_pose(thing.transform._settled_frame(False), dimensions)
            )
            # Under another body, the last bits also depend on which of the two is made first.
            if is_there and (is_under_body or pose != engine_pose(frame, dimensions)):
                node.body.exact = d.Pose(*map(described, pose))
            frame, is_under_body = thing.transform._offset, True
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
        queue += ((child.game_object, frame, is_under_body) for child in thing.transform.children)
