"""Reads the triangles of Panda3D's models."""

from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from panda3d.core import GeomEnums, GeomVertexFormat, NodePath

from tumble.adapters._scene_graph import axes
from tumble.physics import Mesh
from tumble.physics.arrays import Floats
from tumble.scene.frame import rotation_matrix


class Triangles(NamedTuple):
    """Wound as a `Mesh` is: the cross product of the first two edges points to the front."""

    vertices: Floats  # (n, 3)
    corners: NDArray[np.intp]  # (m, 3)


def triangles_of(
    models: list[Any], root: Any, pose: axes.Pose, is_left_out: Callable[[Any], bool]
) -> Triangles:
    """All that is at or below the models, in the frame that has this pose in the root's space.

    A node below a model for which `is_left_out` holds is skipped, with all that is below it.
    """
    inverse_rotation = rotation_matrix(pose.rotation).T
    points, corners, count = [np.empty((0, 3))], [np.empty((0, 3), np.intp)], 0
    for path in (path for model in models for path in geom_nodes(model, is_left_out)):
        matrix = NodePath.get_mat(path, root)
        linear = inverse_rotation @ axes.linear_part(matrix)
        origin = inverse_rotation @ (np.array(matrix.get_row3(3)) - tuple(pose.position))
        is_reversed = (np.linalg.det(linear) < 0) != axes.is_left_handed()
        for geom in path.node().get_geoms():
            if geom.get_primitive_type() != GeomEnums.PT_polygons:
                continue
            # Geoms often share one table of vertices, and each uses a part of it.
            used, indices = np.unique(corners_of(geom), return_inverse=True)
            points.append(_vertices(geom)[used] @ linear.T + origin)
            corners.append(indices.reshape(-1, 3)[:, :: -1 if is_reversed else 1] + count)
            count += len(used)
    return _welded(np.concatenate(points), np.concatenate(corners))


def geom_nodes(path: Any, is_left_out: Callable[[Any], bool]) -> Iterator[Any]:
    node, children = path.node(), list(NodePath.get_children(path))
    if node.is_geom_node():
        yield path
    if node.is_lod_node() and 0 < node.get_num_switches() <= len(children):
        children = [children[node.get_highest_switch()]]
    for child in children:
        if not is_left_out(child):
            yield from geom_nodes(child, is_left_out)


def corners_of(geom: Any) -> NDArray[np.intp]:
    """Its triangles, as rows of three indices into its table of vertices."""
    return np.concatenate([_indices(each) for each in geom.get_primitives()]).reshape(-1, 3)


def _vertices(geom: Any) -> Floats:
    table = geom.get_vertex_data().convert_to(GeomVertexFormat.get_v3())
    rows = np.frombuffer(table.get_array(0).get_handle().get_data(), np.float32)
    return rows.reshape(-1, 3).astype(float)


def _indices(primitive: Any) -> NDArray[np.intp]:
    """Strips and fans are cut into triangles."""
    triangles = primitive.decompose().make_copy()
    triangles.make_indexed()
    triangles.set_index_type(GeomEnums.NT_uint32)
    indices = np.frombuffer(triangles.get_vertices().get_handle().get_data(), np.uint32)
    # With adjacency, every other index is a neighbour's.
    return indices[:: triangles.get_num_vertices_per_primitive() // 3].astype(np.intp)


def _welded(points: Floats, corners: NDArray[np.intp]) -> Triangles:
    """A model repeats a vertex for each normal, and joins strips by triangles without area."""
    points, index = np.unique(points, axis=0, return_inverse=True)
    corners = index.reshape(-1)[corners]
    return Triangles(points, corners[(corners != np.roll(corners, 1, axis=1)).all(axis=1)])


def mesh_of(node: Any, models: list[Any]) -> Mesh:
    """The triangles of the models, about the node's origin, at the size that they are drawn."""
    top = NodePath()  # Stands for the space above all nodes: a model need not be in any graph.
    triangles = triangles_of(models, top, axes.pose_of(node, top), lambda _: False)
    if not len(triangles.corners):
        raise ValueError(f"{NodePath.get_name(node)!r} has no triangles")
    return Mesh(*triangles)
