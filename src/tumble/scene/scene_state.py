"""Takes a scene back in time with its worlds.

The engine's own records go back: objects, transforms, which scripts are attached and running,
timers and the game's clock. A script's attributes and a coroutine's place in its code cannot.
"""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

from tumble.physics.body import BodyBase
from tumble.physics.collider import ColliderBase
from tumble.physics.world import AnyWorld
from tumble.physics.world_state import WorldState
from tumble.scene.game_object import GameObject
from tumble.scene.records import Fields, Table, compared, rewind
from tumble.scene.scripts.behaviour import Script
from tumble.scene.scripts.event_dispatch import EventDispatcher
from tumble.scene.scripts.tasks import Task

if TYPE_CHECKING:
    from tumble.scene.scene import Scene

SCENE = Fields("_objects", "_unbound")
LOOP = Fields("scripts", "_updates", "_unstarted", "doomed", "smooth_at", "_step_length")
TIME = Fields("_scale", "_maximum", "_delta", "_steps", "_steps_before_frame")
TASKS = Fields("_timed", "_due", "_next_frame", "_conditions", "ready", "running")
RIDERS = Fields("seats", "apart")
OBJECT = Fields(
    *("_rigidbody", "_is_body_undecided", "_mounts", "_scripts", "_tag", "_layer", "_name"),
    *("_is_active", "_is_live", "_is_destroyed", "_color", "_model", "_sprite", "_hidden"),
    fixed=("_scene", "_transform"),
)
TRANSFORM = Fields(
    *("_parent", "_children", "_local", "_carrier", "_offset", "_heading", "_steered_at"),
    "_is_independent",
    fixed=("_game_object",),
)
MOUNT = Fields("shape", "position", "rotation", "placed", "was_enabled", fixed=("collider",))
PART = Fields("_game_object")  # Of a body or a collider.
SCRIPT = Fields(
    "is_running",
    "has_started",
    "is_removed",
    "tasks",
    "entered",
    fixed=("behaviour", "game_object"),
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
    *(f"collider.{name}" for name in ("rigidbody", "position", "rotation", "shape", "enabled")),
}


class SceneRecorder:
    def __init__(self, scene: Scene) -> None:
        self._scene = scene
        self._latest: Table = {}
        self._births: list[
            WorldState
        ] = []  # Of the 2D world, which may be younger than a snapshot.

    @property
    def worlds(self) -> list[AnyWorld]:
        return self._scene._worlds

    def adopt(self, world: AnyWorld) -> None:
        world._scene_state = self
        if world is not self._scene.world:
            self._births.append(world._capture())

    def is_dispatcher(self, handler: object) -> bool:
        return isinstance(handler, EventDispatcher)

    def records(self) -> Table:
        self._latest = compared(self._holders(), self._latest)
        return self._latest

    def _holders(self) -> Iterator[tuple[Any, Fields]]:
        scene, loop = self._scene, self._scene._loop
        yield from ((scene, SCENE), (loop, LOOP), (loop.time, TIME))
        yield from ((loop.tasks, TASKS), (loop.riders, RIDERS))
        for thing in scene._objects:
            yield thing, OBJECT
            yield thing._transform, TRANSFORM
            for mount in thing._mounts:
                yield from ((mount, MOUNT), (mount.collider, PART))
            if thing._rigidbody is not None:
                yield thing._rigidbody, PART
        for script in loop.scripts:
            yield from ((script, SCRIPT), (script.behaviour, BEHAVIOUR))
        for task in loop.tasks.pending():
            yield task, TASK

    def rewind(self, records: Table, restored: list[AnyWorld]) -> None:
        scene, loop = self._scene, self._scene._loop
        now = self.records()
        for birth in self._births:
            if birth.world not in restored:
                names = dict(scene.world.layer_names)
                birth.world._restore_state(birth)
                birth.world.fixed_delta_time = scene.world.fixed_delta_time
                scene.world.layer_names = names  # The two worlds share them.
        # A coroutine that makes this call cannot go back, and so goes on.
        running = loop.tasks.running.copy()
        stacks = {run.task: run.task._routines for run in running}
        changed, later = rewind(now, records)
        self._latest = records
        for thing in later:
            if isinstance(thing, GameObject):
                thing._is_destroyed, thing._is_live = True, False
            elif isinstance(thing, BodyBase | ColliderBase) and not thing.is_removed:
                thing._game_object = None  # An object adopted it later.
            elif isinstance(thing, Script):
                thing.is_removed, thing.is_running = True, False
            elif isinstance(thing, Task) and thing not in stacks:
                thing._is_done, thing._function, thing._routines = True, None, []
        loop.tasks.after_restore(running)
        for task, routines in stacks.items():
            task._routines = routines
            if task._owner is not None:
                task._owner.tasks[task] = None
                if task._owner.is_removed:
                    task.cancel()
        if later or any(thing is not loop.time and thing is not loop for thing in changed):
            scene._revision += 1
        loop.drawing._items = [[], []]
        loop.checks._streaks, loop.checks._kicks = ({}, {}, {}), {}  # They count steps in a row.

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
        loop = self._scene._loop
        loop.smooth_at = None
        for thing in self._scene._objects:
            thing._transform._heading = None
        for thing in self._scene._objects:
            loop.riders.review(thing._transform)
