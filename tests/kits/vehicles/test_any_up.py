"""Vehicles in worlds whose up is not +Y, and on planets."""

import math
import pickle

import numpy as np
import pytest
from dimensions import DIMENSIONS
from proving_ground import PRESETS, G, watch
from turning import Turned, some_turn

import tumble
from tumble import Box, ForceMode, PointEffector, Quaternion, Sphere, Vector3, Vehicle, Wheel, World

approx = pytest.approx
THREE = DIMENSIONS["3D"]
BEND = [(0, 0, 60), (0, 0, 0), (8, 1, -40), (40, 3, -70)]


def bike(stage, **options):
    """Its rider's script keeps it upright, and a wing presses it down."""
    body = stage.add(Box((0.3, 0.5, 1.6)), 0, 0.7, mass=200)
    wheels = [Wheel((0, -0.2, z), drive=z > 0, steers=z < 0) for z in (-0.7, 0.7)]
    return Vehicle(body, wheels, engine=tumble.Engine([(1000, 20), (6000, 30)]), max_steer_angle=5)


def ride(stage, body):
    up, forward = (body.rotation * way for way in (Vector3.up, Vector3.forward))
    lean = up.cross(stage.vec(0, 1)).dot(forward)
    body.add_torque(forward * (8000 * lean - 400 * body.angular_velocity.dot(forward)))
    body.add_force(up * -(body.velocity.magnitude**2))


KINDS = {
    "car": lambda s, **o: Vehicle.car(s.world, trailer=True, **o),
    "tank": lambda s, **o: Vehicle.tank(s.world, **o),
    "carriage": lambda s, **o: Vehicle.carriage(s.world, **o),
    "train": lambda s, **o: Vehicle.train(s.world, wagons=1, **o),
    "bent train": lambda s, **o: Vehicle.train(s.world, track=[s.vec(*p) for p in BEND], wagons=1),
    "bike": bike,
}


def drive(kind, turn, **options):
    stage = Turned(THREE, turn)
    stage.floor()
    vehicle = KINDS[kind](stage, **options)
    vehicle.throttle, vehicle.steer = 1, 0.3
    for _ in range(180):
        if kind == "bike":
            ride(stage, vehicle.body)
        stage.world.step()
    corners = [b.transform_point(p) for b in vehicle.bodies for p in ((0, 1, 0), (1, 0, 0))]
    assert vehicle.speed > 1 and all(wheel.is_grounded for wheel in vehicle.wheels)
    return np.array([stage.back(corner) for corner in corners])


@pytest.mark.parametrize("kind", KINDS)
def test_a_turned_world_is_driven_the_same(kind):
    level = drive(kind, None)
    assert np.abs(drive(kind, some_turn(THREE, 0)) - level).max() < 0.005
    turn = some_turn(THREE, 1)
    assert np.abs(drive(kind, turn, rotation=turn) - level).max() < 0.005


@pytest.mark.parametrize("preset", PRESETS)
@pytest.mark.parametrize(
    ("gravity", "up"),
    [
        ((G, 0, 0), (-1, 0, 0)),
        ((0, G, 0), (0, -1, 0)),
        ((3, -G, 2), (0, 1, 0)),
        ((0, 0, 0), (0, 1, 0)),
    ],
)
def test_a_preset_stands_along_the_worlds_up(preset, gravity, up):
    body = preset(World(gravity=gravity)).body
    assert tuple(body.rotation * Vector3.up) == approx(up, abs=1e-9)


def test_rails_keep_their_up_in_copies_and_when_gravity_turns(tmp_path):
    scene = tumble.Scene(gravity=(0, 0, -G))
    thing = scene.create("Train")
    thing.adopt_rigidbody(Vehicle.train(scene.world, wagons=0, spring_gravity=3).body)
    scene.world.gravity = (-G, 0, 0)
    scene.instantiate(thing, position=(0, 50, 2))
    tumble.save(scene, tmp_path / "a.tumble.json")
    stored = tumble.Snapshot.from_bytes(bytes(scene.world.snapshot()), exact=False).to_world()
    worlds = tumble.load(tmp_path / "a.tumble.json").world, pickle.loads(pickle.dumps(scene.world))
    for world in (*worlds, stored, scene.world):
        world.advance(0.3)
        for body in world.rigidbodies:
            assert (body.rotation * Vector3.up).z == approx(1) and body._vehicle.spring_gravity == 3


def planet(radius, has_effector=True):
    world = World(gravity=(0, 0, 0))
    world.add_collider(Sphere(radius))
    if has_effector:
        pull = PointEffector(-G, falloff="constant", mode=ForceMode.ACCELERATION)
        world.add_collider(Sphere(3 * radius), is_trigger=True, effector=pull)
    return world


def lap(world, vehicle, speed, by_script=False):
    """Drives once round. Gives the worst lean from the radius, in degrees."""
    angle, lean = 0, 0
    while angle < 360:
        assert world.time < 90
        vehicle.throttle = float(vehicle.speed < speed)
        for body in vehicle.bodies if by_script else ():
            body.add_force(body.position.normalized * -G, ForceMode.ACCELERATION)
        before = vehicle.body.position
        world.step()
        angle += before.angle(vehicle.body.position)
        leans = (
            b.position.angle(b.rotation * Vector3.up)
            for b in (vehicle.body, *(t.body for t in vehicle.trailers))
        )
        lean = max(lean, *leans)
    return lean


@pytest.mark.parametrize("preset", [Vehicle.car, Vehicle.tank, Vehicle.carriage])
@pytest.mark.parametrize("by_script", [False, True])
def test_it_drives_right_round_a_planet(preset, by_script):
    world = planet(25, not by_script)
    vehicle = preset(world, (0, 25, 0))
    assert lap(world, vehicle, 9, by_script) < 5
    assert all(wheel.is_grounded for wheel in vehicle.wheels)
    assert vehicle.body.position.angle(Vector3.up) < 3


@pytest.mark.parametrize("latitude", [0, 40])
def test_a_train_stays_upright_round_a_planet(latitude):
    world, start = planet(60), Quaternion.euler(0, 0, latitude - 90)
    points = [Quaternion.euler(0, a, 0) * start * (0, 60, 0) for a in range(0, 361, 10)]
    train = Vehicle.train(world, points[0], track=points, rotation=start, wagons=2)
    assert lap(world, train, 15) < 1


@pytest.mark.parametrize(("told", "sag"), [(G, 0), (None, G / (math.tau * 1.5) ** 2)])
def test_springs_can_be_set_for_a_planet(told, sag):
    world = planet(1000)
    car = Vehicle.car(world, (0, 1000, 0), spring_gravity=told)
    heights = watch(world, 3, lambda: car.body.position.y)
    assert heights[-1] == approx(1000.6 - sag, abs=0.003)
    with pytest.raises(ValueError, match="spring_gravity"):
        Vehicle.car(world, spring_gravity=-1)
    assert world.rigidbodies == (car.body,)
