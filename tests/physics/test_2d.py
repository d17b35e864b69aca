"""What only 2D has: polygons, chains, tile maps and pixels."""

import math

import numpy as np
import pytest
from dimensions import ICE, G, material
from hypothesis import given, settings
from hypothesis import strategies as st

import tumble
from tumble import Capsule2D, Chain, Circle, Polygon, Rectangle, World2D
from tumble.physics.triangulation import triangulate

ELL = [(0, 0), (2, 0), (2, 1), (1, 1), (1, 2), (0, 2)]


def signed_area(points):
    x, y = np.asarray(points, float).T
    return (x @ np.roll(y, -1) - y @ np.roll(x, -1)) / 2


@pytest.mark.parametrize("points", [ELL, ELL[::-1], [*ELL, ELL[0]], [(0, 0), (1, 0), *ELL[1:]]])
def test_a_concave_polygon_weighs_what_its_three_squares_do(points):
    body = World2D().add_rigidbody(Polygon(points), density=1)
    assert body.mass == pytest.approx(3)
    assert body.center_of_mass == pytest.approx((5 / 6, 5 / 6))
    assert body.inertia_tensor == pytest.approx(3 / 6 + 2 / 9 + 2 * 5 / 9)


@settings(derandomize=True, max_examples=60, deadline=None)
@given(st.lists(st.floats(0.2, 2), min_size=3, max_size=40), st.booleans())
def test_the_parts_of_a_star_are_convex_and_fill_it(radii, is_reversed):
    angles = np.linspace(0, math.tau, len(radii), endpoint=False)
    points = np.c_[np.cos(angles), np.sin(angles)] * np.c_[radii]
    star = Polygon(points[::-1] if is_reversed else points)
    assert sum(map(signed_area, star.parts)) == pytest.approx(signed_area(points))
    for part in star.parts:
        corners = zip(np.roll(part, 1, 0), part, np.roll(part, -1, 0), strict=True)
        assert all(signed_area(corner) > -1e-9 for corner in corners)


def comb(teeth):
    """Many of its corners lie in one line, and so on the borders of candidate ears."""
    tooth = [(1, 3), (1, 1), (2, 1), (2, 3)]
    top = [(0, 3), *((2 * i + x, y) for i in range(teeth - 1) for x, y in tooth)]
    return np.array([*top, (2 * teeth - 1, 3), (2 * teeth - 1, 0), (0, 0)][::-1], float)


def spiral(corners):
    """It has ears only at its two ends."""
    angles = np.linspace(0, 40, corners // 2)[:, None]
    ways = np.c_[np.cos(angles), np.sin(angles)]
    return np.r_[ways * (angles + 5), (ways * (angles + 3))[::-1]]


@pytest.mark.parametrize("points", [comb(2), comb(50), spiral(600)], ids=len)
@pytest.mark.parametrize("turn", [(1, 0), (0, 1), (0.06, 0.08)])
def test_the_parts_of_a_winding_outline_fill_it_without_overlap(points, turn):
    cosine, sine = turn
    points = points @ [(cosine, sine), (-sine, cosine)]
    areas = [signed_area(part) for part in Polygon(points).parts]
    assert min(areas) > 0 and sum(areas) == pytest.approx(signed_area(points))


def test_an_outline_without_ears_is_still_triangulated():
    in_line = np.array([(0, 0), (1, 0), (2, 0), (3, 0), (4, 0)], float)
    assert len(triangulate(in_line)) == 3


@pytest.mark.parametrize(
    ("points", "cause"),
    [
        ([(0, 0), (1, 1), (1, 0), (0, 1)], "cross themselves"),
        ([(math.cos(k * 0.8 * math.pi), math.sin(k * 0.8 * math.pi)) for k in range(5)], "cross"),
        ([(0, 0), (3, 0), (2, 0), (2, 1), (0, 1)], "doubles back"),
        ([(0, 0), (1, 1), (2, 2)], "one line"),
        ([(0, 0), (1, 0)], "3 corners"),
        ([(0, 0), (1, 0), (0, math.nan)], "finite"),
    ],
)
def test_a_bad_polygon_is_refused_by_name(points, cause):
    with pytest.raises(ValueError, match=cause):
        Polygon(points)


def test_a_ball_rests_inside_a_moving_cup_that_rests_on_the_floor():
    world = World2D()
    world.add_collider(Rectangle((20, 1)), position=(0, -0.5))
    outline = [(-1, 0), (1, 0), (1, 2), (0.8, 2), (0.8, 0.2), (-0.8, 0.2), (-0.8, 2), (-1, 2)]
    cup = world.add_rigidbody(Polygon(outline), position=(0, 1))
    ball = world.add_rigidbody(Circle(0.3), position=(0, 5))
    world.advance(4)
    assert (cup.position.y, ball.position.y) == pytest.approx((0, 0.5), abs=0.01)
    assert world.raycast((-0.9, 1.5), (1, 0)) is None  # It starts inside the cup's wall.
    assert world.raycast((0, 1.5), (1, 0)).distance == pytest.approx(0.8, abs=0.01)


FLOORS = {
    "tile map": lambda: [(loop, (0, -2)) for loop in Chain.from_tiles(["#" * 40, "#." * 20])],
    "chain": lambda: [(Chain([(x / 4, 0) for x in range(160)]), (0, 0))],
    "tiles": lambda: [(Rectangle((1, 1)), (x + 0.5, -0.5)) for x in range(40)],
    "polygon": lambda: [
        (Polygon([(0, 0), (39, 0), (39, 3), (40, 3), *((40 - x, -1 - x % 2) for x in range(41))]),
         (0, 0))
    ],
}  # fmt: skip


@pytest.mark.parametrize("floor", FLOORS)
@pytest.mark.parametrize("speed", [0.5, 7, 30])
@pytest.mark.parametrize(
    ("shape", "rotation", "y"),
    [(Rectangle((1, 1)), 0, 0.5), (Circle(0.1), 0, 0.1), (Capsule2D(0.2, 1), 90, 0.2)],
)
def test_sliding_over_joins_gives_no_kick(floor, speed, shape, rotation, y):
    world = World2D()
    for part, position in FLOORS[floor]():
        world.add_collider(part, position=position, material=ICE)
    body = world.add_rigidbody(
        shape, position=(1, y), rotation=rotation, velocity=(speed, 0), material=ICE
    )
    for _ in range(min(int(35 / speed / 0.02), 300)):
        world.step()
        assert body.velocity == pytest.approx((speed, 0), abs=0.02)


def test_a_tile_map_becomes_one_loop_for_each_region_and_hole():
    loops = Chain.from_tiles(["###.", "#.#.", "###.", "...#"], (2, 1))
    assert all(loop.loop and len(loop.points) == 4 for loop in loops)
    assert sorted(signed_area(loop.points) for loop in loops) == [-2, 2, 18]
    (lone,) = Chain.from_tiles([[0, 1], [0, 0]], 16, y_down=True)
    assert sorted(map(tuple, lone.points)) == [(16, 0), (16, 16), (32, 0), (32, 16)]


def test_rotation_counts_whole_turns():
    world = World2D.textbook(gravity=(0, 0))
    body = world.add_rigidbody(Circle(1), rotation=270, angular_velocity=math.tau)
    assert body.rotation == 270
    world.advance(2)
    assert body.rotation == pytest.approx(990, abs=0.01)


def play(scale, flip):
    """One scene at any scale, with y up or down. Gives the final places in metres, y up."""

    def at(x, y):
        return (x * scale, y * scale * flip)

    def size(x, y):
        return Rectangle((x * scale, y * scale))

    world = World2D(gravity=at(0, -G), units_per_metre=scale)
    world.add_collider(size(40, 1), position=at(0, -0.5))
    world.add_collider(size(2, 0.2), position=at(8, 1), one_way=True)
    world.add_collider(
        size(4, 4), position=at(30, -2), is_trigger=True, effector=tumble.BuoyancyEffector()
    )
    add = world.add_rigidbody
    bodies = [add(size(0.5, 0.5), position=at(-5, 0.25 + i / 2)) for i in range(4)]
    bodies += [
        add(Circle(0.25 * scale), position=at(0, 3), material=material(0.5, 1)),
        add(size(1, 0.2), position=at(2, 0.1), velocity=at(4, 0)),
        add(size(0.5, 0.5), position=at(8, 0.25), velocity=at(0, 6)),
        add(size(1, 0.4), position=at(30, 1), density=300),
        add(Circle(0.1 * scale), position=at(40, 0), drag_coefficient=1),
        add(Circle(0.1 * scale), position=at(13, 5)),
    ]
    world.add_joint(tumble.HingeJoint2D(bodies[-1], None, at(12, 5)))
    world.advance(3)
    return world.group(bodies).positions / at(1, 1), [body.is_sleeping for body in bodies]


@pytest.mark.parametrize(("scale", "flip"), [(100, -1), (100, 1), (16, -1)])
def test_a_scene_in_pixels_matches_the_same_scene_in_metres(scale, flip):
    (pixels, asleep), (metres, asleep_in_metres) = play(scale, flip), play(1, 1)
    assert pixels == pytest.approx(metres, abs=2e-3)
    assert asleep == asleep_in_metres


def test_pixel_sizes_without_a_scale_give_one_warning_that_says_what_to_set():
    world = World2D()
    world.add_collider(Rectangle((800, 40)))
    with pytest.warns(tumble.PhysicsWarning, match="units_per_metre") as warned:
        world.add_rigidbody(Rectangle((32, 32)))
        world.add_rigidbody(Circle(20))
    assert [w.filename for w in warned] == [__file__]


def test_the_dimensions_do_not_mix():
    with pytest.raises(TypeError, match="2D shape"):
        World2D().add_collider(tumble.Sphere(1))
    with pytest.raises(TypeError, match="3D shape"):
        tumble.World().add_rigidbody(Circle(1))
    with pytest.raises(ValueError, match="position must be 2 numbers"):
        World2D().add_rigidbody(Circle(1), position=(0, 0, 0))
