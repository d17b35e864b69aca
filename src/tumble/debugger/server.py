"""A viser server without its unsafe defaults.

By default viser listens on every interface, lets any web page connect, and opens a public tunnel
for any client that asks. It has no settings for the last two, so this module depends on its
internals and its version is pinned.

Import `viser` from here, so that the error says what to install if it is missing.
"""

import asyncio
import contextlib
import functools
import io
import ipaddress
import json
import logging
import secrets
import socket
from importlib.resources import files
from typing import Any
from urllib.parse import urlsplit

from tumble import _core
from tumble.debugger.client import extended
from tumble.errors import TumbleError
from tumble.extras import missing_extra

try:
    import viser
    from viser._messages import RunJavascriptMessage, SetOrientationMessage, ShareUrlRequest
    from websockets import Request, Response, Subprotocol
    from websockets.asyncio.server import ServerConnection, serve
except ImportError as error:
    raise TumbleError(missing_extra("the debugger", "debugger", error)) from None

__all__ = ["Server", "viser"]

LOOPBACK = "127.0.0.1"
DEFAULT_PORT = 8642
_PAGE_HEADERS = {
    "Content-Type": "text/html; charset=utf-8",
    # The page is one file with inline scripts. It may connect only to this server, even if its URL
    # asks for another through `?websocket=`. No other page may frame it.
    "Content-Security-Policy": (
        "default-src 'self' data: blob: 'unsafe-inline' 'unsafe-eval'; "
        "base-uri 'none'; form-action 'none'; frame-ancestors 'none'"
    ),
    "Referrer-Policy": "no-referrer",  # Or following a link would give the secret away.
}
_CLOSE_TIMEOUT = 0.5  # s. A page that has stopped answering must not hold up the program's end.

# Browsers open spare connections and drop them, which `websockets` logs as failed handshakes.
_log = logging.getLogger(__name__)
_log.addFilter(lambda record: record.msg != "opening handshake failed")


class Server(viser.ViserServer):
    """Serves on `port`. With none it tries `DEFAULT_PORT` first, and then any free port.

    A fixed default lets a page that is still open reconnect to the next run. On any address but
    loopback, the page and its websocket are served only under a path that is a random secret.
    """

    def __init__(self, host: str = LOOPBACK, port: int | None = None) -> None:
        listener = _listen(host, port)
        address, self._own_port = listener.getsockname()[:2]
        self._own_host = host
        is_loopback = ipaddress.ip_address(address).is_loopback
        self._path = "" if is_loopback else f"/{secrets.token_urlsafe(16)}"
        try:
            with contextlib.redirect_stdout(io.StringIO()):  # viser prints a banner.
                super().__init__(LOOPBACK, 0, "Tumble", verbose=False)
        except BaseException:
            listener.close()
            raise
        self._websock_server.unregister_handler(ShareUrlRequest)
        self._front = self._await(self._take_over(listener))
        self.gui.configure_theme(
            dark_mode=True, show_logo=False, show_share_button=False, brand_color=(243, 146, 55)
        )
        # Make the browser's axes those of the world, so that the scripts need not convert.
        self._websock_server.queue_message(SetOrientationMessage("", (1, 0, 0, 0)))

    @property
    def url(self) -> str:
        host = {"0.0.0.0": LOOPBACK, "::": "::1"}.get(self._own_host, self._own_host)
        return f"http://{f'[{host}]' if ':' in host else host}:{self._own_port}{self._path}"

    def get_host(self) -> str:
        return self._own_host

    def get_port(self) -> int:
        return int(self._own_port)

    def call(self, function: str, *arguments: Any, client: Any = None) -> None:
        """Calls a function of the scripts in `client/`, on one page or on all that are open."""
        clients = [client] if client else self.get_clients().values()
        for each in clients:
            each._websock_connection.queue_message(_call_message(function, arguments))

    def record_call(self, function: str, *arguments: Any) -> None:
        """Makes such a call part of the scene, for an exported page."""
        self._websock_server.queue_message(_call_message(function, arguments))

    def request_share_url(self, verbose: bool = True) -> None:
        """Does nothing, because a public tunnel would let anyone control the program."""

    def stop(self) -> None:
        thread = self._websock_server._server_thread
        if thread and thread.is_alive():  # It is not after a stop, nor in a forked process.
            self._await(_close(self._front))
        with contextlib.redirect_stdout(io.StringIO()):
            super().stop()

    def _await(self, coroutine: Any) -> Any:
        return asyncio.run_coroutine_threadsafe(coroutine, self._event_loop).result()

    async def _take_over(self, listener: socket.socket) -> Any:
        """Closes viser's own listener, which checks nothing, and serves its handler on ours.

        That one was on a random port of loopback, and is gone before there is anything to see or
        steer. viser keeps it only in a local variable of the task that started it.
        """
        frames = (frame for task in asyncio.all_tasks() for frame in task.get_stack())
        stock = next(f.f_locals["serve_future"] for f in frames if "serve_future" in f.f_locals)
        await _close(stock)
        return await serve(
            stock.handler,
            sock=listener,
            process_request=self._respond,
            subprotocols=[Subprotocol(f"viser-v{viser.__version__}")],
            compression=None,
            close_timeout=_CLOSE_TIMEOUT,
            logger=_log,
        )

    def _respond(self, connection: ServerConnection, request: Request) -> Response | None:
        """Returns a refusal or the page, or None to let a websocket through."""
        hosts, origins = (request.headers.get_all(name) for name in ("Host", "Origin"))
        is_ours = len(hosts) == 1 and _is_own_name(hosts[0], self._own_host)
        if not is_ours or origins not in ([], [f"http://{hosts[0]}"]):
            return connection.respond(403, "This server talks only to its own page.\n")
        path = request.path.partition("?")[0].removesuffix("/")
        if not secrets.compare_digest(path.encode(errors="replace"), self._path.encode()):
            status = 403 if self._path else 404
            return connection.respond(status, "Open the whole address that Tumble printed.\n")
        if "Upgrade" in request.headers:
            return None
        response = connection.respond(200, _page())
        del response.headers["Content-Type"]
        response.headers.update(_PAGE_HEADERS)
        return response


async def _close(server: Any) -> None:
    server.close()
    # A connection that has sent nothing yet would be waited for until its handshake timed out.
    for connection in server.handlers:
        if connection.request is None:
            connection.transport.abort()
    await server.wait_closed()


def _call_message(function: str, arguments: tuple[Any, ...]) -> RunJavascriptMessage:
    return RunJavascriptMessage(f"tumble.{function}(...{json.dumps(arguments)})")


@functools.cache
def _page() -> str:
    stock = files("viser").joinpath("client/build/index.html").read_text(encoding="utf-8")
    return extended(stock, "<title>Tumble</title>")


def _listen(host: str, port: int | None) -> socket.socket:
    """Opens the socket, because viser would try a thousand ports in turn and then hang."""
    if not isinstance(host, str):
        raise TypeError(f"host must be a str such as {LOOPBACK!r}, got {host!r}")
    if not host:
        raise ValueError(f"host must be an address of this machine such as {LOOPBACK!r}, got ''")
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    if port is None:
        with contextlib.suppress(OSError):
            return socket.create_server((host, DEFAULT_PORT), family=family)
    port = 0 if port is None else _core.check_whole(port, "port", 0, 65535)
    try:
        return socket.create_server((host, port), family=family)
    except OSError as error:
        raise TumbleError(f"cannot listen on {host}, port {port}: {error.strerror}") from None


def _is_own_name(asked: str, host: str) -> bool:
    """Whether a Host header is localhost, `host` or an IP address.

    This stops DNS rebinding, in which a site points its own name at this machine to pass as the
    same origin.
    """
    try:
        name = urlsplit(f"//{asked}").hostname or ""
        if name not in ("localhost", host.lower()):
            ipaddress.ip_address(name)
    except ValueError:
        return False
    return True
