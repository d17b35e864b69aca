"""The class that worlds of both dimensions share."""

from __future__ import annotations

import copy
import os
from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from math import inf
from time import perf_counter
from typing import (
    TYPE_CHECKING,
    Any,
    ClassVar,
    ParamSpec,
    Protocol,
    Self,
    TypeAlias,
    TypeVar,
    Unpack,
)
from weakref import WeakValueDictionary, ref

import numpy as np
from numpy.typing import ArrayLike

from tumble import _core
from tumble._core import A, B, C, CollisionDetection, Constraints, Interpolation, Phase, R, V
from tumble.errors import TumbleError
from tumble.physics import arrays, editing, pickling, pre_solve, queries, world_state
from tumble.physics.arrays import Floats, read_only
from tumble.physics.articulations.articulation import Articulation, articulations_of
from tumble.physics.body import AnyBody, BodyBase
from tumble.physics.collider import AnyCollider, ColliderBase, checked_name
from tumble.physics.events import BREAK, TEAR, CallbackQueue, Collision, TriggerEvent
from tumble.physics.filter_explanation import Reason, why
from tumble.physics.group import BodyGroup
from tumble.physics.hits import ClosestPoints, Hit, Hits, make_hit
from tumble.physics.joints.base import AnyJoint, Joint
from tumble.physics.layers import Layer, LayerNames
from tumble.physics.lock import WorldLock, locked
from tumble.physics.material import PhysicsMaterial, checked_material
from tumble.physics.objects import native_of
from tumble.physics.observers import Observers
from tumble.physics.queries import Filter
from tumble.physics.shapes import AnyShape
from tumble.physics.snapshot import Snapshot
from tumble.physics.soft import lattice, making
from tumble.physics.soft.body import SoftBody
from tumble.physics.soft.making import SoftSettings
from tumble.physics.soft.tears import TearEvent, tear_events
from tumble.physics.warning import warn
from tumble.physics.world_state import Origin, WorldState

if TYPE_CHECKING:
    from concurrent.futures import Future

J = TypeVar("J", bound=AnyJoint)
P = ParamSpec("P")
T = TypeVar("T")

_GENERATIONS = 64  # How far back a copy of a copy knows its ancestors.


@dataclass(frozen=True)
class Stats:
    """What a world holds now, and where the last step's milliseconds went."""

    simd: str  # The instruction set in use.
    threads: int
    bodies: int
    awake_bodies: int
    colliders: int
    pairs: int  # Of colliders that are near each other.
    contacts: int  # Manifolds: areas of contact that touch, or are about to.
    step_ms: float
    broad_phase_ms: float
    narrow_phase_ms: float
    solver_ms: float
    continuous_ms: float
    events_ms: float  # Triggers, events and sleep; callbacks are not in it.
    soft_bodies: int = 0
    awake_soft_bodies: int = 0
    soft_bodies_ms: float = 0.0


class HasBody(Protocol):
    """A character or a vehicle."""

    @property
    def body(self) -> Any: ...


class SceneState(Protocol):
    """The scene that a world belongs to, which has to go back with it."""

    @property
    def worlds(self) -> list[Any]: ...
    def records(self) -> Any: ...
    def rewind(self, records: Any, restored: list[Any]) -> None: ...
    def restore_alone(self, state: WorldState, world: Any) -> None: ...
    def is_dispatcher(self, handler: object) -> bool: ...


class WorldBase(_core.World[V, R, A, B, C]):
    """What worlds of both dimensions share."""

    _dimensions: ClassVar[int]
    _body_type: ClassVar[Any]
    _collider_type: ClassVar[Any]
    _scene_state: SceneState | None = None

    def __init__(self) -> None:
        super().__init__(self._dimensions)
        # The objects that stand for the core's records, by id and so oldest first.
        self._bodies: dict[int, AnyBody] = {}
        self._colliders: dict[int, AnyCollider] = {}
        self._joints: dict[int, AnyJoint] = {}
        self._kits: dict[int, Any] = {}  # Characters and vehicles.
        self._soft_bodies: dict[int, SoftBody] = {}
        # Events still name a removed collider during the step after its removal.
        self._just_removed: dict[int, AnyCollider] = {}
        self._removed_before: dict[int, AnyCollider] = {}
        self._soft_just_removed: dict[int, SoftBody] = {}
        self._soft_removed_before: dict[int, SoftBody] = {}
        # For as long as anything holds them: a snapshot from bytes may bring them back.
        self._removed: WeakValueDictionary[int, Any] = WeakValueDictionary()
        self._revivable: list[Any] = []  # In a copy, those that snapshots of the original hold.
        self._last_state: ref[world_state.WorldState] | None = None  # Captured or restored.
        self._restores = 0  # How many there have been, for whatever mirrors the world.
        self._layer_names = LayerNames({0: "Default"})
        # The mode of each ragdoll that is not limp, and its handover; by the id of its root.
        self._ragdolls: dict[int, Any] = {}

        self._callbacks = CallbackQueue()
        self._lock = WorldLock()
        self._observers = Observers()
        # If set, each query calls it with the world, its name, its answer and its arguments.
        self._query_hook: Callable[..., None] | None = None
        self._warned: set[Hashable] = set()
        self._original: object = self  # Differs in a frozen copy.
        self._origin = Origin(os.urandom(16).hex(), 0, {})
        self._lineages: set[str] = set()  # Those that the bytes of its snapshots carry.
        self._spare_states = _core.SpareStates()

    def _start(
        self,
        wind: ArrayLike | None,
        layer_names: Mapping[int, str] | Sequence[str] | None,
        **settings: object,
    ) -> None:
        WorldBase.__init__(self)
        for name, value in {**settings, "wind": wind, "layer_names": layer_names}.items():
            if value is not None or name in settings:
                setattr(self, name, value)

    @classmethod
    def textbook(cls, *args: Any, **settings: Any) -> Self:
        """A world for lessons: no sleep, no bounce threshold, and no default angular drag."""
        world = cls(*args, **{"allow_sleep": False, "bounce_threshold": 0, **settings})
        world._default_angular_drag = 0.0
        return world

    @property
    def rigidbodies(self) -> tuple[B, ...]:
        """Oldest first."""
        return tuple(self._bodies.values())  # type: ignore[arg-type]

    @property
    def colliders(self) -> tuple[C, ...]:
        """Static ones and those on bodies, oldest first."""
        return tuple(self._colliders.values())  # type: ignore[arg-type]

    @property
    def joints(self) -> tuple[AnyJoint, ...]:
        """Oldest first."""
        return tuple(self._joints.values())

    @property
    def soft_bodies(self) -> tuple[SoftBody, ...]:
        """Ropes, cloth and soft solids, oldest first."""
        return tuple(self._soft_bodies.values())

    @property
    def articulations(self) -> tuple[Articulation, ...]:
        """In the order of their oldest joints. They are found among the joints at each read."""
        return articulations_of(self)

    @property
    def layer_names(self) -> LayerNames:
        """A mapping from layer number to name. A list or a dict can be assigned to it."""
        return self._layer_names

    @layer_names.setter
    def layer_names(self, names: Mapping[int, str] | Sequence[str]) -> None:
        self._layer_names._names = LayerNames(names)._names  # A scene's worlds share one.

    def layer_mask(self, *layers: Layer) -> int:
        """The mask that lets a query see these layers."""
        return sum({1 << self._layer_names.index(layer) for layer in layers})

    # Adding and removing.

    def add_collider(
        self,
        shape: AnyShape,
        *,
        position: ArrayLike | None = None,
        rotation: ArrayLike | None = None,
        material: PhysicsMaterial | None = None,
        is_trigger: bool = False,
        layer: Layer = 0,
        name: str | None = None,
        **surface: Any,
    ) -> C:
        """Adds something that stays where it is.

        `surface` may set any other setting of a collider, such as `surface_velocity` or `one_way`,
        and on a trigger, `effector`.
        """
        given = position, rotation, material, is_trigger, layer, name
        return editing.add_collider(self, None, shape, *given, surface)  # type: ignore[no-any-return]

    _add_part = editing.add_collider

    def add_rigidbody(
        self,
        shape: AnyShape | None = None,
        *,
        position: ArrayLike | None = None,
        rotation: ArrayLike | None = None,
        velocity: ArrayLike | None = None,
        angular_velocity: ArrayLike | None = None,
        mass: float | None = None,
        density: float | None = None,
        material: PhysicsMaterial | None = None,
        is_trigger: bool = False,
        layer: Layer = 0,
        name: str | None = None,
        drag: float = 0,
        angular_drag: float | None = None,
        drag_coefficient: float = 0,
        drag_area: float | None = None,
        use_gravity: bool = True,
        gravity_scale: float = 1,
        is_kinematic: bool = False,
        constraints: Constraints = Constraints.NONE,
        interpolation: Interpolation = Interpolation.NONE,
        collision_detection: CollisionDetection = CollisionDetection.CONTINUOUS,
    ) -> B:
        """Adds a body; without a shape, a particle that collides with nothing.

        It weighs 1 kg unless `mass` or `density` is given. `angular_drag` is 0.05, or 0 in a
        textbook world. Every keyword is also a property of the body.
        """
        # Scenes are made of thousands of these calls, so the usual case calls as little as it can.
        if type(material) is not PhysicsMaterial:
            material = checked_material(material)
        if name is not None:
            checked_name(name)
        if type(layer) is not int:
            layer = self._layer_names.index(layer)
        geometry = None if shape is None else self._geometry_of(shape, not is_kinematic, name)
        # fmt: off
        given = (
            position, rotation, velocity, angular_velocity, mass, density, is_trigger, layer,
            name, shape, material,
        )
        settings = {
            "drag": drag, "drag_coefficient": drag_coefficient,
            "drag_area": drag_area, "use_gravity": use_gravity, "gravity_scale": gravity_scale,
            "is_kinematic": is_kinematic, "constraints": constraints,
            "interpolation": interpolation, "collision_detection": collision_detection,
        }
        # fmt: on
        if angular_drag is not None:
            settings["angular_drag"] = angular_drag
        lock = self._lock
        try:  # As `locked` does.
            if not lock.mutex.acquire(False):
                lock.wait()
            body, key, collider, collider_key = _core.add_body(
                self,
                self._body_type,
                self._collider_type,
                geometry,
                material._surface,
                given,
                settings,
            )
            body._adopt(self)
            self._bodies[key] = body
            if collider is not None:
                collider._adopt(self)
                self._colliders[collider_key] = collider
        finally:
            try:  # noqa: SIM105
                lock.mutex.release()
            except RuntimeError:
                pass
        return body  # type: ignore[no-any-return]

    def add_rigidbodies(
        self, shape: AnyShape | Iterable[AnyShape] | None, positions: ArrayLike, **keywords: Any
    ) -> BodyGroup[B]:
        """Adds a body at each position: all of them, or none if a value is bad.

        The shape and each keyword of `add_rigidbody` is one value for all, or one for each.
        """
        return BodyGroup(self, editing.add_rigidbodies(self, shape, positions, keywords))  # type: ignore[arg-type]

    def add_rope(
        self,
        points: ArrayLike,
        *,
        mass: float = 1,
        loop: bool = False,
        **settings: Unpack[SoftSettings],
    ) -> SoftBody:
        """Adds a rope that has a vertex at each point, and is not stretched there."""
        given = arrays.table(points, "points", self._dimensions)
        mesh = making.rope_mesh(given, _core.check_flag(loop, "loop"))
        return making.add(self, mesh, mass, dict(settings))

    def add_cloth(
        self,
        vertices: ArrayLike,
        triangles: ArrayLike,
        *,
        mass: float = 1,
        **settings: Unpack[SoftSettings],
    ) -> SoftBody:
        """Adds a sheet whose rest shape is this mesh. A closed one can hold a `pressure`."""
        points = arrays.table(vertices, "vertices", self._dimensions)
        mesh = making.mesh_of("cloth", points, triangles, "triangles")
        return making.add(self, mesh, mass, dict(settings))

    def add_soft_body(
        self,
        shape: AnyShape,
        *,
        position: ArrayLike | None = None,
        rotation: ArrayLike | None = None,
        mass: float | None = None,
        density: float | None = None,
        resolution: int = 6,
        **settings: Unpack[SoftSettings],
    ) -> SoftBody:
        """Adds a soft solid, which fills a solid shape or a closed mesh.

        It has `resolution` cells along the shape's longest side. It weighs 1 kg unless `mass` or
        `density` is given.
        """
        self._geometry_of(shape)
        mesh = lattice.solid_mesh(type(self)._empty, shape, resolution, position, rotation)
        if density is not None:
            if mass is not None:
                raise ValueError("give mass or density, not both")
            mass = _core.check_not_negative(density, "density") * mesh.measure
        return making.add(self, mesh, 1 if mass is None else mass, dict(settings), shape)

    @locked
    def add_joint(self, joint: J) -> J:
        """Makes a joint act, and returns it."""
        self._own(joint, "joint", (Joint,))._require_alive()
        if joint._native is not None:
            raise ValueError(f"joint is already in the world: {joint!r}")
        joint._native = joint._create()
        self._joints[joint.id] = joint
        return joint

    def group(self, bodies: Iterable[B]) -> BodyGroup[B]:
        """These bodies, as arrays."""
        members = [self._own(body, "bodies", (BodyBase,)) for body in bodies]
        for body in members:
            body._require_alive()
        return BodyGroup(self, members)

    @locked
    def remove(self, thing: object) -> None:
        """Removes a collider, a joint, a body with both, a character, or the rest of a group.

        A vehicle takes with it the bodies that its preset made; a body that it was given stays.
        """
        editing.remove(self, thing)

    @locked
    def ignore_collision(
        self, a: B | C | SoftBody | HasBody, b: B | C | SoftBody | HasBody, ignore: bool = True
    ) -> None:
        """Lets two bodies or colliders pass through each other, with no events; or undoes that.

        Either may be a soft body. A character or a vehicle stands for its body.
        """
        first, second = self._own_part(a, "a"), self._own_part(b, "b")
        if first is second:
            raise ValueError(f"a and b are the same: {a!r}")
        ignore = _core.check_flag(ignore, "ignore")
        for soft, other in ((first, second), (second, first)):
            if isinstance(soft, SoftBody):
                return soft._native.ignore(native_of(other), ignore)
        return self._ignore_pair(first, second, ignore, False)

    def ignore_layer_collision(self, a: Layer, b: Layer, ignore: bool = True) -> None:
        """Lets all of two layers pass through each other, with no events; or undoes that."""
        index = self._layer_names.index
        self._ignore_layers(index(a), index(b), _core.check_flag(ignore, "ignore"))

    def get_ignore_layer_collision(self, a: Layer, b: Layer) -> bool:
        """Whether the two layers pass through each other."""
        return self._are_layers_ignored(self._layer_names.index(a), self._layer_names.index(b))

    # Stepping and events.

    def step(self, dt: float | None = None) -> None:
        """Takes one step, of `fixed_delta_time` unless told, and then runs its callbacks.

        Forces added before it are used up. If callbacks raise, all still run, and the first
        exception is raised here.
        """
        if self._lock.is_needed or self._observers.members or not self._step_if_brief(dt):
            self._step_locked(dt)

    @locked
    def _step_locked(self, dt: float | None) -> None:
        mailbox = self._callbacks
        if mailbox.is_delivering:
            raise TumbleError("a world cannot be stepped from one of its own callbacks")
        if self._observers.are_due:
            return self._observers.around_step(self, WorldBase._step_locked, self, dt)
        began, has_events = self.time, None
        try:
            has_events = self._step(dt)
        finally:  # Ctrl-C is raised as the core returns, and must not cost the step its callbacks.
            if has_events is not None or self.time != began:
                self._finish_step(has_events is not False)

    _pre_solve = pre_solve.ask

    def _finish_step(self, has_events: bool) -> None:
        if self._just_removed or self._removed_before:
            self._removed_before, self._just_removed = self._just_removed, {}
        if self._soft_just_removed or self._soft_removed_before:
            self._soft_removed_before, self._soft_just_removed = self._soft_just_removed, {}
        due = self._callbacks.due
        if has_events or due:
            self._dispatch_events()
        departed = self._just_removed or self._removed_before
        departed_soft = self._soft_just_removed or self._soft_removed_before
        self._lock.is_needed = bool(departed or departed_soft or due)

    @locked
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

    @locked
    def _dispatch_events(self) -> None:
        self._observers.callbacks_began = perf_counter()
        self._callbacks.post_events(self._awaited_events(), self._collider)
        for key in self._broken():
            self._callbacks.post(self._joints[key], BREAK, self._joints[key])
        if self._soft_bodies:
            for tear in tear_events(body for body in self._soft_bodies.values() if body._handlers):
                self._callbacks.post(tear.soft_body, TEAR, tear)
        for key in self._runaways():
            limit = "1e7 m/s" if key in self._soft_bodies else "1e9 m/s or rad/s, or 1e12 m"
            self._warn_once(
                ("runaway", key),
                f"{self._living(key).name} passed {limit}, so it was stopped where it last was. "
                "Check the forces on it against its mass.",
            )
        self._callbacks.deliver()

    @locked
    def collision_events(self, *, stay: bool = True) -> list[Collision[V, B, C]]:
        """The last step's collisions, once for each pair; `this_collider` is dynamic if one is."""
        return [
            Collision(
                self._collider(b), self._collider(a), phase, (speed, push, points, time), False
            )
            for a, b, phase, _, speed, push, points, time, _ in self._events(False, bool(stay))
            if stay or phase is not Phase.STAY
        ]

    @locked
    def trigger_events(self, *, stay: bool = True) -> list[TriggerEvent[B, C]]:
        """The last step's overlaps, once for each pair; `this_collider` is a trigger."""
        return [
            TriggerEvent(self._collider(a), self._collider(b), phase)
            for a, b, phase, *_ in self._events(True, bool(stay))
            if stay or phase is not Phase.STAY
        ]

    @locked
    def tear_events(self) -> list[TearEvent]:
        """What tore in the last step: an event for each rope or cloth."""
        return tear_events(self._soft_bodies.values())

    def why(self, a: object, b: object) -> Reason:
        """Why two bodies of any kind, colliders or GameObjects do or do not collide.

        Test its `code`, or print it.
        """
        return why(self, a, b)

    @property
    @locked
    def stats(self) -> Stats:
        soft = self.soft_bodies
        awake = sum(body.enabled and not body.is_sleeping for body in soft)
        return Stats(**self._stats(), soft_bodies=len(soft), awake_soft_bodies=awake)

    # Queries. Each sees all changes so far, and releases the GIL while it runs.

    def raycast(
        self,
        origin: ArrayLike,
        direction: ArrayLike,
        max_distance: float = inf,
        **which: Unpack[Filter],
    ) -> Hit[V, B, C] | None:
        """The first collider along a ray. A ray does not hit what it starts inside."""
        chosen = self._filter(**which) if which else None
        found = self._raycast(origin, direction, max_distance, chosen)
        hit: Hit[V, B, Any] | None = None
        if found is not None:  # `_hit`, written out: this is the query that games make most.
            hit = Hit()
            key, hit.distance, hit._piece, hit._vectors = found
            try:
                hit.collider = self._colliders[key]
            except KeyError:
                if (soft := self._soft_bodies.get(key)) is not None:
                    hit.collider = soft
                else:
                    hit = self._hit_locked(self._raycast, origin, direction, max_distance, chosen)
        if self._query_hook is not None:
            self._query_hook(self, "raycast", hit, origin, direction, max_distance)
        return hit

    def linecast(
        self, start: ArrayLike, end: ArrayLike, **which: Unpack[Filter]
    ) -> Hit[V, B, C] | None:
        """The first collider between two points."""
        hit = self._hit(self._linecast, start, end, self._filter(**which))
        return self._answer("linecast", hit, start, end)

    @locked
    def raycast_all(
        self,
        origin: ArrayLike,
        direction: ArrayLike,
        max_distance: float = inf,
        **which: Unpack[Filter],
    ) -> list[Hit[V, B, C]]:
        """Where the ray enters each collider, nearest first."""
        found = self._raycast_all(origin, direction, max_distance, self._filter(**which))
        hits = [make_hit(self, hit) for hit in found]
        return self._answer("raycast_all", hits, origin, direction, max_distance)

    def shape_cast(
        self,
        shape: AnyShape,
        origin: ArrayLike,
        direction: ArrayLike,
        max_distance: float = inf,
        *,
        rotation: ArrayLike | None = None,
        **which: Unpack[Filter],
    ) -> Hit[V, B, C] | None:
        """The first collider in a moving shape's way.

        From an overlap it gives distance 0 and the normal that leads out. What the shape only
        touches is no hit, unless it moves into it.
        """
        geometry, chosen = self._geometry_of(shape), self._filter(**which)
        hit = self._hit(
            self._shape_cast, geometry, rotation, origin, direction, max_distance, chosen
        )
        return self._answer("shape_cast", hit, shape, rotation, origin, direction, max_distance)

    @locked
    def shape_cast_all(
        self,
        shape: AnyShape,
        origin: ArrayLike,
        direction: ArrayLike,
        max_distance: float = inf,
        *,
        rotation: ArrayLike | None = None,
        **which: Unpack[Filter],
    ) -> list[Hit[V, B, C]]:
        """Where a moving shape first meets each collider, nearest first."""
        geometry, chosen = self._geometry_of(shape), self._filter(**which)
        found = self._shape_cast_all(geometry, rotation, origin, direction, max_distance, chosen)
        hits = [make_hit(self, hit) for hit in found]
        last = hits[-1] if hits else None
        self._answer("shape_cast", last, shape, rotation, origin, direction, max_distance)
        return hits

    @locked
    def overlap(
        self,
        shape: AnyShape,
        position: ArrayLike,
        *,
        rotation: ArrayLike | None = None,
        **which: Unpack[Filter],
    ) -> list[C]:
        """The colliders that a shape there would touch or overlap, oldest first."""
        found = self._overlap(self._geometry_of(shape), position, rotation, self._filter(**which))
        colliders: list[Any] = [self._collider(key) for key in found]
        return self._answer("overlap", colliders, shape, position, rotation)

    def closest_point(
        self, point: ArrayLike, max_distance: float = inf, **which: Unpack[Filter]
    ) -> Hit[V, B, C] | None:
        """The nearest point of any collider. Inside a solid it is `point` itself, at distance 0."""
        hit = self._hit(self._closest_point, point, max_distance, self._filter(**which))
        return self._answer("closest_point", hit, point)

    def closest_points(
        self,
        collider_a: C,
        collider_b: C,
        *,
        position_a: ArrayLike | None = None,
        rotation_a: ArrayLike | None = None,
        position_b: ArrayLike | None = None,
        rotation_b: ArrayLike | None = None,
    ) -> ClosestPoints[V]:
        """Where two colliders come nearest to each other, or overlap most.

        The keywords are world poses at which to suppose them. Nothing is moved.
        """
        self._own(collider_a, "collider_a", (ColliderBase,))
        self._own(collider_b, "collider_b", (ColliderBase,))
        if collider_a is collider_b:
            raise ValueError(f"collider_a and collider_b are the same: {collider_a!r}")
        poses = position_a, rotation_a, position_b, rotation_b
        points = ClosestPoints(*self._closest_points(collider_a, collider_b, *poses))
        return self._answer("closest_points", points)

    def raycast_batch(
        self,
        origins: ArrayLike,
        directions: ArrayLike,
        max_distance: ArrayLike = inf,
        **which: Unpack[Filter],
    ) -> Hits:
        """Many rays, over the world's threads. Each argument is one value, or one for each."""
        return self._run_batch(
            which, *queries.checked_rays(self._dimensions, origins, directions), max_distance
        )

    def shape_cast_batch(
        self,
        shape: AnyShape,
        origins: ArrayLike,
        directions: ArrayLike,
        max_distance: ArrayLike = inf,
        *,
        rotation: ArrayLike | None = None,
        **which: Unpack[Filter],
    ) -> Hits:
        """`shape_cast` for many paths."""
        starts, ways = queries.checked_rays(self._dimensions, origins, directions)
        return self._run_batch(
            which, starts, ways, max_distance, self._geometry_of(shape), rotation
        )

    def closest_point_batch(
        self, points: ArrayLike, max_distance: ArrayLike = inf, **which: Unpack[Filter]
    ) -> Hits:
        """`closest_point` for many points."""
        starts = arrays.table(points, "points", self._dimensions)
        return self._run_batch(which, starts, None, max_distance)

    def _run_batch(
        self,
        which: Filter,
        starts: Floats,
        ways: Floats | None,
        max_distance: ArrayLike,
        geometry: Any = None,
        rotation: ArrayLike | None = None,
    ) -> Hits:
        count = len(starts)
        limits = arrays.numbers(max_distance, "max_distance")
        if limits.shape not in ((), (count,)) or not (limits >= 0).all():
            raise ValueError(
                f"max_distance must be zero or more, once or {count} times, got {limits}"
            )
        ids, pieces = np.empty(count, np.int64), np.empty(count, np.int32)
        distance, point, normal = np.empty(count), np.empty_like(starts), np.empty_like(starts)
        self._batch(
            self._filter(**which),
            *(geometry, rotation, starts, ways, limits.reshape(-1)),
            *(ids, distance, point, normal, pieces),
        )
        columns: tuple[Any, ...] = (ids >= 0, distance, point, normal, ids, pieces)
        return self._answer("batch", Hits(*map(read_only, columns)), starts, ways, max_distance)

    @locked
    def submit(self, query: Callable[P, T], /, *args: P.args, **kwargs: P.kwargs) -> Future[T]:
        """Runs one of this world's queries on a worker, against the world as it is now.

        The world can be changed and stepped meanwhile. Errors are raised by the future's `result`.
        """
        name = getattr(query, "__name__", None)
        if name not in queries.NAMES or getattr(query, "__self__", None) is not self:
            raise TypeError(
                f"query must be a query of this world, such as world.raycast_batch, got {query!r}"
            )
        frozen = self._empty()
        frozen._freeze(self)
        frozen._colliders, frozen._original = self._colliders.copy(), self
        frozen._soft_bodies = self._soft_bodies.copy()
        keywords = {key: queries.detached(value) for key, value in kwargs.items()}
        return queries.submit(partial(getattr(frozen, name), *queries.detached(args), **keywords))

    def _filter(
        self,
        layer_mask: int | None = None,
        triggers: bool = False,
        ignore: Any = (),
        soft_bodies: bool = True,
    ) -> tuple[int | None, bool, list[int]]:
        things = ignore if isinstance(ignore, Iterable) else (ignore,)
        ignored = [self._own_part(thing, "ignore").id for thing in things]
        if soft_bodies is not True and not _core.check_flag(soft_bodies, "soft_bodies"):
            ignored += self._soft_bodies
        return layer_mask, triggers, ignored

    def _hit(self, query: Callable[..., Any], *args: Any) -> Hit[V, B, C] | None:
        found = query(*args)
        try:
            return None if found is None else make_hit(self, found)
        except KeyError:  # Another thread is adding it, or has just removed it.
            return self._hit_locked(query, *args)

    @locked
    def _hit_locked(self, query: Callable[..., Any], *args: Any) -> Hit[V, B, C] | None:
        found = query(*args)
        return None if found is None else make_hit(self, found)

    def _answer(self, query: str, answer: T, *arguments: Any) -> T:
        if self._query_hook is not None:
            self._query_hook(self, query, answer, *arguments)
        return answer

    # Snapshots and copies.

    def snapshot(self) -> Snapshot:
        """All its state as it is now, for `restore`. In a scene, that of the whole scene."""
        if self._scene_state is None:
            return Snapshot._of(self._capture())
        others = (world._capture() for world in self._scene_state.worlds if world is not self)
        return Snapshot._of(self._capture(), *others, scene=self._scene_state.records())

    def restore(self, snapshot: Snapshot | bytes) -> None:
        """Goes back, or forward, to one of its snapshots. All that follows repeats bit for bit.

        What was removed since works again, and what was added since is removed. Callbacks and
        `user_data` stay as they are, and no callback runs.
        """
        if isinstance(snapshot, bytes | bytearray | memoryview):
            snapshot = Snapshot.from_bytes(snapshot)
        if not isinstance(snapshot, Snapshot):
            raise TypeError(f"snapshot must be a Snapshot or its bytes, got {snapshot!r}")
        states = snapshot._states
        if states[0].world is self:
            for state in states:
                state.world._restore_state(state)
            if self._scene_state is not None and snapshot._scene is not None:
                self._scene_state.rewind(snapshot._scene, [state.world for state in states])
        elif not self._accepts(states[0]):
            raise ValueError(
                f"snapshot belongs to another world: {snapshot!r}; "
                "snapshot.to_world() makes a new world of it"
            )
        elif self._scene_state is None:
            self._restore_state(states[0])
        else:
            self._scene_state.restore_alone(states[0], self)

    def state_hash(self) -> int:
        """64 bits that sum up its state: equal for equal runs, on any machine.

        Names, ids, callbacks and `user_data` are not in it.
        """
        return _core.state_hash(self)

    def copy(self) -> Self:
        """An independent world that goes on exactly as this one would, with the same ids.

        It shares shapes and `user_data`, and has no callbacks and no GameObjects.
        `copy.deepcopy((world, ball))` copies the first two as well, and gives the ball's copy.
        """
        other = self._from_state(self._capture())
        other.threads, other._warned = self.threads, set(self._warned)
        vars(other).update(self._own_attributes())
        return other

    __copy__ = copy

    def __deepcopy__(self, memo: dict[int, Any]) -> Self:
        other = memo[id(self)] = self.copy()
        other.__setstate__(copy.deepcopy(self._user_state(False), memo))
        return other

    @locked
    def __reduce__(self) -> tuple[Any, ...]:
        state = self._capture()
        identity = {"origin": tuple(state.origin), "lineages": sorted(self._lineages)}
        arguments = type(self), Snapshot._of(state).to_bytes()
        return pickling.open_world, arguments, self._user_state(True) | identity

    def _own_attributes(self) -> dict[str, Any]:
        """Those that the user, or a subclass, has set."""
        engines = {*vars(self._empty()), "_scene_state"}
        return {name: value for name, value in vars(self).items() if name not in engines}

    @locked
    def _user_state(self, is_for_pickle: bool) -> dict[str, Any]:
        things = [
            *(*self._bodies.values(), *self._colliders.values(), *self._joints.values()),
            *(part for kit in self._kits.values() for part in (kit, *kit._members)),
            *self._soft_bodies.values(),
        ]
        owned = [(thing, pickling.user_state(thing, is_for_pickle)) for thing in things]
        return {
            "threads": self.threads,
            "attributes": self._own_attributes(),
            "things": [pair for pair in owned if pair[1]],
            # Their callbacks are owed an Exit.
            "departed": [*self._just_removed.values(), *self._soft_just_removed.values()],
            "revivable": [
                thing for thing in world_state.revivable(self) if pickling.user_state(thing, False)
            ],
        }

    def __setstate__(self, user_state: dict[str, Any]) -> None:
        self.threads = user_state["threads"]
        vars(self).update(user_state["attributes"])
        self._revivable = user_state.get("revivable", [])
        if "origin" in user_state:
            self._descend_from(Origin(*user_state["origin"]), user_state["lineages"])
        for thing, values in user_state["things"]:
            for name, value in values.items():
                setattr(thing, name, value)
            if "_handlers" in values:
                thing._handlers_changed()

    _capture = locked(world_state.capture)
    _restore_state = locked(world_state.restore)

    def _accepts(self, state: WorldState) -> bool:
        """Whether it is from this world's own bytes, or from before this world was copied."""
        name, number, _ = state.origin
        is_past = number <= self._origin.ancestors.get(name, -1)
        is_own = is_past or name in self._lineages or name == self._origin.world
        # A world that was opened from bytes knows the original only by its lineage.
        is_own = is_own or f"{state.native.lineage:x}" in self._origin.ancestors
        return is_own and state.world._dimensions == self._dimensions

    def _descend_from(self, parent: Origin, lineages: Iterable[str]) -> None:
        line = [*parent.ancestors.items(), (parent.world, parent.number)][-_GENERATIONS:]
        self._origin = self._origin._replace(ancestors=dict(line))
        self._lineages.update(lineages)

    @classmethod
    def _empty(cls) -> Self:
        """Without running the constructor of a user's subclass."""
        world = cls.__new__(cls)
        WorldBase.__init__(world)
        return world

    @classmethod
    def _from_state(cls, state: WorldState) -> Self:
        world = cls._empty()
        world._descend_from(state.origin, state.world._lineages)
        world._restore_state(state)
        return world

    # Finding and checking objects.

    def _find(self, key: int) -> Any:
        """What has or had this id; None if nothing holds it any more."""
        return self._living(key) or self._removed.get(key)

    def _living(self, key: int) -> Any:
        return (
            self._bodies.get(key)
            or self._colliders.get(key)
            or self._joints.get(key)
            or self._kits.get(key)
            or self._soft_bodies.get(key)
        )

    def _objects(self, list_ids: Callable[[], Iterable[int]]) -> tuple[Any, ...]:
        """The objects whose ids the core lists."""
        found = tuple(map(self._living, list_ids()))
        if None in found:  # Another thread is adding one, or has just removed it.
            with self._lock.mutex:
                return tuple(map(self._living, list_ids()))
        return found

    @locked
    def _ignored(self, thing: Any = None) -> list[tuple[Any, Any]]:
        """The ignored pairs both ways round, or those that begin with one body or collider."""
        pairs = self._ignored_pairs(0 if thing is None else thing.id)
        return [(self._living(a), self._living(b)) for a, b in pairs]

    @contextmanager
    def _dropping_kits(self, body: AnyBody | None) -> Iterator[None]:
        """Around an edit that may end the body's character or vehicle."""
        kits = list(filter(None, (body._character, body._vehicle))) if body and self._kits else []
        for kit in kits:
            kit._before_removal()
        yield
        for kit in kits:
            if kit.is_removed:
                del self._kits[kit.id]

    def _collider(self, key: int) -> Any:
        """The collider or the soft body that an event names."""
        return (
            self._colliders.get(key)
            or self._just_removed.get(key)
            or self._removed_before.get(key)
            or self._soft_bodies.get(key)
            or self._soft_just_removed.get(key)
            or self._soft_removed_before[key]
        )

    def _warn_once(self, cause: Hashable, message: str) -> None:
        if cause not in self._warned:
            warn(message)
            self._warned.add(cause)

    def _geometry_of(
        self, shape: AnyShape, is_dynamic: bool = False, owner: str | None = None
    ) -> _core.Geometry:
        if not isinstance(shape, AnyShape) or shape._dimensions != self._dimensions:
            example = "Sphere(0.5)" if self._dimensions == 3 else "Circle(0.5)"
            raise TypeError(
                f"shape must be a {self._dimensions}D shape such as {example}, got {shape!r}"
            )
        return shape._geometry

    def _own_part(self, thing: Any, name: str) -> Any:
        """As `_own`, but a character or the like stands for its body, and a soft body will do."""
        if isinstance(thing, SoftBody):
            return self._own(thing, name, (SoftBody,))
        is_part = isinstance(thing, BodyBase | ColliderBase)
        body = None if is_part else getattr(thing, "body", None)
        return self._own(body if isinstance(body, BodyBase) else thing, name)

    def _own(
        self, thing: Any, name: str, kinds: tuple[type, ...] = (BodyBase, ColliderBase)
    ) -> Any:
        """Checks that `thing` is one of this world's; it may have been removed."""
        if not isinstance(thing, kinds):
            wanted = " or ".join(k.__name__.removesuffix("Base").lower() for k in kinds)
            raise TypeError(f"{name} must be a {wanted}, got {thing!r}")
        if getattr(thing, "_world", None) is not self._original:
            raise ValueError(f"{name} belongs to another world: {thing!r}")
        return thing

    def __repr__(self) -> str:
        return f"<{type(self).__name__} at {self.time:.4g} s, with {len(self._bodies)} bodies>"


AnyWorld: TypeAlias = WorldBase[Any, Any, Any, Any, Any]
