"""Reads and edits the properties of a collider and its body as text, and finds them by name.

An "item" here is a collider, or a body that has no collider.
"""

from collections.abc import Iterator, Mapping
from typing import Any

from tumble._core import BODY_SETTINGS, COLLIDER_SETTINGS
from tumble.physics import PhysicsMaterial, Quaternion
from tumble.physics.body import BodyBase
from tumble.physics.world import AnyWorld
from tumble.scene.finding import label

_POSE = ("position", "rotation")
_NUMBERS = (name for name, kind in BODY_SETTINGS.items() if kind == "float")
_BODY = ("velocity", "angular_velocity", "mass", *_NUMBERS)
_MATERIAL = ("static_friction", "dynamic_friction", "bounciness")
_COLLIDER_FLAGS = tuple(name for name, kind in COLLIDER_SETTINGS.items() if kind == "bool")
TEXTS = (*_POSE, *_BODY, *_MATERIAL, "layer")
FLAGS = ("is_kinematic", *_COLLIDER_FLAGS)


def body_of(item: Any) -> Any:
    return item if isinstance(item, BodyBase) else item.rigidbody


def all_items(worlds: list[AnyWorld]) -> Iterator[Any]:
    for world in worlds:
        yield from world.colliders
        yield from (body for body in world.rigidbodies if not body.colliders)


def search(worlds: list[AnyWorld], text: str) -> list[Any]:
    """Returns an item per body or static collider whose name or path has the text, exact first."""
    wanted = text.strip().casefold()
    found: dict[Any, Any] = {}
    for item in all_items(worlds) if wanted else ():
        owner = body_of(item) or item
        names = {name.casefold() for name in (item.name, label(item), label(owner))}
        if any(wanted in name for name in names):
            found.setdefault(owner, (wanted not in names, item))
    return [item for _, item in sorted(found.values(), key=lambda entry: entry[0])]


def named(worlds: list[AnyWorld], name: str) -> list[Any]:
    """Returns the items that a finding calls `name`, or else those below that object."""
    labelled = [(item, label(item), label(body_of(item) or item)) for item in all_items(worlds)]
    exact = [item for item, *names in labelled if name in names]
    return exact or [item for item, path, _ in labelled if path.startswith(f"{name}/")]


def read(item: Any) -> dict[str, str | bool]:
    """Returns the values of those properties in `TEXTS` and `FLAGS` that the item has."""
    values = {name: getattr(owner, name) for name, owner in _owners(item).items()}
    if "layer" in values:
        values["layer"] = item._world.layer_names.get(values["layer"], values["layer"])
    return {name: value if name in FLAGS else as_text(value) for name, value in values.items()}


def as_text(value: Any) -> str:
    if isinstance(value, Quaternion):
        value = value.euler_angles
    if isinstance(value, str | int):
        return str(value)
    numbers = [value] if isinstance(value, float) else value
    # Vectors are rounded to hide floating-point noise. Scalars are not, as a tiny mass can be real.
    return ", ".join(f"{n if numbers is not value else round(n, 4) + 0.0:.5g}" for n in numbers)


def write(item: Any, changes: Mapping[str, str | bool]) -> None:
    """Applies all the changes, or none if one is rejected."""
    world = item._world
    snapshot = world.snapshot()
    try:
        _set(item, changes)
    except Exception:
        world.restore(snapshot)
        raise


def _set(item: Any, changes: Mapping[str, str | bool]) -> None:
    for name, given in changes.items():
        owner = _owners(item)[name]
        value = given if isinstance(given, bool) else _parsed(name, given, getattr(owner, name))
        if name in _MATERIAL:
            settings: dict[str, Any] = dict(zip(owner._fields, owner._values(), strict=True))
            settings[name] = value
            item.material = PhysicsMaterial(**settings)
        else:
            setattr(owner, name, value)


def _owners(item: Any) -> dict[str, Any]:
    """Maps each property's name to the object that holds it."""
    body = body_of(item)
    # In a scene, a static collider is positioned by its object's transform.
    mover = body or (item.game_object.transform if item.game_object else item)
    owners = dict.fromkeys(_POSE, mover)
    if body is not None:
        owners |= dict.fromkeys((*_BODY, "is_kinematic"), body)
    if item is not body:
        owners |= dict.fromkeys(_MATERIAL, item.material)
        owners |= dict.fromkeys(("layer", *_COLLIDER_FLAGS), item)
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
