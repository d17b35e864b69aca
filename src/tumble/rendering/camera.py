"""The camera of every renderer, in 3D and 2D."""

from __future__ import annotations

import dataclasses
import math
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from tumble import _core
from tumble.physics import arrays
from tumble.physics.arrays import Floats
from tumble.physics.world import AnyWorld
from tumble.rendering.extractor import up_of
from tumble.rendering.frame import Y_UP, RenderFrame
from tumble.rendering.framing import ViewBounds, view_bounds
from tumble.rendering.lines import upright_axes
from tumble.scene import Scene
from tumble.scene.values import as_vector

FIELD_OF_VIEW = 36.0  # Degrees from the top of a perspective view to its bottom.
_ANGLES = 25.0, 24.0  # Degrees of yaw and pitch. A view from here shows three faces of a box.
_FLAT = 0.25  # Action that is less deep than this share of its size lies in an upright plane,
_FLAT_ANGLES = 12.0, 13.0  # and is seen more squarely.
_STEEPEST = 89.0  # Degrees of pitch. Straight down, no direction would be up.
_NEAR = 0.02  # The near plane's distance, as a share of the target's.
ORTHOGRAPHIC_DEPTH = 200  # How deep an orthographic view is, in distances to its target.
_SPANS = 1e-2, 1e6  # The range to which zooming keeps, in the world's units.
_MARGIN = 1.15  # How much more than a framed box is seen.
_LEVEL = 0.5  # The sine of the most that a level camera is rolled.
_SCENE_FOCUS = 20.0  # m. A scene's camera has no target, so it gets one at least so far ahead.


@dataclass(frozen=True, eq=False)
class RenderCamera:
    """A view of a world. It never changes: its methods return another one.

    Make one with `framing`, `looking_at`, `planar` or `of_scene`. Pixels count from the top left
    corner of the picture, so the middle of the first one is (0.5, 0.5).
    """

    target: Floats  # What the middle of the picture shows.
    axes: Floats  # Rows: right, up, and towards the viewer.
    distance: float  # From the eye to the target.
    span: float  # How much of the world is seen at the target, from top to bottom.
    size: tuple[int, int]  # The width and the height, in pixels.
    near: float  # Nothing nearer to the eye is drawn, except in 2D.
    is_orthographic: bool = False
    is_2d: bool = False
    up: tuple[float, float, float] = Y_UP  # Where the sky is in 3D. It orbits about this.

    @classmethod
    def looking_at(
        cls,
        target: ArrayLike,
        eye: ArrayLike,
        size: tuple[int, int],
        *,
        field_of_view: float = FIELD_OF_VIEW,
        up: ArrayLike = Y_UP,
    ) -> RenderCamera:
        """A perspective view. `field_of_view` is in degrees from top to bottom."""
        centre = np.array(_core.check_point(target, "target", 3))
        way = _core.check_point(up, "up", 3)
        if not (length := math.hypot(*way)):
            raise ValueError("up must not be zero")
        above = way.x / length, way.y / length, way.z / length
        along = upright_axes(above)
        x, y, z = along @ (np.array(_core.check_point(eye, "eye", 3)) - centre)
        if x == y == z == 0:
            raise ValueError("eye must differ from the point that the camera looks at")
        if not 0 < _core.check_finite(field_of_view, "field_of_view") < 180:
            raise ValueError(f"field_of_view must be from 0 to 180 degrees, got {field_of_view!r}")
        distance = math.hypot(x, y, z)
        axes = orbit_axes(*np.degrees([math.atan2(x, z), math.atan2(y, math.hypot(x, z))]))
        span = 2 * distance * _slope(field_of_view)
        return cls(
            centre, axes @ along, distance, span, checked_size(size), _NEAR * distance, up=above
        )

    @classmethod
    def planar(
        cls, target: ArrayLike, span: float, size: tuple[int, int], *, is_y_down: bool = False
    ) -> RenderCamera:
        """A 2D view that sees `span` of the world from top to bottom."""
        centre = np.array(as_vector(target, "target"))
        span = _core.check_size(span, "span")
        axes = np.diag((1.0, -1.0 if _core.check_flag(is_y_down, "is_y_down") else 1.0, 1.0))
        return cls(centre, axes, span, span, checked_size(size), 0.0, True, True)

    @classmethod
    def framing(
        cls,
        frames: RenderFrame | Iterable[RenderFrame],
        size: tuple[int, int],
        *,
        target: ArrayLike | None = None,
        eye: ArrayLike | None = None,
        span: float | None = None,
    ) -> RenderCamera:
        """A view of all that moves in a frame, or in the frames of a run, and of what is near it.

        `target`, and either `eye` or `span`, replace what it would choose.
        """
        return cls._fitted(view_bounds(frames), size, target, eye, span)

    @classmethod
    def _fitted(
        cls,
        bounds: ViewBounds,
        size: tuple[int, int],
        target: ArrayLike | None = None,
        eye: ArrayLike | None = None,
        span: float | None = None,
    ) -> RenderCamera:
        if eye is not None and (span is not None or bounds.dimensions == 2):
            raise ValueError("give eye or span, not both; a 2D view takes only span")
        width, height = size = checked_size(size)
        centre = bounds.centre if target is None else np.array(as_vector(target, "target"))
        if span is not None:
            span = _core.check_size(span, "span")
        if eye is not None:
            return cls.looking_at(centre, eye, size, up=bounds.up)
        along, extent, axes, slope = upright_axes(bounds.up), bounds.extent, np.eye(3), 0.0
        if bounds.dimensions == 3:
            yaw, pitch = _FLAT_ANGLES if extent[::2].min() < _FLAT * extent.max() else _ANGLES
            axes = orbit_axes(yaw + 90 * (extent[2] > 1.5 * extent[0]), pitch)  # From the side.
            slope = _slope(FIELD_OF_VIEW)
        if span is None:
            # For each side of the picture, the half height at the centre that takes in every box.
            aspect, boxes = width / height, bounds.boxes - along @ centre
            sides = np.array([axes[0] / aspect, axes[1], -axes[0] / aspect, -axes[1]])
            normals = _MARGIN * sides + slope * axes[2]
            halves = np.ptp(boxes, axis=1) / 2
            needs = (boxes.mean(axis=1) @ normals.T + halves @ abs(normals).T).max(axis=0)
            if target is None and not bounds.is_centred:
                shift = (needs[:2] - needs[2:]) / 2
                centre = centre + (shift * (aspect, 1) / _MARGIN) @ axes[:2] @ along
                needs = needs[:2] - shift
            span = 2 * float(needs.max()) or 1.0
        if bounds.dimensions == 2:
            flat = cls.planar((0, 0), 1, size, is_y_down=bounds.is_y_down)
            # The span may be past what `planar` accepts.
            return dataclasses.replace(flat, target=centre * (1, 1, 0), span=span, distance=span)
        distance = span / (2 * slope)
        return cls(centre, axes @ along, distance, span, size, _NEAR * distance, up=bounds.up)

    @classmethod
    def of_scene(cls, scene: Scene, size: tuple[int, int]) -> RenderCamera | None:
        """The view through `scene.camera` as it stands now, or None if the scene uses none."""
        camera = scene._main_camera.in_use()
        if camera is None:
            return None
        lens, is_2d = camera._projection(), camera._layout.is_2d
        height, distance = 2 * lens.half_height, 0.0
        if not is_2d:
            # Shadows are drawn about the target, so it is far only when all else is.
            gap = _clearance(scene.world, lens.eye)
            distance = max(1.4 * gap, height * lens.is_orthographic, _SCENE_FOCUS)
        # A game that turns its gravity and not its camera keeps its sky.
        up = up_of(scene.world)
        is_level = np.dot(lens.up, up) > -_LEVEL and abs(np.dot(lens.right, up)) < _LEVEL
        return cls(
            target=np.array(lens.eye + lens.forward * distance),
            axes=np.array((lens.right, lens.up, -lens.forward)),
            distance=distance,
            span=height * (1 if lens.is_orthographic else distance),
            size=checked_size(size),
            near=camera.near_clip_plane,
            is_orthographic=lens.is_orthographic,
            is_2d=is_2d,
            up=up if is_level else Y_UP,
        )

    @property
    def eye(self) -> Floats:
        return np.asarray(self.target + self.distance * self.axes[2])

    @property
    def field_of_view(self) -> float:
        """Degrees from the top of the picture to its bottom, or 0 if it is orthographic."""
        if self.is_orthographic:
            return 0.0
        return 2 * math.degrees(math.atan2(self.span / 2, self.distance))

    @property
    def view_matrix(self) -> Floats:
        """From the world to the eye's space, which looks along −Z. It is for column vectors."""
        return view_matrix(self.axes, self.eye)

    @property
    def projection_matrix(self) -> Floats:
        """From the eye's space to OpenGL's clip space. A perspective view has no far plane."""
        zoom = 2 / self.span * (1 if self.is_orthographic else self.distance)
        matrix = np.diag((zoom * self.size[1] / self.size[0], zoom, 0, 1))
        if not self.is_orthographic:
            matrix[2:, 2:] = (-1, -2 * self.near), (-1, 0)
        elif not self.is_2d:
            depth = ORTHOGRAPHIC_DEPTH * self.distance
            matrix[2, 2:] = -2 / depth, -1 - 2 * self.near / depth
        return matrix

    @property
    def matrix(self) -> Floats:
        """From the world to clip space."""
        return self.projection_matrix @ self.view_matrix

    def project(self, points: ArrayLike) -> Floats:
        """Points (..., 3) as pixels' x and y, and a depth that is negative behind the eye."""
        local = (_points(points, "points") - self.target) @ self.axes.T
        depth = self.distance - local[..., 2:]
        scale = np.full_like(depth, self.size[1] / self.span)
        if not self.is_orthographic:
            # A point level with the eye is on no pixel, and gets the middle one.
            scale *= self.distance / np.where(depth == 0, np.inf, depth)
        pixels = local[..., :2] * (1, -1) * scale + np.divide(self.size, 2)
        return np.concatenate([pixels, depth], axis=-1)

    def unproject(self, pixels: ArrayLike) -> Floats:
        """The points (..., 3) that pixels (..., 2) show at the target's depth, in 2D at z = 0."""
        points = self.target + self._across(_pixels(pixels) - np.divide(self.size, 2))
        return points * (1, 1, 0) if self.is_2d else points

    def rays(self, pixels: ArrayLike) -> tuple[Floats, Floats]:
        """Origins and unit directions (..., 3) through pixels. In 2D an origin is what is seen."""
        points = self.unproject(pixels)
        if self.is_orthographic:
            origins = points if self.is_2d else points + self.distance * self.axes[2]
            return origins, np.broadcast_to(-self.axes[2], points.shape)
        directions = points - self.eye
        directions /= np.linalg.norm(directions, axis=-1, keepdims=True)
        return np.broadcast_to(self.eye, points.shape), directions

    def resized(self, size: tuple[int, int]) -> RenderCamera:
        """It sees as much as before from top to bottom."""
        return dataclasses.replace(self, size=checked_size(size))

    def moved(self, offset: ArrayLike) -> RenderCamera:
        """Moves the eye and the target alike, by a vector of the world."""
        return dataclasses.replace(self, target=self.target + as_vector(offset, "offset"))

    def panned(self, pixels: ArrayLike) -> RenderCamera:
        """What is at the target's depth moves by this many pixels, as under a drag."""
        drag = np.array(_core.check_point(pixels, "pixels", 2))
        return dataclasses.replace(self, target=self.target - self._across(drag))

    def zoomed(self, factor: float, pixel: ArrayLike | None = None) -> RenderCamera:
        """Things look `factor` times as large. What `pixel` shows, or the target, stays put."""
        if not _core.check_finite(factor, "factor") > 0:
            raise ValueError(f"factor must be positive, got {factor!r}")
        low, high = min(_SPANS[0], self.span), max(_SPANS[1], self.span)
        scale = min(max(self.span / factor, low), high) / self.span
        closer = dataclasses.replace(
            self, span=self.span * scale, distance=self.distance * scale, near=self.near * scale
        )
        if pixel is None:
            return closer
        return closer.moved(self.unproject(pixel) - closer.unproject(pixel))

    def orbited(self, yaw: float, pitch: float) -> RenderCamera:
        """Takes the eye round the target by degrees: to its right, and upwards. 2D cannot orbit."""
        if self.is_2d:
            raise ValueError("a 2D camera cannot orbit")
        along = upright_axes(self.up)
        right, up, back = self.axes @ along.T
        yaw = _core.check_finite(yaw, "yaw") + math.degrees(math.atan2(-right[2], right[0]))
        pitch = _core.check_finite(pitch, "pitch") + math.degrees(math.atan2(back[1], up[1]))
        axes = orbit_axes(yaw, min(max(pitch, -_STEEPEST), _STEEPEST))
        return dataclasses.replace(self, axes=axes @ along)

    def _across(self, pixels: Floats) -> Floats:
        return np.asarray((pixels * (1, -1)) @ self.axes[:2] * (self.span / self.size[1]))


def orbit_axes(yaw: float, pitch: float) -> Floats:
    """The axes of a view from +Z that has gone round by degrees, towards +X and then upwards."""
    yaw, pitch = math.radians(yaw), math.radians(pitch)
    right = np.array((math.cos(yaw), 0, -math.sin(yaw)))
    back = (math.sin(yaw) * math.cos(pitch), math.sin(pitch), math.cos(yaw) * math.cos(pitch))
    return np.array((right, np.cross(back, right), back))


def view_matrix(axes: Floats, origin: Floats) -> Floats:
    matrix = np.eye(4)
    matrix[:3, :3] = axes
    matrix[:3, 3] = -axes @ origin
    return matrix


def checked_size(size: ArrayLike) -> tuple[int, int]:
    width, height = (
        _core.check_whole(round(side), "size", 1, 1 << 16)
        for side in _core.check_point(size, "size", 2)
    )
    return width, height


def _clearance(world: AnyWorld, eye: ArrayLike) -> float:
    """The distance to the nearest collider. The debugger, which draws queries, is not told."""
    hit = world._hit(world._closest_point, eye, math.inf, world._filter())
    return 0.0 if hit is None else hit.distance


def _slope(field_of_view: float) -> float:
    return math.tan(math.radians(field_of_view) / 2)


def _points(value: ArrayLike, name: str) -> Floats:
    points = arrays.numbers(value, name)
    if points.shape[-1:] not in ((2,), (3,)):
        raise ValueError(f"{name} must have 2 or 3 coordinates, got the shape {points.shape}")
    return points if points.shape[-1] == 3 else np.insert(points, 2, 0, axis=-1)


def _pixels(value: ArrayLike) -> Floats:
    pixels = arrays.numbers(value, "pixels")
    if pixels.shape[-1:] != (2,):
        raise ValueError(f"pixels must have 2 coordinates, got the shape {pixels.shape}")
    return pixels
