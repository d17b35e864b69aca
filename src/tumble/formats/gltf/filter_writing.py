"""Writes layers and ignored pairs as glTF's collision filters, and tells if those were edited."""

from collections.abc import Iterable
from typing import Any

from tumble.formats.gltf.output import Json
from tumble.physics.collider import AnyCollider, ColliderBase
from tumble.physics.world import AnyWorld
from tumble.scene import description as d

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


def are_as_written(description: d.Description) -> bool:
    """Whether its colliders' filters are those that its layers and ignored pairs would give."""
    parts: dict[d.Key, list[int]] = {}  # The colliders that each key stands for.
    filters: list[d.Filter] = []
    layers: list[int] = []
    carriers: dict[d.Key | None, str] = {None: ""}
    for number, node in enumerate(description.nodes):
        carriers[number] = node.id if node.body else carriers[node.parent]
        for collider in node.colliders:
            for key in (collider.id, carriers[number]):
                parts.setdefault(key, []).append(len(filters))
            filters.append(collider.filter)
            layers.append((node.layer if collider.layer is None else collider.layer) or 0)
    partners: dict[int, set[d.Key]] = {}
    for pair in description.ignored_pairs:
        for one, other in (pair, pair[::-1]):
            for i in parts.get(one, ()):
                partners.setdefault(i, set()).add(other)
    systems = len(partners) + len({x for i, x in enumerate(layers) if i not in partners})
    if systems > MAX_SYSTEMS:
        return all(each == d.Filter() for each in filters)
    # A collider without a filter has no name, so a filter that must list it cannot be right.
    names = [min(each.groups) if len(each.groups) == 1 else None for each in filters]
    by_layer: dict[int, set[str | None]] = {}
    for layer, name in zip(layers, names, strict=True):
        by_layer.setdefault(layer, set()).add(name)
    apart: dict[int, set[str | None]] = {layer: set() for layer in by_layer}
    for a, b in description.world.ignored_layers if description.world else ():
        if a in by_layer and b in by_layer:
            apart[a] |= by_layer[b]
            apart[b] |= by_layer[a]
    for i, each in enumerate(filters):
        never = apart[layers[i]] | {names[j] for k in partners.get(i, ()) for j in parts.get(k, ())}
        if each.only is not None or each.never != never:
            return False
    return True


def _colliders(part: Any) -> tuple[AnyCollider, ...]:
    """A soft body has none."""
    return (part,) if isinstance(part, ColliderBase) else getattr(part, "colliders", ())
