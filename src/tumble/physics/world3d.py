"""The public classes of 3D."""

from __future__ import annotations

from collections.abc import Mapping, Sequence

from numpy.typing import ArrayLike

from tumble._core import Quaternion, Vector3
from tumble.physics import grid_edits
from tumble.physics.arrays import Floats
from tumble.physics.body import BodyBase
from tumble.physics.collider import ColliderBase
from tumble.physics.world import WorldBase


class Collider(ColliderBase[Vector3, Quaternion, Vector3, "Rigidbody", "Collider"]):
    """A shape in a world or on a body. Made by `world.add_collider` and `body.add_collider`."""

    __slots__ = ()

    def get_heights(self, x: int, z: int, columns: int, rows: int) -> Floats:
        """A copy of its `HeightField`'s samples from (x, z) on, shaped (rows, columns)."""
        return grid_edits.read(self, x, z, columns, rows)

    def set_heights(self, x: int, z: int, heights: ArrayLike) -> None:
        """Replaces its `HeightField`'s samples from (x, z) on by `heights[z, x]`.

        What lies on them wakes, and is lifted if the ground rises through it. On a GameObject the
        heights are those before its scale.
        """
        grid_edits.set_heights(self, x, z, heights)

    def world_to_cell(self, point: ArrayLike) -> tuple[int, int]:
        """The (x, z) of its `HeightField`'s sample nearest below a point. It may be outside."""
        return grid_edits.nearest_sample(self, point)

    def cell_center(self, x: int, z: int) -> Vector3:
        """Where a sample of its `HeightField` is in the world, at its height."""
        return grid_edits.sample_point(self, x, z)


class Rigidbody(BodyBase[Vector3, Quaternion, Vector3, "Rigidbody", Collider]):
    """Something that moves. Made by `world.add_rigidbody`."""

    __slots__ = ()


class World(WorldBase[Vector3, Quaternion, Vector3, Rigidbody, Collider]):
    """A 3D simulation. Every argument is also a property."""

    _dimensions = 3
    _body_type = Rigidbody
    _collider_type = Collider

    def __init__(
        self,
        gravity: ArrayLike = (0, -9.81, 0),
        fixed_delta_time: float = 0.02,
        substeps: int = 4,
        threads: int | None = None,
        allow_sleep: bool = True,
        *,
        sleep_threshold: float = 0.05,
        bounce_threshold: float = 1,
        wind: ArrayLike | None = None,
        air_density: float = 1.225,
        layer_names: Mapping[int, str] | Sequence[str] | None = None,
    ) -> None:
        self._start(
            wind,
            layer_names,
            gravity=gravity,
            fixed_delta_time=fixed_delta_time,
            substeps=substeps,
            threads=threads,
            allow_sleep=allow_sleep,
            sleep_threshold=sleep_threshold,
            bounce_threshold=bounce_threshold,
            air_density=air_density,
        )
