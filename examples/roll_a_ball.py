"""Roll the ball over all the gems. The arrows or WASD steer, and space jumps."""

import math

import tumble


class Player(tumble.Behaviour):
    score = 0
    wants_to_jump = False

    def update(self):
        # A press lasts one frame, so it is kept until a fixed step can act on it.
        self.wants_to_jump |= self.input.get_button_down("Jump")
        self.scene.draw.text(f"Gems: {self.score}", size=32)
        is_won = self.scene.find_with_tag("Gem") is None
        self.scene.draw.text("You win!" if is_won else "Arrows or WASD to roll, space to jump")

    def fixed_update(self):
        x, z = self.input.get_axis("Horizontal"), -self.input.get_axis("Vertical")
        self.rigidbody.add_force((12 * x, 0, 12 * z))
        if self.wants_to_jump and self.scene.world.raycast(
            self.rigidbody.position, (0, -1, 0), 0.6
        ):
            self.rigidbody.add_force((0, 5, 0), tumble.ForceMode.IMPULSE)
        self.wants_to_jump = False

    def on_trigger_enter(self, other):
        if other.game_object.tag == "Gem":
            self.scene.destroy(other.game_object)
            self.score += 1


class Spinner(tumble.Behaviour):
    def update(self):
        self.transform.rotate(tumble.Vector3(30, 60, 90) * self.time.delta_time)


scene = tumble.Scene()
scene.create("Floor").add_collider(tumble.Plane())
for side in range(4):
    wall = scene.create("Wall", rotation=tumble.Quaternion.euler(0, 90 * side, 0), color="#c9d2df")
    wall.add_collider(tumble.Box((16, 1.4, 0.5)), position=(0.25, 0.7, 8))
for i in range(12):
    place = (5 * math.cos(math.tau * i / 12), 0.6, 5 * math.sin(math.tau * i / 12))
    gem = scene.create("Gem", position=place, tag="Gem", color="gold")
    gem.add_collider(tumble.Box((0.5, 0.5, 0.5)), is_trigger=True)
    gem.add_behaviour(Spinner)
ball = scene.create("Ball", position=(0, 0.5, 0), color="#e4572e")
ball.add_collider(tumble.Sphere(0.5))
ball.add_rigidbody(drag=0.4, interpolation=tumble.Interpolation.INTERPOLATE)
player = ball.add_behaviour(Player)

if __name__ == "__main__":
    tumble.play(scene, title="Roll a ball", follow=ball, eye=(0, 13, 17))
