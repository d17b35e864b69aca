"""The window's own cameras, orbiting in 3D and flat in 2D. Pixels count from the top left."""

import math
from abc import ABC, abstractmethod

import numpy as np
from numpy.typing import ArrayLike

from tumble import _core
from tumble.physics.arrays import Floats
from tumble.physics.world import AnyWorld
from tumble.rendering.camera import FIELD_OF_VIEW
from tumble.rendering.extractor import FrameExtractor
from tumble.rendering.framing import view_bounds
from tumble.scene.shown_world import is_y_down
from tumble.scene.values import as_vector
from tumble.window.game import Leader

_SLOPE = math.tan(math.radians(FIELD_OF_VIEW) / 2)
_TURN = 0.006  # rad for each pixel of dragging.
_ZOOM = 0.88  # For each notch of the wheel.
_LAG = 0.15  # s that a following camera takes to close most of a gap.
_STEEPEST = math.radians(89)


class View(ABC):
    """What drawing and picking need to know of a camera."""

    target: Floats  # The middle of what is seen, about which shadows are drawn.
    span: float  # How much of the world is seen at the target, from top to bottom.
    size: tuple[int, int]
    # A line wins over the surface that it lies on: its clip z loses these times w, and times 1.
    line_bias = 1e-4, 0.0
    culls_back_faces = False

    @property
    @abstractmethod
    def axes(self) -> Floats:
        """Rows: right, up, and towards the viewer."""

    @property
    @abstractmethod
    def matrix(self) -> Floats:
        """From the world to OpenGL's clip space."""

    @abstractmethod
    def ray(self, pixel: ArrayLike) -> tuple[Floats, Floats]:
        """An origin, and a direction of length 1."""

    @property
    def eye(self) -> Floats:
        return self.target

    @property
    def haze(self) -> float:
        """The distance at which things have faded most of the way into the sky."""
        return math.inf


class Camera(View):
    def __init__(self, target: Floats, span: float, size: tuple[int, int]) -> None:
        self.target, self.span, self.size = target, span, size
        self.leader: Leader | None = None
        self._led_to: Floats | None = None

    def turn(self, pixels: Floats) -> None:
        self.pan(pixels)

    def pan(self, pixels: Floats) -> None:
        self.target = self.target - self._across(pixels)

    def zoom(self, notches: float, pixel: ArrayLike) -> None:
        self.span = min(max(self.span * _ZOOM**notches, 1e-2), 1e6)

    def keep_up(self, elapsed: float) -> None:
        """Move as the leader has, which keeps any offset from it."""
        place = self.leader and self.leader()
        if place is None:
            return
        if self._led_to is None:
            self._led_to = np.array(place)
        move = (np.array(place) - self._led_to) * -math.expm1(-elapsed / _LAG)
        self._led_to, self.target = self._led_to + move, self.target + move

    def point(self, pixel: ArrayLike) -> Floats:
        """What a pixel shows at the target's depth."""
        return self.target + self._across(np.subtract(pixel, np.divide(self.size, 2)))

    def _across(self, pixels: Floats) -> Floats:
        return np.asarray((pixels * (1, -1)) @ self.axes[:2] * (self.span / self.size[1]))


class FlatCamera(Camera):
    is_y_down = False

    @property
    def axes(self) -> Floats:
        return np.diag((1.0, -1.0 if self.is_y_down else 1.0, 1.0))

    @property
    def matrix(self) -> Floats:
        lens = np.diag((2 * self.size[1] / self.size[0] / self.span, 2 / self.span, 0, 1))
        return lens @ view_matrix(self.axes, self.target)

    def ray(self, pixel: ArrayLike) -> tuple[Floats, Floats]:
        return self.point(pixel) * (1, 1, 0), np.array((0.0, 0.0, -1.0))

    def zoom(self, notches: float, pixel: ArrayLike) -> None:
        before = self.point(pixel)
        super().zoom(notches, pixel)
        if self.leader is None:
            self.target = self.target + before - self.point(pixel)


class OrbitCamera(Camera):
    yaw, pitch = math.radians(25), math.radians(24)

    @property
    def distance(self) -> float:
        return self.span / (2 * _SLOPE)

    @property
    def eye(self) -> Floats:
        return np.asarray(self.target + self.distance * self.axes[2])

    @property
    def haze(self) -> float:
        return max(6 * self.distance, 70)

    @property
    def axes(self) -> Floats:
        return orbit_axes(self.yaw, self.pitch)

    @property
    def matrix(self) -> Floats:
        lens = np.diag((self.size[1] / self.size[0] / _SLOPE, 1 / _SLOPE, -1, 0))
        lens[2, 3], lens[3, 2] = -0.04 * self.distance, -1  # Near plane at 2%, and no far one.
        return lens @ view_matrix(self.axes, self.eye)

    def ray(self, pixel: ArrayLike) -> tuple[Floats, Floats]:
        direction = self.point(pixel) - self.eye
        return self.eye, direction / np.linalg.norm(direction)

    def turn(self, pixels: Floats) -> None:
        self.yaw -= _TURN * pixels[0]
        self.pitch = min(max(self.pitch + _TURN * pixels[1], -_STEEPEST), _STEEPEST)

    def stand_at(self, eye: Floats) -> None:
        x, y, z = eye - self.target
        if x == y == z == 0:
            raise ValueError("eye must differ from the point that the camera looks at")
        self.span = 2 * _SLOPE * math.hypot(x, y, z)
        self.yaw, self.pitch = math.atan2(x, z), math.atan2(y, math.hypot(x, z))


def orbit_axes(yaw: float, pitch: float) -> Floats:
    right = np.array((math.cos(yaw), 0, -math.sin(yaw)))
    back = (math.sin(yaw) * math.cos(pitch), math.sin(pitch), math.cos(yaw) * math.cos(pitch))
    return np.array((right, np.cross(back, right), back))


def view_matrix(axes: Floats, origin: Floats) -> Floats:
    matrix = np.eye(4)
    matrix[:3, :3], matrix[:3, 3] = axes, -axes @ origin
    return matrix


def make_camera(
    world: AnyWorld,
    size: tuple[int, int],
    leader: Leader | None = None,
    target: ArrayLike | None = None,
    eye: ArrayLike | None = None,
    span: float | None = None,
) -> Camera:
    if eye is not None and (span is not None or world._dimensions == 2):
        raise ValueError("give eye or span, not both; a 2D view takes only span")
    centre, extent = view_bounds(FrameExtractor(world).extract())[:2]
    if target is None and leader is not None:
        target = leader()
    if target is not None:
        centre = np.array(as_vector(target, "target"))
    if span is not None:
        span = _core.check_size(span, "span")
    camera: Camera
    if world._dimensions == 2:
        fitted = 1.15 * max(extent[1], extent[0] * size[1] / size[0])
        camera = FlatCamera(centre, span or fitted, size)
        camera.is_y_down = is_y_down(world)
    else:
        fitted = 0.95 * float(np.linalg.norm(extent)) * max(1, size[1] / size[0])
        camera = OrbitCamera(centre, span or fitted, size)
        if eye is not None:
            camera.stand_at(np.array(_core.check_point(eye, "eye", 3)))
    camera.leader = leader
    camera.keep_up(0)
    return camera
