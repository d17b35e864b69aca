"""The joints that are the same in both dimensions, and the parts that others are made of."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from math import degrees, inf, radians
from typing import Any, ClassVar, Unpack

from numpy.typing import ArrayLike

from tumble import _core
from tumble._core import A, Quaternion, V, Vector2, Vector3
from tumble.physics.body import AnyBody
from tumble.physics.joints.base import Anchor, Joint, Options, Setting
from tumble.physics.joints.design import RADIAL, SWING_Y, SWING_Z, TWIST, Design, X, Y, Z
from tumble.physics.joints.freedoms import Freedom
from tumble.physics.joints.settings import (
    Axis,
    Bounce,
    Drive,
    Motor,
    Passive,
    Spring,
    checked_limits,
    optional,
)


def limit_spring_setting() -> Setting[Spring | None]:
    return Setting(partial(optional, Spring), "Makes the limits soft.")


def limit_bounce_setting() -> Setting[Bounce | None]:
    return Setting(partial(optional, Bounce), "Makes hard limits bounce.")


def passive_setting() -> Setting[Passive | None]:
    return Setting(partial(optional, Passive), "Its armature, its damping and its own spring.")


class Anchored(Joint[V, A]):
    """A joint at one point."""

    anchor = Anchor("ab", "Where it is on `a`. Setting it joins the bodies there, as they stand.")

    def __init__(
        self,
        a: AnyBody | None,
        b: AnyBody | None,
        anchor: ArrayLike | None,
        **options: Unpack[Options],
    ) -> None:
        super().__init__(a, b, **options)
        self.anchor = (self.a or self.b).position if anchor is None else anchor


class Directed(Anchored[V, A]):
    """A joint whose frame's x is an axis that the user gives."""

    _slides: ClassVar[bool] = False

    @property
    def axis(self) -> V:
        """In the world. Setting it makes the bodies' present pose the joint's zero."""
        frame = self._frame()
        along = frame * Vector3.right if self._dimensions == 3 else Vector2.right.rotated(frame)
        return along  # type: ignore[return-value]

    @axis.setter
    def axis(self, value: ArrayLike) -> None:
        axis = _core.check_point(value, "axis", self._dimensions)
        if axis.magnitude == 0:
            raise ValueError(f"axis must be a direction that is not zero, got {value!r}")
        if self._dimensions == 3:
            self._align(Quaternion.from_to_rotation(Vector3.right, axis))
        else:
            self._align(Vector2.right.angle(axis) * (-1 if axis.y < 0 else 1))
        if self._slides:
            self.anchor = self.anchor


class OneAxis(Joint[V, A]):
    """A joint with one freedom that can be limited and driven."""

    limits = Setting(checked_limits, "(lower, upper) in metres or degrees, or None.")
    motor: Setting[Motor | None] = Setting(partial(optional, Motor))
    drive: Setting[Drive | None] = Setting(partial(optional, Drive))
    friction = Setting(_core.check_not_negative, "What it takes to move it. N or N·m.", 0.0)
    limit_spring = limit_spring_setting()
    limit_bounce = limit_bounce_setting()
    passive = passive_setting()

    def _free_axis(self) -> Axis:
        stops = self.limit_spring, self.limit_bounce
        return Axis(self.limits, self.motor, self.drive, self.friction, *stops, self.passive)


class Fixed(Anchored[V, A]):
    def __init__(
        self,
        a: AnyBody,
        b: AnyBody | None = None,
        anchor: ArrayLike | None = None,
        **options: Unpack[Options],
    ) -> None:
        super().__init__(a, b, anchor, **options)

    def _configure(self, design: Design) -> None:
        design.hold(Axis.LOCKED, X, Y, Z, TWIST, SWING_Y, SWING_Z)


class Turning(Joint[V, A]):
    """A joint that turns about one axis."""

    def _freedoms(self) -> list[Freedom]:
        return [Freedom(self, "angle", TWIST)]

    @property
    def angle(self) -> float:
        """Degrees since it was made, counting whole turns."""
        return degrees(self._require_native().read(TWIST)[0])

    @property
    def speed(self) -> float:
        """rad/s."""
        return self._require_native().read(TWIST)[1]


class Hinge(Anchored[V, A], OneAxis[V, A], Turning[V, A]):
    def _configure(self, design: Design) -> None:
        design.hold(Axis.LOCKED, X, Y, Z, SWING_Y, SWING_Z)
        design.hold(self._free_axis(), TWIST)
        design.counts_turns = True

    def _set_turns(self, angle: float) -> None:
        """For a new one: counts the whole turns that bring it nearest to this angle, in degrees."""
        self._require_native().set_turns(radians(angle))

    def add_torque(self, torque: float) -> None:
        """Turns `a` about the hinge over the next step, and `b` the other way. N·m."""
        self._require_native().push(TWIST, _core.check_finite(torque, "torque"))


class Slider(Directed[V, A], OneAxis[V, A]):
    _slides = True

    def __init__(
        self,
        a: AnyBody,
        b: AnyBody | None = None,
        anchor: ArrayLike | None = None,
        axis: ArrayLike | None = None,
        limits: Sequence[float] | None = None,
        motor: Motor | None = None,
        *,
        drive: Drive | None = None,
        friction: float = 0,
        limit_spring: Spring | None = None,
        limit_bounce: Bounce | None = None,
        passive: Passive | None = None,
        **options: Unpack[Options],
    ) -> None:
        super().__init__(a, b, anchor, **options)
        if axis is not None:
            self.axis = axis
        self._set_all(
            limits=limits,
            motor=motor,
            drive=drive,
            friction=friction,
            limit_spring=limit_spring,
            limit_bounce=limit_bounce,
            passive=passive,
        )

    def _configure(self, design: Design) -> None:
        design.hold(Axis.LOCKED, Y, Z, TWIST, SWING_Y, SWING_Z)
        design.hold(self._free_axis(), X)

    def _freedoms(self) -> list[Freedom]:
        return [Freedom(self, "offset", X)]

    @property
    def offset(self) -> float:
        """Metres along the axis since it was made."""
        return self._require_native().read(X)[0]

    @property
    def speed(self) -> float:
        """m/s."""
        return self._require_native().read(X)[1]

    def add_force(self, force: float) -> None:
        """Pushes `a` along the axis over the next step, and `b` the other way. N."""
        self._require_native().push(X, _core.check_finite(force, "force"))


class Spanning(Joint[V, A]):
    """A joint between a point on each body."""

    anchor_a = Anchor("a", "Its end on `a`, in the world.")
    anchor_b = Anchor("b", "Its end on `b`, in the world.")

    def __init__(
        self,
        a: AnyBody,
        b: AnyBody | None,
        anchor_a: ArrayLike | None,
        anchor_b: ArrayLike | None,
        **options: Unpack[Options],
    ) -> None:
        super().__init__(a, b, **options)
        self.anchor_a = a.position if anchor_a is None else anchor_a
        self.anchor_b = (b or a).position if anchor_b is None else anchor_b

    def _span(self) -> float:
        ends: tuple[Any, Any] = self.anchor_a, self.anchor_b
        return float(ends[0].distance(ends[1]))


class Straight(Spanning[V, A]):
    """A joint that acts along the line between its two points."""

    def _freedoms(self) -> list[Freedom]:
        return [Freedom(self, "distance", RADIAL)]

    @property
    def distance(self) -> float:
        """Between its ends, now. m."""
        return self._span()


def length_limits(value: Sequence[float] | None, name: str) -> tuple[float, float] | None:
    limits = checked_limits(value, name)
    if limits and limits[1] < 0:
        raise ValueError(f"{name} are lengths, so they cannot be negative, got {value!r}")
    return limits


def hold_distance(design: Design, axis: Axis) -> None:
    """A distance has no direction at zero: there it is a pin, and a lower limit means nothing."""
    low, high = axis.limits or (-inf, inf)
    if high < 1e-9 and axis.limit_spring is None:
        design.hold(Axis.LOCKED, *(k for k in (X, Y, Z) if design.radial_axes >> k & 1))
        return
    limits = (low if low > 0 else -inf, high)
    design.hold(replace(axis, limits=limits), RADIAL)


class Distance(Straight[V, A], OneAxis[V, A]):
    limits = Setting(length_limits, "(shortest, longest) in metres; None makes it a rod.")
    length = Setting(_core.check_not_negative, "Of the rod that it is without limits. m.")

    def __init__(
        self,
        a: AnyBody,
        b: AnyBody | None = None,
        anchor_a: ArrayLike | None = None,
        anchor_b: ArrayLike | None = None,
        limits: Sequence[float] | None = None,
        *,
        length: float | None = None,
        motor: Motor | None = None,
        drive: Drive | None = None,
        friction: float = 0,
        limit_spring: Spring | None = None,
        limit_bounce: Bounce | None = None,
        passive: Passive | None = None,
        **options: Unpack[Options],
    ) -> None:
        super().__init__(a, b, anchor_a, anchor_b, **options)
        self.length = self._span() if length is None else length
        self._set_all(
            limits=limits,
            motor=motor,
            drive=drive,
            friction=friction,
            limit_spring=limit_spring,
            limit_bounce=limit_bounce,
            passive=passive,
        )

    def _configure(self, design: Design) -> None:
        if self.limits is None and (self.motor or self.drive):
            raise ValueError("a rod cannot be driven: give limits, such as (0, inf)")
        limits = self.limits or (self.length, self.length)
        hold_distance(design, replace(self._free_axis(), limits=limits))


class Sprung(Straight[V, A]):
    rest_length = Setting(_core.check_not_negative, "m.")
    stiffness = Setting(_core.check_not_negative, "N/m.")
    damping = Setting(_core.check_not_negative, "N·s/m.")
    limits = Setting(length_limits, "(shortest, longest) in metres, or None.")

    def __init__(
        self,
        a: AnyBody,
        b: AnyBody | None = None,
        anchor_a: ArrayLike | None = None,
        anchor_b: ArrayLike | None = None,
        rest_length: float | None = None,
        stiffness: float = 10,
        damping: float = 0,
        *,
        limits: Sequence[float] | None = None,
        **options: Unpack[Options],
    ) -> None:
        super().__init__(a, b, anchor_a, anchor_b, **options)
        self.rest_length = self._span() if rest_length is None else rest_length
        self._set_all(stiffness=stiffness, damping=damping, limits=limits)

    def _configure(self, design: Design) -> None:
        drive = Drive(self.rest_length, self.stiffness, self.damping)
        hold_distance(design, Axis(self.limits, drive=drive))


def _ratio(value: float, name: str) -> float:
    if not 1e-6 <= abs(_core.check_finite(value, name)) <= 1e6:
        raise ValueError(f"{name} must be from 1e-6 to 1e6 in size, got {value!r}")
    return float(value)


class Pulley(Spanning[V, A]):
    ratio = Setting(_ratio, "How many times b's side of the rope counts.")
    length = Setting(_core.check_not_negative, "The most that a's side + ratio · b's can be. m.")
    pulley_a: Setting[V] = Setting(lambda v, name: v, "The fixed point that a hangs from.")
    pulley_b: Setting[V] = Setting(lambda v, name: v, "The fixed point that b hangs from.")

    def __init__(
        self,
        a: AnyBody,
        b: AnyBody | None,
        anchor_a: ArrayLike | None,
        anchor_b: ArrayLike | None,
        pulley_a: ArrayLike,
        pulley_b: ArrayLike,
        ratio: float = 1,
        **options: Unpack[Options],
    ) -> None:
        super().__init__(a, b, anchor_a, anchor_b, **options)
        self._change({"pulley_a": pulley_a, "pulley_b": pulley_b, "ratio": _ratio(ratio, "ratio")})
        self._set_all(length=abs(self._rope()))

    def _change(self, changes: dict[str, Any]) -> None:
        for name in changes.keys() & {"pulley_a", "pulley_b"}:
            changes[name] = _core.check_point(changes[name], name, self._dimensions)
        if changes.keys() == {"ratio"}:  # The rope keeps its slack.
            slack = self.length - self._rope()
            changes["length"] = max(self._rope(changes["ratio"]) + slack, 0.0)
        super()._change(changes)

    def _rope(self, ratio: float | None = None) -> float:
        side_a = self._settings["pulley_a"].distance(self.anchor_a)
        side_b = self._settings["pulley_b"].distance(self.anchor_b)
        return float(side_a + (ratio or self.ratio) * side_b)

    def _configure(self, design: Design) -> None:
        if self.ratio < 0:
            raise ValueError(f"ratio must be positive, got {self.ratio}")
        design.pulleys, design.ratio = (self.pulley_a, self.pulley_b), self.ratio
        design.hold(Axis((-inf, self.length)), RADIAL)


class Gear(OneAxis[V, A]):
    _links = "_a", "_b", "_hinges"
    limits = Setting(checked_limits, "(lower, upper) of its `angle`; None locks it as it is.")
    ratio = Setting(_ratio, "The first hinge turns −ratio times as fast as the second.")

    def __init__(
        self,
        hinge_a: Hinge[V, A] | Slider[V, A],
        hinge_b: Hinge[V, A] | Slider[V, A],
        ratio: float = 1,
        *,
        limits: Sequence[float] | None = None,
        motor: Motor | None = None,
        drive: Drive | None = None,
        friction: float = 0,
        limit_spring: Spring | None = None,
        limit_bounce: Bounce | None = None,
        passive: Passive | None = None,
        **options: Unpack[Options],
    ) -> None:
        for label, hinge in (("hinge_a", hinge_a), ("hinge_b", hinge_b)):
            if not isinstance(hinge, Hinge | Slider):
                raise TypeError(f"{label} must be a hinge joint or a slider joint, got {hinge!r}")
            hinge._require_alive()
        if hinge_a is hinge_b:
            raise ValueError(f"hinge_a and hinge_b are the same: {hinge_a!r}")
        super().__init__(hinge_a.a, None if hinge_a.a is hinge_b.a else hinge_b.a, **options)
        self._hinges = hinge_a, hinge_b
        self._set_all(
            ratio=ratio,
            limits=limits,
            motor=motor,
            drive=drive,
            friction=friction,
            limit_spring=limit_spring,
            limit_bounce=limit_bounce,
            passive=passive,
        )

    @property
    def hinge_a(self) -> Hinge[V, A] | Slider[V, A]:
        return self._hinges[0]

    @property
    def hinge_b(self) -> Hinge[V, A] | Slider[V, A]:
        return self._hinges[1]

    @property
    def _coordinate(self) -> int:
        return TWIST if isinstance(self.hinge_a, Hinge) else X

    @property
    def angle(self) -> float:
        """That of `hinge_a`, plus `ratio` times that of `hinge_b`.

        Degrees, or metres if `hinge_a` is a slider.
        """
        value = self._read()[0]
        return degrees(value) if self._coordinate == TWIST else value

    @property
    def speed(self) -> float:
        """The rate of `angle`. rad/s or m/s."""
        return self._read()[1]

    def add_torque(self, torque: float) -> None:
        """Gives `hinge_a` this over the next step, and `hinge_b` `ratio` times it. N·m or N."""
        self._require_native().push(self._coordinate, _core.check_finite(torque, "torque"))

    def _read(self) -> tuple[float, float]:
        return self._require_native().read(self._coordinate)

    def _freedoms(self) -> list[Freedom]:
        return [Freedom(self, "angle", self._coordinate)] if self.limits else []

    def _configure(self, design: Design) -> None:
        design.is_gear, design.ratio = True, self.ratio
        if self.limits:
            design.hold(self._free_axis(), self._coordinate)
        elif self.motor or self.drive:
            raise ValueError("a locked gear cannot be driven: give limits, such as (-inf, inf)")

    def _create(self, hinges: object = None) -> _core.Joint:
        return super()._create(tuple(hinge._require_native() for hinge in self._hinges))
