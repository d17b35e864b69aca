"""Bakes what an animation does to a collider's mesh through morph weights, skins and parts."""

import copy
import math
from collections import defaultdict
from typing import NamedTuple

import numpy as np

from tumble.formats.gltf.document import NODE_COST, Document
from tumble.formats.gltf.hierarchy import Hierarchy
from tumble.formats.gltf.meshes import Meshes
from tumble.formats.gltf.tracks import Track
from tumble.physics import Quaternion, Vector3
from tumble.scene import description as d
from tumble.scene.frame import ORIGIN, Frame

MAX_BAKED = 4_000_000  # Vertices of all poses in a file, with `NODE_COST` for each node of a pose.
_RATE = 30  # Poses a second, where vertices move on curves.
_INSTANT = 1e-6  # s. A step in the values takes so long.


class NodeGeometry(NamedTuple):
    """A collider on the node `user`, made of the meshes from `root` down, or else of its own."""

    user: int
    collider: d.Collider
    root: int | None

    def mesh(self, meshes: Meshes) -> d.Mesh:
        if self.root is None:
            return meshes.of_node(self.user)
        return meshes.of_tree(self.root, self.user, f"nodes[{self.user}]")


class NotBakedError(Exception):
    """Says why a collider keeps its first form."""


class Deformations:
    """`moved_by` and `morphed_by` give, by node, the numbers of the geometries that it deforms."""

    def __init__(
        self, document: Document, tree: Hierarchy, meshes: Meshes, geometries: list[NodeGeometry]
    ) -> None:
        self._document, self._nodes, self._tree = document, document.gltf.nodes, tree
        self._meshes, self._posed = meshes, meshes.posed(tree, {})
        self._scratch = copy.copy(tree)
        self._scratch.local, self._scratch.world = list(tree.local), list(tree.world)
        self._ranks = {index: rank for rank, index in enumerate(tree.order)}
        self._room = MAX_BAKED
        self.geometries = geometries
        self.moved_by = defaultdict[int, list[int]](list)
        self.morphed_by = defaultdict[int, list[int]](list)
        for number, geometry in enumerate(geometries):
            for index in self._movers(geometry):
                self.moved_by[index].append(number)
            for index in self._sources(geometry):
                self.morphed_by[tree.origins.get(index, index)].append(number)

    def weights_of(self, index: int) -> list[float]:
        """The node's morph weights in the file, one for each target."""
        node = self._nodes[index]
        if (
            node.mesh is None
            and node.children
            and self._tree.origins.get(node.children[-1]) == index
        ):
            node = self._nodes[node.children[-1]]  # Its instances have its mesh.
        if node.mesh is None:
            return []
        mesh = self._document.gltf.meshes[node.mesh]
        count = max((len(primitive.targets) for primitive in mesh.primitives), default=0)
        given = mesh.weights if node.weights is None else node.weights
        return [*given, *[0.0] * count][:count]

    def bake(self, number: int, tracks: dict[tuple[int, str], Track]) -> tuple[Track, d.Mesh]:
        """A track of all the vertices, and their mesh. `tracks` are by node and name."""
        geometry = self.geometries[number]
        rest, shape = geometry.mesh(self._meshes), geometry.collider.shape
        if not isinstance(shape, d.Mesh | d.ConvexHull):
            raise NotBakedError("its name asks for a box, a sphere or a capsule")
        posed = self._with_ancestors([*self._movers(geometry), *self._sources(geometry)])
        order = sorted(posed, key=self._ranks.__getitem__)
        times = self._times(tracks, len(rest.vertices) + NODE_COST * len(order))
        poses = [geometry.mesh(self._at(time, order, tracks)).vertices.ravel() for time in times]
        return Track("LINEAR", times, np.array(poses)), rest

    def _sources(self, geometry: NodeGeometry) -> list[int]:
        """The nodes whose meshes it takes."""
        found = [geometry.user] if geometry.root is None else list(self._tree.walk([geometry.root]))
        self._document.count_elements(len(found), "animations")
        return found

    def _with_ancestors(self, indices: list[int]) -> set[int]:
        found: set[int] = set()
        index: int | None
        for index in indices:
            while index is not None and index not in found:
                found.add(index)
                index = self._tree.parents[index]
        self._document.count_elements(len(found), "animations")
        return found

    def _movers(self, geometry: NodeGeometry) -> set[int]:
        """The nodes whose motion changes its form, and does not just carry it."""
        sources, movers = self._sources(geometry), set[int]()
        if geometry.root is not None:
            movers.update(sources[1:])
            if geometry.user in (above := self._with_ancestors([geometry.root])):
                movers |= above - self._with_ancestors([geometry.user])
        for index in sources:
            node, skins = self._nodes[index], self._document.gltf.skins
            if node.skin is not None and node.skin < len(skins):
                own = self._with_ancestors([index])
                for joint in skins[node.skin].joints:
                    movers |= own ^ self._with_ancestors([joint] * (joint < len(self._nodes)))
        return movers

    def _times(self, tracks: dict[tuple[int, str], Track], cost: int) -> d.Points:
        """The times of the poses, each of which takes `cost` of the file's room."""
        parts = [track.times for track in tracks.values()]
        parts += [x.times[1:] - _INSTANT for x in tracks.values() if x.interpolation == "STEP"]
        keys = np.unique(np.concatenate(parts))
        is_straight = all(
            x.interpolation == "STEP" or (x.interpolation == "LINEAR" and "weights" in name)
            for (_, name), x in tracks.items()
        )
        between = 0 if is_straight else math.ceil((keys[-1] - keys[0]) * _RATE)
        if (len(keys) + between) * cost > self._room:
            raise NotBakedError(f"the poses would pass {MAX_BAKED:,} vertices")
        self._room -= (len(keys) + between) * cost
        return np.union1d(keys, np.linspace(keys[0], keys[-1], between + 1))

    def _at(self, time: float, order: list[int], tracks: dict[tuple[int, str], Track]) -> Meshes:
        tree, weights = self._scratch, {}
        for index in order:
            position, rotation, scale = (
                track.at(time) if (track := tracks.get((index, name))) else tuple(before)
                for name, before in zip(
                    ("local_position", "local_rotation", "local_scale"),
                    self._tree.local[index][:3],
                    strict=True,
                )
            )
            turn = Quaternion(*rotation).normalized if any(rotation) else ORIGIN.rotation
            tree.local[index] = local = Frame(Vector3(*position), turn, Vector3(*scale))
            parent = tree.parents[index]
            tree.world[index] = (ORIGIN if parent is None else tree.world[parent]).child(*local[:3])
            if (origin := tree.origins.get(index, index)) in self.morphed_by:
                weights[index] = self._weights(origin, time, tracks)
        return self._posed.posed(tree, weights)

    def _weights(
        self, index: int, time: float, tracks: dict[tuple[int, str], Track]
    ) -> list[float]:
        weights, whole = self.weights_of(index), tracks.get((index, "weights"))
        for k in range(len(weights)):
            # One at a time, since four values together are taken for a rotation.
            column = whole and whole._replace(values=whole.values[:, k : k + 1])
            if track := tracks.get((index, f"weights/{k}"), column):
                weights[k] = track.at(time)[0]
        return weights
