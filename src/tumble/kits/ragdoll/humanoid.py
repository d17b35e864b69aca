"""A human skeleton. It stands on the origin and faces −Z, with its arms by its sides."""

from typing import Any

from tumble.kits.ragdoll.skeleton import Bone
from tumble.physics import Box, Vector3

_Point = tuple[float, float, float]
_RIGHT = (1, 0, 0)  # A positive turn about it takes a hanging limb forwards.


def humanoid_bones(height: float) -> list[Bone]:
    """Lengths are shares of the height, and masses are an adult's percentages."""
    bones: list[Bone] = []

    def add(
        name: str,
        parent: str | None,
        start: _Point,
        end: _Point,
        size: float | _Point,
        mass: float,
        **joint: Any,
    ) -> None:
        if isinstance(size, tuple):
            joint["shape"] = Box(Vector3(*size) * height)
        else:
            joint["radius"] = size * height
        ends = Vector3(*start) * height, Vector3(*end) * height
        bones.append(Bone(name, parent, *ends, mass=mass, **joint))

    spine: dict[str, Any] = {"swing_axis": _RIGHT, "swing_center": (0, 1, -0.15)}
    spine |= {"swing_limit": (28, 18), "twist_limits": (-20, 20)}
    neck = spine | {"swing_limit": (50, 35), "twist_limits": (-70, 70)}
    add("pelvis", None, (0, 0.5, 0), (0, 0.6, 0), (0.18, 0.1, 0.11), 14.2)
    add("spine", "pelvis", (0, 0.6, 0), (0, 0.7, 0), (0.16, 0.1, 0.1), 13.9, **spine)
    add("chest", "spine", (0, 0.7, 0), (0, 0.84, 0), (0.18, 0.14, 0.115), 21.6, **spine)
    add("head", "chest", (0, 0.845, 0), (0, 1, 0), 0.052, 8.1, **neck)
    for side, sign in (("left", -1), ("right", 1)):
        x = 0.125 * sign
        shoulder, elbow, wrist, fingers = ((x, y, 0) for y in (0.82, 0.63, 0.485, 0.385))
        x = 0.052 * sign
        # The knees are soft, or a limp doll would stand on its straight legs for ever.
        hip, knee, ankle, toes = (x, 0.52, 0), (x, 0.285, -0.008), (x, 0.04, 0), (x, 0, -0.07)
        # fmt: off
        add(f"{side}_upper_arm", "chest", shoulder, elbow, 0.027, 2.8, swing_axis=_RIGHT,
            swing_center=(sign, -0.45, -0.5), swing_limit=105, twist_limits=(-80, 80))
        add(f"{side}_forearm", f"{side}_upper_arm", elbow, wrist, 0.023, 1.6,
            hinge_axis=_RIGHT, limits=(0, 145))
        add(f"{side}_hand", f"{side}_forearm", wrist, fingers, (0.025, 0.1, 0.05), 0.6,
            swing_axis=_RIGHT, swing_limit=(30, 65), twist_limits=(-70, 70))
        add(f"{side}_thigh", "pelvis", hip, knee, 0.042, 10, swing_axis=_RIGHT,
            swing_center=(0.15 * sign, -1, -0.9), swing_limit=(70, 40), twist_limits=(-40, 40))
        add(f"{side}_shin", f"{side}_thigh", knee, ankle, 0.032, 4.65,
            hinge_axis=_RIGHT, limits=(-140, 0))
        add(f"{side}_foot", f"{side}_shin", ankle, toes, (0.055, 0.04, 0.15), 1.45,
            hinge_axis=_RIGHT, limits=(-45, 25))
        # fmt: on
    return bones
