"""Draws a render frame as lines in Panda3D's scene graph."""

from typing import Any

import numpy as np
from direct.showbase import ShowBaseGlobal
from numpy.typing import ArrayLike, NDArray
from panda3d.core import (
    ColorAttrib,
    Geom,
    GeomLines,
    GeomNode,
    GeomVertexData,
    GeomVertexFormat,
    NodePath,
)

from tumble.adapters._scene_graph.links import Links
from tumble.physics import Cylinder, Plane, Vector3, World
from tumble.physics.shapes import AnyShape
from tumble.rendering import ColliderState, FrameExtractor, RenderFrame, debug_draw, lines, meshes
from tumble.rendering.debug_colors import STATE_COLORS
from tumble.rendering.palette import parsed
from tumble.rendering.soft_shapes import soft_wireframe
from tumble.scene import Scene

_THICKNESS = 2  # Pixels.
_MARK = 0.15  # m: the size of a contact's mark.
_GRID = 20  # m from its origin to which an endless plane is ruled.
_WHITE = "#ebeef5"
# The debugger's colour for what is static is a dark fill, which would be lost as a line.
_COLORS = {**STATE_COLORS, ColliderState.STATIC: "#9aa7bd"}
_TINTS = {state: tuple(part / 255 for part in parsed(color)) for state, color in _COLORS.items()}
_VERTEX = np.dtype([("point", np.float32, 3), ("color", np.uint8, 4)])
_WHEEL = meshes.outline(Cylinder(1, 1))


class DebugLines:
    """A node for each collider, whose outline is made once, and one for all that is made anew."""

    def __init__(self, subject: World | Scene, world: World, root: Any) -> None:
        self._world = world
        self._extractor = FrameExtractor(subject)
        self.node = NodePath.attach_new_node(root, "Tumble's debug lines")
        for turn_off in ("set_light_off", "set_texture_off", "set_shader_off", "set_fog_off"):
            getattr(self.node, turn_off)(1)
        self.node.set_render_mode_thickness(_THICKNESS)
        self.node.set_bin("fixed", 0)  # After the models, so that lines can show through them.
        self._loose = self.node.attach_new_node(GeomNode("joints, wheels and marks")).node()
        self._loose.set_attrib(ColorAttrib.make_vertex())
        self._paths: dict[int | None, Any] = {}  # By the collider's id.
        self._shared: dict[AnyShape, Any] = {}
        self._left_out: int | None = None
        self._last: RenderFrame | None = None

    def draw(self, contacts: bool, through: bool, left_out: int | None) -> None:
        """`left_out` is the id of a collider."""
        frames = self._extractor.extract_all()
        self._draw_colliders(frames[0])
        if self._left_out in self._paths:
            self._paths[self._left_out].show()
        if left_out in self._paths:
            self._paths[left_out].hide()
        self._left_out = left_out
        self._draw_the_rest(frames, contacts)
        self.node.set_depth_test(not through)
        self.node.show()

    def _draw_colliders(self, frame: RenderFrame) -> None:
        for collider in frame.destroyed:
            self._paths.pop(collider.id).remove_node()
        for collider in frame.created:
            shape, scale = meshes.unit_form(collider.shape)
            path = self._paths[collider.id] = self.node.attach_new_node(GeomNode(collider.name))
            path.node().add_geom(self._outline(shape, is_shared=shape is not collider.shape))
            path.set_scale(*scale)
        is_changed = np.ones(len(frame.colliders), bool)
        if (last := self._last) is not None and last.colliders is frame.colliders:
            is_changed = (frame.poses != last.poses).any(axis=1) | (frame.states != last.states)
        self._last = frame
        for row in np.flatnonzero(is_changed).tolist():
            path, (*position, x, y, z, w) = self._paths[frame.colliders[row].id], frame.poses[row]
            path.set_pos_quat(tuple(position), (w, x, y, z))
            path.set_color(_TINTS[frame.states[row]])

    def _outline(self, shape: AnyShape, is_shared: bool) -> Any:
        if not is_shared:
            return _geom(_grid() if isinstance(shape, Plane) else meshes.outline(shape), 255)
        if shape not in self._shared:
            self._shared[shape] = _geom(meshes.outline(shape), 255)
        return self._shared[shape]

    def _draw_the_rest(self, frames: tuple[RenderFrame, ...], contacts: bool) -> None:
        frame = frames[0]
        rims = _WHEEL.reshape(-1, 3) * frame.wheels.sizes[:, None, [0, 1, 0]]
        wheels = lines.transform_points(frame.wheels.poses, rims).reshape(-1, 2, 3)
        parts: list[tuple[NDArray[Any], ArrayLike]] = [
            (segments, parsed(_WHITE)) for segments in (frame.joints, frame.ropes, wheels)
        ]
        for body in frame.soft_bodies:
            parts.append((soft_wireframe(body), parsed(_COLORS[ColliderState(body.state)])))
        parts += (each.lines for each in frames)
        if contacts:
            marks = debug_draw.contacts(self._world, _MARK)
            parts += ((mark.segments, parsed(mark.color)) for mark in marks)
        self._loose.remove_all_geoms()
        for segments, colors in parts:
            if len(segments):
                self._loose.add_geom(_geom(segments, colors))


def _geom(segments: NDArray[Any], colors: ArrayLike) -> Any:
    """From segments (n, 2, 3), and one colour for all or one for each."""
    vertices = np.empty(segments.shape[:2], _VERTEX)
    vertices["point"] = segments
    vertices["color"] = np.broadcast_to(colors, (len(segments), 4))[:, None]
    table = GeomVertexData("lines", GeomVertexFormat.get_v3c4(), Geom.UH_static)
    table.modify_array_handle(0).copy_data_from(vertices.tobytes())
    primitive = GeomLines(Geom.UH_static)
    primitive.add_consecutive_vertices(0, vertices.size)
    geom = Geom(table)
    geom.add_primitive(primitive)
    return geom


def _grid() -> NDArray[Any]:
    along_x = np.array([((-_GRID, 0, z), (_GRID, 0, z)) for z in range(-_GRID, _GRID + 1, 2)])
    return np.vstack([along_x, along_x[..., ::-1]])


def own_capsule(links: Links, root: Any) -> int | None:
    """The id of the collider of the character that the camera looks out of."""
    camera: Any = getattr(getattr(ShowBaseGlobal, "base", None), "cam", None)
    body = None if camera is None else links.body_of(camera)
    if body is None or not (character := body._character):
        return None
    eyes = Vector3(*camera.get_pos(root))
    # The capsule is a step ahead of the camera, so "inside" has to allow for that.
    is_inside = eyes.distance(character.collider.closest_point(eyes)) < character.radius
    return character.collider.id if is_inside else None
