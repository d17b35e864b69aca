"""Converts joints between a description and the engine, keeping their frames bit for bit."""

from collections.abc import Callable
from typing import Any

from tumble import _core, physics
from tumble.physics.body import AnyBody
from tumble.physics.joints import shared
from tumble.physics.joints.base import AnyJoint, Joint
from tumble.physics.objects import engine_class
from tumble.scene import description as d
from tumble.scene.conversion.values import (
    described,
    engine_values,
    rotation_in,
    to_engine,
    vector_in,
)

_OPTIONS = (
    "name",
    "break_force",
    "break_torque",
    "breakable",
    "enable_collision",
    "enabled",
    "ignore_static_colliders",
)
_NOT_SETTINGS = {*d.EngineJoint.__struct_fields__, "hinge_a", "hinge_b", "angle"}


def make_joint(
    item: d.EngineJoint, body_of: Callable[[d.Key], AnyBody], joint_of: Callable[[str], AnyJoint]
) -> AnyJoint:
    options = {name: getattr(item, name) for name in _OPTIONS}
    if isinstance(item, d.GearJoint):
        hinges = joint_of(item.hinge_a), joint_of(item.hinge_b)
        gear = _class_of(item, hinges[0]._dimensions)
        axis = engine_values(item, d.Axis.__struct_fields__)
        return gear(*hinges, item.ratio, **axis, **options)  # type: ignore[no-any-return]
    a, b = (None if key is None else body_of(key) for key in (item.a, item.b))
    if (first := a or b) is None:
        raise ValueError("a joint needs a body")
    dimensions = first._world._dimensions
    # The constructors take world space, which would round the frames.
    joint = object.__new__(_class_of(item, dimensions))
    Joint.__init__(joint, a, b, **options)
    for side, body in (("a", a), ("b", b)):
        point_name, frame_name = f"point_on_{side}", f"frame_on_{side}"
        point = vector_in(getattr(item, point_name), dimensions)
        point = _core.check_point(point, point_name, dimensions)
        frame = rotation_in(getattr(item, frame_name), dimensions)
        if item.in_world and body is not None:
            point = body.inverse_transform_point(point)
            frame = body.rotation.inverse * frame if dimensions == 3 else frame - body.rotation
        joint._change({point_name: point, frame_name: frame})
    if item.articulation is not None:
        joint._change({"articulation": item.articulation})
    _set_settings(joint, item)
    return joint  # type: ignore[no-any-return]


def _class_of(item: d.EngineJoint, dimensions: int) -> Any:
    name = type(item).__name__
    if kind := getattr(physics, name + "2D" * (dimensions == 2), None):
        return kind
    raise ValueError(f"there is no {name} in {dimensions}D")


def _set_settings(joint: Any, item: d.EngineJoint) -> None:
    values = {
        name: to_engine(getattr(item, name))
        for name in item.__struct_fields__
        if name not in _NOT_SETTINGS
    }
    for name in values.keys() & {"pulley_a", "pulley_b", "linear_offset"}:
        values[name] = values[name] and vector_in(values[name], joint._dimensions)
    if joint._dimensions == 3 and not values.pop("use_connected_anchor", True):
        raise ValueError("use_connected_anchor can be false only in 2D")
    initial: dict[str, Any] = {}  # Values at the scene's start, for the settings that are None.
    if isinstance(item, d.PulleyJoint):
        ends = {name: values.pop(name) for name in ("pulley_a", "pulley_b")}
        joint._change(ends | {"ratio": shared._ratio(values.pop("ratio"), "ratio")})
        initial["length"] = abs(joint._rope())
    elif isinstance(joint, shared.Spanning):
        initial["length"] = initial["rest_length"] = joint._span()
    elif isinstance(item, d.RelativeJoint):
        a, b = joint.a, joint.b
        initial["linear_offset"] = b.inverse_transform_point(a.position) if b else a.position
        initial["angular_offset"] = a.rotation - (b.rotation if b else 0)
        start = values.pop("angle_at_start")
        start = initial["angular_offset"] if start is None else start
        joint._change({"angle_at_start": _core.check_finite(start, "angle_at_start")})
    joint._set_all(**{name: initial.get(name) if v is None else v for name, v in values.items()})


def describe_joint(joint: AnyJoint, key_of: Callable[[Any], str]) -> d.EngineJoint:
    kind = getattr(d, engine_class(type(joint)).__name__.removesuffix("2D"))
    values = {name: described(value) for name, value in joint._settings.items()}
    if isinstance(joint, shared.Gear):
        names = "ratio", *d.Axis.__struct_fields__, *_OPTIONS[1:]
        values = {name: values[name] for name in names if name in values}
        values.update(hinge_a=key_of(joint.hinge_a), hinge_b=key_of(joint.hinge_b))
    else:
        values.update(a=joint.a and key_of(joint.a), b=joint.b and key_of(joint.b))
    if isinstance(joint, shared.Hinge) and abs(joint.angle) > 179:
        values["angle"] = float(round(joint.angle))
    return kind(name=joint._name, **values)  # type: ignore[no-any-return]
