"""A recording as one HTML file, which holds viser's viewer and all that was sent to it."""

from __future__ import annotations

import functools
import html
import re
from collections import Counter
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from tumble import _core
from tumble.debugger.recording.encoding import Shot
from tumble.debugger.recording.showing import Screen, require_frames
from tumble.debugger.server import Server, viser
from tumble.kinematics.files import replacing
from tumble.looks.picture import Standing
from tumble.looks.surfaces import outline, unit_form
from tumble.physics.shapes import AnyShape
from tumble.physics.warning import warn
from tumble.text import printable

if TYPE_CHECKING:
    from tumble.debugger.recording.reader import Recording

_RATE = 60  # Frames a second, at most.
_MOST_FRAMES = 10_000
# Bytes of frames before compression. The browser holds them all, and a notebook stores them.
_FILE_BUDGET, _NOTEBOOK_BUDGET = 100e6, 20e6
_PART, _LINE = 31, 30  # What a moving part, or a line, takes of that.
_OUTLINES = 0.2  # The share that outlines may take.
_MOST_LABELS = 50
_LAST_FRAME = 0.5  # s for which it stays, before the page starts again.
_POLICY = "default-src data: blob: 'unsafe-inline' 'unsafe-eval'; base-uri 'none'"


def save(recording: Recording, path: Path, labels: bool) -> None:
    _core.check_flag(labels, "labels")
    if path.resolve() == recording.path.resolve():
        raise ValueError(f"path is the recording itself: {path}")
    with replacing(path) as draft:
        draft.write_text(as_html(recording, path.stem, labels), encoding="utf-8")


def for_notebook(recording: Recording) -> str:
    page = html.escape(as_html(recording, recording.path.stem, budget=_NOTEBOOK_BUDGET))
    style = "width: 100%; height: 480px; border: 0"
    return (
        f'<div><iframe title="A Tumble recording" style="{style}" srcdoc="{page}"></iframe></div>'
    )


def as_html(
    recording: Recording, title: str, labels: bool = False, budget: float = _FILE_BUDGET
) -> str:
    require_frames(recording)
    clock = recording._clock()
    numbers, has_edges = _chosen_frames(recording, budget)
    server = Server(port=0)
    try:
        screen = Screen(server, recording, has_edges, on_click=None)
        tags = _Labels(server.scene)
        serializer = server.get_scene_serializer()
        ends = [*clock[numbers[1:]], clock[-1] + _LAST_FRAME * (len(numbers) > 1)]
        for number, end in zip(numbers, ends, strict=True):
            shots = recording._shots(number)
            screen.draw(shots)
            if labels:
                tags.draw(shots)
            serializer.insert_sleep(float(end - clock[number]))
        page = serializer.as_html(dark_mode=True)
    finally:
        server.stop()
    head = (
        f'<meta http-equiv="Content-Security-Policy" content="{_POLICY}" />'
        f"<title>{html.escape(printable(title))} - Tumble</title>"
    )
    return re.sub("<title>.*?</title>", lambda _: head, page, count=1)


def _chosen_frames(recording: Recording, budget: float) -> tuple[list[int], bool]:
    """As many as fit, the first and last among them; and whether outlines fit too."""
    clock = recording._clock()
    ticks = np.floor(clock * _RATE + 1e-6)
    numbers = np.union1d(np.unique(ticks, return_index=True)[1], [len(clock) - 1])
    size = edges = 1
    for number in np.unique(np.linspace(0, len(clock) - 1, 9).astype(int)).tolist():
        shots = recording._shots(number)
        shapes = Counter(part.shape for s in shots for part in s.picture.parts if part.body_id)
        size = max(size, _PART * shapes.total() + _LINE * sum(len(s.lines) for s in shots))
        edges = max(edges, sum(n * _edge_count(unit_form(s)[0]) for s, n in shapes.items()))
    has_edges = len(numbers) * edges * _LINE < _OUTLINES * budget
    most = int(np.clip(budget / size, 2, _MOST_FRAMES))
    if len(numbers) > most:
        numbers = numbers[np.linspace(0, len(numbers) - 1, most).round().astype(int)]
        warn(
            f"The page shows {most:,} of the recording's {len(clock):,} frames, evenly spread, to "
            "stay small. `tumble view` plays them all."
        )
    return numbers.tolist(), has_edges


@functools.lru_cache(256)
def _edge_count(form: AnyShape) -> int:
    return len(outline(form))


class _Labels:
    """The names of the first bodies, each at its first collider. viser draws a label as text."""

    def __init__(self, scene: viser.SceneApi) -> None:
        self._scene = scene
        self._nodes: dict[tuple[int, int], Any] = {}
        self._has_advised = False

    def draw(self, shots: list[Shot]) -> None:
        wanted: dict[tuple[int, int], tuple[str, Any]] = {}
        for picture, _ in shots:
            for row in np.flatnonzero(picture.standings != Standing.STATIC).tolist():
                if (part := picture.parts[row]).body_id and len(wanted) <= _MOST_LABELS:
                    key = picture.dimensions, part.body_id
                    wanted.setdefault(key, (part.name, picture.poses[row, :3].astype(float)))
        if len(wanted) > _MOST_LABELS:
            wanted.popitem()
            if not self._has_advised:
                self._has_advised = True
                warn(f"The page labels only {_MOST_LABELS} bodies at a time.")
        for key in self._nodes.keys() - wanted.keys():
            self._nodes.pop(key).remove()
        for key, (name, position) in wanted.items():
            if key in self._nodes:
                self._nodes[key].position = position
            else:
                node, text = f"/labels/{key[0]}D {key[1]}", printable(name[:60])
                self._nodes[key] = self._scene.add_label(node, text, position=position)
