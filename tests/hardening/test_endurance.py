"""Long runs, Ctrl-C and a full memory. benchmarks/endurance.py weighs the whole process."""

import gc
import random
import signal
import subprocess
import sys
import threading
from collections import Counter, deque

import pytest
from dimensions import run

import tumble

unix = pytest.mark.skipif(sys.platform == "win32", reason="it needs Unix's signals and limits")


def test_adding_and_removing_leaves_nothing_behind(dim):
    world, living = dim.world(), deque()
    dim.floor(world)
    pin = tumble.BallJoint if dim.n == 3 else tumble.HingeJoint2D

    def churn(steps):
        for i in range(steps):
            living.append(dim.add(world, dim.convex(dim.convex_kinds[i % 4]), i % 8, 0.6))
            living[-1].on_collision_enter(lambda hit: None)
            if i % 16 == 1:
                world.add_joint(pin(living[-1], living[-2]))
                world.ignore_collision(living[-1], living[0])
            if len(living) > 12:
                world.remove(living.popleft())
            world.step()
        size = world.snapshot().nbytes
        gc.collect()
        return size, len(gc.get_objects())

    (early_bytes, early_objects), (late_bytes, late_objects) = churn(1600), churn(8000)
    assert late_bytes < 1.2 * early_bytes and late_objects < early_objects + 100


@unix
def test_ctrl_c_ends_a_long_run_and_loses_no_event(dim):
    world, rng = dim.world(), random.Random(0)
    dim.floor(world)
    rubber, touches = tumble.PhysicsMaterial(bounciness=1), Counter()
    for i in range(300):
        dim.add(world, dim.ball(0.1), i / 4 - 40, 0.3 + i % 7 / 50, material=rubber)
    for body in world.rigidbodies:  # Built-in handlers, which an interrupt cannot cut in two.
        touches[body] = entered, left = [], []
        body.on_collision_enter(entered.append), body.on_collision_exit(left.append)

    def interrupt_the_core(*_):
        if sys._getframe(1).f_code.co_name in ("_step_in_turn", "advance"):
            raise KeyboardInterrupt
        signal.setitimer(signal.ITIMER_REAL, 2e-5)

    before = signal.signal(signal.SIGALRM, interrupt_the_core)
    try:
        for _ in range(30):
            with pytest.raises(KeyboardInterrupt):
                signal.setitimer(signal.ITIMER_REAL, rng.uniform(1e-3, 3e-3))
                world.advance(1e9)
            assert world.advance(0) == 0
            tumble._core.validate(world)
    finally:
        signal.setitimer(signal.ITIMER_REAL, 0)
        signal.signal(signal.SIGALRM, before)
    other = threading.Thread(target=run, args=(world, 1), daemon=True)
    other.start(), other.join(60)
    assert not other.is_alive(), "the world's lock was never let go"
    assert sum(len(entered) for entered, _ in touches.values()) > 100
    assert {len(entered) - len(left) for entered, left in touches.values()} <= {0, 1}


@unix
def test_ctrl_c_at_any_moment_lets_go_of_the_world(dim):
    world, rng, ball = dim.world(), random.Random(0), dim.ball(0.1)
    before = signal.signal(signal.SIGALRM, signal.default_int_handler)
    gc.disable()  # Python swallows an interrupt that lands in a finalizer.
    try:
        for _ in range(500):
            with pytest.raises(KeyboardInterrupt):
                signal.setitimer(signal.ITIMER_REAL, rng.uniform(1e-5, 5e-5))
                for _ in range(10_000):
                    world.add_rigidbody(ball), world.ignore_layer_collision(1, 2)
            assert not world._lock.mutex._is_owned()
    finally:
        signal.setitimer(signal.ITIMER_REAL, 0)
        signal.signal(signal.SIGALRM, before)
        gc.enable()


FULL_MEMORY = """
import re, resource, sys
import numpy as np
import tumble

def limit(megabytes):
    used = int(re.findall(r"VmSize:\\s*(\\d+)", open("/proc/self/status").read())[0])
    most = resource.RLIM_INFINITY if megabytes is None else 1024 * (used + 1024 * megabytes)
    resource.setrlimit(resource.RLIMIT_AS, (int(most), resource.RLIM_INFINITY))

n, failures = int(sys.argv[1]), 0
for spare in (0, 0.5, 1, 2, 4, 8, 16):
    world = (tumble.World if n == 3 else tumble.World2D)(threads=1 + (spare >= 4))
    box = tumble.Box((1, 1, 1)) if n == 3 else tumble.Rectangle((1, 1))
    first = world.add_rigidbody(box, position=(-50, 0, 0)[:n])
    world.add_joint((tumble.FixedJoint if n == 3 else tumble.FixedJoint2D)(first))
    crowd = world.add_rigidbodies(box, np.random.default_rng(0).uniform(0, 1, (500, n)))
    add = lambda i: world.add_rigidbody(box, position=(9 + i % 999 * 2, i // 999 * 2, 0)[:n])
    for work in (world.step, lambda: [add(i) for i in range(10**6)]):
        limit(spare)
        try:
            work()
        except MemoryError:
            failures += 1
        limit(None)
        tumble._core.validate(world)
    world.ignore_layer_collision(0, 0)
    crowd.velocities = np.zeros(n)
    world.step()
    assert np.allclose(crowd.velocities[:, 1], -9.81 * 0.02) and abs(first.position.y) < 1e-3
print(failures)
"""


@pytest.mark.skipif(sys.platform != "linux", reason="it reads /proc")
def test_a_world_outlives_running_out_of_memory(dim):
    done = subprocess.run(
        [sys.executable, "-c", FULL_MEMORY, str(dim.n)], capture_output=True, text=True, timeout=120
    )
    assert (done.returncode, done.stdout.strip()) == (0, "14"), done.stderr
