"""Draws a recording's frames in a viser scene, for both the exported page and the player."""

from __future__ import annotations

from typing import TYPE_CHECKING

from tumble.debugger import stage
from tumble.debugger.canvas import Canvas, Click, LineSet, depth, linear
from tumble.debugger.server import viser
from tumble.errors import TumbleError
from tumble.rendering.debug_colors import Scheme
from tumble.rendering.debug_draw import frame_lines
from tumble.rendering.frame import RenderFrame, emptied
from tumble.rendering.framing import view_bounds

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
        self._lines = {n: LineSet(server.scene, f"/{n}D lines") for n in (2, 3)}
        samples = recording._sampled_frames()
        centre, size, dimensions, _ = view_bounds(samples, max_growth=1)
        picture = next(frame for frame in samples if frame.dimensions == dimensions)
        stage.light(server.scene, picture)
        self._pan = None
        # An exported page has no server to do the panning.
        if on_click and picture.dimensions == 2:
            panning = stage.Panning()
            panning.add_backdrop(server.scene, picture, centre, size)
            self._pan = panning.pan
        stage.aim_camera(server.initial_camera, picture, centre, size, aspect=1.6)

    def draw(
        self,
        worlds: list[RenderFrame],
        scheme: Scheme = "state",
        chosen: tuple[int, int] | None = None,
    ) -> None:
        """Draws a frame. `chosen` is the collider to highlight: its world's dimensions, its id."""
        pictures = {world.dimensions: world for world in worlds}
        # Clear a 2D world that the scene did not have yet in this frame.
        for dimensions in self._canvases.keys() - pictures.keys():
            pictures[dimensions] = emptied(worlds[0])
        for dimensions, picture in pictures.items():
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
            lines = frame_lines(picture)
            colors = linear(lines.colors[:, :3])[:, None].repeat(2, axis=1)
            self._lines[dimensions].show(lines.segments, colors, depth(picture, 4))
