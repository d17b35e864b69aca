"""`tumble.render`. What a pixel must show comes from geometry, or from the world's own queries."""

import dataclasses
import math

import numpy as np
import pytest

import tumble
from tumble import Box, Circle, Plane, Rectangle, Sphere, _core
from tumble.rendering import FrameExtractor, RenderCamera
from tumble.rendering.instances import INSTANCE

approx = pytest.approx
SIZE = (160, 120)
RAMP = np.add.outer(np.arange(90), np.arange(70)) * 0.01
TILES = np.tri(70, 70, dtype=int)


def drawn(subject, size=SIZE, **options):
    return tumble.render(subject, size, **{"background": "black"} | options).astype(int)


def head_on(dim, span=10, size=SIZE):
    """A view of the plane z = 0 that is `span` tall."""
    if dim.n == 2:
        return RenderCamera.planar((0, 0), span, size)
    return RenderCamera.looking_at((0, 0, 0), (0, 0, span / 2), size, field_of_view=90)


def pixel(picture, camera, point):
    x, y, _ = camera.project(point)
    return picture[int(y), int(x)]


def is_red(colors):
    return colors[..., 0] > 2 * colors[..., 2] + 20


def ball(dim, scene, position, color="red", radius=0.5):
    thing = scene.create("Ball", position=position, color=color)
    thing.add_collider(dim.ball(radius))
    thing.add_rigidbody() if dim.n == 3 else thing.add_rigidbody2d()
    return thing


def middles(size=SIZE):
    return np.stack(np.meshgrid(*(np.arange(side) + 0.5 for side in size)), -1)


def interior(mask):
    """Where a mask and its eight neighbours are all true."""
    return np.lib.stride_tricks.sliding_window_view(np.pad(mask, 1), (3, 3)).all(axis=(2, 3))


@pytest.mark.parametrize(
    "shape",
    [
        Box((1, 2, 1.5)),
        Sphere(1),
        tumble.Capsule(0.5, 2.5),
        tumble.Cylinder(0.7, 2),
        tumble.ConvexHull(np.vstack([np.eye(3), -1.3 * np.eye(3)])),
        tumble.Mesh([(-1, 0, 0), (0, 1, 0), (1, 0, 0), (0, -1, 1)], [(0, 2, 1), (0, 3, 2)]),
        tumble.HeightField(RAMP, 0.03),
        Box((300, 0.1, 300)),  # It passes behind the eye.
    ],
    ids=lambda shape: type(shape).__name__,
)
def test_a_solid_covers_the_pixels_whose_rays_hit_it(shape):
    world = tumble.World()
    world.add_collider(shape, position=(0.3, 0, 0), rotation=tumble.Quaternion.euler(10, 25, 5))
    camera = RenderCamera.looking_at((0, 0.5, 0), (1, 3, 7), SIZE)
    origins, directions = (rows.reshape(-1, 3) for rows in camera.rays(middles()))
    is_hit = world.raycast_batch(origins, directions).hit.reshape(SIZE[::-1])
    is_drawn = drawn(world, camera=camera).any(axis=2)
    assert is_hit.sum() > 300
    assert is_drawn[interior(is_hit)].all() and not is_drawn[interior(~is_hit)].any()


@pytest.mark.parametrize(
    "shape",
    [
        Rectangle((2, 1)),
        Circle(1),
        tumble.Capsule2D(0.5, 3),
        tumble.Polygon([(0, 0), (2, 0), (2, 1), (1, 1), (1, 2), (0, 2)]),
        tumble.Tilemap(TILES, 0.03),
    ],
    ids=lambda shape: type(shape).__name__,
)
@pytest.mark.parametrize("is_y_down", [False, True])
def test_a_flat_shape_covers_the_pixels_that_lie_in_it(shape, is_y_down):
    world = tumble.World2D(gravity=(0, 10 if is_y_down else -10))
    world.add_collider(shape, position=(0.3, -0.5), rotation=20)
    points = (middles() - (80, 60)) / 20 * (1, 1 if is_y_down else -1)
    found = world.closest_point_batch(points.reshape(-1, 2), 1e-6).collider_id
    is_inside = (found >= 0).reshape(SIZE[::-1])
    is_drawn = drawn(world, target=(0, 0), span=6)[..., 2] > 50
    assert is_inside.sum() > 300
    assert is_drawn[interior(is_inside)].all() and not is_drawn[interior(~is_inside)].any()


def test_a_chain_is_a_line():
    world = tumble.World2D()
    world.add_collider(tumble.Chain([(-2, 0.025), (2, 0.025)]))
    rows, columns = np.nonzero(drawn(world, target=(0, 0), span=6)[..., 2] > 80)
    assert set(rows) == {59} and (columns.min(), columns.max()) == (40, 119)


@pytest.mark.parametrize("place", [0, 50_000])
def test_a_plane_reaches_the_horizon_wherever_it_is_seen_from(place):
    world = tumble.World()
    world.add_collider(Plane())
    picture = drawn(world, eye=(place, 2, 9), target=(place, 2, 0))
    assert picture[63:].any(axis=2).all() and not picture[:60].any()


def test_the_nearer_of_two_things_hides_the_other(dim):
    scene = tumble.Scene()
    ball(dim, scene, (0, 0, 1 if dim.n == 3 else 0))
    scene.create("Wall", color="blue").add_collider(dim.box(5, 5, 0.2))
    camera = head_on(dim)
    picture = drawn(scene, camera=camera)
    assert is_red(pixel(picture, camera, (0.2, 0.2, 1))) and pixel(picture, camera, (-2, 2))[2] > 99


def test_edges_are_smooth_and_a_mesh_has_no_cracks():
    scene = tumble.Scene()
    scene.create("Disc", color="#ff000080").add_collider(Circle(2))
    scene.create("Slab", color="lime", position=(-9, 0), rotation=3).add_collider(
        Rectangle((9, 50))
    )
    picture = drawn(scene, target=(0, 0), span=10, background="blue")
    assert len(np.unique(picture[10:50, 10:45, 2])) >= 5  # None of it, three shares, and all of it.
    quarter = picture[45:58, 83:94, 0]  # Between two lines of the paper, across many triangles.
    assert np.ptp(quarter[2:-1, :]) <= 10 and quarter.min() >= 127


def test_touching_things_of_one_colour_have_a_line_between_them(dim):
    scene = tumble.Scene()
    for x in (-1, 1):
        crate = scene.create("Crate", position=(x, 0, 0), color="red")
        crate.add_collider(dim.cube(2))
        crate.add_rigidbody() if dim.n == 3 else crate.add_rigidbody2d()
    row = drawn(scene, camera=head_on(dim))[60, 70:90, 0]
    assert row[9:11].min() < 0.7 * np.delete(row, [9, 10]).min()


def test_the_chunks_of_one_grid_have_none():
    world = tumble.World2D()
    world.add_collider(tumble.Tilemap(np.ones((130, 130), int), 0.1))
    assert len(np.unique(drawn(world, target=(6.4, 6.4), span=3).reshape(-1, 3), axis=0)) == 1


@pytest.mark.parametrize("is_orthographic", [False, True])
def test_a_ball_throws_a_shadow_of_its_own_size_on_the_ground(is_orthographic):
    scene = tumble.Scene()
    scene.create("Floor", color="white").add_collider(Plane())
    camera = RenderCamera.looking_at((0, 0, 0), (0, 60, 0), (300, 300), field_of_view=10)
    if is_orthographic:  # A scene's camera has such a target, far from what it shows.
        camera = dataclasses.replace(camera.moved((0, 40, 0)), is_orthographic=True)
    bare = drawn(scene, camera.size, camera=camera)
    thing = scene.create("Ball", position=(0, 3, 0), color="red")
    thing.add_collider(Sphere(1))
    picture = drawn(scene, camera.size, camera=camera)
    darkening = np.where(is_red(picture), 0, bare[..., 2] - picture[..., 2])
    is_shadow = darkening > np.quantile(darkening[darkening > 20], 0.5) / 2
    points = camera.unproject(middles(camera.size))[is_shadow][:, ::2]
    # The sun's height follows from how far off the shadow is, and stretches it to an ellipse.
    sine = 3 / math.hypot(3, np.linalg.norm(points.mean(axis=0)))
    assert is_shadow.sum() * (camera.span / 300) ** 2 == approx(math.pi / sine, rel=0.08)


@pytest.mark.parametrize("scale", [1e-2, 1e3])
def test_a_tiny_and_a_huge_scene_look_like_an_ordinary_one(dim, scale):
    def picture(k):
        scene = tumble.Scene(units_per_metre=1)
        floor = scene.create("Floor", position=(0, -5 * k, 0), color="blue")
        floor.add_collider(dim.box(100 * k, 10 * k))
        ball(dim, scene, (2 * k, k, 0), radius=k / 2)
        ball(dim, scene, (0, 3 * k, 0), radius=k / 4)
        return drawn(scene, background="white")

    ordinary = picture(1)
    assert is_red(ordinary).sum() > 200
    assert (abs(picture(scale) - ordinary) > 1).mean() < 1e-3  # Rounding may move a sample.


def test_a_body_smaller_than_a_pixel_is_a_dot(dim):
    scene = tumble.Scene()
    ball(dim, scene, (1, 1, 0), radius=0.001)
    camera = head_on(dim)
    assert is_red(pixel(drawn(scene, camera=camera), camera, (1, 1)))


def test_a_trigger_is_seen_through(dim):
    scene = tumble.Scene()
    ball(dim, scene, (0, 0, 0), radius=1)
    camera = head_on(dim)
    bare = pixel(drawn(scene, camera=camera), camera, (0.3, 0.3))
    scene.create("Zone").add_collider(dim.cube(4), is_trigger=True)
    veiled = pixel(drawn(scene, camera=camera), camera, (0.3, 0.3))
    assert is_red(veiled) and veiled[1] > bare[1] + 20


def test_what_is_hidden_is_left_out_and_a_model_is_drawn_as_its_colliders(dim):
    scene = tumble.Scene()
    thing = ball(dim, scene, (0, 0, 0))
    plain = drawn(scene)
    thing.model = "ball.glb"
    assert is_red(plain).any() and (drawn(scene) == plain).all()
    thing.hidden = True
    assert not is_red(drawn(scene)).any()


def test_joints_and_debug_lines_are_drawn(dim):
    world = dim.world()
    bob = dim.add(world, dim.ball(0.3), 3, -3)
    hinge = tumble.HingeJoint if dim.n == 3 else tumble.HingeJoint2D
    world.add_joint(hinge(bob, None, dim.vec(0, 0)))
    camera = head_on(dim, size=(400, 400))
    for joints in (True, False):
        picture = drawn(world, camera.size, camera=camera, joints=joints)
        assert (pixel(picture, camera, (1.51, -1.51)).min() > 200) == joints
    scene = tumble.Scene()
    scene.draw.line((-3, 1.01, 0), (3, 1.01, 0), "red")
    assert is_red(pixel(drawn(scene, camera.size, camera=camera), camera, (2, 1.01)))


def test_wheels_are_drawn_and_their_own_joints_are_not():
    world = tumble.World()
    world.add_collider(Plane())
    car = tumble.Vehicle.car(world, (0, 1, 0))
    world.add_joint(tumble.BallJoint(world.add_rigidbody(Sphere(0.1), position=(0, 9, 0))))
    world.advance(0.5)
    frame = FrameExtractor(world).extract()
    assert len(frame.joints) == len(frame.ropes) == 0
    wheel = max(car.wheels, key=lambda wheel: wheel.position.x)
    centre = np.array(wheel.get_world_pose()[0])
    camera = RenderCamera.looking_at(centre, centre + np.array((4, 0, 0)), SIZE)
    picture, side = drawn(world, camera=camera), wheel.width / 2
    tyre, hub = (
        pixel(picture, camera, centre + np.array((side, -k * wheel.radius, 0))) for k in (0.8, 0.3)
    )
    assert tyre.max() < 60 < 90 < hub.min()


@pytest.mark.parametrize(("arrow", "way"), [("velocity", (1, 0)), ("force", (0, -1))])
def test_an_arrow_points_along_its_vector(dim, arrow, way):
    world = dim.world()
    body = dim.add(world, dim.ball(0.3), vx=3, vy=9.81 / 60)
    world.step()  # To the top of its arc.
    camera = head_on(dim, size=(400, 400))
    bare, marked = (drawn(world, camera.size, camera=camera, arrows=k) for k in ((), arrow))
    points = camera.unproject(middles(camera.size))[(bare != marked).any(axis=2)][:, :2]
    points -= tuple(body.position)[:2]
    assert (points @ way).max() == approx(0.2 * 10, abs=0.06)
    assert (points @ way).min() > -0.05 and abs(points @ np.abs(way[::-1])).max() < 0.2


def test_a_scene_is_seen_through_its_own_camera_unless_it_is_aimed(dim):
    scene = tumble.Scene()
    ball(dim, scene, (2, 1, 0))
    scene.input.screen_size = SIZE
    x, y, _ = scene.camera.world_to_screen_point((2, 1, 0))
    for options, place in (({}, (y, x)), ({"target": (2, 1, 0), "span": 9}, (60, 80))):
        rows_and_columns = np.argwhere(is_red(drawn(scene, **options))) + 0.5
        assert rows_and_columns.mean(axis=0) == approx(place, abs=0.5)


@pytest.mark.parametrize("size", [(1, 1), (2, 7), (7, 2), (33, 5)])
def test_any_size_is_drawn_and_nothing_changes(dim, size):
    world = dim.world()
    assert (drawn(world, size, background="red")[..., 0] > 200).all()
    dim.floor(world)
    dim.add(world, dim.cube(), y=1)
    before = world.state_hash()
    picture = tumble.render(world, size)
    assert picture.shape == (*size[::-1], 3) and picture.dtype == np.uint8
    assert world.state_hash() == before
    assert (tumble.render(FrameExtractor(world).extract(), size) == picture).all()


@pytest.mark.parametrize(
    ("options", "error", "words"),
    [
        ({"size": 640}, TypeError, "size must be"),
        ({"size": (0, 10)}, ValueError, "size"),
        ({"size": (10, 5000)}, ValueError, "size"),
        ({"span": -1}, ValueError, "span"),
        ({"target": (0, math.nan, 0)}, ValueError, "target"),
        ({"eye": (1, 1, 1), "span": 2}, ValueError, "not both"),
        ({"eye": (1, 1, 1), "target": (1, 1, 1)}, ValueError, "differ"),
        ({"arrows": "speed"}, ValueError, "arrows must be"),
        ({"arrows": True}, ValueError, "arrows must be"),
        ({"background": "sunset"}, ValueError, "sunset"),
        ({"camera": "main"}, TypeError, "camera must be"),
        ({"camera": RenderCamera.planar((0, 0), 1, SIZE)}, ValueError, "2D camera"),
    ],
)
def test_bad_options_are_named(options, error, words):
    world = tumble.World()
    world.add_collider(Plane())
    with pytest.raises(error, match=words):
        tumble.render(world, **options)


def test_the_rasteriser_survives_any_numbers_and_refuses_bad_indices():
    rng, wild = np.random.default_rng(0), [0, 1, -1, 0.3, 1e-30, 1e30, -1e30, np.inf, np.nan]
    points = rng.choice(wild, (60, 3)).astype(np.float32)
    triangles, tones = rng.integers(0, 60, (200, 3), np.uint32), np.ones(200, np.float32)
    meshes = [_core.RasterMesh(points, points, triangles, tones, False)]
    with pytest.raises(IndexError):
        _core.RasterMesh(points[:9], points[:9], triangles, tones, False)
    instances, guarded = np.zeros(32, INSTANCE), np.full((3, 9, 13, 3), 7, np.uint8)
    instances["style"] = instances["group"] = np.arange(32)
    records, rasterizer = instances.view(np.uint8).reshape(32, -1), _core.Rasterizer()
    for turn in range(60):
        pool = wild[: 4 + turn % 6]
        instances["placement"] = rng.choice(pool, (32, 4, 3))
        instances["color"] = rng.choice(pool, (32, 4))
        scale, near, haze = rng.choice(pool, 3)
        view = scale, turn % 4 < 2, near, rng.choice(pool, (12, 3)), haze, turn
        rasterizer.draw(guarded[1], meshes, records, *view)
    assert (guarded[::2] == 7).all()
    instances["mesh"] = 1
    with pytest.raises(IndexError):
        rasterizer.draw(guarded[1], meshes, records, *view)
