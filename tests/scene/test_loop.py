import gc
import itertools
import sys

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scripting import CALLBACKS, ball_on_floor, recorder, script

from tumble import (
    Behaviour,
    Box,
    ForceMode,
    Interpolation,
    PhysicsWarning,
    Scene,
    Sphere,
    TumbleError,
)

approx = pytest.approx


def test_callbacks_come_in_unitys_order():
    scene, log = Scene(), []
    ball = ball_on_floor(scene)
    scene.create("Zone").add_collider(Box((3, 3, 3)), is_trigger=True)
    ball.add_behaviour(recorder(log))
    assert scene.run_frame(0.04) == 2
    ball.transform.position = (0, 9, 0)
    scene.run_frame(0.02)
    scene.destroy(ball)
    assert log == [
        *("on_enable", "start", "fixed_update", "on_trigger_enter", "on_collision_enter"),
        *("fixed_update", "on_trigger_stay", "on_collision_stay", "update", "late_update"),
        *("fixed_update", "on_trigger_exit", "on_collision_exit", "update", "late_update"),
        *("on_disable", "on_destroy"),
    ]


def test_each_round_reaches_every_script_before_the_next():
    scene, log = Scene(), []
    for name in "ab":
        scene.create().add_behaviour(recorder(log, name + " "))
    scene.run_frame(0.02)
    assert log == [f"{name} {call}" for call in CALLBACKS[:5] for name in "ab"]


def test_collisions_go_to_the_bodys_object_and_triggers_to_the_colliders_too():
    scene, log = Scene(), []
    floor, truck = scene.create("Floor"), scene.create("Truck", position=(0, 1, 0))
    cab = scene.create("Cab", parent=truck)
    for thing in (floor, truck, cab):
        thing.add_behaviour(
            script(
                on_collision_enter=lambda s, c: log.append((s.game_object, c.game_object)),
                on_trigger_enter=lambda s, other: log.append((s.game_object, other.game_object)),
            )
        )
    zone = scene.create("Zone", position=(0, 1, 0))
    zone.add_collider(Sphere(0.1), is_trigger=True)
    floor.add_collider(Box((1, 1, 1)))
    cab.add_collider(Box((1, 1, 1)))
    truck.add_rigidbody()
    scene.step()
    assert len(log) == 4
    assert set(log) == {(cab, zone), (truck, zone), (floor, truck), (truck, floor)}


def test_a_disabled_script_hears_only_collisions_and_starts_when_enabled():
    scene, log = Scene(), []
    behaviour = recorder(log)
    behaviour.enabled = False
    ball_on_floor(scene).add_behaviour(behaviour)
    scene.run_frame(0.02)
    behaviour.enabled = True
    scene.run_frame(0)
    assert log == ["on_collision_enter", "on_enable", "start", "update", "late_update"]


def test_time_scale_and_the_cap_on_catching_up():
    scene, seen = Scene(), []
    note = lambda self: seen.append((self.time.time, self.time.delta_time))  # noqa: E731
    scene.create().add_behaviour(script(fixed_update=note, update=note))
    scene.time.time_scale = 0.5
    scene.run_frame(0.1)
    assert seen == [approx(pair) for pair in [(0, 0.02), (0.02, 0.02), (0.05, 0.05)]]
    scene.time.time_scale = 0
    assert (scene.run_frame(0.1), seen[-1]) == (0, approx((0.05, 0)))
    scene.step()
    assert (scene.time.fixed_time, scene.time.unscaled_time) == approx((0.06, 0.2))
    scene.time.time_scale, scene.time.maximum_delta_time = 1, 0.1
    assert scene.run_frame(60) == 5
    with pytest.raises(ValueError, match="time_scale"):
        scene.time.time_scale = -1
    with pytest.raises(ValueError, match="elapsed"):
        scene.run_frame(float("nan"))


def test_interpolation_smooths_the_transform_only_between_steps():
    scene, seen = Scene(gravity=(0, 0, 0)), []
    ship = scene.create()
    ship.add_rigidbody(velocity=(1, 0, 0), interpolation=Interpolation.INTERPOLATE)
    flag = scene.create(position=(0, 1, 0), parent=ship)
    ship.add_behaviour(script(fixed_update=lambda self: seen.append(self.transform.position.x)))
    scene.run_frame(0.05)
    assert seen == approx([0, 0.02])
    assert (ship.rigidbody.position.x, *flag.transform.position) == approx((0.04, 0.03, 1, 0))
    scene.step()
    assert ship.transform.position.x == approx(0.06)


@pytest.mark.parametrize("rate", [30, 144])
def test_an_interpolated_kinematic_body_moved_in_update_loses_no_distance(rate):
    def update(self):
        self.transform.position += (self.time.delta_time, 0, 0)

    scene = Scene()
    lift = scene.create()
    lift.add_rigidbody(is_kinematic=True, interpolation=Interpolation.INTERPOLATE)
    lift.add_behaviour(script(update=update))
    for _ in range(rate):
        scene.run_frame(1 / rate)
    assert lift.transform.position.x == approx(1)


def test_the_same_input_gives_the_same_physics_at_any_frame_rate():
    class Player(Behaviour):
        def start(self):
            self.invoke(self.drop, 0.13, repeat=0.31)
            while True:
                yield 0.25
                self.rigidbody.add_force((0, 2, 0), ForceMode.IMPULSE)

        def drop(self):
            crate = self.scene.create(position=self.transform.position + (0.1, 1.2, 0))  # noqa: RUF005
            crate.add_collider(Box((1, 1, 1)))
            crate.add_rigidbody()
            self.scene.destroy(crate, 0.7)

        def fixed_update(self):
            self.rigidbody.add_force((3 * self.input.get_axis("Horizontal"), 0, 0))

    def play(rate, key="d"):
        scene = Scene()
        ball_on_floor(scene).add_behaviour(Player)
        for frame in range(2 * rate):
            (scene.input.press if rate // 2 <= frame < rate else scene.input.release)(key)
            scene.run_frame(1 / rate)
        return [(body.position, body.velocity) for body in scene.world.rigidbodies]

    assert play(30) == play(60) == play(144)
    assert play(30)[0][0].x > play(30, "a")[0][0].x + 0.1


@settings(derandomize=True, max_examples=30, deadline=None)
@given(st.lists(st.floats(0.001, 0.1), min_size=1, max_size=5), st.integers(0, 1))
def test_a_short_press_reaches_exactly_one_frame_and_one_step(lengths, frames_held):
    scene, counts = Scene(), dict.fromkeys(("down", "up", "step", "held"), 0)

    class Counter(Behaviour):
        def update(self):
            counts["down"] += self.input.get_button_down("Jump")
            counts["up"] += self.input.get_key_up("space")

        def fixed_update(self):
            counts["step"] += self.input.get_key_down("space")
            counts["held"] += self.input.get_key("space")

    scene.create().add_behaviour(Counter)
    frames = itertools.cycle(lengths)
    with pytest.warns(PhysicsWarning, match="input-in-fixed-update"):
        for _ in range(5):
            scene.input.press("space")
            for _ in range(frames_held):
                scene.run_frame(next(frames))
            scene.input.release("space")
            while not scene.run_frame(next(frames)):
                pass
    assert counts.pop("held") >= 5
    assert counts == {"down": 5, "up": 5, "step": 5}


def test_axes_buttons_and_the_mouse():
    scene = Scene()
    keys = scene.input
    keys.bind_axis("Roll", "q", ["e", "Right Shift"])
    keys.set_axis("Vertical", 0.25)
    for key in ("A", "right_shift", "mouse 0"):
        keys.press(key)
    keys.move_mouse((10, 10))
    keys.move_mouse((13, 6))
    scene.run_frame(0.01)
    axes = "Horizontal", "Vertical", "Roll", "Mouse X", "Mouse Y"
    assert [keys.get_axis(name) for name in axes] == [-1, 0.25, 1, 3, 4]
    assert keys.get_button_down("Fire1") and keys.get_mouse_button_down(0)
    scene.run_frame(0.01)
    assert (keys.get_axis("Mouse X"), keys.get_button_down("Fire1")) == (0, False)
    keys.press("w")
    scene.run_frame(0.01)
    keys.release("w")
    assert not keys.get_key("w")
    with pytest.raises(ValueError, match="did you mean 'space'"):
        keys.get_key("spcae")
    with pytest.raises(ValueError, match="'Horizontal'"):
        keys.get_axis("Sideways")


def test_timers_and_coroutines():
    scene, log = Scene(), []

    def note(what):
        log.append((what, round(scene.time.time, 6)))

    def inner():
        yield 0.1
        note("inner")

    def outer():
        note("begun")
        yield
        note("frame")
        yield inner()
        yield scene.invoke(lambda: note("timer"), 0.04)
        yield 0
        note("end")

    task = scene.start_coroutine(outer())
    ticker = scene.invoke(lambda: note("tick"), 0.3, repeat=0.05)
    scene.invoke(ticker.cancel, 0.42)
    for _ in range(60):
        scene.run_frame(0.01)
    assert task.is_done and ticker.is_done
    assert log == [
        *(("begun", 0), ("frame", 0.01), ("inner", 0.12), ("timer", 0.16), ("end", 0.18)),
        *(("tick", 0.3), ("tick", 0.36), ("tick", 0.4)),
    ]


def test_inactivity_ends_a_scripts_coroutines_and_destruction_its_timers_too():
    scene, log = Scene(), []

    def routine():
        yield 0.02
        log.append("coroutine")

    behaviour = scene.create().add_behaviour(Behaviour)
    behaviour.start_coroutine(routine())
    behaviour.invoke(lambda: log.append("timer"), 0.02, repeat=0.02)
    behaviour.game_object.active = False
    scene.step()
    scene.destroy(behaviour.game_object)
    scene.step()
    assert log == ["timer"]


def test_a_script_that_raises_costs_the_others_nothing():
    scene, log = Scene(), []
    scene.create().add_behaviour(script(fixed_update=lambda self: 1 / 0))
    scene.create().add_behaviour(recorder(log))
    with pytest.raises(ZeroDivisionError):
        scene.run_frame(0.02)
    assert (log, scene.world.time) == (CALLBACKS[:5], 0.02)


def test_misuse_is_explained():
    scene = Scene()
    scene.create().add_behaviour(script(update=lambda self: self.scene.step()))
    with pytest.raises(TumbleError, match="own callbacks"):
        scene.run_frame(0)
    with pytest.raises(TumbleError, match="not on a GameObject yet"):
        Behaviour().transform  # noqa: B018
    with pytest.warns(PhysicsWarning, match="name it fixed_update"):
        script(FixedUpdate=lambda self: None)
    with pytest.raises(TypeError, match="yields"):
        scene.start_coroutine(word for word in ["soon"])


def test_drawings_last_for_their_frame_or_step():
    scene = Scene()
    scene.create().add_behaviour(
        script(
            start=lambda self: self.scene.draw.text("Go", duration=0.03),
            fixed_update=lambda self: self.scene.draw.line((0, 0), (1, 1), "red"),
            update=lambda self: self.scene.draw.text(self.time.frame_count),
        )
    )
    seen = []
    for _ in range(5):
        scene.run_frame(0.01)
        seen.append(([text.text for text in scene.draw.texts], len(scene.draw.lines)))
    assert seen == [(["Go", "1"], 0), (["Go", "2"], 1), (["Go", "3"], 1), (["4"], 1), (["5"], 1)]


def test_objects_without_scripts_cost_no_python_calls_in_a_frame():
    def calls(count):
        scene, seen = Scene(), []
        scene.create().add_behaviour(script(update=lambda self: None))
        for i in range(count):
            thing = scene.create(position=(3 * i, 0, 0))
            thing.add_collider(Sphere(0.5))
            thing.add_rigidbody(interpolation=Interpolation.INTERPOLATE)
        gc.collect()  # One during the frame would add the calls of its callbacks.
        sys.setprofile(lambda *event: seen.append(event))
        scene.run_frame(0.05)
        sys.setprofile(None)
        return len(seen)

    assert calls(100) == calls(1)


def test_buttons_come_up_for_one_frame_even_while_time_stands_still():
    scene, seen = Scene(), []
    scene.time.time_scale = 0

    class Listener(Behaviour):
        def update(self):
            keys = self.input
            ups = keys.get_mouse_button_up(1), keys.get_button_up("Jump")
            seen.append((keys.get_mouse_button(1), *ups))
            assert (self.time.delta_time, self.time.unscaled_delta_time) == (0, 0.01)

    scene.create().add_behaviour(Listener)
    for act in (scene.input.press, scene.input.release, None):
        for key in ("mouse 1", "space") if act else ():
            act(key)
        scene.run_frame(0.01)
    assert seen == [(True, False, False), (False, True, True), (False, False, False)]
