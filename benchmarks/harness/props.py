"""The pieces that scenes are made of."""

import itertools
import math
from collections.abc import Callable

import numpy as np

from harness.model import (
    Array,
    Ball,
    Block,
    Body,
    Joint,
    Pill,
    Rotation,
    Scene,
    Terrain,
    Vector,
    X,
    Y,
    Z,
    about,
    compose,
    turn,
)

CUBE = Block((1.0, 1.0, 1.0))
LINK_PITCH = 0.4
LINK = Pill(0.06, 0.11)  # Shorter than the pitch, as Jolt's binding lets joined bodies collide.
LEVEL = about(Z, math.pi / 2)


def floor(dim: int, width: float, bounce: float = 0.0) -> Scene:
    """A scene with a slab whose top is at y = 0."""
    return Scene(dim, [Body(Block((width, 2.0, width)), (0.0, -1.0, 0.0), mass=0, bounce=bounce)])


def grid(dim: int, side: int, pitch: float) -> list[tuple[float, float]]:
    """(x, z) of a square of points about the origin, or in 2D of a row."""
    row = [(i - (side - 1) / 2) * pitch for i in range(side)]
    return list(itertools.product(row, row if dim == 3 else [0.0]))


def side_for(dim: int, count: float) -> int:
    """The side of the smallest `grid` with this many points."""
    return max(1, math.ceil(count ** (1 / (dim - 1)) - 1e-9))


def any_rotation(dim: int, random: np.random.Generator) -> Rotation:
    if dim == 2:
        return about(Z, random.uniform(-math.pi, math.pi))
    rotation = random.normal(size=4)
    return tuple((rotation / np.linalg.norm(rotation)).tolist())


def terrain(dim: int, side: int, pitch: float, height: Callable[[Array, Array], Array]) -> Terrain:
    x, z = np.array(grid(dim, side, pitch)).T
    points = np.column_stack([x, height(x, z), z])
    if dim == 2:
        return Terrain(points[:, :2], np.empty((0, 3), int))
    corner = np.arange(side * side).reshape(side, side)[:-1, :-1].reshape(-1, 1, 1)
    halves = np.array([(0, 1, side + 1), (0, side + 1, side)])
    return Terrain(points, (corner + halves).reshape(-1, 3))


def add_chain(scene: Scene, hook: Vector, links: int) -> Vector:
    """Links of 1 kg, held out level from a fixed hook. Returns the place of the free end."""
    x, y, z = hook
    last = scene.add(Body(Ball(0.01), hook, mass=0))
    for i in range(links):
        link = scene.add(Body(LINK, (x + (i + 0.5) * LINK_PITCH, y, z), LEVEL))
        scene.joints.append(Joint(last, link, (x + i * LINK_PITCH, y, z)))
        last = link
    return x + links * LINK_PITCH, y, z


TRUNK, HEAD = Block((0.34, 0.26, 0.2)), Ball(0.11)
ARM, LEG = Pill(0.045, 0.07), Pill(0.065, 0.11)


def add_ragdoll(scene: Scene, place: Vector, rotation: Rotation) -> None:
    """Eleven bodies about the hips, arms outstretched: six ball joints with cones, four hinges."""

    def placed(x: float, y: float) -> Vector:
        return tuple((place + turn(rotation, (x, y, 0))).tolist())

    def part(shape: Block | Ball | Pill, x: float, y: float, mass: float) -> int:
        pose = compose(rotation, LEVEL) if shape is ARM else rotation
        return scene.add(Body(shape, placed(x, y), pose, mass))

    def join(parent: int, child: int, x: float, y: float, axis: Vector, degrees: float) -> None:
        direction = tuple(turn(rotation, axis).tolist())
        joint = Joint(parent, child, placed(x, y), direction, axis is Z, math.radians(degrees))
        scene.joints.append(joint)

    hips, chest = part(TRUNK, 0, 0, 14), part(TRUNK, 0, 0.34, 18)
    join(hips, chest, 0, 0.17, Y, 25)
    join(chest, part(HEAD, 0, 0.64, 5), 0, 0.5, Y, 35)
    for side in (-1, 1):
        upper_arm, thigh = part(ARM, side * 0.36, 0.4, 2.5), part(LEG, side * 0.1, -0.37, 8)
        join(chest, upper_arm, side * 0.21, 0.4, X, 70)
        join(upper_arm, part(ARM, side * 0.66, 0.4, 2), side * 0.51, 0.4, Z, 60)
        join(hips, thigh, side * 0.1, -0.16, Y, 50)
        join(thigh, part(LEG, side * 0.1, -0.79, 4.5), side * 0.1, -0.58, Z, 60)
