"""Writes layers and ignored pairs as glTF's collision filters."""

from collections.abc import Iterable
from typing import Any

from tumble.formats.gltf.output import Json
from tumble.physics.collider import AnyCollider, ColliderBase
from tumble.physics.world import AnyWorld

MAX_SYSTEMS = 4000  # A filter may have to list them all.


def collision_filters(
    world: AnyWorld, colliders: Iterable[AnyCollider]
) -> dict[AnyCollider, Json] | None:
    """Returns a filter for each collider that needs one, or None if there are too many systems.

    Each collider is in one collision system: its layer's, or one of its own if it is in an ignored
    pair.
    """
    systems, partners = {}, {}
    by_layer: dict[int, set[str]] = {}
    for collider in colliders:
        layer, body = collider.layer, collider.rigidbody
        ignored = [
            other for one in filter(None, (collider, body)) for _, other in world._ignored(one)
        ]
        partners[collider] = [part for other in ignored for part in _colliders(other)]
        name = f"{layer} {world.layer_names.get(layer, 'Layer')}"
        systems[collider] = f"{name}, collider {collider.id}" if ignored else name
        by_layer.setdefault(layer, set()).add(systems[collider])
    if sum(map(len, by_layer.values())) > MAX_SYSTEMS:
        return None
    apart = {
        a: {name for b in by_layer if world._are_layers_ignored(a, b) for name in by_layer[b]}
        for a in by_layer
    }
    filters: dict[AnyCollider, Json] = {}
    for collider, name in systems.items():
        never = apart[collider.layer] | {systems[c] for c in partners[collider] if c in systems}
        if never:
            filters[collider] = {"collisionSystems": [name], "notCollideWithSystems": sorted(never)}
    return filters


def _colliders(part: Any) -> tuple[AnyCollider, ...]:
    return (part,) if isinstance(part, ColliderBase) else part.colliders
