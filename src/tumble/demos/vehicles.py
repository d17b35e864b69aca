"""Vehicles to drive. Each drives itself until a key is pressed."""

import math
from itertools import pairwise

import numpy as np

from tumble.demos.driving import Driver, Pedals, show
from tumble.demos.props import STEEL, add_body, add_floor, add_static, color
from tumble.demos.registry import demo
from tumble.kits import Vehicle
from tumble.physics import (
    Box,
    Chain,
    Circle,
    Cylinder,
    Motor,
    PhysicsMaterial,
    Polygon,
    Quaternion,
    Vector3,
    WheelJoint2D,
)
from tumble.scene import Scene

_EAST = Quaternion.euler(0, -90, 0)


def _steer_round_circle(vehicle: Vehicle, radius: float) -> float:
    """The steering that goes anticlockwise round a circle about the origin."""
    x, _, z = vehicle.body.position
    angle = math.atan2(-z, x) + 5 / radius
    aim = vehicle.body.inverse_transform_point(
        radius * Vector3(math.cos(angle), 0, -math.sin(angle))
    )
    return max(-1, min(2 * math.atan2(aim.x, -aim.z), 1))


def _add_crates(scene: Scene, x: float, z: float, rows: int, mass: float) -> None:
    """Adds a pyramid of crates that runs along Z."""
    for row in range(rows):
        for i in range(rows - row):
            place = (x, 0.4 + 0.8 * row, z + 0.85 * (i - (rows - row - 1) / 2))
            name = f"Crate {row + 1}.{i + 1}"
            add_body(scene, name, Box((0.8, 0.8, 0.8)), place, color=color(row + 1), mass=mass)


@demo(target=(0, 0, 1.5), eye=(0, 11, 22), seconds=10)
def car(scene: Scene) -> None:
    """A car and its trailer lap a yard, over a hump and through crates. Arrows drive."""
    add_floor(scene)
    add_static(scene, "Hump", Cylinder(4, 6), (0, -3.75, 9), rotation=Quaternion.euler(90, 0, 0))
    _add_crates(scene, 0, -9, 3, mass=25)
    vehicle = Vehicle.car(scene.world, (-6, 0, 9), rotation=_EAST, trailer=True)
    driver = Driver(lambda car, _: (float(car.speed < 6), _steer_round_circle(car, 9)))
    show(scene, vehicle, driver, color(0), STEEL)


@demo(target=(0, 1, 0), eye=(2, 8, 17), seconds=11)
def tank(scene: Scene) -> None:
    """A tank turns on the spot, then drives over logs and through a wall. Arrows drive."""
    add_floor(scene)
    for i in range(2):
        lying = Quaternion.euler(90, 0, 0)
        add_static(scene, f"Log {i + 1}", Cylinder(0.3, 7), (2.2 * i - 2, 0, 0), rotation=lying)
    _add_crates(scene, 5, 0, 4, mass=1000)

    def unattended(tank: Vehicle, _: float) -> tuple[float, float]:
        x, _, z = tank.body.rotation * Vector3.forward
        turn = max(-1, min(3 * math.atan2(-z, x), 1))
        wanted = 3 if abs(turn) < 0.3 and tank.body.position.x < 7 else 0
        return max(-1, min(wanted - tank.speed, 1)), turn

    show(scene, Vehicle.tank(scene.world, (-7, 0, 0)), Driver(unattended), color(3))


@demo(target=(0, 0, 4), eye=(0, 23, 47), seconds=12)
def train(scene: Scene) -> None:
    """A locomotive pulls its wagons round a loop with a hill. Up and down drive."""
    add_floor(scene)
    turn = np.linspace(0, math.tau, 25)
    points = np.column_stack([24 * np.sin(turn), 1.3 - np.cos(turn), 18 * np.cos(turn)])
    vehicle = Vehicle.train(scene.world, (8, 0, 18), track=points)
    assert vehicle.track is not None
    for number, (a, b) in enumerate(pairwise(vehicle.track[::3]), 1):
        along = Quaternion.look_rotation(b - a)
        place = tuple(a - (0, 0.1, 0))
        add_static(scene, f"Sleeper {number}", Box((3, 0.2, 0.6)), place, rotation=along)
    driver = Driver(lambda train, _: (float(train.speed < 10), 0))
    show(scene, vehicle, driver, *map(color, (0, 2, 4, 5)))


@demo(target=(0, 0.5, 1.5), eye=(0, 8, 18), seconds=11)
def carriage(scene: Scene) -> None:
    """A horse draws a carriage round a well. Arrows drive."""
    add_floor(scene)
    add_static(scene, "Well", Cylinder(1.2, 1), (0, 0.5, 0))
    vehicle = Vehicle.carriage(scene.world, (-5, 0, 7), rotation=_EAST)
    driver = Driver(lambda carriage, _: (0.7, _steer_round_circle(carriage.animal or carriage, 7)))
    show(scene, vehicle, driver, color(5), STEEL, "#9a6238", STEEL)


class _Driver2D(Pedals):
    def __init__(self, axles: list[WheelJoint2D]) -> None:
        self.axles = axles

    def fixed_update(self) -> None:
        _, pedal, brakes = self.controls((0, float(self.transform.position.x < 10)))
        for axle in self.axles:
            axle.motor = Motor(-14 * pedal, 250) if pedal and not brakes else None
            axle.friction = 600 if brakes else 0 if pedal else 120

    def update(self) -> None:
        self.scene.draw.text("Left and right drive, space brakes")


@demo(target=(0, 4), span=20, seconds=7)
def car_2d(scene: Scene) -> None:
    """In 2D, a car on wheel joints crosses hills. Left and right drive."""
    x = np.linspace(-17, 17, 137)
    hills = 0.6 * (1 - np.cos(np.clip(x + 10.5, 0, 21) * math.tau / 7))
    line = [(-17, 14), *zip(x, hills, strict=True), (17, 14)]
    add_static(scene, "Hills", Chain(line), (0, 0), color=STEEL)
    side = [(-1.6, -0.2), (1.6, -0.2), (1.6, 0.2), (0.7, 0.35), (0.2, 0.9), (-1.2, 0.9)]
    body = add_body(scene, "Car", Polygon(side), (-14, 1), color=color(0), mass=200)
    axles = []
    for name, at in ("Rear wheel", -15.1), ("Front wheel", -12.9):
        tyre = PhysicsMaterial(friction=1.2)
        wheel = add_body(scene, name, Circle(0.45), (at, 0.45), material=tyre, mass=20)
        joint = WheelJoint2D(wheel.rigidbody, body.rigidbody, limits=(-0.2, 0.25))
        axles.append(scene.world2d.add_joint(joint))
    body.add_behaviour(_Driver2D(axles))
