"""Fills a solid shape with cells: tetrahedra, or triangles in 2D.

A lattice is laid over the shape's bounds, so a box comes out exactly. Of each edge that crosses the
surface, the nearer end is moved onto it, as in Labelle and Shewchuk's isosurface stuffing. The
cells that are then inside are kept, and smoothed.
"""

from __future__ import annotations

import itertools
import math
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from tumble import _core
from tumble.physics.arrays import Floats
from tumble.physics.grid import Grid
from tumble.physics.shapes import AnyShape, Box, Mesh, Plane
from tumble.physics.shapes2d import Chain, Polygon, Rectangle
from tumble.physics.soft.body import Indices
from tumble.physics.soft.making import mesh_of

MOST_CUBES = 100_000
_ROUNDS = 6
_MOST_CORNERS = 24  # A shape with more counts as curved.
_LEAST_SKIN = (
    0.12  # A cell with every corner on the surface is dropped under this share of its volume.
)
_LEAST_VOLUME = (
    0.3  # As a share of a cell's volume in the lattice. Flatter cells need short substeps.
)

# The corners of a cube's cells. Each other cube is mirrored, so that the faces' diagonals meet.
_CELLS = {
    2: [[(0, 0), (1, 0), (0, 1)], [(1, 1), (0, 1), (1, 0)]],
    3: [
        [(0, 0, 0), (1, 0, 0), (0, 1, 0), (0, 0, 1)],
        [(1, 1, 0), (0, 1, 0), (1, 0, 0), (1, 1, 1)],
        [(1, 0, 1), (1, 0, 0), (0, 0, 1), (1, 1, 1)],
        [(0, 1, 1), (0, 0, 1), (0, 1, 0), (1, 1, 1)],
        [(1, 0, 0), (0, 1, 0), (0, 0, 1), (1, 1, 1)],
    ],
}


class _Solid:
    """Tells which points are in a shape, and where its surface is nearest."""

    def __init__(self, new_world: Callable[[], Any], shape: AnyShape) -> None:
        self._facets: Floats | None = None
        corners = np.unique(getattr(shape, "vertices", getattr(shape, "points", [])), axis=0)
        self.corners = corners if len(corners) <= _MOST_CORNERS else corners[:0]
        if isinstance(shape, Polygon):
            shape = Chain(shape.points, loop=True)
        if isinstance(shape, Chain):
            if not shape.loop:
                raise ValueError("shape must be closed to be filled: give the Chain loop=True")
            self._facets = np.stack([shape.points, np.roll(shape.points, -1, axis=0)], axis=1)
        elif isinstance(shape, Mesh):
            _require_closed(shape)
            self._facets = shape.vertices[shape.triangles]
        elif isinstance(shape, Plane | Grid):
            raise ValueError(f"shape must be a solid or a closed mesh, got {shape!r}")
        self._world = new_world()
        bounds = self._world.add_collider(shape).bounds
        self.low, self.high = np.array(bounds.min), np.array(bounds.max)

    def contains(self, points: Floats) -> Any:
        if self._facets is None:
            return np.array([self._world.closest_point(p).distance == 0 for p in points], bool)
        return np.array(
            [abs(_winding_number(self._facets - point)) > 0.5 for point in points], bool
        )

    def nearest(self, points: Floats) -> Floats:
        return np.array([self._nearest(point) for point in points])

    def _nearest(self, point: Floats) -> Any:
        hit = self._world.closest_point(point)
        if hit.distance > 0 or self._facets is not None:
            return tuple(hit.point)
        outside = point + np.array(hit.normal) * 2 * (self.high - self.low).max()
        entry = self._world.raycast(outside, -hit.normal)  # It can miss a point that is on an edge.
        return tuple(point if entry is None else entry.point)


def _require_closed(mesh: Mesh) -> None:
    _, welded = np.unique(mesh.vertices, axis=0, return_inverse=True)
    corners = welded.reshape(-1)[mesh.triangles]
    edges = np.stack([corners, np.roll(corners, -1, axis=1)], axis=2).reshape(-1, 2)
    keys, places = np.unique(np.sort(edges), axis=0, return_inverse=True)
    balance = np.bincount(places.reshape(-1), np.sign(edges[:, 1] - edges[:, 0]), len(keys))
    if faults := np.count_nonzero(balance):
        raise ValueError(
            f"shape must be closed to be filled, but {faults} of its edges are at a hole or "
            "between triangles that face opposite ways. For a sheet, use add_cloth"
        )


def _winding_number(facets: Floats) -> float:
    """How often the facets go round the origin. In 3D it is by Van Oosterom's solid angle."""
    a, b, *more = facets.transpose(1, 0, 2)
    if not more:
        angles = np.arctan2(a[:, 0] * b[:, 1] - a[:, 1] * b[:, 0], (a * b).sum(1))
    else:
        c, (la, lb, lc) = more[0], np.linalg.norm(facets, axis=2).T
        below = la * lb * lc + (a * b).sum(1) * lc + (b * c).sum(1) * la + (c * a).sum(1) * lb
        angles = np.arctan2((np.cross(a, b) * c).sum(1), below)
    return float(angles.sum()) / math.tau


def _volumes(points: Floats, cells: Indices) -> Floats:
    """Signed, and times 2 or 6. Plain products give the same bits on every machine."""
    a, b, *more = (points[cells[:, 1:]] - points[cells[:, :1]]).transpose(1, 0, 2)
    if more:
        return (np.cross(a, b) * more[0]).sum(1)  # type: ignore[no-any-return]
    return a[:, 0] * b[:, 1] - a[:, 1] * b[:, 0]  # type: ignore[no-any-return]


def _lattice(low: Floats, high: Floats, resolution: int) -> tuple[Floats, Indices]:
    size = high - low
    counts = np.maximum(np.round(size / size.max() * resolution), 1).astype(np.int64)
    if counts.prod() > MOST_CUBES:
        raise ValueError(f"resolution {resolution} gives over {MOST_CUBES:,} cubes")
    points = low + np.indices(counts + 1).reshape(len(size), -1).T * (size / counts)
    cubes = np.indices(counts).reshape(len(size), -1).T[:, None, None, :]
    corners = cubes + (np.array(_CELLS[len(size)]) ^ cubes % 2)
    cells = np.ravel_multi_index(tuple(np.moveaxis(corners, -1, 0)), counts + 1)
    return points, cells.reshape(-1, len(size) + 1)


def _outer_sides(cells: Indices) -> Any:
    """For each side of each cell, whether no other cell has it."""
    n = cells.shape[1]
    sides = np.sort(cells[:, list(itertools.combinations(range(n), n - 1))], axis=2)
    _, places, counts = np.unique(
        sides.reshape(-1, n - 1), axis=0, return_inverse=True, return_counts=True
    )
    return sides, (counts[places.reshape(-1)] == 1).reshape(-1, n)


def _snapped(solid: _Solid, lattice: Floats, cells: Indices) -> tuple[Floats, Indices]:
    """The lattice with its vertices near the surface moved onto it, and the cells inside."""
    nearest = solid.nearest(lattice)
    distances = np.sqrt(((nearest - lattice) ** 2).sum(axis=1))
    is_on = distances < 1e-9 * (solid.high - solid.low).max()
    is_in, is_out = (~is_on & (solid.contains(lattice) == side) for side in (True, False))
    edges = cells[:, list(itertools.permutations(range(cells.shape[1]), 2))].reshape(-1, 2)
    inner, outer = edges[is_in[edges[:, 0]] & is_out[edges[:, 1]]].T
    is_on[np.where(distances[inner] < distances[outer], inner, outer)] = True
    # A part that is thinner than a cell may have no vertex inside.
    thin = cells[~is_in[cells].any(axis=1) & is_out[cells].any(axis=1)]
    is_on[thin[solid.contains(lattice[thin].mean(axis=1))]] = True

    points = np.where(is_on[:, None], nearest, lattice)
    cells = cells[(is_on | is_in)[cells].all(axis=1)]
    skin = np.flatnonzero(is_on[cells].all(axis=1))
    is_full = _volumes(points, cells[skin]) / _volumes(lattice, cells[skin]) > _LEAST_SKIN
    is_kept = is_full & solid.contains(points[cells[skin]].mean(axis=1))
    return points, np.delete(cells, skin[~is_kept], axis=0)


def _move(points: Floats, goals: Floats, cells: Indices, volumes: Floats) -> None:
    """Moves the points towards their goals, but flattens no cell further."""
    moves, least = goals - points, np.minimum(_volumes(points, cells) / volumes, _LEAST_VOLUME)
    for tries_left in itertools.count(4, -1):
        flat = _volumes(points + moves, cells) / volumes < least
        if not flat.any():
            break
        moves[np.unique(cells[flat])] *= 0.5 if tries_left > 0 else 0
    points += moves


def _fill(new_world: Callable[[], Any], shape: AnyShape, resolution: int) -> tuple[Floats, Indices]:
    """The vertices and the cells, with `resolution` cubes along the shape's longest side."""
    solid = _Solid(new_world, shape)
    lattice, cells = _lattice(solid.low, solid.high, resolution)
    if isinstance(shape, Box | Rectangle):
        return lattice, cells
    points, cells = _snapped(solid, lattice, cells)
    volumes = _volumes(lattice, cells)
    sides, is_outer = _outer_sides(cells)
    outer = np.unique(sides[is_outer])
    valence = np.maximum(np.bincount(cells.reshape(-1), minlength=len(points)), 1)[:, None]
    for _ in range(_ROUNDS if len(cells) else 0):
        # Each vertex goes along with its neighbours, which spreads the strain into the inside.
        shifts = np.zeros_like(points)
        np.add.at(shifts, cells, (points - lattice)[cells].mean(axis=1, keepdims=True))
        goals = lattice + shifts / valence
        goals[outer] = solid.nearest(points[outer])
        for corner in solid.corners:
            distances = ((points[outer] - corner) ** 2).sum(axis=1)
            goals[outer[np.argmin(distances)]] = corner
        _move(points, goals, cells, volumes)
    cells = cells[_volumes(points, cells) / volumes > _LEAST_SKIN / 4]
    if not len(cells):
        raise ValueError(f"shape is too thin for a resolution of {resolution}: raise it")
    used, places = np.unique(cells, return_inverse=True)
    return points[used], places.reshape(cells.shape)


def solid_mesh(
    new_world: Callable[[], Any],
    shape: AnyShape,
    resolution: int,
    position: ArrayLike | None,
    rotation: ArrayLike | None,
) -> _core.SoftMesh:
    """`new_world` makes an empty world of the shape's dimension, which answers queries about it."""
    frame = new_world().add_rigidbody(None, position=position, rotation=rotation)
    points, cells = _fill(new_world, shape, _core.check_whole(resolution, "resolution", 1, 1000))
    return mesh_of(
        "solid", np.array([frame.transform_point(point) for point in points]), cells, "cells"
    )
