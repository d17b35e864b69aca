"""Array views of the characters and vehicles in every world of a batch."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import ArrayLike, NDArray

from tumble.batch.rows import (
    COORDINATE,
    FRACTION,
    MAGNITUDE,
    NUMBER,
    VECTOR,
    Column,
    Range,
    Rows,
    members,
)
from tumble.kits import Vehicle
from tumble.kits.vehicle.parts import RPM
from tumble.physics.arrays import Floats, read_only

if TYPE_CHECKING:
    from tumble.batch.worlds import WorldBatch

_SIGNED_FRACTION = Range(-1, 1, "from -1 to 1")


class BatchCharacters(Rows):
    """Some character controllers in every world. `WorldBatch.characters` returns one."""

    __slots__ = ()

    positions = Column("center", VECTOR, COORDINATE, "The capsule centres. Setting teleports.")
    velocities = Column("walked_velocity", VECTOR, None, "The actual velocities of the last step.")
    desired_velocities = Column(
        "desired_velocity", VECTOR, COORDINATE, "Once set, they apply in every step, with gravity."
    )
    is_grounded = Column("is_grounded", NUMBER, None, "", bool)
    collision_flags = Column("flags", NUMBER, None, "The last move's flags, as integers.", int)

    def move(self, displacements: ArrayLike) -> None:
        """Moves the characters at once as far as they can go, sliding along obstacles."""
        self._write("move", self._checked(displacements, "displacements", VECTOR))

    def jump(self, speeds: ArrayLike) -> None:
        """Sets the upward speeds, even in the air. A speed of zero leaves a character alone."""
        given = self._checked(speeds, "speeds", NUMBER, MAGNITUDE)
        self._write("rise_speed", np.where(given > 0, given, self._read("rise_speed")))


class BatchVehicles(Rows):
    """The controls and state of some vehicles in every world. `WorldBatch.vehicles` returns one."""

    __slots__ = ("_braked", "_own", "_top_gears")

    def __init__(self, batch: WorldBatch, vehicles: Sequence[Vehicle]) -> None:
        originals = [batch._origin._bodies[vehicle._body.id]._vehicle for vehicle in vehicles]
        super().__init__(batch, [vehicle._driver().id for vehicle in originals])
        self._own = members([vehicle.id for vehicle in originals])
        self._braked = [list(_braked_with(vehicle, ())) for vehicle in originals]
        self._top_gears = [len((v._animal or v).gearbox.ratios) for v in originals]

    throttle = Column("throttle", NUMBER, _SIGNED_FRACTION, "From −1, which reverses, to 1.")
    steer = Column("steer", NUMBER, _SIGNED_FRACTION, "From −1 (left) to 1 (right).")
    handbrake = Column("handbrake", NUMBER, FRACTION, "From 0 to 1.")
    clutch = Column("clutch", NUMBER, FRACTION, "The pedal: 1 disengages the engine.")

    @property
    def brake(self) -> Floats:
        """From 0 to 1. Trailers brake too, in the worlds where they are still hitched."""
        return read_only(self._read("brake", of=self._own))

    @brake.setter
    def brake(self, brake: ArrayLike) -> None:
        given = self._checked(brake, "brake", NUMBER, FRACTION)
        self._write("brake", given, self._own)
        for column, parts in enumerate(self._braked):
            for key, hitches in parts:
                is_hitched = ~self._read("is_broken", of=members(hitches)).any(axis=1)
                self.where(is_hitched)._write("brake", given[is_hitched, column], members([key]))

    @property
    def gear(self) -> NDArray[np.int64]:
        """−1 is reverse and 0 neutral. An automatic gearbox chooses its own."""
        return read_only(self._read("gear").astype(np.int64))

    @gear.setter
    def gear(self, gear: ArrayLike) -> None:
        given = self._checked(gear, "gear")
        is_bad = (given != given.round()) | (given < -1) | (given > self._top_gears)
        for world, column in np.argwhere(is_bad)[:1].tolist():
            raise ValueError(
                f"gear must be a whole number from -1 to {self._top_gears[column]}, "
                f"got {given[world, column]:g} at {(world, column)}"
            )
        self._write("gear", given)

    @property
    def rpm(self) -> Floats:
        return read_only(self._read("engine_speed") / RPM)

    @property
    def speed(self) -> Floats:
        """The speed along each vehicle's forward direction, in m/s."""
        return read_only(self._read("forward_speed", of=self._own))


def _braked_with(
    vehicle: Vehicle, hitches: tuple[int, ...]
) -> Iterator[tuple[int, tuple[int, ...]]]:
    """Yields the id of each vehicle that brakes with this one, with the ids of its hitches.

    Those are all the hitches that lie between it and this vehicle.
    """
    leading = {vehicle._body: hitches}
    couplings = {trailer: hitch for hitch, trailer in vehicle._couplings}
    for part in vehicle._parts():
        if part in vehicle.trailers:
            leading[part._body] = (*leading[couplings[part].b], couplings[part].id)
        between = leading.get(part._body, hitches)
        yield part.id, between
        yield from _braked_with(part, between)
