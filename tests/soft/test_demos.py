"""The demos of soft bodies obey mechanics, and do what their summaries say."""

import math

import numpy as np
from gltf_maker import run
from pytest import approx

from tumble.demos import DEMOS

G = 9.81


def opened(name, *objects):
    scene = DEMOS[name].scene()
    return scene, *map(scene.find, objects)


def stretch(body):
    """The largest ratio of an edge's length to its rest length."""
    edges = body.elements[:, :2]
    now, rest = (np.diff(x[edges], axis=1)[:, 0] for x in (body.positions, body.rest_positions))
    return (np.linalg.norm(now, axis=1) / np.linalg.norm(rest, axis=1)).max()


def test_the_flag_flies_and_flaps_in_the_wind_and_droops_without_it():
    scene, flag, wind = opened("flag", "Flag", "Wind")
    cloth, tips = flag.soft_body, []
    run(scene, 1)
    for _ in range(20):
        run(scene, 0.1)
        tips.append(cloth.positions[cloth.rest_positions[:, 0] > 2.09].mean(axis=0))
    x, _, z = np.transpose(tips)
    assert x.mean() > 0.8 * 2.1 and z.min() < -0.1 and z.max() > 0.1
    assert stretch(cloth) < 1.1
    wind.active, scene.world.wind = False, (0, 0, 0)
    run(scene, 5)
    assert cloth.center_of_mass.x < 0.5  # It is at 1.05 m when it flies straight out.


def test_the_cape_trails_a_runner_and_hangs_outside_one_who_stands():
    scene, hero, cape = opened("cape", "Hero", "Cape")
    cloth = cape.soft_body

    def in_heros_space():
        return np.array([hero.transform.inverse_transform_point(p) for p in cloth.positions])

    hem, collar = cloth.rest_positions[:, 1] < -1.24, in_heros_space()[cloth.pinned]
    run(scene, 4.5)
    _, height, behind = in_heros_space()[hem].mean(axis=0)
    assert behind > 0.4 and height > -0.3
    run(scene, 3.5)
    points = in_heros_space()
    assert points[cloth.pinned] == approx(collar, abs=1e-3)
    assert points[hem, 1].max() < -0.4
    beside = points[abs(points[:, 1]) < 0.5]
    assert np.hypot(beside[:, 0], beside[:, 2]).min() > 0.22


def test_the_crate_bounces_ever_lower_and_the_mat_carries_it():
    scene, crate, mat = opened("trampoline", "Crate", "Mat")
    heights = np.array([run(scene, 0.02) and crate.rigidbody.position.y for _ in range(400)])
    is_top = (heights[1:-1] > heights[:-2]) & (heights[1:-1] > heights[2:])
    tops = heights[1:-1][is_top][:3]
    assert 3 > tops[0] > tops[1] > tops[2] > 0.9 + 0.3  # Each time it leaves the mat.
    assert heights.min() > 0.3 + 0.05  # It never reaches the floor.
    # A cone from the rim to the crate's edge, 0.34 m out on average, whose strain is half its slope
    # squared, bears 2π r · Et · slope³ / 2 at a radius r. Halfway between, that is the weight.
    slope = (30 * G / (math.pi * 0.92 * mat.soft_body.stretch_stiffness)) ** (1 / 3)
    assert 0.9 + 0.3 - heights[-50:].mean() == approx(slope * (1.5 - 0.34), rel=0.15)


def test_the_net_catches_the_ball_at_its_middle():
    scene, ball, net = opened("net", "Ball", "Net")
    run(scene, 1.1)
    assert ball.rigidbody.velocity.x == approx(2.6)  # It has cleared the rail.
    run(scene, 4.9)
    x, y, z = ball.rigidbody.position
    assert math.hypot(x, z) < 0.25 and 0.5 < y < 1.6 and ball.rigidbody.velocity.magnitude < 0.3
    assert ball.colliders[0] in net.soft_body.touching


def test_the_pulley_is_atwoods_machine():
    scene, light, heavy = opened("pulley", "10 kg", "12 kg")

    def state():
        heights = heavy.rigidbody.position.y, light.rigidbody.position.y
        return *heights, math.radians(scene.world.joints[0].angle)

    start = state()
    run(scene, 2)
    fall, rise, turn = np.subtract(state(), start) * (-1, 1, -1)
    # The rope's own 0.6 kg hangs 2.1 m lower on the light side at first, and evens out as it runs:
    # M x'' = (2 kg + ρ (2 x − 2.1 m)) g. The wheel is nearly a disc, so half its mass counts.
    mass, density = 22 + 0.6 + 4 / 2 * (0.45 / 0.475) ** 2, 0.6 / (3.7 + math.pi * 0.475)
    rate = math.sqrt(2 * density * G / mass)
    travel = (2 - 2.1 * density) / (2 * density) * (math.cosh(rate * 2) - 1)
    assert (fall + rise) / 2 == approx(travel, rel=0.05)
    assert 0.45 < travel / turn < 0.5  # The rope does not slip.


def test_the_jellies_pass_the_pegs_and_keep_their_areas():
    scene = DEMOS["jelly-2d"].scene()
    jellies = scene.world2d.soft_bodies
    areas = [jelly.volume for jelly in jellies]
    run(scene, DEMOS["jelly-2d"].seconds)
    x, y = np.vstack([jelly.positions for jelly in jellies]).T
    assert (y > 4 * (x / 4.5) ** 4).all() and y.max() < 3.9
    # Under 3 m of jelly the pressure is 3 kPa, and its bulk modulus in the plane is over 10 kPa.
    assert all(0.7 < jelly.volume / area < 1.02 for jelly, area in zip(jellies, areas, strict=True))
    assert max(map(stretch, jellies)) > 1.1
