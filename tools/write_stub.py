"""Writes src/tumble/_core.pyi from the built extension; --check fails if it is out of date."""

import re
import sys
from pathlib import Path

from nanobind.stubgen import StubGen

from tumble import _core

STUB = Path(__file__).parents[1] / "src/tumble/_core.pyi"
HEADER = "# Written by tools/write_stub.py.\n# mypy: ignore-errors\n"


def stub_text() -> str:
    generator = StubGen(_core, include_private=True, quiet=True)
    generator.put(_core)
    # It does not know the type of a vector's components.
    component = r"@property\n    def \1(self) -> float: ..."
    text = re.sub(r"([xyzw]): getset_descriptor = \.\.\.", component, generator.get())
    # The generator spells out the tables of settings, and leaves out the types inside them.
    return HEADER + re.sub(r"(?m)^([A-Z_]+): dict = .*", r"\1: dict[str, str]", text)


if __name__ == "__main__":
    if "--check" not in sys.argv:
        STUB.write_text(stub_text(), encoding="utf-8")
    elif STUB.read_text(encoding="utf-8") != stub_text():
        sys.exit("src/tumble/_core.pyi is out of date: run tools/write_stub.py")
