"""Encodes render frames for the file, which holds only what has changed since the last."""

from __future__ import annotations

import itertools
import math
from collections.abc import Sequence
from typing import Any
from weakref import WeakKeyDictionary

import msgspec
import numpy as np
from numpy.typing import NDArray

from tumble.debugger.recording import layout
from tumble.debugger.recording.soft_bodies import SoftEncoder
from tumble.physics.grid import Grid
from tumble.physics.shapes import AnyShape
from tumble.rendering.frame import Y_UP, RenderCollider, RenderFrame

_KEYFRAME_INTERVAL = 128  # Frames between keyframes, which is the most that a seek has to read.


class Encoder:
    def __init__(self) -> None:
        self._frames = 0
        self._worlds = {2: _WorldEncoder(), 3: _WorldEncoder()}
        self._shapes = _Shapes()

    def encode(self, worlds: Sequence[RenderFrame]) -> bytes:
        is_keyframe = self._frames % _KEYFRAME_INTERVAL == 0
        self._frames += 1
        views = [
            self._worlds[frame.dimensions].view(frame, self._shapes, is_keyframe)
            for frame in worlds
        ]
        new, self._shapes.new = self._shapes.new, []
        return msgspec.msgpack.encode(layout.Frame(worlds[0].time, views, new, is_keyframe))


class _Shapes:
    def __init__(self) -> None:
        self.new: list[layout.Shape] = []
        # The keys are weak, or a game that keeps spawning new sizes would run out of memory.
        self._numbers: WeakKeyDictionary[AnyShape, int] = WeakKeyDictionary()
        self._count = itertools.count()

    def number(self, shape: AnyShape, before: AnyShape | None) -> int:
        """`before` is the shape that the same collider had in the last frame."""
        number = self._numbers.get(shape)
        if number is None:
            self.new.append(self._as_edit(shape, before) or _in_full(shape))
            number = self._numbers[shape] = next(self._count)
        return number

    def _as_edit(self, shape: AnyShape, before: AnyShape | None) -> layout.Shape | None:
        if not (isinstance(shape, Grid) and isinstance(before, Grid)):
            return None
        if before not in self._numbers or not shape._has_layout_of(before):
            return None
        windows = shape._differences(before)
        if not 0 < sum(w.columns * w.rows for w in windows) < math.prod(shape._whole[2:]) / 2:
            return None
        places = np.array([self._numbers[before], *itertools.chain(*windows)], np.uint32)
        values = np.concatenate([shape._read(window).ravel() for window in windows])
        return layout.Shape(layout.EDITED, [_argument(places), _argument(values)])


def _in_full(shape: AnyShape) -> layout.Shape:
    kind = next(k.__name__ for k in type(shape).__mro__ if k.__name__ in layout.SHAPES)
    return layout.Shape(kind, [_argument(getattr(shape, name)) for name in layout.SHAPES[kind]])


def _argument(value: Any) -> bool | float | layout.Numbers:
    if isinstance(value, bool | float):
        return value
    array = np.asarray(value)
    kind: Any = "<u4" if array.dtype.kind == "u" else "<f8"
    columns = array.shape[1] if array.ndim == 2 else 0
    return layout.Numbers(kind, columns, array.astype(kind).tobytes())


class _WorldEncoder:
    """The state of one world as written to the file so far."""

    def __init__(self) -> None:
        self._count = 0
        self._parts: tuple[RenderCollider, ...] = ()
        # These four have a row for each part of the last frame.
        self._numbers = np.empty(0, np.uint32)
        self._poses = np.empty((0, 7), np.float32)
        self._states = np.empty(0, np.uint8)
        self._looks = np.empty(0, np.int64)  # The colour, then whether it is visible, or −1.
        self._last: RenderFrame | None = None
        self._tables = dict.fromkeys(layout.TABLES, b"")
        self._soft = SoftEncoder()

    def view(self, frame: RenderFrame, shapes: _Shapes, is_keyframe: bool) -> layout.View:
        dimensions: Any = frame.dimensions
        view = layout.View(dimensions, frame.units_per_metre, frame.is_y_down)
        view.up = None if frame.up == Y_UP else frame.up
        gone = np.empty(0, layout.MOVE)
        if frame.colliders is not self._parts:
            gone = self._update_parts(frame.colliders, view, shapes)
        rows: slice | NDArray[np.intp] = slice(None)
        if not is_keyframe:
            # A matrix product is several times faster than `any` along such short rows.
            differs = (frame.poses != self._poses).view(np.uint8) @ np.ones(7, np.uint8)
            has_changed = differs | (frame.states != self._states)
            if not has_changed.all():
                rows = np.flatnonzero(has_changed)
        numbers = self._numbers[rows]
        moves = np.empty(len(numbers), layout.MOVE)
        moves["part"], moves["pose"] = numbers, frame.poses[rows]
        moves["state"] = frame.states[rows]
        view.moves = moves.tobytes() + gone.tobytes()
        view.colors = self._changed_colors(frame, is_keyframe)
        for name, table in _tables(frame).items():
            if table != (b"" if is_keyframe else self._tables[name]):
                setattr(view, name, table)
            self._tables[name] = table
        self._soft.write(frame.soft_bodies, view, is_keyframe)
        self._poses, self._states, self._last = frame.poses, frame.states, frame
        return view

    def _changed_colors(self, frame: RenderFrame, is_keyframe: bool) -> bytes:
        last = None if is_keyframe else self._last
        if last and last.colors is frame.colors and last.visible is frame.visible:
            return b""
        looks = frame.colors.view("<u4")[:, 0].astype(np.int64) << 1 | frame.visible
        rows = np.flatnonzero((looks != self._looks) | is_keyframe)
        self._looks = looks
        columns = self._numbers[rows], frame.colors[rows], frame.visible[rows]
        return _packed(layout.COLOR, *columns)

    def _update_parts(
        self, parts: tuple[RenderCollider, ...], view: layout.View, shapes: _Shapes
    ) -> NDArray[Any]:
        """Reorders the rows to match `parts`, and adds the new parts to `view`.

        Returns the moves that mark the removed parts as gone.
        """
        # An unchanged part is the same object, and `id` is faster to look up than the part's hash.
        row_of = dict(zip(map(id, self._parts), itertools.count()))
        rows = np.fromiter(map(row_of.get, map(id, parts), itertools.repeat(-1)), np.intp)
        new = [parts[row] for row in np.flatnonzero(rows < 0)]
        gone_rows = np.delete(np.arange(len(self._parts)), rows[rows >= 0]).tolist()
        before = {self._parts[row].id: self._parts[row].shape for row in gone_rows}
        records = [
            (part.id, part.body_id, shapes.number(part.shape, before.get(part.id)), part.layer)
            for part in new
        ]
        view.parts = np.array(records, layout.PART).tobytes()
        view.names = [part.name.encode("utf-8", "surrogatepass") for part in new]

        removed = self._numbers[gone_rows]
        gone = np.zeros(len(removed), layout.MOVE)
        gone["part"], gone["state"] = removed, layout.GONE
        # New parts have row −1, so they take the values of an absent part, appended here.
        self._numbers = np.append(self._numbers, np.uint32(0))[rows]
        self._poses = np.vstack([self._poses, np.zeros(7, np.float32)])[rows]
        self._looks = np.append(self._looks, -1)[rows]
        self._states = np.append(self._states, np.uint8(layout.GONE))[rows]
        self._numbers[rows < 0] = np.arange(self._count, self._count + len(new))
        self._parts, self._count = parts, self._count + len(new)
        return gone


def _tables(frame: RenderFrame) -> dict[str, bytes]:
    return {
        "lines": _packed(layout.LINE, frame.lines.segments, frame.lines.colors[:, :3]),
        "joints": _packed(layout.SEGMENT, frame.joints),
        "ropes": _packed(layout.SEGMENT, frame.ropes),
        "wheels": _packed(layout.WHEEL, *frame.wheels),
        "particles": _packed(layout.PARTICLE, *frame.particles),
    }


def _packed(kind: np.dtype[Any], *columns: NDArray[Any]) -> bytes:
    if not len(columns[0]):
        return b""
    records = np.empty(len(columns[0]), kind)
    for name, column in zip(kind.names or (), columns, strict=True):
        records[name] = column
    return records.tobytes()
