"""Convex solids in plain NumPy: brute-force answers that share nothing with the engine."""

import itertools

import numpy as np

import tumble


def unit(vector):
    return vector / np.linalg.norm(vector, axis=-1, keepdims=True)


class Solid:
    """A shape at a pose. `height` is its support function, and `outside` is positive outside it."""

    def __init__(self, dim, kind, rng, spread=2):
        self.kind, self.position = kind, rng.uniform(-spread, spread, dim.n)
        self.half = rng.uniform(0.2, 1.2, dim.n)
        self.radius, self.length = self.half[:2]  # The length is half that of the straight part.
        if dim.n == 3:
            self.rotation = tumble.Quaternion(*unit(rng.normal(size=4)))
            self.axes = np.array([self.rotation * axis for axis in np.eye(3)])
        else:
            self.rotation = rng.uniform(-180, 180)
            c, s = np.cos(np.radians(self.rotation)), np.sin(np.radians(self.rotation))
            self.axes = np.array([[c, s], [-s, c]])
        if rng.random() < 0.25:  # Parallel faces are the hard case.
            self.rotation, self.axes = dim.rotation(0), np.eye(dim.n)
        if kind == "ball":
            self.shape, self.length = dim.ball(self.radius), 0
        elif kind == "capsule":
            self.shape = dim.capsule(self.radius, 2 * (self.length + self.radius))
        elif kind == "cylinder":
            self.shape = tumble.Cylinder(self.radius, 2 * self.length)
        else:
            box = dim.corners(2) * self.half
            self.points = box if kind == "box" else unit(rng.normal(size=(9, dim.n))) * self.half
            self.shape = dim.box(*2 * self.half) if kind == "box" else dim.hull(self.points)
            corners = np.array(list(itertools.combinations(self.points, dim.n)))
            normals = np.linalg.svd(corners[:, 1:] - corners[:, :1])[2][:, -1]
            self.normals = np.vstack([normals, -normals])  # Among them are those of the faces.
            self.levels = (self.normals @ self.points.T).max(axis=1)

    def add_to(self, world, **settings):
        pose = {"position": self.position, "rotation": self.rotation}
        return world.add_collider(self.shape, **pose, **settings)

    def height(self, directions):
        """How far it reaches along unit directions."""
        own = np.asarray(directions) @ self.axes.T
        if self.kind in ("box", "hull"):
            reach = (own @ self.points.T).max(axis=-1)
        else:
            across = np.linalg.norm(own[..., ::2], axis=-1) if self.kind == "cylinder" else 1
            reach = self.length * abs(own[..., 1]) + self.radius * across
        return reach + np.asarray(directions) @ self.position

    def outside(self, points):
        """Never more than the distance; inside, minus the depth."""
        own = (np.asarray(points) - self.position) @ self.axes.T
        if self.kind in ("box", "hull"):
            return (own @ self.normals.T - self.levels).max(axis=-1)
        across, along = np.linalg.norm(own[..., ::2], axis=-1), abs(own[..., 1]) - self.length
        if self.kind == "cylinder":
            return np.maximum(across - self.radius, along)
        return np.hypot(across, np.maximum(along, 0)) - self.radius

    def ray(self, origin, direction, far=20):
        """Where a ray enters, or inf. Along a line `outside` is convex, so a grid can close in."""
        low, high = 0, far
        for _ in range(8):
            times = np.linspace(low, high, 65)
            values = self.outside(origin + times[:, None] * direction)
            inside = np.flatnonzero(values < 0)
            at = inside[0] if inside.size else values.argmin()
            low, high = times[max(at - 1, 0)], times[min(at + (not inside.size), 64)]
        return high if inside.size and high > 0 else np.inf


def separation(a, b, directions):
    """The gap between two solids along directions from a to b. The greatest is their distance."""
    return -b.height(-np.asarray(directions)) - a.height(directions)
