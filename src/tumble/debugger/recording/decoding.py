"""Validates frames and decodes them into render frames. An invalid frame raises `ValueError`."""

from typing import Any

import msgspec
import numpy as np
from numpy.typing import NDArray

from tumble import physics
from tumble.debugger.recording import layout
from tumble.debugger.recording.soft_bodies import Definition, SoftDecoder, add_definitions
from tumble.physics.arrays import read_only, require_finite
from tumble.physics.shapes import AnyShape, solid_hull
from tumble.physics.shapes2d import checked_tiles
from tumble.rendering.frame import (
    COLOR_CLASSES,
    Y_UP,
    ColliderState,
    DebugLines,
    Particles,
    RenderCollider,
    RenderFrame,
    Wheels,
)
from tumble.rendering.palette import default_color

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
        self.soft: dict[int, list[Definition]] = {3: [], 2: []}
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
            _check_view(view, len(self.parts[view.dimensions]))
            add_definitions(view, self.soft[view.dimensions])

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


def _check_view(view: layout.View, part_count: int) -> None:
    if view.up and abs(np.linalg.norm(view.up) - 1) > 1e-3:
        raise ValueError("a world's up is no unit vector")
    if view.particles:
        _check_range(_rows(view.particles, layout.PARTICLE, "particles")["position"], "a particle")
    if view.moves:
        moves = _rows(view.moves, layout.MOVE, "moves")
        if moves["part"].max() >= part_count:
            raise ValueError("it moves a collider that was never added")
        if ((moves["state"] > max(ColliderState)) & (moves["state"] != layout.GONE)).any():
            raise ValueError("a collider is in an unknown state")
        _check_poses(moves["pose"])
    if view.colors and _rows(view.colors, layout.COLOR, "colours")["part"].max() >= part_count:
        raise ValueError("it colours a collider that was never added")
    for name in ("lines", "joints", "ropes"):
        if data := getattr(view, name):
            _check_range(_rows(data, layout.TABLES[name], name)["ends"], "a line")
    if view.wheels:
        wheels = _rows(view.wheels, layout.WHEEL, "wheels")
        _check_poses(wheels["pose"])
        _check_range(wheels["size"], "a wheel's size")
        if wheels["size"].min() <= 0:
            raise ValueError("a wheel's size is not positive")


def _check_poses(poses: NDArray[np.float32]) -> None:
    _check_range(poses, "a pose")
    if abs(poses[:, 3:]).max() > 1.01:
        raise ValueError("a rotation is not a unit quaternion")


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
        self._worlds = {n: _WorldDecoder(parts, table.soft[n]) for n, parts in table.parts.items()}

    def apply(self, frame: layout.Frame) -> None:
        self._frame = frame
        for view in frame.views:
            self._worlds[view.dimensions].apply(view, frame.is_whole)

    def worlds(self) -> list[RenderFrame]:
        frame = self._frame
        return [self._worlds[view.dimensions].world(view, frame.time) for view in frame.views]


class _WorldDecoder:
    """The decoded state of one world."""

    def __init__(self, parts: list[RenderCollider], soft: list[Definition]) -> None:
        self._table, self._soft = parts, SoftDecoder(soft)
        # These have a row for each part of the table.
        self._poses = np.zeros((len(parts), 7), np.float32)
        self._states = np.full(len(parts), layout.GONE, np.uint8)
        self._colors = np.zeros((len(parts), 4), np.uint8)
        self._visible = np.ones(len(parts), bool)
        self._color_classes = np.full(len(parts), layout.GONE, np.uint8)  # Of default colours.
        self._tables = dict.fromkeys(layout.TABLES, b"")
        # What the last frame held, which the next shares if it can.
        self._present = np.empty(0, np.intp)
        self._colliders: tuple[RenderCollider, ...] = ()
        self._shared = self._colors[:0], self._visible[:0]

    def apply(self, view: layout.View, is_keyframe: bool) -> None:
        if is_keyframe:
            self._states[:] = layout.GONE
            self._tables = dict.fromkeys(layout.TABLES, b"")
        moves = np.frombuffer(view.moves, layout.MOVE)
        self._poses[moves["part"]] = moves["pose"]
        self._states[moves["part"]] = moves["state"]
        if view.colors is None:
            self._give_default_colors(moves[moves["state"] != layout.GONE])
        else:
            looks = np.frombuffer(view.colors, layout.COLOR)
            self._colors[looks["part"]] = looks["color"]
            self._visible[looks["part"]] = looks["visible"]
        for name in layout.TABLES:
            if (table := getattr(view, name)) is not None:
                self._tables[name] = table
        self._soft.apply(view)

    def _give_default_colors(self, moves: NDArray[Any]) -> None:
        stale = moves[COLOR_CLASSES[moves["state"]] != self._color_classes[moves["part"]]]
        self._color_classes[stale["part"]] = COLOR_CLASSES[stale["state"]]
        for part, state in stale[["part", "state"]].tolist():
            self._colors[part] = default_color(state, self._table[part].body_id)

    def world(self, view: layout.View, time: float) -> RenderFrame:
        present = np.flatnonzero(self._states != layout.GONE)
        if not np.array_equal(present, self._present):
            self._present = present
            self._colliders = tuple(self._table[number] for number in present.tolist())
        looks = self._colors[present], self._visible[present]
        colors, visible = (
            old if np.array_equal(old, new) else read_only(new)
            for old, new in zip(self._shared, looks, strict=True)
        )
        self._shared = colors, visible
        lines, joints, ropes, wheels, particles = (
            np.frombuffer(self._tables[name], kind) for name, kind in layout.TABLES.items()
        )
        return RenderFrame(
            time=time,
            dimensions=view.dimensions,
            units_per_metre=view.metre,
            is_y_down=view.is_y_down,
            colliders=self._colliders,
            poses=self._poses[present],
            states=self._states[present],
            colors=colors,
            visible=visible,
            joints=joints["ends"],
            ropes=ropes["ends"],
            wheels=Wheels(wheels["pose"].copy(), wheels["size"].copy()),
            lines=DebugLines(lines["ends"].copy(), np.insert(lines["color"], 3, 255, axis=1)),
            particles=Particles(*(particles[k].copy() for k in ("body_id", "position", "color"))),
            up=view.up or Y_UP,
            soft_bodies=tuple(self._soft.bodies.values()),
        )
