"""Maps a file's collision filters, of which there may be thousands, onto the world's 32 layers."""

import itertools
from collections.abc import Callable

import numpy as np

from tumble.physics import Collider, World
from tumble.scene.description import Filter

LAYERS = 32
_MAX_FILTERS = 4096
_MAX_PAIRS = 1_000_000


def apply_filters(
    world: World,
    colliders: dict[Filter, list[Collider]],
    layer_for: Callable[[Filter], int | None] | None = None,
    ignore_layers: Callable[[int, int], None] | None = None,
) -> None:
    """Gives each class of equivalent filters a layer.

    If the layers run out, the smallest classes are separated by ignored pairs. Layer 0 is kept for
    colliders that collide with everything, as those added later do. In a world whose layers are
    in use, `layer_for` finds a free one or None, and `ignore_layers` sets the matrix.
    """
    if len(colliders) > _MAX_FILTERS:
        raise ValueError(f"there are more than {_MAX_FILTERS:,} different collision filters")
    if not colliders:
        return
    filters = list(colliders)
    accepts = np.array([[_accepts(a, b.groups) for b in filters] for a in filters], dtype=bool)
    collides = accepts & accepts.T
    equivalent: dict[bytes, tuple[int, list[Collider]]] = {}
    for i, row in enumerate(collides):
        if not row.all():
            equivalent.setdefault(row.tobytes(), (i, []))[1].extend(colliders[filters[i]])
    classes = sorted(equivalent.values(), key=lambda item: -len(item[1]))
    spare = iter(range(1, LAYERS))
    layers = [layer_for(filters[i]) if layer_for else next(spare, None) for i, _ in classes]
    for layer, (_, members) in zip(layers, classes, strict=True):
        if layer is not None:
            for collider in members:
                collider.layer = layer
    rows = [i for i, _ in classes]
    ignored = np.argwhere(np.triu(~collides[np.ix_(rows, rows)]))
    sizes = np.array([len(members) for _, members in classes], dtype=np.int64)
    has_layer = np.array([layer is not None for layer in layers], dtype=bool)
    if sizes[ignored[~has_layer[ignored].all(axis=1)]].prod(axis=1).sum() > _MAX_PAIRS:
        raise ValueError(f"the filters need over {LAYERS} layers and {_MAX_PAIRS:,} ignored pairs")
    for a, b in ignored.tolist():
        if (first := layers[a]) is not None and (second := layers[b]) is not None:
            (ignore_layers or world.ignore_layer_collision)(first, second)
        else:
            for one, other in itertools.product(classes[a][1], classes[b][1]):
                if one is not other:
                    world.ignore_collision(one, other)


def label_of(filter_: Filter) -> str:
    """A name for its layer, which no other filter has."""
    sets = {"in": filter_.groups, "only": filter_.only, "never": filter_.never or None}
    return "filter " + " ".join(f"{k} {sorted(v)}" for k, v in sets.items() if v is not None)


def _accepts(filter_: Filter, groups: frozenset[str]) -> bool:
    if filter_.only is None:
        return not groups or not groups <= filter_.never
    return not filter_.only.isdisjoint(groups - filter_.never) if groups else bool(filter_.only)
