"""Gamepads, and the answers that input keeps."""

import math

import pytest
from scripting import script

import tumble
from tumble import Scene

approx = pytest.approx


@pytest.mark.parametrize(
    ("position", "expected"),
    [
        ((0.1, -0.15), (0, 0)),
        ((-0.6, 0), (-0.5, 0)),
        ((0.36, 0.48), (0.3, 0.4)),  # 0.6 long, so 0.5 long in the same direction.
        ((1, -1), (math.sqrt(0.5), -math.sqrt(0.5))),
    ],
)
def test_a_stick_has_a_round_dead_zone_and_a_length_of_at_most_one(position, expected):
    keys = Scene().input
    for stick, axes in ("left", ("Horizontal", "Vertical")), ("right", ("Look X", "Look Y")):
        keys.move_stick(f"gamepad {stick} stick", position)
        assert tuple(map(keys.get_axis, axes)) == approx(expected)


def test_keys_override_a_stick_and_a_stick_overrides_set_axis():
    keys, seen = Scene().input, []
    keys.dead_zone = 0
    for act in (
        lambda: keys.set_axis("Horizontal", 0.1),
        lambda: keys.move_stick("gamepad 3 left stick", (0.7, 0)),
        lambda: keys.press("gamepad dpad left"),
        lambda: keys.release("gamepad 1 dpad left"),
        lambda: keys.disconnect_gamepad(3),
        lambda: keys.bind_axis("Horizontal", "gamepad a", "gamepad b"),
        lambda: keys.press("Gamepad_B"),
    ):
        act()
        seen.append(keys.get_axis("Horizontal"))
    assert seen == approx([0.1, 0.7, -1, 0.7, 0.1, 0.1, 1])


def test_a_trembling_trigger_fires_once():
    scene, downs, ups = Scene(), [], []
    for amount in (0.04, 0.45, 0.6, 0.48, 0.6, 0.3, 1):
        scene.input.pull_trigger("gamepad right trigger", amount)
        scene.run_frame(0.01)
        assert scene.input.get_axis("Right Trigger") == approx(max(amount - 0.05, 0) / 0.95)
        downs.append(scene.input.get_button_down("Fire1"))
        ups.append(scene.input.get_button_up("Fire1"))
    assert (downs, ups) == ([0, 0, 1, 0, 0, 0, 1], [0, 0, 0, 0, 0, 1, 0])


def test_two_gamepads_are_told_apart_and_unplugging_releases():
    scene = Scene()
    keys = scene.input
    keys.bind_button("Jump 2", "gamepad 2 a")
    keys.connect_gamepad(4)
    keys.press("gamepad a")
    scene.run_frame(0.01)
    assert keys.get_key("gamepad 1 a") and not keys.get_button("Jump 2")
    keys.press("gamepad 2 a")
    keys.disconnect_gamepad(1)
    scene.run_frame(0.01)
    assert keys.gamepads == (2, 4) and keys.get_key_up("gamepad 1 a")
    assert keys.get_button("Jump") and keys.get_button_down("Jump 2")
    keys.disconnect_gamepad(2)
    scene.run_frame(0.01)
    assert keys.get_button_up("Jump") and not keys.get_button("Jump")


def test_answers_follow_each_frame_step_and_binding():
    scene, seen = Scene(), []
    keys = scene.input

    def ask(_=None):
        seen.append((keys.get_key("D"), keys.get_button("Jump"), keys.get_axis("Horizontal")))

    scene.create().add_behaviour(script(fixed_update=ask, update=ask))
    for key in "d", "gamepad a":
        keys.press(key)
        keys.release(key)
    ask()
    scene.run_frame(0.04)  # The tap is seen by the first step and by the frame.
    scene.run_frame(0.001)
    keys.press("d")
    ask()
    keys.bind_button("Jump", "d")
    ask()
    no, yes = (False, False, 0), (True, True, 1)
    assert seen == [no, yes, no, yes, no, (True, False, 1), yes]


def test_a_file_keeps_a_gamepads_bindings(tmp_path):
    scene, path = Scene(), tmp_path / "level.tumble.json"
    scene.input.bind_axis("Throttle", "gamepad 2 left trigger", "gamepad 2 right trigger")
    tumble.save(scene, path)
    keys = tumble.load(path).input
    keys.pull_trigger("gamepad 2 left trigger", 1)
    assert keys.get_axis("Throttle") == -1


@pytest.mark.parametrize(
    ("act", "message"),
    [
        (lambda keys: keys.press("gamepad 5 a"), "no key is called"),
        (lambda keys: keys.get_key("gamepad left bumpr"), "did you mean 'gamepad left bumper'"),
        (lambda keys: keys.get_key({"a": 1}.items()), "key must be a name"),
        (lambda keys: keys.move_stick("gamepad a", (0, 1)), "stick must be"),
        (lambda keys: keys.move_stick("gamepad left stick", (1, 2)), "position must be"),
        (lambda keys: keys.pull_trigger("space", 1), "trigger must be"),
        (lambda keys: keys.pull_trigger("gamepad left trigger", -1), "amount"),
        (lambda keys: keys.connect_gamepad(0), "number"),
        (lambda keys: setattr(keys, "dead_zone", 1), "dead_zone"),
        (lambda keys: setattr(keys, "cursor_locked", "yes"), "cursor_locked"),
        (lambda keys: setattr(keys, "screen_size", (0, 9)), "screen_size"),
    ],
)
def test_bad_input_is_named_and_changes_nothing(act, message):
    keys = Scene().input
    with pytest.raises((TypeError, ValueError), match=message):
        act(keys)
    assert not keys.gamepads and repr(keys) == "<Input holding []>"
