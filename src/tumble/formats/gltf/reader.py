"""Reads a glTF file into a description."""

import re

from tumble.formats.files import Source
from tumble.formats.gltf import bodies, extras, joints, legacy_extensions, names
from tumble.formats.gltf.colliders import Colliders
from tumble.formats.gltf.document import Document
from tumble.formats.gltf.hierarchy import Hierarchy
from tumble.formats.gltf.library import Library
from tumble.formats.gltf.meshes import Meshes
from tumble.scene import description as d
from tumble.scene.conversion.values import described

_READ = re.compile(
    r"KHR_(physics_rigid_bodies|rigid_bodies|implicit_shapes|collision_shapes|mesh_quantization)"
    r"|OMI_(physics_(body|shape|joint)|collider)"
)
_ABOUT_PHYSICS = re.compile(r"physics|rigid|colli|vehicle|gpu_instancing", re.IGNORECASE)
# Compression is an error only where a collider needs the compressed data.
_ABOUT_RENDERING = re.compile(
    r"material|texture|light|audio|compression|visibility|xmp", re.IGNORECASE
)


def read_gltf(source: Source) -> d.Description:
    document = Document(source)
    _report_extensions(document)
    reader = _Reader(document)
    description = d.Description(
        source=str(source.path), nodes=reader.nodes(), joints=reader.joints()
    )
    reader.report_what_is_left_out()
    if own := _own_extras(document):
        extras.apply_extras(own, description, reader.numbers, source)
    description.warnings = source.warnings
    return description


def _own_extras(document: Document) -> object:
    gltf = document.gltf
    is_ours = gltf.asset.generator.startswith("Tumble ") and isinstance(gltf.extras, dict)
    return gltf.extras.get("tumble") if is_ours else None


class _Reader:
    """Nodes outside the scene are read too, to check them, and then left out."""

    def __init__(self, document: Document) -> None:
        self._document = document
        self._tree = tree = Hierarchy(document)
        meshes = Meshes(document, tree)
        self._libraries = {omi: Library(document, meshes, is_omi=omi) for omi in (False, True)}
        self._parts = [
            legacy_extensions.node_parts(node.extensions, i)
            for i, node in enumerate(document.gltf.nodes)
        ]
        self._colliders = Colliders(document, tree, meshes, self._parts)
        # Maps the file's node indices to the description's.
        self.numbers: dict[d.Key | None, int] = {old: n for n, old in enumerate(tree.in_scene)}
        # For each node, the nearest node at or above it that has a body.
        self._body_nodes: dict[int | None, int | None] = {None: None}

    def nodes(self) -> list[d.Node]:
        tree = self._tree
        nodes = {index: self._node(index) for index in tree.order}
        in_scene = [nodes[index] for index in tree.in_scene]
        if not any(self._parts) and not _own_extras(self._document):
            for index in tree.in_scene:
                nodes[index].colliders = self._colliders.from_mesh(index)
            names.apply_names(in_scene, [tree.world[i] for i in tree.in_scene], self._document.warn)
        return in_scene

    def joints(self) -> list[d.AnyJoint]:
        found: list[d.AnyJoint] = []
        for index in self._tree.order:
            if (parts := self._parts[index]) and parts.joint:
                joint = joints.read_joint(
                    self._document,
                    self._tree,
                    self._libraries[parts.is_omi],
                    index,
                    parts.joint,
                    parts.joint_place,
                    lambda node: self.numbers.get(self._body_nodes[node]),
                )
                if joint and index in self.numbers:
                    found.append(joint)
        return found

    def report_what_is_left_out(self) -> None:
        tree, warn = self._tree, self._document.warn
        animated = {
            channel.target.node
            for animation in self._document.gltf.animations
            for channel in animation.channels
        } - {None}
        for index in tree.order:
            is_animated = index in animated or tree.parents[index] in animated
            if is_animated:
                animated.add(index)
            if self._parts[index] and index not in self.numbers:
                warn(tree.label(index), "it has physics but is not in the scene, so was left out")
            elif self._parts[index] and is_animated:
                warn(tree.label(index), "it is animated, but animations are not played")

    def _node(self, index: int) -> d.Node:
        tree, parts = self._tree, self._parts[index]
        local, parent = tree.local[index], tree.parents[index]
        node = d.Node(
            name=tree.names[index],
            place=tree.label(index),
            parent=self.numbers.get(parent),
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
                is_inside_body=self._body_nodes[parent] is not None,
            )
        self._body_nodes[index] = index if node.body else self._body_nodes[parent]
        if parts:
            node.colliders = self._colliders.read(index, parts, self._libraries[parts.is_omi])
            for collider in node.colliders:
                collider.compound = self.numbers.get(collider.compound)
        return node


def _report_extensions(document: Document) -> None:
    required = document.gltf.extensions_required
    for name in dict.fromkeys(document.gltf.extensions_used + required):
        matters = _ABOUT_PHYSICS.search(name) or (
            name in required and not _ABOUT_RENDERING.search(name)
        )
        if matters and not _READ.fullmatch(name):
            document.warn("extensionsUsed", f"{name!r} is not supported, and was ignored")
