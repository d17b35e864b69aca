"""A module for each engine, whose class `World` builds a scene with that engine's default settings.

Where an engine lets it be chosen, nothing is damped, and its cure for a mesh's inner edges is on.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from functools import cache
from typing import Any

import numpy as np

from harness.model import Array, Body, Joint, Scene, Vector, volume


class Adapter(ABC):
    world: Any
    step: Callable[[], object]  # The engine's own call, with its arguments bound.
    statements: dict[str, str]  # "position", "force" and "step", as a user would write them.
    ray_batch: Callable[[Array, Array, float], Array] | None = None  # As `ray`, for float32 arrays.

    def __init__(self, scene: Scene, threads: int) -> None:
        self.scene = scene
        self.volume = cache(lambda shape: volume(shape, scene.dim))
        self.open(threads)
        self.handles = [self.add(body) for body in scene.bodies]
        self.commit()
        for joint in scene.joints:
            self.join(joint, self.handles[joint.parent], self.handles[joint.child])

    @abstractmethod
    def open(self, threads: int) -> None:
        """Sets `world` and `step`."""

    @abstractmethod
    def add(self, body: Body) -> Any: ...

    @abstractmethod
    def join(self, joint: Joint, parent: Any, child: Any) -> None: ...

    @abstractmethod
    def pose(self, handle: Any) -> Sequence[float]:
        """x, y, z and a quaternion."""

    @abstractmethod
    def ray(self, origin: Vector, direction: Vector, reach: float) -> float:
        """The distance to the first hit, or infinity."""

    def commit(self) -> None:  # noqa: B027
        """For an engine that queues new bodies."""

    def keep_awake(self) -> None:  # noqa: B027
        """Called before each step, untimed, for an engine that cannot switch sleep off."""

    def allow_sleep(self) -> bool:
        """Switches sleep on in a running world. False if the adapter does not."""
        return False

    def subject(self) -> Any:
        """The first body, as `statements` use it."""
        return self.handles[0]

    def ends(self, joint: Joint) -> tuple[Body, Body]:
        return self.scene.bodies[joint.parent], self.scene.bodies[joint.child]

    def run(self, steps: int) -> None:
        for _ in range(steps):
            self.keep_awake()
            self.step()

    def poses(self) -> Array:
        """As `Scene.start`."""
        return np.array(
            [
                (*body.position, *body.rotation) if body.kind == "static" else self.pose(handle)
                for body, handle in zip(self.scene.bodies, self.handles, strict=True)
            ]
        )
