"""Recordings as pages, in a notebook and in the player, judged by what real Chromium draws."""

import contextlib
import threading

import pytest
from dimensions import DIMENSIONS, run
from pytest import approx
from recorded_runs import NAME
from visitor import Viewer, opened
from watching import until

import tumble
from tumble.debugger.recording import page as pages
from tumble.debugger.recording.player import Player
from tumble.demos import DEMOS


def relay(dim, path=None):
    """A box goes right for 2 s and is removed. Nothing is there until, at 3 s, a ball is."""
    world = dim.world(gravity=0, fixed_delta_time=0.1, allow_sleep=False)
    box = dim.add(world, dim.cube(2), x=-2, vx=2, name=NAME)
    with tumble.record(world, path) as recorder:
        run(world, 20)
        world.remove(box)
        run(world, 9)
        dim.add(world, dim.ball(1), name="Ball")
        run(world, 11)
    return recorder


def clock(viewer):
    return viewer.frame.locator("input").first


def stopped(viewer):
    """Waits for an exported page to play, and stops it."""
    until(lambda: float(clock(viewer).input_value()) > 0)
    viewer.frame.locator("button:has(.tabler-icon-player-pause-filled)").click()
    viewer.await_frame()
    return viewer


def seek(viewer, seconds, place):
    """Goes to a time at which a collider is at `place`."""
    clock(viewer).fill(str(seconds))
    viewer.await_drawn(place)


def test_the_page_plays_with_the_network_off(browser, dim, tmp_path):
    file = tmp_path / "<img src=x onerror=hacked=1>&amp;.html"
    relay(dim).save_html(file, labels=True)
    with opened(browser, file.as_uri(), offline=True) as page:
        assert page.title() == "<img src=x onerror=hacked=1>&amp; - Tumble"
        viewer = stopped(Viewer(page))
        for seconds, is_right in (
            (1.9, lambda at: at and at[0] > 240),
            (2.5, lambda at: at is None),
            (3.5, lambda at: at and abs(at[0] - 200) < 20),
            (0.1, lambda at: at and at[0] < 160),
        ):
            clock(viewer).fill(str(seconds))
            until(lambda is_right=is_right: is_right(viewer.orange()))


def test_a_drag_pans_an_exported_2d_page_and_a_seek_keeps_the_view(browser, tmp_path):
    relay(DIMENSIONS["2D"]).save_html(tmp_path / "run.html")
    with opened(browser, (tmp_path / "run.html").as_uri(), offline=True) as page:
        viewer = stopped(Viewer(page))
        seek(viewer, 1.55, (1, 0))
        viewer.pans((50, 50), (60, 40))
        panned = viewer.pixel((0, 0))
        seek(viewer, 0.55, (-1, 0))
        assert viewer.pixel((0, 0)) == approx(panned, abs=1)


def test_a_page_tells_the_time_of_a_late_run_and_ends_with_it(browser, tmp_path):
    world = DIMENSIONS["2D"].world(gravity=0, fixed_delta_time=0.1)
    run(world, 200)
    world.add_rigidbody(tumble.Circle(1))
    with tumble.record(world) as recorder:
        run(world, 16)
    recorder.save_html(tmp_path / "run.html")
    with opened(browser, (tmp_path / "run.html").as_uri(), offline=True) as page:
        viewer = stopped(Viewer(page))
        for seconds, text in (1.55, "21.500"), (0.05, "20.000"):
            clock(viewer).fill(str(seconds))
            viewer.reads(f"World time {text} s")
        length = float(page.locator("[role=slider]").get_attribute("aria-valuemax"))
        assert length == approx(1.6 + 1 / 60)


def test_the_car_is_in_view_all_through_its_export(browser, tmp_path):
    demo, file = DEMOS["car-2d"], tmp_path / "car.html"
    scene = demo.scene()
    with tumble.record(scene, every=5) as recorder:
        while scene.time.fixed_time < demo.seconds:
            scene.run_frame(scene.time.fixed_delta_time)
    recorder.save_html(file)
    frames = list(recorder.read())
    with opened(browser, file.as_uri(), (640, 400), offline=True) as page:
        viewer = stopped(Viewer(page))
        for frame in frames[:: len(frames) // 4]:
            car = frame.positions[frame.names.index("Car")]
            seek(viewer, round(frame.time + 0.01, 2), car)
            assert all(viewer.sees((car[0] + end, car[1])) for end in (-2, 2))


def test_the_camera_follows_a_journey_too_long_to_show_whole(browser, dim, tmp_path):
    world = dim.world(gravity=0, fixed_delta_time=0.1)
    dim.add(world, dim.cube(2), vx=100)
    with tumble.record(world) as recorder:
        run(world, 50)
    recorder.save_html(tmp_path / "run.html")
    with opened(browser, (tmp_path / "run.html").as_uri(), offline=True) as page:
        viewer = stopped(Viewer(page))
        for seconds, x in (4.05, 400), (1.05, 100):
            seek(viewer, seconds, dim.vec(x, 0))
            assert viewer.orange()[0] == approx(200, abs=10)


def test_a_notebook_plays_each_output_on_its_own(browser, tmp_path):
    notebook = tmp_path / "notebook.html"
    notebook.write_text("<!doctype html><body style='margin: 0'>")
    outputs = [relay(DIMENSIONS[name])._repr_html_() for name in ("2D", "3D")]
    assert not any("<script" in shown for shown in outputs)  # Each stays within its own frame.
    with opened(browser, notebook.as_uri(), (300, 980), offline=True) as page:
        for shown in outputs:  # As a notebook does, into a page that has already loaded.
            page.evaluate("html => document.body.insertAdjacentHTML('beforeend', html)", shown)
        flat, solid = (
            Viewer(page, element.content_frame()) for element in page.query_selector_all("iframe")
        )
        for viewer in flat, solid:
            clock(viewer).wait_for()
        seek(stopped(solid), 0.05, (-2, 0, 0))
        # Left alone, the other plays on: the box crosses its picture, and the run starts again.
        for side in 1, -1:
            until(lambda side=side: (at := flat.orange()) and side * (at[0] - 150) > 20)
        assert solid.orange()[0] < 130
        seek(stopped(flat), 1.55, (1, 0))
        flat.pans((40, 60), (30, 30))


def test_the_player_plays_seeks_steps_and_names_what_is_clicked(browser, tmp_path):
    file = tmp_path / "run.tumble-rec"
    relay(DIMENSIONS["3D"], file)
    file.write_bytes(file.read_bytes()[:-20])
    done = threading.Event()

    def play():
        while not done.wait(0.01):
            player.tick()

    with Player(tumble.Recording(file), port=0) as player, contextlib.ExitStack() as stack:
        assert player.url.startswith("http://127.0.0.1:")
        thread = threading.Thread(target=play)
        thread.start()
        stack.callback(thread.join)
        stack.callback(done.set)
        page = stack.enter_context(opened(browser, player.url, (800, 400)))
        viewer = Viewer(page)
        field = viewer.field
        assert field("Recording").input_value() == "run.tumble-rec (unfinished)"
        until(lambda: player.frame > 0)
        page.get_by_role("button", name="Back").click()
        page.get_by_role("button", name="Play", exact=True).wait_for()
        field("Frame").fill("4")
        until(lambda: field("Time").input_value() == "0.400 s")
        page.get_by_role("button", name="Next").click()
        until(lambda: field("Time").input_value() == "0.500 s")
        viewer.await_drawn((-1, 0, 0))
        assert viewer.pixel((0, 0, 0)) == approx((400, 200), abs=5)
        page.mouse.click(*viewer.pixel((-1, 0, 0)))
        until(field("Selected").input_value)
        assert field("Selected").input_value().startswith(NAME[:44])
        assert field("Position").input_value() == "-1.000, 0.000, 0.000"


def test_a_long_run_is_thinned_with_a_warning(dim):
    world = dim.world()
    world.add_rigidbodies(dim.cube(), [dim.vec(2 * x, 0) for x in range(10)])
    with tumble.record(world) as recorder:
        run(world, 120)
    assert pages._chosen_frames(recorder.read(), 1e9) == list(range(121))
    with pytest.warns(tumble.PhysicsWarning, match="5 of the recording's 121 frames"):
        assert pages._chosen_frames(recorder.read(), 1600) == [0, 30, 60, 90, 120]


def test_what_cannot_be_exported_is_named_and_nothing_is_lost(dim, tmp_path):
    file, html = tmp_path / "run.tumble-rec", tmp_path / "run.html"
    html.write_text("old")
    with tumble.record(dim.world(), file) as recorder:
        assert recorder._repr_html_() is None
        with pytest.raises(tumble.TumbleError, match="no whole frame"):
            recorder.save_html(html)
    with pytest.raises(ValueError, match="the recording itself"):
        recorder.save_html(file)
    assert html.read_text() == "old"
    recorder.save_html(html)  # An empty world has one frame, with nothing in it.
    assert "<title>run - Tumble</title>" in html.read_text(encoding="utf-8")
