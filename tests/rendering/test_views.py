"""What a picture shows when nobody aims it: which way is up, and that all of the action is seen."""

import numpy as np
import pytest
from dimensions import run
from PIL import Image, ImageDraw

import tumble
from tumble import Box, Plane, Quaternion, Sphere
from tumble.rendering import FrameExtractor, RenderCamera, surface
from tumble.rendering.occlusion import SeeThrough
from tumble.window.camera_rig import CameraRig

approx = pytest.approx
SIZE = (160, 120)


def where(picture, channel=0):
    """The rows and columns of what is mostly red, green or blue."""
    colors = np.asarray(picture, int)
    return np.argwhere(colors[..., channel] > 1.5 * np.delete(colors, channel, -1).max(-1) + 15)


def last_picture(subject, steps, **options):
    with tumble.film(subject, **{"size": SIZE, "background": "black"} | options) as film:
        run(subject, steps)
    *_, last = film
    return last


def tower(turn):
    world = tumble.World(gravity=turn * (0, -9.81, 0))
    world.add_collider(Box((6, 0.2, 6)), position=turn * (0.1, -0.13, 0.1), rotation=turn)
    for level in range(3):
        world.add_rigidbody(Box((1, 1, 1)), position=turn * (0, 0.5 + level, 0), rotation=turn)
    return world


@pytest.mark.parametrize("angles", [(90, 0, 0), (0, 0, 90), (180, 0, 0), (60, 0, 0)])
def test_a_world_that_is_turned_with_its_gravity_looks_the_same(angles):
    turn = Quaternion.euler(*angles)
    world, upright = tower(turn), tower(Quaternion.identity)
    if angles[0] == 180:  # Exactly upside down, where no turn is the shortest.
        world.gravity = 0, 9.81, 0
    expected = tumble.render(upright, SIZE).astype(int)
    with tumble.record(world) as recorder:
        pictures = [tumble.render(world, SIZE)]
        world.step()
    pictures.append(tumble.render(next(recorder.read().render_frames()), SIZE))
    for picture in pictures:
        assert (abs(picture - expected) > 3).mean() < 0.005
    camera = CameraRig(world, SIZE).camera.orbited(70, 15)
    plain = CameraRig(upright, SIZE).camera.orbited(70, 15)
    assert camera.axes == approx(np.array([turn * axis for axis in plain.axes]), abs=1e-4)


def test_a_given_eye_and_a_followed_body_keep_z_up():
    world = tumble.World(gravity=(0, 0, -9.81))
    low, high = (world.add_rigidbody(Sphere(0.3), position=(0, 0, z)) for z in (0, 0.7))
    for view in ({"eye": (5, 5, 1)}, {"follow": low}):
        picture = last_picture(world, 0, colors={low: "red", high: "lime"}, **view)
        red, green = (where(picture, channel).mean(axis=0) for channel in (0, 1))
        assert green[0] < red[0] - 10 and green[1] == approx(red[1], abs=2)


@pytest.mark.parametrize("color", ["black", "#202020", "navy"])
def test_touching_dark_things_have_a_light_line_between_them(dim, color):
    world = dim.world()
    colors = {dim.add(world, dim.cube(2), x): color for x in (-1, 1)}
    eye = {"eye": (0, 0, 9)} if dim.n == 3 else {"span": 6}
    row = tumble.render(world, SIZE, target=(0, 0, 0), colors=colors, **eye)[60, 70:90].mean(axis=1)
    assert row[9:11].max() > np.delete(row, [9, 10]).max() + 25


def bin_of_balls(has_lid=False):
    world = tumble.World()
    floor = world.add_collider(Box((4, 0.2, 4)), position=(0, -0.1, 0))
    for side in (-2, 2):
        world.add_collider(Box((0.2, 3, 4)), position=(side, 1.5, 0))
        world.add_collider(Box((4, 3, 0.2)), position=(0, 1.5, side))
    if has_lid:
        world.add_collider(Box((4, 0.2, 4)), position=(0, 3, 0))
    places = [(x, 0.3, z) for x in (-1, 0, 1) for z in (-1, 1)]
    return world, floor, [world.add_rigidbody(Sphere(0.3), position=place) for place in places]


@pytest.mark.parametrize("has_lid", [False, True])
def test_balls_in_a_bin_are_seen_through_its_near_walls(has_lid):
    world, _, balls = bin_of_balls(has_lid)
    for ball in balls:
        assert len(where(tumble.render(world, SIZE, colors={ball: "red"}))) > 20
    colors = dict.fromkeys(balls, "red")
    assert not len(where(tumble.render(world, SIZE, colors=colors, eye=(0, 1, 9))))


@pytest.mark.parametrize("winding", [1, -1])
def test_a_ball_is_seen_in_a_room_that_is_one_mesh(winding):
    world, (vertices, _, triangles) = tumble.World(), surface(Box((2, 2, 2)))
    world.add_collider(tumble.Mesh(vertices, triangles[:, ::winding]))
    ball = world.add_rigidbody(Sphere(0.5), position=(0, -0.5, 0))
    assert len(where(tumble.render(world, SIZE, colors={ball: "red"}))) > 200


def test_the_window_sees_through_the_walls_that_are_near_after_an_orbit():
    world, _, _ = bin_of_balls()
    rig, frames = CameraRig(world, SIZE), FrameExtractor(world).extract_all()
    for side in (2, -2):
        (frame,) = rig.seen(frames)
        clear = frame.positions[frame.colors[:, 3] < 255].tolist()
        assert [0, 1.5, side] in clear and [0, 1.5, -side] not in clear
        rig.turn(np.array((180 / 0.35, 0)))
        rig.seen(frames)


def test_a_floor_stays_solid_over_what_has_fallen_past_it():
    world = tumble.World()
    world.add_collider(Box((9, 0.2, 9)))
    world.add_rigidbody(Sphere(0.3), position=(0, -1, 0))
    frame = FrameExtractor(world).extract()
    camera = RenderCamera.looking_at((0, -1, 0), (0, 5, 5), SIZE)
    assert SeeThrough([frame], camera).applied(frame) is frame


def test_a_body_with_no_collider_is_a_dot_whose_path_is_framed(dim):
    world = dim.world()
    body = world.add_rigidbody(velocity=dim.vec(10, 9.81))
    with (
        tumble.record(world) as recorder,
        tumble.film(world, size=SIZE, colors={body: "red"}) as film,
    ):
        run(world, round(2 / world.fixed_delta_time))
    dots = [where(picture) for picture in film]
    assert all(4 < len(dot) < 40 for dot in dots) and np.ptp(np.vstack(dots)[:, 1]) > 0.8 * SIZE[0]
    frames = list(recorder.read().render_frames())
    assert frames[-1].particles.positions[0, : dim.n] == approx(tuple(body.position), abs=1e-4)
    *_, last = tumble.film(frames, size=SIZE, background="black", trails=True)
    assert np.ptp(np.nonzero(last.max(axis=2) > 60)[1]) > 0.8 * SIZE[0]
    body.add_collider(dim.ball(1)).enabled = False
    assert not len(FrameExtractor(world).extract().particles.body_ids)


@pytest.mark.parametrize("velocity", [(0, -30), (30, 0), (-20, 20)])
@pytest.mark.parametrize("size", [(320, 180), (180, 320)])
def test_arrows_are_whole_in_the_picture(dim, velocity, size):
    world = dim.world()
    body = dim.add(world, dim.ball(0.3), vx=velocity[0], vy=velocity[1])
    with tumble.film(
        world, size=size, background="black", arrows="velocity", colors={body: "red"}, fps=2
    ) as film:
        run(world, 100)
    for picture in film:
        arrow = np.argwhere(picture[..., 2] > 150)
        assert (arrow > 2).all() and (arrow < np.array(size[::-1]) - 3).all() and len(arrow)


def test_both_worlds_of_a_scene_are_framed_and_leave_trails():
    scene = tumble.Scene(gravity=(0, 0, 0))
    solid, flat = (
        scene.create("3D", color="red"),
        scene.create("2D", position=(30, 0), color="lime"),
    )
    solid.add_collider(Sphere(0.3))
    solid.add_rigidbody(velocity=(0, 10, 0))
    flat.add_collider(tumble.Circle(0.3))
    flat.add_rigidbody2d(velocity=(0, -10))
    picture = last_picture(scene, 50, trails=True)
    assert all(np.ptp(where(picture, channel)[:, 0]) > SIZE[1] / 5 for channel in (0, 1))
    followed = where(last_picture(scene, 5, follow=flat), 1)
    assert followed.mean(axis=0) == approx((60, 80), abs=2)


@pytest.mark.parametrize(("span", "words"), [(4, "squares, 0.5 m"), (160, "squares, 20 m")])
def test_a_file_says_how_large_its_squares_are(tmp_path, monkeypatch, span, words):
    written = []
    monkeypatch.setattr(
        ImageDraw.ImageDraw, "text", lambda _, at, text, *rest: written.append(text)
    )
    world = tumble.World2D(units_per_metre=100)
    last_picture(world, 0, path=tmp_path / "a.png", size=(320, 320), target=(1, 1), span=100 * span)
    assert written == [words]
    with Image.open(tmp_path / "a.png") as image:
        row = np.array(image)[10, :, 0]
    lines = np.flatnonzero(np.diff((row > 0).astype(int)) == 1)
    assert np.diff(lines).mean() * span / 320 == approx(float(words.split()[1]), rel=0.02)


def test_colors_are_given_by_body_and_by_collider_and_bad_ones_are_named():
    world = tumble.World()
    ground, body = world.add_collider(Plane()), world.add_rigidbody(Sphere(1))
    part = body.add_collider(Sphere(1))
    frame = FrameExtractor(world, colors={ground: "blue", body: "red", part: (0, 1, 0)}).extract()
    assert frame.colors[:, :3].tolist() == [[0, 0, 255], [255, 0, 0], [0, 255, 0]]
    for colors, words in (("red", "must be a dict"), ({1: "red"}, "key"), ({body: "rot"}, "rot")):
        with pytest.raises((TypeError, ValueError), match=words):
            tumble.render(world, colors=colors)


@pytest.mark.parametrize(
    ("width", "lid", "eye", "count"),
    [(50, 0.1, (0, 5, 9), 1), (50, 49, (0, 5, 1), 0), (1, 0.1, (0, 5, 9), 0)],
    ids=["open", "covered", "small"],
)
def test_the_key_names_only_squares_that_are_seen(tmp_path, monkeypatch, width, lid, eye, count):
    written = []
    monkeypatch.setattr(ImageDraw.ImageDraw, "text", lambda *given: written.append(given))
    world = tumble.World()
    world.add_collider(tumble.Box((width, 0.1, width)))
    world.add_rigidbody(tumble.Box((lid, 0.1, lid)), position=(0, 0.1, 0))
    last_picture(world, 0, path=tmp_path / "a.png", size=(200, 200), target=(0, 0, 0), eye=eye)
    assert len(written) == count
