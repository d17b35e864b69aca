"""Nested translations, rotations and scales, kept as a rigid pose and a stretch.

A local point p is at position + rotation·stretch·p. The core does the arithmetic that has to agree
with a scene's to the last bit (core/hierarchy/affine.h).
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from tumble import _core
from tumble.physics import Quaternion, Vector3

Matrix = NDArray[np.float64]


class Frame(NamedTuple):
    position: Vector3
    rotation: Quaternion
    scale: Vector3  # The stretch's diagonal: Unity's lossyScale.
    shear: tuple[float, ...] | None = None  # The whole stretch by rows, if it is not diagonal.

    @property
    def stretch(self) -> Matrix:
        return np.diag(tuple(self.scale)) if self.shear is None else np.reshape(self.shear, (3, 3))

    @property
    def matrix(self) -> Matrix:
        """The 4×4 matrix that takes local points to the outer space."""
        matrix = np.eye(4)
        matrix[:3, :3] = rotation_matrix(self.rotation) @ self.stretch
        matrix[:3, 3] = tuple(self.position)
        return matrix

    @property
    def signs(self) -> Vector3:
        """−1 on each mirrored axis, 1 on the others."""
        return Vector3(*(-1.0 if s < 0 else 1.0 for s in self.scale))

    @property
    def handedness(self) -> float:
        """−1 in a mirror image, else 1."""
        x, y, z = self.signs
        return x * y * z

    def stretched(self, vector: Sequence[float]) -> Vector3:
        if self.shear is None:
            return self.scale.scale(vector)
        return Vector3(*(self.stretch @ tuple(vector)))

    def mirrored(self, rotation: Quaternion) -> Quaternion:
        """A local rotation as it looks through this frame's mirrors. Its own inverse."""
        if min(self.scale) >= 0:
            return rotation
        x, y, z = self.signs.scale(rotation[:3]) * self.handedness
        return Quaternion(x, y, z, rotation.w)

    def point(self, local: Sequence[float]) -> Vector3:
        return self.position + self.rotation * self.stretched(local)

    def local_point(self, point: Vector3) -> Vector3:
        """The inverse of `point`; 0 along an axis that is scaled to nothing."""
        return _core.frame_local_point(self, point)

    def local_rotation(self, rotation: Quaternion) -> Quaternion:
        return self.mirrored(self.rotation.inverse * rotation)

    def child(self, position: Vector3, rotation: Quaternion, scale: Vector3) -> Frame:
        """The frame of something with this local pose and scale."""
        return Frame(*_core.frame_child(self, position, rotation, scale))


ORIGIN = Frame(Vector3.zero, Quaternion.identity, Vector3.one)


def rotation_matrix(rotation: Quaternion) -> Matrix:
    axes = Vector3(1, 0, 0), Vector3(0, 1, 0), Vector3(0, 0, 1)
    return np.array([tuple(rotation * axis) for axis in axes]).T


def matrix_rotation(matrix: Matrix) -> Quaternion:
    """The rotation nearest to a 3×3 matrix, which may have columns of zeros.

    It maximises trace(Rᵀ·matrix), a quadratic form in the quaternion (Bar-Itzhack's method).
    """
    trace, skew = np.trace(matrix), matrix - matrix.T
    form = np.full((4, 4), trace)
    form[:3, :3] = matrix + matrix.T - trace * np.eye(3)
    form[3, :3] = form[:3, 3] = skew[2, 1], skew[0, 2], skew[1, 0]
    best = np.linalg.eigh(form)[1][:, -1]
    return Quaternion(*(best if best[3] >= 0 else -best))
