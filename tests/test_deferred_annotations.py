"""Scripts whose annotations name what only a type checker imports, in both ways to write them."""

import subprocess
import sys

import pytest

HEAD = """
import enum
from dataclasses import dataclass
from typing import TYPE_CHECKING, NamedTuple
import tumble

if TYPE_CHECKING:
    from elsewhere import Hidden
"""

SAVED_GAME = """
class Kinds:
    "Only an annotation leads to this enum, as a module is searched at its top level alone."
    Mood = enum.Enum("Mood", "CALM ANGRY")

class Guard(tumble.Behaviour):
    target: Hidden
    mood: Kinds.Mood
    jump_force: Hidden

    def __init__(self, friend: Hidden | None = None) -> None:
        self.rings = 0

    def ring(self, bell: Hidden | None = None) -> Hidden:
        self.rings += 1

scene = tumble.Scene()
guard = scene.create("Guard").add_behaviour(Guard)
guard.mood, guard.jumpForce = Kinds.Mood.ANGRY, 3
guard.invoke(guard.ring, 0.5)
assert tumble.save(scene, "a.tumble.json", running=True) == []

loaded = tumble.load("a.tumble.json", scripts={"Guard": Guard})
assert loaded.warnings == [], loaded.warnings
again = loaded.find_behaviour(Guard)
for _ in range(50):
    loaded.run_frame(0.02)
assert (again.mood, again.jump_force, again.rings) == (Kinds.Mood.ANGRY, 3, 1), vars(again)
"""

SWEEP = """
import threading

lock = threading.Lock()  # It cannot be pickled, and no case needs it.

@dataclass
class Case:
    count: int
    extra: Hidden | None = None

class Result(NamedTuple):
    count: Hidden

class Counter(tumble.Behaviour):
    steps: Hidden = 0

    def fixed_update(self) -> Hidden:
        self.steps += 1

def run(case: Case, unused: Hidden = None) -> Hidden:
    scene = tumble.Scene()
    counter = scene.create("Counter").add_behaviour(Counter)
    for _ in range(case.count):
        scene.step()
    return Result(counter.steps)

results = tumble.sweep(run, [Case(2), Case(3)], "processes", workers=1)
assert results == [Result(2), Result(3)], results

import typing
Hidden = float
assert typing.get_type_hints(run)["case"] is Case
assert run.__annotations__["return"] == (float if "annotations" not in globals() else "Hidden")
"""

deferred = pytest.mark.skipif(sys.version_info < (3, 14), reason="they are evaluated at once")


@pytest.mark.parametrize("script", [SAVED_GAME, SWEEP], ids=["saved game", "sweep"])
@pytest.mark.parametrize(
    "first_line",
    [
        pytest.param("from __future__ import annotations", id="as text"),
        pytest.param("", id="deferred", marks=deferred),
    ],
)
def test_annotations_are_never_in_the_way(first_line, script, tmp_path):
    (tmp_path / "game.py").write_text(first_line + HEAD + script, encoding="utf-8")
    command = [sys.executable, "game.py"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, timeout=120)
    assert done.returncode == 0, done.stderr
