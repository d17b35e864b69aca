"""Paints the figures of a debug drawing with Arcade's OpenGL context, in two draw calls."""

from collections.abc import Sequence

import arcade
import numpy as np

from tumble.adapters._debug_drawing import Figure, Points, View
from tumble.rendering.palette import Rgba

_VERTEX = np.dtype([("point", np.complex64), ("color", np.float32, 4)])
_SCREEN = np.array([(x, y, 0, 1) for x in (-1, 1) for y in (-1, 1)])  # In clip coordinates.
# Arcade fills `WindowBlock` with the active camera's matrices.
_VERTEX_SHADER = """#version 330
uniform WindowBlock { mat4 projection; mat4 view; } window;
in vec2 point;
in vec4 color;
out vec4 paint;
void main() {
    gl_Position = window.projection * window.view * vec4(point, 0.0, 1.0);
    paint = color / 255.0;
}
"""
_FRAGMENT_SHADER = """#version 330
in vec4 paint;
out vec4 fragment;
void main() { fragment = paint; }
"""


def view_of(context: arcade.ArcadeContext) -> View:
    """A box round all that the active camera sees."""
    to_clip = np.reshape(context.projection_matrix @ context.view_matrix, (4, 4))  # For rows.
    corners = (_SCREEN @ np.linalg.inv(to_clip))[:, :2]
    pixel = np.hypot(*(corners[2] - corners[0])) / max(context.viewport[2], 1)
    return View(complex(*corners.min(axis=0)), complex(*corners.max(axis=0)), float(pixel))


class Painter:
    def __init__(self, context: arcade.ArcadeContext) -> None:
        self.context = context
        self._buffer = context.buffer(reserve=_VERTEX.itemsize, usage="stream")
        layout = arcade.gl.BufferDescription(self._buffer, "2f 4f", ["point", "color"])
        self._geometry = context.geometry([layout])
        self._program = context.program(
            vertex_shader=_VERTEX_SHADER, fragment_shader=_FRAGMENT_SHADER
        )

    def paint(self, figures: Sequence[Figure]) -> None:
        """Edges go over all fills, so that they show where two things of one colour meet."""
        context = self.context
        fills = [(f.mesh.triangles, f.turn, f.place, f.fill) for f in figures if f.fill]
        edges = [(f.mesh.segments, f.turn, f.place, f.edge) for f in figures]
        with context.enabled(context.BLEND):
            self._draw(fills, context.TRIANGLES)
            self._draw(edges, context.LINES)

    def _draw(self, parts: Sequence[tuple[Points, complex, complex, Rgba]], mode: int) -> None:
        if not any(mesh.size for mesh, *_ in parts):
            return
        meshes, *columns = zip(*parts, strict=True)
        counts = [mesh.size for mesh in meshes]
        turns, places, colors = (np.repeat(column, counts, axis=0) for column in columns)
        vertices = np.empty(len(turns), _VERTEX)
        vertices["point"] = np.concatenate(meshes, axis=None) * turns + places
        vertices["color"] = colors
        self._buffer.orphan(vertices.nbytes)
        self._buffer.write(vertices.tobytes())
        self._geometry.render(self._program, mode=mode, vertices=len(vertices))
