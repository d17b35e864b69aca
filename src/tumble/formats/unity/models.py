"""A model file as the prefab that Unity makes of it, with the ids that Unity gives its objects."""

from collections import Counter
from pathlib import Path
from typing import Any

from xxhash import xxh64_intdigest

from tumble.errors import FormatError
from tumble.formats import fbx, files, model
from tumble.formats.gltf.document import Document as Gltf
from tumble.formats.gltf.hierarchy import Hierarchy
from tumble.formats.gltf.meshes import Meshes
from tumble.formats.unity.obj import obj_parts
from tumble.formats.unity.project import Project
from tumble.formats.unity.text import Document, Ref, Unreadable
from tumble.scene.description import Mesh

_READ = (".obj", ".fbx", ".gltf", ".glb")
_OTHERS = (".blend", ".dae", ".3ds", ".dxf", ".ma", ".mb", ".max", ".c4d", ".skp", ".lxo", ".ply")
_CLASSES = {1: "GameObject", 4: "Transform", 43: "Mesh", 64: "MeshCollider"}
_ROOT = "//RootNode"


def is_model(path: Path) -> bool:
    return path.suffix.lower() in _READ + _OTHERS


def as_prefab(project: Project, path: Path) -> dict[int, Document]:
    """Imports a model file.

    Any failure is raised as `Unreadable`, which does not stop the scene from loading, because most
    models are only visual.
    """
    if path.suffix.lower() not in _READ:
        raise Unreadable(f"{path}: Tumble does not read this kind of model; export it as FBX")
    try:
        return _Model(project, path).documents
    except FormatError as error:
        raise Unreadable(str(error)) from None


class _Model:
    def __init__(self, project: Project, path: Path) -> None:
        self.documents: dict[int, Document] = {}
        self._path, self._uses = path, Counter[str]()
        data, kind = project.read(path), path.suffix.lower()
        importer = project.import_settings(path)
        settings = importer.get("meshes")
        self._settings = settings = importer | (settings if isinstance(settings, dict) else {})
        self._old_ids = _old_ids(importer)
        try:
            self._scale = float(settings.get("globalScale", 1))
        except (TypeError, ValueError):
            raise FormatError(f"{path}: the globalScale in its .meta is not a number") from None
        if kind == ".fbx":
            parts, unit = fbx.fbx_parts(data, path)
            # Before Unity 5 this setting did not exist, and only globalScale applied.
            default = "0" if "optimizeGameObjects" in settings else "1"
            if settings.get("useFileScale", default) == "1":
                self._scale *= unit
        else:
            parts = obj_parts(data, path) if kind == ".obj" else _gltf_parts(project, path)
        if settings.get("bakeAxisConversion") == "1":
            project.warn(project.label(path), "Bake Axis Conversion is ignored: check its pose")
        self._meshes: dict[Mesh, Ref] = {}
        has_one_top = sum(part.parent is None for part in parts) == 1
        self._add(
            parts, has_one_top and kind != ".obj" and settings.get("preserveHierarchy") != "1"
        )
        if kind == ".obj" and (b"\no " in data or data.startswith(b"o ")):
            for part in obj_parts(data, path, "o"):  # Some versions of Unity go by these names.
                if part.mesh and not self._uses[f"Mesh->{part.name}"]:
                    self._mesh(part.mesh, part.name)

    def _add(self, parts: list[model.Part], is_top_the_root: bool) -> None:
        made: dict[int | None, tuple[str, Ref]] = {}
        if not is_top_the_root:
            made[None] = self._object(model.Part(self._path.stem), f"{_ROOT}/root", _ROOT, Ref(0))
        for index, part in enumerate(parts):
            if part.parent in made:
                above, father = made[part.parent]
                made[index] = self._object(part, f"{above}/{part.name}", part.name, father)
            else:
                named = part._replace(name=self._path.stem)
                made[index] = self._object(named, f"{_ROOT}/root", _ROOT, Ref(0))

    def _object(self, part: model.Part, path: str, old_name: str, father: Ref) -> tuple[str, Ref]:
        """Unity mirrors a model in X. The fields are in Unity's axes, like those of any prefab."""
        (x, y, z), (i, j, k, w) = part.local.position * self._scale, part.local.rotation
        owner = self._register("GameObject", path, old_name, {"m_Name": part.name})
        fields = {
            "m_GameObject": owner,
            "m_Father": father,
            "m_LocalPosition": {"x": -x, "y": y, "z": z},
            "m_LocalRotation": {"x": i, "y": -j, "z": -k, "w": w},
            "m_LocalScale": dict(zip("xyz", part.local.scale, strict=True)),
        }
        transform = self._register("Transform", f"{path}/Transform", old_name, fields)
        if part.mesh:
            mesh = self._mesh(part.mesh, part.mesh_name)
            if self._settings.get("addColliders") == "1":
                collider = {"m_GameObject": owner, "m_Mesh": mesh}
                self._register("MeshCollider", f"{path}/MeshCollider", old_name, collider)
        return path, transform

    def _mesh(self, mesh: Mesh, name: str) -> Ref:
        if mesh not in self._meshes:
            # Unity's mirror in X and ours in Z make half a turn, which keeps the winding.
            geometry = Mesh(mesh.vertices * (-1, 1, -1) * self._scale, mesh.triangles)
            ref = self._register("Mesh", name, name, {"m_Name": name, "geometry": geometry})
            if not self._old_ids:  # Old ids that no table records are in the order of the file.
                self.documents[4300000 + 2 * len(self._meshes)] = self.documents[ref.file_id]
            self._meshes[mesh] = ref
        return self._meshes[mesh]

    def _register(self, kind: str, path: str, old_name: str, fields: dict[str, Any]) -> Ref:
        """Since Unity 2019 an id is a hash of the object's path. Older ones are in the .meta."""
        key = f"{kind}->{path}"
        digest = xxh64_intdigest(f"Type:{key}{self._uses[key]}".encode(errors="replace"))
        self._uses[key] += 1
        file_id = digest - (digest >> 63 << 64)
        self.documents[file_id] = document = Document(self._path, 1, kind, file_id, fields)
        if old := self._old_ids.get((kind, old_name)):
            self.documents[old.pop(0)] = document
        return Ref(file_id)


def _old_ids(importer: dict[str, Any]) -> dict[tuple[str, str], list[int]]:
    entries: list[tuple[Any, Any, Any]] = []
    if isinstance(names := importer.get("fileIDToRecycleName"), dict):
        entries += ((file_id[:-5], file_id, name) for file_id, name in names.items())
    if isinstance(table := importer.get("internalIDToNameTable"), list):
        entries += (
            (kind, file_id, row.get("second"))
            for row in table
            if isinstance(row, dict) and isinstance(row.get("first"), dict)
            for kind, file_id in row["first"].items()
        )
    ids: dict[tuple[str, str], list[int]] = {}
    for class_id, file_id, name in entries:
        try:
            ids.setdefault((_CLASSES[int(class_id)], str(name)), []).append(int(file_id))
        except (KeyError, TypeError, ValueError):
            continue
    return ids


def _gltf_parts(project: Project, path: Path) -> list[model.Part]:
    document = Gltf(files.Source(path, project.root_for(path)))
    tree = Hierarchy(document)
    meshes, numbers = Meshes(document, tree), {old: n for n, old in enumerate(tree.in_scene)}
    parts = []
    for index in tree.in_scene:
        above, number = tree.parents[index], document.gltf.nodes[index].mesh
        part = model.Part(
            tree.names[index], None if above is None else numbers[above], tree.local[index]
        )
        if number is not None:
            mesh = meshes.by_index(number, f"nodes[{index}].mesh")
            part = part._replace(mesh=mesh, mesh_name=document.gltf.meshes[number].name or "")
        parts.append(part)
    return parts
