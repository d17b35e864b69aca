"""The thread pool, and Python threads at one world. Short enough for ThreadSanitizer."""

import contextlib
import random
import sys
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import everything
import numpy as np
import pytest

import tumble

pytestmark = pytest.mark.filterwarnings("ignore::tumble.PhysicsWarning")


def side_by_side(*jobs):
    interval = sys.getswitchinterval()
    sys.setswitchinterval(1e-4)
    try:
        with ThreadPoolExecutor(len(jobs)) as pool:
            return [future.result() for future in [pool.submit(job) for job in jobs]]
    finally:
        sys.setswitchinterval(interval)


def rain(dim, count):
    return np.linspace(dim.vec(-80, 30, -5), dim.vec(100, 30, 5), count), dim.vec(0, -1)


def test_two_worlds_share_the_pool(dim, seeds):
    crowd = everything.build(dim, crowd=True)
    group = crowd.world.group(crowd.pile)
    group.positions = group.positions * 0.78  # So that all touch from the first step.

    def outcome(threads, seed):
        world = crowd.world.copy()
        world.threads = threads
        speeds = np.random.default_rng(seed).normal(size=(len(world.rigidbodies), dim.n))
        world.group(world.rigidbodies).velocities = speeds**5  # Some are swept.
        for _ in range(3):
            world.step()
        rays = world.raycast_batch(*rain(dim, 3000))
        casts = world.shape_cast_batch(dim.ball(0.2), *rain(dim, 300))
        return world.state_hash(), rays.distance.tolist(), casts.distance.tolist()

    for seed in seeds(1):
        two, three = side_by_side(partial(outcome, 2, seed), partial(outcome, 3, seed))
        assert two == three == outcome(1, seed)


def test_a_batch_shares_its_worlds_out(dim, seeds):
    parts = everything.build(dim)

    def outcome(threads, seed):
        batch = tumble.WorldBatch(parts.world, 6, threads=threads)
        pile = batch.group(parts.pile)
        pile.randomize(seed, position=0.1, velocity=3)
        batch.step()
        batch.reset([True, False] * 3)

        def look():
            batch.raycast(*rain(dim, 20)), batch.contacts(parts.pile), batch.world(1)

        side_by_side(batch.step, batch.step, look)
        return [batch.world(i).state_hash() for i in range(6)]

    for seed in seeds(1):
        assert outcome(3, seed) == outcome(1, seed)


def test_threads_do_everything_at_one_world(dim, seeds):
    for seed in seeds(1):
        world = dim.world(threads=2)
        dim.floor(world, "mesh").on_collision_enter(lambda hit: hit.contacts)
        hollow = dim.profile([(0, 0), (0.5, 0.5), (1, 0)], 1)  # Its hull is made on first use.
        side_by_side(*(partial(busy, dim, world, hollow, (seed, i)) for i in range(3)))
        tumble._core.validate(world)
        assert world.stats.bodies == len(world.rigidbodies)
        assert world.copy().state_hash() == world.state_hash()


def busy(dim, world, hollow, key):
    rng, own = random.Random(str(key)), dim.world()

    def body():
        return rng.choice(world.rigidbodies or [dim.add(world, dim.cube())])

    jobs = [
        world.step,
        world.step,
        world.snapshot,
        world.state_hash,
        world.collision_events,
        lambda: world.copy().step(),
        lambda: bytes(world.snapshot()),
        lambda: dim.add(world, rng.choice((hollow, dim.cube())), rng.uniform(-2, 2), 0.5),
        lambda: dim.add(own, hollow),
        lambda: everything.hinge(dim, body()),
        lambda: body().add_force(dim.vec(0, 5)),
        lambda: setattr(body(), "shape", dim.ball(0.5)),
        lambda: world.remove(body()),
        lambda: world.raycast(dim.vec(0, 9), dim.vec(0, -1)),
        lambda: world.overlap(dim.cube(4), dim.vec(0, 0)),
        lambda: world.raycast_batch(*rain(dim, 300)),
        lambda: (world.submit(world.raycast_batch, *rain(dim, 300)), world.step())[0].result(),
        lambda: tumble.WorldBatch(world, 2).step(),
    ]
    for job in rng.sample(jobs * 4, 4 * len(jobs)):
        with contextlib.suppress(tumble.RemovedError):  # By another thread.
            job()
