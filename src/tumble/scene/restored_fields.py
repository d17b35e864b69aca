"""Records the fields that scripts name in `restored_fields`, so that a restore takes them back.

A mutable value gets its old contents back and stays the same object, as the scene's own objects
do. So whatever else holds it, or holds a part of it, goes back too.
"""

from __future__ import annotations

import functools
import random
from collections import deque
from collections.abc import Callable, Iterable
from enum import Enum
from types import FunctionType, MemberDescriptorType, ModuleType
from typing import Any, NamedTuple

import numpy as np

from tumble.scene.scripts.behaviour import Behaviour, restored_names

_UNSET = object()


class Access(NamedTuple):
    """How to read and write one kind of contents. What `read` returns is never changed."""

    read: Callable[[Any], Any]
    write: Callable[[Any, Any], object]
    has_parts: bool = True  # Whether `read` gives a list of values that may be mutable themselves.


Contents = list[tuple[Access, Any, Any]]  # With each value, and what was read from it.


def record(behaviours: Iterable[Behaviour]) -> Contents:
    contents: Contents = []
    seen: set[int] = set()
    for behaviour in behaviours:
        kind: Any = type(behaviour)
        fields = _declared_by(kind)
        contents.append((fields, behaviour, fields.read(behaviour)))
    for access, _, parts in contents:  # It grows as mutable parts are found.
        for part in parts if access.has_parts else ():
            kind = type(part)
            if (ways := _ways_into(kind)) and id(part) not in seen:
                seen.add(id(part))
                contents += ((way, part, way.read(part)) for way in ways)
    return contents


def rewind(contents: Contents) -> None:
    # Parts come first, because a set or a dict hashes them, and a script's property may read them.
    for access, value, then in reversed(contents):
        access.write(value, then)


@functools.lru_cache(256)
def _declared_by(kind: type) -> Access:
    return _attributes(restored_names(kind), setattr, delattr)


def _attributes(names: tuple[str, ...], assign: Any, delete: Any) -> Access:
    def write(thing: Any, values: list[Any]) -> None:
        for name, value in zip(names, values, strict=True):
            if getattr(thing, name, _UNSET) is value:
                continue
            if value is _UNSET:
                delete(thing, name)
            else:
                assign(thing, name, value)

    return Access(lambda thing: [getattr(thing, name, _UNSET) for name in names], write)


def _read_dict(mapping: dict[Any, Any]) -> list[Any]:
    return [part for pair in mapping.items() for part in pair]


def _write_dict(mapping: dict[Any, Any], parts: list[Any]) -> None:
    mapping.clear()
    for key, item in zip(parts[::2], parts[1::2], strict=True):
        mapping[key] = item


def _write_sequence(sequence: Any, items: Iterable[Any]) -> None:
    sequence.clear()
    sequence.extend(items)


def _write_set(members: set[Any], items: list[Any]) -> None:
    members.clear()
    members.update(items)


def _write_array(array: Any, then: Any) -> None:
    if array.flags.writeable and array.shape == then.shape:
        array[...] = then


def _write_generator(generator: Any, state: Any) -> None:
    generator.bit_generator.state = state


_BY_TYPE: dict[Any, Access] = {
    tuple | frozenset: Access(list, lambda *_: None),
    list | deque: Access(list, _write_sequence),
    set: Access(list, _write_set),
    dict: Access(_read_dict, _write_dict),
    bytearray: Access(bytes, _write_sequence, False),
    np.ndarray: Access(np.copy, _write_array, False),
    random.Random: Access(random.Random.getstate, random.Random.setstate, False),
    np.random.Generator: Access(lambda it: it.bit_generator.state, _write_generator, False),
}
_INSTANCE_DICT = Access(
    lambda thing: _read_dict(vars(thing)), lambda thing, parts: _write_dict(vars(thing), parts)
)


@functools.lru_cache(256)
def _ways_into(kind: type) -> list[Access]:
    """Empty for a value that never changes, or that is only referred to, as all of Tumble's are."""
    is_ours = any(str(base.__module__).partition(".")[0] == "tumble" for base in kind.__mro__)
    if is_ours or issubclass(kind, type | Enum | FunctionType | ModuleType):
        return []
    ways = [access for base, access in _BY_TYPE.items() if issubclass(kind, base)]
    if kind.__dictoffset__:
        ways.append(_INSTANCE_DICT)
    slots = tuple(
        name
        for base in kind.__mro__
        if "__slots__" in vars(base)
        for name, member in vars(base).items()
        if isinstance(member, MemberDescriptorType)
    )
    if slots:
        ways.append(_attributes(slots, object.__setattr__, object.__delattr__))
    return ways
