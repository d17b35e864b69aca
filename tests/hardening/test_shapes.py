"""Awkward points give a shape that is right and can be used, or a ValueError."""

import math
import random

import numpy as np
import pytest
from dimensions import DIMENSIONS
from hardening.exercise import exercise

import tumble

pytestmark = pytest.mark.filterwarnings("ignore::tumble.PhysicsWarning")


def cloud(rng, n):
    count = rng.choice((0, 2, 3, 4, 5, 8, 8, 20, 20, 60, 400))
    numbers = np.random.default_rng(rng.getrandbits(32))
    points, way = numbers.normal(size=(count, n)), rng.randrange(5)
    if way == 0:  # Many repeats, and many in one line or plane.
        return points.round()
    if way == 1:
        return points / np.linalg.norm(points, axis=1, keepdims=True)
    if way == 2:  # On a cube's faces, but for a little noise.
        points /= abs(points).max(axis=1, keepdims=True)
        return points + numbers.normal(size=points.shape) * 10.0 ** rng.randrange(-16, -2)
    if way == 3:  # Two tight clusters and an outlier.
        points = points * 10.0 ** rng.randrange(-9, 0) + numbers.integers(2, size=(count, 1))
        points[:1] = rng.uniform(-9, 9)
    return points


def star(rng):
    """An outline that does not cross itself, until it is rounded."""
    points = cloud(rng, 2)
    points = points[np.argsort(np.arctan2(points[:, 1], points[:, 0]))]
    return points.round(rng.choice((0, 1, 17, 17)))[:: rng.choice((1, -1))]


def distorted(points, rng):
    """Squashed, turned, scaled and moved, each some of the time."""
    points, n = points.copy(), points.shape[1]
    for axis in range(n):
        if rng.random() < 0.2:
            points[:, axis] *= rng.choice((0, 1e-12, 1e-7, 1e-5, 3e-5, 1e-4, 1e-3))
    if rng.random() < 0.5:
        points = points @ np.linalg.qr([[rng.gauss() for _ in range(n)] for _ in range(n)])[0]
    if rng.random() < 0.3:
        points *= rng.choice((1e-300, 1e-160, 1e-40, 1e-20, 1e-9, 1e-6, 1e-3, 1e4, 1e9, 2e11))
    if rng.random() < 0.2:
        points += rng.choice((1e3, 1e7, 9e11))
    if len(points) and rng.random() < 0.05:
        points[rng.randrange(len(points)), 0] = rng.choice((math.nan, math.inf, 1e13, 1e12))
    return points


def hull(rng):
    points, most = distorted(cloud(rng, 3), rng), rng.choice((4, 12, 255, 255))
    shape = tumble.ConvexHull(points, most)
    size = np.ptp(points, axis=0)
    assert 4 <= len(shape.vertices) <= most and 0 < shape.volume <= size.prod() * (1 + 1e-6)
    if len(points) <= most:  # The grid that it is found on has half a million cells.
        ways = np.array([[rng.gauss() for _ in range(20)] for _ in range(3)])
        reach = [((p - points[0]) @ ways).max(axis=0) for p in (points, shape.vertices)]
        assert (reach[0] - reach[1]).max() <= 0.01 * size.max()
    return shape


def mesh(rng):
    points = distorted(cloud(rng, 3), rng)
    corners = [rng.randrange(len(points) or 1) for _ in range(3 * rng.choice((1, 2, 10, 300)))]
    return tumble.Mesh(points, corners)


def height_field(rng):
    heights = distorted(cloud(rng, 3), rng)[:30]
    return tumble.HeightField(heights, [rng.choice((1, 1, 0.1, 1e-6, 1e4, 1e9)) for _ in "xz"])


def polygon(rng):
    points = distorted(star(rng), rng)
    shape = tumble.Polygon(points)
    x, y = (points - points[0]).T
    area = abs(np.dot(x, np.roll(y, -1)) - np.dot(y, np.roll(x, -1))) / 2
    assert shape.area > 0 and abs(shape.area - area) <= 1e-6 * np.ptp(points, axis=0).max() ** 2
    return shape


def chain(rng):
    return tumble.Chain(distorted(rng.choice((star(rng), cloud(rng, 2))), rng), rng.random() < 0.5)


def tiles(rng):
    grid = [[rng.random() < 0.6 for _ in range(6)] for _ in range(rng.randrange(1, 6))]
    return rng.choice(
        tumble.Chain.from_tiles(grid, rng.choice((1, 1e-6, 1e9))) or [tumble.Circle(1)]
    )


def builds(make, rng):
    try:
        shape = make(rng)
    except ValueError as error:
        assert any(name in str(error) for name in ("points", "vertices", "triangles", "heights"))
        return False
    dim = DIMENSIONS[f"{shape._dimensions}D"]
    world = dim.world(threads=1)
    dim.floor(world)
    dim.fix(world, shape, 0, 0.5)
    dim.add(world, dim.convex(rng.choice(dim.convex_kinds)), 0.2, 1, 0, -rng.choice((1, 60)))
    try:
        body = dim.add(world, shape, 0.3, 1.2, 0, -5, angular_velocity=dim.about_z(2), density=2)
    except ValueError as error:
        assert shape._is_hollow and "dynamic" in str(error)
    else:
        assert 0 < body.mass < math.inf and np.all(np.isfinite(body.inertia_tensor))
    exercise(world)
    return True


@pytest.mark.parametrize("make", [hull, mesh, height_field, polygon, chain, tiles])
def test_awkward_points(make, seeds):
    outcomes = [builds(make, random.Random(seed)) for seed in seeds(10 if make is tiles else 80)]
    assert not seeds.is_fixed or sum(outcomes) > len(outcomes) / 5


@pytest.mark.parametrize(("make", "seed"), [(hull, 702740510), (mesh, 674449412)])
def test_a_shape_of_1e11_m_strikes_nothing_into_nan(make, seed):
    assert builds(make, random.Random(seed))


@pytest.mark.parametrize("seed", [756157459, 284517822])
def test_a_polygon_too_thin_to_cut_is_refused_by_name(seed):
    assert not builds(polygon, random.Random(seed))
