"""A saved game's timers: delayed destroys, and calls of scripts' methods, by their names."""

import functools
import inspect
from collections.abc import Callable
from types import FunctionType, MethodType
from typing import Any, NamedTuple

from tumble.scene.scene import Scene
from tumble.scene.scripts.behaviour import Behaviour, Script
from tumble.scene.scripts.tasks import Task


class Action(NamedTuple):
    target: Any
    method: str | None  # None destroys the target.


def method_of(script: object, name: object) -> Callable[..., object] | None:
    """The method that a file may name: one that the script's class defines, and no special one."""
    if not isinstance(script, Behaviour) or not isinstance(name, str) or name.startswith("__"):
        return None
    function = inspect.getattr_static(type(script), name, None)
    return MethodType(function, script) if isinstance(function, FunctionType) else None


def action_of(function: object, scene: Scene) -> Action | None:
    """What a function does, or None if only its code can say."""
    if isinstance(function, functools.partial):
        is_destroy = function.func == scene.destroy and len(function.args) == 1
        return Action(function.args[0], None) if is_destroy and not function.keywords else None
    if not isinstance(function, MethodType) or not isinstance(
        script := function.__self__, Behaviour
    ):
        return None
    # A private or a decorated method is not found by its own `__name__`.
    members = (pair for base in type(script).__mro__ for pair in vars(base).items())
    for name, member in members:
        if member is function.__func__ and method_of(script, name) == function:
            return Action(script, name)
    return None


class LoadedTimer(NamedTuple):
    task: Task
    action: Action
    function: Callable[[], object]
    repeat: float | None
    owner: Script | None

    def arm(self) -> None:
        """Makes its task wait again, whatever has been done to it. It keeps its place in line."""
        task, owner = self.task, self.owner
        if owner is not None and owner.is_removed:
            return
        task._function, task._repeat, task._owner = self.function, self.repeat, owner
        task._is_done = False
        if owner is not None:
            owner.tasks[task] = None
            owner.changed()


def done_task(scene: Scene) -> Task:
    task = Task(scene._loop.tasks, None)
    task.cancel()
    return task


class Substitutes:
    """Answers `invoke` while a loaded game's scripts get `on_enable`.

    The first `on_enable` has already set these timers, and the file holds each that was still
    waiting. So the script gets that one, or else one that is done, and no timer runs twice.
    """

    def __init__(self, scene: Scene, timers: list[LoadedTimer], loaded: set[int]) -> None:
        """`loaded` has the identities of all that came from the file."""
        self._scene, self._loaded = scene, loaded
        self._unclaimed: dict[tuple[int, str | None], list[Task]] = {}
        for timer in reversed(timers):
            target, method = timer.action
            self._unclaimed.setdefault((id(target), method), []).append(timer.task)

    def __call__(self, function: Callable[[], object]) -> Task | None:
        action = action_of(function, self._scene)
        if action is None or id(action.target) not in self._loaded:
            return None
        tasks = self._unclaimed.get((id(action.target), action.method))
        return tasks.pop() if tasks else done_task(self._scene)
