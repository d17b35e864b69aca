"""Encodes pictures as frames, which hold only what has changed since the previous frame."""

import itertools
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple
from weakref import WeakKeyDictionary

import msgspec
import numpy as np
from numpy.typing import NDArray

from tumble.debugger.recording import layout
from tumble.looks.picture import Part, Picture
from tumble.physics.shapes import AnyShape

_KEYFRAME_INTERVAL = 128  # Frames between keyframes, which is the most that a seek has to read.


class WorldFrame(NamedTuple):
    """One world's picture and lines in one frame."""

    picture: Picture
    lines: NDArray[Any]  # Of `layout.LINE`.


class Encoder:
    def __init__(self) -> None:
        self._frames = 0
        self._worlds = {2: _WorldEncoder(), 3: _WorldEncoder()}
        self._new_shapes: list[layout.Shape] = []
        # The keys are weak, or a game that keeps spawning new sizes would run out of memory.
        self._shape_numbers: WeakKeyDictionary[AnyShape, int] = WeakKeyDictionary()
        self._shape_count = itertools.count()

    def encode(self, worlds: Sequence[WorldFrame]) -> bytes:
        is_keyframe = self._frames % _KEYFRAME_INTERVAL == 0
        self._frames += 1
        views = [
            self._worlds[s.picture.dimensions].view(s, self._number_of, is_keyframe) for s in worlds
        ]
        new, self._new_shapes = self._new_shapes, []
        return msgspec.msgpack.encode(layout.Frame(worlds[0].picture.time, views, new, is_keyframe))

    def _number_of(self, shape: AnyShape) -> int:
        number = self._shape_numbers.get(shape)
        if number is None:
            number = self._shape_numbers[shape] = next(self._shape_count)
            kind = next(k.__name__ for k in type(shape).__mro__ if k.__name__ in layout.SHAPES)
            arguments = [_argument(getattr(shape, name)) for name in layout.SHAPES[kind]]
            self._new_shapes.append(layout.Shape(kind, arguments))
        return number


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
        self._parts: tuple[Part, ...] = ()
        # These three have a row for each part of the last picture.
        self._numbers = np.empty(0, np.uint32)
        self._poses = np.empty((0, 7), np.float32)
        self._standings = np.empty(0, np.uint8)
        self._lines = b""

    def view(
        self, world: WorldFrame, number_of: Callable[[AnyShape], int], is_keyframe: bool
    ) -> layout.View:
        picture = world.picture
        dimensions: Any = picture.dimensions
        view = layout.View(dimensions, picture.metre, picture.is_y_down)
        gone = np.empty(0, layout.MOVE)
        if picture.parts is not self._parts:
            gone = self._update_parts(picture.parts, view, number_of)
        rows: slice | NDArray[np.intp] = slice(None)
        if not is_keyframe:
            # A matrix product is several times faster than `any` along such short rows.
            differs = (picture.poses != self._poses).view(np.uint8) @ np.ones(7, np.uint8)
            has_changed = differs | (picture.standings != self._standings)
            if not has_changed.all():
                rows = np.flatnonzero(has_changed)
        numbers = self._numbers[rows]
        moves = np.empty(len(numbers), layout.MOVE)
        moves["part"], moves["pose"] = numbers, picture.poses[rows]
        moves["standing"] = picture.standings[rows]
        view.moves = moves.tobytes() + gone.tobytes()
        lines = world.lines.tobytes()
        if lines != (b"" if is_keyframe else self._lines):
            view.lines = lines
        self._poses, self._standings, self._lines = picture.poses, picture.standings, lines
        return view

    def _update_parts(
        self, parts: tuple[Part, ...], view: layout.View, number_of: Callable[[AnyShape], int]
    ) -> NDArray[Any]:
        """Reorders the rows to match `parts`, and adds the new parts to `view`.

        Returns the moves that mark the removed parts as gone.
        """
        # An unchanged part is the same object, and `id` is faster to look up than the part's hash.
        row_of = dict(zip(map(id, self._parts), itertools.count()))
        rows = np.fromiter(map(row_of.get, map(id, parts), itertools.repeat(-1)), np.intp)
        new = [parts[row] for row in np.flatnonzero(rows < 0)]
        records = [(part.id, part.body_id, number_of(part.shape), part.layer) for part in new]
        view.parts = np.array(records, layout.PART).tobytes()
        view.names = [part.name.encode("utf-8", "surrogatepass") for part in new]

        removed = np.delete(self._numbers, rows[rows >= 0])
        gone = np.zeros(len(removed), layout.MOVE)
        gone["part"], gone["standing"] = removed, layout.GONE
        # New parts have row −1, so they take the values of an absent part, appended here.
        self._numbers = np.append(self._numbers, np.uint32(0))[rows]
        self._poses = np.vstack([self._poses, np.zeros(7, np.float32)])[rows]
        self._standings = np.append(self._standings, np.uint8(layout.GONE))[rows]
        self._numbers[rows < 0] = np.arange(self._count, self._count + len(new))
        self._parts, self._count = parts, self._count + len(new)
        return gone
