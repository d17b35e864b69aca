"""Copies of objects, with all that is below them and the joints and references between them."""

from __future__ import annotations

import copy
from collections import deque
from types import MethodType
from typing import Any

import numpy as np

from tumble._core import COLLIDER_SETTINGS
from tumble.physics import Joint, Quaternion, Vector3
from tumble.physics.body import AnyBody
from tumble.physics.collider import AnyCollider
from tumble.physics.joints.shared import Hinge
from tumble.scene import bodies, mounts
from tumble.scene.characters import controller_of
from tumble.scene.frame import ORIGIN, Frame
from tumble.scene.game_object import GameObject
from tumble.scene.lifetime import destroy_now
from tumble.scene.planar import engine_pose, heading
from tumble.scene.scripts.behaviour import Behaviour
from tumble.scene.scripts.tasks import Task
from tumble.scene.transform import Transform
from tumble.scene.values import as_vector

_PLAIN = "_tag", "_layer", "_color", "_model", "_sprite", "_hidden"


def clone(
    original: GameObject, name: str, parent: Transform | None, local: Frame, is_active: bool
) -> GameObject:
    scene, cloner = original._scene, _Cloner(original)
    top = GameObject(scene, name)
    top._enter(parent, local, is_active)
    try:
        behaviours = cloner.fill(top)
    except BaseException:
        destroy_now(scene, top)
        raise
    scripts = [owner._attach(behaviour) for owner, behaviour in behaviours]
    with scene._loop:
        for script in scripts:
            scene._loop.add(script)
    return top


class _Cloner:
    def __init__(self, original: GameObject) -> None:
        self._sources = [t._game_object for t in original._transform._subtree()]
        self._copies: dict[int, Any] = {}  # By the original's id.
        self._parts: list[Any] = []  # The bodies and colliders that were copied.

    def fill(self, top: GameObject) -> list[tuple[GameObject, Behaviour]]:
        for source in self._sources:
            self._copy_object(source, top if source is self._sources[0] else self._child(source))
        self._from, self._to = (
            thing._transform._frame()._replace(scale=ORIGIN.scale, shear=None)
            for thing in (self._sources[0], top)
        )
        old_bodies = [s._rigidbody for s in self._sources if s._rigidbody is not None]
        for body in old_bodies:
            self._finish_body(body, self._copies[id(body)])
        joints = {
            joint for body in old_bodies for joint in body.joints if (joint.a or joint.b) is body
        }
        for joint in sorted(joints, key=lambda joint: joint.id):  # Hinges before their gears.
            self._copy_joint(joint)
        for vehicle in filter(None, (body._vehicle for body in old_bodies)):
            vehicle._link_copy(self._copies)
        behaviours = [(source, b) for source in self._sources for b in source.behaviours]
        for _, behaviour in behaviours:
            self._copies[id(behaviour)] = copy.copy(behaviour)
        for part in self._parts:
            self._link_part(part, self._copies[id(part)])
        for old in (*self._sources, *self._parts):
            self._copies[id(old)].user_data = self._value(old.user_data)
        for _, behaviour in behaviours:
            fields = vars(self._copies[id(behaviour)])
            fields.update({k: self._value(v) for k, v in fields.items()}, _tumble_script=None)
        return [(self._copies[id(source)], self._copies[id(b)]) for source, b in behaviours]

    def _child(self, source: GameObject) -> GameObject:
        new, transform = GameObject(source._scene, source.name), source._transform
        new._enter(self._copies[id(transform._parent)], transform._current_local(), source.active)
        return new

    def _copy_object(self, source: GameObject, new: GameObject) -> None:
        self._copies[id(source)], self._copies[id(source._transform)] = new, new._transform
        for name in _PLAIN:
            setattr(new, name, getattr(source, name))

        def options(part: Any, settings: dict[str, Any]) -> dict[str, Any]:
            return settings | {"name": new.name if part.name == source.name else part.name}

        if (body := source._rigidbody) is not None:
            new._transform._is_independent = source._transform._is_independent
            settings = options(body, bodies.settings_of(body))
            self._note(body, bodies.add_body(new, settings, body._world._dimensions))
            new._is_body_undecided = source._is_body_undecided
        for item in mounts.live_mounts(source):
            old = item.collider
            bodies.fit_body(new._transform, item.shape._dimensions, new.name)
            settings = options(old, _settings(old))
            made = mounts.mount(new, item.shape, item.position, item.rotation, settings)
            is_enabled = old.enabled if item.was_enabled is None else item.was_enabled
            if made.was_enabled is None:
                made.collider.enabled = is_enabled
            else:
                made.was_enabled = is_enabled
            self._note(old, made.collider)

    def _note(self, old: Any, new: Any) -> None:
        self._copies[id(old)] = new
        self._parts.append(old)

    def _finish_body(self, old: AnyBody, new: AnyBody) -> None:
        for part in old.colliders:
            if part._game_object is None:  # It was added straight to the body.
                pose = {"position": part.position, "rotation": part.rotation}
                made = new.add_collider(part.shape, name=part._name, **pose, **_settings(part))
                made.enabled = part.enabled
                self._note(part, made)
        if character := controller_of(old):
            self._copies[id(character)] = twin = character._copy(
                self._copies[id(character.collider)]
            )
            twin.user_data = self._value(character.user_data)
        new._copy_settings(old)
        if vehicle := old._vehicle:
            self._copies[id(vehicle)] = copied = vehicle._copy(new)
            for one, other in zip(
                (vehicle, *vehicle._members), (copied, *copied._members), strict=True
            ):
                self._copies[id(one)], other.user_data = other, self._value(one.user_data)

    def _link_part(self, old: Any, new: Any) -> None:
        if old._game_object is not None:  # A compound trigger's parts report as another object.
            new._game_object = self._copies.get(id(old._game_object), new._game_object)
        for _, other in old._world._ignored(old):
            old._world.ignore_collision(new, self._copies.get(id(other), other))

    def _copy_joint(self, old: Joint[Any, Any]) -> None:
        """One that leads out of the copy holds the copy to the same body, or to the world."""
        hinges = tuple(self._copies.get(id(hinge), hinge) for hinge in getattr(old, "_hinges", ()))
        if old.is_broken:
            return
        settings = dict(old._settings)
        new: Any = old._detached_copy(settings)
        new._a, new._b = (self._copies.get(id(body), body) for body in (old.a, old.b))
        if hinges:
            new._hinges = hinges
        for key in settings.keys() & {"pulley_a", "pulley_b"}:
            settings[key] = self._carried(settings[key])
        turn = self._to.rotation * self._from.rotation.inverse
        for side, body, copied in (("a", old.a, new.a), ("b", old.b, new.b)):
            if body is not copied:
                continue
            point, frame = settings[f"point_on_{side}"], settings[f"frame_on_{side}"]
            point = self._carried(body.transform_point(point) if body else point)
            settings[f"point_on_{side}"] = body.inverse_transform_point(point) if body else point
            if isinstance(frame, Quaternion):
                own_turn = body.rotation.inverse * turn * body.rotation if body else turn
                settings[f"frame_on_{side}"] = own_turn * frame
            else:
                settings[f"frame_on_{side}"] = frame + heading(turn)
        self._copies[id(old)] = old._world.add_joint(new)
        if isinstance(old, Hinge):
            new._set_turns(old.angle)

    def _carried(self, point: Any) -> Any:
        """Where a point of the world is, if it moves as the original does to become the copy."""
        moved: Vector3 = self._to.point(self._from.local_point(as_vector(point, "point")))
        return engine_pose(ORIGIN._replace(position=moved), len(point))[0]

    def _value(self, value: Any) -> Any:
        """A script's field: containers are copied, and references into the original redirected."""
        if id(value) in self._copies:
            return self._copies[id(value)]
        if isinstance(value, list | dict | set | deque):
            # A subclass keeps what it was made with, such as a default factory.
            made: Any = copy.copy(value)
            self._copies[id(value)] = made
            made.clear()
            if isinstance(value, dict):
                for key, item in value.items():
                    made[self._value(key)] = self._value(item)
            else:
                (made.update if isinstance(value, set) else made.extend)(map(self._value, value))
            return made
        if isinstance(value, tuple) and hasattr(value, "_make"):  # A named tuple.
            return value._make(map(self._value, value))
        if type(value) is tuple:
            return tuple(map(self._value, value))
        if isinstance(value, MethodType):
            return MethodType(value.__func__, self._value(value.__self__))
        if isinstance(value, Task):  # The copy starts its own.
            return None
        return value.copy() if isinstance(value, np.ndarray) else value


def _settings(collider: AnyCollider) -> dict[str, Any]:
    names = "material", "effector", *(name for name in COLLIDER_SETTINGS if name != "enabled")
    return {name: getattr(collider, name) for name in names}
