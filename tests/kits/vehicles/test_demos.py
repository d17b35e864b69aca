"""The vehicle demos drive themselves, and obey the keys."""

import math

import pytest
from gltf_maker import run

from tumble import doctor
from tumble.demos import DEMOS

approx = pytest.approx
NAMES = {"car": "Car", "tank": "Tank", "train": "Train", "carriage": "Carriage", "car-2d": "Car"}


@pytest.mark.parametrize("name", NAMES)
def test_unattended_it_travels_upright_and_gives_no_findings(name):
    scene = DEMOS[name].scene()
    assert doctor(scene) == []
    transform = scene.find(NAMES[name]).transform
    start, farthest = transform.position, 0
    for _ in range(round(DEMOS[name].seconds)):
        run(scene, 1)
        farthest = max(farthest, math.dist(start, transform.position))
    assert farthest > 12 and transform.up.y > 0.9 and doctor(scene) == []


@pytest.mark.parametrize("name", NAMES)
def test_the_keys_take_over(name):
    scene = DEMOS[name].scene()
    thing, key = scene.find(NAMES[name]), "left" if name == "car-2d" else "down"
    run(scene, 2)
    scene.input.press("space")
    run(scene, 3)
    assert thing.rigidbody.velocity.magnitude < 0.05
    scene.input.release("space")
    scene.input.press(key)
    run(scene, 1)
    assert (thing.vehicle.speed if thing.vehicle else thing.rigidbody.velocity.x) < -0.5
