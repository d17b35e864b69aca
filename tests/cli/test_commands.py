import csv
import io
import json
import math
import os
import subprocess
import sys

import av
import pytest
from gltf_maker import KHR
from PIL import Image
from rich.console import Console

from tumble import World, save
from tumble.cli import main, running
from tumble.demos import DEMOS

approx = pytest.approx


@pytest.fixture
def tumble(capsys):
    def call(*args, status=0):
        with pytest.raises(SystemExit) as exit_:
            main([str(arg) for arg in args])
        out, err = capsys.readouterr()
        assert exit_.value.code == status, err
        assert not (out if status else err)
        return err if status else out

    return call


def drop(gltf, name="Ball"):
    """A 2 kg ball falls 5 m, through a trigger of two overlapping parts, onto a floor."""
    ball = gltf.node(
        name, translation=[0, 5.5, 0], motion={"mass": 2}, collider=gltf.solid("sphere")
    )
    gltf.node("Toys", children=[ball])
    parts = [gltf.node(translation=[0, y, 0], trigger=gltf.solid()) for y in (2.5, 3.25)]
    gltf.node("Zone", children=parts, trigger={"nodes": parts})
    gltf.floor()
    return gltf.write()


def test_joints_are_counted(tumble):
    report = json.loads(tumble("demo", "newtons-cradle", "--json", "--seconds", 0.1))
    assert report["counts"]["joints"] == 5


def test_json_reports_bodies_counts_and_events(tumble, gltf):
    report = json.loads(tumble("run", drop(gltf), "--json", "--threads", 2, "--seconds", 3))
    assert (report["time"], report["steps"], report["threads"]) == (3, 150, 2)
    assert report["simd"] and report["ms_per_step"] > 0 and report["warnings"] == []
    assert report["counts"] == {
        "dynamic": 1,
        "kinematic": 0,
        "soft": 0,
        "static": 1,
        "triggers": 2,
        "joints": 0,
    }
    assert report["bodies"] == [
        {
            "name": "Ball",
            "path": "Toys/Ball",
            "kind": "dynamic",
            "start": [0, 5.5, 0],
            "position": approx([0, 0.5, 0], abs=0.01),
            "rotation": approx([0, 0, 0, 1], abs=1e-4),
            "velocity": [0, 0, 0],
            "angular_velocity": [0, 0, 0],
            "sleeping": True,
        }
    ]
    assert [(event["kind"], event["a"], event["b"]) for event in report["events"]] == [
        ("trigger_enter", "Zone", "Ball"),
        ("trigger_exit", "Zone", "Ball"),
        ("collision_enter", "Ball", "Floor"),
    ]
    times = [math.sqrt(2 * fall / 9.81) for fall in (1.25, 4, 5)]
    assert [event["time"] for event in report["events"]] == approx(times, abs=0.04)


def test_the_table_shows_names_as_text(tumble, gltf):
    gltf.add("physicsMaterials", {"frictionCombine": "[red]sum"}, KHR)
    out = tumble("run", drop(gltf, "[/b]:cat:\x1b[2J"))
    (row,) = (line for line in out.splitlines() if "asleep" in line)
    name, *numbers, _ = row.split()
    assert name == r"[/b]:cat:\x1b[2J"
    assert [float(n) for n in numbers] == approx([0, 0.5, 0, 5, 0], abs=0.01)
    assert "trigger enter" in out and "[red]sum" in out and "\x1b" not in out


def test_advice_during_the_run_joins_the_warnings(tumble, gltf):
    gltf.node("Rocket", motion={"gravityFactor": 1e15})
    (warning,) = json.loads(tumble("run", gltf.write(), "--json"))["warnings"]
    assert "Rocket" in warning


def test_csv_has_every_step_and_conserves_energy_in_free_fall(tumble, gltf, tmp_path):
    gltf.node("=1+1", translation=[0, 10, 0], motion={"mass": 2})
    tumble("run", gltf.write(), "--seconds", 1, "--csv", tmp_path / "out.csv")
    rows = list(csv.DictReader((tmp_path / "out.csv").read_text().splitlines()))
    assert [float(row["time"]) for row in rows] == [i / 50 for i in range(51)]
    assert (rows[0]["body"], float(rows[-1]["speed"])) == ("'=1+1", approx(9.81, rel=1e-4))
    for row in rows:
        total = float(row["kinetic_energy"]) + float(row["potential_energy"])
        assert total == approx(2 * 9.81 * 10, rel=0.011)


@pytest.mark.parametrize("name", [r"_$\bad{$", None])
def test_a_plot_is_drawn_for_odd_names_and_for_no_bodies(tumble, gltf, tmp_path, name):
    path = drop(gltf, name) if name else gltf.write()
    tumble("run", path, "--seconds", 0.2, "--plot", tmp_path / "out.svg")
    drawing = (tmp_path / "out.svg").read_text()
    assert "speed (m/s)" in drawing and (name or "") in drawing


@pytest.mark.parametrize(
    ("args", "words"),
    [
        ("run", "Missing argument"),
        # Windows has words of its own for that, in the user's language.
        ("run absent.glb", "absent.glb: " + "No such file" * (os.name != "nt")),
        ("run broken.gltf", "broken.gltf: line 1"),
        ("run scene.gltf --seconds nan", "--seconds"),
        ("run scene.gltf --seconds -1", "--seconds"),
        ("run scene.gltf --threads 0", "--threads"),
        ("run scene.gltf --threads 99999999999999999999", "--threads"),
        ("run scene.gltf --csv nowhere/out.csv", "nowhere/out.csv"),
        ("run scene.gltf --csv scene.gltf", "the scene itself"),
        ("run scene.gltf --csv old.csv --plot out.txt", ".png"),
        ("run scene.gltf --video out.avi", ".gif or .mp4"),
        ("run scene.gltf --image out.gif", ".png"),
        ("run scene.gltf --csv old.csv --video nowhere/out.gif", "nowhere/out.gif"),
        ("run scene.gltf --video out.mp4 --size 101x50", "even"),
        ("run scene.gltf --image out.png --size large", "640x360"),
        ("run scene.gltf --image out.png --size 9000x10", "4096"),
        ("run scene.gltf --image out.png --arrows spin", "'velocity', 'force'"),
        ("run scene.gltf --image out.png --eye up", "--eye"),
        ("run scene.gltf --image out.png --target 1", "target"),
        ("run scene.gltf --image out.png --follow Bal", "--follow"),
        ("run scene.gltf --image out.png --background sunset", "sunset"),
        ("run scene.gltf --video out.gif --speed 0", "speed"),
        ("run scene.gltf --video out.gif --seconds 1e9", "--speed"),
        ("run scene.gltf --video out.gif --speed 1e-9 --seconds 0.1", "would last"),
        ("run scene.gltf --trails", "none is written"),
        ("convert scene.gltf out.gif", "only a recording"),
        ("demo car-2d --image out.png --eye 1,2,3", "no eye"),
        ("demo piramid", "did you mean 'pyramid'"),
    ],
)
def test_bad_input_gives_one_message_and_touches_no_file(tumble, gltf, monkeypatch, args, words):
    monkeypatch.chdir(drop(gltf).parent)
    (gltf.folder / "broken.gltf").write_text("{")
    (gltf.folder / "old.csv").write_text("kept")
    before = {path: path.read_bytes() for path in gltf.folder.iterdir()}
    assert words in tumble(*args.split(), status=2).replace(os.sep, "/")
    assert {path: path.read_bytes() for path in gltf.folder.iterdir()} == before


def test_a_plot_without_its_extra_says_what_to_install(tumble, monkeypatch, tmp_path):
    monkeypatch.setitem(sys.modules, "matplotlib.figure", None)
    assert ".[plot]" in tumble("demo", "--plot", tmp_path / "out.png", status=2)


@pytest.mark.parametrize("name", ["car", "car-2d"])
def test_a_run_and_its_recording_give_the_same_pictures(tumble, tmp_path, monkeypatch, name):
    monkeypatch.chdir(tmp_path)
    looks = "--size", "160x90", "--background", "white", "--target", "0,1,0", "--span", 50
    outputs = "--image", "run.png", "--video", "run.gif", "--record", "run.tumble-rec"
    assert "Wrote run.gif" in tumble("demo", name, "--seconds", 0.4, *outputs, *looks)
    for ending in ("png", "gif"):
        tumble("convert", "run.tumble-rec", f"again.{ending}", *looks)
        with Image.open(f"run.{ending}") as first, Image.open(f"again.{ending}") as second:
            assert first.size == (160, 90) and first.convert("L").getextrema()[0] < 200
            assert first.convert("RGB").tobytes() == second.convert("RGB").tobytes()
    marks = "--trails", "--arrows", "velocity", "--follow", "Car", "--speed", 0.5
    tumble("convert", "run.tumble-rec", "slow.mp4", "--size", "160x90", *marks)
    with av.open("slow.mp4") as video:
        assert [frame.time for frame in video.decode()] == approx([i / 25 for i in range(21)])
    assert "no forces" in tumble(
        "convert", "run.tumble-rec", "a.gif", "--arrows", "force", status=2
    )
    assert "'Bus'" in tumble("convert", "run.tumble-rec", "a.gif", "--follow", "Bus", status=2)


def test_a_scene_file_is_filmed_with_its_marks(tumble, gltf, tmp_path):
    path, marks = tmp_path / "out.gif", ("--trails", "--arrows", "velocity,force")
    looks = "--size", "200x200", "--follow", "Ball", "--eye", "0,6,9"
    report = tumble("run", drop(gltf), "--seconds", 0.4, "--json", "--video", path, *marks, *looks)
    with Image.open(path) as image:
        assert json.loads(report)["steps"] == 20 and image.n_frames == 11


@pytest.fixture
def terminal(monkeypatch):
    screen = io.StringIO()
    options = {"force_terminal": True, "color_system": "truecolor", "_environ": {}}
    fake = Console(file=screen, width=80, height=24, **options)
    monkeypatch.setattr(running, "console", lambda stderr=False: fake)
    return screen


def test_a_long_run_shows_a_progress_bar(tumble, gltf, terminal, monkeypatch):
    monkeypatch.setattr(running, "_PROGRESS_DELAY", 0)
    assert json.loads(tumble("run", drop(gltf), "--json"))["steps"] == 250
    assert "Simulating" in terminal.getvalue()


def test_a_demo_is_animated_on_a_terminal(tumble, terminal):
    tumble("demo", "--seconds", 0.06)
    assert terminal.getvalue().count("▄") > 2 * 60 * 15
    assert "t = 0.00 s" in terminal.getvalue() and "t = 0.06 s" in terminal.getvalue()


def test_a_piped_demo_prints_plain_stills():
    command = [sys.executable, "-m", "tumble", "demo"]
    out = subprocess.run(command, capture_output=True, text=True, check=True).stdout
    assert out.count("bodies awake") == 3 and "##" in out and "\x1b" not in out


@pytest.mark.parametrize("name", ["character", "platformer-2d"])
def test_what_a_script_destroys_is_still_reported(tumble, name):
    events = json.loads(tumble("demo", name, "--json", "--seconds", 3))["events"]
    coin = [(event["kind"], event["b"]) for event in events if event["a"] == "Coin 1"]
    assert coin == [("trigger_enter", "Hero"), ("trigger_exit", "Hero")]


def test_help_lists_the_commands_and_their_options(tumble):
    assert "Simulate a scene file" in tumble("--help")
    assert "--seconds" in tumble("run", "--help")


def test_list_names_every_demo(tumble):
    assert DEMOS.keys() <= {line.split()[0] for line in tumble("demo", "--list").splitlines()}


def test_importing_tumble_leaves_the_heavy_libraries_alone():
    code = "import sys, tumble; print({'msgspec', 'typer', 'rich'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"


def test_a_run_is_profiled_as_text_as_json_and_as_a_trace(tumble, gltf, tmp_path):
    file, trace = drop(gltf, "[red]\x1b[2JBall"), tmp_path / "trace.json"
    text = tumble("run", file, "--profile", "--seconds", 2).partition("Profile of 100 steps")[2]
    for expected in ("Mid and narrow phase", "Stepping thread", "Memory", "Toys/[red]\\x1b[2JBall"):
        assert expected in text
    report = json.loads(tumble("run", file, "--profile", "--json", "--trace", trace))
    assert report["profile"]["steps"] == 250
    assert sum(report["profile"]["stages"].values()) <= report["ms_per_step"]
    assert [e["name"] for e in json.loads(trace.read_text())["traceEvents"]].count("Solver") == 250
    assert "cannot write" in tumble("run", file, "--trace", tmp_path / "no" / "t.json", status=2)
    assert "is the scene itself" in tumble("run", file, "--trace", file, status=2)


def test_a_file_name_is_no_pattern(tmp_path):
    (tmp_path / "out1.csv").write_text("kept")
    save(World(), tmp_path / "empty.tumble.json")
    command = ["run", "empty.tumble.json", "--seconds", "0.1", "--csv", "out[1].csv"]
    subprocess.run([sys.executable, "-m", "tumble", *command], cwd=tmp_path, check=True)
    assert (tmp_path / "out1.csv").read_text() == "kept" and (tmp_path / "out[1].csv").exists()
