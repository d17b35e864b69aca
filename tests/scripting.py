"""Scripts and scenes that the tests of the scene layer and the doctor share."""

from tumble import Behaviour, Box, Sphere

CALLBACKS = [
    *("on_enable", "start", "fixed_update", "update", "late_update", "on_disable", "on_destroy"),
    *(f"on_{k}_{p}" for k in ("collision", "trigger") for p in ("enter", "stay", "exit")),
]


def script(**methods):
    return type("Script", (Behaviour,), methods)()


def recorder(log, prefix=""):
    return script(**{n: lambda self, *_, n=n: log.append(prefix + n) for n in CALLBACKS})


def ball_on_floor(scene, height=0.5, **options):
    scene.create("Floor", position=(0, -0.5, 0)).add_collider(Box((100, 1, 100)))
    ball = scene.create("Ball", position=(0, height, 0))
    ball.add_collider(Sphere(0.5))
    ball.add_rigidbody(**options)
    return ball
