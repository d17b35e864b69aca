"""Skeletons and their poses, as plain data."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass
from typing import Any, NamedTuple

from numpy.typing import ArrayLike

from tumble import _core
from tumble.physics import Capsule, Quaternion, Shape, Sphere, Vector3


@dataclass(frozen=True)
class Bone:
    """A bone at rest, in its skeleton's space. It turns about `start`, where it joins its parent.

    It collides as a capsule from `start` to `end`, or as `shape` placed midway between them. With
    a `hinge_axis` it turns only about that, within `limits`. Otherwise it twists about its length
    within `twist_limits`, and swings within `swing_limit` of `swing_center`, as a BallJoint does.
    """

    name: str
    parent: str | None
    start: ArrayLike
    end: ArrayLike
    radius: float | None = None  # m; a fifth of its length if not given.
    _: KW_ONLY
    shape: Shape | None = None
    mass: float | None = None  # kg; that of as much water if not given.
    rotation: ArrayLike = (0, 0, 0, 1)  # Of its own frame at rest, as its animations have it.
    hinge_axis: ArrayLike | None = None
    limits: Sequence[float] | None = None
    swing_limit: float | Sequence[float] | None = 45
    swing_axis: ArrayLike | None = None
    swing_center: ArrayLike | None = None  # A direction; the bone's own if not given.
    twist_limits: Sequence[float] | None = (-20, 20)


class BoneTransform(NamedTuple):
    """Where a bone starts and how it is turned, in the world."""

    position: Vector3
    rotation: Quaternion


Pose = Mapping[str, BoneTransform | ArrayLike]


def ends(bone: Bone) -> tuple[Vector3, Vector3]:
    start, end = _core.check_point(bone.start, "start", 3), _core.check_point(bone.end, "end", 3)
    if start == end:
        raise ValueError(f"start and end are the same point, {start}")
    return start, end


def solid(bone: Bone, start: Vector3, end: Vector3) -> tuple[Shape, Quaternion]:
    """Its shape, and how that is turned in the skeleton's space."""
    if bone.shape is not None:
        return bone.shape, Quaternion.identity
    length = start.distance(end)
    radius = length / 5 if bone.radius is None else _core.check_size(bone.radius, "radius")
    shape = Capsule(radius, length) if length > 2 * radius else Sphere(radius)
    return shape, Quaternion.from_to_rotation(Vector3.up, end - start)


def parents_first(given: Iterable[Bone]) -> list[Bone]:
    """Checks that the bones make one tree."""
    bones: dict[str, Bone] = {}
    children: dict[str | None, list[Bone]] = defaultdict(list)
    for bone in given:
        if not isinstance(bone, Bone) or not isinstance(bone.name, str):
            raise TypeError(f"bones must each be a Bone with a str as its name, got {bone!r}")
        if bone.name in bones:
            raise ValueError(f"bones has two called {bone.name!r}")
        bones[bone.name] = bone
        children[bone.parent].append(bone)
    for parent, (child, *_) in children.items():
        if parent is not None and parent not in bones:
            raise ValueError(f"the parent of {child.name!r}, {parent!r}, is not among the bones")
    ordered = children[None]
    if len(ordered) != 1:
        roots = [bone.name for bone in ordered]
        raise ValueError(f"bones must have exactly one without a parent, got {roots}")
    for bone in ordered:
        ordered += children[bone.name]
    if lost := sorted(bones.keys() - {bone.name for bone in ordered}):
        raise ValueError(f"the parents of {lost} make a loop")
    return ordered


def local_rotations(
    pose: Pose, parents: Mapping[str, str | None], rest: Mapping[str, Quaternion]
) -> dict[str, Quaternion]:
    """Each bone's rotation in its parent's frame, the root's in the world; `rest` where unnamed."""
    if not isinstance(pose, Mapping):
        raise TypeError(f"pose must map bones' names to rotations or transforms, got {pose!r}")
    for name in pose:
        if name not in parents:
            raise ValueError(f"pose names {name!r}, but the bones are {', '.join(parents)}")
    local: dict[str, Quaternion] = {}
    world: dict[str | None, Quaternion] = {None: Quaternion.identity}
    for name, parent in parents.items():
        given: Any = pose.get(name, rest[name])
        if isinstance(given, BoneTransform):
            turn = _core.check_rotation(given.rotation, f"pose[{name!r}]")
            local[name] = world[parent].inverse * turn
        else:
            local[name] = _core.check_rotation(given, f"pose[{name!r}]")
        world[name] = world[parent] * local[name]
    return local
