"""Gives a description's moving meshes convex parts in place of their hulls."""

import functools
import itertools

from msgspec.structs import replace

from tumble.errors import FormatError
from tumble.physics import Mesh
from tumble.scene import description as d
from tumble.scene.conversion.catalogue import MAX_DEPTH, Catalogue, parts_as_written
from tumble.scene.conversion.values import described


def split_moving_meshes(description: d.Description) -> None:
    """The first part keeps the collider's id, and all of them ignore what it did."""
    try:
        _split(description)
    except ValueError as error:
        raise FormatError(f"{description.source}: {error}") from error


def _split(description: d.Description) -> None:
    catalogue = Catalogue(description)
    parts_of = functools.cache(
        lambda m: list(map(described, Mesh(m.vertices, m.triangles).decompose()))
    )
    extra: dict[int, list[d.Collider]] = {}
    ids: dict[d.Key, list[d.Key]] = {}
    for item, owner, _ in parts_as_written(description):
        if not isinstance(item, d.Collider) or owner is None:
            continue
        shape = description.shapes.get(item.shape) if isinstance(item.shape, str) else item.shape
        if isinstance(shape, d.Mesh) and _moves(catalogue, owner):
            item.shape, *others = parts_of(shape)
            for i, other in enumerate(others, 2):
                part = replace(item, shape=other, id=item.id and f"{item.id} part {i}")
                extra.setdefault(id(owner), []).append(part)
                ids.setdefault(item.id, [item.id]).append(part.id)
    for holder in (
        *description.nodes,
        *(node.body for node in description.nodes),
        *description.bodies,
    ):
        if holder is not None:
            holder.colliders += extra.get(id(holder), ())
    description.ignored_pairs = [
        pair
        for a, b in description.ignored_pairs
        for pair in itertools.product(ids.get(a, [a]), ids.get(b, [b]))
    ]


def _moves(catalogue: Catalogue, owner: d.Node | d.Body | None) -> bool:
    for _ in range(MAX_DEPTH + 1):  # A cycle is the builder's to report.
        if not isinstance(owner, d.Node):
            break
        owner = owner.body or catalogue.parent(owner)
    return isinstance(owner, d.Body) and not owner.is_kinematic
