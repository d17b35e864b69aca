"""Ropes, cloth and soft solids as triangles and outlines. 2D ones lie in z = 0 and face +Z."""

from __future__ import annotations

import math
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from tumble.physics.arrays import Floats, read_only
from tumble.physics.soft.body import Kind
from tumble.rendering.meshes import Surface, unit

Indices = NDArray[np.intp]

# Triangles that meet at more than this angle at rest have a sharp edge between them, as a cube's
# faces do. A fold that comes later stays smooth, so that no edge flickers.
_CREASE = math.cos(math.radians(70))
_TUBE_SIDES = 8
_CAP = np.radians([90, 45])  # The latitudes of the rings that round off a rope's end.


class SoftShape:
    """Which of a soft body's vertices are joined. A tear makes a new one.

    `elements` are a rope's segments, or triangles: those of a cloth, of a solid's outside, or in
    2D of its area. `torn` flags those that are gone, and `indices` are the others.
    """

    def __init__(
        self,
        kind: Kind,
        dimensions: int,
        rest_positions: NDArray[np.float32],
        elements: NDArray[np.uint32],
        torn: NDArray[np.bool_],
    ) -> None:
        self.kind, self._dimensions = kind, dimensions
        self.rest_positions, self.elements = read_only(rest_positions), read_only(elements)
        self.torn = read_only(torn)

    @cached_property
    def indices(self) -> Indices:
        """The corners of what is to be drawn, shaped (m, 2) for a rope and otherwise (m, 3)."""
        return read_only(self.elements[~self.torn].astype(np.intp))

    @property
    def sources(self) -> Indices:
        """For each vertex of `soft_surface`, the body's vertex that it is at or round.

        So `uvs[shape.sources]` gives the mesh your texture coordinates.
        """
        return self._layout.sources

    def __repr__(self) -> str:
        return f"<SoftShape of a {self.kind} with {len(self.rest_positions):,} vertices>"

    def _with_tears(self, torn: NDArray[np.bool_]) -> SoftShape:
        if np.array_equal(torn, self.torn):
            return self
        return SoftShape(self.kind, self._dimensions, self.rest_positions, self.elements, torn)

    @cached_property
    def _layout(self) -> _Tube | _Sheet:
        if self.kind == "rope":
            return _Tube(self.indices, self._dimensions)
        return _Sheet(self.indices, self.rest_positions.astype(float), self._dimensions)


class RenderSoftBody(NamedTuple):
    """An enabled soft body. Frames share the very same one for as long as it stays as it is."""

    id: int
    name: str  # When it was first seen.
    shape: SoftShape
    positions: NDArray[np.float32]  # (n, 3), in the world.
    thickness: float
    color: tuple[int, int, int, int]
    visible: bool  # False if its object is hidden.
    state: int  # `ColliderState.AWAKE` or `ASLEEP`.
    layer: int


def soft_surface(body: RenderSoftBody) -> Surface:
    """Its vertices in the world, their smooth normals, and counter-clockwise triangles.

    A rope is a tube of its thickness, or in 2D a band. A cloth is one sheet, to be drawn from both
    sides. The triangles are the very same array until `body.shape` changes.
    """
    layout = body.shape._layout
    vertices, normals = layout.placed(body.positions.astype(float), body.thickness / 2)
    return Surface(vertices, normals, layout.triangles)


def soft_outline(body: RenderSoftBody) -> NDArray[np.float32]:
    """Segments (n, 2, 3): a rope's middle, or the borders, the tears and the sharp edges."""
    return body.positions[body.shape._layout.edges]


def soft_wireframe(body: RenderSoftBody) -> NDArray[np.float32]:
    """Segments (n, 2, 3): each edge of its `indices`, once."""
    return body.positions[body.shape._layout.wires]


def soft_box(body: RenderSoftBody, along: Floats) -> Floats:
    """Its low and its high corner (2, 3), on the axes that are the rows of `along`."""
    points = body.positions @ along.T
    return np.array([points.min(axis=0), points.max(axis=0)])


def at_least(body: RenderSoftBody, thickness: float) -> RenderSoftBody:
    """A rope would flicker or vanish if it were thinner than a pixel."""
    return body._replace(thickness=thickness) if body.thickness < thickness else body


def same_or(old: RenderSoftBody | None, new: RenderSoftBody) -> RenderSoftBody:
    """Returns `old` if it is like `new`, and else `new` with all that it can share."""
    if old is None or not np.array_equal(old.positions, new.positions):
        return new
    is_same = old[:3] == new[:3] and old[4:] == new[4:]
    return old if is_same else new._replace(positions=old.positions)


class _Sheet:
    """Triangles that share their vertices, except across a crease."""

    def __init__(self, indices: Indices, rest: Floats, dimensions: int) -> None:
        self._is_flat = dimensions == 2
        if self._is_flat:
            indices = np.where(_areas(rest, indices)[:, 2:] < 0, indices[:, ::-1], indices)
        # Side k of a triangle runs from its corner k to the next. Both are numbered 3 t + k.
        following = np.roll(np.arange(indices.size).reshape(-1, 3), -1, axis=1).ravel()
        starts = indices.ravel()
        sides = np.sort(np.stack([starts, starts[following]], axis=1))
        keys = sides[:, 0].astype(np.int64) * len(rest) + sides[:, 1]
        order = np.argsort(keys, kind="stable")
        is_pair = keys[order[1:]] == keys[order[:-1]]
        one, other = order[:-1][is_pair], order[1:][is_pair]
        normals = unit(_areas(rest, indices))
        is_smooth = (normals[one // 3] * normals[other // 3]).sum(axis=1) > _CREASE
        is_smooth &= starts[one] != starts[other]  # They are wound the same way.
        one, other = one[is_smooth], other[is_smooth]
        self.wires = np.delete(sides, order[1:][is_pair], axis=0)
        _, firsts = np.unique(keys, return_index=True)
        self.edges = sides[firsts[~np.isin(keys[firsts], keys[one])]]
        fans = _components(len(starts), np.r_[one, following[one]], np.r_[following[other], other])
        corners, numbers = np.unique(fans, return_inverse=True)
        self.sources = read_only(starts[corners])
        self.triangles = read_only(numbers.reshape(-1, 3))

    def placed(self, positions: Floats, radius: float) -> tuple[Floats, Floats]:
        vertices = positions[self.sources]
        if self._is_flat:
            return vertices, _facing_z(len(vertices))
        corners, areas = self.triangles.ravel(), _areas(vertices, self.triangles)
        sums = [np.bincount(corners, part.repeat(3), len(vertices)) for part in areas.T]
        return vertices, unit(np.stack(sums, axis=1))


class _Tube:
    """A ring round each vertex of a rope, and smaller ones that close the ends of each piece."""

    def __init__(self, indices: Indices, dimensions: int) -> None:
        self.edges = self.wires = indices
        self._is_flat = dimensions == 2
        cuts = np.flatnonzero(indices[1:, 0] != indices[:-1, 1]) + 1
        # A row for each ring: its vertex, the vertices before and after that, and its latitude.
        rows: list[NDArray[Any]] = [np.empty((0, 4))]
        for piece in np.split(indices, cuts) if len(indices) else ():
            path = np.append(piece[:, 0], piece[-1, 1])
            at = np.pad(np.arange(len(path)), len(_CAP), "edge")
            near = path[np.clip(at[:, None] + (0, -1, 1), 0, len(path) - 1)]
            rows.append(np.column_stack([near, np.r_[-_CAP, np.zeros(len(path)), _CAP[::-1]]]))
        table = np.concatenate(rows)
        self._rings, self._latitudes = table[:, :3].astype(np.intp), table[:, 3, None, None]
        count = 2 if self._is_flat else _TUBE_SIDES
        self._angles = np.arange(count) * math.tau / count
        self.sources = read_only(self._rings[:, 0].repeat(count))
        first = count * np.flatnonzero(table[:, 3] != _CAP[0])[:, None]  # Not a piece's last.
        side = np.arange(1 if self._is_flat else count)
        a, b = first + side, first + (side + 1) % count
        quads = np.stack([a, b, b + count, a, b + count, a + count], axis=-1)
        self.triangles = read_only(quads.reshape(-1, 3))

    def placed(self, positions: Floats, radius: float) -> tuple[Floats, Floats]:
        centres, before, after = positions[self._rings.T]
        along = unit(unit(after - centres) + unit(centres - before))
        if self._is_flat:
            across = np.cross((0, 0, 1), along)[:, None] * np.cos(self._angles)[:, None]
        else:
            first = unit(np.cross(along, np.eye(3)[abs(along).argmin(axis=1)]))
            second = np.cross(along, first)
            angles = (_untwisting(along, first, second)[:, None] + self._angles)[..., None]
            across = first[:, None] * np.cos(angles) + second[:, None] * np.sin(angles)
        normals = across * np.cos(self._latitudes) + along[:, None] * np.sin(self._latitudes)
        vertices = (centres[:, None] + radius * normals).reshape(-1, 3)
        return vertices, _facing_z(len(vertices)) if self._is_flat else normals.reshape(-1, 3)


def _untwisting(along: Floats, first: Floats, second: Floats) -> Floats:
    """The angle from `first` towards `second` at which each ring starts, so that none is twisted.

    That is parallel transport: each ring is the one before, after the shortest turn between them.
    """
    middle = unit(along[:-1] + along[1:])
    carried = first[:-1] - 2 * middle * (middle * first[:-1]).sum(axis=1, keepdims=True)
    angles = np.zeros(len(along))
    angles[1:] = np.arctan2((carried * second[1:]).sum(axis=1), (carried * first[1:]).sum(axis=1))
    return np.cumsum(angles)


def _components(count: int, one: Indices, other: Indices) -> Indices:
    """For each of so many nodes, the least one that a path over these links leads to."""
    labels = np.arange(count)
    while (labels[one] != labels[other]).any():
        ends = labels[one], labels[other]
        np.minimum.at(labels, np.maximum(*ends), np.minimum(*ends))
        while (labels != labels[labels]).any():
            labels = labels[labels]
    return labels


def _areas(points: Floats, triangles: Indices) -> Floats:
    """Twice each triangle's area, as a vector along its normal."""
    a, b, c = points[triangles.T]
    return np.asarray(np.cross(b - a, c - a))


def _facing_z(count: int) -> Floats:
    return np.tile((0.0, 0.0, 1.0), (count, 1))
