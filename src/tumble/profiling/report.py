"""Summarizes a profile as plain data, and formats that as text for a terminal."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, TypedDict

from tumble.profiling.figures import STAGES, Cost, StepProfile
from tumble.text import printable

_BAR_WIDTH = 20  # Characters in the bar of a whole step.
_NAME_WIDTH = 36  # Characters. Longer names are shortened.


class Summary(TypedDict):
    steps: int
    step_ms: float
    slowest_ms: float
    slowest_time: float
    stages: dict[str, float]
    other_ms: float
    update_ms: float
    threads: list[float]
    counts: dict[str, int]
    memory: dict[str, int]
    bodies: list[dict[str, Any]]
    meshes: list[dict[str, Any]]


def summarize(
    steps: int, mean: StepProfile, slowest: StepProfile, bodies: list[Cost], meshes: list[Cost]
) -> Summary:
    parts = "name", "ms", "contacts_ms", "solver_ms", "continuous_ms"
    return Summary(
        steps=steps,
        step_ms=mean.step_ms,
        slowest_ms=slowest.step_ms,
        slowest_time=slowest.time,
        stages=mean.stages,
        other_ms=mean.other_ms,
        update_ms=mean.update_ms,
        threads=list(mean.threads),
        counts=mean.counts,
        memory=mean.memory,
        bodies=[{part: getattr(cost, part) for part in parts} for cost in bodies],
        meshes=[{"name": cost.name, "ms": cost.ms} for cost in meshes],
    )


def as_text(summary: Summary) -> str:
    steps, whole = summary["steps"], summary["step_ms"]
    if not steps:
        return "No step has been profiled."

    def bar_row(name: str, ms: float) -> list[str]:
        return [name, f"{ms:z.3f}", f"{ms / whole:z.1%}", "#" * round(_BAR_WIDTH * ms / whole)]

    stages = [bar_row(STAGES[name], ms) for name, ms in summary["stages"].items()]
    stages.append(bar_row("Other", summary["other_ms"]))
    threads = [
        bar_row(f"Worker {number}" if number else "Stepping thread", ms)
        for number, ms in enumerate(summary["threads"])
    ]
    counts = (f"{name.replace('_', ' ')} {n:,}" for name, n in summary["counts"].items())
    memory = (f"{name.replace('_', ' ')} {_size(n)}" for name, n in summary["memory"].items())
    blocks = [
        f"Profile of {steps:,} step{'s' * (steps != 1)}: {whole:.3f} ms each. The slowest took "
        f"{summary['slowest_ms']:.3f} ms, at {summary['slowest_time']:.2f} s.",
        _table([["Stage", "ms", "share", ""], *stages, [], ["Busy", "ms", "share", ""], *threads]),
    ]
    if summary["update_ms"]:
        blocks.append(f"Frames took another {summary['update_ms']:.3f} ms a step in updates.")
    blocks.append(
        f"Counts: {', '.join(counts)}\n"
        f"Memory: {_size(sum(summary['memory'].values()))} ({', '.join(memory)})"
    )
    for header, costs in (
        (["Costliest bodies", "µs", "contacts", "solver (est.)", "continuous"], summary["bodies"]),
        (["Costliest meshes", "µs"], summary["meshes"]),
    ):
        if costs:
            blocks.append(_table([header, *(_cost_row(*cost.values()) for cost in costs)]))
    return "\n\n".join(blocks)


def _cost_row(name: str, *durations: float) -> list[str]:
    name = printable(name)
    shown = name if len(name) <= _NAME_WIDTH else f"...{name[3 - _NAME_WIDTH :]}"
    return [shown, *(f"{1000 * ms:,.2f}" for ms in durations)]


def _size(size: int) -> str:
    return f"{size / 1e6:,.1f} MB" if size >= 1e6 else f"{size / 1e3:.0f} kB"


def _table(rows: Sequence[Sequence[str]]) -> str:
    """Aligns the first column and any without a heading to the left, and numbers to the right."""
    widths = [max(len(row[i]) for row in rows if row) for i in range(len(rows[0]))]
    return "\n".join(
        "  ".join(
            cell.rjust(widths[i]) if i and rows[0][i] else cell.ljust(widths[i])
            for i, cell in enumerate(row)
        ).rstrip()
        for row in rows
    )
