"""Bakes a run into a glTF animation, with a keyframe for every body at every step."""

from array import array

import numpy as np

from tumble.formats.gltf.layout import Layout
from tumble.formats.gltf.output import Json, Output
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

    def keys_in(self, steps: int) -> int:
        return (steps + 1) * max(len(self._tracks), 1)

    def record(self) -> None:
        """Call it before the first step, and after each."""
        self._times.append(self._scene.world.time - self._start)
        # float32 can no longer tell the two times apart.
        if len(self._times) > 1 and self._times[-1] == self._times[-2]:
            self._times.pop()
            return
        for body, track in self._tracks.items():
            if body.is_removed:
                track.extend(track[-7:])
                continue
            owner = body._game_object
            pose = owner.transform._current_local() if owner else None
            position, rotation = pose[:2] if pose else scene_pose(body.position, body.rotation)
            track.extend((*position, *rotation))

    def to_bytes(self, is_binary: bool) -> bytes:
        for world in self._scene._worlds:
            for body in world.rigidbodies:
                if body not in self._tracks:
                    self.lost.add("bodies that were added during the run", body.name)
        channels: list[Json] = []
        samplers: list[Json] = []
        times = None
        for body, track in self._tracks.items():
            if body.is_removed:
                self.lost.add("the removal of a body, which stays where it last was", body.name)
            keys = np.array(track, np.float32).reshape(-1, 7)
            positions, rotations = keys[:, :3], keys[:, 3:].clip(-1, 1)
            # q and −q are one rotation, but some players take the long way between them.
            flips = np.where((rotations[1:] * rotations[:-1]).sum(axis=1) < 0, -1, 1)
            rotations[1:] *= np.cumprod(flips)[:, None]
            for path, values in (("translation", positions), ("rotation", rotations)):
                if (values != values[:1]).any():
                    times = self._output.accessor(self._times) if times is None else times
                    target = {"node": self._layout.nodes[body], "path": path}
                    channels.append({"sampler": len(samplers), "target": target})
                    samplers.append({"input": times, "output": self._output.accessor(values)})
        if channels:
            animation = {"name": "Simulation", "channels": channels, "samplers": samplers}
            self._output.add("animations", animation)
        return self._output.to_bytes(is_binary)
