"""The answers to queries."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Generic, NamedTuple

import numpy as np
from numpy.typing import NDArray

from tumble._core import B, C, V, Vector2, Vector3
from tumble.physics.arrays import Floats
from tumble.physics.objects import as_soft_body

if TYPE_CHECKING:
    from tumble.physics.soft.body import SoftBody
    from tumble.physics.world import AnyWorld


class Hit(Generic[V, B, C]):
    """Where a query met a collider or a soft body."""

    __slots__ = ("_piece", "_vectors", "collider", "distance")
    collider: C
    distance: float
    _piece: int
    _vectors: bytes  # The point and the normal, as doubles; and on a soft body, the vertex.

    def _vector(self, index: int) -> V:
        numbers = memoryview(self._vectors).cast("d").tolist()
        size = len(numbers) // 2
        kind: Any = Vector3 if size == 3 else Vector2
        return kind(*numbers[index * size : (index + 1) * size])  # type: ignore[no-any-return]

    @property
    def point(self) -> V:
        return self._vector(0)

    @property
    def normal(self) -> V:
        """Out of the collider that was hit."""
        return self._vector(1)

    @property
    def rigidbody(self) -> B | None:
        """None if the collider is static."""
        return self.collider.rigidbody  # type: ignore[attr-defined, no-any-return]

    @property
    def soft_body(self) -> SoftBody | None:
        """What was hit, if it is a soft body. It is then `collider` too."""
        return as_soft_body(self.collider)

    @property
    def vertex(self) -> int | None:
        """On a soft body, the corner of `triangle` that is nearest to `point`; else None."""
        return int(memoryview(self._vectors).cast("d")[-1]) if self.soft_body else None

    @property
    def game_object(self) -> Any:
        """The collider's GameObject, or None."""
        return self.collider.game_object  # type: ignore[attr-defined]

    @property
    def triangle(self) -> int | None:
        """The row of a mesh's or height field's `triangles`, or a chain's segment; else None.

        On a rope or a cloth it is a row of `elements`, and on a soft solid one of `surface`.
        """
        if self.soft_body:
            return self._piece
        is_hollow = self.collider._shape._is_hollow  # type: ignore[attr-defined]
        return self._piece if self._piece >= 0 and is_hollow else None

    def __repr__(self) -> str:
        return f"<Hit {self.collider!r} at {self.point:.4g}, distance {self.distance:.4g}>"


def make_hit(world: AnyWorld, found: tuple[int, float, int, bytes]) -> Hit[Any, Any, Any]:
    hit: Hit[Any, Any, Any] = Hit()
    key, hit.distance, hit._piece, hit._vectors = found
    hit.collider = world._colliders.get(key) or world._soft_bodies[key]
    return hit


@dataclass(frozen=True, eq=False)
class Hits:
    """A row for each query of a batch. A miss has distance inf, ids of -1, and zero vectors."""

    hit: NDArray[np.bool_]
    distance: Floats
    point: Floats
    normal: Floats
    collider_id: NDArray[np.int64]
    triangle: NDArray[np.int32]

    def __len__(self) -> int:
        return len(self.hit)


class ClosestPoints(NamedTuple, Generic[V]):
    """The normal points from a to b. In overlap the distance is negative: minus the depth."""

    point_a: V
    point_b: V
    normal: V
    distance: float
