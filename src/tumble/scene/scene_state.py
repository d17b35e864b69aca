"""Takes a scene back in time with its worlds.

The engine's own records go back: objects, transforms, which scripts are attached and running,
timers and the game's clock. So do the fields that a script declares, but not its other attributes,
or a coroutine's place in its code.
"""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING, Any, NamedTuple

from tumble import _core
from tumble.physics.body import BodyBase
from tumble.physics.collider import ColliderBase
from tumble.physics.world import AnyWorld
from tumble.physics.world_state import WorldState
from tumble.scene import restored_fields
from tumble.scene.game_object import GameObject
from tumble.scene.lifetime import mark_destroyed
from tumble.scene.records import Fields, Table, compared, rewind
from tumble.scene.scripts.behaviour import RESTORED_FIELDS, Script
from tumble.scene.scripts.event_dispatch import EventDispatcher
from tumble.scene.scripts.tasks import Task

if TYPE_CHECKING:
    from tumble.scene.scene import Scene

SCENE = Fields("_objects", "_unbound")
LOOP = Fields("scripts", "_updates", "_unstarted", "doomed", "unfinished", "_step_length")
TIME = Fields("_scale", "_maximum", "_delta", "_steps")
TASKS = Fields("_timed", "_due", "_next_frame", "_conditions", "ready", "running")
OBJECT = Fields(
    *("_rigidbody", "_is_body_undecided", "_shapes", "_is_compound", "_scripts", "_tag", "_layer"),
    *("_name", "_is_destroyed", "_color", "_model", "_sprite", "_hidden", "_rig", "_soft"),
    fixed=("_scene", "_transform"),
)
PART = Fields("_game_object")  # Of a body or a collider.
SCRIPT = Fields(
    "due",
    "is_running",
    "has_started",
    "is_removed",
    "tasks",
    "entered",
    fixed=("behaviour", "game_object", "transform", "scene"),
)
BEHAVIOUR = Fields("_Behaviour__enabled")
TASK = Fields(
    "_function",
    "_repeat",
    "_routines",
    "_waiting",
    "_is_done",
    fixed=("_tasks", "_owner", "_yielded_in"),
)
# The fields of the core that follow from a scene's hierarchy.
_LAYOUT = {
    "body.is_inactive",
    *("soft_body.mesh", "soft_body.enabled"),
    *(f"collider.{name}" for name in ("rigidbody", "position", "rotation", "shape", "enabled")),
}


class SceneRecords(NamedTuple):
    hierarchy: _core.SavedHierarchy
    common: Table  # Of the scene, its loop and its tasks.
    objects: dict[GameObject, Table]  # Of each object, with its parts and its scripts.
    fields: restored_fields.Contents


def holders_in(thing: GameObject) -> Iterator[tuple[Any, Fields]]:
    yield thing, OBJECT
    for part in filter(None, (thing._rigidbody, *thing._shapes)):
        yield part, PART
    for script in thing._scripts:
        yield from ((script, SCRIPT), (script.behaviour, BEHAVIOUR))


class SceneRecorder:
    def __init__(self, scene: Scene) -> None:
        self._scene = scene
        self._common: Table = {}
        self._objects: dict[GameObject, Table] = {}
        # The objects that differ from those records. It is None until the first snapshot.
        self._changed: dict[GameObject, None] | None = None
        # The 2D world's first state, since it may be younger than a snapshot.
        self._births: list[WorldState] = []

    def note(self, thing: Any) -> None:
        """Call after a change to an object, or to the engine's record of one of its scripts."""
        if self._changed is None:
            return
        if thing._is_destroyed and thing not in self._objects:
            self._changed.pop(thing, None)
        else:
            self._changed[thing] = None

    @property
    def worlds(self) -> list[AnyWorld]:
        return self._scene._worlds

    def adopt(self, world: AnyWorld) -> None:
        world._scene_state = self
        if world is not self._scene.world:
            self._births.append(world._capture())

    def is_dispatcher(self, handler: object) -> bool:
        return isinstance(handler, EventDispatcher)

    def records(self) -> SceneRecords:
        self._update()
        scripts = self._scene._loop._updates[RESTORED_FIELDS]
        fields = restored_fields.record(script.behaviour for script in scripts) if scripts else []
        return SceneRecords(self._scene._hierarchy.save(), self._common, self._objects, fields)

    def _update(self) -> None:
        self._common = compared(self._common_holders(), self._common)
        changed = self._scene.objects if self._changed is None else self._changed
        objects = self._objects.copy() if changed else self._objects
        for thing in changed:
            if thing._is_destroyed:
                objects.pop(thing, None)
            else:
                objects[thing] = compared(holders_in(thing), objects.get(thing, {}))
        self._objects, self._changed = objects, {}

    def _common_holders(self) -> Iterator[tuple[Any, Fields]]:
        scene, loop = self._scene, self._scene._loop
        yield from ((scene, SCENE), (loop, LOOP), (loop.time, TIME), (loop.tasks, TASKS))
        for task in loop.tasks.pending():
            yield task, TASK

    def _rewind_objects(self, then: dict[GameObject, Table]) -> list[Any]:
        """Returns the parts and the scripts that came later."""
        now = self._objects
        later: list[Any] = []
        for thing in now.keys() - then.keys():
            mark_destroyed(thing)
            later += (record.thing for record in now[thing].values())
        for thing in [thing for thing, table in then.items() if now.get(thing) is not table]:
            later += rewind(now.get(thing, {}), then[thing])[1]
        return later

    def rewind(self, records: SceneRecords, restored: list[AnyWorld]) -> None:
        scene, loop = self._scene, self._scene._loop
        self._update()
        for birth in self._births:
            if birth.world not in restored:
                names = dict(scene.world.layer_names)
                birth.world._restore_state(birth)
                birth.world.fixed_delta_time = scene.world.fixed_delta_time
                birth.world._time = scene.world.time
                scene.world.layer_names = names  # The two worlds share them.
        # A coroutine that makes this call cannot go back, and so goes on.
        running = loop.tasks.running.copy()
        stacks = {run.task: run.task._routines for run in running}
        later = [] if self._objects is records.objects else self._rewind_objects(records.objects)
        later += rewind(self._common, records.common)[1]
        self._common, self._objects = records.common, records.objects
        scene._hierarchy.restore(records.hierarchy)
        scene._names.reset()
        scene._revision += 1
        scene._appearance_revision += 1
        for thing in later:
            if isinstance(thing, BodyBase | ColliderBase) and not thing.is_removed:
                thing._game_object = None  # An object adopted it later.
            elif isinstance(thing, Script):
                thing.is_removed, thing.is_running, thing.due = True, False, None
            elif isinstance(thing, Task) and thing not in stacks:
                thing._is_done, thing._function, thing._routines = True, None, []
        loop.tasks.after_restore(running)
        for task, routines in stacks.items():
            task._routines = routines
            if task._owner is not None:
                task._owner.tasks[task] = None
                self.note(task._owner.game_object)
                if task._owner.is_removed:
                    task.cancel()
        loop.drawing._items = [[], []]
        loop.checks.forget_streaks()
        loop.frame_moves.clear()
        loop.progress.owed.clear()  # As a world drops the callbacks of the step that it undoes.
        restored_fields.rewind(records.fields)

    def restore_alone(self, state: WorldState, world: AnyWorld) -> None:
        """To a snapshot from bytes, which knows nothing of GameObjects."""
        then, now = (
            [row for row in m.native.fields() if row[1] in _LAYOUT]
            for m in (state, world._capture())
        )
        if then != now:
            raise ValueError(
                "snapshot came from bytes, which hold no GameObjects, and this scene's bodies or "
                "colliders have changed since: restore one from memory, or use snapshot.to_world()"
            )
        world._restore_state(state)
        if world is self._scene.world:
            self.worlds[-1]._time = world.time
        self._scene._hierarchy.follow_worlds()
