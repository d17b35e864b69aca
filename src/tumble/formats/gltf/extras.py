"""Settings that the physics extensions cannot express, kept in the file's top-level `extras`.

They refer to nodes by index, so they are only read while Tumble is still the file's generator.
"""

from collections.abc import Mapping
from typing import Any

from msgspec import Struct
from msgspec.structs import asdict

from tumble._core import BODY_SETTINGS, COLLIDER_SETTINGS
from tumble.formats.files import Source
from tumble.formats.plain import from_plain, to_plain
from tumble.scene import description as d

# For each struct of the description, the fields that are kept and their names in messages. A field
# with an empty name is not reported.
KEPT: dict[type, dict[str, str]] = {
    d.Description: {
        "fixed_delta_time": "the step's length",
        "world": "gravity, layer matrix and other settings of the world",
        "layer_names": "layers' names",
        "time_scale": "time_scale",
        "maximum_delta_time": "maximum_delta_time",
        "input_axes": "input bindings",
        "input_buttons": "input bindings",
    },
    d.Node: {name: name for name in ("tag", "layer", "hidden")} | {"color": ""},
    d.Body: {
        name: name
        for name in (*BODY_SETTINGS, "is_sleeping", "constant_force")
        if name not in ("is_kinematic", "use_gravity", "gravity_scale")  # The extension has these.
    },
    d.Collider: {
        name: name
        for name in (*COLLIDER_SETTINGS, "effector")
        if name
        not in ("is_trigger", "enabled")  # It has triggers, and leaves out disabled colliders.
    },
    d.Material: {
        "rolling_friction": "rolling_friction",
        **dict.fromkeys(("friction_combine", "friction_priority"), ""),
        **dict.fromkeys(("bounce_combine", "bounce_priority"), ""),
    },
}


class NodeExtras(Struct, omit_defaults=True):
    node: dict[str, Any] = {}
    body: dict[str, Any] = {}
    collider: dict[str, Any] = {}
    material: dict[str, Any] = {}


class Extras(Struct, omit_defaults=True):
    """Keys are the indices of the file's nodes, and "3:collider" is node 3's collider."""

    settings: dict[str, Any] = {}
    nodes: dict[int, NodeExtras] = {}
    joints: list[d.AnyJoint] | None = None  # They take the place of the extension's.
    # With the layers, these replace the file's filters.
    ignored_pairs: list[tuple[str, str]] | None = None
    creation_order: list[str] = []


def kept(item: Struct, otherwise: Struct) -> dict[str, Any]:
    """The kept fields in which `item` differs from `otherwise`, which a reader would produce."""
    names = (n for n in KEPT[type(item)] if getattr(item, n) != getattr(otherwise, n))
    return {name: to_plain(getattr(item, name)) for name in names}


def apply_extras(
    plain: Any, description: d.Description, numbers: Mapping[Any, int], source: Source
) -> None:
    """Applies the extras. `numbers` maps the file's node indices to the description's."""

    def changed(item: Any, changes: dict[str, Any], place: str) -> Any:
        known = {name: value for name, value in changes.items() if name in KEPT[type(item)]}
        if not known:
            return item
        required = {"name": ""} if isinstance(item, d.Node) else {}
        required |= {"shape": ""} if isinstance(item, d.Collider) else {}
        read = from_plain(known | required, type(item), source, f"extras.tumble.{place}.")
        return type(item)(**asdict(item) | {name: getattr(read, name) for name in known})

    extras = from_plain(plain, Extras, source, "extras.tumble.")
    for name, value in asdict(changed(description, extras.settings, "settings")).items():
        setattr(description, name, value)
    for index, number in numbers.items():
        node_extras, place = extras.nodes.get(index, NodeExtras()), f"nodes.{index}"
        node = description.nodes[number] = changed(
            description.nodes[number], node_extras.node, place
        )
        node.id, node.body = str(index), node.body and changed(node.body, node_extras.body, place)
        for collider in node.colliders[:1]:
            collider = node.colliders[0] = changed(collider, node_extras.collider, place)
            collider.id = f"{index}:collider"
            collider.material = changed(
                collider.material or d.Material(), node_extras.material, place
            )
            if extras.ignored_pairs is not None:
                collider.filter = d.Filter()
    ids = {key for n in description.nodes for key in (n.id, *(c.id for c in n.colliders))}
    description.creation_order = [key for key in extras.creation_order if key in ids]
    description.ignored_pairs = [(a, b) for a, b in extras.ignored_pairs or () if {a, b} <= ids]
    if extras.joints is not None:
        description.joints = extras.joints
