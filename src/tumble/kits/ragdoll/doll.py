"""The ragdoll itself, and its three modes."""

from __future__ import annotations

import copy
import itertools
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from math import fsum, inf
from types import MappingProxyType
from typing import Any, Literal, NamedTuple, Protocol, Self

from numpy.typing import ArrayLike

from tumble import _core
from tumble.errors import RemovedError
from tumble.kits.ragdoll.humanoid import humanoid_bones
from tumble.kits.ragdoll.limb import Limb
from tumble.kits.ragdoll.skeleton import Bone, BoneTransform, Pose, local_rotations, parents_first
from tumble.kits.upright import upright
from tumble.physics import (
    BallJoint,
    HingeJoint,
    PhysicsMaterial,
    Quaternion,
    Rigidbody,
    Vector3,
    World,
)
from tumble.physics.collider import checked_name
from tumble.physics.layers import Layer

_Mode = Literal["limp", "powered", "kinematic"]


class Motion(Protocol):
    """A rigid motion of the whole doll."""

    def point(self, point: Any) -> Any: ...
    def vector(self, vector: Any) -> Any: ...
    def rotation(self, rotation: Any) -> Any: ...


class Handover(NamedTuple):
    """How the doll was when an animation took it over."""

    time: float
    bones: dict[str, BoneTransform]  # Each in its parent's frame.
    velocity: Vector3  # Of the root.

    def carried(self, root: str, move: Motion) -> Handover:
        bones = self.bones.copy()
        if old := bones.get(root):
            bones[root] = BoneTransform(move.point(old.position), move.rotation(old.rotation))
        return Handover(self.time, bones, move.vector(self.velocity))


class Ragdoll:
    """A body for each bone, joined to its parent's. It starts limp, in its rest pose.

    `position` and `rotation` place the skeleton. If `mass` is given, the bones' masses are scaled
    to add up to it. A pose maps bones' names to rotations in their parents' frames, or to
    `BoneTransform`s in the world; a bone that it leaves out is at rest.
    """

    def __init__(
        self,
        world: World,
        bones: Iterable[Bone],
        position: ArrayLike = (0, 0, 0),
        *,
        rotation: ArrayLike = (0, 0, 0, 1),
        mass: float | None = None,
        material: PhysicsMaterial | None = None,
        layer: Layer = 0,
        name: str | None = None,
    ) -> None:
        _check_world(world)
        self.name = checked_name(name) or "Ragdoll"
        self.user_data: Any = None
        self._world = world
        self._bodies: dict[str, Rigidbody] = {}
        self._limbs: dict[str, Limb] = {}
        place = BoneTransform(
            _core.check_point(position, "position", 3), _core.check_rotation(rotation, "rotation")
        )
        mass = None if mass is None else _core.check_size(mass, "mass")
        try:
            for bone in parents_first(bones):
                self._bodies[bone.name] = body = world.add_rigidbody(
                    material=material, layer=layer, name=f"{self.name} {bone.name}"
                )
                parent = None if bone.parent is None else self._limbs[bone.parent]
                with _blaming(bone):
                    self._limbs[bone.name] = Limb(body, bone, parent, place)
            scale = 1 if mass is None else mass / self.mass
            for body in self._bodies.values():
                body.mass *= scale
            self._join(place.rotation * Vector3.up)
        except BaseException:
            self._remove_bodies()
            raise
        self._root = next(iter(self._limbs))

    @classmethod
    def humanoid(
        cls,
        world: World,
        position: ArrayLike = (0, 0, 0),
        height: float = 1.8,
        mass: float = 70,
        **options: Any,
    ) -> Self:
        """A person of 16 bones, facing −Z, with the point between the feet at `position`.

        Unless it is given a `rotation`, it stands along the world's up.
        """
        _check_world(world)
        options.setdefault("rotation", upright(world))
        bones = humanoid_bones(_core.check_size(height, "height"))
        return cls(world, bones, position, mass=_core.check_size(mass, "mass"), **options)

    @classmethod
    def _around(cls, name: str, limbs: list[Limb]) -> Self:
        """A limp one of limbs that exist already, parents first."""
        doll = cls.__new__(cls)
        doll.name, doll.user_data = name, None
        doll._take(limbs)
        return doll

    def _take(self, limbs: list[Limb]) -> None:
        self._limbs = {limb.bone.name: limb for limb in limbs}
        self._bodies = {name: limb.body for name, limb in self._limbs.items()}
        self._root = limbs[0].bone.name
        self._world = limbs[0].body._world  # type: ignore[assignment]

    def _copy(self, copies: dict[int, Any], move: Motion) -> Self:
        """One like it of the copies of its bodies and joints, which are listed by `id()`."""
        limbs: dict[Limb | None, Limb] = {}
        for old in self._limbs.values():
            new = limbs[old] = copy.copy(old)
            new.body = copies.get(id(old.body)) or lost_body(self._world)
            new.parent, new.carried = limbs.get(old.parent), []
            is_joined = new.parent is not None and not new.parent.body.is_removed
            new.joint = copies.get(id(old.joint)) if is_joined else None
        twin = copy.copy(self)
        twin._take(list(limbs.values()))
        mode, start = self._standing
        twin._set_mode(mode, start and start.carried(self._root, move))
        return twin

    def _join(self, up: Vector3) -> None:
        bodies, world = list(self._bodies.values()), self._world
        levels = {x: up.dot(x.world_center_of_mass) for x in bodies}
        tips = [limb.body for limb in self._limbs.values() if len(limb.carried) == 1]
        low, high = min(levels.values()), max(levels.values())
        feet = {x for x in tips if levels[x] - low < 0.1 * (high - low)}
        mass = self.mass
        height = fsum(x.mass * (levels[x] - low) for x in bodies) / mass
        for limb in self._limbs.values():
            with _blaming(limb.bone):
                limb.join(world, 0 if feet.isdisjoint(limb.carried) else mass, height)
        for a, b in itertools.combinations(bodies, 2):
            if world.closest_points(a.colliders[0], b.colliders[0]).distance < 0:
                world.ignore_collision(a, b)

    @property
    def bodies(self) -> Mapping[str, Rigidbody]:
        """By bone, parents first. A body's position and rotation are its bone's."""
        return MappingProxyType(self._bodies)

    @property
    def joints(self) -> tuple[BallJoint | HingeJoint, ...]:
        """One for each bone but the root, with the bone's body as its `a`."""
        return tuple(x.joint for x in self._limbs.values() if x.joint and not x.joint.is_removed)

    @property
    def mass(self) -> float:
        return fsum(body.mass for body in self._bodies.values() if not body.is_removed)

    @property
    def mode(self) -> _Mode:
        """What `go_limp`, `drive_to` or `follow` last made it."""
        return self._standing[0]

    @property
    def _standing(self) -> tuple[_Mode, Handover | None]:
        """The world holds it, so that it is part of every snapshot."""
        return self._world._ragdolls.get(self._bodies[self._root].id, ("limp", None))  # type: ignore[no-any-return]

    @property
    def pose(self) -> dict[str, BoneTransform]:
        """Each bone in the world."""
        return {k: BoneTransform(x.body.position, x.body.rotation) for k, x in self._live().items()}

    @property
    def local_pose(self) -> dict[str, Quaternion]:
        """Each bone's rotation in its parent's frame; the root's is in the world."""
        return {name: limb.local().rotation for name, limb in self._attached().items()}

    @property
    def is_sleeping(self) -> bool:
        return all(limb.body.is_sleeping for limb in self._live().values())

    @property
    def is_removed(self) -> bool:
        return all(body.is_removed for body in self._bodies.values())

    def go_limp(self) -> None:
        """Lets it fall. Each bone keeps its velocity."""
        self._become("limp")
        for limb in self._limbs.values():
            limb.relax()

    def drive_to(self, pose: Pose, strength: float = 1, max_torque: float = inf) -> None:
        """Turns the joints towards a pose until told otherwise. Nothing holds the root.

        At `strength` 1, a limb held out level sags by about a degree at each joint.
        """
        strength = _core.check_not_negative(strength, "strength")
        max_torque = _core.check_limit(max_torque, "max_torque")
        rotations = self._rotations(pose)
        self._become("powered")
        for name, limb in self._limbs.items():
            limb.drive(rotations[name], strength, max_torque)

    def follow(self, pose: Pose, position: ArrayLike | None = None, blend: float = 0.3) -> None:
        """Makes it kinematic, and moves it to a pose in the next step. Call it before each step.

        The root goes to `position`, or else to the pose's if it has one. For `blend` seconds after
        a change of mode, the doll eases from where it was into the poses that it is given.
        """
        blend = _core.check_not_negative(blend, "blend")
        rotations, limbs = self._rotations(pose), self._attached()
        if position is None and isinstance(root := pose.get(self._root), BoneTransform):
            position = root.position
        goal = None if position is None else _core.check_point(position, "position", 3)
        start = self._standing[1]
        if start is None:
            bones = {name: limb.local() for name, limb in limbs.items()}
            start = Handover(self._world.time, bones, self._bodies[self._root].velocity)
        self._become("kinematic", start)
        elapsed = self._world.time + self._world.fixed_delta_time - start.time
        t = min(elapsed / blend, 1) if blend else 1
        share = t * t * (3 - 2 * t)
        placed: dict[Limb, BoneTransform] = {}
        for name, limb in limbs.items():
            point, turn = start.bones[name]
            turn = turn.slerp(rotations[name], share)
            if limb.parent is not None:
                origin, above = placed[limb.parent]
                point, turn = origin + above * (point + (limb.offset - point) * share), above * turn
            elif goal is None:
                # A write to a transform above it has sent the body on, but not yet moved it.
                owner = limb.body._game_object
                point = owner._transform._frame().position if owner else limb.body.position
            else:
                point += start.velocity * min(elapsed, blend)
                point += (goal - point) * share
            placed[limb] = BoneTransform(point, turn)
            limb.body.move_position(point)
            limb.body.move_rotation(turn)

    def remove(self) -> None:
        """Takes its bodies and joints out of the world."""
        self._live()
        self._remove_bodies()
        self._set_mode("limp")

    def _remove_bodies(self) -> None:
        for body in self._bodies.values():
            if not body.is_removed:
                self._world.remove(body)

    def _live(self) -> dict[str, Limb]:
        live = {name: limb for name, limb in self._limbs.items() if not limb.body.is_removed}
        if not live:
            raise RemovedError("this ragdoll was removed from its world")
        return live

    def _attached(self) -> dict[str, Limb]:
        """The limbs that whole joints still tie to the root."""
        attached: dict[str, Limb] = {}
        for name, limb in self._live().items():
            joint = limb.joint
            is_whole = joint is not None and not (joint.is_removed or joint.is_broken)
            if limb.parent is None or (is_whole and limb.bone.parent in attached):
                attached[name] = limb
        return attached

    def _rotations(self, pose: Pose) -> dict[str, Quaternion]:
        parents = {name: limb.bone.parent for name, limb in self._limbs.items()}
        rest = {name: limb.rest for name, limb in self._limbs.items()}
        owner = self._bodies[self._root]._game_object
        if owner and owner._rig and (turn := owner._rig.rest_in_world()):
            rest[self._root] = turn
        return local_rotations(pose, parents, rest)

    def _become(self, mode: _Mode, handover: Handover | None = None) -> None:
        live = self._live()
        if "kinematic" in (mode, self.mode):  # Otherwise a bone that the user holds stays held.
            carried = self._attached() if mode == "kinematic" else {}
            for name, limb in live.items():
                limb.body.is_kinematic = name in carried
        self._set_mode(mode, handover)

    def _set_mode(self, mode: _Mode, handover: Handover | None = None) -> None:
        key = self._bodies[self._root].id
        self._world._ragdolls[key] = mode, handover
        if mode == "limp":
            del self._world._ragdolls[key]

    def __repr__(self) -> str:
        state = "removed" if self.is_removed else self.mode
        return f"<Ragdoll {self.name!r} of {len(self._bodies)} bones, {state}>"


def lost_body(world: World) -> Rigidbody:
    """A removed body, for a bone that a copy lacks. Poses may still name that bone."""
    body = world.add_rigidbody()
    world.remove(body)
    return body


def _check_world(world: World) -> None:
    if not isinstance(world, World):
        raise TypeError(f"world must be a 3D World, got {world!r}")


@contextmanager
def _blaming(bone: Bone) -> Iterator[None]:
    try:
        yield
    except (TypeError, ValueError) as error:
        raise type(error)(f"bone {bone.name!r}: {error}") from None
