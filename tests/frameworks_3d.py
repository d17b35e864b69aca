"""Panda3D and Ursina behind one interface, so that a check runs under both.

`TUMBLE_FRAMEWORK` says which this process has. Only the frameworks' own calls are used here.
"""

import os
import subprocess

import numpy as np
from panda3d.core import (
    ClockObject,
    GeomVertexReader,
    LVector3f,
    NodePath,
    load_prc_file_data,
)

import tumble

IS_URSINA = os.environ["TUMBLE_FRAMEWORK"] == "ursina"
WIDTH, HEIGHT = 400, 300  # The virtual screen's.
load_prc_file_data("", f"audio-library-name null\nwin-origin 0 0\nwin-size {WIDTH} {HEIGHT}")
load_prc_file_data("", "sync-video 0\nmodel-cache-dir")


def start():
    if not IS_URSINA:
        from direct.showbase.ShowBase import ShowBase

        return ShowBase()
    from ursina import Ursina, window

    app = Ursina(size=(WIDTH, HEIGHT))
    window.editor_ui.enabled = False
    window.position = (0, 0)
    return app


def at(right, forward, up):
    """A point or a vector in the framework's axes."""
    x, y, z = (right, up, forward) if IS_URSINA else (right, forward, up)
    return tumble.Vector3(x, y, z)


def height(point):
    return point[1 if IS_URSINA else 2]


def vertices(node, root):
    """Where the framework has the vertices of the models at and below a node."""
    found = []
    for path in NodePath.find_all_matches(node, "**/+GeomNode"):
        for geom in path.node().get_geoms():
            reader = GeomVertexReader(geom.get_vertex_data(), "vertex")
            while not reader.is_at_end():
                found.append(tuple(root.get_relative_point(path, reader.get_data3())))
    return np.array(found)


class Player:
    """Runs an app by a clock of its own, and works the real keyboard and mouse."""

    def __init__(self, app):
        self.app = app
        self._clock = ClockObject.get_global_clock()
        self._clock.set_mode(ClockObject.M_slave)
        self.screenshot()
        self.do("keyup w keyup a keyup s keyup d")  # In case a failed check left one down.

    def run(self, seconds, rate=50):
        """Draws nothing, which would take most of the time."""
        for _ in range(round(seconds * rate)):
            self.frame(1 / rate)

    def frame(self, seconds=0.02):
        self._clock.set_dt(seconds)
        self.app.task_mgr.step()

    def do(self, commands):
        """xdotool's. The first frame after it takes the events from the screen."""
        subprocess.run(["xdotool", *commands.split()], check=True, timeout=30)
        self.frame(0)
        self.frame(0)

    def screenshot(self, file=None):
        """Rows from the top, of red, green and blue."""
        window = self.app.win
        window.set_active(True)
        self.frame(0)
        self.frame(0)
        picture = window.get_screenshot()
        window.set_active(False)
        if file:
            picture.write(file)
        pixels = np.frombuffer(picture.get_ram_image_as("RGB"), np.uint8)
        return pixels.reshape(picture.get_y_size(), picture.get_x_size(), 3)[::-1]


class Game(Player):
    """An empty, black scene with an adapter."""

    def __init__(self, app):
        super().__init__(app)
        self._made, self._adapters = [], []
        app.set_background_color(0, 0, 0)
        app.disable_mouse()
        if IS_URSINA:
            import ursina

            from tumble.adapters import ursina as module

            self.root, self.camera = ursina.scene, ursina.camera
            self.camera.parent, self.camera.fov = ursina.scene, 40
        else:
            from tumble.adapters import panda3d as module

            self.root, self.camera = app.render, app.camera
            self.camera.reparent_to(app.render)
            app.camLens.set_fov(40)
        self.module = module
        self.look_from(at(0, -12, 0))
        self.use(None)

    def use(self, world, **options):
        """Changes to a new adapter."""
        for old in self._adapters:
            old.close()
        self.adapter = adapter = self.module.Adapter(world, **options)
        self._adapters.append(adapter)
        self.world = adapter.world
        noun = "entity" if IS_URSINA else "node"
        self.body = getattr(adapter, f"rigidbody_from_{noun}")
        self.collider = getattr(adapter, f"collider_from_{noun}")
        self.node_of = getattr(adapter, f"{noun}_of")
        return world

    def use_scene(self):
        return self.use(tumble.Scene(gravity=at(0, 0, -9.81)))

    def look_from(self, eye):
        NodePath.set_pos(self.camera, *eye)
        NodePath.look_at(self.camera, self.root, (0, 0, 0), LVector3f.up())

    def node(self, model="cube", position=(0, 0, 0), hpr=(0, 0, 0), scale=1, parent=None):
        """A white cube or sphere 1 m across, about its origin; or None for no model."""
        parent = self.root if parent is None else parent
        if IS_URSINA:
            from ursina import Entity

            node = Entity(model=model, parent=parent)
        else:
            node = parent.attach_new_node(model or "empty")
            if model:
                is_cube = model == "cube"
                loaded = self.app.loader.load_model("models/box" if is_cube else "models/smiley")
                loaded.set_pos(-0.5, -0.5, -0.5) if is_cube else loaded.set_scale(0.5)
                loaded.set_texture_off(1)
                loaded.reparent_to(node)
        sizes = np.broadcast_to(scale, 3).tolist()
        NodePath.set_pos_hpr_scale(node, tuple(position), hpr, tuple(sizes))
        self._made.append(node)
        return node

    def screenshot_with_lines(self, **options):
        task = self.app.task_mgr.add(lambda task: self.adapter.draw(**options) or task.cont)
        picture = self.screenshot()
        task.remove()
        return picture

    def floor(self):
        return self.collider(self.node(position=at(0, 0, -0.5), scale=at(60, 60, 1)))

    def position(self, node):
        return tumble.Vector3(*NodePath.get_pos(node, self.root))

    def destroy(self, node):
        if IS_URSINA:
            from ursina import destroy

            destroy(node)
        else:
            node.remove_node()

    def set_enabled(self, node, is_enabled):
        if IS_URSINA:
            node.enabled = is_enabled
        else:
            node.unstash() if is_enabled else node.stash()

    def close(self):
        self.adapter.close()
        for node in reversed(self._made):
            if not NodePath.is_empty(node):
                self.destroy(node)
