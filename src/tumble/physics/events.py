"""What touched what: events, and the callbacks that wait for them."""

from __future__ import annotations

from collections import deque
from collections.abc import Callable
from typing import TYPE_CHECKING, Any, Generic, NamedTuple, Protocol, TypeVar

from tumble._core import B, C, Phase, V
from tumble.physics.objects import as_soft_body

if TYPE_CHECKING:
    from tumble.physics.collider import AnyCollider
    from tumble.physics.soft.body import SoftBody

Handler = Callable[[Any], object]
H = TypeVar("H", bound=Handler)
Handlers = dict[int, tuple[Handler, ...]]  # By event_number.


def event_number(is_trigger: bool, phase: Phase) -> int:
    """Also the number of the core's bit for that event."""
    return 3 * is_trigger + int(phase.value)


class ContactPoint(NamedTuple, Generic[V]):
    """One point of a collision. The normal is the way that the receiver is pushed."""

    point: V
    normal: V
    separation: float  # m; negative in overlap.


class _Event(Generic[B, C]):
    __slots__ = ("_other", "_own", "phase")

    def __init__(self, own: AnyCollider, other: AnyCollider, phase: Phase) -> None:
        self._own: Any = own
        self._other: Any = other
        self.phase = phase

    @property
    def this_collider(self) -> C:
        """The receiver's collider."""
        return self._own  # type: ignore[no-any-return]

    @property
    def collider(self) -> C:
        """The other party's collider."""
        return self._other  # type: ignore[no-any-return]

    @property
    def rigidbody(self) -> B | None:
        """The other party's body; None if it is static."""
        return self._other.rigidbody  # type: ignore[no-any-return]

    @property
    def soft_body(self) -> SoftBody | None:
        """The other party, if it is a soft body. It is then `collider` too."""
        return as_soft_body(self._other)

    @property
    def game_object(self) -> Any:
        """The other party's GameObject: its body's if it has a body, else its collider's."""
        body = self._other.rigidbody
        return (body and body._game_object) or self._other.game_object

    def __repr__(self) -> str:
        return f"<{type(self).__name__} {self.phase.name}: {self._own!r} and {self._other!r}>"


class TriggerEvent(_Event[B, C]):
    """An overlap: `this_collider` is the trigger, and `collider` what is in it."""

    __slots__ = ()


class Collision(_Event[B, C], Generic[V, B, C]):
    """A touch, as one of the two colliders feels it."""

    __slots__ = ("_impulse", "_is_mirrored", "_points", "_time", "_velocity")

    def __init__(
        self,
        own: AnyCollider,
        other: AnyCollider,
        phase: Phase,
        details: tuple[V, V, list[tuple[V, V, float]], float],
        is_mirrored: bool,
    ) -> None:
        super().__init__(own, other, phase)
        self._velocity, self._impulse, self._points, self._time = details
        self._is_mirrored = is_mirrored

    def _felt(self, vector: Any) -> V:
        return -vector if self._is_mirrored else vector  # type: ignore[no-any-return]

    @property
    def relative_velocity(self) -> V:
        """The other's velocity less the receiver's, before the impact. m/s."""
        return self._felt(self._velocity)

    @property
    def impulse(self) -> V:
        """What acted on the receiver over the step, friction included. N·s."""
        return self._felt(self._impulse)

    @property
    def time(self) -> float:
        """The world's time at the impact. For a Stay or an Exit, at the step's end. s."""
        return self._time

    @property
    def contacts(self) -> tuple[ContactPoint[V], ...]:
        """Empty for an Exit."""
        return tuple(ContactPoint(p, self._felt(n), gap) for p, n, gap in self._points)


class _Listener(Protocol):
    _handlers: Handlers | None

    @property
    def _world(self) -> Any: ...
    def _handlers_changed(self) -> None: ...
    def _require_alive(self) -> None: ...


class _Registrar(Protocol):
    def __call__(self, handler: H, /) -> H: ...


class Callback:
    """`owner.on_something(handler)`, which also works as a decorator."""

    def __init__(self, number: int, doc: str) -> None:
        self._number = number
        self.__doc__ = doc

    def __get__(self, owner: _Listener, kind: object = None) -> _Registrar:
        def register(handler: H, /) -> H:
            if not callable(handler):
                raise TypeError(f"handler must be callable, got {handler!r}")
            owner._require_alive()
            owner._world._require_idle()
            handlers = owner._handlers = owner._handlers or {}
            if handler not in handlers.get(self._number, ()):
                handlers[self._number] = (*handlers.get(self._number, ()), handler)
            owner._handlers_changed()
            return handler

        register.__doc__ = self.__doc__
        return register


COLLISION_ENTER = Callback(
    event_number(False, Phase.ENTER), "Calls handler(collision) when a touch begins."
)
COLLISION_STAY = Callback(
    event_number(False, Phase.STAY), "Calls handler(collision) in each later, awake step."
)
COLLISION_EXIT = Callback(
    event_number(False, Phase.EXIT), "Calls handler(collision) when a touch ends."
)
TRIGGER_ENTER = Callback(
    event_number(True, Phase.ENTER), "Calls handler(other) when an overlap begins."
)
TRIGGER_STAY = Callback(event_number(True, Phase.STAY), "Calls handler(other) in each later step.")
TRIGGER_EXIT = Callback(
    event_number(True, Phase.EXIT), "Calls handler(other) when an overlap ends."
)
PRE_SOLVE = Callback(6, "Calls handler(contact) before each solve, to veto or change a contact.")
BREAK = 6  # A joint has none of the others.
JOINT_BREAK = Callback(BREAK, "Calls handler(joint) once, after the step in which it breaks.")
TEAR = 6  # A soft body has no pre-solve.
SOFT_TEAR = Callback(TEAR, "Calls handler(tear) after each step in which it tears.")


def remove_handler(owner: _Listener, handler: Handler) -> None:
    handlers = owner._handlers or {}
    if not any(handler in some for some in handlers.values()):
        raise ValueError(f"handler is not registered on {owner!r}: {handler!r}")
    owner._world._require_idle()
    kept = {n: tuple(h for h in some if h != handler) for n, some in handlers.items()}
    owner._handlers = {n: some for n, some in kept.items() if some}
    owner._handlers_changed()


def listening_bits(handlers: Handlers | None) -> int:
    return sum(1 << number for number in handlers or ())


class CallbackQueue:
    """The callbacks that are due. If one raises, the others still run."""

    def __init__(self) -> None:
        self.due: deque[tuple[Any, int, Handler, object]] = deque()
        self.is_delivering = False

    def post(self, owner: Any, number: int, argument: object) -> None:
        if owner is not None and owner._handlers:
            for handler in owner._handlers.get(number, ()):
                self.due.append((owner, number, handler, argument))

    def post_events(self, events: list[Any], collider_of: Callable[[int], AnyCollider]) -> None:
        for key_a, key_b, phase, is_trigger, *details, muted in events:
            a, b = collider_of(key_a), collider_of(key_b)
            number = event_number(is_trigger, phase)
            for own, other, bit in ((b, a, 2), (a, b, 1)):
                if muted & bit:
                    continue
                news: Any = other
                if not is_trigger:
                    news = Collision(own, other, phase, tuple(details), own is a)
                self.post(own, number, news)
                self.post(own.rigidbody, number, news)

    def deliver(self) -> None:
        first: Exception | None = None
        self.is_delivering = True
        try:
            while self.due:  # After a KeyboardInterrupt the rest wait for the next step.
                owner, number, handler, argument = self.due.popleft()
                try:
                    if handler in owner._handlers.get(number, ()):
                        handler(argument)
                except Exception as error:
                    if first is None:
                        first = error
                    else:
                        first.add_note(f"Another handler of this step raised {error!r}")
        finally:
            self.is_delivering = False
        if first is not None:
            raise first
