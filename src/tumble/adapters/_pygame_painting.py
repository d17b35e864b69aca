"""Paints the figures of a debug drawing on a pygame surface."""

from collections.abc import Iterator, Sequence

import numpy as np
import pygame
from numpy.typing import NDArray

from tumble.adapters._debug_drawing import Figure, Points

Path = Sequence[Sequence[float]]

# Pixels. pygame takes time for every row of a polygon, on the surface or not, and its coordinates
# are 32-bit integers. So what is larger than this is clipped first.
_LARGEST = 2000
_MARGIN = 2 + 2j  # Pixels. Where a shape is cut stays out of sight.


def paint(surface: pygame.Surface, figures: Sequence[Figure]) -> None:
    """Edges go over all fills, so that they show where two things of one colour meet."""
    corner = complex(*surface.get_size())
    borders = [_small_border(figure) for figure in figures]
    glass = None  # `pygame.draw` does not blend, so what is translucent goes on this first.
    for (mesh, turn, place, fill, _), border in zip(figures, borders, strict=True):
        if fill is None:
            continue
        paths = [border] if border else list(_clipped(mesh.triangles * turn + place, corner))
        if fill[3] == 255:
            for path in paths:
                pygame.draw.polygon(surface, fill, path)
        elif paths:
            glass = glass or pygame.Surface(surface.get_size(), pygame.SRCALPHA)
            first, *others = (pygame.draw.polygon(glass, fill, path) for path in paths)
            area = first.unionall(others)
            surface.blit(glass, area, area)
            glass.fill(0, area)
    for (mesh, turn, place, _, edge), border in zip(figures, borders, strict=True):
        if border:
            pygame.draw.lines(surface, edge, True, border)
            spokes = mesh.segments[len(border) :]
            paths = _rows(spokes * turn + place).tolist() if len(spokes) else []
        else:
            paths = list(_clipped(mesh.segments * turn + place, corner))
        for path in paths:
            pygame.draw.lines(surface, edge, False, path)


def _small_border(figure: Figure) -> Path | None:
    mesh, turn, place, _, _ = figure
    if mesh.border is None or mesh.radius * abs(turn) > _LARGEST:
        return None
    return _rows(mesh.border * turn + place).tolist()  # type: ignore[no-any-return]


def _rows(points: Points) -> NDArray[np.float64]:
    """As x and y, rounded: pygame itself would cut off the fractions."""
    return np.asarray(np.floor(points[..., None].view(float) + 0.5))


def _clipped(paths: Points, corner: complex) -> Iterator[Path]:
    """The parts of triangles or segments that are on the surface."""
    rows = _rows(paths)
    low, high = _rows(np.array([-_MARGIN, corner + _MARGIN]))
    least, most = rows.min(axis=1), rows.max(axis=1)
    is_seen = ((most >= low) & (least <= high)).all(axis=1)
    is_large = (most - least).max(axis=1) > _LARGEST
    yield from rows[is_seen & ~is_large].tolist()
    for path in rows[is_seen & is_large]:
        points = list(path)
        for axis in (0, 1):
            points = _cut(_cut(points, axis, low[axis], 1), axis, high[axis], -1)
        if len(points) >= len(path):
            yield np.round(points).tolist()


def _cut(
    points: list[NDArray[np.float64]], axis: int, limit: float, side: int
) -> list[NDArray[np.float64]]:
    """One step of Sutherland and Hodgman's clipping: keeps what is on one side of a limit."""
    kept = []
    for start, end in zip(points, points[1:] + points[:1], strict=True):
        before, after = side * (start[axis] - limit), side * (end[axis] - limit)
        if before >= 0:
            kept.append(start)
        if before * after < 0:
            kept.append(start + (end - start) * before / (before - after))
    return kept
