"""An articulation of one world.

It holds no state: its joints carry its name among their settings, so whatever keeps or copies
joints keeps it too.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import replace
from math import inf, radians
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike

from tumble import _core
from tumble.physics.arrays import Floats, read_only
from tumble.physics.articulations import inverse_kinematics
from tumble.physics.articulations.joint_space import JointSpaceView, JointValues
from tumble.physics.articulations.tree import LinkLike, Tree, can_be_in_tree, trees_of
from tumble.physics.body import AnyBody
from tumble.physics.collider import checked_name
from tumble.physics.joints.base import AnyJoint, Joint
from tumble.physics.joints.design import SWING_Y, TWIST
from tumble.physics.joints.freedoms import Freedom
from tumble.physics.joints.joints3d import BallJoint
from tumble.physics.joints.settings import Drive, Passive, check_max_speed

if TYPE_CHECKING:
    from tumble.physics.world import AnyWorld

_CHECKS: dict[str, Any] = {"max_force": _core.check_limit, "max_speed": check_max_speed}


class _Settings:
    """One field of every freedom's `Drive` or `Passive`, or with no `absent` value, a number."""

    def __init__(self, setting: str, field: str, absent: Any, doc: str) -> None:
        self._setting, self._field, self._absent = setting, field, absent
        self.__doc__ = doc

    def __set_name__(self, owner: type, name: str) -> None:
        self._name = name

    def __get__(self, robot: Articulation, kind: object = None) -> Floats:
        if robot is None:
            return self
        values = [freedom.get(self._setting) for freedom in robot._tree.freedoms]
        if self._absent:
            values = [getattr(value or self._absent, self._field) for value in values]
        return read_only(np.array(values, float))

    def __set__(self, robot: Articulation, value: JointValues) -> None:
        check = _CHECKS.get(self._field, _core.check_not_negative)
        numbers = [check(x, self._name) for x in robot._joint_rows(value, self._name).tolist()]
        changes: dict[AnyJoint, dict[str, Any]] = defaultdict(dict)
        for freedom, number in zip(robot._tree.freedoms, numbers, strict=True):
            new: Any = number
            if self._absent:
                new = replace(freedom.get(self._setting) or self._absent, **{self._field: number})
            for name, setting in freedom.changes({self._setting: new}).items():
                if changes[freedom.joint].setdefault(name, setting) != setting:
                    fault = f"must be the same for the three columns of {freedom.joint!r}"
                    raise ValueError(f"{self._name} {fault}")
        for joint in changes:
            joint._require_alive()
        for joint, own in changes.items():
            joint._change(own)


class Articulation(JointSpaceView):
    """A tree of bodies and joints, seen in joint space. Positions are radians or metres.

    In each joint `a` is the child and `b` its parent. The columns are in the order in which the
    joints were added to the world. It is listed in `world.articulations`, by `name` or else by
    that of its first link.
    """

    __slots__ = ("_known", "_world")
    _leading = ()
    _where = None, None

    drive_stiffness = _Settings("drive", "stiffness", Drive(), "N·m/rad or N/m.")
    drive_damping = _Settings("drive", "damping", Drive(), "N·m·s/rad or N·s/m.")
    max_forces = _Settings("drive", "max_force", Drive(), "Caps a drive and joint force together.")
    max_speeds = _Settings("drive", "max_speed", Drive(), "Of the drives. rad/s or m/s.")
    joint_armature = _Settings("passive", "armature", Passive(), "kg·m² or kg.")
    joint_damping = _Settings("passive", "damping", Passive(), "N·m·s/rad or N·s/m.")
    joint_friction = _Settings("friction", "", None, "N·m or N.")

    def __init__(self, joints: Iterable[AnyJoint], name: str | None = None) -> None:
        name = checked_name(name)
        self._known = Tree(_checked_joints(joints))
        self._world = self.joints[0]._world
        self.name = self.links[0].name if name is None else name

    @classmethod
    def _of(cls, joints: Iterable[AnyJoint]) -> Articulation:
        found = object.__new__(cls)
        found._known = Tree(list(joints))
        found._world = found.joints[0]._world
        return found

    @property
    def _tree(self) -> Tree:  # type: ignore[override]
        self._known = self._known.renewed()
        return self._known

    @property
    def name(self) -> str:
        return str(self.joints[0]._settings.get("articulation", self.links[0].name))

    @name.setter
    def name(self, name: str) -> None:
        if not isinstance(name, str):
            raise TypeError(f"name must be a str, got {name!r}")
        for joint in self.joints:
            joint._require_alive()
        for joint in self.joints:
            joint._settings = joint._settings | {"articulation": checked_name(name)}

    @property
    def joints(self) -> tuple[AnyJoint, ...]:
        """Fixed ones too, which have no column."""
        return self._known.joints

    @property
    def links(self) -> tuple[Any, ...]:
        """The base, and then each joint's child."""
        return self._known.links

    @property
    def base(self) -> Any:
        """The body that it hangs from, or None for the world. A kinematic one is a fixed base."""
        return self._known.base

    @property
    def is_removed(self) -> bool:
        """Whether any of its joints is. `world.articulations` then lists what is left."""
        return any(joint.is_removed for joint in self.joints)

    @property
    def joint_limits(self) -> Floats:
        """(lower, upper) for each column, in radians or metres. They may be infinite."""
        return read_only(np.array([_limits_of(f) for f in self._tree.freedoms]).reshape(-1, 2))

    def link(self, name: str) -> Any:
        """The first link with this name."""
        return self._known.link_named(name)

    def link_pose(self, link: LinkLike, joint_positions: JointValues) -> tuple[Any, Any]:
        """The position and rotation that a link would have. Nothing moves."""
        rows = self._joint_rows(joint_positions, "joint_positions")
        frame = self._tree.frame_of(link, self._world)
        return frame.placed(self._kinematics(frame, None, rows)[0].tolist())

    def inverse_kinematics(
        self,
        link: LinkLike,
        position: ArrayLike | None,
        rotation: ArrayLike | None = None,
        *,
        point: ArrayLike | None = None,
        start: JointValues | None = None,
        restarts: int = 20,
    ) -> Floats:
        """Joint positions that bring a link to a position, a rotation or both. Nothing moves.

        `point` is in the link's frame. The search keeps limits and couplings, and begins at `start`
        or else at the present positions. If that fails it tries up to `restarts` other places, and
        if they all fail it returns the nearest that the first try came.
        """
        begin = self.joint_positions if start is None else start
        search = inverse_kinematics.Search(self, link, position, rotation, point)
        tries = _core.check_whole(restarts, "restarts", 0, 10_000)
        return search.solve(self._joint_rows(begin, "joint_positions"), tries)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Articulation) and self.joints == other.joints

    def __hash__(self) -> int:
        return hash(self.joints)

    def __reduce__(self) -> tuple[Any, ...]:
        return open_articulation, (self.joints,)

    def __repr__(self) -> str:
        return f"<Articulation {self.name!r} with {self._known.count} degrees of freedom>"


def open_articulation(joints: tuple[AnyJoint, ...]) -> Articulation:
    """Pickles name this."""
    return Articulation._of(joints)


def articulations_of(world: AnyWorld) -> tuple[Articulation, ...]:
    by_name: dict[str, list[AnyJoint]] = defaultdict(list)
    for joint in world.joints:
        name = joint._require_native().settings.get("articulation")
        if name is not None and can_be_in_tree(joint):
            by_name[name].append(joint)
    found = [Articulation._of(tree) for joints in by_name.values() for tree in trees_of(joints)]
    return tuple(sorted(found, key=lambda robot: robot.joints[0].id))


def _checked_joints(given: Iterable[AnyJoint]) -> list[AnyJoint]:
    if not isinstance(given, Iterable):
        raise TypeError(f"joints must be a list of joints, got {given!r}")
    joints = list(given)
    if not joints:
        raise ValueError("joints must not be empty")
    parents: dict[AnyBody, AnyJoint] = {}
    for joint in joints:
        if not isinstance(joint, Joint):
            raise TypeError(f"joints must be joints, got {joint!r}")
        joint._require_alive()
        joint._require_native()
        if joint._world is not joints[0]._world:
            raise ValueError(f"joints belong to different worlds: {joints[0]!r} and {joint!r}")
        if not can_be_in_tree(joint):
            raise ValueError(
                f"joints must be hinge, slider, ball, fixed or configurable ones that hold their "
                f"child `a`, got {joint!r}. Leave it out: it acts all the same"
            )
        if joint.a in parents:
            raise ValueError(
                f"joints must make a tree, but {joint.a.name!r} is the child `a` of both "
                f"{parents[joint.a]!r} and {joint!r}. Give each joint its child first, and "
                "leave out one that closes a loop"
            )
        parents[joint.a] = joint
    trees = trees_of(joints)
    if sum(map(len, trees)) < len(joints):
        raise ValueError("joints must make a tree, but they make a loop. Leave out one of them")
    if len(trees) > 1:
        first, second = trees[0][0], trees[1][0]
        raise ValueError(f"joints must make one tree, but {first!r} and {second!r} are apart")
    return joints


def _limits_of(freedom: Freedom) -> tuple[float, float]:
    joint = freedom.joint
    limits = freedom.get("limits")
    if isinstance(joint, BallJoint) and freedom.coordinate == TWIST:
        limits = joint.twist_limits
    low, high = limits or (-inf, inf)
    if freedom.coordinate >= SWING_Y and (cone := getattr(joint, "swing_limit", None)) is not None:
        widest = cone[freedom.coordinate - SWING_Y] if isinstance(cone, tuple) else cone
        low, high = max(low, -widest), min(high, widest)
    return (radians(low), radians(high)) if freedom.is_angular else (low, high)
