"""Binds a file's scripts to the classes that the caller chose. A file can only supply data."""

import inspect
from collections.abc import Mapping
from typing import Any

from tumble.scene import description as d
from tumble.scene.camera import SETTINGS, Camera
from tumble.scene.game_object import GameObject
from tumble.scene.scripts.behaviour import CALLBACKS, Behaviour, UnboundScript
from tumble.scene.scripts.constant_force import ConstantForce

Classes = Mapping[str, type[Behaviour]]

_BUILT_IN: Classes = {ConstantForce.__name__: ConstantForce, Camera._tumble_name: Camera}


def checked_classes(scripts: Classes | None) -> Classes:
    if scripts is None:
        return {}
    if not isinstance(scripts, Mapping):
        raise TypeError(f"scripts must map names to Behaviour classes, got {scripts!r}")
    for name, kind in scripts.items():
        if not (isinstance(kind, type) and issubclass(kind, Behaviour)):
            raise TypeError(f"scripts[{name!r}] must be a Behaviour class, got {kind!r}")
    return scripts


def make_script(item: d.Script, owner: GameObject, classes: Classes) -> Behaviour | UnboundScript:
    """Creates a script, without its fields.

    `__init__` runs only if it needs no arguments. Otherwise, as with a pickle, the saved fields are
    the script's whole state.
    """
    kind = classes.get(item.name, _BUILT_IN.get(item.name))
    if kind is None:
        return UnboundScript(item.name, owner, item.enabled)
    try:
        inspect.signature(kind).bind()
    except TypeError:
        behaviour = kind.__new__(kind)
    else:
        behaviour = kind()
    behaviour.enabled = item.enabled
    if item.name != kind.__name__:
        behaviour._tumble_name = item.name
    if isinstance(behaviour, Camera) and owner.scene._main_camera.last is None:
        owner.scene._main_camera.last = behaviour
    return behaviour


def set_field(script: Behaviour | UnboundScript, name: str, value: Any) -> bool:
    """Sets a field, or returns False if the class uses that name for something else.

    A Unity-style name such as `jumpForce` goes to `jump_force` if the script has only that.
    """
    if isinstance(script, UnboundScript):
        script.fields[name] = value
        return True
    if not _has(script, name) and _has(script, d.snake_case(name)):
        name = d.snake_case(name)
    member = inspect.getattr_static(type(script), name, None)
    is_method = inspect.isroutine(member) and not inspect.isdatadescriptor(member)
    is_read_only = isinstance(member, property) and member.fset is None
    is_cameras_own = isinstance(script, Camera) and member is not None and name not in SETTINGS
    if is_method or is_read_only or is_cameras_own or is_reserved(name):
        return False
    setattr(script, name, value)
    return True


def is_reserved(name: str) -> bool:
    return name.startswith("__") or hasattr(Behaviour, name) or name in CALLBACKS


def _has(script: Behaviour, name: str) -> bool:
    annotated = (getattr(kind, "__annotations__", ()) for kind in type(script).__mro__)
    return name in vars(script) or hasattr(type(script), name) or any(name in a for a in annotated)
