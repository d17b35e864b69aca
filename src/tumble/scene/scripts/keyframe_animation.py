"""A script that moves its object through keyframes, as a glTF animation does."""

from __future__ import annotations

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tumble.physics import PhysicsMaterial, Quaternion, Rigidbody, Vector3
from tumble.scene.scripts.behaviour import Behaviour
from tumble.scene.scripts.gravity_field import GravityField
from tumble.scene.scripts.played_shapes import play_shapes
from tumble.scene.scripts.played_wheels import play_wheel
from tumble.scene.scripts.vehicle_control import Thruster, VehicleControl, WheelControl

Floats = NDArray[np.float64]

# A material's fields, each with its greatest value.
_MATERIAL = {"static_friction": math.inf, "dynamic_friction": math.inf, "bounciness": 1.0}
# In the order in which they are set: a new mass scales the inertia.
_BODY = (
    *("mass", "gravity_scale", "center_of_mass", "inertia_tensor", "inertia_tensor_rotation"),
    *("velocity", "angular_velocity"),
)
_LIGHTEST = 1e-15  # kg or kg·m²: the least that a body can have.
_SCRIPTS = {kind.__name__: kind for kind in (GravityField, Thruster, VehicleControl, WheelControl)}


class KeyframeAnimation(Behaviour):
    """Sets its object's local transform, and fields of its physics, before each step.

    `tracks` maps a property of the transform, the body or the colliders' material to its
    interpolation, its times in seconds and its values. A name such as "Thruster/force_ratio" is
    for a field of the object's scripts of that class, and one such as "wheel/radius" for its wheel.
    `shapes` says which tracks reshape which colliders. `elapsed` is the time within the clip, and
    runs at `speed`.
    """

    _tumble_name: str = "tumble.KeyframeAnimation"
    restored_fields = ("elapsed", "speed", "loop")

    def __init__(self) -> None:
        self.tracks: dict[str, tuple[str, Floats, Floats]] = {}
        self.shapes: list[dict[str, Any]] = []
        self.duration = 0.0
        self.loop = False
        self.elapsed = 0.0
        self.speed = 1.0
        self.is_omi = False  # Velocities are then in the world's axes, and a moment of 0 is unset.

    def fixed_update(self) -> None:
        elapsed = self.elapsed + self.speed * self.scene.world.fixed_delta_time
        if self.loop and self.duration > 0:
            self.elapsed = elapsed % self.duration
        else:
            self.elapsed = min(max(elapsed, 0.0), self.duration)
        now = {name: sample(*track, self.elapsed) for name, track in self.tracks.items()}
        if "world/gravity" in now and self.scene.world.gravity != Vector3(*now["world/gravity"]):
            self.scene.world.gravity = Vector3(*now["world/gravity"])
        body, is_free = self.rigidbody, False
        if body is not None and "is_kinematic" in now:
            is_free = not now["is_kinematic"][0]
            if body.is_kinematic == is_free:
                body.is_kinematic = not is_free
        for name in () if is_free else ("local_position", "local_rotation", "local_scale"):
            # A spline of rotations may pass through zero.
            if name in now and (np.any(now[name]) or name != "local_rotation"):
                setattr(self.transform, name, now[name])
        if self.shapes:
            play_shapes(self.game_object, self.shapes, now)
        for name in _BODY:
            if name in now and body is not None:
                self._set_on_body(body, name, np.array(now[name]))
        for name, value in now.items():
            if name in _MATERIAL:
                self._set_on_material(name, float(value[0]))
            elif kind := _SCRIPTS.get(name.partition("/")[0]):
                for script in self.game_object.behaviours:
                    if isinstance(script, kind):
                        _set_on_script(script, name.partition("/")[2], value)
        if of_wheel := {k[6:]: float(v[0]) for k, v in now.items() if k.startswith("wheel/")}:
            for control in self.game_object.get_behaviours(WheelControl):
                if control.is_running and control.wheel is not None:
                    play_wheel(control.wheel, of_wheel)

    def _set_on_body(self, body: Rigidbody, name: str, value: Floats) -> None:
        """What does not change leaves it asleep."""
        before = np.array(getattr(body, name))
        if name in ("mass", "inertia_tensor"):  # In glTF, zero is infinite.
            at_zero = before if self.is_omi and name != "mass" else math.inf
            value = np.where(value > 0, value.clip(_LIGHTEST), at_zero)
        elif name.endswith("velocity") and not self.is_omi:
            value = np.array(body.rotation * Vector3(*value))
        elif name == "inertia_tensor_rotation" and not value.any():
            return
        if not np.allclose(before, value, rtol=1e-6, atol=0):
            setattr(body, name, value if len(value) > 1 else float(value[0]))
            body.wake_up()

    def _set_on_material(self, name: str, value: float) -> None:
        value = min(max(value, 0.0), _MATERIAL[name])  # A spline may overshoot.
        for collider in self.game_object.colliders:
            values = dict(zip(PhysicsMaterial._fields, collider.material._values(), strict=True))
            if values[name] != value:
                values[name] = value
                collider.material = PhysicsMaterial(**values)


def _set_on_script(script: Behaviour, name: str, value: Floats) -> None:
    """Sets a field that holds numbers, and keeps its type."""
    before = vars(script).get(name)
    if isinstance(before, np.ndarray):
        setattr(script, name, np.reshape(value, before.shape).copy())
    elif isinstance(before, Vector3):
        setattr(script, name, Vector3(*value))
    elif isinstance(before, tuple):
        setattr(script, name, tuple(map(float, value)))
    elif isinstance(before, int | float):
        setattr(script, name, bool(value[0]) if isinstance(before, bool) else float(value[0]))


def sample(interpolation: str, times: Floats, values: Floats, time: float) -> Any:
    """A cubic spline has three rows for each key: the tangent in, the value and the tangent out."""
    is_cubic = interpolation == "CUBICSPLINE"
    keys = values[1::3] if is_cubic else values
    after = int(np.searchsorted(times, time, side="right"))
    if after in (0, len(times)) or interpolation == "STEP":
        return keys[max(after - 1, 0)]
    before, span = after - 1, times[after] - times[after - 1]
    t = float((time - times[before]) / span)
    if is_cubic:  # Hermite's basis.
        leaving, arriving = span * values[3 * before + 2], span * values[3 * after]
        blend = t * t * (3 - 2 * t)
        tangents = t * (1 - t) * ((1 - t) * leaving - t * arriving)
        return (1 - blend) * keys[before] + blend * keys[after] + tangents
    if keys.shape[1] == 4:
        return Quaternion(*keys[before]).slerp(Quaternion(*keys[after]), t)
    return keys[before] + t * (keys[after] - keys[before])
