"""Mesh helpers for all readers, and the named parts that any model file is read into."""

from collections.abc import Callable, Iterable
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from tumble.physics import Quaternion, Vector3
from tumble.physics.triangulation import triangulate
from tumble.scene.description import ConvexHull, Mesh, Points, Triangles
from tumble.scene.frame import ORIGIN, Frame, Matrix, matrix_rotation


class Part(NamedTuple):
    """A node of a model, in right-handed axes with Y up."""

    name: str
    parent: int | None = None  # Always an earlier part.
    local: Frame = ORIGIN
    mesh: Callable[[], Mesh] | None = None  # Parts that share a mesh share the function.
    mesh_name: str = ""


class Model(NamedTuple):
    parts: list[Part]
    unit: float = 1.0  # m. The parts are in the file's own unit of length.
    upright: Quaternion = Quaternion.identity  # What the top parts were turned by, to have Y up.


def decomposed(matrix: Matrix) -> tuple[Frame, bool]:
    """A 4×4 matrix as a position, a rotation and a scale, and whether it also had a shear."""
    scale = np.linalg.norm(matrix[:3, :3], axis=0)
    if np.linalg.det(matrix[:3, :3]) < 0:
        # Any one axis can take the negative scale. This choice gives a pure mirror no rotation.
        scale[np.argmin(np.diag(matrix)[:3] / scale)] *= -1
    axes = matrix[:3, :3] / np.where(scale == 0, 1, scale)
    rotation = matrix_rotation(axes) if scale.any() else ORIGIN.rotation
    is_sheared = bool(np.abs(np.triu(axes.T @ axes, 1)).max() > 1e-3)
    return Frame(Vector3(*matrix[:3, 3]), rotation, Vector3(*scale)), is_sheared


def triangulated(vertices: Points, corners: NDArray[np.int64], sizes: NDArray[np.int64]) -> Mesh:
    """Triangulates polygon faces, which may be concave.

    `corners` lists the vertex indices of all faces in turn, and `sizes` gives each face's count.
    Faces with fewer than three corners are dropped.
    """
    starts = np.cumsum(sizes) - sizes
    parts = [corners[starts[sizes == 3, None] + np.arange(3)]]
    quads = corners[starts[sizes == 4, None] + np.arange(4)]
    a, b, c, d = vertices[quads.T]
    is_folded = (np.cross(b - a, c - a) * np.cross(c - a, d - a)).sum(axis=1) < 0
    quads[is_folded] = np.roll(quads[is_folded], 1, axis=1)
    parts.append(split_quads(quads))
    for start, size in zip(starts[sizes > 4], sizes[sizes > 4], strict=True):
        face = corners[start : start + size]
        parts.append(face[_ear_clipped(vertices[face])])
    used, triangles = np.unique(np.concatenate(parts), return_inverse=True)
    return Mesh(vertices[used], triangles.reshape(-1, 3))


def split_quads(quads: NDArray[np.int64]) -> Triangles:
    """Splits each row of four corner indices into two triangles with the same winding."""
    return quads[:, (0, 1, 2, 0, 2, 3)].reshape(-1, 3)


def merged(meshes: Iterable[Mesh]) -> Mesh:
    vertices, triangles, count = [np.zeros((0, 3))], [np.zeros((0, 3), np.int64)], 0
    for mesh in meshes:
        vertices.append(mesh.vertices)
        triangles.append(mesh.triangles + count)
        count += len(mesh.vertices)
    return Mesh(np.concatenate(vertices), np.concatenate(triangles))


def hull_of(mesh: Mesh) -> ConvexHull:
    return ConvexHull(np.unique(mesh.vertices, axis=0))


def has_area(mesh: Mesh) -> bool:
    a, b, c = mesh.vertices[mesh.triangles.T]
    return bool(np.cross(b - a, c - a).any())


def _ear_clipped(ring: Points) -> Triangles:
    """Triangulates a 3D polygon by ear clipping, keeping its winding."""
    kept = np.flatnonzero((ring != np.roll(ring, 1, axis=0)).any(axis=1))
    ring = ring[kept] - ring[0]
    normal = np.cross(ring, np.roll(ring, -1, axis=0)).sum(axis=0)
    axis = np.abs(normal).argmax()
    if normal[axis] == 0:
        return np.empty((0, 3), np.int64)
    flat = ring[:, [(axis + 1) % 3, (axis + 2) % 3]] * (np.sign(normal[axis]), 1)
    return np.asarray(kept[np.array(triangulate(flat))])
