"""Draws one world in a viser scene. Colliders with the same unit shape share an instanced mesh."""

import functools
import itertools
import math
from collections.abc import Callable, Collection, Iterable
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from tumble.debugger.server import viser
from tumble.physics import Chain, Circle, Plane
from tumble.physics.grid import Grid
from tumble.physics.shapes import AnyShape
from tumble.rendering.chunks import Chunker
from tumble.rendering.debug_colors import Scheme, debug_colors
from tumble.rendering.debug_draw import ColoredLines
from tumble.rendering.frame import ColliderState, RenderCollider, RenderFrame
from tumble.rendering.lines import Points, transform_points
from tumble.rendering.meshes import outline, surface, unit_form
from tumble.rendering.palette import parsed, shaded
from tumble.rendering.soft_shapes import RenderSoftBody, soft_outline, soft_surface

_FIXED, _MOVABLE, _TRIGGER = range(3)
_KINDS = np.array([_FIXED, _FIXED, _MOVABLE, _MOVABLE, _TRIGGER], np.uint8)  # By `ColliderState`.
_MAX_EDGES = 12_000  # Of one shape. More would hide it.
_MAX_SEGMENTS = 100_000
_RIBBON = 0.03  # m. A chain's half-width, so that it can be seen and clicked.
_GRID = 60  # m. The half-extent of the grid on a plane.
_GRID_PIECE = 4  # m
_HIGHLIGHT = np.array((255, 244, 190), np.float32)
_DOT_COLOR = 242, 244, 248  # No state's colour, since a frame does not tell a particle's state.
_LINEAR = (255 * (np.arange(256) / 255) ** 2.2).round().astype(np.uint8)

Part = RenderCollider | RenderSoftBody
Click = Callable[[Part, Any], None]


class Canvas:
    """Draws a world's frames under the scene node `name`.

    `on_click` and `on_drag` get the part and viser's event. Only dynamic parts can be dragged.
    """

    def __init__(
        self,
        scene: viser.SceneApi,
        name: str = "/world",
        *,
        on_click: Click | None = None,
        on_drag: Click | None = None,
    ) -> None:
        self.scene, self.name = scene, name
        self.on_click, self.on_drag = on_click, on_drag
        self._meshes: dict[tuple[AnyShape, int], _InstancedMesh] = {}
        self._numbers = itertools.count()
        self._chunker = Chunker()
        self._parts: tuple[RenderCollider, ...] | None = None
        self._kinds = np.empty(0, np.uint8)
        self._dots: Any = None  # Created with the first body that has no collider.
        self._soft: dict[int, _SoftMesh] = {}  # By id.

    def draw(
        self,
        frame: RenderFrame,
        scheme: Scheme = "state",
        chosen: Collection[int] = (),
        see_through: bool = False,
    ) -> None:
        """Sends only what has changed. `chosen` holds the ids of the parts to highlight."""
        kinds = _KINDS[frame.states]
        if frame.colliders is not self._parts or not np.array_equal(kinds, self._kinds):
            self._regroup(frame, kinds)
        colors = debug_colors(scheme, frame.states, frame.islands, self._layers) * self._shades
        if chosen:
            colors[np.isin(self._ids, list(chosen))] = _HIGHLIGHT
        for mesh in self._meshes.values():
            mesh.show(frame, colors)
            mesh.fade(see_through and frame.dimensions == 3)
        self._draw_dots(frame)
        self._draw_soft_bodies(frame, scheme, chosen, see_through and frame.dimensions == 3)

    def _draw_soft_bodies(
        self, frame: RenderFrame, scheme: Scheme, chosen: Collection[int], is_faded: bool
    ) -> None:
        bodies = [body for body in frame.soft_bodies if len(body.shape.indices)]
        for key in self._soft.keys() - {body.id for body in bodies}:
            self._soft.pop(key).remove()
        states = np.array([body.state for body in bodies], np.uint8)
        layers = np.array([body.layer for body in bodies], np.intp)
        for body, color in zip(bodies, debug_colors(scheme, states, None, layers), strict=True):
            if body.id not in self._soft:
                self._soft[body.id] = _SoftMesh(self, f"{self.name}/{next(self._numbers)}")
            self._soft[body.id].show(
                frame, body, _HIGHLIGHT if body.id in chosen else color, is_faded
            )

    def _draw_dots(self, frame: RenderFrame) -> None:
        """Draws the bodies that have no collider. `client/camera.js` gives the dots their size."""
        points = frame.particles.positions + np.array((0, 0, depth(frame, 5)), np.float32)
        if self._dots is not None:
            self._dots.visible = len(points) > 0
            if len(points):
                self._dots.points = points
        elif len(points):
            self._dots = self.scene.add_point_cloud(
                f"{self.name}/dots",
                points,
                _DOT_COLOR,
                point_shape="circle",
                point_shading="flat",
                precision="float32",
            )

    def _regroup(self, frame: RenderFrame, kinds: NDArray[np.uint8]) -> None:
        """Groups the parts into instanced meshes, by unit shape and kind."""
        parts = self._parts = frame.colliders
        self._kinds = kinds
        self._ids = np.array([part.id for part in parts], np.uint64)
        self._layers = np.array([part.layer for part in parts], np.intp)
        white = np.full((len(parts), 4), 255, np.uint8)
        self._shades = shaded(frame._replace(colors=white))[:, :3] / np.float32(255)
        # Scenery is too dark for shades, and is told apart by its light outlines.
        self._shades[frame.states == ColliderState.STATIC] = 1
        groups: dict[tuple[AnyShape, int], list[tuple[float, ...]]] = {}
        for row, (shape, offset) in self._chunker.cut((part.id, part.shape) for part in parts):
            form, scale = (shape, (1, 1, 1)) if isinstance(shape, Grid) else _unit_form(shape)
            groups.setdefault((form, int(kinds[row])), []).append((row, *scale, *offset))
        for key in self._meshes.keys() - groups.keys():
            self._meshes.pop(key).remove()
        for key, members in groups.items():
            if key not in self._meshes:
                self._meshes[key] = _InstancedMesh(self, f"{self.name}/{next(self._numbers)}", *key)
            self._meshes[key].assign(parts, np.array(members))


_unit_form = functools.lru_cache(8192)(unit_form)


def _model(form: AnyShape, metre: float) -> tuple[Points, NDArray[np.intp], Points]:
    """Returns the vertices, the triangles and the edges that draw a unit shape."""
    (vertices, _, triangles), edges = surface(form), outline(form)
    if isinstance(form, Circle):  # A spoke shows its rotation.
        edges = np.vstack([edges, [[(0, 0, 0), (1, 0, 0)]]])
    elif isinstance(form, Plane):
        # In short pieces, since some software renderers drop a line that passes behind the eye.
        x, z = np.meshgrid(np.arange(-_GRID, _GRID + 1), np.arange(-_GRID, _GRID, _GRID_PIECE))
        starts = np.stack([x, np.zeros(x.shape), z], axis=-1).reshape(-1, 1, 3)
        lines = starts + np.array([(0, 0.003, 0), (0, 0.003, _GRID_PIECE)])
        vertices, edges = vertices * metre, np.vstack([lines, lines[..., ::-1]]) * metre
    elif isinstance(form, Chain):
        side = np.cross(edges[:, 1] - edges[:, 0], (0, 0, 1))[:, None]
        side *= _RIBBON * metre / np.maximum(np.linalg.norm(side, axis=2, keepdims=True), 1e-30)
        vertices = np.hstack([edges + side, edges - side]).reshape(-1, 3)
        triangles = (4 * np.arange(len(edges))[:, None] + (0, 1, 3, 0, 3, 2)).reshape(-1, 3)
    return vertices.astype(np.float32), triangles, edges.astype(np.float32)


class _InstancedMesh:
    """One instanced mesh and its outlines, for all the parts of one unit shape and kind."""

    def __init__(self, canvas: Canvas, name: str, form: AnyShape, kind: int) -> None:
        self._canvas, self._name, self._form, self._kind = canvas, name, form, kind
        self._mesh: Any = None
        self._outline: Any = None
        self._shown: Any = ()
        self._dragged: RenderCollider | None = None
        self._is_faded = False

    def assign(self, parts: tuple[RenderCollider, ...], members: NDArray[np.float64]) -> None:
        """Each member is a part's row, its scale, and the offset of its chunk."""
        self._rows, self._scales = members[:, 0].astype(np.intp), members[:, 1:4].astype(np.float32)
        self._offsets = members[:, None, 4:] if members[:, 4:].any() else None
        self._parts = [parts[row] for row in self._rows]

    def show(self, frame: RenderFrame, all_colors: NDArray[np.floating]) -> None:
        poses, colors = frame.poses[self._rows], all_colors[self._rows].astype(np.uint8)
        before = self._shown
        self._shown = (poses, colors, self._scales, self._offsets)
        if before and all(np.array_equal(*pair) for pair in zip(before, self._shown, strict=True)):
            return
        if self._offsets is not None:
            poses = poses.copy()
            poses[:, :3] = transform_points(poses, self._offsets).reshape(-1, 3)
        props = {
            "batched_positions": poses[:, :3].copy(),
            "batched_wxyzs": poses[:, [6, 3, 4, 5]].copy(),
            "batched_scales": self._scales,
        }
        gain = 0.5 if self._kind == _MOVABLE else 1.3 if isinstance(self._form, Plane) else 1.5
        fills, edges = linear(colors), linear(np.minimum(colors * gain, 255))
        if self._mesh is None:
            self._create(frame, props, fills, edges)
            return
        for node, node_colors in (self._mesh, fills), (self._outline, edges):
            if node is not None:
                for name, value in (props | {"batched_colors": node_colors}).items():
                    setattr(node, name, value)

    def fade(self, is_faded: bool) -> None:
        if self._kind == _MOVABLE and is_faded != self._is_faded:
            self._mesh.opacity, self._is_faded = 0.3 if is_faded else None, is_faded

    def remove(self) -> None:
        for node in filter(None, (self._outline, self._mesh)):
            node.remove()

    def _create(
        self, frame: RenderFrame, props: dict[str, Any], fills: Any, edge_colors: Any
    ) -> None:
        canvas = self._canvas
        vertices, triangles, edges = _model(self._form, frame.units_per_metre)
        add: Any = functools.partial(
            canvas.scene.add_batched_meshes_simple,
            **props,
            lod="off",
            side="double",
            cast_shadow=False,
            receive_shadow=False,
        )
        self._mesh = add(
            self._name,
            vertices,
            triangles,
            batched_colors=fills,
            opacity=0.22 if self._kind == _TRIGGER else None,
            position=(0, 0, depth(frame, self._kind)),
        )
        if 0 < len(edges) <= _MAX_EDGES:
            # viser cannot instance lines, so each edge is the wireframe of a triangle with no area.
            self._outline = add(
                f"{self._name} edges",
                edges.reshape(-1, 3),
                2 * np.arange(len(edges))[:, None] + (0, 1, 1),
                batched_colors=edge_colors,
                wireframe=True,
                position=(0, 0, depth(frame, self._kind + 0.5)),
            )
        if canvas.on_click:
            self._mesh.on_click(self._on_click)
        if canvas.on_drag and self._kind == _MOVABLE:
            self._mesh.on_drag(self._on_drag)

    def _part(self, event: Any) -> RenderCollider | None:
        parts, index = self._parts, event.instance_index
        return parts[index] if index is not None and 0 <= index < len(parts) else None

    # These are coroutines because viser runs only those in the order of their events.
    async def _on_click(self, event: Any) -> None:
        if (part := self._part(event)) and self._canvas.on_click:
            self._canvas.on_click(part, event)

    async def _on_drag(self, event: Any) -> None:
        if event.phase == "start":
            self._dragged = self._part(event)
        if self._dragged and self._canvas.on_drag:
            self._canvas.on_drag(self._dragged, event)


class _SoftMesh:
    """A soft body's mesh and its outline."""

    def __init__(self, canvas: Canvas, name: str) -> None:
        self._canvas, self._name = canvas, name
        self._mesh: Any = None
        self._outline = LineSet(canvas.scene, f"{name} edges", 1.5)
        self._body: RenderSoftBody | None = None
        self._look: object = None

    def show(self, frame: RenderFrame, body: RenderSoftBody, color: Any, is_faded: bool) -> None:
        look = tuple(linear(color).tolist()), 0.3 if is_faded else None
        if body is self._body and look == self._look:
            return
        last, self._body, self._look = self._body, body, look
        points, _, triangles = soft_surface(body)
        vertices, faces = points.astype(np.float32), triangles.astype(np.uint32)
        if last is None:
            self._create(frame, vertices, faces)
        else:
            self._mesh.vertices = vertices
            if last.shape is not body.shape:
                self._mesh.faces = faces
        self._mesh.color, self._mesh.opacity = look
        # A rope's middle shows where its tube is thinner than a pixel.
        edge = linear(color * (1 if body.shape.kind == "rope" else 0.5))
        self._outline.show(soft_outline(body), edge, depth(frame, _MOVABLE + 0.5))

    def remove(self) -> None:
        for node in filter(None, (self._outline.node, self._mesh)):
            node.remove()

    def _create(self, frame: RenderFrame, vertices: Any, faces: Any) -> None:
        canvas = self._canvas
        self._mesh = canvas.scene.add_mesh_simple(
            self._name,
            vertices,
            faces,
            side="double",
            cast_shadow=False,
            receive_shadow=False,
            position=(0, 0, depth(frame, _MOVABLE)),
        )
        if canvas.on_click:
            self._mesh.on_click(self._on_click)
        if canvas.on_drag:
            self._mesh.on_drag(self._on_drag)

    async def _on_click(self, event: Any) -> None:
        if self._body and self._canvas.on_click:
            self._canvas.on_click(self._body, event)

    async def _on_drag(self, event: Any) -> None:
        if self._body and self._canvas.on_drag:
            self._canvas.on_drag(self._body, event)


def depth(frame: RenderFrame, level: float) -> float:
    """Returns the z that puts a layer of a 2D frame in front of those with a lower `level`."""
    if frame.dimensions == 3:
        return 0.0
    return 0.01 * level * frame.units_per_metre * (-1 if frame.is_y_down else 1)


def linear(colors: ArrayLike) -> NDArray[np.uint8]:
    """Converts sRGB to linear colour, which the browser expects for instances and vertices."""
    return _LINEAR[np.asarray(colors).astype(np.uint8)]


class LineSet:
    """A scene node of coloured line segments."""

    def __init__(self, scene: viser.SceneApi, name: str, thickness: float = 2) -> None:
        self._scene, self._name, self._thickness = scene, name, thickness
        self.node: Any = None  # Created with the first segments.

    def show(self, points: Any, colors: Any, z: float) -> None:
        """Shows segments, with a linear colour for each end. Only a new node is placed at `z`."""
        if self.node is not None:
            self.node.visible = len(points) > 0
            if len(points):
                self.node.points, self.node.colors = points, colors
        elif len(points):
            self.node = self._scene.add_line_segments(
                self._name,
                points,
                colors,
                thickness=self._thickness,
                thickness_units="screen",
                position=(0, 0, z),
            )

    def draw(self, strokes: Iterable[ColoredLines], z: float = 0) -> int:
        """Draws the segments, thinned out if there are too many. Returns how many were dropped."""
        every = [each for each in strokes if len(each.segments)]
        if not every:
            self.show((), (), z)
            return 0
        points = np.concatenate([each.segments for each in every], dtype=np.float32)
        colors = linear([parsed(each.color)[:3] for each in every])
        colors = colors.repeat([2 * len(each.segments) for each in every], axis=0).reshape(-1, 2, 3)
        stride = math.ceil(len(points) / _MAX_SEGMENTS)
        self.show(points[::stride], colors[::stride], z)
        self.node.position = (0, 0, z)  # It changes when a scene gains a 2D world.
        return len(points) - len(points[::stride])
