"""Text and debug lines that scripts ask for, kept for whatever shows the scene."""

from __future__ import annotations

from typing import NamedTuple

from numpy.typing import ArrayLike

from tumble import _core
from tumble.physics import Vector2, Vector3
from tumble.scene.clock import Time
from tumble.scene.colors import Color, checked_color
from tumble.scene.values import as_vector


class Line(NamedTuple):
    start: Vector3
    end: Vector3
    color: str


class Text(NamedTuple):
    text: str
    position: Vector2 | None  # Pixels from the top left; None is the next free row there.
    color: str
    size: float  # Pixels.


class Drawing:
    """What a frame draws lasts until the next frame, and what a step draws until the next step.

    A `duration`, in seconds of game time, keeps it for longer.
    """

    def __init__(self, time: Time) -> None:
        self._time = time
        # Each item and when it expires: those of frames, then those of steps.
        self._items: list[list[tuple[Line | Text, float]]] = [[], []]

    @property
    def lines(self) -> tuple[Line, ...]:
        return tuple(item for some in self._items for item, _ in some if isinstance(item, Line))

    @property
    def texts(self) -> tuple[Text, ...]:
        return tuple(item for some in self._items for item, _ in some if isinstance(item, Text))

    def line(
        self, start: ArrayLike, end: ArrayLike, color: Color = "white", duration: float = 0
    ) -> None:
        """A line between two points of the world."""
        ends = as_vector(start, "start"), as_vector(end, "end")
        self._add(Line(*ends, checked_color(color)), duration)

    def text(
        self,
        text: object,
        position: ArrayLike | None = None,
        color: Color = "white",
        size: float = 20,
        duration: float = 0,
    ) -> None:
        """Text at a pixel, counted from the top left. Texts without one are listed there."""
        pixel = None if position is None else _core.check_point(position, "position", 2)
        item = Text(str(text), pixel, checked_color(color), _core.check_size(size, "size"))
        self._add(item, duration)

    def _add(self, item: Line | Text, duration: float) -> None:
        expiry = self._time.time + _core.check_limit(duration, "duration")
        self._items[self._time._in_step].append((item, expiry))

    def _expire(self) -> None:
        kind = self._time._in_step
        if self._items[kind]:
            now = self._time.time
            self._items[kind] = [entry for entry in self._items[kind] if entry[1] > now]
