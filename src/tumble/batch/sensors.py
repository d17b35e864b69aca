"""An inertial measurement unit and a camera, in every world of a batch."""

from __future__ import annotations

import math
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from tumble import _core
from tumble._core import Quaternion
from tumble.batch.bodies import BatchBodies
from tumble.batch.quaternion_arrays import compose, cross, inverse, rotated
from tumble.physics.arrays import Floats, read_only
from tumble.physics.articulations.tree import mount_of
from tumble.physics.hits import Hits

if TYPE_CHECKING:
    from tumble.batch.worlds import WorldBatch

MAX_PIXELS = 1 << 25  # Of all the worlds together. Each takes about 130 bytes while it is made.
SKY = 190, 210, 235
_LIGHT = np.array([0.36, 0.8, 0.48])  # Towards the sun.
_AMBIENT = 0.4  # The share of its colour that a face has which looks away from the sun.


@dataclass(frozen=True, eq=False)
class Imu:
    """What an inertial measurement unit reads in each world. Vectors are along its own axes."""

    acceleration: Floats  # m/s² over the last step, less gravity: at rest it points up.
    angular_velocity: Floats  # rad/s
    rotation: Floats  # In the world: (x, y, z, w), or in 2D degrees.


def mounted(dimensions: int, thing: Any, position: Any, rotation: Any) -> tuple[Any, Any, Any]:
    """A sensor's body and its pose there, from its pose on a body or on an object of one."""
    body, origin, turn = mount_of(thing, dimensions)
    if origin is None:
        return body, position, rotation
    if position is not None:
        origin += turn * _core.check_point(position, "position", 3)
    if rotation is not None:
        turn *= _core.check_rotation(rotation, "rotation")
    return body, origin, turn


def read_imu(bodies: BatchBodies, position: ArrayLike | None, rotation: Any) -> Imu:
    n = bodies._batch._dimensions
    offset = np.array(_core.check_point((0,) * n if position is None else position, "position", n))
    check = _core.check_rotation if n == 3 else _core.check_finite
    turn = None if rotation is None else np.array(check(rotation, "rotation"))[None, None]
    rows = bodies._read("proper_acceleration", (9 if n == 3 else 5,))
    alpha = rows[..., 6:] if n == 3 else rows[..., 4]
    own, omega = bodies.rotations, bodies.angular_velocities
    arm = bodies.positions + rotated(own, offset) - rows[..., n : 2 * n]
    acceleration = rows[..., :n] + cross(alpha, arm) + cross(omega, cross(omega, arm))
    frame = own if turn is None else compose(own, turn)
    readings = (
        rotated(inverse(frame), acceleration),
        rotated(inverse(frame), omega) if n == 3 else omega,
        frame,
    )
    return Imu(*(read_only(reading[:, 0]) for reading in readings))


class Images:
    """What a camera sees in each world, shaped (worlds, height, width), with the top row first."""

    def __init__(self, hits: Hits, shape: tuple[int, int], slants: Floats, colors: Any) -> None:
        self._hits, self._shape, self._slants, self._colors = hits, (-1, *shape), slants, colors

    @cached_property
    def depth(self) -> NDArray[np.float32]:
        """Metres along the camera's axis, or inf where it sees nothing."""
        depths = (self._hits.distance / self._slants).astype(np.float32)
        return read_only(depths.reshape(self._shape))

    @cached_property
    def collider_id(self) -> NDArray[np.int64]:
        """The `id` of the collider in each pixel, or −1."""
        return self._hits.collider_id.reshape(self._shape)

    @cached_property
    def color(self) -> NDArray[np.uint8]:
        """It has a last axis for red, green and blue. There are no shadows."""
        ids, colors = self._colors
        rows = np.searchsorted(ids, self._hits.collider_id).clip(max=len(ids) - 1)
        light = _AMBIENT + (1 - _AMBIENT) * (1 + self._hits.normal @ _LIGHT) / 2
        shaded: Floats = colors[rows] * np.where(self._hits.hit, light, 1)[..., None]
        return read_only(shaded.round().astype(np.uint8).reshape(*self._shape, 3))


def take_images(
    batch: WorldBatch,
    size: tuple[int, int],
    position: ArrayLike,
    rotation: ArrayLike,
    field_of_view: float,
    max_distance: float,
    **ray_options: Any,
) -> Images:
    if batch._dimensions == 2:
        raise TypeError("cameras exist only in 3D, and this is a batch of 2D worlds: use raycast")
    if np.shape(size) != (2,):
        raise ValueError(f"size must be (width, height), got {size!r}")
    width, height = (_core.check_whole(side, "size", 1, 4096) for side in size)
    if width * height * len(batch) > MAX_PIXELS:
        raise ValueError(f"size gives more than {MAX_PIXELS:,} pixels in {len(batch)} worlds")
    if not 0 < _core.check_finite(field_of_view, "field_of_view") < 180:
        raise ValueError(f"field_of_view must be between 0 and 180 degrees, got {field_of_view!r}")
    origin = _core.check_point(position, "position", 3)
    turn: Quaternion = _core.check_rotation(rotation, "rotation")
    pixel = 2 * math.tan(math.radians(field_of_view) / 2) / height  # At a depth of 1.
    x, y = np.meshgrid(np.arange(width) - (width - 1) / 2, (height - 1) / 2 - np.arange(height))
    own = np.stack([x * pixel, y * pixel, np.full_like(x, -1)], -1).reshape(1, -1, 3)
    slants = np.linalg.norm(own[0], axis=1)
    directions = rotated(np.array(turn)[None, None], own)[0]
    reach = _core.check_limit(max_distance, "max_distance") * slants
    hits = batch.raycast(origin, directions, reach, **ray_options)
    return Images(hits, (height, width), slants, batch._colors)


def collider_colors(*worlds: Any) -> tuple[NDArray[np.int64], NDArray[np.uint8]]:
    """Sorted ids, from −1 for the sky, and their colours. A later world's colours win."""
    from tumble.rendering import FrameExtractor
    from tumble.rendering.palette import color_of

    colors: dict[int, Any] = {-1: SKY}
    for world in worlds:
        frame = FrameExtractor(world).extract()
        colors.update(zip((x.id for x in frame.colliders), frame.colors[:, :3], strict=True))
        colors.update((body.id, color_of(body)[:3]) for body in world.soft_bodies)
    ids = sorted(colors)
    return np.array(ids), np.array([colors[key] for key in ids], np.uint8)
