"""An array view of a soft body's vertices in every world of a batch."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from tumble.batch.rows import COORDINATE, VECTOR, Column, Indices, Range, Rows
from tumble.physics.arrays import Floats

if TYPE_CHECKING:
    from tumble.batch.worlds import WorldBatch

_SPEED = Range(-1e6, 1e6, "finite (within ±1e6)")


class BatchSoftBody(Rows):
    """One soft body in every world, with a row for each vertex. See `WorldBatch.soft_body`."""

    __slots__ = ("_vertex_count",)

    def __init__(self, batch: WorldBatch, key: int) -> None:
        super().__init__(batch, [key])
        self._vertex_count = batch._origin._soft_bodies[key]._native.mesh.vertex_count

    positions = Column(
        "vertex_position", VECTOR, COORDINATE, "Setting teleports the vertices, and their pins."
    )
    velocities = Column("vertex_velocity", VECTOR, _SPEED, "In m/s.")

    @property
    def shape(self) -> tuple[int, int]:
        """The leading dimensions of its arrays: (worlds, vertices)."""
        return super().shape[0], self._vertex_count

    def _read(self, field: str, row: tuple[int, ...] = (), of: Indices | None = None) -> Floats:
        out = np.empty((*self.shape, *row))
        self._batch._native.read(field, self._chosen, self._members, out)
        return out
