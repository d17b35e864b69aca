"""The timeline panel: the clock, the pause and step buttons, and the rewind slider."""

import math
from typing import Any

from tumble.debugger.panels.widgets import Html, Readout, joined, note, strong, tag, wired
from tumble.debugger.server import viser
from tumble.debugger.session import Session
from tumble.scene.shown_world import awake_counts

_SPEEDS = {
    "Unlimited": math.inf,
    "Real time": 1,
    **{f"1/{divisor}": 1 / divisor for divisor in (2, 4, 10, 50)},
}


def _status(*items: str) -> Html:
    """It has room for two lines, which it takes while the program is idle."""
    return tag("div", "min-height:40px", note(*items))


class Timeline:
    def __init__(self, gui: viser.GuiApi, session: Session) -> None:
        self._session = session
        actions = {
            "Back": lambda: session.look_back(session.history.back + 1),
            "Pause": session.pause,
            "Go on": session.resume,
            "Step": session.step,
        }
        self._status = Readout(gui, _status("Waiting for the program"))
        wired(
            session.post, gui.add_button_group("Run", list(actions)), lambda name: actions[name]()
        )
        for name, key in (("Back", "B"), ("Pause", "P"), ("Go on", "G"), ("Step", "N")):

            @gui.add_command(name, hotkey=key).on_trigger  # type: ignore[arg-type]
            async def pressed(_: object, name: str = name) -> None:
                session.post(actions[name])

        self._slider: Any = gui.add_slider("Rewind", -1, 0, 1, 0)
        wired(session.post, self._slider, lambda place: session.look_back(-place))
        self._speed: Any = gui.add_dropdown("Speed", list(_SPEEDS))
        wired(session.post, self._speed, lambda name: setattr(session, "speed", _SPEEDS[name]))
        self._history_status = Readout(gui, note("Nothing is kept yet."))
        self._back, self._shown_speed = 0, math.inf

    def show(self) -> None:
        session, history = self._session, self._session.history
        time = history.at(history.back).time if history.back else session.worlds[0].time
        state = "Rewound" if history.back else "Paused" if session.is_paused else "Running"
        if session.is_idle and not history.back:
            state = (
                f"{'Paused' if session.is_paused else 'Waiting'}: the program is taking no steps"
            )
        awake, bodies = awake_counts(session.worlds)
        counts = f" · {awake:,} of {bodies:,} awake" * (history.back == history.restored)
        self._status.content = _status(strong(f"{time:.3f} s"), " · ", strong(state), counts)
        self._slider.min = -max(len(history.entries) - 1, 1)
        # Set the slider only on a change, or it would jump back while the user is dragging it.
        if history.back != self._back and not session.has_commands:
            self._slider.value, self._back = -history.back, history.back
        if session.speed != self._shown_speed:
            self._shown_speed = session.speed
            self._speed.value = next(name for name in _SPEEDS if _SPEEDS[name] == session.speed)
        self._history_status.content = joined(
            note(self._resume_text(), color="#ffd479"), note(self._buffer_text())
        )

    def _resume_text(self) -> str:
        session, history = self._session, self._session.history
        if not history.back:
            return ""
        time = session.worlds[0].time
        text = f"Going on resumes from {time:.3f} s."
        if history.restored > history.back:
            text += " That is the last snapshot, which the inspector shows too."
        elif history.restored < history.back and history.at(history.back).is_edited:
            text += " That is the first snapshot with your edit."
        elif history.restored < history.back:
            text += " No earlier snapshot is kept."
        return text + " Scripts' own attributes are not rewound." * (session.scene is not None)

    def _buffer_text(self) -> str:
        history = self._session.history
        entries, interval = history.entries, history.interval
        span = max(entries[-1].time - entries[0].time, 0) if entries else 0
        text = f"{span:.1f} s kept in {history.nbytes / 1e6:.0f} of {history.budget / 1e6:.0f} MB"
        if interval == math.inf:
            return f"{text}. No snapshot fits, so the past can only be looked at."
        return f"{text}; a snapshot every {f'{interval:.0f} steps' if interval > 1 else 'step'}"
