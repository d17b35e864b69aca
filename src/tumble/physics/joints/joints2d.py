"""The joints of 2D."""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial
from math import degrees, inf, sqrt, tau
from typing import Any, Unpack

from numpy.typing import ArrayLike

from tumble import _core
from tumble._core import Vector2
from tumble.physics.body import AnyBody
from tumble.physics.joints import shared
from tumble.physics.joints.base import Anchor, Joint, Options, Setting
from tumble.physics.joints.design import TWIST, Design, X, Y
from tumble.physics.joints.settings import Axis, Drive, Motor, Spring, checked_limits, optional


class FixedJoint2D(shared.Fixed[Vector2, float]):
    """Holds two bodies together as they stand. `anchor` is where torque is measured."""

    _dimensions = 2


class HingeJoint2D(shared.Hinge[Vector2, float]):
    """Lets `a` turn about `anchor`. Limits may span more than a turn."""

    _dimensions = 2

    def __init__(
        self,
        a: AnyBody,
        b: AnyBody | None = None,
        anchor: ArrayLike | None = None,
        limits: Sequence[float] | None = None,
        motor: Motor | None = None,
        *,
        drive: Drive | None = None,
        friction: float = 0,
        limit_spring: Spring | None = None,
        **options: Unpack[Options],
    ) -> None:
        super().__init__(a, b, anchor, **options)
        self._set_all(
            limits=limits, motor=motor, drive=drive, friction=friction, limit_spring=limit_spring
        )


class SliderJoint2D(shared.Slider[Vector2, float]):
    """Lets `a` slide along `axis`, +X by default, without turning."""

    _dimensions = 2


class DistanceJoint2D(shared.Distance[Vector2, float]):
    """A rod between two points; with `limits=(0, length)`, a rope."""

    _dimensions = 2


class SpringJoint2D(shared.Sprung[Vector2, float]):
    """A spring between two points, at rest as it is made unless `rest_length` is given."""

    _dimensions = 2


class PulleyJoint2D(shared.Pulley[Vector2, float]):
    """A rope from `a` over two fixed points to `b`. It can go slack."""

    _dimensions = 2


class GearJoint2D(shared.Gear[Vector2, float]):
    """Keeps hinge_a.angle + ratio · hinge_b.angle as it is: `ratio` is b's teeth over a's."""

    _dimensions = 2


def _spring_for(mass: float, hertz: float, damping_ratio: float) -> tuple[float, float]:
    mass, omega = mass if mass < inf else 1, tau * hertz
    return mass * omega * omega, 2 * mass * omega * damping_ratio


class WheelJoint2D(shared.Directed[Vector2, float]):
    """A wheel `a` on a chassis `b`: it turns freely, and rides on a spring along `axis`.

    Unless given, the spring is one that carries half the chassis at 2 Hz, well damped.
    """

    _dimensions = 2
    _slides = True

    stiffness = Setting(_core.check_not_negative, "N/m.")
    damping = Setting(_core.check_not_negative, "N·s/m.")
    limits = Setting(checked_limits, "The suspension's travel, (lower, upper) in metres, or None.")
    motor: Setting[Motor | None] = Setting(partial(optional, Motor), "Turns the wheel.")
    friction = Setting(_core.check_not_negative, "The brake. N·m.")

    def __init__(
        self,
        a: AnyBody,
        b: AnyBody | None = None,
        anchor: ArrayLike | None = None,
        axis: ArrayLike = (0, 1),
        limits: Sequence[float] | None = None,
        motor: Motor | None = None,
        *,
        stiffness: float | None = None,
        damping: float | None = None,
        friction: float = 0,
        **options: Unpack[Options],
    ) -> None:
        super().__init__(a, b, anchor, **options)
        self.axis = axis
        mass = max(a.mass, b.mass / 2 if b else 0)
        usual_stiffness, usual_damping = _spring_for(mass, 2, 0.7)
        self.stiffness = usual_stiffness if stiffness is None else stiffness
        if damping is None:
            damping = usual_damping * sqrt(self.stiffness / usual_stiffness)
        self._set_all(damping=damping, limits=limits, motor=motor, friction=friction)

    def _configure(self, design: Design) -> None:
        design.hold(Axis(self.limits, drive=Drive(0, self.stiffness, self.damping)), X)
        design.hold(Axis.LOCKED, Y)
        design.hold(Axis(motor=self.motor, friction=self.friction), TWIST)
        design.counts_turns = True

    @property
    def offset(self) -> float:
        """The suspension's travel. m."""
        return self._require_native().read(X)[0]

    @property
    def angle(self) -> float:
        """Degrees since it was made, counting whole turns."""
        return degrees(self._require_native().read(TWIST)[0])

    @property
    def speed(self) -> float:
        """rad/s."""
        return self._require_native().read(TWIST)[1]


class TargetJoint2D(Joint[Vector2, float]):
    """Pulls a point of `a` towards `target`, as when dragging with the mouse.

    Unless given, the spring is one that moves the body at 5 Hz without overshoot.
    """

    _dimensions = 2

    anchor = Anchor("a", "The point that is held, in the world.")
    target = Anchor("b", "Where it is pulled to.")
    stiffness = Setting(_core.check_not_negative, "N/m.")
    damping = Setting(_core.check_not_negative, "N·s/m.")
    max_force = Setting(_core.check_limit, "N.")

    def __init__(
        self,
        a: AnyBody,
        anchor: ArrayLike | None = None,
        target: ArrayLike | None = None,
        *,
        stiffness: float | None = None,
        damping: float | None = None,
        max_force: float = inf,
        **options: Unpack[Options],
    ) -> None:
        super().__init__(a, None, **options)
        self.anchor = a.position if anchor is None else anchor
        self.target = self.anchor if target is None else target
        usual_stiffness, usual_damping = _spring_for(a.mass, 5, 1)
        self.stiffness = usual_stiffness if stiffness is None else stiffness
        if damping is None:
            damping = usual_damping * sqrt(self.stiffness / usual_stiffness)
        self._set_all(damping=damping, max_force=max_force)

    def _configure(self, design: Design) -> None:
        design.hold(Axis(drive=Drive(0, self.stiffness, self.damping, self.max_force)), X, Y)
        design.has_round_cap = True


class RelativeJoint2D(Joint[Vector2, float]):
    """Drives `a` to a pose in b's frame with limited force; at first, the pose that it has.

    Each step takes out the share `correction_scale` of the error.
    """

    _dimensions = 2

    linear_offset: Setting[Any] = Setting(lambda v, name: _core.check_point(v, name, 2), "m.")
    angular_offset = Setting(_core.check_finite, "Degrees.")
    max_force = Setting(_core.check_limit, "N.")
    max_torque = Setting(_core.check_limit, "N·m.")
    correction_scale = Setting(_core.check_share)

    def __init__(
        self,
        a: AnyBody,
        b: AnyBody | None = None,
        *,
        linear_offset: ArrayLike | None = None,
        angular_offset: float | None = None,
        max_force: float = inf,
        max_torque: float = inf,
        correction_scale: float = 0.3,
        **options: Unpack[Options],
    ) -> None:
        super().__init__(a, b, **options)
        self._settings["angle_at_start"] = a.rotation - (b.rotation if b else 0)
        if linear_offset is None:
            linear_offset = b.inverse_transform_point(a.position) if b else a.position
        if angular_offset is None:
            angular_offset = self._settings["angle_at_start"]
        self._set_all(
            linear_offset=linear_offset,
            angular_offset=angular_offset,
            max_force=max_force,
            max_torque=max_torque,
            correction_scale=correction_scale,
        )

    def _configure(self, design: Design) -> None:
        # A spring with so much damping that inertia no longer matters closes at stiffness/damping.
        damping, start = 1e14, self._settings["angle_at_start"]
        stiffness = damping * self.correction_scale / self._world.fixed_delta_time
        design.anchors, design.rotations = (Vector2.zero, self.linear_offset), (0.0, start)
        design.hold(Axis(drive=Drive(0, stiffness, damping, self.max_force)), X, Y)
        turn = Drive(self.angular_offset - start, stiffness, damping, self.max_torque)
        design.hold(Axis(drive=turn), TWIST)
        design.has_round_cap = design.counts_turns = True


class FrictionJoint2D(shared.Anchored[Vector2, float]):
    """Resists a's sliding and turning relative to `b`, like the floor of a top-down game."""

    _dimensions = 2

    max_force = Setting(_core.check_limit, "N.")
    max_torque = Setting(_core.check_limit, "N·m.")

    def __init__(
        self,
        a: AnyBody,
        b: AnyBody | None = None,
        anchor: ArrayLike | None = None,
        max_force: float = 1,
        max_torque: float = 1,
        **options: Unpack[Options],
    ) -> None:
        super().__init__(a, b, anchor, **options)
        self._set_all(max_force=max_force, max_torque=max_torque)

    def _configure(self, design: Design) -> None:
        design.hold(Axis(motor=Motor(0, self.max_force)), X, Y)
        design.hold(Axis(motor=Motor(0, self.max_torque)), TWIST)
        design.has_round_cap = True
