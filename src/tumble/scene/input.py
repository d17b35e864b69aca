"""Keys, the mouse, and named axes and buttons.

Invariant: frames and fixed steps each keep their own record of what has happened since their last
turn, so a press reaches exactly one frame and exactly one step, however the two rates compare.
"""

from __future__ import annotations

import string
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from typing import TypeVar

from numpy.typing import ArrayLike

from tumble import _core
from tumble.physics import Vector2, Vector3

T = TypeVar("T")

KEYS = frozenset(
    [
        *string.ascii_lowercase,
        *string.digits,
        *"-=[];',./\\`",
        *("space", "enter", "escape", "tab", "backspace", "insert", "delete", "caps lock"),
        *("up", "down", "left", "right", "home", "end", "page up", "page down"),
        *(f"{side} {key}" for side in ("left", "right") for key in ("shift", "ctrl", "alt")),
        *(f"f{number}" for number in range(1, 13)),
        *(f"mouse {number}" for number in range(3)),
    ]
)
_ALIASES = {
    " ": "space",
    "return": "enter",
    "esc": "escape",
    **{key: f"left {key}" for key in ("shift", "ctrl", "alt")},
    **{f"{way} arrow": way for way in ("up", "down", "left", "right")},
    **{f"mouse {name}": f"mouse {i}" for i, name in enumerate(("left", "right", "middle"))},
}
_MOUSE_AXES = {"Mouse X": 0, "Mouse Y": 1, "Mouse ScrollWheel": 2}


@dataclass(slots=True)
class _Changes:
    down: set[str] = field(default_factory=set)
    up: set[str] = field(default_factory=set)
    tapped: frozenset[str] = frozenset()  # Down and up again before the turn began.
    mouse: list[float] = field(default_factory=lambda: [0.0, 0.0, 0.0])  # As in _MOUSE_AXES.


class Input:
    """What the player is doing. A window or a test feeds it with `press` and `release`."""

    def __init__(self, on_edge_read: Callable[[], None]) -> None:
        # Where the pointer aims in the world: an origin and a direction. A window sets it.
        self.mouse_ray: tuple[Vector3, Vector3] = Vector3.zero, Vector3.forward
        self._on_edge_read = on_edge_read
        self._held: set[str] = set()
        self._for_frame, self._for_step = _Changes(), _Changes()
        self._frame = self._seen = _Changes()
        self._mouse: Vector2 | None = None
        self._analogue: dict[str, float] = {}
        self._axes = {
            "Horizontal": (_keys(("a", "left")), _keys(("d", "right"))),
            "Vertical": (_keys(("s", "down")), _keys(("w", "up"))),
        }
        self._buttons = {
            "Jump": _keys("space"),
            "Fire1": _keys(("left ctrl", "mouse 0")),
            "Fire2": _keys(("left alt", "mouse 1")),
            "Fire3": _keys(("left shift", "mouse 2")),
            "Submit": _keys("enter"),
            "Cancel": _keys("escape"),
        }

    def __repr__(self) -> str:
        return f"<Input holding {sorted(self._held)}>"

    def get_key(self, key: str) -> bool:
        """Whether it is held. A tap too short to span a frame or step counts for one."""
        return self._is_held(_keys(key))

    def get_key_down(self, key: str) -> bool:
        """True for one frame after it is pressed."""
        return self._has_changed(_keys(key), self._seen.down)

    def get_key_up(self, key: str) -> bool:
        """True for one frame after it is released."""
        return self._has_changed(_keys(key), self._seen.up)

    def get_button(self, name: str) -> bool:
        return self._is_held(_named(self._buttons, name, "button"))

    def get_button_down(self, name: str) -> bool:
        return self._has_changed(_named(self._buttons, name, "button"), self._seen.down)

    def get_button_up(self, name: str) -> bool:
        return self._has_changed(_named(self._buttons, name, "button"), self._seen.up)

    def get_mouse_button(self, button: int) -> bool:
        """0 is the left one, 1 the right and 2 the middle."""
        return self.get_key(f"mouse {button}")

    def get_mouse_button_down(self, button: int) -> bool:
        return self.get_key_down(f"mouse {button}")

    def get_mouse_button_up(self, button: int) -> bool:
        return self.get_key_up(f"mouse {button}")

    def get_axis(self, name: str) -> float:
        """From −1 to 1, unsmoothed. The mouse's axes give its movement since the last turn."""
        if name in _MOUSE_AXES:
            return self._seen.mouse[_MOUSE_AXES[name]]
        negative, positive = _named(self._axes, name, "axis")
        keys = self._is_held(positive) - self._is_held(negative)
        return float(keys) or self._analogue.get(name, 0.0)

    @property
    def mouse_position(self) -> Vector2:
        """Pixels from the window's top left corner."""
        return Vector2.zero if self._mouse is None else self._mouse

    def bind_axis(
        self, name: str, negative: str | Iterable[str], positive: str | Iterable[str]
    ) -> None:
        """Name an axis, or give one other keys."""
        if name in _MOUSE_AXES:
            raise ValueError(f"{name!r} follows the mouse; choose another name")
        self._axes[name] = _keys(negative), _keys(positive)

    def bind_button(self, name: str, keys: str | Iterable[str]) -> None:
        """Name a button, or give one other keys."""
        self._buttons[name] = _keys(keys)

    def press(self, key: str) -> None:
        """Hold a key or mouse button down. Pressing a held one does nothing."""
        key = _key(key)
        if key not in self._held:
            self._held.add(key)
            self._for_frame.down.add(key)
            self._for_step.down.add(key)

    def release(self, key: str) -> None:
        key = _key(key)
        if key in self._held:
            self._held.remove(key)
            self._for_frame.up.add(key)
            self._for_step.up.add(key)

    def set_axis(self, name: str, value: float) -> None:
        """Hold an axis anywhere from −1 to 1, as a stick does. Its keys override that."""
        _named(self._axes, name, "axis")
        if abs(_core.check_finite(value, "value")) > 1:
            raise ValueError(f"value must be from -1 to 1, got {value!r}")
        self._analogue[name] = float(value)

    def move_mouse(self, position: ArrayLike) -> None:
        """Put the pointer at a pixel. "Mouse X" counts rightwards, and "Mouse Y" upwards."""
        now = _core.check_point(position, "position", 2)
        if self._mouse is not None:
            self._add_motion(0, now.x - self._mouse.x)
            self._add_motion(1, self._mouse.y - now.y)
        self._mouse = now

    def scroll(self, notches: float) -> None:
        self._add_motion(2, _core.check_finite(notches, "notches"))

    def _add_motion(self, axis: int, amount: float) -> None:
        self._for_frame.mouse[axis] += amount
        self._for_step.mouse[axis] += amount

    def _is_held(self, keys: frozenset[str]) -> bool:
        return not (keys.isdisjoint(self._held) and keys.isdisjoint(self._seen.tapped))

    def _has_changed(self, keys: frozenset[str], changed: set[str]) -> bool:
        self._on_edge_read()
        return not keys.isdisjoint(changed)

    def _closed(self, changes: _Changes) -> _Changes:
        changes.tapped = frozenset(changes.down - self._held)
        return changes

    def _begin_frame(self, is_paused: bool) -> None:
        self._frame = self._seen = self._closed(self._for_frame)
        self._for_frame = _Changes()
        if is_paused:  # What is pressed in a pause menu must not act when the game resumes.
            self._for_step = _Changes()

    def _begin_step(self) -> None:
        self._seen, self._for_step = self._closed(self._for_step), _Changes()

    def _end_step(self) -> None:
        self._seen = self._frame


def _key(key: str) -> str:
    if not isinstance(key, str):
        raise TypeError(f"key must be a name such as 'space' or 'a', got {key!r}")
    if key in KEYS:
        return key
    name = key.lower().replace("_", " ")
    name = _ALIASES.get(name, name)
    if name not in KEYS:
        import difflib

        close = difflib.get_close_matches(name, KEYS, n=1)
        hint = f"did you mean {close[0]!r}?" if close else "keys are named like 'a' and 'space'"
        raise ValueError(f"no key is called {key!r}; {hint}")
    return name


def _keys(keys: str | Iterable[str]) -> frozenset[str]:
    if isinstance(keys, str) or not isinstance(keys, Iterable):
        return frozenset([_key(keys)])
    return frozenset(map(_key, keys))


def _named(known: Mapping[str, T], name: str, kind: str) -> T:
    if name not in known:
        raise ValueError(
            f"no {kind} is called {name!r} (there are {', '.join(map(repr, known))}); "
            f"add one with input.bind_{kind}"
        )
    return known[name]
