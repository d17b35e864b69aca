"""How long the fuzzers run.

By default each runs a fixed list of seeds. TUMBLE_FUZZ_MINUTES=20 shares that time among the chosen
tests, which then draw new seeds and show each as it starts. TUMBLE_FUZZ_SEED=n runs only that one.
"""

import faulthandler
import os
import random
import sys
import time
from pathlib import Path

import pytest

HANG = 300  # s for one seed, after which the process prints its stack and exits.
SLOWER = 4 if "TUMBLE_SANITIZER" in os.environ else 1  # Divides the number of seeds.


@pytest.fixture
def seeds(request, capsys, bounded_memory):
    """seeds(count) yields the seeds to try, and `count` of them by default."""
    sharers = sum("seeds" in item.fixturenames for item in request.session.items)
    seconds = 60 * float(os.environ.get("TUMBLE_FUZZ_MINUTES", 0)) / sharers
    with capsys.disabled():
        terminal = os.fdopen(os.dup(2), "w", buffering=1)

    def until_time_is_up():
        end, count = time.monotonic() + seconds, 0
        while time.monotonic() < end:
            seed, count = random.SystemRandom().randrange(10**9), count + 1
            print(f"\r{request.node.name}: example {count}, seed {seed:<9}", end="", file=terminal)
            yield seed
        print(file=terminal)

    def each(count):
        count = -(-count // SLOWER)
        only = os.environ.get("TUMBLE_FUZZ_SEED")
        for seed in [int(only)] if only else until_time_is_up() if seconds else range(count):
            faulthandler.dump_traceback_later(HANG, exit=True, file=terminal)
            request.node.last_seed = seed
            yield seed

    each.is_fixed = not seconds and SLOWER == 1 and "TUMBLE_FUZZ_SEED" not in os.environ
    with terminal:
        yield each
        faulthandler.cancel_dump_traceback_later()


@pytest.hookimpl(wrapper=True)
def pytest_runtest_call(item):
    try:
        return (yield)
    except Exception as error:
        if hasattr(item, "last_seed"):
            error.add_note(f"To repeat it alone: TUMBLE_FUZZ_SEED={item.last_seed}")
        raise


@pytest.fixture
def bounded_memory():
    """Makes it a MemoryError to take 2 GB more. The sanitizers have a limit of their own."""
    if sys.platform != "linux" or "TUMBLE_SANITIZER" in os.environ:
        yield
        return
    import resource

    before = resource.getrlimit(resource.RLIMIT_AS)
    in_use = int(Path("/proc/self/statm").read_text().split()[0]) * resource.getpagesize()
    resource.setrlimit(resource.RLIMIT_AS, (in_use + 2**31, before[1]))
    yield
    resource.setrlimit(resource.RLIMIT_AS, before)
