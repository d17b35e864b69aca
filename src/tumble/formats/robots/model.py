"""What both formats are read into: a tree of links, in the file's own axes, with +Z up."""

from __future__ import annotations

import math
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal, NamedTuple

import numpy as np

from tumble.formats.robots.documents import MAX_DEPTH
from tumble.physics import Quaternion, Vector3, World
from tumble.scene import description as d
from tumble.scene.conversion.values import to_engine

# Turns a shape that stands along +Y, as Tumble's do, to stand along +Z.
ALONG_Z = Quaternion(math.sqrt(0.5), 0, 0, math.sqrt(0.5))


class Pose(NamedTuple):
    position: Vector3 = Vector3.zero
    rotation: Quaternion = Quaternion.identity

    def then(self, local: Pose) -> Pose:
        position = self.position + self.rotation * local.position
        return Pose(position, self.rotation * local.rotation)

    @property
    def inverse(self) -> Pose:
        return Pose(-(self.rotation.inverse * self.position), self.rotation.inverse)


def matrix_of(rotation: Quaternion) -> d.Points:
    return np.array([tuple(rotation * Vector3(*axis)) for axis in np.eye(3)]).T


def rotation_of(matrix: d.Points) -> Quaternion:
    return Quaternion.look_rotation(-matrix[:, 2], matrix[:, 1])


class Inertial(NamedTuple):
    mass: float
    center: d.Points
    tensor: d.Points  # About the centre. kg·m²

    @staticmethod
    def of(mass: float, center: Any, axes: Quaternion, moments: Any) -> Inertial:
        turn = matrix_of(axes)
        return Inertial(mass, np.array(center), turn @ np.diag(tuple(moments)) @ turn.T)

    def moved(self, pose: Pose) -> Inertial:
        turn = matrix_of(pose.rotation)
        center = turn @ self.center + tuple(pose.position)
        return Inertial(self.mass, center, turn @ self.tensor @ turn.T)

    def joined(self, other: Inertial) -> Inertial:
        """The two as one, by the parallel axis theorem."""
        if (mass := self.mass + other.mass) == 0:
            return self
        apart = other.center - self.center
        spread = (
            (apart @ apart * np.eye(3) - np.outer(apart, apart)) * self.mass * other.mass / mass
        )
        center = self.center + apart * other.mass / mass
        return Inertial(mass, center, self.tensor + other.tensor + spread)


MASSLESS = Inertial(0, np.zeros(3), np.zeros((3, 3)))


def solid(shapes: list[tuple[d.Shape, Pose]]) -> Inertial:
    """What these shapes have at the density of water."""
    if not (solids := [pair for pair in shapes if not isinstance(pair[0], d.Plane)]):
        return MASSLESS
    body = World().add_rigidbody(density=1000)
    for shape, (position, rotation) in solids:
        body.add_collider(to_engine(shape), position=position, rotation=rotation)
    moments = body.inertia_tensor_rotation, body.inertia_tensor
    return Inertial.of(body.mass, body.center_of_mass, *moments)


@dataclass(eq=False)
class Geometry:
    shape: d.Shape
    pose: Pose
    name: str | None = None
    material: d.Material | None = None
    color: str | None = None  # Only for the world's, which have no link to give them one.


class Visual(NamedTuple):
    """A mesh file that is only drawn."""

    path: Path
    pose: Pose
    scale: Vector3
    color: str | None


@dataclass(eq=False)
class Joint:
    """Its anchor and axis are in its link's frame. Its numbers are radians or metres."""

    name: str
    kind: Literal["hinge", "slider", "ball"]
    anchor: Vector3 = Vector3.zero
    axis: Vector3 = Vector3.right
    limits: tuple[float, float] | None = None  # A ball's upper one bounds its swing and its twist.
    reference: float = 0.0  # Its position where the file places its link.
    start: float = 0.0
    friction: float = 0.0
    armature: float = 0.0
    damping: float = 0.0
    stiffness: float = 0.0
    rest: float = 0.0
    drive: d.AxisDrive | None = None  # Its target is set to `start`.

    def start_within_limits(self) -> None:
        low, high = self.limits or (-math.inf, math.inf)
        self.start = 0.0 if self.kind == "ball" else min(max(self.reference, low), high)


@dataclass(eq=False)
class Link:
    """Its joints act in turn. With none it is welded to its parent, unless it is free."""

    name: str
    parent: Link | None  # Always an earlier link; None is the world.
    pose: Pose  # In its parent's frame.
    inertial: Inertial = MASSLESS
    joints: list[Joint] = field(default_factory=list)
    geometry: list[Geometry] = field(default_factory=list)
    visuals: list[Visual] = field(default_factory=list)
    is_free: bool = False
    is_kinematic: bool = False
    gravity_scale: float = 1.0
    color: str | None = None


class Coupling(NamedTuple):
    """follower = offset + multiplier · leader."""

    follower: Joint
    leader: Joint
    multiplier: float
    offset: float


class Tendon(NamedTuple):
    """Acts on first + ratio · second, in radians or metres."""

    name: str
    first: Joint
    second: Joint
    ratio: float
    axis: d.Axis


class Cable(NamedTuple):
    """Acts on the distance between a point of one link and a point of another."""

    name: str
    links: tuple[Link | None, Link | None]
    points: tuple[Vector3, Vector3]
    axis: d.Axis


class Loop(NamedTuple):
    """Pins a point of one link to a point of another, or welds them as they stand."""

    name: str
    links: tuple[Link | None, Link | None]
    points: tuple[Vector3, Vector3] | None


@dataclass
class Robot:
    name: str
    links: list[Link]
    couplings: list[Coupling] = field(default_factory=list)
    tendons: list[Tendon] = field(default_factory=list)
    loops: list[Loop | Cable] = field(default_factory=list)
    geometry: list[Geometry] = field(default_factory=list)  # The world's.
    gravity: Vector3 | None = None


def leader_of(joint: Joint, couplings: dict[Joint, Coupling]) -> Coupling:
    """Follows a chain of couplings, which are listed by their followers, to its head."""
    whole, seen = Coupling(joint, joint, 1, 0), {joint}
    while (
        (link := couplings.get(whole.leader)) and link.leader not in seen and len(seen) < MAX_DEPTH
    ):
        seen.add(link.leader)
        offset = whole.offset + whole.multiplier * link.offset
        whole = Coupling(joint, link.leader, whole.multiplier * link.multiplier, offset)
    return whole


def color_of(rgba: Any) -> str:
    return "#" + bytes(round(255 * min(max(float(part), 0), 1)) for part in rgba[:3]).hex()
