"""Built-in scenes. To add some, write functions under `@demo` and import their module here."""

from tumble.demos import bodies, characters, flat, machines, soft, vehicles  # noqa: F401
from tumble.demos.registry import DEMOS, Demo

DEFAULT = "pyramid"

__all__ = ["DEFAULT", "DEMOS", "Demo"]
