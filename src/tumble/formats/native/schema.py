"""The format's version and its JSON Schema. `python -m` on this module prints the schema."""

import json
from typing import Any

import msgspec

from tumble.formats.plain import to_plain
from tumble.scene import description as d

VERSION = 1
NOT_IN_FILES = {"Description": ("source", "warnings"), "Node": ("place",)}


def json_schema() -> dict[str, Any]:
    table = {"type": "array", "items": {"type": "array", "items": {"type": "number"}}}
    kinds = msgspec.json.schema(d.Description, schema_hook=lambda _: table)["$defs"]
    for kind, names in NOT_IN_FILES.items():
        for name in names:
            del kinds[kind]["properties"][name]
    kinds = _adjusted(kinds)
    kinds["Number"] = {"anyOf": [{"type": "number"}, {"enum": ["inf", "-inf"]}]}
    top = kinds.pop("Description")
    header = {"$schema": {"type": "string"}, "tumble": {"const": VERSION}}
    top |= {"title": "Tumble scene", "properties": header | top["properties"]}
    top["required"] = ["tumble"]
    return {"$schema": "https://json-schema.org/draft/2020-12/schema", **top, "$defs": kinds}


def _adjusted(part: Any) -> Any:
    """Adjusts msgspec's schema.

    JSON has no infinity, so a number may also be text. `discriminator` is not JSON Schema, so it is
    dropped.
    """
    if isinstance(part, list):
        return list(map(_adjusted, part))
    if not isinstance(part, dict):
        return to_plain(part)
    done = {key: _adjusted(value) for key, value in part.items() if key != "discriminator"}
    if done.get("type") == "number":
        del done["type"]
        done["$ref"] = "#/$defs/Number"
    return done


def _text(part: Any, indent: str = "", is_inline: bool = False) -> str:
    """Formats the schema as JSON, with one line for each property."""
    if is_inline or not isinstance(part, dict) or not part:
        return json.dumps(part)
    inner, is_list = indent + "  ", "properties" not in part and "Number" not in part
    lines = (f'{inner}"{key}": {_text(value, inner, is_list)}' for key, value in part.items())
    return "{\n" + ",\n".join(lines) + f"\n{indent}}}"


if __name__ == "__main__":
    print(_text(json_schema()))
