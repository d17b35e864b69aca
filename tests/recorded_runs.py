"""The run that the samples tests/debugger/version_*.tumble-rec hold."""

import numpy as np

import tumble

NAME = '</script><img src=x onerror="window.hacked=1"> \x1b[2J é\ud800'
STEPS = 12


def record_everything(path):
    """With all that the format can say.

    Nothing touches, so every path follows from its velocity or from gravity.
    """
    scene = tumble.Scene(gravity=(0, -10, 0), fixed_delta_time=0.125, units_per_metre=1)
    world, flat = scene.world, scene.world2d
    flat.gravity = (0, 0)
    corners = np.array([(0, 0, 0), (1, 0, 0), (0, 1, 0), (0, 0, 1)])
    solids = [
        tumble.Box((1, 2, 3)),
        tumble.Capsule(0.25, 1),
        tumble.Cylinder(0.5, 1),
        tumble.ConvexHull(corners),
        tumble.Mesh(corners, [(0, 2, 1), (0, 1, 3)]),
        tumble.HeightField([(0, 1), (0.5, 0)], (1, 2)),
    ]
    for x, shape in enumerate(solids):
        world.add_collider(shape, position=(2 * x + 2, 0, 0), layer=x, is_trigger=x == 1)
    world.add_collider(tumble.Plane(), position=(0, -20, 0), name="Ground")
    world.add_rigidbody(tumble.Sphere(0.5), position=(0, 5, 0), name=NAME)
    for x, shape in enumerate(
        [
            tumble.Rectangle((1, 2)),
            tumble.Capsule2D(0.25, 1),
            tumble.Polygon([(0, 0), (1, 0), (0.4, 0.4), (0, 1)]),
            tumble.Chain([(0, 0), (1, 0), (1, 1)], loop=True),
        ]
    ):
        flat.add_collider(shape, position=(2 * x + 2, 4))
    bob = flat.add_rigidbody(tumble.Circle(0.25), position=(-4, 0), name="Bob")
    flat.add_joint(tumble.HingeJoint2D(bob, None, anchor=(-4, 2)))
    # The sample of version 1 was written without these.
    cart = scene.create("Cart", position=(-9, 9, 0), color="#102030")
    cart.add_collider(tumble.Box((1, 1, 1)))
    wheel = tumble.Wheel((2, 0, 0), radius=0.5, width=0.25)
    tumble.Vehicle(cart.add_rigidbody(mass=100), [wheel])
    scene.create("Ghost", position=(0, 0, 9), hidden=True).add_collider(tumble.Sphere(1))
    flat.add_joint(tumble.DistanceJoint2D(bob, None, (-4, 0), (-7, 0)))
    with tumble.record(scene, path):
        for step in range(STEPS):
            if step == 3:
                puck = flat.add_rigidbody(tumble.Circle(0.5), position=(0, 8), velocity=(2, 0))
                puck.name = "Puck"
                scene.draw.line((0, 0, 0), (1, 2, 3), "#ff0000")
            if step == 6:
                cart.color = "#405060"
            if step == 8:
                flat.remove(puck)
            scene.step()
