import csv
import json

import pytest

import tumble
from tumble.cli.running import Options, run_scene


def run(scene, folder, as_json=True):
    options = Options(1, None, as_json, csv=folder / "a.csv", plot=folder / "a.svg")
    run_scene(scene, "Scene", options)
    return list(csv.DictReader((folder / "a.csv").read_text().splitlines()))


@pytest.mark.parametrize("as_json", [True, False])
def test_bodies_may_come_and_go(tmp_path, capsys, as_json):
    scene = tumble.Scene(gravity=(0, 0, 0))
    old = scene.create("Old")
    old.add_rigidbody()
    scene.destroy(old, delay=0.2)
    scene.invoke(lambda: scene.create("New").add_rigidbody(velocity=(2, 0, 0)), 0.5)
    rows, out = run(scene, tmp_path, as_json), capsys.readouterr().out
    assert "New" in out and "Old" not in out
    if as_json:
        (body,) = json.loads(out)["bodies"]
        assert (body["start"][0], body["position"][0]) == pytest.approx((0, 1))
    assert [row["body"] for row in rows] == ["Old"] * 10 + ["New"] * 26
    assert all(name in (tmp_path / "a.svg").read_text() for name in ("Old", "New"))


def test_a_character_reports_its_own_velocity(tmp_path, capsys):
    scene = tumble.Scene(gravity=(0, 0, 0))
    scene.create("Hero").add_character_controller().desired_velocity = (3, 0, 0)
    last = run(scene, tmp_path)[-1]
    assert (float(last["vx"]), float(last["speed"])) == pytest.approx((3, 3))
    assert json.loads(capsys.readouterr().out)["bodies"][0]["velocity"] == pytest.approx([3, 0, 0])
