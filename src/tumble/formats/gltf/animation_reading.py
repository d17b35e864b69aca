"""Chooses the animations that move physics or change its fields, and gives them scripts."""

import functools
import re
from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from tumble.formats.gltf.animation_scripts import Scripts, Tracks
from tumble.formats.gltf.deformation import Deformations
from tumble.formats.gltf.document import Document
from tumble.formats.gltf.fields import ABOUT_PHYSICS
from tumble.formats.gltf.hierarchy import Hierarchy
from tumble.formats.gltf.legacy_extensions import PhysicsParts
from tumble.formats.gltf.library import Library
from tumble.formats.gltf.pointers import WORLD, Pointers, Target
from tumble.formats.gltf.tracks import Track, accessor_type, read_track
from tumble.physics import Quaternion, Vector3
from tumble.scene import description as d
from tumble.scene.conversion.values import described
from tumble.scene.frame import Frame
from tumble.scene.implicit_shapes import as_hull, keeps_its_type

_TRACKS = {"translation": "local_position", "rotation": "local_rotation", "scale": "local_scale"}
_MOTIONS = set(_TRACKS.values())
_NODE_POINTER = re.compile(r"/nodes/(\d{1,9})/(translation|rotation|scale|weights(?:/\d{1,9})?)")


class _Channel(NamedTuple):
    clip: int
    place: str
    sampler: int
    node: int  # The file's index.
    track: str  # Its name in the script.
    length: int


def apply_animations(
    document: Document,
    tree: Hierarchy,
    nodes: dict[int, d.Node],
    parts: list[PhysicsParts | None],
    physical: set[int],
    deformations: Deformations,
    libraries: dict[bool, Library],
) -> d.Node | None:
    """Plays the channels that change physics, or move a body or one of the `physical` nodes.

    `nodes` holds the scene's nodes by the file's indices, parents first. `libraries` has OMI's
    under True, and Khronos's under False. Returns a further node if the world's gravity is played.
    """
    pointers = Pointers(document, nodes, parts, libraries)
    channels = [
        x for x in _channels(document, pointers, deformations) if x.node == WORLD or x.node in nodes
    ]
    # A behaviour graph starts the clips itself, and it is reported as not read.
    if not channels or "KHR_interactivity" in document.gltf.extensions_used:
        return None
    tracks, clocks = _read(document, _played(document, tree, nodes, physical, channels))
    moved = {index for index, own in tracks.items() if own.keys() & _MOTIONS}
    if moved:
        _start_at_first_keys(tree, nodes, {index: tracks[index] for index in moved})
        _make_kinematic(tree, nodes, moved)
    scripts, world = Scripts(document, tree, libraries, deformations, pointers.wheels), None
    for index, own in tracks.items():
        if index == WORLD:
            world = d.Node(name="Gravity", scripts=[scripts.of_world(own, clocks[index])])
            continue
        # Exporters write channels that never change, and setting a scale can rebuild a shape.
        own = {name: x for name, x in own.items() if name not in _MOTIONS or not x.is_constant}
        is_omi = (physics := parts[index]) is not None and physics.is_omi
        nodes[index].scripts.insert(0, scripts.of_node(index, own, clocks[index], is_omi=is_omi))
    return world


def _channels(
    document: Document, pointers: Pointers, deformations: Deformations
) -> Iterator[_Channel]:
    for clip, animation in enumerate(document.gltf.animations):
        for i, channel in enumerate(animation.channels):
            place, target = f"animations[{clip}].channels[{i}]", channel.target
            pointer = target.extensions.pointer.pointer if target.extensions.pointer else ""
            if found := _NODE_POINTER.fullmatch(pointer):
                targets = _of_node(int(found[1]), found[2], deformations)
            elif (named := pointers.targets(pointer, place)) is not None:
                targets = named
            elif ABOUT_PHYSICS.search(pointer):
                fault = f"{pointer!r} is nothing in the scene that its extension lets change"
                document.warn(place, f"{fault}, so its animation is not played")
                continue
            elif target.node is not None and target.path in (*_TRACKS, "weights"):
                targets = _of_node(target.node, target.path, deformations)
            else:
                continue
            document.count_elements(len(targets), place)
            yield from (_Channel(clip, place, channel.sampler, *each) for each in targets)


def _of_node(index: int, path: str, deformations: Deformations) -> list[Target]:
    """The node's own motion, and the colliders that this path of it deforms."""
    if path in _TRACKS:
        path, length = _TRACKS[path], 1
        targets, deformed = [Target(index, path)], deformations.moved_by.get(index, [])
    else:
        targets, deformed = [], deformations.morphed_by.get(index, [])
        if not deformed or not (count := len(deformations.weights_of(index))):
            return []
        length = count if path == "weights" else 1
    return targets + [
        Target(deformations.geometries[number].user, f"form/{number}/{index}/{path}", length)
        for number in deformed
    ]


def _played(
    document: Document,
    tree: Hierarchy,
    nodes: dict[int, d.Node],
    physical: set[int],
    channels: list[_Channel],
) -> list[_Channel]:
    """Those of each node's first clip that matter to physics. It warns of the rest that do."""
    animated = {channel.node for channel in channels if channel.track in _MOTIONS}
    movers = _movers(tree, nodes, physical, animated)
    unmarked = _movers(tree, nodes, {i for i in nodes if nodes[i].colliders}, animated)
    owners: dict[int, int] = {}  # Of each node, the first clip that changes it.
    played, faults = [], defaultdict[str, dict[int, None]](dict)
    for channel in channels:
        is_motion, is_form = channel.track in _MOTIONS, channel.track.startswith("form/")
        if channel.node not in (movers if is_motion else physical) and (is_motion or is_form):
            if channel.node in unmarked:
                fault = "its animation is not played; to play it, end its name with -kinematic"
                faults[fault][channel.node] = None
        elif owners.setdefault(channel.node, channel.clip) == channel.clip:
            played.append(channel)
        else:
            faults["it has several animations, and only the first is played"][channel.node] = None
    for fault, (first, *others) in faults.items():
        label = "extensions.OMI_physics_gravity" if first == WORLD else tree.label(first)
        document.warn(label + f" and {len(others):,} more" * bool(others), fault)
    return played


def _follows(body: d.Body) -> bool:
    return body.is_kinematic and not body.is_independent


def _movers(
    tree: Hierarchy, nodes: dict[int, d.Node], physical: set[int], animated: set[int]
) -> set[int | None]:
    """The nodes whose motion would carry physics."""
    movers: set[int | None] = set()
    for index, node in reversed(nodes.items()):
        if index in movers or index in physical or node.body:
            movers.add(index)
            if index in animated or node.body is None or _follows(node.body):
                movers.add(tree.parents[index])
    return movers


def _read(
    document: Document, channels: list[_Channel]
) -> tuple[dict[int, Tracks], dict[int, dict[str, d.Value]]]:
    """By node, its tracks, and the `duration` and `loop` of its clip.

    glTF does not say whether a clip repeats. Here it does if it ends as it begins.
    """
    read = functools.cache(functools.partial(read_track, document))  # One may serve many nodes.
    tracks, clips = defaultdict[int, Tracks](dict), defaultdict[int, dict[int, Track]](dict)
    for x in channels:
        samplers = document.gltf.animations[x.clip].samplers
        document.item(samplers, x.sampler, "sampler", f"{x.place}.sampler")
        track = read(x.clip, x.sampler, accessor_type(x.track), x.length)
        tracks[x.node][x.track] = clips[x.clip][x.sampler] = track
    clocks: dict[int, dict[str, d.Value]] = {
        clip: {
            "duration": max(float(track.times[-1]) for track in own.values()),
            "loop": all(track.is_closed for track in own.values()),
        }
        for clip, own in clips.items()
    }
    return tracks, {x.node: clocks[x.clip] for x in channels}


def _start_at_first_keys(
    tree: Hierarchy, nodes: dict[int, d.Node], tracks: dict[int, Tracks]
) -> None:
    """From any other pose a node would sweep to its first key, and throw what is in the way.

    A shape that the first keys, or any later scale, would stretch or shear becomes a hull.
    """
    frames, stretched = {}, {}
    for index, own in tracks.items():
        node = nodes[index]
        for name in own.keys() & _MOTIONS:
            setattr(node, name.removeprefix("local_"), own[name].at(0))
        pose = Vector3(*node.position), Quaternion(*node.rotation), Vector3(*node.scale)
        frames[index] = Frame(*pose)
        if "local_scale" in own:
            keys = own["local_scale"].keys
            sizes = np.abs(keys) / np.abs(keys).max(axis=1, keepdims=True).clip(1e-300)
            # A cylinder minds only a difference between X and Z.
            unevenness = np.ptp(sizes, axis=1), np.ptp(sizes[:, ::2], axis=1)
            stretched[index] = [Frame(*pose[:2], Vector3(*keys[x.argmax()])) for x in unevenness]
    probes = [{index: pair[k] for index, pair in stretched.items()} for k in (0, 1) if stretched]
    hull = functools.cache(as_hull)
    for probe in (*probes, {}):
        tree.move(frames | probe)
        for index, node in nodes.items():
            for collider in node.colliders:
                shape = collider.shape
                if not isinstance(shape, str) and not keeps_its_type(shape, tree.world[index]):
                    collider.shape = hull(shape)


def _make_kinematic(tree: Hierarchy, nodes: dict[int, d.Node], played: set[int]) -> None:
    """Animation wins over simulation. A free body below it leaves, or it would be dragged."""
    in_body: set[int | None] = set()
    carried: set[int | None] = set()
    for index, node in nodes.items():
        parent = tree.parents[index]
        if index in played and (node.body or parent not in in_body):
            body = node.body = node.body or d.Body(angular_drag=0.0)
            body.is_kinematic, body.is_independent = True, False
            body.velocity = body.angular_velocity = d.ZERO
        if node.body or parent in in_body:
            in_body.add(index)
        if parent in carried and node.body and not _follows(node.body):
            node.parent, node.body.is_independent = None, False
            node.position, node.rotation, node.scale = map(described, tree.world[index][:3])
        elif index in played or parent in carried:
            carried.add(index)
