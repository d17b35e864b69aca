"""Plays a 2D scene on an HTML canvas: it draws each frame, and passes on the arrow keys."""

import math

import js
from pyodide.ffi import create_proxy
from pyodide.ffi.wrappers import add_event_listener

from tumble.rendering import FrameExtractor, RenderCamera, outline

KEYS = {"ArrowLeft": "left", "ArrowRight": "right", "ArrowUp": "up", "ArrowDown": "down"}
LONGEST_FRAME = 0.1  # s. A hidden tab gets no frames, and the game should not catch up on them.


class Player:
    def __init__(self, scene, canvas, target, span):
        self.scene, self.pen = scene, canvas.getContext("2d")
        self.camera = RenderCamera.planar(target, span, (canvas.width, canvas.height))
        self.scale = canvas.height / span  # Pixels to the metre.
        self.extractor = FrameExtractor(scene)
        self.paths = {}  # Each collider's outline, by its id.
        self.last_time = None
        add_event_listener(js.window, "keydown", self.on_key)
        add_event_listener(js.window, "keyup", self.on_key)
        add_event_listener(js.window, "blur", self.release_keys)
        self.callback = create_proxy(self.on_frame)
        js.requestAnimationFrame(self.callback)

    def on_key(self, event):
        if event.code in KEYS:
            event.preventDefault()
            keys = self.scene.input
            (keys.press if event.type == "keydown" else keys.release)(KEYS[event.code])

    def release_keys(self, event):
        for key in KEYS.values():
            self.scene.input.release(key)

    def on_frame(self, milliseconds):
        elapsed = (milliseconds - (self.last_time or milliseconds)) / 1000
        self.last_time = milliseconds
        self.scene.run_frame(min(elapsed, LONGEST_FRAME))
        self.pen.reset()
        self.draw_colliders(self.extractor.extract())
        self.draw_texts()
        js.requestAnimationFrame(self.callback)

    def draw_colliders(self, frame):
        for collider in frame.destroyed:
            del self.paths[collider.id]
        for collider in frame.created:
            corners = " ".join(f"{x},{y}" for x, y, _ in outline(collider.shape)[:, 0])
            self.paths[collider.id] = js.Path2D.new(f"M {corners} Z")
        pixels = self.camera.project(frame.positions).tolist()
        rows = frame.colliders, pixels, frame.angles.tolist(), frame.colors.tolist(), frame.visible
        for collider, (x, y, _), angle, color, is_visible in zip(*rows, strict=True):
            if is_visible:
                self.pen.setTransform(self.scale, 0, 0, -self.scale, x, y)
                self.pen.rotate(math.radians(angle))
                self.pen.fillStyle = f"#{bytes(color).hex()}"
                self.pen.fill(self.paths[collider.id])

    def draw_texts(self):
        self.pen.resetTransform()
        self.pen.textBaseline = "top"
        row = 16
        for text, position, color, size in self.scene.draw.texts:
            self.pen.font, self.pen.fillStyle = f"{size}px sans-serif", color
            self.pen.fillText(text, *((16, row) if position is None else position))
            if position is None:
                row += 1.3 * size
