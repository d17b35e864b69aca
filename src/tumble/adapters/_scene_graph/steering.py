"""Kinematic bodies that go where a game puts their nodes."""

from dataclasses import dataclass
from typing import Any

from tumble.adapters._scene_graph.axes import Pose
from tumble.adapters._scene_graph.link import Link

_SETTLING_STEPS = 2  # One to arrive, and one more for the interpolated pose to arrive too.


@dataclass(slots=True)
class _Path:
    """A body's poses at the start and at the end of a frame."""

    start: Pose
    end: Pose
    steps_at_rest: int = 0


class Steering:
    """A node moves once in a frame, and a frame may hold no step or several.

    So each step takes the body to where the node was at that step's time. Its speed is then the
    node's at any frame rate, and what it carries is not shaken.
    """

    def __init__(self) -> None:
        self.paths: dict[Link, _Path] = {}

    def begin_frame(self) -> None:
        for path in self.paths.values():
            path.start = path.end

    def steer(self, link: Link, before: Pose, after: Pose, is_gradual: bool) -> None:
        """A gradual move takes the whole frame, and any other the next step."""
        start = self.paths[link].start if link in self.paths else before
        self.paths[link] = _Path(start if is_gradual else after, after)

    def before_step(self, share: float) -> None:
        """`share` of the frame will have passed when the step ends."""
        for link, path in list(self.paths.items()):
            path.steps_at_rest += path.start == path.end
            if path.steps_at_rest > _SETTLING_STEPS or not link.is_steered:
                del self.paths[link]
                continue
            body: Any = link.leader
            body.move_position(path.start.position.lerp(path.end.position, share))
            if link.rotates:
                body.move_rotation(path.start.rotation.slerp(path.end.rotation, share))
