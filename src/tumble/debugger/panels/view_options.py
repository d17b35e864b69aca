"""What is drawn: the colliders in their colours, and the marks that are ticked."""

from __future__ import annotations

import itertools
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from tumble import _core
from tumble.debugger.canvas import Canvas, Ink, Pan, depth
from tumble.debugger.history import Moment
from tumble.debugger.panels.widgets import Html, Readout, joined, note, swatch, wired
from tumble.debugger.server import viser
from tumble.debugger.session import Session
from tumble.looks import marks
from tumble.looks.marks import Strokes
from tumble.looks.picture import Part, Picture
from tumble.looks.strokes import lifted
from tumble.looks.tints import STANDING_COLORS, WHEEL
from tumble.physics.world import AnyWorld

_RECENT = 0.5  # s for which an impact stays in view.
_RECENT_QUERIES = 0.1  # s
_IMPACTS, _QUERIES, _LINES = "Times of impact", "Recent queries", "Debug lines"
_OF_THE_WORLD = {
    "Contacts": marks.contacts,
    "Velocities": marks.velocities,
    "Centres of mass": marks.centres,
    "Bounds": marks.bounds,
    "Joints and limits": marks.joints,
    "Wheels": marks.wheels,
    "Characters": marks.characters,
}
# Solids would hide these.
_INSIDE = "Contacts", "Velocities", "Centres of mass", "Joints and limits", _IMPACTS
_HINTS = {
    "Contacts": "White: the normal. Red: the impulse, as a share of the largest.",
    "Velocities": f"Where the centre of mass would be in {marks.LOOK_AHEAD} s.",
    "Bounds": "The broad phase's boxes, which are a little larger than they need be.",
    "Joints and limits": "Green: anchors. Yellow: limits. White: the angle now. Red: broken.",
    "Wheels": "Green on the ground. Yellow: the suspension. Red: the ground's forces.",
    "Characters": "Green: the ground. Red: hits. White: the velocity wanted. Blue: that reached.",
    _IMPACTS: f"Where the sweep stopped a fast body, in the last {_RECENT} s.",
    _QUERIES: "Red: a hit. Green: a miss. They are noted only while this is ticked.",
}


class Sight:
    def __init__(
        self, server: viser.ViserServer, session: Session, select: Callable[[Any], None], pan: Pan
    ) -> None:
        self._scene, self._session, self._select = server.scene, session, select
        self._pan = pan
        self.size = 1.0  # Of a mark, in the world.
        self._canvases: list[Canvas] = []
        self._inks: dict[str, Ink] = {}
        self._parts: list[tuple[Part, ...]] = []
        self._layers: set[int] = set()
        gui = server.gui
        self._scheme: Any = wired(
            session,
            gui.add_dropdown("Colour by", ("state", "island", "layer")),
            lambda scheme: setattr(session, "wants_islands", scheme == "island"),
        )
        self._legend = Readout(gui)
        self._ticks = {}
        for name in (*_OF_THE_WORLD, _IMPACTS, _QUERIES, _LINES):
            is_ticked = name in (_LINES, "Wheels")  # Wheels are no colliders, and would be missed.
            box = gui.add_checkbox(name, is_ticked, hint=_HINTS.get(name))
            self._ticks[name] = wired(session, box, lambda _: None)
        self._scale = wired(
            session, gui.add_slider("Size of marks", 0.2, 5.0, 0.1, 1.0), lambda _: None
        )
        self._captions = Readout(gui)

    def show(self, chosen: list[Any]) -> None:
        session, history = self._session, self._session.history
        session.queries.listen(session.worlds if self._ticks[_QUERIES].value else [])
        # Between two snapshots there is only the picture; the worlds stand at the footing.
        is_live = history.back == history.footing
        pictures = session.pictures() if is_live else history.at(history.back).pictures
        see_through = any(self._ticks[name].value for name in _INSIDE)
        for index, world in enumerate(session.worlds):
            if index == len(self._canvases):
                self._canvases.append(self._new_canvas(world, f"/world/{index}"))
            picture = pictures[index] if index < len(pictures) else pictures[0].emptied()
            ids = [thing.id for thing in chosen if thing._world is world]
            self._canvases[index].draw(picture, self._scheme.value, ids, see_through)
        captions = [self._draw("Mouse", self._tether(), pictures)]
        for name, tick in self._ticks.items():
            captions.append(self._draw(name, self._strokes(name) if tick.value else (), pictures))
        self._legend.content = note(*self._swatches(pictures))
        self._captions.content = joined(*captions, *self._figures(is_live))

    def _new_canvas(self, world: AnyWorld, name: str) -> Canvas:
        session = self._session

        def clicked(part: Part, _: Any) -> None:
            session.post(lambda: self._select(world._colliders.get(part.id)))

        def dragged(part: Part, event: Any) -> None:
            start, end = (
                p[: world._dimensions] for p in (event.start_position, event.end_position)
            )
            if event.phase == "start":
                clicked(part, event)
                session.post(lambda: session.grab(world._bodies.get(part.body_id), start))
            session.post(lambda: session.drag(end))
            if event.phase == "end":
                session.post(session.release)

        return Canvas(self._scene, name, on_click=clicked, on_drag=dragged, pan=self._pan)

    def _draw(self, name: str, strokes: Any, pictures: list[Picture]) -> Html:
        if name not in self._inks:
            self._inks[name] = Ink(self._scene, f"/marks/{name}", 1 if name == "Bounds" else 2)
        left_out = self._inks[name].draw(strokes, depth(pictures[-1], 3))
        return note(f"{name}: {left_out:,} lines too many are left out." * (left_out > 0))

    def _tether(self) -> list[Strokes]:
        ends = self._session.grip.tether
        return [Strokes(lifted(ends)[None], "white")] if ends else []

    def _recent(self, seconds: float) -> Iterator[Moment]:
        history = self._session.history
        since = history.at(history.back).time - seconds if history.moments else 0
        earlier = itertools.islice(reversed(history.moments), history.back, None)
        return itertools.takewhile(lambda moment: moment.time > since, earlier)

    def _strokes(self, name: str) -> Iterator[Strokes]:
        session, history = self._session, self._session.history
        size = self.size * self._scale.value
        if name == _QUERIES:
            yield from () if history.back else session.queries.strokes
            yield from (s for moment in self._recent(_RECENT_QUERIES) for s in moment.queries)
        elif name == _LINES:
            lines = history.at(history.back).lines if history.back else session.current_lines()
            for color, alike in itertools.groupby(lines, lambda line: line.color):
                yield Strokes(np.array([(*a, *b) for a, b, _ in alike]).reshape(-1, 2, 3), color)
        elif name == _IMPACTS:
            for moment in self._recent(_RECENT):
                for rows, picture in zip(moment.impacts, moment.pictures, strict=False):
                    yield from marks.impacts(rows, size, picture.dimensions) if len(rows) else ()
        elif history.back == history.footing:
            for world in session.worlds:
                yield from _OF_THE_WORLD[name](world, size)

    def _figures(self, is_live: bool) -> Iterator[Html]:
        if not is_live:
            yield note("Between snapshots only colliders, impacts, queries and lines are kept.")
        elif self._ticks["Contacts"].value:
            impulses = np.hstack([_core.inspect_contacts(w)[:, 6] for w in self._session.worlds])
            largest = impulses.max(initial=0)
            yield note(
                f"{len(impulses):,} contact points; the largest impulse is {largest:.3g} N·s."
            )
        if self._ticks[_IMPACTS].value:
            yield from map(note, itertools.islice(self._impacts(), 5))

    def _impacts(self) -> Iterator[str]:
        for moment in self._recent(_RECENT):
            for rows in moment.impacts:
                speeds = np.linalg.norm(rows[:, 6:9], axis=1).tolist()
                for speed in dict.fromkeys(speeds):
                    yield f"Impact at {speed:.3g} m/s, by {moment.time:.3f} s."

    def _swatches(self, pictures: list[Picture]) -> list[str]:
        if self._scheme.value == "state":
            return [swatch(color, kind.name.lower()) for kind, color in STANDING_COLORS.items()]
        if self._scheme.value == "island":
            if pictures[0].islands is None:
                return ["Islands were not kept of this step."]
            count = sum(
                len(np.unique(p.islands[p.islands > 0])) for p in pictures if p.islands is not None
            )
            return [f"Islands: {count:,}. The bodies of one are solved, and sleep, together."]
        if self._parts != (parts := [picture.parts for picture in pictures]):
            self._parts, self._layers = parts, {part.layer for some in parts for part in some}
        names = self._session.worlds[0].layer_names
        return [swatch(WHEEL[n % len(WHEEL)], names.get(n, str(n))) for n in sorted(self._layers)]
