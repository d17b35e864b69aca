"""Encodes, validates and decodes the soft bodies of one world of a recording."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from tumble.debugger.recording import layout
from tumble.rendering.frame import ColliderState
from tumble.rendering.soft_shapes import RenderSoftBody, SoftShape, same_or

# A soft body's id, its name and its shape before any tear.
Definition = tuple[int, str, SoftShape]


class SoftEncoder:
    def __init__(self) -> None:
        self._count = 0
        self._last: dict[int, tuple[int, RenderSoftBody]] = {}  # By id, with its mesh's number.

    def write(self, bodies: Sequence[RenderSoftBody], view: layout.View, is_keyframe: bool) -> None:
        before, self._last = self._last, {}
        for body in bodies:
            number, old = before.get(body.id, (self._count, None))
            self._last[body.id] = number, body
            shape = body.shape
            if old is None:
                self._count += 1
                name = body.name.encode("utf-8", "surrogatepass")
                arrays = shape.rest_positions.astype("<f4"), shape.elements.astype("<u4")
                view.soft_meshes.append(
                    layout.SoftMesh(body.id, name, shape.kind, *(a.tobytes() for a in arrays))
                )
            is_asleep = body.state == ColliderState.ASLEEP
            record = layout.SoftBody(
                number, body.thickness, body.color, body.visible, is_asleep, body.layer
            )
            if is_keyframe or old is None or old.positions is not body.positions:
                record.positions = body.positions.astype("<f4").tobytes()
            if is_keyframe or old is None or old.shape is not shape:
                record.torn = np.packbits(shape.torn).tobytes()
            view.soft_bodies.append(record)


def add_definitions(view: layout.View, known: list[Definition]) -> None:
    """Also checks the view's soft bodies against them, and raises `ValueError`."""
    for mesh in view.soft_meshes:
        rest = _points(mesh.rest_positions)
        corners = 2 if mesh.kind == "rope" else 3
        if not mesh.elements or len(mesh.elements) % (4 * corners):
            raise ValueError("a soft body has no elements, or they end in the middle of one")
        elements = np.frombuffer(mesh.elements, "<u4").reshape(-1, corners)
        if elements.max() >= len(rest):
            raise ValueError("an element of a soft body has a vertex that it lacks")
        shape = SoftShape(mesh.kind, view.dimensions, rest, elements, np.zeros(len(elements), bool))
        known.append((mesh.id, mesh.name.decode("utf-8", "surrogatepass"), shape))
    for body in view.soft_bodies:
        if body.mesh >= len(known):
            raise ValueError("it holds a soft body that was never added")
        shape = known[body.mesh][2]
        if body.positions is not None and len(_points(body.positions)) != len(shape.rest_positions):
            raise ValueError("a soft body has the wrong number of positions")
        if body.torn is not None and len(body.torn) != (len(shape.elements) + 7) // 8:
            raise ValueError("a soft body's tears do not match its elements")
    if len({known[body.mesh][0] for body in view.soft_bodies}) < len(view.soft_bodies):
        raise ValueError("it holds the same soft body twice")


def _points(data: bytes) -> NDArray[np.float32]:
    if len(data) % 12:
        raise ValueError("a soft body's positions end in the middle of one")
    points = np.frombuffer(data, "<f4").reshape(-1, 3)
    if not (np.isfinite(points).all() and (abs(points) <= layout.FARTHEST).all()):
        raise ValueError("a soft body's position is out of range")
    return points


class SoftDecoder:
    def __init__(self, definitions: list[Definition]) -> None:
        self._definitions = definitions
        self.bodies: dict[int, RenderSoftBody] = {}  # Those of the last view, by mesh.

    def apply(self, view: layout.View) -> None:
        self.bodies = {record.mesh: self._decoded(record) for record in view.soft_bodies}

    def _decoded(self, record: layout.SoftBody) -> RenderSoftBody:
        old = self.bodies.get(record.mesh)
        key, name, whole = self._definitions[record.mesh]
        shape, positions = (old.shape, old.positions) if old else (whole, whole.rest_positions)
        if record.positions is not None:
            positions = np.frombuffer(record.positions, "<f4").reshape(-1, 3)
        if record.torn is not None:
            flags = np.unpackbits(np.frombuffer(record.torn, np.uint8), count=len(shape.elements))
            shape = shape._with_tears(flags.astype(bool))
        state = ColliderState.ASLEEP if record.is_asleep else ColliderState.AWAKE
        looks = record.thickness, record.color, record.is_visible, state, record.layer
        return same_or(old, RenderSoftBody(key, name, shape, positions, *looks))
