"""Inverse kinematics by damped least squares (Levenberg and Marquardt), within the limits."""

from __future__ import annotations

import math
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike

from tumble import _core
from tumble.physics.arrays import Floats
from tumble.physics.articulations.tree import LinkLike
from tumble.physics.joints.design import SWING_Y

if TYPE_CHECKING:
    from tumble.physics.articulations.articulation import Articulation

_TOLERANCE = 1e-7  # m, and rad.
_ITERATIONS = 100
_WIDEST_STEP = 0.5  # rad. The Jacobian says little about a larger turn.
_STALLED = 1e-6  # An iteration that takes less than this share off the error ends a try.


class Search:
    def __init__(
        self,
        robot: Articulation,
        link: LinkLike,
        position: ArrayLike | None,
        rotation: Any,
        point: ArrayLike | None,
    ) -> None:
        if position is None and rotation is None:
            raise ValueError("position and rotation are both None: give at least one")
        self._robot, self._tree = robot, robot._tree
        self._link = self._tree.frame_of(link, robot._world)
        n = self._dimensions = self._tree.dimensions
        self._point = _core.check_point((0,) * n if point is None else point, "point", n)
        self._position = None if position is None else _core.check_point(position, "position", n)
        check = _core.check_rotation if n == 3 else _core.check_finite
        self._rotation: Any = None if rotation is None else check(rotation, "rotation")
        self._rows = slice(n if position is None else 0, n if rotation is None else None)
        self._limits = robot.joint_limits
        self._is_angle = np.array([f.is_angular for f in self._tree.freedoms], bool)
        self._cones = [
            (i, np.radians(np.broadcast_to(cone, 2)).clip(1e-9))
            for i, f in enumerate(self._tree.freedoms)
            if f.coordinate == SWING_Y and (cone := getattr(f.joint, "swing_limit", None))
        ]

    def solve(self, start: Floats, restarts: int) -> Floats:
        """The unknowns x give the positions `start + modes @ x`, which keeps the couplings."""
        self._start, self._modes = start, self._uncoupled_modes()
        self._low, self._high = self._bounds()
        first, error = self._descend(np.zeros(len(self._low)))
        rng = np.random.default_rng(0)
        moves_link = np.abs(self._measure(first)[2]).sum(axis=0) > 0
        low, high = np.clip([self._low, self._high], -2 * math.pi, 2 * math.pi)
        for attempt in range(restarts if error > _TOLERANCE else 0):
            # The middle of the limits comes first, as a robot's most natural posture.
            guess = rng.uniform(low, high) if attempt else (low + high) / 2
            other, error = self._descend(np.where(moves_link, guess, first))
            if error <= _TOLERANCE:
                return self._measure(other)[0]
        return self._measure(first)[0]

    def _uncoupled_modes(self) -> Floats:
        """A column for each way in which the joints can move while their gears hold."""
        columns = {f.joint: i for i, f in enumerate(self._tree.freedoms)}
        world, modes = self._robot._world, np.eye(self._tree.count)
        keys = {key for joint in columns for key in joint._native.gear_ids()}
        for gear in (world._joints[key] for key in sorted(keys)):
            is_locked = gear.enabled and not gear.is_broken and gear.limits is None
            if not is_locked or not {*gear._hinges} <= columns.keys():
                continue
            slip = modes[columns[gear.hinge_a]] + gear.ratio * modes[columns[gear.hinge_b]]
            if abs(slip[pivot := np.abs(slip).argmax()]) > 1e-12:
                modes = np.delete(modes - np.outer(modes[:, pivot], slip / slip[pivot]), pivot, 1)
        return modes

    def _bounds(self) -> tuple[Floats, Floats]:
        """Each joint is in at most one mode, so the limits are a box."""
        low, high = np.full((2, self._modes.shape[1]), [[-math.inf], [math.inf]])
        for joint, mode in np.argwhere(self._modes):
            ends = np.sort((self._limits[joint] - self._start[joint]) / self._modes[joint, mode])
            low[mode], high[mode] = max(low[mode], ends[0]), min(high[mode], ends[1])
        return low, np.maximum(low, high)

    def _measure(self, x: Floats) -> tuple[Floats, Floats, Floats]:
        """The joint positions, the error that is left there, and the Jacobian of the modes."""
        positions = self._start + self._modes @ x
        for first, radii in self._cones:
            swing = positions[first : first + 2]
            swing /= max(math.hypot(*swing / radii), 1)
        pose, jacobian = self._robot._kinematics(self._link, self._point, positions)
        error_of = self._error_3d if self._dimensions == 3 else self._error_2d
        error = error_of(*self._link.placed(pose.tolist()))
        own = jacobian[self._rows, self._tree.base_columns :]
        return positions, np.array(error), own @ self._modes

    def _error_3d(self, position: Any, rotation: Any) -> list[float]:
        error: list[float] = []
        if self._position is not None:
            error.extend(self._position - position - rotation * self._point)
        if self._rotation is not None:
            *axis, w = self._rotation * rotation.inverse
            sine = math.hypot(*axis)
            per_sine = math.copysign(2 * math.atan2(sine, abs(w)) / sine, w) if sine else 0
            error += (part * per_sine for part in axis)
        return error

    def _error_2d(self, position: Any, angle: float) -> list[float]:
        error: list[float] = []
        if self._position is not None:
            error.extend(self._position - position - self._point.rotated(angle))
        if self._rotation is not None:
            error.append(math.radians(math.remainder(self._rotation - angle, 360)))
        return error

    def _descend(self, x: Floats) -> tuple[Floats, float]:
        x, damping = x.clip(self._low, self._high), 1e-2
        _, error, jacobian = self._measure(x)
        size = math.hypot(*error)
        for _ in range(_ITERATIONS):
            if size <= _TOLERANCE or damping > 1e8:
                break
            trial = (x + self._step(x, error, jacobian, damping)).clip(self._low, self._high)
            _, new_error, new_jacobian = self._measure(trial)
            new_size, foreseen = math.hypot(*new_error), math.hypot(*error - jacobian @ (trial - x))
            if size - new_size <= max(size - foreseen, 0) / 4:  # Too far for the Jacobian to hold.
                damping = max(damping * 10, 1e-6)
                continue
            has_stalled = new_size > size * (1 - _STALLED)
            x, error, jacobian, size = trial, new_error, new_jacobian, new_size
            damping = max(damping / 5, 1e-12)
            if has_stalled:
                break
        return x, size

    def _step(self, x: Floats, error: Floats, jacobian: Floats, damping: float) -> Floats:
        """Joints that the error presses against their limits are held there."""
        downhill = error @ jacobian
        is_held = ((x <= self._low) & (downhill < 0)) | ((x >= self._high) & (downhill > 0))
        free = jacobian * ~is_held
        square = free @ free.T
        square += np.eye(len(error)) * (damping * max(square.trace() / len(error), 1e-12))
        step: Floats = free.T @ np.linalg.solve(square, error)
        turn = np.abs(self._modes @ step)[self._is_angle].max(initial=_WIDEST_STEP)
        return step * float(_WIDEST_STEP / turn)
