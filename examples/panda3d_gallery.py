"""A throwing gallery under Panda3D. Climb the stairs, and knock all the boxes off their tables.

The mouse looks, WASD walks and space jumps. A left click throws a ball, and a right click shoves
what is under the cross. R sets the boxes up again, C shows the colliders, and Esc quits.
"""

import sys
from collections import deque

from direct.gui.OnscreenText import OnscreenText
from direct.showbase.ShowBase import ShowBase
from panda3d.core import AmbientLight, DirectionalLight, TextNode, Vec3

import tumble
from tumble.adapters.panda3d import Adapter, FirstPersonController

THROW, SHOVE, REACH = 16, 12, 4  # m/s, N·s, m.
MOST_BALLS = 12
TABLE_TOP = 1  # m.
GRASS, STONE, WOOD = (0.42, 0.6, 0.38), (0.72, 0.7, 0.66), (0.55, 0.38, 0.26)
PAINTS = (0.94, 0.33, 0.31), (1, 0.76, 0.25), (0.25, 0.62, 0.95)


class Gallery(ShowBase):
    def __init__(self):
        super().__init__()
        self.physics = Adapter()  # It steps its world before the tasks of each frame.
        self.light_the_scene()
        self.build_level()
        self.boxes = [box for x in (-3, 3) for box in self.build_stack(x, 7)]
        self.build_swing()
        self.player = FirstPersonController(self.physics, (0, -7, 0))
        self.start = self.physics.world.snapshot()
        self.balls = deque()
        self.shows_colliders = False

        white = (1, 1, 1, 1)
        OnscreenText("+", pos=(0, -0.015), fg=white)
        self.status = OnscreenText(
            parent=self.a2dTopLeft, pos=(0.05, -0.1), fg=white, align=TextNode.A_left
        )
        self.accept("mouse1", self.throw)
        self.accept("mouse3", self.shove)
        self.accept("r", self.set_up_again)
        self.accept("c", self.toggle_colliders)
        self.accept("escape", sys.exit)
        self.task_mgr.add(self.update, "update")

    def light_the_scene(self):
        self.set_background_color(0.45, 0.63, 0.84)
        sky = self.render.attach_new_node(AmbientLight("sky"))
        sky.node().color = (0.55, 0.55, 0.6, 1)
        sun = self.render.attach_new_node(DirectionalLight("sun"))
        sun.node().color = (0.6, 0.57, 0.5, 1)
        sun.set_hpr(-30, -55, 0)
        self.render.set_light(sky)
        self.render.set_light(sun)

    def model(self, file, name, parent, color):
        node = self.loader.load_model(file)
        node.name = name
        node.reparent_to(parent)
        node.set_texture_off(1)
        node.set_color(*color)
        return node

    def block(self, name, parent, middle, size, color):
        """`models/box` has its origin at a corner. The shapes that are fitted allow for that."""
        node = self.model("models/box", name, parent, color)
        node.set_scale(*size)
        node.set_pos(Vec3(*middle) - Vec3(*size) / 2)
        return node

    def build_level(self):
        """All its models become one mesh."""
        level = self.render.attach_new_node("level")
        self.block("ground", level, (0, 0, -0.5), (60, 60, 1), GRASS)
        for step in range(5):
            middle, size = (0, -1.5 + 0.25 * step, 0.1 + 0.2 * step), (4, 5 - 0.5 * step, 0.2)
            self.block("step", level, middle, size, STONE)
        for x in (-3, 3):
            self.block("table", level, (x, 7, TABLE_TOP - 0.05), (2.2, 0.6, 0.1), WOOD)
            self.block("leg", level, (x, 7, 0.45), (0.3, 0.3, 0.9), WOOD)
        for x in (-1.2, 1.2):
            self.block("post", level, (x, 6, 2), (0.2, 0.2, 4), WOOD)
        self.block("beam", level, (0, 6, 4.1), (2.8, 0.2, 0.2), WOOD)
        self.physics.collider_from_node(level, "mesh")

    def build_stack(self, x, y):
        for row in range(3):
            for i in range(3 - row):
                middle = x + 0.5 * i + 0.25 * row - 0.5, y, TABLE_TOP + 0.2 + 0.4 * row
                box = self.block("box", self.render, middle, (0.4, 0.4, 0.4), PAINTS[row])
                self.physics.rigidbody_from_node(box, mass=1)
                yield box

    def build_swing(self):
        """A board on a hinge. Anchors and axes are in Panda3D's coordinates, as all else is."""
        board = self.block("board", self.render, (0, 6, 2.6), (1.6, 0.1, 2.7), PAINTS[0])
        body = self.physics.rigidbody_from_node(board, mass=6, angular_drag=0.3)
        self.physics.world.add_joint(tumble.HingeJoint(body, anchor=(0, 6, 3.9), axis=(1, 0, 0)))

    def throw(self):
        origin, direction = self.physics.mouse_ray((0, 0))
        ball = self.model("models/smiley", "ball", self.render, (0.95, 0.95, 0.95))
        ball.set_scale(0.2)
        ball.set_pos(origin + direction * 0.6)
        self.physics.rigidbody_from_node(ball, "sphere", mass=3, velocity=direction * THROW)
        self.balls.append(ball)
        if len(self.balls) > MOST_BALLS:
            self.balls.popleft().remove_node()  # Its body goes with it.

    def shove(self):
        hit = self.physics.pick((0, 0), REACH, ignore=self.player.node)
        if hit and hit.rigidbody:
            push = self.render.get_relative_vector(self.camera, Vec3.forward()) * SHOVE
            hit.rigidbody.add_force_at_position(push, hit.point, tumble.ForceMode.IMPULSE)

    def set_up_again(self):
        while self.balls:
            self.balls.pop().remove_node()
        self.physics.world.restore(self.start)  # The boxes, the board and the player go back.
        self.player.node.set_h(0)

    def toggle_colliders(self):
        self.shows_colliders = not self.shows_colliders

    @property
    def standing(self):
        middles = (self.physics.rigidbody_of(box).world_center_of_mass for box in self.boxes)
        return sum(middle.z > TABLE_TOP for middle in middles)

    def update(self, task):
        left = self.standing
        self.status.text = f"{left} boxes to go" if left else "All down! Press R to play again."
        if self.shows_colliders:
            self.physics.draw()
        return task.cont


if __name__ == "__main__":
    Gallery().run()
