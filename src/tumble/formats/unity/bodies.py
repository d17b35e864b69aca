"""Rigidbody, Rigidbody2D and their constant forces."""

from typing import Any, get_args

from tumble.formats.unity.context import Context
from tumble.formats.unity.hierarchy import Thing
from tumble.formats.unity.items import Item
from tumble.scene import description as d

BODIES = {3: "Rigidbody", 2: "Rigidbody2D"}
FORCES = {3: "ConstantForce", 2: "ConstantForce2D"}
_LEAST_MASS = 1e-7  # kg, as in Unity.
_INTERPOLATIONS = ("none", "interpolate", "extrapolate")
_DETECTIONS = ("discrete", "continuous", "continuous_dynamic", "continuous_speculative")


def choice(item: Item, key: str, names: tuple[str, ...]) -> Any:
    if not 0 <= (number := item.whole(key)) < len(names):
        raise item.error(key, f"it should be from 0 to {len(names) - 1}, not {number}")
    return names[number]


def read_body(context: Context, thing: Thing, item: Item) -> d.Body:
    body = d.Body(
        mass=max(item.amount("m_Mass", 1), _LEAST_MASS),
        drag=item.amount("m_LinearDamping"),
        angular_drag=item.amount("m_AngularDamping", 0.05),
        is_kinematic=item.flag("m_IsKinematic"),
        interpolation=choice(item, "m_Interpolate", _INTERPOLATIONS),
        collision_detection=choice(item, "m_CollisionDetection", _DETECTIONS),
    )
    if item.kind == BODIES[3]:
        _solid(context, item, body)
    else:
        _flat(context, thing, item, body)
    for force in thing.components:
        if force.kind == FORCES[2 if body.is_2d else 3]:
            if body.constant_force:
                context.report(thing, f"a second {force.kind} was left out")
            body.constant_force = body.constant_force or _force(force, body.is_2d)
    return body


def _solid(context: Context, item: Item, body: d.Body) -> None:
    body.use_gravity = item.flag("m_UseGravity", True)
    body.max_angular_velocity = max(context.settings.max_angular_velocity, 1e-6)
    bits = item.whole("m_Constraints")
    body.constraints = tuple(n for i, n in enumerate(get_args(d.Constraint)) if bits & 2 << i)
    if not item.flag("m_ImplicitCom", True):
        body.center_of_mass = tuple(item.point("m_CenterOfMass"))
    if not item.flag("m_ImplicitTensor", True):
        # A zero stops all turning about that axis.
        x, y, z = (m if m > 0 else float("inf") for m in item.size("m_InertiaTensor"))
        i, j, k, w = item.rotation("m_InertiaRotation")
        body.inertia_tensor, body.inertia_tensor_rotation = (x, y, z), (i, j, k, w)


def _flat(context: Context, thing: Thing, item: Item, body: d.Body) -> None:
    body.is_2d = True
    body.gravity_scale = item.number("m_GravityScale", 1)
    if item.get("m_BodyType") is not None:
        body.is_kinematic = item.whole("m_BodyType") != 0
    body.is_kinematic |= not is_simulated(item)
    body.drag, body.angular_drag = (drag_2d(context, x) for x in (body.drag, body.angular_drag))
    bits = item.whole("m_Constraints") | 4 * item.flag("m_FixedAngle")
    names: tuple[d.Constraint, ...] = "position_x", "position_y", "rotation_z"
    body.constraints = tuple(name for i, name in enumerate(names) if bits & 1 << i)
    body.is_sleeping = item.whole("m_SleepingMode", 1) == 2 and not body.is_kinematic
    if body.collision_detection == "continuous":  # In 2D it covers moving bodies too.
        body.collision_detection = "continuous_dynamic"
    if item.whole("m_SleepingMode", 1) == 0 and not body.is_kinematic:
        context.report(thing, "Rigidbody2D's Never Sleep is ignored; see world2d.allow_sleep")
    if body.is_kinematic:
        context.report_unused(thing, item, m_UseFullKinematicContacts=0)


def is_simulated(item: Item | None) -> bool:
    return item is None or item.flag("m_Simulated", True)


def drag_2d(context: Context, drag: float) -> float:
    """Unity's 2D step divides velocity by 1 + drag·dt, where ours multiplies by 1 − drag·dt."""
    return drag / (1 + drag * context.settings.fixed_delta_time)


def _force(item: Item, is_2d: bool) -> d.ConstantForce:
    force = d.ConstantForce(
        force=tuple(item.point("m_Force")),
        relative_force=tuple(item.point("m_RelativeForce")),
        enabled=item.flag("m_Enabled", True),
    )
    if is_2d:
        force.torque = item.number("m_Torque")
    else:
        (x, y, z), (i, j, k) = item.spin("m_Torque"), item.spin("m_RelativeTorque")
        force.torque, force.relative_torque = (x, y, z), (i, j, k)
    return force
