"""MonoBehaviours as names with plain data. C# is read for its fields' types, and never run."""

import functools
import math
import re
from collections.abc import Callable, Collection
from typing import Any

from tumble.errors import FormatError
from tumble.formats.unity import bodies, prefabs
from tumble.formats.unity.context import Context
from tumble.formats.unity.hierarchy import SceneObject
from tumble.formats.unity.items import Item, packed_integers
from tumble.formats.unity.text import Ref, decoded_loosely
from tumble.scene import description as d

MAX_COPIED = 5_000_000  # The most values that ScriptableObjects may expand to.
_MAX_DEPTH = 45
_MAX_ASSET_DEPTH = 4  # ScriptableObjects may refer to each other. Past this, they stay as paths.

_BUILT_IN_FIELDS = {
    *("m_ObjectHideFlags", "m_CorrespondingSourceObject", "m_PrefabInstance", "m_PrefabAsset"),
    *("m_PrefabParentObject", "m_PrefabInternal", "m_GameObject", "m_Enabled", "m_Script"),
    *("m_EditorHideFlags", "m_EditorClassIdentifier", "m_Name"),
}
_INTEGER = re.compile(r"-?(0|[1-9]\d{0,19})")
_FLOAT = re.compile(r"-?((0|[1-9]\d*)(\.\d+)?|\.\d+)([eE][-+]\d+)?|-?Infinity|NaN")
_BACKING = re.compile(r"<(\w+)>k__BackingField")
_DECLARATION = re.compile(
    r"\b(?:(List<)\s*)?(string|bool|float|double|int)\s*(>|\[\s*\])?\s+(\w+(?:\s*,\s*\w+)*)\s*[=;{]"
)


class Scripts:
    """`adopt` brings a prefab asset into the scene, so that a script can instantiate it."""

    def __init__(
        self, context: Context, bound: Collection[str], adopt: Callable[[prefabs.Scope], None]
    ) -> None:
        self._context, self._bound, self._adopt = context, bound, adopt
        self._project = context.assets.project
        self._types = functools.cache(self._declared_types)
        self._references: list[tuple[Any, Any, Item]] = []
        self._copied = 0

    def read(self, obj: SceneObject, item: Item) -> d.Script | None:
        names = self._names(item)
        if not names:
            self._context.report(obj, "a MonoBehaviour has no script")
            return None
        name = next((name for name in names if name in self._bound), names[0])
        fields = self._fields(item, name in self._bound, ())
        return d.Script(name=name, enabled=item.flag("m_Enabled", True), fields=fields)

    def resolve_references(self) -> None:
        """Fills in references, once everything that they may refer to exists."""
        context = self._context
        for holder, key, item in self._references:
            if (obj := context.hierarchy.owner(item)) is None:
                continue
            if item.kind in prefabs.TRANSFORMS:
                holder[key] = {"$transform": obj.index}
            elif item.kind in bodies.BODIES.values() and item in context.made:
                holder[key] = {"$rigidbody": context.made[item]}
            elif item in context.made:
                holder[key] = {"$ref": context.key(context.made[item])}
            else:  # A component that we do not read, such as a camera: refer to its object.
                holder[key] = {"$ref": obj.index}

    def _names(self, item: Item) -> list[str]:
        """What the script may be called in `scripts`, the best first."""
        ref, names = item.get("m_Script"), []
        if full_name := item.text("m_EditorClassIdentifier").rpartition(":")[2]:
            names += [full_name.rpartition(".")[2], full_name]
        if isinstance(ref, Ref) and ref.guid:
            path = self._project.path_of(ref.guid)
            if path and path.suffix.lower() == ".dll":
                return [*names, f"{path.stem}:{ref.file_id}"]
            names = [*([path.stem] if path else []), *names, ref.guid]
        return names

    def _fields(self, item: Item, is_bound: bool, within: tuple[Item, ...]) -> dict[str, Any]:
        script = item.get("m_Script")
        types = self._types(script.guid) if isinstance(script, Ref) and script.guid else {}
        own = {key: value for key, value in item.fields.items() if key not in _BUILT_IN_FIELDS}
        within = (*within, item)

        def fill(holder: Any, key: Any, value: Any, kind: str, depth: int) -> None:
            self._copied += len(within) > 1
            if self._copied > MAX_COPIED:
                raise item.document.error(f"ScriptableObjects pass {MAX_COPIED:,} values")
            if depth > _MAX_DEPTH:
                raise item.document.error(f"a field is nested over {_MAX_DEPTH} deep")
            if isinstance(value, Ref | Item):
                holder[key] = None
                self._refer(holder, key, value, is_bound, within)
            elif isinstance(value, list):
                holder[key] = entries = [None] * len(value)
                for i, entry in enumerate(value):
                    fill(entries, i, entry, kind.removesuffix("[]"), depth + 1)
            elif not isinstance(value, dict):
                holder[key] = _scalar(str(value), kind)
            elif (special := _special(value)) is not None:
                holder[key] = special
            else:
                holder[key] = members = dict[str, Any]()
                for name, member in value.items():
                    name = (match[1] if (match := _BACKING.fullmatch(name)) else name).lstrip("$")
                    fill(members, name, member, types.get(name, ""), depth + 1)

        whole: list[Any] = [{}]
        fill(whole, 0, {"": ""} | own, "", 0)  # The extra key keeps x and y from being a vector.
        del whole[0][""]
        return whole[0]  # type: ignore[no-any-return]

    def _refer(
        self, holder: Any, key: Any, value: Ref | Item, is_bound: bool, within: tuple[Item, ...]
    ) -> None:
        scope = within[-1].scope
        if isinstance(value, Ref) and value.guid:
            if (path := self._project.path_of(value.guid)) is None:
                if is_bound and not value.guid.startswith("0" * 16):  # Those are built in.
                    # This warns that it is missing.
                    self._context.assets.documents(value.guid, "asset")
                return
            holder[key] = self._project.label(path)
            if not is_bound or path.suffix.lower() not in (".prefab", ".asset"):
                return
        if (target := scope.follow(value)) is None:
            return
        if target.kind == "GameObject" or target.reference("m_GameObject"):
            if isinstance(value, Ref) and value.guid:
                self._adopt(self._context.assets.scope(value.guid, "prefab") or scope)
            self._references.append((holder, key, target))
        elif target.kind == "MonoBehaviour" and is_bound and len(within) < _MAX_ASSET_DEPTH:
            holder[key] = self._fields(target, is_bound, within)

    def _declared_types(self, guid: str) -> dict[str, str]:
        """The field types declared in a script's C# source.

        A scene file writes true, 1 and "1" alike, so only the source can tell them apart.
        """
        path = self._project.path_of(guid)
        if path is None or path.suffix.lower() != ".cs":
            return {}
        try:
            text = decoded_loosely(self._project.read(path))
        except FormatError:
            return {}
        declarations = _DECLARATION.findall(" ".join(text.split()))
        return {
            name.strip(): kind + "[]" * bool(is_array)
            for _, kind, is_array, names in reversed(declarations)  # The first of a name counts.
            for name in names.split(",")
        }


def _scalar(text: str, kind: str) -> d.Value:
    if kind == "string":
        return text
    if kind == "int[]" and (numbers := packed_integers(text)) is not None:
        return numbers
    if kind == "bool[]" and re.fullmatch("(0[01])*", text):
        return [digit == "1" for digit in text[1::2]]
    if kind == "bool" and text in ("0", "1"):
        return text == "1"
    if _INTEGER.fullmatch(text) and kind not in ("float", "double"):
        return int(text)
    if _FLOAT.fullmatch(text):
        return float(text) if math.isfinite(float(text)) else {"$float": text}
    return text


def _special(value: dict[str, Any]) -> d.Value:
    """A vector, a quaternion or a layer mask, with the numbers as they are written."""
    keys = "".join(value)
    if keys in ("serializedVersionm_Bits", "m_Bits"):
        return _scalar(str(value["m_Bits"]), "int")
    if keys in ("xy", "xyz", "xyzw") and len(keys) == len(value):
        parts = [_scalar(str(part), "float") for part in value.values()]
        if all(isinstance(part, float) for part in parts):
            return {"$tuple" if keys == "xyzw" else "$vector": parts}
    return None
