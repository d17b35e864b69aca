"""One node that shows a copy of a small model on each of many bodies.

Giving a node a new transform takes Panda3D longer than a step takes to move its body, and each node
is a draw call. So the copies are one mesh, whose vertices are placed by a single matrix product.
That needs no shader, and so works with the game's own lights, shadows and shaders.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray
from panda3d.core import (
    Geom,
    GeomNode,
    GeomTriangles,
    GeomVertexArrayFormat,
    GeomVertexData,
    GeomVertexFormat,
    NodePath,
    OmniBoundingVolume,
)

from tumble import _core
from tumble.adapters._scene_graph import axes, models
from tumble.errors import RemovedError
from tumble.physics import Rigidbody, World
from tumble.rendering.lines import rotation_axes

_MOST_VERTICES = 2_000_000  # Of all copies. Each takes 24 bytes, and is written in every frame.
_BLOCK = 16  # Copies in each product. The BLAS would share out a larger one, which is slower.
_FIRST, _SECOND = np.add(np.triu_indices(4), 3)  # In a pose, the ten pairs of a quaternion's parts.


def _quadratic_forms() -> NDArray[Any]:
    """A unit quaternion's matrix, which acts on rows, is Σ qᵢ·qⱼ·forms[ij] over those pairs."""
    first, second = np.eye(7)[_FIRST], np.eye(7)[_SECOND]
    squares = rotation_axes(first)
    mixed = 2 * rotation_axes((first + second) / 2**0.5) - squares - rotation_axes(second)
    return np.where((_FIRST == _SECOND)[:, None, None], squares, mixed)


_FORMS = _quadratic_forms()


class Copies:
    """`model` holds them, in the world's space."""

    def __init__(
        self, world: World, bodies: Sequence[Rigidbody], sources: list[Any], top: Any
    ) -> None:
        """The sources are copied as they are in the space of `top`."""
        self._world, self.ids = world, dict.fromkeys(body.id for body in bodies)
        self._count = -(-len(bodies) // _BLOCK) * _BLOCK  # The spare ones have no size.
        self.model = NodePath(GeomNode("copies"))
        self.model.node().set_bounds(OmniBoundingVolume())  # Or each frame would find them anew.
        self.model.node().set_final(True)
        self._bases: list[NDArray[np.float32]] = []
        parts = [
            (path, geom, state)
            for source in sources
            for path in models.geom_nodes(source, lambda _: False)
            for geom, state in zip(
                path.node().get_geoms(), path.node().get_geom_states(), strict=True
            )
            if geom.get_primitive_type() == Geom.PT_polygons
        ]
        total = len(bodies) * sum(geom.get_vertex_data().get_num_rows() for _, geom, _ in parts)
        if not parts:
            raise ValueError("the model has no triangles to copy")
        if total > _MOST_VERTICES:
            raise ValueError(
                f"the copies would have {total:,} vertices, and the limit is {_MOST_VERTICES:,}. "
                "Take a simpler model, or let a node of its own follow each body"
            )
        for path, geom, state in parts:
            copied = self._copied(geom, NodePath.get_mat(path, top))
            self.model.node().add_geom(copied, NodePath.get_state(path, top).compose(state))
        self._missing: set[int] = set()
        self._poses: NDArray[Any] | None = None  # As last written.
        self._regroup()

    def write(self) -> None:
        """A body that has been removed has no copy, until a restore brings it back."""
        if self._missing and not self._world._bodies.keys().isdisjoint(self._missing):
            self._regroup()
        poses = np.empty((len(self.ids) - len(self._missing), 7))
        try:
            self._group.read_render_poses(poses)
        except RemovedError:
            self._regroup()
            return self.write()
        if self._poses is not None and np.array_equal(poses, self._poses):
            return
        self._poses = poses
        columns = np.zeros((7, self._count), np.float32)
        columns[:, self._rows] = poses.T
        terms = np.concatenate([columns[_FIRST] * columns[_SECOND], columns[:3]])
        blocks = terms.T.reshape(-1, _BLOCK, 13)
        for index, basis in enumerate(self._bases):
            table = self.model.node().modify_geom(index).modify_vertex_data().modify_array(0)
            vertices = np.frombuffer(memoryview(table).cast("B"), np.float32)
            np.matmul(blocks, basis, out=vertices.reshape(-1, _BLOCK, basis.shape[1]))

    def _regroup(self) -> None:
        bodies = self._world._bodies
        self._missing = self.ids.keys() - bodies.keys()
        is_there = [key in bodies for key in self.ids]
        self._rows = np.flatnonzero(is_there) if self._missing else slice(len(self.ids))
        self._group = _core.Group(self._world, [bodies[key] for key in self.ids if key in bodies])
        self._poses = None

    def _copied(self, geom: Any, matrix: Any) -> Any:
        """Also notes the basis: a copy's points and normals are its terms times that."""
        source = geom.get_vertex_data()
        layout = GeomVertexFormat(GeomVertexFormat.get_v3n3())
        fixed = GeomVertexArrayFormat()
        for column in source.get_format().get_columns():
            if column.get_contents() in (Geom.C_color, Geom.C_texcoord):
                kind = column.get_num_components(), column.get_numeric_type(), column.get_contents()
                fixed.add_column(column.get_name(), *kind)
        if fixed.get_num_columns():
            layout.add_array(fixed)
        single = source.convert_to(GeomVertexFormat.register_format(layout))
        rows = single.get_num_rows()
        table = GeomVertexData("copies", single.get_format(), Geom.UH_dynamic)
        table.set_num_rows(rows * self._count)
        if fixed.get_num_columns():
            data = single.get_array(1).get_handle().get_data()
            table.modify_array_handle(1).copy_data_from(data * self._count)

        linear = axes.linear_part(matrix)
        own = np.frombuffer(single.get_array(0).get_handle().get_data(), np.float32).reshape(-1, 6)
        points = own[:, :3] @ linear.T + tuple(matrix.get_row3(3))
        normals = own[:, 3:] @ np.linalg.pinv(linear)
        normals /= np.maximum(np.linalg.norm(normals, axis=1, keepdims=True), 1e-30)
        basis = np.zeros((13, rows, 2, 3), np.float32)
        basis[:10] = np.stack([points, normals], 1)[None] @ _FORMS[:, None]
        basis[10:, :, 0] = np.eye(3)[:, None]
        self._bases.append(basis.reshape(13, -1))

        corners = models.corners_of(geom)[:, :: -1 if np.linalg.det(linear) < 0 else 1]
        indices = corners + rows * np.arange(len(self.ids))[:, None, None]
        triangles = GeomTriangles(Geom.UH_static)
        triangles.set_index_type(Geom.NT_uint32)
        triangles.modify_vertices().modify_handle().copy_data_from(indices.astype("u4").tobytes())
        copied = Geom(table)
        copied.add_primitive(triangles)
        copied.set_bounds(OmniBoundingVolume())
        return copied
