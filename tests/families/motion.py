"""A recorded run, and the quantities of mechanics in each of its frames. 2D is held as 3D."""

import numpy as np


def in_3d(vectors):
    vectors = np.asarray(vectors, float)
    return np.concatenate(
        [vectors, np.zeros((*vectors.shape[:-1], 3 - vectors.shape[-1]))], axis=-1
    )


def rotate(quaternions, vectors):
    axis, w = quaternions[..., :3], quaternions[..., 3:]
    return vectors + 2 * np.cross(axis, np.cross(axis, vectors) + w * vectors)


def norm(vectors):
    return np.linalg.norm(vectors, axis=-1)


class Motion:
    """Arrays are by frame, then by body."""

    def __init__(self, stage, positions, rotations, velocities, spins, readings):
        self.stage, self.readings = stage, readings
        self.times = np.arange(len(positions)) * stage.dt
        bodies = stage.bodies
        self.masses = np.array([body.mass for body in bodies])
        if stage.is_3d:
            axes = np.array([body.inertia_tensor_rotation for body in bodies])
            moments = np.array([body.inertia_tensor for body in bodies])
        else:
            half, zero = np.radians(rotations) / 2, np.zeros_like(rotations)
            rotations = np.stack([zero, zero, np.sin(half), np.cos(half)], axis=-1)
            spins = np.stack([zero, zero, spins], axis=-1)
            axes = np.array([0, 0, 0, 1.0])
            moments = np.array([[body.inertia_tensor] * 3 for body in bodies])
        self.positions, self.rotations, self.spins = in_3d(positions), rotations, spins
        self.velocities = in_3d(velocities)
        self.centers = self.positions + rotate(rotations, in_3d([b.center_of_mass for b in bodies]))
        back = np.array([-1, -1, -1, 1])
        own_spins = rotate(axes * back, rotate(rotations * back, spins))
        self.spin_momenta = rotate(rotations, rotate(axes, moments * own_spins))
        self.gyration_radii = np.sqrt(moments.max(axis=-1) / self.masses)

    @property
    def weight(self):
        return self.masses.sum() * 9.81

    @property
    def kinetic_energy(self):
        linear = (self.velocities**2).sum(axis=-1) @ self.masses
        return (linear + (self.spins * self.spin_momenta).sum(axis=(1, 2))) / 2

    @property
    def potential_energy(self):
        return self.stage.gravity * (self.centers - self.centers[0])[..., 1] @ self.masses

    @property
    def momentum(self):
        return (self.velocities * self.masses[:, None]).sum(axis=1)

    @property
    def angular_momentum(self):
        """About the common centre of mass."""
        middle = (self.centers * self.masses[:, None]).sum(
            axis=1, keepdims=True
        ) / self.masses.sum()
        orbital = np.cross(self.centers - middle, self.velocities * self.masses[:, None])
        return (orbital + self.spin_momenta).sum(axis=1)

    @property
    def speeds(self):
        return norm(self.velocities) + norm(self.spins) * self.gyration_radii

    def of(self, body):
        return self.stage.bodies.index(body)

    def point(self, body, local):
        """A point of a body, or of the world, in each frame."""
        if body is None:
            return in_3d(local)
        i = self.of(body)
        return self.positions[:, i] + rotate(self.rotations[:, i], in_3d(local))

    def distance(self, ends):
        return norm(self.point(*ends[0]) - self.point(*ends[1]))
