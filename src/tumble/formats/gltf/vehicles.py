"""Reads OMI's vehicle extensions: wheels as a `Vehicle`, and the controls as scripts."""

import math
from collections.abc import Mapping
from typing import Any

from tumble.formats.gltf import schema_vehicles as schema
from tumble.formats.gltf.document import Document
from tumble.formats.gltf.hierarchy import Hierarchy
from tumble.physics import Quaternion, Vector3
from tumble.scene import description as d
from tumble.scene.conversion.values import described
from tumble.scene.scripts.played_wheels import THINNEST_WHEEL, tyre_friction
from tumble.scene.scripts.vehicle_control import Thruster, VehicleControl, WheelControl

_IDLE_HOVER = 0.75  # The share of its energy with which a vehicle's hover thruster runs, if unset.
_WHEEL_MASS = 0.01  # As a share of the body's. OMI gives none, and a wheel needs one to spin.


class Vehicles:
    """`nodes` holds the scene's nodes by the file's indices, in the description's order.

    `carriers` gives for each of them the description's node whose body moves it.
    """

    def __init__(
        self,
        document: Document,
        tree: Hierarchy,
        nodes: dict[int, d.Node],
        carriers: Mapping[int | None, int | None],
        materials: list[d.Material],
    ) -> None:
        self._document, self._tree, self._nodes = document, tree, nodes
        self._carriers, self._materials = carriers, materials
        self._indices = list(nodes)
        self._controls: dict[int, d.Script] = {}
        self._vehicles: dict[int, d.Vehicle] = {}

    def read(self) -> list[d.Vehicle]:
        top = self._document.gltf.extensions
        for index in self._tree.order:
            own = self._document.gltf.nodes[index].extensions
            if own.omi_vehicle:
                self._add_control(index, own.omi_vehicle)
            if own.omi_wheel:
                wheels = top.omi_wheels.wheels if top.omi_wheels else []
                self._add_part(index, "wheel", wheels, own.omi_wheel.wheel)
            if own.omi_thruster:
                thrusters = top.omi_thrusters.thrusters if top.omi_thrusters else []
                self._add_part(index, "thruster", thrusters, own.omi_thruster.thruster)
            if own.omi_hover:
                hovers = top.omi_hovers.hover_thrusters if top.omi_hovers else []
                self._add_part(index, "hover_thruster", hovers, own.omi_hover.hover_thruster)
        return list(self._vehicles.values())

    def _add_control(self, index: int, item: schema.Body) -> None:
        document, place = self._document, f"nodes[{index}].extensions.OMI_vehicle_body"
        node, carrier = self._nodes.get(index), self._carriers.get(index)
        if node is None or carrier is None or node.body is None or node.body.is_kinematic:
            document.warn(place, "its node is not a dynamic body in the scene, so it was left out")
            return
        fields: dict[str, d.Value] = {"parts": []}
        for name in ("linear_activation", "angular_activation", "gyro_torque"):
            fields[name] = {"$vector": list(getattr(item, name))}
        for name in ("max_speed", "linear_dampeners", "angular_dampeners", "use_throttle"):
            fields[name] = getattr(item, name)
        if item.pilot_seat >= 0:
            document.item(document.gltf.nodes, item.pilot_seat, "node", f"{place}.pilotSeat")
            if item.pilot_seat in self._nodes:
                fields["pilot_seat"] = {"$ref": self._indices.index(item.pilot_seat)}
        script = d.Script(id=f"{index}:control", name=VehicleControl._tumble_name, fields=fields)
        self._controls[carrier] = script
        node.scripts.append(script)

    def _add_part(self, index: int, kind: str, listed: list[Any], number: int) -> None:
        place, noun = f"nodes[{index}].extensions.OMI_vehicle_{kind}", kind.replace("_", " ")
        if number < 0:
            self._document.warn(place, f"it names no {noun}, so it was left out")
            return
        item = self._document.item(listed, number, noun, place)
        if (carrier := self._carriers.get(index)) is None or self._body(carrier).is_kinematic:
            self._document.warn(place, "it is on no dynamic body in the scene, so it was left out")
            return
        rest = self._tree.world[self._indices[carrier]].rotation.inverse
        rest *= self._tree.world[index].rotation
        control = self._controls.get(carrier)
        fields: dict[str, d.Value]
        if isinstance(item, schema.Wheel):
            name, fields = WheelControl._tumble_name, _wheel_fields(item)
            fields["wheel"] = {"$ref": self._add_wheel(index, carrier, item, place).id}
            below = (self._nodes[i] for i in self._tree.walk([index]))
            fields["moves_object"] = not any(node.colliders or node.body for node in below)
        else:
            name, fields = Thruster._tumble_name, _thruster_fields(item, control is not None)
        fields["body"] = {"$rigidbody": carrier}
        fields["rest_rotation"] = {"$quaternion": list(rest)}
        script = d.Script(id=f"{index}:{kind} script", name=name, fields=fields)
        if control:
            fields["control"] = {"$ref": control.id}
            control.fields["parts"].append({"$ref": script.id})
        self._nodes[index].scripts.append(script)

    def _body(self, carrier: int) -> d.Body:
        body = self._nodes[self._indices[carrier]].body
        assert body is not None
        return body

    def _add_wheel(self, index: int, carrier: int, item: schema.Wheel, place: str) -> d.Wheel:
        """The wheel rests where its node is, and travels as far up as down."""
        frame, body_frame = self._tree.world[index], self._tree.world[self._indices[carrier]]
        across, scale, _ = map(abs, frame.scale)
        travel = item.suspension_travel * scale
        centre = body_frame.rotation.inverse * (frame.position - body_frame.position)
        up = body_frame.rotation.inverse * frame.rotation * Vector3.up
        up = up if up.y >= 0 else -up  # A wheel that was turned over is the same wheel.
        friction = 1.0
        if item.physics_material >= 0:
            material = self._document.item(
                self._materials, item.physics_material, "material", place
            )
            friction = tyre_friction(material.static_friction)
        wheel = d.Wheel(
            id=f"{index}:wheel",
            name=self._nodes[index].name,
            position=described(centre + up * travel),
            rotation=described(Quaternion.from_to_rotation(Vector3.up, up)),
            radius=max(item.radius * scale, THINNEST_WHEEL),
            width=max(item.width * across, THINNEST_WHEEL),
            suspension=d.Suspension(
                travel=2 * travel,
                stiffness=item.suspension_stiffness,
                damping=item.suspension_damping_compression,
                rebound_damping=item.suspension_damping_rebound,
            ),
            tyre=d.Tyre(friction=friction, rolling_resistance=0.0),
        )
        body = self._body(carrier)
        if body.density is None and (mass := body.mass or 1.0) < math.inf:
            wheel.mass = _WHEEL_MASS * mass
        bare = d.Vehicle(body=carrier, traction_control=False, anti_lock=False)
        self._vehicles.setdefault(carrier, bare).wheels.append(wheel)
        return wheel


def _given(*values: float | None) -> float:
    return next(value for value in values if value is not None)


def _wheel_fields(item: schema.Wheel) -> dict[str, d.Value]:
    force = _given(item.max_propulsion_force, item.max_force)
    ratio = _given(item.target_propulsion_force_ratio, item.current_force_ratio)
    steering = _given(item.target_steering_ratio, item.current_steering_ratio)
    return {
        "max_force": force,
        "force_ratio": ratio,
        "force_change_rate": item.propulsion_force_change_rate,
        "braking_force": item.braking_force,
        "max_steering_angle": item.max_steering_angle,
        "steering_ratio": steering,
        "steering_change_rate": item.steering_change_rate,
    }


def _thruster_fields(
    item: schema.Thruster | schema.HoverThruster, is_on_vehicle: bool
) -> dict[str, d.Value]:
    if isinstance(item, schema.HoverThruster):
        most, rate = item.max_hover_energy, item.hover_energy_change_rate
        ratio = _given(
            item.target_hover_ratio, item.current_hover_ratio, _IDLE_HOVER * is_on_vehicle
        )
    else:
        most, rate = item.max_force, item.force_change_rate
        ratio = _given(item.target_force_ratio, item.current_force_ratio)
    return {
        "is_hover": isinstance(item, schema.HoverThruster),
        "max_force": most,
        "force_ratio": ratio,
        "force_change_rate": rate,
        "max_gimbal": item.max_gimbal,
        "gimbal_ratio": {"$tuple": list(item.target_gimbal_ratio or item.current_gimbal_ratio)},
        "gimbal_change_rate": item.gimbal_change_rate,
        "linear_gimbal_adjust_ratio": item.linear_gimbal_adjust_ratio,
    }
