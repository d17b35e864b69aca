"""The 2D demos, and every output of the command for them."""

import csv
import json

import pytest
from gltf_maker import run

from tumble.cli import main
from tumble.demos import DEMOS

approx = pytest.approx


def output(capsys, *arguments):
    with pytest.raises(SystemExit) as end:
        main(["demo", *map(str, arguments)])
    assert end.value.code == 0
    return capsys.readouterr().out


def test_boards_float_as_deep_as_their_density_says():
    scene = run(DEMOS["water-2d"].scene(), 20)
    heights = [body.position.y for body in scene.world2d.rigidbodies]
    assert heights == approx([0.4, 0.2, 0, -0.2, -0.4, -3, -3], abs=0.02)


def test_the_car_crosses_the_bridge():
    demo = DEMOS["bridge-2d"]
    car = run(demo.scene(), demo.seconds).find("Car").transform
    assert car.position.x > 6 and car.position.y > 0.5


def test_json_csv_and_plot_are_2d(capsys, tmp_path):
    table, plot = tmp_path / "out.csv", tmp_path / "out.svg"
    options = "--seconds", 0.1, "--json", "--csv", table, "--plot", plot
    summary = json.loads(output(capsys, "shapes-2d", *options))
    assert [summary["counts"][key] for key in ("dynamic", "static", "joints")] == [57, 1, 1]
    paddle = summary["bodies"][0]
    assert paddle["position"] == approx([0, 5], abs=0.01)
    assert paddle["angular_velocity"] == approx(1.5, rel=0.01)
    rows = list(csv.DictReader(table.read_text().splitlines()))
    assert len(rows) == 6 * 57 and "z" not in rows[0]
    assert float(rows[-57]["rotation"]) == approx(paddle["rotation"], rel=1e-5)
    assert "<svg" in plot.read_text()


def test_the_picture_and_table_are_2d(capsys):
    text = output(capsys, "pyramid-2d", "--seconds", 0)
    assert "y (m)" in text and "z (m)" not in text
    widths = [sum(c in "=+*#%@" for c in line) for line in text.splitlines()[1:15]]
    assert widths[0] == widths[-1] == 0 and 0 < widths[4] < widths[7] < widths[10]
