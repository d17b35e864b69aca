"""Prints a run's summary as tables."""

import heapq
import math
from functools import partial

from rich import box
from rich.console import Console
from rich.table import Column, Table
from rich.text import Text

from tumble.cli.simulation import BodyState, Event, Summary
from tumble.text import printable

_NOUNS = {
    "dynamic": ("dynamic body", "dynamic bodies"),
    "kinematic": ("kinematic body", "kinematic bodies"),
    "soft": ("soft body", "soft bodies"),
    "static": ("static collider", "static colliders"),
    "triggers": ("trigger", "triggers"),
    "joints": ("joint", "joints"),
}

_table = partial(Table, box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False)
_words = partial(Column, overflow="fold")
_numbers = partial(Column, justify="right", no_wrap=True)


def print_report(
    console: Console, title: str, summary: Summary, *, max_bodies: int, max_events: int
) -> None:
    """Prints the summary. Past `max_bodies`, it shows the bodies that moved furthest."""
    counts = [f"{n:,} {_NOUNS[key][n != 1]}" for key, n in summary["counts"].items() if n]
    console.print(Text.assemble((printable(title), "bold"), f": {', '.join(counts) or 'empty'}"))
    threads = f"{summary['threads']} thread" + "s" * (summary["threads"] != 1)
    console.print(
        f"Simulated {summary['time']:g} s in {summary['steps']:,} steps, "
        f"{summary['ms_per_step']:.3f} ms each ({summary['simd']}, {threads})."
    )
    bodies, events = summary["bodies"], summary["events"]
    if bodies:
        shown = bodies if len(bodies) <= max_bodies else heapq.nlargest(max_bodies, bodies, _moved)
        _print_table(console, _bodies(shown), len(bodies), "bodies that moved less")
    if events and max_events:
        # Triggers are rarer than collisions, and were put there to be noticed.
        first = heapq.nlargest(max_events, events, lambda event: "trigger" in event["kind"])
        first.sort(key=lambda event: event["time"])
        _print_table(console, _events(first), len(events), "events")
    console.print()
    for warning in summary["warnings"]:
        console.print(Text.assemble(("warning: ", "yellow"), printable(warning)), soft_wrap=True)


def _print_table(console: Console, table: Table, total: int, rest: str) -> None:
    console.print()
    console.print(table)
    if total > table.row_count:
        console.print(f"and {total - table.row_count:,} more {rest} (see --json)", style="dim")


def _moved(body: BodyState) -> float:
    return math.dist(body["start"], body["position"])


def _bodies(bodies: list[BodyState]) -> Table:
    axes = "xyz"[: max(len(body["position"]) for body in bodies)]
    numbers = map(_numbers, (*(f"{axis} (m)" for axis in axes), "moved (m)", "m/s"))
    table = _table(_words("Body"), *numbers, Column("State", no_wrap=True))
    names = [body["name"] for body in bodies]
    for body in bodies:
        name = body["name"] if names.count(body["name"]) == 1 else body["path"]
        position = [*body["position"], 0][: len(axes)]
        values = *position, _moved(body), math.hypot(*body["velocity"])
        state = "asleep" if body["sleeping"] else "awake"
        state = "kinematic" if body["kind"] == "kinematic" else state
        table.add_row(printable(name), *(f"{value:z.3f}" for value in values), state)
    return table


def _events(events: list[Event]) -> Table:
    table = _table(_numbers("Time (s)"), _words("Event"), _words("Between"), _words("and"))
    for event in events:
        kind = event["kind"].replace("_", " ")
        table.add_row(f"{event['time']:.2f}", kind, printable(event["a"]), printable(event["b"]))
    return table
