"""Aim with the mouse, and hold the left button to shoot.

A bullet covers 3 m in a step, and the plates are 6 cm thick. So it is no rigidbody: in each step it
casts a line along the stretch that it flies, and pushes what that hits.
"""

import tumble
from tumble import Box, Cylinder, ForceMode

SPEED, MASS = 150, 0.03  # m/s, kg


class Bullet(tumble.Behaviour):
    def start(self):
        self.velocity = self.transform.forward * SPEED
        self.scene.destroy(self.game_object, delay=2)

    def fixed_update(self):
        world, dt, start = self.scene.world, self.time.delta_time, self.transform.position
        self.velocity += world.gravity * dt
        hit = world.linecast(start, start + self.velocity * dt)
        self.transform.position = hit.point if hit else start + self.velocity * dt
        self.scene.draw.line(start, self.transform.position, "#ffe08a", duration=0.08)
        if hit:
            if hit.rigidbody:
                push = MASS * self.velocity
                hit.rigidbody.add_force_at_position(push, hit.point, ForceMode.IMPULSE)
                gun.hits += 1
            self.scene.draw.line(hit.point, hit.point + 0.3 * hit.normal, "red", duration=0.5)
            self.scene.destroy(self.game_object)


class Gun(tumble.Behaviour):
    hits = 0
    ready_at = 0

    def update(self):
        origin, direction = self.input.mouse_ray
        seen = self.scene.world.raycast(origin, direction, 100)
        self.transform.look_at(seen.point if seen else origin + 100 * direction)
        self.scene.draw.text(f"Hits: {self.hits}", size=32)
        self.scene.draw.text("Aim with the mouse, and click to shoot")

    def fixed_update(self):
        if self.input.get_button("Fire1") and self.time.time >= self.ready_at:
            self.ready_at = self.time.time + 0.15
            muzzle = self.transform.transform_point((0, 0, -1))
            bullet = self.scene.create("Bullet", position=muzzle, rotation=self.transform.rotation)
            bullet.add_behaviour(Bullet)


scene = tumble.Scene()
scene.create("Ground").add_collider(tumble.Plane())
scene.create("Bench", position=(0, 0.5, -8), color="#8a5a33").add_collider(Box((10, 1, 1)))
for row in range(4):
    for i in range(4 - row):
        place = (0.55 * (i + row / 2 - 1.5), 1.3 + 0.6 * row, -8)
        can = scene.create("Can", position=place, color=("#17a5a3", "#dfe5ec")[row % 2])
        can.add_collider(Cylinder(0.25, 0.6))
        can.add_rigidbody(mass=1)
for x in (-4, -2.5, 2.5, 4):
    plate = scene.create("Plate", position=(x, 1.6, -8), color="#e4572e")
    plate.add_collider(Box((0.9, 1.2, 0.06)))
    plate.add_rigidbody(mass=3)

rifle = scene.create("Gun", position=(0.7, 1.6, 0.5), color="#3b4252")
rifle.add_collider(Box((0.1, 0.1, 1.4)), position=(0, 0, -0.2), is_trigger=True)
rifle.add_collider(Box((0.16, 0.24, 0.6)), position=(0, -0.05, 0.4), is_trigger=True)
gun = rifle.add_behaviour(Gun)

if __name__ == "__main__":
    tumble.play(scene, title="Bullets", target=(0, 1.5, -8), eye=(0, 2.6, 5), drag=False)
