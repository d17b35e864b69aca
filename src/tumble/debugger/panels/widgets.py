"""Controls whose handlers are posted to a queue, and HTML that escapes the user's text."""

import html
from collections.abc import Callable, Iterable
from typing import Any, TypeVar

from tumble.text import printable

Control = TypeVar("Control")
GREY = 70, 80, 99  # Of a lesser button. viser's "gray" is lost against its dark panel.
Post = Callable[[Callable[[], object]], None]


def wired(post: Post, control: Control, handler: Callable[[Any], object]) -> Control:
    """Posts `handler` with the control's value whenever a client, not the program, changes it."""

    async def changed(event: Any) -> None:  # viser runs only coroutines in event order.
        if event.client is not None:
            value = event.target.value
            post(lambda: handler(value))

    (getattr(control, "on_click", None) or control.on_update)(changed)  # type: ignore[attr-defined]
    return control


class Html(str):
    """Trusted markup. Any other string is escaped before it goes into the page."""


class Readout:
    """A page element that shows `Html`.

    One that stands above controls starts as high as it will be, or they would move under a click.
    """

    def __init__(self, gui: Any, content: str = "") -> None:
        self._handle = gui.add_html("")
        self.content = content

    def remove(self) -> None:
        self._handle.remove()

    @property
    def content(self) -> str:
        return str(self._handle.content)

    @content.setter
    def content(self, content: str) -> None:
        self._handle.content = str(joined(content))  # viser sends only a plain str.


def caption(name: str) -> str:
    """Turns an attribute's name into a label: "is_kinematic" becomes "Kinematic"."""
    return name.removeprefix("is_").replace("_", " ").capitalize()


def joined(*items: str) -> Html:
    return Html("".join(i if isinstance(i, Html) else html.escape(printable(i)) for i in items))


def tag(name: str, style: str, *items: str) -> Html:
    return Html(f'<{name} style="{style}">{joined(*items)}</{name}>')


def note(*items: str, color: str = "#a9b1c0") -> Html:
    style = f"padding:0 .75em .5em;font-size:12px;line-height:1.4;color:{color}"
    return tag("div", f"{style};overflow-wrap:anywhere", *items) if any(items) else Html()


def strong(text: str) -> Html:
    return tag("b", "color:#f2f4f8", text)


def swatch(color: str, text: str) -> Html:
    return tag(
        "span", "display:inline-block;margin-right:.8em", tag("span", f"color:{color}", "■ "), text
    )


def table(rows: Iterable[tuple[str, str]]) -> Html:
    cells = (
        tag("tr", "", tag("td", "", name), tag("td", "text-align:right;color:#f2f4f8", value))
        for name, value in rows
    )
    return note(tag("table", "width:100%;border-spacing:0", *cells))
