"""Tumble under Arcade, whose pixels count from the bottom left with y up."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any
from weakref import WeakKeyDictionary

try:
    import arcade
except ImportError as error:
    from tumble.extras import missing_extra

    raise ImportError(missing_extra("tumble.adapters.arcade", "arcade", error)) from None

import numpy as np
from numpy.typing import ArrayLike, NDArray

from tumble.adapters._arcade_painting import Painter, view_of
from tumble.adapters._followers import Followers
from tumble.adapters._sprites import Axes, Pair, SpriteAdapter
from tumble.physics import Vector2
from tumble.rendering.palette import Colors

__all__ = ["Adapter"]

_LEAST_SCALE = 1e-9  # A sprite's own scale is found again by dividing by its target's.
_BUTTONS = {
    arcade.MOUSE_BUTTON_LEFT: 0,
    arcade.MOUSE_BUTTON_RIGHT: 1,
    arcade.MOUSE_BUTTON_MIDDLE: 2,
}
_PLAIN_KEYS = "space enter escape tab backspace insert delete left right down up home end"
_KEYS = {
    getattr(arcade.key, name.upper().replace(" ", "")): name
    for name in (
        *_PLAIN_KEYS.split(),
        *("caps lock", "page up", "page down"),
        *(f"f{number}" for number in range(1, 13)),
    )
}
_KEYS |= {
    getattr(arcade.key, f"{side[0]}{name}".upper()): f"{side} {name}"
    for side in ("left", "right")
    for name in ("shift", "ctrl", "alt")
}
_KEYS |= {code: chr(code) for code in range(33, 127)}

# What each sprite's own scale has been multiplied by.
_scales: WeakKeyDictionary[arcade.Sprite, Pair] = WeakKeyDictionary()


class _SpriteList(arcade.SpriteList[arcade.Sprite]):
    def __init__(self, followers: Followers) -> None:
        super().__init__(lazy=True)
        self._followers = followers

    def remove(self, sprite: arcade.Sprite) -> None:
        self._followers.note_leaving(sprite, self, tuple(sprite.sprite_lists))
        super().remove(sprite)


class Adapter(SpriteAdapter[arcade.Sprite]):
    """Shows a `World2D` or a 2D `Scene` in Arcade's window, through whichever camera is active.

    Its pixels are those of sprites' positions. It sets the `position` and `angle` of a sprite that
    follows, and multiplies its `scale` by a GameObject's.
    """

    _is_y_down = False
    _sprite_type = arcade.Sprite
    _painter: Painter | None = None
    _listener: _Listener | None = None

    @property
    def sprites(self) -> arcade.SpriteList[arcade.Sprite]:
        """The sprites that follow something, oldest first."""
        return self._sprites  # type: ignore[no-any-return]

    def draw(self, *, fill: bool = True, contacts: bool = False) -> None:
        """Draws the colliders, the soft bodies, the joints and a scene's debug lines.

        Without `fill` there are only outlines, to go over sprites.
        """
        painter = self._current_painter()
        painter.paint(self._figures(view_of(painter.context), fill, contacts))

    def draw_soft_bodies(self, *, colors: Colors | None = None) -> None:
        """Draws only the soft bodies, which no sprite can follow. `colors` maps them to colours."""
        painter = self._current_painter()
        painter.paint(self._soft_figures(view_of(painter.context), colors))

    def _current_painter(self) -> Painter:
        context = arcade.get_window().ctx
        if self._painter is None or self._painter.context is not context:
            self._painter = Painter(context)
        return self._painter

    def feed_input(self, camera: arcade.Camera2D | None = None) -> None:
        """From now on, hands the window's keys and mouse to `scene.input`.

        `camera` is the one that the scene is drawn through, if any.
        """
        self._input.screen_size = self._window_size()
        window = arcade.get_window()
        if self._listener is not None:
            window.remove_handlers(self._listener)
        self._listener = _Listener(self, camera)
        window.push_handlers(self._listener)

    def _unprojected(self, pointer: Vector2) -> ArrayLike:
        camera = self._listener and self._listener.camera
        return camera.unproject((pointer.x, pointer.y))[:2] if camera else pointer

    def _window_size(self) -> Vector2:
        try:
            return Vector2(*arcade.get_window().size)
        except RuntimeError:
            raise ValueError(
                "no window is open: make an arcade.Window, or give an origin"
            ) from None

    def _new_group(self) -> Any:
        return _SpriteList(self._followers)

    def _groups(self, sprite: arcade.Sprite) -> tuple[Any, ...]:
        return tuple(sprite.sprite_lists)

    def _join(self, sprite: arcade.Sprite, groups: Iterable[Any]) -> None:
        for group in groups:
            if group not in sprite.sprite_lists:
                group.append(sprite)

    def _place(
        self, sprite: arcade.Sprite, x: float, y: float, angle: float | None, scale: Pair
    ) -> None:
        sprite.position = x, y
        if angle is not None:
            sprite.angle = angle
        scale = scale[0] or _LEAST_SCALE, scale[1] or _LEAST_SCALE
        if scale != (last := _scales.get(sprite, (1, 1))):
            sprite.scale = sprite.scale_x * scale[0] / last[0], sprite.scale_y * scale[1] / last[1]
            _scales[sprite] = scale

    def _centre_and_angle(self, sprite: arcade.Sprite) -> tuple[float, float, float]:
        return sprite.center_x, sprite.center_y, sprite.angle

    def _solid_pixels(
        self, sprite: arcade.Sprite, threshold: int
    ) -> tuple[NDArray[np.bool_], Axes]:
        solid = np.asarray(sprite.texture.image.convert("RGBA"))[..., 3] > threshold
        # A flipped texture keeps its image, and reorders its corners. They are numbered as upper
        # left, upper right, lower left and lower right.
        order = sprite.texture._vertex_order
        corners = np.array([(0, 1), (1, 1), (0, 0), (1, 0)])[np.argsort(order)] * sprite.size
        corners = corners / _scales.get(sprite, (1, 1))
        rows, columns = solid.shape
        across, down = (corners[1] - corners[0]) / columns, (corners[2] - corners[0]) / rows
        return solid, (tuple(across), tuple(down))


class _Listener:
    """The handlers of `feed_input`. Each returns None, so that the game's own are called too."""

    def __init__(self, adapter: Adapter, camera: arcade.Camera2D | None) -> None:
        self._adapter, self.camera = adapter, camera

    def on_key_press(self, symbol: int, modifiers: int) -> None:
        self._adapter._feed_key(_KEYS.get(symbol, ""), True)

    def on_key_release(self, symbol: int, modifiers: int) -> None:
        self._adapter._feed_key(_KEYS.get(symbol, ""), False)

    def on_mouse_motion(self, x: float, y: float, *others: float) -> None:
        self._adapter._feed_pointer(x, y)

    on_mouse_drag = on_mouse_motion

    def on_mouse_press(self, x: float, y: float, button: int, modifiers: int) -> None:
        self._adapter._feed_pointer(x, y)
        self._adapter._feed_key(f"mouse {_BUTTONS.get(button)}", True)

    def on_mouse_release(self, x: float, y: float, button: int, modifiers: int) -> None:
        self._adapter._feed_pointer(x, y)
        self._adapter._feed_key(f"mouse {_BUTTONS.get(button)}", False)

    def on_mouse_scroll(self, x: float, y: float, scroll_x: float, scroll_y: float) -> None:
        self._adapter._input.scroll(scroll_y)
