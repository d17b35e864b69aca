"""The base of values that never change, and so can be shared."""

from typing import Any, ClassVar, NoReturn

import numpy as np


class Immutable:
    """Compares, prints and pickles by the constructor's arguments, which `_fields` names."""

    _fields: ClassVar[tuple[str, ...]] = ()

    def _set(self, **values: object) -> None:
        self.__dict__.update(values)

    def _values(self) -> tuple[Any, ...]:
        return tuple(getattr(self, name) for name in self._fields)

    def _key(self) -> tuple[object, ...]:
        return tuple(
            (v.shape, v.tobytes()) if isinstance(v, np.ndarray) else v for v in self._values()
        )

    def __setattr__(self, name: str, value: NoReturn) -> None:
        raise AttributeError(f"a {type(self).__name__} cannot change: make a new one")

    def __delattr__(self, name: str) -> None:
        raise AttributeError(f"a {type(self).__name__} cannot change: make a new one")

    def __eq__(self, other: object) -> bool:
        return self is other or (type(other) is type(self) and other._key() == self._key())

    def __hash__(self) -> int:
        if "_hash" not in self.__dict__:
            self._set(_hash=hash(self._key()))
        return int(self.__dict__["_hash"])

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), self._values()

    def __repr__(self) -> str:
        shown = (
            f"{name}=<{len(value)} rows>" if isinstance(value, np.ndarray) else f"{name}={value!r}"
            for name, value in zip(self._fields, self._values(), strict=True)
        )
        return f"{type(self).__name__}({', '.join(shown)})"
