"""Lays out the debugger's page and tells the cameras of its clients what to show."""

import itertools
import logging
from time import perf_counter
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from tumble.debugger.panels.findings import Findings
from tumble.debugger.panels.inspector import Inspector
from tumble.debugger.panels.plots import Plots
from tumble.debugger.panels.timeline import Timeline
from tumble.debugger.panels.view_options import ViewOptions
from tumble.debugger.panels.widgets import GREY, Html, Readout, joined, wired
from tumble.debugger.properties import exists, location
from tumble.debugger.server import Server, viser
from tumble.debugger.session import Session
from tumble.debugger.stage import light, view_of
from tumble.errors import TumbleError
from tumble.physics.world import AnyWorld
from tumble.rendering.camera import RenderCamera
from tumble.rendering.frame import RenderFrame
from tumble.rendering.framing import view_bounds
from tumble.rendering.lines import Points, to_3d
from tumble.scene.shown_world import main_world

_PANEL_WIDTH = 350  # Pixels.
# s between updates of the text, and of the plots, while running.
_TEXT_TIME, _PLOT_TIME = 0.15, 0.5
_VIEW_SIZE = 800, 600  # Pixels. Only its shape counts: a page fits this view into its own canvas.
_ZOOM_STEP, _MAX_ZOOM_STEPS = 1.05, 100  # For widening a view until it shows every body.


class Page:
    def __init__(self, server: Server, session: Session) -> None:
        self._server, self._session, gui = server, session, server.gui
        self._first_view: RenderCamera | None = None  # None shows all.
        self._framed: tuple[int, bool] | None = None  # The `_layout` that was last framed.
        self._logged = ""  # The last failure that was logged.
        self._text_due = self._plots_due = 0.0
        gui.main_panel.dock_right()
        gui.main_panel.set_width(_PANEL_WIDTH)
        self._timeline = Timeline(gui, session)
        self._error = Readout(gui)
        tabs = gui.add_tab_group()
        see, inspect, doctor, profile = map(tabs.add_tab, ("See", "Inspect", "Doctor", "Profile"))
        with inspect:
            self._inspector = Inspector(gui, session, self._look_at)
        with see:
            self._view_options = ViewOptions(server, session, self._inspector.select)
            wired(session.post, gui.add_button("Show all", color=GREY), self._show_all)
        with doctor:
            Findings(gui, session, self._inspect)
        with profile:
            self._plots = Plots(server, session)
        server.on_client_connect(self._connected)
        server.on_client_disconnect(self._count_viewers)

    def aim(self, target: ArrayLike, eye: ArrayLike | None, span: float | None) -> None:
        """Sets the first view: from `eye` in 3D, or of `span` in 2D, widened to show every body."""
        self._session.post(lambda: self._aim(target, eye, span))

    def show(self) -> None:
        session, now = self._session, perf_counter()
        layout = _layout(main_world(session.worlds))
        if layout and self._framed not in (layout, (layout[0], True)):
            self._frame_cameras()
        with self._server.atomic():
            self._view_options.show(self._inspector.selected)
            if session.is_paused or now > self._text_due:
                self._text_due = now + _TEXT_TIME
                self._timeline.show()
                self._inspector.show()
            if now > self._plots_due:
                self._plots_due = now + _PLOT_TIME
                self._plots.show()

    def show_error(self, error: Exception) -> None:
        """Shows an error on the page. One that is not about invalid input is also logged."""
        is_input_error = isinstance(error, TumbleError | ValueError | TypeError)
        text = str(error) if is_input_error else repr(error)
        if not is_input_error and text != self._logged:
            self._logged = text
            logging.getLogger("tumble").error("The debugger failed", exc_info=error)
        self._error.content = Html(f'<div class="tumble-error" role="alert">{joined(text)}</div>')

    def clear_error(self) -> None:
        self._error.content = ""

    def close(self) -> None:
        self._plots.close()

    async def _connected(self, client: viser.ClientHandle) -> None:
        await self._count_viewers(client)
        self._session.post(lambda: self._frame_cameras(client))

    async def _count_viewers(self, _: viser.ClientHandle) -> None:
        self._session.count_viewers(len(self._server.get_clients()))

    def _main_frame(self) -> RenderFrame:
        session = self._session
        return session.frames()[session.worlds.index(main_world(session.worlds))]

    def _aim(self, target: ArrayLike, eye: ArrayLike | None, span: float | None) -> None:
        frame = self._main_frame()
        camera = RenderCamera.framing(frame, _VIEW_SIZE, target=target, eye=eye, span=span)
        world = main_world(self._session.worlds)
        boxes: list[Any] = [c.bounds for c in world.colliders if c.rigidbody]
        boxes += ((b.positions.min(axis=0), b.positions.max(axis=0)) for b in world.soft_bodies)
        corners = [corner for box in boxes for corner in itertools.product(*zip(*box, strict=True))]
        self._first_view = _widened(camera, to_3d(corners)) if corners else camera
        self._frame_cameras()

    def _show_all(self, _: object) -> None:
        self._first_view = None
        self._frame_cameras()

    def _frame_cameras(self, client: viser.ClientHandle | None = None) -> None:
        """Gives one client, or all of them, the first view or a view of the whole world."""
        frame = self._main_frame()
        self._framed = _layout(main_world(self._session.worlds))
        bounds = view_bounds(frame)
        camera = self._first_view or RenderCamera._fitted(bounds, _VIEW_SIZE)
        light(self._server.scene, camera)
        self._view_options.size = (camera.span if self._first_view else max(bounds.size)) / 40
        self._server.call("aim", view_of(camera, frame.units_per_metre), client=client)

    def _inspect(self, item: Any) -> None:
        self._inspector.select(item)
        self._look_at(item)
        self._server.call("openTab", "Inspect")

    def _look_at(self, item: Any) -> None:
        if exists(item):
            self._server.call("lookAt", *to_3d([location(item)])[0].tolist())


def _layout(world: AnyWorld) -> tuple[int, bool] | None:
    """Returns its dimensions and whether it has anything with a size, or None if it is empty."""
    has_size = bool(world._colliders or world._soft_bodies)
    return (world._dimensions, has_size) if has_size or world._bodies else None


def _widened(camera: RenderCamera, points: Points) -> RenderCamera:
    """Returns the camera if it sees all the points, or else one that does, from the same side.

    What is above the view will fall into it, so it counts as if it were at the target's height.
    """
    _, y, depth = camera.project(points).T
    heights = (points - camera.target) @ camera.up
    is_above = ((y < 0) | (depth < 0)) & (heights > 0)
    points = points - np.outer(heights * is_above, camera.up)

    def sees_all() -> bool:
        projected = camera.project(points)
        return bool((projected > 0).all() and (projected[:, :2] < camera.size).all())

    if sees_all():
        return camera
    camera = camera.moved((points.min(axis=0) + points.max(axis=0)) / 2 - camera.target)
    for _ in range(_MAX_ZOOM_STEPS):
        if sees_all():
            break
        camera = camera.zoomed(1 / _ZOOM_STEP)
    return camera.zoomed(1 / _ZOOM_STEP)  # A margin.
