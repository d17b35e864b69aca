"""Serializes cases and outcomes, to send them to another process and back.

A pool or a cluster only ever carries bytes. An object that fails to pickle or unpickle therefore
cannot break it, and the failure is reported for the one case that it belongs to.
"""

import pickle
from collections.abc import Callable, Sequence
from typing import Any

import cloudpickle  # type: ignore[import-untyped]

from tumble.batch.sweeping.outcomes import Outcome, attempt, describe, failure

Report = Callable[[int, Outcome], None]


def pack_function(function: Any) -> bytes:
    try:
        return bytes(cloudpickle.dumps(function))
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
            packed[index] = cloudpickle.dumps(parameters)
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
        packed: bytes = cloudpickle.dumps(outcome)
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
