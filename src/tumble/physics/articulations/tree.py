"""How an articulation's joints hang together, and which column each of their freedoms has."""

from __future__ import annotations

import math
from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple, Protocol

from tumble import _core
from tumble._core import Quaternion, Vector2, Vector3
from tumble.physics.body import AnyBody, BodyBase
from tumble.physics.joints import shared
from tumble.physics.joints.base import AnyJoint
from tumble.physics.joints.design import RADIAL
from tumble.physics.joints.joints3d import BallJoint, ConfigurableJoint

KINDS = shared.Hinge, shared.Slider, shared.Fixed, BallJoint, ConfigurableJoint


class _Object(Protocol):
    @property
    def transform(self) -> Any: ...


Mount = AnyBody | _Object
LinkLike = Mount | str


class LinkFrame(NamedTuple):
    """A link by the core's number for it, and in 3D the pose of something that is fixed to it."""

    number: int
    position: Any = None
    rotation: Any = None

    def placed(self, pose: list[float]) -> tuple[Any, Any]:
        """Its position and rotation in the world, given the link's pose as the core holds it."""
        if len(pose) == 4:
            return Vector2(*pose[:2]), math.degrees(math.atan2(pose[3], pose[2]))
        position, rotation = Vector3(*pose[:3]), Quaternion(*pose[3:])
        if self.position is None:
            return position, rotation
        return position + rotation * self.position, rotation * self.rotation


def _is_object(thing: object, dimensions: int) -> bool:
    return hasattr(thing, "_transform") and dimensions == 3


def mount_of(thing: Any, dimensions: int) -> tuple[Any, Any, Any]:
    """For an object in 3D, the body that it is fixed to and its pose there. Else it has no pose."""
    if not _is_object(thing, dimensions) or (body := thing._transform._body()) is None:
        return thing, None, None
    position = body.inverse_transform_point(thing._transform.position)
    return body, position, body.rotation.inverse * thing._transform.rotation


def can_be_in_tree(joint: AnyJoint) -> bool:
    is_pinned = getattr(joint, "use_connected_anchor", True)
    return isinstance(joint, KINDS) and joint.a is not None and is_pinned


def trees_of(joints: Iterable[AnyJoint]) -> list[list[AnyJoint]]:
    """Sorts joints into trees, each with parents first. Those that would close a loop are left out.

    Trees that share only the world are apart.
    """
    by_child: dict[AnyBody, AnyJoint] = {}
    for joint in joints:
        by_child.setdefault(joint.a, joint)
    below: dict[object, list[AnyJoint]] = defaultdict(list)
    tops: dict[object, list[AnyJoint]] = defaultdict(list)
    for joint in by_child.values():
        (below if joint.b in by_child else tops)[joint.b or joint].append(joint)
    for tree in tops.values():
        for joint in tree:
            tree += below[joint.a]
    return list(tops.values())


class Tree:
    """Joints that are known to make one tree. Their columns are in the order of their ids."""

    def __init__(self, joints: Sequence[AnyJoint]) -> None:
        self.joints = tuple(sorted(joints, key=lambda joint: joint.id))
        (ordered,) = trees_of(self.joints)
        self.base: AnyBody | None = ordered[0].b
        self.dimensions = ordered[0]._dimensions
        self.base_columns = 6 if self.dimensions == 3 else 3
        self.freedoms = [f for j in self.joints for f in j._freedoms() if f.coordinate < RADIAL]
        self.count = len(self.freedoms)
        self.ball_columns = [
            i for i, f in enumerate(self.freedoms) if isinstance(f.joint, BallJoint)
        ]
        columns = {(f.joint, f.coordinate): i for i, f in enumerate(self.freedoms)}
        self.native = _core.Articulation(
            [joint._require_native() for joint in ordered],
            [columns.get((joint, index), -1) for joint in ordered for index in range(RADIAL)],
        )
        self._numbers = {joint.a.id: number for number, joint in enumerate(ordered)}
        if self.base is not None:
            self._numbers[self.base.id] = -1
        # Only a configurable joint's freedoms depend on its settings.
        self._designs: list[tuple[Any, object]] = [
            (j._native, j._require_native().settings)
            for j in self.joints
            if isinstance(j, ConfigurableJoint)
        ]

    def renewed(self) -> Tree:
        """Itself, unless a configurable joint has been changed."""
        for native, settings in self._designs:
            if native.settings is not settings:
                return Tree(self.joints)
        return self

    @property
    def links(self) -> tuple[AnyBody, ...]:
        return (*filter(None, [self.base]), *(joint.a for joint in self.joints))

    @property
    def names(self) -> tuple[str, ...]:
        return tuple(
            f"{f.joint.name}.{f.name}"
            if isinstance(f.joint, BallJoint | ConfigurableJoint)
            else f.joint.name
            for f in self.freedoms
        )

    def link_named(self, name: str) -> AnyBody:
        if not isinstance(name, str):
            raise TypeError(f"name must be a str, got {name!r}")
        for body in self.links:
            if body.name == name:
                return body
        raise ValueError(f"there is no link {name!r} among {[body.name for body in self.links]}")

    def frame_of(self, link: LinkLike, world: Any) -> LinkFrame:
        """`link` is of `world`, which may be the one that the tree's world is a copy of."""
        found: Any = self._named(link, world) if isinstance(link, str) else link
        if not _is_object(found, self.dimensions) and not isinstance(found, BodyBase):
            raise TypeError(f"link must be a body, an object on one, or a name, got {link!r}")
        body, *pose = mount_of(found, self.dimensions)
        if (
            not isinstance(body, BodyBase)
            or body._world is not world
            or body.id not in self._numbers
        ):
            raise ValueError(f"link must be one of the articulation's, got {link!r}")
        return LinkFrame(self._numbers[body.id], *pose)

    def _named(self, name: str, world: Any) -> Any:
        """A link, or else an object that is fixed to one."""
        bodies = [world._find(link.id) for link in self.links]
        if found := next((body for body in bodies if body and body.name == name), None):
            return found
        for body in filter(None, bodies):
            below = [body._game_object._transform] if body._game_object else []
            for transform in below:
                if transform._game_object.name == name:
                    return transform._game_object
                below += (child for child in transform.children if child._body() is body)
        return self.link_named(name)
