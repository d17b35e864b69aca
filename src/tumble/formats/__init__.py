"""Scene files. Each format only turns files into descriptions."""

from __future__ import annotations

import os
from collections.abc import Mapping
from pathlib import Path

from tumble.errors import FormatError
from tumble.formats.files import Source
from tumble.scene.behaviour import Behaviour
from tumble.scene.scene import Scene


def load(
    path: str | os.PathLike[str],
    *,
    root: str | os.PathLike[str] | None = None,
    scripts: Mapping[str, type[Behaviour]] | None = None,
) -> Scene:
    """Read a .glb or .gltf file into a scene that is ready to step.

    The file may read others only from its own folder tree, or from that of `root` if given.
    `scripts` gives a class for each script that it names; no code comes from the file.
    What it holds that Tumble cannot simulate is listed in `scene.warnings`. A bad file raises
    `FormatError`, and a missing one `FileNotFoundError`.
    """
    # These bring in msgspec, which `import tumble` should not wait for.
    from tumble.formats.gltf import read_gltf
    from tumble.scene.building import build_scene

    readers = {".glb": read_gltf, ".gltf": read_gltf}
    source = Source(Path(path), None if root is None else Path(root))
    for ending, read in readers.items():
        if source.path.name.lower().endswith(ending):
            return build_scene(read(source), scripts)
    raise FormatError(f"{path}: not a kind of file that Tumble reads ({', '.join(readers)})")
