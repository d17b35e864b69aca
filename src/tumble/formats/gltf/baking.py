"""Bakes a run into a glTF animation, with a keyframe for every body at every step."""

from array import array

import numpy as np

from tumble.formats.gltf.animation import Animation
from tumble.formats.gltf.frame_tracks import FrameTracks
from tumble.formats.gltf.layout import SOFT_BODIES, Layout
from tumble.formats.gltf.output import Output
from tumble.physics.soft.body import SoftBody
from tumble.scene.conversion.omissions import Omissions
from tumble.scene.planar import scene_pose
from tumble.scene.scene import Scene

MAX_KEYS = 50_000_000  # Steps times bodies: 1.4 GB.


class Baker:
    """Records keyframes. The file gets no physics, which would conflict with the animation."""

    def __init__(self, scene: Scene) -> None:
        self._scene, self._output, self.lost = scene, Output(), Omissions()
        self._layout = Layout(scene, self._output, self.lost)
        self._start = scene.world.time
        self._times = array("f")
        self._tracks = {body: array("f") for world in scene._worlds for body in world.rigidbodies}
        self._frame_tracks = [FrameTracks(w, self._layout, self.lost) for w in scene._worlds]
        self._keys = 0
        self._soft_bodies: set[SoftBody] = set()  # Those that have been reported.

    def keys_in(self, steps: int) -> int:
        return (steps + 1) * max(len(self._tracks), 1)

    def record(self) -> None:
        """Call it before the first step, and after each."""
        self._times.append(self._scene.world.time - self._start)
        # float32 can no longer tell the two times apart.
        if len(self._times) > 1 and self._times[-1] == self._times[-2]:
            self._times.pop()
            return
        for body in (body for world in self._scene._worlds for body in world.soft_bodies):
            if body not in self._soft_bodies:
                self._soft_bodies.add(body)
                self.lost.add(SOFT_BODIES, body.name)
        if self._keys <= MAX_KEYS:
            self._record_frames()
        # The first bodies move in their parents' space, so that the file keeps the hierarchy.
        for body, track in self._tracks.items():
            if body.is_removed:
                track.extend(track[-7:])
                continue
            owner = body._game_object
            pose = owner.transform._current_local() if owner else None
            position, rotation = pose[:2] if pose else scene_pose(body.position, body.rotation)
            track.extend((*position, *rotation))

    def to_bytes(self, is_binary: bool) -> bytes:
        animation = Animation(self._output, self._times)
        for body, track in self._tracks.items():
            animation.move(self._layout.nodes[body], np.array(track, np.float32).reshape(-1, 7))
        for tracks in self._frame_tracks:
            tracks.write(self._output, animation)
        animation.finish("Simulation")
        return self._output.to_bytes(is_binary)

    def _record_frames(self) -> None:
        for world in self._scene._worlds[len(self._frame_tracks) :]:
            self._frame_tracks.append(FrameTracks(world, self._layout, self.lost))
        self._keys += len(self._tracks)
        self._keys += sum(tracks.record(len(self._times) - 1) for tracks in self._frame_tracks)
        if self._keys > MAX_KEYS:
            when = f"after {self._times[-1]:.6g} s, when the file had {MAX_KEYS:,} keys"
            self.lost.add(f"wheels, and what was added or removed, {when}")
