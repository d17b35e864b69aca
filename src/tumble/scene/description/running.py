"""What a saved game holds beyond a level. Its keys are those of the description that holds it."""

# msgspec gives each instance its own copy of an empty list or dict.
# ruff: noqa: RUF012

from typing import Annotated, Literal

from msgspec import Meta

from tumble.scene.description.scripts import Script
from tumble.scene.description.values import Key, Record, Value

Seconds = Annotated[float, Meta(ge=0)]
Count = Annotated[int, Meta(ge=0, lt=2**53)]
Stage = Literal[
    "frame",
    "step",
    "fixed_update",
    "events",
    "events_2d",
    "hits",
    "timers",
    "update",
    "late_update",
]


class RunningWorld(Record, kw_only=True):
    parts: list[Key] = []  # Its bodies, colliders, joints, kits and soft bodies, oldest first.
    snapshot: bytes


class Clock(Record, kw_only=True):
    """What the worlds' own clocks leave out."""

    frame_count: Count = 0
    step_count: Count = 0
    delta_time: Seconds = 0.0
    unscaled_time: Seconds = 0.0
    unscaled_delta_time: Seconds = 0.0
    step_length: Seconds = 0.0  # What the worlds last shared, so that a change to one is noticed.


class Timer(Record, kw_only=True):
    at: Seconds  # Game time.
    target: Value
    method: str | None = None  # Of the script `target`. None destroys the target instead.
    repeat: Seconds | None = None
    owner: Key | None = None  # The script whose destruction cancels it.
    is_due: bool = False  # It fires in the step that the game was saved in.


class Call(Record, kw_only=True):
    """A callback that these scripts have yet to get."""

    name: str
    scripts: list[Key]
    argument: Value = None
    collider: Value = None  # For an event that comes through a collider and not through a body.


class Unfinished(Record, kw_only=True):
    """The rest of the step or frame from within which the game was saved."""

    stage: Stage | None = None  # The last that was begun.
    is_in_frame: bool = False
    calls: list[Call] = []
    destroy: list[Value] = []


class DestroyedNode(Record, kw_only=True):
    id: str = ""
    name: str
    parent: Key | None = None  # A node, or a destroyed one that comes earlier.
    tag: str | None = None
    body: Key | None = None
    user_data: Value = None


class RemovedPart(Record, kw_only=True):
    """A body, a collider, a joint or a soft body."""

    id: str = ""
    kind: str  # Its class in Tumble. A 2D soft body is a "SoftBody2D".
    number: Count  # The `id` that it had in its world.
    name: str
    owner: Key | None = None  # Its node.
    user_data: Value = None


class Running(Record, kw_only=True):
    digest: str = ""  # Ties `worlds` and `hierarchy` to the rest of the file.
    clock: Clock
    timers: list[Timer] = []  # In the order in which they fire.
    unstarted: list[Key] = []  # The scripts that still get `start`, in that order.
    ending: list[Key] = []  # Scripts that have had `on_destroy`, but are still on their objects.
    # By script, the Enters that await their Exits: the callbacks' common prefix, the number of the
    # other collider, and whether each Enter was heard.
    entered: dict[str, list[tuple[str, Count, tuple[bool, ...]]]] = {}
    unfinished: Unfinished | None = None
    camera: Key | None = None
    cursor_locked: bool = False  # This and the dead zone are the input's.
    dead_zone: float = 0.2
    # The velocities of the characters that `update` has moved, in this frame and in the one before.
    frame_moves: dict[str, tuple[float, ...]] = {}
    earlier_frame_moves: dict[str, tuple[float, ...]] = {}
    siblings: list[list[Key]] = []  # A node's children, wherever they are not oldest first.
    undecided: list[Key] = []  # Nodes whose body takes the dimension of its first collider.
    new_soft_bodies: list[Key] = []  # Nodes whose soft body has yet to take its first step.
    shared: list[Value] = []  # Values that several fields hold. One refers only to earlier ones.
    # What is gone, but is still named by a field or by an event.
    destroyed_nodes: list[DestroyedNode] = []
    destroyed_scripts: list[tuple[Key, Script]] = []  # Each with its node.
    removed_parts: list[RemovedPart] = []
    worlds: list[RunningWorld]
    hierarchy: dict[str, bytes] = {}  # Compressed arrays of doubles; see core/hierarchy/fields.h.
