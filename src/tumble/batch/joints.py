"""Array views of the joints in every world of a batch, with a column per degree of freedom."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace
from math import degrees, hypot, radians
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from tumble._core import Quaternion
from tumble.batch.rows import FINITE, NUMBER, Column, Flags, Rows, members
from tumble.physics import BallJoint, ConfigurableJoint
from tumble.physics.arrays import Floats, read_only
from tumble.physics.joints import shared
from tumble.physics.joints.base import AnyJoint
from tumble.physics.joints.design import RADIAL, SWING_Y, SWING_Z, TWIST, X

if TYPE_CHECKING:
    from tumble.batch.worlds import WorldBatch


class DegreeOfFreedom(NamedTuple):
    """One degree of freedom of a joint. `coordinate` is its index in the core's joint."""

    joint: AnyJoint
    name: str
    coordinate: int

    @property
    def is_angular(self) -> bool:
        return TWIST <= self.coordinate < RADIAL

    def actuator(self, kind: str) -> Any:
        """Returns its "drive" or its "motor", as `kind` says, or None if it has none."""
        is_axis = isinstance(self.joint, ConfigurableJoint)
        return getattr(getattr(self.joint, self.name) if is_axis else self.joint, kind, None)

    def change(self, kind: str, **changes: float) -> None:
        """Updates the Python joint's settings only, because the core already has the change."""
        changed = {kind: replace(self.actuator(kind), **changes)}
        if isinstance(self.joint, ConfigurableJoint):
            changed = {self.name: replace(self.joint._settings[self.name], **changed)}
        self.joint._settings = self.joint._settings | changed


def freedoms_of(joint: AnyJoint) -> Iterator[DegreeOfFreedom]:
    match joint:
        case shared.Turning():
            yield DegreeOfFreedom(joint, "angle", TWIST)
        case shared.Slider():
            yield DegreeOfFreedom(joint, "offset", X)
        case shared.Straight():
            yield DegreeOfFreedom(joint, "distance", RADIAL)
        case BallJoint():
            for name, coordinate in (("twist", TWIST), ("swing_y", SWING_Y), ("swing_z", SWING_Z)):
                yield DegreeOfFreedom(joint, name, coordinate)
        case ConfigurableJoint():
            twist_axis = joint._twist_axis()
            for prefix, first in (("", X), ("angular_", TWIST)):
                for k, axis in enumerate("xyz"):
                    if getattr(joint, prefix + axis).limits != (0, 0):
                        yield DegreeOfFreedom(joint, prefix + axis, first + (k - twist_axis) % 3)
            if joint.distance.motor or joint.distance.drive:
                yield DegreeOfFreedom(joint, "distance", RADIAL)


class BatchJoints(Rows):
    """The degrees of freedom of some joints in every world. `WorldBatch.joints` returns one.

    Units are given for a rotation. For a translation, read metres for degrees and radians, and N
    for N·m.
    """

    __slots__ = ("_freedoms", "_joints", "_per_unit", "_units")

    def __init__(self, batch: WorldBatch, joints: Sequence[AnyJoint]) -> None:
        self._joints = {joint.id: joint for joint in joints}
        self._freedoms = [
            f for key in self._joints for f in freedoms_of(batch._origin._joints[key])
        ]
        ids = [f.joint.id for f in self._freedoms]
        super().__init__(batch, ids, [f.coordinate for f in self._freedoms])
        self._units = np.array([radians(1) if f.is_angular else 1 for f in self._freedoms])
        self._per_unit = np.array([degrees(1) if f.is_angular else 1 for f in self._freedoms])

    speeds = Column("rate", NUMBER, None, "rad/s.")

    @property
    def freedoms(self) -> tuple[tuple[AnyJoint, str], ...]:
        """The joint and the name of the degree of freedom in each column."""
        return tuple((self._joints[f.joint.id], f.name) for f in self._freedoms)

    @property
    def angles(self) -> Floats:
        """The joint angles, in degrees."""
        return read_only(np.asarray(self._read("coordinate") * self._per_unit))

    @property
    def targets(self) -> Floats:
        """The targets of the drives, in degrees."""
        self._require("drive", "targets")
        return read_only(np.asarray(self._read("target") * self._per_unit))

    @targets.setter
    def targets(self, targets: ArrayLike) -> None:
        self._require("drive", "targets")
        self._write("target", self._checked(targets, "targets", NUMBER, FINITE) * self._units)

    @property
    def motor_speeds(self) -> Floats:
        """The target speeds of the motors, in rad/s."""
        self._require("motor", "motor_speeds")
        return read_only(self._read("motor_speed"))

    @motor_speeds.setter
    def motor_speeds(self, speeds: ArrayLike) -> None:
        self._require("motor", "motor_speeds")
        self._write("motor_speed", self._checked(speeds, "motor_speeds", NUMBER, FINITE))

    def add_torques(self, torques: ArrayLike) -> None:
        """Applies torques (N·m) to each body `a` for the next step, and the opposite to `b`."""
        self._write("effort", self._checked(torques, "torques", NUMBER, FINITE))

    @property
    def is_broken(self) -> Flags:
        """Whether each joint has broken. It has a column per joint, not per degree of freedom."""
        return read_only(self._read("is_broken", of=members(list(self._joints))) > 0)

    def _require(self, kind: str, name: str) -> None:
        for freedom in self._freedoms:
            if freedom.actuator(kind) is None:
                raise ValueError(
                    f"{name} need a {kind}, and the {freedom.name} of {freedom.joint!r} has none. "
                    "Give it one before the batch is made; a ragdoll gets drives from drive_to"
                )


def copy_targets_from_core(joint: AnyJoint, view: Rows) -> None:
    """Copies a joint's drive targets and motor speeds from the single world of `view`."""
    freedoms, designed = list(freedoms_of(joint)), joint._design().coordinates
    of = members([joint.id] * len(freedoms), [f.coordinate for f in freedoms])
    targets, speeds = (view._read(name, of=of)[0].tolist() for name in ("target", "motor_speed"))
    for freedom, target, speed in zip(freedoms, targets, speeds, strict=True):
        if freedom.coordinate not in designed:
            continue
        if (motor := freedom.actuator("motor")) and float(np.float32(motor.speed)) != speed:
            freedom.change("motor", speed=speed)
        if (
            not freedom.actuator("drive")
            or float(np.float32(designed[freedom.coordinate][4])) == target
        ):
            continue
        if isinstance(joint, BallJoint):
            joint._settings = joint._settings | {"target_rotation": _ball_target(joint, *targets)}
        else:
            freedom.change("drive", target=degrees(target) if freedom.is_angular else target)


def _ball_target(joint: BallJoint, twist: float, y: float, z: float) -> Quaternion:
    """Converts twist and swing targets, in radians, to the joint's `target_rotation`."""
    rotation = Quaternion.angle_axis(degrees(twist), (1, 0, 0))
    if swing := hypot(y, z):
        rotation = Quaternion.angle_axis(degrees(swing), (0, y / swing, z / swing)) * rotation
    frame: Quaternion = joint._settings["frame_on_b"]
    return frame * rotation * frame.inverse
