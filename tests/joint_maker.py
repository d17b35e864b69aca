"""Joints by name in either dimension, in the x-y plane."""

import math

import numpy as np

import tumble


def make(dim, kind, *args, **settings):
    """`kind` is "Hinge" or the like. A hinge turns about z."""
    if kind == "Hinge" and dim.n == 3:
        settings["axis"] = (0, 0, 1)
    return getattr(tumble, f"{kind}Joint{'2D' if dim.n == 2 else ''}")(*args, **settings)


def join(dim, world, kind, *args, **settings):
    return world.add_joint(make(dim, kind, *args, **settings))


def wheel(dim, world, x=0, y=0, inertia=1, spin=0, **settings):
    body = dim.add(world, dim.ball(0.2), x, y, **settings)
    body.inertia_tensor = (inertia,) * 3 if dim.n == 3 else inertia
    body.angular_velocity = dim.about_z(spin)
    return body


def play(world, seconds, read=lambda: 0):
    """What `read` gives after each step."""
    readings = []
    for _ in range(round(seconds / world.fixed_delta_time)):
        world.step()
        readings.append(read())
    return np.array(readings)


def period(world, seconds, read):
    """The mean time between upward crossings of zero."""
    x = play(world, seconds, read)
    i = np.flatnonzero((x[:-1] < 0) & (x[1:] >= 0))
    assert len(i) >= 3
    return np.diff(i + x[i] / (x[i] - x[i + 1])).mean() * world.fixed_delta_time


def gap_meter(joints):
    """A function that gives the widest gap, in metres, at the anchors of pinned joints."""
    ends = [
        [(x, x.inverse_transform_point(j.anchor) if x else j.anchor) for x in (j.a, j.b)]
        for j in joints
    ]
    return lambda: max(
        math.dist(*(x.transform_point(point) if x else point for x, point in pair)) for pair in ends
    )
