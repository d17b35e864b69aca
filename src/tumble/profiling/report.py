"""Formats a profile as text for a terminal."""

from collections.abc import Sequence

from tumble.profiling.figures import STAGES, Cost, StepProfile
from tumble.text import printable

_BAR_WIDTH = 20  # Characters in the bar of a whole step.
_NAME_WIDTH = 36  # Characters. Longer names are shortened.


def as_text(
    steps: int, mean: StepProfile, slowest: StepProfile, bodies: list[Cost], meshes: list[Cost]
) -> str:
    if not steps:
        return "No step has been profiled."
    whole = mean.step_ms

    def bar_row(name: str, ms: float) -> list[str]:
        return [name, f"{ms:z.3f}", f"{ms / whole:z.1%}", "#" * round(_BAR_WIDTH * ms / whole)]

    stages = [bar_row(STAGES[name], ms) for name, ms in mean.stages.items()]
    stages.append(bar_row("Other", mean.other_ms))
    threads = [
        bar_row(f"Worker {number}" if number else "Stepping thread", ms)
        for number, ms in enumerate(mean.threads)
    ]
    counts = (f"{name.replace('_', ' ')} {n:,}" for name, n in mean.counts.items())
    memory = (f"{name.replace('_', ' ')} {_size(n)}" for name, n in mean.memory.items())
    blocks = [
        f"Profile of {steps:,} step{'s' * (steps != 1)}: {whole:.3f} ms each. The slowest took "
        f"{slowest.step_ms:.3f} ms, at {slowest.time:.2f} s.",
        _table([["Stage", "ms", "share", ""], *stages, [], ["Busy", "ms", "share", ""], *threads]),
    ]
    if mean.update_ms:
        blocks.append(f"Frames took another {mean.update_ms:.3f} ms a step in updates.")
    blocks.append(
        f"Counts: {', '.join(counts)}\n"
        f"Memory: {_size(sum(mean.memory.values()))} ({', '.join(memory)})"
    )
    if bodies:
        header = ["Costliest bodies", "µs", "contacts", "solver (est.)", "continuous"]
        rows = (
            _cost_row(c.name, c.ms, c.contacts_ms, c.solver_ms, c.continuous_ms) for c in bodies
        )
        blocks.append(_table([header, *rows]))
    if meshes:
        blocks.append(
            _table([["Costliest meshes", "µs"], *(_cost_row(c.name, c.ms) for c in meshes)])
        )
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
