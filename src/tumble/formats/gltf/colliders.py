"""Reads a node's collider and trigger."""

import functools
from typing import Any

from msgspec.structs import replace

from tumble.formats.gltf import schema_physics as schema
from tumble.formats.gltf.deformation import NodeGeometry
from tumble.formats.gltf.document import Document
from tumble.formats.gltf.hierarchy import Hierarchy
from tumble.formats.gltf.legacy_extensions import PhysicsParts
from tumble.formats.gltf.library import Library
from tumble.formats.gltf.meshes import Meshes
from tumble.formats.gltf.shapes import ListedShape, read_shape
from tumble.scene import description as d
from tumble.scene.implicit_shapes import as_hull, keeps_its_type

_SHARED = "physics_material", "collision_filter"  # What a group lends to the colliders below it.


class Colliders:
    """Nodes must be read parents first, because a compound trigger claims nodes below it.

    Each collider's `compound` is an index into the file's nodes.
    """

    def __init__(
        self, document: Document, tree: Hierarchy, meshes: Meshes, parts: list[PhysicsParts | None]
    ) -> None:
        self._document = document
        self._tree = tree
        self._meshes = meshes
        self._parts = parts
        self._as_hull = functools.cache(as_hull)
        self._scaled: set[object] = set()
        self._compounds: dict[int, int] = {}
        self.of_nodes: list[NodeGeometry] = []
        self._has_groups = any(x and x.collider and not x.collider.has_shape for x in parts)

    def read(self, index: int, parts: PhysicsParts, library: Library) -> list[d.Collider]:
        found = []
        if parts.collider:
            collider = self._with_group(index, parts.collider) if parts.is_omi else parts.collider
            found.append(self._volume(index, collider, f"{parts.place}.collider", library))
        if parts.trigger:
            found.append(self._trigger(index, parts.trigger, f"{parts.place}.trigger", library))
        if parts.early_shape:
            found.append(
                self._legacy_shape(index, parts.early_shape, parts.early_shape_place, library)
            )
        return [each for each in found if each]

    def from_mesh(self, index: int) -> list[d.Collider]:
        """Makes a collider from the node's visible mesh, for a file that has no physics."""
        if self._document.gltf.nodes[index].mesh is None:
            return []
        collider = self._collider(index, ListedShape(self._meshes.of_node(index)))
        if collider is None:
            return []
        self.of_nodes.append(NodeGeometry(index, collider, None))
        return [collider]

    def _trigger(
        self, index: int, trigger: schema.Volume, place: str, library: Library
    ) -> d.Collider | None:
        if not (trigger.has_shape or trigger.nodes or library.is_omi):
            raise self._document.error(place, "a trigger needs `geometry` or `nodes`")
        if trigger.has_shape and trigger.nodes and not library.is_omi:
            raise self._document.error(place, "a trigger cannot have both `geometry` and `nodes`")
        for member in trigger.nodes:
            parts = self._document.item(self._parts, member, "node", f"{place}.nodes")
            if not (parts and parts.trigger and index in self._tree.ancestors(member)):
                fault = f"node {member} must be a descendant with a trigger of its own"
                raise self._document.error(f"{place}.nodes", fault)
            self._compounds[member] = self._compounds.get(index, index)
        if not trigger.has_shape:
            self._filter(trigger, place, library)
            return None
        collider = self._volume(index, trigger, place, library)
        if collider:
            collider.is_trigger = True
            collider.compound = self._compounds.get(index, self._area_above(index))
            if trigger.collision_filter < 0:
                collider.filter = self._filter_of_trigger(collider.compound, library)
        return collider

    def _filter_of_trigger(self, index: int | None, library: Library) -> d.Filter:
        parts = None if index is None else self._parts[index]
        if parts is None or parts.trigger is None:
            return d.Filter()
        return self._filter(parts.trigger, f"{parts.place}.trigger", library)

    def _with_group(self, index: int, collider: schema.Volume) -> schema.Volume:
        """Fills in the material and the filter from an OMI collider above that has no shape."""
        for ancestor in (index, *self._tree.ancestors(index)) if self._has_groups else ():
            if (parts := self._parts[ancestor]) is None:
                continue
            if parts.is_omi and (group := parts.collider) and not group.has_shape:
                unset = (name for name in _SHARED if getattr(collider, name) < 0)
                collider = replace(collider, **{name: getattr(group, name) for name in unset})
            if parts.motion:
                break
        return collider

    def _area_above(self, index: int) -> int | None:
        """Finds a Godot Area3D above: a trigger that lists nothing and owns all shapes below."""
        for ancestor in self._tree.ancestors(index):
            if parts := self._parts[ancestor]:
                trigger = parts.trigger
                if trigger and not (trigger.has_shape or trigger.nodes):
                    return ancestor
                if parts.motion:
                    break
        return None

    def _legacy_shape(
        self, index: int, early: schema.NodeShape, place: str, library: Library
    ) -> d.Collider | None:
        listed = early.collider if early.shape is None else early.shape
        if listed is None:
            shape = read_shape(self._document, self._meshes, early, place, is_omi=True)
        else:
            shape = self._document.item(library.shapes, listed, "shape", place)
        area, own = self._area_above(index), self._parts[index]
        is_in_area = area is not None or bool(own and own.trigger)
        filter_ = self._filter_of_trigger(index if area is None else area, library)
        shape = shape._replace(is_trigger=shape.is_trigger or is_in_area)
        collider = self._collider(index, shape, compound=area, filter=filter_)
        if collider and listed is not None:
            library.shape_users[listed].append((index, collider))
        return collider

    def _volume(
        self, index: int, volume: schema.Volume, place: str, library: Library
    ) -> d.Collider | None:
        item = self._document.item
        material = None
        if volume.physics_material >= 0:
            material_place = f"{place}.physicsMaterial"
            material = item(library.materials, volume.physics_material, "material", material_place)
        filter_ = self._filter(volume, place, library)
        if volume.geometry:
            shape = self._geometry(index, volume.geometry, f"{place}.geometry", library)
        elif volume.shape >= 0:
            shape = item(library.shapes, volume.shape, "shape", f"{place}.shape")
        elif library.is_omi:  # It only groups the colliders below it.
            return None
        else:
            raise self._document.error(place, "a collider needs `geometry`")
        if collider := self._collider(index, shape, material=material, filter=filter_):
            library.material_users[volume.physics_material].append(index)
            listed = volume.geometry.shape if volume.geometry else volume.shape
            if listed is not None:
                library.shape_users[listed].append((index, collider))
            elif volume.geometry and volume.geometry.node is not None:
                self.of_nodes.append(NodeGeometry(index, collider, volume.geometry.node))
        return collider

    def _filter(self, volume: schema.Volume, place: str, library: Library) -> d.Filter:
        if volume.collision_filter < 0:
            return d.Filter()
        place += ".collisionFilter"
        return self._document.item(library.filters, volume.collision_filter, "filter", place)

    def _geometry(
        self, index: int, geometry: schema.Geometry, place: str, library: Library
    ) -> ListedShape:
        match geometry.shape, geometry.node, geometry.mesh:
            case int(listed), None, None:
                found = self._document.item(library.shapes, listed, "shape", f"{place}.shape")
            case None, int(node), None:
                found = ListedShape(self._meshes.of_tree(node, index, f"{place}.node"))
            case None, None, int(mesh):
                found = ListedShape(self._meshes.by_index(mesh, f"{place}.mesh"))
            case _:
                raise self._document.error(place, "it needs exactly one of shape, node and mesh")
        # A plane is convex already, and its hull would have a back.
        if geometry.convex_hull and isinstance(found.shape, d.Mesh) and not found.one_sided:
            return found._replace(shape=self._meshes.hull(found.shape))
        return found

    def _collider(self, index: int, found: ListedShape, **settings: Any) -> d.Collider | None:
        label, frame, shape = self._tree.label(index), self._tree.world[index], found.shape
        if shape is None:
            self._document.warn(label, "it has no collider, as its shape was left out")
            return None
        if not keeps_its_type(shape, frame):
            shape = self._as_hull(shape)
        if isinstance(shape, d.Mesh | d.ConvexHull):
            size = shape.triangles.size if isinstance(shape, d.Mesh) else len(shape.points)
            if size == 0:
                self._document.warn(label, "it has no collider, as its mesh has no triangles")
                return None
            if (key := (shape, frame.scale, frame.shear)) not in self._scaled:
                self._scaled.add(key)  # The engine copies a shape for each scale.
                self._document.count_elements(size, label, "scaled")
        return d.Collider(
            shape=shape, is_trigger=found.is_trigger, one_sided=found.one_sided, **settings
        )
