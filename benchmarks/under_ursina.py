"""What it costs to show the poses of 500 falling boxes under Ursina, beside the step itself.

./run python benchmarks/under_ursina.py

The boxes are poured into a bin, with one step of 1/60 s in a frame, on one thread. Nothing is
drawn, and nothing sleeps. The ways take turns, and the time is the processor's.
"""

from time import process_time

import numpy as np
from panda3d.core import TransformState
from ursina import Entity, Ursina

import tumble
from tumble.adapters.ursina import Adapter, euler_from_rotation

COUNT, FRAMES, DT = 500, 300, 1 / 60


def main() -> None:
    Ursina(window_type="none")
    world = tumble.World(fixed_delta_time=DT, threads=1, allow_sleep=False)
    world.add_collider(tumble.Plane())
    for x, z in [(-6.5, 0), (6.5, 0), (0, -6.5), (0, 6.5)]:
        world.add_collider(tumble.Box((1, 60, 14) if x else (14, 60, 1)), position=(x, 30, z))
    places = [
        (1.8 * (i % 6) - 4.5, 1.8 * (i // 36 + 1), 1.8 * (i // 6 % 6) - 4.5) for i in range(COUNT)
    ]
    rotations = np.random.default_rng(0).normal(size=(COUNT, 4))
    bodies = world.add_rigidbodies(tumble.Box((1, 1, 1)), places, rotation=rotations)

    plain = [Entity(model="cube") for _ in bodies]
    each, one = Adapter(world, auto_advance=False), Adapter(world, auto_advance=False)
    for body in bodies:
        each.follow(Entity(model="cube"), body)
    one.entity_from_group(bodies, model="cube")
    world._observers.members = ()  # The step is timed without the adapters' hooks.

    def by_hand() -> None:
        for entity, body in zip(plain, bodies, strict=True):
            entity.position = body.render_position
            entity.rotation = euler_from_rotation(body.render_rotation)

    ways = {
        "The step": lambda: world.advance(DT),
        "Setting each entity's `position` and `rotation`": by_hand,
        "An entity that follows each body": each.update,
        "One entity for the group": one.update,
    }
    totals = dict.fromkeys(ways, 0.0)
    for _ in range(FRAMES):
        for name, way in ways.items():
            start = process_time()
            way()
            TransformState.garbage_collect()  # Panda3D's main loop does this.
            totals[name] += process_time() - start
    print("| In a frame | ms |\n| --- | --- |")
    for name, total in totals.items():
        print(f"| {name} | {1000 * total / FRAMES:.2f} |")


if __name__ == "__main__":
    main()
