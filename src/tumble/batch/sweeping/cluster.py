"""The Dask backend."""

import logging
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from importlib import import_module
from typing import Any

from tumble.batch.sweeping.outcomes import Report, failure
from tumble.batch.sweeping.task_serialization import (
    pack_cases,
    pack_function,
    run_packed,
    unpack_outcome,
)
from tumble.extras import missing_extra

try:
    import dask.config
    import distributed as _distributed
except ImportError as error:
    raise ImportError(missing_extra('backend="dask"', "dask", error)) from error

distributed: Any = _distributed  # Most of its functions have no annotations.


@contextmanager
def connected(address: str | None, workers: int) -> Iterator[Any]:
    with ExitStack() as stack:
        target = address or stack.enter_context(local_cluster(workers))
        try:
            client = stack.enter_context(distributed.Client(target, set_as_default=False))
        except OSError as error:
            raise ConnectionError(f"no Dask scheduler answers at {target!r}: {error}") from error
        if not client.nthreads():
            logging.getLogger("tumble").warning("The cluster has no workers yet. Waiting for one.")
        yield client


@contextmanager
def local_cluster(workers: int) -> Iterator[Any]:
    # Unlike "spawn", loky starts a worker without running the user's script again.
    import_module("loky")  # Registers the "loky" start method.
    settings = {
        "distributed.worker.multiprocessing-method": "loky",
        # By default a dead worker that is not back in 15 s is given up, which a busy machine would
        # do to them all.
        "distributed.deploy.lost-worker-timeout": "1 day",
    }
    with (
        dask.config.set(settings),
        distributed.LocalCluster(
            n_workers=workers,
            threads_per_worker=1,
            host="127.0.0.1",
            dashboard_address=None,
            # Even with no dashboard the scheduler serves health checks over HTTP, and would take
            # port 8787 for them. `on_cluster` retries cases, so the scheduler need not.
            scheduler_kwargs={"dashboard_address": "127.0.0.1:0", "allowed_failures": 0},
            silence_logs=logging.CRITICAL,
        ) as cluster,
    ):
        yield cluster


def on_cluster(
    function: Any, cases: Sequence[Any], workers: int, report: Report, address: str | None
) -> None:
    packed_function, packed = pack_function(function), pack_cases(cases, report)
    with connected(address, workers) as client:
        shared = client.submit(bytes, packed_function, pure=False)  # Sent once for all cases.

        def run(indices: list[int]) -> list[int]:
            """Runs and reports these cases. Those whose worker died are returned instead."""
            functions, parameters = [shared] * len(indices), [packed[i] for i in indices]
            futures = client.map(run_packed, functions, parameters, pure=False)
            index_of = {future.key: i for future, i in zip(futures, indices, strict=True)}
            killed = []
            for future in distributed.as_completed(futures, loop=client.loop):
                index = index_of[future.key]
                try:
                    report(index, unpack_outcome(future.result()))
                except distributed.KilledWorker:
                    killed.append(index)
                except Exception as error:
                    report(index, failure("the cluster lost it", error))
                future.release()
            return killed

        # Dask blames a worker's death on every case that it held. Running each again by itself
        # finds the one that caused it.
        for index in sorted(run(list(packed))):
            if run([index]):
                report(index, failure("its worker died, and again when the case ran alone"))
