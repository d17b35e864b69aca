"""Rigidbody, Rigidbody2D and their constant forces."""

from typing import get_args

from tumble.formats.unity.context import Context
from tumble.formats.unity.hierarchy import SceneObject
from tumble.formats.unity.items import Item
from tumble.scene import description as d
from tumble.scene.conversion.values import described

BODIES = {3: "Rigidbody", 2: "Rigidbody2D"}
FORCES = {3: "ConstantForce", 2: "ConstantForce2D"}
_MIN_MASS = 1e-7  # kg, as in Unity.
_INTERPOLATIONS = ("none", "interpolate", "extrapolate")
_DETECTIONS = ("discrete", "continuous", "continuous_dynamic", "continuous_speculative")


def read_body(context: Context, obj: SceneObject, item: Item) -> d.Body:
    body = d.Body(
        mass=max(item.non_negative("m_Mass", 1), _MIN_MASS),
        drag=item.non_negative("m_LinearDamping"),
        angular_drag=item.non_negative("m_AngularDamping", 0.05),
        is_kinematic=item.flag("m_IsKinematic"),
        interpolation=item.choice("m_Interpolate", _INTERPOLATIONS),
        collision_detection=item.choice("m_CollisionDetection", _DETECTIONS),
    )
    if item.kind == BODIES[3]:
        _read_3d(context, item, body)
    else:
        _read_2d(context, obj, item, body)
    for force in obj.components:
        if force.kind == FORCES[2 if body.is_2d else 3]:
            if body.constant_force:
                context.report(obj, f"a second {force.kind} was left out")
            body.constant_force = body.constant_force or _force(force, body.is_2d)
    return body


def _read_3d(context: Context, item: Item, body: d.Body) -> None:
    body.use_gravity = item.flag("m_UseGravity", True)
    body.max_angular_velocity = max(context.settings.max_angular_velocity, 1e-6)
    bits = item.integer("m_Constraints")
    body.constraints = tuple(n for i, n in enumerate(get_args(d.Constraint)) if bits & 2 << i)
    if not item.flag("m_ImplicitCom", True):
        body.center_of_mass = tuple(item.point("m_CenterOfMass"))
    if not item.flag("m_ImplicitTensor", True):
        # A zero locks rotation about that axis.
        x, y, z = (m if m > 0 else float("inf") for m in item.raw_vector("m_InertiaTensor"))
        body.inertia_tensor = x, y, z
        body.inertia_tensor_rotation = described(item.rotation("m_InertiaRotation"))


def _read_2d(context: Context, obj: SceneObject, item: Item, body: d.Body) -> None:
    body.is_2d = True
    body.gravity_scale = item.number("m_GravityScale", 1)
    if item.get("m_BodyType") is not None:
        body.is_kinematic = item.integer("m_BodyType") != 0
    body.is_kinematic |= not is_simulated(item)
    body.drag, body.angular_drag = (drag_2d(context, x) for x in (body.drag, body.angular_drag))
    bits = item.integer("m_Constraints") | 4 * item.flag("m_FixedAngle")
    names: tuple[d.Constraint, ...] = "position_x", "position_y", "rotation_z"
    body.constraints = tuple(name for i, name in enumerate(names) if bits & 1 << i)
    body.is_sleeping = item.integer("m_SleepingMode", 1) == 2 and not body.is_kinematic
    if body.collision_detection == "continuous":  # In 2D it covers moving bodies too.
        body.collision_detection = "continuous_dynamic"
    if item.integer("m_SleepingMode", 1) == 0 and not body.is_kinematic:
        context.report(obj, "Rigidbody2D's Never Sleep is ignored; see world2d.allow_sleep")
    if body.is_kinematic:
        context.report_unused(obj, item, m_UseFullKinematicContacts=0)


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
        force.torque = described(item.axial_vector("m_Torque"))
        force.relative_torque = described(item.axial_vector("m_RelativeTorque"))
    return force
