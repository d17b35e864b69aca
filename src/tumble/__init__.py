"""Tumble: a 3D and 2D game physics engine."""

from importlib import import_module
from typing import TYPE_CHECKING

from tumble.diagnosis import Finding, doctor
from tumble.errors import FormatError, PhysicsWarning, RemovedError, TumbleError
from tumble.formats import load
from tumble.physics import (
    Axis,
    BallJoint,
    BodyGroup,
    Bounds,
    Box,
    Capsule,
    ClosestPoints,
    Collider,
    Collision,
    CollisionDetection,
    Combine,
    ConfigurableJoint,
    Constraints,
    ContactPoint,
    ConvexHull,
    Cylinder,
    DistanceJoint,
    Drive,
    FixedJoint,
    ForceMode,
    GearJoint,
    HeightField,
    HingeJoint,
    Hit,
    Hits,
    Interpolation,
    Joint,
    Mesh,
    Motor,
    Phase,
    PhysicsMaterial,
    Plane,
    PulleyJoint,
    Quaternion,
    Rigidbody,
    Shape,
    SliderJoint,
    Sphere,
    Spring,
    SpringJoint,
    TriggerEvent,
    Vector2,
    Vector3,
    World,
)
from tumble.scene import Behaviour, GameObject, Scene, Transform

__all__ = [
    "Axis",
    "BallJoint",
    "Behaviour",
    "BodyGroup",
    "Bounds",
    "Box",
    "Capsule",
    "ClosestPoints",
    "Collider",
    "Collision",
    "CollisionDetection",
    "Combine",
    "ConfigurableJoint",
    "Constraints",
    "ContactPoint",
    "ConvexHull",
    "Cylinder",
    "DistanceJoint",
    "Drive",
    "Finding",
    "FixedJoint",
    "ForceMode",
    "FormatError",
    "GameObject",
    "GearJoint",
    "HeightField",
    "HingeJoint",
    "Hit",
    "Hits",
    "Interpolation",
    "Joint",
    "Mesh",
    "Motor",
    "Phase",
    "PhysicsMaterial",
    "PhysicsWarning",
    "Plane",
    "PulleyJoint",
    "Quaternion",
    "RemovedError",
    "Rigidbody",
    "Scene",
    "Shape",
    "SliderJoint",
    "Sphere",
    "Spring",
    "SpringJoint",
    "Transform",
    "TriggerEvent",
    "TumbleError",
    "Vector2",
    "Vector3",
    "World",
    "doctor",
    "kinematics",
    "load",
]

if TYPE_CHECKING:
    from tumble import kinematics
else:

    def __getattr__(name: str) -> object:
        """Subpackages load on first use, which keeps `import tumble` quick."""
        if name == "kinematics":
            return import_module(f"tumble.{name}")
        raise AttributeError(f"module 'tumble' has no attribute {name!r}")
