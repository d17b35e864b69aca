"""A restore takes back the fields that a script declares, and no others."""

import collections
import random
from dataclasses import dataclass, field

import numpy as np
import pytest

import tumble


@dataclass(slots=True)
class Bag:
    items: list = field(default_factory=list)
    coins: int = 0


class Scorer(tumble.Behaviour):
    restored_fields = ("score", "bag", "late", "__secret")
    score = frames = 0

    def __init__(self):
        self.bag, self.__secret = Bag(), 0

    def fixed_update(self):
        self.score += 1
        self.frames += 1
        self.__secret += 1
        self.bag.coins += 2
        self.bag.items.append(self.scene.create("Item"))
        self.late = True


class Gambler(Scorer):
    restored_fields = ("things",)

    def start(self):
        self.things = {
            "dice": (random.Random(1), np.random.default_rng(2)),
            "grid": np.zeros(3),
            "seen": [set(), collections.Counter(), collections.deque(maxlen=2), bytearray()],
        }
        self.things["all"] = self.things

    def update(self):
        (dice, generator), (members, counts, last, data) = self.things["dice"], self.things["seen"]
        roll = dice.randrange(200)
        self.things["grid"] += generator.random(3)
        members.add(roll)
        counts[roll % 3] += 1
        last.append(roll)
        data.append(roll)


def test_declared_fields_go_back_and_others_stay():
    scene = tumble.Scene()
    script = scene.create("A").add_behaviour(Scorer)
    first = scene.snapshot()
    scene.step()
    second, bag, item = scene.snapshot(), script.bag, scene.find("Item")
    for _ in range(2):
        scene.step()
        script.bag = None
        scene.restore(second)
        assert (script.score, script._Scorer__secret, script.bag) == (1, 1, Bag([item], 2))
        assert script.bag is bag
    scene.destroy(script)
    scene.restore(first)
    assert (script.score, script.bag, script.frames) == (0, Bag(), 3)
    assert not hasattr(script, "late")
    scene.restore(second)
    assert script.late and script.bag == Bag([item], 2) and not item.is_destroyed


def test_a_run_repeats_with_mutable_values_of_every_kind():
    scene = tumble.Scene()
    script = scene.create("A").add_behaviour(Gambler)
    scene.run_frame(0.02)
    saved, runs = scene.snapshot(), []
    for _ in range(2):
        for _ in range(5):
            scene.run_frame(0.02)
        members, *others = script.things["seen"]
        runs.append((script.score, script.things["grid"].tolist(), sorted(members), repr(others)))
        scene.restore(saved)
    assert runs[0] == runs[1] and runs[0][0] == 6


def test_another_script_is_only_referred_to():
    scene = tumble.Scene()
    script = scene.create("A").add_behaviour(Scorer)
    other = scene.create("B").add_behaviour(tumble.Behaviour)
    script.bag, other.lives = [other], 3
    saved = scene.snapshot()
    other.lives = 2
    scene.restore(saved)
    assert script.bag[0] is other and other.lives == 2


@pytest.mark.parametrize(
    ("names", "error"), [("score", TypeError), ((1,), TypeError), (("enabled",), ValueError)]
)
def test_a_bad_declaration_is_refused(names, error):
    with pytest.raises(error, match=r"Bad\.restored_fields must"):
        type("Bad", (tumble.Behaviour,), {"restored_fields": names})
