"""A model file as the prefab that Unity makes of it, with the ids that Unity gives its objects."""

import functools
import re
from collections import Counter
from collections.abc import Callable
from contextlib import closing
from pathlib import Path
from typing import Any

import numpy as np

from tumble.errors import FormatError
from tumble.formats import files
from tumble.formats.collada import collada_model
from tumble.formats.gltf.document import Document as Gltf
from tumble.formats.gltf.hierarchy import Hierarchy
from tumble.formats.gltf.meshes import Meshes
from tumble.formats.model import Model, Part
from tumble.formats.obj import obj_model
from tumble.formats.unity.asset_ids import hashed_id, recorded_ids
from tumble.formats.unity.project import Project
from tumble.formats.unity.text import Document, Ref, Unreadable
from tumble.physics import Quaternion, Vector3
from tumble.scene.description import Mesh
from tumble.scene.frame import Frame, rotation_matrix

_READ = (".obj", ".fbx", ".dae", ".gltf", ".glb")
_OTHERS = (".blend", ".3ds", ".dxf", ".ma", ".mb", ".max", ".c4d", ".skp", ".lxo", ".ply")
_SPEEDTREE = (".spm", ".st", ".st9")
_ROOT = "//RootNode"
_HALF_TURN = Quaternion(0, 1, 0, 0)


def is_model(path: Path) -> bool:
    return path.suffix.lower() in _READ + _OTHERS + _SPEEDTREE


def as_prefab(project: Project, path: Path) -> dict[int, Document]:
    """Imports a model file. A Mesh in it has the field `geometry`, a function that gives it.

    Any failure is raised as `Unreadable`, which does not stop the scene from loading, because most
    models are only visual.
    """
    if path.suffix.lower() not in _READ:
        raise Unreadable(f"{path}: Tumble does not read this kind of model; export it as FBX")
    try:
        return _Prefab(project, path).documents
    except FormatError as error:
        raise Unreadable(str(error)) from None


class _Prefab:
    def __init__(self, project: Project, path: Path) -> None:
        self.documents: dict[int, Document] = {}
        self._path, self._uses = path, Counter[tuple[int, str, str]]()
        importer = project.import_settings(path)
        settings = importer.get("meshes")
        self._settings = settings = importer | (settings if isinstance(settings, dict) else {})
        self._has_colliders, kind = settings.get("addColliders") == "1", path.suffix.lower()
        if kind == ".fbx":
            model = project.fbx.model(lambda: project.read(path), path, self._has_colliders)
        elif kind == ".dae":
            model = collada_model(project.read(path), path)
        elif kind == ".obj":
            model = obj_model(data := project.read(path), path, "g")
        else:
            model = _gltf_model(project, path)
        self._recorded = recorded_ids(importer)
        self._has_table = bool(self._recorded)
        try:
            self._scale = float(settings.get("globalScale", 1))
            if not abs(self._scale) < 1e18:
                raise ValueError
        except (TypeError, ValueError):
            raise FormatError(f"{path}: the globalScale in its .meta is not a number") from None
        # Before Unity 5 this setting did not exist, and only globalScale applied.
        if settings.get("useFileScale", "0" if "optimizeGameObjects" in settings else "1") == "1":
            self._scale *= model.unit
        # Unity mirrors a model in X and Tumble mirrors Unity in Z, which makes half a turn. With
        # Bake Axis Conversion, Unity mirrors in Z, and what turned the top parts upright turns
        # every part's axes instead.
        is_baked = kind in (".fbx", ".dae") and settings.get("bakeAxisConversion") == "1"
        self._turn = model.upright if is_baked else _HALF_TURN
        self._top_turn = Quaternion.identity if is_baked else _HALF_TURN
        self._meshes: dict[Callable[[], Mesh], Ref] = {}
        has_one_top = sum(part.parent is None for part in model.parts) == 1
        is_kept = kind == ".obj" or settings.get("preserveHierarchy") == "1"
        self._add(model.parts, has_one_top and not is_kept)
        if kind == ".obj" and re.search(rb"(?im)^(\xef\xbb\xbf)?o\s", data):
            for part in obj_model(data, path, "o").parts:  # Some versions of Unity go by these.
                if part.mesh and not self._uses[1, "Mesh", part.name]:
                    self._mesh(part.mesh, part.name)

    def _add(self, parts: list[Part], is_top_the_root: bool) -> None:
        made: dict[int | None, tuple[str, Ref]] = {}
        if not is_top_the_root:
            made[None] = self._object(Part(self._path.stem), f"{_ROOT}/root", _ROOT, Ref(0))
        among_siblings = self._settings.get("nodeNameCollisionStrategy") == "1"
        names = _unique_names(parts, among_siblings)
        for index, (part, name) in enumerate(zip(parts, names, strict=True)):
            part = part._replace(name=name, local=self._turned(part))
            if part.parent in made:
                above, father = made[part.parent]
                made[index] = self._object(part, f"{above}/{name}", name, father)
            else:
                named = part._replace(name=self._path.stem)
                made[index] = self._object(named, f"{_ROOT}/root", _ROOT, Ref(0))

    def _turned(self, part: Part) -> Frame:
        outer, local = self._top_turn if part.parent is None else self._turn, part.local
        scale = _matrix(self._turn) ** 2 @ tuple(local.scale)
        rotation = outer * local.rotation * self._turn.inverse
        return Frame(outer * local.position * self._scale, rotation, Vector3(*scale))

    def _object(self, part: Part, path: str, name: str, father: Ref) -> tuple[str, Ref]:
        """The fields are in Unity's axes, like those of any prefab."""
        (x, y, z), (i, j, k, w) = part.local.position, part.local.rotation
        owner = self._register("GameObject", path, name, {"m_Name": part.name})
        fields = {
            "m_GameObject": owner,
            "m_Father": father,
            "m_LocalPosition": {"x": x, "y": y, "z": -z},
            "m_LocalRotation": {"x": -i, "y": -j, "z": k, "w": w},
            "m_LocalScale": dict(zip("xyz", part.local.scale, strict=True)),
        }
        transform = self._register("Transform", f"{path}/Transform", name, fields)
        if part.mesh:
            # A mesh keeps the name that its object had, unless the table has only the new one.
            listed = (n for n in (part.mesh_name, name) if self._recorded.get(("Mesh", n)))
            mesh = self._mesh(part.mesh, next(listed, part.mesh_name))
            if self._has_colliders:
                collider = {"m_GameObject": owner, "m_Mesh": mesh}
                self._register("MeshCollider", f"{path}/MeshCollider", name, collider)
        return path, transform

    def _mesh(self, mesh: Callable[[], Mesh], name: str) -> Ref:
        if mesh not in self._meshes:
            geometry = functools.cache(functools.partial(self._geometry, mesh))
            ref = self._register("Mesh", name, name, {"m_Name": name, "geometry": geometry})
            if not self._has_table:  # Old ids that no table records are in the order of the file.
                self.documents[4300000 + 2 * len(self._meshes)] = self.documents[ref.file_id]
            self._meshes[mesh] = ref
            # Unity used to split a mesh of over 65,534 vertices. Where it cut is not saved, but the
            # pieces together are the same.
            count = 0
            while ("Mesh", f"{name}_MeshPart{count}") in self._recorded:
                count += 1
            for number in range(count):
                piece = f"{name}_MeshPart{number}"
                share = functools.partial(_share, geometry, number, count)
                self._register("Mesh", piece, piece, {"m_Name": piece, "geometry": share})
        return self._meshes[mesh]

    def _geometry(self, source: Callable[[], Mesh]) -> Mesh:
        try:
            mesh = source()
        except FormatError as error:
            raise Unreadable(str(error).replace(str(self._path), self._path.name)) from None
        return Mesh(mesh.vertices @ _matrix(self._turn).T * self._scale, mesh.triangles)

    def _register(self, kind: str, path: str, name: str, fields: dict[str, Any]) -> Ref:
        """Gives an object the id of each generation.

        Up to Unity 2018 a table in the .meta records it by name. Then it was a hash of the name,
        and from 2019.4 it is a hash of the path.
        """
        ids = []
        for generation, key in ((2, path), (1, name)):
            ids.append(hashed_id(kind, key, self._uses[generation, kind, key]))
            self._uses[generation, kind, key] += 1
        # Some tables have an underscore for a name's full stop.
        for spelling in name, name.replace(".", "_"):
            if recorded := self._recorded.get((kind, spelling)):
                ids.append(recorded.pop(0))
                break
        document = Document(self._path, 1, kind, ids[0], fields)
        self.documents |= dict.fromkeys(ids, document)
        return Ref(ids[0])


def _unique_names(parts: list[Part], among_siblings: bool) -> list[str]:
    """Unity calls the second Rock `Rock 1`."""
    scopes = [part.parent if among_siblings else None for part in parts]
    taken = {(scope, part.name) for scope, part in zip(scopes, parts, strict=True)}
    last: dict[tuple[int | None, str], int] = {}
    names = []
    for scope, part in zip(scopes, parts, strict=True):
        key, name = (scope, part.name), part.name
        if key in last:
            while (scope, name) in taken:
                last[key] += 1
                name = f"{part.name} {last[key]}"
            taken.add((scope, name))
        last.setdefault(key, 0)
        names.append(name)
    return names


@functools.lru_cache(64)
def _matrix(turn: Quaternion) -> Any:
    """A turn from axes to axes, without rounding errors."""
    return np.round(rotation_matrix(turn))


def _share(whole: Callable[[], Mesh], number: int, count: int) -> Mesh:
    mesh = whole()
    used, triangles = np.unique(np.array_split(mesh.triangles, count)[number], return_inverse=True)
    return Mesh(mesh.vertices[used], triangles.reshape(-1, 3))


def _gltf_model(project: Project, path: Path) -> Model:
    project.check(path)
    document = Gltf(files.Source(path, project.root_for(path)))
    tree = Hierarchy(document)
    meshes, numbers = Meshes(document, tree), {old: n for n, old in enumerate(tree.in_scene)}
    parts, loaders = [], dict[int, Callable[[], Mesh]]()
    with closing(meshes.draco):
        for index in tree.in_scene:
            above, number = tree.parents[index], document.gltf.nodes[index].mesh
            part = Part(
                tree.names[index], None if above is None else numbers[above], tree.local[index]
            )
            if number is not None:
                load = functools.partial(meshes.by_index, number, f"nodes[{index}].mesh")
                load()  # Now, while Draco's process runs. It is kept.
                name = document.gltf.meshes[number].name or ""
                part = part._replace(mesh=loaders.setdefault(number, load), mesh_name=name)
            parts.append(part)
    return Model(parts)
