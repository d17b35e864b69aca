"""Reads a `.tumble.json` file into a description."""

import json
import re
from typing import Any

from tumble.errors import FormatError
from tumble.formats.files import Source
from tumble.formats.native.digest import digest_of
from tumble.formats.native.schema import NOT_IN_FILES, VERSION
from tumble.formats.plain import from_plain, parse_json
from tumble.scene import description as d
from tumble.scene.conversion.catalogue import MAX_NODES

_SPACE = re.compile(r"[\s,:]*")
_MAX_LOCATED = 20_000_000  # Bytes. Finding an error's line parses the text again, slowly.


def read_native(source: Source) -> d.Description:
    plain = parse_json(source.read(), Any, source)
    version = plain.pop("tumble", None) if isinstance(plain, dict) else None
    if not isinstance(version, int | float) or version not in range(1, 1000):
        fault = f'this is not a Tumble scene, which starts with {{"tumble": {VERSION}'
        raise source.error("line 1", fault)
    if version > VERSION:
        fault = f"its format is version {version}, and this Tumble reads up to {VERSION}: upgrade"
        raise source.error("tumble", fault)
    for name in ("$schema", *NOT_IN_FILES["Description"]):
        plain.pop(name, None)
    if isinstance(plain.get("nodes"), list) and len(plain["nodes"]) > MAX_NODES:
        raise source.error("nodes", f"there are more than {MAX_NODES:,}")
    description = from_plain(plain, d.Description, source)
    if description.running is not None and description.running.digest != digest_of(plain):
        fault = "this game's objects or physics have changed since it was saved, so it cannot go on"
        raise source.error("running.digest", f"{fault}; only scripts, tags and looks may be edited")
    for i, node in enumerate(description.nodes):
        node.place = f"nodes[{i}] {node.name!r}"
        node.model = node.model and _file(source, node.model, node.place)
        node.sprite = node.sprite and _file(source, node.sprite, node.place)
    description.source, description.warnings = str(source.path), source.warnings
    return description


def _file(source: Source, name: str, place: str) -> str | None:
    """Resolves a model's or sprite's path. A bad one only warns, as it does not affect physics."""
    try:
        return str(source.neighbour(name, place))
    except FormatError as error:
        source.warn(place, f"it is not drawn, as {str(error).partition(f'{place}: ')[2]}")
        return None


def with_line(error: FormatError, source: Source) -> FormatError:
    """Adds the line to a message whose place is a path such as nodes[3].body.mass."""
    head, text = f"{source.path}: ", str(error)
    path = re.match(r"\w+(\[\d+\]|\.\w+)*", text.removeprefix(head))
    if path is None or not source.path.is_file() or source.path.stat().st_size > _MAX_LOCATED:
        return error
    try:
        content = source.read().decode("utf-8-sig")
        at = _offset(content, re.findall(r"\w+", path[0]))
    except (ValueError, IndexError, RecursionError):
        return error
    line = content.count("\n", 0, at) + 1
    return FormatError(f"{head}line {line}, {text.removeprefix(head)}") if at else error


def _offset(text: str, steps: list[str]) -> int:
    """The text offset of the value at these keys and indices, or 0 if the first is missing."""

    def skip(at: int) -> int:
        return _SPACE.match(text, at).end()  # type: ignore[union-attr]

    found, read = 0, json.JSONDecoder().raw_decode
    for step in steps:
        at = skip(found)
        is_dict, index, at = text[at] == "{", 0, skip(at + 1)
        while True:
            if text[at] in "]}":
                return found
            key, at = read(text, at) if is_dict else (str(index), at)
            if key == step:
                found = skip(at)
                break
            index, at = index + 1, skip(read(text, skip(at))[1])
    return found
