"""A form of text fields that are sent together. Its browser side is `client/controls.js`."""

import json
from collections.abc import Callable, Mapping
from typing import Any

from tumble.debugger.panels.widgets import Html, Post, Readout, caption, joined, wired


class Form:
    """`hints` has the fields' names. `submit` gets the subject and the fields that were typed in.

    The subject is a number for what the values belong to. Drafts are dropped when it changes.
    """

    def __init__(
        self,
        gui: Any,
        post: Post,
        hints: Mapping[str, str],
        submit: Callable[[int, dict[str, str]], None],
    ) -> None:
        self._submit = submit
        self._submissions = 0
        # A button group passes on any text that it is sent, even the same one twice.
        channel = wired(post, gui.add_button_group("", [""], visible=False), self._received)
        rows = "".join(
            f'<label title="{joined(hint)}"><span>{caption(name)}</span>'
            f'<input name="{name}" autocomplete="off" spellcheck="false"></label>'
            for name, hint in hints.items()
        )
        start = f'<form class="tumble-form" data-channel="{channel._impl.uuid}" hidden>'
        Readout(gui, Html(f"{start}{rows}<button>Apply</button></form>"))
        self._values = Readout(gui)

    def show(self, subject: int | None, values: Mapping[str, str]) -> None:
        """Shows the fields that have a value."""
        # With the count, even an edit that was refused brings the true values back.
        data = json.dumps({"subject": subject, "values": values, "count": self._submissions})
        self._values.content = Html(f'<tumble-values data-json="{joined(data)}"></tumble-values>')

    def _received(self, text: str) -> None:
        self._submissions += 1
        message = json.loads(text)
        self._submit(message["subject"], message["values"])
