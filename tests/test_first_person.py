"""The first-person level, played through its input."""

import math
import random
import runpy
from pathlib import Path

import pytest
from window.conftest import screen, virtual_screen  # noqa: F401

import tumble
from tumble import Box, Vector3

approx = pytest.approx
FRAME = 0.02  # One step.


class Level:
    """A scene of the example, and someone at its keys."""

    def __init__(self, scene):
        self.scene, self.keys, self.pointer = scene, scene.input, tumble.Vector2(0, 0)
        self.keys.move_mouse(self.pointer)
        [self.player] = scene.find("Player").behaviours
        self.hero = self.player.game_object.character_controller
        self.car, self.ball = scene.find("Car").vehicle, scene.find("Ball").rigidbody

    @property
    def eye(self):
        return self.scene.camera

    def wait(self, seconds):
        for _ in range(round(seconds / FRAME)):
            self.scene.run_frame(FRAME)

    def hold(self, keys, seconds=FRAME):
        for key in keys.split(","):
            self.keys.press(key)
        self.wait(seconds)
        for key in keys.split(","):
            self.keys.release(key)

    def turn(self, right, down=0):
        self.pointer += (right, down)
        self.keys.move_mouse(self.pointer)
        self.wait(FRAME)

    def look_at(self, point):
        def angles(way):
            return math.degrees(math.atan2(way.x, -way.z)), -math.degrees(math.asin(way.y))

        wanted, now = angles((point - self.eye.position).normalized), angles(self.eye.forward)
        self.turn(10 * (wanted[0] - now[0]), 10 * (wanted[1] - now[1]))

    def use(self, body, standing):
        self.hero.position = standing
        self.wait(0.1)
        self.look_at(body.position)
        self.hold("e")

    def pick_up(self):
        self.use(self.ball, (0, 0.91, 0))
        self.look_at(self.eye.position + Vector3.forward)
        self.wait(1)
        assert self.player.held is self.ball

    def get_in(self):
        self.use(self.car.body, (3, 0.91, -6))
        assert self.player.car is self.car


@pytest.fixture
def level(tmp_path, monkeypatch):
    monkeypatch.setattr(Path, "home", lambda: tmp_path)
    level = Level(runpy.run_path(Path(__file__).parents[1] / "examples/first_person.py")["scene"])
    level.wait(0.5)
    yield level
    assert tumble.doctor(level.scene) == []


def test_the_look_turns_by_the_mouses_travel_while_the_cursor_is_locked(level):
    level.turn(900, -300)
    assert level.eye.forward == approx((math.sqrt(3) / 2, 0.5, 0))
    level.turn(0, -5000)
    assert level.eye.forward.y == approx(math.sin(math.radians(89)))
    before = level.eye.forward
    level.hold("escape")
    level.turn(300, 300)
    level.hold("mouse 0")  # It takes the cursor back, and does not shoot.
    assert level.eye.forward == before and level.keys.cursor_locked and not level.scene.draw.lines


def test_the_player_walks_the_way_of_the_look_at_one_speed_and_jumps_once(level):
    level.turn(1350, 400)
    level.hold("w,d", 1)
    assert level.hero.position == approx((0, 0.905, 4), abs=0.01)
    heights = []
    for _ in range(40):
        level.hold("space")
        heights.append(level.hero.position.y - 0.905)
    assert max(heights) == approx(4.5**2 / (2 * 9.81), abs=0.01)


def test_a_carried_thing_follows_and_falls_when_it_is_dropped(level):
    level.pick_up()
    level.turn(900)
    level.hold("w", 1)
    level.wait(0.6)
    assert level.ball.position == approx((4 + 1.5, 1.605, 0), abs=0.03)
    level.hold("e")
    level.wait(2)
    assert level.ball.position.y == approx(0.2, abs=0.01)


def test_a_carried_thing_does_not_go_through_a_wall(level):
    level.pick_up()
    level.turn(-900)
    level.keys.press("w")
    for pixels in 0, 0, 0, 0, 0, -300, 600, -600, 300:  # Up to the wall, and then to and fro.
        level.turn(pixels)
        for _ in range(15):
            level.wait(FRAME)
            assert level.ball.position.x > -5.9 + 0.2 - 0.01
    assert level.player.held is level.ball and level.hero.position.x < -5.5


def test_a_thing_that_is_caught_behind_a_wall_is_let_go(level):
    level.pick_up()
    level.scene.create(position=(0, 5, -0.7)).add_collider(Box((20, 10, 0.1)))
    level.hold("s", 2)
    assert level.player.held is None and level.ball.position.z < -0.9


def test_what_is_far_or_heavy_is_not_picked_up(level):
    level.use(level.ball, (0, 0.91, 2))
    level.ball.mass = 31
    assert level.player.held is None
    level.use(level.ball, (0, 0.91, 0))
    assert level.player.held is None


def test_a_throw_flies_a_parabola(level):
    level.pick_up()
    level.turn(0, -300)
    level.wait(1)
    level.hold("mouse 0")
    start, velocity = level.ball.position, Vector3(0, 5, -5 * math.sqrt(3))
    for time in 0.3, 0.6, 0.9:
        level.wait(0.3)
        fall = Vector3(0, -9.81 / 2 * time**2, 0)
        assert level.ball.position == approx(start + velocity * time + fall, abs=0.005)


def test_a_shot_gives_its_impulse_to_the_first_thing_in_its_way(level):
    cans = [thing.rigidbody for thing in level.scene.objects if thing.name == "Can"]
    level.look_at(cans[3].position)
    cover = level.scene.create(position=(0, 2, -4))
    cover.add_collider(Box((4, 4, 0.01)))
    level.hold("mouse 0")
    assert all(can.velocity.magnitude < 0.01 for can in cans)
    level.scene.destroy(cover)
    level.hold("mouse 0")
    assert cans[3].mass * cans[3].velocity == approx(8 * level.eye.forward, abs=0.01)
    level.wait(1)
    assert [can.position.z < -9 for can in cans] == [False, False, False, True, False]


def test_the_car_drives_steers_and_stops_with_the_player_in_it(level):
    level.get_in()
    level.hold("w", 2)
    assert level.car.speed > 5 and level.car.body.position.x == approx(5, abs=0.05)
    level.hold("w,d", 1)
    body = level.car.body.game_object.transform
    assert body.position.x > 6 and level.eye.forward == approx(body.forward)
    assert body.inverse_transform_point(level.eye.position) == approx((-0.35, 0.7, 0.3), abs=1e-6)
    level.hold("space", 3)
    assert abs(level.car.speed) < 0.01
    looking = level.eye.forward
    level.hold("e")
    level.wait(0.5)
    x, _, z = body.inverse_transform_point(level.hero.position)
    assert (x, z) == approx((-1.5, 0), abs=0.05) and level.hero.is_grounded
    assert level.eye.forward == approx(looking, abs=0.02)
    assert level.eye.position.y == approx(1.605, abs=0.01)
    start = level.hero.position
    level.hold("w", 0.5)
    assert level.hero.position == approx(start + 2 * level.eye.forward, abs=0.01)


@pytest.mark.parametrize("gap", [0.1, 0.7], ids=["beyond a wall", "in a wall"])
@pytest.mark.parametrize(
    ("walls", "out"), [(1, (6.5, -6)), (2, (5, -3.2)), (3, (5, -8.8)), (4, None)]
)
def test_the_player_gets_out_only_where_there_is_room(level, walls, out, gap):
    level.get_in()
    for x, z in [(-0.85 - gap, 0), (0.85 + gap, 0), (0, 2.1 + gap), (0, -2.1 - gap)][:walls]:
        wall = level.scene.create(position=(5 + x, 1.5, z - 6))
        wall.add_collider(Box((0.05, 3, 4) if x else (1.7, 3, 0.05)))
    level.hold("e")
    level.wait(0.5)
    assert (level.player.car is None) == level.hero.is_grounded == bool(out)
    if out:
        assert level.hero.position == approx((out[0], 0.905, out[1]), abs=0.05)


def test_the_player_gets_out_of_an_overturned_car_upright(level):
    level.get_in()
    level.car.body.position = (5, 1, -6)
    level.car.body.rotation = tumble.Quaternion.euler(0, 30, 180)
    level.wait(2)
    level.hold("e")
    level.wait(0.5)
    assert level.hero.is_grounded and level.eye.position.y == approx(1.605, abs=0.01)
    assert level.eye.transform.right.y == approx(0, abs=1e-9)


def test_loading_does_nothing_before_a_save(level):
    level.hold("f9")
    assert level.scene.next_scene is None


def play_at_random(level, seed):
    rng, seen = random.Random(seed), []
    for _ in range(25):
        level.turn(rng.uniform(-300, 300), rng.uniform(-100, 100))
        level.hold(rng.choice(["w", "w,a", "s", "d", "space", "e", "mouse 0"]), 0.2)
        seen.append((level.scene.world.state_hash(), level.eye.position, level.eye.rotation))
    return seen


@pytest.mark.parametrize("doing", ["jumping", "carrying", "driving"])
def test_a_loaded_game_goes_on_as_the_original(level, doing, tmp_path):
    if doing != "jumping":
        level.pick_up() if doing == "carrying" else level.get_in()
    level.turn(*-level.pointer)  # To where it starts for the loaded game, so moves round alike.
    level.hold("w,d", 1)
    level.hold("space", 0.1)
    level.hold("f5")
    assert [path.name for path in tmp_path.rglob("*.json")] == ["first_person.tumble.json"]
    original = play_at_random(level, seed=1)
    level.hold("f9")
    loaded = Level(level.scene.next_scene)
    assert loaded.scene.warnings == [] and loaded.keys.cursor_locked
    assert loaded.player.held is (loaded.ball if doing == "carrying" else None)
    assert loaded.player.car is (loaded.car if doing == "driving" else None)
    loaded.scene.run_frame(0)  # It finishes the frame of the save.
    assert play_at_random(loaded, seed=1) == original


def test_a_real_window_looks_saves_and_goes_on_with_the_loaded_game(level, screen, monkeypatch):  # noqa: F811
    level.pick_up()
    shown, run_frame = [], tumble.Scene.run_frame

    def script():
        """It yields what to wait for. A scene's own coroutine could not be saved."""
        yield lambda: len(shown) > 3
        screen("mousemove_relative 900 0")
        yield lambda: level.eye.forward.x > 0.9999
        screen("key F5")
        yield lambda: level.keys.get_key_down("f5")
        screen("click 1")
        yield lambda: level.player.held is None
        screen("keydown w keydown F9")
        yield lambda: shown[-1] is not level.scene
        loaded = shown[-1]
        [player] = loaded.find("Player").behaviours
        yield lambda: player.hero.position.x > 2  # W is still held.
        assert player.held.position.x > 3
        screen("keyup w keyup F9 mousemove_relative 900 0")
        yield lambda: loaded.camera.forward.z > 0.9999
        assert not loaded.input.get_key("w") and len(set(shown)) == 2  # F9 loaded only once.
        screen("key Escape key Escape")

    steps, waits = script(), [lambda: True]

    def frame(scene, elapsed):
        run_frame(scene, elapsed)
        shown.append(scene)
        if waits[-1] and waits[-1]():
            waits.append(next(steps, None))

    monkeypatch.setattr(tumble.Scene, "run_frame", frame)
    tumble.play(level.scene, size=(400, 300), seconds=60, drag=False)
    assert waits[-1] is None, f"it stopped at wait {len(waits) - 1}"
