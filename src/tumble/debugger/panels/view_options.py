"""The panel of view options, which also draws the colliders and the enabled overlays."""

import itertools
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from tumble import _core
from tumble.debugger import properties
from tumble.debugger.canvas import Canvas, LineSet, Part, depth
from tumble.debugger.history import HistoryEntry
from tumble.debugger.panels.widgets import Html, Readout, joined, note, swatch, wired
from tumble.debugger.server import viser
from tumble.debugger.session import Session
from tumble.physics.world import AnyWorld
from tumble.rendering import debug_draw
from tumble.rendering.debug_colors import CATEGORY_COLORS, STATE_COLORS
from tumble.rendering.debug_draw import ColoredLines
from tumble.rendering.frame import RenderCollider, RenderFrame, emptied
from tumble.rendering.lines import crosses, to_3d
from tumble.rendering.wheels import rims

_RECENT_IMPACTS = 0.5  # s for which an impact stays in view.
_RECENT_QUERIES = 0.1  # s
_IMPACTS, _QUERIES, _LINES = "Times of impact", "Recent queries", "Debug lines"
_JOINTS, _WHEELS = "Joints and limits", "Wheels"
_FROM_FRAME = "#8f9bb0"  # Grey, since a frame does not tell what state they are in.
_WORLD_OVERLAYS = {
    "Contacts": debug_draw.contacts,
    "Velocities": debug_draw.velocities,
    "Centres of mass": debug_draw.centres,
    "Bounds": debug_draw.bounds,
    _JOINTS: debug_draw.joints,
    _WHEELS: debug_draw.wheels,
    "Characters": debug_draw.characters,
    "Soft bodies": debug_draw.soft_bodies,
}
# Solid bodies would hide these overlays, so they turn translucent while one is on.
_HIDDEN_BY_SOLIDS = "Contacts", "Velocities", "Centres of mass", _JOINTS, _IMPACTS
_HINTS = {
    "Contacts": "White: the normal. Red: the impulse, as a share of the largest.",
    "Velocities": f"Where the centre of mass would be in {debug_draw.LOOK_AHEAD} s.",
    "Bounds": "The broad phase's boxes, which are a little larger than they need be.",
    _JOINTS: "Green: anchors. Yellow: limits. White: the angle now. Red: broken.",
    _WHEELS: "Green on the ground. Yellow: the suspension. Red: the ground's forces.",
    "Characters": "Green: the ground. Red: hits. White: the velocity wanted. Blue: that reached.",
    "Soft bodies": "White: their edges. Red: those that are stretched by over 10%. Yellow: pins.",
    _IMPACTS: f"Where the sweep stopped a fast body, in the last {_RECENT_IMPACTS} s.",
    _QUERIES: "Red: a hit. Green: a miss. They are noted only while this is ticked.",
}


class ViewOptions:
    def __init__(
        self, server: viser.ViserServer, session: Session, select: Callable[[Any], None]
    ) -> None:
        self._scene, self._session, self._select = server.scene, session, select
        self.size = 1.0  # The base size of an overlay's markers, in world units.
        self._canvases: list[Canvas] = []
        self._parts: list[tuple[RenderCollider, ...]] = []
        self._layers: set[int] = set()
        gui = server.gui
        self._scheme: Any = wired(
            session.post,
            gui.add_dropdown("Colour by", ("state", "island", "layer")),
            lambda scheme: setattr(session, "wants_islands", scheme == "island"),
        )
        self._legend = Readout(gui, note(*self._swatches([])))
        self._checkboxes = {}
        for name in (*_WORLD_OVERLAYS, _IMPACTS, _QUERIES, _LINES):
            # Wheels are not colliders, so they are invisible without their overlay.
            is_ticked = name in (_LINES, _WHEELS)
            box = gui.add_checkbox(name, is_ticked, hint=_HINTS.get(name))
            self._checkboxes[name] = wired(session.post, box, lambda _: None)
        self._scale = wired(
            session.post, gui.add_slider("Size of marks", 0.2, 5.0, 0.1, 1.0), lambda _: None
        )
        self._captions = Readout(gui)
        self._line_sets = {
            name: LineSet(server.scene, f"/marks/{name}", 1 if name == "Bounds" else 2)
            for name in ("Mouse", "Selection", *self._checkboxes)
        }

    def show(self, selected: Any) -> None:
        """`selected` is an item as in `properties`, or None."""
        chosen = properties.colliders_of(selected) if selected else []
        session, history = self._session, self._session.history
        session.queries.listen(session.worlds if self._checkboxes[_QUERIES].value else [])
        # Between two snapshots only the frame is stored, and the worlds are at the restored
        # entry.
        is_live = history.back == history.restored
        frames = session.frames() if is_live else history.at(history.back).frames
        see_through = any(self._checkboxes[name].value for name in _HIDDEN_BY_SOLIDS)
        for index, world in enumerate(session.worlds):
            if index == len(self._canvases):
                self._canvases.append(self._new_canvas(world, f"/world/{index}"))
            frame = frames[index] if index < len(frames) else emptied(frames[0])
            ids = [item.id for item in chosen if item._world is world]
            self._canvases[index].draw(frame, self._scheme.value, ids, see_through)
        self._draw("Mouse", self._mouse_joint_line(), frames)
        self._draw("Selection", self._marker(selected) if selected and not chosen else (), frames)
        captions = [
            self._draw(name, self._strokes(name) if checkbox.value else (), frames)
            for name, checkbox in self._checkboxes.items()
        ]
        self._legend.content = note(*self._swatches(frames))
        self._captions.content = joined(*captions, *self._overlay_notes(is_live))

    def _new_canvas(self, world: AnyWorld, name: str) -> Canvas:
        session = self._session

        def clicked(part: Part, _: Any) -> None:
            session.post(lambda: self._select(world._living(part.id)))

        def dragged(part: Part, event: Any) -> None:
            start, end = (
                p[: world._dimensions] for p in (event.start_position, event.end_position)
            )
            if event.phase == "start":
                clicked(part, event)
                key = part.body_id if isinstance(part, RenderCollider) else part.id
                session.post(lambda: session.grab(world._living(key), start))
            session.post(lambda: session.drag(end))
            if event.phase == "end":
                session.post(session.release)

        return Canvas(self._scene, name, on_click=clicked, on_drag=dragged)

    def _draw(self, name: str, strokes: Any, frames: list[RenderFrame]) -> Html:
        left_out = self._line_sets[name].draw(strokes, depth(frames[-1], 3))
        return note(f"{name}: {left_out:,} lines too many are left out." * (left_out > 0))

    def _mouse_joint_line(self) -> list[ColoredLines]:
        ends = self._session.mouse_joint.tether
        return [ColoredLines(to_3d(ends)[None], "white")] if ends else []

    def _marker(self, item: Any) -> list[ColoredLines]:
        """A cross for a selection that has no collider to highlight."""
        place = to_3d([properties.location(item)])
        return [ColoredLines(crosses(place, 2 * self.size * self._scale.value, 3), "#fff4be")]

    def _recent(self, seconds: float) -> Iterator[HistoryEntry]:
        history = self._session.history
        since = history.at(history.back).time - seconds if history.entries else 0
        earlier = itertools.islice(reversed(history.entries), history.back, None)
        return itertools.takewhile(lambda entry: entry.time > since, earlier)

    def _strokes(self, name: str) -> Iterator[ColoredLines]:
        session, history = self._session, self._session.history
        size = self.size * self._scale.value
        if name == _QUERIES:
            yield from () if history.back else session.queries.strokes
            yield from (s for entry in self._recent(_RECENT_QUERIES) for s in entry.queries)
        elif name == _LINES:
            lines = history.at(history.back).lines if history.back else session.current_lines()
            for color, alike in itertools.groupby(lines, lambda line: line.color):
                yield ColoredLines(
                    np.array([(*a, *b) for a, b, _ in alike]).reshape(-1, 2, 3), color
                )
        elif name == _IMPACTS:
            for entry in self._recent(_RECENT_IMPACTS):
                for rows, frame in zip(entry.impacts, entry.frames, strict=False):
                    yield from (
                        debug_draw.impacts(rows, size, frame.dimensions) if len(rows) else ()
                    )
        elif history.back == history.restored:
            for world in session.worlds:
                yield from _WORLD_OVERLAYS[name](world, size)
        else:  # Between snapshots, there is only what the frames hold.
            for frame in history.at(history.back).frames:
                if name == _WHEELS:
                    yield ColoredLines(rims(frame.wheels), _FROM_FRAME)
                elif name == _JOINTS:
                    yield ColoredLines(np.concatenate([frame.joints, frame.ropes]), _FROM_FRAME)

    def _overlay_notes(self, is_live: bool) -> Iterator[Html]:
        if not is_live:
            yield note("Between snapshots contacts, velocities, bounds and limits are not kept.")
        elif self._checkboxes["Contacts"].value:
            impulses = np.hstack([_core.inspect_contacts(w)[:, 6] for w in self._session.worlds])
            largest = impulses.max(initial=0)
            yield note(
                f"{len(impulses):,} contact points; the largest impulse is {largest:.3g} N·s."
            )
        if self._checkboxes[_IMPACTS].value:
            yield from map(note, itertools.islice(self._impacts(), 5))

    def _impacts(self) -> Iterator[str]:
        for entry in self._recent(_RECENT_IMPACTS):
            for rows in entry.impacts:
                speeds = np.linalg.norm(rows[:, 6:9], axis=1).tolist()
                for speed in dict.fromkeys(speeds):
                    yield f"Impact at {speed:.3g} m/s, by {entry.time:.3f} s."

    def _swatches(self, frames: list[RenderFrame]) -> list[str]:
        if self._scheme.value == "state":
            return [swatch(color, kind.name.lower()) for kind, color in STATE_COLORS.items()]
        if self._scheme.value == "island":
            if frames[0].islands is None:
                return ["Islands were not kept of this step."]
            count = sum(
                len(np.unique(p.islands[p.islands > 0])) for p in frames if p.islands is not None
            )
            return [f"Islands: {count:,}. The bodies of one are solved, and sleep, together."]
        if self._parts != (parts := [frame.colliders for frame in frames]):
            self._parts, self._layers = parts, {part.layer for some in parts for part in some}
        names = self._session.worlds[0].layer_names
        return [
            swatch(CATEGORY_COLORS[n % len(CATEGORY_COLORS)], names.get(n, str(n)))
            for n in sorted(self._layers | {b.layer for frame in frames for b in frame.soft_bodies})
        ]
