"""A finding knows which of several namesakes it is about, and is still plain data."""

import dataclasses
import pickle

import pytest

import tumble


def test_each_namesake_gets_its_own_finding(dim):
    world = dim.world()
    crates = [dim.add(world, dim.cube(), 5 * x, vy=500 * x, name="Crate") for x in (0, 1, -1)]
    for crate in crates:
        crate.collision_detection = tumble.CollisionDetection.DISCRETE
    first, second = tumble.doctor(world)
    assert [first._source, second._source] == crates[1:]
    assert first == second == tumble.Finding(**dataclasses.asdict(first))
    assert type(first.subject) is str
    copy = pickle.loads(pickle.dumps(first))
    assert (copy, copy._source) == (first, None)


def test_a_mistake_in_a_running_script_names_its_own_body():
    class Pusher(tumble.Behaviour):
        def update(self):
            self.game_object.rigidbody.add_force((1, 0, 0))

    scene = tumble.Scene()
    bodies = [scene.create("Crate").add_rigidbody() for _ in range(2)]
    bodies[1].game_object.add_behaviour(Pusher())
    with pytest.warns(tumble.PhysicsWarning, match="force-in-update"):
        scene.run_frame(0.02)
    assert [finding._source for finding in tumble.doctor(scene)] == bodies[1:]
