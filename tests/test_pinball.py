"""The pinball table, played through its input."""

import math
import random
import runpy
from pathlib import Path

import pytest
from window.conftest import screen, virtual_screen  # noqa: F401

import tumble

approx = pytest.approx
SIDES = [("left", -1), ("right", 1)]


class Machine:
    """The example's names, with the ball's motion in the table's own axes."""

    def __init__(self):
        vars(self).update(runpy.run_path(Path(__file__).parents[1] / "examples" / "pinball.py"))
        self.keys = self.scene.input
        self.wait(0.2)

    @property
    def place(self):
        return self.table.transform.inverse_transform_point(self.ball.rigidbody.position)

    @property
    def velocity(self):
        return self.table.transform.inverse_transform_direction(self.ball.rigidbody.velocity)

    @property
    def is_served(self):
        return self.ball.active and (self.place - self.SERVE).magnitude < 0.003

    def put(self, x, y, velocity=(0, 0, 0)):
        self.ball.transform.local_position = (x, y, 0)
        self.ball.rigidbody.velocity = self.table.transform.transform_direction(velocity)

    def wait(self, seconds):
        """Returns the ball's path."""
        path = []
        for _ in range(round(60 * seconds)):
            self.scene.run_frame(1 / 60)
            path.append(self.place)
        return path

    def hold(self, key, seconds):
        self.keys.press(key)
        self.wait(seconds)
        self.keys.release(key)

    def angle(self, side):
        return self.scene.find(f"Flipper {side}").get_behaviour(self.Flipper).hinge.angle


@pytest.fixture
def machine():
    machine = Machine()
    yield machine
    assert tumble.doctor(machine.scene) == []


def test_the_ball_rolls_down_the_slope_as_a_solid_sphere_does(machine):
    machine.put(0, 0.65)
    machine.wait(0.5)
    assert machine.velocity.y == approx(-5 / 7 * 9.81 * math.sin(math.radians(6.5)) * 0.5, rel=0.02)


@pytest.mark.parametrize("key", ["space", "gamepad a"])
def test_a_full_plunge_goes_round_the_top_and_scores(machine, key):
    machine.hold(key, 1)
    assert machine.plunger.transform.local_position.y == approx(0.07 - 0.05, abs=0.001)
    assert max(place.y for place in machine.wait(1.5)) > 1.03
    assert machine.place.x < 0.24 and machine.game.score >= 100


def test_a_weak_plunge_comes_back_for_another_try(machine):
    machine.hold("space", 0.15)
    assert 0.15 < max(place.y for place in machine.wait(3)) < 0.7
    assert machine.is_served and machine.game.balls == 3


@pytest.mark.parametrize("speed", [0, 1, 5])
def test_the_gate_keeps_the_ball_out_of_the_lane(machine, speed):
    machine.put(0.258, 0.81, (0, -speed, 0))
    assert not any(place.x > 0.24 and place.y < 0.74 for place in machine.wait(1))


@pytest.mark.parametrize("key", ["{}", "{} shift", "gamepad {} bumper", "gamepad {} trigger"])
def test_each_key_raises_its_own_flipper(machine, key):
    for side, other in [("left", "right"), ("right", "left")]:
        machine.hold(key.format(side), 0.2)
        assert (machine.angle(side), machine.angle(other)) == approx((55, 0), abs=0.5)


@pytest.mark.parametrize(("key", "side"), SIDES)
def test_a_ball_from_the_inlane_is_cradled_and_shot_up_the_table(machine, key, side):
    machine.put(side * 0.175, 0.26)
    machine.hold(key, 3)
    assert machine.velocity.magnitude < 0.001
    assert tuple(machine.place) == approx((side * 0.09, 0.165, 0), abs=0.01)
    machine.wait(0.6)
    machine.keys.press(key)
    assert max(place.y for place in machine.wait(0.5)) > 0.68


@pytest.mark.parametrize("rolled", [8, 14, 20, 26, 32, 38])
def test_a_shot_from_any_part_of_a_flipper_is_that_of_a_much_shorter_step(rolled):
    def shot(step):
        machine = Machine()
        machine.put(-0.175, 0.26)
        machine.hold("left", 3)
        machine.wait(0.02 * rolled)
        machine.scene.world.fixed_delta_time = step
        machine.hold("left", 0.05)
        return machine.velocity

    fine = shot(0.0005)
    assert (shot(0.02) - fine).magnitude < 0.1 * fine.magnitude


@pytest.mark.parametrize(
    ("start", "velocity", "points", "kick"),
    [((0.005, 0.69), (0, 0.4, 0), 100, 0.9), ((0.1, 0.26), (0.4, 0, 0), 10, 0.6)],
    ids=["bumper", "slingshot"],
)
def test_a_kicker_scores_once_and_speeds_the_ball_up(machine, start, velocity, points, kick):
    machine.put(*start, velocity)
    for _ in range(30):
        if not machine.game.score:
            machine.wait(1 / 60)
    assert machine.velocity.magnitude > 0.99 * kick and machine.velocity.dot(velocity) < 0
    machine.wait(0.1)
    assert machine.game.score == points


def test_the_last_target_earns_a_bonus_and_raises_them_all(machine):
    for target in machine.targets:
        x, y, _ = target.transform.local_position
        way = tumble.Vector3(math.copysign(0.588, x), 0.809, 0)  # Square to its face.
        machine.put(x - 0.025 * way.x, y - 0.025 * way.y, 0.5 * way)
        machine.wait(0.1)
        assert not target.active
    assert machine.game.score == 6 * 250 + 5000
    machine.put(*machine.SERVE[:2])
    machine.wait(1.1)
    assert all(target.active for target in machine.targets)


@pytest.mark.parametrize("key", ["enter", "gamepad start"])
def test_three_drains_end_the_game_until_it_is_restarted(machine, key):
    machine.game.score = 1230
    for x, balls in [(0, 2), (-0.218, 1), (0.218, 0)]:  # The middle and both outlanes.
        machine.put(x, 0.25)
        machine.wait(1.2)
        assert machine.game.balls == balls and machine.is_served == (balls > 0)
    assert [text.text for text in machine.scene.draw.texts[:2]] == ["1,230", "Game over"]
    machine.hold(key, 0.2)
    assert (machine.game.score, machine.game.balls) == (0, 3) and machine.is_served


def play_at_random(machine, seed, seconds):
    rng, keys, game = random.Random(seed), machine.keys, machine.game
    score = best = frames_still = 0
    for _ in range(60 * seconds):
        for key, chance in [("left", 0.08), ("right", 0.08), ("space", 0.03)]:
            if rng.random() < chance:
                (keys.release if keys.get_key(key) else keys.press)(key)
        if not game.balls:
            machine.hold("enter", 1 / 60)
            score = 0
        [(x, y, z)], speed = machine.wait(1 / 60), machine.velocity.magnitude
        # The centre stays within the rim, and the ball between the playfield and the glass.
        assert math.hypot(x - 0.02, max(y - 0.8, 0)) < 0.254 and y > 0 and -0.001 < z < 0.004
        assert speed < 6 and game.score >= score and 0 <= game.balls <= 3
        assert all(-1 < machine.angle(side) < 56 for side, _ in SIDES)
        on_plunger = x > 0.24 and y < 0.12
        frames_still = frames_still + 1 if speed < 0.01 and not on_plunger else 0
        assert frames_still < 120
        score, best = game.score, max(best, game.score)
    return best


@pytest.mark.parametrize("seed", range(3))
def test_in_random_play_the_ball_never_sticks_or_escapes(machine, seed):
    assert play_at_random(machine, seed, seconds=25) >= 100


def test_real_keys_flip_and_launch_in_a_real_window(machine, screen):  # noqa: F811
    def script():
        yield
        screen("keydown space keydown Left keydown Shift_R")
        yield lambda: machine.plunger.transform.local_position.y < 0.021
        assert (machine.angle("left"), machine.angle("right")) == approx((55, 55), abs=0.5)
        screen("keyup space keyup Left keyup Shift_R")
        yield lambda: machine.game.score > 0
        screen("key Escape")

    task = machine.scene.start_coroutine(script())
    tumble.play(machine.scene, size=(400, 300), seconds=60, drag=False)
    assert task.is_done
