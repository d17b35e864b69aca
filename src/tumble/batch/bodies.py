"""Bodies and colliders in every world of a batch."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from tumble import _core
from tumble._core import Combine, ForceMode
from tumble.batch import quaternion_arrays
from tumble.batch.rows import (
    COORDINATE,
    FINITE,
    NOT_NEGATIVE,
    NUMBER,
    ROTATION,
    SHARE,
    SPIN,
    VECTOR,
    Column,
    Range,
    Rows,
    checked,
    members,
)
from tumble.physics.arrays import LARGEST_COORDINATE, Floats, read_only
from tumble.physics.material import PhysicsMaterial, checked_material

if TYPE_CHECKING:
    from tumble.physics.body import AnyBody

_MASS = Range(1e-15, 1e30, "positive, from 1e-15 to 1e30 (or inf)", or_infinite=True)
_SPREAD = Range(0, LARGEST_COORDINATE, "finite and not negative")


class BatchBodies(Rows):
    """Made by `batch.group`."""

    __slots__ = ()

    positions = Column("position", VECTOR, COORDINATE, "Setting them teleports.")
    rotations = Column("rotation", ROTATION, COORDINATE, "(x, y, z, w); in 2D, degrees.")
    velocities = Column("velocity", VECTOR, COORDINATE, "m/s.")
    angular_velocities = Column("spin", SPIN, COORDINATE, "rad/s.")
    masses = Column("mass", NUMBER, _MASS, "kg. Those that are set outlast a reset.")
    is_sleeping = Column("is_sleeping", NUMBER, None, "", bool)

    def add_forces(self, forces: ArrayLike, mode: ForceMode = ForceMode.FORCE) -> None:
        self._push("force", self._checked(forces, "forces", VECTOR, FINITE), mode)

    def add_torques(self, torques: ArrayLike, mode: ForceMode = ForceMode.FORCE) -> None:
        self._push("torque", self._checked(torques, "torques", SPIN, FINITE), mode)

    def add_relative_forces(self, forces: ArrayLike, mode: ForceMode = ForceMode.FORCE) -> None:
        """Along each body's own axes."""
        self._push("relative_force", self._checked(forces, "forces", VECTOR, FINITE), mode)

    def add_relative_torques(self, torques: ArrayLike, mode: ForceMode = ForceMode.FORCE) -> None:
        self._push("relative_torque", self._checked(torques, "torques", SPIN, FINITE), mode)

    def add_forces_at_positions(
        self, forces: ArrayLike, positions: ArrayLike, mode: ForceMode = ForceMode.FORCE
    ) -> None:
        """At points of the world, which also turns them."""
        pushes = self._checked(forces, "forces", VECTOR, FINITE)
        places = self._checked(positions, "positions", VECTOR)
        self._push("force_at", np.concatenate([pushes, places], -1), mode)

    def move_positions(self, positions: ArrayLike) -> None:
        """They travel there during the next step, pushing and carrying what they touch."""
        self._write("move_position", self._checked(positions, "positions", VECTOR))

    def move_rotations(self, rotations: ArrayLike) -> None:
        self._write("move_rotation", self._checked(rotations, "rotations", ROTATION))

    def _push(self, field: str, rows: Floats, mode: ForceMode) -> None:
        if not isinstance(mode, ForceMode):
            raise TypeError(f"mode must be a ForceMode, got {mode!r}")
        self._write(field, rows, members(self._ids, mode.value))

    def randomize(
        self,
        seed: int | np.random.Generator | None,
        *,
        position: ArrayLike = 0,
        rotation: ArrayLike = 0,
        velocity: ArrayLike = 0,
        angular_velocity: ArrayLike = 0,
        together: bool = False,
    ) -> None:
        """Adds uniform noise of up to ± each amount: one number, or one for each axis.

        `rotation` is degrees about the world's axes. With `together`, the bodies move as one rigid
        thing that turns about the first of them, so the joints between them stay closed.
        """
        rng, together = np.random.default_rng(seed), _core.check_flag(together, "together")
        lead = (self.shape[0], 1 if together else self.shape[1])

        def noise(amount: ArrayLike, name: str, row: tuple[int, ...]) -> Floats:
            each: Any = np.full(row, amount) if np.ndim(amount) == 0 else amount
            shape = (*lead, *row)
            return checked(each, name, shape, _SPREAD) * rng.uniform(-1, 1, shape)

        vector, spin = self._row(VECTOR), self._row(SPIN)
        shifts, turns = noise(position, "position", vector), noise(rotation, "rotation", spin)
        speeds = noise(velocity, "velocity", vector)
        spins = noise(angular_velocity, "angular_velocity", spin)
        positions, rotations = self.positions, self.rotations
        if turns.any():
            turn = quaternion_arrays.rotation_by(turns)
            if together:
                pivot = positions[:, :1]
                positions = pivot + quaternion_arrays.rotated(turn, positions - pivot)
            self.rotations = rotations = quaternion_arrays.compose(turn, rotations)
        if shifts.any() or turns.any():
            self.positions = positions + shifts
        if together and spins.any():
            bodies: Sequence[AnyBody] = [self._batch._origin._bodies[key] for key in self._ids]
            own = np.array([tuple(body.center_of_mass) for body in bodies])
            centers = positions + quaternion_arrays.rotated(rotations, own)
            speeds = speeds + quaternion_arrays.cross(spins, centers - centers[:, :1])
        if speeds.any():
            self.velocities = self.velocities + speeds
        if spins.any():
            self.angular_velocities = self.angular_velocities + spins


class BatchColliders(Rows):
    """Made by `batch.colliders`. What is set outlasts a reset."""

    __slots__ = ()

    @property
    def materials(self) -> NDArray[np.object_]:
        """A `PhysicsMaterial` for each."""
        rows, which = np.unique(self._surfaces().reshape(-1, 8), axis=0, return_inverse=True)
        materials = np.array([_material_of(row) for row in rows], object)
        return read_only(materials[which].reshape(self.shape))

    @materials.setter
    def materials(self, materials: Any) -> None:
        given = np.asarray(materials, object)
        rows = np.reshape([surface_of(checked_material(m)) for m in given.flat], (-1, 8))
        places = np.arange(given.size).reshape(given.shape)
        self._write("material", rows[self._checked(places, "materials").astype(np.intp)])

    @property
    def friction(self) -> Floats:
        """Setting it sets the static and the dynamic coefficient; reading gives the dynamic."""
        return read_only(self._surfaces()[..., 1])

    @friction.setter
    def friction(self, friction: ArrayLike) -> None:
        self._change(slice(0, 2), self._checked(friction, "friction", NUMBER, NOT_NEGATIVE))

    @property
    def bounciness(self) -> Floats:
        return read_only(self._surfaces()[..., 2])

    @bounciness.setter
    def bounciness(self, bounciness: ArrayLike) -> None:
        self._change(slice(2, 3), self._checked(bounciness, "bounciness", NUMBER, SHARE))

    def _surfaces(self) -> Floats:
        return self._read("material", (8,))

    def _change(self, columns: slice, values: Floats) -> None:
        rows = self._surfaces()
        rows[..., columns] = values[..., None]
        self._write("material", rows)


def surface_of(material: PhysicsMaterial) -> list[float]:
    """As the core holds it."""
    values = (getattr(material, name) for name in PhysicsMaterial._fields)
    return [float(np.float32(getattr(value, "value", value))) for value in values]


def _material_of(row: Floats) -> PhysicsMaterial:
    # The shortest decimals that give the same floats: 0.6, and not 0.6000000238.
    static, dynamic, bounce, rolling = (float(str(np.float32(x))) for x in row[:4])
    friction_mode, bounce_mode, *priorities = map(int, row[4:])
    modes = Combine(friction_mode), Combine(bounce_mode)
    return PhysicsMaterial(static, dynamic, bounce, rolling, *modes, *priorities)
