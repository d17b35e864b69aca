"""A scene of soft bodies as plain arrays, which a peer's Python can read without Tumble."""

from dataclasses import dataclass
from itertools import combinations
from typing import Any

import numpy as np

from harness import model as m

FRICTION = 0.6


@dataclass
class Soft:
    points: m.Array
    elements: m.Array  # A cloth's triangles, or a solid's tetrahedra.
    surface: m.Array
    masses: m.Array  # kg for each vertex.
    thickness: float  # m
    recipe: dict[str, Any]  # Tumble's keywords for it.

    @property
    def is_solid(self) -> bool:
        return self.elements.shape[1] == 4

    def edges(self) -> m.Array:
        pairs = self.elements[:, list(combinations(range(self.elements.shape[1]), 2))]
        return np.unique(np.sort(pairs.reshape(-1, 2)), axis=0)


@dataclass
class Scene:
    fixed: list[m.Body]  # Balls, and blocks that are not turned.
    bodies: list[Soft]
    steps: int
    perch: float = 0  # m. Some vertex must end at least this high.
