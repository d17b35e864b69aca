"""The meshes that a robot's file names."""

from __future__ import annotations

import functools
import io
from pathlib import Path, PurePosixPath
from typing import TYPE_CHECKING
from xml.etree.ElementTree import tostring

import numpy as np

from tumble.errors import FormatError
from tumble.extras import missing_extra
from tumble.formats.files import Source
from tumble.formats.model import has_area
from tumble.formats.obj import obj_model
from tumble.formats.stl import stl_model
from tumble.scene import description as d
from tumble.scene.appearance import MODELS

if TYPE_CHECKING:
    from tumble.formats.robots.documents import Files

KINDS = ".stl", ".obj", ".dae"


class Meshes:
    def __init__(self, files: Files) -> None:
        self._files, self._source = files, files.source
        self._read = functools.cache(read_meshes)
        self._counted: set[Path] = set()

    def pieces(self, name: str, place: str) -> list[d.Mesh]:
        """One for each object of an OBJ file, as convex decompositions are written. Else one."""
        path = self._find(name, place)
        if not path.is_file():
            self._source.warn(place, f"the mesh {name!r} is missing, so that shape is left out")
            return []
        if path.suffix.lower() not in KINDS:
            kinds = ", ".join(KINDS)
            self._source.warn(place, f"the mesh {name!r} is left out: only {kinds} are read")
            return []
        if path not in self._counted:
            self._counted.add(path)
            self._files.count_mesh(path, place)
        return self._read(path)

    def visual(self, name: str) -> Path | None:
        """The file, if it is there, may be read and can be drawn."""
        try:
            path = self._find(name, "")
        except FormatError:
            return None
        return path if path.is_file() and path.suffix.lower() in MODELS else None

    def _find(self, name: str, place: str) -> Path:
        """A package is a folder of that name: one that holds the file, or one in such a folder."""
        source, (scheme, _, rest) = self._source, name.partition("://")
        if scheme not in ("package", "model"):
            return source.neighbour(name.removeprefix("file://"), place)
        package, _, inner = rest.partition("/")
        folders = source.path.resolve().parents
        for level, folder in enumerate(folders):
            if not folder.is_relative_to(source.root):
                break
            # A package's folder may have been renamed, as when it is unpacked from an archive.
            for tail in (rest, inner):
                path = source.neighbour("../" * level + str(PurePosixPath(".", tail)), place)
                if path.is_file():
                    return path
        levels = (level for level, folder in enumerate(folders) if folder.name == package)
        return source.neighbour("../" * next(levels, 0) + inner, place)


def read_meshes(path: Path) -> list[d.Mesh]:
    data, kind = Source(path).read(), path.suffix.lower()
    if kind == ".dae":
        meshes = [_collada(data, path)]
    else:
        model = obj_model(data, path, dividers="o") if kind == ".obj" else stl_model(data, path)
        meshes = [part.mesh() for part in model.parts if part.mesh]
    return [mesh for mesh in meshes if has_area(mesh)]


def _collada(data: bytes, path: Path) -> d.Mesh:
    """As in ROS, its unit of length counts and its up axis does not."""
    try:
        import trimesh

        from tumble.formats.robots.documents import parse_xml
    except ImportError as error:
        raise FormatError(f"{path}: {missing_extra('a COLLADA file', 'urdf', error)}") from None

    root = parse_xml(data, path)
    for images in root.findall("{*}library_images"):
        root.remove(images)
    unit = root.find("{*}asset/{*}unit")
    try:
        metres = 1.0 if unit is None else float(unit.get("meter", 1))
        mesh = trimesh.load_mesh(io.BytesIO(tostring(root)), file_type="dae")
        vertices = np.array(mesh.vertices, float).reshape(-1, 3) * metres
        triangles = np.array(mesh.faces, np.int64).reshape(-1, 3)
    except Exception as error:  # The library's parser raises whatever a damaged file leads it to.
        raise FormatError(f"{path}: not a COLLADA file, or damaged: {error}") from error
    if not (np.abs(vertices) < 1e30).all():
        raise FormatError(f"{path}: a vertex is far too large, or is not a number")
    return d.Mesh(vertices, triangles)
