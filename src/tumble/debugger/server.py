"""A viser server without its unsafe defaults.

By default viser listens on every interface, lets any web page connect, and opens a public tunnel
for any client that asks. It has no settings for the last two, so this module depends on its
internals and its version is pinned.

Import `viser` from here, so that the error says what to install if it is missing.
"""

import contextlib
import io
import ipaddress
import socket
import threading
from collections.abc import Callable
from typing import Any
from urllib.parse import urlsplit

from tumble import _core
from tumble.errors import TumbleError
from tumble.extras import missing_extra

try:
    import viser
    import websockets.asyncio.server
    from viser._messages import ShareUrlRequest
except ImportError as error:
    raise TumbleError(missing_extra("the debugger", "debugger", error)) from None

__all__ = ["Server", "viser"]

LOOPBACK = "127.0.0.1"
DEFAULT_PORT = 8642
# The page is one file with inline scripts. It may connect only to this server, even if its URL asks
# for another through `?websocket=`. No other page may frame it.
_POLICY = (
    "default-src 'self' data: blob: 'unsafe-inline' 'unsafe-eval'; "
    "base-uri 'none'; form-action 'none'; frame-ancestors 'none'"
)
_starting = threading.Lock()


class Server(viser.ViserServer):
    """Serves on `port`. With none it tries `DEFAULT_PORT` first, and then any free port.

    A fixed default lets a page that is still open reconnect to the next run.
    """

    def __init__(self, host: str = LOOPBACK, port: int | None = None) -> None:
        listener = _listen(host, port)
        serve: Any = websockets.asyncio.server.serve

        # viser calls `serve` by name, in the same method that defines its handlers as closures, on
        # an object that its constructor both creates and starts. No override can reach that call.
        def guarded_serve(handler: Any, *address: Any, **options: Any) -> Any:
            if threading.current_thread() is not self._websock_server._server_thread:
                return serve(handler, *address, **options)
            options["process_request"] = _guarded(options["process_request"], host)
            # A page that has stopped answering must not hold up the program's end.
            return serve(handler, sock=listener, close_timeout=0.5, **options)

        with _starting, contextlib.redirect_stdout(io.StringIO()):  # viser prints a banner.
            websockets.asyncio.server.serve = guarded_serve  # type: ignore[assignment, misc]
            try:
                super().__init__(host, listener.getsockname()[1], "Tumble", verbose=False)
            except BaseException:
                listener.close()
                raise
            finally:
                websockets.asyncio.server.serve = serve  # type: ignore[misc]
        self._websock_server.unregister_handler(ShareUrlRequest)
        self.gui.configure_theme(
            dark_mode=True, show_logo=False, show_share_button=False, brand_color=(243, 146, 55)
        )

    @property
    def url(self) -> str:
        host = self.get_host()
        host = {"0.0.0.0": LOOPBACK, "::": "::1"}.get(host, host)
        return f"http://{f'[{host}]' if ':' in host else host}:{self.get_port()}"

    def request_share_url(self, verbose: bool = True) -> None:
        """Does nothing, because a public tunnel would let anyone control the program."""

    def stop(self) -> None:
        with contextlib.redirect_stdout(io.StringIO()):
            super().stop()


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


def _guarded(respond: Callable[[Any, Any], Any], host: str) -> Callable[[Any, Any], Any]:
    """Wraps viser's request handler to reject foreign hosts and origins, and to add `_POLICY`."""

    def process(connection: Any, request: Any) -> Any:
        hosts, origins = (request.headers.get_all(name) for name in ("Host", "Origin"))
        is_ours = len(hosts) == 1 and _is_own_name(hosts[0], host)
        if not is_ours or origins not in ([], [f"http://{hosts[0]}"]):
            return connection.respond(403, "This server talks only to its own page.\n")
        response = respond(connection, request)
        if response is not None:
            response.headers["Content-Security-Policy"] = _POLICY
        return response

    return process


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
