"""What mechanics demands of a run. Each judge looks at every frame, and raises Fault."""

import numpy as np

from families.motion import norm

ENERGY_SHARE = 0.01  # Of the energy in play.
LIFT = 0.001  # m. A gain that would lift all the mass by less than this cannot be seen.
JOINT_GAP = 0.001  # m
REST_SPEED = 0.05  # m/s: the default threshold of sleep.


class Fault(Exception):
    pass


def require(holds, complaint):
    if not holds:
        raise Fault(complaint)


def require_near(what, value, expected, tolerance):
    worst = np.max(np.abs(np.asarray(value) - expected))
    require(worst <= tolerance, f"{what}: off by {worst:.3g}, where {tolerance:.3g} is allowed")


def energy_of(motion, stored=0, work=0):
    """The energy in each frame, less the `work` put in so far; and how much of it is in play."""
    potential = motion.potential_energy + stored
    energy = motion.kinetic_energy + potential - work
    return energy, max(
        energy[0] - potential.min() + np.max(np.abs(work)), motion.kinetic_energy.max()
    )


def gains_no_energy(motion, stored=0, work=0, lift=LIFT, share=ENERGY_SHARE):
    """The energy never rises above the least that it has had."""
    energy, in_play = energy_of(motion, stored, work)
    gain = (energy - np.minimum.accumulate(energy)).max()
    allowed = share * in_play + lift * motion.weight
    require(gain <= allowed, f"energy: gained {gain:.3g} J with {in_play:.3g} J in play")


def keeps_energy(motion, stored=0, share=0.03):
    gains_no_energy(motion, stored)
    energy, in_play = energy_of(motion, stored)
    loss = energy[0] - energy.min()
    require(loss <= share * in_play, f"loss: {loss / in_play:.1%} of the energy")


def keeps_momentum(motion):
    """For bodies on which nothing outside acts."""
    linear = (norm(motion.velocities) @ motion.masses).max()
    require_near("momentum", motion.momentum, motion.momentum[0], 1e-4 * linear + 1e-9)
    middle = np.average(motion.centers, axis=1, weights=motion.masses)[:, None]
    drift = motion.momentum[:, None] / motion.masses.sum()
    parts = norm(motion.centers - middle) * norm(motion.velocities - drift) @ motion.masses
    angular = (parts + norm(motion.spin_momenta).sum(axis=1)).max()
    turning = motion.angular_momentum
    require_near("angular momentum", turning, turning[0], 0.01 * angular)


def joints_stay_closed(motion, gap=JOINT_GAP):
    for ends in motion.stage.pins:
        require_near("joint gap", motion.distance(ends), 0, gap)
    for ends, shortest, longest in motion.stage.rods:
        distance = motion.distance(ends)
        require_near("rod length", distance, distance.clip(shortest, longest), gap)


def is_sound(motion, stored=0, work=0):
    gains_no_energy(motion, stored, work)
    joints_stay_closed(motion)


def comes_to_rest(motion, speed=REST_SPEED):
    fastest = motion.speeds[motion.times > motion.times[-1] - 0.5].max()
    require(fastest <= speed, f"rest: still moving at {fastest:.3g} m/s")


def agrees_with_finer_steps(motion, build, seconds, size):
    """For the first `seconds` of the scene that build(stage) makes, before it turns chaotic."""
    stage = motion.stage.finer()
    build(stage)
    fine = stage.run(seconds)
    travel = norm(fine.centers - fine.centers[0]).max()
    apart = norm(motion.centers[: len(fine.times)] - fine.centers)
    require_near("against a twentieth of the step", apart, 0, 0.02 * travel + 0.002 * size)
