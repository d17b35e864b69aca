"""Works the debugger's page, or an exported one, with a real mouse and keyboard."""

import contextlib
import io
import re

import numpy as np
from matplotlib.image import imread
from pytest import approx
from watching import PATIENCE, ask, running, until

# Where a point of the world is on the page, and the direction in which the camera looks.
_CAMERA = """point => {
    const { camera, canvas, nodeRefFromName: { "": root } } = window.__viserMutable;
    const box = canvas.getBoundingClientRect(), vector = () => camera.position.clone();
    const { x, y } = root.localToWorld(vector().set(...point)).project(camera);
    const unturn = root.quaternion.clone().invert();
    const way = camera.getWorldDirection(vector()).applyQuaternion(unturn);
    return [[box.x + box.width * (1 + x) / 2, box.y + box.height * (1 - y) / 2], way.toArray()];
}"""
_IS_DRAWN = """point => {
    let found = false;
    window.__viserMutable?.scene?.traverse(mesh => {
        for (let i = 0; !mesh.material?.wireframe && i < mesh.instancesCount; i++) {
            const place = mesh.getPositionAt(i).toArray();
            found ||= point.every((x, axis) => Math.abs(x - place[axis]) < 0.01);
        }
    });
    return found;
}"""
_NEXT_FRAME = """() => new Promise(done => {
    window.__viserMutable.requestRender();
    requestAnimationFrame(() => requestAnimationFrame(done));
})"""


class Viewer:
    """What any of the pages has. `frame` is the one that a notebook shows it in."""

    def __init__(self, page, frame=None):
        self.page, self.frame = page, frame or page

    def press(self, name):
        self.frame.get_by_role("button", name=name, exact=True).click()

    def field(self, label):
        name = self.frame.locator("label:visible", has_text=re.compile(f"^{label}$"))
        row = name.locator("xpath=ancestor-or-self::*[.//input[not(@type='hidden')]][1]")
        return row.locator("input:not([type=hidden])").first

    def has(self, label, text):
        until(lambda: self.field(label).input_value() == text)

    def text(self, text):
        return self.frame.get_by_text(text).locator("visible=true").first

    def reads(self, text):
        self.text(text).wait_for()

    def await_frame(self):
        self.frame.evaluate(_NEXT_FRAME)

    def await_drawn(self, point):
        """Waits until a collider is drawn at that place."""
        self.frame.wait_for_function(_IS_DRAWN, arg=list(map(float, point)))
        self.await_frame()

    def pixel(self, point):
        return self.frame.evaluate(_CAMERA, [*map(float, point), 0][:3])[0]

    @property
    def direction(self):
        return self.frame.evaluate(_CAMERA, [0, 0, 0])[1]

    @property
    def canvas(self):
        return self.frame.locator("canvas").first.bounding_box()

    def sees(self, point):
        (x, y), box = self.pixel(point), self.canvas
        return 0 < x - box["x"] < box["width"] and 0 < y - box["y"] < box["height"]

    def screenshot(self):
        """Red, green and blue from 0 to 1, of the scene alone."""
        box = self.canvas
        box["height"] -= 2
        return imread(io.BytesIO(self.page.screenshot(clip=box)))[..., :3]

    def orange(self, least=300):
        """The middle of what is drawn as awake, in the canvas's pixels; None if nothing is."""
        red, _, blue = self.screenshot().transpose(2, 0, 1)
        rows, columns = np.nonzero(red > blue + 0.3)
        return (columns.mean(), rows.mean()) if len(rows) > least else None

    def drag(self, start, end, button="left"):
        """From one pixel to another. It leaves the button down."""
        self.page.mouse.move(*start)
        self.page.mouse.down(button=button)
        self.page.mouse.move(*end, steps=3)

    def pans(self, start, shift, button="left"):
        """Checks that a drag from a pixel takes a 2D world along, and does not tilt it."""
        before, direction = self.pixel((0, 0)), self.direction
        self.drag(start, np.add(start, shift).tolist(), button)
        self.page.mouse.up(button=button)
        until(lambda: self.pixel((0, 0)) == approx(np.add(before, shift), abs=1))
        assert self.direction == approx(direction, abs=1e-6)


class Visitor(Viewer):
    """On the page of a live debugger."""

    def __init__(self, page, debugger):
        super().__init__(page)
        self.session = debugger._session

    def ask(self, question):
        return ask(self.session, question)

    def open_tab(self, name):
        self.page.get_by_role("tab", name=name).click()

    def find(self, name):
        self.open_tab("Inspect")
        self.field("Search").fill(name)
        self.press(name)
        self.field("Position").wait_for()

    def enter(self, label, text):
        self.field(label).fill(text)
        self.field(label).press("Enter")

    def step(self, time):
        """Presses Step, and waits for the page to show that time."""
        self.press("Step")
        self.reads(f"{time:.3f} s · ")

    def place_of(self, body):
        position = self.ask(lambda: body.position)
        self.await_drawn(position)
        return self.pixel(position)

    def click(self, body):
        self.page.mouse.click(*self.place_of(body))

    def lift(self, body, height):
        """Drags it up, until the point that was grabbed is under the pointer."""
        start, end = self.place_of(body), np.array(body.position)
        end[1] += height
        self.drag(start, self.pixel(end))
        _, grabbed = until(lambda: self.session._held)
        # The spring sags by g / ω², which is 3 cm, or a few pixels.
        pointer = approx(self.pixel(end), abs=5)
        until(lambda: self.pixel(self.ask(lambda: body.transform_point(grabbed))) == pointer)

    def drop(self):
        until(lambda: self.session._held)
        self.page.mouse.up()
        until(lambda: self.session._held is None)


@contextlib.contextmanager
def opened(browser, address, size=(400, 400), sharpness=0.5, **options):
    """A page that must raise no error, run no name as a script, and ask nothing of elsewhere."""
    viewport = {"width": size[0], "height": size[1]}
    with browser.new_context(viewport=viewport, **options) as context:
        page, addresses, errors = context.new_page(), [], []
        page.set_default_timeout(1000 * PATIENCE)
        page.on("request", lambda request: addresses.append(request.url))
        page.on("websocket", lambda socket: addresses.append(socket.url.replace("ws", "http", 1)))
        page.on("pageerror", lambda error: errors.append(error))
        page.on("console", lambda m: "Content Security" in m.text and errors.append(m.text))
        page.goto(f"{address}?fixedDpr={sharpness}")  # Few pixels, as they are drawn in software.
        yield page
        assert page.is_closed() or not any(f.evaluate("window.hacked") for f in page.frames)
    assert errors == []
    assert all(a.startswith((address, "data:", "blob:")) for a in addresses), addresses


@contextlib.contextmanager
def visiting(browser, debugger, program=None, sharpness=0.4):
    """Runs the program, or else the debugger's own loop, and opens its page."""
    with (
        running(debugger, program or debugger.run),
        opened(browser, debugger.url, (800, 640), sharpness) as page,
    ):
        user = Visitor(page, debugger)
        user.reads(" kept in ")
        until(lambda: user.canvas["width"] < 500)  # The panel has docked.
        user.ask(lambda: None)
        page.wait_for_function("window.__viserMutable.camera.fov < 40")  # The camera is aimed.
        user.await_frame()
        yield user
