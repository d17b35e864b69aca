"""Scripts' fields and `user_data`, to and from plain data that holds no code."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from tumble.physics import Quaternion, Vector2, Vector3
from tumble.scene import description as d

MAX_DEPTH = 64
REFERENCES = "$ref", "$transform", "$rigidbody"


class NotPlainError(Exception):
    """Its text says what was found in a value that plain data cannot hold."""


def decode(value: d.Value, resolve: Callable[[str, d.Key], object], depth: int = 0) -> Any:
    """`resolve` takes one of REFERENCES and its key."""
    if depth > 3 * MAX_DEPTH:  # A dict with other keys than text takes three levels.
        raise ValueError(f"a value is nested more than {MAX_DEPTH} deep")
    if isinstance(value, list):
        return [decode(item, resolve, depth + 1) for item in value]
    if not isinstance(value, dict):
        return value
    if not _is_special(value):
        return {key: decode(item, resolve, depth + 1) for key, item in value.items()}
    ((mark, content),) = value.items()
    if mark in REFERENCES:
        return resolve(mark, content)
    if mark not in _MAKERS:
        raise ValueError(f"{mark!r} is not one of {', '.join((*REFERENCES, *_MAKERS))}")
    return _MAKERS[mark](decode(content, resolve, depth + 1))


def _array(items: Any) -> Any:
    array = np.array(items)
    if array.dtype.kind not in "biuf":
        raise ValueError("an $array must hold only numbers")
    return array


_MAKERS: dict[str, Callable[[Any], Any]] = {
    "$vector": lambda parts: (Vector2 if len(parts) == 2 else Vector3)(*parts),
    "$quaternion": lambda parts: Quaternion(*parts),
    "$float": float,
    "$tuple": tuple,
    "$set": set,
    "$dict": dict,
    "$array": _array,
}


def encode(value: Any, refer: Callable[[Any], d.Value], within: tuple[int, ...] = ()) -> d.Value:
    """`refer` takes all that is not data, and gives a reference or raises `NotPlainError`."""
    if isinstance(value, np.generic):
        value = value.item()
    if type(value) is float and not math.isfinite(value):
        return {"$float": str(value)}
    if value is None or type(value) in (bool, int, float, str):
        return value
    if id(value) in within or len(within) >= MAX_DEPTH:
        raise NotPlainError(f"data that holds itself or is nested over {MAX_DEPTH} deep")

    def inner(item: Any) -> d.Value:
        return encode(item, refer, (*within, id(value)))

    if isinstance(value, Vector2 | Vector3 | Quaternion):
        return {"$quaternion" if len(value) == 4 else "$vector": list(map(inner, value))}
    if type(value) is list:
        return list(map(inner, value))
    if type(value) is tuple:
        return {"$tuple": list(map(inner, value))}
    if type(value) is set:
        return {"$set": sorted(map(inner, value), key=repr)}
    if type(value) is dict:
        if all(type(key) is str for key in value) and not _is_special(value):
            return {key: inner(item) for key, item in value.items()}
        return {"$dict": [[inner(key), inner(item)] for key, item in value.items()]}
    if isinstance(value, np.ndarray) and value.dtype.kind in "biuf":
        return {"$array": inner(value.tolist())}
    return refer(value)


def _is_special(value: dict[Any, Any]) -> bool:
    return len(value) == 1 and str(next(iter(value))).startswith("$")
