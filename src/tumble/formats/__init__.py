"""Loads and saves scene files. Each format's reader produces a description, which is then built."""

from __future__ import annotations

import gc
import os
from collections.abc import Mapping
from pathlib import Path

from tumble.errors import FormatError
from tumble.formats.files import Source
from tumble.physics import World, World2D
from tumble.physics.warning import warn
from tumble.scene.conversion.omissions import LOST
from tumble.scene.scene import Scene
from tumble.scene.scripts.behaviour import Behaviour

WRITTEN = ".tumble.json", ".glb", ".gltf"


def load(
    path: str | os.PathLike[str],
    *,
    root: str | os.PathLike[str] | None = None,
    scripts: Mapping[str, type[Behaviour]] | None = None,
    decompose: bool = False,
) -> Scene:
    """Read a .tumble.json, .glb, .gltf, .unity, .prefab or .fbx file into a scene.

    The file may read others only from its own folder tree or Unity project, and from `root`.
    `scripts` gives a class for each script that it names; no code comes from the file.
    `decompose` splits the meshes of dynamic bodies into convex parts, as `Mesh.decompose` does.
    What it holds that Tumble cannot simulate is listed in `scene.warnings`. A bad file raises
    `FormatError`, and a missing one `FileNotFoundError`.
    """
    # These bring in msgspec, which `import tumble` should not wait for.
    from tumble.formats.fbx import read_fbx
    from tumble.formats.gltf.reader import read_gltf
    from tumble.formats.native.reader import read_native, with_line
    from tumble.formats.unity.reader import read_unity
    from tumble.scene.conversion import binding, building, splitting

    bound = binding.checked_classes(scripts)
    readers = {".glb": read_gltf, ".gltf": read_gltf, ".tumble.json": read_native, ".fbx": read_fbx}
    readers[".unity"] = readers[".prefab"] = lambda source: read_unity(source, bound)
    source = Source(Path(path), None if root is None else Path(root))
    read = next((r for end, r in readers.items() if source.path.name.lower().endswith(end)), None)
    if read is None:
        raise FormatError(f"{path}: not a kind of file that Tumble reads ({', '.join(readers)})")
    # The collector would look through all that is loaded, again and again, and find no garbage.
    was_collecting = gc.isenabled()
    gc.disable()
    try:
        description = read(source)
        if decompose:
            splitting.split_moving_meshes(description)
        return building.build_scene(description, bound)
    except FormatError as error:
        if read is read_native:
            raise with_line(error, source) from error.__cause__
        raise
    finally:
        if was_collecting:
            gc.enable()


def save(scene: Scene | World | World2D, path: str | os.PathLike[str]) -> list[str]:
    """Write a .tumble.json, .glb or .gltf file, whole or not at all.

    Returns what the format could not express. If any of that is lost, it also gives a warning.
    """
    notes = write(scene, Path(path))
    if lost := [note for note in notes if note.startswith(LOST)]:
        warn(f"{path}: {'; '.join(lost)}")
    return notes


def write(scene: Scene | World | World2D, path: Path) -> list[str]:
    """As `save`, but without the warning."""
    from tumble.formats.gltf.writer import write_gltf
    from tumble.formats.native.writer import write_native
    from tumble.kinematics.files import replacing
    from tumble.scene.conversion.describing import Describer

    if not isinstance(scene, Scene | World | World2D):
        raise TypeError(f"scene must be a Scene, a World or a World2D, got {scene!r}")
    ending = checked_ending(path, WRITTEN)
    with replacing(path) as draft:
        if ending == ".tumble.json":
            data, notes = write_native(Describer(scene).description, path.resolve().parent)
        else:
            data, notes = write_gltf(scene, is_binary=ending == ".glb")
        draft.write_bytes(data)
    return notes


def checked_ending(path: Path, endings: tuple[str, ...]) -> str:
    for ending in endings:
        if path.name.lower().endswith(ending):
            return ending
    raise FormatError(f"{path}: the name must end in {' or '.join(endings)}")
