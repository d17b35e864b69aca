"""Draws frames with the core's rasteriser: lit and shadowed in 3D, and flat in 2D."""

import math
from collections import defaultdict
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from tumble import _core
from tumble.physics.arrays import Floats
from tumble.rendering.camera import RenderCamera, orbit_axes
from tumble.rendering.frame import NO_LINES, DebugLines, RenderFrame
from tumble.rendering.instances import INSTANCE, Billboards, Instances, Style, camera_axes
from tumble.rendering.lines import segments, upright_axes
from tumble.rendering.palette import DARK, Rgba, brightness
from tumble.rendering.solids import BODY_LAYER, STATIC_LAYER, Solids, billboard_meshes, soft_solids

Pixels = NDArray[np.uint8]  # (height, width, 3)

_HORIZON, _ZENITH = (206, 220, 236), (110, 156, 218)
_PAPER = (27, 35, 54)
_SUN = -62.0, 52.0  # Degrees: round from the camera's own direction, and above the horizon.
_HAZE = 5  # The distance at which things have half faded, in distances to the target.
_SHADOW_REACH = 1.0  # From the target to the shadow map's edge, in widths of the view.
_SHADOW_TEXELS = 2, 256, 4096  # For each pixel of the picture's longer side; the least; the most.
_SQUARES = 8  # About so many squares of the floor or the paper span the picture's height.
_SPECK, _DOT = 4, 7  # Pixels across, at 360 rows. A body as small as a speck is drawn as a dot.
_ARROW_WIDTHS = 3.6, 2.4  # The second kind is thinner, so that both show where they agree.
_LINK_LAYER = (BODY_LAYER + STATIC_LAYER) / 2  # In 2D, bodies cover trails and joints.
_PULLEY_SEGMENTS = 3
_GRID_LAYER = STATIC_LAYER + 1
_LIGHT_INK, _DARK_INK = (232, 236, 244), (38, 44, 58)


class Annotations(NamedTuple):
    """What a picture shows beside its frames."""

    trails: DebugLines = NO_LINES
    arrows: Sequence[tuple[Floats, Rgba]] = ()  # Segments (n, 2, 3) from tail to tip.


class SoftwareRenderer:
    """Keep one for a whole run, so that meshes and buffers are made once."""

    def __init__(self, background: Rgba | None = None, joints: bool = True) -> None:
        self._background, self._shows_joints = background and background[:3], joints
        self._rasterizer = _core.Rasterizer()
        self._billboards = billboard_meshes()
        self._solids: dict[int, Solids] = defaultdict(Solids)  # By dimensions.

    def draw(
        self,
        frames: Sequence[RenderFrame],
        camera: RenderCamera,
        annotations: Annotations = Annotations(),  # noqa: B008
        shift: int = 0,
    ) -> Pixels:
        """Draws the frames of one instant, one for each of a scene's worlds.

        `shift` moves the ground's pattern by so many squares.
        """
        meshes, tables, marks = list(self._billboards), [], Billboards(camera)
        pen, ink = pen_width(camera), self.ink(camera)
        square = square_size(camera, frames[-1].units_per_metre)
        if camera.is_2d:
            marks.lines(_grid(camera, square), (*ink, 16), pen, layer=_GRID_LAYER)
        marks.lines(*annotations.trails, 2 * pen, layer=_LINK_LAYER)
        for frame in frames:
            solids = self._solids[frame.dimensions]
            tables.append(solids.instances(frame, camera))
            tables[-1]["mesh"] += len(meshes)
            meshes += solids.meshes
            if frame.soft_bodies:
                soft_meshes, table = soft_solids(frame, camera, pen)
                table["mesh"] += len(meshes)
                tables.append(table)
                meshes += soft_meshes
            edges, colors = solids.edges(frame)
            marks.lines(edges, _edge_colors(colors, ink), 1.5 * pen)
            if self._shows_joints:
                _mark_joints(marks, frame, ink, pen)
            marks.lines(*frame.lines, 1.5 * pen)
        for (arrows, color), width in zip(annotations.arrows, _ARROW_WIDTHS, strict=False):
            marks.arrows(arrows, color, width * pen)
        for frame in frames:
            specks = self._solids[frame.dimensions].specks(frame, camera, _SPECK * pen)
            marks.dots(*specks, _DOT * pen)
            marks.dots(frame.particles.positions, frame.particles.colors, _DOT * pen)
        instances = np.concatenate([_far_to_near(np.concatenate(tables)), *marks.instances])
        return self._rasterize(camera, meshes, instances, square, shift)

    def ink(self, camera: RenderCamera) -> tuple[int, int, int]:
        """A colour that stands out from the background."""
        is_light = np.dot(self._backdrop(camera)[0], (0.3, 0.6, 0.1)) > 128
        return _DARK_INK if is_light else _LIGHT_INK

    def _backdrop(self, camera: RenderCamera) -> Any:
        """The colours at the horizon and overhead."""
        if self._background:
            return self._background, self._background
        return (_PAPER, _PAPER) if camera.is_2d else (_HORIZON, _ZENITH)

    def _rasterize(
        self,
        camera: RenderCamera,
        meshes: list[Any],
        instances: Instances,
        square: float,
        shift: int,
    ) -> Pixels:
        width, height = camera.size
        to_world = camera_axes(camera).T * camera.span**2
        along = upright_axes(camera.up)
        right = along @ camera.axes[0]
        sun = orbit_axes(math.degrees(math.atan2(-right[2], right[0])) + _SUN[0], _SUN[1]) @ along
        per_pixel, least, most = _SHADOW_TEXELS
        texels = 0 if camera.is_2d else min(max(per_pixel * max(width, height), least), most)
        reach = _SHADOW_REACH * camera.span * max(width / height, 1.5)
        to_texels = sun.T * (1, -1, -1) * max(texels, 1) / (2 * reach)
        # The map moves by whole texels, so that shadows do not shimmer under a moving camera.
        shadow_origin = camera.eye @ to_texels - np.round(
            _shadow_centre(camera, instances) @ to_texels
        )
        vectors = np.vstack(
            [
                np.array([sun[2], camera.up]) @ camera_axes(camera) * camera.span,
                np.divide(self._backdrop(camera), 255),
                to_world @ along.T / square,
                (along @ camera.eye / square + (shift, 0, 0)) % 2,
                to_world @ to_texels,
                shadow_origin,
            ]
        )
        focus = camera.distance / camera.span
        pixels = np.empty((height, width, 3), np.uint8)
        self._rasterizer.draw(
            pixels,
            meshes,
            instances.view(np.uint8).reshape(-1, INSTANCE.itemsize),
            scale=height * (1 if camera.is_orthographic else focus),
            is_orthographic=camera.is_orthographic,
            near=-math.inf if camera.is_2d else camera.near / camera.span,
            vectors=vectors,
            haze=_HAZE * max(focus, 1),
            shadow_size=texels,
        )
        return pixels


def pen_width(camera: RenderCamera) -> float:
    """Pixels of a thin line. It grows with the picture, so that any size looks the same."""
    return max(min(camera.size) / 360, 0.6)


def square_size(camera: RenderCamera, metre: float) -> float:
    """The side of a square of the floor or the paper: 1, 2 or 5 times a power of ten metres."""
    metre = metre if camera.is_2d else 1
    wanted = camera.span / metre / _SQUARES
    sizes = np.array([1, 2, 5, 10]) * 10.0 ** math.floor(math.log10(wanted))
    return metre * float(sizes[abs(np.log(sizes / wanted)).argmin()])


def _edge_colors(colors: NDArray[np.uint8], ink: tuple[int, int, int]) -> Floats:
    """Of chains and of what is translucent, which must stand out from the background."""
    edges = colors * ((1.4, 1.4, 1.4, 3) if ink == _LIGHT_INK else (0.6, 0.6, 0.6, 3))
    if ink == _LIGHT_INK:
        edges[brightness(colors) < DARK, :3] += DARK
    return np.asarray(np.minimum(edges, 255))


def _shadow_centre(camera: RenderCamera, instances: Instances) -> Floats:
    """The target, or in an orthographic view, whose target has any depth, that of what is seen."""
    places = instances["placement"][instances["style"] & Style.CASTS_SHADOW > 0, 3]
    depths = places[(abs(places[:, :2]) < np.divide(camera.size, camera.size[1])).all(axis=1), 2]
    if not camera.is_orthographic or not len(depths):
        return camera.target
    return np.asarray(camera.eye - camera.axes[2] * camera.span * np.median(depths))


def _grid(camera: RenderCamera, square: float) -> Floats:
    reach = math.hypot(*camera.size) / camera.size[1] * camera.span / 2
    count = math.ceil(reach / square) + 1
    steps = np.arange(-count, count + 1)[:, None, None] * square * np.eye(3)[:2]
    middles = np.round(camera.target / square) * square + steps
    along = np.eye(3)[[1, 0]] * count * square
    return np.asarray(segments(middles - along, middles + along))


def _mark_joints(marks: Billboards, frame: RenderFrame, ink: Any, pen: float) -> None:
    for links, width in ((frame.ropes, 1.5), (frame.joints, 2)):
        marks.lines(links, (*ink, 255), width * pen, layer=_LINK_LAYER)
        marks.dots(_knots(links), (*ink, 255), 5 * pen)


def _knots(links: NDArray[Any]) -> NDArray[Any]:
    """The ends of segments, less the inner corners of a long run of them, which is a spring."""
    is_first = np.append(True, (links[1:, 0] != links[:-1, 1]).any(axis=1))[: len(links)]
    runs = np.cumsum(is_first)
    is_short = np.bincount(runs)[runs] <= _PULLEY_SEGMENTS
    return np.vstack([links[is_first | is_short, 0], links[np.roll(is_first, -1) | is_short, 1]])


def _far_to_near(table: Instances) -> Instances:
    """Puts what is translucent last, with the farthest first."""
    is_clear = table["style"] & Style.BLENDED > 0
    if not is_clear.any():
        return table
    keys = np.where(is_clear, -table["placement"][:, 3, 2], -np.inf)
    return table[np.argsort(keys, kind="stable")]
