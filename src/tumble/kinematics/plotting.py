"""Plots recorded quantities against time in a matplotlib figure."""

import warnings
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from tumble.extras import missing_extra
from tumble.kinematics.sampling import QUANTITIES
from tumble.physics.arrays import Floats
from tumble.text import printable

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

_MAX_LINES = 10
_BY_COMPONENT = ("position", "rotation", "velocity", "momentum")  # The rest show their magnitude.
_ENERGY_STYLES = {"kinetic_energy": "k--", "potential_energy": "k:", "energy": "k"}


def new_figure() -> "Figure":
    try:
        from matplotlib.figure import Figure
    except ImportError as error:
        raise ImportError(missing_extra("a plot", "plot", error)) from None
    return Figure(layout="constrained")


def picture_format(path: Path) -> str:
    kind = path.suffix[1:].lower()
    if kind not in ("png", "svg", "pdf", "jpg", "jpeg", "webp"):
        raise ValueError(f"{path}: a plot's name must end in .png, .svg, .pdf, .jpg or .webp")
    return kind


def save(figure: "Figure", path: Path, kind: str) -> None:
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")  # The plot itself shows that.
        figure.savefig(path, format=kind, dpi=110)


def draw(
    figure: "Figure",
    times: Floats,
    column: Callable[[str], Floats],
    recorded: Sequence[str],
    shown: Sequence[str],
    names: Sequence[str],
    title: str | None,
) -> None:
    """Fills the figure. `column` returns a recorded quantity, shaped (times, bodies, ...)."""
    chosen, heading = np.arange(len(names))[:_MAX_LINES], None
    if len(names) > _MAX_LINES:
        heading = f"The first {_MAX_LINES} of {len(names):,} bodies"
        if "position" in recorded:
            travel = np.nansum(np.linalg.norm(np.diff(column("position"), axis=0), axis=2), axis=0)
            chosen = np.sort(np.argsort(-travel, kind="stable")[:_MAX_LINES])
            heading = f"The {_MAX_LINES} of {len(names):,} bodies that travelled furthest"
    panels: list[tuple[str, Floats | None]] = []
    for name in shown:
        panels += [("", None)] if name == "energy" else _panels(name, column(name)[:, chosen])
    columns = min(len(panels), 2)
    rows = -(-len(panels) // columns)
    figure.set_size_inches(max(5.5 * columns, 8), 1.2 + 2.3 * rows)
    lines = []
    for index, (label, values) in enumerate(panels):
        axes = figure.add_subplot(rows, columns, index % rows * columns + index // rows + 1)
        axes.set(xlabel="time (s)", ylabel=label)
        axes.grid(alpha=0.3)
        if values is None:
            _draw_energy(axes, times, {q: column(q) for q in _ENERGY_STYLES if q in recorded})
        elif len(chosen):
            lines = axes.plot(times, values)
    if title:
        figure.suptitle(printable(title), parse_math=False)
    if lines:
        # Labels are set afterwards: a legend drops those that start with an underscore.
        legend = figure.legend(
            lines, ["-"] * len(lines), loc="outside lower center", ncols=3, title=heading
        )
        for text, index in zip(legend.get_texts(), chosen, strict=True):
            text.set(text=printable(names[index])[-40:], parse_math=False)


def _panels(name: str, values: Floats) -> list[tuple[str, Floats | None]]:
    words, unit = name.replace("_", " "), f" ({QUANTITIES[name].unit})"
    if values.ndim == 2:
        return [(words + unit, values)]
    if name not in _BY_COMPONENT:
        return [(words + unit, np.linalg.norm(values, axis=2))]
    words = {"position": "", "rotation": "quaternion "}.get(name, f"{words} ")
    unit = "" if name == "rotation" else unit
    return [(words + "xyzw"[k] + unit, values[..., k]) for k in range(values.shape[2])]


def _draw_energy(axes: "Axes", times: Floats, energies: dict[str, Floats]) -> None:
    for name, values in energies.items():
        label = name.removesuffix("energy").strip("_") or "total"
        axes.plot(times, np.nansum(values, axis=1), _ENERGY_STYLES[name], label=label)
    axes.set_ylabel("energy of all bodies (J)")
    axes.legend(loc="upper right")
