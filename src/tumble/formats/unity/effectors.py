"""Effectors, as settings of the colliders that they use."""

import math

import numpy as np
from msgspec.structs import replace

from tumble.formats.unity.bodies import choice, drag_2d
from tumble.formats.unity.context import Context
from tumble.formats.unity.hierarchy import Thing
from tumble.formats.unity.items import Item
from tumble.formats.unity.shapes2d import corners
from tumble.physics import Vector2
from tumble.scene import description as d
from tumble.scene.planar import flattened, heading

KINDS = tuple(f"{name}Effector2D" for name in ("Area", "Point", "Buoyancy", "Platform", "Surface"))
_FALLOFFS = "constant", "inverse_linear", "inverse_squared"


def effector_of(thing: Thing, collider: Item) -> Item | None:
    if not collider.flag("m_UsedByEffector"):
        return None
    effectors = (item for item in thing.components if item.kind in KINDS)
    return next((item for item in effectors if item.flag("m_Enabled", True)), None)


def apply_effector(context: Context, thing: Thing, item: Item, collider: d.Collider) -> None:
    own_angle = collider.rotation if isinstance(collider.rotation, float) else 0.0
    if item.kind == "PlatformEffector2D":
        collider.one_way = item.flag("m_UseOneWay", True) and not collider.is_trigger
        if collider.one_way:
            _turn_top(collider, own_angle, item.number("m_RotationalOffset"))
    elif item.kind == "SurfaceEffector2D":
        collider.surface_velocity = tuple(Vector2(item.number("m_Speed", 1), 0).rotated(-own_angle))
        # Our belt pulls by friction. Unity's pulls even what has none.
        grip = max((collider.material or d.Material()).dynamic_friction, 0.4)
        collider.material = replace(
            collider.material or d.Material(),
            **dict.fromkeys(("static_friction", "dynamic_friction"), grip),
            friction_combine="maximum",
            friction_priority=4,
        )
        context.report_unused(thing, item, m_SpeedVariation=0)
    elif collider.is_trigger:
        collider.effector = _zone(context, thing, item, collider, own_angle)
    else:
        context.report(thing, f"{item.kind} was left out: it works only on a trigger")


def _zone(
    context: Context, thing: Thing, item: Item, collider: d.Collider, own_angle: float
) -> d.Effector:
    usual = 1 if item.kind == "BuoyancyEffector2D" else 0
    drag = drag_2d(context, item.amount("m_LinearDamping", usual))
    angular_drag = drag_2d(context, item.amount("m_AngularDamping", usual))
    context.report_unused(thing, item, m_ForceVariation=0, m_FlowVariation=0)
    if item.kind == "AreaEffector2D":
        angle = item.number("m_ForceAngle") - own_angle
        angle -= heading(thing.world.rotation) * item.flag("m_UseGlobalAngle")
        force = Vector2(item.number("m_ForceMagnitude"), 0).rotated(angle)
        return d.AreaEffector(force=tuple(force), drag=drag, angular_drag=angular_drag)
    if item.kind == "PointEffector2D":
        falloff = choice(item, "m_ForceMode", _FALLOFFS)
        stretch = max(item.number("m_DistanceScale", 1), 1e-3) ** _FALLOFFS.index(falloff)
        strength = item.number("m_ForceMagnitude") / stretch
        return d.PointEffector(
            force=strength, falloff=falloff, drag=drag, angular_drag=angular_drag
        )
    # Unity's level is from the object's origin, scaled; ours is from the collider's.
    frame, density = flattened(thing.world), item.amount("m_Density", 2)
    level = frame.position.y + item.number("m_SurfaceLevel") * frame.scale.y
    # Unity's flow is a force. This is the speed at which the drag on 1 kg would match it.
    push = Vector2(item.number("m_FlowMagnitude"), 0).rotated(item.number("m_FlowAngle"))
    if push.magnitude:
        context.report(thing, "BuoyancyEffector2D's flow is a force in Unity, and a current here")
    return d.BuoyancyEffector(
        density=density,
        surface_level=level - frame.point((*collider.position[:2], 0)).y,
        flow=tuple(push / drag) if drag and push.magnitude else None,
        drag=drag,
        angular_drag=angular_drag,
    )


def _turn_top(collider: d.Collider, own_angle: float, angle: float) -> None:
    """A one-way collider's top is its own +Y: turn it there, and turn its shape back."""
    back, shape = math.radians(own_angle - angle), collider.shape
    if abs(math.sin(back / 2)) < 1e-9:
        return
    turn = np.array([(math.cos(back), math.sin(back)), (-math.sin(back), math.cos(back))])
    if isinstance(shape, d.Capsule2D) and abs(math.sin(back)) > 1e-9:
        arc = np.linspace(0, np.pi, 13)
        top = np.column_stack([np.cos(arc), np.sin(arc)]) * shape.radius
        top[:, 1] += shape.height / 2 - shape.radius
        shape = d.Polygon(np.vstack([top, -top]))
    elif isinstance(shape, d.Rectangle):
        shape = d.Polygon(corners(shape.size))
    if isinstance(shape, d.Polygon | d.Chain):
        shape = replace(shape, points=shape.points @ turn)
    collider.shape, collider.rotation = shape, angle
