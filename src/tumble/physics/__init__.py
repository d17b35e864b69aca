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
    "BodyGroup",
    "Bounds",
    "Box",
    "Capsule",
    "ClosestPoints",
    "Collider",
    "Collision",
    "CollisionDetection",
    "Combine",
    "Constraints",
    "ContactPoint",
    "ConvexHull",
    "Cylinder",
    "ForceMode",
    "HeightField",
    "Hit",
    "Hits",
    "Interpolation",
    "Mesh",
    "Phase",
    "PhysicsMaterial",
    "Plane",
    "Quaternion",
    "Rigidbody",
    "Shape",
    "Sphere",
    "TriggerEvent",
    "Vector2",
    "Vector3",
    "World",
]
