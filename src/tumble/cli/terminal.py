"""Consoles that print users' text literally, without markup, and the error for bad input."""

import io
import sys

from rich.console import Console

from tumble.errors import TumbleError


class InputError(TumbleError):
    """Something on the command line cannot be used. The message says what to do."""


def console(*, stderr: bool = False) -> Console:
    stream = sys.stderr if stderr else sys.stdout
    if isinstance(stream, io.TextIOWrapper):
        stream.reconfigure(errors="backslashreplace")
    return Console(stderr=stderr, markup=False, emoji=False, highlight=False)
