"""Reads an animation's samplers as the tracks that `KeyframeAnimation` plays."""

from typing import NamedTuple

import numpy as np

from tumble.formats.gltf import accessors
from tumble.formats.gltf.document import Document
from tumble.scene import description as d
from tumble.scene.scripts.keyframe_animation import sample

_KINDS = {
    **dict.fromkeys(("center_of_mass", "inertia_tensor", "velocity", "angular_velocity"), "VEC3"),
    **dict.fromkeys(("linear_activation", "angular_activation", "gyro_torque"), "VEC3"),
    **dict.fromkeys(("local_position", "local_scale", "direction", "size"), "VEC3"),
    **dict.fromkeys(("local_rotation", "inertia_tensor_rotation"), "VEC4"),
    "gimbal_ratio": "VEC2",
}


class Track(NamedTuple):
    interpolation: str
    times: d.Points
    values: d.Points

    @classmethod
    def constant(cls, value: float) -> "Track":
        return cls("STEP", np.zeros(1), np.full((1, 1), value, float))

    @property
    def keys(self) -> d.Points:
        """The values, without a spline's tangents."""
        return self.values[1::3] if self.interpolation == "CUBICSPLINE" else self.values

    @property
    def is_constant(self) -> bool:
        return self.interpolation != "CUBICSPLINE" and not np.ptp(self.values, axis=0).any()

    @property
    def is_closed(self) -> bool:
        """Whether it ends as it begins."""
        first, last = self.keys[[0, -1]]
        signs = (1, -1) if len(first) == 4 else (1,)  # q and −q are one rotation.
        return any(np.allclose(first, sign * last, atol=1e-3) for sign in signs)

    def at(self, time: float) -> tuple[float, ...]:
        return tuple(map(float, sample(*self, time)))

    def plain(self) -> d.Value:
        return {"$tuple": [self.interpolation, {"$array": self.times}, {"$array": self.values}]}


def accessor_type(track: str) -> str:
    return _KINDS.get(track.rpartition("/")[2], "SCALAR")


def read_track(document: Document, clip: int, number: int, kind: str, length: int) -> Track:
    """Reads a clip's sampler. Each of its values is `length` elements of the type `kind`."""
    sampler = document.gltf.animations[clip].samplers[number]
    place = f"animations[{clip}].samplers[{number}]"
    times = accessors.read_floats(document, sampler.input, "SCALAR", f"{place}.input")[:, 0]
    if not len(times) or (np.diff(times, prepend=0) < 0).any():
        raise document.error(f"{place}.input", "it needs one or more times, rising from 0 or later")
    values = accessors.read_floats(document, sampler.output, kind, f"{place}.output")
    rows = len(times) * (3 if sampler.interpolation == "CUBICSPLINE" else 1)
    if len(values) != rows * length:
        fault = f"it has {len(values)} elements, but needs {rows * length}"
        raise document.error(f"{place}.output", fault)
    track = Track(sampler.interpolation, times, values.reshape(rows, -1))
    if kind == "VEC4":
        track.keys[:] = accessors.unit_quaternions(document, track.keys, f"{place}.output")
    return track
