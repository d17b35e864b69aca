"""Loaded contacts neither sink nor throw, whichever way their island is solved."""

import itertools

import numpy as np
import pytest
from dimensions import G, run
from joint_maker import join, play
from pytest import approx

from tumble import Motor


def column(dim, world, layers, width=1):
    """Bodies on the floor, each given as its height and its mass."""
    dim.floor(world)
    tops = np.cumsum([height for height, _ in layers])
    return [
        dim.add(world, dim.box(width, height), 0, top - height / 2, mass=mass)
        for top, (height, mass) in zip(tops, layers, strict=True)
    ]


@pytest.mark.parametrize("load", [30, 3000, 30_000])
def test_a_heavy_box_stays_where_it_is_set_on_light_boards(dim, load):
    world = dim.world(allow_sleep=False)
    box = column(dim, world, [(0.04, 3)] * 6 + [(0.6, load)], 1.5)[-1]
    box.position += dim.vec(0.15, 0)
    places = play(world, 4, lambda: box.position)
    assert np.abs(places - dim.vec(0.15, 0.54)).max() < 0.002


def test_a_weight_dropped_on_sleeping_crates_stays_down(dim):
    world = dim.world()
    crates = column(dim, world, [(0.4, 2)] * 4)
    world.advance(2)
    assert crates[-1].is_sleeping
    weight = dim.add(world, dim.cube(0.8), 0, 2.3, mass=300)
    heights = play(world, 2, lambda: weight.position.y)
    landed = round((2 * 0.3 / G) ** 0.5 / world.fixed_delta_time) + 2
    assert heights[landed:] == approx(2, abs=0.003)


def test_forty_thin_sheets_keep_their_height(dim):
    world = dim.world()
    top = column(dim, world, [(0.02, 1)] * 40)[-1]
    assert play(world, 3, lambda: top.position.y) == approx(0.79, abs=0.002)


@pytest.mark.parametrize("force", [10, 1e4])
def test_a_motor_stops_at_a_wall(dim, force):
    world = dim.world(0)
    dim.fix(world, dim.cube(2), 1.1)
    finger = dim.add(world, dim.cube(0.04), mass=0.1)
    slider = join(dim, world, "Slider", finger, None, motor=Motor(0.3, force))
    assert play(world, 2, lambda: finger.position.x).max() == approx(0.08, abs=5e-4)
    assert slider.reaction_force.magnitude == approx(force, rel=0.01)


def sinking(dim, layers, width=1):
    world = dim.world(allow_sleep=False)
    top = column(dim, world, layers, width)[-1]
    start = top.position.y
    return np.abs(play(world, 1.5, lambda: top.position.y) - start).max()


def test_no_mass_ratio_or_count_makes_a_stack_sink(dim):
    for ratio in np.geomspace(1, 1e4, 25):
        assert sinking(dim, [(0.5, 1), (0.5, ratio)] * 3) < 0.002, ratio
    for count in range(1, 25):
        assert sinking(dim, [(0.25, 1)] * count) < 0.002, count


def test_a_small_stack_sinks_no_more_for_its_size_than_a_large_one(dim):
    for size in np.geomspace(0.01, 0.3, 15):
        assert sinking(dim, [(size, 1)] * 6, size) < 0.02 * size, size


def bricks(dim, world, across):
    """Three courses in a running bond, whose top is at y = 0.6."""
    dim.floor(world, size=400)
    for course in range(3):
        row = (np.arange(across - course) - (across - course - 1) / 2) * 0.41
        for x, z in itertools.product(row, row if dim.n == 3 else [0]):
            place = dim.vec(x, 0.1 + 0.2 * course, z)
            world.add_rigidbody(dim.box(0.4, 0.2), position=place, mass=4)


def test_a_heavy_box_rests_on_any_number_of_bricks(dim):
    """The most bricks are a heap, which is swept, and the fewest are solved directly."""
    for across in (4, 6, 8, 10, 14) if dim.n == 3 else (4, 30, 100, 200, 300):
        world = dim.world()
        bricks(dim, world, across)
        box = dim.add(world, dim.cube(0.6), 0, 0.9, mass=800)
        heights = play(world, 2, lambda box=box: box.position.y)
        assert heights.min() > 0.89 and heights.max() < 0.901, across
        assert box.is_sleeping, across


def busy_heap(dim, threads):
    world = dim.world(threads=threads)
    bricks(dim, world, 14 if dim.n == 3 else 300)
    dim.add(world, dim.cube(0.6), -1.2, 1, mass=500)
    above = None
    for i in range(8):
        link = dim.add(world, dim.box(0.2, 0.06), 0.2 * i, 0.7 + 0.01 * i, mass=2)
        if above:
            join(dim, world, "Hinge", link, above, dim.vec(0.2 * i - 0.1, 0.7 + 0.01 * i))
        above = link
    run(world, 20)
    return world


def test_subsystems_in_a_heap_give_the_same_bits_everywhere(dim, monkeypatch):
    worlds = [busy_heap(dim, threads) for threads in (1, 2, 3)]
    monkeypatch.setenv("TUMBLE_SIMD", "sse2")
    worlds.append(busy_heap(dim, 1))
    snapshot = worlds[0].snapshot()
    run(worlds[0], 5)
    worlds[0].restore(snapshot)
    for world in worlds:
        run(world, 10)
    assert len({world.state_hash() for world in worlds}) == 1


def test_a_heavy_box_that_is_lifted_off_its_load_falls_freely(dim):
    world = dim.world()
    dim.floor(world)
    light = dim.add(world, dim.cube(), 0, 0.5)
    heavy = dim.add(world, dim.cube(), 0, 1.5, mass=1000)
    world.advance(0.2)
    world.remove(light)
    heavy.position = dim.vec(0, 10)
    world.advance(0.5)
    assert heavy.position.y == approx(10 - G * 0.5**2 / 2, abs=1e-3)
