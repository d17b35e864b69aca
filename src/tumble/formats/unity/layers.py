"""The layer matrix, and the overrides of it that bodies, colliders and effectors carry."""

import itertools
from typing import NamedTuple

from tumble.formats.unity.context import Context
from tumble.formats.unity.hierarchy import Thing
from tumble.formats.unity.items import Item
from tumble.scene import description as d

MAX_PAIRS = 1_000_000
MAX_RULES = 1000
_ALL = 0xFFFFFFFF


class _Rule(NamedTuple):
    layer: int
    include: int = 0
    exclude: int = 0
    priority: int = 0

    def verdict(self, layer: int) -> bool | None:
        return False if self.exclude >> layer & 1 else True if self.include >> layer & 1 else None


class Layers:
    """For one world. The engine can only take pairs away from what its matrix allows.

    So a collider that is to touch more than its layer does moves to a layer that is not in use.
    """

    def __init__(self, context: Context, dimensions: int) -> None:
        self._context = context
        self._matrix = context.settings.matrix(dimensions)
        self._members: dict[_Rule, list[d.Collider]] = {}
        self._first: dict[_Rule, tuple[Thing, Item]] = {}

    def add(
        self,
        thing: Thing,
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
        priority = item.whole("m_LayerOverridePriority") if include or exclude else 0
        rule = _Rule(layer_of(thing), include, exclude, priority)
        self._members.setdefault(rule, []).extend(colliders)
        self._first.setdefault(rule, (thing, item))
        if len(self._members) > MAX_RULES:
            raise item.document.error(f"there are over {MAX_RULES:,} different layer overrides")

    def finish(self, world: d.World, pairs: list[tuple[d.Key, d.Key]], in_use: set[int]) -> None:
        rules, allowed = list(self._members), [list(self._row(i)) for i in range(32)]
        spare = [layer for layer in range(31, 5, -1) if layer not in in_use]
        layers = {rule: rule.layer for rule in rules}
        for rule in rules:
            more = [b for b in rules if rule.verdict(b.layer) and self._touch(rule, b)]
            if all(allowed[rule.layer][other.layer] for other in more):
                continue
            thing = self._first[rule][0]
            if not spare:
                self._context.report(thing, "Include Layers was ignored: no layer is free for it")
                continue
            layers[rule] = new = spare.pop(0)
            self._context.report(thing, f"to include other layers, it collides on layer {new}")
            for other in range(32):
                is_moved = other in layers.values() and other not in in_use
                is_allowed = is_moved or self._touch(rule, _Rule(other)) or rule.verdict(other)
                allowed[new][other] = allowed[other][new] = bool(is_allowed)
            for collider in self._members[rule]:
                collider.layer = new
        world.ignored_layers = [
            (a, b) for a in range(32) for b in range(a, 32) if not allowed[a][b]
        ]
        for a, b in itertools.combinations_with_replacement(rules, 2):
            if allowed[layers[a]][layers[b]] and not self._touch(a, b):
                self._separate(a, b, pairs)

    def _row(self, layer: int) -> list[bool]:
        rows = self._matrix
        return [bool(rows[layer] >> other & rows[other] >> layer & 1) for other in range(32)]

    def _touch(self, a: _Rule, b: _Rule) -> bool:
        first, second = a.verdict(b.layer), b.verdict(a.layer)
        if first is None and second is None:
            return bool(self._matrix[a.layer] >> b.layer & self._matrix[b.layer] >> a.layer & 1)
        if first is None or second is None or first == second:
            return bool(first or second)
        return a.priority != b.priority and (first if a.priority > b.priority else second)

    def _separate(self, a: _Rule, b: _Rule, pairs: list[tuple[d.Key, d.Key]]) -> None:
        ones, others, key = self._members[a], self._members[b], self._context.key
        if len(pairs) + len(ones) * len(others) > MAX_PAIRS:
            item = self._first[a if a.exclude else b][1]
            fault = f"layer overrides keep over {MAX_PAIRS:,} pairs apart; use the layer matrix"
            raise item.document.error(fault)
        found = itertools.combinations(ones, 2) if a == b else itertools.product(ones, others)
        pairs += ((key(one), key(other)) for one, other in found)


def layer_of(thing: Thing) -> int:
    if not 0 <= (layer := thing.item.whole("m_Layer")) < 32:
        raise thing.item.error("m_Layer", f"it should be from 0 to 31, not {layer}")
    return layer
