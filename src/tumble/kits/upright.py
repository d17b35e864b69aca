"""How characters and vehicles stand in a world whose up is not +Y."""

from typing import Any

from numpy.typing import ArrayLike

from tumble import _core
from tumble.physics import Quaternion, Vector2, Vector3
from tumble.physics.world import AnyWorld


def checked_up(world: AnyWorld, up: ArrayLike | None) -> Any:
    """The vector as it was given, or None."""
    if up is None:
        return None
    vector = _core.check_point(up, "up", world._dimensions)
    if vector.magnitude < 1e-12:
        raise ValueError(f"up must be a direction that is not zero, or None, got {up!r}")
    return vector


def upright(world: AnyWorld, up: Any = None) -> Any:
    """The shortest turn from +Y to `up`, or else to the world's up. In 2D it is in degrees."""
    way = _core.up_in(world) if up is None else up.normalized
    if isinstance(way, Vector2):
        is_screen = up is None and way == Vector2.down  # Nothing on a screen is turned over.
        return 0.0 if is_screen else Vector2.up.signed_angle(way) + 0.0
    if way == Vector3.up:
        return Quaternion.identity
    return Quaternion.from_to_rotation(Vector3.up, way)
