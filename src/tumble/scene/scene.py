"""Worlds, together with the hierarchy of objects that gives their parts names and scripts."""

from __future__ import annotations

import functools
from collections.abc import Callable
from typing import Any, NoReturn, TypeVar, cast

from numpy.typing import ArrayLike

from tumble import _core
from tumble.physics import World, World2D
from tumble.physics.layers import Layer
from tumble.physics.observers import Observers
from tumble.physics.snapshot import Snapshot
from tumble.physics.world import AnyWorld
from tumble.scene import lifetime
from tumble.scene.appearance import File
from tumble.scene.camera import Camera, MainCamera
from tumble.scene.clock import Time
from tumble.scene.cloning import clone
from tumble.scene.colors import Color
from tumble.scene.drawing import Drawing
from tumble.scene.frame import ORIGIN, Frame
from tumble.scene.game_object import GameObject
from tumble.scene.input import Input
from tumble.scene.planar import solid_world
from tumble.scene.scaling import scaled
from tumble.scene.scene_state import SceneRecorder
from tumble.scene.scripts.behaviour import Behaviour, UnboundScript
from tumble.scene.scripts.loop import Loop
from tumble.scene.scripts.tasks import Routine, Task
from tumble.scene.transform import Transform, local_under
from tumble.scene.values import as_rotation, as_vector

B = TypeVar("B", bound=Behaviour)


class Scene:
    """GameObjects over a `World` and a `World2D`, which take the keywords given here."""

    def __init__(self, **world_settings: Any) -> None:
        self.warnings: list[str] = []  # What its file held that is not simulated as written.
        self._world, self._flat_settings = solid_world(world_settings)
        self._worlds: list[AnyWorld] = [self._world]
        self._objects: dict[GameObject, None] = {}
        self._scaled = functools.lru_cache(1024)(scaled)  # Instances share their scaled shapes.
        # Grows when objects come, go, or change their parts, parent, scale, looks or activity.
        self._revision = 0
        self._loop = Loop(self)
        self._main_camera = MainCamera(self)
        self._has_checks = False
        self._unbound: dict[GameObject, list[UnboundScript]] = {}  # Kept, to be saved again.
        self._scene_state = SceneRecorder(self)
        self._scene_state.adopt(self._world)
        if "units_per_metre" in world_settings:
            self._world_for(2)

    def __repr__(self) -> str:
        return f"<Scene of {len(self._objects)} objects>"

    def __reduce__(self) -> NoReturn:
        raise TypeError(
            "a Scene cannot be copied or pickled: use tumble.save and tumble.load, "
            "scene.snapshot(), or copy its world"
        )

    @property
    def world(self) -> World:
        return self._world

    @property
    def world2d(self) -> World2D:
        """Where 2D colliders go. It shares the step's length and the layers' names with `world`."""
        return cast(World2D, self._world_for(2))

    @property
    def objects(self) -> tuple[GameObject, ...]:
        """All of them, active or not, in the order in which they were made."""
        return tuple(self._objects)

    @property
    def input(self) -> Input:
        return self._loop.input

    @property
    def camera(self) -> Camera:
        """Its first use adds the object "Main Camera", through which the window then looks."""
        return self._main_camera.find_or_create()

    @property
    def time(self) -> Time:
        return self._loop.time

    @property
    def draw(self) -> Drawing:
        """Text and debug lines for the window: `draw.text(...)` and `draw.line(...)`."""
        return self._loop.drawing

    def run_frame(self, elapsed: float) -> int:
        """Take the fixed steps due after `elapsed` more seconds, then `update` and `late_update`.

        Returns the number of steps. If scripts raise, the frame is finished and the first error is
        raised here.
        """
        return self._loop.run_frame(elapsed)

    def step(self) -> None:
        """Take one fixed step, with its callbacks and timers, whatever the time scale."""
        self._loop.step()

    def snapshot(self) -> Snapshot:
        """Both worlds, the objects and the game's clock as they are now, for `restore`."""
        return self._world.snapshot()

    def restore(self, snapshot: Snapshot | bytes) -> None:
        """Go back to a snapshot. Scripts keep their own attributes, and hear nothing of it."""
        if isinstance(snapshot, bytes | bytearray | memoryview):
            snapshot = Snapshot.from_bytes(snapshot)
        is_flat = isinstance(snapshot, Snapshot) and snapshot._states[0].world._dimensions == 2
        self._worlds[-1 if is_flat else 0].restore(snapshot)

    def create(
        self,
        name: str = "GameObject",
        *,
        position: ArrayLike = ORIGIN.position,
        rotation: ArrayLike = ORIGIN.rotation,
        scale: ArrayLike = ORIGIN.scale,
        parent: GameObject | Transform | None = None,
        tag: str | None = None,
        layer: Layer | None = None,
        active: bool = True,
        color: Color | None = None,
        model: File | None = None,
        sprite: File | None = None,
        hidden: bool = False,
    ) -> GameObject:
        """Make an empty object. Its position, rotation and scale are relative to its parent."""
        local = Frame(
            as_vector(position, "position"),
            as_rotation(rotation, "rotation"),
            as_vector(scale, "scale", z=1),
        )
        new = GameObject(self, name)
        new.tag, new.color, new.model, new.sprite, new.hidden = tag, color, model, sprite, hidden
        if layer is not None:
            new.layer = layer
        new._enter(self._as_parent(parent), local, _core.check_flag(active, "active"))
        return new

    def instantiate(
        self,
        original: GameObject,
        position: ArrayLike | None = None,
        rotation: ArrayLike | None = None,
        *,
        parent: GameObject | Transform | None = None,
        name: str | None = None,
        active: bool | None = None,
    ) -> GameObject:
        """Copy an object and all below it, with their bodies, joints and scripts.

        The position and rotation are in the world. Left out, they are the original's; under a
        parent, its local ones. The copy starts at rest, and is active if the original is.
        """
        if not isinstance(original, GameObject):
            raise TypeError(f"original must be a GameObject, got {original!r}")
        if original.scene is not self:
            raise ValueError(f"original {original.path!r} belongs to another scene")
        above, frame = self._as_parent(parent), original.transform._frame()
        if above is not None:
            beneath = above._frame().child(*original.transform._current_local()[:3])
            frame = frame._replace(position=beneath.position, rotation=beneath.rotation)
        if position is not None:
            frame = frame._replace(position=as_vector(position, "position", frame.position.z))
        if rotation is not None:
            frame = frame._replace(rotation=as_rotation(rotation, "rotation"))
        is_active = original.active if active is None else _core.check_flag(active, "active")
        name = f"{original.name}(Clone)" if name is None else name
        return clone(original, name, above, local_under(above, frame), is_active)

    def destroy(self, target: object, delay: float = 0) -> None:
        """Remove an object with all below it; or just a script, body, collider or joint.

        From a callback it takes effect when that round of callbacks is over. Twice does no harm.
        """
        lifetime.check_target(self, target)
        if _core.check_not_negative(delay, "delay") > 0:
            self.invoke(functools.partial(self.destroy, target), delay)
            return
        with self._loop:
            if self._main_camera.last is not None:
                self._loop.doomed.append(functools.partial(self._main_camera.rescue_from, target))
            self._loop.doomed.append(functools.partial(lifetime.destroy_now, self, target))

    def invoke(
        self, function: Callable[[], object], delay: float, *, repeat: float | None = None
    ) -> Task:
        """Call a function after `delay` seconds of game time, and then every `repeat` seconds."""
        return self._loop.tasks.invoke(function, delay, repeat)

    def start_coroutine(self, routine: Routine) -> Task:
        """Run a generator up to its first `yield`, and the rest as what it yields comes to pass.

        It yields nothing to wait for the next frame; seconds (0 for the end of the next fixed
        step); a generator or task, to wait for that to end; or a function, until it returns true.
        """
        return self._loop.tasks.start(routine)

    def find(self, name: str) -> GameObject:
        """The first object with this name, or with a path like "Truck/Wheel".

        A whole path wins over the end of a longer one, and a leading "/" asks for a whole path.
        """
        if not isinstance(name, str):
            raise TypeError(f"name must be a str, got {name!r}")
        likely = [(o, f"/{o.path}") for o in self._objects if name.endswith(o.name)]
        for game_object, path in likely:
            if path in (name, f"/{name}"):
                return game_object
        for game_object, path in likely:
            if path.endswith(f"/{name}"):
                return game_object
        raise KeyError(f"no object is called {name!r}{self._suggestions(name)}")

    def find_with_tag(self, tag: str) -> GameObject | None:
        """The first active object with this tag."""
        return next((o for o in self._objects if o._tag == tag and o._is_live), None)

    def find_all_with_tag(self, tag: str) -> list[GameObject]:
        """Every active object with this tag."""
        return [o for o in self._objects if o._tag == tag and o._is_live]

    def find_behaviour(self, kind: type[B]) -> B | None:
        """The first script of this class or a subclass on an active object."""
        return next(iter(self.find_behaviours(kind)), None)

    def find_behaviours(self, kind: type[B]) -> list[B]:
        """Every script of this class or a subclass on an active object."""
        live = (script.behaviour for script in self._loop.scripts if script.game_object._is_live)
        return [behaviour for behaviour in live if isinstance(behaviour, kind)]

    @property
    def _observers(self) -> Observers:
        return self._loop.observers

    def _world_for(self, dimensions: int) -> AnyWorld:
        if dimensions == 3:
            return self._world
        if len(self._worlds) == 1:  # A 3D game should not pay for stepping it.
            self._loop.share_step_length()
            flat = World2D(**self._flat_settings)
            flat.fixed_delta_time = self._world.fixed_delta_time
            flat._layer_names = self._world._layer_names
            self._worlds.append(flat)
            self._scene_state.adopt(flat)
            if self._has_checks:
                self._attach_checks()
        return self._worlds[1]

    def _attach_checks(self) -> None:
        self._has_checks = True
        for world in self._worlds:
            self._loop.checks.attach(world)

    def _suggestions(self, name: str) -> str:
        import difflib

        names = [o.path if "/" in name else o.name for o in self._objects]
        known = {text.lower(): text for text in names}
        if close := difflib.get_close_matches(name.lower(), known):
            return f"; did you mean {' or '.join(repr(known[text]) for text in close)}?"
        first = ", ".join(map(repr, list(known.values())[:8])) + ", ..." * (len(known) > 8)
        return f"; the scene has {first or 'no objects'}"

    def _as_parent(self, parent: GameObject | Transform | None) -> Transform | None:
        if parent is None:
            return None
        transform = parent.transform if isinstance(parent, GameObject) else parent
        if not isinstance(transform, Transform):
            raise TypeError(f"parent must be a GameObject, a Transform or None, got {parent!r}")
        if transform.game_object.scene is not self:
            raise ValueError(f"parent {transform.game_object.path!r} belongs to another scene")
        transform.game_object._require_alive()
        return transform
