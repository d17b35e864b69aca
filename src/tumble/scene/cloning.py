"""Copies of objects, with all that is below them and the joints and references between them."""

from __future__ import annotations

import copy
import functools
from collections import deque
from types import MethodType
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from tumble import _core
from tumble.physics import Joint, Quaternion, Vector3
from tumble.physics.body import AnyBody
from tumble.physics.joints.shared import Hinge
from tumble.scene import bodies, mounts, soft_bodies
from tumble.scene.carrying import Move, carried_end, carried_pulleys
from tumble.scene.game_object import GameObject
from tumble.scene.lifetime import destroy_now
from tumble.scene.ragdolls import Rig, rig_below
from tumble.scene.scripts.behaviour import Behaviour
from tumble.scene.scripts.tasks import Task
from tumble.scene.transform import Transform

_IMMUTABLE = frozenset({type(None), bool, int, float, str, Vector3, Quaternion})
_COPY_HOOKS = (
    "__copy__",
    "__reduce_ex__",
    "__reduce__",
    "__getstate__",
    "__setstate__",
    "__slots__",
    "__new__",
)


def clone(
    original: GameObject,
    top: GameObject,
    parent: Transform | None,
    position: ArrayLike | None,
    rotation: ArrayLike | None,
    active: bool | None,
) -> GameObject:
    """Makes `top` a copy. The core copies the transforms, the bodies and the colliders."""
    scene, cloner = original._scene, _Cloner(original, top)
    with scene._world._lock.mutex, scene._worlds[-1]._lock.mutex:
        nodes, parts, refits = original._transform._clone(parent, position, rotation, active)
        cloner.copy_objects(nodes)
        if parts:
            cloner.copy_parts(parts)
    try:
        if parts:
            cloner.link_parts(refits)
        if scene._world._soft_bodies or scene._worlds[-1]._soft_bodies:
            cloner.copy_soft_bodies()
        cloner.copy_ignored_pairs()
        scripts = cloner.copy_scripts()
    except BaseException:
        destroy_now(scene, top)
        raise
    if scripts:
        scene._loop.add(*[owner._attach(behaviour) for owner, behaviour in scripts])
    return top


@functools.lru_cache(256)
def _copies_plainly(kind: type) -> bool:
    """Whether `copy.copy` would only copy an instance's `__dict__`, which is quicker by hand."""
    return not any(name in vars(base) for base in kind.__mro__[:-1] for name in _COPY_HOOKS)


class ValueCopier:
    """Copies scripts and their fields. References to things that have copies lead to those."""

    __slots__ = ("copies",)

    def __init__(self) -> None:
        self.copies: dict[int, Any] = {}  # By the original's id.

    def shallow_copy(self, model: Behaviour) -> Behaviour:
        kind: Any = type(model)
        made: Behaviour
        if _copies_plainly(kind):
            made = object.__new__(kind)
            vars(made).update(vars(model))
        else:
            made = copy.copy(model)
        self.copies[id(model)] = made
        return made

    def copy_fields(self, made: Behaviour) -> None:
        """Completes a shallow copy, once all that it may refer to has a copy."""
        fields = vars(made)
        fields["_tumble_script"] = None
        for name, value in fields.items():
            if type(value) not in _IMMUTABLE:
                fields[name] = self.value(value)

    def value(self, value: Any) -> Any:
        """A script's field: containers are copied, and references into the original redirected."""
        if id(value) in self.copies:
            return self.copies[id(value)]
        if isinstance(value, list | dict | set | deque):
            # A subclass keeps what it was made with, such as a default factory.
            made: Any = copy.copy(value)
            self.copies[id(value)] = made
            made.clear()
            if isinstance(value, dict):
                for key, item in value.items():
                    made[self.value(key)] = self.value(item)
            else:
                (made.update if isinstance(value, set) else made.extend)(map(self.value, value))
            return made
        if isinstance(value, tuple) and hasattr(value, "_make"):  # A named tuple.
            return value._make(map(self.value, value))
        if type(value) is tuple:
            return tuple(map(self.value, value))
        if isinstance(value, MethodType):
            return MethodType(value.__func__, self.value(value.__self__))
        if isinstance(value, Task):  # The copy starts its own.
            return None
        return value.copy() if isinstance(value, np.ndarray) else value


class _Cloner(ValueCopier):
    __slots__ = ("_linked", "_objects", "_original", "_parts", "_top")

    def __init__(self, original: GameObject, top: GameObject) -> None:
        self._original, self._top = original, top
        self.copies = {}
        # Originals, each with its copy. The parts are bodies, colliders, characters and vehicles.
        self._objects: list[tuple[GameObject, GameObject]] = []
        self._parts: list[tuple[Any, Any]] = []
        self._linked: list[tuple[Any, Any]] = []  # Parts with an effector or an ignored pair.

    def copy_objects(self, nodes: list[tuple[int, Transform]]) -> None:
        scene, copies = self._top._scene, self.copies
        for key, transform in nodes:
            old = scene._objects[key]
            new = GameObject(scene, old._name) if self._objects else self._top
            new._tag, new._layer, new._hidden = old._tag, old._layer, old._hidden
            new._color, new._model, new._sprite = old._color, old._model, old._sprite
            new._enter(transform)
            copies[id(old)], copies[id(old._transform)] = new, transform
            self._objects.append((old, new))

    def copy_parts(self, parts: list[Any]) -> None:
        """Makes the objects that stand for the core's new bodies and colliders."""
        worlds, copies = self._top._scene._worlds, self.copies
        for is_2d, is_body, original, slot, key, has_links in parts:
            world = worlds[is_2d]
            table: Any = world._bodies if is_body else world._colliders
            old = table[original]
            copies[id(old)] = table[key] = new = _core.handle(type(old), world, slot, key, old)
            new._adopt(world)
            # A compound trigger's parts report as another object.
            new._game_object = copies.get(id(old._game_object), old._game_object)
            self._parts.append((old, new))
            if has_links:
                self._linked.append((old, new))
        for old, new in self._objects:
            new._rigidbody = copies.get(id(old._rigidbody))
            new._is_body_undecided, new._is_compound = old._is_body_undecided, old._is_compound
            new._shapes = {
                copies[id(part)]: shape for part, shape in old._shapes.items() if id(part) in copies
            }
        for part in (self._top._rigidbody, *self._top._shapes):
            if part is not None and part._name == self._original._name:
                part._name = self._top._name

    def link_parts(self, refits: list[Any]) -> None:
        scene = self._top._scene
        for node, is_2d, *_ in refits:
            bodies.fit_body(scene._objects[node]._transform, 3 - is_2d, self._top._name)
        mounts.refit(scene, refits)
        for old, new in self._linked:
            if effector := getattr(old, "effector", None):
                new._set_effector(effector, **effector._native())
        old_bodies = [
            body
            for old, _ in self._objects
            if (body := old._rigidbody) is not None and (body._world._joints or body._world._kits)
        ]
        if old_bodies:
            self._copy_kits_and_joints(old_bodies)
        for old, new in self._objects:
            if old._rig is not None and (rig := rig_below(old)):
                self._copy_ragdoll(rig, new)

    def copy_soft_bodies(self) -> None:
        copies = self.copies
        made = [
            (old.soft_body, soft_bodies.copy_of(old, new, copies))
            for old, new in self._objects
            if old.soft_body is not None
        ]
        copies.update({id(old): new for old, new in made})
        self._parts += made
        self._linked += made

    def copy_ignored_pairs(self) -> None:
        pairs = [(new, other) for old, new in self._linked for _, other in old._world._ignored(old)]
        for new, other in pairs:
            new._world.ignore_collision(new, self.copies.get(id(other), other))

    def _move(self) -> Move:
        """What takes the original to where the copy stands."""
        return Move(self._original._transform._frame(), self._top._transform._frame())

    def _copy_ragdoll(self, rig: Rig, root: GameObject) -> None:
        doll = self.copies[id(rig.doll)] = rig.doll._copy(self.copies, self._move())
        self._parts.append((rig.doll, doll))
        Rig(doll, root, rig.rest).link()

    def _copy_kits_and_joints(self, old_bodies: list[AnyBody]) -> None:
        copies = self.copies
        kits: list[tuple[Any, Any]] = []
        for body in old_bodies:
            if character := body._character:
                kits.append((character, character._copy(copies[id(character.collider)])))
            if vehicle := body._vehicle:
                made = vehicle._copy(copies[id(body)])
                kits += zip((vehicle, *vehicle._members), (made, *made._members), strict=True)
        copies.update({id(old): new for old, new in kits})
        self._parts += kits
        joints = {
            joint for body in old_bodies for joint in body.joints if (joint.a or joint.b) is body
        }
        if joints:
            move = self._move()
            for joint in sorted(joints, key=lambda joint: joint.id):  # Hinges before their gears.
                self._copy_joint(joint, move)
        for vehicle in filter(None, (body._vehicle for body in old_bodies)):
            vehicle._link_copy(copies)

    def copy_scripts(self) -> list[tuple[GameObject, Behaviour]]:
        """Copies the scripts and all `user_data`, once all that they may refer to has a copy."""
        scripts: list[tuple[GameObject, Behaviour]] = []
        for old, new in self._objects:
            for script in old._scripts:
                scripts.append((new, self.shallow_copy(script.behaviour)))
        for one, other in self._objects + self._parts:
            if one.user_data is not None:
                other.user_data = self.value(one.user_data)
        for _, behaviour in scripts:
            self.copy_fields(behaviour)
        return scripts

    def _copy_joint(self, old: Joint[Any, Any], move: Move) -> None:
        """One that leads out of the copy holds the copy to the same body, or to the world."""
        hinges = tuple(self.copies.get(id(hinge), hinge) for hinge in getattr(old, "_hinges", ()))
        if old.is_broken:
            return
        settings = old._settings | carried_pulleys(old, move)
        new: Any = old._detached_copy(settings)
        new._a, new._b = (self.copies.get(id(body), body) for body in (old.a, old.b))
        if hinges:
            new._hinges = hinges
        for side, body, copied in (("a", old.a, new.a), ("b", old.b, new.b)):
            if body is copied:
                settings.update(carried_end(old, side, move, body))
        self.copies[id(old)] = old._world.add_joint(new)
        if isinstance(old, Hinge):
            new._set_turns(old.angle)
