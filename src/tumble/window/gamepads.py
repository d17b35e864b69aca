"""Gamepads, as events.

They are read from GLFW, the library under raylib. raylib's own calls see only the first four
joysticks, and take any of them for a gamepad, as they do some keyboards and mice.
"""

from collections.abc import Iterator
from typing import Any

from tumble.scene.keys import GAMEPADS, STICKS, TRIGGERS
from tumble.window.controls import Event
from tumble.window.display import ffi, rl

_JOYSTICKS = range(16)
# In GLFW's order. The system keeps the guide button for itself.
_BUTTONS = (
    *("a", "b", "x", "y", "left bumper", "right bumper", "back", "start", None, *STICKS),
    *("dpad up", "dpad right", "dpad down", "dpad left"),
)


class Gamepads:
    """Each takes the lowest free number when it is plugged in, and keeps it until it is out."""

    def __init__(self) -> None:
        self._state = ffi.new("GLFWgamepadstate *")
        self._numbers: dict[int, int] = {}  # By GLFW's joystick.
        self._held: dict[int, set[str]] = {}  # By number.

    def events(self) -> Iterator[Event]:
        """The changes since the last call, and how each stick and trigger stands."""
        for joystick in _JOYSTICKS:
            number = self._numbers.get(joystick)
            if not rl.glfwGetGamepadState(joystick, self._state):
                if number is not None:
                    del self._numbers[joystick], self._held[number]
                    yield Event("disconnect", number)
                continue
            if number is None:
                number = next((n for n in GAMEPADS if n not in self._held), None)
                if number is None:
                    continue
                self._numbers[joystick], self._held[number] = number, set()
                yield Event("connect", number)
            yield from self._read(number, self._state)

    def _read(self, number: int, state: Any) -> Iterator[Event]:
        name, before = f"gamepad {number}", self._held[number]
        buttons = zip(_BUTTONS, state.buttons, strict=True)
        now = self._held[number] = {f"{name} {key}" for key, is_down in buttons if key and is_down}
        yield from (Event("release", key) for key in sorted(before - now))
        yield from (Event("press", key) for key in sorted(now - before))
        # GLFW's sticks have y downwards, and its triggers rest at −1.
        axes = list(state.axes)
        for stick, (x, y) in zip(STICKS, (axes[0:2], axes[2:4]), strict=True):
            yield Event("stick", (f"{name} {stick}", (x, -y)))
        for trigger, value in zip(TRIGGERS, axes[4:], strict=True):
            yield Event("trigger", (f"{name} {trigger}", (value + 1) / 2))
