"""Tumble under Panda3D. The world has Panda3D's own coordinates: Z is up, and Y is forward."""

from __future__ import annotations

from collections.abc import Iterable
from math import inf
from typing import Any, NamedTuple

try:
    from panda3d.core import ClockObject, GraphicsWindow, NodePath, Point3, Vec3, WindowProperties
except ImportError as error:
    from tumble.extras import missing_extra

    raise ImportError(missing_extra("tumble.adapters.panda3d", "panda3d", error)) from None

from direct.showbase import ShowBaseGlobal
from direct.showbase.DirectObject import DirectObject
from numpy.typing import ArrayLike

from tumble import _core
from tumble.adapters._scene_graph import axes, models, rays, walking
from tumble.adapters._scene_graph.adapter import TASK_SORT, NodeAdapter
from tumble.adapters._scene_graph.checks import keywords_of
from tumble.adapters._scene_graph.fitting import Shapes
from tumble.adapters._scene_graph.leaders import Target
from tumble.adapters._scene_graph.soft_model import SoftModel
from tumble.errors import TumbleError
from tumble.kits import CharacterController
from tumble.mathf import clamp
from tumble.physics import Collider, Mesh, Quaternion, Rigidbody, SoftBody, World
from tumble.scene import Scene

__all__ = [
    "Adapter",
    "FirstPersonController",
    "Hit",
    "hpr_from_rotation",
    "mesh_from_model",
    "quat_from_rotation",
    "rotation_from_hpr",
]


def rotation_from_hpr(hpr: ArrayLike) -> Quaternion:
    """From Panda3D's heading, pitch and roll, in degrees."""
    return axes.from_hpr(_core.check_point(hpr, "hpr", 3))


def hpr_from_rotation(rotation: ArrayLike) -> Vec3:
    """For `node.set_hpr`."""
    return Vec3(axes.to_quat(rotation).get_hpr())


def quat_from_rotation(rotation: ArrayLike) -> Any:
    """A `Quat`, for `node.set_quat`. The other way needs no call: any rotation may be a `Quat`."""
    return axes.to_quat(rotation)


def mesh_from_model(model: NodePath) -> Mesh:
    """All triangles at or below a node, about its origin, at the size that they have on screen."""
    _check_model(model)
    return models.mesh_of(model, [model])


class Hit(NamedTuple):
    """Where a ray met a collider."""

    node: NodePath | None  # None if the collider has no node.
    point: Point3
    normal: Vec3
    distance: float
    collider: Collider
    rigidbody: Rigidbody | None


class Adapter(NodeAdapter[Hit]):
    """Runs a world or a scene in Panda3D's loop, and keeps nodes and bodies together."""

    _noun, _node_type = "node", NodePath

    def __init__(
        self,
        world: World | Scene | None = None,
        *,
        root: NodePath | None = None,
        auto_advance: bool = True,
    ) -> None:
        """By default it makes a world with gravity along −Z, whose space is `render`'s."""
        if root is None:
            root = _base("an Adapter without a root").render
        if not isinstance(root, NodePath) or root.is_empty():
            raise TypeError(f"root must be a NodePath that is not empty, got {root!r}")
        super().__init__(world, root, auto_advance)

    def rigidbody_from_node(
        self, node: NodePath, shape: Shapes = None, **options: Any
    ) -> Rigidbody:
        """Adds a body where the node is, which the node follows. Removing the node removes it.

        `shape` is a kind to fit to the model, such as "box"; or one shape or several, in metres.
        `options` are those of `add_rigidbody`. In a scene the body is on a new GameObject.
        """
        with keywords_of("rigidbody_from_node"):
            return self._builder.rigidbody(node, shape, options)

    def collider_from_node(self, node: NodePath, shape: Shapes = None, **options: Any) -> Collider:
        """As `rigidbody_from_node`, for what is static, or is a part of an ancestor's body.

        `options` are those of `add_collider`.
        """
        with keywords_of("collider_from_node"):
            return self._builder.collider(node, shape, options)

    def node_from_group(self, bodies: Iterable[Rigidbody], model: NodePath) -> NodePath:
        """One new node that shows a copy of a small model on each body, far faster than one each.

        The model's own position, rotation and scale place it on a body. It is left as it is.
        """
        _check_model(model)
        copies = self._copies_of(bodies, [model], model.get_parent())
        copies.model.reparent_to(self._root)
        self._copies.append((copies.model, copies))
        return copies.model

    def node_from_soft_body(self, body: SoftBody, *, uvs: ArrayLike | None = None) -> NodePath:
        """A new node whose mesh keeps the body's shape. Removing the node leaves the body.

        `uvs` has texture coordinates for each of its vertices. By default a texture covers its rest
        shape once, along the two axes on which that is largest.
        """
        soft = SoftModel(self._world, body, uvs)
        soft.model.reparent_to(self._root)
        self._copies.append((soft.model, soft))
        return soft.model

    def node_of(self, target: Target) -> NodePath | None:
        """The node that goes with it, or else with its body or its GameObject; or None."""
        return self._node_of(target)

    def mouse_ray(
        self, point: ArrayLike | None = None, *, camera: NodePath | None = None
    ) -> tuple[Point3, Vec3] | None:
        """The origin and the direction of the ray under the mouse; None if that is outside.

        `point` stands in for the mouse, with the window's corners at ±1. The ray starts on the
        near plane of `camera`, which is `base.cam` unless told.
        """
        if point is None:
            watcher = _base("a ray from the mouse").mouseWatcherNode
            if watcher is None or not watcher.has_mouse():
                return None
            point = watcher.get_mouse()
        else:
            rays.check_near_window(point, (1, 1))
        if camera is None:
            camera = _base("a ray without a camera").cam
        if not isinstance(camera, NodePath) or not hasattr(camera.node(), "get_lens"):
            raise TypeError(f"camera must be a camera's NodePath, as base.cam is, got {camera!r}")
        origin, direction = rays.ray_through(
            self._root, camera, *_core.check_point(point, "point", 2)
        )
        return Point3(*origin), Vec3(*direction)

    def pick(
        self,
        point: ArrayLike | None = None,
        max_distance: float = inf,
        *,
        camera: NodePath | None = None,
        **which: Any,
    ) -> Hit | None:
        """What `mouse_ray` hits first. `which` takes the keywords of `raycast`."""
        ray = self.mouse_ray(point, camera=camera)
        with keywords_of("pick"):
            return None if ray is None else self.raycast(*ray, max_distance, **which)

    def _frame_time(self) -> float:
        return float(ClockObject.get_global_clock().get_dt())

    def _models(self, node: NodePath) -> list[NodePath]:
        return [node]

    def _show(self, node: NodePath, is_shown: bool) -> None:
        (node.unstash if is_shown else node.stash)()

    def _hit(self, node: NodePath | None, hit: Any) -> Hit:
        vectors = Point3(*hit.point), Vec3(*hit.normal)
        return Hit(node, *vectors, hit.distance, hit.collider, hit.rigidbody)


class FirstPersonController:
    """Takes over `base.camera`. The mouse looks, WASD walks, and space jumps."""

    node: NodePath
    """At the feet. Its heading is the player's, and moving it teleports."""
    head: NodePath
    """At the eyes, with the camera below it. Its pitch is the player's."""
    character: CharacterController

    def __init__(
        self,
        adapter: Adapter,
        position: ArrayLike = (0, 0, 0),
        *,
        speed: float = 5,
        jump_height: float = 1,
        mouse_sensitivity: float = 0.1,
        **options: Any,
    ) -> None:
        """In m/s, metres, and degrees for each pixel. These three are also attributes.

        `options` are those of `CharacterController`, here 1.8 m high and 0.3 m in radius.
        """
        walking.check_settings(adapter, Adapter, speed, jump_height)
        self.speed, self.jump_height = speed, jump_height
        self.mouse_sensitivity = _core.check_finite(mouse_sensitivity, "mouse_sensitivity")
        self._base = base = _base("a FirstPersonController")
        if base.camera is None:
            raise TumbleError("a FirstPersonController needs a window, and this ShowBase has none")
        feet = _core.check_point(position, "position", 3)
        self.node = adapter._root.attach_new_node("player")
        self.node.set_pos(*feet)
        try:
            self._walker = walking.Walker(adapter, self.node, options)
        except BaseException:
            self.node.remove_node()
            raise
        self._adapter, self.character = adapter, self._walker.character
        self.head = self.node.attach_new_node("head")
        self.head.set_z(self._walker.walk(0, 0, 0))
        base.disable_mouse()
        base.camera.reparent_to(self.head)
        base.camera.clear_transform()
        base.camLens.set_near(walking.NEAR_PLANE)
        base.camLens.set_min_fov(60)

        # Raw keys are named by their place on the keyboard, whatever its layout.
        self._held = dict.fromkeys("wasd", 0)
        self._listener = DirectObject()
        for key in self._held:
            self._listener.accept(f"raw-{key}", self._held.__setitem__, [key, 1])
            self._listener.accept(f"raw-{key}-up", self._held.__setitem__, [key, 0])
        self._listener.accept("raw-space", self.jump)
        self._task = base.task_mgr.add(self._run, "tumble's player", sort=TASK_SORT - 1)
        self.mouse_locked = True

    @property
    def mouse_locked(self) -> bool:
        """Whether the pointer is hidden and held in the window, and the mouse looks around."""
        return self._is_locked

    @mouse_locked.setter
    def mouse_locked(self, value: bool) -> None:
        self._is_locked = _core.check_flag(value, "mouse_locked")
        self._centred_frames = 0
        if isinstance(self._base.win, GraphicsWindow):
            mode = WindowProperties.M_confined if value else WindowProperties.M_absolute
            self._base.win.request_properties(
                WindowProperties(cursor_hidden=self._is_locked, mouse_mode=mode)
            )

    def jump(self) -> None:
        """Jumps `jump_height` high, if it is on the ground."""
        self._walker.jump(self.jump_height)

    def destroy(self) -> None:
        """Removes the player, and leaves the camera where it is. Twice does no harm."""
        if self._task is not None:
            self._task.remove()
            self._task = None
            self._listener.ignore_all()
            self.mouse_locked = False
            if self.head.is_ancestor_of(self._base.camera):
                self._base.camera.wrt_reparent_to(self._adapter._root)
            self.node.remove_node()
            self._adapter._links.read_removals()

    def _run(self, task: Any) -> Any:
        if not self._adapter._links.is_in_graph(self.node):
            self.destroy()
        elif not self.character.is_removed:
            self._look()
            held = self._held
            eyes = self._walker.walk(held["d"] - held["a"], held["w"] - held["s"], self.speed)
            self.head.set_z(eyes)
        return task.cont

    def _look(self) -> None:
        window = self._base.win
        if not (self._is_locked and isinstance(window, GraphicsWindow)):
            return
        pointer, x, y = window.get_pointer(0), window.get_x_size() // 2, window.get_y_size() // 2
        if self._centred_frames >= walking.LOCKING_FRAMES and pointer.in_window:
            self.node.set_h(self.node.get_h() - (pointer.x - x) * self.mouse_sensitivity)
            pitch = self.head.get_p() - (pointer.y - y) * self.mouse_sensitivity
            self.head.set_p(clamp(pitch, -walking.STEEPEST_LOOK, walking.STEEPEST_LOOK))
        self._centred_frames = self._centred_frames + 1 if window.move_pointer(0, x, y) else 0


def _check_model(model: NodePath) -> None:
    if not isinstance(model, NodePath) or model.is_empty():
        raise TypeError(f"model must be a NodePath that is not empty, got {model!r}")


def _base(user: str) -> Any:
    if not hasattr(ShowBaseGlobal, "base"):
        raise TumbleError(f"{user} needs a ShowBase: make that first")
    return ShowBaseGlobal.base
