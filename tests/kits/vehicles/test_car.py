"""A car against the mechanics of cars."""

import math
from dataclasses import replace

import numpy as np
import pytest
from proving_ground import G, circle_through, flat, heading, hill, launch, tiles, watch

from tumble import Box, Engine, Gearbox, PhysicsMaterial, Quaternion, Tyre, Vector3, Vehicle, World

approx = pytest.approx
DRIVES = "front", "rear", "all"


def tune(car, **settings):
    for wheel in car.wheels:
        for name, value in settings.items():
            setattr(wheel, name, value)


@pytest.mark.parametrize("slope", [5, 15])
@pytest.mark.parametrize("facing", [0, 45, 90, 180])
def test_it_stays_parked_on_a_hill(slope, facing):
    world, tilt = hill(slope, allow_sleep=False, fixed_delta_time=1 / 60)
    car = Vehicle.car(world, rotation=tilt * Quaternion.euler(0, facing, 0))
    tune(car, tyre=Tyre(friction=1), max_brake_torque=1500, radius=0.35)
    car.brake = 1
    world.advance(3)
    start = car.body.position
    assert watch(world, 10, lambda: math.dist(car.body.position, start)).max() < 0.01


@pytest.mark.parametrize("torque", [0, 100, 230])
def test_brakes_that_are_too_weak_let_it_roll(torque):
    world, tilt = hill(15)
    car = Vehicle.car(world, rotation=tilt)
    car.engine, car.body.drag_coefficient = None, 0
    tune(car, tyre=Tyre(rolling_resistance=0), brake_torque=torque)
    speeds = watch(world, 4, lambda: car.speed)
    pull = 1200 * G * math.sin(math.radians(15)) - 4 * torque / 0.35
    assert (speeds[99] - speeds[199]) / 2 == approx(pull / (1200 + 4 * 20 / 2), rel=0.02)


@pytest.mark.parametrize("friction", [0.15, 0.6, 1])
@pytest.mark.parametrize("speed", [10, 25])
@pytest.mark.parametrize("anti_lock", [True, False])
def test_braking_distance(friction, speed, anti_lock):
    world = flat(friction)
    car = Vehicle.car(world)
    car.anti_lock = anti_lock
    launch(car, speed)
    start, speed, car.brake = car.body.position, car.speed, 1
    world.advance(speed / (friction * G) + 2)
    assert math.dist(start, car.body.position) == approx(speed**2 / (2 * friction * G), rel=0.1)
    assert abs(car.speed) < 0.01 and abs(heading(car.body)) < 2


def test_anti_lock_brakes_keep_the_steering():
    def turned(anti_lock):
        world = flat()
        car = Vehicle.car(world)
        launch(car, 20)
        car.anti_lock, car.brake, car.steer = anti_lock, 1, 0.2
        world.advance(1.5)
        return car.body.position.x, min(wheel.forward_slip for wheel in car.wheels)

    (swerve, slip), (locked_swerve, locked_slip) = turned(True), turned(False)
    assert swerve > 2 and slip > -0.2
    assert abs(locked_swerve) < 0.5 and locked_slip == approx(-1)


@pytest.mark.parametrize("drive", DRIVES)
@pytest.mark.parametrize("steer", [1, -0.5])
def test_the_slow_turning_circle_is_that_of_its_geometry(drive, steer):
    world = flat()
    car = Vehicle.car(world, drive=drive)
    car.engine, car.throttle, car.steer = replace(car.engine, governed=True), 0.1, steer
    world.advance(3)
    path = watch(world, 20, lambda: car.body.transform_point((0, 0, 1.3)))
    centre, radius = circle_through(path)
    expected = 2.6 / math.tan(math.radians(35)) / abs(steer)
    assert radius == approx(expected, rel=0.05) and centre[0] * steer > 0
    sides = [math.degrees(math.atan(2.6 / (expected * np.sign(steer) - x))) for x in (-0.8, 0.8)]
    assert [wheel.angle for wheel in car.wheels] == approx([*sides, 0, 0])


@pytest.mark.parametrize(("power", "area"), [(40e3, 2.2), (80e3, 2.2), (80e3, 6)])
def test_top_speed_is_where_drag_takes_all_the_power(power, area):
    world = flat(1)
    car = Vehicle.car(world)
    curve = [(rpm, power / (rpm * math.pi / 30)) for rpm in range(2000, 8001, 250)]
    car.engine, car.body.drag_area, car.throttle = Engine(curve), area, 1
    world.advance(150)
    resistance = 0.5 * 1.225 * 0.32 * area * car.speed**2 + 0.015 * 1200 * G
    assert resistance * car.speed == approx(0.9 * power, rel=0.04)  # Tyre slip takes 2%.


def test_the_default_car_tops_out_below_its_rev_limit():
    world = flat()
    car = Vehicle.car(world)
    car.throttle = 1
    gears = watch(world, 120, lambda: car.gear)
    assert list(dict.fromkeys(gears)) == [1, 2, 3, 4, 5] and (np.diff(gears) >= 0).all()
    assert 50 < car.speed < 60 and car.rpm < 6500


@pytest.mark.parametrize(
    "options", [*({"drive": d} for d in DRIVES), {"axles": 4}, {"trailer": True}]
)
@pytest.mark.parametrize("facing", [0, 37])
def test_it_drives_straight(options, facing):
    world, rotation = flat(), Quaternion.euler(0, facing, 0)
    car = Vehicle.car(world, rotation=rotation, **options)
    car.throttle = 1
    world.advance(15)
    x, _, z = rotation.inverse * car.body.position
    assert z < -200 and abs(x) < 0.2 and heading(car.body) == approx(facing, abs=0.1)


@pytest.mark.parametrize("cast", ["ray", "sphere", "cylinder"])
@pytest.mark.parametrize("ground", ["mesh", "boxes"])
def test_seams_give_no_kick(cast, ground):
    world = World()
    if ground == "mesh":  # The wheels run along seams as well as over them.
        world.add_collider(tiles(np.arange(-4, 4.1, 0.8), np.arange(-120, 6, 0.5)))
    else:
        for x, z in np.ndindex(2, 63):
            world.add_collider(Box((4, 1, 2)), position=(4 * x - 1.2, -0.5, 4 - 2 * z))
    car = Vehicle.car(world)
    tune(car, cast=cast)
    car.engine, car.throttle = replace(car.engine, governed=True), 0.5
    world.advance(6)
    seen = watch(world, 5, lambda: (*car.body.velocity, *(wheel.load for wheel in car.wheels)))
    assert np.abs(seen[:, :2]).max() < 0.005 and np.ptp(seen[:, 2]) < 0.01 and car.speed > 9
    assert np.ptp(seen[:, 3:], axis=0).max() < 0.01 * 1200 * G / 4


@pytest.mark.parametrize("drive", DRIVES)
def test_grip_limits_acceleration(drive):
    world = flat(0.2)
    car = Vehicle.car(world, drive=drive)
    car.throttle = 1
    speeds = watch(world, 4, lambda: car.speed)
    shift = 0.2 * 0.45 / 2.6  # Weight moves back by acceleration × height / wheelbase.
    share = {"front": 0.5 / (1 + shift), "rear": 0.5 / (1 - shift), "all": 1}[drive]
    rolling = 0 if drive == "all" else 0.015 / 2
    assert (speeds[199] - speeds[99]) / 2 == approx((0.2 * share - rolling) * G, rel=0.05)
    assert max(wheel.forward_slip for wheel in car.wheels) < 0.2
    car.traction_control = False
    world.advance(1)
    assert max(wheel.forward_slip for wheel in car.wheels) > 0.3


@pytest.mark.parametrize("drive", DRIVES)
@pytest.mark.parametrize("friction", [0.3, 1.2])
@pytest.mark.parametrize(("throttle", "brake", "steer"), [(1, 0, 1), (0, 0, 0.2), (0, 1, 0.3)])
def test_rough_driving_neither_spins_nor_rolls_it(drive, friction, throttle, brake, steer):
    world = flat(friction)
    car = Vehicle.car(world, drive=drive)
    launch(car, 25)
    car.throttle, car.brake, car.steer = throttle, brake, steer
    x, _, z = watch(world, 6, lambda: car.body.rotation.inverse * car.body.velocity).T
    assert (np.abs(x) < 0.6 * -z + 0.2).all() and (car.body.rotation * Vector3.up).y > 0.98


def test_the_handbrake_locks_the_rear_and_swings_it_round():
    world = flat()
    car = Vehicle.car(world)
    launch(car, 15)
    car.steer, car.handbrake = 0.5, 1
    world.advance(0.3)
    assert [wheel.rpm == 0 for wheel in car.wheels] == [False, False, True, True]
    assert np.abs(watch(world, 3, lambda: heading(car.body))).max() > 90


@pytest.mark.parametrize(("lock", "drive"), [("axle_lock", "rear"), ("center_lock", "all")])
@pytest.mark.parametrize("traction_control", [False, True])
def test_a_locked_differential_drives_off_ice(lock, drive, traction_control):
    def speed(locked):
        world, ice = flat(1), PhysicsMaterial(friction=0)
        car = Vehicle.car(world, drive=drive)
        size, place = (
            ((1, 0.002, 40), (0.8, 0, 0)) if drive == "rear" else ((4, 0.002, 4), (0, 0, -2.5))
        )
        world.add_collider(Box(size), position=place, material=ice)
        setattr(car, lock, locked)
        car.traction_control, car.throttle = traction_control, 0.4
        world.advance(1.5)
        return car.speed

    free, locked = speed(0), speed(1)
    assert min(locked, speed(0.3)) > 1.5 * free


def test_locked_wheels_turn_as_one_though_one_is_on_ice():
    world = flat(1)
    world.add_collider(
        Box((1, 0.002, 40)), position=(0.8, 0, 0), material=PhysicsMaterial(friction=0)
    )
    car = Vehicle.car(world, drive="all")
    car.axle_lock, car.center_lock, car.throttle = 1, 1, 0.4
    world.advance(1.5)
    assert [wheel.rpm * math.pi / 30 * 0.35 for wheel in car.wheels] == approx(
        [car.speed] * 4, rel=0.08
    )


def test_an_open_differential_lets_the_outer_wheel_run_faster():
    world = flat()
    car = Vehicle.car(world)
    car.throttle, car.steer = 0.08, 1
    world.advance(3)
    radius = 2.6 / math.tan(math.radians(35))
    assert car.wheels[2].rpm / car.wheels[3].rpm == approx(
        (radius + 0.8) / (radius - 0.8), rel=0.03
    )


def test_anti_roll_bars_add_to_the_roll_stiffness():
    def roll(bar):
        world = flat(1, allow_sleep=False)
        car = Vehicle.car(world)
        tune(car, suspension=replace(car.wheels[0].suspension, stiffness=30e3, anti_roll=bar))
        for _ in range(200):
            car.body.add_torque((0, 0, 1000))
            world.step()
        return math.radians(car.body.rotation.euler_angles.z)

    for bar in (0, 15e3, 100e3):  # Leaning moves the weight sideways, which takes off m·g·h.
        assert roll(bar) == approx(1000 / (4 * (30e3 + 2 * bar) * 0.64 - 1200 * G * 0.45), rel=0.05)


def test_negative_throttle_stops_it_and_then_reverses():
    world = flat()
    car = Vehicle.car(world)
    launch(car, 8)
    car.throttle = -1
    world.advance(15)
    assert car.gear == -1
    assert car.speed == approx(-6800 * math.pi / 30 / (3.2 * 3.9) * 0.35, rel=0.03)


def test_a_manual_gearbox_and_its_clutch():
    world = flat(1)
    car = Vehicle.car(world)
    car.gearbox, car.throttle = Gearbox(automatic=False), 1
    for gear, clutch in ((0, 0), (1, 1)):
        car.gear, car.clutch = gear, clutch
        world.advance(1)
        assert abs(car.speed) < 0.001 and car.rpm == approx(6800, rel=0.01)
    car.gear, car.clutch = 2, 0
    world.advance(25)
    assert car.gear == 2 and car.speed == approx(6800 * math.pi / 30 / (2.1 * 3.9) * 0.35, rel=0.03)
    car.gear = -1
    world.advance(15)
    assert car.speed < -5


def test_a_weak_clutch_limits_the_pull():
    world = flat(1)
    car = Vehicle.car(world)
    car.gearbox, car.throttle = Gearbox(clutch_torque=40), 1
    world.advance(2)
    pull = 40 * 3.3 * 3.9 * 0.9 / 0.35 - 0.015 * 1200 * G
    assert car.speed == approx(2 * pull / 1240, rel=0.03)


def test_a_trailer_follows_brakes_and_can_be_let_go():
    world = flat()
    car = Vehicle.car(world, trailer=True)
    (trailer,), (hitch,) = car.trailers, car.hitches
    car.engine, car.throttle, car.steer = replace(car.engine, governed=True), 0.05, 0.4
    world.advance(25)
    _, radius = circle_through(watch(world, 20, lambda: trailer.wheels[0].point))
    # The hitch is 1 m behind the car's axle and 2.45 m before the trailer's; this wheel is outside.
    car_radius = 2.6 / math.tan(math.radians(35)) / 0.4
    assert radius == approx(math.sqrt(car_radius**2 + 1 - 2.45**2) + 0.8, rel=0.02)
    car.brake = 0.5
    assert trailer.brake == 0.5
    world.remove(hitch)
    car.brake = 0
    assert car.trailers == () and trailer.brake == 0.5
