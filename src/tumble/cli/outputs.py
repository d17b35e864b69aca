"""Records a run as a CSV table, plot, animation or trace. A file is written whole or not at all."""

import math
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager
from pathlib import Path
from typing import TypeVar

from tumble.cli.simulation import Simulation
from tumble.cli.terminal import InputError
from tumble.formats import checked_ending
from tumble.formats.gltf.baking import MAX_KEYS, Baker
from tumble.kinematics import Trace, plotting
from tumble.kinematics.files import csv_writer, replacing
from tumble.kinematics.sampling import Sampler
from tumble.physics.body import AnyBody
from tumble.physics.warning import warn
from tumble.profiling import Profiler
from tumble.profiling.trace import write as write_trace
from tumble.scene import Scene

T = TypeVar("T")

_ENERGIES = ("kinetic_energy", "potential_energy")
_WRITTEN = ("position", "rotation", "velocity", "angular_velocity", "speed", *_ENERGIES)
_PLOTTED = ("position", "speed", *_ENERGIES, "energy")
_MAX_SAMPLES = 2000  # Along a plot's time axis.
_MAX_POINTS = 4_000_000  # Samples times bodies, which bounds a plot's memory.
_MAX_TRACED = 20_000  # Steps.


@contextmanager
def csv_recorder(simulation: Simulation, path: Path) -> Iterator[Callable[[], None]]:
    """Rows go straight to the file, so that a long run takes no more memory than a short one."""
    sampler = Sampler((), _WRITTEN, simulation.world)
    names: dict[AnyBody, str] = {}

    def record() -> None:
        nonlocal sampler, names
        if (bodies := _recorded(simulation)) != sampler.bodies:
            sampler = Sampler(bodies, _WRITTEN, simulation.world)
            names = {body: names.get(body) or simulation.path(body) for body in bodies}
        write(simulation.time, sampler.sample(), list(names.values()))

    with opened(csv_writer(path, sampler), path) as write:
        yield record


@contextmanager
def plot_recorder(
    simulation: Simulation, path: Path, title: str, steps: int
) -> Iterator[Callable[[], None]]:
    try:  # Before the run, which may be long.
        plotting.new_figure()
        kind = plotting.picture_format(path)
    except (ImportError, ValueError) as error:
        raise InputError(str(error)) from None
    names = {body: simulation.path(body) for body in _recorded(simulation)}
    trace = Trace(simulation.world, _PLOTTED, names=names)
    wanted = min(_MAX_SAMPLES, _MAX_POINTS / max(len(simulation.bodies), 1))
    every = max(1, math.ceil(steps / wanted))

    def record() -> None:
        if simulation.steps % every == 0 or simulation.steps == steps:
            new = [body for body in _recorded(simulation) if body not in names]
            if new and (len(names) + len(new)) * steps / every > _MAX_POINTS:
                warn("--plot leaves out some spawned bodies: there are too many to hold.")
            elif new:
                added = {body: simulation.path(body) for body in new}
                names.update(added)
                trace._add(added)
            trace.record()

    with opened(replacing(path), path) as draft:
        yield record
        plotting.save(trace.plot(title=title), draft, kind)


def _recorded(simulation: Simulation) -> tuple[AnyBody, ...]:
    bodies = simulation.world.rigidbodies
    if len(bodies) < len(simulation.bodies) and not simulation.is_mix_reported:
        simulation.is_mix_reported = True
        warn("The scene is both 3D and 2D: --csv and --plot leave its 2D bodies out.")
    return bodies


@contextmanager
def bake_recorder(scene: Scene, path: Path, steps: int) -> Iterator[Callable[[], None]]:
    is_binary = checked_ending(path, (".glb", ".gltf")) == ".glb"
    baker = Baker(scene)
    if baker.keys_in(steps) > MAX_KEYS:
        raise InputError(
            f"--bake holds up to {MAX_KEYS:,} steps times bodies; give fewer --seconds"
        )
    with opened(replacing(path), path) as draft:
        yield baker.record
        draft.write_bytes(baker.to_bytes(is_binary))
    scene.warnings += baker.lost.texts("not baked")


@contextmanager
def trace_recorder(scene: Scene, path: Path, steps: int) -> Iterator[None]:
    if steps > _MAX_TRACED:
        warn(f"--trace holds only the last {_MAX_TRACED:,} steps.")
    with opened(replacing(path), path) as draft, Profiler(scene, _MAX_TRACED) as profiler:
        yield
        write_trace(profiler.steps, draft)


@contextmanager
def opened(output: AbstractContextManager[T], path: Path) -> Iterator[T]:
    """Enters an output's context, and turns a failure to open its file into an `InputError`."""
    with ExitStack() as stack:
        try:
            entered = stack.enter_context(output)
        except OSError as error:
            raise InputError(f"cannot write {path}: {error.strerror}") from None
        yield entered
