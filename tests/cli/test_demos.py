"""Each demo does what its summary says."""

import math

import pytest
from gltf_maker import run

from tumble.demos import DEMOS

approx = pytest.approx


def played(name):
    return run(DEMOS[name].scene(), DEMOS[name].seconds)


@pytest.mark.parametrize("name", DEMOS)
def test_a_demo_moves_and_loses_nothing(name):
    starts = [body.position for body in DEMOS[name].scene().world.rigidbodies]
    ends = [body.position for body in played(name).world.rigidbodies]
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
