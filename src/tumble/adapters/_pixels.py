"""A 2D world in a framework's pixels: converting, picking, drawing, and a scene's input."""

from __future__ import annotations

import math
from abc import ABC, abstractmethod
from typing import Any, ClassVar

from numpy.typing import ArrayLike

from tumble import _core
from tumble.adapters._debug_drawing import DebugDrawing, Figure, View
from tumble.physics import (
    Circle,
    Collider2D,
    Vector2,
    Vector3,
    World2D,
)
from tumble.rendering.palette import Colors, checked_colors
from tumble.scene import Scene
from tumble.scene.input import Input
from tumble.scene.keys import DESKTOP_KEYS

_PIXELS_PER_METRE = 50  # Unless told otherwise, for a world in metres.
_PICKING_REACH = 2  # Pixels, so that a chain, which has no width, can be hit.


class PixelAdapter(ABC):
    """The part of a 2D adapter that knows of no sprites."""

    _is_y_down: ClassVar[bool]  # On the framework's screen.
    _zoom = 1.0

    def __init__(
        self,
        world: World2D | Scene,
        *,
        pixels_per_metre: float | None = None,
        origin: ArrayLike | None = None,
        y_down: bool | None = None,
    ) -> None:
        """By default, a world that has `units_per_metre` is in the framework's own pixels.

        Any other is shown at 50 pixels a metre, with its origin in the middle of the window, and
        with y up unless things fall towards +y.
        """
        if not isinstance(world, World2D | Scene):
            raise TypeError(f"world must be a World2D or a Scene, got {world!r}")
        self._scene = world if isinstance(world, Scene) else None
        self._world = world = world.world2d if isinstance(world, Scene) else world
        is_in_pixels = world.units_per_metre != 1
        if pixels_per_metre is None:
            pixels_per_metre = world.units_per_metre if is_in_pixels else _PIXELS_PER_METRE
        self._unit = _core.check_size(pixels_per_metre, "pixels_per_metre") / world.units_per_metre
        if y_down is None:
            y_down = self._is_y_down if is_in_pixels else world.gravity.y > 0
        self._y_sign = 1 if _core.check_flag(y_down, "y_down") == self._is_y_down else -1
        if origin is None:
            origin = (0, 0) if is_in_pixels else self._window_size() / 2
        self.origin = origin
        self._debug_drawing = DebugDrawing(world, self._scene, self._y_sign)
        self._pointer: Vector2 | None = None

    @property
    def origin(self) -> Vector2:
        """The pixel at which the world's origin lies."""
        return self._origin

    @origin.setter
    def origin(self, value: ArrayLike) -> None:
        self._origin = self._pixel(value, "origin")

    def to_pixels(self, point: ArrayLike) -> Vector2:
        """The pixel of a point of the world."""
        x, y = self._pixel(point, "point")
        return self._origin + Vector2(x, self._y_sign * y) * (self._unit * self._zoom)

    def to_world(self, pixel: ArrayLike) -> Vector2:
        """The point of the world at a pixel."""
        x, y = (self._pixel(pixel, "pixel") - self._origin) / (self._unit * self._zoom)
        return Vector2(x, self._y_sign * y)

    def pick(self, pixel: ArrayLike, **which: Any) -> Collider2D | None:
        """The collider at a pixel, or None. `which` takes the keywords of every query.

        Of several, it is the nearest, then one on a body, and then the newest.
        """
        point = self.to_world(pixel)
        reach = Circle(_PICKING_REACH / (self._unit * self._zoom))

        def rank(collider: Collider2D) -> tuple[float, bool, int]:
            distance = math.dist(collider.closest_point(point), point) / reach.radius
            return round(distance, 6), collider.rigidbody is None, -collider.id

        which["soft_bodies"] = False
        return min(self._world.overlap(reach, point, **which), key=rank, default=None)

    def _figures(
        self, view: View, fill: bool, contacts: bool, shift: Vector2 = Vector2.zero
    ) -> list[Figure]:
        flags = _core.check_flag(fill, "fill"), _core.check_flag(contacts, "contacts")
        origin, scale = complex(*self._origin + shift), self._unit * self._zoom
        return self._debug_drawing.figures(origin, scale, view, *flags)

    def _soft_figures(
        self, view: View, colors: Colors | None, shift: Vector2 = Vector2.zero
    ) -> list[Figure]:
        origin, scale = complex(*self._origin + shift), self._unit * self._zoom
        return self._debug_drawing.soft_figures(origin, scale, view, checked_colors(colors))

    @staticmethod
    def _pixel(value: Any, name: str) -> Vector2:
        """A third number is dropped: a transform's position has one, and so has Arcade's mouse."""
        if isinstance(value, Vector3 | tuple) and len(value) == 3:
            value = tuple(value)[:2]
        return _core.check_point(value, name, 2)  # type: ignore[no-any-return]

    @abstractmethod
    def _window_size(self) -> Vector2: ...

    # A scene's input.

    @property
    def _input(self) -> Input:
        if self._scene is None:
            raise TypeError("only a Scene has input to feed, and this adapter has a World2D")
        return self._scene.input

    def _feed_key(self, name: str, is_down: bool) -> None:
        """Keys that a scene has no name for are passed over."""
        if name in DESKTOP_KEYS:
            (self._input.press if is_down else self._input.release)(name)

    def _feed_pointer(self, x: float, y: float) -> None:
        self._input.screen_size = size = self._window_size()
        self._input.move_mouse((x, y if self._is_y_down else size.y - y))
        self._pointer = Vector2(x, y)
        self._aim()

    def _aim(self) -> None:
        """Done in each frame too, as the view may scroll under a still pointer."""
        if self._pointer is not None:
            x, y = self.to_world(self._unprojected(self._pointer))
            self._input.mouse_ray = Vector3(x, y, 0), Vector3.forward

    def _unprojected(self, pointer: Vector2) -> ArrayLike:
        return pointer
