"""Contacts as a pre-solve handler sees them, in the middle of a step."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, Generic, NoReturn

from numpy.typing import ArrayLike

from tumble import _core
from tumble._core import B, C, Phase, V
from tumble.physics.events import PRE_SOLVE, ContactPoint, _Event

if TYPE_CHECKING:
    from tumble.physics.world import AnyWorld


class Contact(_Event[B, C], Generic[V, B, C]):
    """Two colliders that touch or are about to, as one of them feels it.

    What a handler sets holds for this step alone. Each step starts again from the materials.
    """

    __slots__ = ("_points", "_rules", "_sign", "_velocity")

    def __init__(
        self, own: Any, other: Any, details: tuple[Any, Any, list[Any]], sign: int
    ) -> None:
        super().__init__(own, other, Phase.STAY)
        # The rules are shared with the other side's: enabled, two frictions, bounce, and velocity.
        self._velocity, self._points, self._rules = details
        self._sign = sign

    @property
    def contacts(self) -> tuple[ContactPoint[V], ...]:
        """The deepest first. A point that has yet to close has a positive separation."""
        return tuple(ContactPoint(p, n * self._sign, gap) for p, n, gap in self._points)

    @property
    def normal(self) -> V:
        """The way that the receiver would be pushed."""
        return self._points[0][1] * self._sign  # type: ignore[no-any-return]

    @property
    def relative_velocity(self) -> V:
        """The other's velocity less the receiver's, at the deepest point. m/s."""
        return self._velocity * self._sign  # type: ignore[no-any-return]

    @property
    def enabled(self) -> bool:
        """False lets the two pass through each other, with no collision event."""
        return self._rules[0]  # type: ignore[no-any-return]

    @enabled.setter
    def enabled(self, value: bool) -> None:
        self._rules[0] = _core.check_flag(value, "enabled")

    @property
    def friction(self) -> float:
        """The pair's dynamic friction. Setting it sets the static one too."""
        return self._rules[2]  # type: ignore[no-any-return]

    @friction.setter
    def friction(self, value: float) -> None:
        self._rules[1] = self._rules[2] = _core.check_not_negative(value, "friction")

    @property
    def bounciness(self) -> float:
        return self._rules[3]  # type: ignore[no-any-return]

    @bounciness.setter
    def bounciness(self, value: float) -> None:
        self._rules[3] = _core.check_share(value, "bounciness")

    @property
    def surface_velocity(self) -> V:
        """How fast the receiver's surface runs, like a belt, along the world's axes. m/s."""
        return self._rules[4] * -self._sign  # type: ignore[no-any-return]

    @surface_velocity.setter
    def surface_velocity(self, value: ArrayLike) -> None:
        given = _core.check_point(value, "surface_velocity", len(self._velocity))
        self._rules[4] = given * -self._sign

    def __reduce__(self) -> NoReturn:
        raise TypeError(
            "a Contact lasts only for its handler's call, so it cannot be copied or pickled"
        )

    def __repr__(self) -> str:
        return f"<Contact: {self._own!r} and {self._other!r}>"


def ask(
    world: AnyWorld, key_a: int, key_b: int, velocity: Any, points: Any, *given: Any
) -> list[Any]:
    """The core calls this with the contact as b feels it. Returns its rules, after `enabled`."""
    a, b, rules = world._collider(key_a), world._collider(key_b), [True, *given]
    for own, other, sign in ((b, a, 1), (a, b, -1)):
        owners: tuple[Any, ...] = own, own.rigidbody
        for owner in owners:
            if owner is not None and owner._handlers:
                for handler in owner._handlers.get(PRE_SOLVE._number, ()):
                    handler(Contact(own, other, (velocity, points, rules), sign))
    return rules
