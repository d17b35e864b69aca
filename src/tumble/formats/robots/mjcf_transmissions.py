"""What acts through an MJCF model's joints: equality constraints, tendons and actuators.

A fixed tendon's length is a sum over joints. Where some of them are coupled, as in a gripper, it is
written in those that lead. It then acts on one joint, or through a gear on two.
"""

import math
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import numpy as np
from msgspec.structs import replace

from tumble.formats.robots.model import Cable, Coupling, Joint, Link, Loop, Robot, Tendon, leader_of
from tumble.physics import Vector3
from tumble.scene import description as d

_UNLIMITED = -math.inf, math.inf
_RANGE_LEEWAY = 0.01  # Of a joint's range. Files round the same angles differently.
_WIDEST_RATIO = 1e6  # Of a gear.


class _Sum(NamedTuple):
    """length = offset + Σ rate · the joint's position."""

    rates: dict[Joint, float]
    offset: float = 0.0


class Transmissions:
    def __init__(
        self,
        arrays: Any,
        enum: Any,
        name: Callable[[str, int], str],
        links: list[Link | None],
        joints: dict[int, Joint],
        robot: Robot,
    ) -> None:
        self._m, self._enum, self._name = arrays, enum, name
        self._links, self._joints, self._robot = links, joints, robot
        self._couplings: dict[Joint, Coupling] = {}  # By follower.
        self._drives: dict[int, d.AxisDrive] = {}  # Of the tendons that have a joint of their own.
        self._left_out: list[str] = []

    def read(self) -> list[str]:
        """Adds them to the robot, and returns what is left out."""
        m = self._m
        for equality in np.flatnonzero(m.eq_active0).tolist():
            self._add_equality(equality)
        for actuator in range(len(m.actuator_trntype)):
            self._add_actuator(actuator)
        for index, joint in self._joints.items():
            if joint.drive and m.jnt_actfrclimited[index]:
                cap = min(joint.drive.max_force, np.abs(m.jnt_actfrcrange[index]).max())
                joint.drive = replace(joint.drive, max_force=float(cap))
        for tendon in range(len(m.tendon_adr)):
            self._add_tendon(tendon)
        return self._left_out

    def _add_equality(self, index: int) -> None:
        m, enum = self._m, self._enum
        kind, data, name = m.eq_type[index], m.eq_data[index].tolist(), self._name("eq", index)
        ends = [int(m.eq_obj1id[index]), int(m.eq_obj2id[index])]
        if kind in (enum.mjEQ_CONNECT, enum.mjEQ_WELD):
            points = Vector3(*data[:3]), Vector3(*data[3:6])
            if m.eq_objtype[index] == enum.mjOBJ_SITE:
                links, points = self._sites(ends)
            else:
                links = self._links[ends[0]], self._links[ends[1]]
            self._robot.loops.append(
                Loop(name, links, points if kind == enum.mjEQ_CONNECT else None)
            )
            return
        # Each side is measured from the file's pose: first = data[0] + data[1] · second.
        rates: dict[Joint, float] = {}
        is_linear = kind in (enum.mjEQ_JOINT, enum.mjEQ_TENDON) and not any(data[2:5])
        for end, times in zip(ends, (1, -data[1]), strict=True):
            if is_linear and end >= 0:
                own = {self._joints[end]: 1.0} if kind == enum.mjEQ_JOINT else self._terms(end)
                is_linear = bool(own)
                for joint, rate in own.items():
                    rates[joint] = rates.get(joint, 0) + rate * times
        rates = {joint: rate for joint, rate in rates.items() if rate}
        if not is_linear or len(rates) not in (1, 2):
            self._left_out.append(f"the equality constraint {name!r}")
            return
        (follower, rate), *others = rates.items()
        offset = (data[0] + sum(x.reference * k for x, k in rates.items())) / rate
        for leader, theirs in others:
            self._couplings[follower] = Coupling(follower, leader, -theirs / rate, offset)
            self._robot.couplings.append(self._couplings[follower])
        if not others:
            follower.limits, follower.start = (offset, offset), offset

    def _sites(
        self, sites: list[int]
    ) -> tuple[tuple[Link | None, Link | None], tuple[Vector3, Vector3]]:
        first, second = (self._links[body] for body in self._m.site_bodyid[sites])
        here, there = (Vector3(*position) for position in self._m.site_pos[sites])
        return (first, second), (here, there)

    def _wraps(self, tendon: int) -> slice:
        first = self._m.tendon_adr[tendon]
        return slice(first, first + self._m.tendon_num[tendon])

    def _terms(self, tendon: int) -> dict[Joint, float]:
        """A fixed tendon's coefficients. A spatial one has none."""
        m, wraps, terms = self._m, self._wraps(tendon), dict[Joint, float]()
        if (m.wrap_type[wraps] == self._enum.mjWRAP_JOINT).all():
            for index, rate in zip(m.wrap_objid[wraps], m.wrap_prm[wraps].tolist(), strict=True):
                terms[self._joints[index]] = terms.get(self._joints[index], 0) + rate
        return terms

    def _length(self, tendon: int) -> _Sum:
        """It has no rates unless it is a sum of one joint or two."""
        rates, offset = dict[Joint, float](), 0.0
        for joint, rate in self._terms(tendon).items():
            whole = leader_of(joint, self._couplings)
            rates[whole.leader] = rates.get(whole.leader, 0) + rate * whole.multiplier
            offset += rate * whole.offset
        least = max(map(abs, rates.values()), default=0) / _WIDEST_RATIO
        rates = {joint: rate for joint, rate in rates.items() if abs(rate) > least}
        return _Sum(rates if len(rates) <= 2 else {}, offset)

    def _is_straight(self, tendon: int) -> bool:
        """Whether it runs from one site to another."""
        kinds: list[int] = self._m.wrap_type[self._wraps(tendon)].tolist()
        return kinds == [self._enum.mjWRAP_SITE] * 2

    def _add_actuator(self, index: int) -> None:
        m, enum = self._m, self._enum
        number, kind = int(m.actuator_trnid[index, 0]), m.actuator_trntype[index]
        rates: dict[Joint, float] = {}
        if kind == enum.mjTRN_TENDON:
            rates = self._length(number).rates
        elif kind in (enum.mjTRN_JOINT, enum.mjTRN_JOINTINPARENT) and number in self._joints:
            rates = {self._joints[number]: 1}
        joint, rate = next(iter(rates.items()), (None, 1))
        is_linear = m.actuator_gaintype[index] == enum.mjGAIN_FIXED
        is_linear &= m.actuator_biastype[index] in (enum.mjBIAS_NONE, enum.mjBIAS_AFFINE)
        label = f"the actuator {self._name('actuator', index)!r}"
        if joint is None or joint.kind == "ball" or not is_linear:
            self._left_out.append(label)
            return
        if m.actuator_dyntype[index] != enum.mjDYN_NONE:
            self._left_out.append(f"the activation dynamics of {label}")
        gear = rate * float(m.actuator_gear[index, 0])
        limits = joint.limits if len(rates) == 1 else None
        offset = self._length(number).offset * gear / rate if kind == enum.mjTRN_TENDON else 0
        self._left_out += (f"the {x} of {label}" for x in self._lost(index, gear, offset, limits))
        gear = abs(gear)
        if len(rates) == 1:
            joint.drive = self._with_actuator(joint.drive, index, gear)
        else:
            self._drives[number] = self._with_actuator(self._drives.get(number), index, gear)

    def _lost(
        self, index: int, gear: float, offset: float, limits: tuple[float, float] | None
    ) -> Iterator[str]:
        """A drive takes a joint's own forces and targets, and has one cap for both ways."""
        m = self._m
        gain, (bias, stiffness, _) = m.actuator_gainprm[index, 0], m.actuator_biasprm[index, :3]
        low, high = m.actuator_ctrlrange[index] if m.actuator_ctrllimited[index] else _UNLIMITED
        is_servo = m.actuator_biastype[index] != self._enum.mjBIAS_NONE
        if not is_servo and gear * gain < 0:
            yield "reversed direction"
        if not is_servo and not math.isclose(low, -high):
            yield "one-sided ctrlrange"
        if m.actuator_forcelimited[index] and not np.isclose(
            *m.actuator_forcerange[index] * (1, -1)
        ):
            yield "one-sided forcerange"
        if not is_servo or not m.actuator_ctrllimited[index]:
            return
        if stiffness and gear and limits:  # The joint's limits may be as narrow as its targets'.
            ends = ((gain * np.array([low, high]) + bias) / -stiffness - offset) / gear
            leeway = _RANGE_LEEWAY * (limits[1] - limits[0])
            if ends.min() <= limits[0] + leeway and ends.max() >= limits[1] - leeway:
                return
        yield "ctrlrange"

    def _with_actuator(self, drive: d.AxisDrive | None, index: int, gear: float) -> d.AxisDrive:
        """Its force is gain · control + bias · (1, length, velocity), with length = gear · q."""
        m = self._m
        is_servo = m.actuator_biastype[index] != self._enum.mjBIAS_NONE
        stiffness, damping = (-m.actuator_biasprm[index, 1:3] * gear**2 * is_servo).clip(0).tolist()
        caps = [math.inf]
        if m.actuator_forcelimited[index]:
            caps.append(gear * np.abs(m.actuator_forcerange[index]).max())
        if m.actuator_ctrllimited[index] and not is_servo:
            gain = gear * abs(m.actuator_gainprm[index, 0])
            caps.append(gain * np.abs(m.actuator_ctrlrange[index]).max())
        before = drive or d.AxisDrive(max_force=0)
        return d.AxisDrive(
            stiffness=before.stiffness + stiffness,
            damping=before.damping + damping,
            max_force=float(before.max_force + min(caps)),
        )

    def _add_tendon(self, index: int) -> None:
        m, name = self._m, self._name("tendon", index)
        rates, offset = self._length(index)
        axes = self._axes(index, next(iter(rates.values()), 1), offset)
        if not axes:
            return
        if len(rates) == 2:
            (first, rate), (second, theirs) = rates.items()
            self._robot.tendons += (Tendon(name, first, second, theirs / rate, x) for x in axes)
        elif self._is_straight(index):
            ends = self._sites(m.wrap_objid[self._wraps(index)].tolist())
            self._robot.loops += (Cable(name, *ends, axis) for axis in axes)
        elif not (len(rates) == len(axes) == 1 and _merge(axes[0], *rates)):
            self._left_out.append(f"the tendon {name!r}")

    def _axes(self, index: int, rate: float, offset: float) -> list[d.Axis]:
        """Its forces on q = (length − offset) / rate. A spring with a dead band comes by itself."""
        m = self._m

        def along(lengths: Any) -> tuple[float, float]:
            low, high = sorted(((lengths - offset) / rate).tolist())
            return low, high

        axes, slack = [], along(m.tendon_lengthspring[index])
        stiffness = float(m.tendon_stiffness[index]) * rate**2
        if stiffness and slack[0] < slack[1]:
            axes.append(d.Axis(limits=slack, limit_spring=d.Spring(stiffness)))
            stiffness = 0
        armature = float(m.tendon_armature[index]) if hasattr(m, "tendon_armature") else 0.0
        passive = d.Passive(
            armature=armature * rate**2,
            damping=float(m.tendon_damping[index]) * rate**2,
            stiffness=stiffness,
            rest=slack[0] if stiffness else 0.0,
        )
        axis = d.Axis(
            limits=along(m.tendon_range[index]) if m.tendon_limited[index] else _UNLIMITED,
            drive=self._drives.get(index),
            friction=float(m.tendon_frictionloss[index]) * abs(rate),
            passive=None if passive == d.Passive() else passive,
        )
        return [axis, *axes] if axis != d.Axis(limits=_UNLIMITED) else axes


def _merge(axis: d.Axis, joint: Joint) -> bool:
    """Adds a tendon's forces to its only joint. Returns whether a joint can hold them."""
    (low, high), (own_low, own_high) = axis.limits or _UNLIMITED, joint.limits or _UNLIMITED
    limits = max(low, own_low), min(high, own_high)
    if axis.limit_spring or limits[0] > limits[1]:
        return False
    if limits != (own_low, own_high):
        joint.limits = limits
        joint.start_within_limits()
    passive = axis.passive or d.Passive()
    if stiffness := joint.stiffness + passive.stiffness:
        joint.rest += (passive.rest - joint.rest) * passive.stiffness / stiffness
    joint.stiffness = stiffness
    joint.armature += passive.armature
    joint.damping += passive.damping
    joint.friction += axis.friction
    return True
