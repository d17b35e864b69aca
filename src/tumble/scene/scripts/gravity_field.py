"""A script that gives the bodies in its object's triggers a gravity of their own."""

from __future__ import annotations

from typing import Any

import numpy as np

from tumble.physics import ForceMode, Vector3, touching
from tumble.scene.scripts.behaviour import Behaviour


class GravityField(Behaviour):
    """A gravity volume of glTF's OMI_physics_gravity.

    It pulls with `gravity` (m/s²) along `direction`, or towards the nearest point of a figure in
    its object's space. With a `unit_distance` (m) the pull has that strength there, and follows
    the inverse square. A body's fields are added from the highest `priority` down, and then the
    world's gravity: `replace` discards those before this one, and `stop` all after it.
    """

    _tumble_name: str = "tumble.GravityField"
    restored_fields = (
        *("gravity", "priority", "replace", "stop"),
        *("direction", "unit_distance", "radius", "points"),
    )

    def __init__(self) -> None:
        self.kind = "directional"  # Or point, disc, torus, line or shaped.
        self.gravity = 0.0
        self.priority = 0
        self.replace = False
        self.stop = False
        self.direction = Vector3(0, -1, 0)
        self.unit_distance = 0.0
        self.radius = 1.0  # Of a disc or a torus, in the XZ plane.
        self.points = np.zeros((2, 3))  # Of a line.
        self.shape: Any = None  # A collider.

    def fixed_update(self) -> None:
        inside = {
            other.rigidbody: None
            for below in self.transform._subtree()
            for trigger in below.game_object.colliders
            if trigger.game_object is self.game_object
            for other in touching.overlaps(trigger)
        }
        for body in inside:
            if body is None or body.is_kinematic or body.is_sleeping or not body.use_gravity:
                continue
            fields = _fields_of(body)
            if fields and fields[0] is self:  # The first acts for them all.
                change = _change_of_gravity(fields, body.world_center_of_mass)
                body.add_force(change * body.gravity_scale, ForceMode.ACCELERATION)

    def at(self, point: Vector3) -> Vector3:
        """The field's own acceleration at a point in the world."""
        if self.kind == "directional":
            return self.transform.transform_vector(self.direction).normalized * self.gravity
        offset = self._nearest(point) - point
        if (distance := offset.magnitude) < 1e-6:  # There is no way down.
            return Vector3.zero
        falloff = (self.unit_distance / distance) ** 2 if self.unit_distance else 1.0
        return offset * (self.gravity * falloff / distance)

    def _nearest(self, point: Vector3) -> Vector3:
        transform = self.transform
        if self.kind == "shaped":
            return self.shape.closest_point(point)  # type: ignore[no-any-return]
        if self.kind == "line":
            corners = np.array([tuple(transform.transform_point(p)) for p in self.points])
            starts, edges = corners[:-1], np.diff(corners, axis=0)
            offsets = np.subtract(tuple(point), starts)
            shares = (offsets * edges).sum(axis=1) / np.maximum((edges**2).sum(axis=1), 1e-30)
            along = edges * shares.clip(0, 1)[:, None]
            return Vector3(*(starts + along)[((offsets - along) ** 2).sum(axis=1).argmin()])
        if self.kind == "point":
            return transform.position
        flat = transform.inverse_transform_point(point).scale((1, 0, 1))
        if self.kind == "torus" or flat.magnitude > self.radius:
            flat = flat.normalized * self.radius
        return transform.transform_point(flat)


def _fields_of(body: Any) -> list[GravityField]:
    owners = dict.fromkeys(
        other.game_object for other in touching.overlaps(body) if other.is_trigger
    )
    fields = (
        f for owner in owners if owner is not None for f in owner.get_behaviours(GravityField)
    )
    return sorted((field for field in fields if field.enabled), key=lambda field: -field.priority)


def _change_of_gravity(fields: list[GravityField], point: Vector3) -> Vector3:
    """What must be added to the world's gravity, which the step applies by itself."""
    total = Vector3.zero
    for field in fields:
        total = field.at(point) if field.replace else total + field.at(point)
        if field.stop:
            return total - field.scene.world.gravity
    return total
