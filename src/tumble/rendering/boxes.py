"""Boxes round shapes and round a frame's colliders."""

import functools

import numpy as np

from tumble.physics import Circle, Plane, Sphere
from tumble.physics.arrays import Floats
from tumble.physics.grid import Grid
from tumble.physics.shapes import AnyShape
from tumble.rendering.frame import RenderFrame
from tumble.rendering.lines import rotation_axes
from tumble.rendering.meshes import outline, surface, unit_form


class LocalBoxes:
    """The boxes of colliders in their own space, kept while frames have the same colliders."""

    def __init__(self) -> None:
        self._colliders: object = None

    def world_boxes(self, frame: RenderFrame, along: Floats) -> Floats:
        """The low corners and the high ones (n, 2, 3), on the axes that are rows of `along`."""
        if frame.colliders is not self._colliders:
            self._colliders = frame.colliders
            shapes = [collider.shape for collider in frame.colliders]
            self._boxes = np.array(list(map(local_box, shapes))).reshape(-1, 2, 3)
            self._is_round = np.array([isinstance(s, Sphere | Circle) for s in shapes], bool)
            self.is_plane = np.array([isinstance(s, Plane) for s in shapes], bool)
        axes = rotation_axes(frame.poses.astype(float)) @ along.T
        axes[self._is_round] = np.eye(3)
        centres = (self._boxes[:, :1] @ axes)[:, 0] + frame.positions @ along.T
        extents = (self._boxes[:, 1:] @ abs(axes))[:, 0]
        return np.stack([centres - extents, centres + extents], axis=1)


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
