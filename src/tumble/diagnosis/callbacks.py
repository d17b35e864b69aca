"""Finds collision and trigger callbacks that can never be called."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

from tumble.physics.filter_explanation import is_dynamic
from tumble.physics.soft.body import SoftBody
from tumble.physics.world import AnyWorld
from tumble.scene import GameObject, Scene
from tumble.scene.finding import Finding, label
from tumble.scene.scripts.behaviour import EVENTS, SOFT_EVENTS, TEAR
from tumble.scene.scripts.event_dispatch import EventDispatcher, reporting_colliders


class _Kind(NamedTuple):
    """The properties that decide whether two colliders on different bodies can interact."""

    layer: int
    is_trigger: bool
    is_dynamic: bool  # Or it has collision events as if it were.
    has_body: bool

    @classmethod
    def of(cls, collider: Any) -> _Kind:
        if isinstance(collider, SoftBody):
            return cls(collider.layer, False, True, True)
        body = collider.rigidbody
        reports = bool(body and (body.reports_static_contacts or body.reports_kinematic_contacts))
        return cls(collider.layer, collider.is_trigger, is_dynamic(collider) or reports, bool(body))


class _Fault(NamedTuple):
    code: str
    cause: str
    fix: str


class _ColliderIndex:
    """Groups a world's colliders and soft bodies by kind. Inactive ones count too."""

    def __init__(self, world: AnyWorld) -> None:
        self._world = world
        self._kinds: dict[_Kind, set[Any]] = {}
        for part in (*world.colliders, *world.soft_bodies):
            self._kinds.setdefault(_Kind.of(part), set()).add(_whole_of(part))

    def fault(self, collider: Any, is_trigger_event: bool) -> _Fault | None:
        """Returns why the collider can never get this kind of event, or None if it can."""
        own, alone = _Kind.of(collider), {_whole_of(collider)}
        others = [kind for kind, owners in self._kinds.items() if owners != alone]
        if is_trigger_event:
            others = [kind for kind in others if own.is_trigger or kind.is_trigger]
            if not others and not own.is_trigger:
                fix = "Set is_trigger on a collider, or use the collision callbacks."
                return _Fault("no-rigidbody", "there is no trigger", fix)
            if not own.has_body and not (others := [kind for kind in others if kind.has_body]):
                fix = "Give one of the two a rigidbody; a kinematic one will do."
                return _Fault("no-rigidbody", "neither it nor what it meets has a rigidbody", fix)
        elif own.is_trigger:
            fix = "Use the trigger callbacks, or clear is_trigger."
            return _Fault("no-rigidbody", "its collider is a trigger", fix)
        else:
            others = [kind for kind in others if not kind.is_trigger]
            if not own.is_dynamic and not (others := [k for k in others if k.is_dynamic]):
                fix = "Give one of the two a rigidbody that is not kinematic."
                return _Fault("no-rigidbody", "neither it nor anything else is dynamic", fix)
        ignores = self._world.get_ignore_layer_collision
        if others and all(ignores(own.layer, kind.layer) for kind in others):
            layer = self._world.layer_names.get(own.layer, own.layer)
            cause = f"its layer, {layer!r}, ignores those of all that it could meet"
            fix = "Change its layer, or undo the ignore_layer_collision."
            return _Fault("layers-never-collide", cause, fix)
        return None


def _whole_of(part: Any) -> Any:
    return getattr(part, "rigidbody", None) or part


def unreachable_handlers(world: AnyWorld) -> Iterator[Finding]:
    indexes = {world: _ColliderIndex(world)}
    for part in (*world.rigidbodies, *world.colliders, *world.soft_bodies):
        names = [
            (SOFT_EVENTS if isinstance(part, SoftBody) else EVENTS)[number]
            for number, handlers in (part._handlers or {}).items()
            if not all(isinstance(handler, EventDispatcher) for handler in handlers)
        ]
        if TEAR in names:
            continue
        colliders = getattr(part, "colliders", (part,))
        faults = [_first_fault(indexes, colliders, name) for name in names]
        yield from _finding(label(part), names, faults, "")


def unreachable_scripts(scene: Scene) -> Iterator[Finding]:
    indexes = {world: _ColliderIndex(world) for world in scene._worlds}
    for script in scene._loop.scripts:
        owner, behaviour = script.game_object, script.behaviour
        if owner.soft_body is not None and hasattr(behaviour, TEAR):
            continue
        names = [name for name in EVENTS if hasattr(behaviour, name)]
        faults = [_script_fault(indexes, owner, name) for name in names]
        yield from _finding(label(owner), names, faults, f"{type(behaviour).__name__}.")


def _script_fault(
    indexes: dict[AnyWorld, _ColliderIndex], owner: GameObject, name: str
) -> _Fault | None:
    body, colliders = owner.transform._body(), reporting_colliders(owner)
    if owner.rigidbody is not None:
        colliders = owner.rigidbody.colliders
    if owner.soft_body is not None:
        colliders = [*colliders, owner.soft_body]
    elif owner.rigidbody is None and body is not None and "collision" in name:
        cause = f"its collisions go to {label(body)}, which has the rigidbody"
        return _Fault("no-rigidbody", cause, f"Put the script on {label(body)}.")
    return _first_fault(indexes, colliders, name)


def _first_fault(
    indexes: dict[AnyWorld, _ColliderIndex], colliders: Iterable[Any], name: str
) -> _Fault | None:
    """Returns a fault only if none of the colliders can get the event."""
    faults = [indexes[c._world].fault(c, "trigger" in name) for c in colliders]
    if not faults:
        return _Fault("no-rigidbody", "it has no collider", "Give it a collider.")
    return faults[0] if all(faults) else None


def _finding(
    subject: str, names: list[str], faults: list[_Fault | None], prefix: str
) -> Iterator[Finding]:
    """Yields a finding only if none of a listener's callbacks can ever be called."""
    if faults and all(faults) and (fault := faults[0]):
        message = f"{prefix}{names[0]} can never be called on {subject}: {fault.cause}."
        yield Finding(fault.code, subject, message, fault.fix)
