"""Moving, rotating reference frames and motion relative to them. 2D uses the plane z = 0."""

from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike

from tumble import _core
from tumble.kinematics.ghost_body import checked_body
from tumble.kinematics.values import State, common_shape, finite, plain, vector, vectors
from tumble.physics import Quaternion
from tumble.physics.arrays import Floats
from tumble.physics.body import AnyBody


class PointMotion(NamedTuple):
    """A point's motion, and the three terms that a frame's rotation adds to its acceleration."""

    position: Any
    velocity: Any
    acceleration: Any
    tangential: Any  # α × r
    centripetal: Any  # ω × (ω × r)
    coriolis: Any  # 2ω × v, where v is the velocity relative to the frame.


class Frame:
    """A reference frame at one instant. Its velocities and accelerations are in world axes.

    The length of `position` makes it 2D or 3D. In 2D, `rotation` is in degrees and the angular
    rates are numbers. Methods take one vector, or an array with a vector in each row.
    """

    def __init__(
        self,
        position: ArrayLike = (0, 0, 0),
        rotation: ArrayLike | None = None,
        *,
        velocity: ArrayLike | None = None,
        acceleration: ArrayLike | None = None,
        angular_velocity: ArrayLike | None = None,
        angular_acceleration: ArrayLike | None = None,
    ) -> None:
        origin = vector(position, "position")
        size = self._size = len(origin)
        self._origin = _to_3d(origin)
        self._velocity = _to_3d(vector(velocity, "velocity", size))
        self._acceleration = _to_3d(vector(acceleration, "acceleration", size))
        self._spin = self._angular(angular_velocity, "angular_velocity")
        self._spin_rate = self._angular(angular_acceleration, "angular_acceleration")
        if size == 2:
            orientation = Quaternion.euler(z=self._angular(rotation, "rotation")[2])
        else:
            parts = finite(Quaternion.identity if rotation is None else rotation, "rotation")
            if parts.shape != (4,) or not parts.any():
                raise ValueError(f"rotation must be a quaternion (x, y, z, w), got {rotation!r}")
            orientation = Quaternion(*parts.tolist()).normalized
        self._axes = np.array([orientation * axis for axis in np.eye(3)])  # One axis per row.

    @classmethod
    def of(cls, body: AnyBody, *, angular_acceleration: ArrayLike | None = None) -> Self:
        """Returns a body's current frame.

        A body does not store its angular acceleration, so that is zero unless given.
        """
        frame = cls(
            checked_body(body).position,
            body.rotation,
            velocity=body.get_point_velocity(body.position),
            angular_velocity=body.angular_velocity,
            angular_acceleration=angular_acceleration,
        )
        # The body's acceleration is that of its centre of mass, and its origin rotates about that.
        arm = _to_3d(np.array(body.position - body.world_center_of_mass))
        rotational = sum(frame._rotation_terms(arm, np.zeros(3)))
        frame._acceleration = _to_3d(np.array(body.acceleration)) + rotational
        return frame

    def to_world(
        self,
        position: ArrayLike,
        velocity: ArrayLike | None = None,
        acceleration: ArrayLike | None = None,
    ) -> PointMotion:
        """Converts a point's motion to world space. With no velocity, it is fixed to the frame."""
        given = self._rows(position=position, velocity=velocity, acceleration=acceleration)
        arm, v, a = (rows @ self._axes for rows in given)
        terms = self._rotation_terms(arm, v)
        moving = self._velocity + np.cross(self._spin, arm) + v
        motion = (self._origin + arm, moving, self._acceleration + a + sum(terms), *terms)
        return PointMotion(*map(self._out, motion))

    def to_local(
        self,
        position: ArrayLike,
        velocity: ArrayLike | None = None,
        acceleration: ArrayLike | None = None,
    ) -> PointMotion:
        """Converts a point's motion from world space to this frame. It inverts `to_world`."""
        x, v, a = self._rows(position=position, velocity=velocity, acceleration=acceleration)
        arm = x - self._origin
        moving = v - self._velocity - np.cross(self._spin, arm)
        terms = self._rotation_terms(arm, moving)
        motion = (arm, moving, a - self._acceleration - sum(terms), *terms)
        return PointMotion(*(self._out(rows @ self._axes.T) for rows in motion))

    def direction_to_world(self, direction: ArrayLike) -> Any:
        """Rotates a direction or a force from the frame's axes to the world's."""
        return self._out(self._rows(direction=direction)[0] @ self._axes)

    def direction_to_local(self, direction: ArrayLike) -> Any:
        """Rotates a direction or a force from the world's axes to the frame's."""
        return self._out(self._rows(direction=direction)[0] @ self._axes.T)

    def _rotation_terms(self, arm: Floats, velocity: Floats) -> tuple[Any, Any, Any]:
        """Returns the tangential, centripetal and Coriolis accelerations."""
        return (
            np.cross(self._spin_rate, arm),
            np.cross(self._spin, np.cross(self._spin, arm)),
            2 * np.cross(self._spin, velocity),
        )

    def _angular(self, value: ArrayLike | None, name: str) -> Floats:
        if self._size == 3 or value is None:
            return vector(value, name, 3)
        return np.array([0, 0, _core.check_finite(value, name)])

    def _rows(self, **given: ArrayLike | None) -> list[Floats]:
        return [_to_3d(rows) for rows in _vector_rows(self._size, **given)]

    def _out(self, rows: Floats) -> Any:
        return vectors(rows[..., : self._size])

    def __repr__(self) -> str:
        return f"<Frame at {self._out(self._origin):.4g}>"


def closest_approach(
    position_a: ArrayLike, velocity_a: ArrayLike, position_b: ArrayLike, velocity_b: ArrayLike
) -> State:
    """Returns when two points at constant velocity are nearest, and b's state relative to a.

    Only times from now on count. The result also holds for two points that share an acceleration,
    such as projectiles without drag.
    """
    size = 2 if finite(position_a, "position_a").shape[-1:] == (2,) else 3
    xa, va, xb, vb = _vector_rows(
        size,
        position_a=position_a,
        velocity_a=velocity_a,
        position_b=position_b,
        velocity_b=velocity_b,
    )
    x, v = xb - xa, vb - va
    time = np.maximum(-(x * v).sum(axis=-1), 0) / np.maximum((v * v).sum(axis=-1), 1e-300)
    return State(plain(time), vectors(x + v * time[..., None]), vectors(v))


def _vector_rows(size: int, **given: ArrayLike | None) -> list[Floats]:
    rows = {name: np.zeros(size) if x is None else finite(x, name) for name, x in given.items()}
    for name, array in rows.items():
        if array.shape[-1:] != (size,):
            raise ValueError(f"{name} must have {size} components, got shape {array.shape}")
    shape = common_shape(**rows)
    return [np.broadcast_to(array, shape) for array in rows.values()]


def _to_3d(rows: Floats) -> Floats:
    return np.concatenate([rows, np.zeros((*rows.shape[:-1], 3 - rows.shape[-1]))], axis=-1)
