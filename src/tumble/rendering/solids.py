"""A frame's colliders, wheels and soft bodies as meshes and instances for the core's rasteriser."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from tumble import _core
from tumble.physics import Chain, Circle, Cylinder, HeightField, Mesh, Plane, Sphere
from tumble.physics.arrays import Floats
from tumble.physics.shapes import AnyShape
from tumble.rendering.boxes import local_box
from tumble.rendering.camera import RenderCamera
from tumble.rendering.chunks import Chunker
from tumble.rendering.frame import RenderFrame
from tumble.rendering.instances import INSTANCE, Instances, Style, camera_axes, to_camera
from tumble.rendering.lines import rotation_axes, transform_points
from tumble.rendering.meshes import PLANE_SIZE, outline, surface, unit_form
from tumble.rendering.palette import DARK, GROUND, brightness
from tumble.rendering.soft_shapes import at_least, soft_surface
from tumble.rendering.wheels import RUBBER, UNIT_WHEEL, wheel_scales

BODY_LAYER, STATIC_LAYER = 1, 3  # Depths in a 2D picture.

_PLANE_SPANS = 1000  # How much of an endless plane is drawn. The haze hides its edge.
_DARK_QUARTER = 0.86  # Round things have darker quarters, so that their turning shows.
# Factors on a colour at its thing's edge, which tell it from its neighbours.
_OUTLINE, _STATIC_OUTLINE, _FLAT_GROUND_OUTLINE = 0.6, 0.85, 1.5
_BLACK = 20  # Of 255: the least of a dark colour's channels, since no factor would lighten 0.
_LIGHTER = 85  # Of 255: how much brighter than a dark colour its edge is.
_LIT_GROUND = 1.85, 1.78, 1.66  # The ground's colour is for dark paper, and is lighter in the sun.
_BODY_GROUPS = 2**31  # The first outline group of bodies. Those of scenery are lower.
_THINNEST_ROPE = 2  # In thin lines.
_HUB = (190, 198, 210, 255)
_HUB_SIZE = 0.58, 1.06, 0.58  # As shares of its wheel's.


def _raster_mesh(
    points: Floats, normals: Floats, triangles: ArrayLike, quartered: str, is_closed: bool
) -> _core.RasterMesh:
    """`quartered` names the axes across which its tone changes."""
    indices = np.ascontiguousarray(triangles, np.uint32)
    tones = np.ones(len(indices), np.float32)
    if quartered:
        is_negative = points[indices].sum(axis=1)[:, list(map("xyz".index, quartered))] < 0
        tones[is_negative.sum(axis=1) % 2 == 1] = _DARK_QUARTER
    columns = (np.ascontiguousarray(column, np.float32) for column in (points, normals))
    return _core.RasterMesh(next(columns), next(columns), indices, tones, is_closed)


def _fan(corners: ArrayLike, quartered: str = "") -> _core.RasterMesh:
    """A flat mesh whose triangles meet at the first corner."""
    points = np.array(corners, float)
    triangles = [(0, i, i + 1) for i in range(1, len(points) - 1)]
    normals = np.broadcast_to((0.0, 0.0, 1.0), points.shape)
    return _raster_mesh(points, normals, triangles, quartered, False)


def _disc(count: int) -> Floats:
    """The corners of a fan of radius 1."""
    angles = np.linspace(0, 2 * np.pi, count + 1)
    return np.pad(np.stack([np.cos(angles), np.sin(angles)], -1), ((1, 0), (0, 1)))


def billboard_meshes() -> list[_core.RasterMesh]:
    """In the order of `Billboard`."""
    bar = [(0, -0.5, 0), (1, -0.5, 0), (1, 0.5, 0), (0, 0.5, 0)]
    return [_fan(bar), _fan([(0, -0.5, 0), (1, 0, 0), (0, 0.5, 0)]), _fan(_disc(16) / 2)]


def _mesh_of(form: AnyShape) -> _core.RasterMesh:
    if isinstance(form, Circle):
        return _fan(_disc(64), quartered="xy")
    # A plane counts as closed, so that a camera outside a room of planes sees into it.
    is_closed = form._dimensions == 3 and not isinstance(form, Mesh | HeightField)
    quartered = "xyz" if isinstance(form, Sphere) else "xz" if isinstance(form, Cylinder) else ""
    return _raster_mesh(*surface(form), quartered, is_closed)


class Solids:
    """Keeps one world's meshes for as long as its frames use them."""

    def __init__(self) -> None:
        self.meshes: list[_core.RasterMesh] = []  # The first is a wheel's.
        self._colliders: object = None
        self._chunker = Chunker()
        self._known: dict[AnyShape, _core.RasterMesh] = {}
        self._outlines: dict[AnyShape, Floats] = {}

    def instances(self, frame: RenderFrame, camera: RenderCamera) -> Instances:
        """Their meshes are numbered as in `meshes`."""
        self._update(frame)
        rows, is_static, is_plane = self._rows, self._is_static, self._is_plane
        poses, colors = frame.poses[rows].astype(float), frame.colors[rows]
        axes = rotation_axes(poses)
        origins = poses[:, :3] + (self._offsets[:, None] @ axes)[:, 0]
        if is_plane.any():
            normals = axes[is_plane, 1]
            heights = (normals * (camera.target - origins[is_plane])).sum(axis=1, keepdims=True)
            origins[is_plane] = camera.target - normals * heights
            axes[is_plane] *= _PLANE_SPANS * max(camera.span, camera.distance) / PLANE_SIZE
        table = _placed(camera, axes * self._scales[:, :, None], origins, colors)
        table["mesh"], table["group"] = self._mesh_numbers, self._groups
        is_ground, is_clear = (colors == GROUND).all(axis=1), colors[:, 3] < 255
        table["style"] = is_clear * Style.BLENDED
        if camera.is_2d:
            table["placement"][..., 2] = 0
            table["placement"][:, 3, 2] = np.where(is_static, STATIC_LAYER, BODY_LAYER) * ~is_clear
            table["outline"][is_ground] = _FLAT_GROUND_OUTLINE
        else:
            casts = ~is_clear & ~is_plane
            style = Style.LIT + is_ground * Style.CHEQUERED + casts * Style.CASTS_SHADOW
            table["style"] += style.astype(np.uint32)
            table["color"][is_ground, :3] *= _LIT_GROUND
            table["outline"][is_static] = _STATIC_OUTLINE
            table["outline"][is_plane] = 1
        _outline_the_dark(table, colors, ~is_clear & ~is_plane)
        table = table[frame.visible[rows]]
        if len(frame.wheels.poses):
            return np.concatenate([table, _wheels(frame, camera)])
        return table

    def edges(self, frame: RenderFrame) -> tuple[Floats, NDArray[np.uint8]]:
        """The outlines and colours of chains, which have no area, and of what is translucent."""
        is_edged = (frame.colors[self._rows, 3] < 255) & ~self._is_plane | self._is_chain
        known, self._outlines = self._outlines, {}
        segments: list[NDArray[Any]] = [np.empty((0, 2, 3))]
        colors = [np.empty((0, 4), np.uint8)]
        for piece in np.flatnonzero(is_edged & frame.visible[self._rows]):
            form, row = self._forms[piece], self._rows[piece]
            known[form] = self._outlines[form] = known[form] if form in known else outline(form)
            local = known[form].reshape(-1, 3) * self._scales[piece] + self._offsets[piece]
            pose = frame.poses[row : row + 1].astype(float)
            segments.append(transform_points(pose, local).reshape(-1, 2, 3))
            colors.append(np.tile(frame.colors[row], (len(known[form]), 1)))
        return np.concatenate(segments), np.concatenate(colors)

    def specks(
        self, frame: RenderFrame, camera: RenderCamera, pixels: float
    ) -> tuple[Floats, NDArray[np.uint8]]:
        """The places and colours of the bodies that would look less than `pixels` across."""
        rows = self._main_rows[frame.visible[self._main_rows]]
        poses = frame.poses[rows].astype(float)
        points = transform_points(poses, self._centres[rows, None])[:, 0]
        pixel = camera.span / camera.size[1]
        if not camera.is_orthographic:
            pixel = pixel * (camera.eye - points) @ camera.axes[2] / camera.distance
        is_speck = self._sizes[rows] < pixels * pixel
        return points[is_speck], frame.colors[rows[is_speck]]

    def _update(self, frame: RenderFrame) -> None:
        """Each array has a row for each piece: a collider, or a chunk of a large grid."""
        if frame.colliders is self._colliders:
            return
        pieces = self._chunker.cut((collider.id, collider.shape) for collider in frame.colliders)
        units = [unit_form(chunk.shape) for _, chunk in pieces]
        numbers: dict[AnyShape, int] = {UNIT_WHEEL: 0}
        self._forms = [form for form, _ in units]
        self._mesh_numbers = [numbers.setdefault(form, len(numbers)) for form in self._forms]
        self._known = {form: self._known.get(form) or _mesh_of(form) for form in numbers}
        self.meshes = list(self._known.values())
        self._rows = np.array([row for row, _ in pieces], np.intp)
        self._offsets = np.array([chunk.offset for _, chunk in pieces], float).reshape(-1, 3)
        self._scales = np.array([scale for _, scale in units], float).reshape(-1, 3)
        self._is_plane = np.array([isinstance(form, Plane) for form in self._forms], bool)
        self._is_chain = np.array([isinstance(form, Chain) for form in self._forms], bool)
        body_ids = np.array([collider.body_id for collider in frame.colliders], np.int64)
        self._is_static = body_ids[self._rows] == 0
        # Of two groups that meet, the higher is outlined: bodies before scenery, planes never.
        scenery = ~self._is_plane * (1 + self._rows)
        self._groups = np.where(
            self._is_static, scenery, _BODY_GROUPS + body_ids[self._rows] % 2**30
        )
        boxes = np.zeros((len(body_ids), 2, 3))
        for row in np.flatnonzero(body_ids):
            boxes[row] = local_box(frame.colliders[row].shape)
        self._centres, self._sizes = boxes[:, 0], 2 * boxes[:, 1].max(axis=1)
        # A body's largest collider stands for it.
        order = np.argsort(-self._sizes, kind="stable")
        ids, firsts = np.unique(body_ids[order], return_index=True)
        self._main_rows = order[firsts[ids != 0]]
        self._colliders = frame.colliders


def _placed(camera: RenderCamera, axes: Floats, origins: Floats, colors: Any) -> Instances:
    table = np.zeros(len(origins), INSTANCE)
    table["placement"][:, :3] = axes @ camera_axes(camera)
    table["placement"][:, 3] = to_camera(camera, origins)
    table["color"] = np.divide(colors, 255)
    table["outline"] = _OUTLINE
    return table


def _outline_the_dark(table: Instances, colors: Any, is_outlined: NDArray[np.bool_]) -> None:
    is_dark = (brightness(colors) < DARK) & is_outlined
    lifted = np.maximum(colors[is_dark, :3], _BLACK)
    table["color"][is_dark, :3] = lifted / 255
    table["outline"][is_dark] = 1 + _LIGHTER / brightness(lifted)


def soft_solids(
    frame: RenderFrame, camera: RenderCamera, pen: float
) -> tuple[list[_core.RasterMesh], Instances]:
    """A mesh and an instance for each visible soft body. `pen` is a thin line's pixels."""
    bodies = [body for body in frame.soft_bodies if body.visible]
    colors = np.array([body.color for body in bodies], np.uint8).reshape(-1, 4)
    origins = np.array([body.positions[0] for body in bodies], float).reshape(-1, 3)
    table = _placed(camera, np.eye(3), origins, colors)
    meshes, pixel = [], camera.span / camera.size[1]
    for row, body in enumerate(bodies):
        shown = at_least(body, _THINNEST_ROPE * pen * pixel)
        vertices, normals, triangles = soft_surface(shown)
        is_closed = body.shape.kind != "cloth" and frame.dimensions == 3
        meshes.append(_raster_mesh(vertices - origins[row], normals, triangles, "", is_closed))
        table["group"][row] = _BODY_GROUPS + body.id % 2**30
    is_clear = colors[:, 3] < 255
    table["mesh"], table["style"] = np.arange(len(bodies)), is_clear * Style.BLENDED
    if camera.is_2d:
        table["placement"][..., 2] = 0
        table["placement"][:, 3, 2] = BODY_LAYER * ~is_clear
    else:
        table["style"] += (Style.LIT + ~is_clear * Style.CASTS_SHADOW).astype(np.uint32)
    _outline_the_dark(table, colors, ~is_clear)
    return meshes, table


def _wheels(frame: RenderFrame, camera: RenderCamera) -> Instances:
    poses = frame.wheels.poses.astype(float)
    axes = rotation_axes(poses) * wheel_scales(frame.wheels)[:, :, None]
    tyres = _placed(camera, axes, poses[:, :3], RUBBER)
    hubs = _placed(camera, axes * np.array(_HUB_SIZE)[:, None], poses[:, :3], _HUB)
    table = np.concatenate([tyres, hubs])
    table["group"] = 2**32 - 1 - np.tile(np.arange(len(poses)), 2)
    table["style"] = Style.LIT | Style.CASTS_SHADOW
    return table
