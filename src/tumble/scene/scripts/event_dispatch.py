"""From the events of bodies and colliders to the scripts on their objects, by Unity's rules.

A collision goes to the body's object, or to the collider's if it is static. A trigger event goes
to both. Only events that some script has a method for are asked of the engine.
"""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, NamedTuple

from tumble.scene.scripts.behaviour import EVENTS

if TYPE_CHECKING:
    from tumble.scene.game_object import GameObject


class EventDispatcher(NamedTuple):
    game_object: GameObject
    name: str
    collider: Any  # None for the one on the body.

    def __call__(self, news: object) -> None:
        owner, name, collider = self
        body = None if collider is None else collider.rigidbody
        if body is not None and (body is owner._rigidbody or "collision" in name):
            return
        loop = owner._scene._loop
        with loop:
            for script in tuple(owner._scripts):
                if owner.active_in_hierarchy and not script.is_removed:
                    loop.send(script, name, news)


def heard_events(owner: GameObject) -> list[str]:
    return [name for name in EVENTS if any(hasattr(s.behaviour, name) for s in owner._scripts)]


def reporting_colliders(owner: GameObject) -> list[Any]:
    """Its own, and the parts of a compound trigger that report as it."""
    below = (c for t in owner._transform._subtree() for c in t._game_object.colliders)
    return [collider for collider in below if collider._game_object is owner]


def connect(owner: GameObject) -> None:
    """Follow a change to an object's scripts, body or colliders."""
    for name in heard_events(owner) if owner._scripts else ():
        if owner._rigidbody is not None:
            getattr(owner._rigidbody, name)(EventDispatcher(owner, name, None))
        for collider in reporting_colliders(owner):
            getattr(collider, name)(EventDispatcher(owner, name, collider))
