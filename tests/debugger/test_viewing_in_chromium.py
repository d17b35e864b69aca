"""The live page's camera and colours, and its address."""

import itertools

import numpy as np
import pytest
from dimensions import DIMENSIONS
from pytest import approx
from visitor import Viewer, opened, visiting
from watching import until

import tumble
from tumble.demos import DEMOS

FLAT = DIMENSIONS["2D"]


def flat_debugger(gravity=-9.81):
    world = FLAT.world(gravity)
    FLAT.floor(world)
    FLAT.add(world, FLAT.cube(), 0, 0.5)
    return tumble.Debugger(world, port=0, paused=True)


@pytest.mark.parametrize("gravity", [-9.81, 9.81], ids=["y up", "y down"])
def test_every_drag_and_key_pans_a_2d_view_and_none_tilts_it(browser, gravity):
    with visiting(browser, flat_debugger(gravity)) as user:
        user.await_drawn((0, 0.5))
        (x, y), direction, keyboard = user.pixel((0, 0)), user.direction, user.page.keyboard
        assert user.pixel((1, 0))[0] > x and (user.pixel((0, 1))[1] - y) * gravity > 0
        user.pans(user.pixel((1, -0.5)), (40, 20))  # On the floor.
        user.pans(user.pixel((1, 1.5)), (-30, 30))  # In the sky.
        user.pans(user.pixel((0, 0.5)), (20, -30), "right")  # On the body.
        keyboard.down("Shift")
        user.pans(user.pixel((1, 1.5)), (-30, -20))
        keyboard.up("Shift")
        step = 0.05 * user.canvas["height"]
        for key, shift in ("ArrowLeft", (step, 0)), ("ArrowUp", (0, step)), ("s", (0, -step)):
            wanted = approx(np.add(user.pixel((0, 0)), shift), abs=0.1)
            keyboard.press(key)
            until(lambda wanted=wanted: user.pixel((0, 0)) == wanted)
            assert user.direction == approx(direction, abs=1e-6)


def test_a_late_report_of_the_camera_changes_no_move(browser):
    """The server's idea of the camera is as stale as can be: no report reaches it any more."""
    with visiting(browser, flat_debugger()) as user:
        user.await_drawn((0, 0.5))
        home = user.pixel((0, 0))
        user.page.evaluate("""() => {
            const viewer = window.__viserMutable, send = viewer.sendMessage;
            viewer.sendMessage = message => message.type === "ViewerCameraMessage" || send(message);
        }""")
        user.pans((100, 100), (50, 0), "right")
        user.pans((100, 100), (50, 30))
        user.press("Show all")
        until(lambda: user.pixel((0, 0)) == approx(home, abs=0.1))


def test_the_keys_that_move_the_slider_leave_a_3d_camera_alone(browser):
    world = tumble.World()
    world.add_rigidbody(tumble.Sphere(1))
    with visiting(browser, tumble.Debugger(world, port=0, paused=True)) as user:
        direction = user.direction
        user.step(world.fixed_delta_time)
        user.page.get_by_role("slider").first.focus()
        user.page.keyboard.down("ArrowLeft")
        user.reads("Rewound")
        user.await_frame()
        user.page.keyboard.up("ArrowLeft")
        assert user.direction == approx(direction, abs=1e-6)


def test_a_2d_view_stays_true_when_zoomed_far_in_and_out(browser):
    def pixels_per_metre():
        return user.pixel((1, 0))[0] - user.pixel((0, 0))[0]

    def zoom(notches, has_arrived):
        for _ in range(abs(notches)):
            user.page.mouse.wheel(0, 1000 * np.sign(notches).item())
        until(has_arrived)

    with visiting(browser, flat_debugger()) as user:
        user.await_drawn((0, 0.5))
        start, height = pixels_per_metre(), user.canvas["height"]
        user.page.mouse.move(*user.pixel((0.3, 0.5)))
        zoom(-20, lambda: pixels_per_metre() > 200 * start)
        user.await_frame()
        assert user.orange()
        until(lambda: pixels_per_metre() == approx(height / 0.01, rel=1e-3))  # It shows 1 cm.
        user.page.evaluate("tumble.lookAt(0.503, 0.5, 0)")  # Layers must not stand out sideways.
        user.await_frame()
        red, _, blue = user.screenshot()[int(height) // 2].T
        side = np.flatnonzero(red > blue + 0.3).max(initial=-1)
        assert side > 0 and side == approx(user.pixel((0.5, 0.5))[0], abs=5)
        zoom(40, lambda: pixels_per_metre() < start / 99)
        user.await_frame()
        x, y = np.round(user.pixel((0, -5))).astype(int)
        picture = user.screenshot()
        assert abs(picture[y, x] - picture[0, 0]).max() > 0.05  # The floor is still there.


@pytest.mark.parametrize("name", ["pyramid", "pyramid-2d"])
def test_a_demo_opens_with_every_body_in_view(browser, name):
    demo = DEMOS[name]
    scene = demo.scene()
    debugger = tumble.Debugger(scene, port=0, paused=True)
    debugger._page.aim(demo.target, demo.eye, demo.span)  # As `tumble view` does.
    with visiting(browser, debugger) as user:
        for thing in "Ball", "Crate 1.7", "Crate 7.1":
            low, high = scene.find(thing).colliders[0].bounds
            assert all(map(user.sees, itertools.product(*zip(low, high, strict=True))))


def test_each_seam_shows_between_thousands_of_like_boxes(browser, dim):
    world = dim.world()
    world.add_rigidbodies(dim.cube(), [dim.vec(x, 0) for x in range(8)])
    debugger = tumble.Debugger(world, port=0, paused=True)
    debugger._page.aim(dim.vec(3.5, 0), *(((3.5, 0, 12), None) if dim.n == 3 else (None, 8)))
    with visiting(browser, debugger, sharpness=1) as user:
        far = [dim.vec(x, 1000) for x in range(3100)]
        user.ask(lambda: world.add_rigidbodies(dim.cube(), far))
        user.await_drawn(far[-1])
        red = user.screenshot()[..., 0]
        for seam in np.arange(7) + 0.5:
            x, y = np.round(user.pixel(dim.vec(seam, 0, 0.5))).astype(int)
            assert red[y, x - 2 : x + 3].min() < 0.9 * min(red[y, x - 8], red[y, x + 8])


def test_a_z_up_world_is_upright_and_orbits_about_z_live_and_exported(browser, tmp_path):
    def check(viewer):
        viewer.await_drawn((0, 0, 0))
        (x, y), (top_x, top_y) = viewer.pixel((0, 0, 0)), viewer.pixel((0, 0, 1))
        assert top_x == approx(x, abs=5) and top_y < y - 10
        red = viewer.screenshot()[..., 0]
        top, side = (np.round(viewer.pixel(p)).astype(int) for p in ((0, 0, 0.5), (0, -0.5, 0)))
        assert red[top[1], top[0]] > red[side[1], side[0]]  # The sun is above.
        before = viewer.direction
        viewer.drag((20, 100), (80, 100))
        viewer.page.mouse.up()
        until(lambda: abs(viewer.direction[0] - before[0]) > 0.2)
        assert viewer.direction[2] == approx(before[2], abs=1e-4)

    world = tumble.World(gravity=(0, 0, -9.81))
    world.add_rigidbody(tumble.Box((1, 1, 1)))
    with tumble.record(world) as recorder:
        pass
    recorder.save_html(tmp_path / "run.html")
    with visiting(browser, tumble.Debugger(world, port=0, paused=True)) as user:
        check(user)
    with opened(browser, (tmp_path / "run.html").as_uri()) as page:
        check(Viewer(page))


def test_a_body_with_no_collider_is_a_dot_and_black_neighbours_have_a_seam(browser, dim):
    def is_dot_drawn():
        x, y = np.round(user.pixel(dim.vec(0, 1.5))).astype(int)
        is_white = user.screenshot()[y - 20 : y + 20, x - 20 : x + 20].min(axis=2) > 0.8
        return is_white[20, 20] and 30 < is_white.sum() < 100  # 9 pixels across.

    scene = tumble.Scene()
    for x, color in (-0.5, "black"), (0.5, "navy"):
        crate = scene.create("Crate", position=(x, 0, 0), color=color)
        crate.add_collider(dim.cube())
        crate.add_rigidbody()
    point = scene.create("Point", position=(0, 1.5, 0))
    (point.add_rigidbody if dim.n == 3 else point.add_rigidbody2d)()
    debugger = tumble.Debugger(scene, port=0, paused=True)
    debugger._page.aim(dim.vec(0, 0), *(((0, 0, 12), None) if dim.n == 3 else (None, 8)))
    with visiting(browser, debugger, sharpness=1) as user:
        user.await_drawn((0.5, 0))
        until(is_dot_drawn)
        red = user.screenshot()[..., 0]
        x, y = np.round(user.pixel(dim.vec(0, 0, 0.5))).astype(int)
        assert red[y, x - 2 : x + 3].min() < 0.9 * min(red[y, x - 8], red[y, x + 8])
        user.ask(lambda: scene.destroy(point))
        user.step(scene.time.fixed_delta_time)
        until(lambda: not is_dot_drawn())


def test_off_loopback_the_page_works_only_with_its_secret(browser):
    world = FLAT.world()
    debugger = tumble.Debugger(world, host="0.0.0.0", port=0, paused=True)
    with visiting(browser, debugger) as user:
        user.step(world.fixed_delta_time)
        user.page.reload()
        user.reads("Paused")
        with opened(browser, f"http://127.0.0.1:{debugger._server.get_port()}") as stranger:
            assert stranger.inner_text("body").startswith("Open the whole address")
