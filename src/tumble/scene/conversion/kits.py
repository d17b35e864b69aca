"""Converts characters and vehicles between a description and the engine."""

import math
from collections.abc import Callable
from typing import Any

from tumble import _core
from tumble.kits import CharacterController, CharacterController2D, Vehicle, Wheel
from tumble.kits.character.controller import SETTINGS, AnyController
from tumble.kits.vehicle.track import Track
from tumble.physics import Joint
from tumble.physics.collider import ColliderBase
from tumble.scene import description as d
from tumble.scene.conversion.catalogue import Catalogue
from tumble.scene.conversion.values import described, described_values, engine_values, vector_in

_CONTROLS = tuple(_core.VEHICLE_CONTROLS)
_WHEEL_CONTROLS = "motor_torque", "brake_torque", "steer_angle"
_VEHICLE_SETTINGS = (
    *("name", "engine", "gearbox", "max_steer_angle", "axle_lock", "center_lock"),
    *("traction_control", "anti_lock", "spring_gravity"),
)
_WHEEL_SETTINGS = tuple(
    name for name in d.Wheel.__struct_fields__ if name not in ("id", "user_data", *_WHEEL_CONTROLS)
)


def add_character(item: d.Character, catalogue: Catalogue) -> None:
    collider = catalogue.lookup(item.collider, ColliderBase, "a collider")
    dimensions, body = collider._world._dimensions, collider.rigidbody
    kind: Any = CharacterController if dimensions == 3 else CharacterController2D
    if not (body and body.is_kinematic and isinstance(collider.shape, kind._capsule_type)):
        raise ValueError(f"{item.collider!r} must be a capsule on a kinematic body")
    if body._character is not None:
        raise ValueError(f"the body of {item.collider!r} already has a character")
    settings = engine_values(item, (*SETTINGS, "rise_speed"))
    for name in ("up", "knock_velocity", "desired_velocity"):
        if (vector := getattr(item, name)) is not None:
            settings[name] = vector_in(vector, dimensions)
    character = kind._around(collider, settings)
    character._native.is_thrown = item.is_thrown
    if item.standing_height is not None:
        character._standing_height = _core.check_size(item.standing_height, "standing_height")
    catalogue.register(item, character)


def describe_character(character: AnyController, key_of: Callable[[Any], str]) -> d.Character:
    item = d.Character(
        collider=key_of(character.collider),
        standing_height=character._standing_height,
        is_thrown=character._native.is_thrown,
        **described_values(character, (*SETTINGS, "rise_speed", "desired_velocity")),
    )
    item.up = described(character._own_up)
    if any(character.knock_velocity):
        item.knock_velocity = described(character.knock_velocity)
    if item.knock_threshold == character._world._units_per_metre:
        item.knock_threshold = (
            None  # The default is left out, so that older releases open the file.
        )
    return item


def add_vehicle(item: d.Vehicle, catalogue: Catalogue, tracks: Callable[[str], Track]) -> None:
    body: Any = catalogue.body(item.body)
    if body._vehicle is not None:
        raise ValueError(f"{item.body!r} already has a vehicle")
    wheels = [Wheel(**engine_values(wheel, _WHEEL_SETTINGS)) for wheel in item.wheels]
    track = None if item.track is None else tracks(item.track)
    settings = engine_values(item, _VEHICLE_SETTINGS)
    vehicle = Vehicle(body, wheels, _track=track, _track_up=item.track_up, **settings)
    for name in _CONTROLS:
        if getattr(item, name) is not None:
            setattr(vehicle, name, getattr(item, name))
    for given, wheel in zip(item.wheels, wheels, strict=True):
        for name in _WHEEL_CONTROLS:
            setattr(wheel, name, getattr(given, name))
        catalogue.register(given, wheel)
    catalogue.register(item, vehicle)


def link_vehicle(item: d.Vehicle, catalogue: Catalogue) -> None:
    """Connects a vehicle to its trailers and other parts, once all vehicles exist."""

    def other(key: str | None) -> Any:
        return None if key is None else catalogue.lookup(key, Vehicle, "a vehicle")

    vehicle = catalogue.built(item)
    vehicle._front_axle, vehicle._animal = other(item.front_axle), other(item.animal)
    vehicle._made = tuple(map(catalogue.body, item.own_bodies))
    vehicle._couplings = tuple(
        (catalogue.lookup(hitch, Joint, "a joint"), other(trailer))
        for hitch, trailer in item.hitches
    )
    reached = [vehicle]
    for ahead in reached:
        behind = ahead._front_axle, ahead._animal, *(trailer for _, trailer in ahead._couplings)
        if vehicle in behind:
            raise ValueError("it pulls itself")
        reached += (part for part in dict.fromkeys(behind) if part and part not in reached)


def describe_vehicle(vehicle: Vehicle, key_of: Callable[[Any], str]) -> d.Vehicle:
    item = d.Vehicle(
        body=key_of(vehicle.body),
        wheels=list(map(_describe_wheel, vehicle._members)),
        track_up=described(vehicle._native.rail_up),
        own_bodies=[key_of(body) for body in vehicle._made],
        **described_values(vehicle, _VEHICLE_SETTINGS),
        **described_values(vehicle._native, _CONTROLS),
    )
    item.name = None if vehicle.name == vehicle.body.name else vehicle.name
    return item


def describe_links(vehicle: Vehicle, item: d.Vehicle, key_of: Callable[[Any], str | None]) -> None:
    """The inverse of `link_vehicle`. `key_of` gives None for what is not in the description."""
    item.front_axle, item.animal = key_of(vehicle._front_axle), key_of(vehicle._animal)
    keys = ((key_of(hitch), key_of(trailer)) for hitch, trailer in vehicle._couplings)
    item.hitches = [(hitch, trailer) for hitch, trailer in keys if hitch]


def _describe_wheel(wheel: Wheel) -> d.Wheel:
    item = d.Wheel(**described_values(wheel, (*_WHEEL_SETTINGS, *_WHEEL_CONTROLS)))
    # The wheel stores radians. Find the degrees that convert to exactly that value.
    stored, read = wheel._state()["own_steer"], item.steer_angle
    candidates = (
        round(read, 9),
        read,
        math.nextafter(read, math.inf),
        math.nextafter(read, -math.inf),
    )
    item.steer_angle = next((angle for angle in candidates if math.radians(angle) == stored), read)
    return item
