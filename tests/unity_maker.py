"""Writes small Unity projects, in the text that Unity writes."""

import hashlib
import itertools

import tumble

CLASS_IDS = {"GameObject": 1, "Transform": 4, "MonoBehaviour": 114, "PrefabInstance": 1001}
BUILT_IN = "0000000000000000e000000000000000"


def v(*numbers):
    return dict(zip("xyzw", numbers, strict=False))


def ref(file_id, guid=None):
    return f"{{fileID: {file_id}, guid: {guid}, type: 3}}" if guid else f"{{fileID: {file_id}}}"


def bits(*layers):
    return {"serializedVersion": 2, "m_Bits": sum(1 << layer for layer in layers)}


def guid_of(name):
    return hashlib.md5(name.encode()).hexdigest()


def flow(value):
    if isinstance(value, dict):
        return "{" + ", ".join(f"{key}: {flow(part)}" for key, part in value.items()) + "}"
    return "[" + ", ".join(map(flow, value)) + "]" if isinstance(value, list) else str(value)


class File:
    """An object's id is a multiple of 100, and its transform's is the next number."""

    def __init__(self):
        self.documents = {}
        self._ids = itertools.count(100, 100)

    def add(self, kind, file_id=None, stripped=False, **fields):
        file_id = file_id or next(self._ids)
        self.documents[file_id] = kind, stripped, fields
        return file_id

    def thing(self, name, at=(0, 0, 0), turn=(0, 0, 0, 1), scale=(1, 1, 1), parent=0, **fields):
        """Keywords that start with m_ are the object's fields, and the others its components."""
        own = {key: fields.pop(key) for key in list(fields) if key.startswith("m_")}
        owner = self.add("GameObject", m_Name=name, m_Component=[], **own)
        pose = {"m_LocalPosition": v(*at), "m_LocalRotation": v(*turn), "m_LocalScale": v(*scale)}
        fields = {"Transform": {**pose, "m_Father": ref(parent and parent + 1)}, **fields}
        for n, (kind, values) in enumerate(fields.items(), 1):
            self.add(kind.rstrip("_"), owner + n, m_GameObject=ref(owner), **values)
            self.documents[owner][2]["m_Component"].append({"component": ref(owner + n)})
        return owner

    def instance(self, guid, changes=(), parent=0, **removed):
        """Each change is a target's id, a path, and a value or a reference."""
        entries = [
            {
                "target": ref(target, guid),
                "propertyPath": f"'{path}'",
                "value": "''" if "fileID" in str(value) else value,
                "objectReference": value if "fileID" in str(value) else ref(0),
            }
            for target, path, value in changes
        ]
        modification = {"m_TransformParent": ref(parent and parent + 1), "m_Modifications": entries}
        modification |= {key: [ref(i, guid) for i in ids] for key, ids in removed.items()}
        source = ref(100100000, guid)
        return self.add("PrefabInstance", m_Modification=modification, m_SourcePrefab=source)

    def stand_in(self, kind, instance, source_id, guid):
        """A transform's id is one more than the result, as for `thing`."""
        file_id = next(self._ids)
        fields = {"m_CorrespondingSourceObject": ref(source_id, guid)}
        self.add(
            kind, file_id + (kind == "Transform"), True, **fields, m_PrefabInstance=ref(instance)
        )
        return file_id

    def text(self):
        lines = ["%YAML 1.1", "%TAG !u! tag:unity3d.com,2011:"]
        for file_id, (kind, stripped, fields) in self.documents.items():
            lines += [f"--- !u!{CLASS_IDS.get(kind, 9)} &{file_id}{' stripped' * stripped}"]
            lines += [f"{kind}:", "  m_ObjectHideFlags: 0"]
            lines += [f"  {key}: {flow(value)}" for key, value in fields.items()]
        return "\n".join(lines) + "\n"


class Project(File):
    """A project, and its one scene."""

    def __init__(self, folder):
        super().__init__()
        self.folder, self.path = folder, folder / "Assets" / "Scenes" / "Main.unity"
        self.path.parent.mkdir(parents=True)
        (folder / "ProjectSettings").mkdir()

    def asset(self, name, content, meta=""):
        path = self.folder / "Assets" / name
        content = content.text() if isinstance(content, File) else content
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        header = f"fileFormatVersion: 2\nguid: {guid_of(name)}\n"
        path.with_name(f"{path.name}.meta").write_text(header + meta)
        return guid_of(name)

    def single(self, name, kind, **fields):
        """A reference to a new asset that holds one object."""
        file = File()
        return ref(file.add(kind, **fields), self.asset(name, file))

    def settings(self, name, **fields):
        file = File()
        file.add(name, **fields)
        (self.folder / "ProjectSettings" / f"{name}.asset").write_text(file.text())

    def load(self, **options):
        self.path.write_text(self.text(), encoding="utf-8")
        return tumble.load(self.path, **options)


def run(scene, seconds):
    for _ in range(round(seconds / scene.time.fixed_delta_time)):
        scene.step()
    return scene


def warned(scene, *words):
    return sum(all(word in warning for word in words) for warning in scene.warnings)
