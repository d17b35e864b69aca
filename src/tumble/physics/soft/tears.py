"""What tore in the last step."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from tumble.physics.arrays import Floats, read_only

if TYPE_CHECKING:
    from collections.abc import Iterable

    from tumble.physics.soft.body import Indices, SoftBody


@dataclass(frozen=True, eq=False)
class TearEvent:
    """What one rope or cloth lost in one step."""

    soft_body: SoftBody
    elements: Indices  # Rows of its `elements`, in the order in which they tore.
    points: Floats  # The middle of each one's corners, at the end of the step.


def tear_events(bodies: Iterable[SoftBody]) -> list[TearEvent]:
    events = []
    for body in bodies:
        if tears := body._native.tears:
            points = body.positions[body.elements[tears]].mean(axis=1)
            events.append(TearEvent(body, read_only(np.array(tears, np.int64)), read_only(points)))
    return events
