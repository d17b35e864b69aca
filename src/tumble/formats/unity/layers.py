"""The layer matrix, and the overrides of it that bodies, colliders and effectors carry."""

import itertools
from typing import NamedTuple

from tumble.formats.unity.context import Context
from tumble.formats.unity.hierarchy import SceneObject
from tumble.formats.unity.items import Item
from tumble.scene import description as d

MAX_PAIRS = 1_000_000
MAX_RULES = 1000
_ALL = 0xFFFFFFFF


class _Override(NamedTuple):
    layer: int
    include: int = 0
    exclude: int = 0
    priority: int = 0

    def verdict(self, layer: int) -> bool | None:
        """Whether this override includes or excludes a layer, or None if it does neither."""
        return False if self.exclude >> layer & 1 else True if self.include >> layer & 1 else None


class Layers:
    """The layer overrides of one world.

    The engine can only remove pairs from what its layer matrix allows. So a collider that must
    collide with more than its layer does is moved to an unused layer.
    """

    def __init__(self, context: Context, dimensions: int) -> None:
        self._context = context
        self._matrix = context.settings.matrix(dimensions)
        self._members: dict[_Override, list[d.Collider]] = {}
        self._first: dict[_Override, tuple[SceneObject, Item]] = {}

    def add(
        self,
        obj: SceneObject,
        item: Item,
        colliders: list[d.Collider],
        body: Item | None,
        effector: Item | None,
    ) -> None:
        include, exclude = (
            item.mask(key) | (body.mask(key) if body else 0)
            for key in ("m_IncludeLayers", "m_ExcludeLayers")
        )
        if effector and effector.flag("m_UseColliderMask", True):
            mask = effector.mask("m_ColliderMask", _ALL)
            include, exclude = include | mask, exclude | (_ALL ^ mask)
        priority = item.integer("m_LayerOverridePriority") if include or exclude else 0
        rule = _Override(layer_of(obj), include, exclude, priority)
        self._members.setdefault(rule, []).extend(colliders)
        self._first.setdefault(rule, (obj, item))
        if len(self._members) > MAX_RULES:
            raise item.document.error(f"there are over {MAX_RULES:,} different layer overrides")

    def finish(self, world: d.World, pairs: list[tuple[d.Key, d.Key]], in_use: set[int]) -> None:
        rules = list(self._members)
        allowed = [row.copy() for row in self._matrix]
        spare = [layer for layer in range(31, 5, -1) if layer not in in_use]
        layers = {rule: rule.layer for rule in rules}
        for rule in rules:
            more = [b for b in rules if rule.verdict(b.layer) and self._collide(rule, b)]
            if all(allowed[rule.layer][other.layer] for other in more):
                continue
            obj = self._first[rule][0]
            if not spare:
                self._context.report(obj, "Include Layers was ignored: no layer is free for it")
                continue
            layers[rule] = new = spare.pop(0)
            self._context.report(obj, f"to include other layers, it collides on layer {new}")
            for other in range(32):
                is_moved = other in layers.values() and other not in in_use
                is_allowed = (
                    is_moved or self._collide(rule, _Override(other)) or rule.verdict(other)
                )
                allowed[new][other] = allowed[other][new] = bool(is_allowed)
            for collider in self._members[rule]:
                collider.layer = new
        world.ignored_layers = [
            (a, b) for a in range(32) for b in range(a, 32) if not allowed[a][b]
        ]
        for a, b in itertools.combinations_with_replacement(rules, 2):
            if allowed[layers[a]][layers[b]] and not self._collide(a, b):
                self._separate(a, b, pairs)

    def _collide(self, a: _Override, b: _Override) -> bool:
        first, second = a.verdict(b.layer), b.verdict(a.layer)
        if first is None and second is None:
            return self._matrix[a.layer][b.layer]
        if first is None or second is None or first == second:
            return bool(first or second)
        return a.priority != b.priority and (first if a.priority > b.priority else second)

    def _separate(self, a: _Override, b: _Override, pairs: list[tuple[d.Key, d.Key]]) -> None:
        ones, others, key = self._members[a], self._members[b], self._context.key
        if len(pairs) + len(ones) * len(others) > MAX_PAIRS:
            item = self._first[a if a.exclude else b][1]
            raise item.document.error(
                f"layer overrides keep over {MAX_PAIRS:,} pairs apart; use the layer matrix"
            )
        found = itertools.combinations(ones, 2) if a == b else itertools.product(ones, others)
        pairs += ((key(one), key(other)) for one, other in found)


def layer_of(obj: SceneObject) -> int:
    return int(obj.item.choice("m_Layer", range(32)))
