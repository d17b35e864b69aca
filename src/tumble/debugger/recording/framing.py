"""Where to look, so that a whole recording takes place in view."""

from __future__ import annotations

import functools
from typing import TYPE_CHECKING

import numpy as np

from tumble.looks.picture import Picture, Standing
from tumble.looks.strokes import placed
from tumble.looks.surfaces import outline, surface, unit_form
from tumble.physics.arrays import Floats
from tumble.physics.shapes import AnyShape

if TYPE_CHECKING:
    from tumble.debugger.recording.reader import Recording

_GLIMPSES = 9  # Frames that are looked at.
_MOST = 2000  # Parts of each.
_LEAST = 4.0  # m across, so that a single ball has some room.
_STRAY = 1.0  # How far things are followed from where they began, in sizes of that beginning.
_OUTLIERS = 0.02  # The share of things, at each side, that may leave the view.
_BACKDROP = 3  # A static thing this many times as large as all that moves is not framed.


def framed(recording: Recording) -> tuple[Picture, Floats, Floats]:
    """A picture of the main world, and the centre and size of a box round what is worth seeing."""
    numbers = np.unique(np.linspace(0, len(recording) - 1, _GLIMPSES).round().astype(int))
    pictures = [shot.picture for number in numbers.tolist() for shot in recording._shots(number)]
    filled = [picture for picture in pictures if picture.parts] or pictures
    main = max(filled, key=lambda picture: picture.dimensions)
    filled = [picture for picture in filled if picture.dimensions == main.dimensions]
    least = _LEAST * main.metre
    static = _boxes(filled[0], static=True)
    moving = [boxes for picture in filled if len(boxes := _boxes(picture, static=False))]
    points = np.zeros((0, 3))
    if moving:
        reach = max(np.ptp(moving[0], axis=(0, 1)).max(), least)
        small = static[np.ptp(static, axis=1).max(axis=1) < _BACKDROP * reach]
        ground = np.clip(moving[0].mean(axis=(0, 1)), static[:, 0], static[:, 1])
        start = np.vstack([moving[0].reshape(-1, 3), small.reshape(-1, 3), ground])
        room = _STRAY * max(np.ptp(start, axis=0).max(), least)
        corners = np.sort(np.vstack(moving).reshape(-1, 3), axis=0)
        strays = int(_OUTLIERS * len(corners))
        later = corners[[strays, -1 - strays]]
        points = np.vstack([start, later.clip(start.min(axis=0) - room, start.max(axis=0) + room)])
    points = points if moving else static.reshape(-1, 3) if len(static) else np.zeros((1, 3))
    low, high = points.min(axis=0), points.max(axis=0)
    return main, (low + high) / 2, np.maximum(high - low, least)


def _boxes(picture: Picture, static: bool) -> Floats:
    """The low and high corners of the parts, shaped (n, 2, 3)."""
    has_body = np.array([part.body_id != 0 for part in picture.parts], bool)
    rows = np.flatnonzero((has_body & (picture.standings != Standing.STATIC)) != static)
    rows = rows[:: len(rows) // _MOST + 1]
    forms = [unit_form(picture.parts[row].shape) for row in rows]
    local = np.array([_corners(form) * scale for form, scale in forms]).reshape(-1, 8, 3)
    corners = placed(picture.poses[rows].astype(float), local)
    return np.stack([corners.min(axis=1), corners.max(axis=1)], axis=1)


@functools.lru_cache(256)
def _corners(form: AnyShape) -> Floats:
    points = surface(form).vertices if form._dimensions == 3 else outline(form).reshape(-1, 3)
    is_high = np.indices((2, 2, 2)).reshape(3, -1).T
    return np.asarray(np.where(is_high, points.max(axis=0), points.min(axis=0)))
