"""Worlds, bodies, colliders, shapes, events and queries."""

from tumble._core import (
    CollisionDetection,
    Combine,
    Constraints,
    ForceMode,
    Interpolation,
    Phase,
    Quaternion,
    Vector2,
    Vector3,
)
from tumble.physics.collider import Bounds
from tumble.physics.events import Collision, ContactPoint, TriggerEvent
from tumble.physics.group import BodyGroup
from tumble.physics.hits import ClosestPoints, Hit, Hits
from tumble.physics.joints.base import Joint
from tumble.physics.joints.settings import Axis, Drive, Motor, Spring
from tumble.physics.joints.three import (
    BallJoint,
    ConfigurableJoint,
    DistanceJoint,
    FixedJoint,
    GearJoint,
    HingeJoint,
    PulleyJoint,
    SliderJoint,
    SpringJoint,
)
from tumble.physics.material import PhysicsMaterial
from tumble.physics.shapes import (
    Box,
    Capsule,
    ConvexHull,
    Cylinder,
    HeightField,
    Mesh,
    Plane,
    Shape,
    Sphere,
)
from tumble.physics.three import Collider, Rigidbody, World

__all__ = [
    "Axis",
    "BallJoint",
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
    "FixedJoint",
    "ForceMode",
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
    "Plane",
    "PulleyJoint",
    "Quaternion",
    "Rigidbody",
    "Shape",
    "SliderJoint",
    "Sphere",
    "Spring",
    "SpringJoint",
    "TriggerEvent",
    "Vector2",
    "Vector3",
    "World",
]
