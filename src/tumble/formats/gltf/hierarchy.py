"""Checks that the nodes form a tree, and computes each node's local and world transform."""

from collections.abc import Iterable, Iterator

import numpy as np

from tumble.formats.gltf.document import Document
from tumble.formats.gltf.instances import expand_instances
from tumble.formats.gltf.schema_base import LARGEST
from tumble.formats.model import decomposed
from tumble.physics import Quaternion, Vector3
from tumble.scene.conversion.catalogue import MAX_DEPTH
from tumble.scene.frame import ORIGIN, Frame


class Hierarchy:
    """All lists are indexed by the file's node indices, and go on with the instances."""

    def __init__(self, document: Document, *, skip_looks: bool = False) -> None:
        self._document = document
        self._nodes = nodes = document.gltf.nodes
        for index, node in enumerate(nodes):
            for child in node.children:
                document.item(nodes, child, "node", f"nodes[{index}].children")
        # For each instance, its node in the file.
        self.origins = expand_instances(document, skip_looks=skip_looks)
        self.names = [node.name or f"node{i}" for i, node in enumerate(nodes)]
        self.parents = self._find_parents()
        self.local = [self._local_frame(i) for i in range(len(nodes))]
        roots = [i for i, parent in enumerate(self.parents) if parent is None]
        self.order = list(self.walk(roots))  # Parents first.
        if len(self.order) < len(nodes):
            raise document.error(f"nodes[{self._node_in_cycle()}]", "it is its own ancestor")
        self.world = self._world_frames()
        self.in_scene = list(self.walk(self._scene_roots(roots)))

    def walk(self, roots: Iterable[int]) -> Iterator[int]:
        """These nodes and all below them, depth first."""
        stack = list(roots)[::-1]
        while stack:
            yield (index := stack.pop())
            stack += reversed(self._nodes[index].children)

    def ancestors(self, index: int) -> Iterator[int]:
        """Yields the node's ancestors, nearest first."""
        parent = self.parents[index]
        while parent is not None:
            yield parent
            parent = self.parents[parent]

    def move(self, frames: dict[int, Frame]) -> None:
        """Gives some nodes other local frames."""
        self.local = [frames.get(index, frame) for index, frame in enumerate(self.local)]
        self.world = self._world_frames()

    def label(self, index: int) -> str:
        name, index = self._nodes[index].name, self.origins.get(index, index)
        return f"nodes[{index}] {name!r}" if name else f"nodes[{index}]"

    def _find_parents(self) -> list[int | None]:
        parents: list[int | None] = [None] * len(self._nodes)
        for index, node in enumerate(self._nodes):
            place = f"nodes[{index}].children"
            for child in node.children:
                if parents[child] is not None:
                    fault = f"node {child} is already a child of node {parents[child]}"
                    raise self._document.error(place, f"{fault}: a cycle, or a second parent")
                parents[child] = index
        return parents

    def _node_in_cycle(self) -> int:
        seen = set(self.order)
        unreached = next(i for i in range(len(self._nodes)) if i not in seen)
        for index in self.ancestors(unreached):
            if index in seen:
                break
            seen.add(index)
        return index

    def _local_frame(self, index: int) -> Frame:
        node, place = self._nodes[index], f"nodes[{index}]"
        if node.matrix is None:
            rotation = self._document.rotation(node.rotation, f"{place}.rotation")
            return Frame(Vector3(*node.translation), Quaternion(*rotation), Vector3(*node.scale))
        frame, is_sheared = decomposed(np.reshape(node.matrix, (4, 4)).T)
        if is_sheared:
            self._document.warn(f"{place}.matrix", "glTF allows no shear here, so it was dropped")
        return frame

    def _world_frames(self) -> list[Frame]:
        frames, depths = [ORIGIN] * len(self._nodes), [0] * len(self._nodes)
        for index in self.order:
            parent = self.parents[index]
            above = ORIGIN if parent is None else frames[parent]
            frames[index] = frame = above.child(*self.local[index][:3])
            depths[index] = 1 if parent is None else depths[parent] + 1
            if depths[index] > MAX_DEPTH:
                raise self._document.error(f"nodes[{index}]", f"nested over {MAX_DEPTH:,} deep")
            if max(map(abs, (*frame.position, *frame.scale))) > LARGEST:
                raise self._document.error(f"nodes[{index}]", "its transform is far too large")
        return frames

    def _scene_roots(self, all_roots: list[int]) -> list[int]:
        gltf = self._document.gltf
        if not gltf.scenes and gltf.scene is None:
            return all_roots
        chosen = gltf.scene or 0
        listed = self._document.item(gltf.scenes, chosen, "scene", "scene").nodes
        roots, place = dict.fromkeys(listed), f"scenes[{chosen}].nodes"
        for index in roots:
            self._document.item(self._nodes, index, "node", place)
            # Some exporters list every node; those under another listed one come with it.
            if self.parents[index] is not None and roots.keys().isdisjoint(self.ancestors(index)):
                raise self._document.error(place, f"node {index} has a parent, so is not a root")
        return [index for index in roots if self.parents[index] is None]
