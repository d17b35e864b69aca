"""Selecting, typing, dragging and rewinding, in the ways that a new user gets them wrong."""

import contextlib
import json
import math

import numpy as np
import pytest
from dimensions import DIMENSIONS, DT, run
from pytest import approx
from visitor import Visitor, opened, visiting
from watching import until

import tumble

FLAT = DIMENSIONS["2D"]


def paused(subject):
    return tumble.Debugger(subject, port=0, paused=True)


def crate_on_floor(dim, y=0.5, **settings):
    world = dim.world(allow_sleep=False)
    dim.floor(world, name="Floor")
    return world, dim.add(world, dim.cube(), 0, y, name="Crate", **settings)


def test_a_finding_selects_its_own_subject_and_not_a_namesake(browser):
    scene = tumble.Scene()
    for x, mass in (0, 1), (3, 2), (6, 3):
        crate = scene.create("Crate", position=(x, 0, 0))
        crate.add_collider(tumble.Box((1, 1, 1)))
        body = crate.add_rigidbody(mass=mass)
        body.collision_detection = tumble.CollisionDetection.DISCRETE
        body.velocity = (0, 0, 500 * (mass > 1))
    with visiting(browser, paused(scene)) as user:
        buttons = user.page.get_by_role("button", name="Select Crate")
        for row, mass in (0, "2"), (1, "3"):
            user.open_tab("Doctor")
            if row == 0:
                user.press("Examine")
            buttons.nth(row).click()
            user.open_tab("Inspect")
            user.has("Mass", mass)
        until(lambda: user.pixel((6, 0, 0))[0] == approx(user.canvas["width"] / 2, abs=1))


def test_a_finding_selects_an_object_that_has_no_collider(browser):
    class Alarm(tumble.Behaviour):
        def on_trigger_enter(self, other):
            pass

    scene = tumble.Scene()
    scene.create("Floor").add_collider(tumble.Box((1, 1, 1)))
    bell = scene.create("Bell", position=(7, 8, 9))
    bell.add_behaviour(Alarm())
    with visiting(browser, paused(scene)) as user:
        user.open_tab("Doctor")
        user.press("Examine")
        user.press("Select Bell")
        user.reads("It has no collider or body of its own.")  # Its tab has opened.
        user.has("Position", "7, 8, 9")
        until(lambda: user.sees((7, 8, 9)))
        user.enter("Position", "1 2 3")
        until(lambda: bell.transform.position == (1, 2, 3))


def test_an_error_is_in_sight_until_something_succeeds(browser):
    world, crate = crate_on_floor(FLAT)
    with visiting(browser, paused(world)) as user:
        user.find("Crate")
        user.enter("Layer", "nowhere")  # The last field, so the panel has scrolled.
        error = user.text("'nowhere'")
        box = error.bounding_box()
        middle = [box["x"] + box["width"] / 2, box["y"] + box["height"] / 2]
        assert error.evaluate("(e, at) => e.contains(document.elementFromPoint(...at))", middle)
        notice = user.page.get_by_text("Software WebGL rendering detected")
        assert notice.count() == 1 and not notice.is_visible()
        user.has("Layer", "Default")
        user.enter("Mass", "5.0")
        user.has("Mass", "5")
        assert crate.mass == 5 and not error.is_visible()


@pytest.mark.parametrize("way_out", ["Escape", "a click elsewhere"])
def test_text_that_was_abandoned_is_never_applied(browser, way_out):
    world, crate = crate_on_floor(FLAT)
    with visiting(browser, paused(world)) as user:
        user.find("Crate")
        user.field("Position").fill("9, 9")
        if way_out == "Escape":
            user.page.keyboard.press("Escape")
            user.has("Position", "0, 0.5")
        user.press("Go on")
        user.reads("Running")
        user.press("Pause")
        user.reads("Paused")
        user.enter("Mass", "7")
        until(lambda: crate.mass == 7)
        assert user.ask(lambda: crate.position) == approx((0, 0.5), abs=0.01)


def test_fast_typing_is_applied_whole_while_the_values_change(browser):
    world = FLAT.world(gravity=0, allow_sleep=False)
    crate = FLAT.add(world, FLAT.cube(), vx=0.01, name="Crate")
    with visiting(browser, tumble.Debugger(world, port=0)) as user:
        user.find("Crate")
        user.field("Mass").select_text()
        user.page.keyboard.type("324\n")
        until(lambda: crate.mass != 1)
        assert user.ask(lambda: crate.mass) == 324

        user.field("Max angular velocity").select_text()
        user.page.keyboard.type("inf\n")  # Outside a field, N is the key that steps.
        until(lambda: crate.max_angular_velocity == math.inf)
        assert not user.ask(lambda: user.session.is_paused)

        # Several fields go together, and neither is overwritten as the body moves on.
        user.field("Position").fill("0, 2")
        user.field("Mass").fill("8")
        shown = user.text("s · Running").inner_text()
        until(lambda: user.text("s · Running").inner_text() != shown)
        assert user.field("Position").input_value() == "0, 2"
        user.page.keyboard.press("Enter")
        until(lambda: crate.mass == 8)
        assert user.ask(lambda: crate.position.y) == 2


def test_an_edit_survives_step_back_and_go_on(browser):
    world, crate = crate_on_floor(FLAT)
    with visiting(browser, paused(world)) as user:
        user.find("Crate")
        user.step(DT)
        user.enter("Mass", "7")
        until(lambda: crate.mass == 7)
        user.step(2 * DT)
        user.press("Back")
        user.reads("Rewound")
        user.press("Go on")
        user.reads("Running")
        assert user.ask(lambda: crate.mass) == 7


def test_a_click_that_slips_keeps_the_later_history_and_a_drag_does_not(browser):
    world, crate = crate_on_floor(FLAT)
    debugger = tumble.Debugger(world, port=0)
    run(world, 20)
    debugger.pause()
    with visiting(browser, debugger) as user:
        history = user.session.history
        user.open_tab("Inspect")
        user.field("Rewind").fill("-10")
        user.reads("Rewound")
        x, y = user.place_of(crate)
        user.drag((x, y), (x, y - 4))
        user.page.mouse.up()
        user.has("Mass", "1")  # It was selected.
        assert user.ask(lambda: (history.back, len(history.entries))) == (10, 21)
        user.lift(crate, 1)
        user.drop()
        assert user.ask(lambda: (history.back, len(history.entries))) == (0, 11)


def test_a_drag_in_a_pause_slides_along_the_floor(browser, dim):
    world, crate = crate_on_floor(dim, y=1.5)
    with visiting(browser, paused(world)) as user:
        user.drag(user.place_of(crate), user.pixel(dim.vec(1, -0.7)))
        user.drop()
        assert crate.position.y == approx(0.5, abs=0.002) and crate.position.x > 0.5


def test_an_upright_body_reads_zero(browser, dim):
    world, crate = crate_on_floor(dim)
    with visiting(browser, paused(world)) as user:
        user.find("Crate")
        for angle, text in (-30, "-30"), (-1e-5, "0"), (10, "10"), (-0.0, "0"), (360, "0"):
            user.ask(lambda angle=angle: setattr(crate, "rotation", dim.rotation(angle)))
            user.has("Rotation", text if dim.n == 2 else f"0, 0, {text}")


def test_search_tells_namesakes_apart_and_reaches_them_all(browser):
    world = FLAT.world()
    for number in range(1, 9):
        FLAT.add(world, FLAT.cube(), x=2 * (number // 2), mass=number, name="Crate")
    with visiting(browser, paused(world)) as user:
        user.open_tab("Inspect")
        user.page.get_by_role("textbox", name="Search").fill("crate")
        buttons = user.page.get_by_role("button", name="Crate")
        until(lambda: buttons.count() == 6)
        assert len(set(buttons.all_inner_texts())) == 6
        user.press("Crate #3 at 2, 0")
        user.has("Mass", "3")
        user.press("1 to 6 of 8: show others")
        user.press("Crate #8 at 8, 0")
        user.has("Mass", "8")


def test_the_trace_holds_the_steps_that_are_shown(browser, tmp_path):
    def saved_steps():
        with user.page.expect_download() as download:
            user.press("Save a Chrome trace")
        download.value.save_as(tmp_path / "trace.json")
        events = json.loads((tmp_path / "trace.json").read_text())["traceEvents"]
        return sum(event["name"] == "Solver" for event in events)

    world, _ = crate_on_floor(FLAT)
    with visiting(browser, paused(world)) as user:
        user.open_tab("Profile")
        user.field("Measure").check()
        user.reads("Waiting for a step")
        user.step(DT)
        user.step(2 * DT)
        user.reads("over 2 steps")
        user.field("Measure").uncheck()
        until(lambda: len(world._observers.members) == 1)
        user.field("Measure").check()
        user.reads("Waiting for a step")
        assert saved_steps() == 2
        user.step(3 * DT)
        user.reads("over 1 steps")
        assert saved_steps() == 1


def test_early_clicks_are_not_lost(browser):
    """No control moves when the program first answers, and a busy page drops no click."""
    names = "Contacts", "Velocities", "Bounds"
    with paused(crate_on_floor(FLAT)[0]) as debugger, contextlib.ExitStack() as stack:
        with debugger._session._lock:  # As in a long step.
            page = stack.enter_context(opened(browser, debugger.url, (800, 640), 0.4))
            user = Visitor(page, debugger)
            until(lambda: user.field("Bounds").is_visible() and user.canvas["width"] < 500)
            place = user.field("Bounds").bounding_box()
            # No timer can fire between these, as when clicks have queued up behind a slow frame.
            page.evaluate(
                "async boxes => { for (const box of boxes) await box.click() }",
                [user.field(name).element_handle() for name in names],
            )
        user.reads(" kept in ")
        user.reads("the program is taking no steps")
        assert user.field("Bounds").bounding_box() == approx(place, abs=1)
        until(lambda: all(debugger._page._view_options._checkboxes[name].value for name in names))


def test_bounds_show_before_the_first_step(browser):
    world = FLAT.world()
    FLAT.add(world, FLAT.ball(1))
    with visiting(browser, paused(world), sharpness=1) as user:
        user.await_drawn((0, 0))
        x, y = np.round(user.pixel((1, 0.9))).astype(int)  # On the box, and far from the disc.

        def contrast():
            return np.ptp(user.screenshot()[y, x - 3 : x + 4, 2])

        assert contrast() < 0.02
        user.field("Bounds").check()
        until(lambda: contrast() > 0.1)
