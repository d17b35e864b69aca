"""Ropes, cloth and soft solids on objects.

Such a body's rest shape is in its object's axes, with the scale applied. The object's own pins are
those to the body that carries it, or to the world if none does.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from tumble import _core
from tumble.physics import Vector3, arrays
from tumble.physics.arrays import Floats
from tumble.physics.body import AnyBody
from tumble.physics.shapes import AnyShape
from tumble.physics.soft import lattice, making
from tumble.physics.soft.body import _ONLY_FOR, KINDS, Kind, SoftBody
from tumble.scene import bodies
from tumble.scene.frame import ORIGIN, Frame
from tumble.scene.mounts import mixed_dimensions
from tumble.scene.planar import flattened, scene_pose
from tumble.scene.scripts import event_dispatch

if TYPE_CHECKING:
    from tumble.scene.game_object import GameObject

_SAME_SCALE = 1e-9  # A share. A change of parent rounds the scale by less.


class SoftMount(NamedTuple):
    body: SoftBody
    appeared_at: float  # Its world's time. Until a step has passed, a write moves all of it.
    was_enabled: bool | None = None  # While its object is inactive: whether to enable it again.


class PinGroup(NamedTuple):
    holder: AnyBody | None
    vertices: Any
    anchors: Floats  # In the holder's frame.


def pins_of(body: SoftBody) -> list[PinGroup]:
    groups: dict[int, list[tuple[int, Any]]] = {}
    for vertex, key, anchor in body._native.pins():
        groups.setdefault(key, []).append((vertex, tuple(anchor)))
    return [
        PinGroup(
            body._world._bodies.get(key),
            np.array([vertex for vertex, _ in pins], np.uint32),
            np.array([anchor for _, anchor in pins]),
        )
        for key, pins in groups.items()
    ]


def set_pins(body: SoftBody, groups: Iterable[PinGroup]) -> None:
    for holder, vertices, anchors in groups:
        body._native.pin(vertices, holder, anchors, True)


def mapped(points: Floats, start: Frame, end: Frame) -> Floats:
    """Rows of points, from where they are in one frame to the same place in another."""
    count = points.shape[1]
    if count == 2:
        start, end = flattened(start), flattened(end)
    if start == end:
        return points
    before, after = (frame._replace(position=Vector3.zero) for frame in (start, end))
    images = (tuple(after.point(before.local_point(Vector3(*axis))))[:count] for axis in np.eye(3))
    local = points - tuple(start.position)[:count]
    # Not a matrix product, whose last digits differ between processors.
    turned = sum(axis[:, None] * image for axis, image in zip(local.T, images, strict=False))
    return np.add(turned, tuple(end.position)[:count])


def pose_of(frame: Frame, dimensions: int) -> Frame:
    return Frame(*(frame if dimensions == 3 else flattened(frame))[:2], ORIGIN.scale)


def stretch_of(frame: Frame, dimensions: int) -> Frame:
    return Frame(*ORIGIN[:2], *(frame if dimensions == 3 else flattened(frame))[2:])


def frame_of(holder: AnyBody | None) -> Frame:
    if holder is None:
        return ORIGIN
    return Frame(*scene_pose(holder.position, holder.rotation), ORIGIN.scale)


def scaled_points(owner: GameObject, points: ArrayLike, name: str) -> Floats:
    owner._require_alive()
    given = arrays.numbers(points, name)
    dimensions = 2 if given.shape[-1:] == (2,) else 3
    stretch = stretch_of(owner._transform._frame(), dimensions)
    return mapped(arrays.table(given, name, dimensions), ORIGIN, stretch)


def add_solid(
    owner: GameObject,
    shape: AnyShape,
    pose: tuple[ArrayLike | None, ArrayLike | None],
    resolution: int,
    mass: float | None,
    density: float | None,
    settings: dict[str, Any],
) -> SoftBody:
    owner._require_alive()
    if not isinstance(shape, AnyShape):
        raise TypeError(f"shape must be a shape such as Sphere(0.5), got {shape!r}")
    if mass is not None and density is not None:
        raise ValueError("give mass or density, not both")
    new_world = type(owner._scene._world_for(shape._dimensions))._empty
    stretch = stretch_of(owner._transform._frame(), shape._dimensions)
    # A shape that can take the scale exactly takes it first, which keeps the cells even.
    is_plain = stretch.shear is None and all(stretch.scale) and all(part is None for part in pose)
    if is_plain and not hasattr(shape, "radius"):
        shape, stretch = owner._scene._scaled(shape, stretch.scale, None), ORIGIN
    mesh = lattice.solid_mesh(new_world, shape, resolution, *pose)
    if stretch != ORIGIN:
        points = mapped(mesh.points(), ORIGIN, stretch)
        mesh = making.mesh_of("solid", points, mesh.elements(), "cells")
    if density is not None:
        mass = _core.check_not_negative(density, "density") * mesh.measure
    return add(owner, mesh, 1 if mass is None else mass, settings)


def add(owner: GameObject, mesh: _core.SoftMesh, mass: float, settings: dict[str, Any]) -> SoftBody:
    """`mesh` is in the object's axes, and has its scale."""
    if owner.soft_body is not None:
        raise ValueError(f"{owner.path!r} already has a soft body: give the other one a child")
    transform, rest = owner._transform, mesh.points()
    dimensions = rest.shape[1]
    pose = pose_of(transform._frame(), dimensions)
    positions = arrays.table(mapped(rest, ORIGIN, pose), "its positions", dimensions)
    bodies.fit_body(transform, dimensions, owner._name, "soft body")
    inherited = {"name": owner._name, "layer": owner._layer}
    given = {name: value for name, value in settings.items() if value is not None}
    body = making.add(owner._scene._world_for(dimensions), mesh, mass, inherited | given)
    body.positions = positions
    if (carrier := transform._body()) is not None:
        body.pin(body.pinned, carrier)
    body._game_object = owner
    owner._soft = SoftMount(body, body._world.time)
    transform._watch()
    review_activity(owner)
    owner._changed()
    event_dispatch.connect(owner)
    return body


def review_activity(owner: GameObject) -> None:
    mount, body = owner._soft, owner.soft_body
    if mount is None or body is None or owner._transform._is_live == (mount.was_enabled is None):
        return
    was_enabled = body.enabled if mount.was_enabled is None else None
    body.enabled = bool(mount.was_enabled)
    owner._soft = SoftMount(body, body._world.time, was_enabled)
    owner._changed()


def is_new(owner: GameObject) -> bool:
    """Whether no step has passed since it was made or activated, or it is inactive."""
    mount = owner._soft
    return mount is not None and (
        mount.was_enabled is not None or mount.appeared_at == mount.body._world.time
    )


class _Place(NamedTuple):
    """Where an object is: in the world, and on the body that carries it."""

    frame: Frame
    offset: Frame
    carrier: AnyBody | None

    @classmethod
    def of(cls, owner: GameObject) -> _Place:
        return cls(owner._transform._frame(), owner._transform._offset, owner._transform._body())


def before_write(owners: Iterable[GameObject]) -> Callable[[], None]:
    """Returns what carries these objects' soft bodies along, once a transform has been written."""
    moving = [(owner, _Place.of(owner)) for owner in owners if owner.soft_body is not None]

    def after_write() -> None:
        # All are checked before any is changed.
        for change in [_carrying(owner, start, _Place.of(owner)) for owner, start in moving]:
            change()

    return after_write


def _carrying(owner: GameObject, start: _Place, end: _Place) -> Callable[[], None]:
    body: SoftBody = owner.soft_body
    world, dimensions = body._world, body._world._dimensions
    if end.carrier is not None and end.carrier._world is not world:
        raise mixed_dimensions(owner.path, dimensions, "soft body")
    if start == end:
        return lambda: None
    rest = _rescaled(owner, *(stretch_of(place.frame, dimensions) for place in (start, end)))
    frames = [start.frame, end.frame, start.offset, end.offset]
    if rest is None:
        frames = [pose_of(frame, dimensions) for frame in frames]
    pins, positions = pins_of(body), None
    if rest is not None or (frames[0] != frames[1] and (is_new(owner) or not pins)):
        positions = arrays.table(mapped(body.positions, *frames[:2]), "its positions", dimensions)
    elif frames[2] == frames[3] and start.carrier is end.carrier:
        return lambda: None
    pins = [
        PinGroup(end.carrier, vertices, mapped(anchors, *frames[2:]))
        if holder is start.carrier
        else PinGroup(holder, vertices, anchors)
        for holder, vertices, anchors in pins
    ]

    def change() -> None:
        if rest is not None:
            _core.set_rest_positions(world, body.id, rest)
        if positions is not None:
            body.positions = positions
        set_pins(body, pins)

    return change


def _rescaled(owner: GameObject, before: Frame, after: Frame) -> Floats | None:
    """The rest shape at the new scale, or None if that is the old one."""
    body: SoftBody = owner.soft_body
    count = body._world._dimensions
    old, new = before.stretch[:count, :count], after.stretch[:count, :count]
    if np.abs(new - old).max() <= _SAME_SCALE * np.abs(old).max():
        return None
    rest = mapped(body.rest_positions, before, after)
    try:
        making.mesh_of(body.kind, rest, body.elements, "elements")
    except ValueError as error:
        raise ValueError(
            f"the soft body of {owner.path!r} cannot take a scale of {after.scale:.3g}: {error}"
        ) from None
    return rest


def copy_of(original: GameObject, owner: GameObject, copies: dict[int, Any]) -> SoftBody:
    """Gives `owner` a copy at rest. A pin to a body that has no copy holds to the same one."""
    old: SoftBody = original.soft_body
    dimensions = old._world._dimensions
    settings = settings_in(old)
    settings["material"] = old.material
    settings["name"] = owner._name if old.name == original._name else old.name
    new = add(owner, old._native.mesh, settings.pop("mass"), settings)
    start, end = (pose_of(thing._transform._frame(), dimensions) for thing in (original, owner))
    new.positions = mapped(old.positions, start, end)
    if len(old.torn):
        new.tear(old.torn)
    for holder, vertices, anchors in pins_of(old):
        if id(holder) in copies:
            set_pins(new, [PinGroup(copies[id(holder)], vertices, anchors)])
            continue
        points = mapped(mapped(anchors, ORIGIN, frame_of(holder)), start, end)
        is_own = holder is original._transform._body()
        new.pin(vertices, owner._transform._body() if is_own else holder, at=points)
    return new


def settings_of(kind: Kind) -> list[str]:
    return [name for name in _core.SOFT_BODY_SETTINGS if kind in _ONLY_FOR.get(name, KINDS)]


def settings_in(body: SoftBody) -> dict[str, Any]:
    """Those that its kind takes. `enabled` is as it was set, even if its object is inactive."""
    settings = {name: getattr(body, name) for name in settings_of(body.kind)}
    if body.game_object is not None and body.game_object._soft.was_enabled is not None:
        settings["enabled"] = body.game_object._soft.was_enabled
    return settings
