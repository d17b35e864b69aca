"""A busy machine can only lengthen a stage, so these tests ask for least times and for shares."""

import json
import statistics
import time

import numpy as np
import pytest
from dimensions import run

import tumble
from tumble.physics.observers import Observer

NAP = 0.004  # s


def nap(*_):
    time.sleep(NAP)


def heap(dim, columns=60, **settings):
    """Enough awake boxes for threads to be used."""
    world = dim.world(allow_sleep=False, **settings)
    dim.floor(world, size=400)
    places = [dim.vec(1.5 * x - 100, 0.5 + y) for x in range(columns) for y in range(10)]
    world.add_rigidbodies(dim.cube(), places)
    return world


class Sleeper(tumble.Behaviour):
    fixed_update = update = nap


@pytest.mark.parametrize("threads", [1, 2])
def test_the_stages_add_up_to_the_step_within_5_percent(dim, threads):
    world = heap(dim, 160, threads=threads, substeps=8)
    world.rigidbodies[0].on_collision_stay(lambda _: sum(range(5000)))
    run(world, 3)
    shares = []
    with tumble.Profiler(world) as profiler:
        outer = Stopwatch()
        world._observers.add(outer)  # Between the profiler's own work and the step.
        for _ in range(21):
            world.step()
            shares.append(sum(profiler.last.stages.values()) / outer.ms)
    assert 0.95 < statistics.median(shares) <= 1
    assert all(step.other_ms >= 0 for step in profiler.steps)


class Stopwatch(Observer):
    def before_step(self, subject):
        self.began = time.perf_counter_ns()

    def after_step(self, subject):
        self.ms = (time.perf_counter_ns() - self.began) / 1e6


def test_a_scenes_stages_add_up_to_the_time_that_its_caller_sees():
    scene = tumble.Scene(allow_sleep=False)
    scene.create().add_behaviour(Sleeper())
    scene.world.add_collider(tumble.Plane())
    scene.world.add_rigidbody(tumble.Sphere(1), position=(0, 1, 0)).on_collision_stay(nap)
    scene.world2d.add_rigidbodies(tumble.Circle(0.5), [(x, 0) for x in range(500)])
    scene.step()
    shares = []
    with tumble.Profiler(scene) as profiler:
        for _ in range(11):
            began = time.perf_counter()
            scene.step()
            ms = 1000 * (time.perf_counter() - began)
            shares.append(sum(profiler.last.stages.values()) / ms)
    assert 0.95 < statistics.median(shares) <= 1
    assert min(step.stages["scripts"] for step in profiler.steps) >= 1000 * NAP
    assert min(step.stages["callbacks"] for step in profiler.steps) >= 1000 * NAP
    assert profiler.last.counts["bodies"] == 501


def test_updates_are_kept_apart_from_steps():
    scene = tumble.Scene()
    scene.create().add_behaviour(Sleeper())
    with tumble.Profiler(scene) as profiler:
        began = time.perf_counter()
        for _ in range(6):
            scene.run_frame(0.01)
        ms = 1000 * (time.perf_counter() - began)
    assert profiler.step_count == 3
    assert profiler.last.update_ms >= 2 * 1000 * NAP
    assert sum(step.update_ms + step.step_ms for step in profiler.steps) < ms


@pytest.mark.parametrize("is_first", [True, False])
def test_another_observers_pause_is_not_a_slow_step(is_first):
    class Pause(Observer):
        def before_step(self, subject):
            time.sleep(0.02)

    scene = tumble.Scene()
    profiler = None if is_first else tumble.Profiler(scene)
    scene._observers.add(Pause())
    scene.world._observers.add(Pause())
    profiler = profiler or tumble.Profiler(scene)
    for _ in range(3):
        scene.run_frame(0.02)
    assert min(step.step_ms + step.update_ms for step in profiler.steps[1:]) < 20


def test_profiling_changes_no_result(dim):
    ends = []
    for is_profiled in (False, True):
        world = heap(dim, threads=2)
        dim.add(world, dim.ball(0.3), x=-120, y=3, vx=150, mass=50)
        if is_profiled:
            tumble.Profiler(world)
        run(world, 30)
        ends.append(world.group(world.rigidbodies).positions)
    assert np.array_equal(*ends)


def test_each_thread_has_its_busy_time(dim):
    world = heap(dim, threads=3)
    with tumble.Profiler(world) as profiler:
        # On a busy machine a worker may get no core for a while.
        while profiler.step_count < 3000 and not any(profiler.last.threads[1:]):
            world.step()
    assert len(profiler.last.threads) == 3
    assert any(profiler.last.threads[1:])
    for step in profiler.steps:
        assert all(0 <= busy <= step.step_ms for busy in step.threads)


def test_counts_and_memory_follow_the_world(dim):
    world = dim.world()
    dim.floor(world)
    with tumble.Profiler(world, history=5) as profiler:
        before = profiler.last.memory
        group = world.add_rigidbodies(dim.cube(), [dim.vec(x / 4 * 8 - 40, 0.5) for x in range(40)])
        world.step()
        counts = {"bodies": 40, "awake_bodies": 40, "colliders": 41, "pairs": 40, "contacts": 40}
        assert profiler.last.counts == {**counts, "joints": 0}
        assert profiler.last.memory["bodies"] - before["bodies"] >= 40 * 8 * dim.n  # Positions.
        world.remove(group)
        mesh = dim.flat_mesh(100, 1)
        dim.fix(world, mesh, y=-50)
        run(world, 40)
    assert profiler.last.counts["bodies"] == 0
    assert profiler.last.memory["shapes"] - before["shapes"] >= 101 ** (dim.n - 1) * 8 * dim.n
    assert (profiler.step_count, len(profiler.steps)) == (41, 5)
    assert profiler.costliest_bodies() == []


def test_the_costliest_body_and_mesh_are_found(dim):
    world = dim.world(allow_sleep=False)
    fine = dim.fix(world, dim.flat_mesh(8, 0.1 if dim.n == 3 else 0.001), name="Fine")
    coarse = dim.fix(world, dim.flat_mesh(8, 4), x=20, name="Coarse")
    dim.floor(world).position = dim.vec(100, -5)
    slab = dim.add(world, dim.box(4, 1), y=0.5, name="Slab")
    ball = dim.add(world, dim.ball(0.5), x=20, y=0.5, name="Ball")
    with tumble.Profiler(world) as profiler:
        for step in range(20):  # Sliding, or their contacts would be kept and cost nothing.
            slab.velocity = ball.velocity = dim.vec((-1) ** step * 2, 0)
            world.step()
    meshes, bodies = profiler.costliest_meshes(), profiler.costliest_bodies()
    assert [cost.subject for cost in meshes] == [fine, coarse]
    assert [cost.name for cost in bodies] == ["Slab", "Ball"]
    assert bodies[0].contacts_ms == pytest.approx(meshes[0].ms)
    stages = profiler.mean.stages
    assert sum(cost.contacts_ms for cost in bodies) <= stages["narrow_phase"]
    assert 0 < sum(cost.solver_ms for cost in bodies) <= stages["solver"]
    assert len(profiler.costliest_bodies(1)) == 1


def test_only_a_fast_body_is_charged_for_sweeps(dim):
    world = dim.world(gravity=0)
    dim.add(world, dim.ball(0.1), vx=300, name="Bullet")
    dim.add(world, dim.ball(1), y=10, vx=0.1, name="Snail")
    dim.fix(world, dim.box(400, 0.1), x=200, y=-0.17)
    with tumble.Profiler(world) as profiler:
        run(world, 16)
    assert [cost.name for cost in profiler.costliest_bodies() if cost.continuous_ms] == ["Bullet"]


def test_profilers_of_one_world_keep_their_own_accounts(dim):
    world = dim.world()
    old = dim.add(world, dim.cube())
    first = tumble.Profiler(world)
    run(world, 3)
    old.sleep()
    second = tumble.Profiler(world)
    new = dim.add(world, dim.cube(), x=10)
    world.step()
    first.close()
    first.close()
    world.step()
    assert (first.step_count, second.step_count) == (4, 2)
    assert {cost.subject for cost in first.costliest_bodies()} == {old, new}
    assert [cost.subject for cost in second.costliest_bodies()] == [new]
    second.reset()
    assert (second.step_count, second.costliest_bodies()) == (0, [])
    assert str(second) == "No step has been profiled."
    second.close()
    assert not world._observers.members


def test_a_2d_world_that_comes_later_is_profiled():
    scene = tumble.Scene()
    with tumble.Profiler(scene) as profiler:
        scene.step()
        crate = scene.create("Crate", parent=scene.create("Cargo"))
        crate.add_collider(tumble.Circle(1))
        crate.add_rigidbody()
        scene.step()
    assert [cost.name for cost in profiler.costliest_bodies()] == ["Cargo/Crate"]


def test_a_refused_step_is_not_counted_and_a_failed_callback_is(dim):
    world = dim.world()
    dim.floor(world)
    dim.add(world, dim.cube(), y=0.5).on_collision_enter(lambda _: 1 / 0)
    with tumble.Profiler(world) as profiler:
        with pytest.raises(ValueError, match="dt"):
            world.step(-1)
        assert profiler.step_count == 0
        with pytest.raises(ZeroDivisionError):
            world.step()
    assert profiler.step_count == 1
    assert profiler.last.stages["callbacks"] > 0


def test_bad_arguments_are_named(dim):
    world = dim.world()
    with pytest.raises(TypeError, match="subject"):
        tumble.Profiler("world")
    with pytest.raises(ValueError, match="history"):
        tumble.Profiler(world, history=0)
    assert not world._observers.members
    with pytest.raises(ValueError, match="count"):
        tumble.Profiler(world).costliest_bodies(-1)


def test_names_cannot_drive_the_terminal(dim):
    world = dim.world()
    dim.add(world, dim.cube(), name="\x1b[2J\nCrate")
    with tumble.Profiler(world) as profiler:
        world.step()
    assert "\\x1b[2J\\nCrate" in str(profiler)


def test_a_trace_nests_its_spans_and_agrees_with_the_profile(tmp_path):
    scene = tumble.Scene(threads=2)
    scene.create().add_behaviour(Sleeper())
    scene.world.add_rigidbodies(tumble.Sphere(0.5), [(x, 0, 0) for x in range(1000)])
    with tumble.Profiler(scene) as profiler:
        for _ in range(5):
            scene.run_frame(0.02)
    profiler.save_trace(tmp_path / "trace.json")
    events = json.loads((tmp_path / "trace.json").read_text())["traceEvents"]
    threads = [e["args"]["name"] for e in events if e["name"] == "thread_name"]
    assert threads == ["Stepping thread", "Worker 1"]
    spans = [e for e in events if e["ph"] == "X"]
    ends = []
    for span in sorted((s for s in spans if s["tid"] == 1), key=lambda s: (s["ts"], -s["dur"])):
        ends = [end for end in ends if end > span["ts"]]
        ends.append(span["ts"] + span["dur"])
        assert ends == sorted(ends, reverse=True), span
    solver = [span["dur"] / 1000 for span in spans if span["name"] == "Solver"]
    assert solver == pytest.approx([step.stages["solver"] for step in profiler.steps], abs=1e-3)
    steps = [(s["ts"], s["ts"] + s["dur"]) for s in spans if s["name"] == "World.step"]
    for work in (span for span in spans if span["tid"] == 2):
        assert any(began <= work["ts"] <= ended for began, ended in steps)
    assert [e["args"]["count"] for e in events if e["name"] == "bodies"] == [1000] * 5
