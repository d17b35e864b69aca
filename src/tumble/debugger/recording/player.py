"""Plays a recording of any length in the browser, reading its frames as they are due."""

import queue
import time
from collections.abc import Callable, Iterator
from typing import Any, Self

import numpy as np

from tumble.debugger.canvas import Part
from tumble.debugger.panels.widgets import wired
from tumble.debugger.recording.reader import Recording
from tumble.debugger.recording.showing import Screen, require_frames
from tumble.debugger.server import LOOPBACK, Server, viser
from tumble.rendering.frame import ColliderState, RenderFrame
from tumble.text import printable

_SPEEDS = {"0.1×": 0.1, "0.25×": 0.25, "0.5×": 0.5, "1×": 1.0, "2×": 2.0, "4×": 4.0}
_TICK = 1 / 60  # s between two frames, at least.


class Player:
    """The page's commands are queued, and they run on the thread that calls `tick`."""

    def __init__(self, recording: Recording, host: str = LOOPBACK, port: int | None = None) -> None:
        require_frames(recording)
        self._recording, self._clock = recording, recording._clock()
        self._commands: queue.SimpleQueue[Callable[[], object]] = queue.SimpleQueue()
        self.frame, self.is_playing = 0, True
        # s. The playback time, and the wall-clock time of the last tick.
        self._now, self._ticked = 0.0, time.perf_counter()
        # The selected part, and its world's dimensions.
        self._chosen: tuple[int, Part] | None = None
        self._drawn: object = None
        self._server = Server(host, port)
        try:
            self._screen = Screen(self._server, recording, self._clicked)
            self._server.on_client_connect(self._connected)
            self._add_controls()
            self._draw()
        except BaseException:
            self._server.stop()
            raise

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._server.stop()

    @property
    def url(self) -> str:
        return self._server.url

    def run(self, seconds: float | None = None) -> None:
        """Plays until it is interrupted, or for `seconds`."""
        began = time.perf_counter()
        while seconds is None or time.perf_counter() - began < seconds:
            self.tick()
            time.sleep(_TICK)

    def tick(self) -> None:
        while not self._commands.empty():
            self._commands.get()()
        before, self._ticked = self._ticked, time.perf_counter()
        if self.is_playing and self._server.get_clients():  # Playback waits for a client.
            self._now += (self._ticked - before) * _SPEEDS[self._speed.value]
            self.frame = int(np.searchsorted(self._clock, self._now, "right")) - 1
            self.is_playing = self.frame < len(self._clock) - 1
        self._draw()

    async def _connected(self, client: viser.ClientHandle) -> None:
        self._server.call("aim", self._screen.view, client=client)
        self._commands.put(lambda: setattr(self, "_drawn", None))  # To tell it where to follow.

    def _add_controls(self) -> None:
        gui, recording = self._server.gui, self._recording
        state = "" if recording.is_complete else " (unfinished)"
        # A text box shows the name literally, whereas Markdown would interpret it.
        gui.add_text("Recording", printable(recording.path.name) + state, disabled=True)
        self._time: Any = gui.add_text("Time", "", disabled=True)
        self._slider: Any = gui.add_slider(
            "Frame", min=0, max=max(len(recording) - 1, 1), step=1, initial_value=0
        )
        self._play, steps = gui.add_button("Pause"), gui.add_button_group("Step", ("Back", "Next"))
        self._speed = gui.add_dropdown("Speed", tuple(_SPEEDS), initial_value="1×")
        self._scheme: Any = gui.add_dropdown("Colour by", ("state", "layer"))
        self._details: list[Any] = [
            gui.add_text(label, "", disabled=True) for label in ("Selected", "State", "Position")
        ]
        post = self._commands.put
        wired(post, self._slider, self._seek)
        wired(post, steps, lambda name: self._seek(self.frame + (-1 if name == "Back" else 1)))
        wired(post, self._play, lambda _: self._toggle())

    def _seek(self, frame: float) -> None:
        self.frame = int(np.clip(np.nan_to_num(frame), 0, len(self._clock) - 1))
        self._now, self.is_playing = float(self._clock[self.frame]), False

    def _toggle(self) -> None:
        was_playing = self.is_playing
        if not was_playing and self.frame == len(self._clock) - 1:
            self._seek(0)
        self.is_playing = not was_playing

    def _clicked(self, part: Part, _: Any) -> None:
        self._chosen = part.shape._dimensions, part

    def _draw(self) -> None:
        chosen, scheme = self._chosen, self._scheme.value
        wanted = self.frame, self.is_playing, scheme, chosen
        if wanted == self._drawn:
            return
        self._drawn, worlds = wanted, self._recording._world_frames(self.frame)
        if offset := self._screen.tracker.offset(worlds):
            self._server.call("follow", *offset)
        with self._server.atomic():
            self._screen.draw(worlds, scheme, chosen and (chosen[0], chosen[1].id))
            self._play.label = "Pause" if self.is_playing else "Play"
            self._slider.value = self.frame
            self._time.value = f"{worlds[0].time:.3f} s"
            if chosen is None:
                return
            details = printable(chosen[1].name[:200]), "not in this frame", ""
            for frame in (s for s in worlds if s.dimensions == chosen[0]):
                for state, position in _found(frame, chosen[1].id):
                    place = ", ".join(f"{x:z.3f}" for x in position[: chosen[0]].tolist())
                    details = details[0], ColliderState(state).name.lower(), place
            for box, text in zip(self._details, details, strict=True):
                box.value = text


def _found(frame: RenderFrame, key: int) -> Iterator[tuple[int, Any]]:
    """The state and the position of the collider or the soft body that has this id."""
    for row, part in enumerate(frame.colliders):
        if part.id == key:
            yield frame.states[row], frame.positions[row]
    yield from ((b.state, b.positions.mean(axis=0)) for b in frame.soft_bodies if b.id == key)
