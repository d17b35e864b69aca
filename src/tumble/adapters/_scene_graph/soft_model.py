"""A mesh in Panda3D's scene graph that keeps the shape of a soft body."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from panda3d.core import Geom, GeomNode, GeomTriangles, GeomVertexData, GeomVertexFormat, NodePath

from tumble.adapters._scene_graph import axes
from tumble.physics import SoftBody, World, arrays
from tumble.physics.arrays import Floats
from tumble.rendering import RenderSoftBody, soft_surface
from tumble.rendering.soft_extractor import extract_soft_body


class SoftModel:
    """`model` holds it, in the world's space. It is empty while the body is removed or disabled."""

    def __init__(self, world: World, body: SoftBody, uvs: ArrayLike | None) -> None:
        self._world, self._id = world, world._own(body, "body", (SoftBody,)).id
        self.ids = {self._id}
        rest = body.rest_positions
        self._uvs = _projected(rest) if uvs is None else arrays.rows(uvs, "uvs", (len(rest), 2))
        self._shown: RenderSoftBody | None = None
        self.model = NodePath(GeomNode(body.name))
        self.write()

    def write(self) -> None:
        body, last = self._world._soft_bodies.get(self._id), self._shown
        self._shown = extract_soft_body(body, last, True, {}) if body and body.enabled else None
        if self._shown is last:
            return
        node = self.model.node()
        geom = self._geom(self._shown) if self._shown and len(self._shown.shape.indices) else None
        node.remove_all_geoms()
        if geom is not None:
            node.add_geom(geom)

    def _geom(self, body: RenderSoftBody) -> Any:
        points, normals, triangles = soft_surface(body)
        rows = np.hstack([points, normals, self._uvs[body.shape.sources]], dtype=np.float32)
        if body.shape.kind == "cloth":
            # Its back is a mesh of its own, as Panda3D would light a two-sided one as its front.
            triangles = np.vstack([triangles, triangles[:, ::-1] + len(rows)])
            rows = np.vstack([rows, rows * np.array([1, 1, 1, -1, -1, -1, 1, 1], np.float32)])
        table = GeomVertexData("soft body", GeomVertexFormat.get_v3n3t2(), Geom.UH_stream)
        table.modify_array_handle(0).copy_data_from(rows.tobytes())
        primitive = GeomTriangles(Geom.UH_stream)
        primitive.set_index_type(Geom.NT_uint32)
        indices = triangles[:, :: -1 if axes.is_left_handed() else 1].astype(np.uint32)
        primitive.modify_vertices().modify_handle().copy_data_from(indices.tobytes())
        geom = Geom(table)
        geom.add_primitive(primitive)
        return geom


def _projected(rest: Floats) -> Floats:
    """Texture coordinates from 0 to 1 along the two axes on which it is largest, with v upwards."""
    low, size = rest.min(axis=0), np.ptp(rest, axis=0)
    kept = np.argsort(size, kind="stable")[1:].tolist()
    kept.sort(key=lambda axis: (axes.up()[axis], axis))
    return np.asarray((rest - low)[:, kept] / np.where(size > 0, size, 1)[kept])
