"""The lock by which threads share one world.

The core guards its own state. This guards the calls that must also keep the Python objects in line
with it: a step with its callbacks, adding, removing, and turning ids into colliders.
"""

import functools
import time
from collections.abc import Callable
from threading import RLock
from typing import Any, TypeVar, cast

Method = TypeVar("Method", bound=Callable[..., Any])


class WorldLock:
    def __init__(self) -> None:
        self.mutex = RLock()
        self.waiting: list[None] = []
        self.is_needed = True  # By the next step: it may have more to do than call the core.

    def wait(self) -> None:
        self.waiting.append(None)
        try:
            self.mutex.acquire()
        finally:
            self.waiting.pop()


def locked(method: Method) -> Method:
    """Runs a world's method while no other thread runs one that is marked so."""

    @functools.wraps(method)
    def with_lock(world: Any, /, *args: Any, **keywords: Any) -> Any:
        lock = world._lock
        try:  # Ctrl-C can arrive as soon as `acquire` returns.
            if not lock.mutex.acquire(False):
                lock.wait()
            lock.is_needed = True
            return method(world, *args, **keywords)
        finally:
            try:  # noqa: SIM105 (`suppress` is Python code, in which Ctrl-C could arrive)
                lock.mutex.release()
            except RuntimeError:  # It was interrupted while it waited.
                pass
            if lock.waiting:  # Or a thread that steps in a loop would never let another in.
                time.sleep(1e-6)

    return cast(Method, with_lock)
