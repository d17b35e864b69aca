"""The panel that shows the profiler's measurements as live plots."""

import tempfile
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from tumble.debugger.panels.widgets import (
    Readout,
    caption,
    joined,
    note,
    strong,
    swatch,
    table,
    wired,
)
from tumble.debugger.server import viser
from tumble.debugger.session import Session
from tumble.profiling import Profiler
from tumble.profiling.figures import COUNTS, MEMORY, STAGES
from tumble.rendering.debug_colors import CATEGORY_COLORS

_STEPS = 250  # The number of steps that the plots show.
_AXIS = {"stroke": "#a9b1c0", "font": "10px sans-serif", "grid": {"stroke": "#333842", "width": 1}}


class Plots:
    def __init__(self, server: viser.ViserServer, session: Session) -> None:
        self._server, self._session, gui = server, session, server.gui
        self._profiler: Profiler | None = None
        # The one whose figures are shown and saved. A new one replaces it with its first step.
        self._shown: Profiler | None = None
        self._plotted = -1  # The profiler's step count when the plots were last drawn.
        hint = "Measuring slows the step a little, so it is done only while this is ticked."
        wired(session.post, gui.add_checkbox("Measure", False, hint=hint), self._measure)
        self._summary = Readout(gui)
        self._charts = [
            _Chart(gui, "Stages, ms", STAGES.values(), lambda s: s.stages.values()),
            _Chart(gui, "Threads, ms busy", (), lambda s: s.threads),
            _Chart(gui, "Counts", map(caption, COUNTS), lambda s: s.counts.values()),
            _Chart(
                gui,
                "Memory, MB",
                map(caption, MEMORY),
                lambda s: [b / 1e6 for b in s.memory.values()],
            ),
        ]
        self._costs = Readout(gui)
        self._save = gui.add_button("Save a Chrome trace", visible=False)
        wired(session.post, self._save, lambda _: self._send_trace())

    def show(self) -> None:
        profiler = self._profiler
        if profiler is None or profiler.step_count in (0, self._plotted):
            return
        self._shown = profiler
        self._plotted, steps = profiler.step_count, profiler.steps[-_STEPS:]
        mean, slowest = profiler.mean.step_ms, profiler.slowest
        self._summary.content = note(
            strong(f"{mean:.3f} ms a step"),
            f" over {profiler.step_count:,} steps. The slowest took {slowest.step_ms:.3f} ms,",
            f" at {slowest.time:.2f} s.",
        )
        for chart in self._charts:
            chart.show(steps, profiler.step_count)
        costs = {"bodies": profiler.costliest_bodies(5), "meshes": profiler.costliest_meshes(5)}
        self._costs.content = joined(
            *(
                joined(
                    note(strong(f"Costliest {kind}")),
                    table((c.name, f"{c.ms:.4f} ms") for c in some),
                )
                for kind, some in costs.items()
                if some
            )
        )
        self._save.visible = True

    def close(self) -> None:
        if self._profiler is not None:
            self._profiler.close()

    def _measure(self, is_ticked: bool) -> None:
        self.close()
        self.show()
        if is_ticked:
            self._profiler, self._plotted = Profiler(self._session.subject), -1
            earlier = " These figures are from the last time." * (self._shown is not None)
            self._summary.content = note("Waiting for a step.", earlier)
        elif self._profiler is not None and not self._profiler.step_count:
            self._summary.content = note("No step was measured.")

    def _send_trace(self) -> None:
        self.show()
        if self._shown is not None:
            with tempfile.TemporaryDirectory() as folder:
                path = Path(folder, "tumble-trace.json")
                self._shown.save_trace(path)
                self._server.send_file_download(path.name, path.read_bytes(), save_immediately=True)


class _Chart:
    """One plot and its legend. With no `names` it plots threads, whose number can grow."""

    def __init__(
        self,
        gui: viser.GuiApi,
        title: str,
        names: Iterable[str],
        read: Callable[[Any], Iterable[float]],
    ) -> None:
        self._gui, self._title, self._names, self._read = gui, title, list(names), read
        self._folder = gui.add_folder(None)
        self._plot: Any = None
        self._legend: Any = None

    def show(self, steps: Sequence[Any], count: int) -> None:
        rows = [list(self._read(step)) for step in steps]
        width = max(map(len, rows))
        values = np.array([row + [0] * (width - len(row)) for row in rows], float).T
        names = self._names or ["Stepping thread", *(f"Worker {n}" for n in range(1, width))]
        data = (np.arange(count - len(rows), count) + 1.0, *values)
        if self._plot is None or len(self._plot.data) != len(data):
            self._create(data, names)
        self._plot.data = data
        self._legend.content = note(
            *(
                swatch(
                    CATEGORY_COLORS[row % len(CATEGORY_COLORS)], f"{name} {_short(values[row, -1])}"
                )
                for row, name in enumerate(names)
            )
        )

    def _create(self, data: tuple[Any, ...], names: list[str]) -> None:
        for old in filter(None, (self._plot, self._legend)):
            old.remove()
        lines = [
            {
                "label": name,
                "stroke": CATEGORY_COLORS[row % len(CATEGORY_COLORS)],
                "width": 1.5,
                "points": {"show": False},
            }
            for row, name in enumerate(names)
        ]
        options: dict[str, Any] = {
            "series": ({"label": "Step"}, *lines),
            "scales": {"x": {"time": False}},
            "axes": (_AXIS | {"size": 26}, _AXIS | {"size": 46}),
            "legend": {"show": False},
        }
        with self._folder:
            self._plot = self._gui.add_uplot(data, title=self._title, height=110, **options)
            self._legend = Readout(self._gui)


def _short(value: float) -> str:
    return f"{value:,.0f}" if value >= 100 or value.is_integer() else f"{value:.3f}"
