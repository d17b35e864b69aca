"""What can be asked of a joint's axis. On a turning axis, read N·m for N and radians for metres."""

from collections.abc import Sequence
from dataclasses import dataclass
from math import inf
from typing import Any, ClassVar, TypeVar

from tumble import _core

Limits = tuple[float, float]
T = TypeVar("T")


def check_fields(value: object, **checks: Any) -> None:
    for name, check in checks.items():
        object.__setattr__(value, name, check(getattr(value, name), name))


def check_max_speed(value: float, name: str) -> float:
    if (speed := _core.check_limit(value, name)) < 1e-30:
        raise ValueError(f"{name} must be above 0, or inf for no limit, got {value!r}")
    return speed


@dataclass(frozen=True)
class Motor:
    """Drives towards `speed` (m/s or rad/s) with at most `max_force`.

    With `free_spin` it only pushes the way that `speed` points, and never brakes.
    """

    speed: float = 0.0
    max_force: float = inf
    free_spin: bool = False

    def __post_init__(self) -> None:
        check_fields(
            self, speed=_core.check_finite, max_force=_core.check_limit, free_spin=_core.check_flag
        )


@dataclass(frozen=True)
class Spring:
    """`stiffness` in N/m and `damping` in N·s/m."""

    stiffness: float
    damping: float = 0.0

    def __post_init__(self) -> None:
        check_fields(self, stiffness=_core.check_not_negative, damping=_core.check_not_negative)


@dataclass(frozen=True)
class Bounce:
    """A hard limit gives back the share `bounciness` of a speed over `threshold` (m/s or rad/s)."""

    bounciness: float
    threshold: float = 0.0

    def __post_init__(self) -> None:
        check_fields(self, bounciness=_core.check_share, threshold=_core.check_not_negative)


@dataclass(frozen=True)
class Drive:
    """A spring towards `target` (metres or degrees) that gives at most `max_force`.

    The force is stiffness · (target − position) + damping · (target_speed − speed). It gives less,
    or brakes, where it would move the joint faster than `max_speed` (m/s or rad/s).
    """

    target: float = 0.0
    stiffness: float = 0.0
    damping: float = 0.0
    max_force: float = inf
    target_speed: float = 0.0
    max_speed: float = inf

    def __post_init__(self) -> None:
        check_fields(
            self,
            target=_core.check_finite,
            stiffness=_core.check_not_negative,
            damping=_core.check_not_negative,
            max_force=_core.check_limit,
            target_speed=_core.check_finite,
            max_speed=check_max_speed,
        )


@dataclass(frozen=True)
class Passive:
    """What a joint does by itself, whatever drives it.

    The force is stiffness · (rest − position) − damping · speed − armature · acceleration. The
    armature is the inertia of a motor's rotor as the joint feels it, in kg or kg·m². `rest` is
    metres or degrees.
    """

    armature: float = 0.0
    damping: float = 0.0
    stiffness: float = 0.0
    rest: float = 0.0

    def __post_init__(self) -> None:
        amounts = dict.fromkeys(("armature", "damping", "stiffness"), _core.check_not_negative)
        check_fields(self, **amounts, rest=_core.check_finite)


def checked_limits(limits: Sequence[float] | None, name: str) -> Limits | None:
    if limits is None:
        return None
    try:
        low, high = limits
    except (TypeError, ValueError):
        raise TypeError(f"{name} must be (lower, upper) or None, got {limits!r}") from None
    low, high = _core.check_bound(low, name), _core.check_bound(high, name)
    if low > high or low == inf or high == -inf:
        raise ValueError(f"{name} are reversed: give (lower, upper), got {limits!r}")
    return low, high


def optional(kind: type[T], value: T | None, name: str) -> T | None:
    if value is not None and not isinstance(value, kind):
        raise TypeError(f"{name} must be a {kind.__name__} or None, got {value!r}")
    return value


@dataclass(frozen=True)
class Axis:
    """One freedom of a joint: `Axis.FREE`, `Axis.LOCKED`, or limited and driven as given.

    Limits are metres or degrees, and hard unless there is a `limit_spring`. `friction` is the
    force that it takes to move the axis. `limit_bounce` acts only on hard limits.
    """

    limits: Limits | None = None
    motor: Motor | None = None
    drive: Drive | None = None
    friction: float = 0.0
    limit_spring: Spring | None = None
    limit_bounce: Bounce | None = None
    passive: Passive | None = None

    FREE: ClassVar["Axis"]
    LOCKED: ClassVar["Axis"]

    def __post_init__(self) -> None:
        check_fields(self, limits=checked_limits, friction=_core.check_not_negative)
        optional(Motor, self.motor, "motor")
        optional(Drive, self.drive, "drive")
        optional(Spring, self.limit_spring, "limit_spring")
        optional(Bounce, self.limit_bounce, "limit_bounce")
        optional(Passive, self.passive, "passive")


Axis.FREE = Axis()
Axis.LOCKED = Axis((0, 0))
