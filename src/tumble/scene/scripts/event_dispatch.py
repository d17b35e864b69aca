"""Dispatches the events of bodies and colliders to their objects' scripts, by Unity's rules.

A collision goes to the body's object, or to the collider's if it is static. A trigger event goes to
both. A soft body's go to its own object. Handlers are registered only for the events that some
script has a method for.
"""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, NamedTuple

from tumble.scene.scripts.behaviour import EVENTS, SOFT_EVENTS, Script

if TYPE_CHECKING:
    from tumble.scene.game_object import GameObject


class EventDispatcher(NamedTuple):
    game_object: GameObject
    name: str
    collider: Any  # None if this dispatcher is registered on the body or the soft body.

    def __call__(self, event: object, scripts: list[Script] | None = None) -> None:
        owner, name, collider = self
        body = None if collider is None else collider.rigidbody
        if body is not None and (body is owner._rigidbody or "trigger" not in name):
            return
        loop = owner._scene._loop
        with loop:
            for script in scripts or owner._scripts:
                if not script.is_removed and _hears(script, name, event, script.transform._is_live):
                    loop.send(script, name, event)


def _hears(script: Script, name: str, event: Any, is_live: bool) -> bool:
    """An inactive script hears nothing new. An Exit is heard if its Enter was."""
    kind, _, phase = name.rpartition("_")
    pairs = all(hasattr(script.behaviour, f"{kind}_{end}") for end in ("enter", "exit"))
    if phase == "stay" or not pairs:
        return is_live
    key = kind, (event if kind == "on_trigger" else event.collider).id
    enters = script.entered.pop(key, ())
    remaining = (*enters, is_live) if phase == "enter" else enters[1:]
    if remaining:
        script.entered[key] = remaining
    script.changed()
    return enters[0] if phase == "exit" and enters else is_live


def handled_events(owner: GameObject, names: tuple[str, ...] = EVENTS) -> list[str]:
    return [name for script in owner._scripts for name in names if hasattr(script.behaviour, name)]


def reporting_colliders(owner: GameObject) -> list[Any]:
    """Returns an object's own colliders, and the parts of a compound trigger that report as it."""
    transforms = owner._transform._subtree() if owner._is_compound else [owner._transform]
    below = (c for t in transforms for c in t._game_object.colliders)
    return [collider for collider in below if collider._game_object is owner]


def connect(owner: GameObject) -> None:
    """Registers an object's dispatchers, after a change to its scripts or its parts."""
    for name in handled_events(owner) if owner._scripts else ():
        if owner._rigidbody is not None:
            getattr(owner._rigidbody, name)(EventDispatcher(owner, name, None))
        for collider in reporting_colliders(owner):
            getattr(collider, name)(EventDispatcher(owner, name, collider))
    if owner._scripts and owner.soft_body is not None:
        for name in handled_events(owner, SOFT_EVENTS):
            getattr(owner.soft_body, name)(EventDispatcher(owner, name, None))
