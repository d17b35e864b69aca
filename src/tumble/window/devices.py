"""The keyboard and mouse, as a queue of events.

raylib reports only how things stand at each frame, which loses a tap that fits between two. So
these come straight from GLFW, the library under it.
"""

import numpy as np

from tumble.physics.arrays import Floats
from tumble.scene.keys import DESKTOP_KEYS
from tumble.window.controls import Event
from tumble.window.display import ffi, rl

_PRESS, _RELEASE = 1, 0
_KEYPAD = {320 + digit: str(digit) for digit in range(10)} | {335: "enter"}


def _code(key: str) -> int:
    if len(key) == 1:
        return ord(key.upper())
    return int(getattr(rl, "KEY_" + key.upper().replace(" ", "_").replace("CTRL", "CONTROL")))


class Devices:
    """It must live as long as the window, which holds pointers to its callbacks."""

    def __init__(self) -> None:
        self._events: list[Event] = []
        self._names = {_code(key): key for key in DESKTOP_KEYS if "mouse" not in key} | _KEYPAD
        self._callbacks = []
        self._window = window = rl.glfwGetCurrentContext()
        self._is_captured = self._was_just_freed = False
        for install, kind, function in (
            (rl.glfwSetKeyCallback, "GLFWkeyfun", self._on_key),
            (rl.glfwSetMouseButtonCallback, "GLFWmousebuttonfun", self._on_button),
            (rl.glfwSetCursorPosCallback, "GLFWcursorposfun", self._on_move),
            (rl.glfwSetScrollCallback, "GLFWscrollfun", self._on_scroll),
            (rl.glfwSetWindowFocusCallback, "GLFWwindowfocusfun", self._on_focus),
        ):
            self._callbacks.append(ffi.callback(kind, function))
            install(window, self._callbacks[-1])
        if rl.glfwRawMouseMotionSupported():  # It applies only while the pointer is captured.
            rl.glfwSetInputMode(window, rl.GLFW_RAW_MOUSE_MOTION, 1)
        self._pointer = self._read_pointer()
        self._events.append(Event("move", self._pointer))

    def events(self) -> list[Event]:
        """What has happened since the last call."""
        events, self._events = self._events, []
        if self._was_just_freed:
            # Moves that were under way are from where the captured pointer was parked.
            events = [event for event in events if event.kind != "move"]
            events.insert(0, Event("move", self._read_pointer()))
            self._was_just_freed = False
        return events

    def capture_pointer(self, is_captured: bool) -> None:
        """Hide it and keep it in the window, or put it back where it was."""
        if is_captured != self._is_captured:
            self._is_captured, self._was_just_freed = is_captured, not is_captured
            mode = rl.GLFW_CURSOR_DISABLED if is_captured else rl.GLFW_CURSOR_NORMAL
            rl.glfwSetInputMode(self._window, rl.GLFW_CURSOR, mode)
            self._pointer = self._read_pointer()

    def _read_pointer(self) -> Floats:
        x, y = ffi.new("double *"), ffi.new("double *")
        rl.glfwGetCursorPos(self._window, x, y)
        return np.array((x[0], y[0]))

    def _on_key(self, window: object, code: int, scancode: int, action: int, mods: int) -> None:
        self._note(self._names.get(code), action)

    def _on_button(self, window: object, button: int, action: int, mods: int) -> None:
        self._note(f"mouse {button}", action)

    def _on_move(self, window: object, x: float, y: float) -> None:
        before, self._pointer = self._pointer, np.array((x, y))
        if self._is_captured:
            self._events.append(Event("motion", self._pointer - before))
        else:
            self._events.append(Event("move", self._pointer))

    def _on_scroll(self, window: object, sideways: float, notches: float) -> None:
        self._events.append(Event("scroll", notches))

    def _on_focus(self, window: object, has_focus: int) -> None:
        # Only the last counts: X11 may take the focus away and give it back as a window opens.
        self._events = [event for event in self._events if event.kind != "focus"]
        self._events.append(Event("focus", bool(has_focus)))

    def _note(self, key: str | None, action: int) -> None:
        if key in DESKTOP_KEYS and action in (_PRESS, _RELEASE):
            self._events.append(Event("press" if action == _PRESS else "release", key))
