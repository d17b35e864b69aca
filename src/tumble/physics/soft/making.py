"""Adds ropes, cloth and soft solids to a world, and chooses the materials that were not given."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, TypedDict

import numpy as np
from numpy.typing import ArrayLike

from tumble import _core
from tumble.physics import arrays
from tumble.physics.arrays import Floats
from tumble.physics.collider import checked_name
from tumble.physics.layers import Layer
from tumble.physics.lock import locked
from tumble.physics.material import PhysicsMaterial, checked_material
from tumble.physics.soft.body import KINDS, Indices, Kind, SoftBody, check_setting, checked_indices

if TYPE_CHECKING:
    from tumble.physics.world import AnyWorld

MOST_VERTICES, MOST_ELEMENTS = 250_000, 1_000_000

# A default stiffness lets the body's own weight on Earth stretch or squash it by about this share.
# A rope is stiffer, because it usually carries many times its weight.
_OWN_STRAIN = {"rope": 1e-4, "cloth": 0.01, "solid": 0.1}
_EARTH = 9.81  # m/s²
_AIR = 101_325  # Pa: the bulk modulus of air that keeps its temperature.


class SoftSettings(TypedDict, total=False):
    """The keywords that all soft bodies take. Each but the first two is a property too."""

    pinned: ArrayLike
    velocity: ArrayLike | None
    stretch_stiffness: float | None
    bend_stiffness: float | None
    poisson_ratio: float
    damping: float
    pressure: float
    bulk_modulus: float | None
    tear_strain: float
    thickness: float | None
    drag: float
    drag_coefficient: float | None
    gravity_scale: float
    material: PhysicsMaterial | None
    layer: Layer
    include_layers: int
    exclude_layers: int
    self_collision: bool
    enabled: bool
    allow_sleep: bool
    name: str | None


def mesh_of(kind: Kind, points: Floats, elements: ArrayLike, name: str) -> _core.SoftMesh:
    """`name` is that of the argument which gave the elements."""
    corners = {"rope": 2, "cloth": 3, "solid": points.shape[1] + 1}[kind]
    given = arrays.table(elements, name, corners)
    if len(points) > MOST_VERTICES or len(given) > MOST_ELEMENTS:
        raise ValueError(
            f"a soft body can have {MOST_VERTICES:,} vertices and {MOST_ELEMENTS:,} elements, got "
            f"{len(points):,} and {len(given):,}"
        )
    wrong = np.argwhere((given < 0) | (given >= len(points)) | (given != np.floor(given)))
    if len(wrong):
        raise ValueError(
            f"{name} must be whole numbers below {len(points)}, got {given[tuple(wrong[0])]:g} in "
            f"row {wrong[0][0]}"
        )
    return _core.SoftMesh(KINDS.index(kind), points, given.astype(np.uint32))


def rope_mesh(points: Floats, loop: bool) -> _core.SoftMesh:
    if len(points) < 2 + loop:
        raise ValueError(f"points must have at least {2 + loop} rows, got {len(points)}")
    starts = np.arange(len(points) - (not loop))
    return mesh_of("rope", points, np.stack([starts, (starts + 1) % len(points)], 1), "points")


def cloth_grid(
    corner: ArrayLike, across: ArrayLike, down: ArrayLike, columns: int, rows: int
) -> tuple[Floats, Indices]:
    """The vertices and the triangles of a flat sheet with the sides `across` and `down`.

    Vertex `row * columns + column` is so many rows down and columns across from `corner`.

    >>> vertices, triangles = cloth_grid((0, 2), (1, 0), (0, -1), 3, 2)
    >>> vertices[-1].tolist(), len(triangles)
    ([1.0, 1.0], 4)
    """
    dimensions = 2 if np.size(corner) == 2 else 3
    origin, right, below = (
        np.array(_core.check_point(vector, name, dimensions))
        for name, vector in {"corner": corner, "across": across, "down": down}.items()
    )
    columns = _core.check_whole(columns, "columns", 2, MOST_VERTICES // 2)
    rows = _core.check_whole(rows, "rows", 2, MOST_VERTICES // columns)
    row, column = np.indices((rows, columns)).reshape(2, -1, 1)
    vertices = origin + right * (column / (columns - 1)) + below * (row / (rows - 1))
    first = np.flatnonzero((row < rows - 1) & (column < columns - 1))[:, None]
    # The diagonals alternate, so that it folds alike both ways.
    halves = np.where(
        (row + column)[first[:, 0]] % 2 == 0,
        (0, columns, columns + 1, 0, columns + 1, 1),
        (0, columns, 1, 1, columns, columns + 1),
    )
    return vertices, (first + halves).reshape(-1, 3)


def _defaults(
    mesh: _core.SoftMesh, metre: float, dimensions: int, given: dict[str, Any]
) -> dict[str, Any]:
    kind = KINDS[mesh.kind]
    weight = _core.check_finite(given["mass"], "mass") / mesh.measure * _EARTH * metre
    extent = float(np.ptp(mesh.points(), axis=0).max())
    # A short rope is as stiff as one of a metre, and has no more substeps for it.
    length = min(mesh.measure, 2 * metre) if kind == "rope" else extent
    found: dict[str, Any] = {
        "stretch_stiffness": weight * length / _OWN_STRAIN[kind],
        # It damps best the vibrations that are ten times as long. Cloth's are slow.
        "damping": 0.1 if kind == "cloth" else 0.03,
        "drag_coefficient": 0 if kind == "solid" else 1.2,
        "thickness": {
            "rope": min(mesh.spacing / 2, 0.02 * metre),
            "cloth": min(mesh.spacing / 4, 0.02 * metre),
            "solid": mesh.spacing / 40,
        }[kind],
    }
    if kind != "solid":  # It overhangs an edge by about this length before it droops.
        overhang = min((mesh.measure if kind == "rope" else extent) / 60, 0.02 * metre)
        found["bend_stiffness"] = weight * overhang * overhang * overhang
    if given.get("pressure"):
        found["bulk_modulus"] = _AIR / (metre if dimensions == 3 else 1)
    return found


@locked
def add(
    world: AnyWorld,
    mesh: _core.SoftMesh,
    mass: float,
    keywords: dict[str, Any],
    shape: object = None,
) -> SoftBody:
    unknown = keywords.keys() - SoftSettings.__annotations__.keys()
    if unknown:
        known = ", ".join(SoftSettings.__annotations__)
        raise TypeError(f"a soft body has no {min(unknown)!r}; it takes {known}")
    given = {name: value for name, value in keywords.items() if value is not None}
    given["mass"] = mass
    pinned = checked_indices(given.pop("pinned", ()), "pinned", mesh.vertex_count)
    material = checked_material(given.pop("material", None))
    name, velocity = checked_name(given.pop("name", None)), given.pop("velocity", None)
    if velocity is not None:
        velocity = arrays.rows(velocity, "velocity", (mesh.vertex_count, world._dimensions), 1e6)
    given["layer"] = world._layer_names.index(given.get("layer", 0))
    for setting, value in given.items():
        check_setting(mesh, setting, value)
    defaults = _defaults(mesh, world._units_per_metre, world._dimensions, given)
    settings = given | {
        setting: value for setting, value in defaults.items() if setting not in given
    }

    body = object.__new__(SoftBody)
    body._world = world
    body._native = _core.SoftBody(world, mesh, settings, material._surface, name, material, shape)
    world._soft_bodies[body.id] = body
    body.pin(pinned)
    if velocity is not None:
        body.velocities = velocity
    return body
