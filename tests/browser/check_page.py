"""Plays the example page in Chromium. .ci/browser puts the page together and runs this."""

import functools
import http.server
import shutil
import threading
from pathlib import Path

import pytest
from watching import chromium

BUILT = Path(__file__).parents[2] / "build" / "browser"
PATIENCE = 300_000  # ms. Only a failure waits this long.
BLUE, RED, NOTHING = [0x4D, 0xA3, 0xFF, 255], [0xE4, 0x57, 0x2E, 255], [0, 0, 0, 0]
# The test hands out the frames, so that it does not depend on the machine's speed.
FRAMES = """
let now = 1000, next;
window.requestAnimationFrame = (callback) => { next = callback; };
window.play = (seconds) => { for (let i = 0; i < 50 * seconds; i++) next((now += 20)); };
"""


@pytest.fixture
def page():
    assert shutil.which("chromium") or shutil.which("chromium-browser"), "Chromium is missing"
    handler = functools.partial(http.server.SimpleHTTPRequestHandler, directory=BUILT / "page")
    with (
        http.server.ThreadingHTTPServer(("127.0.0.1", 0), handler) as server,
        chromium() as browser,
    ):
        threading.Thread(target=server.serve_forever, daemon=True).start()
        page = browser.new_page(viewport={"width": 1024, "height": 660})
        page.set_default_timeout(PATIENCE)
        page.add_init_script(FRAMES)
        page.goto(f"http://127.0.0.1:{server.server_port}/")
        page.wait_for_selector("#status:not(:has-text('Loading'))")
        yield page
        server.shutdown()


def python(page, code):
    return page.evaluate("code => pyodide.runPython(code)", code)


def color_at(page, x, y):
    """The canvas shows 9 m from top to bottom, with the origin in the middle of its lower edge."""
    script = "([x, y]) => [...document.querySelector('canvas').getContext('2d')"
    return page.evaluate(f"{script}.getImageData(x, y, 1, 1).data]", [480 + 60 * x, 540 - 60 * y])


def test_the_cup_catches_a_ball_and_follows_the_keys(page):
    assert page.inner_text("#status").startswith("Catch what falls")
    python(page, "import random; random.seed(1)")
    page.evaluate("play(2.4)")
    assert python(page, "game.cup.caught") == 1
    x = python(page, "game.cup.sweets[0].transform.position.x")
    assert color_at(page, x, 0.7 + 0.28) == RED  # On the cup's floor, not on its hull.
    assert color_at(page, 0, 0.6) == BLUE and color_at(page, 0, 1.9) == NOTHING

    page.keyboard.down("ArrowRight")
    page.evaluate("play(0.5)")
    page.keyboard.up("ArrowRight")
    page.evaluate("play(1)")
    x = python(page, "game.holder.transform.position.x")
    assert x == pytest.approx(9 * 0.5, abs=0.2)  # Braking makes up for speeding up.
    assert color_at(page, x, 0.6) == BLUE and color_at(page, 0, 0.6) == NOTHING

    page.evaluate("play(6)")
    assert python(page, "game.cup.missed") > 0
    page.screenshot(path=BUILT / "page.png")
