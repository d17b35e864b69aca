"""Soft bodies on the graphics card. Each is uploaded again when it has moved."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from tumble.rendering import RenderCamera, RenderFrame, RenderSoftBody, soft_outline, soft_surface
from tumble.rendering.soft_shapes import at_least
from tumble.window.batches import Instances
from tumble.window.gpu import Model

_THINNEST_ROPE = 2  # Pixels.


class SoftModel(NamedTuple):
    body: RenderSoftBody
    solid: Model  # About the body's first vertex, so that it is sorted by a depth of its own.
    outline: Model | None  # In 2D, of a cloth or a solid.

    @property
    def instances(self) -> Instances:
        rows = np.eye(4, dtype=np.float32)
        rows[:3, 3], rows[3] = self.body.positions[0], np.divide(self.body.color, 255)
        return rows[None]

    def free(self) -> None:
        for model in filter(None, (self.solid, self.outline)):
            model.free()


class SoftModels:
    def __init__(self) -> None:
        self._models: dict[tuple[int, int], SoftModel] = {}  # By dimensions and id.

    def of(self, frames: Sequence[RenderFrame], camera: RenderCamera) -> list[SoftModel]:
        """Those of the visible ones. It frees the models that it gave before and does not now."""
        old, self._models = self._models, {}
        for key, body in _shown(frames, _THINNEST_ROPE * camera.span / camera.size[1]):
            is_kept = key in old and _looks_the_same(old[key].body, body)
            self._models[key] = old.pop(key)._replace(body=body) if is_kept else _made(body, key[0])
        for model in old.values():
            model.free()
        return list(self._models.values())


def _shown(
    frames: Sequence[RenderFrame], thinnest: float
) -> Iterator[tuple[tuple[int, int], RenderSoftBody]]:
    for frame in frames:
        for body in frame.soft_bodies:
            if body.visible and len(body.shape.indices):
                yield (frame.dimensions, body.id), at_least(body, thinnest)


def _looks_the_same(old: RenderSoftBody, new: RenderSoftBody) -> bool:
    is_as_thick = new.shape.kind != "rope" or old.thickness == new.thickness
    return old.shape is new.shape and old.positions is new.positions and is_as_thick


def _made(body: RenderSoftBody, dimensions: int) -> SoftModel:
    local = body._replace(positions=body.positions - body.positions[0])
    has_outline = dimensions == 2 and body.shape.kind != "rope"
    outline = Model.lines(soft_outline(local).astype(float)) if has_outline else None
    return SoftModel(body, Model.solid(soft_surface(local)), outline)
