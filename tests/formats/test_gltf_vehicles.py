"""OMI's wheels, thrusters and gyroscopes give the forces that the file states."""

import math

import pytest
from gltf_maker import OMI, run
from pytest import approx

import tumble as t

LISTS = {"wheel": "wheel", "thruster": "thruster", "hover_thruster": "hoverThruster"}
UPWARDS = [-(0.5**0.5), 0, 0, 0.5**0.5]  # Takes +Z to +Y.
BACKWARDS = [0, 1, 0, 0]


def part(gltf, kind, place=(0, 0, 0), rotation=(0, 0, 0, 1), **settings):
    key, name = LISTS[kind], f"OMI_vehicle_{kind}"
    extensions = {name: {key: gltf.add(f"{key}s", settings, name)}}
    return gltf.node("Part", translation=place, rotation=rotation, extensions=extensions)


def craft(gltf, parts, height=0, motion=(), **vehicle):
    """1,000 kg, with 500 kg·m² about each axis. Without keywords it is a plain body."""
    motion = {"type": "dynamic", "mass": 1000, "inertiaDiagonal": [500] * 3, **dict(motion)}
    extensions = {OMI: {"motion": motion}} | ({"OMI_vehicle_body": vehicle} if vehicle else {})
    gltf.node("Craft", translation=[0, height, 0], children=parts, extensions=extensions)
    scene = t.load(gltf.write())
    return scene, scene.find("Craft").rigidbody


def ship(gltf, parts, motion=(), **vehicle):
    return craft(gltf, parts, motion={"gravityFactor": 0, **dict(motion)}, **vehicle)


def car(gltf, motion=(), rear=(("maxPropulsionForce", 1000),), turn=(0, 0, 0, 1), **vehicle):
    gltf.floor()
    wheels = [part(gltf, "wheel", (x, 0, 1), maxSteeringAngle=0.5) for x in (-1, 1)]
    wheels += [part(gltf, "wheel", (x, 0, -1), turn, **dict(rear)) for x in (-1, 1)]
    return craft(gltf, wheels, 0.25, motion, **vehicle)


def test_a_car_stands_as_it_was_drawn_and_sleeps(gltf):
    scene, body = car(gltf, pilotSeat=1)
    run(scene, 2)
    assert tuple(body.position) == approx((0, 0.25, 0), abs=1e-3) and body.is_sleeping
    assert scene.warnings == [] and len(scene.find("Craft").vehicle.wheels) == 4
    control = scene.find("Craft").behaviours[0]
    assert control.pilot_seat is scene.find("Part")
    control.linear_activation = (0, 0, 1)
    run(scene, 0.5)
    assert body.velocity.z > 0.9


@pytest.mark.parametrize("turn", [(0, 0, 0, 1), BACKWARDS])
@pytest.mark.parametrize("name", ["maxPropulsionForce", "maxForce"])
def test_wheels_drive_along_z_with_their_force(gltf, name, turn):
    scene, body = car(gltf, rear={name: 1000}, turn=turn, linearActivation=[0, 0, 0.5])
    run(scene, 2)
    # Spinning up a disc of 10 kg takes as much as moving 5 kg.
    assert body.velocity.z == approx(2 * 1000 / 1020, rel=0.01)


def test_a_tilted_wheel_stands_as_it_was_drawn_and_drives(gltf):
    tilt = t.Quaternion.euler(0, 0, 20)
    place = (0, 0.25 * math.cos(math.radians(20)), 0)
    gltf.floor()
    wheels = [
        part(
            gltf, "wheel", (x, 0, z), list(tilt if x > 0 else tilt.inverse), maxPropulsionForce=500
        )
        for x in (1, -1)
        for z in (1, -1)
    ]
    scene, body = craft(gltf, wheels, place[1], linearDampeners=False)
    run(scene, 2)
    assert tuple(body.position) == approx(place, abs=2e-3) and scene.warnings == []
    hub = scene.find("Part").transform
    assert tuple(hub.position) == approx((1, place[1], 1), abs=2e-3)
    assert tuple(hub.rotation * (1, 0, 0)) == approx(tuple(tilt * (1, 0, 0)), abs=1e-3)
    scene.find("Craft").behaviours[0].linear_activation = (0, 0, 1)
    run(scene, 1)
    assert tuple(body.velocity) == approx((0, 0, 2000 / 1020), abs=0.02)


def test_a_wheel_keeps_its_two_dampings(gltf):
    scene, _ = car(gltf, rear={"suspensionDampingCompression": 700, "suspensionDampingRebound": 90})
    spring = scene.find("Craft").vehicle.wheels[-1].suspension
    assert (spring.damping, spring.rebound_damping, scene.warnings) == (700, 90, [])


def test_a_vehicles_controls_and_parts_are_animated(gltf):
    for pointer, values in (
        ("/nodes/1/extensions/OMI_vehicle_body/linearActivation", [(0, 0, 0), (0, 0, 1)]),
        ("/extensions/OMI_vehicle_thruster/thrusters/0/maxForce", [3000, 3000]),
    ):
        gltf.play(pointer, values)
    scene, body = ship(gltf, [part(gltf, "thruster", maxForce=1)], linearDampeners=False)
    run(scene, 1)
    assert body.velocity.z == approx(3 * 0.255, rel=1e-3)  # The mean of 0.01, 0.02 and up to 0.5.
    assert scene.warnings == []


def test_a_wheels_spring_is_animated(gltf):
    gltf.play("/extensions/OMI_vehicle_wheel/wheels/3/suspensionStiffness", [2e4, 4e4])
    wheels = run(car(gltf)[0], 1).find("Craft").vehicle.wheels
    assert [wheel.suspension.stiffness for wheel in wheels] == approx([2e4, 2e4, 2e4, 3e4])


def test_a_car_steers_left_on_the_circle_of_its_wheelbase(gltf):
    scene, body = car(gltf, linearActivation=[0, 0, 1], angularActivation=[0, 0.2, 0], maxSpeed=2)
    run(scene, 3)
    assert body.velocity.magnitude == approx(2, rel=0.03)
    assert body.angular_velocity.y == approx(2 * math.tan(0.1) / 2, rel=0.05)
    axle = body.rotation.inverse * scene.find("Part").transform.rotation * t.Vector3(1, 0, 0)
    assert tuple(axle) == approx((math.cos(0.1), 0, -math.sin(0.1)), abs=0.01)


@pytest.mark.parametrize(("dampeners", "loss"), [(True, 1000 / 1020), (False, 0)])
def test_dampeners_brake_a_car(gltf, dampeners, loss):
    moving = {"linearVelocity": [0, 0, 5]}
    scene, body = car(gltf, moving, {"brakingForce": 500}, linearDampeners=dampeners)
    before = run(scene, 0.5) and body.velocity.z
    run(scene, 1)
    assert before - body.velocity.z == approx(loss, abs=0.01)


@pytest.mark.parametrize("name", ["targetForceRatio", "currentForceRatio"])
def test_a_thruster_needs_no_vehicle_and_pushes_where_it_is(gltf, name):
    scene, body = ship(gltf, [part(gltf, "thruster", (2, 0, 0), maxForce=2000, **{name: 0.5})])
    run(scene, 0.02)
    assert tuple(body.velocity) == approx((0, 0, 0.02), abs=1e-6)
    assert tuple(body.angular_velocity) == approx((0, -2000 / 500 * 0.02, 0), abs=1e-6)


def test_a_gimbal_and_a_force_change_at_their_rates(gltf):
    rates = {"gimbalChangeRate": 0.2, "forceChangeRate": 100}
    aim = {"maxGimbal": 0.5, "targetGimbalRatio": [1, 0], "targetForceRatio": 1}
    scene, body = ship(gltf, [part(gltf, "thruster", maxForce=1000, **rates, **aim)])
    before = run(scene, 0.98) and body.velocity
    run(scene, 0.02)
    way = (0, -math.sin(0.2), math.cos(0.2))
    assert tuple((body.velocity - before) / 0.02 * 1000 / 100) == approx(way, abs=1e-3)
    assert tuple(scene.find("Part").transform.rotation * t.Vector3(0, 0, 1)) == approx(
        way, abs=1e-5
    )


@pytest.mark.parametrize("axis", [0, 1])
def test_a_gimbal_turns_the_ship_as_the_pilot_asks(gltf, axis):
    engine = part(gltf, "thruster", (0, 0, -1), maxForce=1000, maxGimbal=0.1, gimbalChangeRate=-1)
    wish = [float(i == axis) for i in range(3)]
    scene, body = ship(gltf, [engine], linearActivation=[0, 0, 1], angularActivation=wish)
    run(scene, 1)
    assert body.angular_velocity[axis] == approx(1000 * math.sin(0.1) / 500, rel=1e-3)


def test_a_gyroscope_turns_and_dampeners_stop_what_is_not_asked_for(gltf):
    motion = {"linearVelocity": [0, 0, 1], "angularVelocity": [0, 0, 1]}
    brake = part(gltf, "thruster", rotation=BACKWARDS, maxForce=1000)
    scene, body = ship(gltf, [brake], motion, gyroTorque=[1000, 0, 500])
    run(scene, 0.5)
    assert (body.velocity.z, body.angular_velocity.z) == approx((0.5, 0.5), rel=1e-3)
    run(scene, 1.5)
    assert (body.velocity.z, body.angular_velocity.z) == approx((0, 0), abs=2e-3)
    scene.find("Craft").behaviours[0].angular_activation = (0.5, 0, 0)
    run(scene, 1)
    assert body.angular_velocity.magnitude == approx(1, rel=1e-3)


@pytest.mark.parametrize(("throttle", "speed"), [(True, 1), (False, 2)])
def test_a_throttle_asks_for_a_share_of_the_top_speed(gltf, throttle, speed):
    engine = part(gltf, "thruster", maxForce=4000)
    scene, body = ship(
        gltf, [engine], linearActivation=[0, 0, 0.5], maxSpeed=2, useThrottle=throttle
    )
    run(scene, 2)
    assert body.velocity.z == approx(speed, abs=0.041)  # One step's gain.


def test_a_hovercraft_settles_where_its_energy_carries_its_weight(gltf):
    gltf.floor()
    corners = [(x, 0, z) for x in (-1, 1) for z in (-1, 1)]
    pads = [part(gltf, "hover_thruster", at, UPWARDS, maxHoverEnergy=10_000) for at in corners]
    scene, body = craft(gltf, pads, 2, {"angularVelocity": [0.2, 0, 0]}, linearDampeners=True)
    run(scene, 12)
    assert body.position.y == approx(0.75 * 40_000 / 9810, rel=0.01)
    assert (body.rotation * t.Vector3.up).y == approx(1, abs=1e-4)


@pytest.mark.parametrize("way", ["file", "snapshot", "copy", "added"])
def test_a_copy_drives_on(gltf, tmp_path, way):
    scene, body = car(gltf, linearActivation=[0, 0, 0.5])
    if way == "file":
        assert t.save(scene, tmp_path / "a.tumble.json") == []
        scene = t.load(tmp_path / "a.tumble.json")
        body = scene.find("Craft").rigidbody
    elif way == "snapshot":
        snapshot = scene.snapshot()
        scene.find("Craft").behaviours[0].linear_activation = (0, 0, -1)
        run(scene, 0.5).restore(snapshot)
    elif way == "copy":
        original = scene.find("Craft")
        body = scene.instantiate(original, (9, 0.25, 0)).rigidbody
        scene.destroy(original)
    else:
        t.load_additive(scene, gltf.write(), (0, 20, 0))
        body = scene.world.rigidbodies[-1]
    run(scene, 1)
    assert body.velocity.z == approx(1000 / 1020, rel=0.01)


def test_a_ship_flies_on_without_a_thruster_that_was_destroyed(gltf):
    engines = [part(gltf, "thruster", maxForce=1000) for _ in range(2)]
    scene, body = ship(gltf, engines, linearActivation=[0, 0, 1])
    scene.destroy(scene.find("Part"))
    run(scene, 1)
    assert body.velocity.z == approx(1, abs=0.021)


def test_what_cannot_be_used_is_named(gltf):
    part(gltf, "thruster", maxForce=1, fuel=3)
    gltf.node(extensions={"OMI_vehicle_body": {}})
    words = "'fuel'", "no dynamic body", "not a dynamic body"
    for warning, word in zip(craft(gltf, [])[0].warnings, words, strict=True):
        assert word in warning
    gltf.node(extensions={"OMI_vehicle_wheel": {"wheel": 7}})
    with pytest.raises(t.FormatError, match="OMI_vehicle_wheel: there is no wheel 7"):
        gltf.describe()


WHEELS = "/extensions/OMI_vehicle_wheel/wheels"


def test_a_car_rises_on_wheels_that_grow_and_not_with_their_travel(gltf):
    for number in range(4):
        gltf.play(f"{WHEELS}/{number}/radius", [0.25, 0.75])
        gltf.play(f"{WHEELS}/{number}/width", [0.125, 0.5])
        gltf.play(f"{WHEELS}/{number}/suspensionTravel", [0.25, 0.4])
    scene, body = car(gltf)
    wheel = run(scene, 5).find("Craft").vehicle.wheels[0]
    assert (wheel.radius, wheel.width, wheel.suspension.travel) == approx((0.75, 0.5, 0.8))
    assert wheel.position.y == approx(0.4) and scene.warnings == []
    assert body.position.y == approx(0.75, abs=2e-3) and body.is_sleeping


def test_a_wheels_sizes_take_its_nodes_scale(gltf):
    gltf.play(f"{WHEELS}/0/radius", [1, 2])
    gltf.play(f"{WHEELS}/0/width", [1, 2])
    wheel = part(gltf, "wheel")
    gltf.json["nodes"][wheel]["scale"] = [3, 2, 2]
    (wheel,) = run(ship(gltf, [wheel])[0], 1).find("Craft").vehicle.wheels
    assert (wheel.radius, wheel.width) == approx((3, 4.5))


def test_a_wheel_follows_its_material_and_changes_to_another(gltf):
    for friction in (0.3, 0.6, 1.2):
        gltf.add("physicsMaterials", {"staticFriction": friction}, OMI)
    gltf.play(f"{WHEELS}/0/physicsMaterial", [2, 1], (0, 1), "uint8", interpolation="STEP")
    for number in (0, 1):
        gltf.play(
            f"/extensions/{OMI}/physicsMaterials/{number}/staticFriction", [0, 0.3 * (1 + number)]
        )
    scene, _ = ship(gltf, [part(gltf, "wheel"), part(gltf, "wheel", physicsMaterial=0)])
    wheels = scene.find("Craft").vehicle.wheels
    for seconds, frictions in ((0.5, [1.2, 0.075]), (1, [0.45, 0.225])):
        run(scene, seconds)
        assert [0.6 * wheel.tyre.friction for wheel in wheels] == approx(frictions)


@pytest.mark.parametrize(
    ("field", "sampler", "fault"),
    [
        ("0/physicsMaterial", {"interpolation": "STEP"}, "no material 0"),
        ("0/physicsMaterial", {}, "STEP"),
        ("7/radius", {}, "no wheel 7"),
    ],
)
def test_a_bad_animation_of_a_wheel_is_named(gltf, field, sampler, fault):
    gltf.play(f"{WHEELS}/{field}", [0, 1], dtype="uint8", **sampler)
    with pytest.raises(t.FormatError, match=fault):
        car(gltf)
