"""Exports a recording as one HTML file, which holds viser's viewer and all its messages."""

from __future__ import annotations

import html
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from tumble import _core
from tumble.debugger.client import extended
from tumble.debugger.recording.showing import Screen, require_frames
from tumble.debugger.server import Server, viser
from tumble.kinematics.files import replacing
from tumble.physics.warning import warn
from tumble.rendering.debug_draw import frame_lines
from tumble.rendering.frame import ColliderState, RenderFrame
from tumble.rendering.soft_shapes import soft_outline
from tumble.text import printable

if TYPE_CHECKING:
    from tumble.debugger.recording.reader import Recording

_MAX_FPS = 60  # Frames a second, at most.
_MAX_FRAMES = 10_000
# Bytes of frames before compression. The browser holds them all, and a notebook stores them.
_FILE_BUDGET, _NOTEBOOK_BUDGET = 100e6, 20e6
_PART_BYTES, _LINE_BYTES, _DOT_BYTES = 31, 30, 12  # In each frame, for a moving part, line or dot.
_MAX_LABELS = 50
_LAST_FRAME_TIME = 1 / _MAX_FPS  # s. At the timeline's very end, viser goes back to its start.
_POLICY = "default-src data: blob: 'unsafe-inline' 'unsafe-eval'; base-uri 'none'"


def save(recording: Recording, path: Path, labels: bool) -> None:
    _core.check_flag(labels, "labels")
    if path.resolve() == recording.path.resolve():
        raise ValueError(f"path is the recording itself: {path}")
    with replacing(path) as temporary:
        temporary.write_text(as_html(recording, path.stem, labels), encoding="utf-8")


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
    numbers = _chosen_frames(recording, budget)
    # viser's timeline always counts from 0, so any other time needs a clock of its own.
    has_own_clock = not np.allclose(recording.times, clock)
    server = Server(port=0)
    try:
        screen = Screen(server, recording, on_click=None)
        server.record_call("aimOnce", screen.view)
        tags = _Labels(server.scene)
        serializer = server.get_scene_serializer()
        ends = [*clock[numbers[1:]], clock[-1] + _LAST_FRAME_TIME * (len(numbers) > 1)]
        for number, end in zip(numbers, ends, strict=True):
            worlds = recording._world_frames(number)
            screen.draw(worlds)
            if offset := screen.tracker.offset(worlds):
                server.record_call("follow", *offset)
            if has_own_clock:
                server.record_call("showTime", f"World time {worlds[0].time:.3f} s")
            if labels:
                tags.draw(worlds)
            serializer.insert_sleep(float(end - clock[number]))
        page = serializer.as_html(dark_mode=True)
    finally:
        server.stop()
    head = (
        f'<meta http-equiv="Content-Security-Policy" content="{_POLICY}" />'
        f"<title>{html.escape(printable(title))} - Tumble</title>"
    )
    return extended(page, head)


def _chosen_frames(recording: Recording, budget: float) -> list[int]:
    """Returns as many frame numbers as fit in the budget.

    The first and the last frame are always among them.
    """
    clock = recording._clock()
    ticks = np.floor(clock * _MAX_FPS + 1e-6)
    numbers = np.union1d(np.unique(ticks, return_index=True)[1], [len(clock) - 1])
    size = 1
    for number in np.unique(np.linspace(0, len(clock) - 1, 9).astype(int)).tolist():
        worlds = recording._world_frames(number)
        moving = sum(collider.body_id != 0 for world in worlds for collider in world.colliders)
        lines = sum(len(frame_lines(world).segments) for world in worlds)
        dots = sum(len(world.particles.body_ids) for world in worlds)
        for body in (body for world in worlds for body in world.soft_bodies):
            dots += len(body.shape.sources)
            lines += len(soft_outline(body))
        size = max(size, _PART_BYTES * moving + _LINE_BYTES * lines + _DOT_BYTES * dots)
    limit = int(np.clip(budget / size, 2, _MAX_FRAMES))
    if len(numbers) > limit:
        numbers = numbers[np.linspace(0, len(numbers) - 1, limit).round().astype(int)]
        warn(
            f"The page shows {limit:,} of the recording's {len(clock):,} frames, evenly spread, to "
            "stay small. `tumble view` plays them all."
        )
    return list(numbers.tolist())


class _Labels:
    """Labels the first few bodies, each at its first collider. viser draws labels as plain text."""

    def __init__(self, scene: viser.SceneApi) -> None:
        self._scene = scene
        self._nodes: dict[tuple[int, int], Any] = {}
        self._has_warned = False

    def draw(self, worlds: list[RenderFrame]) -> None:
        wanted: dict[tuple[int, int], tuple[str, Any]] = {}
        for frame in worlds:
            for row in np.flatnonzero(frame.states != ColliderState.STATIC).tolist():
                if (part := frame.colliders[row]).body_id and len(wanted) <= _MAX_LABELS:
                    key = frame.dimensions, part.body_id
                    wanted.setdefault(key, (part.name, frame.poses[row, :3].astype(float)))
            for body in frame.soft_bodies[: _MAX_LABELS + 1 - len(wanted)]:
                place = body.positions.mean(axis=0, dtype=float)
                wanted[frame.dimensions, body.id] = body.name, place
        if len(wanted) > _MAX_LABELS:
            wanted.popitem()
            if not self._has_warned:
                self._has_warned = True
                warn(f"The page labels only {_MAX_LABELS} bodies at a time.")
        for key in self._nodes.keys() - wanted.keys():
            self._nodes.pop(key).remove()
        for key, (name, position) in wanted.items():
            if key in self._nodes:
                self._nodes[key].position = position
            else:
                node, text = f"/labels/{key[0]}D {key[1]}", printable(name[:60])
                self._nodes[key] = self._scene.add_label(node, text, position=position)
