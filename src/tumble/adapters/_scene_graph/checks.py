"""Refuses bad nodes and keywords, in the words of the call that the user made."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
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


@contextmanager
def keywords_of(caller: str) -> Iterator[None]:
    """Python blames a wrong keyword on the function that it was handed on to. This names ours."""
    try:
        yield
    except TypeError as error:
        if match := re.search("got an unexpected keyword argument .*", str(error)):
            raise TypeError(f"{caller}() {match[0]}") from None
        raise
