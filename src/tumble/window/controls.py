"""What keys and the mouse do: to the game's input, the camera, and bodies."""

from typing import Any

import numpy as np

from tumble.physics import Vector3
from tumble.physics.arrays import Floats
from tumble.window.cameras import Camera
from tumble.window.game import Game
from tumble.window.hand import Hand


class Controls:
    def __init__(self, game: Game, camera: Camera, may_drag: bool) -> None:
        self._game, self._camera, self._input = game, camera, game.scene.input
        self.may_drag = may_drag
        self.hand = Hand(game.world, camera)
        self.pointer = np.zeros(2)
        self.shows_help = self.wants_to_quit = False
        self._held: set[str] = set()

    def handle(self, kind: str, value: Any) -> None:
        getattr(self, f"_{kind}")(value)

    def before_frame(self) -> None:
        """The camera may have moved under a still pointer."""
        origin, direction = self._camera.ray(self.pointer)
        self._input.mouse_ray = Vector3(*origin), Vector3(*direction)
        self.hand.move(self.pointer)

    def let_go(self) -> None:
        """Leave the game with nothing held, so that it can go on without the window."""
        for key in list(self._held):
            self._release(key)

    def _press(self, key: str) -> None:
        if key == self._game.quit_key:
            self.wants_to_quit = True
            return
        self._held.add(key)
        if not self._game.is_paused:
            self._input.press(key)
        if key == "mouse 0" and self.may_drag:
            self.hand.grab(self.pointer)
        elif key == "f1":
            self.shows_help = not self.shows_help
        elif key == "f2":
            self._game.toggle_pause()
        elif key == "f3":
            self._game.step_once()

    def _release(self, key: str) -> None:
        self._held.discard(key)
        self._input.release(key)
        if key == "mouse 0":
            self.hand.drop()

    def _move(self, pixel: Floats) -> None:
        moved, self.pointer = pixel - self.pointer, pixel
        self._input.move_mouse(pixel)
        is_free = self.may_drag and self.hand.picked is None
        if "mouse 2" in self._held:
            self._camera.pan(moved)
        elif "mouse 1" in self._held or ("mouse 0" in self._held and is_free):
            self._camera.turn(moved)

    def _scroll(self, notches: float) -> None:
        self._input.scroll(notches)
        self._camera.zoom(notches, self.pointer)
