"""Plays examples/panda3d_gallery.py to its end, with the keyboard and the mouse alone."""

import math
import runpy

from frameworks_3d import Player
from pytest import approx

from tumble import Vector3


def test_the_gallery_can_be_cleared():
    game = runpy.run_path("examples/panda3d_gallery.py")["Gallery"]()
    player, feet, head = Player(game), game.player.node, game.player.head

    def aim(point):
        """Moves the mouse until the cross is on a point."""
        for _ in range(3):
            x, y, z = point - head.get_pos(game.render)
            turn = math.degrees(math.atan2(-x, y)) - feet.get_h()
            lift = math.degrees(math.atan2(z, math.hypot(x, y))) - head.get_p()
            right, down = (min(max(round(-10 * angle), -140), 140) for angle in (turn, lift))
            player.do(f"mousemove_relative -- {right} {down}")

    def walk(key, seconds):
        player.do(f"keydown {key}")
        player.run(seconds)
        player.do(f"keyup {key}")

    player.run(1)
    assert game.status.text == "12 boxes to go"
    walk("w", 1.4)
    assert tuple(feet.get_pos()) == approx((0, -0.1, 1), abs=0.01)  # Up the stairs, a step late.

    for _ in range(40):
        bodies = [game.physics.rigidbody_of(box) for box in game.boxes]
        left = [body.world_center_of_mass for body in bodies if body.world_center_of_mass.z > 1]
        if not left:
            break
        target = min(left, key=lambda middle: (middle.x > 0, middle.z))
        seconds = (math.dist(target, head.get_pos(game.render)) - 0.6) / 16
        aim(target + Vector3(0, 0, 9.81 * seconds**2 / 2 + 0.1))
        player.do("click 1")
        player.run(1.2)
    assert game.status.text.startswith("All down") and 2 <= len(game.balls) <= 12

    player.do("key r")
    player.run(0.1)
    assert game.status.text == "12 boxes to go" and feet.get_y() == approx(-7)
    assert len(game.physics.world.rigidbodies) == 12 + 2  # The board and the player.

    walk("w", 2.3)
    board = game.render.find("board")
    aim(game.physics.rigidbody_of(board).world_center_of_mass)
    player.do("click 3")
    player.run(0.4)
    assert board.get_p() > 15  # Its lower end swings away.

    plain = player.screenshot()
    player.do("key c")
    assert (player.screenshot() != plain).any(axis=2).sum() > 500
