"""What the debugger adds to a step of 4,000 awake bodies, with its history and a page connected.

./run python benchmarks/debugger.py

The page is a process that takes all that is sent and draws nothing, since a browser draws on the
graphics card. Equal worlds take turns at the same steps, so that all meet the same noise.
"""

import contextlib
import multiprocessing
import time
from collections.abc import Callable

import msgspec
import scenes
import viser
from websockets.exceptions import ConnectionClosed
from websockets.sync.client import connect

import tumble

BODIES, STEPS, TURN = 4000, 900, 30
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


def pile() -> tumble.World:
    """Cubes that fall into a heap, so that every picture differs from the last."""
    world = scenes.level_ground()
    places = [
        (i % 20 * 1.2 + i // 400 % 2 * 0.5, 1 + i // 400 * 1.5, i // 20 % 20 * 1.2 + i // 400 * 0.2)
        for i in range(BODIES)
    ]
    world.add_rigidbodies(scenes.CUBE, places, angular_velocity=(1, 2, 3))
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


def watched(world: tumble.World, stack: contextlib.ExitStack) -> tumble.Debugger:
    debugger = stack.enter_context(tumble.Debugger(world, port=0))
    viewer = multiprocessing.get_context("spawn").Process(target=page, args=(debugger.url,))
    viewer.start()
    stack.callback(viewer.terminate)
    debugger._session.await_viewer(120)
    assert debugger._session.viewers == 1
    return debugger


def compare(build: Callable[[], tumble.World]) -> None:
    names = "Never attached", "Attached, then closed", "Attached, no page", "Attached, with a page"
    worlds = {name: build() for name in names}
    seconds, processor = dict.fromkeys(names, 0.0), dict.fromkeys(names, 0.0)
    tumble.Debugger(worlds[names[1]], port=0).close()
    with contextlib.ExitStack() as stack:
        stack.enter_context(tumble.Debugger(worlds[names[2]], port=0))
        session = watched(worlds[names[3]], stack)._session
        for _ in range(STEPS // TURN):
            for name, world in worlds.items():
                # Or the page would be drawn, for want of steps, in the others' turns.
                session.viewers = int(name == names[3])
                start, used = time.perf_counter(), time.process_time()
                for _ in range(TURN):
                    world.step()
                seconds[name] += time.perf_counter() - start
                processor[name] += time.process_time() - used
        history = session.history
        kept = f"{len(history.moments)} steps in {history.nbytes / 1e6:.0f} MB"
    assert len({world.state_hash() for world in worlds.values()}) == 1
    print(f"\n{build.__name__}: {kept}, with a snapshot every {history.interval} steps\n")
    print("| | ms a step | More time | More processor time |\n| --- | --- | --- | --- |")
    for name in names:
        more = (f"{each[name] / each[names[0]] - 1:+.1%}" for each in (seconds, processor))
        print(f"| {name} | {1000 * seconds[name] / STEPS:.2f} | {' | '.join(more)} |")


def stacks() -> tumble.World:
    """The cheapest steps that so many awake bodies take, so the hardest case."""
    return scenes.stacks(BODIES)


if __name__ == "__main__":
    compare(pile)
    compare(stacks)
