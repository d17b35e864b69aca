"""Draws a demo in the terminal: in colour and real time if it can, and otherwise as plain text."""

import functools
import itertools
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

import numpy as np
from rich.color import Color
from rich.console import Console, Group
from rich.live import Live
from rich.segment import Segment, Segments
from rich.style import Style
from rich.text import Text

from tumble.cli.simulation import Simulation
from tumble.demos import Demo
from tumble.rendering.traced2d import FlatCamera
from tumble.rendering.traced3d import Camera

_ASPECT = 1.9  # Of the picture. A character cell is twice as tall as it is wide.
_MAX_ROWS = 36
_FRAME_TIME = 1 / 30  # s
_RAMP = " .:-=+*#%@"  # Sky, ground, and then things from dark to bright.


@contextmanager
def live_view(
    simulation: Simulation, demo: Demo, console: Console, steps: int
) -> Iterator[Callable[[], None]]:
    camera = (
        FlatCamera(simulation.world, demo.target, demo.span or 10)
        if demo.eye is None
        else Camera(simulation.scene.world, demo.eye, demo.target)
    )
    has_color = console.color_system in ("256", "truecolor") and not console.no_color
    draw = _colored if has_color and not console.options.ascii_only else _plain
    console.print(demo.summary, style="bold")

    def frame(max_rows: int) -> Group:
        rows = max(2, min(max_rows, int(console.width / (2 * _ASPECT))))
        stats = simulation.world.stats
        status = (
            f"t = {simulation.time:.2f} s   {stats.awake_bodies} of {stats.bodies} bodies awake   "
            f"{stats.contacts} contacts\n"
        )
        picture = draw(camera, int(2 * _ASPECT * rows), rows)
        return Group(picture, Text(status, "dim", no_wrap=True))

    if not console.is_interactive:
        stills = {0, steps // 3, steps}
        yield lambda: console.print(frame(14)) if simulation.steps in stills else None
        return

    with Live(console=console, auto_refresh=False) as live:
        start, drawn = time.perf_counter(), -1.0

        def show() -> None:
            nonlocal drawn
            now = time.perf_counter() - start
            # Counted from the end of the last frame, so a slow terminal drops frames, not steps.
            is_due = now - drawn >= _FRAME_TIME or simulation.time - now > 0
            if is_due or simulation.steps == steps:
                live.update(frame(min(_MAX_ROWS, console.height - 5)), refresh=True)
                drawn = time.perf_counter() - start
                time.sleep(max(0.0, simulation.time - drawn))

        yield show


def _colored(camera: Camera | FlatCamera, columns: int, rows: int) -> Segments:
    """Draws in colour, with four rays to a pixel.

    Each character cell shows two pixels: a half block and its background.
    """
    fine = camera.picture(2 * columns, 4 * rows, _ASPECT).colors
    pixels = fine.reshape(2 * rows, 2, columns, 2, 3).mean(axis=(1, 3)).astype(np.int64)
    packed = (pixels & 0xFC) @ (1 << 16, 1 << 8, 1)  # Coarser colours make longer runs.
    segments = []
    for upper, lower in packed.reshape(rows, 2, columns).tolist():
        for pair, run in itertools.groupby(zip(upper, lower, strict=True)):
            segments.append(Segment("▄" * len(list(run)), _style(*pair)))
        segments.append(Segment.line())
    return Segments(segments)


@functools.lru_cache(1 << 14)
def _style(upper: int, lower: int) -> Style:
    return Style.from_color(*(Color.from_rgb(*rgb.to_bytes(3)) for rgb in (lower, upper)))


def _plain(camera: Camera | FlatCamera, columns: int, rows: int) -> Segments:
    light = camera.picture(columns, rows, _ASPECT).light
    levels = np.interp(light, (-1, -0.5, 0.35, 1), (0, 1, 3, len(_RAMP) - 1)).round().astype(int)
    lines = ("".join(_RAMP[level] for level in row).rstrip() for row in levels.tolist())
    return Segments([Segment(f"{line}\n") for line in lines])
