"""A scene's clocks."""

from tumble import _core
from tumble.physics import World


class Time:
    """Game time, in seconds. During a fixed step `time` and `delta_time` are the step's own."""

    def __init__(self, world: World) -> None:
        self._world = world
        self._scale = 1.0
        self._maximum = 1 / 3
        self._elapsed = self._delta = self._unscaled = 0.0
        self._frames = self._steps = 0
        self._in_step = False

    def __repr__(self) -> str:
        return f"<Time {self.time:.4g} s, frame {self._frames}>"

    @property
    def time(self) -> float:
        return self._world.time + (0.0 if self._in_step else self._world._unspent_time)

    @property
    def fixed_time(self) -> float:
        """How much has been simulated."""
        return self._world.time

    @property
    def delta_time(self) -> float:
        """The length of this frame, capped and scaled."""
        return self._world.fixed_delta_time if self._in_step else self._delta

    @property
    def unscaled_time(self) -> float:
        """The sum of all frames' lengths as they were given, which runs on in a pause."""
        return self._unscaled

    @property
    def unscaled_delta_time(self) -> float:
        return self._elapsed

    @property
    def frame_count(self) -> int:
        return self._frames

    @property
    def fixed_delta_time(self) -> float:
        """The length of a step, in both of the scene's worlds."""
        return self._world.fixed_delta_time

    @fixed_delta_time.setter
    def fixed_delta_time(self, value: float) -> None:
        self._world.fixed_delta_time = value

    @property
    def time_scale(self) -> float:
        """Changes how often steps are taken, never their length. 0 pauses."""
        return self._scale

    @time_scale.setter
    def time_scale(self, value: float) -> None:
        if _core.check_not_negative(value, "time_scale") > 100:
            raise ValueError(f"time_scale must be from 0 to 100, got {value!r}")
        self._scale = float(value)

    @property
    def maximum_delta_time(self) -> float:
        """A longer frame counts as this long, so that the game slows instead of catching up."""
        return self._maximum

    @maximum_delta_time.setter
    def maximum_delta_time(self, value: float) -> None:
        if _core.check_limit(value, "maximum_delta_time") == 0:
            raise ValueError("maximum_delta_time must be more than 0")
        self._maximum = float(value)

    def _begin_frame(self, elapsed: float) -> None:
        self._frames += 1
        self._elapsed = elapsed
        self._unscaled += elapsed
        self._delta = min(elapsed, max(self._maximum, self.fixed_delta_time)) * self._scale
