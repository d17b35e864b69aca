"""The colours that tell what the engine makes of each part of a picture."""

from typing import Literal

import numpy as np
from numpy.typing import NDArray

from tumble.looks.palette import COLORS, parsed
from tumble.looks.picture import Standing

Scheme = Literal["state", "island", "layer"]

STANDING_COLORS = {
    Standing.STATIC: "#465063",
    Standing.KINEMATIC: "#b48ce8",
    Standing.AWAKE: "#f39237",
    Standing.ASLEEP: "#4a8fd8",
    Standing.TRIGGER: "#6ee696",
}
WHEEL = (*COLORS, "#e86fa8", "#5fd0e8", "#b5d94c", "#c9a27a")  # For islands and layers.

_BY_STANDING, _BY_NUMBER = (
    np.array([parsed(color)[:3] for color in colors], np.float32)
    for colors in (STANDING_COLORS.values(), WHEEL)
)


def tints(
    scheme: Scheme,
    standings: NDArray[np.uint8],
    islands: NDArray[np.uint64] | None,
    layers: NDArray[np.intp],
) -> NDArray[np.float32]:
    """Red, green and blue from 0 to 255. What is in no island keeps the colour of its state."""
    if scheme == "layer":
        return _BY_NUMBER[layers % len(WHEEL)]
    colors = _BY_STANDING[standings]
    if scheme == "island" and islands is not None:
        colors[islands > 0] = _BY_NUMBER[scattered(islands[islands > 0]) % len(WHEEL)]
    return colors


def scattered(ids: NDArray[np.uint64]) -> NDArray[np.intp]:
    """From 0 to 255, with no pattern that a regular stack would show."""
    mixed = ids * np.uint64(0x9E3779B97F4A7C15)
    mixed = (mixed ^ mixed >> np.uint64(32)) * np.uint64(0x9E3779B97F4A7C15)
    return np.asarray(mixed >> np.uint64(56), np.intp)
