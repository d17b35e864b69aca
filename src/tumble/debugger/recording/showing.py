"""Draws a recording's frames in a viser scene, for both the exported page and the player."""

from __future__ import annotations

from typing import TYPE_CHECKING

from tumble.debugger import stage
from tumble.debugger.canvas import Canvas, Click, LineSet, depth, linear
from tumble.debugger.recording.tracking import TrackingCamera
from tumble.debugger.server import viser
from tumble.errors import TumbleError
from tumble.rendering.debug_colors import Scheme
from tumble.rendering.debug_draw import frame_lines
from tumble.rendering.frame import RenderFrame, emptied

if TYPE_CHECKING:
    from tumble.debugger.recording.reader import Recording


def require_frames(recording: Recording) -> None:
    if not len(recording):
        raise TumbleError(f"{recording.path} holds no whole frame, so there is nothing to play")


class Screen:
    """Sets the light, chooses the view, and draws frames."""

    def __init__(
        self, server: viser.ViserServer, recording: Recording, on_click: Click | None
    ) -> None:
        self._scene, self._on_click = server.scene, on_click
        self._canvases: dict[int, Canvas] = {}
        self._lines = {n: LineSet(server.scene, f"/{n}D lines") for n in (2, 3)}
        self.tracker = TrackingCamera(recording._sampled_frames())
        self.view = stage.view_of(self.tracker.camera, self.tracker.units_per_metre)
        stage.light(server.scene, self.tracker.camera)

    def draw(
        self,
        worlds: list[RenderFrame],
        scheme: Scheme = "state",
        chosen: tuple[int, int] | None = None,
    ) -> None:
        """Draws a frame. `chosen` is the collider to highlight: its world's dimensions, its id."""
        frames = {world.dimensions: world for world in worlds}
        # Clear a 2D world that the scene did not have yet in this frame.
        for dimensions in self._canvases.keys() - frames.keys():
            frames[dimensions] = emptied(worlds[0])
        for dimensions, frame in frames.items():
            if dimensions not in self._canvases:
                name = f"/{dimensions}D"
                self._canvases[dimensions] = Canvas(self._scene, name, on_click=self._on_click)
            self._canvases[dimensions].draw(
                frame, scheme, chosen[1:] if chosen and chosen[0] == dimensions else ()
            )
            lines = frame_lines(frame)
            colors = linear(lines.colors[:, :3])[:, None].repeat(2, axis=1)
            self._lines[dimensions].show(lines.segments, colors, depth(frame, 4))
