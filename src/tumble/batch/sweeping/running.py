"""Implements `sweep`, which validates its arguments, picks a backend and gathers the outcomes."""

import sys
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from numbers import Integral
from typing import Any, Literal, TypeVar

from tumble.batch.sweeping.outcomes import (
    FailedCase,
    Outcome,
    Report,
    SweepInterrupted,
    attempt,
    failure,
)
from tumble.extras import IN_BROWSER, missing_extra, require

Parameters = TypeVar("Parameters")
Result = TypeVar("Result")

BACKENDS = ("threads", "processes", "dask")
MAX_FAILURES_LOGGED = 10


def sweep(
    function: Callable[[Parameters], Result],
    parameters: Iterable[Parameters],
    backend: Literal["threads", "processes", "dask"] = "threads",
    address: str | None = None,
    *,
    workers: int | None = None,
    progress: bool | None = None,
) -> list[Result | FailedCase]:
    """Calls `function` with each item of `parameters`, and returns the results in that order.

    A case that fails is logged and has a `FailedCase` in its place. Ctrl-C raises
    `SweepInterrupted`, which holds the results so far. `address` is that of a Dask scheduler;
    without it, "dask" starts a cluster on this machine. `workers` is one for each core unless
    given. `progress` shows a bar on standard error, by default if that is a terminal or a notebook.
    """
    check_arguments(function, parameters, backend, address, workers)
    cases = list(parameters)
    if not cases:
        return []

    outcomes: dict[int, Outcome] = {}
    try:
        with progress_bar(len(cases), progress) as advance:

            def report(index: int, outcome: Outcome) -> None:
                outcomes[index] = outcome
                advance(outcome.error is not None)

            if IN_BROWSER:
                run_serially(function, cases, report)
            else:
                run_in_parallel(function, cases, report, backend, address, workers)
    except KeyboardInterrupt:
        message = f"{len(outcomes)} of {len(cases)} cases had ended; this error's .results has them"
        raise SweepInterrupted(message, in_order(cases, outcomes)) from None
    results = in_order(cases, outcomes)
    log_failures([results[i] for i in sorted(outcomes) if outcomes[i].error is not None])
    return results


def run_serially(function: Any, cases: list[Any], report: Report) -> None:
    for index, case in enumerate(cases):
        outcome = attempt(function, case)
        if isinstance(outcome.error, KeyboardInterrupt):
            raise outcome.error
        report(index, outcome)


def run_in_parallel(
    function: Any,
    cases: list[Any],
    report: Report,
    backend: str,
    address: str | None,
    workers: int | None,
) -> None:
    # Importing the backends at the top would slow down `import tumble`.
    from tumble.batch.sweeping.pools import on_processes, on_threads, usable_cores

    count = min(int(workers or usable_cores()), len(cases))
    if backend == "dask":
        from tumble.batch.sweeping.cluster import on_cluster

        on_cluster(function, cases, count, report, address)
    else:
        run = on_threads if backend == "threads" else on_processes
        run(function, cases, count, report)


def check_arguments(
    function: object, parameters: object, backend: object, address: object, workers: Any
) -> None:
    if not callable(function):
        raise TypeError(f"function must be callable, got {function!r}")
    if isinstance(parameters, str | bytes | Mapping) or not isinstance(parameters, Iterable):
        kind = type(parameters).__name__
        raise TypeError(f"parameters must be a list or the like, an item for each case, got {kind}")
    if backend not in BACKENDS:
        raise ValueError(f"backend must be one of {BACKENDS}, got {backend!r}")
    if IN_BROWSER and backend == "dask":
        raise ImportError(missing_extra('backend="dask"', "dask"))
    if workers is not None and not (isinstance(workers, Integral) and int(workers) > 0):
        raise ValueError(f"workers must be a whole number from 1, or None, got {workers!r}")
    if address is None:
        return
    if not (isinstance(address, str) and address):
        raise TypeError(f'address must be text such as "tcp://127.0.0.1:8786", got {address!r}')
    if backend != "dask":
        raise ValueError(f'address is for backend="dask", but the backend is {backend!r}')
    if workers is not None:
        raise ValueError("workers cannot be given with address: that cluster has its own")


def in_order(cases: list[Any], outcomes: dict[int, Outcome]) -> list[Any]:
    unfinished = failure("the sweep was interrupted first")
    results = []
    for index, parameters in enumerate(cases):
        value, error, traceback = outcomes.get(index, unfinished)
        results.append(value if error is None else FailedCase(index, parameters, error, traceback))
    return results


def log_failures(failures: list[FailedCase]) -> None:
    """Logs rather than warns: a filter that turns warnings into errors would lose the results."""
    import logging

    logger = logging.getLogger("tumble")
    for failed in failures[:MAX_FAILURES_LOGGED]:
        logger.warning("sweep: %s", failed)
    if len(failures) > MAX_FAILURES_LOGGED:
        logger.warning("sweep: %d more cases failed", len(failures) - MAX_FAILURES_LOGGED)


@contextmanager
def progress_bar(total: int, shown: bool | None) -> Iterator[Callable[[bool], None]]:
    """Yields a function to call when each case ends. Its argument says whether the case failed."""
    if IN_BROWSER and not shown:  # A page has no terminal.
        yield lambda failed: None
        return
    require("a progress bar", "rich")
    from rich import progress
    from rich.console import Console

    console = Console(file=sys.stderr)
    if not (console.is_terminal or console.is_jupyter if shown is None else shown):
        yield lambda failed: None
        return
    columns = (
        progress.BarColumn(),
        progress.MofNCompleteColumn(),
        progress.TimeRemainingColumn(elapsed_when_finished=True),
        progress.TextColumn("{task.description}", style="red"),
    )
    # Redirected, what the cases print would move from standard output to standard error.
    with progress.Progress(*columns, console=console, redirect_stdout=False) as bar:
        task, failures = bar.add_task("", total=total), 0

        def advance(failed: bool) -> None:
            nonlocal failures
            failures += failed
            bar.update(task, advance=1, description=f"{failures} failed" if failures else "")

        yield advance
