"""Refuses assignments to members that only Unity has, which would otherwise do nothing."""

from __future__ import annotations

from collections.abc import Callable
from inspect import getattr_static
from typing import NoReturn, TypeVar

T = TypeVar("T", bound=type)


class Absent:
    def __init__(self, message: str) -> None:
        self._message = message

    def __get__(self, owner: object, kind: object = None) -> NoReturn:
        raise AttributeError(self._message)

    def __set__(self, owner: object, value: object) -> NoReturn:
        raise AttributeError(self._message)


def _present_names(thing: object) -> list[str]:
    names = object.__dir__(thing)
    return [name for name in names if not isinstance(getattr_static(thing, name, None), Absent)]


def _camel_case(name: str) -> str:
    first, *others = name.split("_")
    return first + "".join(word.capitalize() for word in others)


def refusing(**advice: str) -> Callable[[T], T]:
    """A class decorator that refuses these names, and its properties' names in camelCase."""

    def decorate(kind: T) -> T:
        members = (
            name
            for base in kind.__mro__
            for name, member in vars(base).items()
            if hasattr(member, "__set__") and not isinstance(member, Absent)
        )
        own = {name: f"write {name}" for name in members if name[0] != "_"}
        for name, text in (own | advice).items():
            for spelling in {name, _camel_case(name)} - own.keys():
                setattr(kind, spelling, Absent(f"Tumble has no {spelling} here: {text}"))
        kind.__dir__ = _present_names  # type: ignore[method-assign, assignment]
        return kind

    return decorate
