"""Moves the window's own camera: by the mouse, and after a leader."""

import math
from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike

from tumble.physics.arrays import Floats
from tumble.physics.world import AnyWorld
from tumble.rendering import FrameExtractor, RenderCamera, RenderFrame
from tumble.rendering.occlusion import SeeThrough
from tumble.scene import Scene
from tumble.window.game import Leader

_TURN = 0.35  # Degrees for each pixel of dragging.
_ZOOM = 1.14  # For each notch of the wheel.
_LAG = 0.15  # s that a following camera takes to close most of a gap.


class CameraRig:
    def __init__(
        self,
        subject: Scene | AnyWorld,
        size: tuple[int, int],
        leader: Leader | None = None,
        target: ArrayLike | None = None,
        eye: ArrayLike | None = None,
        span: float | None = None,
    ) -> None:
        if target is None and leader is not None:
            target = leader()
        frames = FrameExtractor(subject).extract_all()
        self.camera = RenderCamera.framing(frames, size, target=target, eye=eye, span=span)
        self.leader = leader
        self._led_to: Floats | None = None
        self._sees_through = eye is None and leader is None
        self._see_through: SeeThrough | None = None
        self._is_turning = self._has_turned = False  # In this frame, and since the last look.
        self.keep_up(0)

    def seen(self, frames: Sequence[RenderFrame]) -> Sequence[RenderFrame]:
        """Clears what hides the bodies from a view that it chose, and again after each orbit."""
        if not self._sees_through:
            return frames
        if self._see_through is None or (self._has_turned and not self._is_turning):
            self._see_through, self._has_turned = SeeThrough(frames, self.camera), False
        self._is_turning = False
        return list(map(self._see_through.applied, frames))

    def resize(self, size: tuple[int, int]) -> None:
        self.camera = self.camera.resized(size)

    def turn(self, pixels: Floats) -> None:
        """Orbits, or in 2D pans."""
        if self.camera.is_2d:
            self.pan(pixels)
        else:
            self.camera = self.camera.orbited(-_TURN * pixels[0], _TURN * pixels[1])
            self._is_turning = self._has_turned = True

    def pan(self, pixels: Floats) -> None:
        self.camera = self.camera.panned(pixels)

    def zoom(self, notches: float, pixel: ArrayLike) -> None:
        holds_pixel = self.camera.is_2d and self.leader is None
        self.camera = self.camera.zoomed(_ZOOM**notches, pixel if holds_pixel else None)

    def keep_up(self, elapsed: float) -> None:
        """Move as the leader has, which keeps any offset from it."""
        place = self.leader and self.leader()
        if place is None:
            return
        if self._led_to is None:
            self._led_to = np.array(place)
        move = (np.array(place) - self._led_to) * -math.expm1(-elapsed / _LAG)
        self._led_to, self.camera = self._led_to + move, self.camera.moved(move)
