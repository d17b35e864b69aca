"""Reads OMI_physics_gravity: the world's gravity, and volumes with a gravity of their own."""

import numpy as np
from msgspec.structs import replace

from tumble.formats.gltf import schema_physics as schema
from tumble.formats.gltf.document import Document
from tumble.formats.gltf.library import Library
from tumble.physics import Vector3
from tumble.scene import description as d
from tumble.scene.conversion.values import described
from tumble.scene.scripts.gravity_field import GravityField

_KINDS = "directional", "point", "disc", "torus", "line", "shaped"


def apply_gravity(
    document: Document, library: Library, description: d.Description, numbers: dict[int, int]
) -> None:
    """`numbers` maps the file's node indices to the description's."""
    if world := document.gltf.extensions.omi_gravity:
        gravity = described(Vector3(*world.direction).normalized * world.gravity)
        description.world = replace(description.world or d.World(), gravity=gravity)
    volumes = {
        number if collider.compound is None else collider.compound
        for number, node in enumerate(description.nodes)
        for collider in node.colliders
        if collider.is_trigger
    }
    for index, node in enumerate(document.gltf.nodes):
        if (volume := node.extensions.omi_gravity) is None:
            continue
        place = f"nodes[{index}].extensions.OMI_physics_gravity"
        if volume.type not in _KINDS:
            fault = f"{volume.type!r} is not one of {', '.join(_KINDS)}, so it was left out"
            document.warn(f"{place}.type", fault)
        elif numbers.get(index) not in volumes:
            document.warn(place, "its node is not a whole trigger in the scene, so it was left out")
        else:
            _add_field(document, library, volume, place, description.nodes[numbers[index]], index)


def _add_field(
    document: Document,
    library: Library,
    volume: schema.Gravity,
    place: str,
    node: d.Node,
    index: int,
) -> None:
    details: schema.GravityDetails = getattr(volume, volume.type) or schema.GravityDetails()
    place += f".{volume.type}"
    fields: dict[str, d.Value] = {
        "kind": volume.type,
        **{name: getattr(volume, name) for name in ("gravity", "priority", "replace", "stop")},
        "direction": {"$vector": list(details.direction)},
        "unit_distance": details.unit_distance,
        "radius": details.radius,
    }
    if volume.type == "line":
        if len(details.points) < 6 or len(details.points) % 3:
            document.warn(f"{place}.points", "it needs two or more points, so it was left out")
            return
        fields["points"] = {"$array": np.reshape(details.points, (-1, 3)).tolist()}
    if volume.type == "shaped":
        shape = None
        if details.shape >= 0:
            shape = document.item(library.shapes, details.shape, "shape", f"{place}.shape").shape
        if shape is None:
            document.warn(f"{place}.shape", "it has no shape, so it was left out")
            return
        # A disabled collider touches nothing, but still gives its nearest point.
        figure = d.Collider(id=f"{index}:gravity", shape=shape, is_trigger=True, enabled=False)
        node.colliders.append(figure)
        library.shape_users[details.shape].append((index, figure))
        fields["shape"] = {"$ref": figure.id}
    node.scripts.append(d.Script(name=GravityField._tumble_name, fields=fields))
