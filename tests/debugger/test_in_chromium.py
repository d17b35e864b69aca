"""The page, worked with a real mouse and keyboard. Each step is checked in the world itself."""

import contextlib
import json
import math
import re
import time

import numpy as np
import pytest
from dimensions import DT, G
from pytest import approx
from watching import PATIENCE, ask, chromium, running, until

import tumble
from tumble.debugger import session as sessions


@pytest.fixture(scope="module")
def browser():
    with chromium() as started:
        yield started


class Visitor:
    def __init__(self, page, debugger):
        self.page, self.session, self.server = page, debugger._session, debugger._server

    def ask(self, question):
        return ask(self.session, question)

    def press(self, name):
        self.page.get_by_role("button", name=name, exact=True).click()

    def open_tab(self, name):
        self.page.get_by_role("tab", name=name).click()

    def field(self, label):
        name = self.page.locator("label:visible", has_text=re.compile(f"^{label}$"))
        row = name.locator("xpath=ancestor::div[.//input[not(@type='hidden')]][1]")
        return row.locator("input:not([type=hidden])").first

    def reads(self, text):
        self.page.get_by_text(text).locator("visible=true").first.wait_for()

    def shows(self, text):
        return self.page.get_by_text(text).locator("visible=true").count() > 0

    @property
    def camera(self):
        return next(iter(self.server.get_clients().values())).camera

    def pixel(self, point):
        camera, box = self.camera, self.page.locator("canvas").first.bounding_box()
        w, *xyz = camera.wxyz
        offset = np.pad(point, (0, 3 - len(point))) - camera.position
        x, y, z = tumble.Quaternion(*xyz, w).inverse * offset
        scale = box["height"] / 2 / math.tan(camera.fov / 2) / z
        return box["x"] + box["width"] / 2 + x * scale, box["y"] + box["height"] / 2 + y * scale

    def click(self, point, outcome):
        until(lambda: self.shows(outcome), retry=lambda: self.page.mouse.click(*self.pixel(point)))

    def drag(self, start, end):
        """Leaves the button down."""
        start, end, mouse = self.pixel(start), self.pixel(end), self.page.mouse
        mouse.move(*start)
        mouse.down()
        mouse.move(*end, steps=3)

    def pans_a_metre(self, y):
        """One try: on a busy machine the page's late report of its camera can undo a drag."""
        x = self.camera.position[0]
        self.drag((x, y), (x + 1, y))
        end = time.monotonic() + 5
        while not (is_there := abs(self.camera.position[0] - (x - 1)) < 0.1):
            if time.monotonic() > end:
                break
            self.page.wait_for_timeout(20)
        self.page.mouse.up()
        return is_there

    def lift(self, body, height):
        """Drags it up, until the point that was grabbed is under the pointer."""
        end = np.array(body.position)
        end[1] += height
        self.drag(body.position, end)
        _, grabbed = until(lambda: self.session._held)
        # The spring sags by g / ω², which is 3 cm, or a few pixels.
        pointer = approx(self.pixel(end), abs=5)
        until(lambda: self.pixel(self.ask(lambda: body.transform_point(grabbed))) == pointer)


@contextlib.contextmanager
def visiting(browser, debugger, program, height=640):
    with running(debugger, program):
        page = browser.new_page(viewport={"width": 800, "height": height})
        page.set_default_timeout(1000 * PATIENCE)
        addresses, errors = [], []
        page.on("request", lambda request: addresses.append(request.url))
        page.on("websocket", lambda socket: addresses.append(socket.url.replace("ws", "http", 1)))
        page.on("pageerror", lambda error: errors.append(error))
        page.on("console", lambda m: "Content Security" in m.text and errors.append(m.text))
        # Few pixels, for a machine that draws them in software.
        page.goto(f"{debugger.url}/?fixedDpr=0.4")
        page.add_style_tag(content=".mantine-Notifications-root { display: none }")
        try:
            yield Visitor(page, debugger)
        finally:
            page.close()
    assert errors == []
    assert all(a.startswith((debugger.url, "data:", "blob:")) for a in addresses), addresses


def test_load_pause_step_select_drag_edit_and_rewind(browser, dim, monkeypatch):
    monkeypatch.setattr(sessions, "GRACE", 0.1)
    world = dim.world()
    dim.floor(world, name="Floor")
    crate = dim.add(world, dim.cube(), -1.5, 0.5, name="Crate")
    dim.add(world, dim.cube(), 1.5, 0.5, name="Other")
    debugger = tumble.Debugger(world, port=0)
    hashes = {}

    def program():
        while not debugger._session.is_closed:
            world.step()

    debugger._session.speed = 1
    with visiting(browser, debugger, program) as user:
        user.reads("Running")
        assert world.time > 0

        user.press("Pause")
        user.reads("Paused")
        start = user.ask(lambda: world.time)
        user.reads(f"{start:.3f} s")
        assert user.ask(lambda: world.time) == start

        hashes[0] = user.ask(world.state_hash)
        user.open_tab("Inspect")
        user.click(crate.position, "Select another")
        user.reads("Crate")
        assert user.field("Mass").input_value() == "1"
        user.click(dim.vec(1.5, 0.5), "Crate and Other can collide; they are 2 m apart.")
        assert user.ask(world.state_hash) == hashes[0]

        # In a pause, a drag carries it.
        user.lift(crate, 2)
        assert crate.position.y > 2 and not world._joints
        user.page.mouse.up()
        until(lambda: user.session._held is None)
        assert user.ask(lambda: world.time) == start

        for steps in (1, 2, 3):
            user.press("Step")
            user.reads(f"{start + steps * DT:.3f} s")
            assert user.ask(lambda: world.time) == approx(start + steps * DT)
            assert crate.velocity.y == approx(-G * steps * DT, rel=1e-4)
            hashes[steps] = user.ask(world.state_hash)

        user.press("Back")
        user.reads(f"Going on resumes from {start + 2 * DT:.3f} s")
        assert user.ask(world.state_hash) == hashes[2]
        user.field("Rewind").fill("-2")
        user.reads(f"Going on resumes from {start + DT:.3f} s")
        assert user.ask(world.state_hash) == hashes[1]

        user.field("Mass").fill("heavy")
        user.press("Apply")
        user.reads("mass must be a number, got 'heavy'")
        assert user.ask(lambda: (world.state_hash(), user.session.history.back)) == (hashes[1], 2)
        user.field("Velocity").fill(", ".join(map(str, dim.vec(0, 6))))
        user.field("Velocity").press("Enter")
        until(lambda: crate.velocity.y == 6)
        user.press("Step")
        until(lambda: world.time == approx(start + 2 * DT))
        assert crate.velocity.y == approx(6 - G * DT, rel=1e-4)

        # While it runs, a drag pulls on a spring.
        user.press("Go on")
        until(lambda: crate.is_sleeping)
        user.reads("0 of 2 awake")
        user.lift(crate, 2)
        assert world._joints and crate.position.y > 1.3
        user.page.mouse.up()
        until(lambda: not world._joints and crate.position.y < 0.8)
        assert crate.angular_drag == 0

        if dim.n == 2:  # A drag on anything else pans, and never tilts.
            for y in (-0.5, 2):  # The floor, and the sky.
                until(lambda y=y: user.pans_a_metre(y))
                assert (user.camera.position - user.camera.look_at)[:2] == approx((0, 0), abs=1e-3)

        user.press("Pause")
        user.reads("Paused")
        paused_at = user.ask(lambda: world.time)
        user.page.close()
        until(lambda: world.time > paused_at + 1)


def test_names_stay_text_in_every_panel(browser, tmp_path):
    name = "<img src=x onerror=document.title=1> **{1+1}**"
    scene = tumble.Scene(layer_names={3: name})
    scene.create("Floor", position=(0, -0.5, 0)).add_collider(tumble.Rectangle((10, 1)))
    light = scene.create("Light", position=(0, 0.5, 0))
    heavy = scene.create(name, position=(0, 1.5, 0), layer=3)
    for thing, mass in ((light, 1), (heavy, 50_000)):
        thing.add_collider(tumble.Rectangle((1, 1)))
        thing.add_rigidbody(mass=mass)
    debugger = tumble.Debugger(scene, port=0, paused=True)
    with visiting(browser, debugger, debugger.run) as user:
        user.reads("Paused")
        assert scene.time.fixed_time == 0
        user.field("Colour by").click()
        user.page.get_by_role("option", name="layer").click()
        user.reads(name)

        user.open_tab("Profile")
        user.field("Measure").check()
        user.reads("Waiting for a step")
        user.press("Step")
        user.reads("over 1 steps")
        user.reads("Costliest bodies")
        user.reads(name)
        until(lambda: user.page.locator(".uplot").count() == 4)
        with user.page.expect_download() as download:
            user.press("Save a Chrome trace")
        download.value.save_as(tmp_path / "trace.json")
        events = json.loads((tmp_path / "trace.json").read_text())["traceEvents"]
        assert "Solver" in {event["name"] for event in events}

        user.open_tab("Doctor")
        user.press("Examine")
        user.reads("mass-ratio")
        user.page.get_by_role("button", name=f"Select {name}").first.click()
        user.open_tab("Inspect")
        until(lambda: user.field("Mass").input_value() == "50000")
        user.reads(name)

        user.field("Search").fill("ligh")
        user.press("Light")
        user.reads(f"{name} and Light can collide; they touch now.")
        user.field("Kinematic").click()
        until(lambda: light.rigidbody.is_kinematic)
        user.field("Search").fill("img")
        user.press(name)
        assert user.page.locator("img[src=x]").count() == 0 and user.page.title() != "1"
