"""The root of a description: its nodes, its world settings and its lists of everything else."""

# msgspec gives each instance its own copy of an empty list or dict.
# ruff: noqa: RUF012

from tumble.scene.description.bodies import Body, Collider
from tumble.scene.description.joints import AnyJoint
from tumble.scene.description.kits import Character, Ragdoll, Vehicle
from tumble.scene.description.running import Running
from tumble.scene.description.scripts import Script
from tumble.scene.description.shapes import Shape
from tumble.scene.description.soft_bodies import SoftBody
from tumble.scene.description.values import (
    IDENTITY,
    ONE,
    ZERO,
    Key,
    Points,
    Quat,
    Record,
    Value,
    Vec3,
    Vector,
)


class Node(Record, kw_only=True):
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
    soft_body: SoftBody | None = None
    scripts: list[Script] = []
    user_data: Value = None


class World(Record, kw_only=True):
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


class Description(Record, kw_only=True):
    source: str = ""  # The file, for messages.
    fixed_delta_time: float = 0.02
    time_scale: float = 1.0
    maximum_delta_time: float = 1 / 3
    layer_names: dict[int, str] | None = None  # Both worlds share them.
    input_axes: dict[str, tuple[list[str], list[str]]] = {}  # The negative and positive keys.
    input_buttons: dict[str, list[str]] = {}
    world: World | None = None
    world2d: World | None = None  # If None, it is created on demand with the settings of `world`.
    nodes: list[Node] = []
    colliders: list[Collider] = []  # Those that belong to no node or body.
    bodies: list[Body] = []  # Those that belong to no node.
    soft_bodies: list[SoftBody] = []  # Those that belong to no node.
    joints: list[AnyJoint] = []
    characters: list[Character] = []
    vehicles: list[Vehicle] = []
    ragdolls: list[Ragdoll] = []
    ignored_pairs: list[tuple[Key, Key]] = []  # Of bodies, colliders and soft bodies.
    # A simulation's rounding depends on the order in which bodies, colliders and scripts were
    # created. Those named here are created first, and the rest in the order they are written.
    creation_order: list[Key] = []
    shapes: dict[str, Shape] = {}
    tracks: dict[str, Points] = {}  # Rail tracks, each as closely spaced points.
    running: Running | None = None  # Only in a saved game.
    warnings: list[str] = []
