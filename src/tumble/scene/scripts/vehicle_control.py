"""Scripts that drive a body by its wheels, thrusters and gyroscopes, as in OMI's glTF extensions.

A ratio is a share of a part's strength. A part's own ratio adds to what its vehicle asks of it.
"""

from __future__ import annotations

import math
from typing import Any, ClassVar

from tumble.physics import Quaternion, Vector3
from tumble.scene.scripts.behaviour import Behaviour
from tumble.scene.values import as_vector

_RESPONSE_STEPS = 5  # Dampeners aim to end a motion in so many steps. In fewer they overshoot.
_GIMBAL_GAIN = 1.0  # s/rad: the share of their gimbals that dampeners use for a spin.
_STILL = 1e-3  # m/s or rad/s. Dampeners leave less than this, so that the body can sleep.
_HOVER_RANGE = 0.25  # The share of a hover thruster's energy that its vehicle controls, either way.
_LEAST_HEIGHT = 0.1  # m. Nearer the ground, a hover thruster's force grows no further.
_X, _Y, _Z = Vector3(1, 0, 0), Vector3(0, 1, 0), Vector3(0, 0, 1)


class VehicleControl(Behaviour):
    """Turns a pilot's wishes, from −1 to 1 along and about the body's axes, into demands on parts.

    On an axis without activation, the dampeners use the parts to stop the body.
    """

    _tumble_name: str = "tumble.VehicleControl"
    restored_fields = (
        *("linear_activation", "angular_activation", "gyro_torque", "max_speed"),
        *("linear_dampeners", "angular_dampeners", "use_throttle"),
    )

    def __init__(self) -> None:
        self.linear_activation = Vector3.zero
        self.angular_activation = Vector3.zero
        self.gyro_torque = Vector3.zero  # N·m
        self.max_speed = -1.0  # m/s. Negative for none.
        self.linear_dampeners = True
        self.angular_dampeners = True
        self.use_throttle = False  # With a `max_speed`, activation asks for a share of it.
        self.pilot_seat: Any = None  # A GameObject.
        self.parts: list[Any] = []

    def __setattr__(self, name: str, value: Any) -> None:
        is_vector = name in ("linear_activation", "angular_activation", "gyro_torque")
        super().__setattr__(name, as_vector(value, name) if is_vector else value)

    def fixed_update(self) -> None:
        parts = [part for part in self.parts if part is not None and part.is_running]
        if (body := self.rigidbody) is None or body.is_kinematic:
            return
        to_body = body.rotation.inverse
        response = _RESPONSE_STEPS * self.scene.world.fixed_delta_time
        velocity, spin = _moving(to_body * body.velocity), _moving(to_body * body.angular_velocity)
        reaches = [reach for part in parts for reach in part.reaches()]
        linear = []
        for i, (wish, speed) in enumerate(zip(self.linear_activation, velocity, strict=True)):
            target = self._target_speed(wish)
            if target is not None:
                way = math.copysign(1, target - speed)
                most = sum(force * max(way * axis[i], 0) ** 2 for axis, force in reaches)
                is_able = most > 0 and target != speed
                wish = body.mass * (target - speed) / response / most if is_able else 0
            elif 0 <= self.max_speed <= speed * math.copysign(1, wish):
                wish = 0
            linear.append(_clamp(wish))
        angular, torque = [], []
        momentum = _angular_momentum(body, spin)
        for i, (wish, most) in enumerate(
            zip(self.angular_activation, self.gyro_torque, strict=True)
        ):
            is_damped = wish == 0 and self.angular_dampeners
            angular.append(_clamp(-_GIMBAL_GAIN * spin[i] if is_damped else wish))
            torque.append(_clamp(-momentum[i] / response if is_damped else wish * most, most))
        if any(torque):
            body.add_relative_torque(torque)
        for part in parts:
            part.act(self, Vector3(*linear), Vector3(*angular))

    def _target_speed(self, wish: float) -> float | None:
        """The speed to hold along an axis, or None if the activation is a share of the force."""
        if wish == 0:
            return 0.0 if self.linear_dampeners else None
        return _clamp(wish) * self.max_speed if self.use_throttle and self.max_speed >= 0 else None


class _Part(Behaviour):
    restored_fields: ClassVar[tuple[str, ...]] = (
        "max_force",
        "force_ratio",
        "force_change_rate",
        "force",
    )

    def __init__(self) -> None:
        self.body: Any = None
        self.control: VehicleControl | None = None
        self.rest_rotation = Quaternion.identity  # In the body's frame, without steering or gimbal.
        self.max_force = 0.0  # N
        self.force_ratio = 0.0
        self.force_change_rate = -1.0  # N/s. A negative rate is instant.
        self.force = 0.0  # N, at present.

    def fixed_update(self) -> None:
        if self.is_running and not (self.control and self.control.enabled):
            self.act(None, Vector3.zero, Vector3.zero)

    def act(self, control: VehicleControl | None, linear: Vector3, angular: Vector3) -> None:
        """Runs for one step. The demands are ratios in the body's axes."""
        raise NotImplementedError

    @property
    def is_running(self) -> bool:
        is_attached = self.body is not None and not self.body.is_removed
        return is_attached and self.enabled and self.game_object.active_in_hierarchy

    def _approach(self, value: float, target: float, rate: float) -> float:
        most = math.inf if rate < 0 else rate * self.scene.world.fixed_delta_time
        return target if abs(target - value) <= most else value + _clamp(target - value, most)


class WheelControl(_Part):
    """Drives, steers and brakes a `Wheel`, which rolls along its object's +Z."""

    _tumble_name: str = "tumble.WheelControl"
    restored_fields = (
        *("braking_force", "max_steering_angle"),
        *("steering_ratio", "steering_change_rate", "steering"),
    )

    def __init__(self) -> None:
        super().__init__()
        self.wheel: Any = None
        self.braking_force = 0.0  # N. If it is negative, `max_force` brakes.
        self.max_steering_angle = 0.0  # rad
        self.steering_ratio = 0.0  # Positive to the left.
        self.steering_change_rate = 1.0  # rad/s
        self.steering = 0.0  # rad, at present.
        self.moves_object = True  # Whether its object follows the wheel, to show it.

    def reaches(self) -> list[tuple[Vector3, float]]:
        """The directions in which it can push, in the body's axes, each with its greatest force."""
        return [(self.rest_rotation * _Z * way, self.max_force) for way in (1, -1)]

    def act(self, control: VehicleControl | None, linear: Vector3, angular: Vector3) -> None:
        if self.wheel is None or self.wheel._vehicle is None:
            return
        wheel, heading = self.wheel, self.rest_rotation * _Z
        is_braking = False
        if control and control.linear_dampeners and not self.force_ratio:
            is_braking = abs(control.linear_activation.dot(heading)) < _STILL
        ratio = 0 if is_braking else _clamp(self.force_ratio + linear.dot(heading))
        self.force = self._approach(self.force, ratio * self.max_force, self.force_change_rate)
        ratio = self.steering_ratio
        if control:  # Behind the centre of mass, a wheel steers the other way.
            lever = wheel.position.z - self.body.center_of_mass.z
            ratio += control.angular_activation.y * math.copysign(1, lever)
        angle = _clamp(ratio) * self.max_steering_angle
        self.steering = self._approach(self.steering, angle, self.steering_change_rate)
        # A `Wheel` rolls along −Z, and its angle is clockwise from above.
        upright = wheel.rotation.inverse * self.rest_rotation
        heading = upright * _Z
        facing = math.copysign(1, -heading.z)
        toe = math.atan2(-heading.x * facing, abs(heading.z))
        wheel.motor_torque = facing * self.force * wheel.radius
        braking_force = self.max_force if self.braking_force < 0 else self.braking_force
        wheel.brake_torque = is_braking * braking_force * wheel.radius
        wheel.steer_angle = -math.degrees(toe + self.steering)
        if self.moves_object:
            position, rotation = wheel.get_world_pose()
            self.transform.position = position
            self.transform.rotation = rotation * _turn(_Y * -toe) * upright


class Thruster(_Part):
    """Pushes its body along its object's +Z, and turns that object by its gimbal.

    For a hover thruster, `max_force` and `force` are energies (N·m), which are divided by the
    distance to what lies along its −Z.
    """

    _tumble_name: str = "tumble.Thruster"
    restored_fields = (
        *("max_gimbal", "gimbal_ratio", "gimbal_change_rate"),
        *("linear_gimbal_adjust_ratio", "gimbal"),
    )

    def __init__(self) -> None:
        super().__init__()
        self.is_hover = False
        self.max_gimbal = 0.0  # rad
        self.gimbal_ratio = (0.0, 0.0)  # About its X and Y.
        self.gimbal_change_rate = 1.0  # rad/s
        self.linear_gimbal_adjust_ratio = 0.0  # How far the gimbal serves linear demands.
        self.gimbal = Vector3.zero  # rad, at present: a rotation vector in its own axes.

    def reaches(self) -> list[tuple[Vector3, float]]:
        """As `WheelControl.reaches`."""
        share = _HOVER_RANGE / self._height() if self.is_hover else 1.0
        ways = (1, -1) if self.is_hover else (1,)
        return [(self.rest_rotation * _Z * way, share * self.max_force) for way in ways]

    def act(self, control: VehicleControl | None, linear: Vector3, angular: Vector3) -> None:
        body, point = self.body, self.transform.position
        to_own = (body.rotation * self.rest_rotation).inverse
        lever = to_own * (point - body.world_center_of_mass)
        linear, angular = (self.rest_rotation.inverse * demand for demand in (linear, angular))

        def helps(push: Vector3) -> float:
            """How far a push turns the body as is wanted."""
            return float(lever.normalized.cross(push).dot(angular))

        # A turn about X tips the thrust towards −Y, and one about Y towards +X.
        x, y = (
            own + helps(way) + self.linear_gimbal_adjust_ratio * linear.dot(way)
            for own, way in zip(self.gimbal_ratio, (-_Y, _X), strict=True)
        )
        change = Vector3(x, y, 0) * (self.max_gimbal / max(math.hypot(x, y), 1)) - self.gimbal
        if angle := self._approach(0, change.magnitude, self.gimbal_change_rate):
            self.gimbal += change * (angle / change.magnitude)
            if self.rigidbody is None:  # Otherwise it would turn the whole body.
                self.transform.rotation = body.rotation * self.rest_rotation * _turn(self.gimbal)
        demand = _HOVER_RANGE * (linear.z + helps(_Z)) if self.is_hover else linear.z
        wanted = min(max(self.force_ratio + demand, 0), 1) * self.max_force
        self.force = self._approach(self.force, wanted, self.force_change_rate)
        if self.force and (force := self.force / (self._height() if self.is_hover else 1)):
            body.add_force_at_position(self._direction() * force, point)

    def _direction(self) -> Vector3:
        return self.body.rotation * self.rest_rotation * _turn(self.gimbal) * _Z  # type: ignore[no-any-return]

    def _height(self) -> float:
        hit = self.scene.world.raycast(
            self.transform.position, -self._direction(), ignore=self.body
        )
        return math.inf if hit is None else max(hit.distance, _LEAST_HEIGHT)


def _clamp(value: float, most: float = 1.0) -> float:
    return min(max(value, -most), most)


def _moving(velocity: Vector3) -> Vector3:
    return Vector3(*(part if abs(part) > _STILL else 0 for part in velocity))


def _turn(vector: Vector3) -> Quaternion:
    """The rotation about a vector, by its length in radians."""
    angle = vector.magnitude
    x, y, z = vector * (math.sin(angle / 2) / angle if angle else 0)
    return Quaternion(x, y, z, math.cos(angle / 2))


def _angular_momentum(body: Any, spin: Vector3) -> Vector3:
    """In the body's axes. An axis that cannot turn has none."""
    axes: Quaternion = body.inertia_tensor_rotation
    moments = Vector3(*(moment if moment < math.inf else 0 for moment in body.inertia_tensor))
    return axes * (axes.inverse * spin).scale(moments)
