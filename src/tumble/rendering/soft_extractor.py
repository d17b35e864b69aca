"""Makes the records of a world's soft bodies for its render frames."""

from __future__ import annotations

import numpy as np

from tumble.physics.arrays import read_only
from tumble.physics.soft.body import SoftBody
from tumble.rendering.frame import ColliderState
from tumble.rendering.lines import to_3d
from tumble.rendering.palette import Colors, color_of, is_shown
from tumble.rendering.soft_shapes import RenderSoftBody, SoftShape, same_or


def extract_soft_body(
    body: SoftBody, last: RenderSoftBody | None, interpolate: bool, colors: Colors
) -> RenderSoftBody:
    """`last` is what it gave for this body before, and is returned if nothing has changed."""
    shape = last.shape if last else _whole_shape(body)
    if shape.kind != "solid":
        shape = shape._with_tears(body._native.is_torn().astype(bool))
    positions = to_3d(body.render_positions if interpolate else body.positions)
    now = RenderSoftBody(
        id=body.id,
        name=last.name if last else body.name,
        shape=shape,
        positions=read_only(positions.astype(np.float32)),
        thickness=body.thickness,
        color=color_of(body, colors),
        visible=is_shown(body.game_object, assets=False),  # No model can bend in its place.
        state=ColliderState.ASLEEP if body.is_sleeping else ColliderState.AWAKE,
        layer=body.layer,
    )
    return same_or(last, now)


def _whole_shape(body: SoftBody) -> SoftShape:
    dimensions = body._world._dimensions
    elements = body.surface if body.kind == "solid" and dimensions == 3 else body.elements
    rest, torn = to_3d(body.rest_positions).astype(np.float32), np.zeros(len(elements), bool)
    return SoftShape(body.kind, dimensions, rest, elements.astype(np.uint32), torn)
