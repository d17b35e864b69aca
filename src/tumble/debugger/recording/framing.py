"""Chooses a camera box that keeps a whole recording in view."""

from __future__ import annotations

import functools
from typing import TYPE_CHECKING

import numpy as np

from tumble.physics.arrays import Floats
from tumble.physics.shapes import AnyShape
from tumble.rendering.frame import ColliderState, RenderFrame
from tumble.rendering.lines import transform_points
from tumble.rendering.meshes import outline, surface, unit_form

if TYPE_CHECKING:
    from tumble.debugger.recording.reader import Recording

_SAMPLE_FRAMES = 9  # The number of frames that are sampled.
_MAX_PARTS = 2000  # The most parts that are sampled in each frame.
_MIN_SIZE = 4.0  # m across, so that a single ball has some room.
_MAX_GROWTH = 1.0  # How far the box may grow to follow bodies, as a multiple of its initial size.
_OUTLIERS = 0.02  # The fraction of the corners, on each side, that may lie outside the box.
_BACKDROP = 3  # A static part is left out if it is this many times the size of all that moves.


def framed(recording: Recording) -> tuple[RenderFrame, Floats, Floats]:
    """Returns a picture of the main world, and the centre and size of the box to show."""
    numbers = np.unique(np.linspace(0, len(recording) - 1, _SAMPLE_FRAMES).round().astype(int))
    pictures = [
        world.picture for number in numbers.tolist() for world in recording._world_frames(number)
    ]
    filled = [picture for picture in pictures if picture.colliders] or pictures
    main = max(filled, key=lambda picture: picture.dimensions)
    filled = [picture for picture in filled if picture.dimensions == main.dimensions]
    min_size = _MIN_SIZE * main.units_per_metre
    static = _boxes(filled[0], static=True)
    moving = [boxes for picture in filled if len(boxes := _boxes(picture, static=False))]
    if moving:
        moving_size = max(np.ptp(moving[0], axis=(0, 1)).max(), min_size)
        small = static[np.ptp(static, axis=1).max(axis=1) < _BACKDROP * moving_size]
        ground = np.clip(moving[0].mean(axis=(0, 1)), static[:, 0], static[:, 1])
        start = np.vstack([moving[0].reshape(-1, 3), small.reshape(-1, 3), ground])
        margin = _MAX_GROWTH * max(np.ptp(start, axis=0).max(), min_size)
        corners = np.sort(np.vstack(moving).reshape(-1, 3), axis=0)
        outliers = int(_OUTLIERS * len(corners))
        later = corners[[outliers, -1 - outliers]]
        points = np.vstack(
            [start, later.clip(start.min(axis=0) - margin, start.max(axis=0) + margin)]
        )
    else:
        points = static.reshape(-1, 3) if len(static) else np.zeros((1, 3))
    low, high = points.min(axis=0), points.max(axis=0)
    return main, (low + high) / 2, np.maximum(high - low, min_size)


def _boxes(picture: RenderFrame, static: bool) -> Floats:
    """Returns the bounding boxes of the static or the moving parts, shaped (n, 2, 3)."""
    has_body = np.array([part.body_id != 0 for part in picture.colliders], bool)
    rows = np.flatnonzero((has_body & (picture.states != ColliderState.STATIC)) != static)
    rows = rows[:: len(rows) // _MAX_PARTS + 1]
    forms = [unit_form(picture.colliders[row].shape) for row in rows]
    local = np.array([_corners(form) * scale for form, scale in forms]).reshape(-1, 8, 3)
    corners = transform_points(picture.poses[rows].astype(float), local)
    return np.stack([corners.min(axis=1), corners.max(axis=1)], axis=1)


@functools.lru_cache(256)
def _corners(form: AnyShape) -> Floats:
    points = surface(form).vertices if form._dimensions == 3 else outline(form).reshape(-1, 3)
    points = points if len(points) else np.zeros((1, 3))  # A tile map may be empty.
    is_high = np.indices((2, 2, 2)).reshape(3, -1).T
    return np.asarray(np.where(is_high, points.max(axis=0), points.min(axis=0)))
