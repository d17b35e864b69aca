"""Builds a Y-up scene turned by a rotation, so that the two can be compared."""

import numpy as np
from dimensions import DT, G

import tumble
from tumble import Quaternion, Vector2, Vector3


class Turned:
    """A world, and the rotation (in 2D, degrees) that takes the Y-up scene to it."""

    def __init__(self, dim, turn=None, **settings):
        self.dim, self.turn = dim, dim.rotation(0) if turn is None else turn
        defaults = {"gravity": self.vec(0, -G), "fixed_delta_time": DT}
        defaults |= {"units_per_metre": 1} if dim.n == 2 else {}
        self.world = dim.World(**defaults | settings)

    def vec(self, x, y, z=0):
        return self.turn * Vector3(x, y, z) if self.dim.n == 3 else Vector2(x, y).rotated(self.turn)

    def back(self, vector):
        """The vector as it is in the Y-up scene."""
        return self.turn.inverse * vector if self.dim.n == 3 else vector.rotated(-self.turn)

    def pose(self, x, y, z=0, degrees=0):
        own = self.dim.rotation(degrees)
        rotation = self.turn * own if self.dim.n == 3 else self.turn + own
        return {"position": self.vec(x, y, z), "rotation": rotation}

    def fix(self, shape, x, y, degrees=0, **settings):
        return self.world.add_collider(shape, **self.pose(x, y, 0, degrees), **settings)

    def add(self, shape, x, y, z=0, vx=0, vy=0, **settings):
        velocity = self.vec(vx, vy)
        return self.world.add_rigidbody(shape, **self.pose(x, y, z), velocity=velocity, **settings)

    def floor(self, **settings):
        return self.fix(self.dim.box(400, 2), 0, -1, **settings)

    def walker(self, x, feet=0, z=0, **settings):
        kind = tumble.CharacterController if self.dim.n == 3 else tumble.CharacterController2D
        return kind(self.world, self.vec(x, feet + 0.905, z), 0.4, 1.8, **settings)


def direction_of(body, own):
    """A direction of the body's own frame, in the world."""
    return body.transform_point(own) - body.position


def some_turn(dim, seed):
    """Z-up (in 2D, X-up) for seed 0. Any other takes Y well away from the Y axis."""
    if seed == 0:
        return Quaternion.euler(90, 0, 0) if dim.n == 3 else -90
    chance = np.random.default_rng(seed)
    if dim.n == 2:
        return float(chance.choice((-1, 1)) * chance.uniform(50, 130))
    tilt = Quaternion.euler(chance.uniform(50, 180), chance.uniform(0, 360), 0)
    return tilt * Quaternion.euler(0, chance.uniform(0, 360), 0)
