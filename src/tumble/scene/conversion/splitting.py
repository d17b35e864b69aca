"""Convex decomposition of the mesh colliders on a description's dynamic bodies."""

import functools
import itertools

from msgspec.structs import replace

from tumble.errors import FormatError
from tumble.physics import Mesh
from tumble.scene import description as d
from tumble.scene.conversion.catalogue import MAX_DEPTH, Catalogue, parts_as_written
from tumble.scene.conversion.values import described


def split_moving_meshes(description: d.Description) -> None:
    """Replaces each mesh on a dynamic body with convex parts.

    The first part keeps the collider's id, and every part inherits its ignored pairs.
    """
    if description.running is not None:  # A saved game goes on with the shapes that it had.
        return
    try:
        _split(description)
    except ValueError as error:
        raise FormatError(f"{description.source}: {error}") from error


def _split(description: d.Description) -> None:
    catalogue = Catalogue(description)
    parts_of = functools.cache(
        lambda m: list(map(described, Mesh(m.vertices, m.triangles).decompose()))
    )
    ids: dict[d.Key, list[d.Key]] = {}
    for item, owner, _ in parts_as_written(description):
        if not isinstance(item, d.Collider) or owner is None:
            continue
        shape = description.shapes.get(item.shape) if isinstance(item.shape, str) else item.shape
        if isinstance(shape, d.Mesh) and _is_dynamic(catalogue, owner):
            item.shape, *others = parts_of(shape)
            for i, other in enumerate(others, 2):
                part = replace(item, shape=other, id=item.id and f"{item.id} part {i}")
                owner.colliders.append(part)
                ids.setdefault(item.id, [item.id]).append(part.id)
    description.ignored_pairs = [
        pair
        for a, b in description.ignored_pairs
        for pair in itertools.product(ids.get(a, [a]), ids.get(b, [b]))
    ]


def _is_dynamic(catalogue: Catalogue, owner: d.Node | d.Body | None) -> bool:
    # Bounded, as the parents may form a cycle. The builder reports that.
    for _ in range(MAX_DEPTH + 1):
        if not isinstance(owner, d.Node):
            break
        owner = owner.body or catalogue.parent(owner)
    return isinstance(owner, d.Body) and not owner.is_kinematic
