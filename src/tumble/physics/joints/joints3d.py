"""The joints of 3D."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from math import copysign, degrees, hypot, inf, radians, remainder
from typing import Any, Unpack

import numpy as np
from numpy.typing import ArrayLike

from tumble import _core
from tumble._core import Quaternion, Vector2, Vector3
from tumble.physics.body import AnyBody
from tumble.physics.joints import shared
from tumble.physics.joints.base import Anchor, Joint, Options, Setting
from tumble.physics.joints.design import CONE, RADIAL, SWING_Y, SWING_Z, TWIST, Design, X, Y, Z
from tumble.physics.joints.freedoms import Freedom, Tuning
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

_THINNEST_CONE = 0.5  # Degrees. A thinner one's normal turns too fast, so it is held as a box.


class _Joint3D(Joint[Vector3, Vector3]):
    _dimensions = 3


class FixedJoint(shared.Fixed[Vector3, Vector3], _Joint3D):
    """Holds two bodies together as they stand. `anchor` is where torque is measured."""


class HingeJoint(shared.Hinge[Vector3, Vector3], shared.Directed[Vector3, Vector3], _Joint3D):
    """Lets `a` turn about `axis` through `anchor`. Limits may span more than a turn."""

    def __init__(
        self,
        a: AnyBody,
        b: AnyBody | None = None,
        anchor: ArrayLike | None = None,
        axis: ArrayLike = (0, 1, 0),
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


class SliderJoint(shared.Slider[Vector3, Vector3], _Joint3D):
    """Lets `a` slide along `axis`, +X by default, without turning."""


class DistanceJoint(shared.Distance[Vector3, Vector3], _Joint3D):
    """A rod between two points; with `limits=(0, length)`, a rope."""


class SpringJoint(shared.Sprung[Vector3, Vector3], _Joint3D):
    """A spring between two points, at rest as it is made unless `rest_length` is given."""


class PulleyJoint(shared.Pulley[Vector3, Vector3], _Joint3D):
    """A rope from `a` over two fixed points to `b`. It can go slack."""


class GearJoint(shared.Gear[Vector3, Vector3], _Joint3D):
    """Keeps hinge_a.angle + ratio · hinge_b.angle as it is: `ratio` is b's teeth over a's.

    Either may be a slider, whose offset in metres then counts as an angle in radians would.
    """


def _swing_limit(value: Any, name: str) -> float | tuple[float, float] | None:
    if value is None:
        return None
    sizes = tuple(value) if np.iterable(value) else (value,)
    checked = tuple(_core.check_limit(size, name) for size in sizes)
    if len(checked) not in (1, 2) or any(180 < size < inf for size in checked):
        raise ValueError(f"{name} must be one or two angles from 0 to 180 degrees, got {value!r}")
    return (checked[0], checked[1]) if len(checked) == 2 else checked[0]


def _hold_cone(design: Design, limit: Any, spring: Spring | None, bounce: Bounce | None) -> None:
    sizes = limit if isinstance(limit, tuple) else (limit, limit)
    if limit is None or min(sizes) >= 180:
        return
    if min(sizes) >= _THINNEST_CONE:
        design.cone = radians(min(sizes[0], 180)), radians(min(sizes[1], 180))
        design.hold(Axis((-inf, 0), limit_spring=spring, limit_bounce=bounce), CONE)
        return
    for index, size in zip((SWING_Y, SWING_Z), sizes, strict=True):
        _limit(design, index, Axis((-size, size), limit_spring=spring, limit_bounce=bounce))


def _limit(design: Design, index: int, axis: Axis) -> None:
    """Gives a coordinate the limits of `axis`, and keeps its drive, motor and friction."""
    unlimited = design.coordinates.get(index)
    design.hold(axis, index)
    if unlimited:
        own = design.coordinates[index]
        design.coordinates[index] = own[:4] + unlimited[4:12] + own[12:14] + unlimited[14:]


def _hold_total_angle(design: Design, axis: Axis) -> None:
    """The angle has no axis at 0°, and turns back at 180°, so limits there mean nothing."""
    low, high = axis.limits or (-inf, inf)
    if high < _THINNEST_CONE:
        for index in (TWIST, SWING_Y, SWING_Z):
            if design.coordinates[index][:2] != (0, 0):
                _limit(design, index, replace(axis, limits=(-high, high)))
        return
    design.has_total_angle = True
    design.cone = (
        radians(high if high < 180 else max(low, _THINNEST_CONE)),
    ) * 2  # As it is drawn.
    limits = low if low > 0 else -inf, high if high < 180 else inf
    design.hold(replace(axis, limits=limits), CONE)


def twist_and_swing(turn: Quaternion) -> tuple[float, float, float]:
    """Degrees about x, then the y and z of the swing that follows."""
    x, y, z, w = turn if turn.w >= 0 else [-part for part in turn]
    swing_y, swing_z = w * y - x * z, w * z + x * y
    # By the core's trigonometry, which unlike `math`'s is the same on every platform.
    size, angle = Vector2(swing_y, swing_z).magnitude, Vector2.right.angle
    scale = 2 * angle((Vector2(x, w).magnitude, Vector2(y, z).magnitude)) / size if size else 0
    return copysign(2 * angle((w, x)), x), swing_y * scale, swing_z * scale


class BallJoint(shared.Directed[Vector3, Vector3], _Joint3D):
    """Pins two bodies together at `anchor`. `a` twists about `axis`, and swings away from it.

    `swing_limit` is a cone's half angle, or an ellipse's two: about `swing_axis`, then about
    axis × swing_axis. `drive` turns `a` towards `target_rotation`; its own `target` is not used.
    """

    swing_limit = Setting(_swing_limit, "Degrees, or None.")
    twist_limits = Setting(checked_limits, "(lower, upper), under 360 degrees apart; or None.")
    limit_spring = shared.limit_spring_setting()
    limit_bounce = shared.limit_bounce_setting()
    passive = shared.passive_setting()
    friction = Setting(_core.check_not_negative, "What it takes to turn it about each axis. N·m.")
    drive: Setting[Drive | None] = Setting(partial(optional, Drive))
    target_rotation: Setting[Any] = Setting(
        _core.check_rotation, "The drive's goal: the turn of `a` since it was joined, in b's frame."
    )

    def __init__(
        self,
        a: AnyBody,
        b: AnyBody | None = None,
        anchor: ArrayLike | None = None,
        axis: ArrayLike = (0, 1, 0),
        swing_limit: float | Sequence[float] | None = None,
        twist_limits: Sequence[float] | None = None,
        *,
        swing_axis: ArrayLike | None = None,
        limit_spring: Spring | None = None,
        limit_bounce: Bounce | None = None,
        passive: Passive | None = None,
        friction: float = 0,
        drive: Drive | None = None,
        target_rotation: ArrayLike = (0, 0, 0, 1),
        **options: Unpack[Options],
    ) -> None:
        super().__init__(a, b, anchor, **options)
        self.axis = axis
        if swing_axis is not None:
            self.swing_axis = swing_axis
        self._set_all(
            swing_limit=swing_limit,
            twist_limits=twist_limits,
            limit_spring=limit_spring,
            limit_bounce=limit_bounce,
            passive=passive,
            friction=friction,
            drive=drive,
            target_rotation=target_rotation,
        )

    @property
    def swing_axis(self) -> Vector3:
        """In the world, at right angles to `axis`. Setting it makes the present pose the zero."""
        return self._frame() * Vector3.up  # type: ignore[no-any-return]

    @swing_axis.setter
    def swing_axis(self, value: ArrayLike) -> None:
        across = self.axis.cross(_core.check_point(value, "swing_axis", 3).normalized)
        if across.magnitude < 1e-6:
            raise ValueError(f"swing_axis must point away from axis, got {value!r}")
        self._align(Quaternion.look_rotation(-across, across.cross(self.axis)))

    @property
    def twist_angle(self) -> float:
        """Degrees, within half a turn of the middle of its limits, or else of zero."""
        return self._near_limits(degrees(self._require_native().read(TWIST)[0]))

    def _near_limits(self, twist: float) -> float:
        low, high = self.twist_limits or (-inf, inf)
        middle = (low + high) / 2 if high - low < 720 else 0
        return middle + remainder(twist - middle, 360)

    @property
    def swing_angle(self) -> float:
        """Degrees between the axis on `a` and the axis on `b`."""
        return degrees(
            Vector2(*(self._require_native().read(k)[0] for k in (SWING_Y, SWING_Z))).magnitude
        )

    def _configure(self, design: Design) -> None:
        design.hold(Axis.LOCKED, X, Y, Z)
        design.is_ball = True
        drives: list[Drive | None] = [None] * 3
        if self.drive:
            frame = design.rotations[1]
            twist, *swing = twist_and_swing(frame.inverse * self.target_rotation * frame)
            targets = self._near_limits(twist), *swing
            drives = [replace(self.drive, target=target, target_speed=0) for target in targets]
        limits = (self.twist_limits, None, None)
        for index, limit, drive in zip((TWIST, SWING_Y, SWING_Z), limits, drives, strict=True):
            stops = self.limit_spring, self.limit_bounce
            design.hold(Axis(limit, None, drive, self.friction, *stops, self.passive), index)
        _hold_cone(design, self.swing_limit, self.limit_spring, self.limit_bounce)

    def _freedoms(self) -> list[Freedom]:
        names = {TWIST: "twist", SWING_Y: "swing_y", SWING_Z: "swing_z"}
        return [Freedom(self, name, index) for index, name in names.items()]

    def _tuned(self, tuning: Tuning) -> dict[str, Any]:
        designed, indices = self._design().coordinates, (TWIST, SWING_Y, SWING_Z)
        twist, y, z = targets = [tuning[index][0] for index in indices]
        if [float(np.float32(designed[index][4])) for index in indices] == targets:
            return self._settings
        turn = Quaternion.angle_axis(degrees(twist), (1, 0, 0))
        if swing := hypot(y, z):
            turn = Quaternion.angle_axis(degrees(swing), (0, y / swing, z / swing)) * turn
        frame = self._settings["frame_on_b"]
        goal = {"drive": self.drive or Drive(), "target_rotation": frame * turn * frame.inverse}
        return self._settings | goal


def _axis(value: Axis, name: str) -> Axis:
    if not isinstance(value, Axis):
        raise TypeError(f"{name} must be an Axis, such as Axis.FREE, got {value!r}")
    return value


def _distance_axis(value: Axis, name: str) -> Axis:
    shared.length_limits(_axis(value, name).limits, f"{name}'s limits")
    return value


def _total_angle(value: Axis, name: str) -> Axis:
    low, high = _axis(value, name).limits or (-inf, inf)
    if high < 0 or low > 180:
        raise ValueError(f"{name}'s limits must reach into 0 to 180 degrees, got {value.limits!r}")
    return value


def _axis_names(value: str, name: str) -> str:
    if not isinstance(value, str) or not value or sorted(set(value) & {*"xyz"}) != sorted(value):
        raise ValueError(f"{name} must name axes, such as 'xz', got {value!r}")
    return value


_CYCLE = Quaternion(0.5, 0.5, 0.5, 0.5)  # Takes x to y, y to z and z to x.
LEADING = (Quaternion.identity, _CYCLE, _CYCLE.inverse)


class ConfigurableJoint(shared.Anchored[Vector3, Vector3], _Joint3D):
    """Six axes, each locked unless given, in a frame at `anchor` that is turned by `rotation`.

    `a` first twists about one angular axis and then swings about the other two. The twist is the
    axis with the widest range, X if equal, or the one locked axis if the others are within ±120°.
    With both swings locked, it counts whole turns.
    `swing_limit` bounds the swing with a cone or ellipse around X. In its place, `total_angle`
    holds the angle of the whole turn between the frames, about any axis. `distance` holds the
    distance between the anchors, counted along `distance_axes`. `connected_anchor` and
    `connected_rotation` place b's frame apart from a's. The axes turn with `b`; to have them turn
    with a body that is joined to the world, make that body `b`, and `a` None.
    """

    _needs_a = False

    x = Setting(_axis)
    y = Setting(_axis)
    z = Setting(_axis)
    angular_x = Setting(_axis)
    angular_y = Setting(_axis)
    angular_z = Setting(_axis)
    distance = Setting(_distance_axis)
    distance_axes = Setting(_axis_names)
    swing_limit = Setting(_swing_limit, "Degrees: one angle, or (about Y, about Z); or None.")
    swing_limit_spring = shared.limit_spring_setting()
    swing_limit_bounce = shared.limit_bounce_setting()
    total_angle = Setting(_total_angle, "Of the whole turn, from 0 to 180 degrees.", Axis.FREE)
    connected_anchor = Anchor("b", "Where it is on `b`, in the world.")

    def __init__(
        self,
        a: AnyBody | None,
        b: AnyBody | None = None,
        anchor: ArrayLike | None = None,
        rotation: ArrayLike = (0, 0, 0, 1),
        *,
        x: Axis = Axis.LOCKED,
        y: Axis = Axis.LOCKED,
        z: Axis = Axis.LOCKED,
        angular_x: Axis = Axis.LOCKED,
        angular_y: Axis = Axis.LOCKED,
        angular_z: Axis = Axis.LOCKED,
        distance: Axis = Axis.FREE,
        distance_axes: str = "xyz",
        swing_limit: float | Sequence[float] | None = None,
        swing_limit_spring: Spring | None = None,
        swing_limit_bounce: Bounce | None = None,
        total_angle: Axis = Axis.FREE,
        connected_anchor: ArrayLike | None = None,
        connected_rotation: ArrayLike | None = None,
        **options: Unpack[Options],
    ) -> None:
        super().__init__(a, b, anchor, **options)
        self.rotation = rotation
        if connected_anchor is not None:
            self.connected_anchor = connected_anchor
        if connected_rotation is not None:
            self.connected_rotation = connected_rotation
        self._set_all(
            x=x,
            y=y,
            z=z,
            distance=distance,
            distance_axes=distance_axes,
            angular_x=angular_x,
            angular_y=angular_y,
            angular_z=angular_z,
            swing_limit=swing_limit,
            swing_limit_spring=swing_limit_spring,
            swing_limit_bounce=swing_limit_bounce,
            total_angle=total_angle,
        )

    @property
    def rotation(self) -> Quaternion:
        """Its frame on `a`, in the world. Setting it sets both frames, as the bodies stand."""
        return self._frame("a")  # type: ignore[no-any-return]

    @rotation.setter
    def rotation(self, value: ArrayLike) -> None:
        self._align(_core.check_rotation(value, "rotation"))

    @property
    def connected_rotation(self) -> Quaternion:
        """Its frame on `b`, in the world."""
        return self._frame()  # type: ignore[no-any-return]

    @connected_rotation.setter
    def connected_rotation(self, value: ArrayLike) -> None:
        frame = _core.check_rotation(value, "connected_rotation")
        self._change({"frame_on_b": self._b.rotation.inverse * frame if self._b else frame})

    @property
    def offset(self) -> Vector3:
        """Of a's anchor, along the axes on `b`. m."""
        return self._read(X)

    @property
    def angles(self) -> Vector3:
        """The twist and the two swings, each in the place of its axis. Degrees."""
        return self._read(TWIST) * degrees(1)

    def _read(self, first: int) -> Vector3:
        lead = self._twist_axis()
        return Vector3(*(self._require_native().read(first + (k - lead) % 3)[0] for k in range(3)))

    def _freedoms(self) -> list[Freedom]:
        lead = self._twist_axis()
        found = [
            Freedom(self, prefix + axis, first + (k - lead) % 3, is_axis=True)
            for prefix, first in (("", X), ("angular_", TWIST))
            for k, axis in enumerate("xyz")
            if getattr(self, prefix + axis).limits != (0, 0)
        ]
        if self.distance.motor or self.distance.drive:
            found.append(Freedom(self, "distance", RADIAL, is_axis=True))
        return found

    def _twist_axis(self) -> int:
        if self.swing_limit is not None:
            return 0
        limits = [x.limits or (-inf, inf) for x in (self.angular_x, self.angular_y, self.angular_z)]
        reach = [max(-low, high) for low, high in limits]
        # Locking the twist treats two limited axes alike, where locking a swing would not.
        least, middle, most = sorted(reach)
        return reach.index(least if least == 0 < middle and most <= 120 else most)

    def _configure(self, design: Design) -> None:
        lead = self._twist_axis()
        on_a, on_b = design.rotations
        design.rotations = on_a * LEADING[lead], on_b * LEADING[lead]
        linear = (self.x, self.y, self.z)
        angular = (self.angular_x, self.angular_y, self.angular_z)
        for k in range(3):
            design.hold(linear[(lead + k) % 3], X + k)
            design.hold(angular[(lead + k) % 3], TWIST + k)
        design.counts_turns = all(angular[(lead + k) % 3].limits == (0, 0) for k in (1, 2))
        design.radial_axes = sum(1 << ("xyz".index(k) - lead) % 3 for k in self.distance_axes)
        shared.hold_distance(design, self.distance)
        _hold_cone(design, self.swing_limit, self.swing_limit_spring, self.swing_limit_bounce)
        if self.total_angle != Axis.FREE:
            if self.swing_limit is not None:
                raise ValueError("a joint cannot have both a total_angle and a swing_limit")
            _hold_total_angle(design, self.total_angle)
