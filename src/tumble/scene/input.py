"""Keys, the mouse, gamepads, and named axes and buttons.

Invariant: frames and fixed steps each keep their own record of what has happened since their last
turn, so a press reaches exactly one frame and exactly one step, however the two rates compare.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import TypeVar

from numpy.typing import ArrayLike

from tumble import _core
from tumble.physics import Vector2, Vector3
from tumble.scene.keys import (
    ANALOGUE_KEYS,
    DEFAULT_AXES,
    DEFAULT_BUTTONS,
    DIRECTIONS,
    GAMEPAD_KEYS,
    GAMEPADS,
    STICKS,
    TRIGGERS,
    checked_key,
    checked_keys,
)

T = TypeVar("T")
Ray = tuple[Vector3, Vector3]

# Shares of a stick's or a trigger's travel. Between the first two, a key that is down stays down,
# so that a trembling finger presses it once.
_PRESS_POINT, _RELEASE_POINT = 0.5, 0.4
_TRIGGER_DEAD_ZONE = 0.05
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
        self._on_edge_read = on_edge_read
        self._held: set[str] = set()
        self._for_frame, self._for_step = _Changes(), _Changes()
        self._frame = self._seen = _Changes()
        self._analogue: dict[str, float] = {}  # By axis, from `set_axis`.
        self._axes, self._buttons = dict(DEFAULT_AXES), dict(DEFAULT_BUTTONS)

        self._mouse: Vector2 | None = None
        self._screen_size = Vector2(1280, 720)
        self._is_cursor_locked = False
        self._ray: Ray = Vector3.zero, Vector3.forward
        self._is_ray_given = False  # Then it overrides the camera's.
        self._ray_through_camera: Callable[[Vector2], Ray | None] = lambda pixel: None

        self._gamepads: set[int] = set()
        self._amounts: dict[str, float] = {}  # How far down each gamepad key is, from 0 to 1.
        self._dead_zone = 0.2

        # Thousands of scripts may ask the same thing, so answers are kept until anything changes.
        self._key_answers: dict[str, bool] = {}
        self._button_answers: dict[str, bool] = {}
        self._axis_answers: dict[str, float] = {}

    def __repr__(self) -> str:
        return f"<Input holding {sorted(self._held)}>"

    def get_key(self, key: str) -> bool:
        """Whether it is held. A tap too short to span a frame or step counts for one."""
        try:
            return self._key_answers[key]
        except (KeyError, TypeError):
            pass
        answer = self._is_held(checked_keys(key))
        if isinstance(key, str):
            self._key_answers[key] = answer
        return answer

    def get_key_down(self, key: str) -> bool:
        """True for one frame after it is pressed."""
        return self._has_changed(checked_keys(key), self._seen.down)

    def get_key_up(self, key: str) -> bool:
        """True for one frame after it is released."""
        return self._has_changed(checked_keys(key), self._seen.up)

    def get_button(self, name: str) -> bool:
        answer = self._button_answers.get(name)
        if answer is None:
            answer = self._is_held(_named(self._buttons, name, "button"))
            self._button_answers[name] = answer
        return answer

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
        answer = self._axis_answers.get(name)
        if answer is None:
            answer = self._axis_answers[name] = self._axis(name)
        return answer

    @property
    def mouse_position(self) -> Vector2:
        """Pixels from the window's top left corner. A locked cursor is in the middle."""
        if self._is_cursor_locked:
            return self._screen_size / 2
        return Vector2.zero if self._mouse is None else self._mouse

    @property
    def mouse_ray(self) -> tuple[Vector3, Vector3]:
        """Where the pointer aims in the world: an origin and a direction.

        It follows `scene.camera`, or the window's own camera. One that a test sets overrides
        `scene.camera` until the pointer moves or is locked.
        """
        if self._is_ray_given:
            return self._ray
        return self._ray_through_camera(self.mouse_position) or self._ray

    @mouse_ray.setter
    def mouse_ray(self, value: tuple[Vector3, Vector3]) -> None:
        self._ray, self._is_ray_given = value, True

    @property
    def screen_size(self) -> Vector2:
        """The view's width and height in pixels. A window sets it, and a test may."""
        return self._screen_size

    @screen_size.setter
    def screen_size(self, value: ArrayLike) -> None:
        self._screen_size = _core.check_sizes(value, "screen_size")

    @property
    def cursor_locked(self) -> bool:
        """Whether the pointer is hidden and captured. Escape, or losing the focus, frees it."""
        return self._is_cursor_locked

    @cursor_locked.setter
    def cursor_locked(self, value: bool) -> None:
        is_locked = _core.check_flag(value, "cursor_locked")
        if is_locked and not self._is_cursor_locked:
            self._is_ray_given = False
        self._is_cursor_locked = is_locked

    @property
    def gamepads(self) -> tuple[int, ...]:
        """The numbers, from 1 to 4, of those that are plugged in."""
        return tuple(sorted(self._gamepads))

    @property
    def dead_zone(self) -> float:
        """The share of a stick's travel that counts as none. The default is 0.2."""
        return self._dead_zone

    @dead_zone.setter
    def dead_zone(self, value: float) -> None:
        share = _core.check_finite(value, "dead_zone")
        if not 0 <= share < 1:
            raise ValueError(f"dead_zone must be at least 0 and less than 1, got {value!r}")
        self._dead_zone = share

    def bind_axis(
        self, name: str, negative: str | Iterable[str], positive: str | Iterable[str]
    ) -> None:
        """Name an axis, or give one other keys."""
        if name in _MOUSE_AXES:
            raise ValueError(f"{name!r} follows the mouse; choose another name")
        self._axes[name] = checked_keys(negative), checked_keys(positive)
        self._forget_answers()

    def bind_button(self, name: str, keys: str | Iterable[str]) -> None:
        """Name a button, or give one other keys."""
        self._buttons[name] = checked_keys(keys)
        self._forget_answers()

    def press(self, key: str) -> None:
        """Hold a key or a button down. Pressing a held one does nothing."""
        key = checked_key(key)
        if key in GAMEPAD_KEYS:
            self._set_control(*GAMEPAD_KEYS[key], 1.0)
        elif key not in self._held:
            self._go_down(key)
            if key == "escape":
                self._is_cursor_locked = False

    def release(self, key: str) -> None:
        key = checked_key(key)
        if key in GAMEPAD_KEYS:
            self._set_control(*GAMEPAD_KEYS[key], 0.0)
        elif key in self._held:
            self._go_up(key)

    def set_axis(self, name: str, value: float) -> None:
        """Hold an axis anywhere from −1 to 1, as a stick does. Its keys override that."""
        _named(self._axes, name, "axis")
        if abs(_core.check_finite(value, "value")) > 1:
            raise ValueError(f"value must be from -1 to 1, got {value!r}")
        self._analogue[name] = float(value)
        self._forget_answers()

    def move_mouse(self, position: ArrayLike) -> None:
        """Put the pointer at a pixel. "Mouse X" counts rightwards, and "Mouse Y" upwards."""
        now = _core.check_point(position, "position", 2)
        if self._mouse is not None:
            self._add_mouse_motion(now.x - self._mouse.x, now.y - self._mouse.y)
        self._mouse, self._is_ray_given = now, False

    def scroll(self, notches: float) -> None:
        self._add_motion(2, _core.check_finite(notches, "notches"))

    def move_stick(self, stick: str, position: ArrayLike) -> None:
        """Hold a stick, such as "gamepad left stick", at x rightwards and y upwards."""
        gamepad, control = _control(stick, STICKS, "stick")
        x, y = _core.check_point(position, "position", 2)
        if max(abs(x), abs(y)) > 1:
            raise ValueError(f"position must be from -1 to 1 in x and in y, got {position!r}")
        # The dead zone is round, so that it does not bend the stick's direction.
        length = math.hypot(x, y)
        amount = _beyond(self._dead_zone, length)
        if amount:
            x, y = x / length, y / length
        self._gamepads.add(gamepad)
        for way, part in zip(DIRECTIONS, (-x, x, -y, y), strict=True):
            self._set_control(gamepad, f"{control} {way}", max(0.0, amount * part))

    def pull_trigger(self, trigger: str, amount: float) -> None:
        """Hold a trigger, such as "gamepad right trigger", anywhere from 0 to 1."""
        gamepad, control = _control(trigger, TRIGGERS, "trigger")
        share = _core.check_share(amount, "amount")
        self._gamepads.add(gamepad)
        self._set_control(gamepad, control, _beyond(_TRIGGER_DEAD_ZONE, share))

    def connect_gamepad(self, number: int = 1) -> None:
        """Plug one in. So does pressing or moving any of its controls."""
        self._gamepads.add(_gamepad_number(number))

    def disconnect_gamepad(self, number: int = 1) -> None:
        """Unplug one, which releases all that it held."""
        number = _gamepad_number(number)
        for gamepad, control in GAMEPAD_KEYS.values():
            if gamepad == number:
                self._set_control(gamepad, control, 0.0)
        self._gamepads.discard(number)

    def _set_control(self, gamepad: int, control: str, amount: float) -> None:
        """Updates both the key of this gamepad and the key that stands for any."""
        own, shared = f"gamepad {gamepad} {control}", f"gamepad {control}"
        if amount == self._amounts.get(own, 0.0):
            return
        self._gamepads.add(gamepad)
        alike = [f"gamepad {number} {control}" for number in GAMEPADS]
        self._amounts[own] = amount
        self._amounts[shared] = max(self._amounts.get(key, 0.0) for key in alike)
        self._forget_answers()
        if amount >= _PRESS_POINT and own not in self._held:
            self._go_down(own)
            self._go_down(shared)
        elif amount < _RELEASE_POINT and own in self._held:
            self._go_up(own)
            if self._held.isdisjoint(alike):
                self._go_up(shared)

    def _go_down(self, key: str) -> None:
        self._held.add(key)
        self._for_frame.down.add(key)
        self._for_step.down.add(key)
        self._forget_answers()

    def _go_up(self, key: str) -> None:
        self._held.remove(key)
        self._for_frame.up.add(key)
        self._for_step.up.add(key)
        self._forget_answers()

    def _take_over(self, other: Input) -> None:
        """Holds what `other` does. Nothing goes down, or the key that loads a game would again."""
        self._held, self._amounts = set(other._held), dict(other._amounts)
        self._gamepads, self._mouse = set(other._gamepads), other._mouse
        for changes in self._for_frame, self._for_step:
            changes.up -= self._held
        self._forget_answers()

    def _set_window_ray(self, ray: Ray) -> None:
        """The pointer's ray from the window's own camera, to which `scene.camera` is preferred."""
        self._ray, self._is_ray_given = ray, False

    def _add_mouse_motion(self, rightwards: float, downwards: float) -> None:
        self._add_motion(0, rightwards)
        self._add_motion(1, -downwards)

    def _add_motion(self, axis: int, amount: float) -> None:
        self._for_frame.mouse[axis] += amount
        self._for_step.mouse[axis] += amount

    def _axis(self, name: str) -> float:
        if name in _MOUSE_AXES:
            return self._seen.mouse[_MOUSE_AXES[name]]
        negative, positive = _named(self._axes, name, "axis")
        keys = self._is_held(positive - ANALOGUE_KEYS) - self._is_held(negative - ANALOGUE_KEYS)
        sticks = self._amount(positive & ANALOGUE_KEYS) - self._amount(negative & ANALOGUE_KEYS)
        return float(keys) or sticks or self._analogue.get(name, 0.0)

    def _amount(self, keys: frozenset[str]) -> float:
        return max((self._amounts.get(key, 0.0) for key in keys), default=0.0)

    def _is_held(self, keys: frozenset[str]) -> bool:
        return not (keys.isdisjoint(self._held) and keys.isdisjoint(self._seen.tapped))

    def _forget_answers(self) -> None:
        self._key_answers.clear()
        self._button_answers.clear()
        self._axis_answers.clear()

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
        self._forget_answers()

    def _begin_step(self) -> None:
        self._seen, self._for_step = self._closed(self._for_step), _Changes()
        self._forget_answers()

    @contextmanager
    def _withheld(self) -> Iterator[None]:
        """Keeps presses and releases from the steps within, for the first one after them."""
        waiting, self._for_step = self._for_step, _Changes()
        try:
            yield
        finally:
            self._for_step = waiting

    def _end_step(self) -> None:
        self._seen = self._frame
        self._forget_answers()


def _beyond(dead_zone: float, amount: float) -> float:
    """Rises from 0 at the edge of the dead zone, without a jump, to 1 at full travel."""
    return min(max((amount - dead_zone) / (1 - dead_zone), 0.0), 1.0)


def _gamepad_number(number: int) -> int:
    return _core.check_whole(number, "number", GAMEPADS[0], GAMEPADS[-1])


def _control(name: str, controls: tuple[str, ...], kind: str) -> tuple[int, str]:
    found = GAMEPAD_KEYS.get(checked_key(name))
    if found is None or found[1] not in controls:
        examples = f"'gamepad {controls[0]}' or 'gamepad 2 {controls[1]}'"
        raise ValueError(f"{kind} must be a name such as {examples}, got {name!r}")
    return found


def _named(known: Mapping[str, T], name: str, kind: str) -> T:
    if name not in known:
        raise ValueError(
            f"no {kind} is called {name!r} (there are {', '.join(map(repr, known))}); "
            f"add one with input.bind_{kind}"
        )
    return known[name]
