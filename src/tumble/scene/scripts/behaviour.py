"""`Behaviour`, the base class of scripts, and the engine's records of them."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, ClassVar

from tumble import _core
from tumble.errors import TumbleError
from tumble.physics.warning import warn

if TYPE_CHECKING:
    from tumble.scene.clock import Time
    from tumble.scene.game_object import GameObject
    from tumble.scene.input import Input
    from tumble.scene.scene import Scene
    from tumble.scene.scripts.tasks import Routine, Task
    from tumble.scene.transform import Transform

UPDATES = "fixed_update", "update", "late_update"
EVENTS = (  # By their numbers in `physics.events`.
    *(
        f"on_{kind}_{phase}"
        for kind in ("collision", "trigger")
        for phase in ("enter", "stay", "exit")
    ),
    "on_pre_solve",
)
TEAR = "on_tear"
SOFT_EVENTS = *EVENTS[:-1], TEAR  # A soft body's, likewise.
CONTROLLER_HIT = "on_controller_collider_hit"
RESTORED_FIELDS = "restored_fields"
CALLBACKS = (
    "start",
    "on_enable",
    "on_disable",
    "on_destroy",
    *UPDATES,
    *EVENTS,
    CONTROLLER_HIT,
    TEAR,
)
_BY_NORMALIZED_NAME = {name.replace("_", ""): name for name in CALLBACKS}


class Script:
    """The engine's state for a Behaviour, kept apart so as not to clash with a user's names."""

    __slots__ = (
        "behaviour",
        "due",
        "entered",
        "game_object",
        "has_started",
        "is_removed",
        "is_running",
        "scene",
        "tasks",
        "transform",
    )

    def __init__(self, behaviour: Behaviour, game_object: GameObject) -> None:
        self.behaviour, self.game_object = behaviour, game_object
        self.transform, self.scene = game_object._transform, game_object._scene
        self.is_running = False  # Enabled, on an active object.
        self.has_started = self.is_removed = False
        self.due: Behaviour | None = None  # Its behaviour, while it runs and has started.
        self.tasks: dict[Task, None] = {}
        # Whether each Enter that awaits its Exit was heard, by kind and the other collider's id.
        self.entered: dict[tuple[str, int], tuple[bool, ...]] = {}

    def changed(self) -> None:
        """Call after any change to it."""
        self.due = self.behaviour if self.is_running and self.has_started else None
        self.scene._scene_state.note(self.game_object)


@dataclass(slots=True, eq=False, repr=False)
class UnboundScript:
    """A script in a loaded file that was given no class. It does nothing but keep its fields."""

    name: str
    game_object: GameObject
    enabled: bool
    fields: dict[str, Any] = field(default_factory=dict)
    has_started: bool = False  # In the saved game that it came from.

    def __repr__(self) -> str:
        return f"<unbound script {self.name!r} on {self.game_object.path!r}>"


class Behaviour:
    """A script on a GameObject. Define any of these, and the scene calls them:

    `on_enable`, `start`, `fixed_update`, `update`, `late_update`, `on_disable`, `on_destroy`;
    `on_collision_enter`, `_stay` and `_exit` with a collision; `on_trigger_enter`, `_stay` and
    `_exit` with the other collider; `on_pre_solve` with a contact that it may change;
    `on_controller_collider_hit` with what a character has hit; `on_tear` when its soft body tears.
    A subclass's `__init__` need not call this class's. A subclass may set `restored_fields` to
    the names of the attributes that `scene.restore` takes back, besides those of its bases.
    """

    restored_fields: ClassVar[tuple[str, ...]]  # Snapshots pass over the scripts that lack it.

    _tumble_script: Script | None = None
    _tumble_name: str | None = None  # Its name in a loaded file, if that is not its class's name.
    __enabled = True

    def __init_subclass__(cls, **keywords: Any) -> None:
        super().__init_subclass__(**keywords)
        restored_names(cls)
        for name, value in vars(cls).items():
            intended = _BY_NORMALIZED_NAME.get(name.lower().replace("_", "").removesuffix("2d"))
            if intended and name[0] != "_" and callable(value) and not hasattr(cls, intended):
                warn(f"{cls.__name__}.{name} will never be called: name it {intended}.")

    def __repr__(self) -> str:
        script = self._tumble_script
        return f"<{type(self).__name__}{f' on {script.game_object.path!r}' if script else ''}>"

    # Scripts read these all the time, so the usual case makes no further call.

    @property
    def game_object(self) -> GameObject:
        return (self._tumble_script or script_of(self)).game_object

    @property
    def transform(self) -> Transform:
        return (self._tumble_script or script_of(self)).transform

    @property
    def rigidbody(self) -> Any:
        """Its object's Rigidbody or Rigidbody2D, or None if it has neither."""
        return (self._tumble_script or script_of(self)).game_object._rigidbody

    @property
    def scene(self) -> Scene:
        return (self._tumble_script or script_of(self)).scene

    @property
    def input(self) -> Input:
        return (self._tumble_script or script_of(self)).scene._loop.input

    @property
    def time(self) -> Time:
        return (self._tumble_script or script_of(self)).scene._loop.time

    @property
    def enabled(self) -> bool:
        """A disabled script gets no `start` and no updates, but still gets collision events."""
        return self.__enabled

    @enabled.setter
    def enabled(self, value: bool) -> None:
        self.__enabled = _core.check_flag(value, "enabled")
        if self._tumble_script is not None:
            self.scene._loop.review(self._tumble_script)

    def invoke(
        self, function: Callable[[], object], delay: float, *, repeat: float | None = None
    ) -> Task:
        """Like `Scene.invoke`, but cancelled when this script is destroyed."""
        return self.scene._loop.tasks.invoke(function, delay, repeat, script_of(self))

    def start_coroutine(self, routine: Routine) -> Task:
        """Like `Scene.start_coroutine`, but cancelled on destruction or object deactivation."""
        return self.scene._loop.tasks.start(routine, script_of(self))

    def cancel_invoke(self, function: Callable[[], object] | None = None) -> None:
        """Cancels its timers: all, or those of one function."""
        for task in list(script_of(self).tasks):
            if task._function is not None and function in (None, task._function):
                task.cancel()

    def stop_all_coroutines(self) -> None:
        for task in list(script_of(self).tasks):
            if task._routines:
                task.cancel()


def restored_names(kind: type) -> tuple[str, ...]:
    """The checked `restored_fields` of a class and its bases."""
    found: dict[str, None] = {}
    for base in reversed(kind.__mro__):
        names, where = vars(base).get(RESTORED_FIELDS, ()), f"{base.__name__}.{RESTORED_FIELDS}"
        if not isinstance(names, tuple | list) or not all(isinstance(n, str) for n in names):
            raise TypeError(f"{where} must be a tuple of names, as in ('score',), got {names!r}")
        for name in names:
            if not name.isidentifier() or hasattr(Behaviour, name):
                raise ValueError(f"{where} must name the script's own attributes, got {name!r}")
            is_private = name.startswith("__") and not name.endswith("__")
            found[f"_{base.__name__.lstrip('_')}{name}" if is_private else name] = None
    return tuple(found)


def script_of(behaviour: Behaviour) -> Script:
    if behaviour._tumble_script is None:
        raise TumbleError(
            f"this {type(behaviour).__name__} is not on a GameObject yet: "
            "use the object in start(), not in __init__()"
        )
    return behaviour._tumble_script
