"""A scene as plain data: what every file format is read into and written from.

Everything here follows Tumble's own conventions, so that only a format's reader knows that
format's: right-handed, metres, kilograms, degrees for angles, rad/s for rates, full sizes, and
`inf` for "no limit". A field means what the engine's property of the same name does.

These structs are also the `.tumble.json` format. A new field needs a default; to rename or remove
one, or to change a default, needs a new version of that format.
"""

import math
import re
from typing import Any, Literal

import numpy as np
from msgspec import Struct
from numpy.typing import NDArray

Vec2 = tuple[float, float]
Vec3 = tuple[float, float, float]
Quat = tuple[float, float, float, float]
Vector = tuple[float, ...]  # Two numbers or three. 2D ignores a third.
Rotation = Quat | float  # A number is degrees about Z.
Spin = Vec3 | float  # A number is about Z.
Limits = tuple[float, float]
Points = NDArray[np.float64]  # (n, 3), or (n, 2) in 2D.
Triangles = NDArray[np.int64]  # (n, 3), indices of points
CombineMode = Literal["average", "geometric_mean", "minimum", "multiply", "maximum"]
Constraint = Literal[
    "position_x", "position_y", "position_z", "rotation_x", "rotation_y", "rotation_z"
]

# A node's index, or the `id` of anything. Where a body is wanted, a node stands for its body.
Key = int | str

# A script's field: None, bool, int, float, str, or a list or a str-keyed dict of values. A dict
# whose one key starts with "$" is something else: {"$ref": key} is that object, collider, joint or
# script, {"$transform": key} and {"$rigidbody": key} are a node's, and {"$vector": [x, y, z]} and
# {"$quaternion": [x, y, z, w]} are what they say. `fields.py` has the rest.
Value = Any

ZERO: Vec3 = (0.0, 0.0, 0.0)
ONE: Vec3 = (1.0, 1.0, 1.0)
IDENTITY: Quat = (0.0, 0.0, 0.0, 1.0)


def snake_case(name: str) -> str:
    return re.sub(r"(?<=[a-z])(?=[A-Z0-9])", "_", name).lower()


class _Data(Struct, omit_defaults=True, forbid_unknown_fields=True):
    pass


class _Frozen(Struct, frozen=True, omit_defaults=True, forbid_unknown_fields=True):
    pass


class _Shape(_Frozen, frozen=True, eq=False, tag=snake_case):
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
    max_vertices: int = 255


class Mesh(_Shape, frozen=True):
    vertices: Points
    triangles: Triangles


class HeightField(_Shape, frozen=True):
    heights: Points  # [z, x]
    spacing: Vec2 = (1.0, 1.0)


class Plane(_Shape, frozen=True):
    """Solid below y = 0."""


class Circle(_Shape, frozen=True):
    radius: float


class Rectangle(_Shape, frozen=True):
    size: Vec2


class Capsule2D(_Shape, frozen=True):
    radius: float
    height: float


class Polygon(_Shape, frozen=True):
    points: Points


class Chain(_Shape, frozen=True):
    points: Points
    loop: bool = False


Shape3D = Sphere | Box | Capsule | Cylinder | ConvexHull | Mesh | HeightField | Plane
Shape2D = Circle | Rectangle | Capsule2D | Polygon | Chain
Shape = Shape3D | Shape2D


class Material(_Frozen, frozen=True, kw_only=True):
    static_friction: float = 0.6
    dynamic_friction: float = 0.6
    bounciness: float = 0.0
    rolling_friction: float = 0.0
    friction_combine: CombineMode = "average"
    bounce_combine: CombineMode = "average"
    friction_priority: int = 0
    bounce_priority: int = 0


class AreaEffector(_Frozen, frozen=True, kw_only=True, tag="area"):
    force: Vector | None = None
    mode: Literal["force", "acceleration"] = "force"
    drag: float = 0.0
    angular_drag: float = 0.0


class PointEffector(_Frozen, frozen=True, kw_only=True, tag="point"):
    force: float
    falloff: Literal["constant", "inverse_linear", "inverse_squared"] = "constant"
    mode: Literal["force", "acceleration"] = "force"
    drag: float = 0.0
    angular_drag: float = 0.0


class BuoyancyEffector(_Frozen, frozen=True, kw_only=True, tag="buoyancy"):
    density: float = 1000.0
    surface_level: float | None = None
    flow: Vector | None = None
    drag: float = 2.0
    angular_drag: float = 2.0


Effector = AreaEffector | PointEffector | BuoyancyEffector


class Filter(_Frozen, frozen=True, kw_only=True):
    """Two colliders touch only if each accepts one of the other's groups.

    A collider that names no groups is in all of them.
    """

    groups: frozenset[str] = frozenset()
    only: frozenset[str] | None = None  # The groups it accepts; None for all.
    never: frozenset[str] = frozenset()


class Pose(_Frozen, frozen=True):
    """Where the engine holds a part, to the last bit, if its node's transform rounds differently.

    It is ignored once the node is moved elsewhere.
    """

    position: Vector
    rotation: Rotation


class Collider(_Data, kw_only=True):
    """On a node, it belongs to the nearest body there or above, and is static if there is none."""

    id: str = ""
    name: str | None = None  # None takes its node's, or its body's.
    shape: Shape | str  # A text is a key of the description's `shapes`.
    position: Vector = ZERO  # In the space of its node; without one, of its body or the world.
    rotation: Rotation = IDENTITY
    is_scaled: bool = True  # Whether the shape takes its node's scale.
    material: Material | None = None  # None is the usual one; in a body's own list, the body's.
    layer: int | None = None  # None takes its node's, or its body's.
    filter: Filter = Filter()  # In 3D only; it takes the place of `layer`.
    is_trigger: bool = False
    enabled: bool = True
    one_way: bool = False
    surface_velocity: Vector | None = None
    effector: Effector | None = None
    compound: Key | None = None  # The node that this trigger reports as, with its fellow parts.
    exact: Pose | None = None
    user_data: Value = None


class ConstantForce(_Data, kw_only=True):
    """Pushes a node's body in every step: along the world's axes, and along its own."""

    id: str = ""
    force: Vector = ZERO
    relative_force: Vector = ZERO
    torque: Spin = ZERO
    relative_torque: Spin = ZERO
    enabled: bool = True


class Body(_Data, kw_only=True):
    id: str = ""
    name: str | None = None  # None takes its node's.
    is_2d: bool = False
    position: Vector = ZERO  # Only for a body without a node, as is the rotation.
    rotation: Rotation = IDENTITY
    is_kinematic: bool = False
    is_independent: bool = False  # If kinematic, it does not go along with a body above it.
    mass: float | None = None
    density: float | None = None
    velocity: Vector = ZERO  # In world space, as is the angular velocity.
    angular_velocity: Spin = ZERO
    use_gravity: bool = True
    gravity_scale: float = 1.0
    drag: float = 0.0
    angular_drag: float = 0.05
    drag_coefficient: float = 0.0
    drag_area: float | None = None
    max_angular_velocity: float = 1000.0
    constraints: tuple[Constraint, ...] = ()  # What is frozen.
    interpolation: Literal["none", "interpolate", "extrapolate"] = "none"
    collision_detection: Literal[
        "discrete", "continuous", "continuous_dynamic", "continuous_speculative"
    ] = "continuous"
    is_sleeping: bool = False
    # In the body's frame and never scaled. None takes them from the colliders.
    center_of_mass: Vector | None = None
    inertia_tensor: Spin | None = None
    inertia_tensor_rotation: Quat = IDENTITY
    # These three are for its own list of colliders, and for those added after loading.
    material: Material | None = None
    layer: int = 0
    is_trigger: bool = False
    constant_force: ConstantForce | None = None
    colliders: list[Collider] = []  # Those that belong to no node.
    collider_order: list[str] = []  # The ids of all its colliders, if not oldest first.
    exact: Pose | None = None
    user_data: Value = None


class Script(_Data, kw_only=True):
    """Only a name: whoever loads the scene says which class it stands for."""

    name: str
    id: str = ""
    enabled: bool = True
    fields: dict[str, Value] = {}


class Node(_Data, kw_only=True):
    name: str
    id: str = ""
    place: str = ""  # Where it is in the file, for messages.
    parent: Key | None = None
    position: Vec3 = ZERO  # Relative to the parent, as are rotation and scale.
    rotation: Quat = IDENTITY
    scale: Vec3 = ONE
    tag: str | None = None
    layer: int | None = None
    active: bool = True
    color: str | None = None
    model: str | None = None  # A path that the reader has checked, as is the sprite.
    sprite: str | None = None
    hidden: bool = False
    body: Body | None = None
    colliders: list[Collider] = []
    scripts: list[Script] = []
    user_data: Value = None


class Attachment(_Frozen, frozen=True, kw_only=True):
    """One of a joint's two frames, in world space as the scene starts."""

    body: Key | None  # The node whose body carries it; None is the world.
    position: Vec3
    rotation: Quat


class Limit(_Frozen, frozen=True, kw_only=True):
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


class Drive(_Frozen, frozen=True, kw_only=True):
    """Pushes frame b on one of frame a's axes: stiffness·(target − x) + damping·(speed − v)."""

    kind: Literal["linear", "angular"]
    axis: int
    target: float = 0.0  # Metres or degrees.
    speed: float = 0.0  # m/s or rad/s
    stiffness: float = 0.0  # Per metre or per radian.
    damping: float = 0.0
    max_force: float = math.inf
    is_acceleration: bool = False  # Stiffness and damping are per unit of effective mass.


class Joint(_Data, kw_only=True, tag="six_axis"):
    """Limits and drives between two frames, which need not start together."""

    name: str
    id: str = ""
    a: Attachment
    b: Attachment
    limits: tuple[Limit, ...] = ()
    drives: tuple[Drive, ...] = ()
    enable_collision: bool = False


class Motor(_Frozen, frozen=True):
    speed: float = 0.0
    max_force: float = math.inf


class Spring(_Frozen, frozen=True):
    stiffness: float
    damping: float = 0.0


class AxisDrive(_Frozen, frozen=True, kw_only=True):
    """The engine's `Drive`."""

    target: float = 0.0
    stiffness: float = 0.0
    damping: float = 0.0
    max_force: float = math.inf
    target_speed: float = 0.0


class Axis(_Frozen, frozen=True, kw_only=True):
    limits: Limits | None = None
    motor: Motor | None = None
    drive: AxisDrive | None = None
    friction: float = 0.0
    limit_spring: Spring | None = None


FREE, LOCKED = Axis(), Axis(limits=(0.0, 0.0))


class EngineJoint(_Data, kw_only=True, tag=lambda name: snake_case(name).removesuffix("_joint")):
    """The engine's joint class of the same name, 2D if its bodies are: `a` is measured from `b`.

    It holds a point and a frame on each body, in that body's own unscaled space. A frame's X is
    the joint's axis, and the joint is at its zero where the two frames agree.
    """

    id: str = ""
    name: str | None = None
    a: Key | None = None
    b: Key | None = None  # None is the world.
    point_on_a: Vector = ZERO
    point_on_b: Vector = ZERO
    frame_on_a: Rotation = IDENTITY
    frame_on_b: Rotation = IDENTITY
    in_world: bool = False  # Those four are in world space instead, as the scene starts.
    break_force: float = math.inf
    break_torque: float = math.inf
    enable_collision: bool = False
    user_data: Value = None


class _OneAxis(EngineJoint, kw_only=True):
    limits: Limits | None = None
    motor: Motor | None = None
    drive: AxisDrive | None = None
    friction: float = 0.0
    limit_spring: Spring | None = None


class FixedJoint(EngineJoint, kw_only=True):
    pass


class HingeJoint(_OneAxis, kw_only=True):
    pass


class SliderJoint(_OneAxis, kw_only=True):
    pass


class DistanceJoint(_OneAxis, kw_only=True):
    length: float | None = None  # None is as the scene starts, here and below.


class SpringJoint(EngineJoint, kw_only=True):
    rest_length: float | None = None
    stiffness: float = 10.0
    damping: float = 0.0
    limits: Limits | None = None


class PulleyJoint(EngineJoint, kw_only=True):
    pulley_a: Vector
    pulley_b: Vector
    ratio: float = 1.0
    length: float | None = None


class GearJoint(EngineJoint, kw_only=True):
    """Its bodies are those of its hinges, which come before it."""

    hinge_a: str
    hinge_b: str
    ratio: float = 1.0


class BallJoint(EngineJoint, kw_only=True):
    swing_limit: float | Vec2 | None = None
    twist_limits: Limits | None = None
    limit_spring: Spring | None = None
    friction: float = 0.0
    drive: AxisDrive | None = None
    target_rotation: Quat = IDENTITY


class ConfigurableJoint(EngineJoint, kw_only=True):
    x: Axis = LOCKED
    y: Axis = LOCKED
    z: Axis = LOCKED
    angular_x: Axis = LOCKED
    angular_y: Axis = LOCKED
    angular_z: Axis = LOCKED
    distance: Axis = FREE
    distance_axes: str = "xyz"
    swing_limit: float | Vec2 | None = None
    swing_limit_spring: Spring | None = None


class WheelJoint(EngineJoint, kw_only=True):
    stiffness: float
    damping: float = 0.0
    limits: Limits | None = None
    motor: Motor | None = None
    friction: float = 0.0


class TargetJoint(EngineJoint, kw_only=True):
    """`point_on_b` is the target."""

    stiffness: float
    damping: float = 0.0
    max_force: float = math.inf


class RelativeJoint(EngineJoint, kw_only=True):
    linear_offset: Vector | None = None
    angular_offset: float | None = None
    angle_at_start: float | None = None  # Whole turns are counted from it.
    max_force: float = math.inf
    max_torque: float = math.inf
    correction_scale: float = 0.3


class FrictionJoint(EngineJoint, kw_only=True):
    max_force: float = 1.0
    max_torque: float = 1.0


AnyJoint = (
    Joint
    | FixedJoint
    | HingeJoint
    | SliderJoint
    | DistanceJoint
    | SpringJoint
    | PulleyJoint
    | GearJoint
    | BallJoint
    | ConfigurableJoint
    | WheelJoint
    | TargetJoint
    | RelativeJoint
    | FrictionJoint
)


class Character(_Data, kw_only=True):
    """A character controller, 2D if its capsule is. None takes the usual value in metres."""

    id: str = ""
    collider: str  # A capsule on a kinematic body.
    step_offset: float | None = None
    slope_limit: float = 45.0
    skin_width: float | None = None
    push_force: float | None = None
    mass: float = 70.0
    gravity_scale: float = 1.0
    rise_speed: float = 0.0
    desired_velocity: Vector | None = None
    standing_height: float | None = None  # While it crouches.
    user_data: Value = None


class Suspension(_Frozen, frozen=True, kw_only=True):
    travel: float = 0.3
    stiffness: float | None = None
    damping: float | None = None
    target: float = 0.5
    anti_roll: float = 0.0


class Tyre(_Frozen, frozen=True, kw_only=True):
    friction: float = 1.0
    forward: Vec3 = (0.08, 0.5, 0.95)
    sideways: Vec3 = (0.1, 0.6, 0.95)
    rolling_resistance: float = 0.015


class Engine(_Frozen, frozen=True, kw_only=True):
    torque_curve: tuple[Vec2, ...]
    idle_rpm: float = 900.0
    inertia: float = 0.2
    braking: float = 0.1
    governed: bool = False


class Gearbox(_Frozen, frozen=True, kw_only=True):
    ratios: tuple[float, ...] = (3.3, 2.1, 1.55, 1.2, 0.95)
    reverse: float = 3.2
    final_drive: float = 3.9
    automatic: bool = True
    shift_up: float = 0.88
    shift_down: float = 0.45
    shift_time: float = 0.3
    clutch_torque: float = math.inf
    efficiency: float = 0.9


class Wheel(_Data, kw_only=True):
    id: str = ""
    name: str = "Wheel"
    position: Vec3  # Its centre at full compression, in the body's unscaled space.
    radius: float = 0.35
    width: float = 0.25
    mass: float = 20.0
    suspension: Suspension = Suspension()
    tyre: Tyre = Tyre()
    drive: float = 0.0
    steers: bool = False
    skid_steer: float = 0.0
    max_brake_torque: float = 1500.0
    max_handbrake_torque: float = 0.0
    cast: Literal["ray", "sphere", "cylinder"] = "ray"
    sprung_mass: float | None = None
    spin_damping: float = 0.0
    force_height: float = 0.0
    motor_torque: float = 0.0
    brake_torque: float = 0.0
    steer_angle: float = 0.0
    user_data: Value = None


class Vehicle(_Data, kw_only=True):
    id: str = ""
    name: str | None = None  # None takes its body's.
    body: Key
    wheels: list[Wheel] = []
    engine: Engine | None = None
    gearbox: Gearbox = Gearbox()
    max_steer_angle: float = 35.0
    axle_lock: float = 0.0
    center_lock: float = 0.0
    traction_control: bool = True
    anti_lock: bool = True
    throttle: float = 0.0
    brake: float = 0.0
    handbrake: float = 0.0
    steer: float = 0.0
    clutch: float = 0.0
    gear: int | None = None
    track: str | None = None  # A key of the description's `tracks`.
    hitches: list[tuple[str, str | None]] = []  # Each joint, and the trailer that it pulls.
    front_axle: str | None = None  # These two are the vehicles that a carriage is made of.
    animal: str | None = None
    own_bodies: list[Key] = []  # They are removed with it.
    user_data: Value = None


class World(_Data, kw_only=True):
    gravity: Vector = (0.0, -9.81, 0.0)
    substeps: int = 4
    allow_sleep: bool = True
    sleep_threshold: float = 0.05
    bounce_threshold: float = 1.0
    wind: Vector = ZERO
    air_density: float = 1.225
    units_per_metre: float | None = None  # In 2D only.
    default_angular_drag: float = 0.05  # For bodies that are added after loading.
    ignored_layers: list[tuple[int, int]] = []


class Description(_Data, kw_only=True):
    source: str = ""  # The file, for messages.
    fixed_delta_time: float = 0.02
    time_scale: float = 1.0
    maximum_delta_time: float = 1 / 3
    layer_names: dict[int, str] | None = None  # Both worlds share them.
    input_axes: dict[str, tuple[list[str], list[str]]] = {}  # Negative keys, and positive.
    input_buttons: dict[str, list[str]] = {}
    world: World | None = None
    world2d: World | None = None  # None is made when needed, with the settings of `world`.
    nodes: list[Node] = []
    colliders: list[Collider] = []  # Those that belong to no node or body.
    bodies: list[Body] = []  # Those that belong to no node.
    joints: list[AnyJoint] = []
    characters: list[Character] = []
    vehicles: list[Vehicle] = []
    ignored_pairs: list[tuple[Key, Key]] = []  # Of bodies and colliders.
    # The last bits of a simulation depend on the order in which bodies, colliders and scripts
    # were made. Those named here are made first, and the rest as they are written.
    creation_order: list[Key] = []
    shapes: dict[str, Shape] = {}
    tracks: dict[str, Points] = {}  # Rails, as points that are close together.
    warnings: list[str] = []
