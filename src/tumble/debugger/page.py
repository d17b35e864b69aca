"""Lays out the debugger's page and controls the cameras of its clients."""

import logging
import math
from time import perf_counter
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from tumble.debugger.panels.findings import Findings
from tumble.debugger.panels.inspector import Inspector
from tumble.debugger.panels.plots import Plots
from tumble.debugger.panels.timeline import Timeline
from tumble.debugger.panels.view_options import ViewOptions
from tumble.debugger.panels.widgets import Readout, note, wired
from tumble.debugger.properties import body_of
from tumble.debugger.server import Server, viser
from tumble.debugger.session import Session
from tumble.debugger.stage import Panning, aim_camera, light
from tumble.errors import TumbleError
from tumble.rendering.camera import FIELD_OF_VIEW
from tumble.rendering.extractor import FrameExtractor
from tumble.rendering.framing import view_bounds
from tumble.rendering.lines import to_3d
from tumble.scene.shown_world import main_world

_PANEL_WIDTH = 350  # Pixels.
# s between updates of the text, and of the plots, while running.
_TEXT_TIME, _PLOT_TIME = 0.15, 0.5
_ERROR_TIME = 10.0  # s for which an error stays on the page.


class Page:
    def __init__(self, server: Server, session: Session) -> None:
        self._server, self._session, gui = server, session, server.gui
        self._box: tuple[Any, Any] | None = None  # The centre and size to show. None shows all.
        # Holds the `direction` argument of `aim_camera`, if it is not the default.
        self._view_args: dict[str, Any] = {}
        self._is_empty = True
        self._panning = Panning()
        self._text_due = self._plots_due = self._error_ends = 0.0
        gui.main_panel.dock_right()
        gui.main_panel.set_width(_PANEL_WIDTH)
        self._timeline = Timeline(gui, session)
        self._error = Readout(gui)
        tabs = gui.add_tab_group()
        see, inspect, doctor, profile = map(tabs.add_tab, ("See", "Inspect", "Doctor", "Profile"))
        with inspect:
            self._inspector = Inspector(gui, session, self._look_at)
        with see:
            self._view_options = ViewOptions(
                server, session, self._inspector.select, self._panning.pan
            )
            wired(session.post, gui.add_button("Show all", color="gray"), self._show_all)
        with doctor:
            Findings(gui, session, self._select_and_look)
        with profile:
            self._plots = Plots(server, session)
        server.on_client_connect(self._connected)
        server.on_client_disconnect(self._count_viewers)

    def aim(self, target: ArrayLike, eye: ArrayLike | None, span: float | None) -> None:
        """Sets the initial camera: from `eye` in 3D, or showing `span` of the world in 2D."""
        centre = to_3d(target)[0]
        if eye is not None:
            self._view_args = {"direction": eye - centre}
            span = (
                math.hypot(*self._view_args["direction"])
                * 2
                * math.tan(math.radians(FIELD_OF_VIEW) / 2)
            )
        if span is not None:
            self._box = (
                centre,
                np.full(3, span * 0.7) if self._view_args else np.array((1.5, 0.87, 0)) * span,
            )

    def show(self) -> None:
        session, now = self._session, perf_counter()
        if self._is_empty and any(world._colliders for world in session.worlds):
            self._frame_cameras(self._server.get_clients().values())
        with self._server.atomic():
            self._view_options.show(self._inspector.chosen)
            if session.is_paused or now > self._text_due:
                self._text_due = now + _TEXT_TIME
                self._timeline.show()
                self._inspector.show()
            if now > self._plots_due:
                self._plots_due = now + _PLOT_TIME
                self._plots.show()
        if now > self._error_ends:
            self._error.content = ""

    def show_error(self, error: Exception) -> None:
        """Shows an error on the page. One that is not about invalid input is also logged."""
        is_input_error = isinstance(error, TumbleError | ValueError | TypeError)
        text = note(str(error) if is_input_error else repr(error), color="#ff8087")
        if not is_input_error and text != self._error.content:
            logging.getLogger("tumble").error("The debugger failed", exc_info=error)
        self._error.content, self._error_ends = text, perf_counter() + _ERROR_TIME

    def close(self) -> None:
        self._plots.close()

    async def _connected(self, client: viser.ClientHandle) -> None:
        await self._count_viewers(client)
        self._session.post(lambda: self._frame_cameras([client]))

    async def _count_viewers(self, _: viser.ClientHandle) -> None:
        self._session.count_viewers(len(self._server.get_clients()))

    def _show_all(self, _: object) -> None:
        self._box = None
        self._frame_cameras(self._server.get_clients().values())

    def _frame_cameras(self, clients: Any) -> None:
        """Points these clients' cameras, and the initial one, at the chosen box or the world."""
        session, server = self._session, self._server
        world = main_world(session.worlds)
        picture = session.pictures()[session.worlds.index(world)]
        centre, size = self._box or view_bounds(FrameExtractor(world).extract())[:2]
        self._view_options.size = max(size) / 40
        if self._is_empty:
            self._is_empty = not picture.colliders
            light(server.scene, picture)
            if picture.dimensions == 2:
                self._panning.add_backdrop(server.scene, picture, centre, size)
        aim_camera(server.initial_camera, picture, centre, size, **self._view_args)
        for client in clients:
            with client.atomic():
                aim_camera(
                    client.camera, picture, centre, size, client.camera.aspect, **self._view_args
                )

    def _select_and_look(self, items: list[Any]) -> None:
        self._inspector.select(*items)
        self._look_at(items[0])

    def _look_at(self, item: Any) -> None:
        body = body_of(item)
        target = to_3d(body.world_center_of_mass if body else item.position)[0]
        for client in self._server.get_clients().values():
            camera = client.camera  # Its target moves with its position.
            camera.position = camera.position + target - camera.look_at
