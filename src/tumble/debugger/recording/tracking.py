"""Chooses how a page's camera keeps a recorded run in view."""

import numpy as np

from tumble.physics.arrays import Floats
from tumble.rendering.camera import RenderCamera
from tumble.rendering.frame import RenderFrame
from tumble.rendering.framing import view_bounds

_VIEW_SIZE = 800, 500  # Pixels. Only its shape counts: a page fits this view into its own canvas.
# How far the view may grow on each side, in sizes of the first one, before bodies are specks.
_MAX_GROWTH = 8


class TrackingCamera:
    """Shows the whole run if it can. If most bodies travel too far for that, it follows one.

    `samples` are frames from all over the run.
    """

    def __init__(self, samples: list[RenderFrame]) -> None:
        whole, capped = view_bounds(samples), view_bounds(samples, _MAX_GROWTH)
        run = [frame for frame in samples if frame.dimensions == whole.dimensions]
        self.units_per_metre = run[0].units_per_metre
        self._dimensions = whole.dimensions
        self._followed: tuple[int, Floats] | None = None  # A collider's id, and where it began.
        bounds = whole
        if (whole.size > capped.size).any():
            first = view_bounds(samples, max_growth=0)
            key, start, travel = _median_traveller(run)
            if travel > first.size.max():
                self._followed = key, start
                bounds = first._replace(size=2 * first.size)
            else:  # Only a few strays left, such as a ball that fell off the table.
                bounds = view_bounds(samples, max_growth=1)
        self.camera = RenderCamera._fitted(bounds, _VIEW_SIZE)

    def offset(self, worlds: list[RenderFrame]) -> list[float] | None:
        """Returns how far the camera has moved in this frame, or None if it is to stay put."""
        if self._followed is None:
            return None
        key, start = self._followed
        for frame in (world for world in worlds if world.dimensions == self._dimensions):
            for row, collider in enumerate(frame.colliders):
                if collider.id == key:
                    return list((frame.positions[row] - start).tolist())
        return None


def _median_traveller(run: list[RenderFrame]) -> tuple[int, Floats, float]:
    """Of the first bodies, returns the median one by travel: a collider, its start, how far."""
    paths: dict[int, list[Floats]] = {}
    for frame in run:
        is_first = not paths
        for collider, position in zip(frame.colliders, frame.positions.astype(float), strict=True):
            if collider.body_id and (is_first or collider.id in paths):
                paths.setdefault(collider.id, []).append(position)
    travels = {key: float(np.ptp(path, axis=0).max()) for key, path in paths.items()}
    if not travels:  # All that moves has no collider.
        return 0, np.zeros(3), 0.0
    key = sorted(travels, key=travels.__getitem__)[len(travels) // 2]
    return key, paths[key][0], travels[key]
