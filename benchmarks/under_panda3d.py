"""Frames of 500 moving boxes under Panda3D, poses included, beside Panda3D's own Bullet.

./run python benchmarks/under_panda3d.py

A frame takes one step of 1/60 s on one thread, and leaves the scene graph ready to draw the
new poses. Nothing is drawn, and nothing sleeps. Each engine has its default solver settings.
They take turns of ten frames, to share the machine's moods, and the time is the processor's.
"""

import argparse
import math
from collections.abc import Callable
from time import process_time
from typing import NamedTuple

import numpy as np
from panda3d.bullet import BulletBoxShape, BulletRigidBodyNode, BulletWorld
from panda3d.core import Loader, NodePath, TransformState

import tumble
from tumble.adapters.panda3d import Adapter

DT = 1 / 60
TURN = 10  # Frames.
PADDLE_SPEED = 0.5  # rad/s.
CUBE = (1, 1, 1)


class Box(NamedTuple):
    size: tuple[float, ...]
    position: tuple[float, ...]
    hpr: tuple[float, ...] = (0, 0, 0)
    velocity: tuple[float, ...] = (0, 0, 0)
    spin: tuple[float, ...] = (0, 0, 0)


class Setup(NamedTuple):
    boxes: list[Box]
    walls: list[Box]
    gravity: float = -9.81
    friction: float = 0.5
    paddle: Box | None = None  # It turns about Z.


def grid(count: int, side: int, gap: float, speed: float = 0) -> list[Box]:
    """Layers of side × side boxes, turned at random. None touches another."""
    random, boxes = np.random.default_rng(0), []
    for i in range(count):
        x, y, z = i % side - (side - 1) / 2, i // side % side - (side - 1) / 2, i // side**2 + 1
        motion = map(tuple, (random.uniform(0, 360, 3), *random.normal(0, speed, (2, 3))))
        boxes.append(Box(CUBE, (gap * x, gap * y, gap * z), *motion))
    return boxes


def skaters(count: int) -> list[Box]:
    """One layer that lies on the floor, and moves along it."""
    return [
        Box(CUBE, (*place[:2], 0.5), (hpr[0], 0, 0), (*velocity[:2], 0), (0, 0, spin[2]))
        for _, place, hpr, velocity, spin in grid(count, math.ceil(count**0.5), 3, speed=1)
    ]


def bin_of(width: float) -> list[Box]:
    reach = width / 2 + 0.5
    walls = [Box((1, width + 2, 60), (side * reach, 0, 30)) for side in (-1, 1)]
    walls += [Box((width + 2, 1, 60), (0, side * reach, 30)) for side in (-1, 1)]
    return [Box((width + 2, width + 2, 1), (0, 0, -0.5)), *walls]


SETUPS: dict[str, Callable[[int], Setup]] = {
    "flying": lambda count: Setup(grid(count, 8, 4, speed=1), [], gravity=0),
    "sliding": lambda count: Setup(skaters(count), bin_of(90), friction=0),
    "poured": lambda count: Setup(grid(count, 6, 1.8), bin_of(12)),
    "stirred": lambda count: Setup(
        grid(count, 8, 1.8), bin_of(15), paddle=Box((12, 0.5, 0.9), (0, 0, 0.46))
    ),
}


class Engine(NamedTuple):
    step: Callable[[], object]
    places: Callable[[], list[tuple[float, ...]]]  # Of the boxes, as Panda3D would draw them.
    paddle: NodePath | None


def placed(node: NodePath, box: Box) -> NodePath:
    node.set_pos_hpr(box.position, box.hpr)
    return node


def with_tumble(setup: Setup, root: NodePath, is_one_node: bool) -> Engine:
    world = tumble.World((0, 0, setup.gravity), DT, threads=1, allow_sleep=False)
    adapter = Adapter(world, root=root, auto_advance=False)
    material = tumble.PhysicsMaterial(friction=setup.friction)

    def add(make: Callable[..., object], box: Box, **options: object) -> NodePath:
        node = placed(root.attach_new_node("box"), box)
        make(node, tumble.Box(box.size), material=material, **options)
        return node

    for wall in setup.walls:
        add(adapter.collider_from_node, wall)
    body = adapter.rigidbody_from_node
    nodes = [
        add(body, box, velocity=box.velocity, angular_velocity=box.spin) for box in setup.boxes
    ]
    paddle = setup.paddle and add(body, setup.paddle, is_kinematic=True)
    if not is_one_node:
        return Engine(lambda: adapter.advance(DT), lambda: places_of(nodes), paddle)

    bodies = list(map(adapter.rigidbody_of, nodes))
    for node in nodes:
        adapter.unfollow(node)
        node.remove_node()
    cube = NodePath(Loader.get_global_ptr().load_sync("models/box"))
    cube.set_pos(-0.5, -0.5, -0.5)
    copies = adapter.node_from_group(bodies, cube)

    def places() -> list[tuple[float, ...]]:
        table = copies.node().get_geom(0).get_vertex_data().get_array(0).get_handle().get_data()
        return np.frombuffer(table, "f4").reshape(-1, 24, 6)[: len(bodies), :, :3].mean(1).tolist()

    return Engine(lambda: adapter.advance(DT), places, paddle)


def places_of(nodes: list[NodePath]) -> list[tuple[float, ...]]:
    return [tuple(node.get_pos()) for node in nodes]


def with_bullet(setup: Setup, root: NodePath) -> Engine:
    world, shapes = BulletWorld(), {}
    world.set_gravity((0, 0, setup.gravity))

    def add(box: Box, mass: float = 0, is_kinematic: bool = False) -> NodePath:
        body = BulletRigidBodyNode("box")
        body.add_shape(shapes.setdefault(box.size, BulletBoxShape(tuple(np.divide(box.size, 2)))))
        body.set_mass(mass)
        body.set_kinematic(is_kinematic)
        body.set_deactivation_enabled(False)
        body.set_friction(setup.friction**0.5)  # Bullet multiplies those of a pair.
        body.set_linear_velocity(box.velocity)
        body.set_angular_velocity(box.spin)
        node = placed(root.attach_new_node(body), box)
        world.attach(body)
        return node

    for wall in setup.walls:
        add(wall)
    boxes = [add(box, mass=1) for box in setup.boxes]
    paddle = setup.paddle and add(setup.paddle, is_kinematic=True)
    return Engine(lambda: world.do_physics(DT, 0), lambda: places_of(boxes), paddle)


def milliseconds(setup: Setup, seconds: float) -> list[float]:
    """The mean frame of Bullet, of Tumble with a node for each box, and with one for all."""
    engines = [with_bullet(setup, root := NodePath("render"))]
    engines += (with_tumble(setup, root, is_one_node) for is_one_node in (False, True))
    totals, turns = [0.0] * len(engines), round(seconds / DT / TURN)
    for turn in range(turns):
        for index, engine in enumerate(engines):
            start = process_time()
            for frame in range(turn * TURN, (turn + 1) * TURN):
                if engine.paddle:
                    engine.paddle.set_h(math.degrees(PADDLE_SPEED * DT * frame))
                engine.step()
                TransformState.garbage_collect()  # Panda3D's main loop does this.
            totals[index] += process_time() - start
    for places in (np.array(engine.places()) for engine in engines):
        moves = np.linalg.norm(places - [box.position for box in setup.boxes], axis=1)
        assert np.median(moves) > 1, "the boxes have not moved"
        assert not setup.walls or places[:, 2].min() > 0.4, "a box is in the floor"
    return [1000 * total / (turns * TURN) for total in totals]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("scenes", nargs="*", default=list(SETUPS))
    parser.add_argument("-n", "--count", type=int, default=500, help="boxes")
    parser.add_argument("-s", "--seconds", type=float, default=5, help="simulated")
    parser.add_argument("-r", "--repeats", type=int, default=3, help="the best of them counts")
    options = parser.parse_args()
    print("| Boxes | Bullet, ms | One node, ms | Lead | A node each, ms | Lead |")
    print("| --- " * 6 + "|")
    for name in options.scenes:
        setup = SETUPS[name](options.count)
        runs = [milliseconds(setup, options.seconds) for _ in range(options.repeats)]
        theirs, each, one = np.min(runs, axis=0)
        ours = " | ".join(f"{time:.2f} | {theirs / time:.1f}×" for time in (one, each))
        print(f"| {name.capitalize()} | {theirs:.2f} | {ours} |", flush=True)


if __name__ == "__main__":
    main()
