"""Each demo does what its summary says."""

import math

import pytest
from gltf_maker import run
from joint_maker import gap_meter

from tumble.demos import DEMOS

approx = pytest.approx


def played(name):
    return run(DEMOS[name].scene(), DEMOS[name].seconds)


def positions(scene):
    worlds = scene.world, scene.world2d
    vertices = [
        vertex for world in worlds for body in world.soft_bodies for vertex in body.positions
    ]
    return [body.position for world in worlds for body in world.rigidbodies] + vertices


@pytest.mark.parametrize("name", DEMOS)
def test_a_demo_moves_and_loses_nothing(name):
    starts = positions(DEMOS[name].scene())
    ends = positions(played(name))
    assert max(map(math.dist, starts, ends)) > 0.5
    assert all(math.hypot(*end) < 100 for end in ends)


def test_the_pyramid_stands_until_the_ball_arrives():
    scene = run(DEMOS["pyramid"].scene(), 0.6)
    top = scene.find("Crate 7.1").transform
    assert tuple(top.position) == approx((0, 6.5, 0), abs=0.03)
    run(scene, 4)
    assert top.position.y < 4


def test_every_domino_falls():
    assert all(o.transform.up.y < 0.6 for o in played("dominoes").objects if o.rigidbody)


def test_blocks_slide_only_below_the_ramps_slope():
    start, end = DEMOS["friction"].scene().objects, played("friction").objects
    moved = [
        math.dist(a.transform.position, b.transform.position)
        for a, b in zip(start, end, strict=True)
        if a.rigidbody
    ]
    assert [distance > 0.05 for distance in moved] == [True, True, True, True, False]


def test_the_door_gives_way():
    scene = played("revolving-door")
    assert scene.world.joints[0].angle > 90
    assert scene.find("Walker").transform.position.z < -3
    assert tuple(scene.find("Door").transform.position) == approx((0, 1.2, 0), abs=0.005)


def test_the_water_wheel_is_turned_by_the_balls_alone():
    assert played("water-wheel").world.joints[0].angle < -360
    dry = DEMOS["water-wheel"].scene()
    for body in dry.world.rigidbodies[1:]:
        body.is_kinematic = True
    assert run(dry, 3).world.joints[0].angle == approx(0, abs=0.1)


def test_the_bridge_carries_its_crates():
    scene = DEMOS["rope-bridge"].scene()
    gap = gap_meter(scene.world.joints)
    assert run(scene, 6).find("Plank 8").transform.position.y > 2 and gap() < 0.01
    assert all(scene.find(f"Crate {i}").transform.position.y > 2.3 for i in (1, 2, 3))


def test_the_cradle_sends_out_one_ball():
    scene = DEMOS["newtons-cradle"].scene()
    half_period = math.pi * math.sqrt(3 / 9.81) * (1 + math.radians(35) ** 2 / 16)
    for swing in ([35, 0, 0, 0, 35], [0, 0, 0, 0, 0]):  # The first ball starts 35° up.
        angles = [joint.angle for joint in run(scene, half_period).world.joints]
        assert angles == approx(swing, abs=1.5)


def test_the_ragdolls_tumble_to_the_bottom_and_rest():
    world = run(played("ragdolls"), 4).world
    assert all(body.is_sleeping and body.position.y < 1.5 for body in world.rigidbodies)
