"""The four ready-made vehicles. Each stands on `position`, which is a point of the ground."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, Literal, Unpack

from numpy.typing import ArrayLike

from tumble import _core
from tumble.kits.vehicle.builder import Options, VehicleBuilder, axle
from tumble.kits.vehicle.parts import RPM, Engine, Gearbox, Suspension, Tyre
from tumble.kits.vehicle.track import Track
from tumble.kits.vehicle.wheel import Wheel
from tumble.physics import BallJoint, Box, DistanceJoint, HingeJoint, Quaternion, Vector3, World

if TYPE_CHECKING:
    from tumble.kits.vehicle.vehicle import Vehicle


def car(
    kind: type[Vehicle],
    world: World,
    position: ArrayLike = (0, 0, 0),
    *,
    drive: Literal["front", "rear", "all"] = "rear",
    axles: int = 2,
    trailer: bool = False,
    mass: float = 1200,
    **options: Unpack[Options],
) -> Vehicle:
    """A car of 110 kW with an automatic gearbox. Each axle past two makes it 0.9 m longer."""
    if not isinstance(drive, str) or drive not in ("front", "rear", "all"):
        raise ValueError(f"drive must be 'front', 'rear' or 'all', got {drive!r}")
    extra = 0.9 * (_core.check_whole(axles, "axles", 2, 32) - 2)
    _core.check_flag(trailer, "trailer")
    with VehicleBuilder(kind, world, position, "Car", options) as builder:
        half = 2.1 + extra / 2
        body = builder.box("", (1.7, 0.55, 2 * half), (0, 0.6, 0), mass, drag_coefficient=0.32)
        body.drag_area, body.center_of_mass = 2.2, (0, -0.15, 0)
        body.add_collider(Box((1.5, 0.5, 2 + extra)), position=(0, 0.525, 0.25))
        wheels = []
        for index in range(axles):
            is_front = index == 0
            wheels += axle(
                *(0.8, 0.6, 0.8 - half if is_front else half - 0.8 - 0.9 * (axles - 1 - index)),
                radius=0.35,
                suspension=Suspension(anti_roll=mass * (10 if is_front else 5)),
                # The front gives way first, so that at the limit it runs wide and does not spin.
                tyre=Tyre(sideways=(0.12, 0.5, 0.9) if is_front else (0.07, 0.6, 1)),
                drive=float(drive in ("all", "front" if is_front else "rear")),
                steers=is_front,
                max_brake_torque=mass * (1.7 if is_front else 1.25),
                max_handbrake_torque=0 if is_front else mass * 2,
            )
        vehicle = builder.vehicle(body, wheels, engine=Engine())
        if trailer:
            cart = builder.box("trailer", (1.5, 0.4, 2.4), (0, 0.6, half + 2.4), mass / 4)
            cart.add_collider(Box((0.1, 0.1, 1)), position=(0, -0.1, -1.7))
            wheels = axle(
                *(0.8, 0.6, 0.25, 0.35),
                suspension=Suspension(),
                tyre=Tyre(sideways=(0.07, 0.6, 1)),
                sprung_mass=mass / 9,
                max_brake_torque=mass * 0.6,
            )
            vehicle.tow(builder.vehicle(cart, wheels), builder.at((0, 0.5, half + 0.2)))
        return builder.finish(vehicle)


def tank(
    kind: type[Vehicle],
    world: World,
    position: ArrayLike = (0, 0, 0),
    *,
    mass: float = 30_000,
    **options: Unpack[Options],
) -> Vehicle:
    """A tank on two tracks of six wheels. `steer` turns it with or without throttle."""
    with VehicleBuilder(kind, world, position, "Tank", options) as builder:
        body = builder.box("", (2.5, 0.9, 5.6), (0, 0.95, 0), mass, drag_coefficient=1, drag_area=6)
        body.add_collider(Box((1.9, 0.6, 2.2)), position=(0, 0.75, 0.2))
        body.add_collider(Box((0.18, 0.18, 2.8)), position=(0, 0.8, -2.3))
        wheels = []
        for index in range(6):
            wheels += axle(
                *(1.5, 0.95, 0.9 * (index - 2.5), 0.42),
                width=0.5,
                mass=mass / 30,  # With its share of the track and the gears.
                suspension=Suspension(travel=0.4),
                tyre=Tyre(1.3, rolling_resistance=0.04),
                drive=1,
                max_brake_torque=mass / 2,
                max_handbrake_torque=mass / 2,
                cast="sphere",
            )
        for wheel in wheels:
            wheel.skid_steer = 2 if wheel.position.x < 0 else -2
        engine = Engine(((600, 2200), (1600, 3000), (2600, 2400)), 600, inertia=2, braking=0.3)
        gearbox = Gearbox((5, 3, 1.8, 1.2), reverse=4.5, final_drive=5.5, efficiency=0.85)
        return builder.finish(builder.vehicle(body, wheels, engine=engine, gearbox=gearbox))


_CAR_LENGTH, _COUPLER, _BOGIE, _DECK = 10.0, 1.0, 3.5, 2.0  # m; the last is the body's height.


def train(
    kind: type[Vehicle],
    world: World,
    position: ArrayLike = (0, 0, 0),
    *,
    track: ArrayLike | None = None,
    wagons: int = 3,
    mass: float = 80_000,
    wagon_mass: float = 20_000,
    **options: Unpack[Options],
) -> Vehicle:
    """A locomotive of 2 MW and its wagons, on rails through the points of `track`.

    It starts at the place on them nearest to `position` that has room for it. Rails whose last
    point is their first are a loop. Without any, they run straight for 50 km each way. In a world
    without gravity, `rotation` says which way is up where it starts on its track.
    """
    _core.check_whole(wagons, "wagons", 0, 1000)
    _core.check_size(wagon_mass, "wagon_mass")
    with VehicleBuilder(kind, world, position, "Train", options) as builder:
        if track is not None and "rotation" in options and any(world.gravity):
            raise ValueError("give a track or a rotation, not both: a train faces along its track")
        rails = Track(
            [builder.at((0, 0, 5e4)), builder.at((0, 0, -5e4))] if track is None else track
        )
        pitch = _CAR_LENGTH + _COUPLER
        if rails.length < (needed := (wagons + 1) * pitch):
            raise ValueError(f"track is {rails.length:.4g} m long, and the train {needed:g} m")
        start = rails.distance_to(builder.origin)
        if not rails.is_loop:
            start = min(max(start, needed - pitch / 2), rails.length - pitch / 2)
        # 200 kN up to 10 m/s, then constant power, up to 33 m/s. The wheels' radius is 0.5 m.
        curve = tuple((v / 0.5 / RPM, min(200e3, 2e6 / v) * 0.5) for v in (10, 12, 15, 20, 26, 33))
        drive = {"engine": Engine(curve, 0, inertia=0, braking=0), "gearbox": _DIRECT}
        locomotive = _rail_car(builder, rails, start, "", mass, drive)
        ahead = locomotive.body
        for number in range(1, wagons + 1):
            wagon = _rail_car(
                builder, rails, start - number * pitch, f"wagon {number}", wagon_mass, {}
            )
            front = wagon.body.transform_point((0, 1 - _DECK, -_CAR_LENGTH / 2))
            back = ahead.transform_point((0, 1 - _DECK, _CAR_LENGTH / 2))
            coupler = DistanceJoint(wagon.body, ahead, front, back, name=f"{wagon.name} coupler")
            locomotive._couple(wagon, coupler)
            ahead = wagon.body
        return builder.finish(locomotive)


_DIRECT = Gearbox((1,), reverse=1, final_drive=1, efficiency=1)


def _rail_car(
    builder: VehicleBuilder,
    rails: Track,
    distance: float,
    part: str,
    mass: float,
    drive: dict[str, Any],
) -> Vehicle:
    front, back = rails.point_at(distance + _BOGIE), rails.point_at(distance - _BOGIE)
    up = world_up = _core.up_in(builder.world)
    if not any(builder.world.gravity):  # The rails have no level, so a wagon follows the car ahead.
        up = builder.rotation * Vector3.up
        if not drive:
            up = Quaternion.from_to_rotation(builder.rotation * Vector3.forward, front - back) * up
    builder.origin = (front + back) / 2
    builder.rotation = Quaternion.look_rotation(front - back, up)
    body = builder.box(part, (2.8, 2, _CAR_LENGTH), (0, _DECK, 0), mass, drag_area=10)
    body.drag_coefficient = 0.8 if drive else 0.15
    if drive:
        body.add_collider(Box((2.6, 1, 3)), position=(0, 1.5, 3))
    bogies = [
        Wheel(
            (0, 0.5 - _DECK, z),
            0.5,
            width=1.6,
            mass=mass / 50,
            suspension=Suspension(travel=0),
            tyre=Tyre(0.35, forward=(0.02, 0.3, 0.8), rolling_resistance=0.002),
            drive=bool(drive) * 1.0,
            max_brake_torque=mass * 0.6,  # 2.4 m/s²
            max_handbrake_torque=mass,
        )
        for z in (-_BOGIE, _BOGIE)
    ]
    return builder.vehicle(body, bogies, _track=rails, _track_up=world_up, **drive)


def carriage(
    kind: type[Vehicle],
    world: World,
    position: ArrayLike = (0, 0, 0),
    *,
    mass: float = 400,
    pull: float = 2500,
    pace: float = 5,
    **options: Unpack[Options],
) -> Vehicle:
    """A carriage behind an animal of 600 kg, whose legs push with at most `pull` newtons.

    `throttle` asks the animal for a share of `pace`, in m/s, and `steer` turns it.
    """
    pull, pace = _core.check_not_negative(pull, "pull"), _core.check_size(pace, "pace")
    mass = _core.check_size(mass, "mass")
    with VehicleBuilder(kind, world, position, "Carriage", options) as builder:
        body = builder.box("", (1.3, 0.6, 2.6), (0, 1.3, 0), 0.8 * mass)
        body.center_of_mass = (0, -0.3, 0)
        beam = builder.box("axle", (1.4, 0.3, 0.4), (0, 0.7, -1.1), 0.14 * mass)
        shaft = builder.box("shaft", (0.1, 0.1, 1.6), (0, 0.75, -2.15), 0.06 * mass)
        horse = builder.box("animal", (0.6, 0.7, 1.7), (0, 1.1, -3.9), 600)
        horse.add_collider(Box((0.3, 0.8, 0.45)), position=(0, 0.55, -0.95))
        horse.center_of_mass = (0, -0.3, 0)

        wooden: dict[str, Any] = {
            "suspension": Suspension(travel=0.2),
            "tyre": Tyre(rolling_resistance=0.02),
            "width": 0.08,
            "mass": mass / 25,
            "max_brake_torque": mass,
        }
        wheels = axle(0.8, 1.3, 0.9, 0.65, sprung_mass=0.22 * mass, **wooden)
        vehicle = builder.vehicle(body, wheels)
        wheels = axle(0.8, 0.7, 0, 0.48, sprung_mass=0.265 * mass, **wooden)
        vehicle._front_axle = builder.vehicle(beam, wheels)

        hoof = 0.25  # Its legs are small driven wheels.
        legs: dict[str, Any] = {
            "suspension": Suspension(),
            "tyre": Tyre(1.5, rolling_resistance=0),
            "drive": 1,
            "width": 0.15,
            "mass": 60,
            "force_height": 0.8,  # At its centre of mass: an animal leans, and does not tip over.
            "max_brake_torque": 300,
            "max_handbrake_torque": 300,
        }
        hooves = axle(0.4, 1.1, -0.7, hoof, steers=True, **legs) + axle(0.4, 1.1, 0.7, hoof, **legs)
        muscle = Engine(((pace / hoof / RPM, pull * hoof),), 0, 0, braking=0, governed=True)
        vehicle._animal = builder.vehicle(
            horse, hooves, engine=muscle, gearbox=_DIRECT, max_steer_angle=15
        )

        up, across = builder.rotation * (0, 1, 0), builder.rotation * (1, 0, 0)
        world.add_joint(HingeJoint(beam, body, beam.position, up, (-70, 70), name=beam.name))
        world.add_joint(
            HingeJoint(shaft, beam, builder.at((0, 0.75, -1.3)), across, name=shaft.name)
        )
        hitch = BallJoint(shaft, horse, builder.at((0, 0.75, -3)), name=f"{builder.name} hitch")
        vehicle._couple(None, hitch)
        return builder.finish(vehicle)
