"""Lays out a scene's objects, bodies and colliders as glTF nodes, with meshes for the colliders."""

import functools
from typing import Any

import numpy as np

from tumble.formats.gltf.output import INDICES, VERTICES, Json, Output
from tumble.physics import Tilemap
from tumble.physics.body import AnyBody, BodyBase
from tumble.physics.collider import AnyCollider
from tumble.physics.shapes import AnyShape
from tumble.physics.world import AnyWorld
from tumble.rendering.meshes import surface
from tumble.rendering.palette import Rgba, color_of, is_shown
from tumble.scene.conversion.omissions import Omissions
from tumble.scene.conversion.values import described
from tumble.scene.frame import ORIGIN, Frame
from tumble.scene.game_object import GameObject
from tumble.scene.implicit_shapes import keeps_its_type
from tumble.scene.mounts import live_mounts
from tumble.scene.planar import engine_pose, is_near, scene_pose
from tumble.scene.scene import Scene

SOFT_BODIES = "ropes, cloth and soft solids"  # As a warning names them: glTF has none.


class Layout:
    """A glTF node holds one collider and scales it, so most colliders need a node of their own."""

    def __init__(self, subject: Scene | AnyWorld, output: Output, lost: Omissions) -> None:
        self._output, self._lost = output, lost
        self.nodes: dict[Any, int] = {}  # Of objects, bodies and colliders.
        self.shapes: dict[AnyCollider, AnyShape] = {}  # In the space of the collider's node.
        self._unscaled: dict[int, int] = {}
        self._primitive = functools.cache(self._make_primitive)
        self.worlds = subject._worlds if isinstance(subject, Scene) else [subject]
        objects = subject.objects if isinstance(subject, Scene) else ()
        self.objects = [
            transform.game_object
            for root in objects
            if root.transform.parent is None
            for transform in root.transform._subtree()
        ]
        for thing in self.objects:
            self._add_object(thing)
        for world in self.worlds:
            for body in world.rigidbodies:
                if body not in self.nodes:
                    pose = scene_pose(body.position, body.rotation)
                    self.nodes[body] = output.node(None, body.name, *pose)
        for world in self.worlds:
            for collider in filter(is_enabled, world.colliders):
                self._add_collider(collider)

    def frame_of(self, body: AnyBody) -> Frame:
        """The world frame of a body's node."""
        if body._game_object is not None:
            return body._game_object.transform._frame()  # type: ignore[no-any-return]
        return Frame(*scene_pose(body.position, body.rotation), ORIGIN.scale)

    def _add_object(self, thing: GameObject) -> None:
        transform = thing.transform
        above = self.nodes.get(transform.parent and transform.parent.game_object)
        index = self._output.node(above, thing.name, *transform._current_local()[:3])
        self.nodes[thing] = index
        if thing.rigidbody is not None:
            self.nodes[thing.rigidbody] = index
        offset = transform._offset
        for mount in live_mounts(thing)[:1]:
            collider, shape = mount.collider, mount.shape
            pose = collider.position, collider.rotation
            if (
                shape._dimensions == 3
                and collider.name == thing.name
                and is_near(pose, engine_pose(offset, 3))
                and collider.shape == thing.scene._scaled(shape, offset.scale, offset.shear)
                and keeps_its_type(described(shape), offset)
            ):
                self.nodes[collider], self.shapes[collider] = index, shape

    def _add_collider(self, collider: AnyCollider) -> None:
        owner, body = collider.game_object, collider.rigidbody
        if collider not in self.nodes:
            self.shapes[collider] = collider.shape
            is_whole_body = body is not None and owner is None and body.colliders[0] is collider
            if is_whole_body and is_near((collider.position, collider.rotation), ORIGIN[:2]):
                self.nodes[collider] = self.nodes[body]
            else:
                pose = scene_pose(collider.position, collider.rotation)
                self.nodes[collider] = self.place(collider.name, body, *pose, near=owner)
        if not collider.is_trigger and is_shown(owner, assets=False):
            mesh = self.mesh(self.shapes[collider], color_of(collider))
            if mesh is not None:
                self._output.lists["nodes"][self.nodes[collider]]["mesh"] = mesh

    def place(
        self, name: str, body: AnyBody | None, position: Any, rotation: Any, near: Any = None
    ) -> int:
        """Adds an unscaled node at a pose in a body's space, as a child of `near` if possible."""
        for holder in (near, body._game_object if body else None):
            if holder is None or holder.transform._body() is not body:
                continue
            frame = holder.transform._offset
            if frame.shear is None and all(frame.scale):
                inverse = frame.rotation.inverse
                if body is None or body._world._dimensions == 3:
                    position = position - frame.position
                else:  # A 2D collider stays at its object's depth.
                    position = position - (frame.position.x, frame.position.y, 0)
                parent = self._without_scale(holder, frame)
                return self._output.node(parent, name, inverse * position, inverse * rotation)
        if body is not None and body._game_object is not None:
            self._lost.add("the exact place of parts on a sheared or flattened body", body.name)
        return self._output.node(self.nodes.get(body), name, position, rotation)

    def _without_scale(self, thing: GameObject, frame: Frame) -> int:
        index = self.nodes[thing]
        if frame.scale != ORIGIN.scale and index not in self._unscaled:
            undone = *ORIGIN[:2], [1 / size for size in frame.scale]
            self._unscaled[index] = self._output.node(index, f"{thing.name} (unscaled)", *undone)
        return self._unscaled.get(index, index)

    def mesh(self, shape: AnyShape, color: Rgba | None = None) -> int | None:
        if (primitive := self._primitive(shape)) is None:
            return None
        if color is not None:
            material = _material(color, is_flat=shape._dimensions == 2)
            primitive = primitive | {"material": self._output.share("materials", material)}
        return self._output.share("meshes", {"primitives": [primitive]})

    def _make_primitive(self, shape: Any) -> Json | None:
        """Meshes and hulls get no normals, so viewers shade them flat and vertices stay shared."""
        accessor, attributes = self._output.accessor, {}
        if hasattr(shape, "triangles"):
            vertices, triangles = shape.vertices, shape.triangles
        else:
            vertices, normals, triangles = surface(shape)
            if not len(triangles) and isinstance(shape, Tilemap):
                return None
            if not len(triangles):  # A chain.
                line = accessor(np.insert(shape.points, 2, 0, axis=1), VERTICES)
                return {"attributes": {"POSITION": line}, "mode": 2 if shape.loop else 3}
            attributes["NORMAL"] = accessor(normals, VERTICES)
        attributes["POSITION"] = accessor(vertices, VERTICES)
        return {"attributes": attributes, "indices": accessor(triangles, INDICES)}


def is_enabled(part: Any) -> bool:
    """Whether a body or collider is simulated. A collider's body must be enabled too."""
    if isinstance(part, BodyBase):
        return bool(part._enabled)
    return bool(part.enabled and (part.rigidbody is None or part.rigidbody._enabled))


@functools.lru_cache(256)
def _material(color: Rgba, is_flat: bool) -> Json:
    srgb = np.array(color[:3]) / 255
    linear = np.where(srgb <= 0.04045, srgb / 12.92, ((srgb + 0.055) / 1.055) ** 2.4)
    factors = [*linear.round(4).tolist(), round(color[3] / 255, 4)]
    material: Json = {"pbrMetallicRoughness": {"baseColorFactor": factors, "metallicFactor": 0}}
    if color[3] < 255:
        material["alphaMode"] = "BLEND"
    return material | {"doubleSided": True} if is_flat else material
