"""Reads and edits the properties of a collider and its body as text, and finds them by name.

An "item" here is a collider, a body that has no collider, a soft body, or a GameObject that has
none of these.
"""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from tumble._core import BODY_SETTINGS, COLLIDER_SETTINGS, SOFT_BODY_SETTINGS
from tumble.physics import PhysicsMaterial, Quaternion, SoftBody
from tumble.physics.body import BodyBase
from tumble.physics.soft.body import check_setting
from tumble.physics.world import AnyWorld
from tumble.scene import GameObject
from tumble.scene.finding import label
from tumble.text import printable

_POSE = ("position", "rotation")
_NUMBERS = (name for name, kind in BODY_SETTINGS.items() if kind == "float")
_BODY = ("velocity", "angular_velocity", "mass", *_NUMBERS)
_MATERIAL = ("static_friction", "dynamic_friction", "bounciness")
_COLLIDER_FLAGS = tuple(name for name, kind in COLLIDER_SETTINGS.items() if kind == "bool")
_SOFT = tuple(name for name, kind in SOFT_BODY_SETTINGS.items() if kind == "float")
_SOFT_FLAGS = tuple(name for name, kind in SOFT_BODY_SETTINGS.items() if kind == "bool")
TEXTS = tuple(dict.fromkeys((*_POSE, *_BODY, *_SOFT, *_MATERIAL, "layer")))
FLAGS = tuple(dict.fromkeys(("is_kinematic", *_COLLIDER_FLAGS, *_SOFT_FLAGS)))
_MAX_TITLE = 60  # Characters of a path, counted from its end.


def body_of(item: Any) -> Any:
    """Returns its rigid body, or None."""
    if isinstance(item, SoftBody):
        return None
    return item if isinstance(item, BodyBase) else item.rigidbody


def item_of(thing: Any) -> Any:
    """Returns the item that stands for a collider, a body or a GameObject."""
    if not exists(thing):
        return thing
    if isinstance(thing, GameObject):
        thing = next(iter(thing.colliders), None) or thing.rigidbody or thing.soft_body or thing
    return next(iter(thing.colliders), thing) if isinstance(thing, BodyBase) else thing


def exists(item: Any) -> bool:
    if item is None:
        return False
    return not (item.is_destroyed if isinstance(item, GameObject) else item.is_removed)


def colliders_of(item: Any) -> list[Any]:
    """Returns the colliders, or the soft body, that are highlighted for an item."""
    if isinstance(item, GameObject):
        objects = (below.game_object for below in item.transform._subtree())
        return [part for each in objects for part in (*each.colliders, each.soft_body) if part]
    body = body_of(item)
    return list(body.colliders) if body else [item]


def location(item: Any) -> Any:
    """Returns where an item is in the world."""
    if isinstance(item, SoftBody):
        return item.center_of_mass
    body = body_of(item)
    return body.world_center_of_mass if body else _owners(item)["position"].position


def titles(items: Sequence[Any], shown: slice = slice(None)) -> list[str]:
    """Returns the paths of the items in `shown`. Namesakes also get a number and their place."""
    names = [printable(label(item))[-_MAX_TITLE:] for item in items]
    numbers: dict[str, dict[Any, int]] = {}
    for name, item in zip(names, items, strict=True):
        alike = numbers.setdefault(name, {})
        alike.setdefault(item, len(alike) + 1)

    def title(name: str, item: Any) -> str:
        if len(numbers[name]) == 1:
            return name
        place = ", ".join(f"{round(x, 1):zg}" for x in location(item)) if exists(item) else ""
        return f"{name} #{numbers[name][item]}" + (f" at {place}" if place else "")

    return [title(names[row], items[row]) for row in range(len(items))[shown]]


def all_items(worlds: list[AnyWorld]) -> Iterator[Any]:
    for world in worlds:
        yield from world.colliders
        yield from (body for body in world.rigidbodies if not body.colliders)
        yield from world.soft_bodies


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


def read(item: Any) -> dict[str, str | bool]:
    """Returns the values of those properties in `TEXTS` and `FLAGS` that the item has."""
    values = {name: getattr(owner, name) for name, owner in _owners(item).items()}
    if isinstance(values.get("rotation"), float):
        values["rotation"] = _degrees(values["rotation"])
    if isinstance(values.get("angular_velocity"), float):  # In 2D, as noisy as a vector.
        values["angular_velocity"] = round(values["angular_velocity"], 4)
    if "layer" in values:
        values["layer"] = item._world.layer_names.get(values["layer"], values["layer"])
    return {name: value if name in FLAGS else as_text(value) for name, value in values.items()}


def as_text(value: Any) -> str:
    if isinstance(value, Quaternion):
        value = [_degrees(angle) for angle in value.euler_angles]
    if isinstance(value, str | int):
        return str(value)
    # Vectors are rounded to hide floating-point noise. Scalars are not, as a tiny mass can be real.
    numbers = [value] if isinstance(value, float) else [round(number, 4) for number in value]
    return ", ".join(f"{number:z.5g}" for number in numbers)


def _degrees(angle: float) -> float:
    """Rounds an angle into (-180, 180], so that what is upright reads 0 from either side."""
    return round(180 - (180 - round(angle, 2)) % 360, 2)


def write(item: Any, changes: Mapping[str, str | bool]) -> None:
    """Applies all the changes, or none if one is rejected."""
    world = item.scene.world if isinstance(item, GameObject) else item._world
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
    if isinstance(item, GameObject):
        return dict.fromkeys(_POSE, item.transform)
    if isinstance(item, SoftBody):
        names = [name for name in (*_SOFT, *_SOFT_FLAGS) if _applies(item, name)]
        friction = [name for name in _MATERIAL if name != "bounciness"]
        return dict.fromkeys((*names, "layer"), item) | dict.fromkeys(friction, item.material)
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


def _applies(body: SoftBody, setting: str) -> bool:
    """Whether it means something for that kind of soft body."""
    try:
        check_setting(body._native.mesh, setting, 1)
    except (TypeError, ValueError):
        return False
    return True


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
