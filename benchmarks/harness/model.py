"""Scenes as plain data, for any engine.

Metres, kilograms, seconds and radians; Y is up.
A 2D scene lies in the plane z = 0 and turns about Z.
This module and the adapters also run in the peers' environments, which have only NumPy.
"""

import itertools
import math
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]
Vector = tuple[float, ...]
Rotation = tuple[float, ...]  # A quaternion: x, y, z, w.

DT = 1 / 60
GRAVITY = 9.81
STILL: Vector = (0.0, 0.0, 0.0)
X, Y, Z = (1.0, 0.0, 0.0), (0.0, 1.0, 0.0), (0.0, 0.0, 1.0)
UPRIGHT: Rotation = (0.0, 0.0, 0.0, 1.0)


@dataclass(frozen=True, eq=False)
class Ball:
    radius: float


@dataclass(frozen=True, eq=False)
class Block:
    size: Vector

    @property
    def half(self) -> Vector:
        return self.size[0] / 2, self.size[1] / 2, self.size[2] / 2


@dataclass(frozen=True, eq=False)
class Pill:
    """A capsule about the segment from -`reach` to `reach` on Y."""

    radius: float
    reach: float


@dataclass(frozen=True, eq=False)
class Rock:
    """The convex hull of `points`, which have as many columns as the scene has dimensions."""

    points: Array


@dataclass(frozen=True, eq=False)
class Terrain:
    """Triangles that face up; in 2D a line from left to right, and `triangles` is empty."""

    points: Array
    triangles: Array


@dataclass(frozen=True, eq=False)
class Assembly:
    """Blocks on one driven body, each with its place and its angle about Z."""

    parts: tuple[tuple[Block, Vector, float], ...]


Shape = Ball | Block | Pill | Rock | Terrain | Assembly


@dataclass(slots=True)
class Body:
    shape: Shape
    position: Vector
    rotation: Rotation = UPRIGHT
    mass: float = 1.0  # Without mass it is fixed, or driven if it has a spin.
    velocity: Vector = STILL
    spin: float = 0.0  # rad/s about Z.
    friction: float = 0.6
    bounce: float = 0.0
    bullet: bool = False  # Asks for the engine's best continuous collision.

    @property
    def kind(self) -> str:
        return "dynamic" if self.mass else "kinematic" if self.spin else "static"

    @property
    def angle(self) -> float:
        return 2 * math.atan2(self.rotation[2], self.rotation[3])

    def local(self, point: Vector) -> Vector:
        return tuple(turn(inverse(self.rotation), np.subtract(point, self.position)).tolist())


@dataclass
class Joint:
    """Holds `child` to `parent` (indices) at `anchor`. In 2D every joint is a hinge about Z."""

    parent: int
    child: int
    anchor: Vector
    axis: Vector = Z
    hinge: bool = False
    limit: float | None = None  # Either way about a hinge's axis, or else the swing away from it.


@dataclass
class Scene:
    dim: int
    bodies: list[Body] = field(default_factory=list)
    joints: list[Joint] = field(default_factory=list)
    gravity: float = GRAVITY
    sleep: bool = False

    def add(self, body: Body) -> int:
        self.bodies.append(body)
        return len(self.bodies) - 1

    def start(self) -> Array:
        """A row for each body: its position, then its rotation."""
        return np.array([(*body.position, *body.rotation) for body in self.bodies])

    def dynamic(self) -> Array:
        return np.array([body.mass > 0 for body in self.bodies])


def about(axis: Vector, angle: float) -> Rotation:
    return (*(math.sin(angle / 2) * a for a in axis), math.cos(angle / 2))


def inverse(rotation: Any) -> Array:
    return np.asarray(rotation) * (-1, -1, -1, 1)


def turn(rotation: Any, vector: Any) -> Array:
    """Rotates vectors. Either argument may be one or many."""
    axis, w = np.asarray(rotation)[..., :3], np.asarray(rotation)[..., 3:]
    return np.asarray(vector + 2 * np.cross(axis, np.cross(axis, vector) + w * np.asarray(vector)))


def compose(second: Any, first: Any) -> Rotation:
    (*u, a), (*v, b) = second, first
    vector = np.multiply(a, v) + np.multiply(b, u) + np.cross(u, v)
    return (*vector.tolist(), float(a * b - np.dot(u, v)))


def between(start: Vector, end: Vector) -> Rotation:
    """The shortest turn from one unit vector to another, which must not be its opposite."""
    rotation = np.append(np.cross(start, end), 1 + np.dot(start, end))
    return tuple((rotation / np.linalg.norm(rotation)).tolist())


def joint_frame(body: Body, joint: Joint, axis: Vector) -> tuple[Vector, Rotation]:
    """The joint as `body` sees it, for an engine whose joints work about their own `axis`."""
    return body.local(joint.anchor), compose(inverse(body.rotation), between(axis, joint.axis))


def volume(shape: Shape, dim: int) -> float:
    """Area in 2D. The shapes that are never dynamic count as 1."""
    match shape:
        case Ball(r):
            return math.pi * r * r * (4 / 3 * r if dim == 3 else 1)
        case Block(size):
            return math.prod(size[:dim])
        case Pill(r, reach):
            return volume(Ball(r), dim) + 2 * reach * (math.pi * r * r if dim == 3 else 2 * r)
        case Rock(points):
            # Cones from the origin over each facet: a plane n·p = 1 with no point beyond it.
            corners = points[list(itertools.combinations(range(len(points)), dim))]
            normals = np.linalg.solve(corners, np.ones((len(corners), dim, 1)))[..., 0]
            facets = corners[(normals @ points.T).max(axis=1) < 1 + 1e-9]
            return float(np.abs(np.linalg.det(facets)).sum() / math.factorial(dim))
    return 1.0
