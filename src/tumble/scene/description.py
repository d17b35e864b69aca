"""A scene as plain data: what every file format is read into and written from.

Everything here follows Tumble's own conventions, so that only a format's reader knows that
format's: right-handed, metres, kilograms, degrees for angles, rad/s for rates, full sizes, and
`inf` for "no limit". Unions are tagged and new fields take defaults, so a format can add to them.
"""

import math
from typing import Literal

import numpy as np
from msgspec import Struct
from numpy.typing import NDArray

Vec3 = tuple[float, float, float]
Quat = tuple[float, float, float, float]
Points = NDArray[np.float64]  # (n, 3)
Triangles = NDArray[np.int64]  # (n, 3), indices of points
CombineMode = Literal["average", "geometric_mean", "minimum", "multiply", "maximum"]

ZERO: Vec3 = (0.0, 0.0, 0.0)
ONE: Vec3 = (1.0, 1.0, 1.0)
IDENTITY: Quat = (0.0, 0.0, 0.0, 1.0)


class _Shape(Struct, frozen=True, eq=False, tag=str.lower):
    """Sizes are before the node's scale. Shapes compare by identity, and colliders share them."""


class Sphere(_Shape, frozen=True):
    radius: float


class Box(_Shape, frozen=True):
    size: Vec3


class Capsule(_Shape, frozen=True):
    radius: float
    height: float  # Along Y, with both ends.


class Cylinder(_Shape, frozen=True):
    radius: float
    height: float


class ConvexHull(_Shape, frozen=True):
    points: Points  # May be flat: the hull is then given a little thickness.


class Mesh(_Shape, frozen=True):
    vertices: Points
    triangles: Triangles


class Plane(_Shape, frozen=True):
    """Solid below y = 0."""


Shape = Sphere | Box | Capsule | Cylinder | ConvexHull | Mesh | Plane


class Material(Struct, frozen=True, kw_only=True):
    static_friction: float = 0.6
    dynamic_friction: float = 0.6
    bounciness: float = 0.0
    friction_combine: CombineMode = "average"
    bounce_combine: CombineMode = "average"
    friction_priority: int = 0
    bounce_priority: int = 0


class Filter(Struct, frozen=True, kw_only=True):
    """Two colliders touch only if each accepts one of the other's groups.

    A collider that names no groups is in all of them.
    """

    groups: frozenset[str] = frozenset()
    only: frozenset[str] | None = None  # The groups it accepts; None for all.
    never: frozenset[str] = frozenset()


class Collider(Struct, kw_only=True):
    """Belongs to the nearest body on its node or above, and is static if there is none."""

    shape: Shape
    position: Vec3 = ZERO  # In the node's space.
    rotation: Quat = IDENTITY
    material: Material | None = None
    filter: Filter = Filter()
    is_trigger: bool = False
    compound: int | None = None  # The node that this trigger reports as, with its fellow parts.


class Body(Struct, kw_only=True):
    is_kinematic: bool = False
    mass: float | None = None
    velocity: Vec3 = ZERO  # In world space, as is the angular velocity.
    angular_velocity: Vec3 = ZERO
    gravity_scale: float = 1.0
    drag: float = 0.0
    angular_drag: float = 0.05
    # In the body's frame and never scaled. None takes them from the colliders.
    center_of_mass: Vec3 | None = None
    inertia_tensor: Vec3 | None = None
    inertia_tensor_rotation: Quat = IDENTITY


class Node(Struct, kw_only=True):
    name: str
    place: str = ""  # Where it is in the file, for messages.
    parent: int | None = None  # Always an earlier node.
    position: Vec3 = ZERO  # Relative to the parent, as are rotation and scale.
    rotation: Quat = IDENTITY
    scale: Vec3 = ONE
    body: Body | None = None
    colliders: list[Collider] = []


class Attachment(Struct, frozen=True, kw_only=True):
    """One of a joint's two frames, in world space as the scene starts."""

    body: int | None  # The node whose body carries it; None is the world.
    position: Vec3
    rotation: Quat


class Limit(Struct, frozen=True, kw_only=True):
    """Bounds frame b as seen from frame a, in metres or degrees.

    One axis bounds a signed offset or twist. Two bound the distance from the third axis, or the
    angle between the frames' third axes. Three bound the whole distance or the whole angle.
    """

    kind: Literal["linear", "angular"]
    axes: tuple[int, ...]
    lower: float = -math.inf
    upper: float = math.inf
    stiffness: float = math.inf  # N/m or N·m/rad beyond the bounds; inf is a hard limit.
    damping: float = 0.0  # N·s/m or N·m·s/rad


class Drive(Struct, frozen=True, kw_only=True):
    """Pushes frame b on one of frame a's axes: stiffness·(target − x) + damping·(speed − v)."""

    kind: Literal["linear", "angular"]
    axis: int
    target: float = 0.0  # Metres or degrees.
    speed: float = 0.0  # m/s or rad/s
    stiffness: float = 0.0  # Per metre or per radian.
    damping: float = 0.0
    max_force: float = math.inf
    is_acceleration: bool = False  # Stiffness and damping are per unit of effective mass.


class Joint(Struct, kw_only=True, tag="six_axis"):
    """Limits and drives between two frames, which need not start together."""

    name: str
    a: Attachment
    b: Attachment
    limits: tuple[Limit, ...] = ()
    drives: tuple[Drive, ...] = ()
    enable_collision: bool = False


class Description(Struct, kw_only=True):
    source: str = ""  # The file, for messages.
    nodes: list[Node] = []
    joints: list[Joint] = []
    warnings: list[str] = []
