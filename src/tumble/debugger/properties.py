"""What can be read and edited of a collider and its body, as text. And finding them by name."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from typing import Any

from tumble._core import BODY_SETTINGS
from tumble.physics import PhysicsMaterial, Quaternion
from tumble.physics.body import BodyBase
from tumble.physics.world import AnyWorld
from tumble.scene.finding import label

# A thing is a collider, or a body that has none.
_OF_POSE = ("position", "rotation")
_NUMBERS = (name for name, kind in BODY_SETTINGS.items() if kind == "float")
_OF_BODY = ("velocity", "angular_velocity", "mass", *_NUMBERS)
_OF_MATERIAL = ("static_friction", "dynamic_friction", "bounciness")
TEXTS = (*_OF_POSE, *_OF_BODY, *_OF_MATERIAL, "layer")
FLAGS = ("is_kinematic", "is_trigger", "enabled")


def body_of(thing: Any) -> Any:
    return thing if isinstance(thing, BodyBase) else thing.rigidbody


def things(worlds: list[AnyWorld]) -> Iterator[Any]:
    for world in worlds:
        yield from world.colliders
        yield from (body for body in world.rigidbodies if not body.colliders)


def search(worlds: list[AnyWorld], text: str) -> list[Any]:
    """One thing for each body or static collider whose name or path holds the text; exact first."""
    wanted = text.strip().casefold()
    found: dict[Any, Any] = {}
    for thing in things(worlds) if wanted else ():
        names = {label(thing).casefold(), label(body_of(thing) or thing).casefold()}
        names.add(thing.name.casefold())
        if any(wanted in name for name in names):
            found.setdefault(body_of(thing) or thing, (wanted not in names, thing))
    return [thing for _, thing in sorted(found.values(), key=lambda entry: entry[0])]


def named(worlds: list[AnyWorld], name: str) -> list[Any]:
    """What a finding of the doctor's calls `name`; or else what lies under that object."""
    every = [(thing, label(thing), label(body_of(thing) or thing)) for thing in things(worlds)]
    exact = [thing for thing, *names in every if name in names]
    return exact or [thing for thing, path, _ in every if path.startswith(f"{name}/")]


def read(thing: Any) -> dict[str, str | bool]:
    """Those of TEXTS and FLAGS that it has."""
    values = {name: getattr(owner, name) for name, owner in _owners(thing).items()}
    if "layer" in values:
        values["layer"] = thing._world.layer_names.get(values["layer"], values["layer"])
    return {name: value if name in FLAGS else as_text(value) for name, value in values.items()}


def as_text(value: Any) -> str:
    if isinstance(value, Quaternion):
        value = value.euler_angles
    if isinstance(value, str | int):
        return str(value)
    numbers = [value] if isinstance(value, float) else value
    # Rounding noise beside whole metres is hard to read, but a tiny mass is meant.
    return ", ".join(f"{n if numbers is not value else round(n, 4) + 0.0:.5g}" for n in numbers)


def write(thing: Any, changes: Mapping[str, str | bool]) -> None:
    """All of them, or none if one is refused."""
    world = thing._world
    untouched = world.snapshot()
    try:
        _set(thing, changes)
    except Exception:
        world.restore(untouched)
        raise


def _set(thing: Any, changes: Mapping[str, str | bool]) -> None:
    for name, given in changes.items():
        owner = _owners(thing)[name]
        value = given if isinstance(given, bool) else _parsed(name, given, getattr(owner, name))
        if name in _OF_MATERIAL:
            settings: dict[str, Any] = dict(zip(owner._fields, owner._values(), strict=True))
            settings[name] = value
            thing.material = PhysicsMaterial(**settings)
        else:
            setattr(owner, name, value)


def _owners(thing: Any) -> dict[str, Any]:
    body = body_of(thing)
    # A scene places its static colliders, by their objects.
    mover = body or (thing.game_object.transform if thing.game_object else thing)
    owners = dict.fromkeys(_OF_POSE, mover)
    if body is not None:
        owners |= dict.fromkeys((*_OF_BODY, "is_kinematic"), body)
    if thing is not body:
        owners |= dict.fromkeys(_OF_MATERIAL, thing.material)
        owners |= dict.fromkeys(("layer", "is_trigger", "enabled"), thing)
    return owners


def _parsed(name: str, text: str, old: Any) -> Any:
    if name == "layer":
        return int(text) if text.strip().isdecimal() else text.strip()
    count = 1 if isinstance(old, float | int) else 3 if isinstance(old, Quaternion) else len(old)
    try:
        numbers = [float(word) for word in text.replace(",", " ").strip("()[] ").split()]
    except ValueError:
        numbers = []
    if len(numbers) != count:
        wanted = "a number" if count == 1 else f"{count} numbers"
        raise ValueError(f"{name} must be {wanted}, got {text!r}")
    if isinstance(old, Quaternion):
        return Quaternion.euler(*numbers)
    return numbers[0] if count == 1 else numbers
