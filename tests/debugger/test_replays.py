"""Recordings as pages, in a notebook and in the player, judged by what real Chromium draws."""

import contextlib
import io
import re
import threading

import numpy as np
import pytest
from dimensions import DIMENSIONS, run
from matplotlib.image import imread
from recorded_runs import NAME
from watching import PATIENCE, chromium, until

import tumble
from tumble.debugger.recording import page as pages
from tumble.debugger.recording.player import Player

NO_NOTICES = ".mantine-Notifications-root { display: none }"


@pytest.fixture(scope="module")
def browser():
    with chromium() as started:
        yield started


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


@contextlib.contextmanager
def visiting(browser, address, width=400, **options):
    with browser.new_context(viewport={"width": width, "height": 400}, **options) as context:
        page, addresses, errors = context.new_page(), [], []
        page.set_default_timeout(1000 * PATIENCE)
        page.on("request", lambda request: addresses.append(request.url))
        page.on("websocket", lambda socket: addresses.append(socket.url.replace("ws", "http", 1)))
        page.on("pageerror", lambda error: errors.append(error))
        page.on("console", lambda m: "Content Security" in m.text and errors.append(m.text))
        page.goto(address)
        yield page
        assert not any(frame.evaluate("window.hacked") for frame in page.frames)
    assert errors == []
    assert all(
        a.startswith((address.partition("?")[0].rstrip("/"), "data:", "blob:")) for a in addresses
    )


def orange(page, frame=None):
    """The middle of what is drawn as awake, in pixels; None if nothing is."""
    box = (frame or page).locator("canvas").first.bounding_box()
    box["height"] -= 2
    red, _, blue = imread(io.BytesIO(page.screenshot(clip=box)))[..., :3].transpose(2, 0, 1)
    rows, columns = np.nonzero(red > blue + 0.3)
    return (columns.mean() + box["x"], rows.mean() + box["y"]) if len(rows) > 300 else None


def test_the_page_plays_with_the_network_off(browser, dim, tmp_path):
    file = tmp_path / "<img src=x onerror=hacked=1>&amp;.html"
    relay(dim).save_html(file, labels=True)
    with visiting(browser, f"{file.as_uri()}?fixedDpr=0.5", offline=True) as page:
        assert page.title() == "<img src=x onerror=hacked=1>&amp; - Tumble"
        page.add_style_tag(content=NO_NOTICES)
        clock = page.locator("input").first
        until(lambda: float(clock.input_value()) > 0)
        page.keyboard.press("Space")

        def seek(seconds, is_right):
            clock.fill(str(seconds))
            until(lambda: is_right(orange(page)))

        seek(1.9, lambda at: at and at[0] > 240)
        seek(2.5, lambda at: at is None)
        seek(3.5, lambda at: at and abs(at[0] - 200) < 20)
        seek(0.1, lambda at: at and at[0] < 160)


def test_a_notebook_plays_it(browser, tmp_path):
    notebook = tmp_path / "notebook.html"
    shown = relay(DIMENSIONS["2D"])._repr_html_()
    assert "<script" not in shown  # All of it stays within its own frame.
    notebook.write_text(f"<!doctype html><body>{shown}</body>", encoding="utf-8")
    with visiting(browser, notebook.as_uri(), offline=True) as page:
        frame = until(lambda: page.frames[1:])[0]
        until(lambda: float(frame.locator("input").first.input_value()) > 0)
        frame.add_style_tag(content=NO_NOTICES)
        until(lambda: orange(page, frame))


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
        page = stack.enter_context(visiting(browser, f"{player.url}/?fixedDpr=0.5", width=800))
        page.add_style_tag(content=NO_NOTICES)

        def field(label):
            name = page.locator("label", has_text=re.compile(f"^{label}$"))
            row = name.locator("xpath=ancestor::div[.//input[not(@type='hidden')]][1]")
            return row.locator("input:not([type=hidden])").first

        assert field("Recording").input_value() == "run.tumble-rec (unfinished)"
        until(lambda: player.frame > 0)
        page.get_by_role("button", name="Back").click()
        page.get_by_role("button", name="Play", exact=True).wait_for()
        field("Frame").fill("4")
        until(lambda: field("Time").input_value() == "0.400 s")
        page.get_by_role("button", name="Next").click()
        until(lambda: field("Time").input_value() == "0.500 s")
        eye = next(iter(player._server.get_clients().values())).camera
        assert eye.look_at == pytest.approx((0, 0, 0), abs=0.1)
        until(field("Selected").input_value, retry=lambda: page.mouse.click(360, 200))
        assert field("Selected").input_value().startswith(NAME[:44])
        assert field("Position").input_value() == "-1.000, 0.000, 0.000"


def test_a_long_run_is_thinned_with_a_warning(dim):
    world = dim.world()
    world.add_rigidbodies(dim.cube(), [dim.vec(2 * x, 0) for x in range(10)])
    with tumble.record(world) as recorder:
        run(world, 120)
    assert pages._chosen_frames(recorder.read(), 1e9) == (list(range(121)), True)
    with pytest.warns(tumble.PhysicsWarning, match="5 of the recording's 121 frames"):
        assert pages._chosen_frames(recorder.read(), 1600) == ([0, 30, 60, 90, 120], False)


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
