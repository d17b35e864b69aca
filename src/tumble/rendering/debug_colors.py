"""The colours that tell what the engine makes of each collider of a frame."""

from typing import Literal

import numpy as np
from numpy.typing import NDArray

from tumble.rendering.frame import ColliderState
from tumble.rendering.palette import COLORS, parsed

Scheme = Literal["state", "island", "layer"]

STATE_COLORS = {
    ColliderState.STATIC: "#465063",
    ColliderState.KINEMATIC: "#b48ce8",
    ColliderState.AWAKE: "#f39237",
    ColliderState.ASLEEP: "#4a8fd8",
    ColliderState.TRIGGER: "#6ee696",
}
CATEGORY_COLORS = (*COLORS, "#e86fa8", "#5fd0e8", "#b5d94c", "#c9a27a")  # For islands and layers.

_BY_STATE, _BY_NUMBER = (
    np.array([parsed(color)[:3] for color in colors], np.float32)
    for colors in (STATE_COLORS.values(), CATEGORY_COLORS)
)


def debug_colors(
    scheme: Scheme,
    states: NDArray[np.uint8],
    islands: NDArray[np.uint64] | None,
    layers: NDArray[np.intp],
) -> NDArray[np.float32]:
    """Red, green and blue from 0 to 255. What is in no island keeps the colour of its state."""
    if scheme == "layer":
        return _BY_NUMBER[layers % len(CATEGORY_COLORS)]
    colors = _BY_STATE[states]
    if scheme == "island" and islands is not None:
        colors[islands > 0] = _BY_NUMBER[hash_bytes(islands[islands > 0]) % len(CATEGORY_COLORS)]
    return colors


def hash_bytes(ids: NDArray[np.uint64]) -> NDArray[np.intp]:
    """From 0 to 255, with no pattern that a regular stack would show."""
    mixed = ids * np.uint64(0x9E3779B97F4A7C15)
    mixed = (mixed ^ mixed >> np.uint64(32)) * np.uint64(0x9E3779B97F4A7C15)
    return np.asarray(mixed >> np.uint64(56), np.intp)
