"""Loaded contacts neither sink nor throw, whichever way their island is solved."""

import itertools

import numpy as np
import pytest
from dimensions import DIMENSIONS, G, run
from joint_maker import join, play
from pytest import approx

import tumble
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


def test_no_count_of_falling_boxes_ends_lower_than_they_are_high(dim):
    """A pile that is still falling together is judged by other rules than a small one."""
    for across in range(2, 9):
        world = dim.world()
        dim.floor(world)
        boxes = [
            dim.add(world, dim.box(0.5, 0.25), 0.51 * (i + level / 2), 0.15 + 0.3 * level)
            for level in range(across)
            for i in range(across - level)
        ]
        heights = play(world, 2, lambda top=boxes[-1]: top.position.y)
        assert heights[-1] == approx(0.25 * (across - 0.5), rel=0.005), across
        assert (heights - np.minimum.accumulate(heights)).max() < 0.005 * heights[-1], across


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


def test_a_slab_dropped_on_any_number_of_crates_stays_down(dim):
    for across in (2, 4, 5, 7) if dim.n == 3 else (4, 40, 100):
        world = dim.world()
        dim.floor(world, size=400)
        row = (np.arange(across) - (across - 1) / 2) * 0.305
        for x, level, z in itertools.product(row, range(6), row if dim.n == 3 else [0]):
            world.add_rigidbody(dim.cube(0.3), position=dim.vec(x, 0.15 + 0.3 * level, z), mass=2)
        slab = dim.add(world, dim.box(min(0.3 * across, 3) - 0.1, 0.2), 0, 2.2, mass=500)
        heights = play(world, 3, lambda slab=slab: slab.position.y)
        assert heights.min() > 1.88, across
        assert (heights - np.minimum.accumulate(heights)).max() < 0.002, across
        assert slab.is_sleeping, across


def test_a_pyramid_that_is_dropped_whole_stays_down(dim):
    world, levels = dim.world(), 10 if dim.n == 3 else 40
    dim.floor(world)
    for level in range(levels):
        row = (np.arange(levels - level) + level / 2) * 1.02
        for x, z in itertools.product(row, row if dim.n == 3 else [0]):
            world.add_rigidbody(dim.box(1, 0.5), position=dim.vec(x, 0.55 + 0.5 * level, z))
    group = world.group(world.rigidbodies)
    heights = play(world, 1.5, lambda: group.positions[:, 1].mean())
    assert heights[0] - heights[-1] == approx(0.3, abs=0.01)
    assert (heights - np.minimum.accumulate(heights)).max() < 0.001


def test_stacks_that_sank_as_a_heap_do_not_rise_when_they_are_solved_directly(dim):
    world = dim.world()
    dim.floor(world, size=1000)
    crates = [
        dim.add(world, dim.box(0.5, 0.25), 0.51 * i, 0.125 + 0.25 * level)
        for i, level in itertools.product(range(800), range(5))
    ]
    world.advance(1.5)
    for crate in crates[300:]:
        world.remove(crate)
    left = world.group(crates[:300])
    before = left.positions[:, 1]
    links = [dim.add(world, dim.box(0.4, 0.1), x, 1.35) for x in (0.5, 0.9)]
    join(dim, world, "Hinge", *links, dim.vec(0.7, 1.35))
    assert play(world, 1, lambda: (left.positions[:, 1] - before).max()).max() < 0.0005


def pallet_of_cartons(dim, world):
    """A light pallet at the origin, and a heap on it that is eighty times as heavy or more."""
    across = 7 if dim.n == 3 else 70
    pallet = dim.add(world, dim.box(0.33 * across, 0.15), 0, -0.075, mass=25)
    row = (np.arange(across) - (across - 1) / 2) * 0.305
    cartons = [
        world.add_rigidbody(dim.box(0.3, 0.25), position=dim.vec(x, 0.125 + 0.25 * y, z), mass=5)
        for x, y, z in itertools.product(
            row, range(8 if dim.n == 3 else 16), row if dim.n == 3 else [0]
        )
    ]
    return pallet, world.group(cartons)


def test_a_heap_rides_a_light_lift(dim):
    world = dim.world()
    pallet, cartons = pallet_of_cartons(dim, world)
    kind = tumble.SliderJoint if dim.n == 3 else tumble.SliderJoint2D
    world.add_joint(kind(pallet, None, axis=dim.vec(0, 1), motor=Motor(0.4, 2e5)))
    places = cartons.positions
    speeds = play(world, 0.6, lambda: cartons.velocities[:, 1].mean())
    assert speeds[6:] == approx(0.4, abs=0.01)
    slips = np.abs(cartons.positions - places - dim.vec(0, pallet.position.y + 0.075))
    height = places[:, 1].max()
    assert slips[:, 1].max() < 0.001 * height and slips.max() < 0.002 * height


def test_a_carried_heap_gives_the_same_bits_everywhere(dim, monkeypatch):
    def lifted(threads):
        world = dim.world(threads=threads)
        pallet, _ = pallet_of_cartons(dim, world)
        join(dim, world, "Slider", pallet, None, motor=Motor(0.4, 2e4))
        run(world, 8)
        return world.state_hash()

    hashes = {lifted(threads) for threads in (1, 2, 3)}
    monkeypatch.setenv("TUMBLE_SIMD", "sse2")
    assert hashes == {lifted(1)}


def test_a_heap_hangs_still_on_ropes(dim):
    world = dim.world()
    pallet, cartons = pallet_of_cartons(dim, world)
    kind = tumble.DistanceJoint if dim.n == 3 else tumble.DistanceJoint2D
    reach = 1.14 if dim.n == 3 else 11
    for x, z in itertools.product((-reach, reach), (-reach, reach) if dim.n == 3 else [0]):
        world.add_joint(kind(pallet, None, dim.vec(x, 0, z), dim.vec(x, 5, z), limits=(0, 5)))
    start = cartons.positions[:, 1].mean()
    heights = play(world, 0.6, lambda: cartons.positions[:, 1].mean() - start)
    assert heights.min() > -0.002 and heights.max() < 1e-4


def test_a_heap_on_a_spring_keeps_its_swing(dim):
    world = dim.world()
    pallet, cartons = pallet_of_cartons(dim, world)
    mass = 25 + 5 * len(cartons)
    stiffness = mass * (2 * np.pi) ** 2
    drive = tumble.Drive(mass * G / stiffness - 0.05, stiffness, 0)
    kind = tumble.SliderJoint if dim.n == 3 else tumble.SliderJoint2D
    slider = world.add_joint(kind(pallet, None, axis=dim.vec(0, 1), drive=drive))
    offsets = play(world, 1, lambda: slider.offset)
    times = np.arange(1, len(offsets) + 1) * world.fixed_delta_time
    assert offsets == approx(0.05 * (np.cos(2 * np.pi * times) - 1), abs=0.002)


def test_a_strong_light_paddle_keeps_its_speed_in_a_bin_of_balls():
    world, random = tumble.World(fixed_delta_time=1 / 30), np.random.default_rng(6)
    world.add_collider(tumble.Plane())
    for x, z in ((1.3, 0), (-1.3, 0), (0, 1.3), (0, -1.3)):
        size = (0.2, 6, 2.8) if x else (2.8, 6, 0.2)
        world.add_collider(tumble.Box(size), position=(x, 0, z))
    paddle = world.add_rigidbody(tumble.Box((1.4, 0.3, 0.08)), position=(0, 0.17, 0), mass=10)
    hinge = world.add_joint(tumble.HingeJoint(paddle, None, paddle.position, (0, 1, 0)))
    places = np.array(list(np.ndindex(12, 8, 12))) * 0.195 + (-1.07, 0.45, -1.07)
    places += random.uniform(-0.006, 0.006, places.shape)
    world.add_rigidbodies(tumble.Sphere(0.09), places, mass=2)
    world.advance(1.5)
    hinge.motor = Motor(1.5, 2e4)
    speeds = play(world, 2, lambda: hinge.speed)
    assert np.median(speeds) == approx(1.5, rel=0.02) and np.abs(speeds).max() < 3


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


@pytest.mark.parametrize("across", [4, 8, 14, 30])
def test_stacks_that_stand_close_together_keep_their_height(dim, across):
    """Their number takes them from the direct solver to a firm heap."""
    world = dim.world()
    dim.floor(world)
    for x, level in itertools.product(range(across * (5 - dim.n) // 2), range(12)):
        top = dim.add(world, dim.box(0.49, 0.2, 0.25), 0.5 * x - 10, 0.1 + 0.2 * level, mass=20)
    assert play(world, 3, lambda: top.position.y) == approx(2.3, abs=0.003)
    assert top.is_sleeping


@pytest.mark.parametrize("drop", [1, 1.95, 2.05])
def test_a_hammer_drives_a_pile_as_far_as_its_friction_allows(dim, drop):
    world = dim.world()
    pile = dim.add(world, dim.box(0.3, 3), mass=100)
    slider = join(dim, world, "Slider", pile, None, axis=dim.vec(0, 1), friction=30_000)
    dim.add(world, dim.box(0.5, 0.6), 0, 1.8 + drop, mass=1000)
    world.advance(2)
    energy = 1000 * G * drop * 1000 / 1100  # What the blow leaves.
    assert -slider.offset == approx(energy / (30_000 - 1100 * G), rel=0.02)


def test_close_stacks_ride_a_lift(dim):
    world = dim.world(fixed_delta_time=1 / 30)
    lift = dim.add(world, dim.box(20, 0.2), 0, -0.1, mass=100)
    join(dim, world, "Slider", lift, None, axis=dim.vec(0, 1), motor=Motor(0.3, 1e6))
    rows = itertools.product(
        range(4 if dim.n == 3 else 40), range(12), range(4 if dim.n == 3 else 1)
    )
    for x, level, z in rows:
        place = dim.vec(0.31 * x - 6, 0.1 + 0.2 * level, 0.31 * z)
        top = world.add_rigidbody(dim.box(0.3, 0.2), position=place, mass=2)
    offsets = play(world, 2, lambda: top.position - lift.position)
    assert np.abs(offsets - offsets[0]).max() < 0.001


def churned(dim, threads, is_driven):
    """A bin of balls that a paddle stirs, on a motor or as a kinematic body."""
    world = dim.world(threads=threads)
    dim.floor(world)
    for side in (-1, 1):
        dim.fix(world, dim.box(1, 8, 4), 1.6 * side)
    for x, y, z in itertools.product(range(10), range(24 // dim.n), range(2 * dim.n - 3)):
        place = dim.vec(0.2 * x - 0.95 + 0.1 * (y % 2), 0.9 + 0.18 * y, 0.19 * z)
        world.add_rigidbody(dim.ball(0.1), position=place, mass=1 + 20 * (y > 5))
    paddle = dim.add(
        world,
        dim.box(0.8, 0.1, 2),
        0,
        0.5,
        is_kinematic=not is_driven,
        angular_velocity=dim.about_z(3),
    )
    if is_driven:
        join(dim, world, "Hinge", paddle, None, motor=Motor(3, 1e5))
    run(world, 30)
    return world


@pytest.mark.parametrize("is_driven", [False, True])
def test_a_churned_pile_gives_the_same_bits_everywhere(dim, is_driven, monkeypatch):
    worlds = [churned(dim, threads, is_driven) for threads in (1, 3)]
    monkeypatch.setenv("TUMBLE_SIMD", "sse2")
    worlds.append(churned(dim, 1, is_driven))
    for _ in range(40):
        worlds[0].restore(worlds[0].snapshot())
        for world in worlds:
            world.step()
    assert len({world.state_hash() for world in worlds}) == 1


def test_a_joint_under_a_heap_takes_only_what_it_can_bear(dim):
    world = dim.world()
    pallet, cartons = pallet_of_cartons(dim, world)
    mass = 25 + 5 * len(cartons)
    cartons.velocities = dim.vec(0, -2)
    joint = join(dim, world, "Fixed", pallet, None, break_force=1.5 * mass * G)
    world.step()
    gained = 5 * (cartons.velocities[:, 1] + 2).sum() + 25 * pallet.velocity.y
    assert joint.is_broken and gained / world.fixed_delta_time == approx(0.5 * mass * G, rel=0.02)


def test_a_joint_under_a_heap_tells_the_blow_that_it_took(dim):
    world = dim.world()
    pallet, cartons = pallet_of_cartons(dim, world)
    cartons.velocities = dim.vec(0, -2)
    joint = join(dim, world, "Fixed", pallet, None)
    world.step()
    gained = 5 * (cartons.velocities[:, 1] + 2).sum()
    expected = gained / world.fixed_delta_time + (25 + 5 * len(cartons)) * G
    assert joint.reaction_force.magnitude == approx(expected, rel=0.01)


def test_a_press_stalls_on_a_deep_bin_of_balls():
    dim = DIMENSIONS["2D"]
    world = dim.world(fixed_delta_time=1 / 120)
    dim.floor(world)
    for side in (-1, 1):
        dim.fix(world, dim.box(0.4, 16), 3.2 * side)
    places = (np.array(list(np.ndindex(28, 28))) - (13.5, -0.5)) * 0.207
    places[:, 0] += np.random.default_rng(1).uniform(-0.01, 0.01, len(places))
    balls = world.add_rigidbodies(dim.ball(0.09), places, mass=0.3)
    world.advance(5)
    ram = dim.add(world, dim.box(5.98, 0.3), 0, balls.positions[:, 1].max() + 0.3, mass=40)
    join(dim, world, "Slider", ram, None, axis=(0, 1), motor=Motor(-0.4, 5e4))
    world.advance(4)
    assert np.ptp(play(world, 3, lambda: ram.position.y)) < 0.001


def test_a_press_shoots_no_ball_out_of_its_bin():
    dim = DIMENSIONS["3D"]
    world = dim.world(fixed_delta_time=1 / 30)
    dim.floor(world)
    for side in (-0.6, 0.6):
        world.add_collider(dim.box(0.2, 6, 1.4), position=(side, 0, 0))
        world.add_collider(dim.box(1.4, 6, 0.2), position=(0, 0, side))
    cells = np.array(list(np.ndindex(7, 8, 7))) - (3, -0.6, 3)
    places = 0.135 * (cells + np.random.default_rng(5).uniform(-0.04, 0.04, cells.shape))
    balls = world.add_rigidbodies(dim.ball(0.06), places, mass=0.2)
    world.advance(3)
    ram = dim.add(world, dim.box(0.98, 0.1), 0, balls.positions[:, 1].max() + 0.15, mass=20)
    join(dim, world, "Slider", ram, None, axis=(0, 1, 0), motor=Motor(-0.3, 15000))
    assert play(world, 3, lambda: np.linalg.norm(balls.velocities, axis=1).max()).max() < 10 * 0.3
