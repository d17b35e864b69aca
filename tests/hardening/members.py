"""The public interface, found by looking: whatever is added to it is fuzzed with the rest."""

import ast
import functools
import inspect
import re
from typing import NamedTuple

from tumble.unity_names import Absent

REQUIRED = inspect.Parameter.empty
SURFACE = "surface_velocity one_way one_sided effector include_layers exclude_layers"
FILTER = "layer_mask triggers ignore soft_bodies"
JOINT = "break_force break_torque breakable enable_collision enabled name"
BODY = "mass velocity angular_velocity is_kinematic drag constraints material"
SOFT = "pinned velocity thickness damping self_collision material layer name"
# What a ** parameter takes, by its name or by its function's.
FURTHER = {
    **dict.fromkeys(("add_rigidbodies", "add_rigidbody", "add_rigidbody2d"), BODY),
    **dict.fromkeys(("add_character_controller", "add_character_controller2d"), "radius mass"),
    **dict.fromkeys(("car", "tank", "train", "carriage", "humanoid"), "name"),
    **dict.fromkeys(("add_rope", "add_cloth", "add_soft_body"), SOFT),
    "add_collider": f"{SURFACE} is_trigger material",
    "textbook": "gravity substeps",
    "Scene": "gravity substeps",
    "which": FILTER,
    "options": JOINT,
}


class Member(NamedTuple):
    name: str
    use: str  # "call", "get" or "set".


@functools.cache
def members(kind):
    found = []
    for name in dir(kind):
        member = inspect.getattr_static(kind, name)
        is_pythons = getattr(member, "__module__", "") == "collections.abc"
        if (
            name[0] == "_"
            or is_pythons
            or isinstance(member, Absent)
            or name in ("count", "index", "user_data")
        ):
            continue
        if hasattr(member, "__set__"):
            is_settable = getattr(member, "fset", True) and not issubclass(kind, tuple)
            is_settable = is_settable and not inspect.ismemberdescriptor(member)
            is_settable = is_settable and not inspect.isgetsetdescriptor(member)
            is_settable = is_settable and getattr(member, "_allowed", True)  # A batch's column.
            is_settable = is_settable and type(member).__name__ != "_Reading"  # A wheel's.
            found += [Member(name, "set" if is_settable else "get")]
        elif callable(getattr(kind, name)):
            found += [Member(name, "call")]
    return found


_known = {}


def parameters(function):
    """The name and default of each, and whether it may be given by keyword."""
    bare = getattr(function, "__func__", function)
    key = getattr(bare, "__code__", bare), getattr(bare, "__wrapped__", None)
    if key not in _known:
        is_native = not inspect.isclass(bare) and hasattr(bare, "__nb_signature__")
        _known[key] = list(_native(bare) if is_native else _python(function))
    return _known[key]


def _python(function):
    for p in inspect.signature(function).parameters.values():
        if p.kind is p.VAR_KEYWORD:
            names = FURTHER.get(function.__name__) or FURTHER.get(p.name, "")
            yield from ((name, None, True) for name in names.split())
        elif p.kind is p.VAR_POSITIONAL:
            yield from [("layer", REQUIRED, False)] * (p.name == "layers")
        elif p.name[0] != "_":
            yield p.name, p.default, p.kind is not p.POSITIONAL_ONLY


def _native(function):
    text, _, defaults = (*function.__nb_signature__[0], None, None)[:3]
    arguments = ast.parse(re.sub(r"\\=?\d+", "0", text) + ": ...").body[0].args
    given = [*arguments.posonlyargs, *arguments.args, *arguments.kwonlyargs]
    values = [REQUIRED] * (len(given) - len(defaults or ())) + list(defaults or ())
    for argument, default in zip(given, values, strict=True):
        if argument.arg != "self":
            yield argument.arg, default, argument not in arguments.posonlyargs
