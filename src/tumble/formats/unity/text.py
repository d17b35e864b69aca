"""Unity's YAML: a file is split into its objects, and each is parsed only if it is needed.

Scalars stay text, since only a field's reader knows whether `1e5` is a number, a name or a GUID.
"""

from __future__ import annotations

import re
from pathlib import Path
from typing import Any, NamedTuple

import yaml

from tumble.errors import FormatError
from tumble.formats.files import utf8_text

MAX_NESTING = 100

_HEADER = re.compile(r"--- !u!(\d{1,19}) &(-?\d{1,20})( stripped)?[ \t]*\n(\w+):")
_START = re.compile(r"\n(?=---)")
_CONFLICT = re.compile(r"\n(?:<{7}|>{7}|={7})(?=\s|$)")
_ID = re.compile(r"-?\d{1,20}")
# Unity escapes emoji as UTF-16 pairs, and lets control characters through. YAML allows neither.
_ESCAPE = re.compile(r"\\\\|\\u(D[89AB]\w\w)\\u(D[C-F]\w\w)|\\uD[89A-F]\w\w", re.ASCII)
_CONTROL = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028\u2029\ufffe\uffff]")
_LOADER = getattr(yaml, "CBaseLoader", yaml.BaseLoader)
_OPENING = "OcclusionCullingSettings", "SceneSettings", "RenderSettings", "LightmapSettings"
_NO_KEY = object()
_CUT_SHORT = "the file is cut short"


class Unreadable(FormatError):
    """A valid file of a kind that we cannot read. A scene that only refers to it still loads."""


class Ref(NamedTuple):
    """A reference to an object in the asset with this GUID, or else in the same file."""

    file_id: int
    guid: str = ""


class Document:
    """One object of a file."""

    __slots__ = ("_fields", "_text", "file_id", "is_stripped", "kind", "line", "path")

    def __init__(
        self,
        path: Path,
        line: int,
        kind: str,
        file_id: int,
        content: str | dict[str, Any],
        is_stripped: bool = False,
    ) -> None:
        self.path, self.line, self.kind, self.file_id = path, line, kind, file_id
        self.is_stripped = is_stripped
        self._text = content if isinstance(content, str) else ""
        self._fields = None if isinstance(content, str) else content

    @property
    def fields(self) -> dict[str, Any]:
        if self._fields is None:
            whole = parse(self._text, self.path, self.line + 1)
            fields = whole.get(self.kind) if isinstance(whole, dict) else None
            if not isinstance(fields, dict) and fields != "":
                raise self.error(f"this {self.kind} is not a set of fields")
            self._fields, self._text = fields or {}, ""
        return self._fields

    def line_of(self, key: str) -> int:
        """The line of a field, or else of the object's start. It reads the file again."""
        try:
            lines = decoded(self.path.read_bytes(), self.path).split("\n")[self.line :]
        except (OSError, Unreadable):
            return self.line
        for number, line in enumerate(lines, self.line + 1):
            if line.startswith("---"):
                break
            if line.lstrip().startswith(f"{key}:"):
                return number
        return self.line

    def error(self, fault: str) -> FormatError:
        return error_at(self.path, self.line, fault)


def error_at(path: Path, line: int, fault: str) -> FormatError:
    return FormatError(f"{path}: line {line}: {fault}")


def decoded(data: bytes, path: Path) -> str:
    try:
        return _with_line_feeds(utf8_text(data, path))
    except FormatError as error:
        raise Unreadable(str(error)) from None


def decoded_loosely(data: bytes) -> str:
    """Decodes OBJ or C#, whose syntax is ASCII but whose comments come in any code page."""
    return _with_line_feeds(data.decode("utf-8-sig", errors="replace"))


def _with_line_feeds(text: str) -> str:
    return text.replace("\r\n", "\n").replace("\r", "\n")


def split(data: bytes, path: Path) -> dict[int, Document]:
    """A file's objects by their ids, in the file's order."""
    if b"\0" in data[:64]:
        raise Unreadable(
            f"{path}: this file is not UTF-8 text. If it is in Unity's binary form, set Edit > "
            "Project Settings > Editor > Asset Serialization to Force Text, and save it again"
        )
    text = "\n" + decoded(data, path)
    if conflict := _CONFLICT.search(text):
        line = text.count("\n", 0, conflict.end())
        raise error_at(path, line, "this is a merge conflict marker; resolve the conflict")
    starts = [match.end() for match in _START.finditer(text)]
    if not starts:
        is_begun = text.isspace() or text.lstrip().startswith("%")
        fault = f"there are no objects: {_CUT_SHORT}" if is_begun else "this is not a Unity file"
        raise error_at(path, 1, fault)
    documents: dict[int, Document] = {}
    line = text.count("\n", 0, starts[0])
    for start, end in zip(starts, [*starts[1:], len(text)], strict=True):
        header = _HEADER.match(text, start)
        if header is None:
            fault = _CUT_SHORT if end == len(text) else "it should be like `--- !u!1 &100`"
            raise error_at(path, line, f"an object's heading is damaged: {fault}")
        file_id, body = int(header[2]), text[header.start(4) : end]
        if file_id in documents:
            first = documents[file_id].line
            raise error_at(path, line, f"the id {file_id} is already taken, at line {first}")
        documents[file_id] = last = Document(path, line, header[4], file_id, body, bool(header[3]))
        line += body.count("\n") + 1
    # Unity ends every line, and starts every object with its hide flags.
    is_mid_line = not body.rstrip(" ").endswith(("\n", "}", "]")) and "HideFlags" in text
    if is_mid_line or not last.fields or _is_unfinished([*documents.values()]):
        hint = ", or has lost its last line break" if is_mid_line else ""
        raise error_at(path, line - (not is_mid_line), _CUT_SHORT + hint)
    return documents


def _is_unfinished(documents: list[Document]) -> bool:
    """Whether a scene stops within its opening settings, or before its last object's last field."""
    first, last = documents[0], documents[-1]
    if first.kind not in _OPENING:
        return False
    if last.kind in _OPENING:
        return True
    if last.is_stripped or last.kind == "MonoBehaviour":
        return False
    alike = next(other for other in documents if other.kind == last.kind and not other.is_stripped)
    keys, expected = list(last.fields), list(alike.fields)
    return len(keys) < len(expected) and keys == expected[: len(keys)]


def parse(text: str, path: Path, first_line: int = 1) -> Any:
    """Parses YAML into dicts, lists, strings and references. Tags are ignored, so no code runs."""
    if "\\uD" in text:
        text = _ESCAPE.sub(_whole_character, text)
    loader = _LOADER(_CONTROL.sub(" ", text))
    try:
        return _tree(loader.get_event, path, first_line)
    except yaml.MarkedYAMLError as error:
        line = first_line + (error.problem_mark.line if error.problem_mark else 0)
        raise error_at(path, line, f"the text is damaged or cut short: {error.problem}") from None


def _tree(next_event: Any, path: Path, first_line: int) -> Any:
    top: Any = []
    key: Any = _NO_KEY
    stack: list[tuple[Any, Any]] = []
    while (event := next_event()) is not None:
        kind = type(event)
        if kind is yaml.ScalarEvent:
            value = event.value
        elif kind is yaml.MappingStartEvent or kind is yaml.SequenceStartEvent:
            stack.append((top, key))
            top, key = {} if kind is yaml.MappingStartEvent else [], _NO_KEY
            if len(stack) > MAX_NESTING:
                line = first_line + event.start_mark.line
                raise error_at(path, line, f"values are nested over {MAX_NESTING} deep")
            continue
        elif kind is yaml.MappingEndEvent or kind is yaml.SequenceEndEvent:
            value = top
            top, key = stack.pop()
            if kind is yaml.MappingEndEvent and _ID.fullmatch(str(value.get("fileID"))):
                value = Ref(int(value["fileID"]), str(value.get("guid", "")).lower())
        elif kind is yaml.AliasEvent:
            value = f"*{event.anchor}"  # Unity has no aliases, so this is a name with a star.
        else:
            continue
        if type(top) is list:
            top.append(value)
        elif key is _NO_KEY:
            key = value if kind is yaml.ScalarEvent else ""
        else:
            top[key], key = value, _NO_KEY
    return top[0] if top else None


def _whole_character(match: re.Match[str]) -> str:
    if match[0] == "\\\\":
        return match[0]
    try:
        return bytes.fromhex(f"{match[1]}{match[2]}").decode("utf-16-be")
    except ValueError:
        return "\ufffd"
