"""A first-person level, with things to carry, throw and shoot, a car, and a saved game.

The mouse looks, WASD walks or drives, and space jumps or brakes. E picks up, drops, gets in and
gets out. A click shoots, or throws what is held. F5 saves, and F9 loads.
"""

from pathlib import Path

import tumble
from tumble import Box, Capsule, ForceMode, Quaternion, Vector3, mathf

SAVE = Path.home() / ".tumble" / "first_person.tumble.json"
BODY = Capsule(0.3, 1.8)
EYE = Vector3(0, 0.7, 0)  # From the body's centre.
SEAT = (-0.35, 0, 0.3)  # For the body's centre, in the car's space.
DOORS = [(-1.5, 0.5, 0), (1.5, 0.5, 0), (0, 0.5, 2.8), (0, 0.5, -2.8)]
REACH, ARM = 3, 1.5  # m to what can be used, and to what is held.
HEAVIEST = 30  # kg that can be lifted.
THROW, SHOT = 10, 8  # m/s, N·s.
SMOOTH = tumble.Interpolation.INTERPOLATE


class Look(tumble.Behaviour):
    """Goes on the camera, which is the player's child."""

    yaw = pitch = 0.0

    def update(self):
        axis, stick = self.input.get_axis, 180 * self.time.delta_time
        mouse = 0.1 if self.input.cursor_locked else 0  # Degrees for each pixel.
        self.yaw -= mouse * axis("Mouse X") + stick * axis("Look X")
        self.pitch += mouse * axis("Mouse Y") + stick * axis("Look Y")
        self.pitch = mathf.clamp(self.pitch, -89, 89)
        self.transform.local_euler_angles = (self.pitch, self.yaw, 0)


class Player(tumble.Behaviour):
    """Scripts reach the level through their fields, so that they also work in a loaded game."""

    held = car = None

    def start(self):
        self.hero, self.world = self.game_object.character_controller, self.scene.world
        self.eye = self.scene.camera.transform
        self.eye.set_parent(self.transform)
        self.eye.local_position = EYE
        self.look = self.eye.game_object.add_behaviour(Look)
        self.input.cursor_locked = True

    def update(self):
        pressed = self.input.get_button_down
        if pressed("Use"):
            self.use()
        if pressed("Jump") and not self.car and self.hero.is_grounded:
            self.hero.jump(4.5)
        if pressed("Fire1"):
            if not self.input.cursor_locked:
                self.input.cursor_locked = True
            elif self.held:
                self.drop().velocity = self.hero.velocity + THROW * self.eye.forward
            elif not self.car:
                self.shoot()
        self.scene.draw.text("+", self.input.screen_size / 2 - (8, 12))
        for line in (
            "E: pick up, drop, get in or out",
            "Click: shoot, throw",
            "F5, F9: save, load",
        ):
            self.scene.draw.text(line, size=16)

    def fixed_update(self):
        right, ahead = self.input.get_axis("Horizontal"), self.input.get_axis("Vertical")
        if self.car:
            self.drive(right, ahead)
        else:
            way = Quaternion.euler(0, self.look.yaw, 0) * (right, 0, -ahead)
            self.hero.desired_velocity = 4 * way.clamp_magnitude(1)
        if self.held:
            self.carry()

    def aim(self, distance):
        return self.world.raycast(self.eye.position, self.eye.forward, distance, ignore=self.hero)

    def use(self):
        if self.car:
            self.get_out()
        elif self.held:
            self.drop()
        elif (hit := self.aim(REACH)) and hit.rigidbody:
            if hit.game_object.vehicle:
                self.get_in(hit.game_object.vehicle)
            elif hit.rigidbody.mass <= HEAVIEST:
                self.held = hit.rigidbody
                self.world.ignore_collision(self.hero, self.held)  # Or one could ride on it.

    def carry(self):
        """The body stays dynamic, so walls stop it."""
        gap = self.eye.position + ARM * self.eye.forward - self.held.position
        if gap.magnitude > REACH + 1:  # It is caught behind something.
            self.drop()
            return
        wanted = self.hero.velocity + 10 * gap
        self.held.velocity = self.held.velocity.move_towards(wanted, 150 * self.time.delta_time)
        self.held.angular_velocity *= 0.8

    def drop(self):
        body, self.held = self.held, None
        self.world.ignore_collision(self.hero, body, False)
        return body

    def shoot(self):
        hit = self.aim(200)
        end = hit.point if hit else self.eye.transform_point((0, 0, -200))
        self.scene.draw.line(self.eye.transform_point((0.2, -0.2, -0.4)), end, "gold", 0.05)
        if hit and hit.rigidbody:
            hit.rigidbody.add_force_at_position(SHOT * self.eye.forward, end, ForceMode.IMPULSE)

    def get_in(self, car):
        self.car, self.hero.enabled = car, False  # A disabled character follows its parent.
        self.transform.set_parent(car.body.game_object)
        self.transform.local_position, self.transform.local_rotation = SEAT, Quaternion.identity
        self.look.yaw = self.look.pitch = 0.0

    def drive(self, right, ahead):
        car = self.car
        is_braking = self.input.get_button("Jump") or ahead * car.speed < -1
        car.throttle, car.brake = (0, 1) if is_braking else (ahead, 0)
        car.steer = mathf.move_towards(car.steer, right, 3 * self.time.delta_time)

    def get_out(self):
        """By the first door that has ground and room outside it. With none, the player stays in."""
        body = self.car.body
        for door in map(body.game_object.transform.transform_point, DOORS):
            ground = self.world.raycast(door, Vector3.down, 3)
            if not ground or self.world.linecast(body.position, door, ignore=body):
                continue
            place = ground.point + (BODY.height / 2 + 0.1) * Vector3.up
            if not self.world.overlap(BODY, place):
                self.car.throttle, self.car.brake = 0, 1
                self.look.yaw = self.eye.euler_angles.y
                self.transform.set_parent(None)
                self.transform.set_position_and_rotation(place, Quaternion.identity)
                self.car, self.hero.enabled = None, True
                return


class Saver(tumble.Behaviour):
    def update(self):
        if self.input.get_key_down("f5"):
            SAVE.parent.mkdir(exist_ok=True)
            tumble.save(self.scene, SAVE, running=True)
            self.scene.draw.text(f"Saved to {SAVE}", color="gold", size=16, duration=2)
        elif self.input.get_key_down("f9") and SAVE.exists():
            scripts = {"Look": Look, "Player": Player, "Saver": Saver}
            self.scene.next_scene = tumble.load(SAVE, scripts=scripts)


def part(name, position, shape, color=None, mass=None, tilt=0):
    thing = scene.create(
        name, position=position, rotation=Quaternion.euler(tilt, 0, 0), color=color
    )
    thing.add_collider(shape)
    if mass:
        thing.add_rigidbody(mass=mass, interpolation=SMOOTH)
    return thing


scene = tumble.Scene()
scene.input.bind_button("Use", ["e", "gamepad b"])
scene.create("Saver").add_behaviour(Saver)
scene.create("Ground").add_collider(tumble.Plane(), material=tumble.PhysicsMaterial(friction=1))

part("Wall", (-6, 1.5, -4), Box((0.2, 3, 12)), "#c8b79a")
part("Ramp", (5, 0.5, -40), Box((5, 0.2, 8)), "#c8b79a", tilt=8)
part("Bench", (0, 0.5, -8), Box((4, 1, 0.6)), "#8a5a44")
for x in range(-2, 3):
    part("Can", (0.7 * x, 1.15, -8), tumble.Cylinder(0.1, 0.3), "#ef476f", mass=1)
for row in range(3):
    for i in range(3 - row):
        place = (-4 + 0.55 * i + 0.275 * row, 0.25 + 0.5 * row, -5)
        part("Crate", place, Box((0.5, 0.5, 0.5)), "#e0a458", mass=8)
part("Ball", (0, 0.2, -2), tumble.Sphere(0.2), "#3ddc97", mass=2)

car = scene.create("Car", color="#3a86ff")
car.adopt_rigidbody(tumble.Vehicle.car(scene.world, (5, 0, -6)).body)
car.rigidbody.interpolation, car.vehicle.brake = SMOOTH, 1

player = scene.create("Player", position=(0, 0.91, 0), hidden=True)
player.add_character_controller(radius=BODY.radius, height=BODY.height, interpolation=SMOOTH)
player.add_behaviour(Player)

if __name__ == "__main__":
    tumble.play(scene, title="First person", drag=False, status=False)
