"""Runs trials, each engine in a process of its own."""

import json
import os
import platform
import re
import subprocess
import sys
import tempfile
from datetime import date
from importlib.metadata import version
from pathlib import Path

from harness import peers
from harness.catalogue import ENGINES, TRIALS
from harness.results import Record, Results

PATIENCE = 180  # s for one trial at full scale.
HOPELESS = 3  # A peer this many times slower than the best peer is not run again.


def usable_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def machine() -> str:
    import tumble

    info = Path("/proc/cpuinfo")
    names = re.findall(r"model name\s*: (.*)", info.read_text()) if info.exists() else []
    processor = names[0] if names else platform.machine()
    system = f"{platform.system()}, Python {platform.python_version()}"
    return f"{processor}, {usable_cores()} cores, {system}, Tumble on {tumble.World().stats.simd}"


def launch(python: Path, trial: str, engine: str, threads: int, scale: float) -> Record:
    paths = [str(Path(__file__).resolve().parents[1])]
    if engine == "tumble":
        paths += filter(None, [os.environ.get("PYTHONPATH")])
    environment = os.environ | {"PYTHONPATH": os.pathsep.join(paths), "OPENBLAS_NUM_THREADS": "1"}
    with tempfile.TemporaryDirectory() as folder:
        output = Path(folder, "result.json")  # Not through stdout, which engines print to.
        job = [trial, engine, str(threads), str(scale), str(output)]
        try:
            done = subprocess.run(
                [python, "-m", "harness.worker", *job],
                env=environment,
                capture_output=True,
                text=True,
                errors="replace",
                timeout=PATIENCE * max(1, scale),
            )
        except subprocess.TimeoutExpired as error:
            return Record(trial, engine, threads, error=f"not done after {error.timeout:.0f} s")
        if output.exists():
            return Record(trial, engine, threads, **json.loads(output.read_text()))
    last_words = "".join(done.stderr.strip().splitlines()[-1:])
    return Record(trial, engine, threads, error=f"exit status {done.returncode}: {last_words}")


def prepare(engines: list[str], offered_python: str | None) -> tuple[dict[str, Path], Results]:
    """The Python of each engine that can run, and results that name those which cannot."""
    pythons, results = {}, Results({"machine": machine(), "date": str(date.today())}, {}, {})
    for name in engines:
        engine = ENGINES[name]
        try:
            ours = name == "tumble"
            pythons[name] = Path(sys.executable) if ours else peers.install(name, offered_python)
            results.engines[name] = f"{engine.package} {engine.version or version(engine.package)}"
        except peers.Unavailable as reason:
            results.missing[name] = str(reason)
            print(f"{engine.title} is left out: {reason}", file=sys.stderr)
    return pythons, results


def worth_repeating(record: Record, results: Results) -> bool:
    if record.error or TRIALS[record.trial].group == "solidity":
        return False
    if record.engine == "tumble" or not record.steps_ms:
        return True
    if record.trial == "stacks_100k":  # Long, and its figure for a peer is the memory.
        return False
    best = results.best_peer(record.trial, "step_ms", record.threads)
    return not best or (record.get("step_ms") or 0) < HOPELESS * best[0]


def run_trial(name: str, pythons: dict[str, Path], threads: list[int], results: Results) -> None:
    """Engines take turns, so that a noisy minute falls on them all."""
    trial, scale = TRIALS[name], results.about["scale"]
    records = [
        launch(python, name, engine, count, scale)
        for count in (threads if trial.threaded else [1])
        for engine, python in pythons.items()
        if trial.takes(engine)
    ]
    results.records += records
    for _ in range(results.about["repeats"] - 1):
        for r in records:
            if worth_repeating(r, results):
                r.keep_best(launch(pythons[r.engine], name, r.engine, r.threads, scale))
