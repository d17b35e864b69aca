"""The base class of a learning task, which defines a world and the rules for its copies."""

from __future__ import annotations

import math
from abc import ABC, abstractmethod
from typing import Any, NamedTuple

import numpy as np
from gymnasium import Space
from numpy.typing import ArrayLike, NDArray

from tumble.batch.worlds import WorldBatch
from tumble.physics.world import AnyWorld
from tumble.rendering.camera import FIELD_OF_VIEW
from tumble.rendering.extractor import FrameExtractor
from tumble.rendering.framing import view_bounds


class View(NamedTuple):
    """The camera of a rendered image."""

    target: ArrayLike  # The point at the centre of the image.
    span: float  # m. The visible height at the target.
    # From the target towards the eye. None is from above and aside. Unused in 2D.
    direction: ArrayLike | None = None

    @property
    def _distance(self) -> float:
        return self.span / 2 / math.tan(math.radians(FIELD_OF_VIEW) / 2)


class Task(ABC):
    """A learning task. Every array that goes in or comes out has a row for each world.

    The spaces describe one world. Set them in the class, in `__init__` or in `build`.
    """

    observation_space: Space[Any]
    action_space: Space[Any]
    steps_per_action: int = 1
    batch: WorldBatch  # Set before `start`.

    @abstractmethod
    def build(self) -> AnyWorld:
        """Makes the world that is copied. Keep the objects that you need on `self`."""

    def start(self) -> None:  # noqa: B027
        """Called once, after `self.batch` is set. Create the batch's views here."""

    def reset(self, mask: NDArray[np.bool_], rng: np.random.Generator) -> None:  # noqa: B027
        """Randomizes the worlds of `mask` for a new episode. They are already reset to `build`."""

    @abstractmethod
    def act(self, actions: Any) -> None:
        """Called before each step of the worlds. Actions of a `Box` are clipped to it."""

    @abstractmethod
    def observe(self) -> Any:
        """Called after `reset` and after each action's steps. It should change nothing."""

    @abstractmethod
    def score(self, observations: Any, actions: Any) -> tuple[ArrayLike, ArrayLike]:
        """Returns the rewards for the last action, and whether each episode has terminated."""

    def info(self) -> dict[str, ArrayLike]:
        return {}

    def view(self, world: Any, index: int) -> View:
        """Aims the camera. `world` is a copy of world `index`, so markers can be added to it."""
        if "_framed" not in vars(self):
            center, size = view_bounds(FrameExtractor(self.batch._origin).extract())[:2]
            self._framed = View(center[: world._dimensions], 1.3 * float(size.max()))
        return self._framed
