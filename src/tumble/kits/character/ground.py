"""What a character stands on, whether a controller moves it or forces do."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any, Generic

from numpy.typing import ArrayLike

from tumble import _core
from tumble._core import V
from tumble.kits.upright import checked_up
from tumble.physics.body import AnyBody, BodyBase
from tumble.physics.collider import AnyCollider
from tumble.physics.objects import as_soft_body
from tumble.physics.soft.body import SoftBody


@dataclass(frozen=True, slots=True)
class CharacterHit(Generic[V]):
    """Where a character touches a collider. The normal points out of that collider."""

    collider: AnyCollider
    point: V
    normal: V

    @property
    def rigidbody(self) -> Any:
        """None if the collider is static."""
        return self.collider.rigidbody

    @property
    def soft_body(self) -> SoftBody | None:
        """What it touches, if that is a soft body. It is then `collider` too."""
        return as_soft_body(self.collider)

    @property
    def game_object(self) -> Any:
        """The collider's GameObject, or None."""
        return self.collider.game_object


def checked_slope(degrees: float) -> float:
    degrees = _core.check_not_negative(degrees, "slope_limit")
    if degrees > 90:
        raise ValueError(f"slope_limit must be from 0 to 90 degrees, got {degrees:g}")
    return degrees


class GroundState(Generic[V]):
    """The readings that a controller and a ground check share."""

    _body: AnyBody

    @property
    def body(self) -> Any:
        """Its Rigidbody or Rigidbody2D."""
        return self._body

    @property
    def ground(self) -> CharacterHit[V] | None:
        """What it stands or slides on; None in the air."""
        return self._hit(self._ground())

    @property
    def ground_normal(self) -> V:
        """Straight up in the air."""
        ground = self.ground
        return self._up if ground is None else ground.normal

    @property
    def slope_angle(self) -> float:
        """Of the ground, in degrees; 0 in the air."""
        normal: Any = self.ground_normal
        return float(normal.angle(self._up))

    @property
    def _up(self) -> Any:
        """Its own up as a unit vector, or else the world's."""
        raise NotImplementedError

    def _ground(self) -> tuple[int, V, V] | None:
        raise NotImplementedError

    def _hit(self, found: tuple[int, V, V] | None) -> CharacterHit[V] | None:
        collider = found and self._body._world._living(found[0])
        return CharacterHit(collider, *found[1:]) if found and collider else None


class GroundCheck(GroundState[Any]):
    """Finds the ground under a Rigidbody or Rigidbody2D, anew each time that it is read.

    Ground is whatever the body can collide with, within `distance` (5 cm) under its colliders.
    """

    _own_up: Any = None

    def __init__(
        self,
        body: AnyBody,
        slope_limit: float = 45,
        distance: float | None = None,
        *,
        up: ArrayLike | None = None,
    ):
        if not isinstance(body, BodyBase):
            raise TypeError(f"body must be a Rigidbody or a Rigidbody2D, got {body!r}")
        body._require_alive()
        self._body, self.slope_limit = body, slope_limit
        self.distance = 0.05 * body._world._units_per_metre if distance is None else distance
        self.up = up

    @property
    def up(self) -> Any:
        """The unit vector that it looks down along, or None for the world's up."""
        return self._own_up

    @up.setter
    def up(self, up: ArrayLike | None) -> None:
        vector = checked_up(self._body._world, up)
        self._own_up = None if vector is None else vector.normalized

    @property
    def _up(self) -> Any:
        return _core.up_in(self._body._world) if self._own_up is None else self._own_up

    @property
    def slope_limit(self) -> float:
        return self._slope_limit

    @slope_limit.setter
    def slope_limit(self, degrees: float) -> None:
        self._slope_limit = checked_slope(degrees)

    @property
    def distance(self) -> float:
        return self._distance

    @distance.setter
    def distance(self, value: float) -> None:
        self._distance = _core.check_size(value, "distance")

    @property
    def is_grounded(self) -> bool:
        """Whether there is ground, no steeper than `slope_limit`."""
        return self.ground is not None and self.slope_angle <= self._slope_limit + 1e-3

    def _ground(self) -> Any:
        return _core.Character.ground_under(self._body, self._up, self._distance)

    def __repr__(self) -> str:
        return f"<GroundCheck of {self._body!r}>"
