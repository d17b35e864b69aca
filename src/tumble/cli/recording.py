"""A run over time, as a CSV file or a plot. Either appears whole, or not at all."""

import csv
import math
import os
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from tumble.cli.simulation import Simulation
from tumble.cli.terminal import InputError, printable

if TYPE_CHECKING:
    from matplotlib.figure import Figure

Samples = NDArray[np.float64]

COLUMNS = (
    *("x", "y", "z", "qx", "qy", "qz", "qw", "vx", "vy", "vz", "wx", "wy", "wz"),
    *("speed", "kinetic_energy", "potential_energy"),
)
_PLOTTED = [COLUMNS.index(name) for name in ("x", "y", "z", "speed")]
_MAX_SAMPLES = 2000  # Along a plot's time axis.
_MAX_POINTS = 5_000_000  # Samples times bodies, which bounds a plot's memory.
_MAX_LINES = 10


@contextmanager
def csv_recorder(simulation: Simulation, path: Path) -> Iterator[Callable[[], None]]:
    sample = _sampler(simulation)
    names = [_as_text(simulation.path(body)) for body in simulation.bodies]
    with _replacing(path) as draft, draft.open("w", newline="", encoding="utf-8") as file:
        writer = csv.writer(file)
        writer.writerow(("time", "body", *COLUMNS))
        yield lambda: writer.writerows(
            (simulation.time, name, *(f"{value:z.9g}" for value in row))
            for name, row in zip(names, sample().tolist(), strict=True)
        )


@contextmanager
def plot_recorder(
    simulation: Simulation, path: Path, title: str, steps: int
) -> Iterator[Callable[[], None]]:
    try:
        from matplotlib.figure import Figure
    except ImportError:
        raise InputError("--plot needs matplotlib: pip install 'tumble[plot]'") from None
    figure, kind = Figure(figsize=(11, 8), layout="constrained"), path.suffix[1:].lower()
    if kind not in ("png", "svg", "pdf", "jpg", "jpeg", "webp"):
        raise InputError(f"{path}: a plot's name must end in .png, .svg, .pdf, .jpg or .webp")
    sample, times, motion, energy = _sampler(simulation), [], [], []
    wanted = min(_MAX_SAMPLES, _MAX_POINTS / max(len(simulation.bodies), 1))
    every = max(1, math.ceil(steps / wanted))

    def record() -> None:
        if simulation.steps % every == 0 or simulation.steps == steps:
            values = sample()
            times.append(simulation.time)
            motion.append(values[:, _PLOTTED])
            energy.append(values[:, -2:].sum(axis=0))

    with _replacing(path) as draft:
        yield record
        names = [printable(simulation.path(body))[-40:] for body in simulation.bodies]
        figure.suptitle(printable(title), parse_math=False)
        _draw(figure, names, times, np.array(motion), np.array(energy))
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Glyph .* missing")  # The gap shows in the picture.
            figure.savefig(draft, format=kind, dpi=110)


def _sampler(simulation: Simulation) -> Callable[[], Samples]:
    """Gives a row of `COLUMNS` for each body. Potential energy is zero at the origin."""
    world, bodies = simulation.world, simulation.bodies
    group = world.group(bodies)
    # Kinematic bodies and infinite masses have no energy that could be traded with the rest.
    free = [i for i, b in enumerate(bodies) if not b.is_kinematic and math.isfinite(b.mass)]

    def sample() -> Samples:
        energies, gravity = np.zeros((len(bodies), 2)), world.gravity
        for i in free:
            body = bodies[i]
            weight = body.mass * body.gravity_scale * body.use_gravity
            energies[i] = body.kinetic_energy, -weight * gravity.dot(body.world_center_of_mass)
        velocities = group.velocities
        motion = group.positions, group.rotations, velocities, group.angular_velocities
        return np.column_stack([*motion, np.linalg.norm(velocities, axis=1), energies])

    return sample


def _draw(
    figure: "Figure", names: list[str], times: list[float], motion: Samples, energy: Samples
) -> None:
    axes = figure.subplot_mosaic([["x", "speed"], ["y", "energy"], ["z", "legend"]])
    travel = np.linalg.norm(np.diff(motion[:, :, :3], axis=0), axis=2).sum(axis=0)
    chosen = np.sort(np.argsort(-travel, kind="stable")[:_MAX_LINES])
    for column, key in enumerate(("x", "y", "z", "speed")):
        lines = axes[key].plot(times, motion[:, chosen, column])
        axes[key].set_ylabel("speed (m/s)" if key == "speed" else f"{key} (m)")
    axes["energy"].plot(times, energy[:, 0], "k--", label="kinetic")
    axes["energy"].plot(times, energy[:, 1], "k:", label="potential")
    axes["energy"].plot(times, energy.sum(axis=1), "k", label="total")
    axes["energy"].set_ylabel("energy of all bodies (J)")
    axes["energy"].legend(loc="upper right")
    key_panel = axes.pop("legend")
    key_panel.axis("off")
    for panel in axes.values():
        panel.set_xlabel("time (s)")
        panel.grid(alpha=0.3)
    if names:
        heading = f"The {len(chosen)} of {len(names):,} bodies that travelled furthest"
        title = heading if len(chosen) < len(names) else None
        legend = key_panel.legend(lines, ["-"] * len(lines), loc="center", ncols=2, title=title)
        for text, index in zip(legend.get_texts(), chosen, strict=True):
            text.set(text=names[index], parse_math=False)


def _as_text(name: str) -> str:
    """A spreadsheet would run a cell that starts like a formula."""
    name = printable(name)
    return f"'{name}" if name.lstrip().startswith(("=", "+", "-", "@")) else name


@contextmanager
def _replacing(path: Path) -> Iterator[Path]:
    """A file to write, which takes the place of `path` if all goes well."""
    if path.is_dir():
        raise InputError(f"cannot write {path}: it is a folder")
    if path.exists() and not path.is_file():  # A pipe or a device is written to, never replaced.
        yield path
        return
    target = path.resolve()
    draft = target.with_name(f".{target.name}.{os.getpid()}.part")
    try:
        draft.touch()
    except OSError as error:
        raise InputError(f"cannot write {path}: {error.strerror}") from None
    try:
        yield draft
        draft.replace(target)
    finally:
        draft.unlink(missing_ok=True)
