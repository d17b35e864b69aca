"""The panel of the doctor's findings, each with a button that selects its subject."""

from collections.abc import Callable
from functools import partial
from typing import Any

from tumble.debugger import properties
from tumble.debugger.panels.widgets import Readout, note, strong, wired
from tumble.debugger.server import viser
from tumble.debugger.session import Session
from tumble.diagnosis import Finding, doctor
from tumble.errors import TumbleError

_MAX_FINDINGS = 30


class Findings:
    def __init__(
        self, gui: viser.GuiApi, session: Session, present: Callable[[list[Any]], None]
    ) -> None:
        self._gui, self._session, self._present = gui, session, present
        wired(session.post, gui.add_button("Examine"), lambda _: self._examine())
        self._summary = Readout(gui, note("Looks for the classic mistakes, as things stand."))
        self._list = gui.add_folder(None)
        self._shown: list[Any] = []

    def _examine(self) -> None:
        session = self._session
        findings = doctor(session.subject)
        while self._shown:
            self._shown.pop().remove()
        more = f"; the first {_MAX_FINDINGS} follow" if len(findings) > _MAX_FINDINGS else ""
        count = f"Findings: {len(findings)}{more}"
        time = session.worlds[0].time
        self._summary.content = note(f"At {time:.3f} s. {count if findings else 'Nothing found'}.")
        with self._list:
            for finding in findings[:_MAX_FINDINGS]:
                text = str(finding).removeprefix(finding.code)
                name = finding.subject.encode(errors="replace").decode()[-50:]
                self._shown.append(Readout(self._gui, note(strong(finding.code), text)))
                button = self._gui.add_button(f"Select {name}", color="gray")
                self._shown.append(wired(session.post, button, partial(self._select, finding)))

    def _select(self, finding: Finding, _: object) -> None:
        items = properties.named(self._session.worlds, finding.subject)
        if not items:
            raise TumbleError(f"{finding.subject} has no collider or body to select")
        self._present(items)
