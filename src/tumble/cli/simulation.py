"""Steps a scene and keeps what the report needs."""

from collections import Counter
from collections.abc import Iterable
from time import perf_counter
from typing import Literal, TypedDict

from tumble.kinematics.sampling import velocity_of
from tumble.physics import Phase
from tumble.physics.body import AnyBody
from tumble.physics.collider import AnyCollider
from tumble.scene import GameObject, Scene
from tumble.scene.shown_world import main_world

Party = GameObject | AnyBody | AnyCollider


class Event(TypedDict):
    time: float
    kind: str
    a: str
    b: str


class BodyState(TypedDict):
    name: str
    path: str
    kind: Literal["dynamic", "kinematic"]
    start: list[float]
    position: list[float]
    rotation: list[float] | float  # In 2D, degrees.
    velocity: list[float]
    angular_velocity: list[float] | float
    sleeping: bool


class Summary(TypedDict):
    """What --json prints."""

    time: float
    steps: int
    simd: str
    threads: int
    ms_per_step: float
    warnings: list[str]
    counts: dict[str, int]
    events: list[Event]
    bodies: list[BodyState]


class Simulation:
    def __init__(self, scene: Scene) -> None:
        self.scene = scene
        self.worlds = scene._worlds
        self.world = main_world(self.worlds)  # The one that pictures, plots and CSV files show.
        self.bodies: list[AnyBody] = []  # The bodies that exist now.
        self.steps = 0
        self.is_mix_reported = False  # Whether an output has said that it leaves 2D bodies out.
        self._starts: dict[AnyBody, list[float]] = {}
        self._find_bodies()
        self._stepping_time = 0.0
        self._events: list[Event] = []
        self._touching: Counter[tuple[str, frozenset[Party]]] = Counter()
        # Kept from Enter to Exit, because a script may destroy either collider in between.
        self._parties: dict[frozenset[AnyCollider], list[Party]] = {}

    @property
    def time(self) -> float:
        """Rounded, so that 0.06 is not written as 0.060000000000000005."""
        return round(self.steps * self.world.fixed_delta_time, 9)

    def path(self, body: AnyBody) -> str:
        return body.name if body.game_object is None else body.game_object.path

    def step(self) -> None:
        start = perf_counter()
        self.scene.step()
        self._stepping_time += perf_counter() - start
        self.steps += 1
        self._find_bodies()
        for kind, events in (
            ("trigger", [e for w in self.worlds for e in w.trigger_events(stay=False)]),
            ("collision", [e for w in self.worlds for e in w.collision_events(stay=False)]),
        ):
            # Enters first: passing from one part of a compound to the next is not leaving it.
            for event in sorted(events, key=lambda event: event.phase != Phase.ENTER):
                self._record_event(
                    kind, event.phase == Phase.ENTER, event.this_collider, event.collider
                )

    def summary(self) -> Summary:
        stats, colliders = self.world.stats, [c for w in self.worlds for c in w.colliders]
        kinematic = sum(body.is_kinematic for body in self.bodies)
        return Summary(
            time=self.time,
            steps=self.steps,
            simd=stats.simd,
            threads=stats.threads,
            ms_per_step=1000 * self._stepping_time / max(self.steps, 1),
            warnings=list(self.scene.warnings),
            counts={
                "dynamic": len(self.bodies) - kinematic,
                "kinematic": kinematic,
                "soft": sum(len(world.soft_bodies) for world in self.worlds),
                "static": sum(c.rigidbody is None and not c.is_trigger for c in colliders),
                "triggers": sum(c.is_trigger for c in colliders),
                "joints": sum(len(world.joints) for world in self.worlds),
            },
            events=self._events,
            bodies=[self._state(*pair) for pair in self._starts.items()],
        )

    def _find_bodies(self) -> None:
        """Refreshes the list of bodies, since scripts can spawn and destroy them."""
        bodies = [body for world in self.worlds for body in world.rigidbodies]
        if bodies != self.bodies:
            self.bodies = bodies
            self._starts = {body: self._starts.get(body) or list(body.position) for body in bodies}

    def _state(self, body: AnyBody, start: list[float]) -> BodyState:
        return BodyState(
            name=body.name,
            path=self.path(body),
            kind="kinematic" if body.is_kinematic else "dynamic",
            start=start,
            position=list(body.position),
            rotation=_plain(body.rotation),
            velocity=list(velocity_of(body)),
            angular_velocity=_plain(body.angular_velocity),
            sleeping=body.is_sleeping,
        )

    def _record_event(
        self, kind: str, is_enter: bool, first: AnyCollider, second: AnyCollider
    ) -> None:
        """Records an event. A compound enters with its first part, and exits with its last."""
        pair = frozenset((first, second))
        a, b = parties = self._parties.pop(pair, None) or self._parties_of(kind, first, second)
        if is_enter:
            self._parties[pair] = parties
        key = kind, frozenset((a, b))
        self._touching[key] += 1 if is_enter else -1
        if self._touching[key] == (1 if is_enter else 0):
            kind += "_enter" if is_enter else "_exit"
            self._events.append(Event(time=self.time, kind=kind, a=a.name, b=b.name))
        if not self._touching[key]:
            del self._touching[key]

    def _parties_of(self, kind: str, first: AnyCollider, second: AnyCollider) -> list[Party]:
        """An event's two sides: a solid collider is reported as its body, a trigger as itself."""

        def is_trigger(collider: AnyCollider) -> bool:
            if collider.is_removed:  # By a script, in this very step.
                return kind == "trigger" and collider is first
            return collider.is_trigger

        pair = sorted((first, second), key=lambda c: (not is_trigger(c), c.rigidbody is None))
        parts = [c if c.rigidbody is None or is_trigger(c) else c.rigidbody for c in pair]
        return [part.game_object or part for part in parts]


def _plain(value: Iterable[float] | float) -> list[float] | float:
    return list(value) if isinstance(value, Iterable) else value
