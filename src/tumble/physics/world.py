"""Time: stepping a world, and telling what happened."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from time import perf_counter
from typing import Any, Self, TypeAlias

from numpy.typing import ArrayLike

from tumble import _core
from tumble._core import A, B, C, R, V
from tumble.errors import TumbleError
from tumble.physics.copying import Copyable
from tumble.physics.events import BREAK, Collision, TriggerEvent, event_number
from tumble.physics.reasons import Reason, why
from tumble.physics.turns import exclusive


@dataclass(frozen=True)
class Stats:
    """What a world holds now, and where the last step's milliseconds went."""

    simd: str  # The instruction set in use.
    threads: int
    bodies: int
    awake_bodies: int
    colliders: int
    pairs: int  # Of colliders that are near each other.
    contacts: int  # Patches that touch, or are about to.
    step_ms: float
    broad_phase_ms: float
    narrow_phase_ms: float
    solver_ms: float
    continuous_ms: float
    events_ms: float  # Triggers, events and sleep; callbacks are not in it.


class WorldBase(Copyable[V, R, A, B, C]):
    """What worlds of both dimensions share."""

    def _start(
        self,
        wind: ArrayLike | None,
        layer_names: Mapping[int, str] | Sequence[str] | None,
        **settings: object,
    ) -> None:
        super().__init__()
        for name, value in {**settings, "wind": wind, "layer_names": layer_names}.items():
            if value is not None or name in settings:
                setattr(self, name, value)

    @classmethod
    def textbook(cls, *args: Any, **settings: Any) -> Self:
        """A world for lessons: no sleep, no bounce threshold, and no default angular drag."""
        world = cls(*args, **{"allow_sleep": False, "bounce_threshold": 0, **settings})
        world._default_angular_drag = 0.0
        return world

    def step(self, dt: float | None = None) -> None:
        """Takes one step, of `fixed_delta_time` unless told, and then runs its callbacks.

        Forces added before it are used up. If callbacks raise, all still run, and the first
        exception is raised here.
        """
        turns = self._turns
        if turns.is_needed or turns.observers.members or not self._step_if_brief(dt):
            self._step_in_turn(dt)

    @exclusive
    def _step_in_turn(self, dt: float | None) -> None:
        mailbox = self._mailbox
        if mailbox.is_delivering:
            raise TumbleError("a world cannot be stepped from one of its own callbacks")
        if self._turns.observers.are_due:
            return self._observers.around_step(self, WorldBase._step_in_turn, self, dt)
        began, has_news = self.time, None
        try:
            has_news = self._step(dt)
        finally:  # Ctrl-C is raised as the core returns, and must not cost the step its callbacks.
            if has_news is not None or self.time != began:
                self._conclude(has_news is not False)

    def _conclude(self, has_news: bool) -> None:
        if self._just_removed or self._removed_before:
            self._removed_before, self._just_removed = self._just_removed, {}
        due = self._mailbox.due
        if has_news or due:
            self._tell()
        self._turns.is_needed = bool(self._just_removed or self._removed_before or due)

    @exclusive
    def advance(self, elapsed: float) -> int:
        """Takes the fixed steps that are due after `elapsed` more seconds; returns how many.

        The time left over is kept, and sets `render_position` and `render_rotation`.
        """
        self._unspent_time += _core.check_not_negative(elapsed, "elapsed")
        steps = 0
        try:
            # Sums of frame times fall a rounding error short of whole steps.
            while self._unspent_time >= self.fixed_delta_time * (1 - 1e-9):
                self._unspent_time = max(self._unspent_time - self.fixed_delta_time, 0)
                self.step()
                steps += 1
        except KeyboardInterrupt:  # Or the next call would take up the long run again.
            self._unspent_time %= self.fixed_delta_time
            raise
        return steps

    @exclusive
    def _tell(self) -> None:
        self._observers.callbacks_began = perf_counter()
        post = self._mailbox.post
        for key_a, key_b, phase, is_trigger, *details in self._awaited_events():
            a, b = self._collider(key_a), self._collider(key_b)
            number = event_number(is_trigger, phase)
            for own, other in ((b, a), (a, b)):
                news: Any = other
                if not is_trigger:
                    news = Collision(own, other, phase, tuple(details), own is a)  # type: ignore[arg-type]
                post(own, number, news)
                post(own._body, number, news)
        for key in self._broken():
            post(self._joints[key], BREAK, self._joints[key])
        for key in self._runaways():
            self._advise(
                ("runaway", key),
                f"{self._bodies[key].name} passed 1e9 m/s or rad/s, or 1e12 m, so it was stopped "
                "where it last was. Check the forces on it against its mass.",
            )
        self._mailbox.deliver()

    @exclusive
    def collision_events(self, *, stay: bool = True) -> list[Collision[V, B, C]]:
        """The last step's collisions, once for each pair; `this_collider` is on a dynamic body."""
        return [
            Collision(
                self._collider(b), self._collider(a), phase, (speed, push, points, time), False
            )
            for a, b, phase, _, speed, push, points, time in self._events(False, bool(stay))
        ]

    @exclusive
    def trigger_events(self, *, stay: bool = True) -> list[TriggerEvent[B, C]]:
        """The last step's overlaps, once for each pair; `this_collider` is a trigger."""
        return [
            TriggerEvent(self._collider(a), self._collider(b), phase)
            for a, b, phase, *_ in self._events(True, bool(stay))
        ]

    def why(self, a: object, b: object) -> Reason:
        """Why two bodies, colliders or GameObjects do or do not collide: `.code`, or print it."""
        return why(self, a, b)

    @property
    def stats(self) -> Stats:
        return Stats(**self._stats())

    def __repr__(self) -> str:
        return f"<{type(self).__name__} at {self.time:.4g} s, with {len(self._bodies)} bodies>"


AnyWorld: TypeAlias = WorldBase[Any, Any, Any, Any, Any]
