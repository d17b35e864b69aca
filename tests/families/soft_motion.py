"""Records a run that has soft bodies, and judges it."""

import numpy as np

from families.judges import ENERGY_SHARE, LIFT, require, require_near
from families.motion import Motion, norm


def _padded(rows):
    return np.pad(rows, [(0, 0)] * (rows.ndim - 1) + [(0, 3 - rows.shape[-1])])


class SoftMotion:
    """Each vertex counts as a particle. The soft bodies must start unstrained."""

    def __init__(self, stage, seconds):
        self.bodies = stage.world.soft_bodies
        frames = []

        def read():
            frames.append([(body.positions, body.velocities) for body in self.bodies])
            return 0

        if stage.bodies:
            self.rigid: Motion = stage.run(seconds, read)
        else:
            self.rigid = None
            for _ in range(round(seconds / stage.dt) + 1):
                read()
                stage.world.step()
        self.positions = {
            body: np.array([frame[i][0] for frame in frames]) for i, body in enumerate(self.bodies)
        }
        masses = np.concatenate([body.masses for body in self.bodies])
        places, velocities = (
            _padded(np.array([np.concatenate([pair[k] for pair in frame]) for frame in frames]))
            for k in (0, 1)
        )
        self.weight = masses.sum() * stage.gravity
        self.kinetic = (velocities**2).sum(axis=2) @ masses / 2
        self.potential = places[:, :, 1] @ masses * stage.gravity
        momenta = velocities * masses[:, None]
        self.momentum, self.angular_momentum = momenta.sum(1), np.cross(places, momenta).sum(1)
        self.momentum_in_play = norm(momenta).sum(axis=1).max()
        if self.rigid:
            self.weight += self.rigid.weight
            self.kinetic += self.rigid.kinetic_energy
            self.potential += self.rigid.potential_energy
            momenta = self.rigid.velocities * self.rigid.masses[:, None]
            self.momentum += momenta.sum(1)
            self.angular_momentum += (
                np.cross(self.rigid.centers, momenta) + self.rigid.spin_momenta
            ).sum(1)
            self.momentum_in_play += norm(momenta).sum(axis=1).max()

    def samples(self, body):
        """In each frame, its surface's vertices and the middles of its facets and their sides."""
        corners = self.positions[body][:, body.surface]
        middles = (corners + np.roll(corners, 1, axis=2)) / 2
        rows = [
            self.positions[body][:, np.unique(body.surface)],
            corners.mean(axis=2),
            middles[:, :, 0],
        ]
        return np.concatenate(rows, axis=1)


def gains_no_energy(motion):
    """What strain stores is not counted, so the rest never rises above what it was at first."""
    energy = motion.kinetic + motion.potential
    in_play = max(energy[0] - motion.potential.min(), motion.kinetic.max())
    gain = energy.max() - energy[0]
    allowed = ENERGY_SHARE * in_play + LIFT * motion.weight
    require(gain <= allowed, f"energy: gained {gain:.3g} J with {in_play:.3g} J in play")


def calms_down(motion, share):
    """Nothing keeps it going: by the end it has less than this share of its most kinetic energy."""
    left = motion.kinetic[-len(motion.kinetic) // 10 :].max()
    allowed = share * motion.kinetic.max() + LIFT * motion.weight
    require(left <= allowed, f"unrest: {left / motion.kinetic.max():.1%} of its energy is left")


def keeps_momentum(motion, size):
    require_near("momentum", motion.momentum, motion.momentum[0], 1e-4 * motion.momentum_in_play)
    turning = motion.angular_momentum
    require_near("angular momentum", turning, turning[0], 0.01 * motion.momentum_in_play * size)


def stays_above_the_floor(motion, give=0.001):
    """A floor that is a loose body may give way a little."""
    lowest = min(
        rows[:, np.unique(body.surface), 1].min() for body, rows in motion.positions.items()
    )
    require(lowest > -give, f"through: a vertex is {-lowest:.3g} m under the floor")


def crossings_below(points, corners):
    """How many of the facets lie straight below each point."""
    flat = corners[None, :, :, ::2] - points[:, None, None, ::2]
    if corners.shape[1] == 2:
        weights = np.stack([flat[..., 1, 0], -flat[..., 0, 0]], axis=2)
    else:
        a, b = np.roll(flat, -1, axis=2), np.roll(flat, -2, axis=2)
        weights = a[..., 0] * b[..., 1] - a[..., 1] * b[..., 0]
    is_over = (weights > 0).all(axis=2) | (weights < 0).all(axis=2)
    heights = (weights * corners[None, :, :, 1]).sum(axis=2) / np.where(
        is_over, weights.sum(axis=2), 1
    )
    return (is_over & (heights < points[:, None, 1])).sum(axis=1)
