"""Many bodies at once, as NumPy arrays."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from typing import TYPE_CHECKING, overload

import numpy as np
from numpy.typing import ArrayLike

from tumble import _core
from tumble._core import B, ForceMode, Quantity
from tumble.physics import arrays
from tumble.physics.arrays import Floats

if TYPE_CHECKING:
    from tumble.physics.world import AnyWorld

_ROW_SHAPES: dict[int, dict[Quantity, tuple[int, ...]]] = {
    2: {Quantity.POSITION: (2,), Quantity.ROTATION: (), Quantity.VELOCITY: (2,), Quantity.SPIN: ()},
    3: {
        Quantity.POSITION: (3,),
        Quantity.ROTATION: (4,),
        Quantity.VELOCITY: (3,),
        Quantity.SPIN: (3,),
    },
}


def row_shape(dimensions: int, what: Quantity) -> tuple[int, ...]:
    return _ROW_SHAPES[dimensions][what]


class _Column:
    def __init__(self, what: Quantity, doc: str) -> None:
        self._what = what
        self.__doc__ = doc

    def __set_name__(self, owner: type, name: str) -> None:
        self._name = name

    def __get__(self, group: BodyGroup[B], kind: object = None) -> Floats:
        if group is None:
            return self
        out = np.empty(group._shape(self._what))
        group._native.read(self._what, out)
        return arrays.read_only(out)

    def __set__(self, group: BodyGroup[B], value: ArrayLike) -> None:
        given = arrays.rows(value, self._name, group._shape(self._what))
        if self._what is Quantity.ROTATION and given.ndim == 2:
            arrays.require_nonzero_rows(given, self._name)
        group._native.write(self._what, given)


class BodyGroup(Sequence[B]):
    """A fixed list of bodies. Its arrays have a row for each, and are read-only copies: assign a
    whole array, or one row for all, to change them.
    """

    __slots__ = ("_bodies", "_native", "_world")

    def __init__(self, world: AnyWorld, bodies: Iterable[B]) -> None:
        self._world, self._bodies = world, tuple(bodies)
        self._native = _core.Group(world, self._bodies)

    positions = _Column(Quantity.POSITION, "Setting them teleports.")
    rotations = _Column(Quantity.ROTATION, "Quaternions (x, y, z, w); in 2D, degrees.")
    velocities = _Column(Quantity.VELOCITY, "m/s.")
    angular_velocities = _Column(Quantity.SPIN, "rad/s.")

    def add_forces(self, forces: ArrayLike, mode: ForceMode = ForceMode.FORCE) -> None:
        """Pushes each body at its centre of mass: a row for each, or one for all."""
        given = arrays.rows(forces, "forces", self._shape(Quantity.VELOCITY), 1e30)
        self._native.push(False, given, mode)

    def add_torques(self, torques: ArrayLike, mode: ForceMode = ForceMode.FORCE) -> None:
        """Turns each body about world axes: a row for each, or one for all."""
        given = arrays.rows(torques, "torques", self._shape(Quantity.SPIN), 1e30)
        self._native.push(True, given, mode)

    def _shape(self, what: Quantity) -> tuple[int, ...]:
        return (len(self), *row_shape(self._world._dimensions, what))

    def __len__(self) -> int:
        return len(self._bodies)

    def __iter__(self) -> Iterator[B]:
        return iter(self._bodies)

    @overload
    def __getitem__(self, index: int) -> B: ...
    @overload
    def __getitem__(self, index: slice) -> BodyGroup[B]: ...
    def __getitem__(self, index: int | slice) -> B | BodyGroup[B]:
        if isinstance(index, slice):
            return BodyGroup(self._world, self._bodies[index])
        return self._bodies[index]

    def __reduce__(self) -> tuple[object, ...]:
        return type(self), (self._world, self._bodies)

    def __repr__(self) -> str:
        return f"<BodyGroup of {len(self)}>"
