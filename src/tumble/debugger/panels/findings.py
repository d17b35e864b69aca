"""The panel of the doctor's findings, each with a button that selects its subject."""

from collections.abc import Callable
from functools import partial
from typing import Any

from tumble.debugger import properties
from tumble.debugger.panels.widgets import GREY, Readout, note, strong, wired
from tumble.debugger.server import viser
from tumble.debugger.session import Session
from tumble.diagnosis import doctor

_MAX_FINDINGS = 30


class Findings:
    def __init__(self, gui: viser.GuiApi, session: Session, present: Callable[[Any], None]) -> None:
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
        findings = findings[:_MAX_FINDINGS]
        # A finding about a file, or about the whole scene, has nothing to select.
        items = [properties.item_of(finding._source) for finding in findings]
        titles = iter(properties.titles([item for item in items if item is not None]))
        with self._list:
            for finding, item in zip(findings, items, strict=True):
                text = str(finding).removeprefix(finding.code)
                self._shown.append(Readout(self._gui, note(strong(finding.code), text)))
                if item is not None:
                    button = self._gui.add_button(f"Select {next(titles)}", color=GREY)
                    self._shown.append(wired(session.post, button, partial(self._select, item)))

    def _select(self, item: Any, _: object) -> None:
        self._present(item)
