"""A delivery game in Arcade, over a `Scene` in metres with y up.

Drag the parcels into the truck with the mouse, and drive them to the flag with left and right.
R starts again, and tab shows the colliders.
"""

import math

import arcade
from PIL import Image, ImageDraw

import tumble
from tumble.adapters.arcade import Adapter

METRE = 50  # Pixels.
FLAG = 40  # m
WHEEL_SPEED, WHEEL_TORQUE = 14, 700  # rad/s and N·m


def ground_height(x):
    """Hills from 6 m to 36 m, and level ground beyond."""
    return 0.55 * (1 - math.cos(math.tau * (x - 6) / 15)) if 6 < x < 36 else 0


def texture(size, *strokes):
    """Each stroke is the name of one of Pillow's drawing methods, its points and its colour."""
    image = Image.new("RGBA", size)
    for method, points, color in strokes:
        getattr(ImageDraw.Draw(image), method)(points, fill=color)
    return arcade.Texture(image)


TRUCK = texture(
    (200, 80),
    ("rectangle", (0, 60, 199, 79), "#c2431f"),
    ("rectangle", (0, 20, 7, 60), "#c2431f"),
    ("polygon", (135, 0, 172, 0, 199, 40, 199, 60, 135, 60), "#e4572e"),
    ("polygon", (146, 9, 168, 9, 185, 35, 146, 35), "#bfe3f5"),
)
WHEEL = texture(
    (44, 44),
    ("ellipse", (0, 0, 43, 43), "#2b2e35"),
    ("ellipse", (10, 10, 33, 33), "#bec6d2"),
    ("rectangle", (20, 10, 23, 33), "#2b2e35"),
)
PARCELS = [
    texture(
        (36, 36),
        ("rectangle", (0, 0, 35, 35), "#b9834f"),
        ("rectangle", (15, 0, 20, 35), "#f2deb0"),
    ),
    texture((44, 36), ("polygon", (0, 0, 14, 0, 14, 21, 43, 21, 43, 35, 0, 35), "#8f63c9")),
    texture(
        (36, 36),
        ("rectangle", (0, 0, 35, 35), "#3a86d4"),
        ("ellipse", (7, 7, 28, 28), (0, 0, 0, 0)),
    ),
]
BANNER = texture(
    (60, 150),
    ("rectangle", (0, 0, 4, 149), "white"),
    ("polygon", (5, 0, 59, 20, 5, 40), "#f6c945"),
)


class Drive(tumble.Behaviour):
    """Turns the wheels, or with no key down brakes them."""

    def __init__(self, axles):
        self.axles = axles

    def fixed_update(self):
        # Tumble's angles are counter-clockwise, and a wheel that rolls right turns clockwise.
        motor = tumble.Motor(-WHEEL_SPEED * self.input.get_axis("Horizontal"), WHEEL_TORQUE)
        for axle in self.axles:
            axle.motor = motor


class Game(arcade.Window):
    def __init__(self):
        super().__init__(960, 540, "Drag the parcels in, and drive with the arrows. R restarts")
        self.background_color = (150, 200, 235)
        self.camera, self.hud = arcade.Camera2D(), arcade.Camera2D()
        self.score = arcade.Text("", 20, 500, (28, 36, 54), 20)
        self.scene = scene = tumble.Scene()
        self.physics = physics = Adapter(scene, pixels_per_metre=METRE, origin=(0, 0))
        physics.feed_input(self.camera)

        hills = [(x / 2, ground_height(x / 2)) for x in range(-24, 101)]
        outline = [(-30, 12), (-12, 12), *hills, (50, 12), (70, 12), (70, -9), (-30, -9)]
        scene.create("Ground").add_collider(
            tumble.Polygon(outline), material=tumble.PhysicsMaterial(friction=1)
        )
        self.scenery = arcade.shape_list.ShapeElementList()
        for part in scene.find("Ground").colliders[0].shape.parts:
            self.scenery.append(arcade.shape_list.create_polygon(part * METRE, (96, 150, 62)))
        physics.follow(arcade.Sprite(BANNER), scene.create(position=(FLAG, 0)), offset=(28, 75))

        # With no shape given, the truck and the parcels collide as their images' outlines.
        self.truck = physics.rigidbody_from_sprite(arcade.Sprite(TRUCK, 1, 0, 72), mass=300)
        self.truck.center_of_mass = (0, -0.6)
        self.parcels = [
            physics.rigidbody_from_sprite(arcade.Sprite(parcel, 1, -170 - 60 * i, 18), mass=10)
            for i, parcel in enumerate(PARCELS)
        ]
        axles = []
        for x in (-62, 62):
            sprite = arcade.Sprite(WHEEL, 1, x, 22)
            wheel = physics.rigidbody_from_sprite(sprite, tumble.Circle(22 / METRE), mass=25)
            axles.append(scene.world2d.add_joint(tumble.WheelJoint2D(wheel, self.truck)))
        self.truck.game_object.add_behaviour(Drive(axles))

        self.start = scene.snapshot()
        self.grip, self.shows_colliders = None, False

    def delivered(self):
        return sum(parcel.position.x > FLAG for parcel in self.parcels)

    def on_update(self, delta_time):
        if self.grip:
            self.grip.target = self.scene.input.mouse_ray[0][:2]
        self.scene.run_frame(delta_time)
        self.camera.position = (METRE * self.truck.render_position.x + 100, 170)
        self.physics.update()

    def on_draw(self):
        self.clear()
        self.camera.use()
        self.scenery.draw()
        self.physics.sprites.draw()
        if self.shows_colliders:
            self.physics.draw(fill=False, contacts=True)
        self.hud.use()
        left = len(self.parcels) - self.delivered()
        self.score.text = f"Parcels to deliver: {left}" if left else "You win!"
        self.score.draw()

    def on_mouse_press(self, x, y, button, modifiers):
        self.let_go()
        pixel = self.camera.unproject((x, y))
        collider = self.physics.pick(pixel)
        if collider and collider.rigidbody in self.parcels:
            grip = tumble.TargetJoint2D(
                collider.rigidbody, self.physics.to_world(pixel), max_force=1000
            )
            self.grip = self.scene.world2d.add_joint(grip)

    def on_mouse_release(self, x, y, button, modifiers):
        self.let_go()

    def let_go(self):
        if self.grip:
            self.scene.world2d.remove(self.grip)
        self.grip = None

    def on_key_press(self, symbol, modifiers):
        if symbol == arcade.key.R:
            self.let_go()
            self.scene.restore(self.start)
        elif symbol == arcade.key.TAB:
            self.shows_colliders = not self.shows_colliders
        elif symbol == arcade.key.ESCAPE:
            self.close()


if __name__ == "__main__":
    Game().run()
