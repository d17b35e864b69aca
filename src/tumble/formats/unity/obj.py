"""Wavefront OBJ files, divided as Unity divides them: a part for each group."""

import math
from pathlib import Path

import numpy as np

from tumble.formats.model import Part, triangulated
from tumble.formats.unity.text import decoded_loosely, error_at


def obj_parts(data: bytes, path: Path, divider: str = "g") -> list[Part]:
    points: list[list[float]] = []
    groups: dict[str, tuple[list[int], list[int]]] = {}
    name, pending, highest = "default", "", (-1, 0)
    for number, line in enumerate(decoded_loosely(data).split("\n"), 1):
        if line.endswith("\\"):
            pending += f"{line[:-1]} "
            continue
        keyword, *words = (pending + line).partition("#")[0].split() or [""]
        pending = ""
        try:
            if keyword == "v":
                x, y, z = map(float, words[:3])
                if not math.isfinite(x + y + z):
                    raise ValueError
                points.append([x, y, z])
            elif keyword == "f" and words:
                face = [int(word.partition("/")[0]) for word in words]
                face = [i - 1 if i >= 0 else len(points) + i for i in face]
                if min(face) < 0:
                    raise ValueError
                highest = max(highest, (max(face), number))
                corners, sizes = groups.setdefault(name, ([], []))
                corners += face
                sizes.append(len(face))
            elif keyword == divider:
                name = " ".join(words) or "default"
        except ValueError:
            what = "vertex" if keyword == "v" else "face"
            raise error_at(path, number, f"this {what} is damaged or cut short") from None
    if not points:
        raise error_at(path, 1, "it has no vertices, or it is not saved as UTF-8")
    if highest[0] >= len(points):
        raise error_at(path, highest[1], f"there is no vertex {highest[0] + 1}")
    vertices = np.array(points).reshape(-1, 3)
    return [
        Part(name, mesh=triangulated(vertices, np.array(corners), np.array(sizes)), mesh_name=name)
        for name, (corners, sizes) in groups.items()
    ]
