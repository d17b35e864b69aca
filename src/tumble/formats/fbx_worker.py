"""A script that takes an FBX file on standard input and gives its parts as JSON, through ufbx.

ufbx's Python binding (0.0.5) crashes when its objects are freed. So it gets a process to itself,
which keeps every object and leaves without tidying up. It must not import Tumble, to start quickly.
"""

import gc
import json
import os
import sys
from typing import Any

_kept: list[Any] = []


def _keep(thing: Any) -> Any:
    _kept.append(thing)
    return thing


def _listed(things: Any) -> list[Any]:
    _keep(things)
    return [_keep(things[i]) for i in range(len(things))]


def _read(data: bytes) -> dict[str, Any]:
    import ufbx  # type: ignore[import-untyped]

    axis = ufbx.CoordinateAxis
    try:
        scene = ufbx.load_memory(
            data,
            file_format=ufbx.FileFormat.FBX,
            ignore_animation=True,
            ignore_embedded=True,
            target_axes=ufbx.CoordinateAxes(axis.POSITIVE_X, axis.POSITIVE_Y, axis.POSITIVE_Z),
            space_conversion=ufbx.SpaceConversion.ADJUST_TRANSFORMS,
            pivot_handling=ufbx.PivotHandling.ADJUST_TO_PIVOT,
            inherit_mode_handling=ufbx.InheritModeHandling.COMPENSATE_NO_FALLBACK,
        )
    except ufbx.UfbxError as error:
        return {"error": str(_keep(error))}
    meshes = [
        (_listed(m.vertices), _listed(m.vertex_indices), [f.num_indices for f in _listed(m.faces)])
        for m in _listed(_keep(scene).meshes)
    ]
    parts: list[Any] = []
    stack: list[tuple[Any, int | None]] = [(_keep(scene.root_node), None)]
    while stack:
        node, parent = stack.pop()
        number = None if node.is_root else len(parts)
        if not node.is_root:
            mesh = _keep(node.mesh)
            geometry = None if mesh is None else mesh.typed_id, _keep(node.geometry_to_node)
            parts.append((node.name, parent, _keep(node.local_transform), *geometry))
        stack += [(child, number) for child in _listed(node.children)[::-1]]
    return {"parts": parts, "meshes": meshes, "unit": _keep(scene.settings).unit_meters}


if __name__ == "__main__":
    gc.disable()
    sys.stdout.write(json.dumps(_keep(_read(sys.stdin.buffer.read()))))
    sys.stdout.flush()
    os._exit(0)
