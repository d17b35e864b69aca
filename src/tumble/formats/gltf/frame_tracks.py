"""Bakes what render frames show and the first scene lacks: wheels, and what comes and goes."""

from __future__ import annotations

from array import array
from dataclasses import dataclass, field

import numpy as np

from tumble.formats.gltf.animation import Animation
from tumble.formats.gltf.layout import Layout
from tumble.formats.gltf.output import Output
from tumble.physics.grid import Grid
from tumble.physics.shapes import AnyShape
from tumble.physics.world import AnyWorld
from tumble.rendering import ColliderState, FrameExtractor, RenderFrame
from tumble.rendering.meshes import unit_form
from tumble.rendering.palette import Rgba
from tumble.rendering.wheels import RUBBER, UNIT_WHEEL, wheel_scales
from tumble.scene.conversion.omissions import Omissions


@dataclass
class _Track:
    name: str
    form: AnyShape
    scale: tuple[float, ...]
    color: Rgba
    first: int  # The number of its first key.
    poses: array[float] = field(default_factory=lambda: array("f"))


class FrameTracks:
    """Of one world. Each thing that comes gets a node at the root, as it may have no object."""

    def __init__(self, world: AnyWorld, layout: Layout, lost: Omissions) -> None:
        self._layout, self._lost = layout, lost
        self._extractor = FrameExtractor(world, interpolate=False, hulls=False, assets=False)
        # The layout's nodes, by their colliders' ids, and the keys at which some of them went.
        self._nodes = {c.id: layout.nodes[c] for c in world.colliders if c in layout.shapes}
        if self._nodes:
            self._extractor.extract()  # So that these do not count as created.
        self._ends: dict[int, int] = {}
        self._edited: set[int] = set()  # The ids of grids whose edits were reported.
        self._tracks: list[_Track] = []
        self._colliders: dict[int, _Track] = {}  # Those that are still there, by id.
        self._rows: list[tuple[int, _Track]] = []  # The same, with their rows in a frame.
        self._wheels: list[_Track] = []

    def record(self, key: int) -> int:
        """Adds the key of this number. Returns to how many tracks."""
        frame = self._extractor.extract()
        if frame.created or frame.destroyed:
            self._update_colliders(frame, key)
        scales = list(map(tuple, wheel_scales(frame.wheels).tolist()))
        if scales != [wheel.scale for wheel in self._wheels]:
            self._wheels = [_Track("Wheel", UNIT_WHEEL, scale, RUBBER, key) for scale in scales]
            self._tracks += self._wheels
        for row, track in self._rows:
            track.poses.frombytes(frame.poses[row].tobytes())
        for track, pose in zip(self._wheels, frame.wheels.poses, strict=True):
            track.poses.frombytes(pose.tobytes())
        return len(self._rows) + len(self._wheels)

    def write(self, output: Output, animation: Animation) -> None:
        for index, end in self._ends.items():
            node = output.lists["nodes"][index]
            if "mesh" in node:  # It moves to a child, as the node's other children may stay.
                child = output.node(index, f"{node['name']} (shape)")
                output.lists["nodes"][child]["mesh"] = node.pop("mesh")
                animation.show_between(child, 0, end, (1, 1, 1))
        for track in self._tracks:
            if (mesh := self._layout.mesh(track.form, track.color)) is None:
                continue
            poses = np.array(track.poses, np.float32).reshape(-1, 7)
            scale = (0, 0, 0) if track.first else track.scale
            index = output.node(
                None, track.name, poses[0, :3].tolist(), poses[0, 3:].tolist(), scale
            )
            output.lists["nodes"][index]["mesh"] = mesh
            animation.move(index, poses, track.first)
            end = track.first + len(poses)
            animation.show_between(index, track.first, end, track.scale)

    def _update_colliders(self, frame: RenderFrame, key: int) -> None:
        created = {collider.id: collider for collider in frame.created}
        for old in frame.destroyed:
            new = created.get(old.id)
            if new and isinstance(new.shape, Grid) and new.body_id == old.body_id:
                del created[old.id]  # A mesh for each edit would soon fill the file.
                if new.shape is not old.shape and old.id not in self._edited:
                    self._edited.add(old.id)
                    self._lost.add("edits to a height field or a tile map", old.name)
            elif old.id in self._nodes:
                self._ends[self._nodes.pop(old.id)] = key
            else:
                self._colliders.pop(old.id, None)
        self._rows = []
        is_shown = frame.visible & (frame.states != ColliderState.TRIGGER)
        for row, collider in enumerate(frame.colliders):
            if collider.id in created and is_shown[row]:
                color = tuple(frame.colors[row].tolist())
                track = _Track(collider.name, *unit_form(collider.shape), color, key)
                self._colliders[collider.id] = track
                self._tracks.append(track)
            if collider.id in self._colliders:
                self._rows.append((row, self._colliders[collider.id]))
