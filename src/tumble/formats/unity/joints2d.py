"""2D joints.

Unity measures the connected body from the joint's own. So a positive angle or motor speed turns
the joint's own body clockwise, and a positive translation moves it against the axis.
"""

import math
from collections.abc import Callable
from typing import Any

from tumble.formats.unity.hierarchy import Thing
from tumble.formats.unity.items import Item
from tumble.formats.unity.joints3d import cap, ordered
from tumble.physics import Vector2
from tumble.scene import description as d
from tumble.scene.planar import heading

KINDS = tuple(
    f"{name}Joint2D"
    for name in (
        *("Fixed", "Hinge", "Slider", "Distance", "Spring"),
        *("Wheel", "Target", "Relative", "Friction"),
    )
)

Inverses = Callable[[Thing], tuple[float, float]]  # 1/mass and 1/inertia of a body.


def read_joint(own: Thing, other: Thing | None, item: Item, inverses: Inverses) -> d.EngineJoint:
    here = there = _in_world(own, item.pair("m_Anchor"))
    if item.kind == "TargetJoint2D":
        other = None
        there = here if item.flag("m_AutoConfigureTarget", True) else item.pair("m_Target")
    elif not item.flag("m_AutoConfigureConnectedAnchor"):
        there = _in_world(other, item.pair("m_ConnectedAnchor"))

    def spring(prefix: str, which: int, hertz: float, ratio: float = 0) -> dict[str, Any]:
        """The stiffness and damping that give the pair this frequency and damping ratio."""
        inverse = sum(inverses(thing)[which] for thing in (own, other) if thing) or 1.0
        omega = math.tau * min(item.amount(f"{prefix}m_Frequency", hertz), 1e6)
        ratio = item.amount(f"{prefix}m_DampingRatio", ratio)
        return {"stiffness": omega**2 / inverse, "damping": 2 * ratio * omega / inverse}

    ends = _ends(own, other, here, there)
    length = None if item.flag("m_AutoConfigureDistance") else item.amount("m_Distance", 1)
    length = max(here.distance(there) if length is None else length, 0.005)  # Unity's least.
    match item.kind.removesuffix("Joint2D"):
        case "Fixed" if item.amount("m_Frequency"):  # Only its angle is soft.
            return d.HingeJoint(**ends, drive=d.AxisDrive(**spring("", 1, 0)))
        case "Fixed":
            return d.FixedJoint(**ends)
        case "Hinge":
            limits = _limits(item, "m_AngleLimits", "Angle", -1)
            return d.HingeJoint(**ends, limits=limits, motor=_motor(item, -math.radians(1)))
        case "Slider":
            angle = heading(own.world.rotation) + item.number("m_Angle")
            if item.flag("m_AutoConfigureAngle") and here.distance(there) > 1e-4:
                angle = math.degrees(math.atan2(there.y - here.y, there.x - here.x))
            return d.SliderJoint(
                **_ends(own, other, here, there, angle + 180),
                limits=_limits(item, "m_TranslationLimits", "Translation", 1),
                motor=_motor(item, 1),
            )
        case "Spring" if item.amount("m_Frequency", 1):
            return d.SpringJoint(**ends, rest_length=length, **spring("", 0, 1))
        case "Spring" | "Distance":
            is_rope = item.flag("m_MaxDistanceOnly")
            return d.DistanceJoint(**ends, length=length, limits=(0, length) if is_rope else None)
        case "Wheel":
            angle = heading(own.world.rotation) + item.number("m_Suspension.m_Angle", 90)
            ends, sign = _ends(own, other, here, there, angle), -1
            # People put this joint on either body. The wheel is the one anchored at its middle.
            if other and _off_center(other, there) <= _off_center(own, here):
                ends, sign = _ends(other, own, there, here, angle), 1
            motor = _motor(item, sign * math.radians(1))
            return d.WheelJoint(**ends, **spring("m_Suspension.", 0, 2, 0.7), motor=motor)
        case "Target":
            return d.TargetJoint(**ends, **spring("", 0, 5, 1), max_force=cap(item, "m_MaxForce"))
        case "Relative":
            return _relative(own, other, item)
    return d.FrictionJoint(
        **ends, max_force=cap(item, "m_MaxForce", 1), max_torque=cap(item, "m_MaxTorque", 1)
    )


def _relative(own: Thing, other: Thing | None, item: Item) -> d.RelativeJoint:
    joint = d.RelativeJoint(
        a=(other or own).index,
        b=own.index if other else None,
        max_force=cap(item, "m_MaxForce", 10_000),
        max_torque=cap(item, "m_MaxTorque", 10_000),
        correction_scale=min(item.amount("m_CorrectionScale", 0.3), 1),
    )
    if not item.flag("m_AutoConfigureOffset", True):
        offset, angle = item.pair("m_LinearOffset"), item.number("m_AngularOffset")
        if other is None:  # It is the world's pose as this body sees it.
            offset, angle = -offset.rotated(-angle), -angle
        joint.linear_offset, joint.angular_offset = tuple(offset), angle
    return joint


def _in_world(thing: Thing | None, point: Vector2) -> Vector2:
    return Vector2(*thing.world.point((*point, 0))[:2]) if thing else point


def _off_center(thing: Thing, point: Vector2) -> float:
    return point.distance(thing.world.position[:2])


def _ends(
    a: Thing, b: Thing | None, on_a: Vector2, on_b: Vector2, angle: float = 0.0
) -> dict[str, Any]:
    points = {"point_on_a": tuple(on_a), "point_on_b": tuple(on_b)}
    return {"a": a.index, "b": b and b.index, "frame_on_a": angle, "frame_on_b": angle} | points


def _limits(item: Item, key: str, noun: str, sign: int) -> d.Limits | None:
    low, high = (sign * item.number(f"{key}.m_{end}{noun}") for end in ("Lower", "Upper"))
    return ordered(low, high) if item.flag("m_UseLimits") else None


def _motor(item: Item, factor: float) -> d.Motor | None:
    speed = factor * item.number("m_Motor.m_MotorSpeed") + 0.0
    motor = d.Motor(speed, cap(item, "m_Motor.m_MaximumMotorForce", 10_000))
    return motor if item.flag("m_UseMotor") else None
