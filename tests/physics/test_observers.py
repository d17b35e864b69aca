"""The hook through which the debugger, the recorder and the profiler follow a run."""

import copy
import pickle

import pytest

import tumble
from tumble.physics.observers import Observer


class Diary(Observer):
    def __init__(self, name, lines):
        self.name, self.lines = name, lines

    def before_step(self, subject):
        self.lines.append(f"{self.name}(")

    def after_step(self, subject):
        self.lines.append(f"){self.name}")

    def before_frame(self, subject):
        self.lines.append("[")

    def after_frame(self, subject):
        self.lines.append("]")


def test_observers_enclose_a_step_and_its_callbacks(dim):
    world, lines = dim.world(), []
    dim.floor(world)
    dim.add(world, dim.ball(0.5), y=0.5).on_collision_enter(lambda _: lines.append("hit"))
    first, second = Diary("a", lines), Diary("b", lines)
    step = world.step  # Taken before anybody observes.
    world._observers.add(first)
    world._observers.add(second)
    step(0.01)
    assert lines == ["a(", "b(", "hit", ")b", ")a"]
    assert world.time == 0.01

    lines.clear()
    world._observers.remove(first)
    assert world.advance(2 * world.fixed_delta_time) == 2
    world._observers.remove(second)
    step()
    assert lines == ["b(", ")b"] * 2


def test_a_step_that_raises_is_still_closed(dim):
    world, lines = dim.world(), []
    dim.floor(world)
    dim.add(world, dim.ball(0.5), y=0.5).on_collision_enter(lambda _: 1 / 0)
    world._observers.add(Diary("a", lines))
    with pytest.raises(ZeroDivisionError):
        world.step()
    world.step()
    assert lines == ["a(", ")a"] * 2


def test_observers_enclose_a_scenes_scripts():
    scene, lines = tumble.Scene(), []

    class Script(tumble.Behaviour):
        def fixed_update(self):
            lines.append("fixed")

        def update(self):
            lines.append("update")

    scene.create().add_behaviour(Script())
    scene._observers.add(Diary("scene", lines))
    scene.world._observers.add(Diary("world", lines))
    scene.step()
    step = ["scene(", "fixed", "world(", ")world", ")scene"]
    assert lines == step
    lines.clear()
    assert scene.run_frame(0.04) == 2
    assert lines == ["[", *step, *step, "update", "]"]


def test_observers_are_not_copied(dim):
    observers = dim.world()._observers
    observers.add(Diary("a", []))
    for other in (copy.deepcopy(observers), pickle.loads(pickle.dumps(observers))):
        assert other.members == ()
        assert not other.are_due
