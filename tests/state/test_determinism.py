"""One result, whatever the lanes, threads and process; and where two results part.

A change to the engine's arithmetic changes the pinned hashes. Pin the new ones in the same commit:

    ./run python tests/everything.py > tests/state/pinned.json
"""

import json
import os
import subprocess
import sys
from pathlib import Path

import everything
import pytest
from dimensions import DIMENSIONS, run

import tumble

PINNED = json.loads((Path(__file__).parent / "pinned.json").read_text())


@pytest.mark.parametrize("name", DIMENSIONS)
@pytest.mark.parametrize(
    ("threads", "simd"), [(1, "sse2"), (3, "sse2"), (1, "avx2"), (2, "avx2"), (3, "avx512")]
)
def test_the_result_is_the_pinned_one(name, threads, simd, monkeypatch):
    monkeypatch.setenv("TUMBLE_SIMD", simd)
    assert everything.final_hash(DIMENSIONS[name], threads) == PINNED[name]


def test_another_process_gets_the_pinned_result():
    settings = os.environ | {"PYTHONHASHSEED": "7", "MALLOC_PERTURB_": "90"}
    output = subprocess.check_output([sys.executable, everything.__file__], env=settings)
    assert json.loads(output) == PINNED


def falling(dim):
    world = dim.world()
    dim.floor(world)
    return world, [dim.add(world, dim.cube(), 2 * i, 2, name=f"crate {i}") for i in range(3)]


def test_the_hash_follows_all_that_decides_the_next_step(dim):
    world, (crate, other, _) = falling(dim)
    hashes = [world.state_hash()]
    for change in (
        lambda: setattr(crate, "position", dim.vec(5e-324, 2)),
        lambda: crate.add_force(dim.vec(1, 0)),
        lambda: crate.move_position(dim.vec(0, 3)),
        lambda: setattr(crate, "mass", 2),
        lambda: setattr(crate, "shape", dim.ball(0.5)),
        lambda: setattr(crate, "material", tumble.PhysicsMaterial(friction=0.5)),
        other.sleep,
        lambda: everything.hinge(dim, crate),
        lambda: setattr(world.joints[0], "limits", (-1, 1)),
        lambda: world.ignore_collision(crate, other),
        lambda: setattr(world, "substeps", 5),
        world.step,
    ):
        change()
        hashes.append(world.state_hash())
    assert len(set(hashes)) == len(hashes)


def test_the_hash_ignores_names_ids_callbacks_and_the_frame_rate(dim):
    (one, _), (other, crates) = falling(dim), falling(dim)
    other.remove(dim.add(other, None))
    crates[0].name, crates[0].user_data = "renamed", 1
    crates[0].on_collision_stay(lambda hit: None)
    for world in (one, other):
        dim.add(world, dim.ball(0.5), 0, 4)
    run(one, 60)
    other.advance(60.5 / 60)
    assert one.state_hash() == other.state_hash()


def states(dim, nudge_at=None):
    world, crates = falling(dim)
    for step in range(30):
        if step == nudge_at:
            crates[1].velocity += dim.vec(1e-9, 0)
        yield world
        world.step()


def test_the_first_step_and_body_that_differ_are_named(dim):
    assert tumble.first_difference(states(dim), states(dim)) is None
    recorded = [world.snapshot() for world in states(dim)]
    for good in (states(dim), recorded, map(bytes, recorded), falling(dim)[0]):
        found = tumble.first_difference(good, states(dim, 12))
        assert (found.step, found.subject.name, found.quantity) == (12, "crate 1", "body.velocity")
        assert (found.a[0], found.b[0]) == (0, 1e-9)
    assert str(found).startswith("At step 12 (0.2 s), crate 1 differs in body.velocity: (0.0, ")


def test_two_worlds_are_stepped_until_they_differ(dim):
    (one, _), (other, crates) = falling(dim), falling(dim)
    assert tumble.first_difference(one, other, steps=5) is None
    assert one.time == other.time == pytest.approx(5 / 60)
    crates[2].on_collision_enter(lambda hit: other.remove(crates[2]))
    found = tumble.first_difference(one, other, steps=100)
    assert (found.name, found.b, crates[2].is_removed) == ("crate 2", (), True)
    assert found.time == one.time == other.time < 1


def test_a_setting_is_named_if_no_body_differs(dim):
    found = tumble.first_difference(dim.world(), dim.world(substeps=8))
    assert (found.subject, found.quantity, found.a, found.b) == (None, "world.substeps", (4,), (8,))
    with pytest.raises(TypeError, match="b must be a world"):
        tumble.first_difference(dim.world(), 3)
