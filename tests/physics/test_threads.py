"""Threads and vector widths change nothing but the time taken."""

import hashlib
import os
import platform
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
from dimensions import DIMENSIONS, RUBBER, material, run

from tumble import CollisionDetection


def busy_world(dim, threads):
    """Enough of everything for every stage to be shared out: a heap, loose bodies and bullets."""
    world, rng = dim.world(threads=threads), np.random.default_rng(5)
    dim.floor(world, "mesh", 200)
    dim.fix(world, dim.cube(6), 0, 3, is_trigger=True)
    cells = np.array(list(np.ndindex(*{2: (40, 15), 3: (10, 6, 10)}[dim.n])))
    heap = (cells - dim.vec(5, -0.6, 5)) * 1.01 + rng.uniform(0, 0.005, cells.shape)
    places = np.vstack([heap, [dim.vec(40 + i % 25 * 2, 1 + i // 25 * 3) for i in range(100)]])
    shapes = [dim.convex(kind) for kind in dim.convex_kinds]
    surfaces = [None, None, RUBBER, material(0.3, rolling_friction=0.1)]
    world.add_rigidbodies(
        [shapes[i] for i in rng.integers(len(shapes), size=len(places))],
        places,
        material=[surfaces[i] for i in rng.integers(4, size=len(places))],
    )
    for i, mode in enumerate([*CollisionDetection] * 5):
        dim.add(world, dim.ball(0.1), -20 - i, 1 + i / 4, 150, -20, collision_detection=mode)
    dim.add(world, dim.box(8, 1, 1), 0, 1, is_kinematic=True, angular_velocity=dim.about_z(1))
    return world


def fingerprint(world, steps=40):
    digest = hashlib.sha256()
    for _ in range(steps):
        world.step()
        for event in world.collision_events(stay=False) + world.trigger_events(stay=False):
            digest.update(f"{event.this_collider.id} {event.collider.id} {event.phase}".encode())
    group = world.group(world.rigidbodies)
    for values in (group.positions, group.rotations, group.velocities, group.angular_velocities):
        assert np.isfinite(values).all()
        digest.update(values.tobytes())
    return digest.hexdigest()


def python(code, **environment):
    """What a new interpreter prints; it must exit cleanly."""
    here = Path(__file__).parent
    path = os.pathsep.join([str(here), str(here.parent), os.environ.get("PYTHONPATH", "")])
    done = subprocess.run(
        [sys.executable, "-c", f"from test_threads import *\n{code}"],
        env={**os.environ, "PYTHONPATH": path, **environment},
        capture_output=True,
        text=True,
        timeout=300,
    )
    assert (done.returncode, done.stderr) == (0, "")
    return done.stdout.split()


def test_results_are_the_same_for_any_number_of_threads(dim):
    assert len({fingerprint(busy_world(dim, threads)) for threads in (1, 2, 3, 2)}) == 1


def test_results_are_the_same_for_any_vector_width(dim, monkeypatch):
    if platform.machine() not in ("x86_64", "AMD64"):
        pytest.skip("this processor has one vector width")
    results = {}
    for name in ("sse2", "avx2", "avx512"):
        monkeypatch.setenv("TUMBLE_SIMD", name)
        world = busy_world(dim, 2)
        results[world.stats.simd] = fingerprint(world)
    if len(results) == 1:
        pytest.skip("this build or this processor has no AVX")
    assert all(result == results["sse2"] for result in results.values())


def test_results_are_the_same_in_another_process(dim):
    code = f"print(fingerprint(busy_world(DIMENSIONS['{dim.n}D'], 2), 10))"
    assert python(code) == [fingerprint(busy_world(dim, 1), 10)]


def test_two_worlds_step_side_by_side(dim):
    with ThreadPoolExecutor(2) as pool:
        a, b = pool.map(lambda world: fingerprint(world, 15), [busy_world(dim, 2) for _ in "ab"])
    assert a == b == fingerprint(busy_world(dim, 1), 15)


def test_queries_from_another_thread_do_not_disturb_the_steps(dim):
    world, done = busy_world(dim, 2), threading.Event()

    def look():
        while True:
            assert world.raycast_batch([dim.vec(-90, 1)] * 300, dim.vec(0, -1)).hit.all()
            if done.is_set():
                return

    with ThreadPoolExecutor(1) as pool:
        looking = pool.submit(look)
        try:
            result = fingerprint(world, 15)
        finally:
            done.set()
        looking.result()
    assert result == fingerprint(busy_world(dim, 1), 15)


@pytest.fixture
def eager_switching():
    interval = sys.getswitchinterval()
    sys.setswitchinterval(1e-5)
    yield
    sys.setswitchinterval(interval)


@pytest.mark.usefixtures("eager_switching")
def test_two_threads_step_and_change_one_world(dim):
    world, log = dim.world(), []
    floor = dim.floor(world)
    floor.on_collision_enter(lambda hit: log.append((hit.collider.id, "enter")))
    floor.on_collision_exit(lambda hit: log.append((hit.collider.id, "exit")))

    def work(x):
        for _ in range(300):
            body = dim.add(world, dim.cube(), x, 0.5)
            run(world, 2)
            assert world.raycast(dim.vec(x, 5), dim.vec(0, -1)).rigidbody is body
            world.overlap(dim.cube(50), dim.vec(0, 0))
            world.collision_events()
            world.remove(body)

    with ThreadPoolExecutor(2) as pool:
        list(pool.map(work, (0, 5)))
    world.step()
    assert world.time == pytest.approx(1201 * world.fixed_delta_time)
    phases = {}
    for key, phase in log:
        phases.setdefault(key, []).append(phase)
    assert list(phases.values()) == [["enter", "exit"]] * 600


def test_a_thread_that_steps_without_pause_lets_another_in(dim):
    world = busy_world(dim, 1)

    def step_until_joined():
        for _ in range(200):
            world.step()
            if world.rigidbodies[-1].name == "Late":
                return True
        return False

    with ThreadPoolExecutor(1) as pool:
        joined = pool.submit(step_until_joined)
        while world.time == 0:
            pass
        world.add_rigidbody(name="Late")
    assert joined.result()


def test_the_default_thread_count_follows_the_cores_allowed():
    if sys.platform == "win32":
        confine = "import ctypes as c; c.windll.kernel32.SetProcessAffinityMask(c.c_void_p(-1), 1)"
    elif sys.platform == "linux":
        confine = "os.sched_setaffinity(0, [min(os.sched_getaffinity(0))])"
    else:
        pytest.skip("this system cannot confine a process to one core")
    assert python(f"{confine}\nimport tumble; print(tumble.World().threads)") == ["1"]


def steps_after_fork():
    world = busy_world(DIMENSIONS["3D"], 2)
    run(world, 3)
    world.submit(world.raycast, (0, 50, 0), (0, -1, 0)).result()
    child = os.fork()
    distance = world.submit(world.raycast, (0, 50, 0), (0, -1, 0)).result().distance
    os.write(1, f"{fingerprint(world, 5)}:{distance}\n".encode())
    if child == 0:
        os._exit(0)
    assert os.waitpid(child, 0)[1] == 0


@pytest.mark.skipif(not hasattr(os, "fork"), reason="this system cannot fork")
def test_a_forked_child_carries_on():
    first, second = python("import warnings; warnings.simplefilter('ignore'); steps_after_fork()")
    assert first == second


def test_the_interpreter_exits_cleanly_with_worlds_alive():
    code = """
world = busy_world(DIMENSIONS['3D'], 2)
body = world.rigidbodies[0]
body.on_collision_stay(lambda hit: (world, body))
run(world, 10)
future = world.submit(world.raycast_batch, np.zeros((1000, 3)), (0, -1, 0))
print('done')
"""
    assert python(code) == ["done"]
