"""Plays examples/ursina_coins.py to its end, with the keyboard and the mouse alone."""

import runpy

from frameworks_3d import Player
from pytest import approx


def test_all_coins_can_be_fetched(app):
    game = runpy.run_path("examples/ursina_coins.py")["Course"]()
    player, hero = Player(app), game.player

    def wait_until(is_done):
        for _ in range(500):
            if is_done():
                return
            player.frame()
        raise AssertionError(f"stuck at {hero.position}")

    def walk(key, is_there):
        player.do(f"keydown {key}")
        wait_until(is_there)
        player.do(f"keyup {key}")

    player.run(0.5)
    assert game.status.text == "Coins to go: 3" and hero.grounded

    walk("w", lambda: len(game.coins) == 2)  # Up the seesaw, which then tips over.
    walk("w", lambda: hero.z > 3)
    player.run(1.5)
    assert game.physics.entity_of(game.seesaw).rotation_x > 5
    walk("a", lambda: hero.x < -2)
    walk("s", lambda: hero.z < -5)

    walk("a", lambda: hero.x < -4.9)
    crate = game.physics.pick()
    assert crate.entity.name == "crate"
    player.do("click 1")
    player.run(0.3)
    assert crate.entity.z > crate.point.z + 1
    player.do("mousemove_relative -- 0 60")
    for _ in range(3):  # The crates below it.
        player.do("click 1")
        player.run(0.5)
    walk("w", lambda: len(game.coins) == 1)
    walk("s", lambda: hero.z < -5)

    walk("d", lambda: hero.x > 4.9)
    walk("w", lambda: hero.z > -1.5)
    wait_until(lambda: game.lift.y > 0)
    wait_until(lambda: game.lift.y == 0)
    walk("w", lambda: hero.z > 0.3)
    wait_until(lambda: game.lift.y == 3)
    player.run(0.1)
    assert hero.y == approx(3.1, abs=0.02)
    walk("w", lambda: not game.coins)
    assert game.status.text == "You have them all!"

    player.run(0.5)
    player.do("mousemove_relative -- 0 140")
    plain = player.screenshot()
    player.do("key c")
    assert (player.screenshot() != plain).any(axis=2).sum() > 100
