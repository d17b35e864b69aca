"""Refuses what is not a node in the world's space, in the framework's own words."""

from dataclasses import dataclass
from typing import Any

from panda3d.core import NodePath

from tumble.errors import RemovedError


@dataclass
class NodeChecks:
    noun: str  # The framework's word for a node.
    _node_type: Any
    _root: Any

    def checked_type(self, node: Any) -> Any:
        if not isinstance(node, self._node_type):
            raise TypeError(
                f"{self.noun} must be of the type {self._node_type.__name__}, got {node!r}"
            )
        return node

    def check_placed(self, node: Any) -> None:
        if NodePath.is_empty(self.checked_type(node)):
            raise RemovedError(f"this {self.noun} has been removed from the scene graph")
        is_root = NodePath.get_key(node) == NodePath.get_key(self._root)
        if is_root or not NodePath.is_ancestor_of(self._root, node):
            raise ValueError(
                f"{NodePath.get_name(node)!r} must be below {NodePath.get_name(self._root)!r}, "
                "whose space is the world's: give it a parent there first"
            )
