"""The base of Panda3D's `Adapter` and Ursina's. It calls an entity a node, which it is."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable
from math import inf
from typing import Any, ClassVar, Generic, TypeVar

from direct.task.TaskManagerGlobal import taskMgr
from numpy.typing import ArrayLike
from panda3d.core import NodePath

from tumble import _core
from tumble.adapters._leaders import body_of, is_removed
from tumble.adapters._scene_graph import axes, fitting, leaders, models, rays
from tumble.adapters._scene_graph.axes import Pose
from tumble.adapters._scene_graph.building import Builder
from tumble.adapters._scene_graph.checks import NodeChecks, keywords_of
from tumble.adapters._scene_graph.copies import Copies
from tumble.adapters._scene_graph.debug_lines import DebugLines, own_capsule
from tumble.adapters._scene_graph.fitting import PlacedShape, Shapes
from tumble.adapters._scene_graph.leaders import Target
from tumble.adapters._scene_graph.link import Link
from tumble.adapters._scene_graph.links import Links
from tumble.adapters._scene_graph.soft_model import SoftModel
from tumble.errors import RemovedError
from tumble.physics import Collider, Interpolation, Rigidbody, SoftBody, Vector3, World
from tumble.physics.objects import as_soft_body
from tumble.physics.observers import Observer
from tumble.physics.warning import warn
from tumble.scene import GameObject, Scene

H = TypeVar("H")
N = TypeVar("N")
F = TypeVar("F", bound=Callable[[], object])

# After the input, at −50, and before a game's own tasks, at 0. So a camera that follows a node
# sees the pose that will be drawn.
TASK_SORT = -10
_GRAVITY = 9.81  # m/s².
_LONGEST_FRAME = 1 / 3  # s, as in a scene: after a stall the game slows, and does not catch up.


class _BeforeStep(Observer):
    def __init__(self, call: Callable[[], None]) -> None:
        self._call = call

    def before_step(self, subject: Any) -> None:
        self._call()


class NodeAdapter(ABC, Generic[H]):
    """What the adapters of Panda3D and Ursina share."""

    _noun: ClassVar[str]  # The framework's word for a node.
    _node_type: ClassVar[Any]

    def __init__(self, world: World | Scene | None, root: Any, auto_advance: bool) -> None:
        if world is None:
            world = World(gravity=axes.up() * -_GRAVITY)
        if not isinstance(world, World | Scene):
            raise TypeError(f"world must be a 3D World or a Scene, got {world!r}")
        _core.check_flag(auto_advance, "auto_advance")
        self._subject, self._root = world, root
        self._scene = world if isinstance(world, Scene) else None
        self._world = world.world if isinstance(world, Scene) else world
        if self._world.gravity == (0, -_GRAVITY, 0) and axes.up() != Vector3.up:
            warn(
                "This world has the default gravity, along −Y, and Panda3D's up is +Z. "
                "Give it gravity=(0, 0, -9.81)."
            )
        self._links = Links(self._world, self._scene, root, self._show)
        self._checks = NodeChecks(self._noun, self._node_type, root)
        self._builder = Builder(
            self._world, self._scene, root, self._links, self._checks, self._shapes
        )
        self._lines: DebugLines | None = None
        self._copies: list[tuple[Any, Copies | SoftModel]] = []  # Each with its node.
        self._step_handlers: tuple[Callable[[], object], ...] = ()
        self._elapsed: float | None = None  # Of the frame, during `advance`.
        self._callbacks_seen = 0.0
        self._observer = _BeforeStep(self._before_step)
        world._observers.add(self._observer)
        self._task = taskMgr.add(self._run, "tumble", sort=TASK_SORT) if auto_advance else None

    @property
    def world(self) -> World:
        """Its coordinates are the framework's. In a scene it is the scene's 3D world."""
        return self._world

    # The frame.

    def advance(self, elapsed: float) -> int:
        """Runs the physics, or a scene's frame, and places the nodes. Returns the number of steps.

        With `auto_advance` it is called before the game's own code in each frame.
        """
        elapsed = _core.check_not_negative(elapsed, "elapsed")
        self._links.steering.begin_frame()
        self._links.read_edits(is_gradual=True)
        self._callbacks_seen = self._world._observers.callbacks_began
        self._elapsed = min(elapsed, max(_LONGEST_FRAME, self._world.fixed_delta_time))
        try:
            if self._scene is None:
                return self._world.advance(self._elapsed)
            return self._scene.run_frame(elapsed)
        finally:
            self._elapsed = None
            # A pre-solve handler leaves no trace, and a write to an empty path is an error.
            if self._has_run_python() or self._links.has_empty_node():
                self._links.read_edits()
            self._write()

    def update(self) -> None:
        """Places the nodes and runs no physics. Call it after stepping the world yourself."""
        self._links.read_edits()
        self._write()

    def on_step(self, handler: F) -> F:
        """Calls a function before each fixed step, which is the place for steady forces."""
        if not callable(handler):
            raise TypeError(f"handler must be a function, got {handler!r}")
        self._step_handlers += (handler,)
        return handler

    def off(self, handler: Callable[[], object]) -> None:
        """Stops calling a function that was given to `on_step`."""
        self._step_handlers = tuple(each for each in self._step_handlers if each != handler)

    def draw(self, *, contacts: bool = False, through: bool = False) -> None:
        """Shows the colliders, soft bodies, joints, wheels and debug lines, for this frame.

        With `through`, the models do not hide them.
        """
        flags = _core.check_flag(contacts, "contacts"), _core.check_flag(through, "through")
        if self._lines is None:
            self._lines = DebugLines(self._subject, self._world, self._root)
        self._lines.draw(*flags, own_capsule(self._links, self._root))

    def close(self) -> None:
        """Stops running, and lets go of all nodes. They and the world stay as they are."""
        if self._task is not None:
            self._task.remove()
        self._subject._observers.remove(self._observer)
        for link in self._links:
            self._links.discard(link)
        self._copies.clear()
        if self._lines is not None:
            self._lines.node.remove_node()
            self._lines = None

    def _run(self, task: Any) -> Any:
        if (elapsed := self._frame_time()) is None:
            self.update()
        else:
            self.advance(elapsed)
        return task.cont

    def _before_step(self) -> None:
        for handler in self._step_handlers:
            handler()
        if self._elapsed is None or self._step_handlers or self._has_run_python():
            self._links.read_edits()
        elapsed = self._scene.time._delta if self._scene and self._elapsed else self._elapsed
        self._links.steering.before_step(1 - self._world._unspent_time / elapsed if elapsed else 1)

    def _has_run_python(self) -> bool:
        """Whether scripts or the handlers of events may have changed nodes since it last asked."""
        seen, self._callbacks_seen = self._callbacks_seen, self._world._observers.callbacks_began
        return self._scene is not None or seen != self._callbacks_seen

    def _write(self) -> None:
        self._links.write()
        self._copies = [pair for pair in self._copies if self._links.is_in_graph(pair[0])]
        for _, copies in self._copies:
            copies.write()
        if self._lines is not None:
            self._lines.node.hide()

    # Following.

    def follow(
        self, node: N, /, target: Target, *, offset: ArrayLike = (0, 0, 0), rotate: bool = True
    ) -> N:
        """Puts a node on a body, collider, character, vehicle, wheel, ragdoll or GameObject.

        `offset` is the node's position from the target's origin. Without `rotate` the node keeps
        its own rotation. A body that had no `interpolation` is given `INTERPOLATE`.
        """
        self._checks.check_placed(node)
        leader = leaders.leader_of(target, "target")
        if is_removed(leader):
            raise RemovedError(f"target has been removed: {target!r}")
        body = body_of(leader)
        part: Any = body or leader
        home = leader.scene.world if isinstance(leader, GameObject) else part._world
        if home is not self._world:
            raise ValueError(f"target belongs to another world: {target!r}")
        local = Pose(_core.check_point(offset, "offset", 3))
        if rotates := _core.check_flag(rotate, "rotate"):
            local = leaders.model_pose(leader).then(local)
        link = Link(node, leader, local, rotates)
        if old := self._links.get(node):
            if old.owned is not None and self._links.of(leader) is old:  # Only its settings change.
                link.owned = old.owned
            self._links.release(old)
        if body is not None and body.interpolation is Interpolation.NONE:
            body.interpolation = Interpolation.INTERPOLATE
        self._links.add(link)
        return node

    def unfollow(self, node: Any, /) -> None:
        """Leaves a node where it is, and its body in the world. Twice does no harm."""
        if link := self._links.get(self._checks.checked_type(node)):
            self._links.release(link)

    def rigidbody_of(self, node: Any, /) -> Rigidbody | None:
        """The body that carries it, or else its nearest ancestor. None if it is static."""
        return self._links.body_of(self._checks.checked_type(node))

    def _node_of(self, target: Target) -> Any:
        leader = as_soft_body(target) or leaders.leader_of(target, "target")
        if link := self._links.of(leader):
            return link.node if self._links.is_in_graph(link.node) else None
        body = leader.rigidbody if isinstance(leader, Collider) else leader
        key = body.id if isinstance(body, Rigidbody | SoftBody) else None
        nodes = (node for node, copies in self._copies if key in copies.ids)
        return next(filter(self._links.is_in_graph, nodes), None)

    def _copies_of(self, bodies: Iterable[Rigidbody], models: list[Any], top: Any) -> Copies:
        if not isinstance(bodies, Iterable):
            raise TypeError(f"bodies must be a group or a list of bodies, got {bodies!r}")
        group = self._world.group(bodies)
        copies = Copies(self._world, group, models, top)
        for body in group:
            if body.interpolation is Interpolation.NONE:
                body.interpolation = Interpolation.INTERPOLATE
        copies.write()
        return copies

    # Shapes.

    def _shapes(self, node: Any, pose: Pose, shape: Shapes) -> list[PlacedShape]:
        """In the frame that has this pose."""
        if shape is not None and not isinstance(shape, str):
            return fitting.stood_up(shape)
        if shape is not None:
            fitting.checked_kind(shape)
        model = models.triangles_of(self._models(node), self._root, pose, self._has_physics)
        if not len(model.corners):
            raise ValueError(
                f"{NodePath.get_name(node)!r} has no triangles to fit a shape to. Give it a model, "
                "or give a shape such as Box((1, 1, 1))"
            )
        return [fitting.fitted(model, shape or fitting.best_kind(model))]

    def _has_physics(self, node: Any) -> bool:
        return self._links.get(node) is not None

    # Rays.

    def raycast(
        self, origin: ArrayLike, direction: ArrayLike, max_distance: float = inf, **which: Any
    ) -> H | None:
        """As `world.raycast`, but the hit names its node, and `ignore` also takes nodes."""
        with keywords_of("raycast"):
            hit = rays.first_hit(self._world, self._links, (origin, direction, max_distance), which)
        return None if hit is None else self._hit(self._node_of(hit.collider), hit)

    # What each framework does in its own way.

    @abstractmethod
    def _frame_time(self) -> float | None:
        """The seconds that this frame lasts, or None in a pause."""

    @abstractmethod
    def _models(self, node: Any) -> list[Any]:
        """The paths whose triangles make up its shape."""

    @abstractmethod
    def _show(self, node: Any, is_shown: bool) -> None: ...

    @abstractmethod
    def _hit(self, node: Any, hit: Any) -> H: ...
