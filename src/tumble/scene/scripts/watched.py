"""Bodies and colliders that tell a scene's `Watch` what is done to them.

The plain classes' forces and setters are native, with no room for a check. A scene's first script
therefore switches its worlds' objects to these subclasses, and other worlds pay nothing.
"""

from __future__ import annotations

import functools
import sys
from collections.abc import Callable
from typing import Any

from tumble.physics import ForceMode
from tumble.physics.body import BodyBase
from tumble.scene.scripts.watch import Watch, is_engine

# Each method, and where `mode` comes among its arguments.
_PUSHES = {
    **dict.fromkeys(("add_force", "add_relative_force", "add_torque", "add_relative_torque"), 1),
    "add_force_at_position": 2,
    "add_explosion_force": 4,
}


def watch_world(world: Any, watch: Watch) -> None:
    if "_watch" in vars(world):
        return
    world._watch = watch
    world._body_type = _watched(world._body_type)
    world._collider_type = _watched(world._collider_type)
    for body in world.rigidbodies:
        body.__class__ = world._body_type
    for collider in world.colliders:
        collider.__class__ = world._collider_type


@functools.cache
def _watched(plain: type) -> type:
    members: dict[str, Any] = {"__slots__": (), "__doc__": plain.__doc__}
    setters: dict[str, Callable[[Watch, Any], None]]
    if issubclass(plain, BodyBase):
        members |= {name: _push(getattr(plain, name), name) for name in _PUSHES}
        setters = dict.fromkeys(("velocity", "angular_velocity"), Watch.velocity_set)
        setters |= {"position": Watch.teleported, "rotation": _turned}
    else:
        setters = dict.fromkeys(("position", "rotation"), _collider_moved)
    members |= {name: _setter(getattr(plain, name), tell) for name, tell in setters.items()}
    return type(plain.__name__, (plain,), members)


def _turned(watch: Watch, body: Any, /) -> None:
    if body.is_kinematic:
        watch.teleported(body)


def _collider_moved(watch: Watch, collider: Any, /) -> None:
    if collider.rigidbody is None:
        watch.static_moved(collider)


def _push(native: Any, name: str) -> Callable[..., None]:
    place, is_force = _PUSHES[name], "torque" not in name and "explosion" not in name

    def push(self: Any, *arguments: Any, **keywords: Any) -> None:
        native(self, *arguments, **keywords)
        if not is_engine(sys._getframe(1)):
            mode = arguments[place] if len(arguments) > place else keywords.get("mode")
            force = (arguments[0] if arguments else keywords["force"]) if is_force else None
            self._world._watch.pushed(self, ForceMode.FORCE if mode is None else mode, force)

    push.__name__, push.__doc__ = name, native.__doc__
    return push


def _setter(native: Any, tell: Callable[[Watch, Any], None]) -> property:
    def set_(self: Any, value: Any) -> None:
        native.__set__(self, value)
        if not is_engine(sys._getframe(1)):
            tell(self._world._watch, self)

    return property(native.fget, set_, doc=native.__doc__)
