"""Catch what falls. Left and right move the cup.

Nothing here is particular to a browser: `python game.py` plays it in Tumble's window.
"""

import itertools
import random

import tumble
from tumble import Capsule2D, Circle, Polygon, Rectangle

SPEED, ACCELERATION = 9, 45  # m/s and m/s², of the cup.
REACH = 6  # m, to either side.
SMOOTH = tumble.Interpolation.INTERPOLATE
CUP = Polygon(
    [(-1, 0), (1, 0), (1.5, 1.6), (1.3, 1.6), (0.85, 0.2), (-0.85, 0.2), (-1.3, 1.6), (-1.5, 1.6)]
)
ELL = Polygon([(-0.3, -0.3), (0.4, -0.3), (0.4, 0), (0, 0), (0, 0.4), (-0.3, 0.4)])
SWEETS = [
    (Circle(0.28), "#e4572e"),
    (Rectangle((0.5, 0.5)), "#f3c037"),
    (ELL, "#59c27d"),
    (Capsule2D(0.18, 0.8), "#c77dff"),
]


class Cup(tumble.Behaviour):
    caught = missed = 0
    speed = 0.0

    def start(self):
        self.sweets = []
        for shape, color in itertools.cycle(SWEETS):
            x = random.uniform(-5, 5) if self.sweets or self.missed else 0
            sweet = self.scene.create("Sweet", position=(x, 9.5), color=color)
            sweet.add_collider(shape)
            sweet.add_rigidbody(interpolation=SMOOTH).angular_velocity = random.uniform(-3, 3)
            self.sweets.append(sweet)
            yield 1.5

    def fixed_update(self):
        step, x = self.time.delta_time, self.rigidbody.position.x
        wanted = SPEED * self.input.get_axis("Horizontal")
        if wanted * x > 0 and abs(x) > REACH - 1:  # It takes a metre to stop.
            wanted = 0
        self.speed += min(max(wanted - self.speed, -ACCELERATION * step), ACCELERATION * step)
        self.rigidbody.move_position((x + self.speed * step, 0.5))

    def update(self):
        for sweet in [sweet for sweet in self.sweets if sweet.transform.position.y < -1]:
            self.sweets.remove(sweet)
            self.scene.destroy(sweet)
            self.missed += 1
        offsets = (sweet.transform.position - self.transform.position for sweet in self.sweets)
        self.caught = sum(abs(x) < 1.3 and 0 < y < 1.8 for x, y, _ in offsets)
        self.scene.draw.text(f"In the cup: {self.caught}", size=28)
        self.scene.draw.text(f"Missed: {self.missed}")


scene = tumble.Scene()
for x, y in [(-4.5, 5), (-3, 6.5), (-1.5, 5), (1.5, 5), (3, 6.5), (4.5, 5)]:
    peg = scene.create("Peg", position=(x, y), color="#8794a8")
    peg.add_collider(Circle(0.2), material=tumble.PhysicsMaterial(bounciness=0.3))
holder = scene.create("Cup", position=(0, 0.5), color="#4da3ff")
holder.add_collider(CUP)
holder.add_rigidbody(is_kinematic=True, interpolation=SMOOTH)
cup = holder.add_behaviour(Cup)
VIEW = {"target": (0, 4.5), "span": 9}

if __name__ == "__main__":
    tumble.play(scene, title="Catch", **VIEW)
