"""A model file as named parts with triangles, whichever format it came from."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from tumble.scene.description import Mesh, Points, Triangles
from tumble.scene.frame import ORIGIN, Frame


class Part(NamedTuple):
    """Right-handed, with Y up."""

    name: str
    parent: int | None = None  # Always an earlier part.
    local: Frame = ORIGIN
    mesh: Mesh | None = None
    mesh_name: str = ""


def triangulated(vertices: Points, corners: NDArray[np.int64], sizes: NDArray[np.int64]) -> Mesh:
    """`corners` runs through faces of these sizes, which may be concave. Lines are dropped."""
    starts = np.cumsum(sizes) - sizes
    parts = [corners[starts[sizes == 3, None] + np.arange(3)]]
    quads = corners[starts[sizes == 4, None] + np.arange(4)]
    a, b, c, d = vertices[quads.T]
    is_folded = (np.cross(b - a, c - a) * np.cross(c - a, d - a)).sum(axis=1) < 0
    quads[is_folded] = np.roll(quads[is_folded], 1, axis=1)
    parts.append(quads[:, (0, 1, 2, 0, 2, 3)].reshape(-1, 3))
    for start, size in zip(starts[sizes > 4], sizes[sizes > 4], strict=True):
        face = corners[start : start + size]
        parts.append(face[_ears(vertices[face])])
    used, triangles = np.unique(np.concatenate(parts), return_inverse=True)
    return Mesh(vertices[used], triangles.reshape(-1, 3))


def has_area(mesh: Mesh) -> bool:
    a, b, c = mesh.vertices[mesh.triangles.T]
    return bool(np.cross(b - a, c - a).any())


def _ears(ring: Points) -> Triangles:
    from mapbox_earcut import triangulate_float64

    ring = ring - ring[0]
    normal = np.cross(ring, np.roll(ring, -1, axis=0)).sum(axis=0)
    flat = np.ascontiguousarray(np.delete(ring, np.abs(normal).argmax(), axis=1))
    ends = np.array([len(ring)], dtype=np.uint32)
    triangles = triangulate_float64(flat, ends).reshape(-1, 3).astype(np.int64)
    a, b, c = ring[triangles.T]
    is_backwards = np.cross(b - a, c - a) @ normal < 0
    triangles[is_backwards] = triangles[is_backwards, ::-1]
    return triangles
