"""The value types, the keys and the base classes that the rest of a description is built from."""

import re
from typing import Any, Literal

import numpy as np
from msgspec import Struct
from numpy.typing import NDArray

Vec2 = tuple[float, float]
Vec3 = tuple[float, float, float]
Quat = tuple[float, float, float, float]
Vector = tuple[float, ...]  # Two numbers or three. 2D ignores a third.
Rotation = Quat | float  # A number is degrees about Z.
AxialVector = Vec3 | float  # An angular velocity, torque or inertia. A single number is about Z.
Limits = tuple[float, float]
Points = NDArray[np.float64]  # (n, 3), or (n, 2) in 2D.
Triangles = NDArray[np.int64]  # (n, 3), indices of points
CombineMode = Literal["average", "geometric_mean", "minimum", "multiply", "maximum"]
Constraint = Literal[
    "position_x", "position_y", "position_z", "rotation_x", "rotation_y", "rotation_z"
]

# A node's index, or the `id` of anything. Where a body is wanted, a node stands for its body.
Key = int | str

# A script's field: None, bool, int, float, str, or a list or a str-keyed dict of values. A dict
# whose one key starts with "$" is a tagged value: {"$ref": key} refers to an object, collider,
# joint or script, {"$transform": key} and {"$rigidbody": key} refer to a node's transform and body,
# and {"$vector": [x, y, z]} and {"$quaternion": [x, y, z, w]} hold those types. `conversion.fields`
# has the other tags.
Value = Any

ZERO: Vec3 = (0.0, 0.0, 0.0)
ONE: Vec3 = (1.0, 1.0, 1.0)
IDENTITY: Quat = (0.0, 0.0, 0.0, 1.0)


def snake_case(name: str) -> str:
    return re.sub(r"(?<=[a-z])(?=[A-Z0-9])", "_", name).lower()


class Record(Struct, omit_defaults=True, forbid_unknown_fields=True, gc=False):
    pass


class FrozenRecord(Struct, frozen=True, omit_defaults=True, forbid_unknown_fields=True):
    pass
