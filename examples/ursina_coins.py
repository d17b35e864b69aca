"""A small course under Ursina. Fetch the coins: behind the crates, on the seesaw and up the lift.

The mouse looks, WASD walks and space jumps. A click blasts what is under the cursor.
C shows the colliders, and Esc quits.
"""

import math

from ursina import Entity, Text, Ursina, Vec2, application, camera, color, destroy, time, window

import tumble
from tumble.adapters.ursina import Adapter, FirstPersonController

BLAST = 100  # N·s.
TOWER = 3  # m high.
LIFT_PERIOD = 8  # s.
GRASS, STONE, WOOD = color.hex("#79a866"), color.hex("#c4bfb5"), color.hex("#d69a55")


class Course(Entity):
    def __init__(self):
        super().__init__()
        self.physics = Adapter()  # It steps its world before the updates of each frame.
        self.player = FirstPersonController(
            self.physics, position=(0, 0, -8), height=1.8, jump_height=1
        )
        self.coins, self.seconds, self.shows_colliders = [], 0, False
        self.status = Text(position=window.top_left + Vec2(0.03, -0.03), scale=1.5)
        window.color = color.hex("#73a1d6")

        ground = Entity(model="plane", scale=60, color=GRASS)
        ground.texture, ground.texture_scale = "white_cube", (30, 30)
        self.physics.collider_from_entity(ground)
        self.build_shed(-5, 1)
        self.build_seesaw(0, 1)
        self.build_tower(5, 3)

    def block(self, position, scale, tint, **others):
        """Its position is the middle of its base."""
        looks = {"model": "cube", "texture": "white_cube", "origin_y": -0.5, "color": tint}
        return Entity(position=position, scale=scale, **looks, **others)

    def build_shed(self, x, z):
        shed = Entity(position=(x, 0, z))  # Without a model, it collides as its children.
        for side in (-1, 1):
            self.block((1.4 * side, 0, 1.5), (0.3, 2.5, 6), STONE, parent=shed)
        self.block((0, 0, 4.35), (2.5, 2.5, 0.3), STONE, parent=shed)
        self.block((0, 2.5, 1.5), (3.4, 0.2, 6.3), color.hex("#b5533c"), parent=shed)
        self.physics.collider_from_entity(shed)
        for column in (-0.8, 0, 0.8):
            for row in range(3):
                crate = self.block((x + column, 0.75 * row, z - 1.9), 0.75, WOOD, name="crate")
                self.physics.rigidbody_from_entity(crate, mass=8)
        self.add_coin((x, 1, z + 0.5))

    def build_seesaw(self, x, z):
        self.physics.collider_from_entity(self.block((x, 0, z), (1, 0.55, 0.3), STONE))
        plank = self.block((x, 0.75, z), (1.6, 0.1, 7), color.hex("#3f8fe0"), rotation_x=-12)
        self.seesaw = self.physics.rigidbody_from_entity(plank, mass=60)
        hinge = tumble.HingeJoint(self.seesaw, anchor=plank.position, axis=(1, 0, 0), friction=20)
        self.physics.world.add_joint(hinge)
        self.add_coin((x, 2, z + 0.5))

    def build_tower(self, x, z):
        self.physics.collider_from_entity(self.block((x, 0, z), (3, TOWER, 3), STONE))
        self.lift = self.block((x, 0, z - 2.6), (2, 0.1, 2), color.hex("#9b6fd9"))
        self.physics.rigidbody_from_entity(self.lift, is_kinematic=True)
        self.add_coin((x, TOWER + 1, z))

    def add_coin(self, position):
        coin = Entity(model="sphere", position=position, scale=(0.6, 0.6, 0.12), color=color.yellow)
        trigger = self.physics.collider_from_entity(coin, "sphere", is_trigger=True)
        self.coins.append(coin)

        @trigger.on_trigger_enter
        def collect(other):
            if self.physics.entity_of(other) is self.player:
                self.coins.remove(coin)
                destroy(coin)  # Its collider goes with it.

    def update(self):
        self.seconds += time.dt
        # The kinematic body goes where its entity is put, and carries the player.
        wave = -math.cos(math.tau * self.seconds / LIFT_PERIOD)
        self.lift.y = TOWER * min(max(0.5 + 0.7 * wave, 0), 1)
        for coin in self.coins:
            coin.rotation_y += 90 * time.dt
        if self.player.y < -10:
            self.player.position = (0, 0, -8)
        text = f"Coins to go: {len(self.coins)}" if self.coins else "You have them all!"
        if self.status.text != text:
            self.status.text = text
        if self.shows_colliders:
            self.physics.draw()

    def input(self, key):
        if key == "left mouse down":
            hit = self.physics.pick(ignore=self.player)
            if hit and hit.rigidbody:
                push = camera.forward * BLAST
                hit.rigidbody.add_force_at_position(push, hit.point, tumble.ForceMode.IMPULSE)
        elif key == "c":
            self.shows_colliders = not self.shows_colliders
        elif key == "escape":
            application.quit()


if __name__ == "__main__":
    app = Ursina(title="Coins", borderless=False)
    window.editor_ui.enabled = False
    Course()
    app.run()
