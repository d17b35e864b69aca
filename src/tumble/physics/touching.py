"""What a body or a collider touches now, and what a body would meet if it moved."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from numpy.typing import ArrayLike

from tumble.physics.events import Collision
from tumble.physics.objects import as_soft_body

if TYPE_CHECKING:
    from tumble.physics.hits import Hit
    from tumble.physics.world import AnyWorld

_PARALLEL = 90.1  # Degrees from a normal, up to which a direction runs along the surface or away.


def _touches(part: Any) -> list[tuple[Collision[Any, Any, Any], bool]]:
    """Each as `part` feels it, with whether it is a trigger's overlap."""
    world: AnyWorld = part._world
    found: list[tuple[Collision[Any, Any, Any], bool]] = []
    with world._lock.mutex:
        part._require_alive()
        is_soft = as_soft_body(part) is not None
        touches = [] if is_soft else world._touches_of(part)
        if world._soft_bodies:
            keys = {collider.id for collider in getattr(part, "colliders", (part,))}
            touches += (touch for touch in world._soft_touches() if touch[is_soft] in keys)
        for key_a, key_b, phase, is_trigger, speed, push, points, time, _ in touches:
            a, b = world._collider(key_a), world._collider(key_b)
            own, other = (a, b) if part in (a, a.rigidbody) else (b, a)
            if not is_soft and not own.contact_capture_layers >> other.layer & 1:
                continue
            found.append(
                (Collision(own, other, phase, (speed, push, points, time), own is a), is_trigger)
            )
    return sorted(found, key=lambda touch: (touch[0].collider.id, touch[0].this_collider.id))


def collisions(part: Any) -> list[Collision[Any, Any, Any]]:
    return [collision for collision, is_trigger in _touches(part) if not is_trigger]


def overlaps(part: Any) -> list[Any]:
    """The other collider of each overlap with a trigger, as the last step left them."""
    return [touch.collider for touch, is_trigger in _touches(part) if is_trigger]


def is_touching(part: Any, other: Any) -> bool:
    other = part._world._own_part(other, "other")
    return any(other in (touch.collider, touch.rigidbody) for touch, _ in _touches(part))


def solid_colliders(body: Any) -> list[Any]:
    return [c for c in body.colliders if c.enabled and not c.is_trigger]


def sweep(
    body: Any, direction: ArrayLike, max_distance: float, offset: ArrayLike | None = None
) -> list[Hit[Any, Any, Any]]:
    """The first hit on each collider that the body's solid parts would meet, nearest first.

    With `offset`, the body starts that far from where it is.
    """
    world: AnyWorld = body._world
    nearest: dict[Any, Hit[Any, Any, Any]] = {}
    with world._lock.mutex:
        for part in solid_colliders(body):
            is_3d = world._dimensions == 3
            rotation = body.rotation * part.rotation if is_3d else body.rotation + part.rotation
            origin = body.transform_point(part.position)
            if offset is not None:
                origin += offset
            for hit in world.shape_cast_all(
                part.shape,
                origin,
                direction,
                max_distance,
                rotation=rotation,
                ignore=body,
                soft_bodies=False,
            ):
                # A body sinks a little into its support, which blocks only a move into it.
                is_leaving = hit.distance == 0 and hit.normal.angle(direction) < _PARALLEL
                known = nearest.get(hit.collider)
                if is_leaving or (known and known.distance <= hit.distance):
                    continue
                if world._may_meet(part, hit.collider):
                    nearest[hit.collider] = hit
    return sorted(nearest.values(), key=lambda hit: (hit.distance, hit.collider.id))
