"""Finds the scenery that hides what moves, such as a bin's walls, and makes it see-through."""

from collections import Counter
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tumble.physics import HeightField, Mesh, Plane, World
from tumble.physics.arrays import Floats, read_only
from tumble.rendering.boxes import LocalBoxes
from tumble.rendering.camera import RenderCamera
from tumble.rendering.frame import ColliderState, RenderFrame
from tumble.rendering.lines import upright_axes

_FRAMES, _BODIES = 5, 64  # The most of a run's frames, and of each one's bodies, that are tested.
_LAYERS = 4  # The most colliders that are looked through on the way to one body.
_HIDDEN = 0.3  # With a smaller share of the bodies hidden, all scenery stays solid.
_BY_ONE = 0.04  # A collider that hides a smaller share than this stays solid,
_BY_A_MESH = 0.3  # and a mesh, which may be a whole level, than this.
_OPACITY = 56  # Of 255.


class SeeThrough:
    """The static and kinematic colliders that keep a camera from seeing a run's bodies."""

    def __init__(self, frames: Sequence[RenderFrame], camera: RenderCamera) -> None:
        solid = [frame for frame in frames if frame.dimensions == 3 and not camera.is_2d]
        numbers = np.unique(np.linspace(len(solid) - 1, 0, min(_FRAMES, len(solid))).round())
        lines = [line for n in numbers for line in _lines_of_sight(solid[int(n)], camera)]
        counts = Counter(blocker for line in lines for blocker in line)
        is_needed = sum(map(bool, lines)) >= _HIDDEN * len(lines)
        self._ids = {
            key
            for (key, is_mesh), count in counts.items()
            if is_needed and count >= (_BY_A_MESH if is_mesh else _BY_ONE) * len(lines)
        }
        self._last: tuple[Any, Any, Any] = None, None, None  # Colliders, colours, and the result.

    def applied(self, frame: RenderFrame) -> RenderFrame:
        if not self._ids or frame.dimensions == 2:
            return frame
        if frame.colliders is not self._last[0] or frame.colors is not self._last[1]:
            colors = frame.colors.copy()
            colors[[collider.id in self._ids for collider in frame.colliders], 3] = _OPACITY
            self._last = frame.colliders, frame.colors, read_only(colors)
        return frame._replace(colors=self._last[2])


def _lines_of_sight(frame: RenderFrame, camera: RenderCamera) -> list[set[tuple[int, bool]]]:
    """For some of the bodies in view, what is in the way: ids, and whether each is a mesh."""
    along, local = upright_axes(camera.up), LocalBoxes()
    boxes = local.world_boxes(frame, along)
    is_dynamic = np.isin(frame.states, (ColliderState.AWAKE, ColliderState.ASLEEP))
    soft = [body.positions.mean(axis=0) for body in frame.soft_bodies if body.shape.kind == "solid"]
    points = np.vstack([boxes[is_dynamic].mean(axis=1) @ along, frame.particles.positions, *soft])
    pixels = camera.project(points)
    points = points[(pixels >= 0).all(axis=1) & (pixels[:, :2] <= camera.size).all(axis=1)]
    points = points[:: len(points) // _BODIES + 1]
    if not len(points):
        return []
    is_scenery = np.isin(frame.states, (ColliderState.STATIC, ColliderState.KINEMATIC))
    is_scenery &= frame.visible & (frame.colors[:, 3] == 255)
    # Only what is on the way to a body, or under one, is worth a ray.
    ends = np.vstack([points, camera.eye]) @ along.T
    is_near = (boxes[:, 0] <= ends.max(axis=0)).all(axis=1)
    is_near &= (boxes[:, 1] >= ends.min(axis=0))[:, ::2].all(axis=1)
    world, copies = World(), {}
    for row in np.flatnonzero(is_scenery & (is_near | local.is_plane)):
        shape, pose = frame.colliders[row].shape, frame.poses[row]
        copy = world.add_collider(shape, position=pose[:3], rotation=pose[3:])
        copies[copy.id] = copy, frame.colliders[row]
    # A body that has fallen past the floor is not looked for through it.
    points = points[_hits(world, points, points - np.multiply(camera.up, camera.distance)) >= 0]
    lines: list[set[tuple[int, bool]]] = [set() for _ in points]
    for _ in range(_LAYERS):
        hits = _hits(world, points, camera.eye).tolist()
        for line, hit in zip(lines, hits, strict=True):
            if hit >= 0:
                copy, collider = copies[hit]
                copy.enabled = False
                if not isinstance(collider.shape, Plane | HeightField):  # The ground stays solid.
                    line.add((collider.id, isinstance(collider.shape, Mesh)))
    return lines


def _hits(world: World, starts: Floats, ends: Floats) -> NDArray[np.int64]:
    """A collider's id on each segment, or −1. Rays go both ways, as they miss a mesh's back."""
    if not len(starts):
        return np.empty(0, np.int64)
    lengths = np.linalg.norm(ends - starts, axis=1)
    there = world.raycast_batch(starts, ends - starts, lengths, soft_bodies=False)
    back = world.raycast_batch(ends, starts - ends, lengths, soft_bodies=False)
    return np.where(back.hit, back.collider_id, there.collider_id)
