"""The public classes of 3D."""

from __future__ import annotations

from collections.abc import Mapping, Sequence

from numpy.typing import ArrayLike

from tumble._core import Quaternion, Vector3
from tumble.physics.body import BodyBase
from tumble.physics.collider import ColliderBase
from tumble.physics.world import WorldBase


class Collider(ColliderBase[Vector3, Quaternion, Vector3, "Rigidbody", "Collider"]):
    """A shape in a world or on a body. Made by `world.add_collider` and `body.add_collider`."""

    __slots__ = ()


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
