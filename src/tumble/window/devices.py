"""The keyboard and mouse, as a queue of events.

raylib reports only how things stand at each frame, which loses a tap that fits between two. So
these come straight from GLFW, the library under it.
"""

from collections import deque
from typing import Any, Literal, NamedTuple

import numpy as np

from tumble.scene.input import KEYS
from tumble.window.display import ffi, rl

_PRESS, _RELEASE = 1, 0
_KEYPAD = {320 + digit: str(digit) for digit in range(10)} | {335: "enter"}


class Event(NamedTuple):
    kind: Literal["press", "release", "move", "scroll"]
    value: Any  # A key's name, a pixel, or notches.


def _code(key: str) -> int:
    if len(key) == 1:
        return ord(key.upper())
    return int(getattr(rl, "KEY_" + key.upper().replace(" ", "_").replace("CTRL", "CONTROL")))


class Devices:
    """It must live as long as the window, which holds pointers to its callbacks."""

    def __init__(self) -> None:
        self.events: deque[Event] = deque()
        self._names = {_code(key): key for key in KEYS if "mouse" not in key} | _KEYPAD
        self._callbacks = []
        window = rl.glfwGetCurrentContext()
        for install, kind, function in (
            (rl.glfwSetKeyCallback, "GLFWkeyfun", self._on_key),
            (rl.glfwSetMouseButtonCallback, "GLFWmousebuttonfun", self._on_button),
            (rl.glfwSetCursorPosCallback, "GLFWcursorposfun", self._on_move),
            (rl.glfwSetScrollCallback, "GLFWscrollfun", self._on_scroll),
        ):
            self._callbacks.append(ffi.callback(kind, function))
            install(window, self._callbacks[-1])
        x, y = ffi.new("double *"), ffi.new("double *")
        rl.glfwGetCursorPos(window, x, y)
        self._on_move(window, x[0], y[0])

    def _on_key(self, window: object, code: int, scancode: int, action: int, mods: int) -> None:
        self._note(self._names.get(code), action)

    def _on_button(self, window: object, button: int, action: int, mods: int) -> None:
        self._note(f"mouse {button}", action)

    def _on_move(self, window: object, x: float, y: float) -> None:
        self.events.append(Event("move", np.array((x, y))))

    def _on_scroll(self, window: object, sideways: float, notches: float) -> None:
        self.events.append(Event("scroll", notches))

    def _note(self, key: str | None, action: int) -> None:
        if key in KEYS and action in (_PRESS, _RELEASE):
            self.events.append(Event("press" if action == _PRESS else "release", key))
