"""All that there is to draw of a world at one instant. 2D worlds lie in the plane z = 0."""

from __future__ import annotations

import enum
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from tumble.physics.arrays import read_only
from tumble.physics.shapes import AnyShape
from tumble.rendering.lines import rotation_axes
from tumble.rendering.soft_shapes import RenderSoftBody


class ColliderState(enum.IntEnum):
    """What the engine makes of a collider."""

    STATIC = 0
    KINEMATIC = 1
    AWAKE = 2
    ASLEEP = 3
    TRIGGER = 4


# By state: what a default colour depends on, which falling asleep does not change.
COLOR_CLASSES = np.array([0, 1, 2, 2, 4], np.uint8)


class RenderCollider(NamedTuple):
    """What does not change as a collider moves. It is enabled, and so is its body."""

    id: int
    body_id: int  # 0 if it is static.
    name: str  # When it was first seen.
    shape: AnyShape
    layer: int


class DebugLines(NamedTuple):
    """Line segments, each with a colour."""

    segments: NDArray[np.float32]  # (n, 2, 3)
    colors: NDArray[np.uint8]  # (n, 4): red, green, blue and alpha.


class Wheels(NamedTuple):
    """Vehicles' wheels, which are no colliders. Each is a cylinder about its own Y axis."""

    poses: NDArray[np.float32]  # (n, 7)
    sizes: NDArray[np.float32]  # (n, 2): the radius and the width.


class Particles(NamedTuple):
    """Bodies that have no collider, such as a point mass. They are drawn as dots."""

    body_ids: NDArray[np.int64]  # (n,)
    positions: NDArray[np.float32]  # (n, 3)
    colors: NDArray[np.uint8]  # (n, 4)


Y_UP = 0.0, 1.0, 0.0
NO_SEGMENTS = read_only(np.empty((0, 2, 3), np.float32))
NO_LINES = DebugLines(NO_SEGMENTS, read_only(np.empty((0, 4), np.uint8)))
NO_WHEELS = Wheels(*(read_only(np.empty((0, columns), np.float32)) for columns in (7, 2)))
NO_PARTICLES = Particles(read_only(np.empty(0, np.int64)), NO_SEGMENTS[:, 0], NO_LINES.colors)


class RenderFrame(NamedTuple):
    """One world at one instant. Nothing in it changes afterwards, or refers to the world.

    `poses`, `states`, `colors` and `visible` have a row for each of `colliders`. Frames share the
    very same `colliders`, `colors` and `visible` for as long as those stay as they are, so `is`
    tells a renderer what it can keep.
    """

    time: float  # s
    dimensions: int
    units_per_metre: float
    is_y_down: bool
    colliders: tuple[RenderCollider, ...]
    poses: NDArray[np.float32]  # (n, 7): the position, then the rotation as x, y, z, w.
    states: NDArray[np.uint8]  # (n,), of ColliderState.
    colors: NDArray[np.uint8]  # (n, 4): red, green, blue and alpha.
    visible: NDArray[np.bool_]  # (n,): false if its object is hidden, or has a model or a sprite.
    joints: NDArray[np.float32] = NO_SEGMENTS  # (m, 2, 3): from centres of mass to anchors.
    ropes: NDArray[np.float32] = NO_SEGMENTS  # (m, 2, 3): distance joints, springs and pulleys.
    wheels: Wheels = NO_WHEELS
    lines: DebugLines = NO_LINES  # From `scene.draw.line`.
    # Since the frame before. A collider whose shape, body or layer has changed is in both.
    created: tuple[RenderCollider, ...] = ()
    destroyed: tuple[RenderCollider, ...] = ()
    islands: NDArray[np.uint64] | None = None  # (n,): the oldest body's id, or 0 if not dynamic.
    particles: Particles = NO_PARTICLES
    up: tuple[float, float, float] = Y_UP  # Of a 3D world, as its characters have it.
    soft_bodies: tuple[RenderSoftBody, ...] = ()

    @property
    def positions(self) -> NDArray[np.float32]:
        """Shaped (n, 3)."""
        return self.poses[:, :3]

    @property
    def rotations(self) -> NDArray[np.float32]:
        """Quaternions as x, y, z, w, shaped (n, 4)."""
        return self.poses[:, 3:]

    @property
    def angles(self) -> NDArray[np.float32]:
        """In 2D, the rotations in degrees from +X towards +Y, from −180 to 180."""
        z, w = self.poses[:, 5], self.poses[:, 6]
        return np.asarray(np.degrees(np.arctan2(2 * z * w, w * w - z * z)))

    @property
    def matrices(self) -> NDArray[np.float32]:
        """From each collider's space to the world's, for column vectors. Shaped (n, 4, 4)."""
        return pose_matrices(self.poses)

    def __repr__(self) -> str:
        count = len(self.colliders)
        return f"<RenderFrame of {count:,} colliders in {self.dimensions}D at {self.time:g} s>"


def emptied(frame: RenderFrame) -> RenderFrame:
    """A frame of the same world and time, with nothing in it."""
    rows = frame.poses, frame.states, frame.colors, frame.visible
    return RenderFrame(*frame[:4], (), *(array[:0] for array in rows))  # type: ignore[arg-type]


def is_filled(frame: RenderFrame) -> bool:
    links = len(frame.joints) + len(frame.ropes)
    return bool(frame.colliders or frame.soft_bodies or links or len(frame.particles.body_ids))


def body_keys(body_ids: Any, dimensions: int) -> Any:
    """Numbers that tell apart the bodies of both of a scene's worlds, whose ids may agree."""
    return body_ids if dimensions == 3 else -body_ids


def row_keys(frame: RenderFrame) -> NDArray[np.int64]:
    """The key of each collider's body, which is 0 if it is static, each particle and soft body."""
    owners = np.array([collider.body_id for collider in frame.colliders], np.int64)
    soft = np.array([body.id for body in frame.soft_bodies], np.int64)
    ids = np.concatenate([owners, frame.particles.body_ids, soft])
    return np.asarray(body_keys(ids, frame.dimensions))


def soft_vertex_count(frame: RenderFrame) -> int:
    return sum(len(body.positions) for body in frame.soft_bodies)


def following(before: RenderFrame | None, frame: RenderFrame) -> RenderFrame:
    """Returns `frame` with what was created and destroyed since `before`."""
    if before is not None and before.colliders is frame.colliders:
        return frame._replace(created=(), destroyed=())
    # An unchanged collider is the same object, and `id` is much faster than a shape's hash.
    old = {id(collider): collider for collider in before.colliders} if before else {}
    created = tuple(c for c in frame.colliders if old.pop(id(c), None) is None)
    return frame._replace(created=created, destroyed=tuple(old.values()))


def pose_matrices(poses: NDArray[np.float32]) -> NDArray[np.float32]:
    """Poses (n, 7) as matrices (n, 4, 4)."""
    matrices = np.zeros((len(poses), 4, 4), poses.dtype)
    matrices[:, :3, :3] = rotation_axes(poses).swapaxes(1, 2)
    matrices[:, :3, 3] = poses[:, :3]
    matrices[:, 3, 3] = 1
    return matrices
