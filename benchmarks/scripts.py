"""Whole frames of scripted objects, step included, beside Panda3D with Bullet doing the same.

./run python benchmarks/scripts.py

Each object has a script whose method is called once in a frame, and a frame takes one step on one
thread. Nothing is drawn. The two engines take turns, so that they share the machine's moods.
"""

import argparse
from collections import deque
from collections.abc import Callable
from statistics import median
from time import perf_counter

import tumble

DT = 1 / 60
LIFETIME = 10  # Frames. A tenth of the objects are replaced in each.
# Each job's kind of body. Spinning and moving are along an object's own axes. To yaw and to
# slide, Panda3D sets one angle or coordinate, which is its cheapest call. Tumble's scripts are the
# same for both.
JOBS = {
    "spin": "kinematic",
    "move": "kinematic",
    "yaw": "kinematic",
    "slide": "kinematic",
    "read": "dynamic",
    "push": "dynamic",
    "spawn": "dynamic",
    "yaw, no body": None,
    "slide, no body": None,
    "read, no body": None,
    "spawn, no body": None,
}
Frame = Callable[[], object]


def place(number: int) -> tuple[float, float, float]:
    return 3.0 * (number % 50), 0.0, 3.0 * (number // 50 % 100)


class Spin(tumble.Behaviour):
    def update(self):
        self.transform.rotate((0, 90 * self.time.delta_time, 0))


class Move(tumble.Behaviour):
    def update(self):
        self.transform.translate((0, self.time.delta_time, 0))


class Read(tumble.Behaviour):
    def update(self):
        self.height = self.transform.position.y


class Push(tumble.Behaviour):
    def fixed_update(self):
        self.rigidbody.add_force((0, 1, 0))


class Spawn(tumble.Behaviour):
    damage = 1

    def update(self):
        pass


def tumble_frame(job: str, count: int) -> Frame:
    scene = tumble.Scene(fixed_delta_time=DT, gravity=(0, 0, 0), allow_sleep=False, threads=1)
    verb = job.partition(",")[0]
    template = scene.create(active=False)
    if JOBS[job]:
        template.add_collider(tumble.Box((1, 1, 1)))
        template.add_rigidbody(is_kinematic=JOBS[job] == "kinematic")
    kinds = {"spin": Spin, "move": Move, "read": Read, "push": Push, "spawn": Spawn}
    template.add_behaviour((kinds | {"yaw": Spin, "slide": Move})[verb])
    things, made = deque(), 0

    def add(number: int) -> None:
        nonlocal made
        for i in range(made, made + number):
            things.append(scene.instantiate(template, place(i), active=True))
        made += number

    def replace() -> None:
        for _ in range(count // LIFETIME):
            scene.destroy(things.popleft())
        add(count // LIFETIME)
        scene.run_frame(DT)

    add(count)
    return replace if verb == "spawn" else lambda: scene.run_frame(DT)


def panda_frame(job: str, count: int) -> Frame:
    from panda3d.bullet import BulletBoxShape, BulletRigidBodyNode, BulletWorld
    from panda3d.core import NodePath, TransformState, Vec3

    world, root, cube = BulletWorld(), NodePath("root"), BulletBoxShape(Vec3(0.5, 0.5, 0.5))
    verb, kind = job.partition(",")[0], JOBS[job]

    class Thing:
        def __init__(self, number: int) -> None:
            self.node = BulletRigidBodyNode("Thing") if kind else "Thing"
            if kind:
                self.node.add_shape(cube)
                self.node.set_deactivation_enabled(False)
                self.node.set_mass(1) if kind == "dynamic" else self.node.set_kinematic(True)
            self.path = root.attach_new_node(self.node)
            self.path.set_pos(*place(number))
            if kind:
                world.attach(self.node)

        def destroy(self) -> None:
            if kind:
                world.remove(self.node)
            self.path.remove_node()

        def spin(self, dt: float) -> None:
            self.path.set_h(self.path, 90 * dt)

        def move(self, dt: float) -> None:
            self.path.set_y(self.path, dt)

        def yaw(self, dt: float) -> None:
            self.path.set_h(self.path.get_h() + 90 * dt)

        def slide(self, dt: float) -> None:
            self.path.set_y(self.path.get_y() + dt)

        def read(self, dt: float) -> None:
            self.height = self.path.get_pos().y

        def push(self, dt: float) -> None:
            self.node.apply_central_force((0, 1, 0))

        def spawn(self, dt: float) -> None:
            pass

    Thing.update = getattr(Thing, verb)
    things, made = deque(map(Thing, range(count))), count

    def frame() -> None:
        nonlocal made
        if verb == "spawn":
            for _ in range(count // LIFETIME):
                things.popleft().destroy()
            things.extend(map(Thing, range(made, made + count // LIFETIME)))
            made += count // LIFETIME
        for thing in things:
            thing.update(DT)
        if kind:
            world.do_physics(DT, 0)
        TransformState.garbage_collect()  # Panda3D's main loop does this, or its cache would grow.

    return frame


def milliseconds(frames: list[Frame], rounds: int) -> list[float]:
    """The median frame of each, over rounds in which they take ten frames in turn."""
    times: list[list[float]] = [[] for _ in frames]
    for _ in range(rounds):
        for frame, taken in zip(frames, times, strict=True):
            for _ in range(10):
                start = perf_counter()
                frame()
                taken.append(1000 * (perf_counter() - start))
    return [median(taken) for taken in times]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("jobs", nargs="*", default=list(JOBS))
    parser.add_argument("-n", "--count", type=int, default=2000, help="objects")
    parser.add_argument("-r", "--rounds", type=int, default=10)
    options = parser.parse_args()
    print("| Job | Tumble, ms | Panda3D, ms | Lead |\n| --- | --- | --- | --- |")
    for job in options.jobs:
        frames = [make(job, options.count) for make in (tumble_frame, panda_frame)]
        ours, theirs = milliseconds(frames, options.rounds)
        print(
            f"| {job.capitalize()} | {ours:.2f} | {theirs:.2f} | {theirs / ours:.1f}× |", flush=True
        )


if __name__ == "__main__":
    main()
