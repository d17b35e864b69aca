"""Tumble under pygame or pygame-ce, whose pixels count from the top left with y down."""

from __future__ import annotations

import math
from collections.abc import Iterable
from typing import Any, NamedTuple
from weakref import WeakKeyDictionary

try:
    import pygame
except ImportError as error:
    from tumble.extras import missing_extra

    raise ImportError(missing_extra("tumble.adapters.pygame", "pygame", error)) from None

import numpy as np
from numpy.typing import ArrayLike, NDArray

from tumble import _core
from tumble.adapters._debug_drawing import View
from tumble.adapters._followers import Followers
from tumble.adapters._pygame_painting import paint
from tumble.adapters._sprites import Axes, Pair, SpriteAdapter
from tumble.physics import Vector2
from tumble.rendering.palette import Colors

__all__ = ["Adapter"]

_FARTHEST = 1e9  # Pixels. A `Rect` holds 32-bit integers, and a body may fall for ever.
_BUTTONS = {pygame.BUTTON_LEFT: 0, pygame.BUTTON_RIGHT: 1, pygame.BUTTON_MIDDLE: 2}


class _Turned(NamedTuple):
    """A sprite's own image, and the one that was made from it."""

    upright: pygame.Surface
    look: tuple[float, float, float]  # The angle, and the scale along x and y.
    image: pygame.Surface
    alpha: int | None  # That of `image`, when it was made.


# Sprites outlive their bodies and adapters: they are pooled, and go on to the next level.
_turned: WeakKeyDictionary[pygame.sprite.Sprite, _Turned] = WeakKeyDictionary()


class _Group(pygame.sprite.Group):  # type: ignore[type-arg]
    followers: Followers | None = None  # A copy has none.

    def remove_internal(self, sprite: Any) -> None:
        if self.followers:
            self.followers.note_leaving(sprite, self, tuple(sprite.groups()))
        super().remove_internal(sprite)


class Adapter(SpriteAdapter[pygame.sprite.Sprite]):
    """Shows a `World2D` or a 2D `Scene` on pygame's surfaces.

    It sets the `rect` of a sprite that follows to its place on the screen, and its `image` to a
    turned copy. An image that you assign is taken as the new upright one.
    """

    _is_y_down = True
    _sprite_type = pygame.sprite.Sprite

    @property
    def sprites(self) -> pygame.sprite.Group[Any]:
        """The sprites that follow something, oldest first."""
        return self._sprites  # type: ignore[no-any-return]

    @property
    def zoom(self) -> float:
        """Magnifies the world and its sprites about `origin`. It starts at 1."""
        return self._zoom

    @zoom.setter
    def zoom(self, value: float) -> None:
        self._zoom = _core.check_size(value, "zoom")

    def center_on(self, point: ArrayLike, surface: pygame.Surface | None = None) -> None:
        """Scrolls a point of the world to the middle of the window, or of another surface."""
        size = self._window_size() if surface is None else Vector2(*_checked(surface).get_size())
        self.origin += size / 2 - self.to_pixels(point)

    def draw(
        self,
        surface: pygame.Surface,
        *,
        fill: bool = True,
        contacts: bool = False,
        offset: ArrayLike = (0, 0),
    ) -> None:
        """Draws the colliders, the soft bodies, the joints and a scene's debug lines.

        Without `fill` there are only outlines, to go over sprites. `offset` is added to every
        pixel, for a game that moves its sprites' rects by a camera of its own as it blits them.
        """
        view = View(0, complex(*_checked(surface).get_size()))
        shift = self._pixel(offset, "offset")
        paint(surface, self._figures(view, fill, contacts, shift))

    def draw_soft_bodies(
        self, surface: pygame.Surface, *, colors: Colors | None = None, offset: ArrayLike = (0, 0)
    ) -> None:
        """Draws only the soft bodies, which no sprite can follow. `colors` maps them to colours."""
        view = View(0, complex(*_checked(surface).get_size()))
        paint(surface, self._soft_figures(view, colors, self._pixel(offset, "offset")))

    def feed_input(self, event: pygame.event.Event) -> None:
        """Hands an event of the keyboard or the mouse to `scene.input`, and passes over others."""
        scene_input = self._input
        if event.type in (pygame.KEYDOWN, pygame.KEYUP):
            name = "enter" if event.key == pygame.K_RETURN else pygame.key.name(event.key)
            self._feed_key(name, event.type == pygame.KEYDOWN)
        elif event.type == pygame.MOUSEMOTION:
            self._feed_pointer(*event.pos)
        elif event.type in (pygame.MOUSEBUTTONDOWN, pygame.MOUSEBUTTONUP):
            self._feed_pointer(*event.pos)
            is_down = event.type == pygame.MOUSEBUTTONDOWN
            self._feed_key(f"mouse {_BUTTONS.get(event.button)}", is_down)
        elif event.type == pygame.MOUSEWHEEL:
            scene_input.scroll(event.y)

    def _window_size(self) -> Vector2:
        if (window := pygame.display.get_surface()) is None:
            raise ValueError("no window is open: call pygame.display.set_mode, or give an origin")
        return Vector2(*window.get_size())

    def _new_group(self) -> Any:
        group = _Group()
        group.followers = self._followers
        return group

    def _groups(self, sprite: pygame.sprite.Sprite) -> tuple[Any, ...]:
        return tuple(sprite.groups())

    def _join(self, sprite: pygame.sprite.Sprite, groups: Iterable[Any]) -> None:
        sprite.add(*groups)

    def _check_sprite(self, sprite: pygame.sprite.Sprite) -> None:
        super()._check_sprite(sprite)
        if not isinstance(image := getattr(sprite, "image", None), pygame.Surface):
            raise TypeError(f"sprite.image must be a pygame.Surface, got {image!r}")
        if (rect := getattr(sprite, "rect", None)) is not None and not hasattr(rect, "topleft"):
            raise TypeError(f"sprite.rect must be a pygame.Rect or FRect, got {rect!r}")

    def _place(self, sprite: Any, x: float, y: float, angle: float | None, scale: Pair) -> None:
        # Turning is slow, so a body that only trembles keeps its image.
        if scale != (1, 1):
            scale = round(scale[0], 6), round(scale[1], 6)
        look = round(10 * (angle or 0)) % 3600 / 10, *scale
        last = _last_turned(sprite)
        if is_turned := last is None or last.look != look:
            upright = _upright(sprite)
            sprite.image = _transformed(upright, *look)
            _turned[sprite] = _Turned(upright, look, sprite.image, sprite.image.get_alpha())
        width, height = sprite.image.get_size()
        area = _whole(x - width / 2), _whole(y - height / 2), width, height
        if (rect := getattr(sprite, "rect", None)) is None:
            sprite.rect = pygame.Rect(area)
        elif is_turned or rect != area:
            rect.update(area)
            if getattr(sprite, "dirty", None) == 0:
                sprite.dirty = 1

    def _centre_and_angle(self, sprite: Any) -> tuple[float, float, float]:
        rect = getattr(sprite, "rect", None) or sprite.image.get_rect()
        width, height = sprite.image.get_size()
        last = _last_turned(sprite)
        return (
            rect.x + width / 2,
            rect.y + height / 2,
            math.remainder(last.look[0], 360) if last else 0,
        )

    def _solid_pixels(self, sprite: Any, threshold: int) -> tuple[NDArray[np.bool_], Axes]:
        mask = pygame.mask.from_surface(_upright(sprite), threshold)
        if 0 in mask.get_size():
            return np.zeros((0, 0), bool), ((1, 0), (0, 1))
        return pygame.surfarray.array_red(mask.to_surface()).T > 0, ((1, 0), (0, 1))


def _checked(surface: pygame.Surface) -> pygame.Surface:
    if not isinstance(surface, pygame.Surface):
        raise TypeError(f"surface must be a pygame.Surface, got {surface!r}")
    return surface


def _last_turned(sprite: Any) -> _Turned | None:
    """None if the game has given it another image since."""
    last = _turned.get(sprite)
    return last if last and last.image is sprite.image else None


def _upright(sprite: Any) -> pygame.Surface:
    if (last := _last_turned(sprite)) is None:
        return sprite.image  # type: ignore[no-any-return]
    if last.image.get_alpha() == last.alpha:
        return last.upright
    faded = last.upright.copy()  # The game has faded the turned image.
    faded.set_alpha(last.image.get_alpha())
    return faded


def _transformed(image: pygame.Surface, angle: float, x: float, y: float) -> pygame.Surface:
    if x < 0 or y < 0:
        image = pygame.transform.flip(image, x < 0, y < 0)
    if abs(x) != 1 or abs(y) != 1:
        # Rounding up leaves no gaps between tiles.
        size = math.ceil(image.get_width() * abs(x)), math.ceil(image.get_height() * abs(y))
        image = pygame.transform.scale(image, size)
    if angle % 90 and not image.get_masks()[3] and image.get_colorkey() is None:
        # pygame would fill the corners that turning adds with a colour of the image.
        opaque, image = image.copy(), pygame.Surface(image.get_size(), pygame.SRCALPHA)
        alpha = opaque.get_alpha()
        opaque.set_alpha(None)
        image.blit(opaque, (0, 0))
        image.set_alpha(255 if alpha is None else alpha)
    return pygame.transform.rotate(image, angle) if angle else image


def _whole(coordinate: float) -> int:
    return math.floor(coordinate + 0.5 if abs(coordinate) < _FARTHEST else _FARTHEST)
