"""The tank, the train and the carriage, and what all four presets promise."""

import math

import numpy as np
import pytest
from proving_ground import PRESETS, G, circle_through, flat, heading, hill, watch

from tumble import Box, Quaternion, Vector3, Vehicle, World, doctor

approx = pytest.approx


@pytest.mark.parametrize("preset", PRESETS)
@pytest.mark.parametrize("height", [0, 0.3, 1])
@pytest.mark.parametrize("dt", [1 / 30, 0.02, 1 / 120])
def test_a_preset_rests_drives_stops_and_reverses(preset, height, dt):
    world = World(fixed_delta_time=dt)
    world.add_collider(Box((500, 1, 500)), position=(0, -0.5, 0))
    vehicle = preset(world, (3, height, 4))
    world.advance(6)
    x, _, z = vehicle.body.position
    assert vehicle.body.is_sleeping and (x, z) == approx((3, 4), abs=0.1)
    vehicle.throttle = 1
    world.advance(5)
    assert vehicle.speed > 4 and vehicle.speed == approx(-vehicle.body.velocity.z, rel=0.01)
    vehicle.throttle, vehicle.brake = 0, 1
    world.advance(7)
    assert vehicle.body.is_sleeping and vehicle.speed == 0
    vehicle.throttle, vehicle.brake = -0.5, 0
    world.advance(2)
    assert vehicle.speed < -0.5


@pytest.mark.parametrize("preset", PRESETS)
def test_the_doctor_finds_nothing_in_a_preset(preset):
    world = flat()
    preset(world)
    assert doctor(world) == []


@pytest.mark.parametrize("friction", [0.3, 0.6, 1])
@pytest.mark.parametrize("steer", [1, -0.4])
def test_the_tank_turns_a_full_circle_on_the_spot(friction, steer):
    world = flat(friction)
    tank = Vehicle.tank(world)
    tank.steer = steer
    seen = watch(
        world, 12 / abs(steer), lambda: (*tank.body.position, tank.body.angular_velocity.y)
    )
    assert -np.sign(steer) * seen[:, 3].sum() * 0.02 > math.tau
    assert np.hypot(seen[:, 0], seen[:, 2]).max() < 0.5


def test_the_tank_steers_at_speed_and_then_runs_straight():
    world = flat()
    tank = Vehicle.tank(world)
    tank.throttle = 1
    world.advance(10)
    tank.steer = -0.3
    world.advance(3)
    tank.steer = 0
    world.advance(3)
    course = heading(tank.body)
    world.advance(3)
    assert course > 20 and heading(tank.body) == approx(course, abs=0.1) and tank.speed > 10


def test_the_tank_climbs_a_step_and_a_steep_hill():
    world = flat()
    world.add_collider(Box((20, 0.6, 100)), position=(0, 0, -56))
    tank = Vehicle.tank(world)
    tank.throttle = 0.5
    world.advance(6)
    assert tank.body.position.y == approx(0.95 + 0.3, abs=0.05)
    world, tilt = hill(25)
    tank = Vehicle.tank(world, rotation=tilt)
    tank.throttle = 1
    world.advance(10)
    assert tank.body.position.y > 5


def ring(radius, turns, count, rise=0):
    angles = np.linspace(0, turns * math.tau, count)
    return np.column_stack([radius * np.cos(angles), rise * angles, -radius * np.sin(angles)])


@pytest.mark.parametrize(("radius", "turns", "rise"), [(40, 1, 0), (150, 1, 0), (60, 3, 1.5)])
def test_the_train_keeps_to_a_curved_track(radius, turns, rise):
    world, points = World(), ring(radius, turns, 24 * turns + 1, rise)
    train = Vehicle.train(world, points[0], track=points)
    bogies = [
        (car.body, wheel.position.z) for car in (train, *train.trailers) for wheel in car.wheels
    ]
    train.throttle = 1
    seen = watch(world, 40, lambda: [body.transform_point((0, -2, z)) for body, z in bogies])
    x, y, z = seen.transpose(2, 0, 1)
    angles = np.unwrap(np.arctan2(-z, x), axis=0)
    assert np.hypot(np.hypot(x, z) - radius, y - rise * angles).max() < 0.05
    assert (angles[-1] - angles[0]).min() * radius > 500
    assert all((body.rotation * Vector3.up).y > 0.99 for body in train.bodies)


@pytest.mark.parametrize("grade", [0.03, 0.1])
@pytest.mark.parametrize("is_moving", [False, True])
def test_the_first_coupler_carries_the_wagons_up_a_grade(grade, is_moving):
    world = World()
    train = Vehicle.train(world, track=[(0, -100 * grade, 100), (0, 900 * grade, -900)])
    weight = G * math.sin(math.atan(grade))
    if is_moving:
        train.throttle = 1
        world.advance(2)
        train.throttle = 140e3 * (weight + 0.002 * G) / 200e3
    else:
        train.handbrake = 1
    world.advance(6)
    assert (train.speed > 0.5) == is_moving and train.speed > -0.001
    forces = [hitch.reaction_force.magnitude for hitch in train.hitches]
    assert forces == approx([n * 20e3 * weight for n in (3, 2, 1)], rel=0.1)


@pytest.mark.parametrize("throttle", [1, -1])
def test_the_train_stops_at_the_end_of_the_line(throttle):
    world = World()
    train = Vehicle.train(world, track=[(0, 0, 80), (0, 0, 0), (10, 0, -60)], wagons=1)
    train.throttle = throttle
    world.advance(25)
    body, z, end = (
        (train.body, -3.5, (10, 0, -60)) if throttle > 0 else (train.bodies[1], 3.5, (0, 0, 80))
    )
    assert math.dist(body.transform_point((0, -2, z)), end) < 0.05 and abs(train.speed) < 0.01


def test_a_broken_coupler_leaves_the_wagons_behind_it():
    world = World()
    train = Vehicle.train(world)
    first, second, _ = train.trailers
    train.hitches[1].break_force, train.throttle = 10e3, 1
    world.advance(5)
    assert train.trailers == (first,) and first.speed > 5 and second.speed < 0.5


def test_a_track_keeps_its_straights_and_passes_through_its_points():
    points = [(0, 0, 500), *(ring(50, 0.25, 10) - (50, 0, 0))]
    track = Vehicle.train(World(), track=points).track
    assert np.abs(track[track[:, 2] > 0, 0]).max() < 0.25
    assert all(np.linalg.norm(track - point, axis=1).min() < 1e-9 for point in points)


def test_a_long_train_pulls_as_one_mass():
    world = World()
    train = Vehicle.train(world, wagons=30, rotation=Quaternion.euler(0, 90, 0))
    train.throttle = 1
    world.advance(10)
    mass = 80e3 + 30 * 20e3
    expected = 10 * (200e3 - 0.002 * G * mass) / (mass * 1.02)  # The bogies' spin adds 2%.
    assert [-body.velocity.x for body in train.bodies] == approx([expected] * 31, rel=0.02)


@pytest.mark.parametrize("steer", [0.5, -1])
def test_the_carriage_follows_its_animal_round_a_bend(steer):
    world = flat()
    carriage = Vehicle.carriage(world)
    animal = carriage.animal.body
    carriage.throttle, carriage.steer = 0.4, steer
    world.advance(10)
    paths = watch(world, 25, lambda: (animal.position, carriage.body.position))
    (centre, radius), (own_centre, own_radius) = map(circle_through, paths.transpose(1, 0, 2))
    assert own_centre == approx(centre, abs=0.05) and centre[0] * steer > 0
    # Each link cuts the corner: the hitch is 0.2 m behind the hind legs, the front axle 1.9 m
    # behind that and the rear axle 2 m more. The bodies' middles are 0.7 and 0.9 m ahead of theirs.
    assert own_radius**2 == approx(radius**2 - 0.7**2 + 0.2**2 - 1.9**2 - 2**2 + 0.9**2, rel=0.05)
    assert carriage.animal.speed == approx(0.4 * 5, rel=0.05)
    assert all(wheel.drive == 0 for wheel in carriage.wheels) and len(carriage.wheels) == 4


@pytest.mark.parametrize("pull", [1200, 2500])
@pytest.mark.parametrize("share", [0.85, 1.15])
def test_the_carriage_stalls_where_the_hill_outweighs_the_pull(pull, share):
    rolling = 0.02 * 400 * G
    world, tilt = hill(math.degrees(math.asin(share * (pull - rolling) / (1000 * G))))
    carriage = Vehicle.carriage(world, rotation=tilt, pull=pull)
    start, carriage.throttle = carriage.body.position.z, 1
    world.advance(8)
    climbed = start - carriage.body.position.z
    assert climbed > 3 if share < 1 else climbed < 0.05


@pytest.mark.parametrize("friction", [0.3, 0.6, 1])
def test_the_carriage_survives_the_sharpest_turn_at_full_pace(friction):
    world = flat(friction)
    carriage = Vehicle.carriage(world)
    carriage.throttle = 1
    for steer in (0, 1, -1):
        carriage.steer = steer
        world.advance(7)
        assert all((body.rotation * Vector3.up).y > 0.98 for body in carriage.bodies)
        assert carriage.speed > 3 or friction < 0.5  # The bend takes 0.5 g; with less, it skids.


def test_the_animal_stands_still_without_throttle():
    world, tilt = hill(6)
    carriage = Vehicle.carriage(world, rotation=tilt)
    world.advance(8)
    assert carriage.body.is_sleeping and abs(carriage.body.position.z) < 0.3


def test_a_carriage_whose_animal_is_removed_still_answers_and_stays():
    world = flat()
    carriage = Vehicle.carriage(world)
    world.remove(carriage.animal)
    carriage.throttle = 1
    world.advance(2)
    assert carriage.throttle == 1 and abs(carriage.speed) < 0.05
