"""Timers, coroutines and events across snapshots, restores, Ctrl-C and deactivation."""

import collections
import contextlib

import pytest

import tumble

PLACES = [
    "fixed_update",
    "update",
    "late_update",
    "timer",
    "frame coroutine",
    "timed coroutine",
    "condition",
]


class Clockwork:
    """Counts the turns of one of each kind of task. `action` is run once, from `place`."""

    def __init__(self, place):
        self.scene, self.counts, self.action = tumble.Scene(), collections.Counter(), None
        work = self

        def turn(name):
            self.counts[name] += 1
            if name == place and self.action:
                action, self.action = self.action, None
                action()

        def routine(name, wait):
            while True:
                yield wait()
                turn(name)

        def next_step():
            now = work.scene.time.fixed_time
            return lambda: work.scene.time.fixed_time != now

        methods = {name: lambda _, name=name: turn(name) for name in PLACES[:3]}
        self.scene.create().add_behaviour(type("Script", (tumble.Behaviour,), methods))
        for suffix in (" before", "", " after"):
            self.scene.invoke(lambda suffix=suffix: turn("timer" + suffix), 0.02, repeat=0.02)
            self.scene.start_coroutine(routine("frame coroutine" + suffix, lambda: None))
            self.scene.start_coroutine(routine("timed coroutine" + suffix, lambda: 0.02))
            self.scene.start_coroutine(routine("condition" + suffix, next_step))
        self.run(3)

    def run(self, frames):
        for _ in range(frames):
            self.scene.run_frame(0.02)

    def check(self, without=None):
        names = set(self.counts) - {without}
        self.run(2)
        self.counts.clear()
        self.run(10)
        assert self.counts == dict.fromkeys(names, 10)


@pytest.mark.parametrize("place", PLACES)
def test_a_snapshot_in_a_callback_holds_every_task(place):
    work, saved = Clockwork(place), []
    work.action = lambda: saved.append(work.scene.snapshot())
    work.run(5)
    for _ in range(2):
        work.scene.restore(saved[0])
        work.check()


@pytest.mark.parametrize("is_taken_inside", [False, True])
@pytest.mark.parametrize("place", PLACES)
def test_a_restore_in_a_callback_doubles_no_task(place, is_taken_inside):
    work, saved = Clockwork(place), []
    work.action = lambda: saved.append(work.scene.snapshot())
    work.run(1) if is_taken_inside else work.action()
    for _ in range(3):
        work.action = lambda: work.scene.restore(saved[0])
        work.run(3)
    work.check()


@pytest.mark.parametrize("place", PLACES)
def test_ctrl_c_ends_only_the_coroutine_that_it_strikes(place):
    def interrupt():
        raise KeyboardInterrupt

    work = Clockwork(place)
    work.action = interrupt
    with contextlib.suppress(KeyboardInterrupt):
        work.run(1)
    assert work.action is None
    work.check(without=place if place in PLACES[4:] else None)


@pytest.mark.parametrize("touch", ["collision", "trigger"])
def test_a_pooled_script_hears_one_exit_for_each_enter(dim, touch):
    heard = []
    methods = {
        f"on_{touch}_{phase}": lambda *_, phase=phase: heard.append(phase)
        for phase in ("enter", "exit")
    }
    scene = tumble.Scene()
    scene.create(position=(0, -1, 0)).add_collider(dim.cube(), is_trigger=touch == "trigger")
    thing = scene.create(position=(0, -0.001, 0))
    thing.add_collider(dim.cube())
    thing.add_rigidbody()
    thing.add_behaviour(type("Script", (tumble.Behaviour,), methods))
    for is_active in (True, False) * 3:
        thing.active = is_active
        scene.step()
        scene.step()
    assert heard == ["enter", "exit"] * 3


def test_an_enter_that_was_not_heard_has_no_exit(dim):
    class Pickup(tumble.Behaviour):
        def on_trigger_enter(self, other):
            heard.append("enter")
            self.game_object.active = False

        def on_trigger_exit(self, other):
            heard.append("exit")

    scene, heard = tumble.Scene(), []
    pickup = scene.create()
    pickup.add_collider(dim.cube(9), is_trigger=True)
    pickup.add_behaviour(Pickup)
    for x in (-2, 2):
        player = scene.create(position=(x, 0, 0))
        player.add_collider(dim.cube())
        player.add_rigidbody()
    scene.step()
    pickup.transform.position = (99, 0, 0)
    pickup.active = True
    scene.step()
    assert heard == ["enter", "exit"]
