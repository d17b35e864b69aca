"""A description's scripts."""

# msgspec gives each instance its own copy of an empty list or dict.
# ruff: noqa: RUF012

from tumble.scene.description.values import Record, Value


class Script(Record, kw_only=True):
    """Only a name: whoever loads the scene says which class it stands for."""

    name: str
    id: str = ""
    enabled: bool = True
    fields: dict[str, Value] = {}
