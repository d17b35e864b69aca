"""Runs the checks in scene_graph/ against the real Panda3D and Ursina, on a virtual screen.

Each needs a process of its own: a program has one ShowBase, and Ursina changes Panda3D's axes.
To run some alone, on any screen:

    TUMBLE_FRAMEWORK=ursina ./run pytest -n 0 tests/adapters/scene_graph/check_following.py
"""

import os
import subprocess
import sys
from pathlib import Path

import pytest
from window.conftest import screen, virtual_screen  # noqa: F401

ROOT = Path(__file__).parents[2]
SHARED = "check_following.py check_groups.py check_shapes.py check_rays_and_lines.py"
SHARED += " check_first_person.py check_soft_bodies.py"
RUNS = {
    "panda3d": f"{SHARED} check_panda3d.py",
    "panda3d-example": "check_panda3d_example.py",
    "panda3d-manual": "check_manual.py",
    "ursina": f"{SHARED} check_ursina.py",
    "ursina-example": "check_ursina_example.py",
    "ursina-manual": "check_manual.py",
}


@pytest.mark.usefixtures("screen")
@pytest.mark.parametrize("run", RUNS)
def test_under_the_real_framework(run):
    files = [f"tests/adapters/scene_graph/{name}" for name in RUNS[run].split()]
    command = [sys.executable, "-m", "pytest", "-q", "-n0", "-p", "no:cacheprovider", *files]
    variables = os.environ | {"TUMBLE_FRAMEWORK": run.partition("-")[0]}
    done = subprocess.run(command, cwd=ROOT, env=variables, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
