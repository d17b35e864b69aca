"""Chooses the part of a world that is worth seeing."""

import functools
import math
from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np

from tumble.physics import Circle, Plane, Sphere
from tumble.physics.arrays import Floats
from tumble.physics.grid import Grid
from tumble.physics.shapes import AnyShape
from tumble.rendering.frame import RenderFrame
from tumble.rendering.lines import rotation_axes
from tumble.rendering.meshes import outline, surface, unit_form

_MIN_SIZE = 4.0  # m across, so that a single ball has some room.
_BACKDROP = 6  # A static thing this many times as large as all that moves is not framed whole.
_OUTLIERS = 0.02  # The share of later boxes, on each side, that may be out of view.


class ViewBounds(NamedTuple):
    """A box to be seen, and how its world is laid out."""

    centre: Floats  # (3,)
    size: Floats  # (3,). In 2D its z is 0.
    dimensions: int
    is_y_down: bool


def view_bounds(
    frames: RenderFrame | Iterable[RenderFrame], max_growth: float = math.inf
) -> ViewBounds:
    """A box round all that moves and the scenery near it, over some frames of a run.

    To take in where things go later, it grows on each side by at most `max_growth` times its first
    size. Of frames in both 3D and 2D, only the 3D ones count.
    """
    is_many = isinstance(frames, Iterable) and not isinstance(frames, RenderFrame)
    every: list[Any] = list(frames) if is_many else [frames]
    if not every or not all(isinstance(frame, RenderFrame) for frame in every):
        raise TypeError("frames must be a RenderFrame, or one or more of them")
    filled = [frame for frame in every if frame.colliders or len(frame.joints) + len(frame.ropes)]
    dimensions = max(frame.dimensions for frame in filled or every)
    run = [frame for frame in filled or every if frame.dimensions == dimensions]
    min_size = _MIN_SIZE * run[0].units_per_metre
    local = LocalBoxes()
    moving = [boxes for frame in run if len(boxes := _moving_boxes(frame, local))]
    points = _first_view(run[0], local, moving[0] if moving else np.empty((0, 2, 3)), min_size)
    low, high = points.min(axis=0), points.max(axis=0)
    if len(moving) > 1:
        margin = max_growth * max((high - low).max(), min_size)
        # Each frame may lose a few strays of a crowd, but never one of a few bodies.
        for boxes in moving[1:]:
            strays = int(_OUTLIERS * len(boxes))
            ends = np.sort(boxes, axis=0)[[strays, -1 - strays], [0, 1]]
            points = np.vstack([points, ends.clip(low - margin, high + margin)])
        low, high = points.min(axis=0), points.max(axis=0)
    size = np.maximum(high - low, min_size) * (1, 1, dimensions == 3)
    return ViewBounds((low + high) / 2, size, dimensions, run[0].is_y_down)


class LocalBoxes:
    """The boxes of colliders in their own space, kept while frames have the same colliders."""

    def __init__(self) -> None:
        self._colliders: object = None

    def world_boxes(self, frame: RenderFrame) -> Floats:
        """Shaped (n, 2, 3): the low corners and the high ones."""
        if frame.colliders is not self._colliders:
            self._colliders = frame.colliders
            shapes = [collider.shape for collider in frame.colliders]
            self._boxes = np.array(list(map(local_box, shapes))).reshape(-1, 2, 3)
            self._is_round = np.array([isinstance(s, Sphere | Circle) for s in shapes], bool)
            self.is_plane = np.array([isinstance(s, Plane) for s in shapes], bool)
            self.has_body = np.array([c.body_id != 0 for c in frame.colliders], bool)
        axes = rotation_axes(frame.poses.astype(float))
        axes[self._is_round] = np.eye(3)
        centres = (self._boxes[:, :1] @ axes)[:, 0] + frame.positions
        extents = (self._boxes[:, 1:] @ abs(axes))[:, 0]
        return np.stack([centres - extents, centres + extents], axis=1)


def _moving_boxes(frame: RenderFrame, local: LocalBoxes) -> Floats:
    boxes = local.world_boxes(frame)[local.has_body & ~local.is_plane]
    links = np.sort(np.concatenate([frame.joints, frame.ropes]), axis=1)
    wheels = frame.wheels.poses[:, None, :3] + frame.wheels.sizes[:, None, :1] * [[-1], [1]]
    return np.concatenate([boxes, links, wheels])


def _first_view(frame: RenderFrame, local: LocalBoxes, moving: Floats, min_size: float) -> Floats:
    """The corners of what moves and of small scenery, and the nearest point of large scenery."""
    static = local.world_boxes(frame)[~local.has_body & ~local.is_plane]
    middle = moving.mean(axis=(0, 1)) if len(moving) else np.zeros(3)
    reach = max(np.ptp(moving, axis=(0, 1)).max(), min_size) if len(moving) else math.inf
    is_small = np.ptp(static, axis=1).max(axis=1) < _BACKDROP * reach
    planes = frame.poses[local.is_plane].astype(float)
    normals = rotation_axes(planes)[:, 1]
    heights = (normals * (middle - planes[:, :3])).sum(axis=1, keepdims=True)
    points = np.vstack(
        [
            moving.reshape(-1, 3),
            static[is_small].reshape(-1, 3),
            middle.clip(static[~is_small, 0], static[~is_small, 1]),
            middle - normals * heights,
        ]
    )
    return points if len(points) else middle[None]


def local_box(shape: AnyShape) -> Floats:
    """The centre and the half size."""
    form, scale = unit_form(shape)
    # A grid may be large, and each edit makes a new one, so none is kept in the cache.
    box = _form_box.__wrapped__(form) if isinstance(form, Grid) else _form_box(form)
    return np.asarray(box * scale, float)


@functools.lru_cache(256)
def _form_box(form: AnyShape) -> Floats:
    points = surface(form).vertices if form._dimensions == 3 else outline(form).reshape(-1, 3)
    if not len(points):  # A tile map may be empty.
        return np.zeros((2, 3))
    low, high = points.min(axis=0), points.max(axis=0)
    return np.array([(low + high) / 2, (high - low) / 2])
