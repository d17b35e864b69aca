"""Joints give the same bits on any number of threads and any instruction set."""

import hashlib

import pytest
from joint_maker import join, play, wheel

from tumble import Drive, Motor, Ragdoll, Spring


def digest(dim, threads):
    world = dim.world(threads=threads)
    dim.floor(world, size=400)
    kinds = [
        ("Hinge", {"limits": (-40, 30), "friction": 0.1}),
        ("Fixed", {"break_force": 60}),
        ("Slider", {"limits": (-0.1, 0.1), "limit_spring": Spring(500, 5)}),
        ("Hinge", {"drive": Drive(20, 50, 1)}),
        ("Distance", {"limits": (0.3, 0.7)}),
        ("Spring", {"stiffness": 300}),
    ]
    for row in range(37):
        x = 5 * row - 90
        above = wheel(dim, world, x, 2)
        axle = join(dim, world, "Hinge", above, motor=Motor(1 + row / 9, 30))
        join(dim, world, "Gear", axle, join(dim, world, "Hinge", wheel(dim, world, x, 3)), 2)
        for i in range(1, 8):
            body = dim.add(world, dim.cube(0.3), x + 0.5 * i, 2, mass=1 + row * (i == 7))
            name, settings = kinds[(row + i) % len(kinds)]
            join(dim, world, name, body, above, **settings)
            above = body
        ends = dim.vec(x, 5), dim.vec(x, 6)
        join(dim, world, "Pulley", above, dim.add(world, None, x, 4), None, None, *ends)
    for i in range(5 if dim.n == 3 else 0):
        Ragdoll.humanoid(world, (0.1 * i, 0.3 * i, 5 + 0.3 * i))
    play(world, 1)
    assert 0 < sum(joint.is_broken for joint in world.joints) < 100
    state = [(x.position, x.rotation, x.velocity, x.angular_velocity) for x in world.rigidbodies]
    state += [(x.reaction_force, x.reaction_torque) for x in world.joints]
    numbers = [v for row in state for x in row for v in ([x] if isinstance(x, float) else x)]
    return hashlib.sha256(repr(numbers).encode()).hexdigest()


def test_threads_change_nothing(dim):
    assert digest(dim, 1) == digest(dim, 2) == digest(dim, 3)


def test_the_vector_width_changes_nothing(dim, monkeypatch):
    if dim.world().stats.simd in ("sse2", "neon", "portable"):
        pytest.skip("this processor has one vector width")
    widest = digest(dim, 1)
    monkeypatch.setenv("TUMBLE_SIMD", "sse2")
    assert dim.world().stats.simd == "sse2" and digest(dim, 1) == widest
