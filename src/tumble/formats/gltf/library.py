"""The shapes, materials, filters and joint settings that one family of extensions lists.

All of them are checked, used or not.
"""

import math
from collections import defaultdict
from collections.abc import Callable
from typing import Literal, TypeVar

from tumble.formats.gltf import schema_physics as schema
from tumble.formats.gltf.document import Document
from tumble.formats.gltf.meshes import Meshes
from tumble.formats.gltf.shapes import ListedShape, read_shape
from tumble.scene import description as d

T = TypeVar("T")
U = TypeVar("U")

# When two materials' modes differ, the later in this list wins. Any of them beats an unset mode.
COMBINE_ORDER: list[d.CombineMode] = ["multiply", "maximum", "minimum", "average"]

JointSettings = tuple[tuple[d.Limit, ...], tuple[d.Drive, ...]]


def as_written(mode: d.CombineMode, priority: int) -> tuple[d.CombineMode, int]:
    """The combine mode and priority that a reader will get from an export.

    The default mode is written as unset, so that it yields to any other.
    """
    if mode not in COMBINE_ORDER or (mode == "average" and priority <= 0):
        return "average", 0
    return mode, COMBINE_ORDER.index(mode) + 1


class Library:
    def __init__(self, document: Document, meshes: Meshes, *, is_omi: bool) -> None:
        self.is_omi = is_omi
        # Godot writes its solver's unitless bias or softness as a limit's stiffness. As N/m it
        # would hold nothing.
        self.has_hard_limits = is_omi and document.is_from_godot
        self._document = document
        top = document.gltf.extensions
        if is_omi:
            libraries = {"OMI_physics_joint": top.omi_joints, "OMI_physics_body": top.omi}
            shapes = {"OMI_physics_shape": top.omi_shapes, "OMI_collider": top.omi_colliders}
        else:
            libraries = {"KHR_physics_rigid_bodies": top.khr, "KHR_rigid_bodies": top.early_khr}
            shapes = {
                "KHR_implicit_shapes": top.khr_shapes,
                "KHR_collision_shapes": top.early_khr_shapes,
            }

        def shape(item: schema.Shape, place: str) -> ListedShape:
            return read_shape(document, meshes, item, place, is_omi=is_omi)

        self.shapes: list[ListedShape] = []
        for name, found in shapes.items():
            if found and not self.shapes:
                self.shapes = self._each(found.shapes, f"{name}.shapes", shape)
                self.shapes += self._each(found.colliders, f"{name}.colliders", shape)
        self.materials: list[d.Material] = []
        self.filters: list[d.Filter] = []
        self.joints: list[JointSettings] = []
        self.written: list[schema.JointSettings] = []  # The same, as the file has them.
        self.numbers: list[tuple[list[int], list[int]]] = []  # Of their limits and drives, there.
        self.constraints: list[list[d.Limit]] = []
        # By a shape's or a material's number, the nodes that use it. Animations look them up.
        self.shape_users = defaultdict[int, list[tuple[int, d.Collider]]](list)
        self.material_users = defaultdict[int, list[int]](list)
        for name, lists in libraries.items():
            if lists:
                self._add(name, lists)

    def _add(self, name: str, lists: schema.Library) -> None:
        each = self._each
        self.materials += each(lists.physics_materials, f"{name}.physicsMaterials", self._material)
        self.filters += each(lists.collision_filters, f"{name}.collisionFilters", self._filter)
        self.joints += each(lists.physics_joints, f"{name}.physicsJoints", self._joint)
        self.written += lists.physics_joints or ()
        self.constraints += each(lists.constraints, f"{name}.constraints", self._constraint)

    def _each(self, items: list[T] | None, place: str, read: Callable[[T, str], U]) -> list[U]:
        if items == []:
            self._document.warn(f"extensions.{place}", "the list is empty, which glTF forbids")
        return [read(item, f"extensions.{place}[{i}]") for i, item in enumerate(items or ())]

    def _material(self, material: schema.Material, place: str) -> d.Material:
        if material.restitution > 1:
            self._document.warn(
                f"{place}.restitution", f"{material.restitution:g} would add energy, so 1 is used"
            )
        friction = self._combine(material.friction_combine, f"{place}.frictionCombine")
        bounce = self._combine(material.restitution_combine, f"{place}.restitutionCombine")
        return d.Material(
            static_friction=material.static_friction,
            dynamic_friction=material.dynamic_friction,
            bounciness=min(material.restitution, 1.0),
            friction_combine=friction[0],
            friction_priority=friction[1],
            bounce_combine=bounce[0],
            bounce_priority=bounce[1],
        )

    def _combine(self, name: str | None, place: str) -> tuple[d.CombineMode, int]:
        if name in COMBINE_ORDER:
            return name, COMBINE_ORDER.index(name) + 1
        if name is not None:
            modes = ", ".join(reversed(COMBINE_ORDER))
            self._document.warn(place, f"{name!r} is not one of {modes}, so it counts as unset")
        return "average", 0

    def _filter(self, item: schema.Filter, place: str) -> d.Filter:
        only, never = item.collide_with_systems, item.not_collide_with_systems
        if self.is_omi:  # There an empty list is the default, and means unset.
            only, never = only or None, never or None
        if only is not None and never is not None:
            raise self._document.error(
                place,
                "it has both collideWithSystems and notCollideWithSystems; only one is allowed",
            )
        # OMI's filter without systems is in none, so it gets one that no other filter can name.
        groups = item.collision_systems or frozenset([""] * self.is_omi)
        return d.Filter(groups=groups, only=only, never=never or frozenset())

    def _joint(self, joint: schema.JointSettings, place: str) -> JointSettings:
        if not joint.limits and not joint.drives:
            self._document.warn(place, "it has no limits and no drives, so it holds nothing")
        limits = [
            (i, limit)
            for i, item in enumerate(joint.limits)
            for axis in (range(3) if self._is_per_axis(item) else [None])
            for limit in self._limits(item, item.min, item.max, f"{place}.limits[{i}]", axis)
        ]
        drives = [self._drive(item, f"{place}.drives[{i}]") for i, item in enumerate(joint.drives)]
        self.numbers.append(([i for i, _ in limits], [i for i, x in enumerate(drives) if x]))
        return tuple(limit for _, limit in limits), tuple(drive for drive in drives if drive)

    def _is_per_axis(self, item: schema.Limit) -> bool:
        """Godot lists together the axes that have one range. No distance has a negative minimum."""
        is_range = item.min is not None and item.min < 0
        is_lock = item.min == item.max == 0
        return self.is_omi and not is_lock and (is_range or self._document.is_from_godot)

    def _constraint(self, item: schema.Limit, place: str) -> list[d.Limit]:
        """The early OMI form, which bounds each of its axes separately."""
        return [
            limit
            for axis in range(3)
            for limit in self._limits(item, item.lower_limit, item.upper_limit, place, axis)
        ]

    def _limits(
        self,
        item: schema.Limit,
        lower: float | None,
        upper: float | None,
        place: str,
        only_axis: int | None = None,
    ) -> list[d.Limit]:
        error = self._document.error
        if not item.linear_axes and not item.angular_axes:
            raise error(place, "a limit needs linearAxes or angularAxes, with at least one axis")
        if item.linear_axes and item.angular_axes and not self.is_omi:
            raise error(place, "a limit cannot have both linearAxes and angularAxes")
        lower = -math.inf if lower is None else lower
        upper = math.inf if upper is None else upper
        if not lower <= upper:
            raise error(place, f"its minimum, {lower:g}, is above its maximum, {upper:g}")
        stiffness = item.spring_constant if item.stiffness is None else item.stiffness
        if stiffness is None or self.has_hard_limits or (self.is_omi and stiffness < 0):
            stiffness = math.inf
        if not stiffness >= 0:
            raise error(f"{place}.stiffness", f"it cannot be {stiffness:g}")
        limits = []
        kinds: dict[Literal["linear", "angular"], list[int]] = {
            "linear": item.linear_axes,
            "angular": item.angular_axes,
        }
        for kind, axes in kinds.items():
            if len(set(axes)) < len(axes):
                raise error(f"{place}.{kind}Axes", f"{axes} names an axis twice")
            if chosen := tuple(axis for axis in sorted(axes) if only_axis in (None, axis)):
                unit = math.degrees if kind == "angular" else float
                limit = d.Limit(
                    kind=kind,
                    axes=chosen,
                    lower=unit(lower),
                    upper=unit(upper),
                    stiffness=stiffness,
                    damping=item.damping or item.spring_damping or 0.0,
                )
                limits.append(limit)
        return limits

    def _drive(self, item: schema.Drive, place: str) -> d.Drive | None:
        for key, value, known in (
            ("type", item.type, ("linear", "angular")),
            ("mode", item.mode, ("force", "acceleration")),
        ):
            if value not in known:
                self._document.warn(
                    f"{place}.{key}",
                    f"{value!r} is not {' or '.join(known)}, so the drive was left out",
                )
                return None
        is_angular = item.type == "angular"
        return d.Drive(
            kind="angular" if is_angular else "linear",
            axis=item.axis,
            target=math.degrees(item.position_target) if is_angular else item.position_target,
            speed=item.velocity_target,
            stiffness=item.stiffness,
            damping=item.damping,
            max_force=math.inf if item.max_force is None else item.max_force,
            is_acceleration=item.mode == "acceleration",
        )


def wheel_materials(libraries: dict[bool, Library]) -> list[d.Material]:
    """The list that a wheel's `physicsMaterial` refers to. OMI's library is under True."""
    return libraries[True].materials or libraries[False].materials
