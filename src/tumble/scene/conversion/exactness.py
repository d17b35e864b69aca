"""Makes a description give back its scene to the last bit, and no more verbose than that needs.

A pose that has been through a transform depends on how it got there, and the engine does not say
whether a centre of mass was set or computed. So the description is built once on trial, and
whatever comes out differently is spelt out.
"""

import functools
import math
from collections.abc import Callable, Iterable, Mapping
from typing import Any

from tumble.physics import Circle, Quaternion, Vector3, World2D
from tumble.physics.collider import AnyCollider
from tumble.physics.shapes import AnyShape
from tumble.scene import description as d
from tumble.scene.conversion.building import Builder
from tumble.scene.conversion.twins import described
from tumble.scene.frame import Frame
from tumble.scene.game_object import GameObject
from tumble.scene.mounts import Mount
from tumble.scene.planar import engine_pose, is_near, scene_pose, tilt
from tumble.scene.transform import Transform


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
    if read == 0:
        return 0.0
    probe = World2D(threads=1).add_collider(Circle(1))
    shortest = [round(read, digits) for digits in range(13)]
    for angle in (*shortest, *(read + k * math.ulp(read) for k in (0, 1, -1, 2, -2))):
        probe.rotation = angle
        if probe.rotation == read:
            return angle
    return read


def calibrate(
    description: d.Description,
    items: Iterable[tuple[Any, Any]],
    shapes: Mapping[AnyShape, d.Shape | str],
    describe_shape: Callable[[AnyShape, str], d.Shape | str],
) -> None:
    """`items` pairs each thing of the scene with what describes it."""
    originals = {description.shapes[v] if isinstance(v, str) else v: k for k, v in shapes.items()}
    builder = Builder(description, originals.__getitem__)
    builder.build()
    trials = [(real, item, builder.catalogue.made(item)) for real, item in items]
    is_same = functools.cache(lambda a, b: a == b)  # Meshes are long, and their hashes are kept.
    for real, item, trial in trials:
        if not isinstance(item, d.Body | d.Collider):
            continue
        if isinstance(item, d.Collider) and not is_same(real.shape, trial.shape):
            item.shape, item.is_scaled = describe_shape(real.shape, real.name), False
            trial.shape = real.shape
        pose, built = (real.position, real.rotation), (trial.position, trial.rotation)
        if pose != built and is_near(pose, built):
            exact = pose_of(real) if isinstance(item, d.Collider) else map(described, pose)
            item.exact = d.Pose(*exact)
            trial.position, trial.rotation = item.exact.position, item.exact.rotation
    for real, item, trial in trials:
        if isinstance(item, d.Body):
            if real.center_of_mass != trial.center_of_mass:
                item.center_of_mass = tuple(real.center_of_mass)
            if _inertia(real) != _inertia(trial):
                item.inertia_tensor = described(real.inertia_tensor)
                if not item.is_2d:
                    item.inertia_tensor_rotation = tuple(real.inertia_tensor_rotation)


def _inertia(body: Any) -> tuple[object, object]:
    return body.inertia_tensor, body.inertia_tensor_rotation
