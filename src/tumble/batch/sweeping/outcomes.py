"""The ways in which a case of a sweep can end: with a result, a failure or an interruption."""

import reprlib
import traceback
from collections.abc import Callable
from typing import Any, NamedTuple

from tumble.errors import TumbleError
from tumble.text import printable

_brief = reprlib.Repr()
_brief.maxstring = _brief.maxother = 200
_brief.maxdict = _brief.maxlist = _brief.maxtuple = 20


class FailedCase(TumbleError):
    """Takes the place of a failed case in a sweep's results.

    `index` and `parameters` identify the case, `error` is the exception that it raised, and
    `traceback` is that exception's traceback as text.
    """

    def __init__(self, index: int, parameters: Any, error: BaseException, traceback: str) -> None:
        super().__init__(index, parameters, error, traceback)
        self.index = index
        self.parameters = parameters
        self.error = error
        self.traceback = traceback
        self.__cause__ = error

    def __str__(self) -> str:
        which = f"case {self.index} with parameters {_brief.repr(self.parameters)}"
        return printable(f"{which} failed: {describe(self.error)}")

    def __repr__(self) -> str:
        return f"<FailedCase: {self}>"


class SweepInterrupted(KeyboardInterrupt):
    """Ctrl-C stopped a sweep. `results` is its list, with a `FailedCase` for unfinished cases."""

    def __init__(self, message: str, results: list[Any]) -> None:
        super().__init__(message, results)
        self.results = results

    def __str__(self) -> str:
        return str(self.args[0])


class Outcome(NamedTuple):
    """What a backend reports for one case: either a value or an error."""

    value: Any = None
    error: BaseException | None = None
    traceback: str = ""


Report = Callable[[int, Outcome], None]  # Takes the index of a case that has ended.


def describe(error: BaseException) -> str:
    if type(error) is TumbleError:
        return str(error)
    return "".join(traceback.format_exception_only(error)).strip()


def failure(reason: str, cause: BaseException | None = None) -> Outcome:
    """Returns the outcome of a case that was lost without raising an exception itself."""
    return Outcome(error=TumbleError(f"{reason} ({describe(cause)})" if cause else reason))


def attempt(function: Any, parameters: Any) -> Outcome:
    try:
        return Outcome(function(parameters))
    except BaseException as error:  # Even sys.exit() ends only its own case.
        text = "".join(traceback.format_exception(error))
        traceback.clear_frames(error.__traceback__)  # The frames would keep its world alive.
        return Outcome(error=error, traceback=text)
