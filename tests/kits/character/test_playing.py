"""The playable levels, left alone and with keys pressed."""

import pytest
from gltf_maker import run

import tumble
from tumble.demos import DEMOS

LEVELS = pytest.mark.parametrize("name", ["character", "platformer-2d"])


@LEVELS
def test_the_tour_leaves_one_coin_for_the_player(name):
    scene = run(DEMOS[name].scene(), DEMOS[name].seconds)
    assert [thing.tag for thing in scene.objects].count("Coin") == 1
    assert scene.find("Hero").character_controller.is_grounded and not tumble.doctor(scene)


@LEVELS
def test_keys_take_over(name):
    scene = DEMOS[name].scene()
    hero = scene.find("Hero").character_controller
    start = hero.position

    def hold(key, frames):
        scene.input.press(key)
        for _ in range(frames):
            scene.run_frame(1 / 144)
        scene.input.release(key)

    hold("left", 36)
    assert hero.position.x < start.x - 0.2
    hold("space", 60)
    assert hero.position.y == pytest.approx(start.y + 1.84, abs=0.02)
    hold("c", 144)
    assert hero.is_crouching and hero.is_grounded and not tumble.doctor(scene)
