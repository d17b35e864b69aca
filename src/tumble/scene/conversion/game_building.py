"""Makes a level that is being built into the game that was saved with it.

The level's parts are made with the ids and slots that they had. Each world can then be restored
from its snapshot, as if that were its own.
"""

import functools
import itertools
import struct
import zlib
from collections import deque
from collections.abc import Callable
from contextlib import AbstractContextManager
from typing import Any, NamedTuple, get_args

import numpy as np

from tumble import _core, physics
from tumble.errors import FormatError
from tumble.kits import CharacterController, CharacterController2D, CharacterHit
from tumble.physics import Collision, Joint, Phase, TearEvent, arrays, pickling
from tumble.physics.body import BodyBase
from tumble.physics.collider import ColliderBase
from tumble.physics.material import DEFAULT_MATERIAL
from tumble.physics.objects import native_of
from tumble.physics.snapshot import Snapshot
from tumble.physics.soft.body import SoftBody
from tumble.physics.world import AnyWorld
from tumble.physics.world_state import LIVING, WorldState
from tumble.scene import description as d
from tumble.scene import lifetime
from tumble.scene.camera import Camera
from tumble.scene.conversion import binding, fields, ragdoll_fields, timers
from tumble.scene.conversion.catalogue import Catalogue
from tumble.scene.conversion.classes import ClassFinder, UnboundValue
from tumble.scene.conversion.introspection import needs_arguments
from tumble.scene.game_object import GameObject
from tumble.scene.scene import Scene
from tumble.scene.scripts import progress
from tumble.scene.scripts.behaviour import (
    CONTROLLER_HIT,
    EVENTS,
    SOFT_EVENTS,
    TEAR,
    Behaviour,
    Script,
    UnboundScript,
    script_of,
)
from tumble.scene.scripts.event_dispatch import EventDispatcher

STAGES: tuple[d.Stage | None, ...] = (None, *get_args(d.Stage))  # By their numbers in the loop.
SCENE_PARTS = "scene", "time", "input", "draw", "world", "world2d"

_POOLS = dict(zip(LIVING, ("body", "collider", "joint", "kit", "soft_body"), strict=True))
_TOUCHED = ColliderBase, SoftBody  # What events name.
_MAX_COLUMN_BYTES = 72  # For each node or collider: the nine doubles of a shear.


class _Place(NamedTuple):
    world: AnyWorld
    pool: str
    slot: int
    id: int


class GameBuilder:
    """Its public methods are the stages of a load, in order."""

    def __init__(
        self,
        running: d.Running,
        scene: Scene,
        catalogue: Catalogue,
        errors_at: Callable[[str], AbstractContextManager[None]],
    ) -> None:
        self._running, self._scene, self._catalogue = running, scene, catalogue
        self._errors_at = errors_at
        self._states: list[tuple[AnyWorld, WorldState]] = []
        self._places: dict[int, _Place] = {}  # By the item's identity.
        self._last: Any = None  # The item that was last given its place.
        self._tasks = [timers.done_task(scene) for _ in running.timers]
        self._shared: list[tuple[Any, list[str]]] = []  # Each with the classes that it lacks.
        for i, item in enumerate(running.worlds):
            with errors_at(f"running.worlds[{i}]"):
                self._open_world(item)

    def _open_world(self, item: d.RunningWorld) -> None:
        try:
            state = Snapshot.from_bytes(item.snapshot)._states[0]
        except FormatError as error:  # So that it is given its place in the file.
            raise ValueError(str(error)) from error
        world = self._scene._world_for(state.world._dimensions)
        tables = {pool: sorted(state.objects[name].items()) for name, pool in _POOLS.items()}
        things = [(pool, thing) for pool, table in tables.items() for _, thing in table]
        if len(things) != len(item.parts) or any(world is other for other, _ in self._states):
            raise ValueError("its snapshot is not of these parts")
        self._states.append((world, state))
        for key, (pool, thing) in zip(item.parts, things, strict=True):
            part = self._catalogue.item(key)
            part = part.body if isinstance(part, d.Node) else part
            if _pool_of(part) != pool or id(part) in self._places:
                raise ValueError(f"{key!r} is not the {pool} that its snapshot has")
            slot = _core.slot_of(native_of(thing))
            self._places[id(part)] = _Place(world, pool, slot, thing.id)

    def order_siblings(self) -> None:
        """Call while the objects have no parts, which a change of parent would move."""
        with self._errors_at("running.siblings"):
            for key in (key for keys in self._running.siblings for key in keys):
                transform = self._node(key)._transform
                parent = transform.parent
                transform._set_parent(None, False)
                transform._set_parent(parent, False)

    def reserve(self, item: object) -> None:
        """Gives the part that is made next its id and its slot."""
        self._check_last()
        if id(item) not in self._places:
            raise ValueError("it is not among the parts of running.worlds")
        _core.reserve(*self._places[id(item)])
        self._last = item

    def _check_last(self) -> None:
        if self._last is not None:
            world, _, _, key = self._places[id(self._last)]
            made = self._catalogue.built(self._last)
            if made is None or world._living(key) is not made:
                raise ValueError("the parts of running.worlds are not those of its snapshot")

    def restore_physics(self) -> None:
        with self._errors_at("running.worlds"):
            self._check_last()
            for world, state in self._states:
                for name in LIVING:
                    if _classes_in(getattr(world, name)) != _classes_in(state.objects[name]):
                        raise ValueError("its parts are not those of its snapshot")
                world._restore_state(state)
            if [world._dimensions for world, _ in self._states] == [2]:
                self._take_clock_from(self._scene.world2d)
        with self._errors_at("running.hierarchy"):
            scene = self._scene
            count = len(scene._objects) + sum(len(world._colliders) for world in scene._worlds)
            limit = _MAX_COLUMN_BYTES * (count + 1)
            columns = {name: _inflated(x, limit) for name, x in self._running.hierarchy.items()}
            _core.take_hierarchy_columns(scene._hierarchy, columns)
        with self._errors_at("running.undecided"):
            for key in self._running.undecided:
                self._node(key)._is_body_undecided = True
        with self._errors_at("running.new_soft_bodies"):
            new = set(map(self._node, self._running.new_soft_bodies))
            for thing in self._scene._objects.values():
                if (mount := thing._soft) is not None:
                    time = mount.body._world.time if thing in new else -1
                    thing._soft = mount._replace(appeared_at=time)
        with self._errors_at("running.clock"):
            self._restore_clock(self._running.clock)

    def _take_clock_from(self, flat: AnyWorld) -> None:
        """A scene tells the time by its 3D world, which a bare 2D world was saved without."""
        _core.take_columns(self._scene.world, {"world.time": struct.pack("d", flat.time)}, {}, 0)
        self._scene.world._unspent_time = flat._unspent_time

    def _restore_clock(self, clock: d.Clock) -> None:
        time, loop = self._scene.time, self._scene._loop
        time._frames, time._steps = clock.frame_count, clock.step_count
        time._unscaled = _core.check_finite(clock.unscaled_time, "unscaled_time")
        time._elapsed = _core.check_finite(clock.unscaled_delta_time, "unscaled_delta_time")
        time._delta = _core.check_finite(clock.delta_time, "delta_time")
        loop._step_length = clock.step_length or loop._step_length

    def add_what_is_gone(self, classes: binding.Classes) -> list[object]:
        """Makes what was destroyed or removed, but is still referred to. Returns its scripts."""
        running, scene, catalogue = self._running, self._scene, self._catalogue
        with self._errors_at("running.destroyed_nodes"):
            for node in running.destroyed_nodes:
                parent = None if node.parent is None else self._node(node.parent)._transform
                thing = scene.create(node.name, tag=node.tag)
                lifetime.destroy_now(scene, thing)
                thing._transform._last_parent = parent
                catalogue.register(node, thing)
        with self._errors_at("running.destroyed_scripts"):
            for key, item in running.destroyed_scripts:
                owner = self._node(key)
                catalogue.register(item, made := binding.make_script(item, owner, classes))
                if isinstance(made, Behaviour):
                    script = made._tumble_script = Script(made, owner)
                    script.is_removed = True
                    owner._scripts += (script,) if owner._is_destroyed else ()
        with self._errors_at("running.removed_parts"):
            for part in running.removed_parts:
                catalogue.register(part, self._removed_part(part))
        with self._errors_at("running.destroyed_nodes"):
            for node in running.destroyed_nodes:
                if node.body is not None:
                    catalogue.built(node)._rigidbody = self._removed_body(node.body)
        return [catalogue.built(item) for _, item in running.destroyed_scripts]

    def _removed_body(self, key: d.Key) -> BodyBase[Any, Any, Any, Any, Any]:
        if not (body := self._catalogue.body(key)).is_removed:
            raise ValueError(f"{key!r} is not a removed body")
        return body

    def _removed_part(self, item: d.RemovedPart) -> Any:
        name = "SoftBody" if item.kind == "SoftBody2D" else item.kind
        kind: Any = getattr(physics, name) if name in physics.__all__ else None
        kinds = BodyBase, ColliderBase, Joint, SoftBody
        is_part = isinstance(kind, type) and issubclass(kind, kinds)
        dimensions = 2 if item.kind.endswith("2D") else 3
        world, state = next(
            (pair for pair in self._states if pair[0]._dimensions == dimensions), (None, None)
        )
        if not is_part or kind is Joint or world is None or state is None:
            raise ValueError(f"there is no {item.kind!r} in this game")
        part = world._find(item.number)  # The world has those that its events name.
        if part is None and 0 < item.number <= state.native.last_id:
            slot = item.number % 2**32 if kind is SoftBody else 0
            part = pickling.removed(world, kind, slot, item.number)
            part.user_data = None
            if isinstance(part, Joint):
                part._name, part._a, part._b = item.name, None, None
            else:
                part._name, part._material = item.name, DEFAULT_MATERIAL
        if type(part) is not kind or not part.is_removed:
            raise ValueError(f"no removed {item.kind} can have the number {item.number}")
        if item.owner is not None and not isinstance(part, Joint):
            part._game_object = owner = self._node(item.owner)
            if not owner._is_destroyed:  # Its scripts are owed the Exits of what it touched.
                collider = part if isinstance(part, ColliderBase) else None
                names = SOFT_EVENTS if isinstance(part, SoftBody) else EVENTS
                dispatchers = (EventDispatcher(owner, name, collider) for name in names)
                part._handlers = {number: (each,) for number, each in enumerate(dispatchers)}
        return part

    def add_shared_values(self, decode: Callable[[d.Value], Any], finder: ClassFinder) -> None:
        self._decode, self._finder = decode, finder
        for i, plain in enumerate(self._running.shared):
            with self._errors_at(f"running.shared[{i}]"):
                if not fields.is_shareable(value := decode(plain)):
                    raise ValueError("only a mutable value can be shared")
                self._shared.append((value, finder.take_missing()))

    def resolve(self, tag: str, content: Any) -> object:
        """Makes a value that has one of `fields.GAME_TAGS`."""
        scene = self._scene
        if tag == "$shared":
            value, missing = _at(self._shared, content, "earlier shared value")
            self._finder.missing += missing
            return value
        if tag == "$timer":
            return (
                timers.done_task(scene) if content is None else _at(self._tasks, content, "timer")
            )
        if tag == "$method":
            script, name = content
            if (method := timers.method_of(script, name)) is None:
                self._finder.missing.append(f"no script has its method {name!r}")
            return method or UnboundValue(tag, content)
        if tag == "$ragdoll":
            return ragdoll_fields.make_ragdoll(content, scene.world)
        if tag == "$collision":
            return _collision(*content)
        if tag == "$tear":
            return _tear(*content)
        if content not in SCENE_PARTS:
            raise ValueError(f"a $scene is one of {', '.join(SCENE_PARTS)}, got {content!r}")
        return scene if content == "scene" else getattr(scene, content)

    def start(self, attached: list[Script]) -> None:
        """Puts the scripts back into the loop, which calls `on_enable`."""
        running, scene, loop = self._running, self._scene, self._scene._loop
        with self._errors_at("running"):
            unstarted = self._restore_scripts(attached)
            scene.input.cursor_locked = running.cursor_locked
            scene.input.dead_zone = running.dead_zone
            loop.frame_moves.now = self._velocities(running.frame_moves)
            loop.frame_moves.before = self._velocities(running.earlier_frame_moves)
            if running.camera is not None:
                scene._main_camera.last = self._catalogue.lookup(running.camera, Camera, "a camera")
        loaded = self._add_timers()
        if running.unfinished is not None:
            with self._errors_at("running.unfinished"):
                loop.unfinished = self._unfinished(running.unfinished)
        built = {id(self._catalogue.built(item)) for item, _ in self._catalogue.items}
        loop.tasks.substitute = timers.Substitutes(scene, loaded, built)
        try:
            loop.add(*(script for script in attached if not script.is_removed))
        finally:
            loop.tasks.substitute = None
        for timer in loaded:  # `on_enable` may cancel a timer in order to set it again.
            timer.arm()
        ranks = {script: i for i, script in enumerate(unstarted)}
        loop._unstarted = deque(sorted(loop._unstarted, key=lambda s: ranks.get(s, len(ranks))))

    def _velocities(self, moves: dict[str, tuple[float, ...]]) -> dict[object, Any]:
        found = {}
        for key, velocity in moves.items():
            kinds = CharacterController, CharacterController2D
            character = self._catalogue.lookup(key, kinds, "a character")
            found[character] = type(character.position)(*velocity)
        return found

    def _restore_scripts(self, attached: list[Script]) -> list[Script]:
        """Returns those that have not started."""
        running = self._running
        for script in attached:
            script.has_started = True
        for unbound in itertools.chain(*self._scene._unbound.values()):
            unbound.has_started = True
        for key in running.unstarted:
            self._script(key).has_started = False
        for script in self._bound(running.ending):
            script.is_removed = True
        for key, entries in running.entered.items():
            for script in self._bound([key]):
                script.entered = {(kind, number): heard for kind, number, heard in entries}
        return self._bound(running.unstarted)

    def _add_timers(self) -> list[timers.LoadedTimer]:
        scene, loaded = self._scene, []
        for i, (item, task) in enumerate(zip(self._running.timers, self._tasks, strict=True)):
            with self._errors_at(f"running.timers[{i}]"):
                at = _core.check_finite(item.at, "at")
                repeat = None if item.repeat is None else _core.check_size(item.repeat, "repeat")
                action = timers.Action(self._decode(item.target), item.method)
                owner = None if item.owner is None else self._script(item.owner)
                function = self._function_of(action)
            if function is None or isinstance(owner, UnboundScript):
                name = item.method or "destroy"
                scene.warnings.append(f"a timer for {name!r} does not run: no script has it")
                continue
            loaded.append(timers.LoadedTimer(task, action, function, repeat, owner))
            loaded[-1].arm()
            is_due = item.is_due and self._running.unfinished is not None
            scene._loop.tasks.queue(at, task, is_due)
        return loaded

    def _function_of(self, action: timers.Action) -> Callable[[], object] | None:
        target, name = action
        if isinstance(target, UnboundScript):
            return None
        if name is None:
            lifetime.check_target(self._scene, target)
            return functools.partial(self._scene.destroy, target)
        if not isinstance(target, Behaviour):
            raise ValueError(f"the target of the method {name!r} must be a script")
        method = timers.method_of(target, name)
        return None if method is None or needs_arguments(method) else method

    def _unfinished(self, item: d.Unfinished) -> progress.Unfinished:
        stage = STAGES.index(item.stage)
        doomed = [x for x in map(self._decode, item.destroy) if not isinstance(x, UnboundScript)]
        for target in doomed:
            lifetime.check_target(self._scene, target)
        calls = []
        for call in item.calls:
            argument, collider = self._decode(call.argument), self._decode(call.collider)
            is_fit = isinstance(argument, _argument_class(call.name, stage))
            if not is_fit or not isinstance(collider, ColliderBase | None):
                raise ValueError(f"the call of {call.name!r} has the wrong argument or collider")
            calls.append(progress.Call(call.name, self._bound(call.scripts), argument, collider))
        return progress.Unfinished(stage, item.is_in_frame, calls, doomed)

    def _node(self, key: d.Key) -> GameObject:
        return self._catalogue.lookup(key, GameObject, "a node")  # type: ignore[no-any-return]

    def _script(self, key: d.Key) -> Script | UnboundScript:
        found = self._catalogue.lookup(key, (Behaviour, UnboundScript), "a script")
        return found if isinstance(found, UnboundScript) else script_of(found)

    def _bound(self, keys: list[d.Key]) -> list[Script]:
        return [script for script in map(self._script, keys) if isinstance(script, Script)]


def _pool_of(item: object) -> str | None:
    kinds: tuple[Any, ...] = d.Body, d.Collider, d.EngineJoint, d.Character | d.Vehicle, d.SoftBody
    pools = zip(_POOLS.values(), kinds, strict=True)
    return next((pool for pool, kind in pools if isinstance(item, kind)), None)


def _classes_in(table: dict[int, Any]) -> dict[int, tuple[type, int]]:
    return {key: (type(x), _core.slot_of(native_of(x))) for key, x in table.items()}


def _inflated(data: bytes, limit: int) -> bytes:
    stream = zlib.decompressobj()
    try:
        column = stream.decompress(data, limit)
    except zlib.error as error:
        raise ValueError(f"it is damaged: {error}") from None
    if not stream.eof:
        raise ValueError("it is cut short or far too large")
    return column


def _at(table: list[Any], index: object, noun: str) -> Any:
    if type(index) is not int or not 0 <= index < len(table):
        raise ValueError(f"there is no {noun} with the index {index!r}")
    return table[index]


def _argument_class(name: str, stage: int) -> Any:
    if progress.ROUNDS.get(name) == stage:
        return type(None)
    if name == CONTROLLER_HIT:
        return CharacterHit
    if name == TEAR:
        return TearEvent
    if name not in EVENTS[:-1]:  # The last is `on_pre_solve`, which only the core can call.
        raise ValueError(f"{name!r} is no callback of this stage")
    return _TOUCHED if "trigger" in name else Collision


def _tear(body: Any, elements: Any, points: Any) -> TearEvent:
    if not isinstance(body, SoftBody):
        raise ValueError("a $tear starts with a soft body")
    rows = np.asarray(elements).astype(np.int64, casting="safe").reshape(-1)
    places = arrays.rows(points, "points", (len(rows), body._world._dimensions))
    return TearEvent(body, arrays.read_only(rows), arrays.read_only(places))


def _collision(
    own: Any, other: Any, phase: Any, velocity: Any, impulse: Any, points: Any, *rest: Any
) -> Collision[Any, Any, Any]:
    time, is_mirrored = rest
    are_colliders = isinstance(own, _TOUCHED) and isinstance(other, _TOUCHED)
    if not are_colliders or not isinstance(phase, Phase):
        raise ValueError("a $collision starts with two colliders and a phase")
    vector: Any = physics.Vector3 if own._world._dimensions == 3 else physics.Vector2
    points = [(vector(*point), vector(*normal), float(gap)) for point, normal, gap in points]
    details = vector(*velocity), vector(*impulse), points, float(time)
    return Collision(own, other, phase, details, bool(is_mirrored))
