"""Runs a scene with the command's options, and writes its outputs."""

import itertools
import json
import warnings
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from time import perf_counter

from rich.progress import Progress

from tumble.cli.live_view import live_view
from tumble.cli.outputs import bake_recorder, csv_recorder, plot_recorder, trace_recorder
from tumble.cli.pictures import PictureFlags, filmed
from tumble.cli.replays import recorded
from tumble.cli.report import print_report
from tumble.cli.simulation import Simulation
from tumble.cli.terminal import InputError, console
from tumble.demos import Demo
from tumble.errors import PhysicsWarning
from tumble.profiling import Profiler
from tumble.scene import Scene
from tumble.text import printable

# The options that name a file.
_OUTPUTS = "csv", "plot", "bake", "trace", "record", "html", "image", "video"
_PROGRESS_DELAY = 1.0  # s of waiting before a progress bar appears.


@dataclass(frozen=True)
class Options:
    seconds: float
    threads: int | None
    json: bool
    profile: bool = False
    pictures: PictureFlags = field(default_factory=PictureFlags)
    csv: Path | None = None
    plot: Path | None = None
    bake: Path | None = None
    trace: Path | None = None
    record: Path | None = None
    html: Path | None = None
    image: Path | None = None
    video: Path | None = None


def run_scene(scene: Scene, title: str, options: Options, demo: Demo | None = None) -> None:
    if options.threads is not None:
        try:
            for world in scene._worlds:
                world.threads = options.threads
        except ValueError as error:
            raise InputError(f"--threads: {error}") from None
    outputs = {name: path for name in _OUTPUTS if (path := getattr(options, name))}
    for (one, path), (other, second) in itertools.combinations(outputs.items(), 2):
        if path.resolve() == second.resolve():
            raise InputError(f"--{one} and --{other} both name {path}")
    steps = round(min(options.seconds / scene.world.fixed_delta_time, 2.0**62))
    if options.seconds > 0:
        steps = max(steps, 1)
    simulation, out = Simulation(scene), console()
    with ExitStack() as stack:
        caught = stack.enter_context(warnings.catch_warnings(record=True))
        warnings.simplefilter("always", PhysicsWarning)
        if options.image or options.video:
            stack.enter_context(
                filmed(scene, options.pictures, options.image, options.video, steps)
            )
        else:
            options.pictures.check_unused()
        recorders = (
            csv_recorder(simulation, options.csv) if options.csv else None,
            plot_recorder(simulation, options.plot, title, steps) if options.plot else None,
            bake_recorder(scene, options.bake, steps) if options.bake else None,
        )
        # Each observer is called before the first step and after every step.
        observers = [stack.enter_context(recorder) for recorder in recorders if recorder]
        if options.record or options.html:
            stack.enter_context(recorded(scene, title, options.record, options.html))
        if options.trace:
            stack.enter_context(trace_recorder(scene, options.trace, steps))
        profiler = stack.enter_context(Profiler(scene, history=1)) if options.profile else None
        if demo and not (options.json or options.image or options.video):
            observers.append(stack.enter_context(live_view(simulation, demo, out, steps)))
        else:
            observers.append(stack.enter_context(_progress_bar(simulation, steps)))
        for step in range(steps + 1):
            if step:
                simulation.step()
            for observe in observers:
                observe()
    summary = simulation.summary()
    summary["warnings"] += dict.fromkeys(str(item.message) for item in caught)
    if options.json:
        print(json.dumps({**summary, "profile": profiler._summary()} if profiler else summary))
        return
    # A demo's report is short, to leave its picture on the screen.
    print_report(out, title, summary, max_bodies=4 if demo else 40, max_events=0 if demo else 20)
    if profiler:
        out.print(f"{profiler}\n", soft_wrap=True)
    for path in outputs.values():
        out.print(f"Wrote {printable(str(path))}", soft_wrap=True)
    if demo:
        out.print("Next: `tumble demo --list`, or `tumble run scene.glb`.", style="dim")


@contextmanager
def _progress_bar(simulation: Simulation, steps: int) -> Iterator[Callable[[], None]]:
    errors, start = console(stderr=True), perf_counter()
    progress = Progress(console=errors, transient=True, redirect_stdout=False)
    task = progress.add_task("Simulating", total=steps)

    def update() -> None:
        if errors.is_terminal and perf_counter() - start > _PROGRESS_DELAY:
            progress.update(task, completed=simulation.steps)
            progress.start()

    try:
        yield update
    finally:
        if progress.live.is_started:
            progress.stop()
