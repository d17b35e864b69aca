"""Maps a file's collision filters, of which there may be thousands, onto the world's 32 layers."""

import itertools

import numpy as np

from tumble.physics import Collider, World
from tumble.scene.description import Filter

_LAYERS = 32
_MAX_FILTERS = 4096
_MAX_PAIRS = 1_000_000


def apply_filters(world: World, colliders: dict[Filter, list[Collider]]) -> None:
    """Gives each class of equivalent filters a layer.

    If the layers run out, the smallest classes are separated by ignored pairs. Layer 0 is kept for
    colliders that collide with everything, as those added later do.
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
    for layer, (_, members) in enumerate(classes[: _LAYERS - 1], 1):
        for collider in members:
            collider.layer = layer
    rows = [i for i, _ in classes]
    ignored = np.argwhere(np.triu(~collides[np.ix_(rows, rows)]))
    sizes = np.array([len(members) for _, members in classes], dtype=np.int64)
    if sizes[ignored[ignored[:, 1] + 1 >= _LAYERS]].prod(axis=1).sum() > _MAX_PAIRS:
        raise ValueError(f"the filters need over {_LAYERS} layers and {_MAX_PAIRS:,} ignored pairs")
    for a, b in ignored.tolist():
        if b + 1 < _LAYERS:
            world.ignore_layer_collision(a + 1, b + 1)
        else:
            for one, other in itertools.product(classes[a][1], classes[b][1]):
                if one is not other:
                    world.ignore_collision(one, other)


def _accepts(filter_: Filter, groups: frozenset[str]) -> bool:
    if filter_.only is None:
        return not groups or not groups <= filter_.never
    return not filter_.only.isdisjoint(groups - filter_.never) if groups else bool(filter_.only)
