"""The public classes of 2D. Rotations are degrees and spins rad/s, counter-clockwise positive."""

from __future__ import annotations

from collections.abc import Mapping, Sequence

import numpy as np
from numpy.typing import ArrayLike, NDArray

from tumble import _core
from tumble._core import Geometry, Vector2
from tumble.physics import grid_edits
from tumble.physics.body import BodyBase
from tumble.physics.collider import ColliderBase
from tumble.physics.joints.joints2d import RelativeJoint2D
from tumble.physics.shapes import AnyShape
from tumble.physics.world import WorldBase

_PIXEL_LIKE_WIDTH = 10  # m: a moving thing this thick is more likely a sprite.


class Collider2D(ColliderBase[Vector2, float, float, "Rigidbody2D", "Collider2D"]):
    """A shape in a world or on a body. Made by `world.add_collider` and `body.add_collider`."""

    __slots__ = ()

    def get_tile(self, x: int, y: int) -> int:
        """The kind of tile in a cell of its `Tilemap`: 0 if it is empty, or outside the map."""
        return int(grid_edits.read(self, x, y, 1, 1).item())

    def get_tiles(self, x: int, y: int, columns: int, rows: int) -> NDArray[np.uint8]:
        """As `get_tile`, for the cells from (x, y) on. It is shaped (rows, columns)."""
        return grid_edits.read(self, x, y, columns, rows)

    def set_tile(self, x: int, y: int, tile: int) -> None:
        """Puts a kind of tile, from 1 to 255, in a cell of its `Tilemap`. 0 empties the cell.

        What lies on the cell wakes, and what a new tile buries is lifted out.
        """
        kind = (
            tile if isinstance(tile, bool | np.bool_) else _core.check_whole(tile, "tile", 0, 255)
        )
        grid_edits.set_tiles(self, x, y, [[kind]])

    def set_tiles(self, x: int, y: int, tiles: ArrayLike) -> None:
        """As `set_tile`, for the cells from (x, y) on, given as `tiles[y, x]`."""
        grid_edits.set_tiles(self, x, y, tiles)

    def world_to_cell(self, point: ArrayLike) -> tuple[int, int]:
        """The (x, y) of the cell of its `Tilemap` that holds a point. It may be outside."""
        return grid_edits.tile_at(self, point)

    def cell_center(self, x: int, y: int) -> Vector2:
        """Where the middle of a cell of its `Tilemap` is in the world."""
        return grid_edits.tile_center(self, x, y)


class Rigidbody2D(BodyBase[Vector2, float, float, "Rigidbody2D", Collider2D]):
    """Something that moves. Made by `world.add_rigidbody`."""

    __slots__ = ()


class World2D(WorldBase[Vector2, float, float, Rigidbody2D, Collider2D]):
    """A 2D simulation. Every argument is also a property."""

    _dimensions = 2
    _body_type = Rigidbody2D
    _collider_type = Collider2D

    def __init__(
        self,
        gravity: ArrayLike = (0, -9.81),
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
        units_per_metre: float | None = None,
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
        if units_per_metre is not None:
            self.units_per_metre = units_per_metre

    @property
    def fixed_delta_time(self) -> float:
        """The length of a step, in seconds."""
        return super().fixed_delta_time

    @fixed_delta_time.setter
    def fixed_delta_time(self, value: float | None) -> None:
        before = self.fixed_delta_time
        vars(_core.World)["fixed_delta_time"].__set__(self, value)
        for joint in self.joints if self.fixed_delta_time != before else ():
            if isinstance(joint, RelativeJoint2D):  # Its correction is a share of each step.
                joint._change({})

    @property
    def units_per_metre(self) -> float:
        """How many of the world's units, such as pixels, make a metre; 1 unless it is set.

        Lengths, velocities, gravity and forces are then in those units. Densities and the two
        thresholds stay per metre.
        """
        return self._units_per_metre

    @units_per_metre.setter
    def units_per_metre(self, value: float) -> None:
        self._units_per_metre = value
        self._has_units = True

    def _geometry_of(
        self, shape: AnyShape, is_dynamic: bool = False, owner: str | None = None
    ) -> Geometry:
        geometry = super()._geometry_of(shape, is_dynamic, owner)
        if is_dynamic and not self._has_units and not shape._is_hollow:
            width = 2 * geometry.inner_radius
            if width >= _PIXEL_LIKE_WIDTH:
                self._warn_once(
                    "pixels",
                    f"{owner or 'A body'} is {width:g} m across, so it will seem to move slowly. "
                    "If that is pixels, say so: World2D(units_per_metre=100, gravity=(0, 981)). "
                    "If it is metres, give units_per_metre=1.",
                )
        return geometry
