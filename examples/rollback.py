"""Two players push a puck about, and each learns of the other's input six steps late.

Neither waits. Each guesses that the other still holds the same keys, and when the real input
arrives and differs, restores the snapshot of that step and runs forward again. The two compare
hashes of the steps that both know all about.

python examples/rollback.py
"""

import random
from collections import deque
from typing import NamedTuple

import tumble

DELAY = 6  # Steps that a message takes: 100 ms.
STEPS = 600


class Keys(NamedTuple):
    x: int = 0
    y: int = 0
    fire: bool = False


class Game:
    """All of its state is in the world, so a restore takes back the whole game."""

    def __init__(self) -> None:
        self.world = world = tumble.World2D(gravity=(0, 0), fixed_delta_time=1 / 60)
        lively = tumble.PhysicsMaterial(friction=0.1, bounciness=0.8)
        corners = [(-5, -3), (-5, 3), (5, 3), (5, -3)]
        world.add_collider(tumble.Chain(corners, loop=True), material=lively)
        self.puck = world.add_rigidbody(tumble.Circle(0.4), mass=0.3, material=lively, name="puck")
        self.players = [
            world.add_rigidbody(tumble.Circle(0.6), position=(x, 0), drag=1) for x in (-3, 3)
        ]

    def step(self, inputs: list[Keys]) -> None:
        for player, keys in zip(self.players, inputs, strict=True):
            player.add_force((15 * keys.x, 15 * keys.y))
            if keys.fire:
                aim = (self.puck.position - player.position).normalized
                start = player.position + aim * 0.8
                self.world.add_rigidbody(tumble.Circle(0.1), position=start, velocity=aim * 10)
        for shot in self.world.rigidbodies[3:-8]:
            self.world.remove(shot)
        self.world.step()


class Peer:
    def __init__(self, seat: int) -> None:
        self.seat, self.game = seat, Game()
        self.own: list[Keys] = []
        self.heard: list[Keys] = []  # The other's, as far as they have arrived.
        self.guesses: dict[int, Keys] = {}
        self.saved: dict[int, tumble.Snapshot] = {}  # Before each step that rests on a guess.
        self.hashes: list[int] = []  # Before each step that no longer does.
        self.rollbacks = 0

    def play(self, keys: Keys) -> None:
        self.own.append(keys)
        self._simulate(len(self.own) - 1)

    def hear(self, keys: Keys) -> None:
        step = len(self.heard)
        self.heard.append(keys)
        if keys != self.guesses[step]:
            self.rollbacks += 1
            self.game.world.restore(self.saved[step])
            for again in range(step, len(self.own)):
                self._simulate(again)
        self.hashes.append(self.saved.pop(step).state_hash())
        del self.guesses[step]

    def _simulate(self, step: int) -> None:
        latest = self.heard[-1]._replace(fire=False) if self.heard else Keys()
        other = self.guesses[step] = self.heard[step] if step < len(self.heard) else latest
        self.saved[step] = self.game.world.snapshot()
        self.game.step([self.own[step], other] if self.seat == 0 else [other, self.own[step]])


def presses(seed: int) -> list[Keys]:
    """A player who changes direction three times a second or so."""
    rng, held, pressed = random.Random(seed), Keys(), []
    for _ in range(STEPS):
        if rng.random() < 0.05:
            held = Keys(rng.randint(-1, 1), rng.randint(-1, 1))
        pressed.append(held._replace(fire=rng.random() < 0.02))
    return pressed


def play_match() -> tuple[Peer, Peer]:
    left, right = Peer(0), Peer(1)
    on_the_way: deque[tuple[Keys, Keys]] = deque()

    def deliver() -> None:
        from_left, from_right = on_the_way.popleft()
        left.hear(from_right)
        right.hear(from_left)

    for keys in zip(presses(0), presses(1), strict=True):
        left.play(keys[0])
        right.play(keys[1])
        on_the_way.append(keys)
        if len(on_the_way) > DELAY:
            deliver()
    while on_the_way:
        deliver()
    return left, right


if __name__ == "__main__":
    left, right = play_match()
    agreed = sum(a == b for a, b in zip(left.hashes, right.hashes, strict=True))
    print(f"The players rolled back {left.rollbacks} and {right.rollbacks} times.")
    print(f"Their hashes agree in {agreed} of {STEPS} steps.")
    print(tumble.first_difference(left.game.world, right.game.world) or "They end the same.")
