"""The camera against the geometry of a pinhole, and what it frames."""

import numpy as np
import pytest
from dimensions import run
from pytest import approx

import tumble
from tumble.rendering import FrameExtractor, RenderCamera

SIZE = 400, 300


def scene_camera(orthographic):
    scene = tumble.Scene()
    scene.input.screen_size = SIZE
    scene.camera.position, scene.camera.orthographic = (1, 2, 9), orthographic
    scene.camera.rotation = tumble.Quaternion.euler(10, 20, 30)
    return scene


CAMERAS = {
    "perspective": RenderCamera.looking_at((1, 2, 3), (9, 7, -4), SIZE),
    "orthographic": RenderCamera.of_scene(scene_camera(True), SIZE),
    "2D": RenderCamera.planar((3, 4), 10, SIZE),
    "y down": RenderCamera.planar((3, 4), 10, SIZE, is_y_down=True),
}
every_camera = pytest.mark.parametrize("camera", CAMERAS.values(), ids=CAMERAS)


def test_a_right_angled_view_sees_as_far_up_as_ahead():
    camera = RenderCamera.looking_at((0, 0, 0), (0, 0, 5), SIZE, field_of_view=90)
    seen = camera.project([(0, 5, 0), (10, 0, -5), (0, 0, 7)])
    assert seen == approx(np.array([(200, 0, 5), (350, 150, 10), (200, 150, -2)]))
    assert (camera.field_of_view, camera.span) == approx((90, 10))


@pytest.mark.parametrize(("is_y_down", "row"), [(False, 90), (True, 210)])
def test_a_2d_view_has_a_fixed_number_of_pixels_to_the_metre(is_y_down, row):
    camera = RenderCamera.planar((3, 4), 10, SIZE, is_y_down=is_y_down)
    assert camera.project((4, 6))[:2] == approx((230, row))
    assert camera.unproject((230, row)) == approx((4, 6, 0))


@every_camera
def test_rays_projection_and_the_matrix_agree(camera):
    pixels = np.array([(0, 0), (300, 75), (400, 300)])
    origins, directions = camera.rays(pixels)
    points = origins + 7 * directions
    assert np.linalg.norm(directions, axis=1) == approx(1)
    assert camera.project(points)[:, :2] == approx(pixels, abs=1e-9)
    clip = np.insert(points, 3, 1, axis=1) @ camera.matrix.T
    assert clip[:, :2] / clip[:, 3:] == approx(np.array([(-1, 1), (0.5, 0.5), (1, -1)]))
    assert (abs(clip[:, 2]) < clip[:, 3]).all()


@every_camera
def test_panning_and_zooming_keep_a_point_under_the_pointer(camera):
    point = camera.unproject((300, 75))
    assert camera.panned((-20, 5)).project(point)[:2] == approx((280, 80))
    assert camera.zoomed(2, (300, 75)).project(point)[:2] == approx((300, 75))
    assert camera.zoomed(2).project(point)[:2] == approx((400, 0), abs=1e-9)
    assert np.isfinite(camera.zoomed(1e9).matrix).all() and camera.zoomed(1e9).span == approx(0.01)


def test_orbiting_keeps_the_distance_and_stops_short_of_the_pole():
    camera = RenderCamera.looking_at((1, 0, 0), (1, 0, 2), SIZE)
    assert camera.orbited(90, 0).orbited(0, 30).eye == approx((1 + 3**0.5, 1, 0))
    assert camera.orbited(0, 500).axes[1, 1] > 0
    with pytest.raises(ValueError, match="2D camera cannot orbit"):
        CAMERAS["2D"].orbited(1, 0)


@pytest.mark.parametrize("orthographic", [False, True])
def test_a_scenes_camera_shows_points_where_its_scripts_are_told(orthographic):
    scene = scene_camera(orthographic)
    told = scene.camera.world_to_screen_point((3, 1, -2))
    assert RenderCamera.of_scene(scene, SIZE).project((3, 1, -2)) == approx(tuple(told))
    assert RenderCamera.of_scene(tumble.Scene(), SIZE) is None


@pytest.mark.parametrize("size", [(640, 360), (200, 600)])
def test_framing_a_run_keeps_a_thrown_ball_in_view_and_not_all_the_floor(dim, size):
    world = dim.world()
    dim.floor(world, size=5000)
    dim.add(world, dim.ball(0.5), 0, 1, vx=15, vy=15)
    extractor, frames = FrameExtractor(world), []
    for _ in range(15):
        frames.append(extractor.extract())
        run(world, 10)
    camera = RenderCamera.framing(frames, size)
    shares = camera.project([frame.positions[1] for frame in frames])[:, :2] / size
    assert shares.min() > 0 and shares.max() < 1
    assert np.ptp(shares, axis=0).max() > 0.5


def test_framing_takes_in_a_pendulums_pivot():
    world = tumble.World2D()
    bob = world.add_rigidbody(tumble.Circle(0.1))
    world.add_joint(tumble.HingeJoint2D(bob, None, anchor=(0, 30)))
    camera = RenderCamera.framing(FrameExtractor(world).extract(), SIZE)
    assert 0 < camera.project((0, 30))[1] < camera.project((0, 0))[1] < 300


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda: RenderCamera.looking_at((1, 2, 3), (1, 2, 3), SIZE), "eye"),
        (lambda: RenderCamera.looking_at((0, 0, 0), (1, 0, 0), SIZE, field_of_view=180), "field"),
        (lambda: RenderCamera.planar((0, 0), 0, SIZE), "span"),
        (lambda: RenderCamera.planar((0, 0), 1, (0, 9)), "size"),
        (lambda: RenderCamera.framing([], SIZE), "frames"),
        (lambda: RenderCamera.framing(tumble.World(), SIZE), "frames"),
        (lambda: CAMERAS["2D"].rays((1, 2, 3)), "pixels"),
        (lambda: CAMERAS["2D"].project(3), "points"),
        (lambda: CAMERAS["2D"].zoomed(float("nan")), "factor"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_argument_is_named(call, cause):
    with pytest.raises((TypeError, ValueError), match=cause):
        call()
