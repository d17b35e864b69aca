"""`Debugger`, the public interface of the browser debugger."""

import atexit
import math
import sys
from typing import Self

from numpy.typing import ArrayLike

from tumble import _core
from tumble.debugger.session import Session
from tumble.errors import TumbleError
from tumble.physics.world import AnyWorld, WorldBase
from tumble.scene import Scene
from tumble.scene.colors import Color, checked_color
from tumble.scene.drawing import Line
from tumble.scene.values import as_vector


class Debugger:
    """Shows a world or a scene in a browser, at `url`, until `close` or the end of a `with`.

    The program keeps stepping as before, or calls `run`. While the page has paused it, `step` does
    not return. The last `history_seconds` are kept for rewinding, in at most `history_mb`
    megabytes. Unless `host` is a loopback address, `url` ends in a secret, without which the page
    is refused. It needs the extra `debugger`.
    """

    def __init__(
        self,
        subject: Scene | AnyWorld,
        *,
        paused: bool = False,
        open_browser: bool = False,
        host: str = "127.0.0.1",
        port: int | None = None,
        history_seconds: float = 10,
        history_mb: float = 256,
    ) -> None:
        if not isinstance(subject, Scene | WorldBase):
            raise TypeError(f"subject must be a Scene, a World or a World2D, got {subject!r}")
        _core.check_flag(paused, "paused")
        _core.check_flag(open_browser, "open_browser")
        seconds = _core.check_not_negative(history_seconds, "history_seconds")
        budget = 1e6 * _core.check_not_negative(history_mb, "history_mb")

        from tumble.debugger.page import Page
        from tumble.debugger.server import Server

        if any(isinstance(member, Session) for member in subject._observers.members):
            raise TumbleError(f"{subject!r} already has a debugger: close that one first")
        self._server = Server(host, port)
        try:
            self._session = Session(subject, seconds, budget)
            self._session.is_paused = paused
            self._page = Page(self._server, self._session)
            self._session.start(self._page)
        except BaseException:
            self._server.stop()
            raise
        atexit.register(self.close)
        print(f"Tumble's debugger is at {self.url}", file=sys.stderr, flush=True)
        if open_browser:
            import webbrowser

            webbrowser.open(self.url)

    @property
    def url(self) -> str:
        return self._server.url

    @property
    def is_paused(self) -> bool:
        return self._session.is_paused

    def pause(self) -> None:
        """Acts as a breakpoint: holds the run between two steps until the page resumes it."""
        self._open_session().is_paused = True

    def run(self, seconds: float = math.inf) -> None:
        """Steps in real time, until `seconds` more are simulated or the debugger is closed."""
        self._open_session().run(_core.check_limit(seconds, "seconds"))

    def line(
        self, start: ArrayLike, end: ArrayLike, color: Color = "white", duration: float = 0
    ) -> None:
        """Adds a debug line, shown with the next step and for `duration` simulated seconds."""
        line = Line(as_vector(start, "start"), as_vector(end, "end"), checked_color(color))
        session = self._open_session()
        session.lines.append(
            (line, session.worlds[0].time + _core.check_limit(duration, "duration"))
        )

    def close(self) -> None:
        """Detaches and stops the server. A rewound run returns to its present."""
        if not self._session.is_closed:
            atexit.unregister(self.close)
            try:
                self._session.close()
                self._page.close()
            finally:
                self._server.stop()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def __repr__(self) -> str:
        place = "closed" if self._session.is_closed else f"at {self.url}"
        return f"<Debugger of {self._session.subject!r}, {place}>"

    def _open_session(self) -> Session:
        if self._session.is_closed:
            raise TumbleError("this debugger is closed")
        return self._session
