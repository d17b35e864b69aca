"""A description's joints: glTF's generic six-axis joint, and the engine's own joint classes."""

import math
from typing import Literal

from tumble.scene.description.values import (
    IDENTITY,
    ZERO,
    FrozenRecord,
    Key,
    Limits,
    Quat,
    Record,
    Rotation,
    Value,
    Vec2,
    Vec3,
    Vector,
    snake_case,
)


class Attachment(FrozenRecord, frozen=True, kw_only=True):
    """One of a joint's two frames, in world space as the scene starts."""

    body: Key | None  # The node whose body carries it; None is the world.
    position: Vec3
    rotation: Quat


class Limit(FrozenRecord, frozen=True, kw_only=True):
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


class Drive(FrozenRecord, frozen=True, kw_only=True):
    """Pushes frame b on one of frame a's axes: stiffness·(target − x) + damping·(speed − v)."""

    kind: Literal["linear", "angular"]
    axis: int
    target: float = 0.0  # Metres or degrees.
    speed: float = 0.0  # m/s or rad/s
    stiffness: float = 0.0  # Per metre or per radian.
    damping: float = 0.0
    max_force: float = math.inf
    is_acceleration: bool = False  # Stiffness and damping are per unit of effective mass.


class Joint(Record, kw_only=True, tag="six_axis"):
    """Limits and drives between two frames, which need not start together."""

    name: str
    id: str = ""
    a: Attachment
    b: Attachment
    limits: tuple[Limit, ...] = ()
    drives: tuple[Drive, ...] = ()
    break_force: float = math.inf
    break_torque: float = math.inf
    enable_collision: bool = False


class Motor(FrozenRecord, frozen=True):
    speed: float = 0.0
    max_force: float = math.inf
    free_spin: bool = False


class Bounce(FrozenRecord, frozen=True):
    bounciness: float
    threshold: float = 0.0


class Spring(FrozenRecord, frozen=True):
    stiffness: float
    damping: float = 0.0


class Passive(FrozenRecord, frozen=True, kw_only=True):
    armature: float = 0.0
    damping: float = 0.0
    stiffness: float = 0.0
    rest: float = 0.0


class AxisDrive(FrozenRecord, frozen=True, kw_only=True):
    """The engine's `Drive`."""

    target: float = 0.0
    stiffness: float = 0.0
    damping: float = 0.0
    max_force: float = math.inf
    target_speed: float = 0.0
    max_speed: float = math.inf


class Axis(FrozenRecord, frozen=True, kw_only=True):
    limits: Limits | None = None
    motor: Motor | None = None
    drive: AxisDrive | None = None
    friction: float = 0.0
    limit_spring: Spring | None = None
    limit_bounce: Bounce | None = None
    passive: Passive | None = None


FREE, LOCKED = Axis(), Axis(limits=(0.0, 0.0))


class EngineJoint(Record, kw_only=True, tag=lambda name: snake_case(name).removesuffix("_joint")):
    """Stands for the engine's joint class of the same name, which is 2D if its bodies are.

    Body `a` is measured relative to `b`. The joint holds an anchor point and a frame on each body,
    in that body's unscaled local space. A frame's X is the joint's axis, and the joint's
    coordinates are zero where the two frames coincide.
    """

    id: str = ""
    name: str | None = None
    a: Key | None = None
    b: Key | None = None  # None is the world.
    point_on_a: Vector = ZERO
    point_on_b: Vector = ZERO
    frame_on_a: Rotation = IDENTITY
    frame_on_b: Rotation = IDENTITY
    # If set, the points and frames are in world space, at the scene's start.
    in_world: bool = False
    break_force: float = math.inf
    break_torque: float = math.inf
    enable_collision: bool = False
    breakable: bool = True
    enabled: bool = True
    ignore_static_colliders: bool = False
    # Connected joints that give the same name here make an articulation, with `a` as the child.
    articulation: str | None = None
    user_data: Value = None


class _OneAxis(EngineJoint, kw_only=True):
    limits: Limits | None = None
    motor: Motor | None = None
    drive: AxisDrive | None = None
    friction: float = 0.0
    limit_spring: Spring | None = None
    limit_bounce: Bounce | None = None
    passive: Passive | None = None


class FixedJoint(EngineJoint, kw_only=True):
    pass


class HingeJoint(_OneAxis, kw_only=True):
    angle: float = 0.0  # Degrees. Only its whole turns count: the poses give the rest.
    use_connected_anchor: bool = True  # Only a 2D hinge can do without.


class SliderJoint(_OneAxis, kw_only=True):
    pass


class DistanceJoint(_OneAxis, kw_only=True):
    length: float | None = None  # None, here and below, takes the value at the scene's start.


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


class GearJoint(_OneAxis, kw_only=True):
    """Its bodies are those of its hinges, which come before it."""

    hinge_a: str
    hinge_b: str
    ratio: float = 1.0


class BallJoint(EngineJoint, kw_only=True):
    swing_limit: float | Vec2 | None = None
    twist_limits: Limits | None = None
    limit_spring: Spring | None = None
    limit_bounce: Bounce | None = None
    passive: Passive | None = None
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
    swing_limit_bounce: Bounce | None = None
    total_angle: Axis = FREE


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
