"""Tumble under Ursina. The world has Ursina's own coordinates: Y is up, and Z is forward."""

from __future__ import annotations

import time
from collections.abc import Iterable
from math import inf
from typing import Any, NamedTuple

try:
    import ursina
except ImportError as error:
    from tumble.extras import missing_extra

    raise ImportError(missing_extra("tumble.adapters.ursina", "ursina", error)) from None

import numpy as np
from numpy.typing import ArrayLike
from panda3d.core import ClockObject, GraphicsWindow, NodePath, RenderState
from ursina import Entity, Vec2, Vec3, application, camera, held_keys, mouse

from tumble import _core
from tumble.adapters._scene_graph import axes, fitting, models, rays, walking
from tumble.adapters._scene_graph.adapter import NodeAdapter
from tumble.adapters._scene_graph.axes import Pose
from tumble.adapters._scene_graph.checks import keywords_of
from tumble.adapters._scene_graph.fitting import PlacedShape, Shapes
from tumble.adapters._scene_graph.leaders import Target
from tumble.adapters._scene_graph.soft_model import SoftModel
from tumble.errors import TumbleError
from tumble.kits import CharacterController
from tumble.mathf import clamp
from tumble.physics import Collider, Mesh, Quaternion, Rigidbody, SoftBody, Vector3, World
from tumble.scene import Scene

__all__ = [
    "Adapter",
    "FirstPersonController",
    "Hit",
    "euler_from_rotation",
    "mesh_from_model",
    "rotation_from_euler",
]


def rotation_from_euler(angles: ArrayLike) -> Quaternion:
    """From degrees as `entity.rotation` has them."""
    _require_app()
    x, y, z = _core.check_point(angles, "angles", 3)
    return axes.from_hpr(Vector3(y, x, z).scale(Entity.rotation_directions))


def euler_from_rotation(rotation: ArrayLike) -> Vec3:
    """For `entity.rotation`."""
    _require_app()
    y, x, z = Vector3(*axes.to_quat(rotation).get_hpr()).scale(Entity.rotation_directions)
    return Vec3(x, y, z)


def mesh_from_model(model: Entity | NodePath | str) -> Mesh:
    """The triangles of an Ursina `Mesh`, of a model's name, or of an entity at its scale."""
    _require_app()
    if isinstance(model, str):
        folders = application.asset_folder, application.internal_models_compressed_folder
        found = (ursina.load_model(model, folder) for folder in folders)
        if (loaded := next(filter(None, found), None)) is None:
            raise ValueError(f"Ursina finds no model named {model!r}")
        model = loaded
    if not isinstance(model, NodePath) or model.is_empty():
        raise TypeError(f"model must be a Mesh, an Entity or a model's name, got {model!r}")
    return models.mesh_of(model, _models_of(model) if isinstance(model, Entity) else [model])


class Hit(NamedTuple):
    """Where a ray met a collider. The vectors are in the world's space."""

    entity: Entity | None  # None if the collider has no entity.
    point: Vec3
    normal: Vec3
    distance: float
    collider: Collider
    rigidbody: Rigidbody | None


class Adapter(NodeAdapter[Hit]):
    """Runs a world or a scene in Ursina's loop, and keeps entities and bodies together."""

    _noun, _node_type = "entity", Entity

    def __init__(self, world: World | Scene | None = None, *, auto_advance: bool = True) -> None:
        """By default it makes a world. It obeys `application.paused` and `time_scale`."""
        _require_app()
        super().__init__(world, ursina.scene, auto_advance)

    def rigidbody_from_entity(
        self, entity: Entity, shape: Shapes = None, **options: Any
    ) -> Rigidbody:
        """Adds a body where the entity is, which it follows. Destroying the entity removes it.

        `shape` is a kind to fit to the model, such as "box"; or one shape or several, in metres.
        `options` are those of `add_rigidbody`. In a scene the body is on a new GameObject.
        """
        with keywords_of("rigidbody_from_entity"):
            return self._builder.rigidbody(entity, shape, options)

    def collider_from_entity(
        self, entity: Entity, shape: Shapes = None, **options: Any
    ) -> Collider:
        """As `rigidbody_from_entity`, for what is static, or is a part of an ancestor's body.

        `options` are those of `add_collider`.
        """
        with keywords_of("collider_from_entity"):
            return self._builder.collider(entity, shape, options)

    def entity_from_group(self, bodies: Iterable[Rigidbody], **keywords: Any) -> Entity:
        """One new entity that shows a copy of a small model on each body, far faster than one each.

        The keywords are those of `Entity`. Its `origin`, `scale` and the like apply to each copy.
        """
        for keyword in sorted(keywords.keys() & {"parent", "world_parent", "collider"}):
            raise TypeError(f"the entity of a group takes no {keyword}")
        entity = Entity(**keywords)
        try:
            sources = [NodePath(entity.model).copy_to(NodePath("top"))] if entity.model else []
            for source in sources:  # The entity gives its colour and texture to the new model.
                source.set_transform(NodePath.get_transform(entity.model, self._root))
                source.set_state(RenderState.make_empty())
            copies = self._copies_of(bodies, sources, NodePath())
        except BaseException:
            ursina.destroy(entity)
            raise
        state = entity.model.get_state()
        entity.model = copies.model
        entity.model.set_state(state)
        NodePath.clear_transform(entity)
        self._copies.append((entity, copies))
        return entity

    def entity_from_soft_body(
        self, body: SoftBody, *, uvs: ArrayLike | None = None, **keywords: Any
    ) -> Entity:
        """A new entity whose model keeps the body's shape. Destroying the entity leaves the body.

        `uvs` has texture coordinates for each of its vertices. By default a texture covers its rest
        shape once, along the two axes on which that is largest. The keywords are those of `Entity`.
        """
        for keyword in sorted(keywords.keys() & {"parent", "world_parent", "collider", "model"}):
            raise TypeError(f"the entity of a soft body takes no {keyword}")
        soft = SoftModel(self._world, body, uvs)
        entity = Entity(model=soft.model, **keywords)
        self._copies.append((entity, soft))
        return entity

    def entity_of(self, target: Target) -> Entity | None:
        """The entity that goes with it, or else with its body or its GameObject; or None."""
        return self._node_of(target)

    def mouse_ray(self, point: ArrayLike | None = None) -> tuple[Vec3, Vec3]:
        """The origin and the direction of the ray under the mouse, from the camera's near plane.

        `point` stands in for `mouse.position`. A locked mouse is in the middle of the window.
        """
        base = application.base
        if base.cam is None:
            raise TumbleError("a ray from the mouse needs a window, and this app has none")
        aspect_ratio = base.win.get_x_size() / base.win.get_y_size()
        if point is None:
            has_mouse = isinstance(base.win, GraphicsWindow) and not mouse.locked
            x, y = mouse.position.xy if has_mouse else (0, 0)
        else:
            given = point.xy if isinstance(point, Vec3) else point
            x, y = rays.check_near_window(given, (aspect_ratio / 2, 0.5))
        origin, direction = rays.ray_through(self._root, base.cam, 2 * x / aspect_ratio, 2 * y)
        return Vec3(*origin), Vec3(*direction)

    def pick(
        self, point: ArrayLike | None = None, max_distance: float = inf, **which: Any
    ) -> Hit | None:
        """What `mouse_ray` hits first. `which` takes the keywords of `raycast`."""
        with keywords_of("pick"):
            return self.raycast(*self.mouse_ray(point), max_distance, **which)

    def _frame_time(self) -> float | None:
        if application.paused:
            return None
        if not application.calculate_dt:
            return float(time.dt)  # type: ignore[attr-defined]
        # This runs before Ursina sets `time.dt`, and in the same way.
        return float(ClockObject.get_global_clock().get_dt() * application.time_scale)

    def _models(self, node: Entity) -> list[NodePath]:
        return _models_of(node, self._has_physics)

    def _shapes(self, node: Any, pose: Pose, shape: Shapes) -> list[PlacedShape]:
        """An entity's own `collider` says which shape it wants."""
        own = node.collider
        if shape is None and isinstance(own, ursina.BoxCollider | ursina.SphereCollider):
            is_box = isinstance(own, ursina.BoxCollider)
            size = np.array(own.size) if is_box else 2 * own.radius
            corners = (np.indices((2, 2, 2)).reshape(3, -1).T - 0.5) * size + tuple(own.center)
            matrix = NodePath.get_mat(node, self._root) * axes.to_matrix(pose.inverse)
            points = corners @ axes.linear_part(matrix).T
            return [fitting.fitted_around(points, "box" if is_box else "sphere")]
        if shape is None and isinstance(own, ursina.CapsuleCollider):
            shape = "capsule"
        return super()._shapes(node, pose, shape)

    def _show(self, node: Entity, is_shown: bool) -> None:
        node.enabled = is_shown

    def _hit(self, node: Entity | None, hit: Any) -> Hit:
        vectors = Vec3(*hit.point), Vec3(*hit.normal)
        return Hit(node, *vectors, hit.distance, hit.collider, hit.rigidbody)


class _Refused:
    """A member of Ursina's own controller that would have no effect here."""

    def __init__(self, advice: str) -> None:
        self._advice = advice

    def __set_name__(self, owner: type, name: str) -> None:
        self.reason = f"Tumble's FirstPersonController has no {name}: {self._advice}"

    def __get__(self, player: object, kind: object = None) -> Any:
        if player is None:
            return self
        raise AttributeError(self.reason)

    def __set__(self, player: object, value: object) -> None:
        raise AttributeError(self.reason)


class FirstPersonController(Entity):  # type: ignore[misc]
    """As Ursina's own: the mouse looks, WASD walks, space jumps, and its position is its feet.

    It also climbs stairs, slides along walls, pushes bodies and rides platforms.
    """

    character: CharacterController
    camera_pivot: Entity
    """At the eyes, with the camera as its child."""
    cursor: Entity
    direction: Vec3
    """The way that the keys ask for, as a unit vector or zero."""

    jump_up_duration = _Refused("a jump's time follows from jump_height and gravity")
    fall_after = _Refused("a jump's time follows from jump_height and gravity")
    start_fall = _Refused("set character.rise_speed = 0 to cut a jump short")
    jumping = _Refused("read character.rise_speed > 0")
    air_time = _Refused("read or set character.rise_speed")
    traverse_target = _Refused("it meets all colliders of the world; use layers")
    ignore_list = _Refused("use layers, or world.ignore_collision")
    gravity_scale = _Refused("gravity is that factor")

    def __init__(
        self,
        adapter: Adapter,
        *,
        speed: float = 5,
        height: float = 2,
        gravity: float = 1,
        jump_height: float = 2,
        mouse_sensitivity: ArrayLike = (40, 40),
        **options: Any,
    ) -> None:
        """`speed` is in m/s, heights are in metres, and `gravity` is a factor on the world's.

        These are also attributes. `options` are those of `Entity`, such as `position`, and of
        `CharacterController`, here 0.3 m in radius.
        """
        walking.check_settings(adapter, Adapter, speed, jump_height)
        sensitivity = _core.check_point(mouse_sensitivity, "mouse_sensitivity", 2)
        for name in options:
            if isinstance(member := getattr(type(self), name, None), _Refused):
                raise TypeError(member.reason)
            if name in ("grounded", "direction", "camera_pivot", "cursor"):
                raise TypeError(f"{name} is no keyword of Tumble's FirstPersonController")
        settings = {name: options.pop(name) for name in options.keys() & walking.SETTINGS}
        settings |= {"height": height, "gravity_scale": _checked_gravity(gravity)}
        self._is_ready = False  # Ursina calls `on_enable` and `on_disable` at any time.
        super().__init__(**options)
        try:
            self._walker = walking.Walker(adapter, self, settings)
        except BaseException:
            ursina.destroy(self)
            raise
        self.character = self._walker.character
        self.speed, self.jump_height = speed, jump_height
        self.mouse_sensitivity = Vec2(*sensitivity)
        self.direction, self._eyes = Vec3(0, 0, 0), self._walker.walk(0, 0, 0)
        self.camera_pivot = Entity(parent=self, y=self._eyes)
        self.cursor = Entity(
            parent=camera.ui, model="quad", color=ursina.color.pink, scale=0.008, rotation_z=45
        )
        camera.parent = self.camera_pivot
        camera.position = camera.rotation = (0, 0, 0)
        camera.fov, camera.clip_plane_near = 90, walking.NEAR_PLANE
        self._locked_frames, self._was_grounded = 0, False
        self._camera_transform = None  # Below the pivot, while a disabled player has let it go.
        self._is_ready = True

    @property
    def height(self) -> float:
        """From the feet to the top of the head. It needs room to grow."""
        return self.character.height

    @height.setter
    def height(self, height: float) -> None:
        self.character.height = height
        self._set_eyes(self._walker.fit_height())

    @property
    def gravity(self) -> float:
        """A factor on the world's gravity. Setting it to 0 also ends a jump or a fall."""
        return self.character.gravity_scale

    @gravity.setter
    def gravity(self, gravity: float) -> None:
        self.character.gravity_scale = _checked_gravity(gravity)
        if not gravity:
            self.character.rise_speed = 0

    @property
    def grounded(self) -> bool:
        return self.character.is_grounded

    @grounded.setter
    def grounded(self, value: bool) -> None:
        raise AttributeError("grounded can only be read: character.jump(speed) jumps in the air")

    def land(self) -> None:
        """Called on each landing, for a subclass to override."""

    def jump(self) -> None:
        """Jumps `jump_height` high, if it is on the ground."""
        self._walker.jump(self.jump_height)

    def update(self) -> None:
        """Ursina calls this in each frame."""
        if self.character.is_removed:
            return
        pivot, limit = self.camera_pivot, walking.STEEPEST_LOOK
        if not mouse.locked:
            self._locked_frames = 0
        elif self._locked_frames < walking.LOCKING_FRAMES:
            self._locked_frames += 1
            mouse.position = (0, 0)
        else:
            # As in Ursina, the sensitivities are about the X axis and about the Y axis.
            self.rotation_y += mouse.velocity[0] * self.mouse_sensitivity[1]
            pitch = pivot.rotation_x - mouse.velocity[1] * self.mouse_sensitivity[0]
            pivot.rotation_x = clamp(pitch, -limit, limit)
        right, ahead = held_keys["d"] - held_keys["a"], held_keys["w"] - held_keys["s"]
        self.direction = Vec3(self.forward * ahead + self.right * right).normalized()
        self._set_eyes(self._walker.walk(right, ahead, self.speed))
        was_grounded, self._was_grounded = self._was_grounded, self.grounded
        if self.grounded and not was_grounded:
            self.land()

    def input(self, key: str) -> None:
        """Ursina calls this for each key."""
        if key == "space":
            self.jump()

    def on_window_ready(self) -> None:
        """Ursina 8 calls this once. It is for a subclass, as the camera is already in place."""

    def on_enable(self) -> None:
        """Locks the mouse, and takes the camera back."""
        self._take_mouse(True)
        if self._is_ready and self._camera_transform is not None:
            camera.parent = self.camera_pivot
            camera.transform, self._camera_transform = self._camera_transform, None

    def on_disable(self) -> None:
        """Frees the mouse, and leaves the camera where it is."""
        self._take_mouse(False)
        if self._is_ready and camera.parent is self.camera_pivot:
            self._camera_transform = camera.transform
            camera.world_parent = ursina.scene

    def on_destroy(self) -> None:
        """Frees the mouse, and leaves the camera where it is."""
        if self._is_ready:
            self._take_mouse(False)
            if camera.parent is self.camera_pivot:
                # Ursina 7 has emptied `camera_pivot` by now, but the camera is still below it.
                eyes = NodePath.get_parent(camera).get_transform()
                view = NodePath.get_transform(self, ursina.scene).compose(eyes)
                camera.parent = ursina.scene
                NodePath.set_transform(camera, view.compose(NodePath.get_transform(camera)))
            ursina.destroy(self.cursor)

    def _set_eyes(self, height: float) -> None:
        """Only by the change, so that a game can move the pivot too."""
        self.camera_pivot.y += height - self._eyes
        self._eyes = height

    def _take_mouse(self, is_taken: bool) -> None:
        if self._is_ready:
            self.cursor.enabled, self._locked_frames = is_taken, 0
            if isinstance(application.base.win, GraphicsWindow):
                mouse.locked = is_taken


def _checked_gravity(gravity: float) -> float:
    """Ursina's games also write True and False."""
    return _core.check_finite(int(gravity) if isinstance(gravity, bool) else gravity, "gravity")


def _require_app() -> None:
    """It is the app that gives Panda3D Ursina's axes."""
    if application.base is None:
        raise TumbleError("make the app first, with app = Ursina()")


def _models_of(entity: Entity, is_left_out: Any = lambda _: False) -> list[NodePath]:
    """Its own model, or else those of its children. A label or a held tool is then no part."""
    if entity.model:
        return [entity.model]
    children = (child for child in entity.children if child.enabled and not is_left_out(child))
    return [model for child in children for model in _models_of(child, is_left_out)]
