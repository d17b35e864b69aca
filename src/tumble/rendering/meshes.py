"""Shapes as triangles and outlines, in their own space. 2D shapes lie in z = 0 and face +Z."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from tumble.physics import (
    Box,
    Capsule,
    Capsule2D,
    Chain,
    Circle,
    ConvexHull,
    Cylinder,
    HeightField,
    Mesh,
    Plane,
    Polygon,
    Rectangle,
    Shape2D,
    Sphere,
    Tilemap,
    Vector2,
)
from tumble.physics.arrays import Floats
from tumble.physics.shapes import AnyShape

PLANE_SIZE = 4000.0  # m of an endless plane that are drawn.
_SIDES = 32  # Of a circle.
_SHARP = math.cos(math.radians(20))  # The same for `sharp_edges`, which circles' sides are not.
_CREASE = math.cos(math.radians(1))  # Faces that meet more evenly than this show no edge.
_UNIT_BOX, _UNIT_SPHERE, _UNIT_CYLINDER = Box((1, 1, 1)), Sphere(1), Cylinder(1, 1)
_UNIT_SQUARE, _UNIT_CIRCLE = Rectangle((1, 1)), Circle(1)
_SQUARE = np.array([(-0.5, -0.5), (0.5, -0.5), (0.5, 0.5), (-0.5, 0.5)])
_CUBE = ConvexHull(np.indices((2, 2, 2)).reshape(3, -1).T - 0.5)


class Surface(NamedTuple):
    vertices: Floats  # (n, 3)
    normals: Floats  # (n, 3), outwards.
    triangles: NDArray[np.intp]  # (m, 3), counter-clockwise from outside. A chain has none.


class TerrainChunk(HeightField):
    """Part of a height field, to be drawn. It is shaded as the whole, and has no outline."""

    __eq__, __hash__ = object.__eq__, object.__hash__
    normals: Floats


class TileChunk(Tilemap):
    """Part of a tile map, to be drawn. Its outline leaves out where it was cut."""

    __eq__, __hash__ = object.__eq__, object.__hash__
    outline: Floats


def unit_form(shape: AnyShape) -> tuple[AnyShape, tuple[float, ...]]:
    """A shape and the scale that turns it into this one, so that all sizes share one mesh."""
    match shape:
        case Box():
            return _UNIT_BOX, tuple(shape.size)
        case Sphere():
            return _UNIT_SPHERE, (shape.radius,) * 3
        case Cylinder():
            return _UNIT_CYLINDER, (shape.radius, shape.height, shape.radius)
        case Rectangle():
            return _UNIT_SQUARE, (*shape.size, 1)
        case Circle():
            return _UNIT_CIRCLE, (shape.radius, shape.radius, 1)
    return shape, (1, 1, 1)


def surface(shape: AnyShape) -> Surface:
    """Its vertices, their normals, and triangles that are counter-clockwise from outside."""
    match shape:
        case Sphere() | Capsule() | Cylinder():
            return _turned(_profile(shape))
        case Box():
            return faceted(_CUBE.vertices * tuple(shape.size), _CUBE.triangles)
        case ConvexHull() | Mesh():
            return faceted(shape.vertices, shape.triangles)
        case TerrainChunk():
            return _terrain(shape, shape.normals)
        case HeightField():
            return _terrain(shape, terrain_normals(shape.heights, shape.spacing))
        case Tilemap():
            return _flat(_tile_triangles(shape))
        case Plane():
            return faceted(PLANE_SIZE * np.insert(_SQUARE, 1, 0, axis=1), [(0, 2, 1), (0, 3, 2)])
        case Chain():
            return faceted(np.empty((0, 3)), np.empty((0, 3)))
    parts = shape.parts if isinstance(shape, Polygon) else (_border(shape),)
    return _flat(np.array([(p[0], p[i], p[i + 1]) for p in parts for i in range(1, len(p) - 1)]))


def terrain_normals(heights: Floats, spacing: Vector2) -> Floats:
    along_z, along_x = np.gradient(heights, spacing.y, spacing.x)
    return unit(np.stack([-along_x, np.ones_like(along_x), -along_z], -1))


def _terrain(field: HeightField, normals: Floats) -> Surface:
    return Surface(field.vertices, normals.reshape(-1, 3), field.triangles.astype(np.intp))


def _runs(flags: NDArray[np.bool_]) -> Floats:
    """The runs of true cells along each row, as their first and last corners: (n, 2, 2) of x, y."""
    ends = np.argwhere(np.diff(flags, prepend=False, append=False))
    return ends[:, ::-1].reshape(-1, 2, 2).astype(float)


def _tile_triangles(tilemap: Tilemap) -> Floats:
    """Two for each run of tiles."""
    runs, size = _runs(tilemap.tiles != 0), tilemap.tile_size
    corners = np.concatenate([runs, runs[:, ::-1] + (0, 1)], axis=1) * tuple(size)
    return np.asarray(corners[:, [0, 1, 2, 0, 2, 3] if size.x * size.y > 0 else [2, 1, 0, 3, 2, 0]])


def tile_outline(tiles: NDArray[np.uint8], size: Vector2) -> Floats:
    """`tiles` has a border of one cell, which only tells where the tiles within it go on."""
    segments = []
    for solid, order in ((tiles != 0, 1), (tiles.T != 0, -1)):
        own = solid[1:-1, 1:-1]
        segments.append(_runs(own & ~solid[:-2, 1:-1])[..., ::order])
        segments.append((_runs(own & ~solid[2:, 1:-1]) + np.array([0, 1]))[..., ::order])
    return _lifted(np.concatenate(segments).reshape(-1, 2) * tuple(size)).reshape(-1, 2, 3)


def _flat(corners: Floats) -> Surface:
    """From the corners of 2D triangles, in threes."""
    points = _lifted(corners.reshape(-1, 2))
    normals = np.tile((0.0, 0.0, 1.0), (len(points), 1))
    return Surface(points, normals, np.arange(len(points)).reshape(-1, 3))


def outline(shape: AnyShape) -> Floats:
    """Segments, shaped (n, 2, 3): a 2D shape's border, or a 3D one's creases and main circles."""
    match shape:
        case TerrainChunk():
            return np.empty((0, 2, 3))
        case TileChunk():
            return shape.outline
        case Tilemap():
            return tile_outline(np.pad(shape.tiles, 1), shape.tile_size)
    if isinstance(shape, Shape2D):
        return _segments(_lifted(_border(shape)), not isinstance(shape, Chain) or shape.loop)
    if not isinstance(shape, Sphere | Capsule | Cylinder):
        return _creases(surface(shape), _CREASE)
    profile = _profile(shape)
    grid = _turned(profile).vertices.reshape(len(profile), _SIDES + 1, 3)
    widest = profile[:, 0] > profile[:, 0].max() * (1 - 1e-9)
    paths = [*grid[widest], *grid[:, : _SIDES : _SIDES // 4].swapaxes(0, 1)]
    segments = np.unique(np.concatenate([_segments(path, False) for path in paths]), axis=0)
    return np.asarray(segments[(segments[:, 0] != segments[:, 1]).any(axis=1)])


def sharp_edges(shape: Box | ConvexHull | Cylinder) -> Floats:
    """The segments (n, 2, 3) at which a solid's faces meet at a clear angle."""
    return _creases(surface(shape), _SHARP)


def faceted(vertices: Floats, triangles: ArrayLike) -> Surface:
    """Each triangle gets its own corners, and so a flat shade."""
    corners = vertices[np.asarray(triangles, np.intp)]
    normals = unit(np.cross(corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0]))
    indices = np.arange(3 * len(corners)).reshape(-1, 3)
    return Surface(corners.reshape(-1, 3), normals.repeat(3, axis=0), indices)


def _profile(shape: Sphere | Capsule | Cylinder | Circle | Capsule2D) -> Floats:
    """The +X side from bottom to top, as rows of x, y and the normal's x and y."""
    r = shape.radius
    if isinstance(shape, Cylinder):
        y = shape.height / 2
        lower = np.array([(0, -y, 0, -1), (r, -y, 0, -1), (r, -y, 1, 0)], float)
    else:
        angles = np.linspace(0, math.pi / 2, _SIDES // 4 + 1)
        normals = np.stack([np.sin(angles), -np.cos(angles)], -1).round(15)
        straight = shape.height / 2 - r if isinstance(shape, Capsule | Capsule2D) else 0
        lower = np.hstack([r * normals - (0, straight), normals])
    return np.vstack([lower, lower[::-1] * (1, -1, 1, -1)])


def _turned(profile: Floats) -> Surface:
    angles = np.linspace(0, math.tau, _SIDES + 1)
    ring = np.stack([np.cos(angles), np.ones_like(angles), -np.sin(angles)], -1).round(15)
    vertices = (profile[:, None, [0, 1, 0]] * ring).reshape(-1, 3)
    normals = (profile[:, None, [2, 3, 2]] * ring).reshape(-1, 3)
    index = np.arange(len(vertices)).reshape(len(profile), -1)
    a, b, c, d = index[:-1, :-1], index[:-1, 1:], index[1:, 1:], index[1:, :-1]
    triangles = np.stack([a, b, c, a, c, d], -1).reshape(-1, 3)
    corners = vertices[triangles]
    has_area = (corners != np.roll(corners, 1, axis=1)).any(axis=2).all(axis=1)
    return Surface(vertices, normals, triangles[has_area])


def _border(shape: AnyShape) -> Floats:
    match shape:
        case Rectangle():
            return np.asarray(_SQUARE * tuple(shape.size))
        case Polygon() | Chain():
            return shape.points
        case Circle() | Capsule2D():
            side = _profile(shape)[:, :2]
            points = np.vstack([side, -side])
            return np.asarray(points[(points != np.roll(points, 1, axis=0)).any(axis=1)])
    raise TypeError(f"shape must be one of Tumble's shapes, got {shape!r}")


def _creases(solid: Surface, cosine: float) -> Floats:
    points, index = np.unique(solid.vertices, axis=0, return_inverse=True)
    triangles = index.reshape(-1)[solid.triangles]
    sides = np.sort(np.stack([triangles, np.roll(triangles, 1, axis=1)], -1).reshape(-1, 2))
    edges, first, which, counts = np.unique(
        sides, axis=0, return_index=True, return_inverse=True, return_counts=True
    )
    normals, which = faceted(points, triangles).normals, which.reshape(-1)
    is_shown = counts == 1
    is_shown[which[(normals * normals[first[which]]).sum(axis=1) < cosine]] = True
    return np.asarray(points[edges[is_shown]])


def _segments(path: Floats, is_closed: bool) -> Floats:
    segments = np.stack([path, np.roll(path, -1, axis=0)], axis=1)
    return segments if is_closed else segments[:-1]


def _lifted(points: Floats) -> Floats:
    return np.insert(points, 2, 0, axis=1)


def unit(vectors: NDArray[np.floating]) -> Floats:
    lengths = np.linalg.norm(vectors, axis=-1, keepdims=True)
    return np.asarray(vectors / np.where(lengths > 0, lengths, 1), float)
