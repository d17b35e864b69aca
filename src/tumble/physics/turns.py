"""Lets threads take turns at one world.

The core guards its own state. This guards the calls that must also keep the Python objects in line
with it: a step with its callbacks, adding, removing, and turning ids into colliders.
"""

import functools
import time
from collections.abc import Callable
from threading import RLock
from typing import Any, TypeVar, cast

from tumble.physics.observers import Observers

Method = TypeVar("Method", bound=Callable[..., Any])


class Turns:
    def __init__(self) -> None:
        self.lock = RLock()
        self.waiting: list[None] = []
        self.is_needed = True  # By the next step: it may have more to do than call the core.
        self.observers = Observers()  # Here, because no copy or snapshot takes the lock along.

    def wait(self) -> None:
        self.waiting.append(None)
        try:
            self.lock.acquire()
        finally:
            self.waiting.pop()


def exclusive(method: Method) -> Method:
    """Runs a world's method while no other thread runs one that is marked so."""

    @functools.wraps(method)
    def in_turn(world: Any, /, *args: Any, **keywords: Any) -> Any:
        turns = world._turns
        try:  # Ctrl-C can arrive as soon as `acquire` returns.
            if not turns.lock.acquire(False):
                turns.wait()
            turns.is_needed = True
            return method(world, *args, **keywords)
        finally:
            try:  # noqa: SIM105 (`suppress` is Python code, in which Ctrl-C could arrive)
                turns.lock.release()
            except RuntimeError:  # It was interrupted while it waited.
                pass
            if turns.waiting:  # Or a thread that steps in a loop would never let another in.
                time.sleep(1e-6)

    return cast(Method, in_turn)
