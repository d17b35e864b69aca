"""The names of keys, mouse buttons and a gamepad's controls, and their default bindings.

A trigger, and each direction of a stick, is a key that can be partly down. "gamepad 2 a" is a
button of one gamepad, and "gamepad a" is that button of any.
"""

import string
from collections.abc import Iterable

GAMEPADS = range(1, 5)
STICKS = "left stick", "right stick"
TRIGGERS = "left trigger", "right trigger"
DIRECTIONS = "left", "right", "down", "up"

DESKTOP_KEYS = frozenset(
    [
        *string.ascii_lowercase,
        *string.digits,
        *"-=[];',./\\`",
        *("space", "enter", "escape", "tab", "backspace", "insert", "delete", "caps lock"),
        *(*DIRECTIONS, "home", "end", "page up", "page down"),
        *(f"{side} {key}" for side in ("left", "right") for key in ("shift", "ctrl", "alt")),
        *(f"f{number}" for number in range(1, 13)),
        *(f"mouse {number}" for number in range(3)),
    ]
)
_ANALOGUE_CONTROLS = *TRIGGERS, *(f"{stick} {way}" for stick in STICKS for way in DIRECTIONS)
_CONTROLS = (
    *("a", "b", "x", "y", "back", "start", "left bumper", "right bumper", *STICKS),
    *(f"dpad {way}" for way in DIRECTIONS),
    *_ANALOGUE_CONTROLS,
)
# Each gamepad key's gamepad and control. To feed a key that has no number feeds the first gamepad.
GAMEPAD_KEYS = {
    **{f"gamepad {control}": (1, control) for control in _CONTROLS},
    **{f"gamepad {n} {control}": (n, control) for n in GAMEPADS for control in _CONTROLS},
}
ANALOGUE_KEYS = frozenset(
    key for key, (_, control) in GAMEPAD_KEYS.items() if control in _ANALOGUE_CONTROLS
)
_KEYS = DESKTOP_KEYS.union(GAMEPAD_KEYS)
_ALONE = {key: frozenset([key]) for key in _KEYS}
_ALIASES = {
    " ": "space",
    "return": "enter",
    "esc": "escape",
    **{key: f"left {key}" for key in ("shift", "ctrl", "alt")},
    **{f"{way} arrow": way for way in DIRECTIONS},
    **{f"mouse {name}": f"mouse {i}" for i, name in enumerate(("left", "right", "middle"))},
}


def checked_key(key: str) -> str:
    """The standard spelling of a key's name."""
    if not isinstance(key, str):
        raise TypeError(f"key must be a name such as 'space' or 'a', got {key!r}")
    if key in _KEYS:
        return key
    name = key.lower().replace("_", " ")
    name = _ALIASES.get(name, name)
    if name not in _KEYS:
        import difflib

        close = difflib.get_close_matches(name, _KEYS, n=1)
        hint = f"did you mean {close[0]!r}?" if close else "keys are named like 'a' and 'space'"
        raise ValueError(f"no key is called {key!r}; {hint}")
    return name


def checked_keys(keys: str | Iterable[str]) -> frozenset[str]:
    if isinstance(keys, str) or not isinstance(keys, Iterable):
        return _ALONE[checked_key(keys)]
    return frozenset(map(checked_key, keys))


def _moving(letter: str, way: str) -> frozenset[str]:
    return checked_keys((letter, way, f"gamepad left stick {way}", f"gamepad dpad {way}"))


def _looking(way: str) -> frozenset[str]:
    return checked_keys(f"gamepad right stick {way}")


# The negative keys and the positive ones.
DEFAULT_AXES: dict[str, tuple[frozenset[str], frozenset[str]]] = {
    "Horizontal": (_moving("a", "left"), _moving("d", "right")),
    "Vertical": (_moving("s", "down"), _moving("w", "up")),
    "Look X": (_looking("left"), _looking("right")),
    "Look Y": (_looking("down"), _looking("up")),
    "Left Trigger": (frozenset(), checked_keys("gamepad left trigger")),
    "Right Trigger": (frozenset(), checked_keys("gamepad right trigger")),
}
DEFAULT_BUTTONS = {
    "Jump": checked_keys(("space", "gamepad a")),
    "Fire1": checked_keys(("left ctrl", "mouse 0", "gamepad right trigger", "gamepad x")),
    "Fire2": checked_keys(("left alt", "mouse 1", "gamepad left trigger", "gamepad y")),
    "Fire3": checked_keys(("left shift", "mouse 2", "gamepad left bumper")),
    "Submit": checked_keys(("enter", "gamepad a")),
    "Cancel": checked_keys(("escape", "gamepad b")),
}
