"""Writes any 3D joint as glTF's limits and drives, from the core's joint coordinates."""

import math
from collections.abc import Callable

from tumble.formats.gltf.output import Json
from tumble.physics.joints.design import CONE, RADIAL, TWIST, Design

# N·s/m. glTF has no motor, but a damper this strong acts as one, up to its maximum force.
_MOTOR_DAMPING = 1e9
_TOTAL = "motors, friction and force caps on a total angle"
BREAKING = "a joint's break force and torque"


def joint_settings(design: Design, report: Callable[[str], None]) -> Json | None:
    """Returns None if glTF has no such joint. `report` is called with whatever is left out."""
    if design.is_gear or design.pulleys:
        report("gears and pulleys")
        return None
    if min(design.break_force, design.break_torque) < math.inf:
        report(BREAKING)
    limits: list[Json] = []
    drives: list[Json] = []
    for index, values in sorted(design.coordinates.items()):
        low, high, limit_stiffness, limit_damping, target, _, stiffness, damping = values[:8]
        soft = {"stiffness": limit_stiffness, "damping": limit_damping} if any(values[2:4]) else {}
        axis_drives = _drives(*values[4:12])
        bounciness, _, free_spin = values[12:15]
        if any(values[15:18]):
            report("a joint's armature, damping and own spring")
        if (stiffness or damping) and values[19] < math.inf:
            report("a drive's max_speed")
        if bounciness:
            report("a joint limit's bounce")
        if free_spin:
            report("a motor's free spin")
        if index == CONE and not design.has_total_angle:
            limits += (limit | soft for limit in _cone(*design.cone, report))
        elif index in (RADIAL, CONE):
            axes = {"linearAxes": [k for k in range(3) if design.radial_axes >> k & 1]}
            axes = axes if index == RADIAL else {"angularAxes": [0, 1, 2]}
            limits += (axes | bounds | soft for bounds in _bounds(low, high))
            if stiffness or damping:  # A soft limit of no width is a spring.
                spring = {"stiffness": stiffness, "damping": damping}
                limits.append(axes | {"min": target, "max": target} | spring)
            if len(axis_drives) > bool(stiffness or damping) or values[5] or values[8] < math.inf:
                report(
                    "motors, friction and force caps along a distance"
                    if index == RADIAL
                    else _TOTAL
                )
        else:
            kind, axis = ("linear", index) if index < TWIST else ("angular", index - TWIST)
            limits += ({f"{kind}Axes": [axis]} | bounds | soft for bounds in _bounds(low, high))
            drives += (
                {"type": kind, "mode": "force", "axis": axis} | drive for drive in axis_drives[:1]
            )
            if len(axis_drives) > 1:
                report("more than one of drive, motor and friction on an axis")
    return {name: items for name, items in (("limits", limits), ("drives", drives)) if items}


def _bounds(low: float, high: float) -> list[Json]:
    bounds = {name: x for name, x in (("min", low), ("max", high)) if math.isfinite(x)}
    return [bounds] if bounds else []


def _cone(about_y: float, about_z: float, report: Callable[[str], None]) -> list[Json]:
    if about_y == about_z:
        return [{"angularAxes": [1, 2], "min": 0.0, "max": about_y}]
    report("the rounded corners of an elliptical swing limit")
    return [{"angularAxes": [k], "min": -x, "max": x} for k, x in ((1, about_y), (2, about_z))]


def _drives(*values: float) -> list[Json]:
    target, speed, stiffness, damping, cap, motor_speed, motor_cap, friction = values
    found: list[tuple[Json, float]] = []
    if stiffness or damping:
        spring = {"positionTarget": target, "stiffness": stiffness}
        found.append((spring | {"velocityTarget": speed, "damping": damping}, cap))
    for goal, max_force in ((motor_speed, motor_cap), (0.0, friction)):
        if max_force:
            found.append(({"velocityTarget": goal, "damping": _MOTOR_DAMPING}, max_force))
    return [
        drive | ({"maxForce": max_force} if max_force < math.inf else {})
        for drive, max_force in found
    ]
