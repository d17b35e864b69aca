"""Compiles MJCF with MuJoCo, and gives the model's arrays. It runs in a `Worker`."""

import io
import json
import os
from typing import Any

os.environ["MUJOCO_GL"] = "disable"

import mujoco  # type: ignore[import-untyped]
import numpy as np

_PREFIXES: tuple[str, ...] = "body_", "jnt_", "dof_", "geom_", "site_", "actuator_", "eq_"
_PREFIXES += "hfield_", "tendon_", "wrap_"
_OTHERS = "qpos0 qpos_spring mat_rgba exclude_signature pair_geom1 pair_geom2"
_MESHES = "mesh_vert mesh_vertadr mesh_vertnum mesh_pos mesh_quat mesh_scale"
_NAMED = {"body": "nbody", "joint": "njnt", "geom": "ngeom", "site": "nsite"}
_NAMED |= {"actuator": "nu", "eq": "neq", "tendon": "ntendon"}
_ENUMS = "mjtJoint mjtGeom mjtEq mjtObj mjtTrn mjtDyn mjtGain mjtBias mjtWrap mjtDisableBit"


def read(data: bytes, most_parts: int) -> tuple[dict[str, Any], list[bytes]]:
    mujoco.set_mju_user_warning(lambda _: None)  # It would write a log into the working folder.
    text, models = json.loads(data)
    model = mujoco.MjModel.from_xml_string(text, {name: x.encode() for name, x in models.items()})
    if max(model.nbody + model.nsite, model.ngeom) > most_parts:
        raise ValueError(f"it has more than {most_parts:,} bodies and sites, or geoms")
    wanted = [name for name in dir(model) if name.startswith(_PREFIXES)]
    values = {name: getattr(model, name) for name in (*wanted, *f"{_OTHERS} {_MESHES}".split())}
    arrays: dict[str, Any] = {k: x for k, x in values.items() if isinstance(x, np.ndarray)}
    np.savez(packed := io.BytesIO(), **arrays)
    option = model.opt
    answer = {
        "model": model.names.partition(b"\0")[0].decode(errors="replace"),
        "names": {
            kind: [getattr(model, kind)(i).name for i in range(getattr(model, count))]
            for kind, count in _NAMED.items()
        },
        # Their numbers differ between MuJoCo's releases.
        "enums": {
            name: int(value)
            for kind in _ENUMS.split()
            for name, value in getattr(mujoco, kind).__members__.items()
        },
        "mesh_files": [
            model.paths[start:].partition(b"\0")[0].decode() if start >= 0 else ""
            for start in model.mesh_pathadr
        ],
        "gravity": option.gravity.tolist(),
        "has_fluid": bool(option.density or option.viscosity),
        "disabled": int(option.disableflags),
        "has_plugins": bool(model.nplugin),
    }
    return answer, [packed.getvalue()]
