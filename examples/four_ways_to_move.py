"""Four ways to move a body, side by side. Hold left or right, and watch the crates and the wall."""

import tumble
from tumble import Box, Constraints, Interpolation, Vector3

SPEED = 4  # m/s


class Mover(tumble.Behaviour):
    def wish(self):
        return Vector3(SPEED * self.input.get_axis("Horizontal"), 0, 0)

    def late_update(self):
        self.scene.draw.text(self.__doc__, color=self.game_object.color)


class ByTransform(Mover):
    """Transform: no physics, so it passes through everything"""

    def update(self):
        self.transform.translate(self.wish() * self.time.delta_time)


class ByMovePosition(Mover):
    """move_position, kinematic: pushes with endless strength, and ignores walls"""

    def fixed_update(self):
        self.rigidbody.move_position(self.rigidbody.position + self.wish() * self.time.delta_time)


class ByVelocity(Mover):
    """Velocity: starts and stops at once, and walls stop it"""

    def fixed_update(self):
        self.rigidbody.velocity = self.wish() + Vector3(0, self.rigidbody.velocity.y, 0)


class ByForce(Mover):
    """Force: gathers speed and coasts, and a load slows it"""

    def fixed_update(self):
        self.rigidbody.add_force(6 * self.wish())


scene = tumble.Scene()
scene.create("Floor").add_collider(tumble.Plane(), material=tumble.PhysicsMaterial(friction=0.1))
# The crates can slide under this bar, and the movers are too tall to.
scene.create("Wall", position=(4, 1.2, 0), color="#c9d2df").add_collider(Box((0.4, 0.7, 9)))
for z in (-4.7, 4.7):
    scene.create("Post", position=(4, 0.8, z), color="#c9d2df").add_collider(Box((0.5, 1.6, 0.4)))

COLORS = "#ffb3a0", "#ffe08a", "#b5f08a", "#a8e6ff"
movers, crates = [], []
for lane, script in enumerate((ByTransform, ByMovePosition, ByVelocity, ByForce)):
    z = 2.2 * lane - 3.3
    mover = scene.create(script.__name__, position=(-5, 0.7, z), color=COLORS[lane])
    # What moves by its transform must not be solid: physics could not tell how fast it goes.
    mover.add_collider(Box((1, 1.4, 1)), is_trigger=script is ByTransform)
    if script is not ByTransform:
        mover.add_rigidbody(
            mass=3,
            is_kinematic=script is ByMovePosition,
            constraints=Constraints.FREEZE_ROTATION,
            interpolation=Interpolation.INTERPOLATE,
        )
    mover.add_behaviour(script)
    crate = scene.create("Crate", position=(-1.5, 0.35, z), color="#b9834f")
    crate.add_collider(Box((0.7, 0.7, 0.7)))
    crate.add_rigidbody(interpolation=Interpolation.INTERPOLATE)
    movers.append(mover)
    crates.append(crate)

if __name__ == "__main__":
    tumble.play(scene, title="Hold left or right", target=(0.5, 1, -1), eye=(-1, 11, 13))
