"""One result, whatever the lanes, threads, compiler and processor.

A change to the engine's arithmetic changes these hashes: pin the new ones in the same commit.
"""

import hashlib
import itertools

import pytest

import tumble

PINNED = {
    2: "3363c8601cd94bc0",
    3: "c45a7678a83da49b",
}


def mixed_world(dim, threads):
    """Built from exact arithmetic, so that no library's random numbers or sines are in the hash."""
    world = dim.world(threads=threads)
    dim.floor(world, "mesh", 60)
    shapes = itertools.cycle([dim.cube(1), dim.ball(0.5), dim.convex("capsule")])
    materials = itertools.cycle(
        [None, tumble.PhysicsMaterial(bounciness=0.5, rolling_friction=0.125)]
    )
    grid = itertools.product(*map(range, {2: (40, 12), 3: (10, 5, 10)}[dim.n]))
    for i, (x, y, *z) in enumerate(grid):
        position = [1.125 * x - 5 + i % 7 / 64, 1.25 * y + 1, *(1.125 * k - 5 for k in z)]
        world.add_rigidbody(next(shapes), position=position, material=next(materials))
    pin, link = tumble.BallJoint if dim.n == 3 else tumble.HingeJoint2D, None
    for i in range(10):
        body = dim.add(world, dim.ball(0.25), -10 - i, 12, mass=50 if i == 9 else 1)
        world.add_joint(pin(body, link, anchor=dim.vec(-9.5 - i, 12)))
        link = body
    mode = tumble.CollisionDetection.CONTINUOUS_DYNAMIC
    dim.add(world, dim.ball(0.125), -20, 2, 200, 0, collision_detection=mode)
    return world


@pytest.mark.parametrize("threads", [1, 2, 3])
@pytest.mark.parametrize("simd", ["sse2", "avx2", "avx512"])
def test_the_result_is_the_pinned_one(dim, threads, simd, monkeypatch):
    monkeypatch.setenv("TUMBLE_SIMD", simd)
    world = mixed_world(dim, threads)
    world.advance(1.5)
    group = world.group(world.rigidbodies)
    state = (group.positions, group.rotations, group.velocities, group.angular_velocities)
    digest = hashlib.sha256(b"".join((values + 0.0).tobytes() for values in state))
    assert digest.hexdigest()[:16] == PINNED[dim.n]
