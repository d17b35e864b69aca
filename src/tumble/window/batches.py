"""A frame's visible colliders and wheels, gathered by shape so that each kind is one draw call."""

from collections import defaultdict
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from tumble.physics.shapes import AnyShape
from tumble.rendering import RenderFrame
from tumble.rendering.chunks import Chunker
from tumble.rendering.frame import pose_matrices
from tumble.rendering.meshes import unit_form
from tumble.rendering.palette import GROUND, shaded
from tumble.rendering.wheels import RUBBER, UNIT_WHEEL, wheel_scales

Instances = NDArray[np.float32]  # (n, 4, 4): the three rows of a placing matrix, then a colour.


class Kind(NamedTuple):
    shape: AnyShape
    is_ground: bool
    is_clear: bool  # Things behind it show through.


class Batches:
    """Of one world's frames. It gathers anew only when their colliders or looks change."""

    def __init__(self) -> None:
        self._gathered: tuple[Any, ...] = (None, None, None)
        self._chunker = Chunker()

    def of(self, frame: RenderFrame) -> list[tuple[Kind, Instances]]:
        looks = frame.colliders, frame.colors, frame.visible
        if any(new is not old for new, old in zip(looks, self._gathered, strict=True)):
            self._gather(frame)
            self._gathered = looks
        instances = pose_matrices(frame.poses[self._rows]) @ self._local
        instances[:, 3] = self._colors
        batches = [(kind, instances[members]) for kind, members in self._members.items()]
        if len(frame.wheels.poses):
            wheels = pose_matrices(frame.wheels.poses)
            wheels[:, :3, :3] *= wheel_scales(frame.wheels)[:, None]
            wheels[:, 3] = np.divide(RUBBER, 255)
            batches.append((Kind(UNIT_WHEEL, is_ground=False, is_clear=False), wheels))
        return batches

    def _gather(self, frame: RenderFrame) -> None:
        shown = np.flatnonzero(frame.visible)
        colliders = (frame.colliders[row] for row in shown.tolist())
        chunks = self._chunker.cut((collider.id, collider.shape) for collider in colliders)
        self._rows = shown[[place for place, _ in chunks]]  # The frame's row for each chunk.
        forms = [unit_form(chunk.shape) for _, chunk in chunks]
        colors = frame.colors[self._rows]
        is_ground, is_clear = (colors == GROUND).all(axis=1), colors[:, 3] < 255
        members = defaultdict(list)
        kinds = zip((form for form, _ in forms), is_ground.tolist(), is_clear.tolist(), strict=True)
        for number, kind in enumerate(kinds):
            members[kind].append(number)
        self._members = {Kind(*kind): np.array(numbers) for kind, numbers in members.items()}
        # In 2D outlines are enough to part neighbours, so the colours stay exact.
        self._colors = (colors if frame.dimensions == 2 else shaded(frame)[self._rows]) / 255
        self._local = np.zeros((len(chunks), 4, 4), np.float32)
        self._local[:, range(3), range(3)] = np.reshape([scale for _, scale in forms], (-1, 3))
        self._local[:, :, 3] = np.reshape([(*chunk.offset, 1) for _, chunk in chunks], (-1, 4))
