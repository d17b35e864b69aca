"""Reads a COLLADA file's nodes and meshes, through pycollada."""

import functools
import io
import warnings
from pathlib import Path
from typing import Any
from xml.etree.ElementTree import Element, tostring

import numpy as np

from tumble.errors import FormatError
from tumble.extras import missing_extra
from tumble.formats.model import Model, Part, decomposed, merged, triangulated
from tumble.physics import Quaternion
from tumble.scene.description import Mesh

MAX_PARTS = 100_000  # With instances expanded.

_UPRIGHT = {"X_UP": Quaternion.euler(0, 0, 90), "Z_UP": Quaternion.euler(-90, 0, 0)}
_LIBRARIES = "library_geometries", "library_nodes", "library_visual_scenes"
_LOOKS = "bind_material", "instance_camera", "instance_light", "skeleton", "extra", "linestrips"


def collada_model(data: bytes, path: Path) -> Model:
    """As in Unity, its up axis counts and its unit of length does not."""
    try:
        from collada import Collada

        from tumble.formats.robots.documents import parse_xml
    except ImportError as error:
        raise FormatError(f"{path}: {missing_extra('a COLLADA model', 'unity', error)}") from None
    root = parse_xml(data, path)
    up = root.findtext("{*}asset/{*}up_axis", "").strip()
    upright = _UPRIGHT.get(up, Quaternion.identity)
    _keep_only_geometry(root)
    try:
        with warnings.catch_warnings(action="ignore"):  # NumPy's, about numbers that are checked.
            scene = Collada(io.BytesIO(tostring(root))).scene
        if scene is None:
            raise ValueError("it has no scene")
        return Model(_parts(scene.nodes, upright, path), upright=upright)
    except Exception as error:  # The library's parser raises whatever a damaged file leads it to.
        raise FormatError(f"{path}: this COLLADA file cannot be read: {error}") from None


def _keep_only_geometry(root: Element) -> None:
    """So a fault in what is only seen costs no collider. A skin or a morph is its base mesh."""
    bases = {
        f"#{controller.get('id')}": base.get("source", "")
        for controller in root.iterfind("{*}library_controllers/{*}controller")
        for base in controller
        if _tag(base) in ("skin", "morph")
    }
    root[:] = [child for child in root if _tag(child) in (*_LIBRARIES, "scene")]
    for element in root.iter():
        element[:] = [child for child in element if _tag(child) not in _LOOKS]
        if _tag(element) == "instance_controller":
            element.tag = element.tag.replace("instance_controller", "instance_geometry")
            base = bases.get(element.get("url", ""), "")
            element.set("url", bases.get(base, base))  # A skin may be that of a morph.


def _tag(element: Element) -> str:
    return element.tag.rpartition("}")[2]


def _parts(tops: list[Any], upright: Quaternion, path: Path) -> list[Part]:
    parts: list[Part] = []
    meshes: dict[tuple[Any, ...], Part] = {}  # By geometries, the first part that has them.
    stack: list[tuple[Any, int | None]] = [(node, None) for node in reversed(tops)]
    while stack:
        node, parent = stack.pop()
        node = getattr(node, "node", node)  # An instance stands for its node.
        if len(parts) + len(stack) >= MAX_PARTS:
            raise ValueError(f"it has over {MAX_PARTS:,} nodes")
        local, _ = decomposed(_finite(node.matrix))
        if parent is None:
            local = local._replace(
                position=upright * local.position, rotation=upright * local.rotation
            )
        part = Part(node.name or "", parent, local)
        if geometries := tuple(x.geometry for x in node.children if hasattr(x, "geometry")):
            load = functools.cache(functools.partial(_mesh, geometries, path))
            first = meshes.setdefault(geometries, part._replace(mesh=load))
            part = part._replace(mesh=first.mesh, mesh_name=first.name)
        below = [x for x in node.children if not hasattr(x, "geometry")]
        stack += ((child, len(parts)) for child in reversed(below))
        parts.append(part)
    return parts


def _mesh(geometries: tuple[Any, ...], path: Path) -> Mesh:
    meshes = []
    try:
        for faces in (x for geometry in geometries for x in geometry.primitives):
            if faces.vertex is None or faces.vertex_index.shape[1:] == (2,):  # Empty, or lines.
                continue
            corners = faces.vertex_index.astype(np.int64).ravel()
            sizes = np.asarray(getattr(faces, "vcounts", np.full(len(corners) // 3, 3)), np.int64)
            if corners.min() < 0 or sizes.min() < 0 or sizes.sum() != len(corners):
                raise ValueError("its faces do not fit their indices")
            meshes.append(triangulated(_finite(faces.vertex), corners, sizes))
    except ValueError as error:
        raise FormatError(f"{path}: {geometries[0].id}: {error}") from None
    return merged(meshes)


def _finite(numbers: Any) -> Any:
    if not (np.abs(numbers) < 1e18).all():
        raise ValueError("it has a number that is far too large")
    return np.array(numbers, np.float64)
