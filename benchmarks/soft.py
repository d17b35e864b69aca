"""Drapes cloth and heaps soft solids beside Rapier and Jolt. docs/performance.md has the method."""

import argparse
import os
import pickle
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

from harness import runner
from harness.catalogue import ENGINES
from harness.soft import scenes
from harness.soft.judges import Verdict, judge
from harness.soft.model import Scene

SCENES = {"drape": scenes.drape, "heap": scenes.heap}
MOST_SUBSTEPS = 100

# One iteration in each substep, and no tangle recovery: the least time for a given strain.
LEAN = {"extra_substeps": 0, "extra_iterations": 0, "relaxations": 0, "recovery": False}
# Jolt has no heap: its soft bodies pass through each other, and its binding has no cells.
PEERS: dict[str, list[tuple[str, str, dict[str, Any]]]] = {
    "drape": [
        ("jolt", "default", {}),
        ("jolt", "tuned", {"substeps": 38, "compliance": 5e-4}),
        ("rapier", "default", {}),
        ("rapier", "tuned", LEAN | {"substeps": 29, "edges": (1500, 0.1), "radius": 0.016}),
    ],
    "heap": [
        ("rapier", "default", {}),
        ("rapier", "tuned", LEAN | {"substeps": 6, "edges": (80, 0.3), "radius": 0.02}),
        ("rapier", "elastic", {"substeps": 6, "cells": "COROTATIONAL", "radius": 0.02}),
    ],
}


class Run(NamedTuple):
    settings: dict[str, Any]
    cpu: float  # ms for the mean step.
    wall: float
    verdict: Verdict


def launch(python: Path, engine: str, scene: Scene, threads: int, settings: dict[str, Any]) -> Run:
    paths = [str(Path(__file__).parent)]
    if engine == "tumble":
        paths += filter(None, [os.environ.get("PYTHONPATH")])
    environment = os.environ | {"PYTHONPATH": os.pathsep.join(paths), "OPENBLAS_NUM_THREADS": "1"}
    with tempfile.TemporaryDirectory() as folder:
        job, output = Path(folder, "job"), Path(folder, "output")
        job.write_bytes(pickle.dumps((engine, scene, settings)))
        command = [python, "-m", "harness.soft.worker", str(threads), job, output]
        subprocess.run(command, env=environment, stdout=subprocess.DEVNULL, check=True)
        found = pickle.loads(output.read_bytes())
    return Run(settings, found["cpu"].mean(), found["wall"].mean(), judge(scene, found["frames"]))


def match(run: Callable[[dict[str, Any]], Run], first: Run, ours: Verdict) -> Run:
    """Walks to the fewest substeps that match Tumble, a twentieth at a time."""
    best, going_down = first, first.verdict.matches(ours)
    while going_down or not best.verdict.matches(ours):
        substeps = best.settings["substeps"]
        substeps += max(1, round(substeps / 20)) * (-1 if going_down else 1)
        if not 0 < substeps <= MOST_SUBSTEPS:
            break
        tried = run(best.settings | {"substeps": substeps})
        if going_down and not tried.verdict.matches(ours):
            break
        best = tried
    return best


def row(scene: str, title: str, threads: int, run: Run, ours: Run) -> str:
    """A waiting thread may spin, so the lead on several threads is by the clock."""
    lead = run.cpu / ours.cpu if threads == 1 else run.wall / ours.wall
    verdict = run.verdict
    remark = "; ".join(verdict.faults)
    if not remark and run is not ours:
        remark = f"{lead:.2f}×" if verdict.matches(ours.verdict) else "it gives way more"
    if "substeps" in run.settings:
        title += f", {run.settings['substeps']} substeps"
    lost = f"{verdict.lost_volume:.1%}" if verdict.lost_volume else ""
    return (
        f"| {scene} | {title} | {threads} | {run.cpu:.1f} | {run.wall:.1f} | {verdict.strain:.2%} "
        f"| {lost} | {verdict.depth * 1e3:.0f} | {remark} |"
    )


def compare(
    name: str, pythons: dict[str, Path], threads: list[int], matching: bool
) -> Iterator[str]:
    scene, ours = SCENES[name](), {}
    for count in threads:
        ours[count] = launch(Path(sys.executable), "tumble", scene, count, {})
        yield row(name, "Tumble", count, ours[count], ours[count])
    for engine, label, settings in PEERS[name]:
        if engine not in pythons:
            continue
        for count in threads if label == "tuned" else threads[:1]:
            run = partial(launch, pythons[engine], engine, scene, count)
            found = run(settings)
            if matching and label == "tuned" and count == threads[0]:
                found = match(run, found, ours[count].verdict)
                settings = found.settings
            yield row(name, f"{ENGINES[engine].title}, {label}", count, found, ours[count])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    add, cores = parser.add_argument, range(1, runner.usable_cores() + 1)
    add("-s", "--scenes", nargs="+", choices=SCENES, default=list(SCENES))
    add("-p", "--peers", nargs="*", choices=["rapier", "jolt"], default=["rapier", "jolt"])
    add("-t", "--threads", nargs="+", type=int, choices=cores, default=cores[:2])
    add("--match", action="store_true", help="find anew the fewest substeps that match Tumble")
    add("--python", help="an interpreter for the peers that need a later one than this")
    options = parser.parse_args()
    sys.stdout.reconfigure(encoding="utf-8")  # Windows gives a pipe a code page that may lack "×".
    pythons, results = runner.prepare(options.peers, options.python)
    print("; ".join([results.about["machine"], *results.engines.values()]), end="\n\n")
    print(
        "| Scene | Engine | Threads | Processor, ms | Clock, ms | Strain | Lost volume "
        "| Deepest, mm | Lead |"
    )
    print("| --- " * 9 + "|")
    for name in options.scenes:
        for line in compare(name, pythons, sorted(set(options.threads)), options.match):
            print(line, flush=True)


if __name__ == "__main__":
    main()
