"""Serializes cases and outcomes, to send them to another process and back.

A pool or a cluster only ever carries bytes. An object that fails to pickle or unpickle therefore
cannot break it, and the failure is reported for the one case that it belongs to.
"""

import io
import pickle
import sys
from collections.abc import Sequence
from types import FunctionType
from typing import Any, ForwardRef

import cloudpickle  # type: ignore[import-untyped]

from tumble.batch.sweeping.outcomes import Outcome, Report, attempt, describe, failure

if sys.version_info >= (3, 14):
    from annotationlib import Format, get_annotations


class _Pickler(cloudpickle.Pickler):  # type: ignore[misc]
    """Sends as text the annotations that name what only a type checker imports.

    From Python 3.14 on, cloudpickle evaluates a function's annotations by reading them.
    """

    if sys.version_info >= (3, 14):

        def reducer_override(self, thing: Any) -> Any:
            if type(thing) is ForwardRef:  # A dataclass keeps one, with all its module's globals.
                return ForwardRef, (thing.__forward_arg__,)
            if type(thing) is not FunctionType or _has_readable_annotations(thing):
                return super().reducer_override(thing)
            annotate = thing.__annotate__
            thing.__annotations__ = get_annotations(thing, format=Format.STRING)
            try:
                return super().reducer_override(thing)
            finally:
                thing.__annotate__ = annotate  # This also drops the text.


def _has_readable_annotations(function: FunctionType) -> bool:
    try:
        _ = function.__annotations__
    except Exception:
        return False
    return True


def _dumps(thing: Any) -> bytes:
    file = io.BytesIO()
    _Pickler(file).dump(thing)
    return file.getvalue()


def pack_function(function: Any) -> bytes:
    try:
        return _dumps(function)
    except Exception as error:
        raise TypeError(
            f"function cannot be sent to another process, as it or something that it refers to "
            f'cannot be pickled ({describe(error)}). backend="threads" pickles nothing'
        ) from error


def pack_cases(cases: Sequence[Any], report: Report) -> dict[int, bytes]:
    """Returns the pickled cases by index. Those that cannot be pickled are reported as failed."""
    packed = {}
    for index, parameters in enumerate(cases):
        try:
            packed[index] = _dumps(parameters)
        except Exception as error:
            report(index, failure("its parameters cannot be pickled", error))
    return packed


def run_packed(function: bytes, parameters: bytes) -> bytes:
    """Runs one case in a worker, and returns its pickled outcome."""
    try:
        unpacked = pickle.loads(function), pickle.loads(parameters)
    except Exception as error:
        outcome = failure("the worker cannot unpickle the function or its parameters", error)
    else:
        outcome = attempt(*unpacked)
    try:
        packed = _dumps(outcome)
        if outcome.error is not None:
            pickle.loads(packed)  # An exception with its own __init__ often fails only here.
        return packed
    except Exception as error:
        if outcome.error is None:
            return pickle.dumps(failure("its result cannot be pickled", error))
        return pickle.dumps(failure(describe(outcome.error))._replace(traceback=outcome.traceback))


def unpack_outcome(packed: bytes) -> Outcome:
    try:
        outcome: Outcome = pickle.loads(packed)
    except Exception as error:
        return failure("its result cannot be unpickled", error)
    return outcome
