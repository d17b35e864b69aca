"""The trials of how solid an engine is. Nothing here is timed."""

import math

import numpy as np

from harness.adapters import Adapter
from harness.judges import Check, count_not, joint_gaps
from harness.model import DT, Array, Ball, Block, Body, Joint, Scene, X, turn
from harness.props import CUBE, LINK_PITCH, add_chain, floor, grid, side_for, terrain
from harness.timing import Measured, Setup


def film(world: Adapter, steps: int) -> Array:
    """Every pose after every step."""
    frames = []
    for _ in range(steps):
        world.run(1)
        frames.append(world.poses())
    return np.array(frames)


def column(setup: Setup) -> Measured:
    """The most cubes that stand awake for 15 s. Each is up to 1 cm off, or symmetry would help."""
    tallest = 0
    for height in (5, 10, 20, 30, 40, 50):
        scene = floor(setup.dim, 120)
        offsets = np.random.default_rng(21).uniform(-0.01, 0.01, (height, 2)) * (1, setup.dim - 2)
        scene.bodies += [Body(CUBE, (x, i + 0.5, z)) for i, (x, z) in enumerate(offsets.tolist())]
        world = setup.build(scene)
        world.run(900)
        x, y, z = (world.poses() - scene.start())[-1, :3]
        if not (math.hypot(x, z) < 1 and abs(y) < 0.05 * height):
            break
        tallest = height
    return Measured({"column": tallest})


def heavy(setup: Setup) -> Measured:
    """How far a cube on a lighter one is from its place, on average in the fourth second."""
    figures = {}
    for ratio in (100, 1000):
        scene = floor(setup.dim, 40)
        scene.bodies += [Body(CUBE, (0.0, 0.5, 0.0)), Body(CUBE, (0.0, 1.5, 0.0), mass=ratio)]
        world = setup.build(scene)
        world.run(180)
        figures[f"sink_{ratio}_mm"] = np.abs(1.5 - film(world, 60)[:, -1, 1]).mean() * 1000
    return Measured(figures)


def loaded_chain(setup: Setup) -> Measured:
    """The worst stretch in 8 s of 20 links of 1 kg that swing a ball of 100 kg from level."""
    scene = Scene(setup.dim)
    x, y, z = end = add_chain(scene, (0.0, 0.0, 0.0), 20)
    weight = scene.add(Body(Ball(0.3), (x + 0.35, y, z), mass=100))
    scene.joints.append(Joint(weight - 1, weight, end))
    gaps = joint_gaps(scene, list(film(setup.build(scene), 480)))
    return Measured({"stretch_percent": gaps.sum(axis=1).max() / (20 * LINK_PITCH) * 100})


def bullets(setup: Setup) -> Measured:
    """100 bullets at 250 m/s meet a fixed wall 2 cm thick, and 100 more a loose one."""
    through = 0
    for mass in (0, 2000):
        places = grid(setup.dim, side_for(setup.dim, 100), 0.25)
        span = 2 * places[-1][0] + 2
        scene = Scene(setup.dim, [Body(Block((0.02, span, span)), (0.0, 0.0, 0.0), mass=mass)])
        scene.gravity = 0
        ranges, bullet = np.random.default_rng(22).uniform(6, 14, 100).tolist(), Ball(0.025)
        for x, (y, z) in zip(ranges, places, strict=True):
            scene.add(Body(bullet, (-x, y, z), mass=0.02, velocity=(250.0, 0.0, 0.0), bullet=True))
        world = setup.build(scene)
        world.run(15)
        wall, *shots = world.poses()
        depths = (np.array(shots)[:, :3] - wall[:3]) @ turn(wall[3:], X)
        through += count_not(depths < 0.01)  # The centre is past the far face.
    return Measured({"bullets_through": through})


def slide(setup: Setup) -> Measured:
    """The most upward speed of a cube that crosses a flat mesh at 9 m/s, with no friction."""
    flat = terrain(setup.dim, 56, 0.8, lambda x, z: 0 * x)
    sideways = setup.dim - 2
    start, velocity = (-15.1, 0.5, -7.3 * sideways), (9.0 - sideways, 0.0, 4.1 * sideways)
    ground = Body(flat, (0.0, 0.0, 0.0), mass=0, friction=0)
    world = setup.build(
        Scene(setup.dim, [ground, Body(CUBE, start, velocity=velocity, friction=0)])
    )
    world.run(20)  # It settles into the engine's own resting gap.
    heights = film(world, 180)[:, 1, 1]
    sank = Check("m that the cube sank", 0.5 - heights.min(), 0.05)
    return Measured({"kick_mm_per_s": np.diff(heights).max(initial=0) / DT * 1000}, [sank])


def bounce(setup: Setup) -> Measured:
    """The height of a perfectly elastic ball's tenth bounce over that of its first, from 4 m."""
    scene = floor(setup.dim, 20, bounce=1)
    scene.add(Body(Ball(0.4), (0.0, 4.4, 0.0), bounce=1))
    heights = film(setup.build(scene), 1500)[:, 1, 1] - 0.4
    rising = np.diff(heights) > 0
    tops = heights[1:-1][rising[:-1] & ~rising[1:]]
    tops = tops[tops > 0.04]
    return Measured({"tenth_bounce": tops[9] / tops[0] if len(tops) >= 10 else 0.0})
