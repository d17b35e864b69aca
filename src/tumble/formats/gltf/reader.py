"""Reads a glTF file into a description."""

from collections.abc import Callable
from functools import partial

from tumble.formats.files import Source
from tumble.formats.gltf import (
    bodies,
    extras,
    fields,
    joint_tracks,
    joints,
    legacy_extensions,
    names,
)
from tumble.formats.gltf.animation_reading import apply_animations
from tumble.formats.gltf.colliders import Colliders
from tumble.formats.gltf.deformation import Deformations
from tumble.formats.gltf.document import Document
from tumble.formats.gltf.extras_joints import FileJoint, JointChooser
from tumble.formats.gltf.gravity import apply_gravity
from tumble.formats.gltf.hierarchy import Hierarchy
from tumble.formats.gltf.joint_splitting import split_joint
from tumble.formats.gltf.library import Library, wheel_materials
from tumble.formats.gltf.meshes import Meshes
from tumble.formats.gltf.shapes import open_half_spaces
from tumble.formats.gltf.static_objects import StaticObjects
from tumble.formats.gltf.vehicles import Vehicles
from tumble.scene import description as d
from tumble.scene.conversion.values import described


def read_gltf(source: Source) -> d.Description:
    document = Document(source)
    fields.report_unread(document)
    tree = Hierarchy(document, skip_looks=True)
    meshes = Meshes(document, tree)
    try:
        description = _Reader(document, tree, meshes).read()
    finally:
        meshes.draco.close()
    description.warnings = source.warnings
    return description


class _Reader:
    """Nodes outside the scene are read too, to check them, and then left out."""

    def __init__(self, document: Document, tree: Hierarchy, meshes: Meshes) -> None:
        self._document, self._tree, self._meshes = document, tree, meshes
        self._libraries = {omi: Library(document, meshes, is_omi=omi) for omi in (False, True)}
        self._parts = [
            legacy_extensions.node_parts(node.extensions, tree.origins.get(i, i))
            for i, node in enumerate(document.gltf.nodes)
        ]
        self._colliders = Colliders(document, tree, meshes, self._parts)
        self._extras = extras.read_extras(document)
        # Maps the file's node indices to the description's.
        self._numbers = {old: n for n, old in enumerate(tree.in_scene)}
        self._in_body: set[int | None] = set()  # The nodes with a body at or above them.

    def read(self) -> d.Description:
        document, tree = self._document, self._tree
        read = {index: self._node(index) for index in tree.order}
        nodes = {index: read[index] for index in tree.in_scene}
        description = d.Description(source=str(document.source.path), nodes=list(nodes.values()))
        physical = {i for i, node in nodes.items() if node.colliders}
        if not any(self._parts) and self._extras is None:
            physical = self._apply_names(nodes)
        for index, parts in enumerate(self._parts):
            if parts and index not in nodes and index not in tree.origins:
                fault = "it has physics but is not in the scene, so was left out"
                document.warn(tree.label(index), fault)
            elif parts and parts.joint:
                physical.update(joints.ends_of(document, index, parts.joint, parts.joint_place))
        if self._extras is not None:
            extras.apply_extras(self._extras, description, nodes, document.source)
        apply_gravity(document, self._libraries[True], description, self._numbers)
        world = self._apply_animations(nodes, physical) if document.gltf.animations else None
        if self._extras is None:  # In our own exports a plane is the engine's solid one.
            open_half_spaces(description.nodes, [tree.world[index] for index in nodes])
        self._add_joints(description, nodes)
        materials = wheel_materials(self._libraries)
        vehicles = Vehicles(document, tree, nodes, self._carriers(nodes), materials)
        description.vehicles = vehicles.read()
        description.nodes += [world] if world else []
        return description

    def _apply_animations(self, nodes: dict[int, d.Node], physical: set[int]) -> d.Node | None:
        document, tree = self._document, self._tree
        kept = {id(collider) for node in nodes.values() for collider in node.colliders}
        geometries = [x for x in self._colliders.of_nodes if id(x.collider) in kept]
        deformations = Deformations(document, tree, self._meshes, geometries)
        return apply_animations(
            document, tree, nodes, self._parts, physical, deformations, self._libraries
        )

    def _apply_names(self, nodes: dict[int, d.Node]) -> set[int]:
        """Makes colliders of the meshes. Returns the nodes that have them on a body."""
        tree = self._tree
        for index, node in nodes.items():
            node.colliders = self._colliders.from_mesh(index)
        # A name speaks for each of its node's instances.
        groups = set(tree.origins.values())
        marked = ["" if i in groups else tree.names[tree.origins.get(i, i)] for i in nodes]
        frames = [tree.world[index] for index in nodes]
        names.apply_names(list(nodes.values()), frames, self._document.warn, marked)
        carriers = self._carriers(nodes)
        return {i for i, node in nodes.items() if node.colliders and carriers[i] is not None}

    def _carriers(self, nodes: dict[int, d.Node]) -> dict[int | None, int | None]:
        """For each of the file's nodes in the scene, the description's node whose body moves it."""
        carriers: dict[int | None, int | None] = {None: None}
        for index, node in nodes.items():
            carriers[index] = (
                self._numbers[index] if node.body else carriers[self._tree.parents[index]]
            )
        return carriers

    def _add_joints(self, description: d.Description, nodes: dict[int, d.Node]) -> None:
        document, tree, carriers = self._document, self._tree, self._carriers(nodes)
        found: list[FileJoint] = []
        static_objects = StaticObjects(document, tree, self._parts, nodes)
        played: dict[int, Callable[[list[d.Joint]], None]] = {}  # By the identity of an end.
        for index in tree.order:
            if not (parts := self._parts[index]) or parts.joint is None:
                continue
            library, place = self._libraries[parts.is_omi], parts.joint_place
            script = joint_tracks.script_of(nodes[index]) if index in nodes else None
            joint = joints.read_joint(
                document, tree, library, index, parts.joint, place, carriers.get, script
            )
            if joint is None or index not in nodes:
                continue
            listed = parts.joint.joint
            # An animated joint must not give way to its twin in the extras, which is not played.
            found.append(
                FileJoint(joint, None if listed is None or script else library.written[listed])
            )
            ends = joints.ends_of(document, index, parts.joint, place)
            is_switched = script is not None and "joint/enableCollision" in script.fields["tracks"]
            pairs = (
                static_objects.pairs_of(joint, ends)
                if is_switched or not joint.enable_collision
                else []
            )
            description.ignored_pairs += [] if joint.enable_collision else pairs
            if script:
                played[id(joint.a)] = partial(
                    joint_tracks.hand_over, script, pairs=pairs, prefix=f"{index}:joint"
                )
        chosen: list[d.AnyJoint] = [each.joint for each in found]
        if self._extras is not None and self._extras.joints is not None:
            chooser = JointChooser(document, description.nodes, [tree.world[i] for i in nodes])
            chosen = chooser.choose(self._extras.joints, found)
        for item in chosen:
            if not isinstance(item, d.Joint):
                description.joints.append(item)
                continue
            description.joints += (pieces := split_joint(item))
            if id(item.a) in played:
                played[id(item.a)](pieces)

    def _node(self, index: int) -> d.Node:
        tree, parts = self._tree, self._parts[index]
        local, parent = tree.local[index], tree.parents[index]
        node = d.Node(
            name=tree.names[index],
            place=tree.label(index),
            parent=None if parent is None else self._numbers.get(parent),
            position=described(local.position),
            rotation=described(local.rotation),
            scale=described(local.scale),
        )
        if parts and parts.motion:
            node.body = bodies.read_body(
                self._document,
                parts.motion,
                parts.motion_place,
                tree.world[index],
                is_omi=parts.is_omi,
                is_inside_body=parent in self._in_body,
            )
        if node.body or parent in self._in_body:
            self._in_body.add(index)
        if parts:
            node.colliders = self._colliders.read(index, parts, self._libraries[parts.is_omi])
            for collider in node.colliders:
                if isinstance(collider.compound, int):
                    collider.compound = self._numbers.get(collider.compound)
        return node
