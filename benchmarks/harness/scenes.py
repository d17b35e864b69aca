"""The timed scenes. Each is seeded, and takes its dimensions and a factor on its body count."""

import math
from typing import Any, NamedTuple

import numpy as np

from harness import judges
from harness.model import Array, Assembly, Ball, Block, Body, Pill, Rock, Scene, Shape
from harness.props import (
    CUBE,
    add_chain,
    add_ragdoll,
    any_rotation,
    floor,
    grid,
    side_for,
    terrain,
)


class Staged(NamedTuple):
    scene: Scene
    judge: judges.Judge
    steps: int = 180
    untimed_steps: int = 0


# Each fits in a ball of radius 0.5 m.
MIXED: tuple[Shape, ...] = (Ball(0.42), Block((0.7, 0.5, 0.5)), Pill(0.26, 0.24))


def pyramid(dim: int, scale: float) -> Staged:
    """1,496 cubes in 16 layers; in 2D, 3,240 squares in 80."""
    layers = max(2, round((16 if dim == 3 else 80) * scale ** (1 / dim)))
    scene = floor(dim, 2 * layers + 20)
    for level in range(layers):
        places = grid(dim, layers - level, 1.08)
        scene.bodies += [Body(CUBE, (x, level + 0.5, z)) for x, z in places]
    return Staged(scene, judges.standing)


def pile(dim: int, scale: float) -> Staged:
    """4,000 balls, boxes and capsules that fall into a bin."""
    random, count = np.random.default_rng(11), max(8, round(4000 * scale))
    side = side_for(dim, count / (9 if dim == 3 else 25))
    width = side * 1.1 + 0.5
    scene = floor(dim, width + 10)
    for edge in (-width / 2 - 0.5, width / 2 + 0.5):
        scene.add(Body(Block((1.0, 40.0, width + 2)), (edge, 20.0, 0.0), mass=0))
        if dim == 3:
            scene.add(Body(Block((width + 2, 40.0, 1.0)), (0.0, 20.0, edge), mass=0))
    places = grid(dim, side, 1.1)
    for i in range(count):
        level, (x, z) = i // len(places), places[i % len(places)]
        stagger = 0.25 * math.sin(2.4 * level)
        place = x + stagger, 0.7 + 1.05 * level, z + stagger * (dim - 2)
        scene.add(Body(MIXED[random.integers(3)], place, any_rotation(dim, random)))
    return Staged(scene, judges.piled(width), 240 if dim == 3 else 300)


def hills(x: Array, z: Array) -> Array:
    return np.asarray(0.8 * np.sin(x / 2.7) + 0.6 * np.cos(z / 2.1) + 0.15 * np.sin(1.1 * x - z))


def hulls_on_mesh(dim: int, scale: float) -> Staged:
    """1,200 rocks of 14 corners on 18,000 triangles; in 2D, 2,400 of 7 on a line of hills."""
    random = np.random.default_rng(12)
    rocks = []
    for _ in range(24):
        points = random.normal(size=(14 if dim == 3 else 7, dim))
        if dim == 2:  # Evenly enough spread that no edge is too short for Box2D.
            angles = (np.arange(7) + random.uniform(0, 0.6, 7)) * math.tau / 7
            points = np.column_stack([np.cos(angles), np.sin(angles)])
        points *= random.uniform(0.4, 0.6, dim) / np.linalg.norm(points, axis=1, keepdims=True)
        rocks.append(Rock(points - points.mean(axis=0)))
    side = side_for(dim, (400 if dim == 3 else 800) * scale)
    land = terrain(dim, round((side * 2.2 + 32) / 0.8), 0.8, hills)
    scene = Scene(dim, [Body(land, (0.0, 0.0, 0.0), mass=0)])
    for level in range(3):
        for x, z in grid(dim, side, 2.2):
            place = x + 0.5 * level, 2.6 + 1.6 * level, z
            scene.add(Body(rocks[random.integers(24)], place, any_rotation(dim, random)))
    return Staged(scene, judges.on_terrain(hills))


def chains(dim: int, scale: float) -> Staged:
    """Chains of 16 links, let go level."""
    scene = Scene(dim)
    for i in range(max(1, round((64 if dim == 3 else 200) * scale))):
        add_chain(scene, (0.0, 0.0, 0.8 * i) if dim == 3 else (i % 15 * 15, i // 15 * 9, 0.0), 16)
    return Staged(scene, judges.swinging, 240)


def ragdolls(dim: int, scale: float) -> Staged:
    """100 ragdolls that fall in heaps of four."""
    random, side = np.random.default_rng(13), side_for(dim, 25 * scale)
    scene = floor(dim, 3 * side + 20)
    for level in range(4):
        for x, z in grid(dim, side, 2.4):
            add_ragdoll(scene, (x, 1.2 + 2.1 * level, z), any_rotation(dim, random))
    return Staged(scene, judges.limp, 240)


def city(dim: int, scale: float) -> Staged:
    """400 buildings and 8,000 sleeping crates. Balls roll down the streets; some hit a stack."""
    side = side_for(dim, 400 * scale)
    scene = floor(dim, 16 * side + 80)
    scene.sleep = True
    house, ball = Block((6.0, 12.0, 6.0)), Ball(0.5)
    struck: list[int] = []
    spared: list[int] = []
    for i, (x, z) in enumerate(grid(dim, side, 16)):
        scene.add(Body(house, (x, 6.0, z), mass=0))
        stacks = [
            [scene.add(Body(CUBE, (x + 5, level + 0.5, z + 1.5 * row))) for level in range(4)]
            for row in range(-2, 3)
        ]
        if i % 20 == 0:  # Lobbed to come down on the top crate of a stack, after 1.5 to 3 s.
            flight = 1.5 + i % 140 / 80
            velocity = (0.0, scene.gravity * flight / 2, 6 / flight)
            scene.add(Body(ball, (x + 5, 4.3, z - 9.8), mass=10, velocity=velocity))
            struck.append(stacks[0][-1])
        elif i % 20 == 10:
            spared += [crate for stack in stacks for crate in stack]
        if i % 4 == 2:
            scene.add(Body(ball, (x + 9, 0.5, z), mass=10, velocity=(0.0, 0.0, 5.0)))
    return Staged(scene, judges.undisturbed(struck, spared), 180, untimed_steps=70)


def drum(dim: int, scale: float) -> Staged:
    """About 1,000 mixed bodies in a turning drum with four paddles."""
    random = np.random.default_rng(14)
    radius, rows = max(3.0, 8.5 * scale ** (1 / 3)), max(1, round(7 * scale ** (1 / 3)))
    depth = 1.05 * rows + 0.4

    def round_the_axis(block: Block, distance: float, count: int) -> list[Any]:
        angles = [math.tau * i / count for i in range(count)]
        return [(block, (distance * math.cos(a), distance * math.sin(a), 0.0), a) for a in angles]

    stave = Block((1.0, 2 * (radius + 1) * math.tan(math.pi / 20), depth))
    lid = Block((2 * radius + 2, 2 * radius + 2, 1.0))
    parts = round_the_axis(stave, radius + 0.5, 20)
    parts += round_the_axis(Block((0.8, 0.4, depth)), radius - 0.4, 4)
    parts += [(lid, (0.0, 0.0, end * (depth + 1) / 2), 0.0) for end in (-1, 1)]
    scene = Scene(dim, [Body(Assembly(tuple(parts)), (0.0, 0.0, 0.0), mass=0, spin=0.5)])
    for x, y in grid(3, round(2 * radius), 1.05):
        if math.hypot(x, y) < radius - 1.3:
            for z, _ in grid(2, rows, 1.05):
                scene.add(Body(MIXED[random.integers(3)], (x, y, z), any_rotation(dim, random)))
    return Staged(scene, judges.tumbling(radius, depth))


def islands(dim: int, scale: float) -> Staged:
    """625 separate tables, each two legs, a top and a cube."""
    side = side_for(dim, 625 * scale)
    scene = floor(dim, 4 * side + 10)
    leg, top = Block((0.4, 1.0, 1.0)), Block((2.4, 0.2, 1.2))
    for x, z in grid(dim, side, 4):
        scene.bodies += [Body(leg, (x + offset, 0.5, z)) for offset in (-0.8, 0.8)]
        scene.bodies += [Body(top, (x, 1.1, z)), Body(CUBE, (x + 0.2, 1.7, z))]
    return Staged(scene, judges.standing, 120)


def stacks(dim: int, count: int) -> Staged:
    """`count` cubes in stacks of four."""
    side = side_for(3, count / 4)
    places = grid(3, side, 1.5)
    scene = floor(dim, 1.5 * side + 10)
    for i in range(count):
        x, z = places[i // 4]
        scene.add(Body(CUBE, (x, i % 4 + 0.5, z)))
    return Staged(scene, judges.standing, 12, untimed_steps=6)
