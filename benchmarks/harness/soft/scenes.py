"""Tumble makes each mesh, so that the peers get the very same vertices, elements and masses."""

from functools import partial
from typing import Any

import numpy as np

import tumble
from harness import model as m
from harness.soft.engines import add_to_tumble
from harness.soft.model import FRICTION, Scene, Soft

fixed = partial(m.Body, mass=0, friction=FRICTION)

FLOOR = fixed(m.Block((20, 2, 20)), (0, -1, 0))
BALL = fixed(m.Ball(0.5), (0, 0.5, 0))
BIN = 2.2  # m between the walls.


def soft(**recipe: Any) -> Soft:
    body = add_to_tumble(tumble.World(threads=1), recipe)
    return Soft(body.positions, body.elements, body.surface, body.masses, body.thickness, recipe)


def drape(side: int = 64) -> Scene:
    vertices, triangles = tumble.cloth_grid((-1, 1.2, -1), (2, 0, 0), (0, 0, 2), side, side)
    cloth = soft(vertices=vertices, triangles=triangles, mass=1)
    return Scene([FLOOR, BALL], [cloth], steps=180, perch=0.95)


def heap(count: int = 50) -> Scene:
    random, out = np.random.default_rng(0), BIN / 2 + 0.5
    walls = [fixed(m.Block((1, 8, 5)), (x, 4, 0)) for x in (-out, out)]
    walls += [fixed(m.Block((5, 8, 1)), (0, 4, z)) for z in (-out, out)]
    bodies = [
        soft(
            shape=m.Block((0.4, 0.4, 0.4)) if k % 2 else m.Ball(0.25),
            position=((k % 3 - 1) * 0.7, 0.4 + k // 9 * 0.68, (k // 3 % 3 - 1) * 0.7),
            rotation=tuple(tumble.Quaternion.euler(*random.uniform(0, 30, 3))),
            resolution=3,
            density=500,
            stretch_stiffness=1e5,
            poisson_ratio=0.3,
        )
        for k in range(count)
    ]
    return Scene([FLOOR, *walls], bodies, steps=150)
