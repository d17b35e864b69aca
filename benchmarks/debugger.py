"""What the debugger, the profiler and the recorder add to a step of 4,000 awake bodies.

./run python benchmarks/debugger.py

Equal worlds take the same steps in turns, so that all meet the same noise, and each figure is the
median over the turns. A turn is long enough to hold the work that only some steps do. The page is a
process that takes all that is sent and draws nothing, since a browser draws on the graphics card.
Costs are processor time, so that the server's threads count and other programs do not.
"""

import contextlib
import multiprocessing
import tempfile
from collections.abc import Callable
from pathlib import Path
from time import process_time

import msgspec
import numpy as np
import viser
from websockets.exceptions import ConnectionClosed
from websockets.sync.client import connect

import tumble

TURNS, STEPS_A_TURN = 24, 64
# For its first 500 steps the history takes fresh memory from the system. Then it reuses its own.
PHASES = {"first 10 s": slice(0, 8), "after": slice(9, None)}
CASES = "Plain", "Detached", "Debugger", "With a page", "Profiler", "Recorder"
CAMERA = {
    "type": "ViewerCameraMessage",
    "wxyz": (1, 0, 0, 0),
    "position": (0, 0, 9.0),
    "fov": 1.0,
    "near": 0.1,
    "far": 100.0,
    "image_height": 720,
    "image_width": 1280,
    "look_at": (0, 0, 0),
    "up_direction": (0, 1, 0),
}
GRID = [(x, y, z) for x in range(20) for y in range(10) for z in range(20)]


def cubes(places: list[tuple[float, float, float]], spin: tuple[int, int, int]) -> tumble.World:
    world = tumble.World(threads=1, allow_sleep=False)
    world.add_collider(tumble.Plane())
    world.add_rigidbodies(tumble.Box((1, 1, 1)), places, angular_velocity=spin)
    return world


def heap() -> tumble.World:
    """Cubes that fall on each other, so that every picture differs from the last."""
    places = [(1.2 * x + y % 2 / 2, 1 + 1.5 * y, 1.2 * z + 0.2 * y) for x, y, z in GRID]
    return cubes(places, spin=(1, 2, 3))


def stacks() -> tumble.World:
    """The cheapest steps that so many awake bodies take, so the hardest case."""
    return cubes([(2 * x, y + 0.5, 2 * z) for x, y, z in GRID], spin=(0, 0, 0))


def stacks_2d() -> tumble.World2D:
    world = tumble.World2D(threads=1, allow_sleep=False)
    world.add_collider(tumble.Chain([(-10, 0), (810, 0)]))
    places = [(2 * (20 * x + z), y + 0.5) for x, y, z in GRID]
    world.add_rigidbodies(tumble.Rectangle((1, 1)), places)
    return world


def page(url: str) -> None:
    protocols = [f"viser-v{viser.__version__}"]
    address = url.replace("http", "ws")
    with (
        contextlib.suppress(ConnectionClosed),
        connect(address, subprotocols=protocols, proxy=None, max_size=None) as socket,
    ):
        socket.send(msgspec.msgpack.encode(CAMERA))
        for _ in socket:
            pass


def open_page(debugger: tumble.Debugger, stack: contextlib.ExitStack) -> None:
    viewer = multiprocessing.get_context("spawn").Process(target=page, args=(debugger.url,))
    viewer.start()
    stack.callback(viewer.terminate)
    debugger._session.await_viewer(120)
    assert debugger._session.viewers == 1


def take_turn(world: tumble.World | tumble.World2D) -> float:
    """Milliseconds a step, on all threads."""
    began = process_time()
    for _ in range(STEPS_A_TURN):
        world.step()
    return 1000 * (process_time() - began) / STEPS_A_TURN


def compare(build: Callable[[], tumble.World | tumble.World2D], file: Path) -> str:
    worlds = {case: build() for case in CASES}
    times: dict[str, list[float]] = {case: [] for case in CASES}
    tumble.Debugger(worlds["Detached"], port=0).close()
    tumble.Profiler(worlds["Detached"]).close()
    tumble.record(worlds["Detached"]).close()
    with contextlib.ExitStack() as stack:
        stack.enter_context(tumble.Debugger(worlds["Debugger"], port=0))
        watched = stack.enter_context(tumble.Debugger(worlds["With a page"], port=0))
        open_page(watched, stack)
        stack.enter_context(tumble.Profiler(worlds["Profiler"]))
        stack.enter_context(tumble.record(worlds["Recorder"], file))
        for _ in range(TURNS):
            for case, world in worlds.items():
                # Or the page would be drawn, for want of steps, in the others' turns.
                watched._session.viewers = int(case == "With a page")
                times[case].append(take_turn(world))
    assert len({world.state_hash() for world in worlds.values()}) == 1

    rows = []
    for phase, turns in PHASES.items():
        plain, *others = (np.array(times[case][turns]) for case in CASES)
        costs = " | ".join(f"{np.median(ms / plain) - 1:+.0%}" for ms in others)
        rows.append(f"| {build.__name__}, {phase} | {np.median(plain):.2f} ms | {costs} |")
    return "\n".join(rows)


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        rows = [compare(build, Path(folder, "run")) for build in (heap, stacks, stacks_2d)]
    titles = "Scene", *CASES
    print(f"| {' | '.join(titles)} |", "| --- " * len(titles) + "|", *rows, sep="\n")


if __name__ == "__main__":
    main()
