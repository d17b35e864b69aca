"""Carries a body with the mouse while the run is paused, and no force can act."""

from typing import Any

import numpy as np

from tumble.physics.arrays import Floats
from tumble.physics.touching import sweep
from tumble.scene.shown_world import metre

_MAX_SLIDES = 4  # Enough for the three faces of a corner.
_MIN_MOVE = 1e-5  # m


def carried(body: Any, offset: Floats) -> Floats | None:
    """Returns where a body gets to if it moves by `offset` and slides along the solids in its way.

    It returns None if the body is stuck. The body itself is not moved.
    """
    world = body._world
    least, start = _MIN_MOVE * metre(world), np.array(body.position)
    moved = np.zeros_like(start)
    for _ in range(_MAX_SLIDES):
        distance = float(np.linalg.norm(offset))
        if distance < least:
            break
        hits = sweep(body, offset, distance, moved)
        if not hits:
            moved += offset
            break
        share, normal = hits[0].distance / distance, np.array(hits[0].normal)
        moved += share * offset
        offset = (1 - share) * (offset - (offset @ normal) * normal)
    return start + moved if np.linalg.norm(moved) >= least else None
