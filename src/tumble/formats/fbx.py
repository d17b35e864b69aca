"""Reads FBX files with ufbx, which runs in a subprocess (`fbx_worker.py`)."""

import functools
import importlib.util
import json
import subprocess
import sys
from pathlib import Path
from typing import Any

import numpy as np

from tumble.errors import FormatError
from tumble.extras import missing_extra
from tumble.formats.files import Source
from tumble.formats.gltf.names import apply_names
from tumble.formats.model import Part, has_area, triangulated
from tumble.physics import Quaternion, Vector3
from tumble.scene import description as d
from tumble.scene.conversion.values import described
from tumble.scene.frame import ORIGIN, Frame


def read_fbx(source: Source) -> d.Description:
    """FBX holds no physics, so its meshes are static colliders unless their names say otherwise."""
    parts, unit = fbx_parts(source.read(), source.path)
    in_metres = functools.cache(lambda mesh: d.Mesh(mesh.vertices * unit, mesh.triangles))
    nodes, frames = list[d.Node](), list[Frame]()
    for part in parts:
        local = part.local.position * unit, part.local.rotation, part.local.scale
        frames.append((ORIGIN if part.parent is None else frames[part.parent]).child(*local))
        node = d.Node(name=part.name or f"node{len(nodes)}", parent=part.parent)
        node.place = repr(node.name)
        node.position, node.rotation, node.scale = map(described, local)
        if part.mesh and has_area(part.mesh):
            node.colliders = [d.Collider(shape=in_metres(part.mesh))]
        nodes.append(node)
    apply_names(nodes, frames, source.warn)
    return d.Description(source=str(source.path), nodes=nodes, warnings=source.warnings)


def fbx_parts(data: bytes, path: Path) -> tuple[list[Part], float]:
    """Returns the parts, in the file's unit of length, and that unit in metres.

    As in Unity, a part's origin is its pivot, and a Z-up file is rotated to Y-up at its root parts.
    """
    if importlib.util.find_spec("ufbx") is None:
        raise FormatError(f"{path}: {missing_extra('an FBX file', 'fbx')}")
    command = sys.executable, "-P", str(Path(__file__).with_name("fbx_worker.py"))
    done = subprocess.run(command, input=data, capture_output=True, check=False)
    result: Any = {"error": "ufbx failed on it"} if done.returncode else json.loads(done.stdout)
    if "error" in result:
        raise FormatError(f"{path}: not an FBX file, or damaged or cut short: {result['error']}")
    parts, meshes = [], dict[tuple[int, bytes], d.Mesh]()
    for name, parent, (position, rotation, scale), number, geometry_to_node in result["parts"]:
        matrix, mesh = np.array(geometry_to_node), None
        try:
            _finite([*position, *rotation, *scale, *matrix.flat])
            if number is not None:
                key = number, matrix.tobytes()
                mesh = meshes[key] = meshes.get(key) or _mesh(result["meshes"][number], matrix)
        except ValueError:
            raise FormatError(f"{path}: {name!r}: it has a number that is far too large") from None
        local = Frame(Vector3(*position), Quaternion(*rotation), Vector3(*scale))
        parts.append(Part(name, parent, local, mesh, name))
    return parts, float(result["unit"])


def _mesh(geometry: list[Any], matrix: d.Points) -> d.Mesh:
    vertices, corners, sizes = geometry
    points = _finite(vertices).reshape(-1, 3) @ matrix[:3] + matrix[3]
    mesh = triangulated(points, np.array(corners, np.int64), np.array(sizes, np.int64))
    return d.Mesh(mesh.vertices, mesh.triangles[:, ::-1]) if np.linalg.det(matrix[:3]) < 0 else mesh


def _finite(numbers: Any) -> d.Points:
    array = np.array(numbers, np.float64)
    if not (np.abs(array) < 1e30).all():
        raise ValueError
    return array
