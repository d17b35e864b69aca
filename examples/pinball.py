"""Pinball at real size. Hold space to draw the plunger back, and let go. Left and right flip.

On a gamepad, A is the plunger and the bumpers or the triggers flip. Enter or Start restarts.
"""

import itertools
import math

import tumble
from tumble import Box, Capsule, Cylinder, Drive, Motor, PhysicsMaterial, Vector2

RADIUS = 0.0135  # m, of the ball.
TILT = 6.5  # Degrees.
SERVE = (0.26, 0.115, 0)  # Just above the plunger.
POLISHED = PhysicsMaterial(friction=0.1, bounciness=0.3)
RUBBER = PhysicsMaterial(friction=0.6, bounciness=0.5)
FLIP, RETURN = Motor(speed=50, max_force=0.5), Motor(speed=-20, max_force=0.2)  # rad/s, N·m.
SMOOTH = tumble.Interpolation.INTERPOLATE


class Flipper(tumble.Behaviour):
    def __init__(self, button, side):
        self.button, self.side = button, side

    def start(self):
        pivot, axis = self.transform.position, self.side * table.transform.forward
        joint = tumble.HingeJoint(self.rigidbody, None, pivot, axis, limits=(0, 55))
        self.hinge = self.scene.world.add_joint(joint)

    def fixed_update(self):
        held = self.input.get_button(self.button)
        self.hinge.motor = FLIP if held else RETURN


class Plunger(tumble.Behaviour):
    def start(self):
        joint = tumble.SliderJoint(self.rigidbody, axis=table.transform.up, limits=(-0.05, 0))
        joint.drive = Drive(target=0.005, stiffness=800)  # The spring, with a preload.
        self.slider = self.scene.world.add_joint(joint)

    def fixed_update(self):
        held = self.input.get_button("Jump")
        self.slider.motor = Motor(speed=-0.06, max_force=100) if held else None


class Gate(tumble.Behaviour):
    def on_pre_solve(self, contact):
        contact.enabled = contact.normal.dot(table.transform.up) < 0  # The ball is above it.


class Kicker(tumble.Behaviour):
    def __init__(self, points, kick):
        self.points, self.kick = points, kick  # The kick is in m/s.

    def start(self):
        self.color = self.game_object.color

    def on_collision_enter(self, collision):
        away = -collision.contacts[0].normal
        collision.rigidbody.add_force(self.kick * away, tumble.ForceMode.VELOCITY_CHANGE)
        game.score += self.points
        self.game_object.color = "white"
        yield 0.1
        self.game_object.color = self.color


class Target(tumble.Behaviour):
    """Drops when it is hit. The last one to drop earns a bonus."""

    def on_collision_enter(self, collision):
        self.game_object.active = False
        game.score += 250
        if not any(target.active for target in targets):
            game.score += 5000
            game.invoke(raise_targets, 1)


class Game(tumble.Behaviour):
    """Goes on the drain, which is a trigger."""

    def start(self):
        self.score, self.balls = 0, 3
        self.cancel_invoke()
        raise_targets()
        self.serve()

    def serve(self):
        ball.active = self.balls > 0
        ball.transform.local_position = SERVE
        ball.rigidbody.velocity = ball.rigidbody.angular_velocity = (0, 0, 0)

    def on_trigger_enter(self, other):
        self.balls -= 1
        self.serve()

    def update(self):
        if self.input.get_button_down("Restart"):
            self.start()
        self.scene.draw.text(f"{self.score:,}", color="gold", size=48)
        self.scene.draw.text(f"Ball {4 - self.balls} of 3" if self.balls else "Game over", size=28)
        for line in ("Space: plunger", "Left, right: flippers", "Enter: new game"):
            self.scene.draw.text(line, size=16)


def raise_targets():
    for target in targets:
        target.active = True


def part(name, position, color, shape, rotation=(0, 0, 0), material=POLISHED):
    thing = scene.create(name, position=position, color=color, parent=table)
    thing.add_collider(shape, rotation=tumble.Quaternion.euler(*rotation), material=material)
    return thing


def rail(name, points, color="#c9d3e0", material=POLISHED):
    thing = scene.create(name, color=color, parent=table)
    for a, b in itertools.pairwise(Vector2(*point) for point in points):
        turn = tumble.Quaternion.from_to_rotation((0, 1, 0), (*(b - a), 0))
        rod = Capsule(0.006, (b - a).magnitude + 0.012)
        thing.add_collider(rod, position=(*(a + b) / 2, 0), rotation=turn, material=material)
    return thing


def arc(x, y, radius, start, end, step):
    angles = map(math.radians, range(start, end + 1, step))
    return [(x + radius * math.cos(a), y + radius * math.sin(a)) for a in angles]


def prism(outline):
    return tumble.ConvexHull([(x, y, z) for x, y in outline for z in (-0.011, 0.011)])


scene = tumble.Scene()
for name in ("left", "right"):
    keys = [name, f"{name} shift", f"gamepad {name} bumper", f"gamepad {name} trigger"]
    scene.input.bind_button(name, keys)
scene.input.bind_button("Restart", ["enter", "gamepad start"])
scene.camera.position = (0.02, 1.95, 0.33)
scene.camera.look_at((0.02, 1.05, -0.41))
scene.camera.field_of_view = 44

# On the table, x is to the right, y is up the slope, and z = 0 is the height of the ball's centre.
table = scene.create("Table", position=(0, 1, 0), rotation=tumble.Quaternion.euler(TILT - 90, 0, 0))
part("Playfield", (0.02, 0.54, -RADIUS - 0.05), "#1b2a55", Box((0.58, 1.12, 0.1)))
part("Glass", (0.02, 0.54, RADIUS + 0.053), None, Box((0.58, 1.12, 0.1))).hidden = True
rail("Rim", [(0.28, 0), *arc(0.02, 0.8, 0.26, 0, 180, 3), (-0.24, 0)])
rail("Rebound", [(-0.147, 0.999), (-0.125, 0.95), (-0.24, 0.8)], material=RUBBER)
rail("Lane", [(0.24, 0), (0.24, 0.74)])
rail("Gate", [(0.24, 0.74), (0.28, 0.78)], "gold").add_behaviour(Gate)

targets = []
for name, side in (("left", -1), ("right", 1)):
    rail("Inlane", [(side * 0.195, 0.31), (side * 0.195, 0.208), (side * 0.102, 0.154)])
    rail("Deflector", [(side * 0.24, 0.47), (side * 0.19, 0.39), (side * 0.24, 0.36)])
    corners = [(side * 0.15, 0.31), (side * 0.155, 0.225), (side * 0.113, 0.208)]
    part("Plastic", (0, 0, 0), "#7b3fa0", prism(corners))
    rail("Slingshot", corners[::2], "#ff5d8f", RUBBER).add_behaviour(Kicker(10, 0.6))

    bat = prism(arc(0, 0, 0.011, 0, 345, 15) + arc(-side * 0.062, -0.036, 0.006, 0, 345, 15))
    flipper = part(f"Flipper {name}", (side * 0.09, 0.14, 0), "#ffd23f", bat, material=RUBBER)
    flipper.add_rigidbody(mass=0.1, interpolation=SMOOTH)
    flipper.add_behaviour(Flipper(name, side))

    for i in range(3):
        place = (side * (0.11 + 0.027 * i), 0.62 - 0.02 * i, 0)
        face = Box((0.03, 0.008, 0.024))
        targets.append(part("Target", place, "#3ddc97", face, (0, 0, -side * 36)))
        targets[-1].add_behaviour(Target)

for x, y in ((-0.07, 0.86), (0.09, 0.87), (0.005, 0.75)):
    bumper = part("Bumper", (x, y, 0), "#ef476f", Cylinder(0.032, 0.027), (90, 0, 0))
    part("Cap", (x, y, 0.018), "#fff3d6", Cylinder(0.022, 0.008), (90, 0, 0))
    bumper.add_behaviour(Kicker(100, 0.9))

plunger = part("Plunger", (0.26, 0.07, 0), "#e4572e", Box((0.02, 0.06, 0.02)))
plunger.add_rigidbody(mass=0.1, interpolation=SMOOTH)
plunger.add_behaviour(Plunger)

ball = part("Ball", SERVE, "white", tumble.Sphere(RADIUS))
ball.add_rigidbody(mass=0.08, interpolation=SMOOTH)

drain = scene.create("Drain", position=(0, 0.01, 0), color="black", parent=table)
drain.add_collider(Box((0.468, 0.06, 0.03)), is_trigger=True)
game = drain.add_behaviour(Game)

if __name__ == "__main__":
    tumble.play(scene, title="Pinball", size=(900, 900), drag=False, status=False)
