"""The velocities of characters that are moved in frames, which do not keep time with steps."""

from typing import Any

from tumble.scene.clock import Time


class FrameMoves:
    def __init__(self, time: Time) -> None:
        self._time = time
        self.is_updating = False
        self.clear()

    def clear(self) -> None:
        self.now: dict[object, Any] = {}  # By character, in this frame.
        self.before: dict[object, Any] = {}

    def begin_updates(self) -> None:
        self.before, self.now = self.now, {}
        self.is_updating = True

    def add(self, character: object, shift: Any) -> None:
        if self.is_updating and self._time.delta_time > 0:
            velocity = shift / self._time.delta_time
            self.now[character] = velocity + self.now.get(character, velocity * 0)

    def velocity(self, character: object, otherwise: Any) -> Any:
        """That of this frame, or of the last one until it is moved again."""
        recent = self.before if self.is_updating else {}
        return self.now.get(character, recent.get(character, otherwise))
