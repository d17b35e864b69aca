"""Finds the fields of physics that a pointer of KHR_animation_pointer names."""

import functools
import re
from collections import defaultdict
from collections.abc import Sequence
from typing import Any, NamedTuple

from tumble.formats.gltf import schema_vehicles
from tumble.formats.gltf.document import Document
from tumble.formats.gltf.legacy_extensions import PhysicsParts
from tumble.formats.gltf.library import Library, wheel_materials
from tumble.scene import description as d

# Each table gives the name of a field's track (see `KeyframeAnimation`).
_MOTION = {
    "mass": "mass",
    "gravityFactor": "gravity_scale",
    "isKinematic": "is_kinematic",
    "centerOfMass": "center_of_mass",
    "inertiaDiagonal": "inertia_tensor",
    "inertiaOrientation": "inertia_tensor_rotation",
    "linearVelocity": "velocity",
    "angularVelocity": "angular_velocity",
}
_MATERIAL = {
    "staticFriction": "static_friction",
    "dynamicFriction": "dynamic_friction",
    "restitution": "bounciness",
}
_GIMBAL = {
    "gimbalChangeRate": "gimbal_change_rate",
    "linearGimbalAdjustRatio": "linear_gimbal_adjust_ratio",
    "maxGimbal": "max_gimbal",
    "targetGimbalRatio": "gimbal_ratio",
}
_PARTS = {
    "wheels": {
        "brakingForce": "braking_force",
        "maxPropulsionForce": "max_force",
        "maxSteeringAngle": "max_steering_angle",
        "propulsionForceChangeRate": "force_change_rate",
        "physicsMaterial": "wheel/material",
        "radius": "wheel/radius",
        "steeringChangeRate": "steering_change_rate",
        "suspensionDampingCompression": "wheel/damping",
        "suspensionDampingRebound": "wheel/rebound_damping",
        "suspensionStiffness": "wheel/stiffness",
        "suspensionTravel": "wheel/travel",
        "targetPropulsionForceRatio": "force_ratio",
        "targetSteeringRatio": "steering_ratio",
        "width": "wheel/width",
    },
    "thrusters": _GIMBAL
    | {
        "forceChangeRate": "force_change_rate",
        "maxForce": "max_force",
        "targetForceRatio": "force_ratio",
    },
    "hoverThrusters": _GIMBAL
    | {
        "hoverEnergyChangeRate": "force_change_rate",
        "maxHoverEnergy": "max_force",
        "targetHoverRatio": "force_ratio",
    },
}

_INDEX = r"(0|[1-9]\d{0,8})"
_PHYSICS = "/extensions/(KHR_physics_rigid_bodies|OMI_physics_(?:body|joint))"
_OF_BODY = re.compile(rf"/nodes/{_INDEX}{_PHYSICS}/motion/({'|'.join(_MOTION)})")
_OF_JOINT = re.compile(rf"/nodes/{_INDEX}{_PHYSICS}/joint/enableCollision")
_OF_MATERIAL = re.compile(rf"{_PHYSICS}/physicsMaterials/{_INDEX}/({'|'.join(_MATERIAL)})")
_OF_SETTINGS = re.compile(
    rf"{_PHYSICS}/physicsJoints/{_INDEX}/(limits/{_INDEX}/(?:min|max|stiffness|damping)"
    rf"|drives/{_INDEX}/(?:maxForce|positionTarget|velocityTarget|stiffness|damping))"
)
_OF_VEHICLE = re.compile(
    rf"/nodes/{_INDEX}/extensions/OMI_vehicle_body/"
    "((?:linear|angular)(?:Activation|Dampeners)|gyroTorque|maxSpeed|useThrottle)"
)
_OF_PART = re.compile(rf"/extensions/OMI_vehicle_\w+/({'|'.join(_PARTS)})/{_INDEX}/(\w+)")
_OF_VOLUME = re.compile(
    rf"/nodes/{_INDEX}/extensions/OMI_physics_gravity/(?:(\w+)/(?=direction|radius|unitD|points))?"
    "(gravity|priority|replace|stop|direction|radius|unitDistance|points)"
)
_OF_SHAPE = re.compile(
    rf"/extensions/(KHR_implicit_shapes|OMI_physics_shape)/shapes/{_INDEX}/(\w+)/"
    "(size[XZ]?|radius(?:Top|Bottom)?|height|doubleSided)"
)
_OF_WORLD = "/extensions/OMI_physics_gravity/gravity"

WORLD = -1  # Stands for a node in the target of the world's gravity.


class Target(NamedTuple):
    node: int  # The file's index.
    track: str
    length: int = 1  # Of an array of numbers.


class Pointers:
    """`libraries` has OMI's under True, and Khronos's under False.

    `wheels` has the settings of each wheel's node.
    """

    def __init__(
        self,
        document: Document,
        nodes: dict[int, d.Node],
        parts: list[PhysicsParts | None],
        libraries: dict[bool, Library],
    ) -> None:
        self._document, self._nodes = document, nodes
        self._parts, self._libraries = parts, libraries
        top = document.gltf.extensions
        self._listed: dict[str, Sequence[Any]] = {
            "wheels": top.omi_wheels.wheels if top.omi_wheels else [],
            "thrusters": top.omi_thrusters.thrusters if top.omi_thrusters else [],
            "hoverThrusters": top.omi_hovers.hover_thrusters if top.omi_hovers else [],
        }
        self._users = defaultdict[tuple[str | bool, int], list[int]](list)  # By list and number.
        self.wheels: dict[int, schema_vehicles.Wheel] = {}
        for index in nodes:
            self._add_user(index)

    def _add_user(self, index: int) -> None:
        own, parts = self._document.gltf.nodes[index].extensions, self._parts[index]
        if parts and parts.joint and parts.joint.joint is not None:
            self._users[parts.is_omi, parts.joint.joint].append(index)
        if own.omi_wheel and 0 <= own.omi_wheel.wheel < len(self._listed["wheels"]):
            self._users["wheels", own.omi_wheel.wheel].append(index)
            self.wheels[index] = self._listed["wheels"][own.omi_wheel.wheel]
        if own.omi_thruster:
            self._users["thrusters", own.omi_thruster.thruster].append(index)
        if own.omi_hover:
            self._users["hoverThrusters", own.omi_hover.hover_thruster].append(index)

    def targets(self, pointer: str, place: str) -> list[Target] | None:
        """None if the pointer names nothing that can be played."""
        if pointer == _OF_WORLD and self._document.gltf.extensions.omi_gravity:
            return [Target(WORLD, "world/gravity")]
        for pattern, find in (
            (_OF_SHAPE, self._of_shape),
            (_OF_MATERIAL, self._of_material),
            (_OF_SETTINGS, self._of_settings),
            (_OF_PART, self._of_part),
        ):
            if (found := pattern.fullmatch(pointer)) and (users := find(found, place)) is not None:
                return users
        for pattern in (_OF_BODY, _OF_JOINT, _OF_VEHICLE, _OF_VOLUME):
            if (found := pattern.fullmatch(pointer)) and int(found[1]) in self._nodes:
                target = self._of_node(found, int(found[1]))
                return None if target is None else [target]
        return None

    def _of_node(self, found: re.Match[str], index: int) -> Target | None:
        own, parts = self._document.gltf.nodes[index].extensions, self._parts[index]
        if found.re is _OF_BODY and self._nodes[index].body:
            return Target(index, _MOTION[found[3]])
        if found.re is _OF_JOINT and parts and parts.joint:
            return Target(index, "joint/enableCollision")
        if found.re is _OF_VEHICLE and own.omi_vehicle:
            return Target(index, f"VehicleControl/{d.snake_case(found[2])}")
        volume = own.omi_gravity
        if found.re is not _OF_VOLUME or not volume or found[2] not in (None, volume.type):
            return None
        length = len(volume.line.points if volume.line else ()) if found[3] == "points" else 1
        return Target(index, f"GravityField/{d.snake_case(found[3])}", length) if length else None

    def _library(self, extension: str) -> Library:
        return self._libraries[extension.startswith("OMI")]

    def _of_shape(self, found: re.Match[str], place: str) -> list[Target] | None:
        library, number = self._library(found[1]), int(found[2])
        sizes = self._document.item(library.shapes, number, "shape", place).sizes or {}
        # A single radius, as Godot writes it, is that of both ends.
        is_both = found[4] == "radius" and "radiusTop" in sizes
        names = ("radiusTop", "radiusBottom") if is_both else (found[4],)
        if sizes.get("type") != found[3] or names[0] not in sizes:
            return None
        return [
            Target(index, f"shape/{'OMI' if library.is_omi else 'KHR'}/{number}/{name}")
            for index, _ in library.shape_users[number]
            for name in names
        ]

    def _of_material(self, found: re.Match[str], place: str) -> list[Target]:
        library, number = self._library(found[1]), int(found[2])
        self._document.item(library.materials, number, "material", place)
        targets = [Target(index, _MATERIAL[found[3]]) for index in library.material_users[number]]
        if found[3] == "staticFriction" and library.materials is wheel_materials(self._libraries):
            targets += (
                Target(index, f"wheel/friction/{number}")
                for index, wheel in self.wheels.items()
                if wheel.physics_material == number or index in self._switching_wheels
            )
        return targets

    @functools.cached_property
    def _switching_wheels(self) -> set[int]:
        """The nodes whose wheel's material is animated."""
        targets = (x.target for clip in self._document.gltf.animations for x in clip.channels)
        pointers = {x.extensions.pointer.pointer for x in targets if x.extensions.pointer}
        return {
            index
            for found in map(_OF_PART.fullmatch, pointers)
            if found and found[3] == "physicsMaterial"
            for index in self._users["wheels", int(found[2])]
        }

    def _of_settings(self, found: re.Match[str], place: str) -> list[Target]:
        item, library, number = self._document.item, self._library(found[1]), int(found[2])
        written = item(library.written, number, "physics joint", place)
        if found[4]:
            item(written.limits, int(found[4]), "limit", place)
        else:
            item(written.drives, int(found[5]), "drive", place)
        return [Target(index, f"joint/{found[3]}") for index in self._users[library.is_omi, number]]

    def _of_part(self, found: re.Match[str], place: str) -> list[Target] | None:
        kind, number = found[1], int(found[2])
        if (track := _PARTS[kind].get(found[3])) is None:
            return None
        self._document.item(self._listed[kind], number, d.snake_case(kind)[:-1], place)
        script = "WheelControl" if kind == "wheels" else "Thruster"
        track = track if "/" in track else f"{script}/{track}"
        return [Target(index, track) for index in self._users[kind, number]]
