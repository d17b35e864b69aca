"""Makes an MJCF file safe to hand to MuJoCo's compiler, which would open any path that it names.

Includes are put in place, files that are only looks are dropped, and the others get checked paths.
"""

import math
import re
from pathlib import Path
from xml.etree.ElementTree import Element, tostring

from tumble.formats.robots.documents import MAX_LINKS, Files, require_shallow

_MAX_INCLUDES, _MAX_NESTING = 1000, 16
_LOOKS = "texture", "skin", "layer"
# The compiler may not know their plugins, and Tumble has nothing to make of them.
_LEFT_OUT = "flex", "flexcomp", "sensor", "keyframe"


def _part_count(element: Element) -> int:
    """About how many bodies, geoms and sites it stands for, with what is replicated."""
    count = int(element.tag in ("body", "geom", "site", "attach", "composite"))
    for child in element:
        count += _part_count(child)
    if element.tag not in ("replicate", "composite"):
        return count
    copies = re.findall(r"\d{1,12}", element.get("count", ""))[:3]
    return max(count, 1) * math.prod(map(int, copies))


class Document:
    def __init__(self, files: Files) -> None:
        self._files, self._source = files, files.source
        self._includes = 0
        self.models: dict[str, str] = {}  # Those that it attaches, by their new file names.
        self.left_out: list[str] = []
        self.shifted_meshes: set[Path] = set()  # The compiled model does not say by how much.

    def text(self, path: Path, within: list[Path]) -> str:
        """`within` are the files that led to it."""
        within = [*within, path.resolve()]
        root = self._files.xml(path, "mujoco")
        self._include(root, path.parent, path.parent, within)
        require_shallow(root, path)
        for parent in list(root.iter()):
            for child in [x for x in parent if x.tag in _LOOKS + _LEFT_OUT]:
                if child.tag in _LEFT_OUT and (len(child) or child.attrib):
                    self.left_out.append(f"<{child.tag}>")
                parent.remove(child)
            parent.attrib.pop("texture", None)
        if _part_count(root) > 3 * MAX_LINKS:  # The compiler would take minutes to find that out.
            raise self._source.error(path.name, f"it has more than {MAX_LINKS:,} links or geoms")
        folders: dict[str, str] = {}
        for compiler in root.findall("compiler"):
            for name in ("assetdir", "meshdir", "strippath"):
                if name in compiler.attrib:
                    folders["meshdir" if name == "assetdir" else name] = compiler.attrib.pop(name)
        for element in root.iter():
            self._check_file(element, path.parent, folders, within)
        root.append(Element("compiler", usethread="false"))  # Threads' stacks count as memory.
        return tostring(root, "unicode")

    def _existing(self, name: str, folders: list[Path], place: str) -> Path:
        """The file in the first of the folders that has it."""
        name = name.replace("\\", "/")
        for folder in folders:
            if (path := self._source.neighbour(str(folder.absolute() / name), place)).is_file():
                return path
        raise self._source.error(place, f"the file {name!r} is missing")

    def _include(self, root: Element, top: Path, folder: Path, within: list[Path]) -> None:
        """A path is from the main file's folder, or else from that of the file that has it."""
        for element in list(root.iter()):
            if "file" in element.attrib:
                element.set("folder", str(folder))
            children: list[Element] = []
            for child in element:
                if child.tag != "include":
                    children.append(child)
                    continue
                path = self._existing(child.get("file", ""), [top, folder], "<include>")
                self._count_include(path, within)
                included = self._files.xml(path, "mujoco", "mujocoinclude")
                self._include(included, top, path.parent, [*within, path])
                children += included
            element[:] = children

    def _count_include(self, path: Path, within: list[Path]) -> None:
        self._includes += 1
        if path in within:
            raise self._source.error(path.name, "it includes itself")
        if self._includes > _MAX_INCLUDES or len(within) > _MAX_NESTING:
            fault = f"there are over {_MAX_INCLUDES:,} includes, or over {_MAX_NESTING} deep"
            raise self._source.error(path.name, fault)

    def _check_file(
        self, element: Element, top: Path, folders: dict[str, str], within: list[Path]
    ) -> None:
        if "file" not in element.attrib:
            return
        name, place = element.attrib["file"], f"<{element.tag}>"
        own = Path(element.attrib.pop("folder", top))
        if element.tag == "model":
            path = self._existing(name, [top, own], place)
            self._count_include(path, within)
            element.set("file", key := f"model {self._includes}.xml")
            self.models[key] = self.text(path, within)
            return
        if folders.get("strippath") == "true":
            name = name.replace("\\", "/").rpartition("/")[2]
        below = folders.get("meshdir", "").replace("\\", "/")
        path = self._existing(name, [top / below, own / below, own], place)
        self._files.count_mesh(path, place)
        if element.attrib.keys() & {"refpos", "refquat"}:
            self.shifted_meshes.add(path)
        element.attrib.setdefault("name", Path(name).stem)
        element.set("file", str(path))
