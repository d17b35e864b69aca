"""Reads 2D effectors into the settings of the colliders that they use."""

import math

import numpy as np
from msgspec.structs import replace

from tumble.formats.unity import bodies, shapes2d
from tumble.formats.unity.context import Context
from tumble.formats.unity.hierarchy import SceneObject
from tumble.formats.unity.items import Item
from tumble.physics import Vector2
from tumble.scene import description as d
from tumble.scene.planar import flattened, heading

KINDS = tuple(f"{name}Effector2D" for name in ("Area", "Point", "Buoyancy", "Platform", "Surface"))
_FALLOFFS = "constant", "inverse_linear", "inverse_squared"


def effector_of(obj: SceneObject, collider: Item) -> Item | None:
    if not collider.flag("m_UsedByEffector"):
        return None
    effectors = (item for item in obj.components if item.kind in KINDS)
    return next((item for item in effectors if item.flag("m_Enabled", True)), None)


def apply_effector(context: Context, obj: SceneObject, item: Item, collider: d.Collider) -> None:
    own_angle = collider.rotation if isinstance(collider.rotation, float) else 0.0
    if item.kind == "PlatformEffector2D":
        collider.one_way = item.flag("m_UseOneWay", True) and not collider.is_trigger
        if collider.one_way:
            _rotate_top(collider, own_angle, item.number("m_RotationalOffset"))
    elif item.kind == "SurfaceEffector2D":
        collider.surface_velocity = tuple(Vector2(item.number("m_Speed", 1), 0).rotated(-own_angle))
        # Our conveyor acts through friction. Unity's also moves frictionless bodies.
        material = collider.material or d.Material()
        friction = max(material.dynamic_friction, 0.4)
        collider.material = replace(
            material,
            static_friction=friction,
            dynamic_friction=friction,
            friction_combine="maximum",
            friction_priority=4,
        )
        context.report_unused(obj, item, m_SpeedVariation=0)
    elif collider.is_trigger:
        collider.effector = _zone(context, obj, item, collider, own_angle)
    else:
        context.report(obj, f"{item.kind} was left out: it works only on a trigger")


def _zone(
    context: Context, obj: SceneObject, item: Item, collider: d.Collider, own_angle: float
) -> d.Effector:
    default_drag = 1 if item.kind == "BuoyancyEffector2D" else 0
    drag = bodies.drag_2d(context, item.non_negative("m_LinearDamping", default_drag))
    angular_drag = bodies.drag_2d(context, item.non_negative("m_AngularDamping", default_drag))
    context.report_unused(obj, item, m_ForceVariation=0, m_FlowVariation=0)
    if item.kind == "AreaEffector2D":
        angle = item.number("m_ForceAngle") - own_angle
        angle -= heading(obj.world.rotation) * item.flag("m_UseGlobalAngle")
        force = Vector2(item.number("m_ForceMagnitude"), 0).rotated(angle)
        return d.AreaEffector(force=tuple(force), drag=drag, angular_drag=angular_drag)
    if item.kind == "PointEffector2D":
        falloff = item.choice("m_ForceMode", _FALLOFFS)
        stretch = max(item.number("m_DistanceScale", 1), 1e-3) ** _FALLOFFS.index(falloff)
        return d.PointEffector(
            force=item.number("m_ForceMagnitude") / stretch,
            falloff=falloff,
            drag=drag,
            angular_drag=angular_drag,
        )
    # Unity's level is from the object's origin, scaled; ours is from the collider's.
    frame, density = flattened(obj.world), item.non_negative("m_Density", 2)
    level = frame.position.y + item.number("m_SurfaceLevel") * frame.scale.y
    # Unity's flow is a force. This is the speed at which the drag on 1 kg would match it.
    flow = Vector2(item.number("m_FlowMagnitude"), 0).rotated(item.number("m_FlowAngle"))
    if flow.magnitude:
        context.report(obj, "BuoyancyEffector2D's flow is a force in Unity, and a current here")
    return d.BuoyancyEffector(
        density=density,
        surface_level=level - frame.point((*collider.position[:2], 0)).y,
        flow=tuple(flow / drag) if drag and flow.magnitude else None,
        drag=drag,
        angular_drag=angular_drag,
    )


def _rotate_top(collider: d.Collider, own_angle: float, angle: float) -> None:
    """Points a one-way collider's top, its local +Y, at `angle` without moving its shape."""
    back, shape = math.radians(own_angle - angle), collider.shape
    if abs(math.sin(back / 2)) < 1e-9:
        return
    rotation = np.array([(math.cos(back), math.sin(back)), (-math.sin(back), math.cos(back))])
    if isinstance(shape, d.Capsule2D) and abs(math.sin(back)) > 1e-9:
        arc = np.linspace(0, np.pi, 13)
        top = np.column_stack([np.cos(arc), np.sin(arc)]) * shape.radius
        top[:, 1] += shape.height / 2 - shape.radius
        shape = d.Polygon(np.vstack([top, -top]))
    elif isinstance(shape, d.Rectangle):
        shape = d.Polygon(shapes2d.corners(shape.size))
    if isinstance(shape, d.Polygon | d.Chain):
        shape = replace(shape, points=shape.points @ rotation)
    collider.shape, collider.rotation = shape, angle
