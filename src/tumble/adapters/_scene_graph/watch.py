"""Notices what a game did to its nodes since the last frame. Panda3D sends no word of that.

Each check is one `map` of a native method over a list, so a node at rest runs no Python.
"""

from collections.abc import Iterable, Iterator
from itertools import compress
from operator import ne
from typing import Any, Generic, TypeVar

from panda3d.core import NodePath

T = TypeVar("T")


class NodeWatch(Generic[T]):
    """A table with a row for each item: its node, and what was last seen of that."""

    def __init__(self) -> None:
        self._rows: dict[T, int] = {}
        self._items: list[T] = []
        self._nodes: list[Any] = []
        self._parents: list[Any] = []
        self._transforms: list[Any] = []
        self._stashed: list[bool] = []

    def add(self, item: T, node: Any) -> None:
        self._rows[item] = len(self._items)
        self._items.append(item)
        self._nodes.append(node)
        self._parents.append(NodePath.get_parent(node))
        self._transforms.append(NodePath.get_transform(node))
        self._stashed.append(False)

    def discard(self, item: T) -> None:
        """The last row takes its place."""
        row = self._rows[item]
        self._rows[self._items[-1]] = row
        del self._rows[item]
        columns: tuple[list[Any], ...] = self._items, self._nodes, self._parents
        for column in (*columns, self._transforms, self._stashed):
            column[row] = column[-1]
            column.pop()

    def emptied(self) -> list[T]:
        """Those whose nodes were removed. Discard them first: an empty path answers nothing."""
        return list(compress(self._items, map(NodePath.is_empty, self._nodes)))

    def reparented(self) -> list[T]:
        before, self._parents = self._parents, list(map(NodePath.get_parent, self._nodes))
        return [] if before == self._parents else list(self._differing(self._parents, before))

    def moved(self) -> list[tuple[T, Any]]:
        """Those whose own transform has changed, each with the one that it had."""
        before, now = self._transforms, list(map(NodePath.get_transform, self._nodes))
        if now == before:
            return []
        self._transforms = now
        return [(item, before[self._rows[item]]) for item in self._differing(now, before)]

    def transform(self, item: T) -> Any:
        """Its node's own transform, as last seen."""
        return self._transforms[self._rows[item]]

    def note_transforms(self) -> None:
        """So that the adapter's own writes do not count as moves."""
        self._transforms = list(map(NodePath.get_transform, self._nodes))

    def note_transform(self, item: T) -> None:
        row = self._rows[item]
        self._transforms[row] = NodePath.get_transform(self._nodes[row])

    def restashed(self, parents: Iterable[Any]) -> list[T]:
        """Those that were stashed or unstashed, themselves or with an ancestor.

        `parents` are those of all the nodes. They are mostly few, and mostly have nothing stashed.
        """
        is_any_stashed = any(p.node().get_num_stashed() or p.is_stashed() for p in parents)
        if not is_any_stashed and True not in self._stashed:
            return []
        before, self._stashed = self._stashed, list(map(NodePath.is_stashed, self._nodes))
        return [] if before == self._stashed else list(self._differing(self._stashed, before))

    def note_stashed(self, item: T) -> None:
        row = self._rows[item]
        self._stashed[row] = NodePath.is_stashed(self._nodes[row])

    def _differing(self, a: list[Any], b: list[Any]) -> Iterator[T]:
        return compress(self._items, map(ne, a, b))
