"""Things that float."""

import numpy as np

import tumble
from families import judges
from families.stage import Y


def pool(stage):
    stage.open()
    stage.fix(stage.box(400, 40, 400), -20 * Y, is_trigger=True, effector=tumble.BuoyancyEffector())


def splash(stage):
    """Anything from a balloon to a log falls into water, and settles at the surface."""
    pool(stage)
    size = stage.spread(0.04, 2)
    height = size * stage.uniform(0.6, 2) + stage.uniform(0, 2)
    body = stage.add(stage.solid(size), Y * height, None, density=stage.spread(2, 900))
    body.rotation = stage.attitude()
    motion = stage.run(20)
    heights = motion.centers[:, 0, 1]
    # Under water it has more potential energy than at the surface, so this never passes its start.
    energy = motion.kinetic_energy + motion.potential_energy
    judges.require_near("energy", energy.max(), 0, 0.01 * motion.weight * height)
    judges.require_near("height", heights[-1], 0, size / 2)
    judges.require_near("bobbing", np.ptp(heights[motion.times > 19]), 0, 0.002 + 0.01 * size)


def raft(stage):
    """A raft of any density sinks until it displaces its own mass and its load's."""
    pool(stage)
    width = stage.spread(0.3, 4)
    thickness, density = width * stage.spread(0.02, 0.15), stage.spread(2, 500)
    area = width**2 if stage.is_3d else width
    mass = density * area * thickness
    load = (1000 - density) * area * thickness * stage.spread(0.01, 0.5)
    stage.add(stage.box(width, thickness, width), Y * thickness / 2, mass)
    stage.add(stage.box(width / 2, thickness, width / 2), Y * 1.5 * thickness, load)
    stage.world.allow_sleep = False
    motion = stage.run(10)
    draught = thickness / 2 - motion.centers[motion.times > 5, 0, 1]
    expected = (mass + load) / (1000 * area)
    judges.require_near("mean draught", draught.mean(), expected, 0.05 * expected + 1e-4)
    judges.require(draught.min() > -1e-4, "raft: it rose out of the water")


FAMILIES = {"splashes": splash, "rafts": raft}
