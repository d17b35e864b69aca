"""Reads meshes as collision shapes, posed by their morph weights and skins."""

import copy
import functools
import itertools
from collections.abc import Callable, Hashable
from typing import Any

import numpy as np

from tumble.formats.gltf import accessors, schema
from tumble.formats.gltf.document import NODE_COST, Document
from tumble.formats.gltf.draco import DracoDecoder
from tumble.formats.gltf.hierarchy import Hierarchy
from tumble.formats.model import hull_of, merged
from tumble.scene.description import Mesh, Points, Triangles
from tumble.scene.frame import Matrix

_TRIANGLES, _STRIP, _FAN = 4, 5, 6


class Meshes:
    """Decodes each mesh once, so that its instances share a shape."""

    def __init__(self, document: Document, hierarchy: Hierarchy) -> None:
        self._document = document
        self._gltf = document.gltf
        self._hierarchy = hierarchy
        self._meshes: dict[Hashable, Mesh] = {}
        self._weights: dict[int, list[float]] = {}  # By node, in place of the file's.
        self._data: dict[str, Any] | None = None  # By place, if it is kept for further poses.
        self.draco = DracoDecoder(document)
        self.hull = functools.cache(hull_of)

    def posed(self, hierarchy: Hierarchy, weights: dict[int, list[float]]) -> "Meshes":
        """The same meshes in another pose. Those that come from the result share its data."""
        other = copy.copy(self)
        other._hierarchy, other._weights, other._meshes = hierarchy, weights, {}
        other._data = {} if self._data is None else self._data
        return other

    def of_node(self, index: int) -> Mesh:
        """The node's own mesh, in its own space."""
        node = self._gltf.nodes[index]
        if node.mesh is None:
            return merged([])
        weights = self._weights.get(index, node.weights)
        skinned = None if node.skin is None else index
        return self.by_index(node.mesh, f"nodes[{index}].mesh", weights, skinned)

    def of_tree(self, root: int, user: int, place: str) -> Mesh:
        """Merges the meshes of `root` and its descendants, for a collider on the node `user`.

        The result is in the space of `root`. If `root` is below `user`, it is in the space of
        `user` instead, so that the meshes stay where they are.
        """
        self._document.item(self._gltf.nodes, root, "node", place)
        tree, start = self._hierarchy, np.eye(4)
        is_below = user in tree.ancestors(root)
        if not is_below and not self._gltf.nodes[root].children:
            return self.of_node(root)
        if is_below:
            for index in (root, *itertools.takewhile(user.__ne__, tree.ancestors(root))):
                start = tree.local[index].matrix @ start

        def gather() -> Mesh:
            matrices: dict[int | None, Matrix] = {}
            parts = []
            for index in tree.walk([root]):
                above = matrices.get(tree.parents[index])
                matrices[index] = start if above is None else above @ tree.local[index].matrix
                mesh = self.of_node(index)
                if self._data is None:  # Further poses have a limit of their own.
                    size = NODE_COST + len(mesh.vertices) + mesh.triangles.size
                    self._document.count_elements(size, place, "scaled")
                order = -1 if np.linalg.det(matrices[index]) < 0 else 1  # Mirrors flip the winding.
                vertices = _transformed(mesh.vertices, matrices[index])
                parts.append(Mesh(vertices, mesh.triangles[:, ::order]))
            return merged(parts)

        return self._cached((root, start.tobytes()), gather)

    def _cached(self, key: Hashable, make: Callable[[], Mesh]) -> Mesh:
        if key not in self._meshes:
            self._meshes[key] = make()
        return self._meshes[key]

    def _once(self, place: str, read: Callable[[], Any]) -> Any:
        if self._data is None:
            return read()
        if place not in self._data:
            self._data[place] = read()
        return self._data[place]

    def _floats(
        self, index: int, kind: str, place: str, decoded: accessors.Decoded | None = None
    ) -> Any:
        read = functools.partial(accessors.read_floats, self._document, index, kind, place, decoded)
        return self._once(place, read)

    def _indices(
        self, index: int, kind: str, place: str, decoded: accessors.Decoded, below: int
    ) -> Any:
        arguments = self._document, index, kind, place, decoded
        read = functools.partial(accessors.read_indices, *arguments, below=below)
        return self._once(f"{place} below {below}", read)

    def by_index(
        self, index: int, place: str, weights: list[float] | None = None, skinned: int | None = None
    ) -> Mesh:
        """A mesh, posed by these morph weights and by the skin of the node `skinned`, if given."""
        mesh = self._document.item(self._gltf.meshes, index, "mesh", place)
        morph = tuple(mesh.weights if weights is None else weights)
        parts = (
            self._primitive(primitive, f"meshes[{index}].primitives[{i}]", morph, skinned)
            for i, primitive in enumerate(mesh.primitives)
            if "POSITION" in primitive.attributes
        )
        return self._cached((index, morph, skinned), lambda: merged(parts))

    def _primitive(
        self, primitive: schema.Primitive, place: str, morph: tuple[float, ...], skinned: int | None
    ) -> Mesh:
        positions = primitive.attributes["POSITION"]
        position_place = f"{place}.attributes.POSITION"
        decoded, triangles = self._once(place, lambda: self.draco.decode(primitive, place))
        vertices = self._floats(positions, "VEC3", position_place, decoded)
        for i, (target, weight) in enumerate(zip(primitive.targets, morph, strict=False)):
            if weight and "POSITION" in target:
                target_place = f"{place}.targets[{i}].POSITION"
                offsets = self._floats(target["POSITION"], "VEC3", target_place)
                self._check_count(len(offsets), len(vertices), target_place)
                vertices = vertices + weight * offsets
        if skinned is not None and "JOINTS_0" in primitive.attributes:
            vertices = self._skinned(vertices, primitive, skinned, f"{place}.attributes", decoded)
        if triangles is not None:
            return Mesh(vertices, triangles)
        if primitive.indices is None:
            return Mesh(vertices, _triangles(np.arange(len(vertices)), primitive.mode))
        indices = self._indices(primitive.indices, "SCALAR", f"{place}.indices", {}, len(vertices))[
            :, 0
        ]
        # Primitives may share one vertex list, and a hull must not take in the others' points.
        used, indices = np.unique(indices, return_inverse=True)
        return Mesh(vertices[used], _triangles(indices, primitive.mode))

    def _skinned(
        self,
        vertices: Points,
        primitive: schema.Primitive,
        node: int,
        place: str,
        decoded: accessors.Decoded,
    ) -> Points:
        document, world = self._document, self._hierarchy.world
        index = self._gltf.nodes[node].skin or 0
        skin = document.item(self._gltf.skins, index, "skin", f"nodes[{node}].skin")
        joints = [document.item(world, j, "node", f"skins[{index}].joints") for j in skin.joints]
        # Joints place vertices in world space, whatever the transform of the mesh's own node.
        bones = np.linalg.pinv(world[node].matrix) @ np.reshape(
            [joint.matrix for joint in joints], (-1, 4, 4)
        )
        if skin.inverse_bind_matrices is not None:
            bind_place = f"skins[{index}].inverseBindMatrices"
            binds = self._floats(skin.inverse_bind_matrices, "MAT4", bind_place)
            self._check_count(len(binds[: len(bones)]), len(bones), bind_place)
            bones = bones @ binds[: len(bones)].reshape(-1, 4, 4).transpose(0, 2, 1)
        posed, attributes = np.zeros_like(vertices), primitive.attributes
        for n in itertools.takewhile(lambda n: f"JOINTS_{n}" in attributes, itertools.count()):
            j, w = f"JOINTS_{n}", f"WEIGHTS_{n}"
            if w not in attributes:
                raise document.error(place, f"{j} has no {w}")
            which = self._indices(attributes[j], "VEC4", f"{place}.{j}", decoded, len(bones))
            weights = self._floats(attributes[w], "VEC4", f"{place}.{w}", decoded)
            self._check_count(len(which), len(vertices), f"{place}.{j}")
            self._check_count(len(weights), len(vertices), f"{place}.{w}")
            for k in range(4):
                posed += weights[:, k, None] * _transformed(vertices, bones[which[:, k]])
        return posed

    def _check_count(self, count: int, wanted: int, place: str) -> None:
        if count != wanted:
            raise self._document.error(place, f"it has {count} elements, but needs {wanted}")


def _transformed(points: Points, matrix: Matrix) -> Points:
    """Transforms points by one 4×4 matrix, or each point by its own."""
    return (matrix[..., :3, :3] @ points[..., None])[..., 0] + matrix[..., :3, 3]


def _triangles(indices: Triangles, mode: int) -> Triangles:
    if len(indices) < 3 or mode < _TRIANGLES:  # Points and lines have no surface.
        return np.zeros((0, 3), np.int64)
    if mode == _TRIANGLES:
        return indices[: len(indices) // 3 * 3].reshape(-1, 3)
    triangles = np.stack([indices[:-2], indices[1:-1], indices[2:]], axis=1)
    if mode == _FAN:
        triangles[:, 0] = indices[0]
    elif mode == _STRIP:
        triangles[1::2] = triangles[1::2, [0, 2, 1]]
    return triangles
