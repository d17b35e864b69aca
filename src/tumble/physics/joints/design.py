"""A joint as the core takes it: two frames, and what holds each coordinate between them."""

from dataclasses import dataclass, field
from math import inf, radians
from typing import Any

from tumble.physics.joints.settings import Axis, Bounce, Drive, Motor, Passive, Spring

# The core's coordinates. Swings are about y and z, and the twist about x; 2D has only the twist.
X, Y, Z, TWIST, SWING_Y, SWING_Z, RADIAL, CONE = range(8)

_NO_DRIVE, _NO_MOTOR, _HARD, _NO_BOUNCE = Drive(), Motor(0, 0), Spring(0), Bounce(0)
_NO_PASSIVE = Passive()


def coordinate(axis: Axis, is_angle: bool) -> tuple[float, ...]:
    """The core's CoordinateSettings."""
    unit = radians(1) if is_angle else 1.0
    low, high = axis.limits or (-inf, inf)
    spring, drive = axis.limit_spring or _HARD, axis.drive or _NO_DRIVE
    motor, bounce = axis.motor or _NO_MOTOR, axis.limit_bounce or _NO_BOUNCE
    passive = axis.passive or _NO_PASSIVE
    return (
        *(low * unit, high * unit, spring.stiffness, spring.damping),
        *(drive.target * unit, drive.target_speed, drive.stiffness, drive.damping),
        *(drive.max_force, motor.speed, motor.max_force, axis.friction),
        *(bounce.bounciness, bounce.threshold, float(motor.free_spin)),
        *(passive.armature, passive.damping, passive.stiffness, passive.rest * unit),
        drive.max_speed,
    )


@dataclass
class Design:
    """Pairs are for a, then b, each in its own body's frame."""

    anchors: tuple[Any, Any]
    rotations: tuple[Any, Any]
    enable_collision: bool
    break_force: float
    break_torque: float
    coordinates: dict[int, tuple[float, ...]] = field(default_factory=dict)
    cone: tuple[float, float] = (1.0, 1.0)  # rad
    radial_axes: int = 0b111
    pulleys: tuple[Any, Any] | None = None
    ratio: float = 1.0
    is_enabled: bool = True
    is_breakable: bool = True
    ignores_static: bool = False
    is_gear: bool = False
    is_ball: bool = False
    counts_turns: bool = False
    has_round_cap: bool = False
    has_total_angle: bool = False  # CONE is then the whole angle between the frames.

    def hold(self, axis: Axis, *indices: int) -> None:
        for index in indices:
            self.coordinates[index] = coordinate(axis, TWIST <= index != RADIAL)
