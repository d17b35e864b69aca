"""Files that the first release wrote still open, and mean what they did.

The samples are never written again: a new version of a format gets a new sample beside them. Those
of levels, pickles and recordings lie with the tests of their formats. `version-1.json` holds
what the worlds read when they were stored.
"""

import enum
import json
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pytest

import tumble

HERE = Path(__file__).parent
READINGS = json.loads((HERE / "version-1.json").read_text(encoding="utf-8"))


def check(world, sample, tolerance):
    expected = READINGS[sample]
    bodies = {body.name: body for body in world.rigidbodies}
    assert sorted(bodies) == sorted(expected["bodies"])
    for name, numbers in expected["bodies"].items():
        body = bodies[name]
        read = np.hstack([body.mass, body.position, body.velocity, body.angular_velocity])
        assert read == pytest.approx(numbers, rel=tolerance, abs=tolerance), name
    assert sorted(type(joint).__name__ for joint in world.joints) == expected["joints"]
    assert sorted(type(each.shape).__name__ for each in world.colliders) == expected["shapes"]
    assert tuple(world.gravity) == pytest.approx(expected["gravity"])


@pytest.mark.parametrize("sample", ["version-1-2D.snapshot", "version-1-3D.snapshot"])
def test_snapshot_bytes(sample):
    """Their fingerprint and caches were blanked, as a later core cannot use them."""
    snapshot = tumble.Snapshot.from_bytes((HERE / sample).read_bytes())
    world = snapshot.to_world()
    assert not snapshot.is_exact and world.time == pytest.approx(READINGS[sample]["time"])
    check(world, sample, 0)
    (lift,) = (body for body in world.rigidbodies if body.name == "lift")
    world.step()
    assert lift.position.y == 0.25 + 57 / 64  # A move that was waiting when it was stored.


def test_a_gltf_export():
    """Its height field comes back as a mesh, since glTF has no such shape."""
    scene = tumble.load(HERE / "version-1.glb")
    assert scene.warnings == []
    check(scene.world, "version-1.glb", 1e-5)


class Mood(enum.Enum):
    CALM = 1
    ANGRY = 2


@dataclass(frozen=True)
class Order:
    target: object
    mood: Mood


class Keeper(tumble.Behaviour):
    def start(self):
        self.log.append("start")

    def tick(self):
        self.log.append("tick")

    def late_update(self):
        self.log.append("late_update")

    def on_collision_enter(self, collision):
        self.log.append("enter")

    def on_collision_exit(self, collision):
        self.log.append(f"exit {collision.game_object.name}")


def test_a_saved_game():
    """It was saved in `update` at 0.11 s, just after the mat under the crate was destroyed.

    A timer is due at 0.15 s, the shell's destruction at 0.2 s, and the lift has been sent up 1 m.
    The disc has turned at 100 rad/s for five steps. The caches were blanked.
    """
    scene = tumble.load(HERE / "version-1-game.tumble.json", scripts={"Keeper": Keeper})
    crate, shell = scene.find("Crate"), scene.find("Shell")
    (keeper,) = crate.behaviours
    assert scene.warnings == [] and scene.time.time == pytest.approx(0.11)
    assert keeper.order == Order(shell, Mood.ANGRY) and keeper.log is crate.user_data
    assert scene.find("Disc").rigidbody.rotation == pytest.approx(np.degrees(10), rel=1e-5)
    for _ in range(4):
        scene.step()
    assert keeper.log == ["start", "enter", "late_update", "exit Mat", "tick"]
    assert keeper.timer.is_done and not shell.is_destroyed
    assert scene.find("Rail").rigidbody.position == pytest.approx((5, 3, 0))
    scene.step()
    assert shell.is_destroyed
