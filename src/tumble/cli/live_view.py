"""Draws a demo in the terminal: in colour and real time if it can, and otherwise as plain text."""

import functools
import itertools
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

import numpy as np
from numpy.typing import NDArray
from rich.color import Color
from rich.console import Console, Group
from rich.live import Live
from rich.segment import Segment, Segments
from rich.style import Style
from rich.text import Text

from tumble.cli.simulation import Simulation
from tumble.demos import Demo
from tumble.rendering import FrameExtractor, RenderCamera, RenderFrame
from tumble.rendering.palette import GROUND
from tumble.rendering.software import Pixels, SoftwareRenderer
from tumble.scene.shown_world import awake_counts

_ASPECT = 1.9  # Of the picture. A character cell is twice as tall as it is wide.
_MAX_ROWS = 36
_FRAME_TIME = 1 / 30  # s
_RAMP = " .:-=+*#%@"  # Sky, ground, and then things from dark to bright.
_FINENESS = 3  # The picture is drawn this many times as large, so that its outlines are thin.
_BLACK, _TEXT_GROUND = (0, 0, 0, 255), 48


@contextmanager
def live_view(
    simulation: Simulation, demo: Demo, console: Console, steps: int
) -> Iterator[Callable[[], None]]:
    has_color = console.color_system in ("256", "truecolor") and not console.no_color
    is_plain = not has_color or console.options.ascii_only
    extractor = FrameExtractor(simulation.scene)
    renderer = SoftwareRenderer(_BLACK if is_plain else None)
    console.print(demo.summary, style="bold")

    def frame(max_rows: int) -> Group:
        rows = max(2, min(max_rows, int(console.width / (2 * _ASPECT))))
        awake, bodies = awake_counts([simulation.world])
        status = (
            f"t = {simulation.time:.2f} s   {awake} of {bodies} bodies awake   "
            f"{simulation.world.stats.contacts} contacts\n"
        )
        size = _FINENESS * int(2 * _ASPECT * rows), _FINENESS * 2 * rows
        if demo.eye is None:
            camera = RenderCamera.planar(demo.target, demo.span or 10, size)
        else:
            camera = RenderCamera.looking_at(demo.target, demo.eye, size)
        if is_plain:
            picture = _plain(renderer.draw([_in_greys(extractor.extract())], camera))
        else:
            picture = _colored(renderer.draw([extractor.extract()], camera))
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


def _shrunk(picture: Pixels, rows_to_one: int) -> NDArray[np.float64]:
    height, width, _ = picture.shape
    blocks = picture.reshape(height // rows_to_one, rows_to_one, width // _FINENESS, _FINENESS, 3)
    return np.asarray(blocks.mean(axis=(1, 3)))


def _colored(picture: Pixels) -> Segments:
    """Each character cell shows two pixels: a half block and its background."""
    pixels = _shrunk(picture, _FINENESS).astype(np.int64)
    packed = (pixels & 0xFC) @ (1 << 16, 1 << 8, 1)  # Coarser colours make longer runs.
    segments = []
    for upper, lower in packed.reshape(-1, 2, packed.shape[1]).tolist():
        for pair, run in itertools.groupby(zip(upper, lower, strict=True)):
            segments.append(Segment("▄" * len(list(run)), _style(*pair)))
        segments.append(Segment.line())
    return Segments(segments)


@functools.lru_cache(1 << 14)
def _style(upper: int, lower: int) -> Style:
    return Style.from_color(*(Color.from_rgb(*rgb.to_bytes(3)) for rgb in (lower, upper)))


def _in_greys(frame: RenderFrame) -> RenderFrame:
    """Text has only brightness, so things are white on dark ground."""
    colors = frame.colors.copy()
    colors[:, :3] = np.where((colors == GROUND).all(axis=1, keepdims=True), _TEXT_GROUND, 255)
    soft = tuple(body._replace(color=(255, 255, 255, body.color[3])) for body in frame.soft_bodies)
    return frame._replace(colors=colors, soft_bodies=soft)


def _plain(picture: Pixels) -> Segments:
    light = _shrunk(picture, 2 * _FINENESS).mean(axis=2)
    levels = np.interp(light, (0, _TEXT_GROUND, 255), (0, 1.3, len(_RAMP) - 1)).round().astype(int)
    lines = ("".join(_RAMP[level] for level in row).rstrip() for row in levels.tolist())
    return Segments([Segment(f"{line}\n") for line in lines])
