"""Arrays of rotations, shaped (worlds, n) in 2D, in degrees, and (worlds, n, 4) in 3D."""

import numpy as np

from tumble.physics.arrays import Floats


def rotation_by(degrees: Floats) -> Floats:
    """In 3D, of vectors along the axis of each turn."""
    if degrees.ndim == 2:
        return degrees
    half = np.radians(degrees) / 2
    size = np.linalg.norm(half, axis=-1, keepdims=True)
    return np.concatenate([half * np.sinc(size / np.pi), np.cos(size)], -1)


def compose(second: Floats, first: Floats) -> Floats:
    if first.ndim == 2:
        return second + first
    u, a, v, b = second[..., :3], second[..., 3:], first[..., :3], first[..., 3:]
    return np.concatenate(
        [a * v + b * u + np.cross(u, v), a * b - (u * v).sum(-1, keepdims=True)], -1
    )


def cross(spins: Floats, vectors: Floats) -> Floats:
    if spins.ndim == 2:
        return np.asarray(spins[..., None] * vectors[..., ::-1] * (-1, 1))
    return np.asarray(np.cross(spins, vectors))


def rotated(rotations: Floats, vectors: Floats) -> Floats:
    if rotations.ndim == 2:
        angles = np.radians(rotations)
        return np.asarray(np.cos(angles)[..., None] * vectors + cross(np.sin(angles), vectors))
    twice = 2 * cross(rotations[..., :3], vectors)
    return vectors + rotations[..., 3:] * twice + cross(rotations[..., :3], twice)
