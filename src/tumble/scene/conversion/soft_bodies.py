"""Converts soft bodies between a description and the engine."""

from collections.abc import Callable
from typing import Any

from msgspec.structs import fields

from tumble import _core
from tumble.physics import arrays
from tumble.physics.soft import making
from tumble.physics.soft.body import SoftBody
from tumble.scene import description as d
from tumble.scene import soft_bodies
from tumble.scene.conversion.catalogue import Catalogue
from tumble.scene.conversion.values import to_engine
from tumble.scene.frame import ORIGIN, Frame
from tumble.scene.game_object import GameObject
from tumble.scene.scene import Scene
from tumble.scene.soft_bodies import PinGroup, mapped, settings_of

_DEFAULTS = {field.name: field.default for field in fields(d.SoftBody)}


def dimensions_of(item: d.SoftBody) -> int:
    return 2 if item.vertices.shape[1] == 2 else 3


def add_soft_body(
    item: d.SoftBody, owner: GameObject | None, scene: Scene, catalogue: Catalogue
) -> SoftBody:
    dimensions = dimensions_of(item)
    points = arrays.table(item.vertices, "vertices", dimensions)
    if owner is not None and item.is_scaled:
        points = soft_bodies.scaled_points(owner, points, "vertices")
    mesh = making.mesh_of(item.kind, points, item.elements, "elements")
    # One that does not suit its kind is passed on only if the file gives it, and is then refused.
    settings = {
        name: getattr(item, name)
        for name in _core.SOFT_BODY_SETTINGS
        if name in settings_of(item.kind) or getattr(item, name) != _DEFAULTS[name]
    }
    settings |= {"name": item.name, "material": to_engine(item.material)}
    mass = settings.pop("mass")
    if owner is None:
        body = making.add(scene._world_for(dimensions), mesh, mass, settings)
    else:
        body = soft_bodies.add(owner, mesh, mass, settings)
    if item.positions is not None:
        body.positions = item.positions
    if item.velocities is not None:  # A step may reach speeds that the property refuses.
        body._native.set_velocities(arrays.rows(item.velocities, "velocities", points.shape))
    try:
        if item.torn:
            body.tear(item.torn)
        _add_pins(item, body, catalogue)
    except IndexError as error:
        raise ValueError(str(error)) from error
    return body


def _add_pins(item: d.SoftBody, body: SoftBody, catalogue: Catalogue) -> None:
    dimensions = dimensions_of(item)
    for pins in item.pins:
        holder = None if pins.body is None else catalogue.body(pins.body)
        if holder is not None and holder._world is not body._world:
            raise ValueError(f"{pins.body!r} is not a {dimensions}D body")
        body.pin(pins.vertices, holder)
        if pins.anchors is not None:
            anchors = arrays.rows(pins.anchors, "anchors", (len(pins.vertices), dimensions))
            soft_bodies.set_pins(body, [PinGroup(holder, body._vertices(pins.vertices), anchors)])


def describe_soft_body(body: SoftBody, material: d.Material | None) -> d.SoftBody:
    """All but its pins, which need the bodies to be described first."""
    owner, rest, dimensions = body.game_object, body.rest_positions, body._world._dimensions
    item = d.SoftBody(
        name=None if owner and body.name == owner.name else body._native.name,
        kind=body.kind,
        vertices=rest,
        elements=body.elements,
        material=material,
        torn=body.torn.tolist(),
        is_sleeping=body.is_sleeping,
        **soft_bodies.settings_in(body),
    )
    frame = owner._transform._frame() if owner else ORIGIN
    item.is_scaled = soft_bodies.stretch_of(frame, dimensions) == ORIGIN
    # Under a node, the rest shape might be put in place with other last digits.
    if frame != ORIGIN or (body.positions != rest).any():
        item.positions = body.positions
    if body.velocities.any():
        item.velocities = body.velocities
    if item.layer == ((owner and owner._layer) or 0):
        item.layer = None
    if not item.bulk_modulus and not item.pressure:
        item.bulk_modulus = None
    return item


def describe_pins(body: SoftBody, key_of: Callable[[Any], str | None]) -> list[d.Pins]:
    """A pin to a body for which `key_of` gives None holds to the world, at the same place."""
    described = []
    for holder, vertices, anchors in soft_bodies.pins_of(body):
        key = None if holder is None else key_of(holder)
        if key is None:
            anchors = mapped(anchors, ORIGIN, soft_bodies.frame_of(holder))
        described.append(d.Pins(vertices=vertices.tolist(), body=key, anchors=anchors))
    return described


def carry(item: d.SoftBody, place: Frame) -> None:
    """Moves what is described in the world's coordinates along with the description's origin."""
    if item.positions is not None:
        item.positions = mapped(item.positions, ORIGIN, place)
    if item.velocities is not None:
        item.velocities = mapped(item.velocities, ORIGIN, place._replace(position=ORIGIN.position))
    for pins in item.pins:
        if pins.body is None and pins.anchors is not None:
            pins.anchors = mapped(pins.anchors, ORIGIN, place)
