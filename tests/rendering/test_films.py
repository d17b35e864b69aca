"""`tumble.film`: what it frames, when its frames are taken, and its files."""

import base64
import io

import av
import numpy as np
import pytest
from dimensions import run
from PIL import Image, ImageSequence

import tumble
from tumble.rendering import FrameExtractor, RenderCamera, image_files, trails

approx = pytest.approx
SIZE = (120, 90)


def add(dim, scene, color, x=0, y=0, vx=0, vy=0, radius=0.5):
    thing = scene.create(color, position=(x, y, 0), color=color)
    thing.add_collider(dim.ball(radius))
    add_body = thing.add_rigidbody if dim.n == 3 else thing.add_rigidbody2d
    add_body(velocity=dim.vec(vx, vy))
    return thing


def add_floor(dim, scene, width=1000):
    scene.create("Floor", position=(0, -0.5, 0)).add_collider(dim.box(width, 1))


def filmed(subject, steps, path=None, **options):
    with tumble.film(subject, path, **{"size": SIZE, "background": "black"} | options) as film:
        run(subject, steps)
    return film


def where(picture, channel=0):
    """The rows and columns of what is purely red, green or blue."""
    colors = np.asarray(picture, int)
    return np.argwhere(colors[..., channel] > 3 * np.delete(colors, channel, -1).max(-1) + 15)


def is_clear_of_the_edges(pixels):
    return len(pixels) > 0 and (pixels > 0).all() and (pixels < np.array(SIZE[::-1]) - 1).all()


def test_a_long_throw_is_in_view_all_the_way_and_fills_the_picture(dim):
    scene = tumble.Scene()
    add_floor(dim, scene)
    add(dim, scene, "red", y=0.1, vx=30, vy=15, radius=0.05)
    places = [where(picture) for picture in filmed(scene, 150, fps=5)]
    assert all(map(is_clear_of_the_edges, places))
    assert np.ptp(np.vstack(places)[:, 1]) > 0.8 * SIZE[0]


@pytest.mark.parametrize("drag", [0, 2])
def test_a_body_that_falls_for_ever_does_not_make_the_rest_a_speck(dim, drag):
    scene = tumble.Scene()
    add_floor(dim, scene, width=4)
    add(dim, scene, "red", x=-1, y=0.5)
    add(dim, scene, "lime", x=1, y=0.5, vx=6).rigidbody.drag = drag
    first, *_, last = filmed(scene, 1000, fps=2)
    assert len(where(first, 1)) and not len(where(last, 1))
    assert is_clear_of_the_edges(where(last)) and np.ptp(where(last)[:, 0]) > SIZE[1] / 10


def test_a_fall_that_is_all_there_is_or_that_ends_is_shown_whole(dim):
    for has_floor in (False, True):
        scene = tumble.Scene()
        if has_floor:
            add_floor(dim, scene)
        add(dim, scene, "red", y=60)
        assert all(is_clear_of_the_edges(where(picture)) for picture in filmed(scene, 250, fps=2))


def test_a_stray_of_a_crowd_is_let_go(dim):
    scene = tumble.Scene()
    add_floor(dim, scene)
    for i in range(9):
        add(dim, scene, "red", x=1.1 * i, y=3)
    add(dim, scene, "lime", x=11, y=0.5, vx=60)
    *_, last = filmed(scene, 200, fps=2)
    assert is_clear_of_the_edges(where(last)) and np.ptp(where(last)[:, 1]) > SIZE[0] / 3


def test_things_come_and_go(dim):
    scene = tumble.Scene(gravity=(0, 0, 0))
    with tumble.film(scene, size=SIZE, background="black", fps=50, trails=True) as film:
        scene.step()
        early = add(dim, scene, "red")
        scene.step()
        scene.destroy(early)
        add(dim, scene, "lime", x=20)
        scene.step()
    seen = [[is_clear_of_the_edges(where(picture, k)) for k in (0, 1)] for picture in film]
    assert seen == [[False, False], [False, False], [True, False], [False, True]]


def test_a_followed_body_stays_in_the_middle(dim):
    scene = tumble.Scene()
    add_floor(dim, scene)
    thing = add(dim, scene, "red", y=0.5, vx=40)
    for picture in filmed(scene, 100, follow=thing, fps=4):
        pixels = where(picture)
        assert pixels.mean(axis=0) + 0.5 == approx((45, 60), abs=1.5)
        assert np.ptp(pixels[:, 0]) > SIZE[1] / 6


def test_a_trail_is_the_parabola_and_a_short_one_only_its_end(dim):
    size = (400, 400)
    camera = RenderCamera.planar((5, 2), 12, size)
    if dim.n == 3:
        camera = RenderCamera.looking_at((5, 2, 0), (5, 2, 20), size)
    for seconds, start in ((True, 0), (0.5, 7.5)):
        scene = tumble.Scene()
        add(dim, scene, "red", vx=5, vy=9.81, radius=0.01)
        *_, last = filmed(scene, 100, size=size, camera=camera, trails=seconds, fps=10)
        x, y, _ = camera.unproject(where(last)[:, ::-1] + 0.5).T
        assert (x.min(), x.max()) == (approx(start, abs=0.6), approx(10, abs=0.15))
        assert abs(y - 9.81 * (x / 5 - (x / 5) ** 2 / 2)).max() < 0.3


def test_a_teleport_leaves_no_trail(dim):
    scene = tumble.Scene(gravity=(0, 0, 0))
    thing = add(dim, scene, "red", vx=1)
    with tumble.film(scene, size=SIZE, background="black", trails=True) as film:
        run(scene, 4)
        thing.transform.position = 20, 0, 0
        run(scene, 4)
    *_, last = film
    assert not (abs(where(last)[:, 1] - 60) < 20).any()


def test_arrows_keep_one_scale_through_a_run():
    world = tumble.World2D()
    world.add_rigidbody(tumble.Circle(0.05))
    film = filmed(world, 50, size=(200, 400), arrows="velocity", fps=5, target=(0, -4), span=12)
    heights = [np.ptp(np.nonzero(p[..., 2] > p[..., 0] + 120.0)[0]) for p in list(film)[2:]]
    assert np.divide(heights, heights[-1]) == approx([0.4, 0.6, 0.8, 1], abs=0.06)  # v = g t


@pytest.mark.parametrize(("rate", "speed", "frames"), [(50, 1, 26), (60, 1, 31), (60, 0.5, 61)])
@pytest.mark.parametrize("ending", ["gif", "mp4"])
def test_a_video_plays_for_as_long_as_its_run(tmp_path, ending, rate, speed, frames):
    world = tumble.World2D(fixed_delta_time=1 / rate, gravity=(0, 0))
    world.add_rigidbody(tumble.Circle(0.5), velocity=(9, 0))
    path = tmp_path / f"run.{ending}"
    pictures = list(filmed(world, rate, path, speed=speed))
    if ending == "gif":
        with Image.open(path) as image:
            assert image.info["loop"] == 0
            read = [
                (np.array(f.convert("RGB")), f.info["duration"])
                for f in ImageSequence.Iterator(image)
            ]
        starts = np.cumsum([0] + [duration for _, duration in read[:-1]]) / 1000
    else:
        with av.open(path) as video:
            read = [(frame.to_ndarray(format="rgb24"), frame.time) for frame in video.decode()]
        starts = [time for _, time in read]
    assert starts == approx(np.linspace(0, 1 / speed, frames), abs=0.0051)
    for (found, _), picture in zip(read, pictures, strict=True):
        assert abs(found.astype(int) - picture).mean() < (0.05 if ending == "gif" else 2)


def test_a_gif_keeps_its_background_exactly_and_a_notebook_plays_it(dim, tmp_path):
    scene = tumble.Scene()
    add(dim, scene, "red")
    film = filmed(scene, 4, background="white", arrows=("velocity", "force"))
    data = base64.b64decode(film._repr_html_().split(",")[1].rstrip('">'))
    with Image.open(io.BytesIO(data)) as image:
        assert image.n_frames == 3 and max(image.convert("RGB").getcolors())[1] == (255, 255, 255)


@pytest.mark.parametrize("steps", [0, 3])
def test_an_image_is_the_end_of_the_run(dim, tmp_path, steps):
    scene = tumble.Scene()
    add(dim, scene, "red", vx=20)
    view = {"target": (0, 0, 0), "span": 5, "background": "black"}
    film = filmed(scene, steps, tmp_path / "end.png", **view)
    now = tumble.render(scene, SIZE, **view)
    run(scene, 5)
    for name in ("again.gif", "again.mp4", "again.png"):
        film.save(tmp_path / name)
    for name in ("end.png", "again.png"):
        with Image.open(tmp_path / name) as image:
            assert (np.array(image) == now).all()


def test_a_recording_gives_the_film_that_its_run_did(dim):
    scene = tumble.Scene()
    add_floor(dim, scene)
    add(dim, scene, "red", y=2, vx=3)
    with tumble.record(scene) as recorder:
        live = filmed(scene, 21, trails=True)
    recording = recorder.read()
    replayed = tumble.film(recording.render_frames(), size=SIZE, background="black", trails=True)
    assert abs(np.array(list(live), int) - list(replayed)).mean() < 0.01
    with pytest.raises(ValueError, match="no forces"):
        tumble.film(recording.render_frames(), arrows="force")


def test_filming_changes_no_result_and_goes_on_through_a_rewind(dim):
    worlds = [dim.world(), dim.world()]
    for world in worlds:
        dim.floor(world)
        dim.add(world, dim.cube(), y=0.6, vx=2)
    start = worlds[0].snapshot()
    with tumble.film(worlds[0], trails=True, arrows="force") as film:
        run(worlds[0], 10)
        worlds[0].restore(start)
        run(worlds[0], 20)
    run(worlds[1], 20)
    assert len(film) == 16 and worlds[0].state_hash() == worlds[1].state_hash()
    assert worlds[0]._observers.members == ()


def test_a_failed_run_leaves_the_old_file(tmp_path):
    path = tmp_path / "run.gif"
    path.write_text("kept")
    with pytest.raises(KeyError), tumble.film(tumble.World(), path):
        raise KeyError
    assert [file.read_text() for file in tmp_path.iterdir()] == ["kept"]


def test_a_film_that_is_full_ends_with_a_warning(tmp_path, monkeypatch):
    monkeypatch.setattr(image_files, "_MAX_GIF_PIXELS", 3 * SIZE[0] * SIZE[1])
    with pytest.warns(tumble.PhysicsWarning, match="ends at 0.08 s"):
        assert len(filmed(tumble.World(), 20, tmp_path / "run.gif")) == 3
    with pytest.raises(ValueError, match="holds 3 frames, not 11"):
        filmed(tumble.World(), 20).save(tmp_path / "run.gif")


@pytest.mark.parametrize(
    ("options", "error", "words"),
    [
        ({"path": "run.avi"}, ValueError, "must end in"),
        ({"path": "nowhere/run.gif"}, FileNotFoundError, "nowhere"),
        ({"path": "run.mp4", "size": (101, 50)}, ValueError, "even"),
        ({"path": 3}, TypeError, "path must be"),
        ({"speed": 0}, ValueError, "speed"),
        ({"fps": 60}, ValueError, "at most 50"),
        ({"trails": -1}, ValueError, "trails"),
        ({"eye": (1, 2, 3)}, ValueError, "no eye"),
        ({"follow": "Ball"}, TypeError, "follow must be"),
        ({"follow": tumble.World2D().add_rigidbody()}, ValueError, "not in the world"),
        ({"follow": tumble.Scene().create("Rock")}, ValueError, "'Rock' has none"),
        ({"subject": "run.tumble-rec"}, TypeError, "subject must be"),
        ({"subject": []}, ValueError, "no frames"),
    ],
)
def test_bad_options_are_refused_before_the_run(options, error, words):
    world = tumble.World2D()
    with pytest.raises(error, match=words):
        tumble.film(**{"subject": world} | options)
    assert world._observers.members == ()


@pytest.mark.parametrize("is_recorded", [False, True])
@pytest.mark.parametrize("start", [2.1, 2.2, 2.3])
def test_a_trail_reaches_the_floor_in_a_bounce_between_frames(dim, is_recorded, start):
    scene, bouncy = (
        tumble.Scene(gravity=(0, 0, 0)),
        tumble.PhysicsMaterial(friction=0, bounciness=1),
    )
    add_floor(dim, scene)
    add(dim, scene, "red", -2, start, vx=20, vy=-20, radius=0.05)
    world = scene.world if dim.n == 3 else scene.world2d
    for collider in world.colliders:
        collider.material = bouncy
    size = (400, 400)
    camera = RenderCamera.planar((0, 1), 4, size)
    if dim.n == 3:
        camera = RenderCamera.looking_at((0, 1, 0), (0, 1, 6), size)
    options = {"size": size, "camera": camera, "trails": True, "fps": 5, "background": "black"}
    extractor = FrameExtractor(scene, interpolate=False)
    frames = [extractor.extract()]
    with tumble.film(scene, **options) as film:
        for _ in range(10):
            scene.step()
            frames.append(extractor.extract())
    *_, last = tumble.film(frames, **options) if is_recorded else film
    x, y, _ = camera.unproject(where(last)[:, ::-1] + 0.5).T
    # It comes and goes at 45°, and turns a radius above the floor.
    assert y.min() == approx(0.05, abs=0.03)
    assert abs(y - 0.05 - abs(x - (start - 2.05))).max() < 0.1


def test_a_long_run_keeps_evenly_spaced_steps_for_its_trails(monkeypatch):
    monkeypatch.setattr(trails, "MAX_POINTS", 200)
    world = tumble.World2D()
    world.add_rigidbody(tumble.Circle(1))
    times = [sample.time for sample in filmed(world, 100, trails=True)._steps.samples]
    assert np.diff(times) == approx(8 * 0.02) and times[-1] > 2 - 8 * 0.02


@pytest.mark.parametrize(
    "make", [tumble.Vehicle.car, tumble.Ragdoll.humanoid, tumble.CharacterController]
)
def test_a_kit_is_followed_and_coloured_as_its_bodies(make):
    world = tumble.World(gravity=(0, 0, 0))
    world.add_rigidbody(tumble.Sphere(1), position=(-50, 0, 0))
    kit, colors = make(world, (50, 0, 0)), {}
    colors[kit] = "red"
    frame = FrameExtractor(world, colors=colors).extract()
    assert ((frame.colors == (255, 0, 0, 255)).all(axis=1) == (frame.positions[:, 0] > 0)).all()
    *_, last = filmed(world, 2, follow=kit, colors=colors)
    assert where(last).mean(axis=0) == approx((45, 60), abs=8)
