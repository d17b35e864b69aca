"""Reads the shapes that a file lists."""

from typing import NamedTuple

import numpy as np

from tumble.formats.gltf import schema_physics as schema
from tumble.formats.gltf.document import Document
from tumble.formats.gltf.meshes import Meshes
from tumble.scene import description as d
from tumble.scene.frame import Frame
from tumble.scene.implicit_shapes import ENDLESS, Sizes, implicit_shape, rectangle

_KINDS = ("sphere", "box", "capsule", "cylinder", "plane", "convex", "trimesh")
_BEHIND = 0.01  # m. A body whose origin is at its foot may lie a little below its floor.


class ListedShape(NamedTuple):
    """A shape of the file, with what it says of the colliders that use it."""

    shape: d.Shape | None
    is_trigger: bool = False
    one_sided: bool = False
    sizes: Sizes | None = None  # Of an implicit shape.


def read_shape(
    document: Document, meshes: Meshes, shape: schema.Shape, place: str, *, is_omi: bool
) -> ListedShape:
    """Has no shape, with a warning, for an unknown type or a size of zero."""
    given = [kind for kind in _KINDS if getattr(shape, kind) is not None]
    kind = "convex" if shape.type == "hull" else shape.type
    if kind is None:
        if len(given) != 1:
            raise document.error(place, "a shape needs a `type`")
        kind = given[0]
    if kind not in _KINDS:
        document.warn(place, f"shapes of type {kind!r} are not supported, so it was left out")
        return ListedShape(None)
    if given and kind not in given:
        raise document.error(place, f"its type is {kind!r}, but it describes a {given[0]}")
    own: schema.Dimensions = getattr(shape, kind) or shape
    place += f".{kind}" if given else ""
    if kind in ("convex", "trimesh"):
        if own.mesh < 0:
            raise document.error(place, f"a {kind} shape needs a `mesh`")
        mesh = meshes.by_index(own.mesh, f"{place}.mesh")
        return ListedShape(meshes.hull(mesh) if kind == "convex" else mesh, shape.is_trigger)
    sizes = {"type": kind} | _sizes(kind, own, is_omi)
    one_sided = kind == "plane" and not own.double_sided
    if one_sided and own.size_x is None and own.size_z is None:
        return ListedShape(d.Plane(), shape.is_trigger, sizes=sizes)
    if (solid := implicit_shape(sizes)) is None:
        document.warn(place, f"the {kind}'s size or radius is 0, so it was left out")
    return ListedShape(solid, shape.is_trigger, one_sided, sizes)


def open_half_spaces(nodes: list[d.Node], frames: list[Frame]) -> None:
    """Makes a one-sided sheet of each endless plane that a dynamic body starts behind.

    As a solid half-space it would throw that body out. `frames` holds the nodes' world frames.
    """
    placed = list(zip(nodes, frames, strict=True))
    planes = [(c, f) for node, f in placed for c in node.colliders if isinstance(c.shape, d.Plane)]
    if not planes:
        return
    starts = [tuple(f.position) for node, f in placed if node.body and not node.body.is_kinematic]
    points, sheet = np.reshape(starts, (-1, 3)), rectangle()
    for collider, frame in planes:
        normal = frame.rotation * (0, frame.signs.y, 0)
        if ((points - tuple(frame.position)) @ tuple(normal) < -_BEHIND).any():
            collider.shape, collider.one_sided = sheet, True


def _sizes(kind: str, given: schema.Dimensions, is_omi: bool) -> Sizes:
    """Fills in the defaults, which differ between the drafts."""
    if kind == "plane":
        x, z = given.size_x or ENDLESS, given.size_z or ENDLESS
        return {"sizeX": x, "sizeZ": z, "doubleSided": given.double_sided}
    if kind == "box":
        return {"size": list(given.size or (2 * half for half in given.extents or (0.5,) * 3))}
    default = 0.5 if is_omi or kind == "sphere" else 0.25
    radius = default if given.radius is None else given.radius
    if kind == "sphere":
        return {"radius": radius}
    # The OMI draft with a single radius, which Godot writes, counts the ends in the height.
    is_tapered = given.radius_top is not None or given.radius_bottom is not None
    includes_ends = bool(is_omi and given.radius and not is_tapered)
    height = (2.0 if kind == "cylinder" or includes_ends else 1.0) if is_omi else 0.5
    return {
        "radiusTop": radius if given.radius_top is None else given.radius_top,
        "radiusBottom": radius if given.radius_bottom is None else given.radius_bottom,
        "height": height if given.height is None else given.height,
        "includesEnds": includes_ends,
    }
