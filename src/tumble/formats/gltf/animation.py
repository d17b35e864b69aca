"""Writes the channels of a glTF animation."""

import functools
from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike, NDArray

from tumble.formats.gltf.output import Json, Output


class Animation:
    """Its keys are numbered, and `times` has the time of each in seconds."""

    def __init__(self, output: Output, times: Sequence[float]) -> None:
        self._output, self._times = output, times
        self._channels: list[Json] = []
        self._samplers: list[Json] = []
        self._input = functools.cache(lambda first, end: output.accessor(times[first:end]))

    def move(self, node: int, poses: NDArray[np.float32], first: int = 0) -> None:
        """Gives a node a pose at each key from `first` on. What never changes gets no channel."""
        positions, rotations = poses[:, :3], poses[:, 3:].clip(-1, 1)
        # q and −q are one rotation, but some players take the long way between them.
        flips = np.where((rotations[1:] * rotations[:-1]).sum(axis=1) < 0, -1, 1)
        rotations[1:] *= np.cumprod(flips)[:, None]
        for path, values in (("translation", positions), ("rotation", rotations)):
            if (values != values[:1]).any():
                self._add(node, path, {"input": self._input(first, first + len(poses))}, values)

    def show_between(self, node: int, first: int, end: int, scale: Sequence[float]) -> None:
        """glTF cannot hide a node, so before key `first` and from `end` on its scale is zero."""
        scales = {0: np.zeros(3), first: np.array(scale)}
        if end < len(self._times):
            scales[end] = np.zeros(3)
        if first or end < len(self._times):
            times = self._output.accessor([self._times[key] for key in scales])
            self._add(node, "scale", {"input": times, "interpolation": "STEP"}, [*scales.values()])

    def finish(self, name: str) -> None:
        if self._channels:
            animation = {"name": name, "channels": self._channels, "samplers": self._samplers}
            self._output.add("animations", animation)

    def _add(self, node: int, path: str, sampler: Json, values: ArrayLike) -> None:
        target = {"node": node, "path": path}
        self._channels.append({"sampler": len(self._samplers), "target": target})
        self._samplers.append(sampler | {"output": self._output.accessor(values)})
