"""Knock the wall down. Up and down set the catapult's power, and space throws.

The stone is thrown by nothing but the arm, which a motor swings against the limit of its hinge.
"""

import tumble
from tumble import Box, HingeJoint, Interpolation, Motor, Sphere

PIVOT = tumble.Vector3(-9, 0.9, 0)
LOWER = Motor(speed=1.5, max_force=3000)


class Catapult(tumble.Behaviour):
    power = 4.2  # rad/s of the arm.
    stone = None  # The one in the cup.
    wants_to_throw = False

    def start(self):
        joint = HingeJoint(self.rigidbody, None, PIVOT, (0, 0, 1), limits=(-50, 0), motor=LOWER)
        self.hinge = self.scene.world.add_joint(joint)
        while True:  # A callback that yields is a coroutine: `yield 0` waits for a fixed step.
            self.stone = self.scene.instantiate(stone, active=True)
            self.wants_to_throw = False
            while not self.wants_to_throw:
                yield 0
            self.hinge.motor = Motor(speed=-self.power, max_force=6000)
            self.scene.destroy(self.stone, delay=20)
            self.stone = None
            yield 1
            self.hinge.motor = LOWER
            yield 1

    def update(self):
        change = self.input.get_axis("Vertical") * self.time.delta_time
        self.power = min(max(self.power + change, 2), 6)
        self.wants_to_throw |= self.input.get_button_down("Jump")
        self.scene.draw.text(f"Bricks down: {bricks_down()} of {len(bricks)}", size=32)
        self.scene.draw.text(f"Power {self.power:.1f} (up and down)")
        self.scene.draw.text("Space to throw" if self.stone else "Reloading")


class Trail(tumble.Behaviour):
    def fixed_update(self):
        here, velocity = self.rigidbody.position, self.rigidbody.velocity
        if here.y > 1.5:
            self.scene.draw.line(here - velocity * self.time.delta_time / 2, here, duration=3)


def bricks_down():
    return sum((brick.transform.position - brick.user_data).magnitude > 0.5 for brick in bricks)


scene = tumble.Scene()
scene.create("Ground").add_collider(tumble.Plane())
frame = scene.create("Frame", position=PIVOT, color="#8a5a33")
for z in (-0.6, 0.6):
    frame.add_collider(Box((0.4, 1.2, 0.3)), position=(0, -0.3, z))
    frame.add_collider(Box((4, 0.3, 0.32)), position=(-0.8, -0.75, z))

arm = scene.create("Arm", position=PIVOT, color="#d09a5b")
arm.add_collider(Box((3.9, 0.2, 0.3)), position=(-1.5, 0, 0))
arm.add_collider(Box((0.9, 0.1, 0.9)), position=(-3, 0.15, 0))
for x in (-3.45, -2.55):
    arm.add_collider(Box((0.1, 0.4, 0.9)), position=(x, 0.3, 0))
arm.add_rigidbody(mass=30, interpolation=Interpolation.INTERPOLATE)
catapult = arm.add_behaviour(Catapult)

# An inactive object serves as a prefab.
stone = scene.create("Stone", position=(-12, 1.5, 0), color="#dfe5ec", active=False)
stone.add_collider(Sphere(0.4), material=tumble.PhysicsMaterial(rolling_friction=0.2))
stone.add_rigidbody(mass=25, interpolation=Interpolation.INTERPOLATE)
stone.add_behaviour(Trail)

bricks = []
for row in range(7):
    for i in range(5 - row % 2):
        place = tumble.Vector3(5, 0.6 * row + 0.3, 1.22 * (i - 2 + row % 2 / 2))
        brick = scene.create("Brick", position=place, color=("#e4572e", "#f39237")[row % 2])
        brick.add_collider(Box((0.6, 0.6, 1.2)))
        brick.add_rigidbody(mass=2)
        brick.user_data = place
        bricks.append(brick)

if __name__ == "__main__":
    tumble.play(scene, title="Catapult", target=(-2, 3, 0), eye=(-12, 8, 21))
