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
from tumble.physics.articulations.articulation import Articulation
from tumble.physics.bounds import Bounds
from tumble.physics.divergence import Difference, first_difference
from tumble.physics.effectors import AreaEffector, BuoyancyEffector, PointEffector, SurfaceEffector
from tumble.physics.events import Collision, ContactPoint, TriggerEvent
from tumble.physics.group import BodyGroup
from tumble.physics.hits import ClosestPoints, Hit, Hits
from tumble.physics.joints.base import Joint
from tumble.physics.joints.joints2d import (
    DistanceJoint2D,
    FixedJoint2D,
    FrictionJoint2D,
    GearJoint2D,
    HingeJoint2D,
    PulleyJoint2D,
    RelativeJoint2D,
    SliderJoint2D,
    SpringJoint2D,
    TargetJoint2D,
    WheelJoint2D,
)
from tumble.physics.joints.joints3d import (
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
from tumble.physics.joints.settings import Axis, Bounce, Drive, Motor, Passive, Spring
from tumble.physics.material import PhysicsMaterial
from tumble.physics.pre_solve import Contact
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
from tumble.physics.shapes2d import Capsule2D, Chain, Circle, Polygon, Rectangle, Shape2D, Tilemap
from tumble.physics.snapshot import Snapshot
from tumble.physics.soft.body import SoftBody
from tumble.physics.soft.making import cloth_grid
from tumble.physics.soft.tears import TearEvent
from tumble.physics.world2d import Collider2D, Rigidbody2D, World2D
from tumble.physics.world3d import Collider, Rigidbody, World

__all__ = [
    "AreaEffector",
    "Articulation",
    "Axis",
    "BallJoint",
    "BodyGroup",
    "Bounce",
    "Bounds",
    "Box",
    "BuoyancyEffector",
    "Capsule",
    "Capsule2D",
    "Chain",
    "Circle",
    "ClosestPoints",
    "Collider",
    "Collider2D",
    "Collision",
    "CollisionDetection",
    "Combine",
    "ConfigurableJoint",
    "Constraints",
    "Contact",
    "ContactPoint",
    "ConvexHull",
    "Cylinder",
    "Difference",
    "DistanceJoint",
    "DistanceJoint2D",
    "Drive",
    "FixedJoint",
    "FixedJoint2D",
    "ForceMode",
    "FrictionJoint2D",
    "GearJoint",
    "GearJoint2D",
    "HeightField",
    "HingeJoint",
    "HingeJoint2D",
    "Hit",
    "Hits",
    "Interpolation",
    "Joint",
    "Mesh",
    "Motor",
    "Passive",
    "Phase",
    "PhysicsMaterial",
    "Plane",
    "PointEffector",
    "Polygon",
    "PulleyJoint",
    "PulleyJoint2D",
    "Quaternion",
    "Rectangle",
    "RelativeJoint2D",
    "Rigidbody",
    "Rigidbody2D",
    "Shape",
    "Shape2D",
    "SliderJoint",
    "SliderJoint2D",
    "Snapshot",
    "SoftBody",
    "Sphere",
    "Spring",
    "SpringJoint",
    "SpringJoint2D",
    "SurfaceEffector",
    "TargetJoint2D",
    "TearEvent",
    "Tilemap",
    "TriggerEvent",
    "Vector2",
    "Vector3",
    "WheelJoint2D",
    "World",
    "World2D",
    "cloth_grid",
    "first_difference",
]
