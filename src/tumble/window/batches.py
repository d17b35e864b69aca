"""The visible colliders of a world, gathered by shape so that each kind is one draw call."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from operator import attrgetter
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from tumble.physics import Interpolation
from tumble.physics.arrays import Floats
from tumble.physics.collider import AnyCollider
from tumble.physics.shapes import AnyShape
from tumble.physics.world import AnyWorld
from tumble.rendering.chunks import Chunker
from tumble.rendering.meshes import unit_form
from tumble.rendering.palette import GROUND, color_of
from tumble.rendering.wheels import RUBBER, discs

Instances = NDArray[np.float32]  # (n, 4, 4): the three rows of a placing matrix, then a colour.


class Kind(NamedTuple):
    shape: AnyShape
    is_ground: bool
    is_clear: bool  # Things behind it show through.


class Batches:
    """Worlds do not announce changes, so each frame compares what it sees with the last one."""

    def __init__(self, world: AnyWorld) -> None:
        self._world = world
        self._seen: object = None
        self._chunker = Chunker()

    def current(self, revision: int) -> dict[Kind, Instances]:
        """`revision` changes whenever the looks of a scene's objects do."""
        colliders, bodies = self._world.colliders, self._world.rigidbodies
        seen = (
            revision,
            colliders,
            *_columns(colliders, "_shape", "_body", "_effector", "enabled", "is_trigger"),
            *_columns(bodies, "_is_kinematic", "interpolation"),
        )
        if seen != self._seen:
            self._gather([c for c in colliders if _is_visible(c)])
            self._seen = seen
        if not self._colliders:
            return {}
        self._follow_colliders()
        instances = np.empty((len(self._colliders), 4, 4), np.float32)
        instances[:, :3] = (self._body_matrices()[self._carriers] @ self._local)[:, :3]
        instances[:, 3] = self._colors
        return {kind: instances[rows] for kind, rows in self._rows.items()}

    def _gather(self, colliders: list[AnyCollider]) -> None:
        chunks = self._chunker.cut((c.id, c._shape) for c in colliders)
        self._colliders = colliders = [colliders[row] for row, _ in chunks]
        forms = [unit_form(chunk.shape) for _, chunk in chunks]
        colors = list(map(color_of, colliders))
        self._offsets = np.array([(*chunk.offset, 1) for _, chunk in chunks], float)
        rows = defaultdict(list)
        for row, ((shape, _), color) in enumerate(zip(forms, colors, strict=True)):
            rows[Kind(shape, color == GROUND, color[3] < 255)].append(row)
        self._rows = {kind: np.array(found) for kind, found in rows.items()}
        self._colors = np.divide(colors, 255)
        self._scales = np.array([(*scale, 1) for _, scale in forms])
        bodies = list(dict.fromkeys(c.rigidbody for c in colliders if c.rigidbody is not None))
        numbers: dict[Any, int] = {body: number for number, body in enumerate(bodies)}
        self._carriers = np.array([numbers.get(c.rigidbody, -1) for c in colliders], int)
        self._group = self._world.group(bodies)
        self._smoothed = [n for n, b in enumerate(bodies) if b.interpolation != Interpolation.NONE]
        self._poses: list[list[Any]] = [[None] * len(colliders)] * 2
        self._local = np.empty((len(colliders), 4, 4))

    def _follow_colliders(self) -> None:
        poses = _columns(self._colliders, "position", "rotation")
        if poses != self._poses:
            both = zip(*poses, *self._poses, strict=True)
            moved = [
                row for row, (p, r, old_p, old_r) in enumerate(both) if p != old_p or r != old_r
            ]
            placed = _matrices(*(np.array([column[row] for row in moved]) for column in poses))
            placed[:, :, 3:] = placed @ self._offsets[moved, :, None]
            self._local[moved], self._poses = placed * self._scales[moved, None], poses

    def _body_matrices(self) -> Floats:
        """With the world's own last, for static colliders."""
        positions, rotations = self._group.positions.copy(), self._group.rotations.copy()
        if smoothed := [self._group[number] for number in self._smoothed]:
            positions[self._smoothed] = [body.render_position for body in smoothed]
            rotations[self._smoothed] = [body.render_rotation for body in smoothed]
        return np.concatenate([_matrices(positions, rotations), np.eye(4)[None]])


def wheel_batches(world: AnyWorld) -> Iterator[tuple[Kind, Instances]]:
    alike = defaultdict(list)
    for shape, *pose in discs(world):
        alike[shape].append(pose)
    for shape, poses in alike.items():
        form, scale = unit_form(shape)
        matrices = _matrices(*map(np.array, zip(*poses, strict=True))) * (*scale, 1)
        matrices[:, 3] = np.divide(RUBBER, 255)
        yield Kind(form, is_ground=False, is_clear=False), matrices.astype(np.float32)


def _columns(things: Sequence[Any], *names: str) -> list[list[Any]]:
    return [list(map(attrgetter(name), things)) for name in names]


def _is_visible(collider: AnyCollider) -> bool:
    owner = collider.game_object
    if owner is None:
        return bool(collider.enabled)
    return collider.enabled and owner.active_in_hierarchy and not owner._is_replaced


def _matrices(positions: Floats, rotations: Floats) -> Floats:
    """From quaternions, or in 2D from degrees."""
    if rotations.ndim == 1:
        half, zero = np.radians(rotations) / 2, np.zeros_like(rotations)
        rotations = np.stack([zero, zero, np.sin(half), np.cos(half)], -1)
    x, y, z, w = rotations.T
    matrices = np.zeros((len(positions), 4, 4))
    matrices[:, :3, :3] = 2 * np.transpose(
        [
            [0.5 - y * y - z * z, x * y - z * w, x * z + y * w],
            [x * y + z * w, 0.5 - x * x - z * z, y * z - x * w],
            [x * z - y * w, y * z + x * w, 0.5 - x * x - y * y],
        ],
        (2, 0, 1),
    )
    matrices[:, : positions.shape[1], 3], matrices[:, 3, 3] = positions, 1
    return matrices
