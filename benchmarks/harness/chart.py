"""The chart: each peer's time for a step, as a multiple of Tumble's."""

from pathlib import Path

import matplotlib
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from harness.catalogue import ENGINES, TRIALS
from harness.results import Results

# Shapes as well as colours, for readers who cannot tell the colours apart.
MARKS = {
    "box3d": ("#0072b2", "s"),
    "rapier": ("#d55e00", "o"),
    "jolt": ("#009e73", "^"),
    "box2d": ("#56b4e9", "D"),
    "chipmunk": ("#cc79a7", "v"),
}


def draw(results: Results, path: Path) -> bool:
    """False, and no file, if no scene was run by both Tumble and a peer."""
    points = [
        (record, theirs / ours)
        for record in results.records
        if record.engine != "tumble" and TRIALS[record.trial].group == "speed"
        if (theirs := record.get("step_ms"))
        if (ours := results.get(record.trial, "tumble", "step_ms", record.threads))
    ]
    if not points:
        return False
    scenes = list(dict.fromkeys(record.trial for record, _ in points))
    counts = sorted({record.threads for record, _ in points})
    ratios = [ratio for _, ratio in points]
    low, high = min(0.7, min(ratios) / 1.2), max(2, max(ratios) * 1.2)
    ticks = [2.0**power for power in range(-8, 12) if low <= 2.0**power <= high]

    figure = Figure(figsize=(9, 1.7 + 0.32 * len(scenes)), layout="constrained")
    panels = figure.subplots(1, len(counts), sharey=True, squeeze=False)[0]
    for panel, threads in zip(panels, counts, strict=True):
        panel.set_title(f"{threads} thread{'s' * (threads > 1)}", fontsize=11)
        panel.set(xscale="log", xlim=(low, high), ylim=(len(scenes) - 0.5, -0.5))
        panel.set_xticks(ticks, [f"{tick:g}×" for tick in ticks])
        panel.set_yticks(range(len(scenes)), scenes)
        panel.minorticks_off()
        panel.tick_params(length=0)
        panel.spines[:].set_visible(False)
        panel.grid(color="#e4e4e4")
        panel.axvspan(low, 1, color="#f2f2f2", zorder=0)
        panel.axvline(1, color="black")
    for record, ratio in points:
        colour, marker = MARKS[record.engine]
        fill = "none" if record.faults() else colour
        panel = panels[counts.index(record.threads)]
        panel.plot(ratio, scenes.index(record.trial), marker, color=colour, mfc=fill, ms=7)

    keys = [Line2D([], [], color="black", label="Tumble")]
    for engine in dict.fromkeys(record.engine for record, _ in points):
        colour, marker = MARKS[engine]
        keys.append(Line2D([], [], ls="", marker=marker, color=colour, label=ENGINES[engine].title))
    keys.append(Line2D([], [], ls="", marker="o", color="grey", mfc="none", label="unsound"))
    figure.legend(handles=keys, loc="outside upper center", ncols=len(keys), frameon=False)
    figure.supxlabel("A peer's time per step over Tumble's. Right of the line, Tumble is faster.")
    with matplotlib.rc_context({"svg.fonttype": "none", "svg.hashsalt": "tumble"}):
        figure.savefig(path, metadata={"Date": None, "Creator": None})
    return True
