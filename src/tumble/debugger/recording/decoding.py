"""Validates frames and decodes them into pictures. An invalid frame raises `ValueError`."""

from typing import Any

import msgspec
import numpy as np
from numpy.typing import NDArray

from tumble import physics
from tumble.debugger.recording import layout
from tumble.debugger.recording.encoding import WorldFrame
from tumble.physics.arrays import require_finite
from tumble.physics.shapes import AnyShape, solid_hull
from tumble.physics.shapes2d import checked_tiles
from tumble.rendering.frame import ColliderState, RenderCollider, RenderFrame

_DECODER = msgspec.msgpack.Decoder(layout.Frame)


def decode(payload: bytes) -> layout.Frame:
    try:
        return _DECODER.decode(payload)
    except (msgspec.DecodeError, RecursionError) as error:
        raise ValueError(str(error)[:200]) from None


class PartTable:
    """All the shapes and parts that the frames so far have defined."""

    def __init__(self) -> None:
        self.parts: dict[int, list[RenderCollider]] = {3: [], 2: []}  # By dimensions.
        self._shapes: list[AnyShape] = []

    def add_frame(self, frame: layout.Frame) -> None:
        """Validates the next frame and adds its definitions, in time proportional to its size."""
        for stored in frame.shapes:
            is_edit = stored.kind == layout.EDITED
            self._shapes.append(_edited(stored, self._shapes) if is_edit else _shape(stored))
        if len({view.dimensions for view in frame.views}) < len(frame.views):
            raise ValueError("it holds the same world twice")
        for view in frame.views:
            self._add_parts(view)
            if view.moves:
                moves = _rows(view.moves, layout.MOVE, "moves")
                if moves["part"].max() >= len(self.parts[view.dimensions]):
                    raise ValueError("it moves a collider that was never added")
                states = moves["standing"]
                if ((states > max(ColliderState)) & (states != layout.GONE)).any():
                    raise ValueError("a collider is in an unknown state")
                _check_range(moves["pose"], "a pose")
                if abs(moves["pose"][:, 3:]).max() > 1.01:
                    raise ValueError("a rotation is not a unit quaternion")
            if view.lines:
                _check_range(_rows(view.lines, layout.LINE, "lines")["ends"], "a line")

    def _add_parts(self, view: layout.View) -> None:
        records = _rows(view.parts, layout.PART, "colliders")
        if len(records) != len(view.names):
            raise ValueError(f"it has {len(records)} new colliders but {len(view.names)} names")
        for (key, body_id, number, layer), name in zip(records.tolist(), view.names, strict=True):
            if number >= len(self._shapes) or self._shapes[number]._dimensions != view.dimensions:
                raise ValueError(f"a collider has shape {number}, which is not of its world")
            if layer > 31:
                raise ValueError(f"a collider is in layer {layer}")
            text = name.decode("utf-8", "surrogatepass")
            self.parts[view.dimensions].append(
                RenderCollider(key, body_id, text, self._shapes[number], layer)
            )


def _rows(data: bytes, kind: np.dtype[Any], what: str) -> NDArray[Any]:
    if len(data) % kind.itemsize:
        raise ValueError(f"its {what} end in the middle of one")
    return np.frombuffer(data, kind)


def _check_range(numbers: NDArray[Any], what: str) -> None:
    if not (np.isfinite(numbers).all() and abs(numbers).max() <= layout.FARTHEST):
        raise ValueError(f"{what} is out of range")


def _shape(stored: layout.Shape) -> AnyShape:
    names = layout.SHAPES.get(stored.kind)
    if names is None or len(names) != len(stored.arguments):
        raise ValueError(f"no shape is a {stored.kind[:40]!r} of {len(stored.arguments)} values")
    try:
        arguments = [_argument(value) for value in stored.arguments]
        if stored.kind == "ConvexHull":  # A sliver may be too flat for `ConvexHull` to accept.
            return solid_hull(physics.arrays.table(arguments[0], "points", 3))
        shape: AnyShape = getattr(physics, stored.kind)(*arguments)
    except (ValueError, TypeError) as error:
        raise ValueError(f"a {stored.kind} cannot be made: {str(error)[:200]}") from None
    return shape


def _edited(stored: layout.Shape, earlier: list[AnyShape]) -> AnyShape:
    try:
        places, values = (np.ravel(_argument(value)) for value in stored.arguments)
        number, *rectangles = places.tolist()
        shape = earlier[number]
        if not isinstance(shape, physics.HeightField | physics.Tilemap):
            raise ValueError(f"shape {number} is no grid")
        for x, y, columns, rows in np.reshape(rectangles, (-1, 4)).tolist():
            part, values = values[: rows * columns].reshape(rows, columns), values[rows * columns :]
            is_tilemap = isinstance(shape, physics.Tilemap)
            part = checked_tiles(part) if is_tilemap else require_finite(part, "heights")
            shape = shape._edited(x, y, part)
    except (ValueError, TypeError, IndexError) as error:
        raise ValueError(f"an edited shape cannot be made: {str(error)[:200]}") from None
    return shape


def _argument(value: bool | float | layout.Numbers) -> Any:
    if not isinstance(value, layout.Numbers):
        return value
    numbers = np.frombuffer(value.data, value.type)
    return numbers.reshape(-1, value.columns) if value.columns else numbers


class Decoder:
    """Applies validated frames in order, starting from the first frame or from a keyframe."""

    def __init__(self, table: PartTable) -> None:
        self._worlds = {
            dimensions: _WorldDecoder(parts) for dimensions, parts in table.parts.items()
        }

    def apply(self, frame: layout.Frame) -> None:
        self._frame = frame
        for view in frame.views:
            self._worlds[view.dimensions].apply(view, frame.is_whole)

    def worlds(self) -> list[WorldFrame]:
        frame = self._frame
        return [self._worlds[view.dimensions].world(view, frame.time) for view in frame.views]


class _WorldDecoder:
    """The decoded state of one world."""

    def __init__(self, parts: list[RenderCollider]) -> None:
        self._table = parts
        self._poses = np.zeros((len(parts), 7), np.float32)
        self._states = np.full(len(parts), layout.GONE, np.uint8)
        self._lines = b""
        self._present = np.empty(0, np.intp)
        self._parts: tuple[RenderCollider, ...] = ()

    def apply(self, view: layout.View, is_keyframe: bool) -> None:
        if is_keyframe:
            self._states[:], self._lines = layout.GONE, b""
        moves = np.frombuffer(view.moves, layout.MOVE)
        self._poses[moves["part"]] = moves["pose"]
        self._states[moves["part"]] = moves["standing"]
        if view.lines is not None:
            self._lines = view.lines

    def world(self, view: layout.View, time: float) -> WorldFrame:
        present = np.flatnonzero(self._states != layout.GONE)
        if not np.array_equal(present, self._present):
            self._present, self._parts = present, tuple(self._table[n] for n in present.tolist())
        state = self._parts, self._poses[present], self._states[present]
        colors, visible = np.zeros((len(present), 4), np.uint8), np.ones(len(present), bool)
        picture = RenderFrame(
            time, view.dimensions, view.metre, view.is_y_down, *state, colors, visible
        )
        return WorldFrame(picture, np.frombuffer(self._lines, layout.LINE))
