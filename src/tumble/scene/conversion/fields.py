"""Scripts' fields and `user_data`, to and from plain data that holds no code."""

import math
import random
from collections import Counter, OrderedDict, defaultdict, deque
from collections.abc import Callable, Iterable, Sequence
from enum import Enum
from typing import Any

import numpy as np

from tumble.physics import Quaternion, Vector2, Vector3
from tumble.scene import description as d
from tumble.scene.conversion import classes

MAX_DEPTH = 64
REFERENCES = "$ref", "$transform", "$rigidbody"
# In saved games.
GAME_TAGS = "$shared", "$timer", "$method", "$ragdoll", "$collision", "$tear", "$scene"

_FACTORIES = {kind.__name__: kind for kind in (bool, int, float, str, list, set, dict, deque)}
_DTYPES = (
    *("bool", "int8", "int16", "int32", "int64", "uint8", "uint16", "uint32", "uint64"),
    *("float16", "float32", "float64"),
)
_INFERRED = "bool", "int64", "float64"  # What a bare list of values is read as.
_MAX_AXES = 64  # NumPy's own limit.
# An empty array can claim any shape in a few bytes, but looping over or summing its rows takes
# time.
_MAX_EMPTY_ROWS = 10_000_000


class NotPlainError(Exception):
    """A value cannot be stored as plain data. The message says what it holds."""


def decode(value: d.Value, resolve: Callable[[str, Any], object], depth: int = 0) -> Any:
    """Turns plain data back into a value.

    `resolve` takes one of REFERENCES and its key, or one of `classes.TAGS` or GAME_TAGS and its
    decoded content.
    """
    if depth > 3 * MAX_DEPTH:  # A dict with other keys than text takes three levels.
        raise ValueError(f"a value is nested more than {MAX_DEPTH} deep")
    if isinstance(value, list):
        return [decode(item, resolve, depth + 1) for item in value]
    if not isinstance(value, dict):
        return value
    if not _is_tagged(value):
        return {key: decode(item, resolve, depth + 1) for key, item in value.items()}
    ((tag, content),) = value.items()
    if tag in REFERENCES:
        return resolve(tag, content)
    if tag in classes.TAGS or tag in GAME_TAGS:
        return resolve(tag, decode(content, resolve, depth + 1))
    if tag not in _MAKERS:
        raise ValueError(
            f"{tag!r} is not one of {', '.join((*REFERENCES, *_MAKERS, *classes.TAGS))}"
        )
    return _MAKERS[tag](decode(content, resolve, depth + 1))


def _array(content: Any) -> Any:
    if isinstance(content, dict):
        if content.keys() != {"dtype", "shape", "values"}:
            raise ValueError("an $array must be a list, or have just dtype, shape and values")
        return _stated_array(**content)
    array = np.array(content)
    if array.dtype.kind not in "biuf":
        raise ValueError("an $array must hold only numbers")
    return array


def _stated_array(dtype: Any, shape: Any, values: Any) -> Any:
    """Builds an array of a stated type. It allocates for the values given, whatever the shape."""
    if not isinstance(dtype, str) or dtype not in _DTYPES:
        raise ValueError(f"an $array's dtype must be one of {', '.join(_DTYPES)}, got {dtype!r}")
    is_list = isinstance(shape, list) and len(shape) <= _MAX_AXES
    if not is_list or not all(type(length) is int and length >= 0 for length in shape):
        raise ValueError(f"an $array's shape must be a list of lengths, got {shape!r}")
    cells = np.array(values, dtype=object)
    if 0 in shape and cells.size == 0:
        if _is_too_large(shape):
            raise ValueError(f"an empty $array's shape is too large: {shape}")
        return np.empty(shape, dtype)
    if list(cells.shape) != shape:
        raise ValueError(f"an $array's shape is {shape}, but its values make {list(cells.shape)}")
    _check_fit(cells.ravel().tolist(), np.dtype(dtype))
    return cells.astype(dtype)


def _check_fit(values: list[Any], dtype: np.dtype[Any]) -> None:
    """Rejects values that do not fit the dtype, which NumPy would round, wrap or parse."""
    types: tuple[type, ...]
    low: float
    high: float
    if dtype.kind == "b":
        types, low, high = (bool,), 0, 1
    elif dtype.kind == "f":
        types, high = (int, float), float(np.finfo(dtype).max)
        low = -high
    else:
        types, low, high = (int,), np.iinfo(dtype).min, np.iinfo(dtype).max
    for value in values:
        if type(value) not in types or low > value > -math.inf or high < value < math.inf:
            raise ValueError(f"an $array of {dtype} cannot hold {value!r}")


def _is_too_large(shape: Sequence[int]) -> bool:
    return math.prod(length for length in shape if length) > _MAX_EMPTY_ROWS


def _generator(state: Any) -> random.Random:
    version, words, spare = state
    generator = random.Random(0)
    generator.setstate((version, words, spare))
    return generator


def _default_dict(content: Any) -> defaultdict[Any, Any]:
    name, items = content
    if name not in _FACTORIES:
        raise ValueError(f"a $defaultdict makes one of {', '.join(_FACTORIES)}, got {name!r}")
    return defaultdict(_FACTORIES[name], items)


_MAKERS: dict[str, Callable[[Any], Any]] = {
    "$vector": lambda parts: (Vector2 if len(parts) == 2 else Vector3)(*parts),
    "$quaternion": lambda parts: Quaternion(*parts),
    "$float": float,
    "$tuple": tuple,
    "$set": set,
    "$dict": dict,
    "$array": _array,
    "$deque": lambda content: deque(*content),
    "$counter": lambda items: Counter(dict(items)),
    "$ordered": OrderedDict,
    "$defaultdict": _default_dict,
    "$random": _generator,
}


class Encoder:
    """Turns values into plain data."""

    def __init__(self, refer: Callable[[Any], d.Value]) -> None:
        """`refer` takes what is not data, and returns a reference or raises `NotPlainError`."""
        self._refer = refer

    def encode(self, value: Any, within: tuple[int, ...] = ()) -> d.Value:
        """`within` has the identities of the values that hold this one."""
        if isinstance(value, np.generic):
            value = value.item()
        if type(value) is float and not math.isfinite(value):
            return {"$float": str(value)}
        if value is None or type(value) in (bool, int, float, str):
            return value
        if id(value) in within or len(within) >= MAX_DEPTH:
            raise NotPlainError(f"data that holds itself or is nested over {MAX_DEPTH} deep")
        within = (*within, id(value))

        def inner(item: Any) -> d.Value:
            return self.encode(item, within)

        if isinstance(value, Vector2 | Vector3 | Quaternion):
            return {"$quaternion" if len(value) == 4 else "$vector": list(map(inner, value))}
        if type(value) is list:
            return list(map(inner, value))
        if type(value) is tuple:
            return {"$tuple": list(map(inner, value))}
        if type(value) is set:
            return {"$set": sorted(map(inner, value), key=repr)}
        if type(value) is dict:
            if all(type(key) is str for key in value) and not _is_tagged(value):
                return {key: inner(item) for key, item in value.items()}
            return {"$dict": [[inner(key), inner(item)] for key, item in value.items()]}
        if type(value) is deque:
            return {"$deque": [list(map(inner, value)), value.maxlen]}
        if type(value) in (Counter, OrderedDict):
            return {"$counter" if type(value) is Counter else "$ordered": inner(dict(value))}
        if type(value) is defaultdict and value.default_factory in _FACTORIES.values():
            name = value.default_factory.__name__  # type: ignore[union-attr]
            return {"$defaultdict": [name, inner(dict(value))]}
        if type(value) is random.Random:
            return {"$random": inner(value.getstate())}
        if isinstance(value, np.ndarray) and value.dtype.name in _DTYPES:
            return {"$array": _encode_array(value, inner)}
        if isinstance(value, classes.UnboundValue):
            return {value.tag: list(map(inner, value.content))}
        if classes.is_value_class(kind := type(value)) and classes.can_be_made_again(value):
            if isinstance(value, Enum):
                return {"$enum": [classes.name_of(kind), classes.member_name(value)]}
            return {"$object": [classes.name_of(kind), inner(classes.fields_of(value))]}
        return self._encode_other(value, within)

    def _encode_other(self, value: Any, within: tuple[int, ...]) -> d.Value:
        return self._refer(value)


def _encode_array(array: Any, encode: Callable[[Any], d.Value]) -> d.Value:
    if array.size == 0 and _is_too_large(array.shape):
        raise NotPlainError(f"an empty array of shape {array.shape}")
    values = encode(array.tolist()) if array.size else []
    if array.size and array.dtype.name in _INFERRED:
        return values
    return {"dtype": array.dtype.name, "shape": [*array.shape], "values": values}


def parts_of(value: Any) -> Iterable[Any] | None:
    """The values that a container of data holds; None for anything else."""
    kind = type(value)
    if kind in (list, tuple, set, deque):
        return value  # type: ignore[no-any-return]
    if kind in (dict, Counter, OrderedDict, defaultdict):
        return *value, *value.values()
    if isinstance(value, np.ndarray | random.Random):
        return ()
    if isinstance(value, classes.UnboundValue):
        return value.content  # type: ignore[no-any-return]
    if classes.is_value_class(kind) and not isinstance(value, Enum):
        return classes.fields_of(value).values()
    return None


def is_shareable(value: Any) -> bool:
    """Whether its identity may matter. A frozen value is as good as its copy."""
    kind: Any = type(value)
    options = getattr(kind, "__dataclass_params__", None)
    return kind.__hash__ in (None, object.__hash__) or bool(options and not options.frozen)


def _is_tagged(value: dict[Any, Any]) -> bool:
    return len(value) == 1 and str(next(iter(value))).startswith("$")
