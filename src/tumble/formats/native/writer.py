"""Writes a description as readable JSON, whose lines change only where the scene does."""

import json
import os
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

from tumble.formats.native.digest import digest_of
from tumble.formats.native.schema import NOT_IN_FILES, VERSION
from tumble.formats.plain import to_plain
from tumble.scene import description as d

_WIDTH = 80  # A list of plain values that is longer than this takes a line for each.
_ENCODER = json.JSONEncoder(ensure_ascii=False)


def write_native(description: d.Description, folder: Path) -> tuple[bytes, list[str]]:
    """Returns the bytes of a file that will be put in `folder`, and the notes for the user."""
    plain, notes = to_plain(description), dict.fromkeys(description.warnings)
    for name in NOT_IN_FILES["Description"]:
        plain.pop(name, None)
    for node in plain.get("nodes", ()):
        for name in node.keys() & {"model", "sprite"}:
            path = Path(node[name]).resolve()
            is_reachable = path.anchor == folder.anchor
            node[name] = Path(os.path.relpath(path, folder) if is_reachable else path).as_posix()
            if not path.is_relative_to(folder):
                notes[f"{node[name]!r} is outside the file's folder: loading needs `root`"] = None
    if "running" in plain:
        plain["running"] = {"digest": digest_of(plain), **plain["running"]}
    text = "\n".join(_lines({"tumble": VERSION, **plain}, "", "", "")) + "\n"
    return text.encode(errors="replace"), list(notes)


def _lines(value: Any, indent: str, head: str, tail: str) -> Iterator[str]:
    if isinstance(value, np.ndarray):
        rows = f",\n{indent}  ".join(map(str, value.tolist()))
        yield f"{indent}{head}[\n{indent}  {rows}\n{indent}]{tail}"
    elif (short := _one_line(value)) is not None:
        yield f"{indent}{head}{short}{tail}"
    else:
        is_dict = isinstance(value, dict)
        heads = [f"{_text(key)}: " for key in value] if is_dict else [""] * len(value)
        yield f"{indent}{head}{'[{'[is_dict]}"
        for i, item in enumerate(value.values() if is_dict else value):
            yield from _lines(item, indent + "  ", heads[i], "," * (i + 1 < len(value)))
        yield f"{indent}{']}'[is_dict]}{tail}"


def _one_line(value: Any) -> str | None:
    """Formats a scalar, a short list or a tagged value such as {"$ref": "Door"}, or gives None."""
    if isinstance(value, dict):
        if len(value) != 1 or not (tag := next(iter(value))).startswith("$"):
            return None if value else "{}"
        inner = _one_line(value[tag])
        return inner and f"{{{_text(tag)}: {inner}}}"
    if not isinstance(value, list):
        return _text(value)
    if any(isinstance(item, dict | list) for item in value):
        return None
    line = f"[{', '.join(map(_text, value))}]"
    return line if len(value) <= 4 or len(line) <= _WIDTH else None


def _text(value: Any) -> str:
    return repr(value) if type(value) is float else _ENCODER.encode(value)
