"""Projects that other people saved, from Unity 5.6 to Unity 6."""

import csv
import math
import re
from pathlib import Path

import pytest
from unity_maker import run

import tumble

DATA = Path(__file__).parents[4] / "shared" / "data" / "unity"
if not DATA.is_dir():
    pytest.skip("the real Unity projects are not beside the repository", allow_module_level=True)

ROWS = list(csv.DictReader((DATA / "counts.tsv").read_text().splitlines(), delimiter="\t"))
# The scene holds a whole copy of each instance, and the table counts those and their prefabs too.
COUNTED_TWICE = "angry-birds/Assets/Scenes/game.unity"


def load(name, **options):
    (row,) = [row for row in ROWS if row["scene"].endswith(f"/{name}.unity")]
    return tumble.load(DATA / row["scene"], **options)


def everything(scene, kind):
    return [*getattr(scene.world, kind), *getattr(scene.world2d, kind)]


@pytest.mark.parametrize("row", ROWS, ids=lambda row: Path(row["scene"]).stem)
def test_scene_has_its_counts_and_runs_for_five_seconds(row):
    scene = tumble.load(DATA / row["scene"])
    bodies, joints = everything(scene, "rigidbodies"), everything(scene, "joints")
    counts = [len(bodies), len(everything(scene, "colliders")), len(joints)]
    # The table counts wheels as colliders, and a character as neither a body nor a collider.
    characters = sum(thing.character_controller is not None for thing in scene.objects)
    counts[0] -= characters
    counts[1] += sum(len(x.vehicle.wheels) for x in scene.objects if x.vehicle) - characters
    share = 2 if row["scene"] == COUNTED_TWICE else 1
    expected = [int(row[key]) // share for key in ("bodies", "colliders", "joints")]
    if row["inexact"] == "0":
        assert counts == expected
    else:  # The table does not take away what instances remove.
        removed = sum(expected) - sum(counts)
        assert 0 <= removed <= 2 * int(row["inexact"])
        assert all(count <= most for count, most in zip(counts, expected, strict=True))

    hinges = [j for j in joints if isinstance(j, tumble.HingeJoint | tumble.HingeJoint2D)]
    starts = [body.position for body in bodies]
    run(scene, 5)
    for body, start in zip(bodies, starts, strict=True):
        # No faster or farther than free fall, with a little to spare for springs.
        gravity = 9.81 * max(abs(body.gravity_scale), 1)
        assert body.velocity.magnitude < 5 * gravity + 10
        assert body.position.distance(start) < 12.5 * gravity + 20
    for hinge in hinges:
        if not hinge.is_broken:
            on_b = hinge._settings["point_on_b"]
            assert hinge.anchor.distance(hinge.b.transform_point(on_b) if hinge.b else on_b) < 0.01
            low, high = hinge.limits or (-math.inf, math.inf)
            assert low - 1 < hinge.angle < high + 1


def test_positive_2d_motors_turn_clockwise():
    scene = run(load("HingeJoint2D_MotorSpeed"), 1)
    text = next(DATA.rglob("HingeJoint2D_MotorSpeed.unity")).read_text()
    written = sorted(map(float, re.findall(r"m_MotorSpeed: (\S+)", text)))
    clockwise = sorted(-math.degrees(j.a.angular_velocity) for j in scene.world2d.joints)
    assert clockwise == pytest.approx(written, abs=0.5)
    assert any(written)


def test_truck_with_positive_motors_on_its_wheels_drives_to_the_right():
    scene = load("e-wheel")
    truck = scene.find("TruckChassis").rigidbody
    start = truck.position.x
    run(scene, 2)
    assert truck.position.x > start + 1
    assert abs(truck.rotation) < 45


@pytest.mark.parametrize("name", ["game", "2DPyramid", "UpsetDucks_05", "BoxCollider2D"])
def test_stacks_come_to_rest_and_stay(name):
    scene = run(load(name), 8)
    bodies = everything(scene, "rigidbodies")
    settled = [body.position for body in bodies]
    run(scene, 2)
    assert max(b.position.distance(p) for b, p in zip(bodies, settled, strict=True)) < 0.005


def test_bound_behaviour_gets_its_numbers_and_references():
    """The project's scripts are absent, so this one goes by its GUID."""
    text = (DATA / "control-systems/Assets/_Car Follow Path/pid_controller.unity").read_text()
    prefab = (DATA / "control-systems/Assets/Prefabs/Car.prefab").read_text()
    (guid,) = re.findall(r"m_Script: .*guid: (\w+).*\n(?:  .*\n)*?  allWaypoints:", prefab)
    gain = re.search(r"propertyPath: gain_P\s+value: (\S+)", text)[1]

    class Driver(tumble.Behaviour):
        all_waypoints: list

    scene = load("pid_controller", scripts={guid: Driver})
    (driver,) = filter(None, (thing.get_behaviour(Driver) for thing in scene.objects))
    assert len(driver.all_waypoints) == len(set(re.findall(r"allWaypoints.Array.data\[\d+", text)))
    assert driver.gain_P == float(gain) != 0
    assert len(set(driver.all_waypoints)) > 3
    assert all(isinstance(point, tumble.Transform) for point in driver.all_waypoints)
    assert not any(guid in warning for warning in scene.warnings)


def test_car_stands_on_its_wheels_and_drives_forward():
    scene = run(load("pid_controller"), 3)
    (car,) = (thing for thing in scene.objects if thing.vehicle)
    assert all(wheel.is_grounded for wheel in car.vehicle.wheels)
    assert car.rigidbody.velocity.magnitude < 0.01
    for wheel in car.vehicle.wheels:
        wheel.motor_torque = 200
    run(scene, 1)
    assert car.rigidbody.velocity.dot(car.transform.forward) > 0.5


def test_every_prefab_opens_by_itself():
    paths = sorted(DATA.rglob("*.prefab"))
    assert paths
    for path in paths:
        assert tumble.load(path).objects
