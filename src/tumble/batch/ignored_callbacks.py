"""Warns about the callbacks and scripts that a `WorldBatch` ignores."""

from collections.abc import Iterator
from typing import Any

from tumble.physics.events import Callback
from tumble.physics.warning import warn
from tumble.physics.world import AnyWorld
from tumble.scene.scripts.event_dispatch import EventDispatcher

_MAX_NAMES = 12


def warn_of_ignored_callbacks(world: AnyWorld) -> None:
    if not (names := list(dict.fromkeys(_ignored_callbacks(world)))):
        return
    more = f", and {len(names) - _MAX_NAMES} more" if len(names) > _MAX_NAMES else ""
    warn(
        f"Callbacks and scripts do not run in a batch: {', '.join(names[:_MAX_NAMES])}{more}. "
        "Read batch.contacts(...) and batch.joints(...).is_broken after each step instead."
    )


def _ignored_callbacks(world: AnyWorld) -> Iterator[str]:
    owners: tuple[Any, ...] = (
        *world.rigidbodies,
        *world.colliders,
        *world.joints,
        *world.soft_bodies,
    )
    for owner in owners:
        for number, handlers in (owner._handlers or {}).items():
            for handler in handlers:
                if not isinstance(handler, EventDispatcher):  # Scripts are listed below.
                    name = getattr(handler, "__name__", repr(handler))
                    yield f"{name} ({_event_name(owner, number)} of {owner.name!r})"
    scenes = {o._game_object._scene for o in owners if getattr(o, "_game_object", None)}
    for game_object in (o for scene in scenes for o in scene.objects):
        for script in game_object.behaviours:
            yield f"{type(script).__name__} (on {game_object.name!r})"


def _event_name(owner: object, number: int) -> str:
    return next(
        name
        for kind in type(owner).__mro__
        for name, value in vars(kind).items()
        if isinstance(value, Callback) and value._number == number
    )
