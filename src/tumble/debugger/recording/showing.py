"""Draws a recording's frames in a viser scene, for both the exported page and the player."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from numpy.typing import NDArray

from tumble.debugger import stage
from tumble.debugger.canvas import Canvas, Click, depth, linear
from tumble.debugger.recording.encoding import WorldFrame
from tumble.debugger.recording.framing import framed
from tumble.debugger.server import viser
from tumble.errors import TumbleError
from tumble.looks.picture import Picture
from tumble.looks.tints import Scheme

if TYPE_CHECKING:
    from tumble.debugger.recording.reader import Recording


def require_frames(recording: Recording) -> None:
    if not len(recording):
        raise TumbleError(f"{recording.path} holds no whole frame, so there is nothing to play")


class Screen:
    """Sets the light and the first camera, and draws frames."""

    def __init__(
        self, server: viser.ViserServer, recording: Recording, edges: bool, on_click: Click | None
    ) -> None:
        self._scene, self._edges, self._on_click = server.scene, edges, on_click
        self._canvases: dict[int, Canvas] = {}
        self._lines: dict[int, Any] = {}
        picture, centre, size = framed(recording)
        stage.light(server.scene, picture)
        self._pan = None
        # An exported page has no server to do the panning.
        if on_click and picture.dimensions == 2:
            panning = stage.Panning()
            panning.add_backdrop(server.scene, picture, centre, size)
            self._pan = panning.pan
        stage.viewpoint(picture, centre, size, aspect=1.6).apply_to(server.initial_camera)

    def draw(
        self,
        worlds: list[WorldFrame],
        scheme: Scheme = "state",
        chosen: tuple[int, int] | None = None,
    ) -> None:
        """Draws a frame. `chosen` is the collider to highlight: its world's dimensions, its id."""
        pictures = {world.picture.dimensions: world for world in worlds}
        # Clear a 2D world that the scene did not have yet in this frame.
        for dimensions in self._canvases.keys() - pictures.keys():
            picture, lines = worlds[0]
            pictures[dimensions] = WorldFrame(picture.emptied(), lines[:0])
        for dimensions, (picture, lines) in pictures.items():
            if dimensions not in self._canvases:
                self._canvases[dimensions] = Canvas(
                    self._scene,
                    f"/{dimensions}D",
                    edges=self._edges,
                    on_click=self._on_click,
                    pan=self._pan,
                )
            self._canvases[dimensions].draw(
                picture, scheme, chosen[1:] if chosen and chosen[0] == dimensions else ()
            )
            self._draw_lines(dimensions, picture, lines)

    def _draw_lines(self, dimensions: int, picture: Picture, lines: NDArray[Any]) -> None:
        points, colors = lines["ends"].copy(), linear(lines["color"])[:, None].repeat(2, axis=1)
        if (node := self._lines.get(dimensions)) is not None:
            node.visible = len(lines) > 0
            if len(lines):
                node.points, node.colors = points, colors
        elif len(lines):
            self._lines[dimensions] = self._scene.add_line_segments(
                f"/{dimensions}D lines",
                points,
                colors,
                thickness=2,
                thickness_units="screen",
                position=(0, 0, depth(picture, 4)),
            )
