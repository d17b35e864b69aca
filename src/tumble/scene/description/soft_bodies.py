"""A description's ropes, cloth and soft solids."""

# msgspec gives each instance its own copy of an empty list or dict.
# ruff: noqa: RUF012

import math
from typing import Literal

from tumble.scene.description.bodies import Material
from tumble.scene.description.values import Key, Points, Record, Triangles, Value


class Pins(Record, kw_only=True):
    """The vertices of a soft body that are held to one body, or to the world."""

    vertices: list[int]
    body: Key | None = None
    anchors: Points | None = None  # In that body's frame. None holds them where they are.


class SoftBody(Record, kw_only=True):
    """It is 2D if its vertices are. A setting of None follows from its kind, mass and size."""

    id: str = ""
    name: str | None = None  # None inherits from the node, as for the layer.
    kind: Literal["rope", "cloth", "solid"]
    mass: float = 1.0
    stretch_stiffness: float | None = None
    bend_stiffness: float | None = None
    poisson_ratio: float = 0.3
    damping: float | None = None
    pressure: float = 0.0
    bulk_modulus: float | None = None
    tear_strain: float = math.inf
    thickness: float | None = None
    drag: float = 0.0
    drag_coefficient: float | None = None
    gravity_scale: float = 1.0
    material: Material | None = None
    layer: int | None = None
    include_layers: int = 0
    exclude_layers: int = 0
    self_collision: bool = False
    enabled: bool = True
    allow_sleep: bool = True
    is_sleeping: bool = False
    user_data: Value = None
    pins: list[Pins] = []
    torn: list[int] = []  # Rows of the elements.
    is_scaled: bool = True  # Whether the vertices take their node's scale.
    vertices: Points  # Its rest shape, in the space of its node; without one, of the world.
    elements: Triangles  # The corners of its segments, triangles or tetrahedra.
    positions: Points | None = None  # In the world. None is its rest shape.
    velocities: Points | None = None
