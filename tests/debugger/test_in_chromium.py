"""The page, worked with a real mouse and keyboard. Each step is checked in the world itself."""

import json

from dimensions import DT, G
from pytest import approx
from visitor import visiting
from watching import until

import tumble
from tumble.debugger import session as sessions


def test_load_pause_step_select_drag_edit_and_rewind(browser, dim, monkeypatch):
    monkeypatch.setattr(sessions, "GRACE", 0.1)
    world = dim.world()
    dim.floor(world, name="Floor")
    crate = dim.add(world, dim.cube(), -1.5, 0.5, name="Crate")
    other = dim.add(world, dim.cube(), 1.5, 0.5, name="Other")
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
        user.click(crate)
        user.reads("Crate")
        user.has("Mass", "1")
        user.click(other)
        user.reads("Crate and Other can collide; they are 2 m apart.")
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
        user.has("Mass", "50000")
        user.reads(name)

        user.field("Search").fill("ligh")
        user.press("Light")
        user.reads(f"{name} and Light can collide; they touch now.")
        user.field("Kinematic").click()
        until(lambda: light.rigidbody.is_kinematic)
        user.field("Search").fill("img")
        user.press(name)
        assert user.page.locator("img[src=x]").count() == 0 and user.page.title() != "1"
