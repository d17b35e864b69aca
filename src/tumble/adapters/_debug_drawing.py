"""Turns a 2D render frame into triangles and segments in a framework's pixels.

Points are complex numbers, x + iy, so that placing a shape is one product and one sum.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from tumble.physics import Chain, Circle, Tilemap, World2D
from tumble.physics.shapes import AnyShape
from tumble.rendering import ColliderState, FrameExtractor, RenderFrame, debug_draw, meshes
from tumble.rendering.chunks import Chunker
from tumble.rendering.palette import DARK, Colors, Rgba, brightness, parsed
from tumble.rendering.soft_extractor import extract_soft_body
from tumble.rendering.soft_shapes import RenderSoftBody, at_least, soft_outline, soft_surface
from tumble.scene import Scene

Points = NDArray[np.complex128]

_JOINT = (235, 238, 245, 255)
_SHADOW = (20, 22, 28, 255)
_DOT = 3.5  # Pixels: the radius of a body that has no collider.
_MARK = 8  # Pixels: the size of a contact's mark.
_DARKER, _LIGHTER = 0.5, 0.6  # An edge's share of black on its fill, and of white with no fill.
_NO_TRIANGLES: Points = np.empty((0, 3), complex)
_NO_SEGMENTS: Points = np.empty((0, 2), complex)


class View(NamedTuple):
    """The least and the greatest corner of what is seen, and the width of one screen pixel."""

    low: complex
    high: complex
    pixel: float = 1


class Mesh2D(NamedTuple):
    triangles: Points  # (n, 3)
    segments: Points  # (m, 2)
    border: Points | None = None  # If it is one solid outline, which the first segments go round.
    radius: float = 0  # About its origin.


class Figure(NamedTuple):
    """A mesh's point p is at the pixel `p * turn + place`."""

    mesh: Mesh2D
    turn: complex
    place: complex
    fill: Rgba | None
    edge: Rgba


def _figures(
    shapes: list[Mesh2D], turns: list[complex], places: list[complex], colors: Any, fill: bool
) -> Iterator[Figure]:
    dark = colors * (1 - _DARKER)
    light = colors * (1 - _LIGHTER) + 255 * _LIGHTER
    is_dark = brightness(colors) < DARK
    dark[is_dark] = light[is_dark]
    dark[:, 3] = light[:, 3] = 255
    inks = (column.astype(int).tolist() for column in (colors, dark, light))
    for mesh, turn, place, color, darker, lighter in zip(shapes, turns, places, *inks, strict=True):
        if fill and len(mesh.triangles):
            yield Figure(mesh, turn, place, color, darker if color[3] == 255 else lighter)
        else:
            yield Figure(mesh, turn, place, None, lighter)


class DebugDrawing:
    def __init__(self, world: World2D, scene: Scene | None, y_sign: int) -> None:
        self._world, self._y_sign = world, y_sign
        self._extractor = FrameExtractor(scene or world)
        self._chunker = Chunker()
        self._dot = self._mesh(Circle(1))
        self._soft: dict[int, RenderSoftBody] = {}  # By id, as `soft_figures` last had them.
        self._colliders: object = None
        self._by_shape: dict[int, tuple[AnyShape, Mesh2D]] = {}  # By the shape's address.
        # These have an item for each chunk.
        self._meshes: list[Mesh2D] = []
        self._rows = np.empty(0, int)
        self._offsets = np.empty(0, complex)
        self._radii = np.empty(0)

    def figures(
        self, origin: complex, scale: float, view: View, fill: bool, contacts: bool
    ) -> list[Figure]:
        """What may be in view, from the back to the front."""
        frames = self._extractor.extract_all()
        frame = frames[-1]
        figures = list(self._shapes(frame, origin, scale, view, fill))
        figures += self._soft_bodies(frame.soft_bodies, origin, scale, view, fill)
        places = origin + scale * self._points(frame.particles.positions)
        for place, color in zip(places.tolist(), frame.particles.colors.tolist(), strict=True):
            if abs(place - (view.low + view.high) / 2) < abs(view.high - view.low):
                figures.append(Figure(self._dot, _DOT * view.pixel, place, color, color))
        lines = [(frame.joints, _JOINT), (frame.ropes, _JOINT)]
        for segments, colors in (each.lines for each in frames):
            for color in set(map(tuple, colors.tolist())):
                lines.append((segments[(colors == color).all(axis=1)], color))
        if contacts:
            marks = debug_draw.contacts(self._world, _MARK * view.pixel / scale)
            lines += ((mark.segments, parsed(mark.color)) for mark in marks)
        for segments, color in lines:
            if len(segments):
                mesh = Mesh2D(_NO_TRIANGLES, self._points(segments))
                figures.append(Figure(mesh, scale, origin, None, color))
        # Bare lines have a dark shadow, so that they show on sprites and skies of any colour.
        aside = view.pixel * (1 + 1j)
        bare = [figure for figure in figures if figure.fill is None]
        shadows = [Figure(f.mesh, f.turn, f.place + aside, None, _SHADOW) for f in bare]
        return [figure for figure in figures if figure.fill] + shadows + bare

    def soft_figures(
        self, origin: complex, scale: float, view: View, colors: Colors
    ) -> list[Figure]:
        """The soft bodies that are not hidden, filled."""
        self._soft = {
            body.id: extract_soft_body(body, self._soft.get(body.id), True, colors)
            for body in self._world.soft_bodies
            if body.enabled
        }
        shown = (body for body in self._soft.values() if body.visible)
        return list(self._soft_bodies(shown, origin, scale, view, True))

    def _shapes(
        self, frame: RenderFrame, origin: complex, scale: float, view: View, fill: bool
    ) -> Iterator[Figure]:
        if frame.colliders is not self._colliders:
            self._update_meshes(frame)
        poses = frame.poses[self._rows].astype(float)
        turns = scale * self._points(poses[:, [6, 5]]) ** 2  # A quaternion holds half its angle.
        places = origin + scale * self._points(poses) + turns * self._offsets
        low, high, _ = view
        nearest = places.real.clip(low.real, high.real) + 1j * places.imag.clip(low.imag, high.imag)
        seen = np.flatnonzero(abs(places - nearest) <= scale * self._radii + 1)
        states = frame.states[self._rows[seen]]
        layers = np.select(
            [states == ColliderState.STATIC, states == ColliderState.TRIGGER], [0, 2], 1
        )
        seen = seen[np.argsort(layers, kind="stable")]

        colors = frame.colors[self._rows[seen]]
        shapes = [self._meshes[index] for index in seen.tolist()]
        return _figures(shapes, turns[seen].tolist(), places[seen].tolist(), colors, fill)

    def _soft_bodies(
        self,
        bodies: Iterable[RenderSoftBody],
        origin: complex,
        scale: float,
        view: View,
        fill: bool,
    ) -> Iterator[Figure]:
        for body in bodies:
            vertices, _, indices = soft_surface(at_least(body, view.pixel / scale))
            has_edges = not fill or body.shape.kind != "rope"  # They would be down its middle.
            edges = self._points(soft_outline(body)) if has_edges else _NO_SEGMENTS
            mesh = Mesh2D(self._points(vertices)[indices], edges)
            yield from _figures([mesh], [scale], [origin], np.array([body.color]), fill)

    def _update_meshes(self, frame: RenderFrame) -> None:
        chunks = self._chunker.cut((each.id, each.shape) for each in frame.colliders)
        before, self._by_shape = self._by_shape, {}
        for _, (shape, _) in chunks:
            if (key := id(shape)) not in self._by_shape:
                self._by_shape[key] = before.get(key) or (shape, self._mesh(shape))
        self._meshes = [self._by_shape[id(chunk.shape)][1] for _, chunk in chunks]
        self._rows = np.array([row for row, _ in chunks], int)
        self._offsets = self._points(np.reshape([chunk.offset for _, chunk in chunks], (-1, 3)))
        self._radii = np.array([mesh.radius for mesh in self._meshes])
        self._colliders = frame.colliders

    def _mesh(self, shape: AnyShape) -> Mesh2D:
        vertices, _, indices = meshes.surface(shape)
        triangles, segments = self._points(vertices[indices]), self._points(meshes.outline(shape))
        border = None if isinstance(shape, Chain | Tilemap) else segments[:, 0]
        if isinstance(shape, Circle):  # A spoke shows how it turns.
            segments = np.vstack([segments, (0, shape.radius)])
        radius = max(abs(triangles).max(initial=0), abs(segments).max(initial=0))
        return Mesh2D(triangles, segments, border, radius)

    def _points(self, rows: NDArray[Any]) -> Points:
        return np.asarray(rows[..., 0] + 1j * self._y_sign * rows[..., 1], complex)
