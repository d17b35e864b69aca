"""Places to drive in, and ways to watch."""

import math

import numpy as np

from tumble import Mesh, PhysicsMaterial, Plane, Quaternion, Vector3, Vehicle, World

G = 9.81
PRESETS = Vehicle.car, Vehicle.tank, Vehicle.train, Vehicle.carriage


def flat(friction=0.6, **settings):
    return hill(0, friction, **settings)[0]


def hill(degrees, friction=0.6, **settings):
    """A world whose ground rises towards −Z, and the rotation of what stands on it."""
    world, tilt = World(**settings), Quaternion.euler(degrees, 0, 0)
    world.add_collider(Plane(), rotation=tilt, material=PhysicsMaterial(friction=friction))
    return world, tilt


def tiles(xs, zs):
    """A flat mesh."""
    corner = np.arange(len(xs) * len(zs)).reshape(len(xs), len(zs))
    a, b, c, d = corner[:-1, :-1], corner[:-1, 1:], corner[1:, 1:], corner[1:, :-1]
    triangles = np.stack([a, b, c, a, c, d], -1).reshape(-1, 3)
    return Mesh([(x, 0, z) for x in xs for z in zs], triangles)


def watch(world, seconds, read):
    readings = []
    for _ in range(round(seconds / world.fixed_delta_time)):
        world.step()
        readings.append(read())
    return np.array(readings)


def launch(vehicle, speed):
    """Sets it rolling, wheels and all."""
    for _ in range(40):
        for body in vehicle.bodies:
            body.velocity = body.rotation * Vector3.forward * speed
        vehicle.body._world.step()


def heading(body):
    """Degrees to the left of −Z."""
    x, _, z = body.rotation * Vector3.forward
    return math.degrees(math.atan2(-x, -z))


def circle_through(points):
    """The centre (x, z) and radius that fit them best."""
    plan = np.asarray(points)[:, ::2]
    terms = np.column_stack([2 * plan, np.ones(len(plan))])
    centre = np.linalg.lstsq(terms, (plan * plan).sum(axis=1), rcond=None)[0][:2]
    return centre, np.linalg.norm(plan - centre, axis=1).mean()
