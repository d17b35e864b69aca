"""Describes a running game: a level, with all else that decides how it goes on.

Each world goes in as its snapshot's bytes. The level says which of the scene's objects each of the
snapshot's bodies, colliders, joints, kits and soft bodies is.
"""

import itertools
import zlib
from collections import Counter
from collections.abc import Callable, Iterator
from typing import Any

from tumble import _core
from tumble.kits import Ragdoll
from tumble.physics import Collision, Joint, TearEvent
from tumble.physics.body import BodyBase
from tumble.physics.collider import ColliderBase
from tumble.physics.objects import engine_class
from tumble.physics.snapshot import Snapshot
from tumble.physics.soft.body import SoftBody
from tumble.physics.world import AnyWorld
from tumble.physics.world_state import LIVING
from tumble.scene import description as d
from tumble.scene.conversion import fields, ragdoll_fields, timers
from tumble.scene.conversion.describing import Describer, script_name
from tumble.scene.conversion.game_building import SCENE_PARTS, STAGES
from tumble.scene.game_object import GameObject
from tumble.scene.scene import Scene
from tumble.scene.scripts import progress
from tumble.scene.scripts.behaviour import Behaviour, Script, UnboundScript
from tumble.scene.scripts.tasks import Task
from tumble.scene.soft_bodies import is_new
from tumble.scene.transform import Transform

_PUBLIC_ATTRIBUTES = "name", "user_data", "warnings"  # Those that the engine gives its own objects.


class GameDescriber(Describer):
    def __init__(self, subject: Scene | AnyWorld) -> None:
        self._scene = scene = subject if isinstance(subject, Scene) else None
        worlds = subject._worlds if isinstance(subject, Scene) else [subject]
        self._snapshots = [Snapshot._of(world._capture()).to_bytes() for world in worlds]
        self._running = running = d.Running(clock=d.Clock(), worlds=[])
        self._timers: dict[Task, int] = {}  # Each one's index in the description.
        super().__init__(subject)
        self.description.running = running
        if scene is not None:
            columns = _core.hierarchy_columns(scene._hierarchy)
            running.hierarchy = {name: zlib.compress(x, 1) for name, x in columns.items()}

    def _is_left_out(self, joint: Any) -> bool:
        return False

    def _omit_effector(self, collider: Any) -> None:
        """The snapshot holds it."""

    def _add_values(self) -> None:
        running, scene = self._running, self._scene
        values = [value for thing, _ in self._items for value in self._values_in(thing)]
        self._encoder = _GameEncoder(self._refer, self._tagged, values, running.shared)
        for thing in (*filter(None, [scene]), *self.worlds, *(thing for thing, _ in self._items)):
            self._name_added_attributes(thing)
        for world, snapshot in zip(self.worlds, self._snapshots, strict=True):
            tables = (sorted(getattr(world, name).items()) for name in LIVING)
            parts = [self.key_of(part) for table in tables for _, part in table]
            running.worlds.append(d.RunningWorld(parts=[*parts], snapshot=snapshot))
            for collider in (*world._removed_before.values(), *world._just_removed.values()):
                self._add_gone(collider)
                self._add_gone(collider._body)
            for body in (*world._soft_removed_before.values(), *world._soft_just_removed.values()):
                self._add_gone(body)
        if scene is not None:
            self._add_clock(scene)
            running.cursor_locked = scene.input.cursor_locked
            running.dead_zone = scene.input.dead_zone
            moves = scene._loop.frame_moves
            running.frame_moves = self._velocities(moves.now)
            running.earlier_frame_moves = self._velocities(moves.before)
            self._add_timers(scene)
            self._add_objects(scene)
            self._add_scripts(scene)
            self._add_unfinished(scene)
        super()._add_values()

    def _values_in(self, thing: Any) -> Iterator[Any]:
        if isinstance(thing, Behaviour | UnboundScript):
            yield from self._fields(thing).values()
        else:
            yield thing.user_data

    def _name_added_attributes(self, thing: Any) -> None:
        if isinstance(thing, Behaviour | UnboundScript):
            return
        for holder in (thing, thing._transform) if isinstance(thing, GameObject) else (thing,):
            for name in getattr(holder, "__dict__", ()):
                if not name.startswith("_") and name not in _PUBLIC_ATTRIBUTES:
                    what = f"the attribute {name!r} that was added to a {type(holder).__name__}"
                    self._omitted.add(what, getattr(thing, "name", None))

    def _add_clock(self, scene: Scene) -> None:
        time = scene.time
        self._running.clock = d.Clock(
            frame_count=time._frames,
            step_count=time._steps,
            delta_time=time._delta,
            unscaled_time=time._unscaled,
            unscaled_delta_time=time._elapsed,
            step_length=scene._loop._step_length,
        )

    def _velocities(self, moves: dict[object, Any]) -> dict[str, tuple[float, ...]]:
        return {self.key_of(x): tuple(v) for x, v in moves.items() if self.item_of(x) is not None}

    def _add_timers(self, scene: Scene) -> None:
        tasks = scene._loop.tasks
        for task in dict.fromkeys(tasks.pending()):
            if task._routines:
                name = getattr(task._routines[0], "__qualname__", "?")
                self._omitted.add(f"the coroutine {name!r}, which is in mid-run", _where(task))
        for i, (at, _, task) in enumerate((*tasks._due, *sorted(tasks._timed))):
            if task._function is None:
                continue
            action = timers.action_of(task._function, scene)
            if action is not None and action.method is None and self._is_gone(action.target):
                continue
            try:
                if action is None:
                    raise fields.NotPlainError
                timer = d.Timer(at=at, target=self._refer(action.target), method=action.method)
            except fields.NotPlainError:
                name = getattr(task._function, "__qualname__", type(task._function).__name__)
                what = f"a timer for {name!r}, which is no method of one of the scene's scripts"
                self._omitted.add(what, _where(task))
                continue
            timer.repeat, timer.is_due = task._repeat, i < len(tasks._due)
            timer.owner = self._script_key(task._owner) if task._owner else None
            self._timers[task] = len(self._running.timers)
            self._running.timers.append(timer)

    def _add_objects(self, scene: Scene) -> None:
        running = self._running
        for thing in scene.objects:
            ids = thing._transform._child_ids()
            if ids != sorted(ids):
                running.siblings.append([self.key_of(scene._objects[key]) for key in ids])
            if thing._is_body_undecided and thing._rigidbody is not None:
                running.undecided.append(self.key_of(thing))
            if thing.soft_body is not None and is_new(thing):
                running.new_soft_bodies.append(self.key_of(thing))
        if camera := scene._main_camera.find():
            running.camera = self.key_of(camera)

    def _add_scripts(self, scene: Scene) -> None:
        running = self._running
        scripts = [script for thing in scene.objects for script in thing._scripts]
        for script in dict.fromkeys((*scene._loop._unstarted, *scripts)):
            if not script.has_started and not script.is_removed:
                running.unstarted.append(self._script_key(script))
        for script in scripts:
            if script.is_removed:
                running.ending.append(self._script_key(script))
            elif script.entered:
                entries = [(*key, heard) for key, heard in script.entered.items()]
                running.entered[self._script_key(script)] = entries
        for unbound in itertools.chain(*scene._unbound.values()):
            if not unbound.has_started and self.item_of(unbound) is not None:
                running.unstarted.append(self.key_of(unbound))

    def _add_unfinished(self, scene: Scene) -> None:
        if (work := progress.unfinished_work(scene._loop)) is None:
            return
        item = d.Unfinished(stage=STAGES[work.stage], is_in_frame=work.is_in_frame)
        for name, scripts, argument, collider in work.calls:
            keys = [self._script_key(script) for script in scripts if not script.is_removed]
            call = d.Call(name=name, scripts=[*keys], argument=self._encoder.encode(argument))
            call.collider = self._encoder.encode(collider)
            item.calls.append(call)
        item.destroy = [self._refer(target) for target in work.doomed if not self._is_gone(target)]
        self._running.unfinished = item

    def _script_key(self, script: Script) -> str:
        self._add_gone(script.behaviour)
        return self.key_of(script.behaviour)

    def _is_gone(self, thing: Any) -> bool:
        if isinstance(thing, GameObject):
            return thing._is_destroyed
        if isinstance(thing, Behaviour):
            owner = thing.game_object
            return owner._is_destroyed or thing._tumble_script not in owner._scripts
        return self.item_of(thing) is None or bool(thing.is_removed)

    def _refer(self, value: Any) -> d.Value:
        self._add_gone(value.game_object if isinstance(value, Transform) else value)
        return super()._refer(value)

    def _add_gone(self, thing: Any) -> None:
        """Describes what the scene no longer has, by what it still answers."""
        if self.item_of(thing) is not None:
            return
        if isinstance(thing, GameObject) and thing._scene is self._scene:
            for transform in reversed(list(thing._transform._lineage())):
                if self.item_of(transform.game_object) is None:
                    self._add_destroyed_node(transform.game_object)
        elif isinstance(thing, Behaviour):
            if thing._tumble_script is None or thing.scene is not self._scene:
                return
            self._add_gone(thing.game_object)
            if self.item_of(thing) is None:
                self._add_destroyed_script(thing)
        elif isinstance(thing, BodyBase | ColliderBase | Joint | SoftBody):
            is_ours = thing._world in self.worlds and getattr(thing, "_native", thing) is not None
            if is_ours and thing.is_removed:
                kind = engine_class(type(thing)).__name__
                kind += "2D" * (isinstance(thing, SoftBody) and thing._world._dimensions == 2)
                part = d.RemovedPart(kind=kind, number=thing.id, name=thing.name)
                self._running.removed_parts.append(self._register(thing, part))

    def _add_destroyed_node(self, thing: GameObject) -> None:
        node = d.DestroyedNode(name=thing.name, tag=thing.tag)
        self._running.destroyed_nodes.append(self._register(thing, node))
        for behaviour in thing.behaviours:
            self._add_destroyed_script(behaviour)
        if (body := thing._rigidbody) is not None and body.is_removed:
            self._add_gone(body)
            node.body = self.key_of(body)

    def _add_destroyed_script(self, behaviour: Behaviour) -> None:
        item = d.Script(name=script_name(behaviour), enabled=behaviour.enabled)
        entry = self.key_of(behaviour.game_object), self._register(behaviour, item)
        self._running.destroyed_scripts.append(entry)

    def _add_references(self, thing: Any, item: Any) -> None:
        if not isinstance(item, d.RemovedPart):
            return super()._add_references(thing, item)
        self._add_user_data(thing, item)
        world = thing._world
        if thing.id in world._just_removed or thing.id in world._soft_just_removed:
            # Its handlers are owed an Exit.
            self._omit_callbacks(thing)
        self._add_gone(owner := getattr(thing, "_game_object", None))
        if self.item_of(owner) is not None:
            item.owner = self.key_of(owner)

    def _tagged(self, value: Any) -> tuple[str, Any] | None:
        """The tag and the content of a value that only a saved game can hold."""
        scene = self._scene
        if isinstance(value, Ragdoll) and self.item_of(value) is None:
            return "$ragdoll", ragdoll_fields.describe_ragdoll(value)
        if isinstance(value, Collision):
            points = [list(point) for point in value._points]
            details = value._velocity, value._impulse, points, value._time, value._is_mirrored
            return "$collision", [value._own, value._other, value.phase, *details]
        if isinstance(value, TearEvent):
            return "$tear", [value.soft_body, value.elements, value.points]
        if scene is None:
            return None
        if isinstance(value, Task) and value._tasks is scene._loop.tasks:
            return "$timer", self._timers.get(value)
        if (action := timers.action_of(value, scene)) is not None and action.method is not None:
            return "$method", list(action)
        parts = scene, scene.time, scene.input, scene.draw, *scene._worlds
        names = (name for name, part in zip(SCENE_PARTS, parts, strict=False) if part is value)
        return next((("$scene", name) for name in names), None)


def _where(task: Task) -> str | None:
    return task._owner.game_object.name if task._owner else None


class _GameEncoder(fields.Encoder):
    """Writes a mutable value that is held in several places once, so that they share it again."""

    def __init__(
        self,
        refer: Callable[[Any], d.Value],
        tagged: Callable[[Any], tuple[str, Any] | None],
        values: list[Any],
        table: list[d.Value],
    ) -> None:
        super().__init__(refer)
        self._tagged, self._table = tagged, table
        self._repeated = _repeated_in(values)
        self._indices: dict[int, int] = {}  # In the table, by the value's identity.

    def encode(self, value: Any, within: tuple[int, ...] = ()) -> d.Value:
        if id(value) not in self._repeated:
            return super().encode(value, within)
        if id(value) not in self._indices:
            self._table.append(super().encode(value, within))
            self._indices[id(value)] = len(self._table) - 1
        return {"$shared": self._indices[id(value)]}

    def _encode_other(self, value: Any, within: tuple[int, ...]) -> d.Value:
        if (tagged := self._tagged(value)) is None:
            return super()._encode_other(value, within)
        return {tagged[0]: self.encode(tagged[1], within)}


def _repeated_in(values: list[Any]) -> dict[int, Any]:
    """The mutable values that are reached more than once, by their identities."""
    counts: Counter[int] = Counter()
    repeated = {}
    queue = list(values)
    for value in queue:
        parts = () if isinstance(value, Ragdoll) else fields.parts_of(value)
        if parts is None:
            continue
        counts[id(value)] += 1
        if counts[id(value)] > 1 and fields.is_shareable(value):
            repeated[id(value)] = value
        elif counts[id(value)] <= 2:  # A tuple is written for each holder, so its parts repeat.
            queue += parts
    return repeated
