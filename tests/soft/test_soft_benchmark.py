"""benchmarks/soft.py runs, on Tumble alone and small, and its judge can fail. Nothing is timed."""

import runpy
from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pytest
from harness import model
from harness.peers import ROOT
from harness.soft import scenes
from harness.soft.judges import Verdict, judge

# By its path, as this folder has the same name.
benchmark = SimpleNamespace(**runpy.run_path(str(ROOT / "benchmarks" / "soft.py")))


def held(scene, change=lambda points: points):
    """The verdict on an engine that puts the vertices somewhere and leaves them there."""
    points = change(np.concatenate([body.points for body in scene.bodies]))
    return judge(scene, np.array([points] * 2))


@pytest.mark.parametrize("name", ["drape", "heap"])
def test_tumble_is_sound(name, monkeypatch):
    monkeypatch.setitem(benchmark.SCENES, name, lambda: getattr(scenes, name)(16))
    (line,) = benchmark.compare(name, {}, [1], matching=False)
    assert line.startswith(f"| {name} | Tumble | 1 |") and line.endswith("|  |"), line


def test_strain_and_volume_match_geometry():
    shrunk = held(scenes.heap(2), lambda points: 0.9 * points)
    assert (shrunk.strain, shrunk.lost_volume) == pytest.approx((0.1, 1 - 0.9**3))
    assert held(scenes.drape(4), lambda points: 1.05 * points).strain == pytest.approx(0.05)


@pytest.mark.parametrize(
    ("drop", "fault"),
    [
        (0, "it never reached the floor"),
        (0.3, "100 mm inside a fixed body"),
        (1.2, "it slid off the ball"),
        (1.25, "50 mm inside a fixed body"),
        (np.nan, "it blew up"),
    ],
)
def test_a_misplaced_cloth_is_caught(drop, fault):
    assert fault in held(scenes.drape(5), lambda points: points - (0, drop, 0)).faults


def test_a_solid_inside_another_is_caught():
    box = scenes.soft(shape=model.Block((1, 1, 1)), position=(0, 0.5, 0), resolution=2)
    sunk = replace(box, points=box.points + np.array([0.2, 0.93, 0.2]))
    scene = replace(scenes.heap(1), bodies=[box, sunk])
    assert held(scene).faults == ["70 mm inside another soft body"]


@pytest.mark.parametrize("start", [3, 10, 25])
def test_a_peer_gets_the_fewest_substeps_that_match(start):
    def run(settings):
        return benchmark.Run(settings, 1, 1, Verdict(1 / settings["substeps"], 0, 0, []))

    found = benchmark.match(run, run({"substeps": start}), Verdict(0.1, 0, 0, []))
    assert found.settings == {"substeps": 10}
