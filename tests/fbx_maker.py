"""Writes FBX text, each of whose parts is the same tetrahedron."""

import os
from pathlib import Path

# Debian's assimp-testmodels.
MODELS = Path(os.environ.get("TUMBLE_TEST_MODELS", "/usr/share/assimp/models"))
CORNERS = [(0, 0, 0), (1, 0, 0), (0, 2, 0), (0, 0, 3)]
FACES = [(0, 2, 1), (0, 1, 3), (0, 3, 2), (1, 2, 3)]  # Counter-clockwise from outside.


def fbx(*names, up=1):
    """Each part is 100 cm along X from the last."""
    points = ",".join(str(100 * number) for corner in CORNERS for number in corner)
    faces = ",".join(f"{a},{b},{~c}" for a, b, c in FACES)
    axes = {"UpAxis": up, "FrontAxis": 3 - up, "FrontAxisSign": 3 - 2 * up, "CoordAxis": 0}
    axes |= {"UpAxisSign": 1, "CoordAxisSign": 1, "UnitScaleFactor": 1}
    lines = ["; FBX 7.4.0 project file", "FBXHeaderExtension: {", "FBXVersion: 7400", "}"]
    lines += ["GlobalSettings: {", "Properties70: {"]
    lines += [f'P: "{key}", "int", "Integer", "",{value}' for key, value in axes.items()]
    lines += ["}", "}", "Objects: {"]
    for n, name in enumerate(names, 1):
        lines += [f'Geometry: {n}0, "Geometry::", "Mesh" {{', f"Vertices: *12 {{\na: {points}\n}}"]
        lines += [f"PolygonVertexIndex: *12 {{\na: {faces}\n}}", "}"]
        lines += [f'Model: {n}1, "Model::{name}", "Mesh" {{', "Properties70: {"]
        lines += [f'P: "Lcl Translation", "Lcl Translation", "", "A",{n}00,0,0', "}", "}"]
    links = [f'C: "OO",{n}1,0\nC: "OO",{n}0,{n}1' for n in range(1, len(names) + 1)]
    return "\n".join([*lines, "}", "Connections: {", *links, "}", ""])
