"""What `./run` asks of uv, and what it shows. A script stands in for uv."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

pytestmark = pytest.mark.skipif(os.name == "nt", reason="the stand-in is a shell script")

UV = """#!/bin/sh
echo "$*"
case "$*" in *--no-sync*) exit 7 ;; esac
echo "DEBUG -- Found Threads: TRUE" >&2
echo "DEBUG [1/22] Building CXX object a.o" >&2
echo "a word from uv" >&2
exit "$BUILD_STATUS"
"""


@pytest.fixture
def run(tmp_path):
    script = shutil.copy(Path(__file__).parents[1] / "run", tmp_path)
    uv = tmp_path / ".tools" / "bin" / "uv"
    uv.parent.mkdir(parents=True)
    uv.write_text(UV)
    uv.chmod(0o755)

    def call(command, build_status=0):
        env = os.environ | {"BUILD_STATUS": str(build_status)}
        words = [sys.executable, script, *command.split()]
        return subprocess.run(words, env=env, capture_output=True, text=True, timeout=120)

    return call


@pytest.mark.parametrize(
    ("command", "options"),
    [
        ("tumble demo", "--no-default-groups --group build"),
        ("tumble demo car-2d", "--no-default-groups --group build"),
        ("tumble demo --video a.gif", "--no-default-groups --group build --all-extras"),
        ("tumble play pyramid", "--no-default-groups --group build --all-extras"),
        ("mkdocs serve", ""),
    ],
)
def test_a_command_installs_what_it_needs_and_gives_its_own_status(run, command, options):
    done = run(command)
    installed, ran = (line.split("--frozen")[1].split() for line in done.stdout.splitlines())
    assert installed == [*options.split(), "python", "-c"]
    assert ran == ["--no-sync", *command.split()] and done.returncode == 7


def test_a_build_shows_its_steps_and_a_failed_one_runs_nothing(run):
    done = run("tumble demo", build_status=3)
    assert done.stderr == "[1/22] Building CXX object a.o\na word from uv\n"
    assert done.returncode == 3 and "--no-sync" not in done.stdout
